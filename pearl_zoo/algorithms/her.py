"""Hindsight experience replay (Andrychowicz et al., 2017, arXiv:1707.01495), for any off-policy algorithm.

The agent stores each episode with its original goal. A sampled transition may then be relabelled: its goal is replaced
by one that the episode achieved, and its reward is recomputed. The paper stores k relabelled copies of each transition.
Here, as in SB3, k of every k + 1 transitions are relabelled when they are sampled, where k is `n_sampled_goal`.
"""

import copy
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from gymnasium import spaces
from pydantic import BeforeValidator, PlainValidator

from pearl_zoo._signatures import HERSignature
from pearl_zoo.agent import Agent, registry
from pearl_zoo.agent.off_policy import OffPolicyAgent
from pearl_zoo.algorithms.dqn import DQN
from pearl_zoo.algorithms.families import combined
from pearl_zoo.buffers.replay import ObservationReader, ReplayBuffer
from pearl_zoo.buffers.storage import Batch
from pearl_zoo.envs.batch import EnvBatch
from pearl_zoo.envs.goals import GoalRules
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.settings import Settings, setting
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.state import from_bytes
from pearl_zoo.storage.values import to_data

STRATEGIES = ("future", "final", "episode")
_MAX_WAITING_STEPS = 10_000  # a longer episode is stored in pieces
_FIELDS = ("slots", "observations", "actions", "rewards", "next_observations", "terminated", "truncated")


