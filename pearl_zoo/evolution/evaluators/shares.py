"""A generation cut into shares for workers, and the worker that scores a function. It needs no torch."""

from dataclasses import dataclass

import numpy as np

from pearl_zoo.envs.functions import FunctionEnv
from pearl_zoo.evolution.noise import SeededMembers


@dataclass(frozen=True)
class Share:
    numbers: np.ndarray  # of its episodes or evaluations within the generation, rising
    owners: np.ndarray  # the member of each
    seeds: np.ndarray | None
    rows: np.ndarray | None  # the distinct members, unless they can be made from a seed

    def members(self, seeded: SeededMembers | None) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct members, and the row of each episode's."""
        distinct, positions = np.unique(self.owners, return_inverse=True)
        rows = self.rows if seeded is None else seeded[distinct]
        assert rows is not None
        return rows, positions


def deal(count: int, owners: np.ndarray, members: np.ndarray | None, seeds: list[int] | None = None) -> list[Share]:
    """Make up to `count` equal shares.

    Members are dealt like cards, since the elites and learners at the front tend to play the longest episodes.
    """
    order = np.argsort(owners % count, kind="stable")
    all_seeds = None if seeds is None else np.array(seeds)
    return [
        Share(
            numbers,
            owners[numbers],
            None if all_seeds is None else all_seeds[numbers],
            None if members is None else members[np.unique(owners[numbers])],
        )
        for numbers in map(np.sort, np.array_split(order, min(count, len(owners))))
    ]


class FunctionScorer:
    def __init__(self, task: FunctionEnv) -> None:
        self._task = task

    def score(self, seeded: SeededMembers | None, share: Share) -> np.ndarray:
        members, positions = share.members(seeded)
        return self._task.outcomes(self._task.repair(members)[positions])

    def close(self) -> None:
        self._task.close()
