"""The positions of recent self-play games, with their training targets."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pearl_zoo.buffers.storage import Batch, Storage
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.state import from_bytes


class PositionBuffer:
    """Holds the moves of each game until it has ended, and then keeps its positions in a ring."""

    def __init__(self, capacity: int, codec: ObservationCodec, n_moves: int) -> None:
        self._dtype, self._count = codec.dtype, 0
        self._moves: list[Batch] = []
        self.storage = storage = Storage(capacity, "The replay buffer", "Lower buffer_size.")
        storage.declare("observations", codec.shape, codec.dtype)
        storage.declare("masks", (n_moves,), bool)
        storage.declare("policies", (n_moves,), np.float32)
        storage.declare("returns", (), np.float32)

    def __len__(self) -> int:
        return min(self._count, self.storage.capacity)

    def add(self, moves: Batch) -> None:
        """Add a move for some games. `slots` tells the games apart, and `is_last` marks those that have ended."""
        self._moves.append(moves)

    def store_finished_games(self, returns_of: Callable[[Batch], np.ndarray]) -> None:
        """Move the games that have ended to the ring. `returns_of` gets their moves in the order of play."""
        if not self._moves:
            return
        moves = {name: np.concatenate([part[name] for part in self._moves]) for name in self._moves[0]}
        slots, ends = moves["slots"], np.full(moves["slots"].max() + 1, -1)
        np.maximum.at(ends, slots[moves["is_last"]], np.flatnonzero(moves["is_last"]))
        is_finished = np.arange(len(slots)) <= ends[slots]
        finished, unfinished = ({name: moves[name][rows] for name in moves} for rows in (is_finished, ~is_finished))
        self._moves, storage = [unfinished], self.storage
        if count := min(len(finished["slots"]), storage.capacity):
            finished["returns"] = returns_of(finished)
            storage.allocate()
            rows = (self._count + np.arange(count)) % storage.capacity
            storage.write(rows, {name: finished[name][-count:] for name in storage.columns})
            self._count += count

    def drop_unfinished_games(self) -> None:
        self._moves = []

    def sample(self, size: int, rng: np.random.Generator) -> Batch:
        rows = rng.integers(len(self), size=size)
        return {name: self.storage.read(name, rows) for name in self.storage.columns}

    def state_dict(self) -> dict[str, Any]:
        return {"ring": self.storage.first(len(self)), "count": self._count, "moves": self._moves}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._moves = [
            part | {"observations": from_bytes(part["observations"], self._dtype)} for part in state["moves"]
        ]
        self._count = int(state["count"])
        if self._count:
            self.storage.load(state["ring"], len(self))
