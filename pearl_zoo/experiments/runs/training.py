"""Starts and resumes runs."""

import contextlib
import dataclasses
import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from pearl_zoo.agent import Agent
from pearl_zoo.callbacks import BaseCallback
from pearl_zoo.envs.compiled.batch import SimulatorBatch
from pearl_zoo.envs.costs import mean_cost
from pearl_zoo.errors import DivergedError, PearlError, StorageError, UsageError
from pearl_zoo.experiments.config.run_config import RunConfig, resolve_config
from pearl_zoo.experiments.runs.folders import RunFolder, create_run, open_run
from pearl_zoo.experiments.runs.interrupts import RunInterrupted, Stalled, StopSignals
from pearl_zoo.experiments.runs.loading import load_of_run
from pearl_zoo.experiments.runs.models import new_model, newest_model, own_objects, prepare
from pearl_zoo.experiments.runs.outputs import open_logs
from pearl_zoo.experiments.runs.run_callback import EvaluationHook, RunCallback, final_episodes
from pearl_zoo.experiments.seeds import FIRST_FINAL_EPISODE
from pearl_zoo.settings.costs import cost_limit_of
from pearl_zoo.storage import model_file
from pearl_zoo.utils.files import write_file
from pearl_zoo.utils.text import command_line, cost_text, score_text

Folder = str | os.PathLike[str]
_Callback = BaseCallback | Callable[..., bool | None]
Callbacks = _Callback | Sequence[_Callback] | None


def start_run(
    config: RunConfig,
    place: Folder | RunFolder,
    *,
    callback: Callbacks = None,
    progress_bar: bool = False,
    on_evaluation: EvaluationHook | None = None,
) -> Agent:
    """Train, and return the best model. `place` is a log folder, or a run folder created by `make_folder`."""
    model, options = new_model(config), config.options
    notes = prepare(model, config)
    run = place if isinstance(place, RunFolder) else make_folder(config, model, place)
    stop = "" if options.stop_reward is None else f" or until it reaches stop_reward={options.stop_reward:g}"
    is_replaced = config.training_env != config.env and isinstance(model.env_source.batch, SimulatorBatch)
    env = f"the compiled version of {config.env}" if is_replaced else config.env
    task = env if config.training_env else config.settings["offline_data"]
    opening = [
        f"Training {options.algo} on {task} for {options.n_timesteps:,} steps{stop}, seed {model.seed}",
        f"Settings: {config.origin}",
        f"Run folder: {run.folder}",
    ]
    if options.eval_env or options.eval_env_kwargs:
        keywords = ", ".join(f"{name}={value!r:.80}" for name, value in (options.eval_env_kwargs or {}).items())
        opening.append(f"Evaluating on {config.eval_env}" + f" with {keywords}" * bool(keywords))
    with run.locked():
        try:
            open_logs(run, config, model)
            return _train(run, config, model, opening + notes, callback, progress_bar, on_evaluation)
        except PearlError:
            if model.num_timesteps == 0 and run is not place:
                shutil.rmtree(run.folder, ignore_errors=True)
            raise


def make_folder(config: RunConfig, model: Agent, log_folder: Folder) -> RunFolder:
    """Create a run folder. `model` supplies the default settings; the seed comes from `config`."""
    text = config.to_yaml({**model.settings.to_data(), "seed": config.settings["seed"]})
    return create_run(Path(log_folder).expanduser(), config.options.algo, config.env, text)


def resume_run(folder: Folder, *, n_timesteps: int | None = None, progress_bar: bool = False) -> Agent:
    """Resume a run from its newest readable checkpoint, and train up to its own budget or to `n_timesteps`."""
    run = open_run(Path(folder).expanduser())
    with run.locked():
        config = resolve_config(None, None, run.config_file)
        steps = model_file.read(run.model_file).manifest["num_timesteps"] if run.is_finished and n_timesteps else 0
        if run.is_finished and (n_timesteps is None or n_timesteps == config.options.n_timesteps <= steps):
            print(f"{run.folder} has finished. To train it further, give a larger total number of timesteps with -n.")
            return _report_best(run, config, print)
        model, opening = newest_model(run, config)
        if model.num_timesteps < steps:
            raise UsageError(
                f"{run.folder} finished at step {steps:,} without a checkpoint to resume from. Start a new run from "
                "its model with -i."
            )
        budgeted = config if n_timesteps is None else _with_budget(config, model, n_timesteps)
        open_logs(run, config, model)  # this can fail, so do it before changing any file
        try:
            if budgeted.options.stop_reward != config.options.stop_reward:
                opening.append("stop_reward is turned off, so the run trains for all the timesteps given with -n.")
            if budgeted is not config:
                run.model_file.unlink(missing_ok=True)  # the checkpoint contains everything that this file does
                write_file(run.config_file, (config := budgeted).to_yaml(config.settings))
            run.result_file.unlink(missing_ok=True)
            run.remove_partial_files()
        except PearlError:
            raise
        except OSError as error:
            raise StorageError(
                f"Cannot write in {run.folder}: {error.strerror}. Copy the run to a writable folder."
            ) from error
        opening.append(f"Resuming {run.folder} from step {model.num_timesteps:,} of {config.options.n_timesteps:,}")
        return _train(run, config, model, opening, None, progress_bar)


