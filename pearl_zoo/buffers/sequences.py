"""Buffers for a policy with a memory. Their batches hold windows of consecutive steps.

`observations` is `[windows, steps, ...]`, and `resets` marks the steps that start an episode. `picks` names the steps
that the other columns are about, so whatever pads a window never reaches a loss.
"""

import numpy as np

from pearl_zoo.buffers.replay import Batch, ReplayBuffer
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec

_PICKS_IN_A_WINDOW = 8  # more would be cheaper, and more alike


class SequenceReplayBuffer(ReplayBuffer):
    """Replays windows with a burn-in from an empty memory (Kapturowski et al., 2019).

    Each episode is cut into pieces of `length` steps from its start, so the first piece has all that came before it.
    """

    def __init__(self, buffer_size: int, observations: ObservationCodec, actions: ActionCodec) -> None:
        super().__init__(buffer_size, observations, actions)
        self._layout |= {"previous": self._layout["links"], "positions": ((), np.int64)}  # in the episode

    def _link(self, row: int, slot: int, observation: np.ndarray) -> int:
        columns, before = self._columns, self._latest.get(slot, row) % self.buffer_size
        tail = super()._link(row, slot, observation)
        goes_on = columns["links"][before] == row
        columns["previous"][row] = before if goes_on else row
        columns["positions"][row] = columns["positions"][before] + 1 if goes_on else 0
        return tail

    def sample_windows(
        self, count: int, size: int, rng: np.random.Generator, n_steps: int, gamma: float, length: int, burn_in: int
    ) -> Batch:
        """Draw `count` batches of `size` transitions, end to end. Every transition is as likely as any other."""
        rows, windows = self.draw_windows(count, size, rng, length, burn_in, n_steps)
        batch = self._gather(rows, n_steps, gamma, lambda rows, ends: (None, None))
        del batch["next_observations"]
        return {**batch, **windows}

    def draw_windows(
        self, count: int, size: int, rng: np.random.Generator, length: int, burn_in: int, n_steps: int = 1
    ) -> tuple[np.ndarray, Batch]:
        """Return the rows that were picked, and their windows."""
        each = -(-size // min(_PICKS_IN_A_WINDOW, length))
        rows, is_real = self._windows_around(self._draw_rows(count * each, rng), length, burn_in, n_steps)
        first, stop = is_real.argmax(1), is_real.shape[1] - is_real[:, ::-1].argmax(1)
        observations, everyone = self._columns["observations"][np.pad(rows, ((0, 0), (0, 1)))], np.arange(len(rows))
        observations[everyone, stop] = self._next_observations(rows[everyone, stop - 1])

        places = np.tile(np.arange(size) % each, count)
        owners = places + np.arange(count).repeat(size) * each
        low, high = np.maximum(first, burn_in)[owners], np.minimum(stop, burn_in + length)[owners]
        steps = low + (rng.random(len(owners)) * (high - low)).astype(np.int64)
        origins = places * (length + n_steps) - burn_in
        return rows[owners, steps], {
            "observations": observations,
            "resets": np.arange(observations.shape[1]) == first[:, None],
            "picks": origins + steps,
            "next_picks": origins + np.minimum(steps + n_steps, stop[owners]),
        }

    def _windows_around(self, drawn: np.ndarray, length: int, burn_in: int, n_steps: int) -> tuple[np.ndarray, ...]:
        """Return the rows of each drawn row's piece, with those before and after it, and which of them exist."""
        columns, offsets = self._columns, self._columns["positions"][drawn] % length
        earlier, later = [drawn], [drawn]
        for _ in range(burn_in + length - 1):
            earlier.append(columns["previous"][earlier[-1]])
        for _ in range(length + n_steps - 2):
            later.append(columns["links"].take(later[-1], mode="clip"))
        before, after = np.stack(earlier, 1), np.stack(later, 1)
        # A row that has been overwritten is younger than the one that leads back to it.
        goes_back = np.logical_and.accumulate(np.diff((self.count - 1 - before) % self.buffer_size) > 0, 1)
        trail = np.hstack([before[:, :0:-1], after])
        exists = np.hstack([goes_back[:, ::-1], np.logical_and.accumulate(after >= 0, 1)])
        places = (length - 1 - offsets)[:, None] + np.arange(burn_in + length + n_steps - 1)
        is_real = np.take_along_axis(exists, places, 1)
        return np.where(is_real, np.take_along_axis(trail, places, 1), drawn[:, None]), is_real
