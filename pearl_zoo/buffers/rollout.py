"""The steps that an on-policy algorithm collects between two updates."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.signals.returns import generalized_advantages, successors
from pearl_zoo.storage.state import from_bytes
from pearl_zoo.utils.arrays import joined
from pearl_zoo.utils.capabilities import unless_overridden
from pearl_zoo.utils.descriptors import Viewed, ViewedArray

Columns = dict[str, np.ndarray]
_FOR_ADVANTAGES = {"slots", "terminated", "truncated", "rewards", "next_observations", "next_states"}
_STEPS_TO_JOIN, _VALUES_AT_ONCE = 64, 2**17


class RolloutBuffer(Viewed):
    """Rows in order of arrival, from any mix of slots. There is no padding, so agents may come and go."""

    rewards, values, advantages, returns = ViewedArray(), ViewedArray(), ViewedArray(), ViewedArray()

    def __init__(self, observation_dtype: np.dtype) -> None:
        self._observation_dtype = observation_dtype
        self.clear()

    def __len__(self) -> int:
        return self._size

    def clear(self) -> None:
        self._parts: list[Columns] = []
        self._latest: list[Columns] = []  # single steps, which are joined while they are still in the cache
        self._size = 0
        self.finished: Columns | None = None  # all rows with their advantages, from `finish` until the next step
        self._taken: Any = None  # the slots and the flags of the rows that were removed last
        self._before: Any = None  # the same, for the rows before those on show

    def steps_until(self, size: int, width: int) -> int:
        """Return how many more steps of `width` rows bring it to `size` rows."""
        return -((self._size - size) // width)

    takes_chunks = unless_overridden("add")  # whether one call may add many steps of each slot

    def add(self, transitions: Transitions, rewards: np.ndarray) -> None:
        """Keep the transitions with their notes, which must hold the `observations` as the actor saw them."""
        part = {
            "slots": transitions.slots,
            "actions": transitions.actions,
            "rewards": rewards,
            "next_observations": transitions.next_observations,
            "terminated": transitions.terminated,
            "truncated": transitions.truncated,
            **transitions.notes,
        }
        if transitions.masks is not None:
            part["masks"] = transitions.masks
        if transitions.states is not None and transitions.next_states is not None:
            part["states"], part["next_states"] = transitions.states, transitions.next_states
        self._latest.append(part)
        self.finished, self._before = None, self._taken
        self._size += len(rewards)
        if len(self._latest) == _STEPS_TO_JOIN:
            self._parts.append(_joined(self._latest))
            self._latest = []

    def end_episodes(self) -> None:
        """The episodes in progress will not go on, so their last rows count as cut off by a time limit."""
        rows, self.finished, self._taken = self._stored(), None, None
        if rows:
            is_last = successors(rows["terminated"] | rows["truncated"], rows["slots"]) < 0
            self._parts = [{**rows, "truncated": rows["truncated"] | (is_last & ~rows["terminated"])}]

    def all(self) -> Columns:
        return self._stored()

    def _stored(self) -> Columns:
        parts, self._latest = self._parts + self._latest, []
        self._parts = [_joined(parts)] if len(parts) > 1 else parts
        return dict(self._parts[0]) if self._parts else {}

    def sample(self, size: int, rng: np.random.Generator) -> Columns:
        return _rows(self.all(), rng.integers(len(self), size=size))

    def last(self, size: int) -> Columns:
        return _rows(self.all(), slice(max(len(self) - size, 0), None))

    def take(
        self,
        size: int,
        value_of: Callable[[np.ndarray], np.ndarray],
        features_of: Callable[[np.ndarray], np.ndarray],
        gamma: float,
        gae_lambda: float,
    ) -> Columns:
        """Remove the first `size` rows, and return them with `values`, `advantages` and `returns`.

        Rows beyond them wait for the next rollout, so that every update has the same shapes.
        """
        if self.finished is None or len(self.finished["slots"]) != self._size:
            self.finish(value_of, features_of, gamma, gae_lambda)
        assert self.finished is not None
        self.drop(size)
        return _rows({name: rows for name, rows in self.finished.items() if name not in _FOR_ADVANTAGES}, slice(size))

    def finish(
        self,
        value_of: Callable[[np.ndarray], np.ndarray],
        features_of: Callable[[np.ndarray], np.ndarray],
        gamma: float,
        gae_lambda: float,
    ) -> None:
        """Work out `finished`. The next `take` gives those rows, with any changes to them."""
        rows = self.finished or self._stored()
        values = value_of(rows.get("states", rows["observations"]))
        slots, terminated, truncated = rows["slots"], rows["terminated"], rows["truncated"]
        following = successors(terminated | truncated, slots)
        next_values = values[following]
        open_ends = (following < 0) & ~terminated
        if open_ends.any():
            states = rows.get("next_states")
            inputs = self._next_inputs(rows, open_ends, features_of) if states is None else states[open_ends]
            next_values[open_ends] = value_of(inputs)
        advantages = generalized_advantages(
            rows["rewards"], values, next_values, terminated, truncated, gamma, gae_lambda, slots
        ).astype(np.float32)
        self.finished = {**rows, "values": values, "advantages": advantages, "returns": advantages + values}

    def _next_inputs(self, rows: Columns, chosen: np.ndarray, features_of: Callable[..., np.ndarray]) -> np.ndarray:
        """Return what the critic reads after the chosen rows."""
        return features_of(rows["next_observations"][chosen])

    def latest_rewards(self) -> np.ndarray:
        """Return the buffer's own array that ends with the rewards of the last step."""
        return (self._latest or self._parts)[-1]["rewards"]

    def starts_episode(self, slot: int) -> bool:
        """Whether a slot's first row is the first of an episode."""
        if self._before is None:
            return True
        slots, terminated, truncated = self._before
        return bool((terminated | truncated)[slots == slot][-1:].all())

    def drop(self, size: int) -> None:
        """Remove the first `size` rows."""
        rows = self._stored()
        self._parts = [_rows(rows, np.arange(size, self._size))] if self._size > size else []
        self._size, self._taken = max(self._size - size, 0), (rows["slots"], rows["terminated"], rows["truncated"])

    @staticmethod
    def thinned(rollout: Columns, stride: int) -> Columns:
        """Return one row in `stride`."""
        return _rows(rollout, slice(None, None, stride))

    @staticmethod
    def minibatches(rollout: Columns, size: int, epochs: int, rng: np.random.Generator) -> Iterator[Columns]:
        """Go through a rollout `epochs` times, each in a new order. That of a single batch does not matter."""
        for count, rows in RolloutBuffer.runs_of_minibatches(rollout, size, epochs, rng):
            length = len(rows["actions"]) // count
            yield from (_rows(rows, slice(at * length, (at + 1) * length)) for at in range(count))

    @staticmethod
    def runs_of_minibatches(
        rollout: Columns, size: int, epochs: int, rng: np.random.Generator
    ) -> Iterator[tuple[int, Columns]]:
        """Yield the same for `Program.scan`: a number of minibatches of one size, and their rows end to end."""
        count = len(rollout["actions"])
        size, whole = min(size, count), count - count % min(size, count)
        values = sum(math.prod(column.shape) for column in rollout.values())
        at_once = 1 if whole < count else max(1, _VALUES_AT_ONCE // values)
        for first in range(0, epochs, at_once):
            passes = range(min(at_once, epochs - first))
            order = np.concatenate([rng.permutation(count) if size < count else np.arange(count) for _ in passes])
            yield len(passes) * whole // size, _rows(rollout, order[: len(passes) * whole])
            if whole < count:
                yield 1, _rows(rollout, order[whole:])

    def state_dict(self) -> dict[str, Any]:
        return self.all()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.clear()
        if state:
            packed = from_bytes(state["next_observations"], self._observation_dtype)
            self._parts, self._size = [{**state, "next_observations": packed}], len(packed)


def _joined(parts: list[Columns]) -> Columns:
    masks = next((part["masks"] for part in parts if "masks" in part), None)
    if masks is not None:  # an environment may give none until some action is illegal
        for part in (part for part in parts if "masks" not in part):
            part["masks"] = np.ones((len(part["slots"]), masks.shape[1]), bool)
    return {name: joined([part[name] for part in parts]) for name in parts[0]}


def _rows(columns: Columns, rows: Any) -> Columns:
    if type(rows) is np.ndarray:  # `take` is the quicker
        return {name: x.take(rows, 0) if type(x) is np.ndarray else x[rows] for name, x in columns.items()}
    return {name: column[rows] for name, column in columns.items()}
