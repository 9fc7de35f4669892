"""A policy that acts without learning: in evaluation, and as an opponent."""

from collections import defaultdict

import numpy as np

from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.models.states import EpisodeMemory
from pearl_zoo.spaces.normalize import Normalizer


class SlotStates:
    """The recurrent state of each slot that a frozen policy plays, until that slot's episode ends."""

    def __init__(self) -> None:
        self.memories: dict[int, EpisodeMemory] = defaultdict(EpisodeMemory)

    def act(
        self,
        runner: PolicyRunner,
        slots: np.ndarray,
        observations: np.ndarray,
        masks: np.ndarray | None,
        rng: np.random.Generator | None,
        outer: Normalizer | None = None,
    ) -> np.ndarray:
        memories = [self.memories[slot] for slot in slots.tolist()] if runner.has_memory else []
        return runner.act(observations, masks, rng, outer, memories)

    def forget(self, slots: np.ndarray) -> None:
        for slot in slots.tolist():
            self.memories.pop(slot, None)
