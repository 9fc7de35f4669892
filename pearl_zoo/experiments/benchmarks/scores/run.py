"""One run of the score benchmark.

During training, a checkpoint only copies the weights. All checkpoints are evaluated afterwards, so evaluation neither
adds to a library's time nor warms up its caches.
"""

import contextlib
import dataclasses
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.experiments.benchmarks.scores.learners import Learner, OurLearner, SB3Learner
from pearl_zoo.experiments.benchmarks.scores.results import OURS, RunSpec, make_record, write_record
from pearl_zoo.experiments.records import RunRecord, Series
from pearl_zoo.experiments.runs.jobs import seconds_since_launch
from pearl_zoo.experiments.seeds import FIRST_BENCHMARK_EPISODE, FIRST_CHECKPOINT_EPISODE

_SMALLEST_GAP = 500
_SIDE_BY_SIDE = 25


def next_checkpoint(steps: int) -> int:
    """Return the step of the first checkpoint after `steps`.

    The step count grows by an eighth from one checkpoint to the next, so the time to the reward threshold has the same
    relative precision in short and in long runs.
    """
    point = 0
    while point <= steps:
        point += max(_SMALLEST_GAP, point // 8)
    return point


def _play(env: str, seeds: range, learner: Learner) -> np.ndarray:
    """Play one episode for each seed, and return the episode returns."""
    from pearl_zoo.envs.build import as_batch
    from pearl_zoo.envs.recipe import Recipe
    from pearl_zoo.rollout import loop as rollouts

    with contextlib.closing(as_batch(Recipe(env), min(len(seeds), _SIDE_BY_SIDE))) as envs:
        policy = rollouts.FunctionPolicy(lambda _, packed, masks: learner.act(envs.codec.unpack(packed), masks))
        return rollouts.play_episodes(policy, envs, seeds)[1]


def measure_and_store(spec: RunSpec, file: Path) -> RunRecord:
    """Measure a run and store its record. Call this in a fresh process, because times count from its launch."""
    run = measure(spec, (OurLearner if spec.library == OURS else SB3Learner)(spec), seconds_since_launch)
    write_record(file, run)
    return run


def measure(spec: RunSpec, learner: Learner, clock: Callable[[], float]) -> RunRecord:
    """Train for the whole budget, evaluate every checkpoint, and score the best one on separate episodes."""
    steps, seconds, cpu_seconds, snapshots = zip(*_train(learner, spec.steps, clock), strict=True)

    def returns(snapshot: Any, first_seed: int, count: int) -> np.ndarray:
        learner.restore(snapshot)
        return _play(spec.env, range(first_seed, first_seed + count), learner)

    first = FIRST_CHECKPOINT_EPISODE + spec.seed * spec.eval_episodes
    scores = [_rounded(returns(snapshot, first, spec.eval_episodes).mean()) for snapshot in snapshots]
    chosen = max(range(len(scores)), key=lambda at: (scores[at], at))
    final = returns(snapshots[chosen], FIRST_BENCHMARK_EPISODE, spec.final_episodes)

    from pearl_zoo.experiments.benchmarks.machine import describe_machine

    curve = Series(list(steps), scores, list(seconds), list(cpu_seconds))
    mean, std = _rounded(final.mean()), _rounded(final.std())
    return make_record(dataclasses.asdict(spec), curve, steps[chosen], mean, std, describe_machine())


def _train(learner: Learner, budget: int, clock: Callable[[], float]) -> list[tuple[int, float, float, Any]]:
    model, checkpoints = learner.model, {}

    def keep() -> None:
        clocks = round(clock(), 2), round(time.process_time(), 2)
        checkpoints[model.num_timesteps] = (model.num_timesteps, *clocks, learner.snapshot())

    learner.learn(budget, keep, next_checkpoint)
    keep()  # the last update comes after the last step
    return list(checkpoints.values())


def _rounded(score: float) -> float:
    return float(f"{score:.6g}")
