"""Deep Q-learning (Mnih et al., 2015), with SB3's defaults.

Options: double Q-learning (arXiv:1509.06461), a dueling head (arXiv:1511.06581), n-step returns and prioritised
replay (arXiv:1511.05952).
"""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from pearl_zoo._signatures import DQNSignature
from pearl_zoo.agent import Agent
from pearl_zoo.agent.action_plan import ActionPlan
from pearl_zoo.agent.extra_loss import ExtraLoss
from pearl_zoo.agent.replay import ReplayFeed, make_replay_buffer
from pearl_zoo.algorithms.families import OffPolicySettings, TrainFreq
from pearl_zoo.buffers import Transitions
from pearl_zoo.buffers.priorities import Priorities
from pearl_zoo.errors import UsageError
from pearl_zoo.logger import mean_metrics
from pearl_zoo.models import Policy, Target
from pearl_zoo.models.actors import QNetwork
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.settings.policy_options import MEMORY_KEYS, OPTIMIZER_KEYS
from pearl_zoo.settings.schedules import linear
from pearl_zoo.signals import discrete_q_loss, td_target
from pearl_zoo.signals.explorers import Exploration
from pearl_zoo.utils.arrays import on_host
from pearl_zoo.utils.capabilities import unless_overridden


class DQNSettings(OffPolicySettings):
    policy_defaults: ClassVar[dict[str, Any]] = {**OPTIMIZER_KEYS, **MEMORY_KEYS}

    learning_rate: Schedule = setting(1e-4, "Adam's step size, or a schedule of the progress remaining.")
    batch_size: int = setting(32, "Transitions in a gradient step.", ge=1)
    tau: float = setting(1.0, "How far the target network moves in one update; 1 copies.", ge=0, le=1)
    train_freq: TrainFreq = setting(4, 'Steps of the batch of environments between updates, or (n, "episode").')
    target_update_interval: int = setting(10_000, "Transitions between updates of the target network.", ge=1)
    exploration_fraction: float = setting(0.1, "The share of the run over which epsilon falls.", ge=0)
    exploration_initial_eps: float = setting(1.0, "The chance of a random action at first.", ge=0, le=1)
    exploration_final_eps: float = setting(0.05, "The chance of a random action in the end.", ge=0, le=1)
    max_grad_norm: float | None = setting(10.0, "Longer gradients are scaled down to this norm; None: never.", gt=0)
    double_q: bool = setting(False, "The online network picks the next action, against overestimation.")
    dueling: bool = setting(False, "Learn a state value and advantages in separate heads.", fixed=True)
    prioritized_replay: bool = setting(False, "Replay transitions with a large error more often.", fixed=True)
    prioritized_replay_alpha: float = setting(0.6, "How much the error counts; 0 is uniform.", fixed=True, ge=0, le=2)
    prioritized_replay_beta: float = setting(0.4, "The first strength of the bias correction; ends at 1.", ge=0, le=1)
    critic_loss: Annotated[Callable[..., Tensor], part(discrete_q_loss)] = setting(
        discrete_q_loss, "(q_values, targets) -> loss; prioritised replay adds its weights as a third argument."
    )


