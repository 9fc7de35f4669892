"""The one interface to a batch of environments, and its adapter for a list of Gymnasium environments."""

import copy
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import gymnasium as gym
import numpy as np

from pearl_zoo.envs.old_api import explain_old_api, old_api_error
from pearl_zoo.errors import EnvError, UsageError
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.composite import codec_for
from pearl_zoo.spaces.observations import MASK_KEY, ObservationCodec, norm
from pearl_zoo.workers.pool import Pool

MAX_DEFAULT_ENVS = 256
_QUERIES = ("compute_reward", "compute_terminated")  # HER calls them all the time, and they change nothing

Observed = tuple[np.ndarray, np.ndarray | None]  # observations and their action masks


@dataclass(slots=True)
class Step:
    """The result of one step, with a row for each environment. A row that ended holds its true last observation."""

    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    masks: np.ndarray | None
    infos: Sequence[dict[Any, Any]]
    ended: list[int]  # the positions of the rows that terminated or were truncated
    valid: np.ndarray | None = None  # the positions of the transitions, if some environments only reset
    returns: np.ndarray | None = None  # of the episodes so far, from a batch that adds them up itself
    lengths: np.ndarray | None = None  # likewise


class EnvBatch(ABC):
    """Environments that step together. `rows` are the numbers of some of them, in rising order.

    In a batch of games, a row's observation is a record with a slot for each agent and a mask of those that must act,
    and its actions, rewards and returns have an axis over the agents.
    """

    observations: np.ndarray  # what training acts on next
    masks: np.ndarray | None = None
    resetting: np.ndarray | None = None  # marks the environments whose next step only resets
    agents: Sequence[Any] = ()  # of a game
    autoresets = False  # whether an environment starts its next episode by itself, without a seed of ours
    seeds_each_episode = True  # whether `reset` can give each environment a seed that determines its episode
    reads_masks = False
    device: Any = None  # where the environments say that their tensors lie
    vec_env: Any = None  # the VecEnv of SB3's that it adapts
    normalization: Any = None  # of a VecNormalize in that
    keeps_tensors = False  # whether observations that come as a tensor may stay one
    pool: Pool | None = None  # the workers that hold these environments, or copies of them
    first_row = 0  # the number of row 0 in error messages, where this is one worker's part of a batch

    def __init__(self, observation_space: gym.Space, action_space: gym.Space, n_envs: int, name: str) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self.n_envs, self.name = n_envs, name
        self.timesteps = 0  # for error messages
        self.resets = 0  # lets training notice that someone else has used the environments
        if not self.agents:
            self.codec, self.action_codec = ObservationCodec(observation_space), codec_for(action_space)
            self.reads_masks = bool(self.action_codec.choices)

    codec: ObservationCodec
    action_codec: ActionCodec

    def reset(self, rows: Sequence[int], seeds: Sequence[int]) -> Observed:
        """Drop all episodes in progress, and start one in each of these rows."""
        self.resets += 1
        return self.restart(rows, seeds)

    def reset_from(self, rng: np.random.Generator) -> tuple[list[int], Observed]:
        """Start an episode in every row with random numbers from `rng`, and return their seeds too."""
        seeds = draw_seeds(rng, self.n_envs)
        return seeds, self.reset(range(self.n_envs), seeds)

    @abstractmethod
    def restart(self, rows: Sequence[int], seeds: Sequence[int]) -> Observed:
        """Start the next episode in rows that have ended, unless they have done so, and return what to act on."""

    @abstractmethod
    def step(self, rows: Sequence[int], actions: np.ndarray) -> Step:
        """Step these rows. One that has ended must be restarted before it is stepped again."""

    def widen(self, n_episodes: int) -> None:  # noqa: B027 (most batches have a fixed size)
        """Have an environment for each of so many episodes, if more can be built."""

    @property
    def local(self) -> "EnvBatch":
        """The batch in this process that knows the form of these environments."""
        return self

    @property
    def num_envs(self) -> int:
        return self.n_envs

    def recorded_actions(self, actions: Sequence[np.ndarray]) -> Callable[[Any], np.ndarray]:
        """Return a function that answers each observation of an episode with the next of its recorded actions."""
        remaining = iter(actions)
        return lambda observation: next(remaining)

    def state_dict(self) -> dict[str, Any] | None:
        """Return the state of the episodes in progress, or None if they can only be replayed."""
        return None

    def resume(self, state: dict[str, Any] | None, rng: np.random.Generator) -> None:  # noqa: B027
        """Take up training again with `rng`, and with a state if `state_dict` gave one."""

    def get_attr(self, name: str) -> list[Any]:
        """Return an attribute of each environment, looking through its wrappers."""
        raise AttributeError(name)

    def has_attr(self, name: str) -> bool:
        return False

    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None:
        raise AttributeError(name)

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
                f"Environment {self.first_row + rows[fault[0]]} ({self.name}) returned {fault[1]} "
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
                f"Environment {self.first_row + rows[empty]} ({self.name}) allows no action after step "
                f"{self.timesteps}, yet its episode goes on. End the episode there, or allow an action that "
                "does nothing."
            )
        return masks


