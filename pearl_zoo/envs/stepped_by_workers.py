"""Environments that live in workers, several in each, and step as one batch."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from pearl_zoo.envs.batch import EnvBatch, EnvList, Step, with_rows
from pearl_zoo.envs.episodes import MAX_REPLAYED_STEPS
from pearl_zoo.errors import PearlWarning, WorkerError
from pearl_zoo.workers.backend import LostError
from pearl_zoo.workers.pool import Pool, report_loss

Calls = dict[int, tuple[Any, ...]]  # the arguments for each worker


@dataclass(slots=True)
class _Trail:
    """What brings a new environment to where an episode in progress is."""

    seed: int
    observation: np.ndarray
    actions: list[Any] = field(default_factory=list)


class _EpisodesLostError(WorkerError):
    pass


class SteppedByWorkers(EnvBatch):
    """Gives exactly what `local` would. A step is one message to each worker, and a reset is another.

    A worker that replaces another replays its episodes if `replays`. Otherwise all episodes start anew.
    """

    seeds_each_episode = True

    def __init__(self, local: EnvList, make: Callable[[], gym.Env], pool: Pool, replays: bool) -> None:
        super().__init__(local.observation_space, local.action_space, local.n_envs, local.name)
        self.reads_masks, self.pool = local.reads_masks, pool
        self._local, self._replays = local, replays
        self._rows_of = [rows.tolist() for rows in np.array_split(np.arange(self.n_envs), pool.size)]
        self._worker_of = [index for index, rows in enumerate(self._rows_of) for _ in rows]
        self._trails: dict[int, _Trail] = {}
        self._attributes: dict[tuple[str, int], Any] = {}  # what `set_attr` has set, by name and row
        pool.serve(partial(_Share, make, self.observation_space, self.reads_masks))

    def reset(self, seeds: Sequence[int]) -> None:
        self.resets += 1
        self._trails.clear()
        self.observations, self.masks = self._reset_rows(range(len(seeds)), seeds)

    def step(self, actions: np.ndarray, draw_seed: Callable[[int], int]) -> Step:
        resets = self.resets
        try:
            step = self.step_some(np.arange(self.n_envs), actions)
        except _EpisodesLostError:
            if self.resets == resets:  # not by this step
                raise
            # No row is a transition, and `resets` tells the trainer to start again.
            nothing, infos = np.zeros(self.n_envs, bool), [dict[str, Any]() for _ in range(self.n_envs)]
            valid = np.flatnonzero(nothing)
            return Step(self.observations, np.zeros(self.n_envs), nothing, nothing, self.masks, infos, [], valid)
        self.observations, self.masks = step.observations, step.masks
        if step.ended:
            try:
                observations, masks = self._reset_rows(step.ended, [draw_seed(row) for row in step.ended])
            except BaseException:  # these rows are in no episode now, so the trainer must start again
                self.resets += 1
                raise
            self.observations = with_rows(step.observations, step.ended, observations)
            if step.masks is not None:
                self.masks = with_rows(step.masks, step.ended, True if masks is None else masks)
        return step

    def step_some(self, rows: np.ndarray, actions: np.ndarray) -> Step:
        listed = rows.tolist()
        calls = {index: (listed[at], actions[at], self.timesteps + at.start) for index, at in self._split(listed)}
        observations, rewards, terminated, truncated, masks, infos = zip(*self._move("advance", calls), strict=True)
        packed, terminated_, truncated_ = map(np.concatenate, (observations, terminated, truncated))
        ended = np.flatnonzero(terminated_ | truncated_).tolist()
        self.timesteps += len(listed)
        for row, action, observation in zip(listed, actions.copy(), packed.copy(), strict=True):
            trail = self._trails[row]
            trail.observation = observation
            if self._replays and len(trail.actions) <= MAX_REPLAYED_STEPS:
                trail.actions.append(action)
        for position in ended:
            del self._trails[listed[position]]
        joined_infos = [info for part in infos for info in part]
        joined_masks = self._joined_masks(masks, observations)
        return Step(packed, np.concatenate(rewards), terminated_, truncated_, joined_masks, joined_infos, ended)

    def go_on(self, row: int, seed: int) -> tuple[np.ndarray, np.ndarray | None]:
        return self._reset_rows([int(row)], [seed])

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
        parts = self._ask("call_on", {index: (name, rising[at], args, kwargs) for index, at in self._split(rising)})
        results = dict(zip(rising, (result for part in parts for result in part), strict=True))
        return [results[row] for row in rows]

    def method(self, name: str) -> Callable[..., Any]:
        return lambda *args: self.call(name, [0], *args)[0]

    def render(self) -> Any:
        return self._ask("render", {0: ()})[0]

    def close(self) -> None:
        self.pool.stop()
        self._local.close()

    def first_env(self) -> gym.Env:
        """Return an environment like the workers', which is never stepped."""
        return self._local.first_env()

    def _reset_rows(self, rows: Sequence[int], seeds: Sequence[int]) -> tuple[np.ndarray, np.ndarray | None]:
        calls = {index: (rows[at], seeds[at], self.timesteps) for index, at in self._split(rows)}
        observations, masks = zip(*self._move("start", calls), strict=True)
        packed = np.concatenate(observations)
        self._trails.update(zip(rows, map(_Trail, seeds, packed.copy()), strict=True))
        return packed, self._joined_masks(masks, observations)

    def _split(self, rows: Sequence[int]) -> list[tuple[int, slice]]:
        """Return each worker that has some of these rising rows, and where they stand among them."""
        ends = {self._worker_of[row]: position + 1 for position, row in enumerate(rows)}
        return list(zip(ends, map(slice, [0, *ends.values()], ends.values()), strict=True))

    def _joined_masks(self, masks: Sequence[np.ndarray | None], parts: Sequence[np.ndarray]) -> np.ndarray | None:
        """A worker that has not met a mask yet allows everything."""
        if all(mask is None for mask in masks):
            return None
        width, pairs = sum(self.action_codec.choices), zip(masks, parts, strict=True)
        return np.concatenate([np.ones((len(part), width), bool) if mask is None else mask for mask, part in pairs])

    def _move(self, method: str, calls: Calls) -> list[Any]:
        try:
            return self._ask(method, calls)
        except _EpisodesLostError:
            raise
        except BaseException:  # some have moved and others not, so later work goes back to the trails
            self.pool.stop()
            raise

    def _ask(self, method: str, calls: Calls) -> list[Any]:
        results: dict[int, Any] = {}
        rounds = 0
        while pending := [index for index in calls if index not in results]:
            rounds += 1
            if not self._restore([index for index in pending if not self.pool.is_serving(index)], rounds):
                continue
            if method == "advance" and not self._trails:
                raise _EpisodesLostError("The episodes in progress were lost with a worker. Reset the environments.")
            for index, result in self.pool.each(method, {index: calls[index] for index in pending}).items():
                if isinstance(result, LostError):
                    report_loss(result, rounds)
                else:
                    results[index] = result
        return [results[index] for index in calls]

    def _restore(self, indices: list[int], attempt: int) -> bool:
        """Bring new workers to where their environments were, and return whether all of them lived through it."""
        if not indices:
            return True
        trails = {i: {row: self._trails[row] for row in self._rows_of[i] if row in self._trails} for i in indices}
        calls = {i: (self._rows_of[i], self._attributes, trails[i] if self._replays else {}) for i in indices}
        try:
            results = self.pool.each("restore", calls)
        except BaseException:
            self.pool.stop()
            raise
        for index, result in results.items():
            if isinstance(result, LostError):
                report_loss(result, attempt)
            elif self._trails and trails[index] and not (result and self._replays):
                self._trails.clear()
                self.resets += 1
                message = "A new worker cannot repeat the episodes of the one before it, so all episodes start anew."
                warnings.warn(message, PearlWarning, stacklevel=4)
        return not any(isinstance(result, LostError) for result in results.values())


