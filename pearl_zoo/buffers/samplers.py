"""The stages of sampling from a replay buffer, each of which works with any choice for the others.

1. Choose rows: `uniform_rows` or `PrioritizedSampler`, or `Windows.pick` for several rows of each sequence.
2. Follow each row for n steps: `read_steps`. It asks a function for the rewards, which HER replaces.
3. Read the observations: those before and after each transition, or its window in `Windows`.
"""

from collections.abc import Callable, Container
from typing import Any

import numpy as np
import torch

from pearl_zoo.buffers.ring import TransitionRing
from pearl_zoo.buffers.storage import Batch
from pearl_zoo.errors import UsageError
from pearl_zoo.utils.memory import require_memory

Outcomes = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # rows -> their rewards and `terminated` flags
_BLOCK = 128


def require_minibatch(batch_size: int, n_features: int) -> None:
    """Refuse a minibatch whose observations and next observations, stored and as features, cannot fit in memory."""
    require_memory(batch_size * (16 * n_features + 64), f"A minibatch of {batch_size:,}", "Lower batch_size.")


def uniform_rows(n_rows: int, size: int, rng: np.random.Generator) -> np.ndarray:
    if not n_rows:
        raise UsageError("The replay buffer is empty. Add transitions before you sample.")
    return (rng.random(size) * n_rows).astype(np.int64)  # `integers` is slow to start


