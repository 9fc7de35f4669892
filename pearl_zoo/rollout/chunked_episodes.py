"""The compiled back end of `rollout` for whole episodes on Gymnasium environments.

Native code takes the steps in which nothing happens but rewards. Python completes the last step of each chunk, so ends
of episodes, faults, masks, time limits and callbacks are handled as they are for any other step.
"""

import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pearl_zoo.engine import Program
from pearl_zoo.engine.schedule import Schedule
from pearl_zoo.engine.stages import Buffer, Call, Stage, Stream
from pearl_zoo.envs.episodes import LONG_EPISODE
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.rollout.compiled import FeatureStages, chunk_capacity, recording, steps_that_fit
from pearl_zoo.rollout.episodes import Episodes, FiniteEpisodes
from pearl_zoo.rollout.list_steppers import FiniteListStepper
from pearl_zoo.rollout.loop import FunctionPolicy, RolloutPolicy, rollout

_MAX_STEPS = 256  # of one chunk
_QUIET_STEPS = 4  # while episodes end more often than this, chunks would cost more than they save


class PlannedSteps(NamedTuple):
    """`forward(features, None, noise)` takes `width` rows, of which the running episodes use `rows`."""

    forward: Program
    width: int
    rows: np.ndarray
    noise: np.ndarray | None  # of all steps, one after the other
    n_steps: int


class PlanningPolicy(Protocol):
    runner: PolicyRunner

    def plan_steps(self, numbers: np.ndarray, max_steps: int) -> PlannedSteps | None:
        """Return how these episodes will act in their next steps, or None if `act` has to be called."""

    def note_steps(self, observations: np.ndarray, last_actions: np.ndarray) -> None:
        """Take in the observations that were acted on, as `[steps, episodes, ...]`, in place of calls of `act`."""


class ChunkedEpisodes:
    def __init__(self, planner: PlanningPolicy) -> None:
        self._planner, self._runner = planner, planner.runner
        self._stages: _Stages | None = None
        self._chunk_steps = 8

    def speed_up(
        self,
        policy: RolloutPolicy,
        may_skip: Callable[[], bool] = lambda: True,
        skip: Callable[[int, int], None] = lambda steps, episodes: None,
    ) -> RolloutPolicy:
        """Return a policy that leaves single steps to `policy`, and tells `skip(steps, episodes)` of the others."""
        faster = FunctionPolicy(policy.act, policy.observe)
        faster.compiled = lambda episodes, _: self._play(policy, episodes, may_skip, skip)
        return faster

    def _play(
        self, policy: RolloutPolicy, episodes: Episodes, may_skip: Callable[[], bool], skip: Callable[[int, int], None]
    ) -> None:
        assert isinstance(episodes, FiniteEpisodes)
        quiet_steps = 0
        while count := len(episodes.rows):
            if quiet_steps >= _QUIET_STEPS and may_skip() and self._take_chunk(policy, episodes, skip):
                quiet_steps = _QUIET_STEPS - 1  # a single step comes between two chunks, for the callbacks
            else:
                rollout(policy, episodes, 1)
                quiet_steps += 1
            quiet_steps *= len(episodes.rows) == count

    def _take_chunk(self, policy: RolloutPolicy, episodes: FiniteEpisodes, skip: Callable[[int, int], None]) -> bool:
        if not FiniteListStepper.suits(episodes, self._runner):
            return False
        if self._stages is None or not self._stages.fits(episodes):
            self._stages = _Stages(episodes, self._runner)
        stages, length, numbers = self._stages, episodes.length, episodes.numbers
        limits = [] if episodes.limit is None else [episodes.limit.steps, episodes.limit.patience, LONG_EPISODE]
        until_limits = [limit - length for limit in limits if limit and limit > length]
        plan = self._planner.plan_steps(numbers, min(self._chunk_steps, stages.capacity, *until_limits))
        if plan is None:
            return False
        started = time.perf_counter()
        observations, rewards, actions = stages.run(episodes, plan)
        fitting = steps_that_fit(len(rewards), time.perf_counter() - started)
        self._chunk_steps = max(1, min(fitting, 8 * self._chunk_steps))

        envs, n_skipped = stages.stepper.envs, len(rewards) - 1
        self._planner.note_steps(observations, actions)
        episodes.returns = np.vstack([episodes.returns, rewards[:-1]]).cumsum(0)[-1].tolist()
        if episodes.costs is not None:
            episodes.costs.add_infos(stages.stepper.first_infos(n_skipped), episodes.rows)
        episodes.length, envs.timesteps = length + n_skipped, envs.timesteps + n_skipped * len(numbers)
        skip(n_skipped, len(numbers))
        step = envs.step_of(stages.stepper.last_results(), episodes.rows)
        policy.observe(numbers, step, episodes.advance(actions, step))
        return True


class _Stages:
    """The buffers have a row for every environment. A narrower forward pass uses the first rows."""

    def __init__(self, episodes: Episodes, runner: PolicyRunner) -> None:
        self.stepper = stepper = FiniteListStepper(episodes, runner)
        self._runner, self._width, self._noise = runner, episodes.envs.n_envs, Stream()
        self.capacity = chunk_capacity(_MAX_STEPS, self._width * runner.observation_codec.size)
        seen, paid = (recording(buffer, self.capacity) for buffer in (stepper.observations, stepper.outcome["rewards"]))
        self._observations, self._rewards = seen.target, paid.target
        inputs = FeatureStages(runner, stepper, updates_normalizer=False)
        self._features, self._normalizer = inputs.features, inputs.normalizer
        self._before: list[Stage] = [seen, *inputs.stages]
        self._after: list[Stage] = [*stepper.stepping, paid, *stepper.advancing]
        self._schedules: dict[tuple[int, bool], Schedule] = {}

    def fits(self, episodes: Episodes) -> bool:
        has_same_stages = (self._normalizer is None) is (self._runner.normalizer is None)
        return episodes.envs is self.stepper.envs and episodes.envs.n_envs == self._width and has_same_stages

    def run(self, episodes: Episodes, plan: PlannedSteps) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the observations and the rewards of the steps that were taken, and the last flat actions."""
        schedule, stepper = self._schedule(plan), self.stepper
        if plan.noise is not None:
            self._noise.start(plan.noise, plan.n_steps)
        if self._normalizer is not None and self._runner.normalizer is not None:
            self._normalizer.source = self._runner.normalizer  # a worker gets a new one with each generation
            self._normalizer.fetch()
        self._observations.position = self._rewards.position = 0
        stepper.start(episodes, plan.rows, schedule.stop)
        schedule.run(np.zeros(plan.n_steps, np.int64))
        observations, rewards = (
            recorded.reshape(self.capacity, self._width, *recorded.shape[1:])[: schedule.done].take(plan.rows, 1)
            for recorded in (self._observations.array, self._rewards.array)
        )
        return observations, rewards, stepper.actions.value[plan.rows]

    def _schedule(self, plan: PlannedSteps) -> Schedule:
        key = plan.width, plan.noise is None
        if key not in self._schedules:
            features, actions = (Buffer(rows.value[: plan.width]) for rows in (self._features, self.stepper.actions))
            act = Call(plan.forward, (features, None, None if plan.noise is None else self._noise), results=actions)
            self._schedules[key] = self._runner.engine.schedule([[*self._before, act, *self._after]])
        return self._schedules[key]
