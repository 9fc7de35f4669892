"""A replay buffer whose observations are read on the GPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.buffers.replay import Batch, ReplayBuffer
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec


class DeviceReplayBuffer(ReplayBuffer):
    """Keeps a copy of the observations on `device`, so that each crosses once, however often it is drawn.

    Rows are still drawn, chained and saved on the host: a seed gives the same batches as on the CPU. If the copy
    would take over half of the device's free memory, batches come from the host as usual.
    """

    def __init__(
        self, buffer_size: int, observations: ObservationCodec, actions: ActionCodec, device: torch.device
    ) -> None:
        super().__init__(buffer_size, observations, actions)
        self._device = device
        self._copy: Tensor | None = None
        self._fits: bool | None = None
        self._copied = 0  # the count up to which the copy is current

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._copied = 0

    def read_on_device(
        self, rows: np.ndarray | None, size: int, rng: np.random.Generator, n_steps: int, gamma: float
    ) -> Batch:
        """Return what `read` does, or without `rows` what `sample` does, with the observations as tensors."""
        return self._gather(self._draw_rows(size, rng) if rows is None else rows, n_steps, gamma, self._device_pairs)

    def _device_pairs(self, rows: np.ndarray, ends: np.ndarray) -> tuple[Any, Any]:
        copy = self._current_copy()
        if copy is None:
            return self._observation_pairs(rows, ends)
        links = self._columns["links"][ends]
        observations, next_observations = copy[self._upload(np.stack([rows, np.maximum(links, 0)]))]
        (in_tails,) = (links < 0).nonzero()
        if len(in_tails):
            next_observations[self._upload(in_tails)] = self._upload(self._tails[~links[in_tails]])
        return observations, next_observations

    def _current_copy(self) -> Tensor | None:
        column = self._columns["observations"]
        if self._fits is None:
            self._fits = self._device.type != "cuda" or 2 * column.nbytes < torch.cuda.mem_get_info(self._device)[0]
            if self._fits:
                self._copy = torch.empty_like(torch.from_numpy(column), device=self._device)
        self._copied = max(self._copied, self.count - self.buffer_size)
        while self._copy is not None and self._copied < self.count:
            start = self._copied % self.buffer_size
            stop = min(start + self.count - self._copied, self.buffer_size)
            self._copy[start:stop].copy_(torch.from_numpy(column[start:stop]))
            self._copied += stop - start
        return self._copy

    def _upload(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self._device)
