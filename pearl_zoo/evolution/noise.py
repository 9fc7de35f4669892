"""The noise from which Gaussian searches make their members, and with which members sample their actions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# Seeding a generator costs as much as some thousand draws, so short rows share one, and steps are drawn ahead.
_BLOCK_VALUES = 8192
_STEPS_AHEAD = 32


def gaussian_noise(rng: np.random.Generator, count: int, like: np.ndarray, antithetic: bool) -> np.ndarray:
    """Draw `count` standard normal rows shaped like a vector. If antithetic, the second half mirrors the first."""
    if not antithetic:
        return rng.standard_normal((count, len(like)), like.dtype)
    half = rng.standard_normal(((count + 1) // 2, len(like)), like.dtype)
    return np.concatenate([half, -half])[:count]


@dataclass(frozen=True)
class SeededMembers:
    """A generation of ES in a few bytes beyond the mean. Any of its rows can be made without the others."""

    mean: np.ndarray
    sigma: float
    seed: int
    count: int
    antithetic: bool

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        return self.mean + self.sigma * self.noise(rows)

    def noise(self, rows: np.ndarray) -> np.ndarray:
        """Return the standard normal noise of these members. If antithetic, the second half mirrors the first."""
        size = len(self.mean)
        n_drawn = (self.count + 1) // 2 if self.antithetic else self.count
        block_rows = min(max(1, _BLOCK_VALUES // size), n_drawn)
        blocks, offsets = np.divmod(rows % n_drawn, block_rows)
        needed = sorted(set(blocks.tolist()))
        drawn = np.empty((len(needed), block_rows, size), self.mean.dtype)
        for block, values in zip(needed, drawn, strict=True):
            _stream(self.seed, block).standard_normal(dtype=values.dtype, out=values)
        noise = drawn[np.searchsorted(needed, blocks), offsets]
        return np.negative(noise, out=noise, where=(rows >= n_drawn)[:, None])


class ActionNoise:
    """The noise of sampled actions. Each episode has its own stream, whichever others are played beside it."""

    def __init__(self, actor: Any, seed: int, numbers: np.ndarray) -> None:
        """Episode i here is number `numbers[i]` of its generation."""
        self._actor, self._seed, self._numbers = actor, seed, numbers
        self._actor_samples = actor.draw_noise(_stream(seed, 0), 1) is not None
        self._streams: dict[int, np.random.Generator] = {}

    def draw(self, episodes: np.ndarray) -> np.ndarray | None:
        """Return the next step's noise. `episodes` rises, and is either a new wave or part of the last call's."""
        if not self._actor_samples:
            return None
        if episodes[0] not in self._streams:
            self._streams = {episode: _stream(self._seed, self._numbers[episode]) for episode in episodes.tolist()}
            self._steps = 0
        step, self._steps = self._steps % _STEPS_AHEAD, self._steps + 1
        if not step:
            ahead = [self._actor.draw_noise(self._streams[episode], _STEPS_AHEAD) for episode in episodes.tolist()]
            self._ahead, self._drawn_for = np.stack(ahead, 1), episodes
        return self._ahead[step, self._drawn_for.searchsorted(episodes)]


def _stream(seed: int, number: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(number,)))
