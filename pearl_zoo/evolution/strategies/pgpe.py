"""PGPE (Sehnke et al., 2010) with mirrored noise, ranks and ClipUp (Toklu et al., 2020, arXiv:2008.02387)."""

import numpy as np

from pearl_zoo.evolution.shaping import centered_ranks
from pearl_zoo.evolution.strategies.base import Run, SearchSpace, Strategy, gaussian_entropy
from pearl_zoo.utils.memory import require_memory


class ParameterExploration(Strategy):
    """The solution is the mean of a Gaussian that has a spread of its own for each parameter."""

    def __init__(self, run: Run, space: SearchSpace, start: np.ndarray) -> None:
        super().__init__(run, space)
        require_memory(4 * run.settings.population_size * start.nbytes, "The population", "Lower population_size.")
        self.spread, self.velocity = np.full_like(start, run.settings.sigma), np.zeros_like(start)
        self.offsets: np.ndarray | None = None  # of the pairs that wait for `tell`

    @property
    def awaits_fitness(self) -> bool:
        return self.offsets is not None

    def ask(self, solution: np.ndarray) -> np.ndarray:
        shape = self.run.settings.population_size // 2, len(solution)
        self.offsets = offsets = self.spread * self.run.rng.standard_normal(shape, solution.dtype)
        self.space.check_reach(3 * float(self.spread.max()))
        return self.space.repair(np.concatenate([solution + offsets, solution - offsets]))

    def tell(self, solution: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
        settings, offsets, spread = self.run.settings, self.offsets, self.spread
        assert offsets is not None
        ahead, behind = centered_ranks(fitness).astype(solution.dtype).reshape(2, -1)  # whose mean is zero
        gradient = (ahead - behind) @ offsets
        change = settings.sigma_learning_rate * ((ahead + behind) / 2) @ (offsets**2 / spread - spread) / len(offsets)
        limit = settings.max_sigma_change * spread
        self.spread, self.offsets = np.maximum(spread + np.clip(change, -limit, limit), 1e-12), None

        learning_rate = self.run.scheduled("learning_rate")
        velocity = settings.momentum * self.velocity + learning_rate * gradient / (float(np.linalg.norm(gradient)) or 1)
        self.velocity = velocity * min(1, self.run.scheduled("max_speed") / (float(np.linalg.norm(velocity)) or 1))
        metrics = {
            "Metrics/entropy": gaussian_entropy(self.spread.astype(float) ** 2),
            "train/learning_rate": learning_rate,
        }
        return self.valid_mean(solution + self.velocity), metrics