class BatchView:
    """Another interface to a batch. It can be passed wherever an environment is expected."""

    batch: EnvBatch

    def draw_seed(self) -> int:
        raise NotImplementedError


class ListBatch(EnvBatch):
    """Separate environments, stepped in a loop. They are built as they are first needed."""

    make: Callable[[], Any] | None
    _envs: list[Any]

    @property
    def envs(self) -> list[Any]:
        return self._first(self.n_envs)

    def widen(self, n_episodes: int) -> None:
        if self.make is not None:
            self.n_envs = min(n_episodes, MAX_DEFAULT_ENVS)

    def unbuilt(self, make: Callable[[], Any] | None) -> Self:
        """Return a batch like this one with no environments yet, which can be sent to a worker."""
        batch = copy.copy(self)
        vars(batch).update(_envs=[], make=make, pool=None, observations=None, masks=None)
        return batch

    def render(self) -> Any:
        return self._first(1)[0].render()

    def close(self) -> None:
        if self.pool is not None:
            self.pool.stop()
        for env in self._envs:
            env.close()

    def _first(self, count: int) -> list[Any]:
        while len(self._envs) < count:
            assert self.make is not None
            env = self.make()
            if self._envs and env.unwrapped is self._envs[0].unwrapped:
                raise UsageError(
                    "The function given as `env` returned the same environment twice. Build a new one in each "
                    "call, or pass n_envs=1."
                )
            self._add(env)
        return self._envs[:count]

    def _add(self, env: Any) -> None:
        self._envs.append(env)


@dataclass(frozen=True)
class EnvChange:
    """A `set_attr` or a method call, which copies of the environments must undergo too."""

    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any] | None  # None sets the attribute to the one argument

    def apply(self, env: gym.Env) -> Any:
        if self.kwargs is None:
            return env.set_wrapper_attr(self.name, *self.args)
        return env.get_wrapper_attr(self.name)(*self.args, **self.kwargs)


