"""Earlier selves to play against, so that self-play does not forget how to beat what it once was."""

import copy
from typing import Any

from pearl_zoo.models import Policy
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.storage.state import capture, restore


class OpponentPool:
    """The first self stays for good, as the rival that tries everything. The others are the latest."""

    def __init__(self, learner: PolicyRunner, size: int) -> None:
        self.rivals: list[PolicyRunner] = []
        self._learner, self._size = learner, size
        self._additions = 0
        self._steps_since_addition = 0

    def advance(self, steps: int, interval: int) -> None:
        self._steps_since_addition += steps
        if not self._size or (self.rivals and (self._steps_since_addition < interval or self._size == 1)):
            return
        if len(self.rivals) < self._size:
            self.rivals.append(rival := self._new_rival())
        else:
            rival = self.rivals[1 + (self._additions - 1) % (self._size - 1)]
        _load(rival, *capture(_state(self._learner)))
        self._additions += 1
        self._steps_since_addition = 0

    def _new_rival(self) -> PolicyRunner:
        own = self._learner
        rival = PolicyRunner(own.observation_codec, own.action_codec, copy.deepcopy(own.normalizer), own.engine)
        rival.policy, rival.forward.name = Policy(copy.deepcopy(own.policy.actor)), "earlier_self"
        return rival

    def state_dict(self) -> dict[str, Any]:
        snapshots = [_state(rival) for rival in self.rivals]
        return {"snapshots": snapshots, "additions": self._additions, "steps": self._steps_since_addition}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rivals = [self._new_rival() for _ in state["snapshots"][: self._size]]
        for rival, stored in zip(self.rivals, state["snapshots"], strict=False):
            _load(rival, *stored)
        self._additions, self._steps_since_addition = int(state["additions"]), int(state["steps"])


def _state(runner: PolicyRunner) -> list[Any]:
    return [runner.policy.actor, runner.normalizer, 0.0 if runner.epsilon is None else runner.epsilon()]


def _load(rival: PolicyRunner, actor: Any, normalizer: Any, epsilon: float) -> None:
    """A Q-network goes on exploring as it did at the time."""
    restore(rival.policy.actor, actor)
    restore(rival.normalizer, normalizer)
    chance = float(epsilon)
    rival.epsilon = (lambda: chance) if chance else None
