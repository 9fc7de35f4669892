"""The base of the algorithms that learn from rollouts of their current policy."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from pearl_zoo.agent.agent import Agent
from pearl_zoo.agent.chunks import ChunkPlanner
from pearl_zoo.agent.extra_loss import ExtraLoss
from pearl_zoo.agent.lagrangian import Lagrangian
from pearl_zoo.buffers import Transitions
from pearl_zoo.buffers.rollout import RolloutBuffer
from pearl_zoo.buffers.rollout_samplers import SequenceCutter, minibatch_runs
from pearl_zoo.buffers.storage import Batch
from pearl_zoo.errors import UsageError
from pearl_zoo.models.layers import ValueScale
from pearl_zoo.signals.sampling_noise import SamplingNoise
from pearl_zoo.utils.capabilities import unless_overridden
from pearl_zoo.utils.memory import require_memory

_SCALAR_BYTES = 48  # of a step's slot, reward, flags, log-probability, values, advantage and return


class OnPolicyAgent(Agent, abstract=True):
    """Acts for `n_steps` in each environment, stores those steps, and then calls `update`.

    A subclass adds its optimiser in `setup`, and defines `choose_actions`, `estimate_advantages`, `gradient_step`
    and `update`.
    """

    saved: ClassVar[tuple[str, ...]] = ("optimizer",)
    saved_with_replay = ("rollout_buffer", "_noise")
    learns_from_tensors = tracks_reward_scale = True
    acts_in_chunks = unless_overridden("explore", "observe", "ready")
    stores_images_as_bytes = unless_overridden("explore", "observe")  # which could change the stored features

    # A tensor function of (observations, masks, noise) that returns actions and their log-probabilities.
    choose_actions: Callable[..., tuple[Tensor, Tensor]]
    # A function of (rollout, gamma, gae_lambda). The rollout has the critic's `values` and `next_values`.
    estimate_advantages: Callable[..., np.ndarray]
    # A tensor function that learns from the columns of one minibatch, and returns values to log. `_train` compiles it.
    gradient_step: Callable[..., dict[str, Tensor]]

    def setup(self) -> None:
        self.policy = self.networks.actor_critic(use_sde=self.settings.use_sde)
        if self.settings.normalize_values:
            self.policy.critic.head = ValueScale(self.policy.critic.head).to(self.device)
        self._extra_loss = ExtraLoss(self)
        self.rollout_buffer = self._make_rollout_buffer()
        if self.settings.has_cost_limit:
            self.cost_lagrangian = Lagrangian(self)
            self.policy.cost_critic = self.networks.cost_critic(self.policy.critic)
            self.rollout_buffer.cost_value_of = self.compile(self.policy.cost_values).map_rows
        self._noise = SamplingNoise(self.policy.actor, self.rng)
        self._act = self.compile(self.choose_actions, name="act")
        self._train = self.compile(self.gradient_step, train=True)
        self._values = self.compile(self.policy.values)
        self._probabilities = self.compile(self.policy.probabilities)

    def check_memory(self) -> None:
        codec, size = self.observation_codec, self.settings.n_steps * self.n_envs
        stored = codec.dtype.itemsize * math.prod(codec.shape)
        features = stored if self.policy_runner.takes_bytes and self.stores_images_as_bytes else 4 * codec.size
        row = stored + features + 4 * self.action_codec.size + _SCALAR_BYTES
        require_memory(size * row, f"A rollout of {size:,} steps", "Lower n_steps or n_envs.")

    def draw_exploration_noise(self, slots: np.ndarray, n_steps: int) -> np.ndarray:
        """Draw the noise that `choose_actions` samples with, for the next `n_steps` steps of these slots."""
        return self._noise.draw(slots, self.settings.sde_sample_freq, n_steps)

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        act = self._act if len(slots) == self.n_envs else self._act.padded
        actions, log_probs = act(observations, masks, self.draw_exploration_noise(slots, 1))
        return actions, {"observations": observations, "log_probs": log_probs}

    def chunk_planner(self) -> ChunkPlanner | None:
        if not (self.acts_in_chunks and self.rollout_buffer.takes_chunks):
            return None
        return ChunkPlanner(self, self._act, self._noise, with_log_probs=True)

    def steps_until_update(self, limit: int) -> int:
        """Return how many more steps each environment takes before the next update, up to `limit`."""
        return min(limit, self.settings.n_steps - len(self.rollout_buffer) // self.n_envs)

    def observe(self, transitions: Transitions) -> None:
        self.rollout_buffer.add(transitions, self.step_preprocessor.scale_new_rewards(transitions))

    def ready(self) -> bool:
        return len(self.rollout_buffer) >= self.settings.n_steps * self.n_envs

    def end_episodes(self) -> None:
        if not self.num_timesteps:  # a new run
            self.rollout_buffer.clear()
        self.rollout_buffer.end_episodes()

    def take_rollout(self) -> Batch:
        """Remove the rollout from the buffer, and return it with its `values`, `advantages` and `returns`.

        With a `cost_limit`, it also has `cost_advantages` and `cost_returns`, and the multiplier is up to date.
        Large images stay bytes. A function compiled with `train=True` gets its keyword `observations` as floats.
        """
        settings, buffer = self.settings, self.rollout_buffer
        take = buffer.take_as_stored if buffer.can_keep_bytes else buffer.take
        size = settings.n_steps * self.n_envs
        if self.cost_lagrangian is not None:
            self.cost_lagrangian.update(buffer.latest_rewards(), buffer.latest_costs())
        rollout = take(size, self.row_values, self.features, settings.gamma, settings.gae_lambda)
        self._noise.expire()
        if settings.normalize_values:
            self.policy.critic.head.track(rollout["returns"])
        if self.cost_lagrangian is not None:
            self.policy.cost_critic.head.track(rollout["cost_returns"])
        return rollout

    def discard_rollout(self) -> None:
        """Remove the rollout from the buffer without learning from it."""
        self.rollout_buffer.drop(self.settings.n_steps * self.n_envs)
        self._noise.expire()

    def train_for_epochs(self, rollout: Batch, size: int, epochs: int, **scalars: float | None) -> list[Batch]:
        """Call `gradient_step` on each shuffled minibatch of `size` steps in each epoch, and return what it logged."""
        if not self.rollout_buffer.can_scan_minibatches:
            minibatches = self.rollout_buffer.minibatches(rollout, size, epochs, self.rng)
            return [self._train(**minibatch, **scalars) for minibatch in minibatches]
        runs = minibatch_runs(rollout, size, epochs, self.rng)
        return [self._train.scan(count, rows, **scalars) for count, rows in runs]

    def row_values(self, features: np.ndarray) -> np.ndarray:
        """Return the critic's value of any number of feature rows."""
        return self._values.map_rows(features)

    def predict_values(self, observation: Any) -> np.ndarray:
        """Return the critic's value of an observation, or of each in a batch."""
        return self._query(self._values, observation, needs_critic=True)

    def action_probabilities(self, observation: Any, action_masks: Any = None) -> np.ndarray:
        """Return the probability of each discrete action."""
        return self._query(self._probabilities, observation, masks=action_masks)

    def with_extra_loss(self, loss: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the loss plus the term of the `extra_loss` setting, and that term for the logs."""
        return self._extra_loss.add_to(loss, {"masks": None, **batch})

    def _critic_loss(self, values: Tensor, returns: Tensor) -> Tensor:
        """Return the setting `critic_loss`, in standardised units under `normalize_values`."""
        if self.settings.normalize_values:
            values, returns = map(self.policy.critic.head.standardized, (values, returns))
        return self.settings.critic_loss(values, returns)

    def _make_rollout_buffer(self) -> RolloutBuffer:
        settings, runner, codec = self.settings, self.policy_runner, self.observation_codec
        kind, keywords = settings.rollout_buffer_class or RolloutBuffer, settings.rollout_buffer_kwargs or {}
        try:
            buffer: RolloutBuffer = kind(codec.dtype, **keywords)
        except TypeError as error:
            raise UsageError(f"rollout_buffer_kwargs={keywords} does not fit {kind.__name__}: {error}") from None
        size, run = settings.n_steps * self.n_envs, self.run_state
        if runner.has_memory:
            recall = partial(runner.recall, with_critic=True)
            cutter = SequenceCutter(codec.size, recall, lambda: run.settings.steps_in_sequence())
            buffer.configure(size, self.estimate_advantages, sequences=cutter)
        else:
            keeps_bytes = runner.takes_bytes and self.stores_images_as_bytes and buffer.can_keep_bytes
            buffer.configure(size, self.estimate_advantages, codec.features if keeps_bytes else None)
        return buffer
