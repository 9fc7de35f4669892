"""A copy of a replay buffer's observations on the GPU."""

import numpy as np
import torch
from torch import Tensor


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
        """Return the copy of a ring that has taken `count` rows, or None if it needs over half of the free memory."""
        if self._fits is None:
            self._fits = self._device.type != "cuda" or 2 * column.nbytes < torch.cuda.mem_get_info(self._device)[0]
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
