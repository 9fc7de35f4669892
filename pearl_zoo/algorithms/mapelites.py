"""MAP-Elites (Mouret and Clune, 2015, arXiv:1504.04909), with the Iso+LineDD mutation (Vassiliades and Mouret, 2018,
arXiv:1804.03906) and CMA-MAE (Fontaine and Nikolaidis, 2023, arXiv:2205.10752).
"""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import FiniteFloat, PlainValidator, PositiveInt, model_validator

from pearl_zoo._signatures import MAPElitesSignature
from pearl_zoo.algorithms.cmaes import CMA, MAX_FULL_SIZE
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.evolution import EvolutionSettings, best_first
from pearl_zoo.evolution.archive import Archive
from pearl_zoo.evolution.measures import measure, parse_measures
from pearl_zoo.evolution.search import Search
from pearl_zoo.models import read_vector, write_vector
from pearl_zoo.settings import setting
from pearl_zoo.settings.base import with_default
from pearl_zoo.storage.state import restore

_MAX_CELLS = 10**7
_EMITTER_SIZE = 36
_EIGEN_DELAY = 20  # an emitter's objective keeps changing, so frequent eigendecompositions gain nothing


class MAPElitesSettings(EvolutionSettings):
    population_size: int = with_default(540)
    measures: Annotated[Any, PlainValidator(parse_measures)] = setting(
        None,
        "Behaviour measures (descriptors) that assign an episode to a cell: a list of names such as "
        '"last_observation_0" and "length", or a function that receives the episode and returns the measures. It is '
        "required when training on an environment.",
    )
    cells: list[PositiveInt] = setting(
        [20, 20], "Number of cells in the archive along each measure.", fixed=True, min_length=1
    )
    measure_ranges: list[tuple[FiniteFloat, FiniteFloat]] | None = setting(
        None,
        "Range of each measure, as a list of (low, high) pairs. With None, the ranges grow automatically to include "
        "every member.",
        fixed=True,
    )
    emitter: Literal["gaussian", "line", "cma-mae"] = setting(
        "gaussian",
        'Method that generates new members: "gaussian" mutates random elites, "line" also moves them along the line '
        'to a second elite (Iso+LineDD), and "cma-mae" samples from several CMA-ES instances.',
        fixed=True,
    )
    sigma: float = setting(
        0.1,
        "Standard deviation of the Gaussian mutation, or the initial step size of CMA-MAE's emitters.",
        gt=0,
        allow_inf_nan=False,
    )
    line_sigma: float = setting(
        0.2,
        'Standard deviation of the "line" emitter\'s step towards the second elite, as a fraction of the distance '
        "between the two elites.",
        ge=0,
        le=100,
    )
    n_emitters: int | None = setting(
        None, "Number of CMA-ES instances in CMA-MAE. None selects one for every 36 members.", fixed=True, ge=1
    )
    archive_learning_rate: float = setting(
        0.01,
        "Rate at which CMA-MAE raises a cell's acceptance threshold towards the fitness of new members. Values near "
        "0 favour fitness, and values near 1 favour diversity.",
        ge=0,
        le=1,
    )
    min_fitness: FiniteFloat | None = setting(
        None,
        "Initial acceptance threshold of every cell in CMA-MAE. None selects 0, or the first generation's lowest "
        "fitness if that is negative.",
        fixed=True,
    )

    @model_validator(mode="after")
    def _check_archive(self) -> Self:
        for name in ("measure_ranges", "measures"):
            if isinstance(given := getattr(self, name), list) and len(given) != len(self.cells):
                raise ValueError(
                    f"{name} has {len(given)} entries, but cells has {len(self.cells)}. Both need one entry per measure"
                )
        if any(low >= high for low, high in self.measure_ranges or ()):
            raise ValueError("measure_ranges should contain (low, high) pairs, with low below high")
        if math.prod(self.cells) > _MAX_CELLS:
            raise ValueError(f"cells={self.cells} gives more than {_MAX_CELLS:,} cells. Use fewer cells")
        if self.emitter == "cma-mae" and self.population_size < 4 * (self.n_emitters or 1):
            raise ValueError("CMA-MAE needs at least four members for each emitter. Increase population_size")
        return self


