"""One run of the scores benchmark. As a module, it takes a job, its launch time and a file to write.

Training only copies its weights at each checkpoint. They are scored when it is over, so evaluation costs neither
library any time, and warms nothing up for it.
"""

import contextlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.experiments.benchmarks.scores.learners import Learner, OurLearner, SB3Learner
from pearl_zoo.experiments.benchmarks.scores.results import OURS, Job, Result
from pearl_zoo.experiments.seeds import FIRST_BENCHMARK_EPISODE, FIRST_CHECKPOINT_EPISODE

_SMALLEST_GAP = 500
_SIDE_BY_SIDE = 25


def next_checkpoint(steps: int) -> int:
    """Return the first checkpoint after `steps`. Each lies an eighth past the last, whatever the budget.

    So a run that reaches its mark early is timed as finely, in proportion, as one that reaches it late.
    """
    point = 0
    while point <= steps:
        point += max(_SMALLEST_GAP, point // 8)
    return point


def play_episodes(env: str, seeds: range, act: Callable[[Any, np.ndarray | None], np.ndarray]) -> np.ndarray:
    """Return the return of the episode of each seed."""
    from pearl_zoo.envs.build import as_batch
    from pearl_zoo.envs.episodes import play
    from pearl_zoo.envs.recipe import Recipe

    with contextlib.closing(as_batch(Recipe(env), min(len(seeds), _SIDE_BY_SIDE))) as envs:
        return play(envs, seeds, lambda _, packed, masks: act(envs.codec.unpack(packed), masks))[1]


def final_seeds(count: int) -> range:
    return range(FIRST_BENCHMARK_EPISODE, FIRST_BENCHMARK_EPISODE + count)


def measure(job: Job, learner: Learner, launched_at: float) -> Result:
    """Train for the whole budget, score every checkpoint, and score the best of them on other episodes."""
    steps, seconds, cpu_seconds, snapshots = zip(*_train(learner, job.steps, launched_at), strict=True)

    def returns(snapshot: Any, seeds: range) -> np.ndarray:
        learner.restore(snapshot)
        return play_episodes(job.env, seeds, learner.act)

    first = FIRST_CHECKPOINT_EPISODE + job.seed * job.eval_episodes
    scores = [_rounded(returns(snapshot, range(first, first + job.eval_episodes)).mean()) for snapshot in snapshots]
    chosen = max(range(len(scores)), key=lambda at: (scores[at], at))
    final = returns(snapshots[chosen], final_seeds(job.final_episodes))

    from pearl_zoo.experiments.benchmarks.machine import describe_machine

    curve = list(steps), list(seconds), list(cpu_seconds), scores
    return Result(job, *curve, steps[chosen], _rounded(final.mean()), _rounded(final.std()), describe_machine())


def _train(learner: Learner, budget: int, launched_at: float) -> list[tuple[int, float, float, Any]]:
    model, due = learner.model, next_checkpoint(0)
    checkpoints = {}

    def keep() -> None:
        clocks = round(time.time() - launched_at, 2), round(time.process_time(), 2)
        checkpoints[model.num_timesteps] = (model.num_timesteps, *clocks, learner.snapshot())

    def on_step(*_: Any) -> bool:
        nonlocal due
        if model.num_timesteps >= due:
            keep()
            due = next_checkpoint(model.num_timesteps)
        return True

    learner.learn(budget, on_step)
    keep()  # the last update comes after the last step
    return list(checkpoints.values())


def _rounded(score: float) -> float:
    return float(f"{score:.6g}")


if __name__ == "__main__":
    asked, launch_time, output = Job(**json.loads(sys.argv[1])), float(sys.argv[2]), Path(sys.argv[3])
    result = measure(asked, (OurLearner if asked.library == OURS else SB3Learner)(asked), launch_time)
    output.write_text(result.to_json(), "utf-8")
