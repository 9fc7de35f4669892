"""Earlier selves to play against, so that self-play does not forget how to beat what it once was."""

import copy
from typing import Any

import numpy as np

from pearl_zoo.agent import Agent
from pearl_zoo.signals.explorers import with_random_actions
from pearl_zoo.storage.state import capture, restore


class Snapshot:
    def __init__(self, learner: Agent) -> None:
        self._learner = learner
        self.actor, self.normalizer = copy.deepcopy(learner.policy.actor), copy.deepcopy(learner.normalizer)
        self.epsilon = 0.0
        self._act = learner.compile(self._earlier_self)

    def act(self, packed: np.ndarray, masks: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        features = self._learner.observation_codec.features(packed)
        features = features if self.normalizer is None else self.normalizer(features)
        actions = self._act(features, masks, self.actor.draw_noise(rng, len(packed)))
        if self.epsilon:
            actions = with_random_actions(self._learner, actions, masks, self.epsilon, rng)
        return self._learner.action_codec.to_env(actions)

    def _earlier_self(self, *inputs: Any) -> Any:
        return self.actor(*inputs)

    def load(self, actor: Any, normalizer: Any, epsilon: float) -> None:
        self.epsilon = float(epsilon)
        restore(self.actor, actor)
        restore(self.normalizer, normalizer)


class Pool:
    """The first self stays for good, as the rival that tries everything. The others are the latest."""

    def __init__(self, learner: Agent, size: int) -> None:
        self.snapshots: list[Snapshot] = []
        self._learner, self._size = learner, size
        self._additions = 0
        self._steps_since_addition = 0

    def advance(self, steps: int, interval: int) -> None:
        self._steps_since_addition += steps
        if not self._size or (self.snapshots and (self._steps_since_addition < interval or self._size == 1)):
            return
        learner = self._learner
        if len(self.snapshots) < self._size:
            self.snapshots.append(place := Snapshot(learner))
        else:
            place = self.snapshots[1 + (self._additions - 1) % (self._size - 1)]
        # A Q-network has no spread of its own, so it explores as it did at the time.
        place.load(capture(learner.policy.actor), capture(learner.normalizer), getattr(learner, "exploration_rate", 0))
        self._additions += 1
        self._steps_since_addition = 0

    def state_dict(self) -> dict[str, Any]:
        return {
            "snapshots": [[snapshot.actor, snapshot.normalizer, snapshot.epsilon] for snapshot in self.snapshots],
            "additions": self._additions,
            "steps": self._steps_since_addition,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.snapshots = [Snapshot(self._learner) for _ in state["snapshots"][: self._size]]
        for snapshot, stored in zip(self.snapshots, state["snapshots"], strict=False):
            snapshot.load(*stored)
        self._additions, self._steps_since_addition = int(state["additions"]), int(state["steps"])
