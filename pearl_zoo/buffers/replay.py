"""A ring of past transitions that stores each observation once."""

from typing import Any

import numpy as np

from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.state import from_bytes
from pearl_zoo.utils.capabilities import unless_overridden
from pearl_zoo.utils.descriptors import Viewed, ViewedArray, or_as_in_sb3
from pearl_zoo.utils.memory import require_memory

Batch = dict[str, np.ndarray]


class ReplayBuffer(Viewed):
    """Keeps the latest `buffer_size` transitions, raw and in their own dtypes.

    A row links to the row that holds its next observation. Where there is none, at the end of an episode and for
    each slot's latest step, that observation lies in a small side store of *tails*, and the link is `~tail`.

    A batch has `observations`, `actions`, `rewards`, `next_observations`, `terminated` and `discounts` (the
    weight of the next value), and `next_masks` if the environment gives masks.
    """

    rewards, actions = ViewedArray(), ViewedArray()
    keeps_own_masks = False  # whether a batch has `masks` too, for an actor to learn by

    def __init__(self, buffer_size: int, observations: ObservationCodec, actions: ActionCodec) -> None:
        self.buffer_size = buffer_size
        self.count = 0  # transitions ever added; the next one goes to row count % buffer_size
        self._layout: dict[str, tuple[tuple[int, ...], Any]] = {
            "observations": (observations.shape, observations.dtype),
            "actions": (actions.shape, actions.dtype),
            "rewards": ((), np.float32),
            "terminated": ((), bool),
            "links": ((), np.int32 if buffer_size < 2**31 else np.int64),
        }
        self._mask_size = sum(actions.choices)
        self._columns: Batch = {}
        self._tails = np.zeros((0, *observations.shape), observations.dtype)
        self._free_tails: list[int] = []
        self._latest: dict[int, int] = {}  # for each slot in mid-episode, the count at its last row

    def __len__(self) -> int:
        return min(self.count, self.buffer_size)

    def size(self) -> int:
        return len(self)

    @property
    def nbytes(self) -> int:
        """The memory that the buffer takes when it is full, with the tails that it has now."""
        row = sum(np.dtype((dtype, shape)).itemsize for shape, dtype in self._layout.values())
        return row * self.buffer_size + self._tails.nbytes

    def widen_rewards(self, count: int) -> None:
        """Keep so many rewards for each transition: one for each agent of a team. Call it before the first `add`."""
        self._layout["rewards"] = ((count,), np.float32)

    def reserve(self) -> None:
        """Allocate the columns that are missing, or refuse if the full buffer cannot fit in memory."""
        if not self._columns:
            require_memory(self.nbytes, f"A replay buffer of {self.buffer_size:,} transitions", "Lower buffer_size.")
        for name, (shape, dtype) in self._layout.items():
            if name not in self._columns:
                self._columns[name] = np.zeros((self.buffer_size, *shape), dtype)

    def clear(self) -> None:
        self.count, self._tails, self._free_tails, self._latest = 0, self._tails[:0].copy(), [], {}

    def column(self, name: str) -> np.ndarray:
        """Return the ring's own array, with the rows that are yet to be filled."""
        self.reserve()
        return self._columns[name]

    def episode_ends(self) -> np.ndarray:
        ends = self.column("links")[: len(self)] < 0
        ends[[at % self.buffer_size for at in self._latest.values() if at >= self.count - self.buffer_size]] = False
        return ends

    takes_chunks = unless_overridden("add")  # whether one call may add many steps of each slot

    @or_as_in_sb3(lambda *args, **keywords: len(args) + len(keywords) > 1)
    def add(self, transitions: Transitions) -> None:
        if "next_masks" not in self._layout and (
            transitions.next_masks is not None or (self.keeps_own_masks and transitions.masks is not None)
        ):
            self._keep_masks()
        if not self._columns:
            self.reserve()
        start, count = self.count % self.buffer_size, len(transitions.slots)
        if start + count > self.buffer_size:  # the ring wraps round
            for rows in np.split(np.arange(count), [self.buffer_size - start]):
                ReplayBuffer.add(self, transitions.select(rows))
            return
        observations, following = transitions.observations, transitions.next_observations
        flags = zip(
            transitions.slots.tolist(), transitions.terminated.tolist(), transitions.truncated.tolist(), strict=True
        )
        self._write(slice(start, start + count), transitions)
        for at, (slot, terminated, truncated) in enumerate(flags):
            tail = self._link(start + at, slot, observations[at])
            self._tails[tail] = following[at]
            if not (terminated or truncated):
                self._latest[slot] = self.count
            self.count += 1

    def _write(self, rows: slice, transitions: Transitions) -> None:
        columns = self._columns
        columns["observations"][rows] = transitions.observations
        columns["actions"][rows] = transitions.actions
        columns["rewards"][rows] = transitions.rewards
        columns["terminated"][rows] = transitions.terminated
        if "next_masks" in columns:
            columns["next_masks"][rows] = True if transitions.next_masks is None else transitions.next_masks
            if self.keeps_own_masks:
                columns["masks"][rows] = True if transitions.masks is None else transitions.masks

    def end_episodes(self) -> None:
        """The episodes in progress will not go on, so nothing may link to their last rows."""
        self._latest.clear()

    def all(self) -> Batch:
        """Return every transition, the oldest first."""
        return self.last(len(self))

    def last(self, size: int) -> Batch:
        return self._gather(np.arange(self.count - min(size, len(self)), self.count) % self.buffer_size, 1, 1.0)

    @or_as_in_sb3(lambda size=None, rng=None, *args, **keywords: not isinstance(rng, np.random.Generator))
    def sample(self, size: int, rng: np.random.Generator, n_steps: int = 1, gamma: float = 1.0) -> Batch:
        """Draw uniformly. Each transition spans up to `n_steps` steps of its episode, with discounted rewards."""
        return self.read(self._draw_rows(size, rng), rng, n_steps, gamma)

    def read(self, rows: np.ndarray, rng: np.random.Generator, n_steps: int = 1, gamma: float = 1.0) -> Batch:
        """Return the given rows as `sample` would."""
        return self._gather(rows, n_steps, gamma)

    def _draw_rows(self, size: int, rng: np.random.Generator) -> np.ndarray:
        if not len(self):
            raise UsageError("The replay buffer is empty. Add transitions before you sample.")
        return (rng.random(size) * len(self)).astype(np.int64)  # `integers` is slow to start

    def _gather(self, rows: np.ndarray, n_steps: int, gamma: float, read_pairs: Any = None) -> Batch:
        if not self._columns:
            self.reserve()
        columns, ends = self._columns, rows
        rewards = columns["rewards"][rows]
        discounts: Any = np.float32(gamma)
        for _ in range(n_steps - 1):
            links = columns["links"][ends]
            goes_on = links >= 0
            ends = np.where(goes_on, links, ends)
            rewards += (goes_on * discounts * columns["rewards"][ends].T).T  # a team has one for each agent
            discounts = np.where(goes_on, discounts * gamma, discounts)
        terminated = columns["terminated"][ends]
        observations, next_observations = (read_pairs or self._observation_pairs)(rows, ends)
        batch = {
            "observations": observations,
            "actions": columns["actions"].take(rows, 0),
            "rewards": rewards,
            "next_observations": next_observations,
            "terminated": terminated,
            "discounts": ~terminated * discounts,
        }
        if "next_masks" in columns:
            batch["next_masks"] = columns["next_masks"].take(ends, 0)
            if self.keeps_own_masks:
                batch["masks"] = columns["masks"].take(rows, 0)
        return batch

    def _observation_pairs(self, rows: np.ndarray, ends: np.ndarray) -> tuple[Any, Any]:
        """Return the observations of `rows`, and those that follow `ends`."""
        return self._columns["observations"].take(rows, 0), self._next_observations(ends)

    def _next_observations(self, rows: np.ndarray) -> np.ndarray:
        links = self._columns["links"][rows]
        observations = self._columns["observations"].take(links, 0, mode="clip")
        (in_tails,) = (links < 0).nonzero()
        if len(in_tails):
            observations[in_tails] = self._tails.take(~links[in_tails], 0)
        return observations

    def _link(self, row: int, slot: int, observation: np.ndarray) -> int:
        """Chain `row` to its slot's last one, and return the tail that its own next observation goes to."""
        links = self._columns["links"]
        if self.count >= self.buffer_size and links[row] < 0:
            self._free_tails.append(~int(links[row]))
        previous = self._latest.pop(slot, None)
        tail = None
        if previous is not None and previous > self.count - self.buffer_size:
            held = ~links.item(previous % self.buffer_size)
            if self._tails[held].tobytes() == observation.tobytes():
                tail, links[previous % self.buffer_size] = held, row
        if tail is None:
            if not self._free_tails:
                self._grow_tails()
            tail = self._free_tails.pop()
        links[row] = ~tail
        return tail

    def _grow_tails(self) -> None:
        """Add a quarter, up to one tail for each row, which episodes of one step need."""
        old, *shape = self._tails.shape
        new = old + max(1, min(old // 4 + 4, self.buffer_size - old))
        require_memory(
            (new - old) * np.dtype((self._tails.dtype, tuple(shape))).itemsize,
            f"Keeping the last observations of {new - old:,} more episodes in the replay buffer",
            "Lower buffer_size: episodes this short take up to twice the usual memory.",
        )
        try:
            self._tails.resize((new, *shape))  # in place, since a copy would need the memory twice
        except ValueError:  # something else refers to the array
            self._tails = np.concatenate([self._tails, np.zeros((new - old, *shape), self._tails.dtype)])
        self._free_tails = list(range(new - 1, old - 1, -1))

    def _keep_masks(self) -> None:
        for name in ("next_masks", "masks") if self.keeps_own_masks else ("next_masks",):
            self._layout[name] = ((self._mask_size,), bool)
            self.reserve()
            self._columns[name][: len(self)] = True

    def state_dict(self) -> dict[str, Any]:
        return {
            "count": self.count,
            "columns": {name: column[: len(self)] for name, column in self._columns.items()},
            "tails": self._tails,
            "free_tails": np.array(self._free_tails, np.int64),
            "latest": list(self._latest.items()),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        count, columns = int(state["count"]), state["columns"]
        size = len(columns["rewards"]) if columns else 0
        if size != min(count, self.buffer_size):
            raise ValueError(f"its replay buffer holds {size:,} of {count:,} transitions; use buffer_size={size}")
        tails = from_bytes(state["tails"], self._tails.dtype)
        free_tails = state["free_tails"]
        if tails.shape[1:] != self._tails.shape[1:]:
            raise ValueError("its replay buffer holds observations of another shape")
        if size and not (-len(tails) <= columns["links"].min() and columns["links"].max() < size):
            raise ValueError("its replay buffer has links that lead nowhere")
        if not ((free_tails >= 0) & (free_tails < len(tails))).all():
            raise ValueError("its replay buffer lists tails that it lacks")
        if "next_masks" in columns:
            self._keep_masks()
        if size:
            self.reserve()
            for name, column in self._columns.items():
                column[:size] = from_bytes(columns[name], column.dtype).reshape(column[:size].shape)
        self.count, self._tails, self._free_tails = count, tails.astype(self._tails.dtype), free_tails.tolist()
        self._latest = {int(slot): int(at) for slot, at in state["latest"]}
