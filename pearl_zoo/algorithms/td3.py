"""Twin delayed DDPG (Fujimoto et al., 2018, arXiv:1802.09477), with SB3's arguments and defaults."""

from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from pearl_zoo._signatures import TD3Signature
from pearl_zoo.agent import Agent
from pearl_zoo.agent.action_plan import ActionPlan
from pearl_zoo.agent.extra_loss import ExtraLoss
from pearl_zoo.agent.replay import ReplayFeed, make_replay_buffer
from pearl_zoo.algorithms.families import DeterministicPolicySettings, Explorer, OffPolicySettings
from pearl_zoo.buffers import Transitions
from pearl_zoo.logger import mean_metrics
from pearl_zoo.models import Policy, Target
from pearl_zoo.settings import Settings, setting
from pearl_zoo.settings.policy_options import MEMORY_KEYS
from pearl_zoo.signals.explorers import Exploration, NormalActionNoise
from pearl_zoo.signals.returns import smoothed_q_target
from pearl_zoo.utils.capabilities import unless_overridden


class NoisyActorSettings(DeterministicPolicySettings, OffPolicySettings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        **DeterministicPolicySettings.policy_defaults,
        "share_features_extractor": False,
        **MEMORY_KEYS,
    }

    action_noise: Explorer = setting(None, "NormalActionNoise or OrnsteinUhlenbeckActionNoise.", fixed=True)


class SmoothingSettings(Settings):
    policy_delay: int = setting(2, "Critic steps for each step of the actor and the targets.", ge=1)
    target_policy_noise: float = setting(0.2, "The noise that smooths the target's action.", ge=0, allow_inf_nan=False)
    target_noise_clip: float = setting(0.5, "The limit on that noise.", ge=0)


class TD3Settings(SmoothingSettings, NoisyActorSettings):
    """Those of DDPG, and the safeguards'."""


class TD3(TD3Signature, Agent):
    """A deterministic actor climbs one critic, while the smaller of two target critics guards against optimism."""

    Settings: ClassVar[type[NoisyActorSettings]] = TD3Settings
    action_spaces = (spaces.Box,)
    saved = ("actor_optimizer", "critic_optimizer", "_critic_steps")
    saved_with_replay = ("replay_buffer", "_feed", "_exploration")
    acts_in_chunks = unless_overridden("explore", "observe", "ready")
    default_log_interval, logs_by_episode = 4, True

    def setup(self) -> None:
        self.networks.default_net_arch, self.networks.cnn_net_arch = [400, 300], [256, 256]
        actor = self.networks.actor()
        critic = self.networks.critics(actor=actor)
        self.policy = Policy(actor, critic=critic, actor_target=Target(actor), critic_target=Target(critic))
        self._extra_loss = ExtraLoss(self)
        self.actor_optimizer = self.networks.optimizer(actor.parameters())
        self.critic_optimizer = self.networks.optimizer([*critic.own_parameters(), *self._extra_loss.parameters()])
        self.replay_buffer = make_replay_buffer(self)
        self._feed = ReplayFeed(self)
        self._exploration = Exploration(self, self.settings.action_noise, self.settings.explorer)
        self._critic_steps = 0
        self._act = self.compile(self._noisy_actions)
        self._train = self.compile(self._gradient_step, train=True)
        self._values = self.compile(self.policy.greedy_values)

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        if self._feed.is_warming_up:
            actions = self.action_codec.uniform(self.rng, len(slots))
        elif (offsets := self._plain_noise(slots)) is not None:
            return self._act(observations, None, offsets), {}
        else:
            actions = self.policy_runner.forward(observations, None, None)
        return self._exploration(actions, None, slots), {}

    def plan_actions(self, slots: np.ndarray, limit: int) -> ActionPlan | None:
        steps = self._feed.steps_until_due(limit)
        offsets = self._plain_noise(np.tile(slots, steps)) if steps else None
        return None if offsets is None else ActionPlan(self._act, offsets)

    def _plain_noise(self, slots: np.ndarray) -> np.ndarray | None:
        """Return what exploration adds to the actions, if that depends on nothing that happens."""
        noise = self.settings.action_noise
        if self.settings.explorer is not None or not (noise is None or type(noise) is NormalActionNoise):
            return None
        return np.zeros((len(slots), self.action_codec.size)) if noise is None else noise.offsets(self, slots)

    def _noisy_actions(self, observations: Tensor, masks: None, offsets: Tensor) -> Tensor:
        return (self.policy.actor(observations) + offsets).clamp(-1, 1)

    def observe(self, transitions: Transitions) -> None:
        self._feed.add(transitions)
        self._exploration.observe(transitions)

    def ready(self) -> bool:
        return self._feed.is_due()

    def end_episodes(self) -> None:
        self._feed.end_episodes()
        self._exploration.end_episodes()

    def update(self) -> dict[str, float]:
        learning_rate, history = self.scheduled("learning_rate"), []
        for count, batches in self._feed.runs_of_batches():
            noise = self.rng.standard_normal(batches["actions"].shape, np.float32)
            with_actor = [(self._critic_steps + step + 1) % self.settings.policy_delay == 0 for step in range(count)]
            pieces = {**batches, "noise": noise, "with_actor": with_actor}
            history.append(self._train.scan(count, pieces, learning_rate=learning_rate))
            self._critic_steps += count
        return mean_metrics(history, {"train/learning_rate": learning_rate})

    def _gradient_step(
        self,
        observations: Tensor,
        actions: Tensor,
        rewards: Tensor,
        next_observations: Tensor,
        discounts: Tensor,
        noise: Tensor,
        learning_rate: Tensor,
        with_actor: bool,
    ) -> dict[str, Tensor]:
        settings, policy = self.settings, self.policy
        batch = {"observations": observations, "actions": actions, "rewards": rewards, "discounts": discounts}
        batch["next_observations"] = next_observations
        with torch.no_grad():
            smoothing = settings.target_policy_noise * noise, settings.target_noise_clip
            targets = smoothed_q_target(policy, rewards, next_observations, discounts, *smoothing)
        critic_loss = settings.critic_loss(policy.critic(observations, actions), targets)
        total, extra = self._extra_loss.add_to(critic_loss, **batch)
        self.critic_optimizer.minimize(total, learning_rate)
        if not with_actor:
            return {"Loss/critic_loss": critic_loss, **extra}

        actor_loss = settings.actor_loss(policy.critic[0](observations, policy.actor(observations)).squeeze(-1))
        self.actor_optimizer.minimize(self._extra_loss.add_to(actor_loss, **batch)[0], learning_rate)
        policy.critic_target.follow(policy.critic, settings.tau)
        policy.actor_target.follow(policy.actor, settings.tau)
        return {"Loss/critic_loss": critic_loss, "Loss/actor_loss": actor_loss, **extra}

    def predict_values(self, observation: Any) -> np.ndarray:
        """Return the lowest critic's value of the policy's own action."""
        return self._query(self._values, observation, needs_critic=True)
