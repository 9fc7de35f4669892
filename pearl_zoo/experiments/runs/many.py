"""`pearl_zoo.train`, and training or resuming several seeds at once."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, overload

import gymnasium as gym

from pearl_zoo.agent import Agent, registry
from pearl_zoo.envs.recipe import bare_id
from pearl_zoo.errors import PearlError, PearlWarning, UsageError
from pearl_zoo.experiments.config.gym_packages import import_packages
from pearl_zoo.experiments.config.run_config import RunConfig, is_many, resolve_configs
from pearl_zoo.experiments.runs.folders import DEFAULT_LOG_FOLDER, RunFolder, runs_in
from pearl_zoo.experiments.runs.jobs import Job, report_failure, run_jobs
from pearl_zoo.experiments.runs.models import new_model
from pearl_zoo.experiments.runs.training import (
    Callbacks,
    Folder,
    best_model,
    close_env,
    make_folder,
    resume_run,
    start_run,
    stopped,
)
from pearl_zoo.utils.threads import THREAD_VARIABLES, usable_cores


@overload
def train(algo: str, env: str | None = None, *, seed: Sequence[int], **keywords: Any) -> list[Agent]: ...
@overload
def train(algo: str, env: str | None = None, *, seed: int | None = None, **keywords: Any) -> Agent: ...
def train(
    algo: str,
    env: str | None = None,
    *,
    conf_file: Folder | None = None,
    log_folder: Folder = DEFAULT_LOG_FOLDER,
    env_kwargs: dict[str, Any] | None = None,
    eval_env_kwargs: dict[str, Any] | None = None,
    callback: Any = None,
    progress_bar: bool = False,
    jobs: int = 1,
    **overrides: Any,
) -> Agent | list[Agent]:
    """Train an agent as `pearl-zoo train` does, in a new run folder under `log_folder`, and return the best model.

    `algo` is an algorithm's name and `env` is an environment id. The run uses the tuned settings for that environment,
    or the settings in `conf_file`. You can override any config key with a keyword argument, such as `seed`,
    `n_timesteps` or `learning_rate`. Passing `n_timesteps` disables the tuned `stop_reward`. With `eval_env` or
    `eval_env_kwargs`, the best model is selected and scored on a validation environment.

    An offline algorithm takes the path of its data as `offline_data`, and needs no `env`.

    If `seed` is a list, one model is trained per seed, `jobs` of them in parallel, and a list is returned. On Ctrl-C or
    SIGTERM, the run saves a checkpoint and raises a KeyboardInterrupt whose message gives the command to resume.
    """
    if not (isinstance(algo, str) and isinstance(env, str | None)):
        raise UsageError(
            'train takes an algorithm name and an environment id, as in train("ppo", "CartPole-v1"), so that '
            "the run can be reproduced. Register your environment with gymnasium.register, or build an agent and "
            "call `learn`."
        )
    if not isinstance(jobs, Integral) or jobs < 1:
        raise UsageError(f"jobs must be a positive integer, not {jobs!r}.")
    if isinstance(callback[0] if isinstance(callback, list) and callback else callback, str | dict):
        overrides["callback"], callback = callback, None
    configs = resolve_configs(algo, env, conf_file, overrides, env_kwargs, eval_env_kwargs, spends_budget=True)
    if len(configs) == 1 and not is_many(overrides.get("seed")):
        return start_run(configs[0], log_folder, callback=callback, progress_bar=progress_bar)
    runs = start_runs(configs, log_folder, jobs, callback=callback, progress_bar=progress_bar)
    return [best_model(run, config) for run, config in zip(runs, configs, strict=True)]


def start_runs(
    configs: Sequence[RunConfig],
    log_folder: Folder,
    jobs: int,
    *,
    callback: Callbacks = None,
    progress_bar: bool = False,
) -> list[RunFolder]:
    """Train one run per config. All folders are created first, so that `--resume` also finds unstarted seeds."""
    try:
        model = new_model(configs[0])
    except UsageError:
        raise
    except Exception as error:  # retry once, so that one failed simulator start does not abort every seed
        model = new_model(configs[0])
        warnings.warn(
            f"The environment failed to start, but a second attempt succeeded. {report_failure(error)}", PearlWarning, 2
        )
    close_env(model)
    runs = [make_folder(config, model, log_folder) for config in configs]
    start = partial(start_run, callback=callback, progress_bar=progress_bar and jobs == 1)
    work = [partial(start, config, run) for run, config in zip(runs, configs, strict=True)]
    _do_all(runs, work, jobs, register=_registrations_of(configs[0]))
    return runs


def resume_runs(folders: Sequence[Folder], jobs: int, *, n_timesteps: int | None, progress_bar: bool) -> None:
    """Resume the runs in these folders or their subfolders."""
    found = {run.folder.resolve(): run for folder in folders for run in runs_in(Path(folder).expanduser())}
    runs, progress_bar = list(found.values()), progress_bar and jobs == 1
    work = [partial(resume_run, run.folder, n_timesteps=n_timesteps, progress_bar=progress_bar) for run in runs]
    if len(runs) == 1:
        work[0]()
    else:
        _do_all(runs, work, jobs, flags=() if n_timesteps is None else ("-n", str(n_timesteps)))


def _registrations_of(config: RunConfig) -> Callable[[], None]:
    """Return a function that registers the user's environment and algorithm again in a new process."""
    specs, algo = [gym.registry.get(bare_id(name)) for name in (config.env, config.eval_env)], config.options.algo
    own_class = registry.algorithm_class(algo) if registry.is_registered(algo) else None

    def register() -> None:
        import_packages(config.options.gym_packages)
        for spec in filter(None, specs):
            gym.registry.setdefault(spec.id, spec)
        if own_class is not None:
            registry.register(algo)(own_class)

    return register


def _do_all(
    runs: list[RunFolder],
    work: Sequence[Callable[[], Agent]],
    jobs: int,
    register: Callable[[], None] = lambda: None,
    flags: Sequence[str] = (),
) -> None:
    """Do the work of every run, even if some fail, and then raise one error that lists the failures."""

    def in_new_process(function: Callable[[], Agent]) -> None:
        register()
        function()

    try:
        if jobs == 1:
            errors = list(map(_error_of, work))
        else:
            threads = dict.fromkeys(THREAD_VARIABLES, str(max(1, usable_cores() // jobs)))
            named = [Job(run.folder.name, partial(in_new_process, own)) for run, own in zip(runs, work, strict=True)]
            errors = [result.error for result in run_jobs(named, jobs, environ=threads | os.environ, show_output=True)]
    except KeyboardInterrupt as interruption:
        number = getattr(interruption, "signal_number", 2)
        raise stopped(runs, number, *flags, *(("--jobs", str(jobs)) if jobs > 1 else ())) from None
    if causes := [f"\n  {run.folder}: {error}" for run, error in zip(runs, errors, strict=True) if error is not None]:
        raise PearlError(f"{len(causes)} of {len(runs)} runs failed:{''.join(causes)}")


def _error_of(function: Callable[[], Agent]) -> str | None:
    try:
        function()
    except Exception as error:  # the user's simulator may raise anything
        return report_failure(error)
    return None
