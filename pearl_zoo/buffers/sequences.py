"""Buffers for a policy with a memory. Their batches hold windows of consecutive steps.

`observations` is `[windows, steps, ...]`, and `resets` marks the steps that start an episode. `picks` names the steps
that the other columns are about, so whatever pads a window never reaches a loss.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pearl_zoo.buffers.replay import Batch, ReplayBuffer
from pearl_zoo.buffers.rollout import Columns, RolloutBuffer
from pearl_zoo.models.states import Recall
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec

_OF_WINDOWS = ("observations", "resets", "memory")
_PICKS_IN_A_WINDOW = 8  # more would be cheaper, and more alike


class SequenceRolloutBuffer(RolloutBuffer):
    """Cuts each slot's steps into windows, each of which starts from the state that the memory had then."""

    def __init__(self, observations: ObservationCodec, recall: Recall, length: Callable[[], int]) -> None:
        super().__init__(observations.dtype)
        self._n_features, self._recall, self._length = observations.size, recall, length

    def take(self, size: int, *args: Any, **kwargs: Any) -> Columns:
        rollout, length = super().take(size, *args, **kwargs), self._length()
        assert self.finished is not None
        order = np.argsort(self.finished["slots"][:size], kind="stable")
        slots, is_done = (
            self.finished["slots"][order],
            (self.finished["terminated"] | self.finished["truncated"])[order],
        )
        steps = (np.arange(size) - slots.searchsorted(slots)) % length
        picks = (np.cumsum(steps == 0) - 1) * length + steps
        count = _few_sizes(int(np.count_nonzero(steps == 0)), length, size)

        features, resets = np.zeros((count * length, self._n_features), np.float32), np.zeros(count * length, bool)
        features[picks], resets[picks] = (
            rollout["observations"][order, : self._n_features],
            np.roll(is_done, 1) & (steps > 0),
        )
        return {
            **{name: column[order] for name, column in rollout.items() if name not in _OF_WINDOWS},
            "observations": features.reshape(count, length, -1),
            "resets": resets.reshape(count, length),
            "memory": rollout["memory"][np.resize(order[steps == 0], count)],
            "picks": picks,
        }

    def _next_inputs(self, rows: Columns, chosen: np.ndarray, features_of: Callable[..., np.ndarray]) -> np.ndarray:
        _, state = self._recall(rows["observations"][chosen, : self._n_features], rows["memory"][chosen])
        return self._recall(super()._next_inputs(rows, chosen, features_of), state)[0]

    @staticmethod
    def thinned(rollout: Columns, stride: int) -> Columns:
        return {name: column if name in _OF_WINDOWS else column[::stride] for name, column in rollout.items()}

    @staticmethod
    def minibatches(rollout: Columns, size: int, epochs: int, rng: np.random.Generator) -> Iterator[Columns]:
        """Go through the windows in a new order in each epoch, `size` steps at a time."""
        count, length = rollout["resets"].shape
        windows, steps = np.divmod(rollout["picks"], length)
        for _ in range(epochs):
            if size >= len(windows):
                yield rollout
                continue
            order = np.argsort(rng.permutation(count)[windows], kind="stable")
            for rows in np.split(order, range(size, len(order), size)):
                used, places = np.unique(windows[rows], return_inverse=True)
                used = np.resize(used, _few_sizes(len(used), length, len(rows)))
                batch = {name: column[used if name in _OF_WINDOWS else rows] for name, column in rollout.items()}
                yield {**batch, "picks": places * length + steps[rows]}

    @staticmethod
    def runs_of_minibatches(
        rollout: Columns, size: int, epochs: int, rng: np.random.Generator
    ) -> Iterator[tuple[int, Columns]]:
        return ((1, batch) for batch in SequenceRolloutBuffer.minibatches(rollout, size, epochs, rng))


def _few_sizes(windows: int, length: int, rows: int) -> int:
    """Round up a count of windows that may differ next time, as each new shape is compiled."""
    return windows if windows * length == rows else 1 << (windows - 1).bit_length()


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