class _Share(EnvList):
    """One worker's environments. Its callers, and its error messages, number them as the whole batch does."""

    def __init__(self, make: Callable[[], gym.Env], observation_space: gym.Space, reads_masks: bool) -> None:
        super().__init__(make(), 1, make)
        self.use_layout(observation_space)
        self.reads_masks = reads_masks
        self._offset = 0

    def restore(self, rows: list[int], attributes: dict[tuple[str, int], Any], trails: dict[int, _Trail]) -> bool:
        """Take on these rows, and return whether their episodes could be replayed."""
        self._offset, self.n_envs = rows[0], len(rows)
        self._first(self.n_envs)
        self.set_attributes(attributes)
        return all(self._replay(row, trail) for row, trail in trails.items())

    def start(self, rows: Sequence[int], seeds: Sequence[int], timesteps: int) -> tuple[Any, ...]:
        self.timesteps = timesteps
        return self._reset_rows([row - self._offset for row in rows], seeds)

    def advance(self, rows: list[int], actions: np.ndarray, timesteps: int) -> tuple[Any, ...]:
        self.timesteps = timesteps
        step = self.step_some(np.subtract(rows, self._offset), actions)
        return step.observations, step.rewards, step.terminated, step.truncated, step.masks, list(step.infos)

    def set_attributes(self, attributes: dict[tuple[str, int], Any]) -> None:
        for (name, row), value in attributes.items():
            if 0 <= row - self._offset < self.n_envs:
                self.set_attr(name, value, [row - self._offset])

    def call_on(self, name: str, rows: list[int], args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        return self.call(name, [row - self._offset for row in rows], *args, **kwargs)

    def _replay(self, row: int, trail: _Trail) -> bool:
        observations = self.start([row], [trail.seed], 0)[0]
        for action in trail.actions:
            try:
                observations, _, terminated, truncated, *_ = self.advance([row], np.array([action]), 0)
            except Exception:  # in an episode that has gone another way, it may refuse the action in any manner
                return False
            if terminated[0] or truncated[0]:
                return False
        return len(trail.actions) <= MAX_REPLAYED_STEPS and observations.tobytes() == trail.observation.tobytes()

    def _checked(self, packed: np.ndarray, rewards: np.ndarray | None, rows: Any) -> np.ndarray:
        return super()._checked(packed, rewards, [row + self._offset for row in rows])

    def _masks(self, packed: np.ndarray, given: Any, ended: Sequence[int], rows: Any) -> np.ndarray | None:
        return super()._masks(packed, given, ended, [row + self._offset for row in rows])
