"""The loop that all off-policy algorithms share: act, store the transition, and learn from replayed minibatches."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn

from pearl_zoo.agent.agent import Agent
from pearl_zoo.agent.chunks import ChunkPlanner
from pearl_zoo.agent.data_statistics import initialize_statistics
from pearl_zoo.agent.extension import extension
from pearl_zoo.agent.extra_loss import ExtraLoss
from pearl_zoo.agent.offline_data import OFFLINE_DATA, OfflineData
from pearl_zoo.agent.replay import make_replay_buffer, stored_features, window_features
from pearl_zoo.agent.update_loop import UpdateLoop
from pearl_zoo.agent.update_schedule import TargetUpdates, UpdateSchedule, plan_refill
from pearl_zoo.buffers import ReplayBuffer, Transitions
from pearl_zoo.buffers.samplers import require_minibatch, uniform_rows
from pearl_zoo.buffers.storage import Batch
from pearl_zoo.logger import mean_metrics
from pearl_zoo.signals.explorers import Exploration
from pearl_zoo.signals.sampling_noise import SamplingNoise
from pearl_zoo.utils.capabilities import unless_overridden
from pearl_zoo.utils.descriptors import forwarded

_VALUES_AT_ONCE, _STEPS_AT_ONCE = 2**17, 64  # so that a draw stays in the cache, and Ctrl-C never waits long
_MULTIPLIER_INTERVAL = 200  # gradient steps, in which a policy has time to respond to the multiplier of `cost_limit`
_TRANSITION = ("observations", "actions", "rewards", "next_observations", "discounts")
# The methods that do not run for an update inside the native loop.
UPDATE_HOOKS: tuple[str, ...] = (
    *("iterate", "run_update", "update", "record_update", "dump_logs"),
    *("store_transitions", "earned_gradient_steps", "gradient_steps_due", "learn_from_replay", "take_gradient_steps"),
    *("normalize_batch", "features", "scaled_rewards"),
)


@dataclass
class ReplayBatch:
    """A minibatch of transitions, as the networks read them. With a memory, the observations stand for sequences."""

    observations: Tensor
    actions: Tensor
    rewards: Tensor  # the discounted sum over n steps
    next_observations: Tensor
    discounts: Tensor  # gamma to the power of n, or 0 where the episode terminated
    masks: Tensor | None = None
    next_masks: Tensor | None = None
    costs: Tensor | None = None  # like `rewards`, if the agent has a `cost_limit`


class OffPolicyAgent(Agent, abstract=True):
    """A subclass builds `self.policy` in `setup`, and then calls this class's `setup`.

    It defines two functions of tensors, which are compiled: `choose_actions` and `gradient_step`. Neither draws
    random numbers. `draw_exploration_noise` and `draw_gradient_noise` draw those beforehand, for many steps at once.
    """

    saved: ClassVar[tuple[str, ...]] = ("_gradient_steps",)
    saved_with_replay: ClassVar[tuple[str, ...]] = ("replay_buffer", "_update_schedule", "_exploration")
    acts_in_chunks = unless_overridden("explore", "observe", "ready")
    updates_in_chunks = unless_overridden(*UPDATE_HOOKS)  # whether the native loop may run the updates too
    supports_hindsight = unless_overridden("iterate")  # whether it can be HER's `model_class`
    _has_stock_values = unless_overridden("scheduled_values", "scheduled")
    tracks_reward_scale = True
    default_log_interval, logs_by_episode = 4, True

    replay_buffer: ReplayBuffer
    needs_explorers: bool  # whether the result of `choose_actions` passes through explorers, in Python at every step
    target_updates: TargetUpdates | None = None  # of an algorithm that times them by steps, not by gradient steps
    gradient_steps_taken: int = forwarded("_gradient_steps")
    # The uniform numbers that `noise_from_uniforms` needs for each action, if the algorithm draws no other noise.
    uniforms_per_action: int | None = None
    noise_from_uniforms: Callable[..., np.ndarray]

    # A tensor function of (observations, masks, noise) that returns the actions to try, before any explorer.
    choose_actions: Callable[..., Tensor]
    # A function of (slots, n_steps) that returns that `noise` for these slots' next steps, one step after the other.
    draw_exploration_noise: Callable[..., np.ndarray | None]
    # A tensor function of a `ReplayBatch` that takes one gradient step, and returns values to log.
    gradient_step: Callable[..., dict[str, Tensor]]

    def setup(self) -> None:
        self._extra_loss = ExtraLoss(self)
        self.replay_buffer = make_replay_buffer(self)
        if self.settings.declares("offline_data", OFFLINE_DATA) and self.settings.offline_data is not None:
            self.offline_source = OfflineData(self)
        self._update_schedule = UpdateSchedule(self.run_state, self.env_source)
        explorers = (explorer for explorer in self.settings.explorers() if explorer is not None)
        self._exploration = Exploration(self, map(extension().as_explorer, explorers))
        self.needs_explorers = bool(self._exploration.explorers)
        self._gradient_steps = 0
        self._update_loop: UpdateLoop | None = None
        if not self.settings.workers_act:  # in a hybrid, the population does the acting
            self._act = self.compile(self.choose_actions, name="act")
        self._train = self.compile(self._gradient_step, train=True)

    def check_memory(self) -> None:
        super().check_memory()
        self.replay_buffer.reserve()
        require_minibatch(self.settings.batch_size, self.observation_codec.size)

    def begin_learning(self) -> None:
        if self.offline_source is not None:
            self.offline_source.require()
        if "replay_buffer" in self.saved_with_replay:  # in PBT, only the members use theirs
            plan_refill(self.replay_buffer, self.run_state)

    # The other arguments of `gradient_step`

    def scheduled_values(self) -> dict[str, float | None]:
        """Return the arguments of `gradient_step` that stay the same throughout an update."""
        return {"learning_rate": self.scheduled("learning_rate")}

    def has_constant_values(self) -> bool:
        """Return whether `scheduled_values` gives the same at every step."""
        return self._has_stock_values and not callable(self.settings.learning_rate)

    def draw_gradient_noise(self, n_steps: int) -> Batch:
        """Return the random arguments of the next gradient steps, one step after the other."""
        return {}

    def delayed_updates(self, steps: range) -> dict[str, list[bool]]:
        """Return the arguments that say which optional parts are due in each of these gradient steps of the run."""
        return {}

    # Acting

    @property
    def is_warming_up(self) -> bool:
        run = self.run_state
        return run.num_timesteps < run.settings.learning_starts

    def warm_up_actions(self, masks: np.ndarray | None, slots: np.ndarray) -> np.ndarray:
        return self._exploration(self.action_codec.uniform(self.rng, len(slots), masks), masks, slots)

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        if self.is_warming_up:
            return self.warm_up_actions(masks, slots), {}
        act = self._act if len(slots) == self.n_envs else self._act.padded
        actions = act(observations, masks, self.draw_exploration_noise(slots, 1))
        return self._exploration(actions, masks, slots) if self.needs_explorers else actions, {}

    def held_noise(self) -> SamplingNoise | None:
        """Return the exploration noise that is kept from step to step, and renewed after each update."""
        return None

    def chunk_planner(self) -> ChunkPlanner | None:
        is_plain = self.replay_buffer.takes_chunks and self.env_source.normalization is None
        if self.needs_explorers or not (self.acts_in_chunks and is_plain):
            return None
        if self._update_loop is None:
            self._update_loop = UpdateLoop(self, self._act, self._train, self._update_schedule)
        return self._update_loop

    def steps_until_update(self, limit: int) -> int:
        """Return how many more steps each environment takes before the next update, up to `limit`, or 0 if unknown."""
        return self._update_schedule.steps_until_due(limit)

    # Storing

    def observe(self, transitions: Transitions) -> None:
        self.step_preprocessor.scale_new_rewards(transitions)  # for its statistics: rewards are scaled when sampled
        self.store_transitions(transitions)
        self._exploration.observe(transitions)
        if self.target_updates is not None:
            self.target_updates.count(len(transitions))

    def store_transitions(self, transitions: Transitions) -> None:
        """Add transitions to the replay buffer, and count them towards the next update."""
        if (outer := self.env_source.normalization) is not None:
            raw, wrapper = outer.raw(transitions, self.observation_codec), outer.wrapper
            # A reward that was changed after the wrapper gave it, as by a subclass's `observe`, stays changed.
            if (is_changed := ~np.isclose(transitions.rewards, wrapper.normalize_reward(raw.rewards))).any():
                raw.rewards = np.where(is_changed, wrapper.unnormalize_reward(transitions.rewards), raw.rewards)
            transitions = raw
        self.replay_buffer.add(transitions)
        self._update_schedule.count(transitions)

    def end_episodes(self) -> None:
        self.replay_buffer.end_episodes()
        self._update_schedule.end_episodes()
        self._exploration.end_episodes()

    # Learning

    def ready(self) -> bool:
        return self._update_schedule.is_due()

    def update(self) -> dict[str, float]:
        if not self._gradient_steps:
            initialize_statistics(self, self.replay_buffer)
        return self.learn_from_replay(self.gradient_steps_due())

    def earned_gradient_steps(self) -> int:
        """Return how many gradient steps the transitions since the last call have earned."""
        n_steps = self._update_schedule.take(len(self.replay_buffer))
        return 0 if self.replay_buffer.is_refilling else n_steps

    def gradient_steps_due(self) -> int:
        """Return the same, and count them as taken."""
        if (n_steps := self.earned_gradient_steps()) > 1:
            self.count_gradient_steps(n_steps)
        return n_steps

    def learn_from_replay(self, n_steps: int) -> dict[str, float]:
        """Take `n_steps` gradient steps on uniform minibatches, and return their mean metrics."""
        if (noise := self.held_noise()) is not None:
            noise.expire()
        if self.cost_lagrangian is not None and n_steps > self.steps_with_same_multiplier():
            recent = self.replay_buffer.last(_MULTIPLIER_INTERVAL)
            self.cost_lagrangian.update(self.normalize_batch(recent)["rewards"], recent["costs"])
        values, history = self.scheduled_values(), []
        for count in self.minibatch_groups(n_steps):
            history.append(self.take_gradient_steps(count, self._sample(count, None, self._keeps_bytes), values))
        return self.update_metrics(history, values)

    def steps_with_same_multiplier(self) -> int:
        """Return how many gradient steps come before the next change of the Lagrange multiplier."""
        return sys.maxsize if self.cost_lagrangian is None else -self._gradient_steps % _MULTIPLIER_INTERVAL

    def minibatch_groups(self, n_steps: int) -> list[int]:
        """Divide an update's gradient steps into groups, whose minibatches are drawn together."""
        at_once, buffer = 1, self.replay_buffer
        if n_steps > 1 and buffer.has_stock_sampling and not buffer.relabels:  # its own rules may apply to each draw
            size = self.settings.batch_size * self.observation_codec.size
            at_once = max(1, min(_VALUES_AT_ONCE // size, _STEPS_AT_ONCE))
        return [min(at_once, n_steps - first) for first in range(0, n_steps, at_once)]

    def take_gradient_steps(self, count: int, batches: Batch, values: dict[str, Any]) -> dict[str, Any]:
        """Run `gradient_step` on each of `count` minibatches that lie end to end, and return its metrics."""
        steps = range(self._gradient_steps, self._gradient_steps + count)
        pieces = {**batches, **self.draw_gradient_noise(count), **self.delayed_updates(steps)}
        metrics = self._train.scan(count, pieces, **values)
        self._gradient_steps = steps.stop
        return metrics

    def update_metrics(self, history: list[dict[str, Any]], values: dict[str, Any]) -> dict[str, float]:
        """Return what an update logs, from the metrics of its gradient steps and its `scheduled_values`."""
        extras = {} if self.cost_lagrangian is None else self.cost_lagrangian.metrics()
        return mean_metrics(history, {"train/learning_rate": values["learning_rate"], **extras})

    def sample_batch(self, rows: np.ndarray | None = None) -> Batch:
        """Return a uniform minibatch, or the given rows of the buffer, as the networks read them."""
        return self._sample(1, rows, False)

    def normalize_batch(self, batch: Batch, keeps_bytes: bool = False) -> Batch:
        """Convert the observations and rewards of a batch from the buffer to what the networks read, in place."""
        if "picks" in batch:
            batch["observations"] = window_features(self, batch["observations"])
        else:
            for name in ("observations", "next_observations"):
                stored = batch[name]
                batch[name] = stored.reshape(len(stored), -1) if keeps_bytes else stored_features(self, stored)
        outer, rewards = self.env_source.normalization, batch["rewards"]
        batch["rewards"] = self.scaled_rewards(rewards if outer is None else outer.wrapper.normalize_reward(rewards))
        return batch

    def extra_loss_parameters(self) -> list[nn.Parameter]:
        return self._extra_loss.parameters()

    def with_extra_loss(self, loss: Tensor, batch: ReplayBatch) -> tuple[Tensor, dict[str, Tensor]]:
        """Return the loss plus the term of the `extra_loss` setting, and that term for the logs."""
        return self._extra_loss.add_to(loss, {name: getattr(batch, name) for name in _TRANSITION})

    @property
    def _keeps_bytes(self) -> bool:
        return self.policy_runner.takes_bytes and self.env_source.normalization is None

    def _sample(self, count: int, rows: np.ndarray | None, keeps_bytes: bool) -> Batch:
        """Return `count` uniform minibatches end to end, or the given rows."""
        buffer, settings, rng = self.replay_buffer, self.settings, self.rng
        size, how = settings.batch_size, (rng, settings.n_steps, settings.gamma)
        if buffer.keeps_sequences:
            window = (*how, settings.sequence_length, settings.burn_in)
            batch = buffer.sample_windows(count, size, *window) if rows is None else buffer.read_windows(rows, *window)
        elif rows is None and self.offline_source is not None:
            batch = self.offline_source.sample_with(buffer, count)
        elif buffer.is_mirrored and buffer.has_stock_sampling and self.env_source.normalization is None:
            batch = buffer.read_on_device(uniform_rows(len(buffer), count * size, rng) if rows is None else rows, *how)
        else:
            batch = buffer.sample(count * size, *how) if rows is None else buffer.read(rows, *how)
        del batch["terminated"]  # it is in the discounts
        return self.normalize_batch(batch, keeps_bytes)

    def _gradient_step(
        self, masks: Tensor | None = None, next_masks: Tensor | None = None, costs: Tensor | None = None, **inputs: Any
    ) -> dict[str, Tensor]:
        """The engine passes only flat arguments, so the batch is put together here."""
        columns = {name: inputs.pop(name) for name in _TRANSITION}
        return self.gradient_step(ReplayBatch(**columns, masks=masks, next_masks=next_masks, costs=costs), **inputs)
