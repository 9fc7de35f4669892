"""One way to step a batch of environments, whatever they came as."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from pearl_zoo.envs.old_api import explain_old_api, old_api_error
from pearl_zoo.errors import EnvError, UsageError
from pearl_zoo.spaces.composite import codec_for
from pearl_zoo.spaces.observations import MASK_KEY, ObservationCodec, norm

MAX_DEFAULT_ENVS = 256
_NUMBERS = {float, int, np.float64, np.float32}


@dataclass(slots=True)
class Step:
    """What one step led to. A row that ended holds its episode's true last observation."""

    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    masks: np.ndarray | None
    infos: Sequence[dict[str, Any]]
    ended: list[int]  # the rows that terminated or were truncated
    valid: np.ndarray | None = None  # the rows that are transitions, if some environments only reset


class EnvBatch(ABC):
    """Environments that step together. `observations` and `masks` are what to act on next."""

    observations: np.ndarray
    masks: np.ndarray | None = None
    resetting: np.ndarray | None = None  # marks the environments whose next step only resets
    seeds_each_episode = False  # whether `step` starts every episode from a seed of ours
    device: Any = None  # where the environments say that their tensors lie
    vec_env: Any = None  # the VecEnv of SB3's that it stands for
    normalization: Any = None  # of a VecNormalize in that
    keeps_tensors = False  # whether observations that come as a tensor may stay one

    def __init__(self, observation_space: gym.Space, action_space: gym.Space, n_envs: int, name: str) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self.n_envs, self.name = n_envs, name
        self.codec = ObservationCodec(observation_space)
        self.action_codec = codec_for(action_space)
        self.reads_masks = bool(self.action_codec.choices)
        self.timesteps = 0  # for error messages
        self.resets = 0  # lets a trainer notice that someone else has used the environments

    @abstractmethod
    def reset(self, seeds: Sequence[int]) -> None:
        """Start an episode in each of the first `len(seeds)` environments."""

    @abstractmethod
    def step(self, actions: np.ndarray, draw_seed: Callable[[int], int]) -> Step:
        """Step every environment, and restart those that end, with `draw_seed(row)` where that is possible."""

    @abstractmethod
    def step_some(self, rows: np.ndarray, actions: np.ndarray) -> Step:
        """Step the environments in `rows`. One that has ended must not be named again before it is reset."""

    def go_on(self, row: int, seed: int) -> tuple[np.ndarray, np.ndarray | None]:
        """Reset an environment that `step_some` has ended, unless it has done so. Return what to act on next."""
        return self.observations[[row]], None if self.masks is None else self.masks[[row]]

    @abstractmethod
    def get_attr(self, name: str) -> list[Any]:
        """Return an attribute of each environment, looking through its wrappers."""

    @abstractmethod
    def has_attr(self, name: str) -> bool: ...

    @abstractmethod
    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None: ...

    def call(self, name: str, rows: Sequence[int], *args: Any, **kwargs: Any) -> list[Any]:
        """Call a method of the environments in `rows`."""
        methods = self.get_attr(name)
        return [methods[row](*args, **kwargs) for row in rows]

    def method(self, name: str) -> Callable[..., Any]:
        """Return a method of the first environment."""
        first = self.first_env()
        return first.get_wrapper_attr(name) if first is not None else lambda *args: self.call(name, [0], *args)[0]

    @abstractmethod
    def render(self) -> Any:
        """Render the first environment."""

    @abstractmethod
    def close(self) -> None: ...

    def first_env(self) -> gym.Env | None:
        """Return one of the environments, if they are plain ones that nothing wraps as a batch."""
        return None

    def outer_wrappers(self) -> list[Any]:
        """Return the wrappers around the batch as a whole."""
        return []

    def use_layout(self, space: gym.Space) -> None:
        """Pack observations as an agent built for `space` does, whose keys may come in another order."""
        self.observation_space, self.codec = space, ObservationCodec(space)

    def _checked(self, packed: np.ndarray, rewards: np.ndarray | None, rows: Any) -> np.ndarray:
        fault = self.codec.find_fault(packed) if isinstance(packed, np.ndarray) else None  # tensors come checked
        if fault is None and rewards is not None and not math.isfinite(norm(rewards)):
            position = int(np.nan_to_num(np.abs(rewards), nan=np.inf).argmax())
            fault = position, f"the reward {rewards[position]}"
        if fault is not None:
            step = self.timesteps + (0 if rewards is None else fault[0] + 1)
            raise EnvError(
                f"Environment {rows[fault[0]]} ({self.name}) returned {fault[1]} "
                f"{'from its reset after' if rewards is None else 'at'} step {step}. Fix it there, or in a wrapper."
            )
        self.timesteps += 0 if rewards is None else len(rewards)
        return packed

    def _masks_in(self, infos: Sequence[dict[str, Any]]) -> list[np.ndarray]:
        """Return the mask in each info. Where there is none, as after some resets and last steps, all is allowed."""
        allow_all = np.ones(sum(self.action_codec.choices), bool)
        return [self.action_codec.flat_mask(info.get(MASK_KEY, allow_all)) for info in infos]

    def _masks(self, packed: np.ndarray, given: Any, ended: Sequence[int], rows: Any) -> np.ndarray | None:
        """Read masks from the observation or from `given`. An episode that has ended may have an empty one."""
        if self.reads_masks and self.codec.mask_leaf is not None:
            given = self.codec.mask_leaf.of_packed(packed)
        if given is None or not self.reads_masks:
            return None
        masks = self.action_codec.parse_masks(given, len(packed))
        for position in ended:
            if self.action_codec.first_empty_mask(masks[position : position + 1]) is not None:
                masks[position] = True
        empty = self.action_codec.first_empty_mask(masks)
        if empty is not None:
            raise EnvError(
                f"Environment {rows[empty]} ({self.name}) allows no action after step {self.timesteps}, yet its "
                "episode goes on. End the episode there, or allow an action that does nothing."
            )
        return masks