class DQN(DQNSignature, Agent):
    """Learns the value of each discrete action from replayed transitions. An `explorer` replaces epsilon-greedy."""

    Settings: ClassVar[type[DQNSettings]] = DQNSettings
    settings: DQNSettings
    action_spaces: ClassVar[tuple[type[spaces.Space], ...]] = (spaces.Discrete, spaces.MultiDiscrete)
    saved: ClassVar[tuple[str, ...]] = ("optimizer", "_since_target_update")
    saved_with_replay = ("replay_buffer", "_feed", "_exploration", "_priorities")
    acts_in_chunks = unless_overridden("explore", "observe", "ready", "exploration_rate", "exploration_schedule")
    default_log_interval, logs_by_episode = 4, True
    _set_epsilon = -1, 0.0  # the step at which the user has set one, and its value
    _plans = False  # whether `_learn_from_replay` does more than one gradient step

    def setup(self) -> None:
        settings = self.settings
        q_network, adam = self._network_and_adam()
        self.policy = Policy(q_network, actor_target=Target(q_network)).to(self.device)
        self._extra_loss = ExtraLoss(self)
        self.optimizer = self.networks.optimizer([*q_network.parameters(), *self._extra_loss.parameters()], **adam)
        self.replay_buffer = make_replay_buffer(self)
        self._feed = ReplayFeed(self)
        self._exploration = Exploration(self, settings.explorer)
        self.policy_runner.epsilon = lambda: self.exploration_rate
        self._priorities = Priorities(settings.buffer_size, settings.prioritized_replay_alpha)  # empty until used
        self._since_target_update = 0
        self._act = self.compile(self._epsilon_greedy)
        self._train = self.compile(self._gradient_step, train=True)
        self._update_target = self.compile(self._follow)
        self._q_values = self.compile(q_network.q_values)
        self._values = self.compile(self._best_values)

    def _network_and_adam(self) -> tuple[QNetwork, dict[str, Any]]:
        """Return a new Q-network, and Adam's options for when the user chose none."""
        return QNetwork(self.networks.network(self.action_codec.size), self.action_codec, self.settings.dueling), {}

    @property
    def exploration_rate(self) -> float:
        """Epsilon at this point of the run. As in SB3, one that you set lasts until the next step of training."""
        set_at, rate = self._set_epsilon
        return rate if set_at == self.num_timesteps else self._epsilon_at(self.num_timesteps)

    @exploration_rate.setter
    def exploration_rate(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise UsageError(f"exploration_rate is a chance, from 0 to 1, not {value!r}.")
        self._set_epsilon = self.num_timesteps, float(value)

    def exploration_schedule(self, progress_remaining: float) -> float:
        """Return epsilon. You may put a function of your own in this one's place."""
        settings = self.settings
        fall = settings.exploration_initial_eps, settings.exploration_final_eps, settings.exploration_fraction
        return linear(*fall, progress_remaining)

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        if self._feed.is_warming_up:
            return self.action_codec.uniform(self.rng, len(slots), masks), {}
        if self.settings.explorer is None:
            return self._act(observations, masks, self._draws(len(slots), self.exploration_rate)), {}
        return self._exploration(self.policy_runner.forward(observations, masks, None), masks, slots), {}

    def plan_actions(self, slots: np.ndarray, limit: int) -> ActionPlan | None:
        steps, width, now = self._feed.steps_until_due(limit), len(slots), self.num_timesteps
        if not steps or self.settings.explorer is not None or self._set_epsilon[0] == now:
            return None
        epsilon: Any = self._epsilon_at(now)
        if epsilon != self.settings.exploration_final_eps:
            epsilon = np.repeat([self._epsilon_at(now + step * width) for step in range(steps)], width)
        return ActionPlan(self._act, self._draws(steps * width, epsilon))

    def _epsilon_at(self, timestep: int) -> float:
        total = self._total_timesteps
        return self.exploration_schedule(max(0.0, 1 - timestep / total)) if total else 0.0

    def _draws(self, rows: int, epsilon: Any) -> np.ndarray:
        """Return for each row a number that is negative with the chance epsilon, and a random score for each action."""
        draws = self.rng.random((rows, 1 + self.action_codec.size))
        draws[:, 0] -= epsilon
        return draws

    def _epsilon_greedy(self, observations: Tensor, masks: Tensor | None, draws: Tensor) -> Tensor:
        q_network, explores = self.policy.actor, draws[:, :1] < 0 if self.action_codec.shape else draws[:, 0] < 0
        return torch.where(explores, q_network.best_actions(draws[:, 1:], masks), q_network(observations, masks, None))

    def observe(self, transitions: Transitions) -> None:
        self._feed.add(transitions)
        self._exploration.observe(transitions)
        self._since_target_update += len(transitions.slots)
        n_envs = self.n_envs
        period = max(self.settings.target_update_interval // n_envs, 1) * n_envs
        while self._since_target_update >= period:
            self._since_target_update -= period
            self._update_target()

    def ready(self) -> bool:
        return self._feed.is_due()

    def end_episodes(self) -> None:
        self._feed.end_episodes()
        self._exploration.end_episodes()
        vars(self).pop("_set_epsilon", None)  # a new run counts its steps anew

    def update(self) -> dict[str, float]:
        learning_rate = self.scheduled("learning_rate")
        if self.settings.prioritized_replay or self._plans:
            history = [self._learn_from_replay(learning_rate) for _ in range(self._feed.take_gradient_steps())]
        else:  # no batch depends on the step before it
            runs = self._feed.runs_of_batches()
            history = [self._train.scan(*run, learning_rate=learning_rate) for run in runs]
        extras = {"train/learning_rate": learning_rate, "rollout/exploration_rate": self.exploration_rate}
        return mean_metrics(history, extras)

    def _learn_from_replay(self, learning_rate: float) -> dict[str, float]:
        settings, priorities = self.settings, self._priorities
        if not settings.prioritized_replay:
            return self._train(**self._feed.batch(), learning_rate=learning_rate)
        priorities.catch_up(self.replay_buffer.count)
        beta = linear(settings.prioritized_replay_beta, 1.0, 1.0, self._current_progress_remaining)
        rows, weights = priorities.sample(settings.batch_size, self.rng, beta)
        metrics = self._train(**self._feed.batch(rows), learning_rate=learning_rate, weights=weights)
        errors = metrics.pop("errors")
        if np.isfinite(metrics["Loss/critic_loss"]):  # otherwise the base class reports the divergence
            priorities.update(rows, on_host(errors))
        return metrics

    def _gradient_step(
        self,
        observations: Tensor,
        actions: Tensor,
        rewards: Tensor,
        next_observations: Tensor,
        discounts: Tensor,
        learning_rate: Tensor,
        next_masks: Tensor | None = None,
        weights: Tensor | None = None,
    ) -> dict[str, Tensor]:
        batch = {"observations": observations, "actions": actions, "rewards": rewards, "discounts": discounts}
        batch["next_observations"] = next_observations
        loss, errors = self._loss_and_errors(
            **batch, next_masks=next_masks, weights=() if weights is None else (weights,)
        )
        total, extra = self._extra_loss.add_to(loss, **batch)
        self.optimizer.minimize(total, learning_rate, self.settings.max_grad_norm)
        return {"Loss/critic_loss": loss, **extra, **({} if weights is None else {"errors": errors})}

    def _loss_and_errors(
        self,
        observations: Tensor,
        actions: Tensor,
        rewards: Tensor,
        next_observations: Tensor,
        discounts: Tensor,
        next_masks: Tensor | None,
        weights: tuple[Tensor, ...],
    ) -> tuple[Tensor, Tensor]:
        settings, q_network = self.settings, self.policy.actor
        with torch.no_grad():
            next_q_values = self.policy.actor_target.network.q_values(next_observations)
            if settings.double_q:
                next_values = q_network.values_of(next_q_values, q_network(next_observations, next_masks))
            else:
                next_values = q_network.best_values(next_q_values, next_masks)
            targets = td_target(rewards, next_values, discounts)
        q_values = q_network.values_of(q_network.q_values(observations), actions)
        return settings.critic_loss(q_values, targets, *weights), q_values - targets

    def _follow(self) -> None:
        self.policy.actor_target.follow(self.policy.actor, self.settings.tau)

    def _best_values(self, observations: Tensor, masks: Tensor | None) -> Tensor:
        return self.policy.actor.best_values(self.policy.actor.q_values(observations), masks)

    def q_values(self, observation: Any) -> np.ndarray:
        """Return the value of each action, for an observation or for each in a batch."""
        return self._query(self._q_values, observation)

    def predict_values(self, observation: Any, action_masks: Any = None) -> np.ndarray:
        """Return the value of the best allowed action."""
        return self._query(self._values, observation, masks=action_masks)
