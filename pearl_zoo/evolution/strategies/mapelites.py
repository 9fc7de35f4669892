"""MAP-Elites (Mouret and Clune, 2015, arXiv:1504.04909), its line mutation (Vassiliades and Mouret, 2018,
arXiv:1804.03906), and CMA-MAE (Fontaine and Nikolaidis, 2023, arXiv:2205.10752).
"""

import math
from typing import Any

import numpy as np

from pearl_zoo.evolution.archive import Archive
from pearl_zoo.evolution.shaping import best_first
from pearl_zoo.evolution.strategies.base import Run, SearchSpace, Strategy
from pearl_zoo.evolution.strategies.cmaes import Gaussian
from pearl_zoo.storage.state import restore

_EMITTER_SIZE = 36
_LAZINESS = 20  # emitters chase a target that moves, so they gain nothing from decomposing often


class Illumination(Strategy):
    """Mutates random elites. The solution is the best of them. Set `measures` before each `tell`."""

    measures: np.ndarray

    def __init__(self, run: Run, space: SearchSpace, start: np.ndarray) -> None:
        super().__init__(run, space)
        self.archive = Archive(run.settings.cells, run.settings.measure_ranges, start)
        self._members: np.ndarray | None = None  # drawn, and not yet scored

    @property
    def awaits_fitness(self) -> bool:
        return self._members is not None

    def ask(self, solution: np.ndarray) -> np.ndarray:
        self._members = self._draw(solution).astype(solution.dtype, copy=False)
        return self.space.repair(self._members)

    def _draw(self, solution: np.ndarray) -> np.ndarray:
        settings, rng, count = self.run.settings, self.run.rng, self.population_size
        self.space.check_reach(3 * settings.sigma)
        members = self._random_elites(count, solution)
        noise = settings.sigma * rng.standard_normal(members.shape, np.float32)
        if settings.emitter == "line":
            along = settings.line_sigma * rng.standard_normal((count, 1))
            return members + noise + along * (self._random_elites(count, solution) - members)
        members += noise
        return members

    def _random_elites(self, count: int, otherwise: np.ndarray) -> np.ndarray:
        elites = self.archive.solutions if len(self.archive) else otherwise[None]
        return elites[self.run.rng.integers(len(elites), size=count)]

    def tell(self, solution: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
        members, self._members, archive = self._members, None, self.archive
        assert members is not None
        counts = np.isfinite(fitness) & np.isfinite(self.measures).all(1)
        if counts.any():
            rows = slice(None) if counts.all() else counts
            archive.add(self.space.repair(members[rows]), fitness[rows], self.measures[rows])
            self._adapt(members, fitness, counts)
        metrics = {"Metrics/qd_score": archive.qd_score, "Metrics/coverage": archive.coverage}
        return archive.best.solution if len(archive) else solution, metrics

    def _adapt(self, members: np.ndarray, fitness: np.ndarray, counts: np.ndarray) -> None:
        """Mutation learns nothing."""

    def state_dict(self) -> dict[str, Any]:
        return {"archive": self.archive, "members": self._members}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.archive.load_state_dict(state["archive"])
        self._members = state["members"]


class Annealing(Illumination):
    """Several CMA-ES climb the lead of their members over each cell's threshold, which rises as the cell is visited."""

    def __init__(self, run: Run, space: SearchSpace, start: np.ndarray, is_separable: bool) -> None:
        super().__init__(run, space, start)
        size, self._is_separable, self._length = self.population_size, is_separable, len(start)
        self._shares = np.array_split(np.arange(size), run.settings.n_emitters or max(1, size // _EMITTER_SIZE))
        self.emitters: list[Gaussian] = []
        self.thresholds: np.ndarray | None = None

    def _emitter(self, mean: np.ndarray, share: np.ndarray) -> Gaussian:
        return Gaussian(mean, self.run.settings.sigma, len(share), self._is_separable)

    def _draw(self, solution: np.ndarray) -> np.ndarray:
        self.space.check_reach(3 * self.run.settings.sigma)
        self.emitters = self.emitters or [self._emitter(solution, share) for share in self._shares]
        return np.concatenate([emitter.draw(self.run.rng) for emitter in self.emitters])

    def _adapt(self, members: np.ndarray, fitness: np.ndarray, counts: np.ndarray) -> None:
        leads = np.full(len(members), -np.inf)
        leads[counts] = self._raise_thresholds(self.archive.cells_of(self.measures[counts]), fitness[counts])
        for number, (emitter, share) in enumerate(zip(self.emitters, self._shares, strict=True)):
            order = share[best_first(leads[share])]
            emitter.adapt(members[order], _LAZINESS)
            if emitter.has_collapsed(self.run.settings.sigma) or leads[order[0]] <= leads[order[-1]] + 1e-12:
                self.emitters[number] = self._emitter(self._random_elites(1, members[0])[0], share)

    def _raise_thresholds(self, cells: np.ndarray, fitness: np.ndarray) -> np.ndarray:
        """Return each member's lead. Those that pass a threshold together each pull it towards their mean."""
        settings = self.run.settings
        if self.thresholds is None:
            floor = min(0.0, fitness.min()) if settings.min_fitness is None else settings.min_fitness
            self.thresholds = np.full(math.prod(settings.cells), floor, float)
        leads = fitness - self.thresholds[cells]
        passed, places, visits = np.unique(cells[leads > 0], return_inverse=True, return_counts=True)
        pull = 1 - (1 - settings.archive_learning_rate) ** visits
        self.thresholds[passed] += pull * np.bincount(places, leads[leads > 0]) / visits
        return leads

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "emitters": self.emitters, "thresholds": self.thresholds}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        stored = zip(self._shares, state["emitters"], strict=bool(state["emitters"]))
        self.emitters = [restore(self._emitter(np.zeros(self._length), share), own) for share, own in stored]
        self.thresholds = None if state["thresholds"] is None else np.array(state["thresholds"], float)
