"""`EnvBatch`, the common interface to a batch of environments."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import gymnasium as gym
import numpy as np

from pearl_zoo.errors import EnvError, UsageError, warn
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.composite import codec_for
from pearl_zoo.spaces.observations import MASK_KEY, ObservationCodec, norm
from pearl_zoo.spaces.sets import Padding
from pearl_zoo.spaces.structure import Spaces
from pearl_zoo.workers.pool import Pool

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
    episode_costs: np.ndarray | None = None  # likewise
    costs: np.ndarray | None = None  # of this step, from a compiled simulator or once `EpisodeCosts` has read them
    failed: Sequence[int] = ()  # the positions of the environments that failed, and so ended without a transition
    rows: list[int] | None = None  # the environments that it is about, if they are not those that were just stepped

    def with_failures(self, failed: list[int]) -> "Step":
        if failed:
            self.failed, self.valid = failed, np.delete(np.arange(len(self.rewards)), failed)
        return self

    @staticmethod
    def joined(parts: Sequence["Step"]) -> "Step":
        """Concatenate the rows of several workers."""
        terminated = np.concatenate([part.terminated for part in parts])
        truncated = np.concatenate([part.truncated for part in parts])
        starts = itertools.accumulate((len(part.rewards) for part in parts), initial=0)
        failed = [start + at for part, start in zip(parts, starts, strict=False) for at in part.failed]
        return Step(
            np.concatenate([part.observations for part in parts]),
            np.concatenate([part.rewards for part in parts]),
            terminated,
            truncated,
            joined_masks([part.masks for part in parts], (len(part.rewards) for part in parts)),
            [info for part in parts for info in part.infos],
            (terminated | truncated).nonzero()[0].tolist(),
            returns=None if parts[0].returns is None else np.concatenate([part.returns for part in parts]),
        ).with_failures(failed)


class EnvBatch(ABC):
    """Environments that step together. An argument `rows` holds the sorted indices of some of them.

    In a batch of multi-agent games, each observation is a record with a slot for each agent and a mask of the agents
    that must act. Actions, rewards and returns then have an extra axis over the agents.
    """

    codec: ObservationCodec
    action_codec: ActionCodec
    observations: np.ndarray  # what training acts on next
    masks: np.ndarray | None = None
    resetting: np.ndarray | None = None  # true for the environments whose next step only resets
    agents: Sequence[Any] = ()  # of a game
    autoresets = False  # whether an environment starts its next episode by itself, without a seed of ours
    seeds_each_episode = True  # whether `reset` can give each environment a seed that determines its episode
    takes_chunks = True  # whether training may record many steps before it looks at them
    reads_masks = False
    was_interrupted = False  # whether a step was interrupted, so that some observations may be out of date
    device: Any = None  # the device that the environments declare for their tensors
    vec_env: Any = None  # the SB3 VecEnv that this batch adapts
    normalization: Any = None  # set if that VecEnv includes a VecNormalize
    keeps_tensors = False  # whether observations that come as a tensor may stay one
    pool: Pool | None = None  # the workers that hold these environments, or copies of them
    first_row = 0  # the number of row 0 in error messages, where this is one worker's part of a batch
    _has_mask_method = _has_mask_info = False

    def __init__(self, observation_space: gym.Space, action_space: gym.Space, n_envs: int, name: str) -> None:
        self.observation_space, self.action_space = observation_space, action_space
        self.n_envs, self.name = n_envs, name
        self.timesteps = 0  # for error messages
        self.resets = 0  # lets training notice that someone else has used the environments
        self.failures: list[str] = []  # that it has survived, until training has logged them
        self._n_failures = 0
        if not self.agents:
            self.codec, self.action_codec = ObservationCodec(observation_space), codec_for(action_space)
            self.reads_masks = bool(self.action_codec.choices)

    def reset(self, rows: Sequence[int], seeds: Sequence[int]) -> Observed:
        """Drop all episodes in progress, and start one in each of these rows."""
        self.resets, self.was_interrupted = self.resets + 1, False  # first, in case the reset itself fails
        self._drop_episodes(seeds)
        return self.restart(rows, seeds)

    def _drop_episodes(self, seeds: Sequence[int]) -> None:  # noqa: B027 (separate environments need only `restart`)
        """Do the part of a reset that concerns the batch as a whole."""

    def reset_from(self, rng: np.random.Generator) -> tuple[list[int], Observed]:
        """Start an episode in every row with random numbers from `rng`, and return their seeds too."""
        seeds = draw_seeds(rng, self.n_envs)
        return seeds, self.reset(range(self.n_envs), seeds)

    @abstractmethod
    def restart(self, rows: Sequence[int], seeds: Sequence[int]) -> Observed:
        """Reset rows whose episodes have ended, unless they reset automatically, and return their observations."""

    @abstractmethod
    def step(self, rows: Sequence[int], actions: np.ndarray) -> Step:
        """Step these rows. One that has ended must be restarted before it is stepped again."""

    def note_failure(self, message: str) -> None:
        """An environment has failed, and will be replaced. There is a warning for the first, the tenth, and so on."""
        self._n_failures += 1
        self.failures.append(message)
        if self._n_failures == 10 ** round(math.log10(self._n_failures)):
            message += f" Its episode is truncated, and the environment is built again (failure {self._n_failures:,})."
            warn(message)

    def widen(self, n_episodes: int) -> None:  # noqa: B027 (most batches have a fixed size)
        """Grow the batch to `n_episodes` environments, if more can be created."""

    @property
    def local(self) -> "EnvBatch":
        """The batch in this process that describes these environments. It differs from `self` only with workers."""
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
        """Continue training with `rng`, and restore `state` if `state_dict` returned one."""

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
        """Return the first environment, or None if the individual environments are not accessible."""
        return None

    def outer_wrappers(self) -> list[Any]:
        """Return the wrappers around the batch as a whole."""
        return []

    def use_layout(self, space: gym.Space, padding: Padding | None = None) -> None:
        """Pack observations as an agent built for `space` does, whose keys may come in another order."""
        self.observation_space, self.codec = space, ObservationCodec(space, padding)
        self.action_codec = codec_for(self.codec.padding.action_space(self.action_space))

    def selecting(self, select_from: Any) -> Self:
        """Mask the actions of absent items for a policy that is not an agent, as that option does for an agent."""
        if select_from is None:
            return self
        if not self.codec.sets:
            raise UsageError(f"select_from needs a Sequence or Graph observation, but {self.name} has none. Remove it.")
        spaces = Spaces(self.observation_space, self.action_space, self.n_envs)
        padding = Padding.of({"select_from": select_from}, spaces)
        if select_from is not True:  # the number of actions limits only the selected set
            limits = {own.path[0]: own.items.size for own in self.codec.sets}
            padding = replace(padding, max_items=limits | {select_from: padding.items_at((select_from,))})
        self.use_layout(self.observation_space, padding)
        return self

    def _checked(self, packed: np.ndarray, rewards: np.ndarray | None, rows: Any) -> np.ndarray:
        fault = self.codec.find_fault(packed) if isinstance(packed, np.ndarray) else None  # tensors come checked
        if fault is None and rewards is not None and not math.isfinite(norm(rewards)):
            position = int(np.nan_to_num(np.abs(rewards), nan=np.inf).argmax())
            fault = position, f"the reward {rewards[position]}"
        if fault is not None:
            step = self.timesteps + (0 if rewards is None else fault[0] + 1)
            raise EnvError(
                f"Environment {self.first_row + rows[fault[0]]} ({self.name}) returned {fault[1]} "
                f"{'from its reset after' if rewards is None else 'at'} step {step}. Fix the environment, or correct "
                "the value in a wrapper."
            )
        self.timesteps += 0 if rewards is None else len(rewards)
        return packed

    def _masks_in(self, infos: Sequence[dict[str, Any]]) -> list[np.ndarray]:
        """Return the mask in each info. Where there is none, as after some resets and last steps, all is allowed."""
        allow_all = np.ones(sum(self.action_codec.choices), bool)
        return [self.action_codec.flat_mask(info.get(MASK_KEY, allow_all)) for info in infos]

    def _masks_from_method(self, rows: Sequence[int]) -> Any:
        """Return what `action_masks()` gives for these rows."""
        raise NotImplementedError

    def _read_masks(
        self, packed: np.ndarray, infos: Sequence[dict[str, Any]], ended: Sequence[int], rows: Sequence[int]
    ) -> np.ndarray | None:
        """Return the masks in the observations, or else those in the infos, or else those of `action_masks()`."""
        if not self.reads_masks:
            return None
        for info in infos:
            if MASK_KEY in info:
                self._has_mask_info = True
        given = None
        if self.codec.mask_leaf is None and (self._has_mask_info or self._has_mask_method):
            given = self._masks_in(infos) if self._has_mask_info else self._masks_from_method(rows)
        return self._checked_masks(packed, given, ended, rows)

    def _checked_masks(
        self, packed: np.ndarray, given: Any, ended: Sequence[int], rows: Sequence[int]
    ) -> np.ndarray | None:
        """Only an episode that has ended may have an empty mask."""
        if (masks := self.codec.masks(packed, given, self.action_codec)) is None:
            return None
        if self.codec.selected is not None and masks[:, gym.spaces.flatdim(self.action_space) :].any():
            raise EnvError(
                f"{self.name} has more items to choose from than its action space {self.action_space} has actions. "
                "With select_from, it needs an action for each item."
            )
        for position in ended:
            if self.action_codec.first_empty_mask(masks[position : position + 1]) is not None:
                masks[position] = True
        empty = self.action_codec.first_empty_mask(masks)
        if empty is not None:
            raise EnvError(
                f"Environment {self.first_row + rows[empty]} ({self.name}) allows no action after step "
                f"{self.timesteps}, but its episode has not ended. End the episode there, or let the action mask "
                "allow a no-op action."
            )
        return masks


class BatchView:
    """Another interface to a batch. It can be passed wherever an environment is expected."""

    batch: EnvBatch

    def draw_seed(self) -> int:
        raise NotImplementedError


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
    changed[... if len(rows) == len(array) else rows] = values  # indexing by a list is slow
    return changed


def joined_masks(parts: Sequence[np.ndarray | None], lengths: Iterable[int]) -> np.ndarray | None:
    """Concatenate action masks. A part that has none allows every action."""
    for known in parts:
        if known is not None:
            pairs = zip(parts, lengths, strict=False)
            return np.concatenate([np.ones((n, known.shape[1]), bool) if part is None else part for part, n in pairs])
    return None
