"""Steps a list of Gymnasium environments with as little Python as possible, and leaves the checks to native code."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from pearl_zoo.engine.stages import Call, HostCall
from pearl_zoo.envs.batch import Step
from pearl_zoo.envs.env_list import EnvList
from pearl_zoo.envs.old_api import explain_old_api
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.rollout.episodes import EndlessEpisodes, Episodes, Finished
from pearl_zoo.rollout.steppers import HostStepper
from pearl_zoo.spaces.observations import LARGEST_FEATURE, MASK_KEY
from pearl_zoo.utils.arrays import suits_torch

_SCALARS = frozenset([float, int, np.float64, np.float32, np.int64])


class ListStepper(HostStepper):
    """Calls the `step` of each environment in `_running`, and writes the result to that environment's row of buffers.

    A result that is not of the ordinary form is left to `EnvList.step_of`, which converts it or explains its fault.
    """

    envs: EnvList

    def __init__(self, episodes: Episodes, runner: PolicyRunner) -> None:
        super().__init__(episodes, runner)
        self._running: list[tuple[int, Any]] = []
        self._results: list[Any] = [None] * self.envs.n_envs
        self._ended: list[int] = []
        self._needs_python = self._flag()
        actions, self.stepping = self._env_actions()
        self.stepping.append(HostCall(self._step_function(actions.value)))
        advance = Call(self._engine.compile_helper(self._advance))
        self.advancing = [advance, HostCall(self._handle_faults_and_ends, self._needs_python)]

    @staticmethod
    def suits(episodes: Episodes, runner: PolicyRunner) -> bool:
        actions = runner.action_codec
        has_plain_actions = not actions.parts[0].path and suits_torch(actions.space.dtype) and episodes.masks is None
        return isinstance(episodes.envs, EnvList) and episodes.envs.codec.is_float and has_plain_actions

    @abstractmethod
    def _convert_results(self, n_infos: int) -> None:
        """Some result of this step is not of the ordinary form. So many of the step's infos have been kept already."""

    @abstractmethod
    def _advance(self) -> None:
        """On tensors, prepare the next step, and set `_needs_python` after a fault or the end of an episode."""

    @abstractmethod
    def _handle_faults_and_ends(self) -> None: ...

    def _is_valid(self) -> Tensor:
        following, rewards = self.outcome["next_observations"].tensor, self.outcome["rewards"].tensor
        return (following.abs() <= LARGEST_FEATURE).all() & (rewards * 0 == 0).all()

    def _has_ended(self) -> Tensor:
        return (self.outcome["terminated"].tensor | self.outcome["truncated"].tensor).any()

    def _step_function(self, actions: np.ndarray) -> Callable[[], None]:
        """This is the only Python of ours that runs at every step, so it reads nothing but local names."""
        envs, shape = self._running, self.envs.codec.shape
        results, infos, ended, are_scalars = self._results, self._infos, self._ended, actions.ndim == 1
        observations = self.outcome["next_observations"].value
        rewards, is_terminated, is_truncated = (
            memoryview(self.outcome[name].value) for name in ("rewards", "terminated", "truncated")
        )

        def step() -> None:
            given = actions if are_scalars else actions.copy()  # an environment may keep or change its action
            n_irregular = 0
            for row, env in envs:
                try:
                    result = results[row] = env.step(given[row])
                except ValueError as error:
                    explain_old_api(self.envs.name, error)
                    raise
                try:
                    observation, reward, terminated, truncated, info = result
                    if terminated or truncated:
                        is_terminated[row], is_truncated[row] = bool(terminated), bool(truncated)
                        ended.append(row)
                    if observation.shape == shape and type(reward) in _SCALARS and MASK_KEY not in info:
                        observations[row], rewards[row] = observation, reward
                        infos.append(info)
                        continue
                except (AttributeError, OverflowError, TypeError, ValueError):
                    pass
                n_irregular += 1
            if n_irregular:
                self._convert_results(len(envs) - n_irregular)

        return step


