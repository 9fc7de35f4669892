"""Starts and resumes runs."""

import contextlib
import dataclasses
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.agent import Agent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.envs.team_ids import is_team_id
from pearl_zoo.errors import ModelFileError, PearlError, StorageError, UsageError
from pearl_zoo.evaluation import Evaluator
from pearl_zoo.logger import configure
from pearl_zoo.multiagent.team import MultiAgent
from pearl_zoo.storage import model_file
from pearl_zoo.storage.values import find_custom, from_data, to_data
from pearl_zoo.utils.files import write_file
from pearl_zoo.utils.text import command_line, score_text
from pearl_zoo.zoo.config.run_config import RunConfig, resolve_config
from pearl_zoo.zoo.runs.folders import DEFAULT_LOG_FOLDER, Run, create_run, open_run
from pearl_zoo.zoo.runs.interrupts import RunInterrupted, Stalled, StopSignals
from pearl_zoo.zoo.runs.run_callback import RunCallback, Watch, evaluation_limit

Folder = str | os.PathLike[str]
_OF_THE_MACHINE = ("device", "verbose", "n_workers", "backend")  # an edit in config.yml reaches a resumed run


def train(
    algo: str,
    env: str,
    *,
    conf_file: Folder | None = None,
    log_folder: Folder = DEFAULT_LOG_FOLDER,
    env_kwargs: dict[str, Any] | None = None,
    callback: Any = None,
    progress_bar: bool = False,
    **overrides: Any,
) -> Agent:
    """Do what `pearl-zoo train` does, in a new run folder under `log_folder`, and return the best model.

    The settings are the tuned ones for the id `env`, or those in `conf_file`. Any key of a config entry, such
    as `seed`, `n_timesteps` or `learning_rate`, may be given as a keyword. Ctrl-C and SIGTERM write a
    checkpoint, then raise a KeyboardInterrupt whose message is the command that resumes the run.
    """
    if not (isinstance(algo, str) and isinstance(env, str)):
        raise UsageError(
            'train takes a name and an id, as in train("ppo", "CartPole-v1"), so that the run can be repeated. '
            "Register your environment with gymnasium.register, or call `learn` on an agent."
        )
    config = resolve_config(algo, env, conf_file, overrides, env_kwargs)
    return start_run(config, log_folder, callback=callback, progress_bar=progress_bar)


def start_run(
    config: RunConfig,
    log_folder: Folder,
    *,
    callback: Any = None,
    progress_bar: bool = False,
    watch: Watch | None = None,
) -> Agent:
    """Train in a new run folder, and return the best model."""
    model, options = new_model(config), config.options
    config_text = config.to_yaml(model.settings.to_data())
    run = create_run(Path(log_folder).expanduser(), options.algo, config.env, config_text)
    opening = [
        f"Training {options.algo} on {config.env} for {options.n_timesteps:,} steps, seed {model.seed}",
        f"Settings: {config.origin}",
        f"Run folder: {run.folder}",
    ]
    with run.locked():
        try:
            _open_logs(run, model)
            return _train(run, config, model, opening, callback, progress_bar, watch)
        except PearlError:
            if model.num_timesteps == 0:
                shutil.rmtree(run.folder, ignore_errors=True)
            raise


def resume_run(folder: Folder, *, n_timesteps: int | None = None, progress_bar: bool = False) -> Agent:
    """Continue a run from its newest whole checkpoint, up to its own budget or to `n_timesteps`."""
    run = open_run(Path(folder).expanduser())
    with run.locked():
        config = resolve_config(None, None, run.config_file)
        if run.is_finished and n_timesteps in (None, config.options.n_timesteps):
            print(f"{run.folder} has finished. To train it further, give a larger budget with -n.")
            return _report_best(run, config, print)
        model, opening = _newest_model(run, config)
        if run.is_finished and model.num_timesteps < (
            steps := model_file.read(run.model_file).manifest["num_timesteps"]
        ):
            raise UsageError(
                f"{run.folder} finished at step {steps:,} without a checkpoint to go on from there. Start a new run."
            )
        budgeted = config if n_timesteps is None else _with_budget(config, model, n_timesteps)
        _open_logs(run, model)  # before any file changes, as this may be refused
        with _writing_to(run):
            if budgeted is not config:
                run.model_file.unlink(missing_ok=True)  # the checkpoint holds the same and more
                write_file(run.config_file, (config := budgeted).to_yaml(config.settings))
            run.remove_partial_files()
        opening.append(f"Resuming {run.folder} from step {model.num_timesteps:,} of {config.options.n_timesteps:,}")
        return _train(run, config, model, opening, None, progress_bar)


