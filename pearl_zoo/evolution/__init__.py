"""The parts of an evolutionary algorithm: fitness, its shaping, and the genetic operators."""

import importlib
from typing import TYPE_CHECKING, Any

from pearl_zoo.envs.functions import FunctionEnv
from pearl_zoo.evolution.noise import gaussian_noise
from pearl_zoo.evolution.operators import (
    gaussian_crossover,
    gaussian_mutation,
    one_point_crossover,
    reset_mutation,
    roulette_selection,
    tournament_selection,
    truncation_selection,
    uniform_crossover,
    uniform_mutation,
)
from pearl_zoo.evolution.shaping import best_first, centered_ranks, standardized

if TYPE_CHECKING:
    from pearl_zoo.algorithms.families import EvolutionSettings
    from pearl_zoo.evolution.fitness import Fitness

# These two bring torch, which a worker that only calls a function would wait for in vain.
_HOMES = {"EvolutionSettings": "pearl_zoo.algorithms.families", "Fitness": "pearl_zoo.evolution.fitness"}

__all__ = [
    "EvolutionSettings",
    "Fitness",
    "FunctionEnv",
    "best_first",
    "centered_ranks",
    "gaussian_crossover",
    "gaussian_mutation",
    "gaussian_noise",
    "one_point_crossover",
    "reset_mutation",
    "roulette_selection",
    "standardized",
    "tournament_selection",
    "truncation_selection",
    "uniform_crossover",
    "uniform_mutation",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
