"""The observations of a replay buffer that no row starts with, such as the last one of each episode."""

import numpy as np

from pearl_zoo.utils.memory import require_memory


class Tails:
    """A pool of observations that grows on demand. `free` lists the indices in `rows` that are not in use."""

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype, buffer_size: int) -> None:
        self.rows, self.free = np.zeros((0, *shape), dtype), list[int]()
        self._buffer_size, self._row_bytes = buffer_size, np.dtype((dtype, shape)).itemsize
        self._space = self.rows.copy()  # see `at_fixed_address`

    def clear(self) -> None:
        self.rows, self.free = self.rows[:0].copy(), []

    def take(self) -> int:
        """Return the index of a row that was free."""
        if not self.free:
            self._grow()
        return self.free.pop()

    def at_fixed_address(self) -> np.ndarray:
        """Return an array that starts with the rows. It is replaced only when they have grown many times over."""
        if (rows := self.rows).base is not self._space:
            room = max(len(rows), min(self._buffer_size, max(8 * len(rows), 2**22 // self._row_bytes)))
            self._space = np.zeros((room, *rows.shape[1:]), rows.dtype)  # unused rows take no memory
            self._space[: len(rows)], self.rows = rows, self._space[: len(rows)]
        return self._space

    def _grow(self) -> None:
        """Add a quarter, up to one tail for each row of the buffer, which episodes of one step need."""
        old, *shape = self.rows.shape
        new = old + max(1, min(old // 4 + 4, self._buffer_size - old))
        require_memory(
            (new - old) * self._row_bytes,
            f"Keeping the last observations of {new - old:,} more episodes in the replay buffer",
            "Lower buffer_size: episodes this short take up to twice the usual memory.",
        )
        self.free = list(range(new - 1, old - 1, -1))
        if self.rows.base is self._space and new <= len(self._space):
            self.rows = self._space[:new]
            return
        try:
            self.rows.resize((new, *shape))  # in place, since a copy would need the memory twice
        except ValueError:  # something else refers to the array
            self.rows = np.concatenate([self.rows, np.zeros((new - old, *shape), self.rows.dtype)])
