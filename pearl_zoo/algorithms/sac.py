"""Soft actor-critic with automatic entropy (Haarnoja et al., 2018, arXiv:1812.05905), with SB3's defaults."""

import contextlib
import math
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from gymnasium import spaces
from pydantic import FiniteFloat, PlainValidator
from torch import Tensor, nn

from pearl_zoo._signatures import SACSignature
from pearl_zoo.agent import Agent
from pearl_zoo.agent.behaviour import Behaviour
from pearl_zoo.agent.extra_loss import ExtraLoss
from pearl_zoo.agent.replay import ReplayFeed, make_replay_buffer
from pearl_zoo.algorithms.families import OPTIMIZER_KEYS, Explorer, OffPolicySettings
from pearl_zoo.buffers import Transitions
from pearl_zoo.engine import Optimizer
from pearl_zoo.logger import mean_metrics
from pearl_zoo.models import Policy, Target
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.settings.policy_options import MEMORY_KEYS
from pearl_zoo.settings.schedules import parse_schedule
from pearl_zoo.signals import continuous_q_loss, soft_loss, soft_q_target
from pearl_zoo.signals.explorers import Exploration
from pearl_zoo.signals.sampling_noise import SamplingNoise


def _first_ent_coef(value: Any) -> float:
    return 1.0 if value == "auto" or callable(value) else float(str(value).removeprefix("auto_"))


def _check_ent_coef(value: Any) -> Any:
    with contextlib.suppress(ValueError):
        if not str(value).startswith("auto"):
            return parse_schedule(value)
        if 0 < _first_ent_coef(value) < math.inf:
            return value
    raise ValueError('it should be a number from 0 up, a schedule, "auto", or "auto_0.1" to learn it from that start')


class SACSettings(OffPolicySettings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        "squash_output": True,
        "n_critics": 2,
        "log_std_init": -3.0,
        "clip_mean": 2.0,
        "use_expln": False,
        "share_features_extractor": False,
        **OPTIMIZER_KEYS,
        **MEMORY_KEYS,
    }

    learning_rate: Schedule = setting(3e-4, "Adam's step size, or a schedule of the progress remaining.")
    action_noise: Explorer = setting(None, "Noise on top of the policy's own.", fixed=True)
    ent_coef: Annotated[str | float | Callable[[float], float], PlainValidator(_check_ent_coef)] = setting(
        "auto",
        'The weight of entropy: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.',
        fixed=True,
    )
    target_update_interval: int = setting(1, "Gradient steps between updates of the target critics.", ge=1)
    target_entropy: Literal["auto"] | FiniteFloat = setting(
        "auto", 'The entropy to hold; "auto" is -1 for each action.'
    )
    use_sde: bool = setting(False, "Explore with gSDE's smooth, state-dependent noise.", fixed=True)
    sde_sample_freq: int = setting(-1, "Steps between draws of gSDE's noise; -1 draws after each update.", ge=-1)
    use_sde_at_warmup: bool = setting(False, "Warm up with gSDE rather than with uniform actions.")
    actor_loss: Annotated[Callable[..., Tensor], part(soft_loss)] = setting(
        soft_loss, "(q_values, log_probs, ent_coef) -> loss."
    )
    critic_loss: Annotated[Callable[..., Tensor], part(continuous_q_loss)] = setting(
        continuous_q_loss, "(q_values [critics, batch], targets) -> loss, of which SAC takes half."
    )


