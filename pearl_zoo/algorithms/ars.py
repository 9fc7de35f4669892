"""ARS as an agent, with sb3-contrib's arguments and defaults. The mathematics is in evolution/strategies/ars.py."""

from typing import Any, ClassVar

import numpy as np

from pearl_zoo._signatures import ARSSignature
from pearl_zoo.evolution.search import Search
from pearl_zoo.evolution.settings import FITNESS_STEPS
from pearl_zoo.evolution.strategies.ars import RandomSearch
from pearl_zoo.models import write_vector
from pearl_zoo.settings import Schedule, Settings, setting
from pearl_zoo.settings.policy_options import MEMORY_KEYS
from pearl_zoo.utils.descriptors import forwarded


class ARSSettings(Settings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        "squash_output": True,
        "with_bias": True,
        "clip_mean": 0.0,
        **MEMORY_KEYS,
    }
    workers_act: ClassVar[bool] = True

    n_delta: int = setting(
        8, "Directions in a generation, each of which is tried both ways.", fixed=True, ge=1, le=10**6
    )
    n_top: int | None = setting(None, "The best directions, which make the step. None is all.", ge=1)
    learning_rate: Schedule = setting(0.02, "The step size, or a schedule of the progress remaining.")
    delta_std: Schedule = setting(0.05, "The standard deviation of the noise on each parameter; may be a schedule.")
    zero_policy: bool = setting(True, "A policy starts with all its weights at zero.", fixed=True)
    alive_bonus_offset: float = setting(0.0, "Added to each step's reward in the fitness.", allow_inf_nan=False)
    n_eval_episodes: int = setting(1, "Episodes whose mean return is a member's fitness.", ge=1, le=10**4)
    fitness_steps: int | None = setting(None, FITNESS_STEPS, ge=1)

    # As the other searches call them.
    population_size = property(lambda self: 2 * self.n_delta)
    episodes_per_member = property(lambda self: self.n_eval_episodes)
    alive_bonus = property(lambda self: -self.alive_bonus_offset)


class ARS(ARSSignature, Search):
    """Moves the policy along the random directions that did best. `LinearPolicy` is often enough for it."""

    Settings: ClassVar = ARSSettings
    settings: ARSSettings
    saved = ("_directions",)

    _directions = forwarded("_strategy.directions")

    def _make_strategy(self, start: np.ndarray) -> RandomSearch:
        if self.settings.zero_policy and self.fitness.task is None:
            write_vector(self.policy.actor, self.fitness.repair(np.zeros_like(start)))
        return RandomSearch(self.run_state, self.fitness)