class EnvList(ListBatch):
    def __init__(self, first: gym.Env, n_envs: int = 1, make: Callable[[], gym.Env] | None = None) -> None:
        spec = getattr(first.unwrapped, "spec", None)  # PettingZoo's tutorials put a game inside
        name = getattr(spec, "id", type(first.unwrapped).__name__)
        super().__init__(first.observation_space, first.action_space, n_envs, name)
        self._envs, self.make = [first], make
        self._has_mask_method = self.has_attr("action_masks")
        self._has_mask_info = False
        self._is_customised = False  # by `set_attr` or `call`, which an environment built later would have missed
        self.changes: tuple[EnvChange, ...] = ()  # recorded only while workers hold copies

    def copied_to(self, pool: Pool, make: Callable[[], gym.Env] | None) -> Self:
        """Return this batch for an agent whose workers play whole episodes on copies of their own."""
        batch = self.unbuilt(make)
        vars(batch).update(_envs=self._envs[:1], pool=pool)
        return batch

    def catch_up(self, changes: tuple[EnvChange, ...]) -> None:
        """In a worker, repeat the changes that the original batch has recorded."""
        for change in changes[len(self.changes) :]:
            for env in self._envs:
                change.apply(env)
        self.changes = changes

    def widen(self, n_episodes: int) -> None:
        if not self._is_customised:
            super().widen(n_episodes)

    def restart(self, rows: Sequence[int], seeds: Sequence[int]) -> Observed:
        envs = self._first(rows[-1] + 1)
        try:
            results = [envs[row].reset(seed=int(seed)) for row, seed in zip(rows, seeds, strict=True)]
        except (TypeError, ValueError) as error:
            explain_old_api(self.name, error, in_reset=True)
            raise
        if not (isinstance(results[0], tuple) and len(results[0]) == 2 and isinstance(results[0][1], dict | None)):
            raise old_api_error(self.name, "its reset() must return (observation, info), and does not")
        observations, infos = [result[0] for result in results], [result[1] or {} for result in results]
        packed = self._checked(self._pack(observations), None, rows)
        return packed, self._read_masks(packed, infos, (), rows)

    def step(self, rows: Sequence[int], actions: np.ndarray) -> Step:
        envs, given = self._envs, self.action_codec.each(actions.copy())  # an environment may change its action
        try:
            results = [envs[row].step(given[at]) for at, row in enumerate(rows)]  # an array is slow to iterate over
        except ValueError as error:
            explain_old_api(self.name, error)
            raise
        try:
            observations, rewards, terminated, truncated, infos = zip(*results, strict=True)
            reward_array = np.array(rewards, np.float64)
            if reward_array.ndim > 1:
                reward_array = reward_array.reshape(len(results))
            if any(terminated) or any(truncated):
                ended = [at for at in range(len(results)) if terminated[at] or truncated[at]]
                is_terminated, is_truncated = (np.array(list(map(bool, flags))) for flags in (terminated, truncated))
            else:
                ended, is_terminated = [], _all_false(len(results))
                is_truncated = is_terminated
        except (ValueError, TypeError) as error:
            explain_old_api(self.name, error)
            raise EnvError(
                f"{self.name}.step() must return (observation, reward, terminated, truncated, info), with one "
                "number as the reward and one value in each flag, as Gymnasium asks."
            ) from None
        if None in infos:
            infos = tuple(info or {} for info in infos)
        packed = self._checked(self._pack(observations), reward_array, rows)
        masks = self._read_masks(packed, infos, ended, rows)
        return Step(packed, reward_array, is_terminated, is_truncated, masks, infos, ended)

    def get_attr(self, name: str) -> list[Any]:
        return [env.get_wrapper_attr(name) for env in self.envs]

    def has_attr(self, name: str) -> bool:
        return self.first_env().has_wrapper_attr(name)

    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None:
        self._change(EnvChange(name, (value,), None), rows)

    def call(self, name: str, rows: Sequence[int], *args: Any, **kwargs: Any) -> list[Any]:
        if name in _QUERIES:
            return [self._first(row + 1)[row].get_wrapper_attr(name)(*args, **kwargs) for row in rows]
        return self._change(EnvChange(name, args, kwargs), rows)

    def first_env(self) -> gym.Env:
        return self._first(1)[0]

    def _change(self, change: EnvChange, rows: Sequence[int]) -> list[Any]:
        if self.pool is not None and len(set(rows)) < self.n_envs:
            raise UsageError("Workers play any episode on any environment, so a change must reach all. Omit `indices`.")
        self._is_customised, envs = True, self.envs
        results = [change.apply(envs[row]) for row in rows]
        self.changes += () if self.pool is None else (change,)
        return results

    def _add(self, env: gym.Env) -> None:
        for change in self.changes:
            change.apply(env)
        super()._add(env)

    def _pack(self, observations: Sequence[Any]) -> np.ndarray:
        try:
            return self.codec.pack(observations)
        except UsageError as error:
            raise EnvError(f"{self.name}, after step {self.timesteps}: {error}") from None

    def _read_masks(
        self, packed: np.ndarray, infos: Sequence[dict[str, Any]], ended: Sequence[int], rows: Sequence[int]
    ) -> np.ndarray | None:
        if not self.reads_masks:
            return None
        for info in infos:
            if MASK_KEY in info:
                self._has_mask_info = True
        if self._has_mask_info:
            return self._masks(packed, self._masks_in(infos), ended, rows)
        if self._has_mask_method:
            methods = [self._envs[row].get_wrapper_attr("action_masks") for row in rows]
            given = [self.action_codec.flat_mask(mask() if callable(mask) else mask) for mask in methods]
            return self._masks(packed, given, ended, rows)
        return None if self.codec.mask_leaf is None else self._masks(packed, None, ended, rows)


@functools.lru_cache(maxsize=2 * MAX_DEFAULT_ENVS)
def _all_false(count: int) -> np.ndarray:
    """Most steps end no episode, and share these read-only flags."""
    flags = np.zeros(count, bool)
    flags.flags.writeable = False
    return flags


def draw_seeds(rng: np.random.Generator, count: int) -> list[int]:
    return [int(rng.integers(2**31)) for _ in range(count)]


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
