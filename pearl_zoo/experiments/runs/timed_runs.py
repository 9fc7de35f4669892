"""A run that prints nothing and leaves no files, for callers that need only its model and its record."""

import contextlib
import dataclasses
import io
import tempfile
import time
from pathlib import Path

from pearl_zoo.agent import Agent
from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.records import EVALUATIONS, RunRecord, Series
from pearl_zoo.experiments.runs.folders import runs_in
from pearl_zoo.experiments.runs.interrupts import FINISHED_RUNS_KEPT, RunInterrupted
from pearl_zoo.experiments.runs.loading import load_of_run
from pearl_zoo.experiments.runs.models import own_objects
from pearl_zoo.experiments.runs.run_callback import EvaluationHook
from pearl_zoo.experiments.runs.training import start_run

# Unlike wall-clock time, CPU time is not affected by pauses or by other work on the machine.
cpu_seconds = time.process_time


def timed_run(
    config: RunConfig, on_evaluation: EvaluationHook | None = None, *, final: bool = False
) -> tuple[Agent, RunRecord]:
    """Train as `pearl-zoo train` does, but without checkpoints. The CPU time includes the evaluations.

    The agent is the run's best model or, with `final`, its last one.
    """
    if not config.is_evaluated:
        raise UsageError("Runs are compared by their returns, which needs an environment. Name one with --env.")
    quiet = {"track": False, "tensorboard_folder": None, "save_replay_buffer": False}
    options = config.options.model_copy(update={"save_freq": 0, "final_episodes": 1, **quiet})
    started, steps, returns, times = cpu_seconds(), [], [], []

    def record(step: int, mean_return: float) -> None:  # every run ends with an evaluation
        times.append(cpu_seconds() - started)
        steps.append(step)
        returns.append(mean_return)
        if on_evaluation is not None:
            on_evaluation(step, mean_return)

    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        try:
            model = start_run(dataclasses.replace(config, options=options), folder, on_evaluation=record)
        except RunInterrupted as interruption:  # its own message names the folder, which is about to be deleted
            raise RunInterrupted(FINISHED_RUNS_KEPT, interruption.signal_number) from None
        if final:
            (run,) = runs_in(Path(folder))
            model = load_of_run(run, run.model_file, device=model.device, custom_objects=own_objects(config))
    return model, RunRecord(
        env=config.env,
        seed=model.seed,
        metrics={EVALUATIONS: Series(steps, returns, cpu_seconds=times)},
        steps=steps[-1],
        best_step=model.num_timesteps,
        cpu_seconds=times[-1],
    )
