"""Whole episodes, played side by side, for evaluation and for evolution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import EnvBatch, Step

MAX_REPLAYED_STEPS = 100_000  # an episode that never ends must not fill the memory

# Both get the numbers of the episodes that are still running, in rising order.
Act = Callable[[np.ndarray, np.ndarray, np.ndarray | None], np.ndarray]
OnStep = Callable[[np.ndarray, Step, list["Episode"]], None]


@dataclass(slots=True)
class Episode:
    reward: float
    length: int
    success: bool | None = None

    @classmethod
    def ending_with(cls, info: dict[str, Any], reward: float, length: int) -> "Episode":
        """Prefer a Monitor's account, which sees the rewards before later wrappers change them."""
        monitored = info.get("episode")
        if isinstance(monitored, dict) and "r" in monitored:
            reward = monitored["r"]
        success = info.get("is_success", info.get("success"))
        return cls(float(reward), int(length), None if success is None else bool(success))


def play(
    envs: EnvBatch, seeds: Sequence[int], act: Act, on_step: OnStep | None = None
) -> tuple[list[Episode], np.ndarray]:
    """Play one episode for each seed, and return them with the sum of the rewards that each step gave.

    They run in waves of `envs.n_envs`, each to its end, so short episodes are not favoured.
    """
    finished: dict[int, Episode] = {}
    returns = np.zeros(len(seeds))
    for first in range(0, len(seeds), envs.n_envs):
        wave = seeds[first : first + envs.n_envs]
        envs.reset(wave)
        rows, length = np.arange(len(wave)), 0
        running, totals = rows + first, np.zeros(len(wave))
        observations, masks = envs.observations[rows], None if envs.masks is None else envs.masks[rows]
        while len(rows):
            step = envs.step_some(rows, act(running, observations, masks))
            observations, masks, totals, length = step.observations, step.masks, totals + step.rewards, length + 1
            ended = [Episode.ending_with(step.infos[at], totals[at], length) for at in step.ended]
            if on_step is not None:
                on_step(running, step, ended)
            if ended:
                finished.update(zip(running[step.ended].tolist(), ended, strict=True))
                returns[running] = totals
                alive = ~(step.terminated | step.truncated)
                rows, running, totals, observations = rows[alive], running[alive], totals[alive], observations[alive]
                masks = None if masks is None else masks[alive]
    return [finished[number] for number in range(len(seeds))], returns
