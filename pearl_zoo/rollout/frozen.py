"""A policy that acts without learning: in evaluation, and as an opponent."""

import numpy as np

from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.spaces.normalize import Normalizer


class SlotStates:
    """The recurrent state of each slot that a frozen policy plays, until that slot's episode ends."""

    def __init__(self) -> None:
        self.memories: dict[int, np.ndarray] = {}

    def act(
        self,
        runner: PolicyRunner,
        slots: np.ndarray,
        observations: np.ndarray,
        masks: np.ndarray | None,
        rng: np.random.Generator | None,
        outer: Normalizer | None = None,
    ) -> np.ndarray:
        return runner.act(observations, masks, rng, outer, self.memories, slots)

    def forget(self, slots: np.ndarray) -> None:
        for slot in slots.tolist():
            self.memories.pop(slot, None)
