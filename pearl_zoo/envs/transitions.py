"""Steps that have been taken, as learners and buffers get them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import Step, joined_masks
from pearl_zoo.utils.arrays import is_tensor


@dataclass(slots=True)
class Transitions:
    """Steps that have been taken, one row each. A slot is an environment, or one agent in a game."""

    slots: np.ndarray
    observations: np.ndarray  # packed, not normalised
    actions: np.ndarray  # flat
    rewards: np.ndarray
    next_observations: np.ndarray  # at the end of an episode, its true last one
    terminated: np.ndarray
    truncated: np.ndarray
    masks: np.ndarray | None = None
    next_masks: np.ndarray | None = None
    infos: Any = None
    notes: dict[str, np.ndarray] = field(default_factory=dict)  # what `explore` wanted back
    states: np.ndarray | None = None  # features for a centralised critic
    next_states: np.ndarray | None = None
    steps: int = 1  # of the batch of environments; each has the same number of rows

    @classmethod
    def of(
        cls,
        slots: np.ndarray,
        observations: np.ndarray,
        actions: np.ndarray,
        masks: np.ndarray | None,
        step: Step,
        notes: dict[str, np.ndarray] | None = None,
    ) -> "Transitions":
        outcome = step.rewards, step.observations, step.terminated.copy(), step.truncated.copy()
        return cls(slots, observations, actions, *outcome, masks, step.masks, step.infos, notes or {})

    @classmethod
    def joined(cls, parts: Sequence["Transitions"]) -> "Transitions":
        """Concatenate the rows, without their notes and states."""
        names = "slots", "observations", "actions", "rewards", "next_observations", "terminated", "truncated"
        columns: list[Any] = [np.concatenate([getattr(part, name) for part in parts]) for name in names]
        joined = cls(*columns)
        joined.masks = joined_masks([part.masks for part in parts], map(len, parts))
        joined.next_masks = joined_masks([part.next_masks for part in parts], map(len, parts))
        joined.infos = [info for part in parts for info in part.infos]
        return joined

    def __len__(self) -> int:
        return len(self.slots)

    def select(self, rows: np.ndarray) -> "Transitions":
        def pick(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: part[rows] for name, part in value.items()}
            if isinstance(value, np.ndarray) or is_tensor(value):
                return value[rows]
            return None if value is None else [value[row] for row in rows]

        return Transitions(*(pick(getattr(self, column.name)) for column in fields(self)[:-1]))
