"""A batch whose environments live in workers, several in each: local processes or Ray actors."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from pearl_zoo.envs.batch import EnvBatch, Observed, Step, joined_masks
from pearl_zoo.envs.env_list import ListBatch
from pearl_zoo.envs.restarting import FailureCount
from pearl_zoo.errors import WorkerError, warn
from pearl_zoo.rollout.episodes import MAX_REPLAYED_STEPS, ActionHistory
from pearl_zoo.rollout.replay import ResumeError, replay
from pearl_zoo.workers.backend import HungError, LostError
from pearl_zoo.workers.pool import Calls, Pool, report_loss

Attributes = dict[tuple[str, int], Any]  # what `set_attr` has set, by name and row


class EpisodesLostError(WorkerError):
    pass


class RemoteBatch(EnvBatch):
    """Gives the same results as `local`. Each step or reset sends one message to each worker.

    If `replays` is true, a replacement worker replays the episodes of the lost one. Otherwise all episodes restart.
    A worker that takes more than `timeout` seconds for each of its steps is replaced, and only its own episodes end.
    """

    pool: Pool

    def __init__(
        self,
        local: ListBatch,
        make: Callable[[], Any],
        pool: Pool,
        replays: bool,
        timeout: float | None = None,
        max_errors: int = 0,
    ) -> None:
        self.agents = local.agents
        super().__init__(local.observation_space, local.action_space, local.n_envs, local.name)
        if not local.agents:
            self.codec, self.action_codec = local.codec, local.action_codec
        self._local, self.pool, self._replays = local, pool, replays
        self._running: dict[int, tuple[ActionHistory, np.ndarray]] = {}  # with the latest observation, by row
        self._attributes: Attributes = {}
        self._timeout, self._failures = timeout, FailureCount(max_errors)  # by worker
        if timeout is not None or not local.takes_chunks:
            self.takes_chunks = False
        self._assign_rows()
        pool.serve(partial(_WorkerBatch, local.unbuilt(make)))

    @property
    def local(self) -> ListBatch:
        return self._local

    @property
    def envs(self) -> list[Any]:
        """Local copies of the workers' environments. They are never stepped."""
        return self._local.envs

    def widen(self, n_episodes: int) -> None:
        self._local.widen(max(n_episodes, self.pool.size))
        if self._local.n_envs != self.n_envs:
            self.n_envs, self.resets = self._local.n_envs, self.resets + 1
            self.pool.stop()
            self._assign_rows()

    def _drop_episodes(self, seeds: Sequence[int]) -> None:
        self._running.clear()

    def restart(self, rows: Sequence[int], seeds: Sequence[int]) -> Observed:
        calls = {index: (rows[at], seeds[at], self.timesteps) for index, at in self._split(rows)}
        observations, masks = zip(*map(self._result_of, self._move("restart", calls)), strict=True)
        packed = np.concatenate(observations)
        self._note_starts(rows, seeds, packed)
        return packed, joined_masks(masks, map(len, observations))

    def step(self, rows: Sequence[int], actions: np.ndarray) -> Step:
        calls = {index: (rows[at], actions[at], self.timesteps + at.start) for index, at in self._split(rows)}
        parts = []
        for index, reply in zip(calls, self._move("step", calls, in_episodes=rows), strict=True):
            own_rows, own_actions, _ = calls[index]
            if isinstance(reply, HungError):
                parts.append(self._failed_step(index, own_rows, reply))
                continue
            parts.append(self._result_of(reply))
            self._failures.clear(index)
            for row, action in zip(own_rows, own_actions.copy(), strict=True) if self._replays else ():
                if len(history := self._running[row][0].actions) <= MAX_REPLAYED_STEPS:
                    history.append(action)
            self._note_steps(own_rows, parts[-1])
        step = Step.joined(parts)
        self.timesteps += len(rows) - len(step.failed)
        return step

    def get_attr(self, name: str) -> list[Any]:
        parts = self._ask("get_attr", dict.fromkeys(range(self.pool.size), (name,)))
        return [value for part in parts for value in part]

    def has_attr(self, name: str) -> bool:
        return self._local.has_attr(name)

    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None:
        changes = {(name, range(self.n_envs)[row]): value for row in rows}
        serving = [index for index in range(self.pool.size) if self.pool.is_serving(index)]
        self._ask("set_attributes", dict.fromkeys(serving, (changes,)))
        self._attributes |= changes

    def call(self, name: str, rows: Sequence[int], *args: Any, **kwargs: Any) -> list[Any]:
        rows = [range(self.n_envs)[row] for row in rows]
        rising = sorted(rows)
        parts = self._ask("call", {index: (name, rising[at], args, kwargs) for index, at in self._split(rising)})
        results = dict(zip(rising, (result for part in parts for result in part), strict=True))
        return [results[row] for row in rows]

    def method(self, name: str) -> Callable[..., Any]:
        return lambda *args: self.call(name, [0], *args)[0]

    def render(self) -> Any:
        return self._ask("render", {0: ()})[0]

    def close(self) -> None:
        self.pool.stop()
        self._local.close()

    def first_env(self) -> gym.Env | None:
        return self._local.first_env()

    def _note_starts(self, rows: Sequence[int], seeds: Sequence[int], observations: np.ndarray) -> None:
        self._running.update(zip(rows, zip(map(ActionHistory, seeds), observations.copy(), strict=True), strict=True))

    def _note_steps(self, rows: Sequence[int], step: Step) -> None:
        for row, observation in zip(rows, step.observations.copy(), strict=True):
            self._running[row] = self._running[row][0], observation
        for position in step.ended:
            del self._running[rows[position]]

    def _result_of(self, reply: tuple[Any, list[str]]) -> Any:
        result, failures = reply
        for message in failures:
            self.note_failure(message)
        return result

    def _failed_step(self, index: int, rows: Sequence[int], error: LostError) -> Step:
        """Return the step of a worker that was lost in it. Its episodes end at their last observations."""
        self._note_lost(index, error)
        observations, count = np.array([self._running.pop(row)[1] for row in rows]), len(rows)
        flags, everyone = (np.zeros(count, bool), np.ones(count, bool)), list(range(count))
        return Step(observations, np.zeros(count), *flags, None, [{} for _ in rows], everyone).with_failures(everyone)

    def _note_lost(self, index: int, error: LostError) -> None:
        message = f"The worker of environment {self._rows_of[index][0]} ({self.name}) was lost: {error}."
        self._failures.add(index, message)
        self.note_failure(message)

    def _timeouts(self, calls: Calls, per_env: int = 1) -> dict[int, float]:
        """A worker steps its environments one after the other."""
        timeout = self._timeout
        return {} if timeout is None else {index: timeout * per_env * len(calls[index][0]) for index in calls}

    def _assign_rows(self) -> None:
        self._rows_of = [rows.tolist() for rows in np.array_split(np.arange(self.n_envs), self.pool.size)]
        self._worker_of = [index for index, rows in enumerate(self._rows_of) for _ in rows]

    def _split(self, rows: Sequence[int]) -> list[tuple[int, slice]]:
        """Return each worker that owns some of `rows`, which must be sorted, with the slice of `rows` that it owns."""
        ends = {self._worker_of[row]: position + 1 for position, row in enumerate(rows)}
        return list(zip(ends, map(slice, [0, *ends.values()], ends.values()), strict=True))

    def _move(self, method: str, calls: Calls, in_episodes: Sequence[int] = ()) -> list[Any]:
        try:
            return self._ask(method, calls, in_episodes)
        except EpisodesLostError:
            raise
        except BaseException:  # only some workers have stepped, so they are all restarted from the histories
            self.pool.stop()
            raise

    def _ask(self, method: str, calls: Calls, in_episodes: Sequence[int] = ()) -> list[Any]:
        """Call a method in these workers, replacing any that die. The rows `in_episodes` must be in mid-episode."""
        results: dict[int, Any] = {}
        rounds = 0
        while pending := [index for index in calls if index not in results]:
            rounds += 1
            if not self._restore([index for index in pending if not self.pool.is_serving(index)], rounds):
                continue
            if any(row not in self._running for row in in_episodes):
                raise EpisodesLostError(
                    "A worker died, and its episodes in progress were lost. Reset the environments."
                )
            timeouts = self._timeouts(calls) if method in ("step", "restart") else None
            for index, result in self.pool.each(method, {index: calls[index] for index in pending}, timeouts).items():
                if isinstance(result, HungError) and method == "restart":
                    self._note_lost(index, result)
                    rounds = 0  # it has its own limit
                elif isinstance(result, LostError) and not isinstance(result, HungError):
                    report_loss(result, rounds)
                else:
                    results[index] = result
        return [results[index] for index in calls]

    def _restore(self, indices: list[int], attempt: int) -> bool:
        """Restore the environments of new workers, and return whether all of those workers survived."""
        if not indices:
            return True
        running = {i: {row: self._running[row] for row in self._rows_of[i] if row in self._running} for i in indices}
        calls = {i: (self._rows_of[i], self._attributes, running[i] if self._replays else {}) for i in indices}
        try:
            results = self.pool.each("restore", calls)
        except BaseException:
            self.pool.stop()
            raise
        for index, result in results.items():
            if isinstance(result, LostError):
                report_loss(result, attempt)
            elif self._running and running[index] and not (result and self._replays):
                self._running.clear()
                self.resets += 1
                message = (
                    "A replacement worker cannot reproduce the episodes of the worker that died, so all episodes "
                    "restart."
                )
                warn(message)
        return not any(isinstance(result, LostError) for result in results.values())


