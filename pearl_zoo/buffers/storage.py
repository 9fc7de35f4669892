"""Named columns in preallocated arrays, which hold the rows of every buffer."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from pearl_zoo.storage.state import from_bytes
from pearl_zoo.utils.memory import require_memory

Batch = dict[str, np.ndarray]


class ColumnSpec(NamedTuple):
    shape: tuple[int, ...]  # of one row
    dtype: np.dtype
    fill: float  # the value of rows that have not been written


class Storage:
    """Columns of `capacity` rows, each a C-contiguous array that keeps its address until `grow` is called.

    Declaring a column takes no memory, so an agent that is loaded only to act needs none. The buffer that owns the
    storage decides which rows are in use. `what` and `remedy` word the error for columns that do not fit in memory.
    """

    def __init__(self, capacity: int, what: str, remedy: str) -> None:
        self.capacity, self._what, self._remedy = capacity, what, remedy
        self.specs: dict[str, ColumnSpec] = {}
        self.columns: Batch = {}  # empty until `allocate`

    def __contains__(self, name: str) -> bool:
        return name in self.specs

    @property
    def nbytes(self) -> int:
        return self.capacity * sum(np.dtype((dtype, shape)).itemsize for shape, dtype, _ in self.specs.values())

    def declare(self, name: str, shape: tuple[int, ...], dtype: DTypeLike, fill: float = 0) -> None:
        """Add a column. If the others are allocated, so is this one, and its rows so far hold `fill`."""
        self.specs[name] = ColumnSpec(shape, np.dtype(dtype), fill)
        if self.columns:
            self.columns[name] = self._new_column(name)

    def allocate(self, other_bytes: int = 0) -> None:
        """Allocate the columns, unless that is done. Refuse if they cannot fit in memory beside `other_bytes`."""
        if not self.columns:
            require_memory(self.nbytes + other_bytes, self._what, self._remedy)
            self.columns.update({name: self._new_column(name) for name in self.specs})

    def grow(self, capacity: int) -> None:
        """Move the rows to longer columns."""
        old, self.capacity = dict(self.columns), capacity
        self.columns.clear()
        if old:
            self.allocate()
            self.write(slice(len(next(iter(old.values())))), old)

    def write(self, rows: slice | np.ndarray, values: Mapping[str, np.ndarray]) -> None:
        columns = self.columns
        for name, value in values.items():
            columns[name][rows] = value

    def read(self, rows: slice | np.ndarray, names: Iterable[str] | None = None) -> Batch:
        """Return those rows of the named columns, or of all: views for a slice, and copies for indices."""
        columns = self.columns
        if isinstance(rows, slice):
            return {name: columns[name][rows] for name in (columns if names is None else names)}
        return {name: columns[name].take(rows, 0) for name in (columns if names is None else names)}

    def load(self, stored: Mapping[str, np.ndarray], size: int) -> None:
        """Fill the first `size` rows of every column from a file, where structured rows are stored as bytes."""
        self.allocate()
        for name, column in self.columns.items():
            column[:size] = from_bytes(stored[name], column.dtype).reshape(column[:size].shape)

    def _new_column(self, name: str) -> np.ndarray:
        shape, dtype, fill = self.specs[name]
        # The system gives zeros their memory only when they are first written.
        return np.full((self.capacity, *shape), fill, dtype) if fill else np.zeros((self.capacity, *shape), dtype)
