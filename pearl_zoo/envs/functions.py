"""A black-box function as an environment: one step, whose action is the candidate and whose reward its score."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from pearl_zoo.errors import UsageError
from pearl_zoo.spaces.structure import LEAVES, is_bounded


class FunctionEnv(gym.Env):
    """Rewards are always better when larger, so a function that is minimised rewards its negative."""

    def __init__(
        self,
        function: Callable[[np.ndarray], Any] | None,
        space: gym.Space,
        x0: Any = None,
        *,
        minimize: bool = False,
        vectorized: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if not isinstance(space, LEAVES):
            raise UsageError(f"Genes are a Box, Discrete, MultiDiscrete or MultiBinary, not {space!r}.")
        if function is not None and not callable(function):
            raise UsageError(f"The first argument must be a function or None, not {function!r:.80}.")
        self.function, self.minimize, self.vectorized = function, minimize, vectorized
        self.observation_space, self.action_space = spaces.Discrete(1), space
        self.low, self.high = low, high = _bounds(space)
        # The same, with infinity in the place of whatever stands in for it.
        self.limits = np.where(is_bounded(low, 0), low, -np.inf), np.where(is_bounded(0, high), high, np.inf)
        self.is_discrete = not np.issubdtype(space.dtype, np.floating)
        self._is_free = not self.is_discrete and np.isinf([low, high]).all()
        self.has_x0 = x0 is not None
        if x0 is None:
            bounded = is_bounded(self.low, self.high)
            x0 = self.repair(np.where(bounded, self.low, 0) / 2 + np.where(bounded, self.high, 0) / 2)
        try:
            self.x0 = np.broadcast_to(np.array(x0, np.float64).ravel(), self.low.shape).copy()
        except (TypeError, ValueError):
            raise UsageError(f"x0 must be one number, or {len(self.low)} to fit {space}, not {x0!r:.80}.") from None
        if not (np.isfinite(self.x0) & (self.low <= self.x0) & (self.x0 <= self.high)).all():
            raise UsageError(f"x0={self.x0} does not lie in {space}. Change x0 or the bounds.")

    def repair(self, members: np.ndarray) -> np.ndarray:
        """Return the nearest valid genes."""
        if self._is_free:
            return members.astype(np.float64)
        members = np.minimum(np.maximum(members, self.low), self.high)
        return np.rint(members).astype(np.int64) if self.is_discrete else members

    def values(self, members: np.ndarray) -> np.ndarray:
        """Return the function's own value for each row."""
        return self.outcomes(members)[:, 0]

    def outcomes(self, members: np.ndarray) -> np.ndarray:
        """Return for each row the value, and then the measures, if the function gives `(value, measures)`."""
        if self.function is None:
            raise UsageError(
                "This search has no function. Drive it with ask() and tell(), or give it one: "
                'load(path, custom_objects={"function": f}).'
            )
        candidates = members.reshape(len(members), *(self.action_space.shape or ())).copy()
        results = self.function(candidates) if self.vectorized else [self.function(row) for row in candidates]
        if not self.vectorized and all(isinstance(result, tuple) and len(result) == 2 for result in results):
            results = tuple(map(list, zip(*results, strict=True)))
        if not (isinstance(results, tuple) and len(results) == 2 and hasattr(results[0], "__len__")):
            return as_scores(results, len(members))[:, None]
        try:
            return np.column_stack([as_scores(results[0], len(members)), np.array(results[1], np.float64)])
        except (TypeError, ValueError) as error:
            raise UsageError(f"Each member needs one number, and maybe a row of measures beside it: {error}") from None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict]:
        super().reset(seed=seed)
        return 0, {}

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict]:
        value = float(self.values(np.reshape(action, (1, -1)))[0])
        return 0, -value if self.minimize else value, True, False, {}


def real_genes(x0: Any, bounds: tuple[Any, Any] | None) -> spaces.Box:
    """Return the space of real vectors with the shape of `x0` and the bounds, either of which may be None."""
    try:
        low, high = (-np.inf, np.inf) if bounds is None else bounds
        low, high, _ = np.broadcast_arrays(low, high, np.atleast_1d(np.array(0 if x0 is None else x0, float)))
        if not (low < high).any():  # as with one (low, high) for each of two genes
            raise ValueError("they leave no room to search")
        return spaces.Box(low.astype(float), high.astype(float), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise UsageError(f"x0 must be numbers, and bounds one pair (lows, highs) that fits it: {error}") from None


def as_scores(results: Any, count: int) -> np.ndarray:
    try:
        if results is None or (isinstance(results, list) and any(result is None for result in results)):
            raise TypeError("got None")  # NumPy would read it as NaN
        return np.array(results, np.float64).reshape(count)
    except (TypeError, ValueError) as error:
        raise UsageError(f"There must be one number for each of the {count} members: {error}.") from None


def _bounds(space: gym.Space) -> tuple[np.ndarray, np.ndarray]:
    low: Any
    high: Any
    if isinstance(space, spaces.Box):
        low, high = space.low, space.high
    elif isinstance(space, spaces.Discrete):
        low, high = space.start, space.start + space.n - 1
    elif isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + space.nvec - 1
    else:
        low, high = np.zeros(space.shape or ()), np.ones(space.shape or ())
    return np.ravel(low).astype(np.float64), np.ravel(high).astype(np.float64)
