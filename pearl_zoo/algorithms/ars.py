"""Augmented random search (Mania et al., 2018, arXiv:1803.07055), with sb3-contrib's arguments and defaults."""

from typing import Any, ClassVar

import numpy as np

from pearl_zoo._signatures import ARSSignature
from pearl_zoo.evolution.search import Search
from pearl_zoo.evolution.settings import FITNESS_STEPS, ROWS_PER_MEMBER
from pearl_zoo.evolution.shaping import best_first, finite
from pearl_zoo.models import read_vector, write_vector
from pearl_zoo.settings import Schedule, Settings, setting
from pearl_zoo.settings.policy_options import MEMORY_KEYS
from pearl_zoo.utils.capabilities import unless_overridden


class ARSSettings(Settings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        "squash_output": True,
        "with_bias": True,
        "clip_mean": 0.0,
        **MEMORY_KEYS,
    }
    workers_act: ClassVar[bool] = True

    n_delta: int = setting(8, "Directions in a generation, each evaluated with both signs.", fixed=True, ge=1, le=10**6)
    n_top: int | None = setting(None, "Number of top directions used in the step. None is all.", ge=1)
    learning_rate: Schedule = setting(0.02, "The step size, or a schedule of the progress remaining.")
    delta_std: Schedule = setting(0.05, "The standard deviation of the noise on each parameter; may be a schedule.")
    zero_policy: bool = setting(True, "Initialise all of the policy's weights to zero.", fixed=True)
    alive_bonus_offset: float = setting(0.0, "Added to each step's reward in the fitness.", allow_inf_nan=False)
    n_eval_episodes: int = setting(1, "Episodes whose mean return is a member's fitness.", ge=1, le=10**4)
    fitness_steps: int | None = setting(None, FITNESS_STEPS, ge=1)

    # As the other searches call them.
    population_size = property(lambda self: 2 * self.n_delta)
    episodes_per_member = property(lambda self: self.n_eval_episodes)
    alive_bonus = property(lambda self: -self.alive_bonus_offset)

    def rows_per_update(self, n_envs: int) -> int:
        return ROWS_PER_MEMBER * self.population_size


class ARS(ARSSignature, Search):
    """Moves the policy along the random directions that did best. `LinearPolicy` is often enough for it."""

    Settings: ClassVar = ARSSettings
    settings: ARSSettings
    saved = ("_directions",)
    asks_from_seed = unless_overridden("ask")

    def setup(self) -> None:
        super().setup()
        if self.settings.zero_policy and self.fitness.task is None:
            write_vector(self.policy.actor, self.fitness.repair(np.zeros_like(read_vector(self.policy.actor))))
        self._directions: np.ndarray | None = None  # of the generation that waits for `tell`

    def ask(self) -> np.ndarray:
        """Return the members theta + nu * delta_k and then theta - nu * delta_k, with directions delta_k ~ N(0, I)."""
        theta, n = read_vector(self.policy.actor), self.settings.n_delta
        nu = max(float(self.scheduled("delta_std")), self.fitness.min_sigma)
        both_signs = self._seeded_noise(theta, nu, 2 * n, antithetic=True)
        self._directions = both_signs[:n]
        return self.fitness.repair(theta + nu * both_signs)

    def tell(self, fitness: Any) -> None:
        """Step along the best directions, given the score of each member of the last `ask`."""
        theta, delta = read_vector(self.policy.actor), self._pending(self._directions)
        returns = finite(self.fitness.accept(fitness, 2 * len(delta))).reshape(2, -1)
        r_plus, r_minus = returns

        # Keep the top directions by max(r+, r-), and scale the step by the standard deviation of their returns.
        top = best_first(np.maximum(r_plus, r_minus))[: self.settings.n_top]
        learning_rate, sigma_r = self.scheduled("learning_rate"), float(returns[:, top].std(ddof=1))
        step_size = learning_rate / (len(top) * sigma_r + 1e-6)
        step = (step_size * (r_plus[top] - r_minus[top])).astype(theta.dtype) @ delta[top]

        self._directions = None
        metrics = {"train/return_std": sigma_r, "train/step_size": step_size, "train/learning_rate": learning_rate}
        self._end_generation(self._feasible(theta + step), metrics)
