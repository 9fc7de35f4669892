"""Steps that have been taken, as learners and buffers get them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import Step
from pearl_zoo.utils.arrays import is_tensor


@dataclass(slots=True)
class Transitions:
    """Steps that have been taken, one row each. A slot is an environment, or one agent's seat in one."""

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
        cls, slots: np.ndarray, observations: np.ndarray, actions: np.ndarray, masks: np.ndarray | None, step: Step
    ) -> "Transitions":
        outcome = step.rewards, step.observations, step.terminated, step.truncated
        return cls(slots, observations, actions, *outcome, masks, step.masks, step.infos)

    @classmethod
    def joined(cls, parts: Sequence["Transitions"]) -> "Transitions":
        """Lay the rows end to end, without their notes."""
        columns: dict[str, Any] = {"infos": [info for part in parts for info in part.infos], "notes": {}, "steps": 1}
        for name in {column.name for column in fields(cls)} - columns.keys():
            values = [getattr(part, name) for part in parts]
            sample = next((value for value in values if value is not None), None)
            if sample is not None:  # only masks can be missing in some parts, where all was then allowed
                for position in (position for position, value in enumerate(values) if value is None):
                    values[position] = np.ones((len(parts[position]), sample.shape[1]), bool)
                columns[name] = np.concatenate(values)
        return cls(**columns)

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
