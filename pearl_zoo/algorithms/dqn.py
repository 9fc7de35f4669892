"""Deep Q-learning (Mnih et al., 2015), with SB3's defaults.

The optional extensions are double Q-learning (arXiv:1509.06461), a dueling network (arXiv:1511.06581), n-step returns
and prioritised experience replay (arXiv:1511.05952).
"""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from pearl_zoo._signatures import DQNSignature
from pearl_zoo.agent.off_policy import UPDATE_HOOKS, OffPolicyAgent, ReplayBatch
from pearl_zoo.agent.update_schedule import TargetUpdates
from pearl_zoo.algorithms.families import OffPolicySettings, TrainFreq
from pearl_zoo.errors import UsageError
from pearl_zoo.models import Policy, Target
from pearl_zoo.models.actors import QNetwork
from pearl_zoo.settings import Schedule, Settings, part, setting
from pearl_zoo.settings.base import with_default
from pearl_zoo.settings.policy_options import MEMORY_KEYS, OPTIMIZER_KEYS
from pearl_zoo.settings.schedules import linear
from pearl_zoo.signals import discrete_q_loss, td_target
from pearl_zoo.utils.arrays import on_host
from pearl_zoo.utils.capabilities import unless_overridden
from pearl_zoo.utils.descriptors import forwarded


class QLearningSettings(Settings):
    """The settings that DQN shares with QMIX."""

    exploration_fraction: float = setting(
        0.1,
        "Fraction of the training run over which the exploration rate (epsilon) decays from its initial to its final "
        "value.",
        ge=0,
    )
    exploration_initial_eps: float = setting(
        1.0, "Initial value of epsilon, the probability of taking a random action.", ge=0, le=1
    )
    exploration_final_eps: float = setting(
        0.05, "Final value of epsilon, the probability of taking a random action.", ge=0, le=1
    )
    dueling: bool = setting(
        False,
        "Whether to use a dueling network, which estimates the state value and the action advantages in separate "
        "heads.",
        fixed=True,
    )

    def epsilon_at(self, progress_remaining: float) -> float:
        decay = self.exploration_initial_eps, self.exploration_final_eps, self.exploration_fraction
        return linear(*decay, progress_remaining)


class DQNSettings(OffPolicySettings, QLearningSettings):
    policy_defaults: ClassVar[dict[str, Any]] = {**OPTIMIZER_KEYS, **MEMORY_KEYS}

    learning_rate: Schedule = with_default(1e-4)
    batch_size: int = with_default(32)
    tau: float = setting(
        1.0,
        "Soft update (Polyak averaging) coefficient of the target network. With 1, each target update copies the "
        "online network.",
        ge=0,
        le=1,
    )
    train_freq: TrainFreq = with_default(4)
    target_update_interval: int = setting(
        10_000, "Number of transitions, counted over all environments, between two updates of the target network.", ge=1
    )
    max_grad_norm: float | None = setting(
        10.0,
        "Maximum norm of the gradient. Larger gradients are scaled down to it, and None turns this clipping off.",
        gt=0,
    )
    double_q: bool = setting(
        False,
        "Whether to use double Q-learning, which reduces overestimation. The online network then selects the next "
        "action, and the target network evaluates it.",
    )
    prioritized_replay: bool = setting(
        False,
        "Whether to use prioritised experience replay, which samples transitions with a large temporal-difference "
        "(TD) error more often.",
        fixed=True,
    )
    prioritized_replay_alpha: float = setting(
        0.6,
        "Exponent that is applied to the priorities in prioritised replay. With 0, sampling is uniform.",
        fixed=True,
        ge=0,
        le=2,
    )
    prioritized_replay_beta: float = setting(
        0.4,
        "Initial exponent of the importance-sampling weights in prioritised replay. It rises linearly to 1 during "
        "training.",
        ge=0,
        le=1,
    )
    critic_loss: Annotated[Callable[..., Tensor], part(discrete_q_loss)] = setting(
        discrete_q_loss,
        "Loss function of the Q-network. It receives the Q-values, their targets and, with prioritised replay, the "
        "importance-sampling weights, and returns a scalar tensor.",
    )


