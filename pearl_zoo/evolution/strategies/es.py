"""Evolution strategies (Salimans et al., 2017, arXiv:1703.03864): ascent on a gradient estimated from noise."""

from typing import Any

import numpy as np
import torch

from pearl_zoo.engine import Optimizer
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.evolution.operators import checked
from pearl_zoo.evolution.shaping import centered_ranks, finite, standardized
from pearl_zoo.evolution.strategies.base import Run, SearchSpace, Strategy

SHAPINGS = {"rank": centered_ranks, "standardize": standardized, "none": finite}


class GradientSearch(Strategy):
    """The solution is the mean of a round Gaussian, and an optimiser moves it towards the better members."""

    def __init__(
        self, run: Run, space: SearchSpace, start: np.ndarray, optimizer: Any, options: dict[str, Any]
    ) -> None:
        super().__init__(run, space)
        self._mean = torch.as_tensor(start).requires_grad_()
        self.optimizer = Optimizer([self._mean], optimizer, **options)
        self.noise: np.ndarray | None = None  # of the members that wait for `tell`
        self.sigma = 0.0

    @property
    def awaits_fitness(self) -> bool:
        return self.noise is not None

    def ask(self, solution: np.ndarray) -> np.ndarray:
        settings, seed = self.run.settings, int(self.run.rng.integers(2**63))
        self.sigma = max(float(self.run.scheduled("sigma")), 1e-12)  # a schedule may end at 0
        self.seeded = SeededMembers(solution, self.sigma, seed, settings.population_size, settings.antithetic)
        self.noise = self.seeded.noise()
        self.space.check_reach(3 * self.sigma)
        return self.space.repair(solution + self.sigma * self.noise)

    def tell(self, solution: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
        settings, noise, sigma = self.run.settings, self.noise, self.sigma
        assert noise is not None
        shape = SHAPINGS.get(settings.fitness_shaping, settings.fitness_shaping)
        weights = shape(fitness if shape is centered_ranks else finite(fitness))
        gradient = checked("fitness_shaping", weights, fitness.shape).astype(noise.dtype) @ noise / (len(noise) * sigma)
        self.noise = None

        mean, learning_rate = self._mean.detach().numpy(), self.run.scheduled("learning_rate")
        mean[:] = solution * (1 - learning_rate * settings.weight_decay)
        self.optimizer.gradient.copy_(torch.as_tensor(-gradient))  # optimisers descend
        self.optimizer.step(learning_rate)
        moved = self.valid_mean(mean)

        step = (moved - solution).astype(np.float64)
        return moved, {
            "Metrics/divergence": float(step @ step) / (2 * sigma**2),
            "Metrics/entropy": len(mean) * float(np.log(sigma * np.sqrt(2 * np.pi * np.e))),
            "train/learning_rate": learning_rate,
        }
