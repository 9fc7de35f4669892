"""The choices of population-based training (Jaderberg et al., 2017, arXiv:1711.09846), with Ray Tune's constants."""

import math
from typing import Any

import numpy as np

from pearl_zoo.evolution.shaping import best_first
from pearl_zoo.evolution.strategies.base import Run

_FACTORS = (0.8, 1.2)


class Exploitation:
    """Each row of `values` holds one member's searched settings. The worst become changed copies of the best."""

    def __init__(self, run: Run, ranges: np.ndarray) -> None:
        self._run, (self._low, self._high) = run, ranges.T
        self.values = self._draw(run.settings.population_size)
        # For each member, a row for each generation of its ancestors: the step at its start, and the values.
        self.lineages = np.zeros((len(self.values), 0, 1 + len(ranges)))
        self.best = 0

    def _draw(self, count: int) -> np.ndarray:
        """A range that spans a factor of ten is drawn from by its logarithm."""
        low, high, shares = self._low, self._high, self._run.rng.random((count, len(self._low)))
        is_wide = (low > 0) & (high >= 10 * low)
        ratios = np.divide(high, low, out=np.ones_like(low), where=is_wide)
        return np.where(is_wide, low * ratios**shares, low + shares * (high - low))

    def tell(self, fitness: np.ndarray, started_at: int) -> np.ndarray:
        """Return the member that each one goes on from. One whose fitness is NaN is neither copied nor replaced."""
        settings, rng, values = self._run.settings, self._run.rng, self.values
        ranking = best_first(fitness)[: np.count_nonzero(~np.isnan(fitness))]
        count = min(math.ceil(settings.exploit_share * len(ranking)), len(ranking) // 2)
        sources, losers = np.arange(len(values)), ranking[len(ranking) - count :]
        sources[losers] = rng.choice(ranking[:count], count)
        self.best = int(ranking[0]) if len(ranking) else self.best

        latest = np.column_stack([np.full(len(values), started_at), values])
        self.lineages = np.concatenate([self.lineages, latest[:, None]], 1)[sources]
        nudged = (values[sources[losers]] * rng.choice(_FACTORS, values[losers].shape)).clip(self._low, self._high)
        values[losers] = np.where(rng.random(nudged.shape) < settings.resample_probability, self._draw(count), nudged)
        return sources

    def state_dict(self) -> dict[str, Any]:
        return {"values": self.values, "lineages": self.lineages, "best": self.best}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.values = np.array(state["values"], float).reshape(self.values.shape)
        self.lineages, self.best = np.array(state["lineages"], float), int(state["best"])
