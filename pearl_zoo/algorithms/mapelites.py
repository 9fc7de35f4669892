"""MAP-Elites as an agent. The mathematics is in evolution/strategies/mapelites.py."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import FiniteFloat, PlainValidator, PositiveInt, model_validator

from pearl_zoo._signatures import MAPElitesSignature
from pearl_zoo.algorithms.cmaes import LONGEST_FULL
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.evolution import EvolutionSettings
from pearl_zoo.evolution.archive import Archive
from pearl_zoo.evolution.measures import measure, parse_measures
from pearl_zoo.evolution.search import Search
from pearl_zoo.evolution.strategies.mapelites import Annealing, Illumination
from pearl_zoo.models import write_vector
from pearl_zoo.settings import setting
from pearl_zoo.utils.descriptors import forwarded

_MOST_CELLS = 10**7


class MAPElitesSettings(EvolutionSettings):
    population_size: int = setting(540, "Members in a generation.", fixed=True, ge=2, le=10**7)
    measures: Annotated[Any, PlainValidator(parse_measures)] = setting(
        None, 'On an environment: (episode) -> numbers, or names such as "last_observation_0".'
    )
    cells: list[PositiveInt] = setting([20, 20], "The archive's cells along each measure.", fixed=True, min_length=1)
    measure_ranges: list[tuple[FiniteFloat, FiniteFloat]] | None = setting(
        None, "(low, high) for each measure. None is twice the span of the first generation.", fixed=True
    )
    emitter: Literal["gaussian", "line", "cma-mae"] = setting("gaussian", "What makes new members.", fixed=True)
    sigma: float = setting(0.1, "The size of a mutation, or CMA-MAE's first step size.", gt=0, allow_inf_nan=False)
    line_sigma: float = setting(0.2, "The line emitter's noise along the way to a second elite.", ge=0, le=100)
    n_emitters: int | None = setting(None, "CMA-MAE's searches. None is one for 36 members.", fixed=True, ge=1)
    archive_learning_rate: float = setting(0.01, "How fast CMA-MAE tires of a cell.", ge=0, le=1)
    min_fitness: FiniteFloat | None = setting(
        None, "CMA-MAE's first threshold. None is 0, or the first generation's worst if that is lower.", fixed=True
    )

    @model_validator(mode="after")
    def _check_archive(self) -> Self:
        for name in ("measure_ranges", "measures"):
            if isinstance(given := getattr(self, name), list) and len(given) != len(self.cells):
                raise ValueError(f"{name} has {len(given)} entries, and cells {len(self.cells)}. Give one for each")
        if any(low >= high for low, high in self.measure_ranges or ()):
            raise ValueError("measure_ranges should hold pairs (low, high), with low below high")
        if math.prod(self.cells) > _MOST_CELLS:
            raise ValueError(f"cells={self.cells} makes over {_MOST_CELLS:,} cells. Use fewer")
        if self.emitter == "cma-mae" and self.population_size < 4 * (self.n_emitters or 1):
            raise ValueError("CMA-MAE needs four members for each emitter. Raise population_size")
        if self.normalize_observations:
            raise ValueError("normalize_observations would change what the stored elites do. Leave it out")
        return self


class MAPElites(MAPElitesSignature, Search):
    """Keeps the best member of each kind of behaviour in `archive`. The policy is the best of them all."""

    Settings: ClassVar = MAPElitesSettings
    settings: MAPElitesSettings
    saved = ("_strategy",)
    learns_from_tensors = learns_in_teams = False

    _strategy: Illumination
    archive: Archive = forwarded("_strategy.archive")

    def _make_strategy(self, start: np.ndarray) -> Illumination:
        if self.settings.emitter == "cma-mae":
            return Annealing(self.run_state, self.fitness, start, len(start) > LONGEST_FULL)
        return Illumination(self.run_state, self.fitness, start)

    def iterate(self) -> None:
        if self.fitness.task is not None:
            outcomes = self.fitness.with_measures(self.ask())
            return self.tell(outcomes[:, 0], outcomes[:, 1:])
        if self.settings.measures is None:
            raise UsageError('On an environment, say what to measure, as in measures=["mean_action_0", "length"].')
        members, played = self.ask(), list[Transitions]()
        fitness = self.fitness(members, played.append)
        count = len(members) * self.settings.episodes_per_member
        measures = self._checked(measure(self.settings.measures, played, self.policy_runner), count)
        return self.tell(fitness, measures.reshape(len(members), -1, measures.shape[1]).mean(1))

    def tell(self, fitness: Any, measures: Any = None) -> None:
        """Offer the members of the last `ask` to the archive, given the score and the measures of each."""
        self._strategy.measures = self._checked(measures, self.settings.population_size)
        super().tell(fitness)

    def select_elite(self, measures: Any) -> Self:
        """Make the elite nearest to these measures the policy, until the next generation ends."""
        write_vector(self.policy.actor, self.archive.nearest(measures).solution)
        return self

    def _checked(self, measures: Any, count: int) -> np.ndarray:
        width = len(self.settings.cells)
        try:
            return np.array(() if measures is None else measures, float).reshape(count, -1).reshape(count, width)
        except (TypeError, ValueError):
            raise UsageError(
                f"cells={self.settings.cells} needs {width} measure(s) for each member. A function returns them as "
                "(fitness, measures), and `tell` takes them as its second argument."
            ) from None
