"""Many steps in a row, kept in plain lists and handed to the learner as one set of transitions."""

import functools
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from pearl_zoo.agent.action_plan import ActionPlan
from pearl_zoo.envs.batch import Step
from pearl_zoo.envs.transitions import Transitions

_SECONDS = 0.05  # signals and progress bars wait for the end of a stretch


class Pace:
    """Finds how many steps fit into a stretch. No result depends on that, so the clock may decide it."""

    def __init__(self) -> None:
        self.steps, self._started = 2, 0.0

    def start(self) -> None:
        self._started = time.perf_counter()

    def stop(self, steps: int) -> None:
        fitting = int(steps * _SECONDS / (time.perf_counter() - self._started + 1e-9))
        self.steps = max(1, min(fitting, 8 * self.steps))


class Stretch:
    def __init__(self, behaviour: ActionPlan, slots: np.ndarray) -> None:
        self._behaviour, self._slots = behaviour, slots
        self.moves: list[tuple[Any, ...]] = []  # observations, features, what `act` gave, and the next observations
        self.rewards: list[float] = []
        self.infos: list[Any] = []
        self._events: list[tuple[int, np.ndarray | None, Step]] = []

    def add_event(self, masks: np.ndarray | None, step: Step) -> None:
        """Keep a step that had masks or the end of an episode, before its move is added."""
        self._events.append((len(self.rewards), masks, step))
        self.rewards += step.rewards.tolist()
        self.infos += step.infos

    def transitions(self) -> Transitions:
        observations, features, results, following = zip(*self.moves, strict=True)
        packed, steps, width = _joined(observations), len(self.moves), len(self._slots)
        if self._behaviour.with_log_probs:
            actions, notes = self._behaviour.split([*map(_joined, zip(*results, strict=True))], _joined(features))
        else:
            actions, notes = _joined(results), {}
        terminated, truncated = np.zeros(len(packed), bool), np.zeros(len(packed), bool)
        outcome = np.array(self.rewards), _joined(following), terminated, truncated
        transitions = Transitions(slots_of(steps, width), packed, actions, *outcome, None, None, self.infos, notes)
        transitions.steps = steps
        for start, masks, step in (event for event in self._events if event[0] < len(packed)):
            rows = slice(start, start + width)
            terminated[rows], truncated[rows] = step.terminated, step.truncated
            for name, given in (("masks", masks), ("next_masks", step.masks)):
                if given is not None:
                    if getattr(transitions, name) is None:  # where an environment gave none, all was allowed
                        setattr(transitions, name, np.ones((len(packed), given.shape[1]), bool))
                    getattr(transitions, name)[rows] = given
        return transitions


@functools.lru_cache(maxsize=16)
def slots_of(steps: int, width: int) -> np.ndarray:
    slots = np.arange(steps * width) % width
    slots.flags.writeable = False
    return slots


def _joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
