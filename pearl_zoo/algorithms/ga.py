"""A genetic algorithm as an agent. The mathematics is in evolution/strategies/ga.py."""

from typing import Annotated, ClassVar

import numpy as np

from pearl_zoo._signatures import GASignature
from pearl_zoo.evolution import EvolutionSettings
from pearl_zoo.evolution.search import Search
from pearl_zoo.evolution.strategies.ga import CROSSOVERS, MUTATIONS, SELECTIONS, Breeding, Operator
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.utils.descriptors import forwarded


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


class GA(GASignature, Search):
    """Breeds each generation from the fitter members of the last. The policy is the last generation's best.

    Elites are scored again in every generation, so one lucky score does not keep a member on top.
    """

    Settings: ClassVar = GASettings
    settings: GASettings
    saved = ("members", "_best", "_is_drawn")

    members: np.ndarray = forwarded("_strategy.members")
    _best = forwarded("_strategy.best")
    _is_drawn = forwarded("_strategy.is_drawn")

    def _make_strategy(self, start: np.ndarray) -> Breeding:
        strategy = Breeding(self.run_state, self.fitness, start)
        if self.env_source.batch is not None:
            strategy.draw_first_generation()
        return strategy
