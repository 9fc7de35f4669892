"""Wrappers that a recipe may name without the user's consent, beside Gymnasium's own."""

from collections import deque
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import Space, spaces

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


def _join(space: spaces.Box, frames: list[Any]) -> np.ndarray:
    if not space.shape or (len(space.shape) == 2 and is_image(space)):
        return np.array(frames, space.dtype)
    channels_first = len(space.shape) == 3 and not is_channels_last(space)
    return np.concatenate(frames, axis=0 if channels_first else -1).astype(space.dtype, copy=False)
