"""The cross-entropy method with a diagonal Gaussian, as CEM-RL uses it (arXiv:1810.01222)."""

import numpy as np

from pearl_zoo.evolution.noise import gaussian_noise
from pearl_zoo.evolution.shaping import best_first
from pearl_zoo.evolution.strategies.base import Run, SearchSpace, Strategy, gaussian_entropy
from pearl_zoo.utils.memory import require_memory


class CrossEntropy(Strategy):
    """The solution is the Gaussian's mean, which is refitted to the best members. They may change before `tell`."""

    def __init__(self, run: Run, space: SearchSpace, start: np.ndarray) -> None:
        super().__init__(run, space)
        require_memory(8 * run.settings.population_size * start.nbytes, "The population", "Lower population_size.")
        self.variance = np.full_like(start, run.settings.initial_variance)
        self.floor = run.settings.variance_floor
        self.members: np.ndarray | None = None  # drawn, and not yet scored

    @property
    def awaits_fitness(self) -> bool:
        return self.members is not None

    def ask(self, solution: np.ndarray) -> np.ndarray:
        settings = self.run.settings
        noise = gaussian_noise(self.run.rng, settings.population_size, self.variance, settings.antithetic)
        self.members = self.space.repair(solution + np.sqrt(self.variance) * noise)
        return self.members

    def elites(self, fitness: np.ndarray) -> np.ndarray:
        return best_first(fitness)[: self.run.settings.n_elites or len(fitness) // 2]

    def tell(self, solution: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
        settings, members, elites = self.run.settings, self.members, self.elites(fitness)
        assert members is not None
        weights = np.log((len(elites) + 1) / np.arange(1, len(elites) + 1))
        _, ties, counts = np.unique(fitness[elites], return_inverse=True, return_counts=True)
        weights = ((np.bincount(ties, weights) / counts)[ties] / weights.sum()).astype(np.float32)  # equals share

        mean, old_variance = self.space.repair(weights @ members[elites]), self.variance
        decay = settings.variance_floor_decay
        self.floor = decay * self.floor + (1 - decay) * settings.final_variance_floor
        spread = weights @ np.square(members[elites] - solution)
        self.variance = spread / (len(elites) if settings.shrink_variance else 1) + np.float32(self.floor)
        self.members = None

        ratio = self.variance.astype(np.float64) / old_variance
        divergence = 0.5 * float((ratio - 1 - np.log(ratio) + (mean - solution) ** 2 / old_variance).sum())
        return mean, {"Metrics/divergence": divergence, "Metrics/entropy": gaussian_entropy(self.variance)}
