"""What all learners from rollouts do alike: act, keep the steps, and answer questions about their networks."""

from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from pearl_zoo.agent.action_plan import ActionPlan
from pearl_zoo.agent.agent import Agent
from pearl_zoo.agent.extra_loss import ExtraLoss
from pearl_zoo.agent.rollouts import make_rollout_buffer
from pearl_zoo.buffers import Transitions
from pearl_zoo.buffers.rollout import Columns
from pearl_zoo.models.layers import ValueScale
from pearl_zoo.signals.sampling_noise import SamplingNoise
from pearl_zoo.utils.capabilities import unless_overridden


class OnPolicyAgent(Agent, abstract=True):
    """A subclass adds its optimiser in `setup`, and learns from `_take_rollout()` in `update`."""

    saved: ClassVar[tuple[str, ...]] = ("optimizer",)
    saved_with_replay = ("rollout_buffer", "_noise")
    learns_from_tensors = tracks_reward_scale = True
    acts_in_chunks = unless_overridden("explore", "observe", "ready")

    def setup(self) -> None:
        self.policy = self.networks.actor_critic(use_sde=self.settings.use_sde)
        if self.settings.normalize_values:
            self.policy.critic.head = ValueScale(self.policy.critic.head).to(self.device)
        self._extra_loss = ExtraLoss(self)
        self.rollout_buffer = make_rollout_buffer(self)
        self._noise = SamplingNoise(self.policy.actor, self.rng)
        self._sample = self.compile(self.policy.act)
        self._values = self.compile(self.policy.values)
        self._probabilities = self.compile(self.policy.probabilities)

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        actions, log_probs = self._sample(observations, masks, self._noise.draw(slots, self.settings.sde_sample_freq))
        return actions, {"observations": observations, "log_probs": log_probs}

    def plan_actions(self, slots: np.ndarray, limit: int) -> ActionPlan | None:
        steps = min(limit, self.rollout_buffer.steps_until(self.settings.n_steps * len(slots), len(slots)))
        return ActionPlan(
            self._sample, self._noise.draw(slots, self.settings.sde_sample_freq, steps), with_log_probs=True
        )

    def observe(self, transitions: Transitions) -> None:
        self.rollout_buffer.add(transitions, self.preprocessor.scale_new_rewards(transitions))

    def ready(self) -> bool:
        return len(self.rollout_buffer) >= self.settings.n_steps * self.n_envs

    def end_episodes(self) -> None:
        if not self.num_timesteps:  # a new run
            self.rollout_buffer.clear()
        self.rollout_buffer.end_episodes()

    def _take_rollout(self) -> Columns:
        """Return the rollout with its `values`, `advantages` and `returns`."""
        settings, size = self.settings, self.settings.n_steps * self.n_envs
        rollout = self.rollout_buffer.take(
            size, self._values.map_rows, self.features, settings.gamma, settings.gae_lambda
        )
        self._noise.expire()
        if settings.normalize_values:
            self.policy.critic.head.track(rollout["returns"])
        return rollout

    def _critic_loss(self, values: Tensor, returns: Tensor) -> Tensor:
        if self.settings.normalize_values:
            values, returns = map(self.policy.critic.head.standardized, (values, returns))
        return self.settings.critic_loss(values, returns)

    def row_values(self, features: np.ndarray) -> np.ndarray:
        """Return the critic's value of any number of feature rows."""
        return self._values.map_rows(features)

    def predict_values(self, observation: Any) -> np.ndarray:
        """Return the critic's value of an observation, or of each in a batch."""
        return self._query(self._values, observation, needs_critic=True)

    def action_probabilities(self, observation: Any, action_masks: Any = None) -> np.ndarray:
        """Return the probability of each discrete action."""
        return self._query(self._probabilities, observation, masks=action_masks)