class SAC(SACSignature, Agent):
    """A stochastic actor maximises return and entropy together, as twin critics judge them."""

    Settings: ClassVar[type[SACSettings]] = SACSettings
    settings: SACSettings
    action_spaces = (spaces.Box,)
    saved = ("actor_optimizer", "critic_optimizer", "entropy_optimizer", "_gradient_steps")
    saved_with_replay = ("replay_buffer", "_feed", "_exploration", "_noise")
    default_log_interval, logs_by_episode = 4, True

    def setup(self) -> None:
        settings, networks = self.settings, self.networks
        networks.default_net_arch = networks.cnn_net_arch = [256, 256]
        actor, critic = networks.squashed_actor(use_sde=settings.use_sde)
        log_ent_coef = nn.Parameter(torch.tensor(math.log(_first_ent_coef(settings.ent_coef) or 1.0)))
        self.policy = Policy(actor, critic=critic, critic_target=Target(critic), log_ent_coef=log_ent_coef)
        self.policy.to(self.device)
        self._extra_loss = ExtraLoss(self)
        self.actor_optimizer = networks.optimizer(actor.parameters())
        self.critic_optimizer = networks.optimizer([*critic.own_parameters(), *self._extra_loss.parameters()])
        self.entropy_optimizer = Optimizer([self.policy.log_ent_coef])
        self.replay_buffer = make_replay_buffer(self)
        self._feed = ReplayFeed(self)
        self._exploration = Exploration(self, settings.action_noise, settings.explorer)
        self._noise = SamplingNoise(actor, self.rng)
        self._gradient_steps = 0
        self._act = self.compile(self._sample)
        self.internals.trainee.behaviour = self._behaviour
        self._train = self.compile(self._gradient_step, train=True)
        self._values = self.compile(self.policy.greedy_values)

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        settings = self.settings
        if self._feed.is_warming_up and not (settings.use_sde and settings.use_sde_at_warmup):
            actions = self.action_codec.uniform(self.rng, len(slots))
        else:
            actions = self._act(observations, None, self._noise.draw(slots, settings.sde_sample_freq))
        return self._exploration(actions, None, slots), {}

    def _behaviour(self, slots: np.ndarray, limit: int) -> Behaviour | None:
        settings, steps = self.settings, self._feed.steps_until_due(limit)
        if not steps or settings.action_noise is not None or settings.explorer is not None:
            return None
        return Behaviour(self._act, self._noise.draw(slots, settings.sde_sample_freq, steps))

    def _sample(self, observations: Tensor, masks: None, noise: Tensor) -> Tensor:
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
            with_target = [step % settings.target_update_interval == 0 for step in steps]
            pieces = {**batches, "noise": noise, "next_noise": next_noise, "with_target": with_target}
            history.append(self._train.scan(count, pieces, learning_rate=learning_rate, ent_coef=ent_coef))
            self._gradient_steps += count
        return mean_metrics(history, {"train/learning_rate": learning_rate})

    def _gradient_step(
        self,
        observations: Tensor,
        actions: Tensor,
        rewards: Tensor,
        next_observations: Tensor,
        discounts: Tensor,
        noise: Tensor,
        next_noise: Tensor,
        learning_rate: Tensor,
        with_target: bool,
        ent_coef: Tensor | None,
    ) -> dict[str, Tensor]:
        settings, policy = self.settings, self.policy
        batch = {"observations": observations, "actions": actions, "rewards": rewards, "discounts": discounts}
        batch["next_observations"] = next_observations
        own_actions, log_probs = policy.actor.sample_with_log_prob(observations, noise)
        entropy = -log_probs.detach().mean()
        if ent_coef is None:  # it is learned
            ent_coef = policy.log_ent_coef.detach().exp()
            wanted = -self.action_codec.size if settings.target_entropy == "auto" else settings.target_entropy
            self.entropy_optimizer.minimize(policy.log_ent_coef * (entropy - wanted), learning_rate)

        with torch.no_grad():
            next_actions, next_log_probs = policy.actor.sample_with_log_prob(next_observations, next_noise)
            next_q_values = policy.critic_target(next_observations, next_actions).amin(0)
            targets = soft_q_target(rewards, next_q_values, next_log_probs, discounts, ent_coef)
        critic_loss = 0.5 * settings.critic_loss(policy.critic(observations, actions), targets)
        total, extra = self._extra_loss.add_to(critic_loss, **batch)
        self.critic_optimizer.minimize(total, learning_rate)

        actor_loss = settings.actor_loss(policy.critic(observations, own_actions).amin(0), log_probs, ent_coef)
        self.actor_optimizer.minimize(self._extra_loss.add_to(actor_loss, **batch)[0], learning_rate)
        if with_target:
            policy.critic_target.follow(policy.critic, settings.tau)
        return {
            "Loss/actor_loss": actor_loss,
            "Loss/critic_loss": critic_loss,
            "Metrics/entropy": entropy,
            "train/ent_coef": ent_coef,
            **extra,
        }

    def predict_values(self, observation: Any) -> np.ndarray:
        """Return the lowest critic's value of the policy's most likely action."""
        return self._query(self._values, observation, needs_critic=True)