class EndlessListStepper(ListStepper):
    """Steps all environments in training, and restarts their episodes within the chunk."""

    def __init__(self, episodes: EndlessEpisodes, runner: PolicyRunner) -> None:
        super().__init__(episodes, runner)
        self._running += enumerate(self.envs.envs)
        self._returns, self._is_faulty = self._rows((), np.float64), self._flag()

    def begin(self, episodes: EndlessEpisodes, n_steps: int, stop: Callable[[], None]) -> None:
        super().begin(episodes, n_steps, stop)
        self._returns.value[:] = episodes.returns
        self._first_step, self._first_timestep = episodes.steps, self.envs.timesteps
        self.outcome["terminated"].value[:] = self.outcome["truncated"].value[:] = False
        self._ended.clear()

    def finish(self, rows: dict[str, Any]) -> tuple[Step, Finished]:
        envs, episodes, n_rows = self.envs, self._episodes, len(rows["rewards"])
        self._count(n_rows)
        episodes.returns, episodes.observations = self._returns.value.tolist(), self.observations.value.copy()
        if self._ended:  # an error came before their reset
            episodes.abandon()
        if self._first_masks is not None:
            episodes.masks = self._first_masks if episodes.masks is None else episodes.masks
        envs.observations, envs.masks = episodes.observations, episodes.masks
        actions = self._codec.to_env(rows["actions"])
        episodes.record_actions(actions.reshape(n_rows // envs.n_envs, envs.n_envs, *actions.shape[1:]))
        return super().finish(rows)

    def _convert_results(self, n_infos: int) -> None:
        del self._infos[len(self._infos) - n_infos :]
        self._count(len(self._infos))
        self._write(self.envs.step_of(self._results, self._episodes.rows))

    def _advance(self) -> None:
        following, rewards = self.outcome["next_observations"].tensor, self.outcome["rewards"].tensor
        observations, returns, is_valid = self.observations.tensor, self._returns.tensor, self._is_valid()
        observations.copy_(following.where(is_valid, observations))
        returns.copy_((returns + rewards).where(is_valid, returns))
        self._is_faulty.tensor.copy_(~is_valid)
        self._needs_python.tensor.copy_(self._has_ended() | ~is_valid)

    def _handle_faults_and_ends(self) -> None:
        episodes, outcome, n_envs, ended = self._episodes, self.outcome, self.envs.n_envs, self._ended
        if self._is_faulty.value:
            self._convert_results(n_envs)  # which raises the error
        self._count(len(self._infos))
        observations, terminated, truncated = self.observations.value, outcome["terminated"], outcome["truncated"]
        episodes.returns, episodes.observations = self._returns.value.tolist(), observations
        episodes.masks = self._first_masks
        infos = self._infos[-n_envs:]
        step = Step(observations, outcome["rewards"].value, terminated.value, truncated.value, None, infos, ended)
        self._add_finished(episodes.start_next(step))
        observations[...] = episodes.observations
        for row in ended:
            self._returns.value[row] = episodes.returns[row]
            terminated.value[row] = truncated.value[row] = False
        ended.clear()

    def _count(self, n_rows: int) -> None:
        self._episodes.steps = self._first_step + n_rows // self.envs.n_envs
        self.envs.timesteps = self._first_timestep + n_rows


class FiniteListStepper(ListStepper):
    """Steps some of the environments, and stops after any step that is not ordinary or that ends an episode.

    Python then completes that step from `last_results`.
    """

    def start(self, episodes: Episodes, rows: np.ndarray, stop: Callable[[], None]) -> None:
        """Prepare a chunk in which the running episodes use these rows of the buffers."""
        envs, self._stop = self.envs.envs, stop
        self._running[:] = zip(rows.tolist(), [envs[row] for row in episodes.rows], strict=True)
        for buffer in self.outcome.values():
            buffer.value[...] = 0
        self.observations.value[rows] = episodes.observations
        self._infos.clear()
        self._ended.clear()

    def first_infos(self, n_steps: int) -> list[dict[str, Any]]:
        """Return the infos of the chunk's first steps, one step after the other."""
        return self._infos[: n_steps * len(self._running)]

    def last_results(self) -> list[Any]:
        return [self._results[row] for row, _ in self._running]

    def _convert_results(self, n_infos: int) -> None:
        self._stop()

    def _advance(self) -> None:
        self.observations.tensor.copy_(self.outcome["next_observations"].tensor)
        self._needs_python.tensor.copy_(self._has_ended() | ~self._is_valid())

    def _handle_faults_and_ends(self) -> None:
        self._stop()
