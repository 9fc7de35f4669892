"""The settings that every evolutionary algorithm has."""

from typing import Any, ClassVar

from torch import nn

from pearl_zoo.settings import Settings, setting
from pearl_zoo.settings.policy_options import MEMORY_KEYS, TORSO_KEYS

FITNESS_STEPS = "Members play at most this many steps of an episode. Evaluations play all of it."
# Each member's weights are read for a single row, so memory bandwidth makes it cost as much as this many.
ROWS_PER_MEMBER = 16


class EvolutionSettings(Settings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        "activation_fn": nn.Tanh,
        "squash_output": False,
        "clip_mean": 0.0,
        "with_bias": True,
        **TORSO_KEYS,
        **MEMORY_KEYS,
    }
    workers_act: ClassVar[bool] = True

    population_size: int = setting(64, "Members in a generation.", fixed=True, ge=2, le=10**7)
    episodes_per_member: int = setting(1, "Episodes whose mean return is a member's fitness.", ge=1, le=10**4)
    fitness_steps: int | None = setting(None, FITNESS_STEPS, ge=1)
    common_seeds: bool = setting(True, "All members of a generation play episodes with the same seeds.")
    alive_bonus: float = setting(0.0, "Subtracted from each step's reward in the fitness.", allow_inf_nan=False)
    sample_actions: bool = setting(False, "Sample discrete actions from the softmax instead of the argmax.", fixed=True)

    def rows_per_update(self, n_envs: int) -> int:
        if "batch_size" in type(self).model_fields:  # a hybrid, whose gradient steps take most of the time
            return super().rows_per_update(n_envs)
        return ROWS_PER_MEMBER * (self.population_size or 32)  # CMA-ES chooses about that many for a network