class _WorkerBatch:
    """One worker's environments. Its callers number them as the whole batch does."""

    def __init__(self, envs: ListBatch) -> None:
        self._envs, self.get_attr, self.render, self.close = envs, envs.get_attr, envs.render, envs.close
        self._failures: list[str] = []
        envs.note_failure = self._failures.append  # type: ignore[method-assign,assignment]  # the main process warns

    def restore(
        self, rows: list[int], attributes: Attributes, running: dict[int, tuple[ActionHistory, np.ndarray]]
    ) -> bool:
        """Take over these rows, and return whether their episodes could be replayed."""
        self._envs.first_row, self._envs.n_envs = rows[0], len(rows)
        self.set_attributes(attributes)
        if running:
            histories, observations = zip(*running.values(), strict=True)
            try:
                replay(self._envs, dict(zip(self._own(list(running)), histories, strict=True)), np.array(observations))
            except ResumeError:
                return False
        return True

    def restart(self, rows: Sequence[int], seeds: Sequence[int], timesteps: int) -> tuple[Observed, list[str]]:
        self._envs.timesteps = timesteps
        return self._with_failures(self._envs.restart(self._own(rows), seeds))

    def step(self, rows: Sequence[int], actions: np.ndarray, timesteps: int) -> tuple[Step, list[str]]:
        self._envs.timesteps = timesteps
        return self._with_failures(self._envs.step(self._own(rows), actions))

    def step_and_restart(
        self, rows: Sequence[int], actions: np.ndarray, seeds: Sequence[int], timesteps: int
    ) -> tuple[tuple[Step, Observed | None], list[str]]:
        self._envs.timesteps, rows = timesteps, self._own(rows)
        step, observed = self._envs.step(rows, actions), None
        if step.ended:
            observed = self._envs.restart([rows[at] for at in step.ended], [seeds[at] for at in step.ended])
        return self._with_failures((step, observed))

    def _with_failures(self, result: Any) -> tuple[Any, list[str]]:
        failures, self._failures[:] = self._failures.copy(), []
        return result, failures

    def set_attributes(self, attributes: Attributes) -> None:
        for (name, row), value in attributes.items():
            if 0 <= row - self._envs.first_row < self._envs.n_envs:
                self._envs.set_attr(name, value, self._own([row]))

    def call(self, name: str, rows: list[int], args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        return self._envs.call(name, self._own(rows), *args, **kwargs)

    def _own(self, rows: Sequence[int]) -> list[int]:
        return [row - self._envs.first_row for row in rows]
