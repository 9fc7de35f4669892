"""Twin delayed DDPG (Fujimoto et al., 2018, arXiv:1802.09477), with SB3's arguments and defaults."""

from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from pearl_zoo._signatures import TD3Signature
from pearl_zoo.agent.off_policy import OffPolicyAgent, ReplayBatch
from pearl_zoo.algorithms.families import DeterministicPolicySettings, Explorer, OffPolicySettings
from pearl_zoo.models import Policy, Target
from pearl_zoo.settings import Settings, setting
from pearl_zoo.settings.policy_options import MEMORY_KEYS
from pearl_zoo.signals import NormalActionNoise, td_target


class NoisyActorSettings(DeterministicPolicySettings, OffPolicySettings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        **DeterministicPolicySettings.policy_defaults,
        "share_features_extractor": False,
        **MEMORY_KEYS,
    }

    action_noise: Explorer = setting(
        None,
        "Exploration noise that is added to the actions during training, such as NormalActionNoise or "
        "OrnsteinUhlenbeckActionNoise. None adds no noise.",
        fixed=True,
    )

    def explorers(self) -> tuple[Any, ...]:
        return self.action_noise, self.explorer


class SmoothingSettings(Settings):
    policy_delay: int = setting(
        2, "Number of critic updates for each update of the actor and of the target networks.", ge=1
    )
    target_policy_noise: float = setting(
        0.2,
        "Standard deviation of the Gaussian noise that is added to the target policy's actions (target policy "
        "smoothing).",
        ge=0,
        allow_inf_nan=False,
    )
    target_noise_clip: float = setting(0.5, "Maximum absolute value of the target policy smoothing noise.", ge=0)


class TD3Settings(SmoothingSettings, NoisyActorSettings):
    """The settings of DDPG, plus those for delayed policy updates and target policy smoothing."""


class TD3(TD3Signature, OffPolicyAgent):
    """DDPG with clipped double Q-learning, delayed policy updates and target policy smoothing."""

    Settings: ClassVar[type[NoisyActorSettings]] = TD3Settings
    action_spaces = (spaces.Box,)
    saved = (*OffPolicyAgent.saved, "actor_optimizer", "critic_optimizer")

    def setup(self) -> None:
        networks, noise = self.networks, self.settings.action_noise
        networks.default_net_arch, networks.cnn_net_arch = [400, 300], [256, 256]
        actor = networks.actor()
        critic = networks.critics(actor=actor)
        self.policy = Policy(actor, critic=critic, actor_target=Target(actor), critic_target=Target(critic))
        super().setup()
        self.actor_optimizer = networks.optimizer(actor.parameters())
        self.critic_optimizer = networks.optimizer([*critic.own_parameters(), *self.extra_loss_parameters()])
        self._values = self.compile(self.policy.greedy_values)
        # `choose_actions` adds Gaussian noise itself. Any other exploration is left to the explorers.
        is_gaussian = noise is None or (isinstance(noise, NormalActionNoise) and noise.is_stateless)
        self.needs_explorers = self.settings.explorer is not None or not is_gaussian

    # Acting: a = clip(pi(s) + noise)

    def choose_actions(self, observations: Tensor, masks: Tensor | None, noise: Tensor | None) -> Tensor:
        actions = self.policy.actor(observations)
        return actions if noise is None else (actions + noise).clamp(-1, 1)

    def draw_exploration_noise(self, slots: np.ndarray, n_steps: int) -> np.ndarray | None:
        if self.needs_explorers:
            return None
        if self.settings.action_noise is None:
            return np.zeros((n_steps * len(slots), self.action_codec.size))
        return self.settings.action_noise.offsets(self, np.tile(slots, n_steps))

    # Learning

    def _update_critics(self, batch: ReplayBatch, noise: Tensor, learning_rate: Tensor) -> dict[str, Tensor]:
        settings, policy = self.settings, self.policy
        with torch.no_grad():
            # 1. Target policy smoothing: a' = clip(pi_target(s') + clip(noise, -c, c)).
            next_actions = policy.actor_target(batch.next_observations)
            if c := settings.target_noise_clip:
                next_actions = (next_actions + (settings.target_policy_noise * noise).clamp(-c, c)).clamp(-1, 1)
            # 2. Clipped double Q-learning: y = r + gamma min Q_target(s', a').
            next_q_values = policy.critic_target(batch.next_observations, next_actions).amin(0)
            targets = td_target(batch.rewards, next_q_values, batch.discounts)

        # 3. Every critic regresses on y.
        critic_loss = settings.critic_loss(policy.critic(batch.observations, batch.actions), targets)
        total, extra = self.with_extra_loss(critic_loss, batch)
        self.critic_optimizer.minimize(total, learning_rate)
        return {"Loss/critic_loss": critic_loss, **extra}

    def gradient_step(
        self, batch: ReplayBatch, noise: Tensor, learning_rate: Tensor, update_actor: bool
    ) -> dict[str, Tensor]:
        settings, policy = self.settings, self.policy
        metrics = self._update_critics(batch, noise, learning_rate)
        if not update_actor:
            return metrics

        # 4. Delayed updates: the deterministic policy gradient of the first critic, and Polyak averaging.
        q_values = policy.critic[0](batch.observations, policy.actor(batch.observations)).squeeze(-1)
        actor_loss = settings.actor_loss(q_values)
        self.actor_optimizer.minimize(self.with_extra_loss(actor_loss, batch)[0], learning_rate)
        policy.critic_target.follow(policy.critic, settings.tau)
        policy.actor_target.follow(policy.actor, settings.tau)
        return {**metrics, "Loss/actor_loss": actor_loss}

    def draw_gradient_noise(self, n_steps: int) -> dict[str, np.ndarray]:
        shape = n_steps * self.settings.batch_size, *self.action_codec.shape
        return {"noise": self.rng.standard_normal(shape, np.float32)}

    def delayed_updates(self, steps: range) -> dict[str, list[bool]]:
        return {"update_actor": [(step + 1) % self.settings.policy_delay == 0 for step in steps]}

    def predict_values(self, observation: Any) -> np.ndarray:
        """Return the Q-value of the policy's action, as the minimum over the critics."""
        return self._query(self._values, observation, needs_critic=True)
