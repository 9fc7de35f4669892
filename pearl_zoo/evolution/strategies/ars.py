"""Augmented random search (Mania et al., 2018, arXiv:1803.07055)."""

import numpy as np

from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.evolution.shaping import best_first, finite
from pearl_zoo.evolution.strategies.base import Strategy


class RandomSearch(Strategy):
    """Tries directions both ways, and moves along the best ones in units of their returns' spread."""

    directions: np.ndarray | None = None  # that wait for `tell`

    @property
    def awaits_fitness(self) -> bool:
        return self.directions is not None

    def ask(self, solution: np.ndarray) -> np.ndarray:
        count, sigma = self.run.settings.n_delta, float(self.run.scheduled("delta_std"))
        self.seeded = SeededMembers(solution, sigma, int(self.run.rng.integers(2**63)), 2 * count, antithetic=True)
        noise = self.seeded.noise()
        self.directions = noise[:count]
        self.space.check_reach(3 * sigma)
        return self.space.repair(solution + sigma * noise)

    def tell(self, solution: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
        assert self.directions is not None
        pairs = finite(fitness).reshape(2, -1)
        top = best_first(pairs.max(0))[: self.run.settings.n_top]
        learning_rate, spread = self.run.scheduled("learning_rate"), float(pairs[:, top].std(ddof=1))
        size = learning_rate / (len(top) * spread + 1e-6)
        step = (size * (pairs[0, top] - pairs[1, top])).astype(solution.dtype) @ self.directions[top]
        self.directions = None
        metrics = {"train/return_std": spread, "train/step_size": size, "train/learning_rate": learning_rate}
        return self.valid_mean(solution + step), metrics