class BatchView:
    """Another interface to a batch. It can be passed wherever an environment is expected."""

    batch: EnvBatch

    def draw_seed(self, row: int = 0) -> int:
        raise NotImplementedError


class EnvList(EnvBatch):
    """Plain environments, stepped in a loop. They are built as they are first needed."""

    seeds_each_episode = True

    def __init__(self, first: gym.Env, n_envs: int = 1, make: Callable[[], gym.Env] | None = None) -> None:
        spec = getattr(first.unwrapped, "spec", None)  # PettingZoo's tutorials put a game inside
        name = getattr(spec, "id", type(first.unwrapped).__name__)
        super().__init__(first.observation_space, first.action_space, n_envs, name)
        self._envs, self.make = [first], make
        self._has_mask_method = self.has_attr("action_masks")
        self._has_mask_info = False
        self._is_customised = False  # by `set_attr` or `call`, which an environment built later would have missed

    @property
    def envs(self) -> list[gym.Env]:
        return self._first(self.n_envs)

    def widen(self, n_episodes: int) -> None:
        """Have an environment for each of so many episodes, as far as more can be built like those there are."""
        if self.make is not None and not self._is_customised:
            self.n_envs = min(n_episodes, MAX_DEFAULT_ENVS)

    def reset(self, seeds: Sequence[int]) -> None:
        self.resets += 1
        self._first(len(seeds))
        self.observations, self.masks = self._reset_rows(range(len(seeds)), seeds)

    def step(self, actions: np.ndarray, draw_seed: Callable[[int], int]) -> Step:
        rows = range(self.n_envs)
        return self._restarted(self._read(rows, self._results(rows, actions)), draw_seed)

    def step_quickly(
        self, actions: np.ndarray, draw_seed: Callable[[int], int]
    ) -> Step | tuple[list[float], list[Any]]:
        """Do as `step` does. If nothing but observations and rewards came of it, return only rewards and infos."""
        rows = range(self.n_envs)
        results = self._results(rows, actions)
        observations, rewards, infos = [], [], []
        try:
            for observation, reward, terminated, truncated, info in results:
                if terminated or truncated or type(reward) not in _NUMBERS or MASK_KEY in info:
                    break
                observations.append(observation)
                rewards.append(float(reward))
                infos.append(info)
            else:
                packed = self.codec.pack(observations)
                if self.masks is None and math.isfinite(sum(rewards)) and self.codec.find_fault(packed) is None:
                    self.observations = packed
                    self.timesteps += len(rewards)
                    return rewards, infos
        except (TypeError, ValueError):
            pass  # the careful way tells what is wrong, if anything is
        return self._restarted(self._read(rows, results), draw_seed)

    def _restarted(self, step: Step, draw_seed: Callable[[int], int]) -> Step:
        self.observations, self.masks = step.observations, step.masks
        if step.ended:
            observations, masks = self._reset_rows(step.ended, [draw_seed(row) for row in step.ended])
            self.observations = with_rows(step.observations, step.ended, observations)
            if step.masks is not None:
                self.masks = with_rows(step.masks, step.ended, masks)
        return step

    def step_some(self, rows: np.ndarray, actions: np.ndarray) -> Step:
        listed = rows.tolist()
        return self._read(listed, self._results(listed, actions))

    def go_on(self, row: int, seed: int) -> tuple[np.ndarray, np.ndarray | None]:
        return self._reset_rows([row], [seed])

    def get_attr(self, name: str) -> list[Any]:
        return [env.get_wrapper_attr(name) for env in self.envs]

    def has_attr(self, name: str) -> bool:
        return self._envs[0].has_wrapper_attr(name)

    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None:
        self._is_customised = True
        for row in rows:
            self.envs[row].set_wrapper_attr(name, value)

    def call(self, name: str, rows: Sequence[int], *args: Any, **kwargs: Any) -> list[Any]:
        self._is_customised = True
        return [self._first(row + 1)[row].get_wrapper_attr(name)(*args, **kwargs) for row in rows]

    def render(self) -> Any:
        return self._envs[0].render()

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def first_env(self) -> gym.Env:
        return self._envs[0]

    def _first(self, count: int) -> list[gym.Env]:
        while len(self._envs) < count:
            assert self.make is not None
            env = self.make()
            if env.unwrapped is self._envs[0].unwrapped:
                raise UsageError(
                    "The function given as `env` returned the same environment twice. Build a new one in each "
                    "call, or pass n_envs=1."
                )
            self._envs.append(env)
        return self._envs[:count]

    def _reset_rows(self, rows: Sequence[int], seeds: Sequence[int]) -> tuple[np.ndarray, np.ndarray | None]:
        try:
            results = [self._envs[row].reset(seed=int(seed)) for row, seed in zip(rows, seeds, strict=True)]
        except (TypeError, ValueError) as error:
            explain_old_api(self.name, error, in_reset=True)
            raise
        if not (isinstance(results[0], tuple) and len(results[0]) == 2 and isinstance(results[0][1], dict | None)):
            raise old_api_error(self.name, "its reset() must return (observation, info), and does not")
        observations, infos = [result[0] for result in results], [result[1] or {} for result in results]
        packed = self._checked(self._pack(observations), None, rows)
        return packed, self._masks(packed, self._given_masks(rows, infos), (), rows)

    def _results(self, rows: Sequence[int], actions: np.ndarray) -> list[Any]:
        envs, actions = self._envs, self.action_codec.each(actions)
        try:
            return [envs[row].step(actions[at]) for at, row in enumerate(rows)]  # an array is slow to iterate over
        except ValueError as error:
            explain_old_api(self.name, error)
            raise

    def _read(self, rows: Sequence[int], results: list[Any]) -> Step:
        try:
            observations, rewards, terminated, truncated, infos = zip(*results, strict=True)
            reward_array = np.array(rewards, np.float64)
            if reward_array.ndim > 1:
                reward_array = reward_array.reshape(len(results))
            if any(terminated) or any(truncated):
                ended = [at for at in range(len(results)) if terminated[at] or truncated[at]]
                flags = np.array(list(map(bool, terminated))), np.array(list(map(bool, truncated)))
            else:
                none = np.zeros(len(results), bool)
                ended, flags = [], (none, none.copy())
        except (ValueError, TypeError) as error:
            explain_old_api(self.name, error)
            raise EnvError(
                f"{self.name}.step() must return (observation, reward, terminated, truncated, info), with one "
                "number as the reward and one value in each flag, as Gymnasium asks."
            ) from None
        if None in infos:
            infos = tuple(info or {} for info in infos)
        packed = self._checked(self._pack(observations), reward_array, rows)
        masks = self._masks(packed, self._given_masks(rows, infos), ended, rows) if self.reads_masks else None
        return Step(packed, reward_array, *flags, masks, infos, ended)

    def _pack(self, observations: Sequence[Any]) -> np.ndarray:
        try:
            return self.codec.pack(observations)
        except UsageError as error:
            raise EnvError(f"{self.name}, after step {self.timesteps}: {error}") from None

    def _given_masks(self, rows: Sequence[int], infos: Sequence[dict[str, Any]]) -> list[Any] | None:
        if not self.reads_masks:
            return None
        for info in infos:
            if MASK_KEY in info:
                self._has_mask_info = True
        if self._has_mask_info:
            return self._masks_in(infos)
        if self._has_mask_method:
            masks = [self._envs[row].get_wrapper_attr("action_masks") for row in rows]
            return [self.action_codec.flat_mask(mask() if callable(mask) else mask) for mask in masks]
        return None


def layers(env: Any) -> Iterator[Any]:
    """Yield an environment's wrappers from the outside in, and then the environment itself."""
    yield env
    for name in ("env", "venv", "aec_env"):
        if hasattr(inner := vars(env).get(name), "unwrapped") and env.unwrapped is not env:
            yield from layers(inner)


def with_rows(array: Any, rows: list[int], values: Any) -> np.ndarray:
    changed = array.copy() if isinstance(array, np.ndarray) else array.clone()
    changed[rows] = values
    return changed
