"""PGPE as an agent. The mathematics is in evolution/strategies/pgpe.py."""

from typing import ClassVar

import numpy as np

from pearl_zoo._signatures import PGPESignature
from pearl_zoo.evolution import EvolutionSettings
from pearl_zoo.evolution.search import Search
from pearl_zoo.evolution.strategies.pgpe import ParameterExploration
from pearl_zoo.settings import Schedule, setting
from pearl_zoo.utils.descriptors import forwarded


class PGPESettings(EvolutionSettings):
    population_size: int = setting(64, "Members in a generation, in pairs.", fixed=True, ge=2, le=10**7, multiple_of=2)
    learning_rate: Schedule = setting(0.075, "The length of each push on the mean; may be a schedule.")
    max_speed: Schedule = setting(0.15, "The longest step of the mean; may be a schedule.")
    momentum: float = setting(0.9, "The share of the last step that goes into the next.", ge=0, lt=1)
    sigma: float = setting(0.1, "The first spread of each parameter.", fixed=True, gt=0, allow_inf_nan=False)
    sigma_learning_rate: float = setting(0.1, "The step size of the spreads.", ge=0, allow_inf_nan=False)
    max_sigma_change: float = setting(0.2, "The share by which a spread may change in a generation.", ge=0, lt=1)


class PGPE(PGPESignature, Search):
    """Evolution strategies that learn how far to vary each parameter, and whose steps have a length of their own."""

    Settings: ClassVar = PGPESettings
    settings: PGPESettings
    saved = ("spread", "_velocity", "_offsets")

    spread: np.ndarray = forwarded("_strategy.spread")
    _velocity = forwarded("_strategy.velocity")
    _offsets = forwarded("_strategy.offsets")

    def _make_strategy(self, start: np.ndarray) -> ParameterExploration:
        return ParameterExploration(self.run_state, self.fitness, start)
