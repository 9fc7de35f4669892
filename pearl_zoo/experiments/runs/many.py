"""`pearl_zoo.train`, and runs on many seeds."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, overload

from pearl_zoo.agent import Agent
from pearl_zoo.errors import PearlError, UsageError
from pearl_zoo.experiments.config.run_config import RunConfig, is_many, resolve_configs
from pearl_zoo.experiments.runs import jobs as processes
from pearl_zoo.experiments.runs.folders import DEFAULT_LOG_FOLDER, Run, runs_in
from pearl_zoo.experiments.runs.interrupts import RunInterrupted
from pearl_zoo.experiments.runs.models import new_model
from pearl_zoo.experiments.runs.training import (
    Folder,
    best_model,
    make_folder,
    resume_command,
    resume_run,
    start_in,
    start_run,
)


@overload
def train(algo: str, env: str, *, seed: Sequence[int], **keywords: Any) -> list[Agent]: ...
@overload
def train(algo: str, env: str, *, seed: int | None = None, **keywords: Any) -> Agent: ...
def train(
    algo: str,
    env: str,
    *,
    conf_file: Folder | None = None,
    log_folder: Folder = DEFAULT_LOG_FOLDER,
    env_kwargs: dict[str, Any] | None = None,
    callback: Any = None,
    progress_bar: bool = False,
    jobs: int = 1,
    **overrides: Any,
) -> Agent | list[Agent]:
    """Do what `pearl-zoo train` does, in a new run folder under `log_folder`, and return the best model.

    The settings are the tuned ones for the id `env`, or those in `conf_file`. Any key of a config entry, such
    as `seed`, `n_timesteps` or `learning_rate`, may be given as a keyword. A list of seeds gives a list of models,
    of which `jobs` train at a time. Ctrl-C and SIGTERM write a checkpoint, then raise a KeyboardInterrupt whose
    message is the command that resumes.
    """
    if not (isinstance(algo, str) and isinstance(env, str)):
        raise UsageError(
            'train takes a name and an id, as in train("ppo", "CartPole-v1"), so that the run can be repeated. '
            "Register your environment with gymnasium.register, or call `learn` on an agent."
        )
    if not isinstance(jobs, Integral) or jobs < 1:
        raise UsageError(f"jobs must be a whole number from 1 up, not {jobs!r}.")
    if isinstance(callback[0] if isinstance(callback, list) and callback else callback, str | dict):
        overrides["callback"], callback = callback, None
    configs = resolve_configs(algo, env, conf_file, overrides, env_kwargs)
    if len(configs) == 1 and not is_many(overrides.get("seed")):
        return start_run(configs[0], log_folder, callback=callback, progress_bar=progress_bar)
    runs = start_runs(configs, log_folder, jobs, callback=callback, progress_bar=progress_bar)
    return [best_model(run, config) for run, config in zip(runs, configs, strict=True)]


def start_runs(
    configs: Sequence[RunConfig], log_folder: Folder, jobs: int, *, callback: Any = None, progress_bar: bool = False
) -> list[Run]:
    """All folders are made first, so that a resume finds the seeds that had yet to start."""
    model = new_model(configs[0])
    model.get_env().close()
    runs = [make_folder(config, model, log_folder) for config in configs]
    keywords = {"callback": callback, "progress_bar": progress_bar and jobs == 1}
    work = [partial(start_in, run, config, **keywords) for run, config in zip(runs, configs, strict=True)]
    _do_all(runs, work, jobs, processes.Registrations.of(configs[0]))
    return runs


def resume_runs(folders: Sequence[Folder], jobs: int, *, n_timesteps: int | None, progress_bar: bool) -> None:
    """Continue the runs in these folders, or below them."""
    found = {run.folder.resolve(): run for folder in folders for run in runs_in(Path(folder).expanduser())}
    runs, keywords = list(found.values()), {"n_timesteps": n_timesteps, "progress_bar": progress_bar and jobs == 1}
    work = [partial(resume_run, run.folder, **keywords) for run in runs]  # type: ignore[arg-type]
    if len(runs) == 1:
        work[0]()
    else:
        _do_all(runs, work, jobs, processes.Registrations(), () if n_timesteps is None else ("-n", str(n_timesteps)))


def _do_all(
    runs: list[Run],
    work: Sequence[Callable[[], Any]],
    jobs: int,
    registrations: processes.Registrations,
    flags: Sequence[str] = (),
) -> None:
    """A run that fails does not keep the others from their turn."""
    names, flags = [run.folder.name for run in runs], (*flags, *(("--jobs", str(jobs)) if jobs > 1 else ()))
    try:
        failures = _in_turn(work) if jobs == 1 else processes.run_all(names, work, jobs, registrations)
    except KeyboardInterrupt as interruption:
        message = f"Stopped, and saved. To go on, run:\n  {resume_command(runs, *flags)}"
        raise RunInterrupted(message, getattr(interruption, "signal_number", 2)) from None
    if failures:
        causes = "".join(f"\n  {runs[at].folder}: {cause}" for at, cause in sorted(failures.items()))
        raise PearlError(f"{len(failures)} of {len(runs)} runs failed:{causes}")


def _in_turn(work: Sequence[Callable[[], Any]]) -> dict[int, str]:
    failures = {}
    for at, job in enumerate(work):
        try:
            job()
        except PearlError as error:
            failures[at] = str(error)
    return failures