class DQN(DQNSignature, OffPolicyAgent):
    """Deep Q-learning, which learns the Q-value of each discrete action from a replay buffer.

    Exploration is epsilon-greedy, unless you pass an `explorer`.
    """

    Settings: ClassVar[type[DQNSettings]] = DQNSettings
    settings: DQNSettings
    action_spaces: ClassVar[tuple[type[spaces.Space], ...]] = (spaces.Discrete, spaces.MultiDiscrete)
    saved: ClassVar[tuple[str, ...]] = (*OffPolicyAgent.saved, "optimizer", "_since_target_update")
    acts_in_chunks = unless_overridden("explore", "observe", "ready", "exploration_rate", "exploration_schedule")
    updates_in_chunks = unless_overridden(*UPDATE_HOOKS)
    is_epsilon_greedy = True
    _since_target_update: int = forwarded("target_updates.transitions")
    _has_stock_noise = unless_overridden("draw_exploration_noise", "draw_gradient_noise")
    _set_epsilon = -1, 0.0  # the timestep at which the user last set `exploration_rate`, and the value

    def setup(self) -> None:
        q_network, adam = self._network_and_adam()
        self.policy = Policy(q_network, actor_target=Target(q_network)).to(self.device)
        super().setup()
        self.optimizer = self.networks.optimizer([*q_network.parameters(), *self.extra_loss_parameters()], **adam)
        # The target network follows Q after every `target_update_interval` transitions.
        self.target_updates = TargetUpdates(self.compile(self._polyak_update), self.run_state, self.env_source)
        if self.settings.prioritized_replay:  # it samples and updates its priorities in Python
            self.updates_in_chunks = False
        self._q_values = self.compile(q_network.q_values)
        self._values = self.compile(self._best_values)

    def _network_and_adam(self) -> tuple[QNetwork, dict[str, Any]]:
        """Return a new Q-network, and the default options of its Adam optimiser."""
        return QNetwork(self.networks.network(self.action_codec.size), self.action_codec, self.settings.dueling), {}

    # Acting: a random action with probability epsilon, and otherwise argmax Q(s, a)

    def choose_actions(self, observations: Tensor, masks: Tensor | None, noise: Tensor | None) -> Tensor:
        q_network = self.policy.actor
        if noise is None:
            return q_network(observations, masks, None)
        explores = noise[:, :1] < 0 if self.action_codec.shape else noise[:, 0] < 0
        return torch.where(explores, q_network.best_actions(noise[:, 1:], masks), q_network(observations, masks, None))

    def draw_exploration_noise(self, slots: np.ndarray, n_steps: int) -> np.ndarray | None:
        if self.needs_explorers:
            return None
        return self.noise_from_uniforms(self.rng.random((n_steps * len(slots), 1 + self.action_codec.size)), len(slots))

    @property
    def uniforms_per_action(self) -> int | None:  # type: ignore[override]
        return 1 + self.action_codec.size if self._has_stock_noise else None

    def noise_from_uniforms(self, noise: np.ndarray, width: int) -> np.ndarray:
        """Make the first number of each row negative with probability epsilon. The others are scores of the actions."""
        now, n_steps = self.num_timesteps, len(noise) // width
        epsilon: Any = self.exploration_rate
        if n_steps > 1 and (epsilon != self.settings.exploration_final_eps or self._set_epsilon[0] == now):
            later = [self._epsilon_at(now + step * width) for step in range(1, n_steps)]
            epsilon = np.repeat([epsilon, *later], width)
        noise[:, 0] -= epsilon
        return noise

    def warm_up_actions(self, masks: np.ndarray | None, slots: np.ndarray) -> np.ndarray:
        return self.action_codec.uniform(self.rng, len(slots), masks)  # an explorer starts after the warm-up

    @property
    def exploration_rate(self) -> float:
        """The current epsilon. As in SB3, a value that you assign lasts only until the next training step."""
        set_at, rate = self._set_epsilon
        return rate if set_at == self.num_timesteps else self._epsilon_at(self.num_timesteps)

    @exploration_rate.setter
    def exploration_rate(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise UsageError(f"exploration_rate must be a probability from 0 to 1, not {value!r}.")
        self._set_epsilon = self.num_timesteps, float(value)

    def exploration_schedule(self, progress_remaining: float) -> float:
        """Return epsilon for the remaining progress. Override or replace this method to use another schedule."""
        return self.settings.epsilon_at(progress_remaining)

    def _epsilon_at(self, timestep: int) -> float:
        return self.exploration_schedule(self.progress_remaining_at(timestep)) if self.timestep_budget else 0.0

    def end_episodes(self) -> None:
        super().end_episodes()
        vars(self).pop("_set_epsilon", None)  # the timestep counter may restart in a new run

    # Learning

    def _polyak_update(self) -> None:
        self.policy.actor_target.follow(self.policy.actor, self.settings.tau)

    def gradient_step(
        self, batch: ReplayBatch, learning_rate: Tensor, weights: Tensor | None = None
    ) -> dict[str, Tensor]:
        """Take one gradient step. `weights` are the importance-sampling weights of prioritised replay."""
        loss, td_errors = self._loss_and_td_errors(batch, () if weights is None else (weights,))
        total, extra = self.with_extra_loss(loss, batch)
        self.optimizer.minimize(total, learning_rate, self.settings.max_grad_norm)
        return {"Loss/critic_loss": loss, **extra, **({} if weights is None else {"td_errors": td_errors})}

    def _loss_and_td_errors(self, batch: ReplayBatch, weights: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        """Regress Q(s, a) on y = r + gamma max Q_target(s', a')."""
        settings, q_network = self.settings, self.policy.actor
        with torch.no_grad():
            next_q_values = self.policy.actor_target.network.q_values(batch.next_observations)
            if settings.double_q:  # the online network selects a', and the target network evaluates it
                next_values = q_network.values_of(next_q_values, q_network(batch.next_observations, batch.next_masks))
            else:
                next_values = q_network.best_values(next_q_values, batch.next_masks)
            targets = td_target(batch.rewards, next_values, batch.discounts)
        q_values = q_network.values_of(q_network.q_values(batch.observations), batch.actions)
        return settings.critic_loss(q_values, targets, *weights), q_values - targets

    def learn_from_replay(self, n_steps: int) -> dict[str, float]:
        if not self.settings.prioritized_replay:
            return super().learn_from_replay(n_steps)
        values = self.scheduled_values()
        return self.update_metrics([self._prioritized_step(values) for _ in range(n_steps)], values)

    def _prioritized_step(self, values: dict[str, Any]) -> dict[str, Any]:
        """Sample in proportion to |TD error| ** alpha, take an importance-weighted step, and update the priorities."""
        settings, buffer = self.settings, self.replay_buffer
        beta = linear(settings.prioritized_replay_beta, 1.0, 1.0, self.progress_remaining_at(self.num_timesteps))
        rows, weights = buffer.prioritized_sampler.sample(buffer.count, settings.batch_size, self.rng, beta)
        metrics = self.take_gradient_steps(1, {**self.sample_batch(rows), "weights": weights}, values)
        td_errors = metrics.pop("td_errors")
        if np.isfinite(metrics["Loss/critic_loss"]):  # otherwise the base class reports the divergence
            buffer.prioritized_sampler.update(rows, on_host(td_errors), settings.prioritized_replay_alpha)
        return metrics

    def update_metrics(self, history: list[dict[str, Any]], values: dict[str, Any]) -> dict[str, float]:
        metrics = super().update_metrics(history, values)
        return metrics and {**metrics, "rollout/exploration_rate": self.exploration_rate}

    def _best_values(self, observations: Tensor, masks: Tensor | None) -> Tensor:
        return self.policy.actor.best_values(self.policy.actor.q_values(observations), masks)

    def q_values(self, observation: Any) -> np.ndarray:
        """Return the Q-value of each action, for one observation or for a batch of observations."""
        return self._query(self._q_values, observation)

    def predict_values(self, observation: Any, action_masks: Any = None) -> np.ndarray:
        """Return the highest Q-value among the allowed actions."""
        return self._query(self._values, observation, masks=action_masks)
