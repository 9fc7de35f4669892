"""Reads minibatches on tensors, for updates that run in the native loop between two steps."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.buffers.samplers import read_steps


class RingSampler:
    """Gives the batches that `ReplayBuffer.read` would give, from a buffer that does not change."""

    def __init__(self, buffer: ReplayBuffer) -> None:
        self._arrays = [buffer.ring.tails.at_fixed_address(), *buffer.ring.columns.values()]
        self._tails = torch.from_numpy(self._arrays[0])
        self._ring = {name: torch.from_numpy(column) for name, column in buffer.ring.columns.items()}

    def read(self, rows: Tensor, n_recorded: Tensor, n_steps: int, gamma: float) -> dict[str, Tensor]:
        column, links = partial(self._column, n_recorded=n_recorded), partial(self._links, n_recorded=n_recorded)

        def outcomes(rows: Tensor) -> tuple[Tensor, Tensor]:
            return column("rewards", rows), column("terminated", rows)

        last_rows, batch = read_steps(rows, self._ring, column, links, outcomes, n_steps, gamma)
        batch["observations"] = column("observations", rows)
        batch["next_observations"] = column("next_observations", last_rows)
        return batch

    def _column(self, name: str, rows: Tensor, n_recorded: Tensor) -> Tensor:
        if name != "next_observations":
            return self._ring[name].index_select(0, rows)
        links = self._ring["links"].index_select(0, rows).long()
        in_ring = self._ring["observations"].index_select(0, links.clamp(min=0))
        return in_ring.where(_for_each_row(links >= 0, in_ring), self._tails.index_select(0, (-1 - links).clamp(min=0)))

    def _links(self, rows: Tensor, n_recorded: Tensor) -> Tensor:
        """Return the next row of each row's episode, or a negative number if it has none so far."""
        return self._ring["links"].index_select(0, rows).long()


class TensorSampler(RingSampler):
    """Gives the batches that `ReplayBuffer.read` would give if the steps recorded so far had been added to it.

    The loop does not write to the ring. It records a chunk of steps, one row for each slot in turn, and the buffer gets
    them all afterwards. Until then, the rows of the ring that they will occupy are read from the record instead.
    """

    def __init__(self, buffer: ReplayBuffer, recorded: Mapping[str, np.ndarray], n_slots: int) -> None:
        super().__init__(buffer)
        self._buffer, self._n_slots, self._size = buffer, n_slots, buffer.buffer_size
        self._recorded = {name: torch.from_numpy(column) for name, column in recorded.items()}
        self._time_limits_terminate = buffer.time_limits_terminate
        self._start = torch.zeros((), dtype=torch.int64)  # the row that the first recorded one will occupy
        self._is_mid_episode = torch.zeros(n_slots, dtype=torch.bool)  # for each slot, before the chunk

    def reads(self, buffer: ReplayBuffer) -> bool:
        """Whether it still has the addresses of this buffer's arrays."""
        arrays = [buffer.ring.tails.at_fixed_address(), *buffer.ring.columns.values()]
        return buffer is self._buffer and list(map(id, arrays)) == list(map(id, self._arrays))

    def begin(self, is_mid_episode: np.ndarray) -> None:
        self._start.numpy()[...], self._is_mid_episode.numpy()[:] = self._buffer.count % self._size, is_mid_episode

    def _column(self, name: str, rows: Tensor, n_recorded: Tensor) -> Tensor:
        old, positions = super()._column(name, rows, n_recorded), self._wrapped(rows - self._start)
        is_new = positions < n_recorded
        new = self._recorded_rows(name, positions.where(is_new, 0)).to(old.dtype)
        return new.where(_for_each_row(is_new, old), old)

    def _recorded_rows(self, name: str, positions: Tensor) -> Tensor:
        rows = self._recorded[name].index_select(0, positions)
        if name == "terminated" and self._time_limits_terminate:
            return rows | self._recorded["truncated"].index_select(0, positions)
        return rows

    def _links(self, rows: Tensor, n_recorded: Tensor) -> Tensor:
        n_slots, recorded = self._n_slots, self._recorded
        following = self._wrapped(rows + n_slots - self._start)  # the position in the record of the slot's next step
        is_recent, is_before_chunk = following < n_recorded + n_slots, following < n_slots
        own = (following - n_slots).clamp(min=0).where(is_recent, 0)
        has_ended = recorded["terminated"].index_select(0, own) | recorded["truncated"].index_select(0, own)
        was_mid_episode = self._is_mid_episode.index_select(0, following.where(is_before_chunk, 0))
        continues = was_mid_episode.where(is_before_chunk, ~has_ended) & (following < n_recorded)
        new = self._wrapped(rows + n_slots).where(continues, -1)
        return new.where(is_recent, super()._links(rows, n_recorded))

    def _wrapped(self, rows: Tensor) -> Tensor:
        """Return `rows % size` for rows that are less than one lap outside the ring."""
        return rows + self._size * ((rows < 0).long() - (rows >= self._size).long())


def _for_each_row(flags: Tensor, like: Tensor) -> Tensor:
    return flags.reshape(-1, *[1] * (like.ndim - 1))