class MAPElites(MAPElitesSignature, Search):
    """A quality-diversity search that keeps the fittest member for each kind of behaviour in `archive`.

    The policy is the fittest elite in the archive. Use `select_elite` to act with a different one.
    """

    Settings: ClassVar = MAPElitesSettings
    settings: MAPElitesSettings
    saved = ("archive", "_samples", "_cma_mae")
    learns_from_tensors = learns_in_teams = False

    def setup(self) -> None:
        super().setup()
        self.fitness.updates_normalizer = False  # new statistics would change the behaviour of the stored elites
        self.archive = Archive(self.settings.cells, self.settings.measure_ranges, read_vector(self.policy.actor))
        self._cma_mae = CMAMAE(self.archive, self.settings)
        self._samples: np.ndarray | None = None  # the samples of the last `ask`, kept for `tell`

    def ask(self) -> np.ndarray:
        """Return mutated copies of random elites, or the samples of CMA-MAE's emitters, as `[members, size]`."""
        settings, rng, theta = self.settings, self.rng, read_vector(self.policy.actor)
        sigma = max(settings.sigma, self.fitness.min_sigma)
        if settings.emitter == "cma-mae":
            x = self._cma_mae.sample(theta, sigma, rng)
        else:
            parents = self.archive.sample(settings.population_size, rng, default=theta)
            x = parents + sigma * rng.standard_normal(parents.shape, np.float32)
            if settings.emitter == "line":  # Iso+LineDD adds noise along the line to a second elite
                along = settings.line_sigma * rng.standard_normal((len(x), 1))
                x = x + along * (self.archive.sample(len(x), rng, default=theta) - parents)
        self._samples = x.astype(theta.dtype, copy=False)
        return self.fitness.repair(self._samples)

    def tell(self, fitness: Any, measures: Any = None) -> None:
        """Put each member of the last `ask` in the cell of its measures, unless that cell's elite is fitter."""
        settings, archive, x = self.settings, self.archive, self._pending(self._samples)
        measures = self._checked(measures, len(x))
        fitness, self._samples = self.fitness.accept(fitness, len(x)), None
        is_valid = np.isfinite(fitness) & np.isfinite(measures).all(1)
        if is_valid.any():
            valid = slice(None) if is_valid.all() else is_valid  # a slice saves a copy
            if archive.grows and (new_cells := archive.cover(measures[valid])) is not None:
                self._cma_mae.merge_thresholds(new_cells)
            archive.add(self.fitness.repair(x[valid]), fitness[valid], measures[valid])
            if settings.emitter == "cma-mae":
                improvements = np.full(len(x), -np.inf)
                improvements[valid] = self._cma_mae.update_thresholds(fitness[valid], measures[valid], settings)
                self._cma_mae.update_emitters(x, improvements, max(settings.sigma, self.fitness.min_sigma), self.rng)
        metrics = {"Metrics/qd_score": archive.qd_score, "Metrics/coverage": archive.coverage}
        self._end_generation(archive.best.solution if len(archive) else read_vector(self.policy.actor), metrics)

    def iterate(self) -> None:
        if self.fitness.task is not None:
            outcomes = self.fitness.with_measures(self.ask())
            return self.tell(outcomes[:, 0], outcomes[:, 1:])
        if self.settings.measures is None:
            raise UsageError(
                "MAP-Elites needs behaviour measures to train on an environment. For example, pass "
                'measures=["mean_action_0", "length"].'
            )
        if self.normalizer is not None and self.normalizer.count < 1 and not len(self.archive):
            return self._estimate_statistics()
        members, played = self.ask(), list[Transitions]()
        fitness = self.fitness(members, played.append)
        measured = measure(self.settings.measures, played, self.observation_codec, self.action_codec)
        measures = self._checked(measured, len(members) * self.settings.episodes_per_member)
        return self.tell(fitness, measures.reshape(len(members), -1, measures.shape[1]).mean(1))

    def _estimate_statistics(self) -> None:
        """Play a generation only to fit the normaliser. That changes how its members act, so none is kept."""
        self.fitness.updates_normalizer = True
        try:
            self.fitness(self.ask())
        finally:
            self.fitness.updates_normalizer = False
        self._samples = None
        self.fitness.end_generation({})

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


