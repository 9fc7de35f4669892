"""A genetic algorithm: selection, crossover and mutation on a population of parameter vectors."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from pearl_zoo.errors import UsageError
from pearl_zoo.evolution import operators
from pearl_zoo.evolution.operators import checked
from pearl_zoo.evolution.shaping import best_first
from pearl_zoo.evolution.strategies.base import Run, SearchSpace, Strategy, gaussian_entropy
from pearl_zoo.utils.memory import require_memory

Operator = Callable[..., np.ndarray]
SELECTIONS: dict[str, Operator] = {
    "truncation": operators.truncation_selection,
    "tournament": operators.tournament_selection,
    "roulette": operators.roulette_selection,
}
CROSSOVERS: dict[str, Operator] = {
    "one_point": operators.one_point_crossover,
    "uniform": operators.uniform_crossover,
    "gaussian": operators.gaussian_crossover,
    "none": operators.no_crossover,
}
MUTATIONS: dict[str, Operator] = {
    "gaussian": operators.gaussian_mutation,
    "uniform": operators.uniform_mutation,
    "reset": operators.reset_mutation,
}


class Breeding(Strategy):
    """The solution is the best member of the last generation that was scored."""

    def __init__(self, run: Run, space: SearchSpace, start: np.ndarray) -> None:
        super().__init__(run, space)
        self.best = start
        # An agent that is loaded only to act must not need the memory. This stand-in takes none.
        self.members = np.broadcast_to(space.repair(start), (run.settings.population_size, len(start)))
        self.is_drawn = self._is_scored = False

    @property
    def awaits_fitness(self) -> bool:
        return self.is_drawn and not self._is_scored

    def draw_first_generation(self) -> None:
        space, rng, spread, self.is_drawn = self.space, self.run.rng, self.run.settings.init_std, True
        require_memory(64 * self.members.size, f"A population of {len(self.members):,}", "Lower population_size.")
        noise = spread * rng.standard_normal(self.members.shape, self.best.dtype)
        if space.bounds is None:
            self.members = noise
        elif space.x0 is not None:
            self.members = space.repair(np.concatenate([[space.x0], space.x0 + noise[1:]]))
        else:
            self.members = operators.reset_mutation(space.repair(noise), rng, 1, spread, space.bounds)

    def ask(self, solution: np.ndarray) -> np.ndarray:
        if not self.is_drawn:
            self.draw_first_generation()
            self.run.save_rng_state()
        if not np.array_equal(solution, self.best):  # weights from outside, as from a trained agent: start from them
            copies = self.space.repair(np.tile(solution, (len(self.members), 1)))
            self.members, self.best = np.concatenate([copies[:1], self._mutated(copies[1:])]), solution
            self.run.save_rng_state()
        self.members = self._as_members(self.members)  # weights may have been frozen since they were bred
        self._is_scored = False
        return self.members.copy()

    def tell(self, solution: np.ndarray, fitness: np.ndarray) -> tuple[np.ndarray, dict[str, float]]:
        settings, members, ranking = self.run.settings, self.members, best_first(fitness)
        n_elites = min(math.ceil(round(settings.elitism * len(members), 9)), len(members) - 1)  # 0.07 * 100 > 7
        elites = members[ranking[: min(n_elites, np.count_nonzero(~np.isnan(fitness)))]]
        parents = members[self._selected(fitness, len(members) - len(elites))]
        crossover = CROSSOVERS[settings.crossover] if isinstance(settings.crossover, str) else settings.crossover
        children = self._as_members(checked("crossover", crossover(parents, self.run.rng), parents.shape))
        self.members, self._is_scored = np.concatenate([elites, self._mutated(children)]), True
        if not np.isnan(fitness[ranking[0]]):
            solution = self.best = members[ranking[0]].astype(solution.dtype)

        # As for the other searches, these describe a diagonal Gaussian: here one fitted to the members.
        variance, shift = self.members.var(0, np.float64) + 1e-12, self.members.mean(0) - members.mean(0)
        divergence = float((shift**2 / (2 * variance)).sum())
        return solution, {"Metrics/divergence": divergence, "Metrics/entropy": gaussian_entropy(variance)}

    def _selected(self, fitness: np.ndarray, count: int) -> np.ndarray:
        select = self.run.settings.selection
        if select in ("truncation", "tournament"):
            select = partial(SELECTIONS[select], share=self.run.settings.selection_share)
        select = SELECTIONS[select] if isinstance(select, str) else select
        indices = checked("selection", select(fitness, count, self.run.rng), (count,))
        if indices.dtype.kind == "f" or indices.min() < 0 or indices.max() >= len(fitness):
            raise UsageError(f"selection must return whole indices from 0 to {len(fitness) - 1}.")
        return indices

    def _mutated(self, members: np.ndarray) -> np.ndarray:
        settings = self.run.settings
        mutate = settings.mutation or ("reset" if members.dtype.kind == "i" else "gaussian")
        if isinstance(mutate, str):
            usual_rate = 1 / members.shape[1] if mutate == "reset" else 1.0
            rate = usual_rate if settings.mutation_rate is None else settings.mutation_rate
            sigma = self.run.scheduled("sigma")
            if mutate != "reset":
                self.space.check_reach(3 * sigma if mutate == "gaussian" else sigma)
            mutate = partial(MUTATIONS[mutate], rate=rate, sigma=sigma, bounds=self.space.bounds)
        return self._as_members(checked("mutation", mutate(members, self.run.rng), members.shape))

    def _as_members(self, values: np.ndarray) -> np.ndarray:
        return self.space.repair(values).astype(self.members.dtype, copy=False)