class PrioritizedSampler:
    """Proportional prioritised replay (Schaul et al., 2016, arXiv:1511.05952). It takes no memory until it is used.

    It is a sum tree with two levels, which suits NumPy: it draws a block by its total, and then a row in it.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._values, self._totals = np.zeros((0, _BLOCK)), np.zeros(0)
        self._highest, self.count = 1.0, 0  # the ring's count at the last draw

    def sample(self, count: int, size: int, rng: np.random.Generator, beta: float) -> tuple[np.ndarray, np.ndarray]:
        """Sample rows after `count` insertions. Also return importance-sampling weights, scaled to a maximum of 1."""
        if not count:
            raise UsageError("The replay buffer is empty. Add transitions before you sample.")
        self._admit(count)
        block_ends = self._totals.cumsum()
        blocks = block_ends.searchsorted((1 - rng.random(size)) * block_ends[-1])
        row_ends = self._values[blocks].cumsum(1)
        offsets = (row_ends < (1 - rng.random((size, 1))) * row_ends[:, -1:]).sum(1)
        weights = self._values[blocks, offsets] ** -beta
        return blocks * _BLOCK + offsets, (weights / weights.max()).astype(np.float32)

    def update(self, rows: np.ndarray, td_errors: np.ndarray, alpha: float) -> None:
        priorities = (np.abs(td_errors, dtype=np.float64) + 1e-6) ** alpha
        self._highest = max(self._highest, float(priorities.max()))
        self._set(rows, priorities)

    def _admit(self, count: int) -> None:
        """Give the rows added since the last call the highest priority so far, so that they are soon replayed."""
        if count < self.count:  # the priorities are those of a buffer that has been emptied since
            self._values, self._totals, self.count = self._values[:0], self._totals[:0], 0
        rows = np.arange(max(self.count, count - self._capacity), count) % self._capacity
        self.count = count
        missing = -(-min(count, self._capacity) // _BLOCK) - len(self._totals)
        if missing > 0:
            self._values = np.pad(self._values, ((0, missing + len(self._totals) // 4), (0, 0)))
            self._totals = self._values.sum(1)
        self._set(rows, self._highest)

    def _set(self, rows: np.ndarray, priorities: np.ndarray | float) -> None:
        blocks = rows // _BLOCK
        self._values[blocks, rows % _BLOCK] = priorities
        if len(blocks) > len(self._totals):
            blocks = np.unique(blocks)
        self._totals[blocks] = self._values[blocks].sum(1)  # summed afresh, so that no rounding error builds up

    def state_dict(self) -> dict[str, Any]:
        return {"values": self._values, "highest": self._highest, "count": self.count}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._values = np.array(state["values"], np.float64).reshape(-1, _BLOCK)
        self._totals = self._values.sum(1)
        self._highest, self.count = float(state["highest"]), int(state["count"])


def read_steps(
    rows: Any,
    names: Container[str],
    column: Callable[[str, Any], Any],
    links: Callable[[Any], Any],
    outcomes: Callable[[Any], tuple[Any, Any]],
    n_steps: int,
    gamma: float,
) -> tuple[Any, dict[str, Any]]:
    """Return the last row of each n-step transition, and a batch that has everything except the observations.

    The rows may be an array or a tensor. `column(name, rows)` reads one of the ring's columns, which have these
    `names`. `links` gives the next row of each row, or a negative number.
    """
    last_rows, batch = _n_step_sums(rows, links, outcomes, n_steps, gamma)
    if "costs" in names:
        _, sums = _n_step_sums(rows, links, lambda at: (column("costs", at), column("terminated", at)), n_steps, gamma)
        batch["costs"] = sums["rewards"]
    batch["actions"] = column("actions", rows)
    if "next_masks" in names:
        batch["next_masks"] = column("next_masks", last_rows)
    if "masks" in names:
        batch["masks"] = column("masks", rows)
    return last_rows, batch


def _n_step_sums(
    rows: Any, links: Callable[[Any], Any], outcomes: Callable[[Any], tuple[Any, Any]], n_steps: int, gamma: float
) -> tuple[Any, dict[str, Any]]:
    """Follow each row for `n_steps` steps, or until its episode terminates or has no further row.

    Return the last rows, and the discounted sums of `rewards` with `terminated` and the `discounts` of the next value.
    """
    rewards, terminated = outcomes(rows)
    last_rows = rows
    where: Any = np.where if isinstance(rows, np.ndarray) else torch.where
    discounts: Any = np.float32(gamma) if isinstance(rows, np.ndarray) else torch.full(rows.shape, gamma)
    for _ in range(n_steps - 1):
        following = links(last_rows)
        continues = (following >= 0) & ~terminated
        last_rows = where(continues, following, last_rows)
        later_rewards, terminated = outcomes(last_rows)
        weights = continues * discounts
        rewards = rewards + (weights if rewards.ndim == 1 else weights[:, None]) * later_rewards  # a team has columns
        discounts = where(continues, discounts * gamma, discounts)
    return last_rows, {"rewards": rewards, "terminated": terminated, "discounts": ~terminated * discounts}


class Windows:
    """The sequences around some rows, for a memory that burns in from a zero state (Kapturowski et al., 2019).

    Each episode is cut into segments of `length` steps from its start. A window holds the segment of its anchor row,
    the `burn_in` steps before it, and the further steps that n-step returns need. `rows` is `[windows, steps]`. Only
    the steps from `first` to before `stop` exist, and the padding around them never reaches a loss.
    """

    def __init__(self, ring: TransitionRing, anchors: np.ndarray, length: int, burn_in: int, n_steps: int) -> None:
        self._ring, self._length, self._burn_in, self._n_steps = ring, length, burn_in, n_steps
        columns, earlier, later = ring.columns, [anchors], [anchors]
        for _ in range(burn_in + length - 1):
            earlier.append(columns["previous"][earlier[-1]])
        for _ in range(length + n_steps - 2):
            later.append(columns["links"].take(later[-1], mode="clip"))
        before, after = np.stack(earlier, 1), np.stack(later, 1)
        # A row that has been overwritten is younger than the one that leads back to it.
        ages = (ring.count - 1 - before) % ring.capacity
        is_older = np.logical_and.accumulate(np.diff(ages) > 0, 1)
        trail = np.hstack([before[:, :0:-1], after])
        exists = np.hstack([is_older[:, ::-1], np.logical_and.accumulate(after >= 0, 1)])

        offsets = columns["positions"][anchors] % length
        places = (length - 1 - offsets)[:, None] + np.arange(burn_in + length + n_steps - 1)
        exists = np.take_along_axis(exists, places, 1)
        self.rows = np.where(exists, np.take_along_axis(trail, places, 1), anchors[:, None])
        self.first, self.stop = exists.argmax(1), exists.shape[1] - exists[:, ::-1].argmax(1)
        self.anchor_steps = burn_in + offsets

    def pick(self, windows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a uniform step from the segment of each of these windows."""
        low = np.maximum(self.first, self._burn_in)[windows]
        high = np.minimum(self.stop, self._burn_in + self._length)[windows]
        return low + (rng.random(len(windows)) * (high - low)).astype(np.int64)

    def flat_index(self, windows: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Return where these steps lie once the windows, without their burn-in, are laid end to end."""
        return windows * (self._length + self._n_steps) + steps - self._burn_in

    def read(self, picks: np.ndarray, rows: np.ndarray, last_rows: np.ndarray) -> Batch:
        """Return the windows' observations, for the transitions from `rows` to `last_rows`, which lie at `picks`."""
        ring, padded = self._ring, np.pad(self.rows, ((0, 0), (0, 1)), "edge")
        flat, everyone, positions = ring.observations(padded.ravel()), np.arange(len(padded)), ring.columns["positions"]
        observations = flat.reshape(*padded.shape, *flat.shape[1:])
        observations[everyone, self.stop] = ring.next_observations(padded[everyone, self.stop - 1])
        return {
            "observations": observations,
            "resets": np.arange(padded.shape[1]) == self.first[:, None],
            "picks": picks,
            "next_picks": picks + 1 + positions[last_rows] - positions[rows],
        }
