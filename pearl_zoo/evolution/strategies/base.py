"""What a strategy is, and the little that it knows of the search around it."""

from abc import ABC, abstractmethod
from typing import Any, Protocol

import numpy as np

from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.evolution.operators import Bounds


class Run(Protocol):
    settings: Any
    rng: np.random.Generator

    def scheduled(self, name: str) -> float:
        """Return the current value of a setting that is a number or a schedule."""

    def save_rng_state(self) -> None:
        """Say that `ask` has kept what it drew, so a generation that is repeated must not draw it again."""


class SearchSpace(Protocol):
    @property
    def bounds(self) -> Bounds | None:
        """The limits of a function's arguments. A network's weights have none."""

    @property
    def x0(self) -> np.ndarray | None:
        """Where the user asked the search to start."""

    def repair(self, members: np.ndarray) -> np.ndarray:
        """Return the nearest valid members."""

    def check_reach(self, reach: float) -> None:
        """Warn if changes of up to about `reach` are too small to matter."""


class Strategy(ABC):
    """Members are the rows of a matrix, and larger fitness is better.

    The solution so far is passed in at each call, as it lives in the agent's policy, where users may change it.
    """

    seeded: SeededMembers | None = None  # the last generation in a few bytes, which workers get in its place

    def __init__(self, run: Run, space: SearchSpace) -> None:
        self.run, self.space = run, space

    @property
    @abstractmethod
    def awaits_fitness(self) -> bool:
        """Whether there is a generation for `tell` to score."""

    @property
    def population_size(self) -> int:
        """The number of members in the generation that is to come, or that waits for `tell`."""
        return self.run.settings.population_size

    def valid_mean(self, mean: np.ndarray) -> np.ndarray:
        """The mean of whole-numbered genes is not rounded, or small steps would never add up."""
        return self.space.repair(mean) if self.space.bounds is None else np.clip(mean, *self.space.bounds)

    @abstractmethod
    def ask(self, solution: np.ndarray) -> np.ndarray:
        """Return a generation as `[members, size]`."""

    @abstractmethod
    def tell(self, solution: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
        """Learn from the fitness of each member. Return the new solution, and values to log."""


def gaussian_entropy(variance: np.ndarray) -> float:
    return float(0.5 * np.log(2 * np.pi * np.e * variance).sum())
