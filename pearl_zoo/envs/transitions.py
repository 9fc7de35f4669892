"""The endless run of episodes that a step-by-step learner trains on, and what it takes to resume it."""

from collections import deque
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.utils.arrays import is_tensor, on_host

MAX_REPLAYED_STEPS = 100_000  # an episode that never ends must not fill the memory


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

    @classmethod
    def of(
        cls, slots: np.ndarray, observations: np.ndarray, actions: np.ndarray, masks: np.ndarray | None, step: Step
    ) -> "Transitions":
        outcome = step.rewards, step.observations, step.terminated, step.truncated
        return cls(slots, observations, actions, *outcome, masks, step.masks, step.infos)

    def __len__(self) -> int:
        return len(self.slots)

    def select(self, rows: np.ndarray) -> "Transitions":
        def pick(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: part[rows] for name, part in value.items()}
            if isinstance(value, np.ndarray) or is_tensor(value):
                return value[rows]
            return None if value is None else [value[row] for row in rows]

        return Transitions(*(pick(getattr(self, column.name)) for column in fields(self)))


class Stream:
    """Steps a batch, counts its episodes, and keeps the seed and the actions of those in progress."""

    def __init__(self, envs: EnvBatch, rng: np.random.Generator) -> None:
        self.envs = envs
        self.slots = np.arange(envs.n_envs)
        self._rng = rng
        self._resets_seen = -1
        self._seeds = [0] * envs.n_envs
        self._returns = np.zeros(envs.n_envs)
        self._steps = 0
        self._starts = np.zeros(envs.n_envs, np.int64)  # the count of steps before each episode
        self._actions: deque[np.ndarray] = deque(maxlen=MAX_REPLAYED_STEPS)

    @property
    def is_running(self) -> bool:
        """False before the first reset, and once someone else has reset the environments."""
        return self._resets_seen == self.envs.resets

    def restart(self) -> None:
        self.envs.reset([self._draw_seed(row) for row in range(self.envs.n_envs)])
        self._resets_seen = self.envs.resets
        self._returns, self._starts[:] = np.zeros_like(self._returns), self._steps
        self._actions.clear()

    def step(self, actions: np.ndarray) -> tuple[Step, list[Episode]]:
        # An environment may change the array that it is given.
        given = actions.copy() if self.envs.seeds_each_episode else None
        step = self.envs.step(actions, self._draw_seed)
        if given is not None:
            self._actions.append(given)
        self._returns = self._returns + step.rewards
        self._steps += 1
        if step.valid is not None:  # the other environments have spent it on a reset
            self._starts += 1
            self._starts[step.valid] -= 1
        if not step.ended:
            return step, []
        episodes = []
        for row in step.ended:
            length = self._steps - self._starts.item(row)
            episodes.append(Episode.ending_with(step.infos[row], self._returns.item(row), length))
            self._returns[row], self._starts[row] = 0, self._steps
        for _ in range(len(self._actions) - (self._steps - min(self._starts.tolist()))):
            self._actions.popleft()
        return step, episodes

    def snapshot(self) -> dict[str, Any] | None:
        if not self.is_running:
            return None
        return {
            "seeds": list(self._seeds),
            "returns": self._returns,
            "lengths": self._steps - self._starts,
            "actions": np.array(self._actions),
            "observations": on_host(self.envs.observations),
            "masks": self.envs.masks,
            "resetting": self.envs.resetting,
        }

    def resume(self, snapshot: dict[str, Any], *, replay: bool) -> str | None:
        """Go on with the episodes of a snapshot, or return why that cannot be done.

        With `replay` each is played again from its seed. Without, the environments must still be in them.
        """
        envs, lengths, actions = self.envs, snapshot["lengths"], snapshot["actions"]
        if len(lengths) != envs.n_envs:
            return f"they ran in {len(lengths)} environment(s), and now there are {envs.n_envs}"
        observations = np.frombuffer(snapshot["observations"].tobytes(), envs.codec.dtype)
        if observations.size != envs.n_envs * np.prod(envs.codec.shape, dtype=int):
            return "the observations have another dtype now"
        observations = observations.reshape(envs.n_envs, *envs.codec.shape).copy()
        if replay:
            if not envs.seeds_each_episode or len(actions) < lengths.max():
                return f"they ran in a vector environment, or for more than {MAX_REPLAYED_STEPS:,} steps"
            if not self._replays_to(observations, snapshot):
                return f"{envs.name} did not repeat them from the same seeds and actions"
        envs.observations, envs.masks, envs.resetting = observations, snapshot["masks"], snapshot.get("resetting")
        self._resets_seen, self._seeds = envs.resets, list(snapshot["seeds"])
        self._returns, self._starts = snapshot["returns"], self._steps - lengths
        self._actions = deque(actions, maxlen=MAX_REPLAYED_STEPS)
        return None

    def _replays_to(self, expected: np.ndarray, snapshot: dict[str, Any]) -> bool:
        self.envs.reset(snapshot["seeds"])
        reached = self.envs.observations
        for steps_left in range(int(snapshot["lengths"].max()), 0, -1):
            rows = np.flatnonzero(snapshot["lengths"] >= steps_left)
            try:
                step = self.envs.step_some(rows, snapshot["actions"][-steps_left][rows])
            except Exception:  # in an episode that has gone another way, it may refuse the action in any manner
                return False
            if step.ended:
                return False
            reached[rows] = step.observations
        return reached.tobytes() == expected.tobytes()

    def _draw_seed(self, row: int) -> int:
        self._seeds[row] = int(self._rng.integers(2**31))
        return self._seeds[row]
