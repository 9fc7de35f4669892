"""Soft actor-critic with automatic entropy (Haarnoja et al., 2018, arXiv:1812.05905), with SB3's defaults."""

import math
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from pearl_zoo._signatures import SACSignature
from pearl_zoo.agent import Agent
from pearl_zoo.agent.action_plan import ActionPlan
from pearl_zoo.agent.extra_loss import ExtraLoss
from pearl_zoo.agent.replay import ReplayFeed, make_replay_buffer
from pearl_zoo.algorithms.families import SoftSettings, first_ent_coef
from pearl_zoo.buffers import Transitions
from pearl_zoo.engine import Optimizer
from pearl_zoo.errors import UsageError
from pearl_zoo.logger import mean_metrics
from pearl_zoo.models import Policy, Target
from pearl_zoo.models.layers import running_statistics
from pearl_zoo.settings import setting
from pearl_zoo.signals import soft_q_target
from pearl_zoo.signals.explorers import Exploration
from pearl_zoo.signals.sampling_noise import SamplingNoise
from pearl_zoo.utils.capabilities import unless_overridden

_DISCRETE_ENTROPY = 0.3  # the share of the largest entropy that "auto" holds


class SACSettings(SoftSettings):
    target_update_interval: int = setting(1, "Gradient steps between updates of the target critics.", ge=1)