def _with_budget(config: RunConfig, model: Agent, n_timesteps: int) -> RunConfig:
    if n_timesteps != config.options.n_timesteps and n_timesteps <= model.num_timesteps:
        raise UsageError(
            f"-n is the total number of timesteps, and the run is already at step {model.num_timesteps:,}. Give a "
            "larger number."
        )
    options = config.options.model_copy(update={"n_timesteps": n_timesteps, "stop_reward": None})
    return dataclasses.replace(config, options=options)


def _train(
    run: RunFolder,
    config: RunConfig,
    model: Agent,
    opening: list[str],
    callback: Callbacks,
    progress_bar: bool,
    on_evaluation: EvaluationHook | None = None,
) -> Agent:
    options = config.options
    given = [] if callback is None else callback if isinstance(callback, Sequence) else [callback]
    callbacks = [*config.callbacks(), *given]

    def say(text: str) -> None:
        model.logger.info(text)
        if not model.verbose:  # otherwise the logger has already printed it
            print(text, flush=True)

    with contextlib.ExitStack() as stack, contextlib.closing(model.logger), _recording_divergence(run):
        stack.callback(close_env, model)
        with StopSignals() as signals:
            for line in opening:
                say(line)
            run_callback = RunCallback(run, config, signals, say, on_evaluation)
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
                if options.save_replay_buffer:
                    model.save_replay_buffer(run.replay_buffer_file)
                model.save(run.model_file)
                if options.save_freq > 0 or run.checkpoints():
                    run_callback.checkpoints.save()
        if signals.received is not None:
            raise stopped([run], signals.received)
        return _report_best(run, config, say)


def close_env(model: Agent) -> None:
    if (env := model.get_env()) is not None:
        env.close()


@contextlib.contextmanager
def _recording_divergence(run: RunFolder) -> Iterator[None]:
    """Record a divergence in result.json. Otherwise `compare` would exclude the run as unfinished."""
    try:
        yield
    except DivergedError as error:
        write_file(run.result_file, json.dumps({"diverged": str(error)}) + "\n")
        raise


def best_model(run: RunFolder, config: RunConfig) -> Agent:
    device = config.settings.get("device", "auto")
    file = run.best_model_file if config.is_evaluated else run.model_file
    return load_of_run(run, file, device=device, custom_objects=own_objects(config))


def stopped(runs: Sequence[RunFolder], signal_number: int, *flags: str) -> RunInterrupted:
    """Return the exception whose message is the command that resumes these runs."""
    command = command_line(["pearl-zoo", "train", "--resume", *(str(run.folder) for run in runs), *flags])
    return RunInterrupted(f"Training stopped, and the progress is saved. To continue, run:\n  {command}", signal_number)


def _report_best(run: RunFolder, config: RunConfig, say: Callable[[str], None]) -> Agent:
    best, episodes = best_model(run, config), config.options.final_episodes
    if not config.is_evaluated:
        say(f"Final model, from step {best.num_timesteps:,}: {run.model_file}")
        return best
    played = final_episodes(best, config, FIRST_FINAL_EPISODE)
    returns, cost = [episode.reward for episode in played], mean_cost(played)
    mean, std = float(np.mean(returns)), float(np.std(returns))
    say(f"Best model, from step {best.num_timesteps:,}: {run.best_model_file}")
    say(f"Mean return {score_text(mean, std)} over {episodes} fresh episodes{cost_text(cost, cost_limit_of(best))}")
    result = {"mean_reward": mean, "std_reward": std, "rewards": returns}
    result |= {} if cost is None else {"mean_cost": cost}
    if os.access(run.folder, os.W_OK):  # a finished run may be in a read-only folder
        write_file(run.result_file, json.dumps(result) + "\n")
    return best
