"""The replay buffer, which keeps past transitions in a `TransitionRing` and samples minibatches from it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from pearl_zoo.buffers.frames import SharedFrames
from pearl_zoo.buffers.ring import TransitionRing
from pearl_zoo.buffers.samplers import Outcomes, PrioritizedSampler, Windows, read_steps, uniform_rows
from pearl_zoo.buffers.storage import Batch, DeviceMirror
from pearl_zoo.envs.batch import EnvBatch
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.utils.capabilities import unless_overridden
from pearl_zoo.utils.descriptors import forwarded

# The first and the last row of each n-step transition -> the entries of a batch that hold its observations.
ObservationReader = Callable[[np.ndarray, np.ndarray], Batch]


class ReplayBuffer:
    """Stores the latest transitions of an off-policy algorithm, without normalisation and in their original dtypes.

    A batch is a dict of arrays with the keys `observations`, `actions`, `rewards`, `next_observations`, `terminated`
    and `discounts` (the factor that multiplies the next state's value in the TD target). It also has `next_masks` if
    the environment provides action masks.

    - `buffer_size`: The maximum number of transitions. When the buffer is full, the oldest are overwritten.
    - `observations`: The agent's `observation_codec`, which describes how observations are stored.
    - `actions`: The agent's `action_codec`, which describes how actions are stored.
    """

    takes_chunks = unless_overridden("add")  # whether one call may add many steps of each slot
    has_stock_sampling = unless_overridden("sample", "read")  # whether an agent may sample without calling those
    relabels = False  # whether sampling replaces goals and rewards
    picks_per_window = 8  # more would be cheaper, and more correlated
    count: int = forwarded("ring.count")  # transitions ever added
    keeps_sequences: bool = forwarded("ring.keeps_sequences")

    def __init__(self, buffer_size: int, observations: ObservationCodec, actions: ActionCodec) -> None:
        self.buffer_size, self._codec = buffer_size, observations
        self.ring = TransitionRing(buffer_size, observations, actions)
        self.refill_count = 0  # the count that updates wait for, if a run has continued without its transitions
        self.prioritized_sampler = PrioritizedSampler(buffer_size)
        self.configure()

    def configure(
        self,
        *,
        frames: SharedFrames | None = None,
        device: torch.device | None = None,
        sequences: bool = False,
        n_rewards: int | None = None,
        own_masks: bool = False,
        time_limits_terminate: bool = False,
        costs: bool = False,
    ) -> None:
        """Choose how transitions are stored. Call this method before adding any.

        - `frames`: A store that keeps each frame of stacked images only once.
        - `device`: A device, such as a GPU, on which to keep a copy of the observations.
        - `sequences`: Whether to record the order of steps, which `sample_windows` needs.
        - `n_rewards`: For a team, the number of rewards in each transition.
        - `own_masks`: Whether batches include `masks` as well as `next_masks`.
        - `time_limits_terminate`: Whether to store truncation as termination, so that the target does not bootstrap.
        - `costs`: Whether to store costs, which batches then include as n-step sums.
        """
        self._mirror, self.is_mirrored = None if device is None else DeviceMirror(device), device is not None
        self.time_limits_terminate = time_limits_terminate
        if frames is not None:
            self.ring.share_frames(frames)
        if sequences:
            self.ring.keep_sequences()
        if own_masks:
            self.ring.mask_names = ("next_masks", "masks")
        if costs:
            self.ring.declare("costs", (), np.float32)
        if n_rewards is not None:
            self.ring.declare("rewards", (n_rewards,), np.float32)

    def connect(self, get_envs: Callable[[], EnvBatch], normalizer: Normalizer | None = None) -> None:
        """Give the buffer access to the agent. Only buffers that relabel transitions, such as HER's, need this.

        - `get_envs`: A function that returns the agent's environments.
        - `normalizer`: The agent's observation normaliser, if it has one.
        """

    def check_env(self) -> None:
        """Raise an error if the environments lack something that this buffer needs."""

    def __len__(self) -> int:
        return min(self.ring.count, self.buffer_size)

    def size(self) -> int:
        """Return the number of stored transitions."""
        return len(self)

    @property
    def is_empty(self) -> bool:
        """Whether no transition has been added. Transitions that cannot be sampled yet count as added."""
        return not self.count

    @property
    def is_refilling(self) -> bool:
        """Whether updates are paused while a run that was resumed without its buffer collects new transitions."""
        return self.count < self.refill_count

    @property
    def nbytes(self) -> int:
        """The estimated size of the full buffer in bytes."""
        return self.ring.nbytes

    def reserve(self) -> None:
        """Allocate the arrays, or raise an error if the full buffer would not fit in memory."""
        self.ring.allocate()

    def clear(self) -> None:
        """Remove all transitions."""
        self.ring.clear()
        self.prioritized_sampler, self.refill_count = PrioritizedSampler(self.buffer_size), 0
        if self._mirror is not None:
            self._mirror.invalidate()

    def column(self, name: str) -> np.ndarray:
        """Return the array that stores the field `name`, including the rows that are not filled yet.

        Images whose frames are shared are returned as a copy of the filled rows.
        """
        self.reserve()
        column = self.ring.columns[name]
        return self.ring.decoded(column[: len(self)]) if name == "observations" and self.ring.frames else column

    def episode_ends(self) -> np.ndarray:
        """Return a boolean for each stored row, which is true at the last step of an episode."""
        return self.ring.episode_ends()

    # Storing

    def add(self, transitions: Transitions) -> None:
        """Append `transitions`, which may come from any mix of environments."""
        if self.time_limits_terminate:
            transitions = replace(transitions, terminated=transitions.terminated | transitions.truncated)
        self._store(transitions)

    def end_episodes(self) -> None:
        """Treat the episodes in progress as truncated, so that later transitions do not continue them."""
        self.ring.truncate_episodes()

    def truncate_episodes(self, slots: np.ndarray) -> None:
        """Like `end_episodes`, but only for the episodes in these `slots`."""
        self.ring.truncate_episodes(slots.tolist())

    def _store(self, transitions: Transitions) -> None:
        self.ring.append(transitions)

    # Sampling

    def why_not_on_tensors(self) -> str | None:
        """Return why native code cannot sample from this buffer, if it cannot."""
        if not (self.takes_chunks and self.has_stock_sampling) or self.relabels:
            return f"{type(self).__name__} has its own way to store or to sample"
        if self.ring.frames is not None or not self._codec.has_tensor_features:
            return "the observations are large images, or not from a Box or a Discrete space"
        return None

    def all(self) -> Batch:
        """Return all transitions, oldest first."""
        return self.last(len(self))

    def last(self, size: int) -> Batch:
        """Return the latest `size` transitions, oldest first."""
        rows = np.arange(self.count - min(size, len(self)), self.count) % self.buffer_size
        return self._gather(rows, self._outcomes, 1, 1.0, self._host_observations)

    def sample(self, size: int, rng: np.random.Generator, n_steps: int = 1, gamma: float = 1.0) -> Batch:
        """Return a batch of transitions, drawn uniformly with replacement.

        - `size`: The batch size.
        - `rng`: The NumPy generator to sample with.
        - `n_steps`: The number of steps in the n-step return. The sum stops early at the end of an episode.
        - `gamma`: The discount factor.
        """
        return self.read(uniform_rows(len(self), size, rng), rng, n_steps, gamma)

    def read(self, rows: np.ndarray, rng: np.random.Generator, n_steps: int = 1, gamma: float = 1.0) -> Batch:
        """Return the transitions at the indices `rows`. The other arguments are the same as for `sample`."""
        return self._replay(rows, rng, n_steps, gamma, self._host_observations)

    def read_on_device(self, rows: np.ndarray, rng: np.random.Generator, n_steps: int, gamma: float) -> Batch:
        """Like `read`, but the observations are tensors if the buffer keeps a copy of them on a device."""
        return self._replay(rows, rng, n_steps, gamma, self._device_observations)

    def sample_windows(
        self, count: int, size: int, rng: np.random.Generator, n_steps: int, gamma: float, length: int, burn_in: int
    ) -> Batch:
        """Sample transitions uniformly for a recurrent policy, together with the sequences (windows) that contain them.

        In the result, `observations` has the shape `[windows, steps, ...]`, and `resets` marks the steps at which the
        hidden state is reset. `picks` and `next_picks` are the indices of each transition's observation and next
        observation among the steps of its own batch.

        - `count`: The number of batches. They are concatenated in the result.
        - `size`, `rng`, `n_steps`, `gamma`: The same as for `sample`.
        - `length`: The number of steps in a training sequence.
        - `burn_in`: The number of earlier steps that only initialise the hidden state.
        """
        each = -(-size // min(self.picks_per_window, length))
        anchors = uniform_rows(len(self), count * each, rng)
        windows = Windows(self.ring, anchors, length, burn_in, n_steps)
        places = np.tile(np.arange(size) % each, count)
        owners = places + np.arange(count).repeat(size) * each
        steps = windows.pick(owners, rng)
        reader = partial(windows.read, windows.flat_index(places, steps))
        return self._replay(windows.rows[owners, steps], rng, n_steps, gamma, reader)

    def read_windows(
        self, rows: np.ndarray, rng: np.random.Generator, n_steps: int, gamma: float, length: int, burn_in: int
    ) -> Batch:
        """Return the transitions at the indices `rows` in the format of `sample_windows`, with one window for each."""
        windows = Windows(self.ring, rows, length, burn_in, n_steps)
        reader = partial(windows.read, windows.flat_index(np.arange(len(rows)), windows.anchor_steps))
        return self._replay(rows, rng, n_steps, gamma, reader)

    def _replay(
        self, rows: np.ndarray, rng: np.random.Generator, n_steps: int, gamma: float, reader: ObservationReader
    ) -> Batch:
        """Every way of sampling ends here, so this is what a buffer that relabels overrides."""
        return self._gather(rows, self._outcomes, n_steps, gamma, reader)

    def _gather(
        self, rows: np.ndarray, outcomes: Outcomes, n_steps: int, gamma: float, reader: ObservationReader
    ) -> Batch:
        columns = self.ring.columns
        if not columns:
            self.reserve()
        last_rows, batch = read_steps(rows, columns, self.ring.read, columns["links"].take, outcomes, n_steps, gamma)
        batch.update(reader(rows, last_rows))
        return batch

    def _outcomes(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = self.ring.columns
        return columns["rewards"][rows], columns["terminated"][rows]

    def _host_observations(self, rows: np.ndarray, last_rows: np.ndarray) -> Batch:
        ring = self.ring
        return {"observations": ring.observations(rows), "next_observations": ring.next_observations(last_rows)}

    def _device_observations(self, rows: np.ndarray, last_rows: np.ndarray) -> dict[str, Any]:
        mirror, columns = self._mirror, self.ring.columns
        if mirror is None or (copy := mirror.synchronize(columns["observations"], self.count)) is None:
            return self._host_observations(rows, last_rows)
        links = columns["links"][last_rows]
        observations, next_observations = copy[mirror.upload(np.stack([rows, np.maximum(links, 0)]))]
        (in_tails,) = (links < 0).nonzero()
        if len(in_tails):
            next_observations[mirror.upload(in_tails)] = mirror.upload(self.ring.tails.rows[~links[in_tails]])
        return {"observations": observations, "next_observations": next_observations}

    # Saving

    def state_dict(self) -> dict[str, Any]:
        """Return the buffer's contents, for saving."""
        return {
            **self.ring.state_dict(),
            "priorities": self.prioritized_sampler.state_dict(),
            **({"refill_count": self.refill_count} if self.is_refilling else {}),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Replace the buffer's contents with a `state` that `state_dict` returned."""
        self.ring.load_state_dict(state)
        self.prioritized_sampler.load_state_dict(state["priorities"])
        self.refill_count = int(state.get("refill_count", 0))
        if self._mirror is not None:
            self._mirror.invalidate()
