"""Whole episodes, played side by side, for evaluation and for evolution, and the limit on their length."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pearl_zoo.envs.batch import EnvBatch, Step, with_rows
from pearl_zoo.envs.monitors import Episode, Scorer
from pearl_zoo.errors import PearlWarning

MAX_REPLAYED_STEPS = 100_000  # an episode that never ends must not fill the memory
LONG_EPISODE, ENDLESS_EPISODE = 10_000, 100_000
_WAY_OUT = "Choose a limit with the setting max_episode_steps (--hyperparams max_episode_steps:1000)."

# Both get the numbers of the episodes that are still running, in rising order.
Act = Callable[[np.ndarray, np.ndarray, np.ndarray | None], np.ndarray]
OnStep = Callable[[np.ndarray, Step, dict[int, Episode]], None]  # and those that ended, by position


@dataclass(frozen=True)
class EpisodeLimit:
    """`steps` is the user's limit. Without one, `patience` ends the episodes of an environment that has none."""

    steps: int | None = None
    patience: int = ENDLESS_EPISODE

    def is_reached(self, length: int, name: str, has_time_limit: Callable[[], bool] = lambda: False) -> bool:
        if self.steps is not None:
            return length >= self.steps
        if length not in (LONG_EPISODE, self.patience) or has_time_limit():
            return False
        fate = "is cut off there" if length == self.patience else f"will be cut off at {self.patience:,}"
        message = f"An episode of {name}, which has no time limit, has reached {length:,} steps and {fate}."
        warnings.warn(f"{message} {_WAY_OUT}", PearlWarning, stacklevel=2)
        return length == self.patience


def play(
    envs: EnvBatch, seeds: Sequence[int], act: Act, on_step: OnStep | None = None, limit: EpisodeLimit | None = None
) -> tuple[list[Episode], np.ndarray]:
    """Play one episode for each seed, and return them with the sum of the rewards that each step gave.

    They run in waves of `envs.n_envs`, each to its end, so short episodes are not favoured.
    """
    limit, scorer, has_time_limit = limit or EpisodeLimit(), Scorer(envs), partial(envs.has_attr, "_max_episode_steps")
    finished: dict[int, Episode] = {}
    returns = np.zeros(len(seeds))
    observations: np.ndarray
    masks: np.ndarray | None

    def next_life(position: int) -> None:
        nonlocal observations, masks
        observation, mask = envs.go_on(rows[position], seeds[running[position]])
        observations = with_rows(observations, [position], observation)
        masks = None if masks is None else with_rows(masks, [position], True if mask is None else mask)

    for first in range(0, len(seeds), envs.n_envs):
        wave = seeds[first : first + envs.n_envs]
        scorer.end_games()
        envs.reset(wave)
        rows, length = np.arange(len(wave)), 0
        running, totals = rows + first, np.zeros(len(wave))
        observations, masks = envs.observations[rows], None if envs.masks is None else envs.masks[rows]
        while len(rows):
            step = envs.step_some(rows, act(running, observations, masks))
            observations, masks, totals, length = step.observations, step.masks, totals + step.rewards, length + 1
            if limit.is_reached(length, envs.name, has_time_limit):
                step.truncated, step.ended = np.ones(len(rows), bool), list(range(len(rows)))
            ended = {
                at: episode
                for at in step.ended
                if (episode := scorer.episode(step, at, rows[at], totals[at], length, partial(next_life, at)))
            }
            if on_step is not None:
                on_step(running, step, ended)
            if ended:
                finished.update(zip(running[list(ended)].tolist(), ended.values(), strict=True))
                returns[running] = totals
                alive = with_rows(np.ones(len(rows), bool), list(ended), False)
                rows, running, totals, observations = rows[alive], running[alive], totals[alive], observations[alive]
                masks = None if masks is None else masks[alive]
    return [finished[number] for number in range(len(seeds))], returns
