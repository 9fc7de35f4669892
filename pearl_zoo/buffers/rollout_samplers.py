"""Minibatches of a rollout: shuffled steps, or for a policy with a memory, shuffled sequences of steps.

In a rollout of sequences, `observations` is `[sequences, steps, features]`, `resets` marks the steps that start an
episode, and `memory` is the state before each sequence. The other columns keep one row for each real step, and `picks`
gives its position in the sequences, so padding never reaches a loss.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pearl_zoo.buffers.storage import Batch
from pearl_zoo.models.states import Recall

_PER_SEQUENCE = ("observations", "resets", "memory")
_VALUES_AT_ONCE = 2**17  # small rollouts are shuffled for several epochs at once, up to this many numbers


@dataclass(frozen=True)
class SequenceCutter:
    """Cuts each slot's steps into sequences, each of which starts from the state that the memory had then."""

    n_features: int  # a stored observation has the memory's output after these
    recall: Recall
    length: Callable[[], int]

    def cut(self, rollout: Batch, slots: np.ndarray, done: np.ndarray) -> Batch:
        size, length, order = len(slots), self.length(), np.argsort(slots, kind="stable")
        steps = (np.arange(size) - slots[order].searchsorted(slots[order])) % length
        picks = (np.cumsum(steps == 0) - 1) * length + steps
        count = _padded_count(int(np.count_nonzero(steps == 0)), length, size)

        features, resets = np.zeros((count * length, self.n_features), np.float32), np.zeros(count * length, bool)
        features[picks] = rollout["observations"][order, : self.n_features]
        resets[picks] = np.roll(done[order], 1) & (steps > 0)
        return {
            **{name: column[order] for name, column in rollout.items() if name not in _PER_SEQUENCE},
            "observations": features.reshape(count, length, -1),
            "resets": resets.reshape(count, length),
            "memory": rollout["memory"][np.resize(order[steps == 0], count)],
            "picks": picks,
        }

    def with_next_memory(self, next_features: np.ndarray, rows: Batch, chosen: np.ndarray) -> np.ndarray:
        """Return what the networks read in the step after each chosen row, if its episode continues."""
        _, state = self.recall(rows["observations"][chosen, : self.n_features], rows["memory"][chosen])
        return self.recall(next_features, state)[0]


def minibatch_runs(rollout: Batch, size: int, epochs: int, rng: np.random.Generator) -> Iterator[tuple[int, Batch]]:
    """Yield the minibatches of all epochs in runs: a number of minibatches of one size, and their rows end to end."""
    return (_sequence_runs if "picks" in rollout else _step_runs)(rollout, size, epochs, rng)


def subsampled(rollout: Batch, stride: int) -> Batch:
    """Return one step in every `stride`."""
    whole = _PER_SEQUENCE if "picks" in rollout else ()
    return {name: column if name in whole else column[::stride] for name, column in rollout.items()}


def select_rows(columns: Batch, rows: slice | np.ndarray) -> Batch:
    if isinstance(rows, slice):
        return {name: column[rows] for name, column in columns.items()}
    # `take` is faster than indexing, but means something else on a tensor.
    return {name: x.take(rows, 0) if type(x) is np.ndarray else x[rows] for name, x in columns.items()}


def _step_runs(rollout: Batch, size: int, epochs: int, rng: np.random.Generator) -> Iterator[tuple[int, Batch]]:
    count = len(rollout["actions"])
    size = min(size, count)
    in_full_batches = count - count % size
    values = sum(math.prod(column.shape) for column in rollout.values())
    at_once = 1 if in_full_batches < count else max(1, _VALUES_AT_ONCE // values)
    for first in range(0, epochs, at_once):
        passes = min(at_once, epochs - first)
        order = np.concatenate([rng.permutation(count) if size < count else np.arange(count) for _ in range(passes)])
        yield passes * in_full_batches // size, select_rows(rollout, order[: passes * in_full_batches])
        if in_full_batches < count:
            yield 1, select_rows(rollout, order[in_full_batches:])


def _sequence_runs(rollout: Batch, size: int, epochs: int, rng: np.random.Generator) -> Iterator[tuple[int, Batch]]:
    count, length = rollout["resets"].shape
    sequences, steps = np.divmod(rollout["picks"], length)
    for _ in range(epochs):
        if size >= len(steps):
            yield 1, rollout
            continue
        order = np.argsort(rng.permutation(count)[sequences], kind="stable")
        for rows in np.split(order, range(size, len(order), size)):
            used, places = np.unique(sequences[rows], return_inverse=True)
            used = np.resize(used, _padded_count(len(used), length, len(rows)))
            batch = {name: column[used if name in _PER_SEQUENCE else rows] for name, column in rollout.items()}
            yield 1, {**batch, "picks": places * length + steps[rows]}


def _padded_count(sequences: int, length: int, rows: int) -> int:
    """Round a number of sequences that may vary up to a power of two, because each new shape is compiled."""
    return sequences if sequences * length == rows else 1 << (sequences - 1).bit_length()
