"""Named columns in preallocated arrays, which hold the rows of every buffer, and a copy of one on the GPU."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from pearl_zoo.storage.state import from_bytes
from pearl_zoo.utils.arrays import suits_torch
from pearl_zoo.utils.memory import require_memory

Batch = dict[str, np.ndarray]


class Storage:
    """Columns of `capacity` rows, each a C-contiguous array that keeps its address.

    Declaring a column takes no memory, so an agent that is loaded only to act needs none. The buffer that owns the
    storage decides which rows are in use. `what` and `remedy` word the error for columns that do not fit in memory.
    """

    def __init__(self, capacity: int, what: str, remedy: str) -> None:
        self.capacity, self._what, self._remedy = capacity, what, remedy
        self._rows: dict[str, tuple[np.dtype, tuple[int, ...]]] = {}  # the dtype and shape of a row in each column
        self.columns: Batch = {}  # empty until `allocate`

    @property
    def nbytes(self) -> int:
        return self.capacity * sum(np.dtype(row).itemsize for row in self._rows.values())

    def declare(self, name: str, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        """Add a column of zeros. If the others are allocated, so is this one."""
        self._rows[name] = np.dtype(dtype), shape
        if self.columns:
            self.columns[name] = self._new_column(name)

    def allocate(self) -> None:
        """Allocate the columns, unless that is done. Refuse if they cannot fit in memory."""
        if not self.columns:
            require_memory(self.nbytes, self._what, self._remedy)
            self.columns.update({name: self._new_column(name) for name in self._rows})

    def write(self, rows: slice | np.ndarray, values: Mapping[str, np.ndarray]) -> None:
        columns = self.columns
        for name, value in values.items():
            columns[name][rows] = value

    def read(self, name: str, rows: np.ndarray) -> np.ndarray:
        return self.columns[name].take(rows, 0)

    def first(self, size: int) -> Batch:
        """Return views of the first `size` rows of every column."""
        return {name: column[:size] for name, column in self.columns.items()}

    def load(self, stored: Mapping[str, np.ndarray], size: int) -> None:
        """Fill the first `size` rows of every column from a file, where structured rows are stored as bytes."""
        self.allocate()
        for name, column in self.columns.items():
            column[:size] = from_bytes(stored[name], column.dtype).reshape(column[:size].shape)

    def _new_column(self, name: str) -> np.ndarray:
        dtype, shape = self._rows[name]
        # The system gives zeros their memory only when they are written.
        return np.zeros((self.capacity, *shape), dtype)


class DeviceMirror:
    """Uploads each row of a ring once, however often it is sampled.

    Rows are still sampled and saved on the host, so a seed gives the same batches as on the CPU.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._copy: Tensor | None = None
        self._fits: bool | None = None
        self._copied = 0  # the count up to which the copy is current

    def invalidate(self) -> None:
        self._copied = 0

    def synchronize(self, column: np.ndarray, count: int) -> Tensor | None:
        """Update and return the device's copy of a ring buffer's column after `count` insertions.

        Return None if torch does not support the dtype, or if the copy would need more than half of the free memory.
        """
        if self._fits is None:
            has_room = self._device.type != "cuda" or 2 * column.nbytes < torch.cuda.mem_get_info(self._device)[0]
            self._fits = has_room and suits_torch(column.dtype)
            if self._fits:
                self._copy = torch.empty_like(torch.from_numpy(column), device=self._device)
        self._copied = max(self._copied, count - len(column))
        while self._copy is not None and self._copied < count:
            start = self._copied % len(column)
            stop = min(start + count - self._copied, len(column))
            self._copy[start:stop].copy_(torch.from_numpy(column[start:stop]))
            self._copied += stop - start
        return self._copy

    def upload(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._device)