def new_model(config: RunConfig) -> Agent:
    if is_team_id(config.env):
        return MultiAgent(config.options.algo, config.env, policy=config.options.policy, **config.settings)
    return algorithm_class(config.options.algo)(config.options.policy, config.env, **config.settings)


def _newest_model(run: Run, config: RunConfig) -> tuple[Agent, list[str]]:
    """Return the agent to go on with, and what the user should know about it."""
    notes = []
    local = {key: config.settings[key] for key in _OF_THE_MACHINE if key in config.settings}
    for checkpoint in run.checkpoints():
        try:
            # The run's own config.yml names the same wrappers, and that is the user's word.
            model = Agent.load(checkpoint, config.env, trust_wrappers=True, **local)
        except ModelFileError as error:
            notes.append(f"Passing over a checkpoint. {error}")
            continue
        saved, written = model.settings.to_data(), model.Settings.parse(config.settings).to_data()
        if edited := [key for key in saved if saved[key] != written.get(key)]:
            notes.append(f"config.yml differs in {', '.join(edited)}. The checkpoint's values stay in use.")
        return model, notes
    if notes:
        raise ModelFileError(
            f"No checkpoint in {run.checkpoint_folder} can be read. Delete them to start the run again. {notes[0]}"
        )
    return new_model(config), notes


def _with_budget(config: RunConfig, model: Agent, n_timesteps: int) -> RunConfig:
    if n_timesteps == config.options.n_timesteps:
        return config
    if n_timesteps <= model.num_timesteps:
        raise UsageError(f"-n counts from the run's start, and it is at step {model.num_timesteps:,}. Give more.")
    return dataclasses.replace(config, options=config.options.model_copy(update={"n_timesteps": n_timesteps}))


def _open_logs(run: Run, model: Agent) -> None:
    formats = ["csv", "log", "tensorboard", *(["stdout"] if model.verbose else [])]
    rows = model.internals.run.log_state()["rows_at_step"]
    model.set_logger(configure(run.folder, formats, resume_from=model.num_timesteps, rows_at_step=rows))


@contextlib.contextmanager
def _writing_to(run: Run) -> Iterator[None]:
    try:
        yield
    except PearlError:
        raise
    except OSError as error:
        raise StorageError(f"Cannot write in {run.folder}: {error.strerror}. Copy it to where you may.") from error


def _train(
    run: Run,
    config: RunConfig,
    model: Agent,
    opening: list[str],
    callback: Any,
    progress_bar: bool,
    watch: Watch | None = None,
) -> Agent:
    options = config.options
    callbacks = [] if callback is None else callback if isinstance(callback, list | tuple) else [callback]

    def say(text: str) -> None:
        model.logger.info(text)
        if not model.verbose:  # or the logger has printed it
            print(text, flush=True)

    with contextlib.closing(model.get_env()), contextlib.closing(model.logger):
        with StopSignals() as signals:
            for line in opening:
                say(line)
            run_callback = RunCallback(run, config, signals, say, watch)
            try:
                model.learn(
                    max(0, options.n_timesteps - model.num_timesteps),
                    [*callbacks, run_callback],
                    log_interval=options.log_interval,
                    reset_num_timesteps=False,
                    progress_bar=progress_bar,
                )
            except Stalled:
                run_callback.interrupt()
            if not run_callback.was_interrupted:
                model.save(run.model_file)
                if options.save_freq > 0 or run.checkpoints():
                    run_callback.checkpoints.save()
        if signals.received is not None:
            command = command_line(["pearl-zoo", "train", "--resume", str(run.folder)])
            raise RunInterrupted(f"Stopped, and saved. To go on, run:\n  {command}", signals.received)
        return _report_best(run, config, say)


def _report_best(run: Run, config: RunConfig, say: Callable[[str], None]) -> Agent:
    own_objects = {key: value for key, value in config.settings.items() if find_custom(from_data(to_data(value)))}
    device = config.settings.get("device", "auto")
    best = Agent.load(run.best_model_file, device=device, custom_objects=own_objects, trust_wrappers=True)
    episodes = config.options.final_episodes
    with contextlib.closing(Evaluator(best, config.env, episodes)) as evaluator:
        evaluator.limit = evaluation_limit(config)
        returns = [episode.reward for episode in evaluator.play(episodes, seed=0, deterministic=True)]
    mean, spread = float(np.mean(returns)), float(np.std(returns))
    say(f"Best model, from step {best.num_timesteps:,}: {run.best_model_file}")
    say(f"Mean return {score_text(mean, spread)} over {episodes} fresh episodes")
    return best