class SAC(SACSignature, Agent):
    """A stochastic actor maximises return and entropy together, as twin critics judge them."""

    Settings: ClassVar[type[SoftSettings]] = SACSettings
    action_spaces: ClassVar[tuple[type[spaces.Space], ...]] = (spaces.Box, spaces.Discrete)
    saved = ("actor_optimizer", "critic_optimizer", "entropy_optimizer", "_gradient_steps")
    saved_with_replay = ("replay_buffer", "_feed", "_exploration", "_noise")
    acts_in_chunks = unless_overridden("explore", "observe", "ready")
    default_log_interval, logs_by_episode = 4, True
    _learns_quantiles, _has_target = False, True
    _adam: ClassVar[dict[str, Any]] = {}  # its options for when the user chose none

    def setup(self) -> None:
        settings, networks = self.settings, self.networks
        networks.default_net_arch = networks.cnn_net_arch = [256, 256]
        actor, critic = networks.squashed_actor(use_sde=settings.use_sde, quantiles=self._learns_quantiles)
        if settings.action_noise is not None and not self.action_codec.is_continuous:
            raise UsageError("action_noise needs a Box action space. Leave it out for discrete actions.")
        target = {"critic_target": Target(critic)} if self._has_target else {}
        log_ent_coef = nn.Parameter(torch.tensor(math.log(first_ent_coef(settings.ent_coef) or 1.0)))
        self.policy = Policy(actor, critic=critic, **target, log_ent_coef=log_ent_coef)
        self.policy.to(self.device)
        self._extra_loss = ExtraLoss(self)
        self.actor_optimizer = networks.optimizer(actor.parameters(), **self._adam)
        self.critic_optimizer = networks.optimizer(
            [*critic.own_parameters(), *self._extra_loss.parameters()], **self._adam
        )
        self.entropy_optimizer = Optimizer([self.policy.log_ent_coef])
        self.replay_buffer = make_replay_buffer(self)
        self._feed = ReplayFeed(self)
        self._exploration = Exploration(self, settings.action_noise, settings.explorer)
        self._noise = SamplingNoise(actor, self.rng)
        self._gradient_steps = 0
        self._act = self.compile(self._sample)
        self._train = self.compile(self._gradient_step, train=True)
        self._values = self.compile(self.policy.greedy_values)

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        settings = self.settings
        if self._feed.is_warming_up and not (settings.use_sde and settings.use_sde_at_warmup):
            actions = self.action_codec.uniform(self.rng, len(slots), masks)
        else:
            actions = self._act(observations, masks, self._noise.draw(slots, settings.sde_sample_freq))
        return self._exploration(actions, masks, slots), {}

    def plan_actions(self, slots: np.ndarray, limit: int) -> ActionPlan | None:
        settings, steps = self.settings, self._feed.steps_until_due(limit)
        if not steps or settings.action_noise is not None or settings.explorer is not None:
            return None
        return ActionPlan(self._act, self._noise.draw(slots, settings.sde_sample_freq, steps))

    def _sample(self, observations: Tensor, masks: Tensor | None, noise: Tensor) -> Tensor:
        return self.policy.actor(observations, masks, noise)

    def observe(self, transitions: Transitions) -> None:
        self._feed.add(transitions)
        self._exploration.observe(transitions)

    def ready(self) -> bool:
        return self._feed.is_due()

    def end_episodes(self) -> None:
        self._feed.end_episodes()
        self._exploration.end_episodes()

    def update(self) -> dict[str, float]:
        settings, learning_rate, history = self.settings, self.scheduled("learning_rate"), []
        ent_coef = None if isinstance(settings.ent_coef, str) else self.scheduled("ent_coef")
        self._noise.expire()
        for count, batches in self._feed.runs_of_batches():
            if settings.use_sde:  # one matrix serves a whole step
                noise = next_noise = np.concatenate(self.policy.actor.draw_noise(self.rng, count))
            else:
                draws = self.policy.actor.draw_noise(self.rng, 2 * count * settings.batch_size)
                noise, next_noise = draws[: len(draws) // 2], draws[len(draws) // 2 :]
            steps = range(self._gradient_steps, self._gradient_steps + count)
            pieces: dict[str, Any] = {**batches, "noise": noise, "next_noise": next_noise}
            pieces["with_target"] = [self._has_target and not step % settings.target_update_interval for step in steps]
            pieces["with_actor"] = [(step + 1) % settings.policy_delay == 0 for step in steps]
            history.append(self._train.scan(count, pieces, learning_rate=learning_rate, ent_coef=ent_coef))
            self._gradient_steps += count
        return mean_metrics(history, {"train/learning_rate": learning_rate})

    def _gradient_step(
        self,
        noise: Tensor,
        next_noise: Tensor,
        learning_rate: Tensor,
        ent_coef: Tensor | None,
        with_target: bool,
        with_actor: bool,
        masks: Tensor | None = None,
        next_masks: Tensor | None = None,
        **batch: Any,
    ) -> dict[str, Tensor]:
        settings, policy, is_learned = self.settings, self.policy, ent_coef is None
        ent_coef = policy.log_ent_coef.detach().exp() if ent_coef is None else ent_coef
        with torch.no_grad(), running_statistics(policy.actor):
            next_actions, next_log_probs = policy.actor.sample_with_log_prob(
                batch["next_observations"], next_noise, next_masks
            )
        critic_loss = self._critic_loss(batch, next_actions, next_log_probs, ent_coef)
        total, extra = self._extra_loss.add_to(critic_loss, **batch)
        self.critic_optimizer.minimize(total, learning_rate)
        metrics = {"Loss/critic_loss": critic_loss, "train/ent_coef": ent_coef, **extra}

        if with_actor:
            actions, log_probs = policy.actor.sample_with_log_prob(batch["observations"], noise, masks)
            with running_statistics(policy.critic):
                actor_loss = settings.actor_loss(
                    policy.critic.appraise(batch["observations"], actions), log_probs, ent_coef
                )
            self.actor_optimizer.minimize(self._extra_loss.add_to(actor_loss, **batch)[0], learning_rate)
            entropy = -log_probs.detach().mean()
            if is_learned:
                self.entropy_optimizer.minimize(
                    policy.log_ent_coef * (entropy - self._wanted_entropy(masks)), learning_rate
                )
            metrics |= {"Loss/actor_loss": actor_loss, "Metrics/entropy": entropy}
        if with_target:
            policy.critic_target.follow(policy.critic, settings.tau)
        return metrics

    def _critic_loss(
        self, batch: dict[str, Any], next_actions: Tensor, next_log_probs: Tensor, ent_coef: Tensor
    ) -> Tensor:
        with torch.no_grad():
            next_q_values = self.policy.critic_target.network.appraise(batch["next_observations"], next_actions)
            targets = soft_q_target(batch["rewards"], next_q_values, next_log_probs, batch["discounts"], ent_coef)
        return 0.5 * self.settings.critic_loss(self.policy.critic(batch["observations"], batch["actions"]), targets)

    def _wanted_entropy(self, masks: Tensor | None) -> Tensor | float:
        if self.settings.target_entropy != "auto":
            return self.settings.target_entropy
        if self.action_codec.is_continuous:
            return -self.action_codec.size
        most = math.log(self.action_codec.size) if masks is None else masks.float().sum(-1).log().mean()
        return _DISCRETE_ENTROPY * most

    def predict_values(self, observation: Any) -> np.ndarray:
        """Return the lowest critic's value of the policy's most likely action."""
        return self._query(self._values, observation, needs_critic=True)