class CMAMAE:
    """CMA-MAE's emitters. Each is a CMA-ES that ranks its members by their improvement over their cells' thresholds."""

    def __init__(self, archive: Archive, settings: MAPElitesSettings) -> None:
        self.archive, self.n_members = archive, settings.population_size
        self.n_emitters = settings.n_emitters or max(1, self.n_members // _EMITTER_SIZE)
        self.emitters: list[CMA] = []
        self.thresholds: np.ndarray | None = None  # the acceptance threshold of each cell

    def sample(self, initial_mean: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
        self.emitters = self.emitters or [self._emitter(initial_mean, sigma, rows) for rows in self._emitter_rows()]
        return np.concatenate([emitter.sample(rng) for emitter in self.emitters])

    def update_thresholds(self, fitness: np.ndarray, measures: np.ndarray, settings: MAPElitesSettings) -> np.ndarray:
        """Return each member's improvement, and move each threshold towards the mean fitness of those above it."""
        if self.thresholds is None:
            initial = min(0.0, fitness.min()) if settings.min_fitness is None else settings.min_fitness
            self.thresholds = np.full(math.prod(settings.cells), initial, float)
        cells = self.archive.cells_of(measures)
        improvements = fitness - self.thresholds[cells]
        passed, groups, counts = np.unique(cells[improvements > 0], return_inverse=True, return_counts=True)
        rates = 1 - (1 - settings.archive_learning_rate) ** counts
        self.thresholds[passed] += rates * np.bincount(groups, improvements[improvements > 0]) / counts
        return improvements

    def merge_thresholds(self, new_cells: np.ndarray) -> None:
        """Merge the thresholds after the archive's ranges have grown. A merged cell keeps the highest threshold."""
        if (old := self.thresholds) is not None:
            self.thresholds = np.full_like(old, old.min())
            np.maximum.at(self.thresholds, new_cells, old)

    def update_emitters(self, x: np.ndarray, improvements: np.ndarray, sigma: float, rng: np.random.Generator) -> None:
        """Take a CMA-ES step in each emitter. One that has converged restarts at a random elite."""
        for index, (emitter, rows) in enumerate(zip(self.emitters, self._emitter_rows(), strict=True)):
            order = rows[best_first(improvements[rows])]
            emitter.update(x[order], _EIGEN_DELAY)
            if emitter.has_collapsed(sigma) or improvements[order[0]] <= improvements[order[-1]] + 1e-12:
                self.emitters[index] = self._emitter(self.archive.sample(1, rng, default=x[0])[0], sigma, rows)

    def _emitter_rows(self) -> list[np.ndarray]:
        return np.array_split(np.arange(self.n_members), self.n_emitters)

    def _emitter(self, mean: np.ndarray, sigma: float, rows: np.ndarray) -> CMA:
        return CMA(mean, sigma, len(rows), is_separable=len(mean) > MAX_FULL_SIZE)

    def state_dict(self) -> dict[str, Any]:
        return {"emitters": self.emitters, "thresholds": self.thresholds}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        origin = np.zeros(self.archive.solutions.shape[1])
        pairs = zip(self._emitter_rows(), state["emitters"], strict=True) if state["emitters"] else ()
        self.emitters = [restore(self._emitter(origin, 1.0, rows), stored) for rows, stored in pairs]
        self.thresholds = None if state["thresholds"] is None else np.array(state["thresholds"], float)
