"""CMA-ES as an agent. The mathematics is in evolution/strategies/cmaes.py."""

import warnings
from typing import ClassVar

import numpy as np

from pearl_zoo._signatures import CMAESSignature
from pearl_zoo.errors import PearlWarning
from pearl_zoo.evolution import EvolutionSettings
from pearl_zoo.evolution.search import Search
from pearl_zoo.evolution.strategies.cmaes import Adaptation
from pearl_zoo.settings import setting

LONGEST_FULL = 2_000  # beyond it, decomposing the covariance takes seconds


class CMAESSettings(EvolutionSettings):
    population_size: int | None = setting(  # type: ignore[assignment]
        None, "Members in a generation. None is 4 + 3 ln(parameters).", fixed=True, ge=4, le=10**7
    )
    sigma: float = setting(0.5, "The first step size, which then adapts.", fixed=True, gt=0, allow_inf_nan=False)
    separable: bool | None = setting(
        None, f"Learn each parameter's variance, and no covariance. None does so past {LONGEST_FULL:,}.", fixed=True
    )
    restarts: int = setting(0, "How often a search that has stalled starts anew, with twice the members.", ge=0, le=20)


class CMAES(CMAESSignature, Search):
    """Fits a Gaussian to the better members, so that it learns the scale and the direction of a valley."""

    Settings: ClassVar = CMAESSettings
    settings: CMAESSettings
    saved = ("_strategy",)

    def _make_strategy(self, start: np.ndarray) -> Adaptation:
        is_separable = self.settings.separable
        if is_separable is None and (is_separable := len(start) > LONGEST_FULL) and self.env_source.batch:
            message = (
                f"A full covariance of {len(start):,} parameters would not fit, so CMA-ES learns its diagonal alone."
            )
            warnings.warn(f"{message} Set separable to choose for yourself.", PearlWarning, stacklevel=6)
        return Adaptation(self.run_state, self.fitness, start, bool(is_separable))
