"""How a replay buffer stores its transitions: in a ring of linked rows, which holds each observation once."""

import math
from typing import Any

import numpy as np

from pearl_zoo.buffers.frames import SharedFrames
from pearl_zoo.buffers.storage import Storage
from pearl_zoo.buffers.tails import Tails
from pearl_zoo.envs.transitions import Transitions, required_costs
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.state import from_bytes

_ROWS_TO_LINK_AT_ONCE = 32  # for fewer, a Python loop is faster than NumPy


class TransitionRing(Storage):
    """A row links to the row that holds its next observation.

    The last step of an episode, and each slot's latest step, have no such row. Their next observation is in `tails`,
    and their link is `~index`.
    """

    frames: SharedFrames | None = None
    keeps_sequences = False
    mask_names: tuple[str, ...] = ("next_masks",)  # the columns that are added when the first mask arrives

    def __init__(self, capacity: int, observations: ObservationCodec, actions: ActionCodec) -> None:
        super().__init__(capacity, f"A replay buffer of {capacity:,} transitions", "Lower buffer_size.")
        self._codec, self._mask_size = observations, sum(actions.choices)
        self._link_dtype = np.int32 if capacity < 2**31 else np.int64
        self.declare("observations", observations.shape, observations.dtype)
        self.declare("actions", actions.shape, actions.dtype)
        self.declare("rewards", (), np.float32)
        self.declare("terminated", (), bool)
        self.declare("links", (), self._link_dtype)
        self.tails = Tails(observations.shape, observations.dtype, capacity)
        self.count = 0  # transitions ever added; the next one goes to row count % capacity
        self._latest: dict[int, int] = {}  # for each slot in mid-episode, the count at its last row

    def share_frames(self, frames: SharedFrames) -> None:
        self.frames, self.tails = frames, Tails((), frames.dtype, self.capacity)
        self.declare("observations", (), frames.dtype)

    def keep_sequences(self) -> None:
        self.keeps_sequences = True
        self.declare("previous", (), self._link_dtype)
        self.declare("positions", (), np.int64)  # in the episode

    def __len__(self) -> int:
        return min(self.count, self.capacity)

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.tails.rows.nbytes + (0 if self.frames is None else self.frames.nbytes)

    def clear(self) -> None:
        self.count, self._latest = 0, {}
        self.tails.clear()
        if self.frames is not None:
            self.frames.clear()

    # Writing

    def truncate_episodes(self, slots: list[int] | None = None) -> None:
        """Let no later row continue the episodes in these slots, or in all of them."""
        for slot in list(self._latest) if slots is None else slots:
            self._latest.pop(slot, None)

    def append(self, transitions: Transitions) -> None:
        columns, slots = self.columns, transitions.slots.tolist()
        if not columns:
            self.allocate()
        start, width = self.count % self.capacity, len(slots) // transitions.steps
        if start + len(slots) > self.capacity:  # the ring wraps round
            for part in np.split(np.arange(len(slots)), [self.capacity - start]):
                self.append(transitions.select(part))
            return
        if "costs" in columns:
            columns["costs"][start : start + len(slots)] = required_costs(transitions)
        observations, following = transitions.observations, transitions.next_observations
        if self.frames is not None:
            observations, following = self.frames.encode(observations, following, slots, self.count)
        rows = slice(start, start + len(slots))
        columns["observations"][rows] = observations
        columns["actions"][rows] = transitions.actions
        columns["rewards"][rows] = transitions.rewards
        columns["terminated"][rows] = transitions.terminated
        if "next_masks" in columns or transitions.next_masks is not None or transitions.masks is not None:
            self._store_masks(rows, {name: getattr(transitions, name) for name in self.mask_names})
        is_bulk = len(slots) >= _ROWS_TO_LINK_AT_ONCE and self.frames is None and not self.keeps_sequences
        if is_bulk and (previous := self._continuing_rows(slots[:width], observations, len(slots))) is not None:
            self._link_steps(transitions, previous)
            return
        flags = zip(slots, transitions.terminated.tolist(), transitions.truncated.tolist(), strict=True)
        for at, (slot, terminated, truncated) in enumerate(flags):
            tail = self._link(start + at, slot, observations[at])
            self.tails.rows[tail] = following[at]
            if not (terminated or truncated):
                self._latest[slot] = self.count
            self.count += 1

    def _store_masks(self, rows: slice, masks: dict[str, np.ndarray | None]) -> None:
        """An environment may give no masks until some action is illegal. All were allowed until then."""
        if "next_masks" not in self.columns:
            if all(given is None for given in masks.values()):
                return
            self._declare_masks()
        for name, given in masks.items():
            self.columns[name][rows] = True if given is None else given

    def _declare_masks(self) -> None:
        for name in self.mask_names:
            self.declare(name, (self._mask_size,), bool)
            self.allocate()
            self.columns[name][: len(self)] = True

    def _link(self, row: int, slot: int, observation: np.ndarray) -> int:
        """Link the slot's previous row to `row`, and return the index in `_tails` for the next observation of `row`."""
        columns = self.columns
        links = columns["links"]
        if self.count >= self.capacity and links[row] < 0:
            self.tails.free.append(~int(links[row]))
        latest, previous, tail = self._latest.pop(slot, None), row, None
        if latest is not None and latest > self.count - self.capacity:
            held = ~links.item(latest % self.capacity)
            if self.tails.rows[held].tobytes() == observation.tobytes():
                previous, tail = latest % self.capacity, held
                links[previous] = row
        if tail is None:
            tail = self.tails.take()
        links[row] = ~tail
        if self.keeps_sequences:
            columns["previous"][row] = previous
            columns["positions"][row] = 0 if previous == row else columns["positions"][previous] + 1
        return tail

    def _continuing_rows(self, slots: list[int], observations: np.ndarray, n_new: int) -> np.ndarray | None:
        """Return the row that each slot's new observation follows, or -1 if it starts an episode.

        Return None if a slot occurs twice, or if `n_new` more rows would overwrite one of those rows.
        """
        latest = np.array([self._latest.get(slot, -1) for slot in slots])
        is_held = latest >= 0
        if len(set(slots)) < len(slots) or (latest[is_held] < self.count + n_new - self.capacity).any():
            return None
        rows = np.where(is_held, latest % self.capacity, -1)
        held = self.tails.rows[~self.columns["links"][rows[is_held]]]
        is_held[is_held] = _are_equal(held, observations[: len(slots)][is_held])
        return np.where(is_held, rows, -1)

    def _link_steps(self, transitions: Transitions, previous: np.ndarray) -> None:
        """Do what `_link` would for each row of several steps, with Python only at the starts of episodes."""
        links, width, size = self.columns["links"], len(previous), len(transitions)
        following, has_ended = transitions.next_observations, transitions.terminated | transitions.truncated
        rows = self.count % self.capacity + np.arange(size)
        continues = ~has_ended[:-width] & _are_equal(following[:-width], transitions.observations[width:])
        is_start, is_last = ~np.append(previous >= 0, continues), ~np.append(continues, np.zeros(width, bool))

        # An episode keeps one tail, which moves on to its latest row.
        tails, old_links = np.zeros(size, np.int64), links[rows] * (self.count >= self.capacity)
        tails[:width] = ~links[previous]
        for at in np.flatnonzero(is_start | (old_links < 0)).tolist():
            if old_links[at] < 0:
                self.tails.free.append(~old_links.item(at))
            if is_start[at]:
                tails[at] = self.tails.take()
        owners = np.maximum.accumulate((np.arange(size) * (is_start | (rows < rows[0] + width))).reshape(-1, width))
        tails = tails[owners.ravel()]

        links[previous[previous >= 0]] = rows[:width][previous >= 0]
        links[rows] = np.where(is_last, ~tails, rows + width)
        self.tails.rows[tails[is_last]] = following[is_last]
        self.count += size
        ends = zip(transitions.slots[-width:].tolist(), has_ended[-width:].tolist(), strict=True)
        for count, (slot, is_over) in enumerate(ends, self.count - width):
            self._latest.pop(slot, None)
            if not is_over:
                self._latest[slot] = count

    # Reading

    def observations(self, rows: np.ndarray) -> np.ndarray:
        return self.decoded(self.columns["observations"].take(rows, 0))

    def next_observations(self, rows: np.ndarray) -> np.ndarray:
        columns = self.columns
        links = columns["links"][rows]
        stored = columns["observations"].take(links, 0, mode="clip")
        (in_tails,) = (links < 0).nonzero()
        if len(in_tails):
            stored[in_tails] = self.tails.rows.take(~links[in_tails], 0)
        return self.decoded(stored)

    def decoded(self, stored: np.ndarray) -> np.ndarray:
        return stored if self.frames is None else self.frames.decode(stored)

    def episode_ends(self) -> np.ndarray:
        self.allocate()
        ends = self.columns["links"][: len(self)] < 0
        ends[[at % self.capacity for at in self._latest.values() if at >= self.count - self.capacity]] = False
        return ends

    def continuing_slots(self, observations: np.ndarray) -> np.ndarray | None:
        """Return for each slot whether its observation continues the episode of its latest row.

        Return None unless the last rows are those of one step of all slots.
        """
        width = len(observations)
        rows = self._continuing_rows(list(range(width)), observations, 0)
        last_rows = np.arange(self.count - width, self.count) % self.capacity
        if rows is None or len(self) < width or (self.columns["links"][last_rows] >= 0).any():
            return None
        return rows >= 0 if ((rows < 0) | (rows == last_rows)).all() else None

    # Saving

    def state_dict(self) -> dict[str, Any]:
        return {
            "count": self.count,
            "columns": self.first(len(self)),
            "tails": self.tails.rows,
            "free_tails": np.array(self.tails.free, np.int64),
            "latest": list(self._latest.items()),
            **({} if self.frames is None else {"frames": self.frames.state_dict()}),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        count, columns, free_tails = int(state["count"]), state["columns"], state["free_tails"]
        size = len(columns["rewards"]) if columns else 0
        if size != min(count, self.capacity):
            raise ValueError(f"its replay buffer holds {size:,} of {count:,} transitions; use buffer_size={size}")
        if size and "costs" in self._rows and "costs" not in columns:
            raise ValueError("its replay buffer holds no costs, which cost_limit needs")
        is_whole = "frames" not in state  # whether images were stored without sharing their frames
        tails = from_bytes(state["tails"], self._codec.dtype if is_whole else self.tails.rows.dtype)
        if tails.shape[1:] != (self._codec.shape if is_whole else ()) or not (is_whole or self.frames):
            raise ValueError("its replay buffer holds observations of a different shape")
        if size and not (-len(tails) <= columns["links"].min() and columns["links"].max() < size):
            raise ValueError("its replay buffer refers to rows that do not exist")
        if not ((free_tails >= 0) & (free_tails < len(tails))).all():
            raise ValueError("its replay buffer refers to final observations that do not exist")
        self.clear()
        self._latest = {int(slot): int(at) for slot, at in state["latest"]}
        if self.frames is not None and is_whole:
            columns, tails = self.frames.encode_ring(columns, tails, count, self._latest)
        elif self.frames is not None:
            self.frames.load_state_dict(state["frames"])
        if "next_masks" in columns:
            self._declare_masks()
        if size:
            self.load(columns, size)
            if self.frames is not None:
                records, links = self.columns["observations"][:size], columns["links"]
                self.frames.check(np.concatenate([records, tails[~links[links < 0]]]))
        self.count, self.tails.rows, self.tails.free = count, tails.astype(self.tails.rows.dtype), free_tails.tolist()


def _are_equal(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return for each pair of rows whether they have the same bytes."""
    row = np.dtype((np.void, first.dtype.itemsize * math.prod(first.shape[1:])))
    ours, theirs = (np.ascontiguousarray(rows, first.dtype).reshape(-1).view(row) for rows in (first, second))
    return ours == theirs
