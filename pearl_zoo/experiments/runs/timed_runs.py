"""A silent run that leaves no files, for the tools that keep only its best model and its cost."""

import contextlib
import dataclasses
import io
import tempfile
import time
from dataclasses import dataclass

from pearl_zoo.agent import Agent
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.runs.interrupts import RunInterrupted
from pearl_zoo.experiments.runs.run_callback import Watch
from pearl_zoo.experiments.runs.training import start_run

# Unlike the wall clock, it is not moved by pauses or by other work on the machine.
cpu_seconds = time.process_time


@dataclass(frozen=True)
class TimedRun:
    best_model: Agent
    steps: int
    cpu_seconds: float  # of training, and of the evaluations that chose the best model
    curve: tuple[tuple[int, float], ...] = ()  # the step and the mean return of each of those


def timed_run(config: RunConfig, watch: Watch | None = None) -> TimedRun:
    """Train as `pearl-zoo train` does, but without checkpoints."""
    quiet = {"track": False, "tensorboard_folder": None, "save_replay_buffer": False}
    options = config.options.model_copy(update={"save_freq": 0, "final_episodes": 1, **quiet})
    started, seconds, curve = cpu_seconds(), 0.0, []

    def note(step: int, mean_return: float) -> None:  # every run ends with an evaluation
        nonlocal seconds
        seconds = cpu_seconds() - started
        curve.append((step, mean_return))
        if watch is not None:
            watch(step, mean_return)

    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        try:
            best_model = start_run(dataclasses.replace(config, options=options), folder, watch=note)
        except RunInterrupted as interruption:  # its own message names the folder, which is about to go
            message = "Stopped. The run in progress is dropped, and the same command goes on from there."
            raise RunInterrupted(message, interruption.signal_number) from None
    return TimedRun(best_model, curve[-1][0], seconds, tuple(curve))
