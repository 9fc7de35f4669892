"""A genetic algorithm: selection, crossover and mutation on a population of parameter vectors."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np

from pearl_zoo.agent import Agent
from pearl_zoo.errors import UsageError
from pearl_zoo.evolution import EvolutionSettings, Fitness, best_first, operators
from pearl_zoo.evolution import search as starts
from pearl_zoo.evolution.operators import checked
from pearl_zoo.models import Policy, read_vector, write_vector
from pearl_zoo.settings import Schedule, part, setting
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


class GASettings(EvolutionSettings):
    selection: Annotated[str | Operator, part(**SELECTIONS)] = setting(
        "tournament", '"truncation", "tournament", "roulette", or (fitness, count, rng) -> indices.'
    )
    selection_share: float = setting(0.2, "The share of members in a tournament, or kept by truncation.", gt=0, le=1)
    crossover: Annotated[str | Operator, part(**CROSSOVERS)] = setting(
        "one_point", '"one_point", "uniform", "gaussian", "none", or (parents, rng) -> children.'
    )
    mutation: Annotated[str | Operator, part(**MUTATIONS)] | None = setting(
        None,
        '"gaussian", "uniform", "reset", or (members, rng) -> members. None resets discrete genes, else "gaussian".',
    )
    mutation_rate: float | None = setting(
        None, "The share of genes that mutate. None is one gene a child for reset, else all.", ge=0, le=1
    )
    sigma: Schedule = setting(0.1, "The size of a mutation; may be a schedule.")
    elitism: float = setting(0.1, "The share of the best members that go on unchanged.", ge=0, lt=1)
    init_std: float = setting(0.5, "The spread of the first generation, around 0 or x0.", fixed=True, ge=0)


class GA(Agent):
    """Breeds each generation from the fitter members of the last. The policy is the last generation's best.

    Elites are scored again in every generation, so one lucky score does not keep a member on top.
    """

    Settings: ClassVar = GASettings
    settings: GASettings
    saved = ("members", "_best", "_is_drawn")
    _takes_tensors = True

    from_function: ClassVar[Any] = classmethod(starts.from_function)
    from_agent: ClassVar[Any] = classmethod(starts.from_agent)

    def setup(self) -> None:
        self.fitness = Fitness(self)
        self.policy = Policy(self.fitness.actor())
        self._best = read_vector(self.policy.actor)
        self._needs_ask = False
        # An agent that is loaded only to act must not need the memory. This stand-in takes none.
        shape = self.settings.population_size, len(self._best)
        self.members, self._is_drawn = np.broadcast_to(self.fitness.repair(self._best), shape), False
        if self._connection.batch is not None:
            self._draw_first_generation()

    def _draw_first_generation(self) -> None:
        count, task, self._is_drawn = self.settings.population_size, self.fitness.task, True
        require_memory(64 * count * len(self._best), f"A population of {count:,}", "Lower population_size.")
        noise = self.settings.init_std * self.rng.standard_normal((count, len(self._best)), self._best.dtype)
        if task is None:
            self.members = noise
        elif task.has_x0:
            self.members = task.repair(np.concatenate([[task.x0], task.x0 + noise[1:]]))
        else:
            anywhere = task.repair(noise)
            self.members = operators.reset_mutation(anywhere, self.rng, 1, self.settings.init_std, self._bounds())

    def iterate(self) -> None:
        self.tell(self.fitness(self.ask()))

    def ask(self) -> np.ndarray:
        """Return the current generation as `[members, size]`."""
        policy = read_vector(self.policy.actor)
        if not self._is_drawn:
            self._draw_first_generation()
            self._hooks.mark_random_state()  # a save during this generation must not draw these again
        if not np.array_equal(policy, self._best):  # weights from outside, as from a trained agent: start from them
            copies = self.fitness.repair(np.tile(policy, (len(self.members), 1)))
            self.members, self._best = np.concatenate([copies[:1], self._mutated(copies[1:])]), policy
            self._hooks.mark_random_state()
        self.members = self._as_members(self.members)  # weights may have been frozen since they were bred
        self._needs_ask = False
        return self.members.copy()

    def tell(self, fitness: Any) -> None:
        """Breed the next generation, given the score of each member of the last `ask`."""
        if self._needs_ask or not self._is_drawn:
            raise UsageError("There is no generation to score. Call ask() first, and tell() once for each.")
        settings, members = self.settings, self.members
        scores = self.fitness.accept(fitness, len(members))
        ranking = best_first(scores)
        if not np.isnan(scores[ranking[0]]):
            write_vector(self.policy.actor, members[ranking[0]])
            self._best = read_vector(self.policy.actor)

        n_elites = min(math.ceil(round(settings.elitism * len(members), 9)), len(members) - 1)  # 0.07 * 100 > 7
        elites = members[ranking[: min(n_elites, np.count_nonzero(~np.isnan(scores)))]]
        parents = members[self._selected(scores, len(members) - len(elites))]
        crossover = CROSSOVERS[settings.crossover] if isinstance(settings.crossover, str) else settings.crossover
        children = self._as_members(checked("crossover", crossover(parents, self.rng), parents.shape))
        self.members = np.concatenate([elites, self._mutated(children)])
        self._needs_ask = True

        # As for the other searches, these describe a diagonal Gaussian: here one fitted to the members.
        variance, shift = self.members.var(0, np.float64) + 1e-12, self.members.mean(0) - members.mean(0)
        self.fitness.end_generation(
            {
                "Metrics/divergence": float((shift**2 / (2 * variance)).sum()),
                "Metrics/entropy": float(0.5 * np.log(2 * np.pi * np.e * variance).sum()),
            }
        )

    @property
    def solution(self) -> np.ndarray:
        """The best member of the last generation that was scored."""
        return self.fitness.as_solution(read_vector(self.policy.actor))

    def _selected(self, scores: np.ndarray, count: int) -> np.ndarray:
        select = self.settings.selection
        if select in ("truncation", "tournament"):
            select = partial(SELECTIONS[select], share=self.settings.selection_share)
        select = SELECTIONS[select] if isinstance(select, str) else select
        indices = checked("selection", select(scores, count, self.rng), (count,))
        if indices.dtype.kind == "f" or indices.min() < 0 or indices.max() >= len(scores):
            raise UsageError(f"selection must return whole indices from 0 to {len(scores) - 1}.")
        return indices

    def _mutated(self, members: np.ndarray) -> np.ndarray:
        settings = self.settings
        mutate = settings.mutation or ("reset" if members.dtype.kind == "i" else "gaussian")
        if isinstance(mutate, str):
            usual_rate = 1 / members.shape[1] if mutate == "reset" else 1.0
            rate = usual_rate if settings.mutation_rate is None else settings.mutation_rate
            sigma = self.scheduled("sigma")
            if mutate != "reset":
                self.fitness.check_reach(3 * sigma if mutate == "gaussian" else sigma)
            mutate = partial(MUTATIONS[mutate], rate=rate, sigma=sigma, bounds=self._bounds())
        return self._as_members(checked("mutation", mutate(members, self.rng), members.shape))

    def _as_members(self, values: np.ndarray) -> np.ndarray:
        return self.fitness.repair(values).astype(self.members.dtype, copy=False)

    def _bounds(self) -> operators.Bounds | None:
        task = self.fitness.task
        return None if task is None else (task.low, task.high)
