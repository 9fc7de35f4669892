"""Holds a recurrent policy's hidden state between steps: in training, in evaluation and in `predict`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pearl_zoo.errors import UsageError, warn
from pearl_zoo.models.memory import Memory
from pearl_zoo.utils.arrays import with_slots

# (features, state) -> the rows that the networks read, and the next state
Recall = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
_STATELESS_CALLS = 3


class SlotMemories:
    """The hidden state of each slot in training. It is reset unless the slot's episode is known to continue."""

    def __init__(self, recall: Recall, state_size: int) -> None:
        self.recall = recall
        self._states, self._continues = np.zeros((0, state_size), np.float32), np.zeros(0, bool)

    def advance(self, features: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows to act on, and the states that they were made from."""
        before = self._states[slots] * self._continues[slots, None]
        rows, self._states[slots] = self.recall(features, before)
        self._continues[slots] = False
        return rows, before

    def note_outcome(self, slots: np.ndarray, is_done: np.ndarray) -> None:
        self._continues[slots] = ~is_done

    def end_episodes(self, n_slots: int) -> None:
        self._states, self._continues = np.zeros((n_slots, self._states.shape[1]), np.float32), np.zeros(n_slots, bool)

    def reset_slots(self, slots: np.ndarray) -> None:
        self._states, self._continues = with_slots(self._states, slots, 0), with_slots(self._continues, slots, False)

    def state_dict(self) -> dict[str, Any]:
        return {"states": self._states, "goes_on": self._continues}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._continues = np.array(state["goes_on"], bool)
        self._states = np.array(state["states"], np.float32).reshape(len(self._continues), self._states.shape[1])


class UsersStates:
    """Reads and writes the `state` of `predict`: for an LSTM `(h, c)`, each `[layers, rows, size]`."""

    def __init__(self) -> None:
        self._stateless_calls = 0

    def read(self, memory: Memory, state: Any, episode_start: Any, rows: int) -> np.ndarray:
        starts = np.zeros(rows, bool) if episode_start is None else np.asarray(episode_start, bool).reshape(-1)
        if len(starts) not in (1, rows):
            raise UsageError(
                f"episode_start has {len(starts)} values for {rows} observation(s). Pass one for each observation."
            )
        if state is None:
            self._note_stateless(is_meant=bool(starts.all()))
            return np.zeros((rows, memory.state_size), np.float32)
        self._stateless_calls = 0 if self._stateless_calls < _STATELESS_CALLS else self._stateless_calls
        shape = memory.layers, rows, memory.state_size // memory.layers // memory.parts
        if not isinstance(state, tuple | list) or [np.shape(part) for part in state] != [shape] * memory.parts:
            raise UsageError(
                f"For {rows} observation(s), state must be a tuple of {memory.parts} array(s) of shape {shape}. Pass "
                "what the last call of predict returned, or None at the start."
            )
        flat = np.array(state, np.float32).transpose(2, 1, 0, 3).reshape(rows, -1)
        return np.where(starts[:, None], np.float32(0), flat)

    @staticmethod
    def write(memory: Memory, flat: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(flat.reshape(len(flat), memory.layers, memory.parts, -1).transpose(2, 1, 0, 3))

    def _note_stateless(self, is_meant: bool) -> None:
        self._stateless_calls += not is_meant
        if self._stateless_calls == _STATELESS_CALLS and not is_meant:
            warn(
                "This agent's policy is recurrent, but predict was called without a state, so the hidden state is "
                "reset at every step. Write `action, state = model.predict(observation, state=state, "
                "episode_start=...)`."
            )