class HerReplayBuffer(ReplayBuffer):
    """A replay buffer that relabels sampled transitions with goals that were achieved in the same episode.

    One in every `n_sampled_goal + 1` sampled transitions keeps its original goal. An episode is stored, in consecutive
    rows, only after it has ended. With `copy_info_dict=True`, each step's info dictionary is stored too, and is passed
    to the environment's `compute_reward`.
    """

    relabels = True
    picks_per_window = 1  # a sequence has only one goal, and each transition needs a goal from its own future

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
            raise UsageError(
                f"HER needs 'achieved_goal' and 'desired_goal' to have the same shape, but they differ in {space}."
            )
        strategy = str(getattr(goal_selection_strategy, "name", goal_selection_strategy)).lower()  # SB3 has an enum
        if strategy not in STRATEGIES:
            raise UsageError(f"There is no goal_selection_strategy {strategy!r}. {suggest(strategy, STRATEGIES)}")
        if not isinstance(n_sampled_goal, int | np.integer) or n_sampled_goal < 0:
            raise UsageError(f"n_sampled_goal must be a non-negative integer, not {n_sampled_goal!r}.")
        self.n_sampled_goal, self.goal_selection_strategy = n_sampled_goal, strategy
        self._rules = GoalRules(space["desired_goal"])
        self._infos: dict[int, dict[str, Any]] | None = {} if copy_info_dict else None
        self._waiting: dict[int, list[Transitions]] = {}
        self.ring.declare("steps_before", (), np.int32)  # in the episode
        self.ring.declare("steps_after", (), np.int32)

    # 1. Store each episode with its original goal, once it has ended.

    def _store(self, transitions: Transitions) -> None:
        for at, slot in enumerate(transitions.slots.tolist()):
            step = transitions.select(np.array([at]))
            info = step.infos[0] if step.infos else {}
            step.infos = [{} if self._infos is None else copy.deepcopy(info)]
            if step.terminated[0]:
                goals = step.next_observations["achieved_goal"], step.next_observations["desired_goal"]
                succeeded = bool(info.get("is_success"))
                self._rules.note_termination(step.observations["achieved_goal"], *goals, succeeded, step.infos)
            steps = self._waiting.setdefault(slot, [])
            steps.append(step)
            if step.terminated[0] or step.truncated[0] or len(steps) >= _MAX_WAITING_STEPS:
                self._store_episode(Transitions.joined(self._waiting.pop(slot)))

    def _store_episode(self, episode: Transitions) -> None:
        steps = np.arange(len(episode))[-self.buffer_size :]
        rows = (self.count + steps) % self.buffer_size
        self.ring.append(episode)
        self.ring.truncate_episodes()
        self.ring.write(rows, {"steps_before": steps, "steps_after": len(episode) - 1 - steps})
        if self._infos is not None:
            self._infos.update(zip(rows.tolist(), episode.infos[-self.buffer_size :], strict=True))

    # 2. Sample a new goal for k of every k + 1 transitions in a minibatch.

    def sample_goals(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a new goal for each row, sampled from the goals that were achieved in its episode."""
        steps_after = self.ring.columns["steps_after"][rows]
        if self.goal_selection_strategy == "final":  # the last step
            offsets = steps_after
        elif self.goal_selection_strategy == "future":  # this step or any later one
            offsets = rng.integers(0, steps_after + 1)
        else:  # "episode": any step that the ring buffer has not overwritten
            older_rows = (rows - (self.count - len(self))) % self.buffer_size
            offsets = rng.integers(-np.minimum(self.ring.columns["steps_before"][rows], older_rows), steps_after + 1)
        return self.ring.next_observations((rows + offsets) % self.buffer_size)["achieved_goal"]

    # 3. Relabel: put that goal into the observations, and recompute the rewards and terminations for it.

    def _replay(
        self, rows: np.ndarray, rng: np.random.Generator, n_steps: int, gamma: float, reader: ObservationReader
    ) -> Batch:
        """Return these rows as a minibatch whose first rows are relabelled. `reader` fetches the observations.

        A new goal applies to all steps of an n-step return, and to the whole sequence that a recurrent policy reads.
        """
        count = len(rows) * self.n_sampled_goal // (self.n_sampled_goal + 1)
        if not count:
            return super()._replay(rows, rng, n_steps, gamma, reader)
        goals = self.sample_goals(rows[:count], rng)
        batch = self._gather(rows, partial(self._relabelled_outcomes, goals), n_steps, gamma, reader)
        if "picks" in batch:  # for a memory, the observations are [windows, steps] and include the next ones
            batch["observations"]["desired_goal"][:count] = goals[:, None]
        else:
            batch["observations"]["desired_goal"][:count] = batch["next_observations"]["desired_goal"][:count] = goals
        return batch

    def _relabelled_outcomes(self, goals: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's reward and termination. Only the first `len(goals)` rows are recomputed."""
        rewards, terminated = self._outcomes(rows)
        relabelled = slice(len(goals))
        following, ended = self.ring.next_observations(rows[relabelled]), terminated[relabelled]
        achieved, real_goals = following["achieved_goal"], following["desired_goal"]
        infos = [{} if self._infos is None else self._infos.get(row, {}) for row in rows[relabelled].tolist()]

        new_rewards = self._rules.compute_reward(achieved, goals, infos)
        # A step terminates if it reaches the new goal in a task that ends on success, or if it was a failure anyway.
        new_terminated = self._rules.compute_terminated(achieved, goals, real_goals, ended, infos)
        # A failure keeps its penalty. Otherwise the agent would learn to crash in order to avoid further step costs.
        if (failures := ended & new_terminated).any():
            penalties = self._rules.compute_reward(achieved, real_goals, infos) - rewards[relabelled]
            new_rewards -= failures * np.maximum(penalties, 0)
        rewards[relabelled], terminated[relabelled] = new_rewards, new_terminated
        return rewards, terminated

    # 4. The learner takes its usual gradient step on that minibatch. What follows is bookkeeping.

    def connect(self, get_envs: Callable[[], EnvBatch], normalizer: Normalizer | None = None) -> None:
        self._rules.get_envs = get_envs
        boxes = {leaf.path: leaf.columns for leaf in self._codec.leaves if isinstance(leaf.space, spaces.Box)}
        desired, achieved = boxes.get(("desired_goal",)), boxes.get(("achieved_goal",))
        if normalizer is not None and desired and achieved:
            normalizer.expect_swap(desired, achieved)  # relabelled goals may vary far more than the original ones

    def check_env(self) -> None:
        self._rules.check()

    @property
    def is_empty(self) -> bool:
        return super().is_empty and not self._waiting

    def clear(self) -> None:
        super().clear()
        self._waiting.clear()

    def truncate_episodes(self, slots: np.ndarray) -> None:
        for slot in self._waiting.keys() & slots.tolist():
            self._store_episode(Transitions.joined(self._waiting.pop(slot)))

    def end_episodes(self) -> None:
        while self._waiting:
            self._store_episode(Transitions.joined(self._waiting.popitem()[1]))

    def state_dict(self) -> dict[str, Any]:
        steps = [step for own in self._waiting.values() for step in own]
        waiting = Transitions.joined(steps) if steps else None
        fields = {name: getattr(waiting, name, None) for name in (*_FIELDS, *self.ring.mask_names)}
        return {
            **super().state_dict(),
            "waiting": {name: rows for name, rows in fields.items() if rows is not None},
            "waiting_infos": [to_data(step.infos[0]) for step in steps],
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
            fields = dict(state["waiting"])
            for name in ("observations", "next_observations"):
                fields[name] = from_bytes(fields[name], self._codec.dtype)
            self._store(Transitions(**fields, infos=[_with_arrays(info) for info in state["waiting_infos"]]))


def _with_arrays(info: dict[str, Any]) -> dict[str, Any]:
    return {key: np.array(value) if isinstance(value, list) else value for key, value in info.items()}


def _learner(value: Any) -> type[Agent]:
    """Return the algorithm class for an Agent subclass, an algorithm's name, or an SB3 class of the same name."""
    kind = value
    if not (isinstance(value, type) and issubclass(value, Agent)):
        name = str(getattr(value, "__name__", value)).lower()
        kind = registry.algorithm_class(name) if name in registry.algorithm_names() else object
    if not (issubclass(kind, OffPolicyAgent) and kind.supports_hindsight) or issubclass(kind, HER):
        raise UsageError(
            "model_class must be an off-policy algorithm that learns from single steps, such as DQN, SAC, TD3, DDPG, "
            f"TQC, CrossQ or QRDQN, not {value!r:.80}."
        )
    return kind


class HERSettings(Settings):
    model_class: Annotated[Any, PlainValidator(_learner)] = setting(
        DQN,
        "Off-policy algorithm to train, such as DQN, SAC or TQC. HER also accepts all of that algorithm's settings.",
        fixed=True,
    )
    n_sampled_goal: int = setting(
        4,
        "Number of relabelled transitions to sample for each transition that keeps its original goal.",
        fixed=True,
        ge=0,
    )
    goal_selection_strategy: Annotated[
        Literal["future", "final", "episode"], BeforeValidator(lambda way: str(getattr(way, "name", way)).lower())
    ] = setting(
        "future",
        'Which achieved goal replaces the original one: that of the same or a later step ("future"), of the last '
        'step ("final"), or of any step in the episode ("episode").',
        fixed=True,
    )
    copy_info_dict: bool = setting(
        False,
        "Whether to store each step's info dictionary and pass it to the environment's compute_reward method.",
        fixed=True,
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        if cls is HERSettings:
            return combined(HER, _learner(values.get("model_class", DQN))).Settings.parse(values)
        return super().parse(values)

    def buffer_recipe(self: Any) -> tuple[type[ReplayBuffer], dict[str, Any]]:
        kind = self.replay_buffer_class or HerReplayBuffer
        if not issubclass(kind, HerReplayBuffer):
            raise UsageError("With HER, replay_buffer_class must be HerReplayBuffer or a subclass of it")
        names = ("n_sampled_goal", "goal_selection_strategy", "copy_info_dict")
        options = {name: getattr(self, name) for name in names}
        return kind, {**options, **super().buffer_recipe()[1]}  # type: ignore[misc]


class HER(HERSignature, Agent):
    """Hindsight experience replay, which learns from sparse rewards by relabelling transitions with achieved goals.

    `HER(policy, env, model_class=SAC)` returns an instance of SAC. It is equivalent to
    `SAC(policy, env, replay_buffer_class=HerReplayBuffer)`.
    """

    Settings: ClassVar[Any] = HERSettings
    learns_in_teams = False

    def __new__(cls, *args: Any, settings: Settings | None = None, **keywords: Any) -> Self:
        chosen = keywords.get("model_class", getattr(settings, "model_class", DQN))
        return super().__new__(combined(cls, _learner(chosen)) if cls.combined_from is None else cls)
