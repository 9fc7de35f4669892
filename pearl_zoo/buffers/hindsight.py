"""Hindsight experience replay (Andrychowicz et al., 2017, arXiv:1707.01495), as a replay buffer."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from pearl_zoo.buffers.replay import Batch, ReplayBuffer
from pearl_zoo.envs.batch import EnvBatch
from pearl_zoo.envs.goals import GoalRules
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.state import from_bytes
from pearl_zoo.storage.values import to_data
from pearl_zoo.utils.capabilities import unless_overridden
from pearl_zoo.utils.descriptors import or_as_in_sb3

STRATEGIES = ("future", "final", "episode")
_MAX_WAITING_STEPS = 10_000  # a longer episode is stored in pieces
_COLUMNS = ("slots", "observations", "actions", "rewards", "next_observations", "terminated", "truncated")


class HerReplayBuffer(ReplayBuffer):
    """Samples most transitions as if a goal that their episode did reach had been the one desired.

    Of every `n_sampled_goal + 1` transitions, one keeps its real goal. An episode enters when it has ended, as
    neighbouring rows. With `copy_info_dict` the environment's `compute_reward` gets each step's info.
    """

    def __init__(
        self,
        buffer_size: int,
        observations: ObservationCodec,
        actions: ActionCodec,
        n_sampled_goal: int = 4,
        goal_selection_strategy: str = "future",
        copy_info_dict: bool = False,
    ) -> None:
        super().__init__(buffer_size, observations, actions)
        space = observations.space
        if not isinstance(space, spaces.Dict) or not {"achieved_goal", "desired_goal"} <= set(space.spaces):
            raise UsageError(f"HER needs a Dict observation with 'achieved_goal' and 'desired_goal', not {space}.")
        if space["achieved_goal"].shape != space["desired_goal"].shape:
            raise UsageError(f"HER needs 'achieved_goal' and 'desired_goal' of one shape, and they differ in {space}.")
        strategy = str(getattr(goal_selection_strategy, "name", goal_selection_strategy)).lower()  # SB3 has an enum
        if strategy not in STRATEGIES:
            raise UsageError(f"There is no goal_selection_strategy {strategy!r}. {suggest(strategy, STRATEGIES)}")
        if not isinstance(n_sampled_goal, int | np.integer) or n_sampled_goal < 0:
            raise UsageError(f"n_sampled_goal must be a whole number from 0 up, not {n_sampled_goal!r}.")
        self.n_sampled_goal, self.goal_selection_strategy = n_sampled_goal, strategy
        self._rules = GoalRules(space["desired_goal"])
        self._infos: dict[int, dict[str, Any]] | None = {} if copy_info_dict else None
        self._waiting: dict[int, list[Transitions]] = {}
        self._layout.update(steps_before=((), np.int32), steps_after=((), np.int32))

    def connect(self, get_envs: Callable[[], EnvBatch]) -> None:
        """Say where the environments are whose `compute_reward` judges the new goals."""
        self._rules.get_envs = get_envs

    def check_env(self) -> None:
        self._rules.check()

    takes_chunks = unless_overridden("add")  # whether one call may add many steps of each slot

    @or_as_in_sb3(lambda *args, **keywords: len(args) + len(keywords) > 1)
    def add(self, transitions: Transitions) -> None:
        for at, slot in enumerate(transitions.slots.tolist()):
            step = transitions.select(np.array([at]))
            succeeded = bool(step.terminated[0] and step.infos and step.infos[0].get("is_success"))
            step.infos = None if self._infos is None else copy.deepcopy(step.infos)
            if step.terminated[0]:
                goals = step.next_observations["achieved_goal"], step.next_observations["desired_goal"]
                self._rules.note_termination(step.observations["achieved_goal"], *goals, succeeded, step.infos or [{}])
            steps = self._waiting.setdefault(slot, [])
            steps.append(step)
            if step.terminated[0] or step.truncated[0] or len(steps) >= _MAX_WAITING_STEPS:
                self._store(self._waiting.pop(slot))

    def clear(self) -> None:
        super().clear()
        self._waiting.clear()

    def end_episodes(self) -> None:
        while self._waiting:
            self._store(self._waiting.popitem()[1])

    def read(self, rows: np.ndarray, rng: np.random.Generator, n_steps: int = 1, gamma: float = 1.0) -> Batch:
        batch = self._gather(rows, 1, gamma)
        count = len(rows) * self.n_sampled_goal // (self.n_sampled_goal + 1)
        if not count:
            return batch
        changed = slice(count)
        goals = self._next_observations(self._goal_rows(rows[changed], rng))["achieved_goal"]
        following = batch["next_observations"][changed]
        infos = [{} if self._infos is None else self._infos.get(row, {}) for row in rows[changed].tolist()]
        reached, ended = (following["achieved_goal"], following["desired_goal"]), batch["terminated"][changed]
        rewards, terminated = self._rules.judge(*reached, goals, ended, infos)
        if (falls := ended & terminated).any():  # without its penalty, a crash would be a cheap end to the costs
            rewards -= falls * self._rules.penalties(*reached, batch["rewards"][changed], infos)
        batch["observations"]["desired_goal"][changed] = following["desired_goal"] = goals
        batch["rewards"][changed], batch["terminated"][changed] = rewards, terminated
        batch["discounts"][changed] = gamma * ~terminated
        return batch

    def _goal_rows(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return for each row one of its episode, whose next observation gives the goal."""
        after = self._columns["steps_after"][rows]
        if self.goal_selection_strategy == "final":
            return (rows + after) % self.buffer_size
        before = 0
        if self.goal_selection_strategy == "episode":
            older_rows = (rows - (self.count - len(self))) % self.buffer_size  # the ring may have eaten its start
            before = np.minimum(self._columns["steps_before"][rows], older_rows)
        return (rows + rng.integers(-before, after + 1)) % self.buffer_size

    def _store(self, steps: list[Transitions]) -> None:
        for at, step in enumerate(steps):
            row = self.count % self.buffer_size
            super().add(step)
            self._columns["steps_before"][row], self._columns["steps_after"][row] = at, len(steps) - 1 - at
            if self._infos is not None:
                self._infos[row] = step.infos[0]
        super().end_episodes()

    def state_dict(self) -> dict[str, Any]:
        waiting = [step for steps in self._waiting.values() for step in steps]
        names = [*_COLUMNS, *(["next_masks"] if waiting and waiting[0].next_masks is not None else [])]
        return {
            **super().state_dict(),
            "waiting": {name: np.concatenate([getattr(s, name) for s in waiting]) for name in names if waiting},
            "waiting_infos": [to_data(step.infos[0]) if step.infos else {} for step in waiting],
            "infos": [[row, to_data(info)] for row, info in (self._infos or {}).items()],
            "success_terminates": self._rules.success_terminates,
            "success_tolerance": self._rules.tolerance,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._rules.success_terminates = bool(state["success_terminates"])
        self._rules.tolerance = float(state.get("success_tolerance", 0))
        if self._infos is not None:
            self._infos = {row: _with_arrays(info) for row, info in state["infos"]}
        self._waiting = {}
        if state["waiting"]:
            columns = dict(state["waiting"])
            for name in ("observations", "next_observations"):
                columns[name] = from_bytes(columns[name], self._tails.dtype)
            self.add(Transitions(**columns, infos=[_with_arrays(info) for info in state["waiting_infos"]]))


def _with_arrays(info: dict[str, Any]) -> dict[str, Any]:
    return {key: np.array(value) if isinstance(value, list) else value for key, value in info.items()}
