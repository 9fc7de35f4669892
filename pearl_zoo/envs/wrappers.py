"""Wrappers that a recipe may name without the user's consent, beside Gymnasium's own."""

import zlib
from collections import deque
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import Space, spaces

from pearl_zoo.envs.atari import Atari as Atari
from pearl_zoo.errors import UsageError
from pearl_zoo.spaces.observations import MASK_KEY, copied
from pearl_zoo.spaces.structure import children, is_channels_last, is_image

_NEVER_STACKED = (MASK_KEY, "achieved_goal", "desired_goal")


class FrameStack(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Joins the last observations along the channel axis, with zeros before the start, as VecFrameStack does.

    Only Box parts are stacked. Goals, the action mask and discrete parts keep their latest value.
    """

    def __init__(self, env: gym.Env, n_frames: int) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, n_frames=n_frames)
        super().__init__(env)
        self._frames: deque[Any] = deque(maxlen=n_frames)
        self._n_frames = n_frames
        self.observation_space = self._stacked_space(env.observation_space)
        if self.observation_space == env.observation_space:
            raise UsageError(f"frame_stack needs a Box in the observation, and {env.observation_space} has none.")

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._frames.clear()
        return self._push(observation), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        observation, *rest = self.env.step(action)
        return self._push(observation), *rest  # type: ignore[return-value]

    def _push(self, observation: Any) -> Any:
        self._frames.append(copied(observation))
        return self._stack(self.env.observation_space, list(self._frames))

    def _stack(self, space: Space, frames: list[Any]) -> Any:
        if isinstance(space, spaces.Box):
            padding = [np.zeros(space.shape, space.dtype)] * (self._n_frames - len(frames))
            return _join(space, padding + frames)
        if not children(space):
            return frames[-1]
        parts = {
            key: frames[-1][key] if key in _NEVER_STACKED else self._stack(child, [frame[key] for frame in frames])
            for key, child in children(space)
        }
        return parts if isinstance(space, spaces.Dict) else tuple(parts.values())

    def _stacked_space(self, space: Space) -> Space:
        if isinstance(space, spaces.Box):
            low, high = np.minimum(space.low, 0), np.maximum(space.high, 0)  # the padding must fit
            dtype: Any = space.dtype
            return spaces.Box(_join(space, [low] * self._n_frames), _join(space, [high] * self._n_frames), dtype=dtype)
        parts = [(k, child if k in _NEVER_STACKED else self._stacked_space(child)) for k, child in children(space)]
        if isinstance(space, spaces.Dict):
            return spaces.Dict(parts)
        return spaces.Tuple([part for _, part in parts]) if parts else space


class MiniGridCells(gym.ObservationWrapper, gym.utils.RecordConstructorArgs):
    """Shows MiniGrid's view as one plane for each kind of object, colour and state, without the compass direction.

    A mission that never changes is dropped. Any other becomes a count of its words, each of which has a hashed place.
    """

    _KINDS, _WORDS = (11, 6, 4), 128

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        given: Any = env.observation_space
        is_view = given["image"].shape[2] == 3 and max(given["image"].shape) < 36  # one of minigrid's wrappers draws it
        self._values = np.concatenate([np.arange(count) for count in self._KINDS]) if is_view else None
        cells = spaces.Box(0, 1, (sum(self._KINDS), *given["image"].shape[:2]), np.uint8) if is_view else given["image"]
        words = spaces.Box(0, 255, (self._WORDS,), np.uint8)
        self._has_mission = bool(given["mission"].ordered_placeholders) or hasattr(env.unwrapped, "gen_mission")
        self.observation_space = spaces.Dict(image=cells, mission=words) if self._has_mission else cells

    def observation(self, observation: dict[str, Any]) -> Any:
        cells = observation["image"]
        if self._values is not None:
            cells = (cells.repeat(self._KINDS, -1) == self._values).transpose(2, 0, 1).astype(np.uint8, order="C")
        if not self._has_mission:
            return cells
        places = [zlib.crc32(word.encode()) % self._WORDS for word in observation["mission"].split()]
        return {"image": cells, "mission": np.bincount(places, minlength=self._WORDS).astype(np.uint8)}


def is_minigrid(env_id: str) -> bool:
    return env_id.rpartition(":")[2].startswith(("MiniGrid-", "BabyAI-"))


def has_mission(env: Any) -> bool:
    space = getattr(env, "observation_space", None)
    return isinstance(space, spaces.Dict) and hasattr(space.get("mission"), "mission_func")


def _join(space: spaces.Box, frames: list[Any]) -> np.ndarray:
    if not space.shape or (len(space.shape) == 2 and is_image(space)):
        return np.array(frames, space.dtype)
    channels_first = len(space.shape) == 3 and not is_channels_last(space)
    return np.concatenate(frames, axis=0 if channels_first else -1).astype(space.dtype, copy=False)
