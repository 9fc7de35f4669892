"""Calls the methods of a `JitEnv` as plain Python, row by row.

When compiled code fails, the same call is repeated here. An exception then has a traceback into the user's code.
"""

import copy
import math
import reprlib
import sys
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from pearl_zoo.envs.compiled.jit.signature import Signature
from pearl_zoo.errors import DivergedError, EnvError
from pearl_zoo.spaces.actions import NAN_ACTION
from pearl_zoo.spaces.observations import LARGEST_FEATURE

_LIBRARIES = ("numpy", "numba", "ctypes", __name__)
Arguments = Callable[[], tuple[Any, ...]]  # prepares the arguments of one call, and can do so again


class Interpreted:
    """Each method takes the arrays of a whole batch: which rows are selected, the inputs, and then the outputs."""

    def __init__(self, signature: Signature, receiver: Callable[[], Any]) -> None:
        """`receiver` returns the object that the simulator's methods get as `self`."""
        self._signature, self._receiver = signature, receiver

    def initial(self, selected: np.ndarray, noise: np.ndarray, states: np.ndarray) -> None:
        method, noise = self._receiver().initial, self._own_noise(noise)
        for row in np.flatnonzero(selected):

            def arguments(row: Any = row) -> tuple[Any, ...]:
                return _filled(states[row], 0), noise[row]

            _expect_none(method, _call(method, arguments()), "state")
            if np.isnan(states[row]).any():
                raise _not_finite(method, arguments, "left NaN in the state", states[row])

    def transition(self, selected: np.ndarray, *arrays: np.ndarray) -> None:
        method, (states, actions, noise, next_states, rewards, terminated, *costs) = self._receiver().transition, arrays
        noise, actions = self._own_noise(noise), _read_only(actions)
        for row in np.flatnonzero(selected):

            def arguments(row: Any = row) -> tuple[Any, ...]:
                action = actions[row] if actions.ndim > 1 else actions.item(row)
                return _filled(next_states[row], states[row]), action, noise[row]

            if np.isnan(actions[row]).any():
                raise DivergedError(NAN_ACTION)
            rewards[row], terminated[row], *given = self._outcome(method, _call(method, arguments()))
            for cost in given:
                if not abs(cost) <= LARGEST_FEATURE:
                    raise _not_finite(method, arguments, f"returned the cost {cost}", cost)
                costs[0][row] = cost
            if np.isnan(next_states[row]).any():
                raise _not_finite(method, arguments, "left NaN in the state", next_states[row])
            if not (np.abs(rewards[row]) <= LARGEST_FEATURE).all():
                raise _not_finite(method, arguments, f"returned the reward {rewards[row]}", rewards[row])

    def observe(self, selected: np.ndarray, states: np.ndarray, observations: np.ndarray) -> None:
        method, signature, states = self._receiver().observe, self._signature, _read_only(states)
        outs = observations.view(signature.observation_dtype).reshape(-1, *signature.observation)
        for row in np.flatnonzero(selected):

            def arguments(row: Any = row) -> tuple[Any, ...]:
                observations[row] = 0
                return states[row], outs[row]

            _expect_none(method, _call(method, arguments()), "out")
            if not (is_valid := np.abs(observations[row]) <= LARGEST_FEATURE).all():
                found = observations[row][~is_valid][0]
                raise _not_finite(method, arguments, f"left {found} in the observation", found)

    def action_masks(self, selected: np.ndarray, states: np.ndarray, masks: np.ndarray) -> None:
        method, states = self._receiver().action_masks, _read_only(states)
        for row in np.flatnonzero(selected):
            _expect_none(method, _call(method, (states[row], _filled(masks[row], True))), "out")

    def current_player(self, selected: np.ndarray, states: np.ndarray, players: np.ndarray) -> None:
        method, states, (count,) = self._receiver().current_player, _read_only(states), self._signature.agents
        for row in np.flatnonzero(selected):
            player = _call(method, (states[row],))
            if np.ndim(player) or player not in range(count):
                raise EnvError(
                    f"{name_of(method)} must return the index of a player in `agents`, from 0 to {count - 1}, even "
                    f"when the game is over. It returned {reprlib.repr(player)}."
                )
            players[row] = player

    def _own_noise(self, noise: np.ndarray) -> np.ndarray:
        return _read_only(noise.view(np.float64)[:, : self._signature.noise_size])

    def _outcome(self, method: Any, result: Any) -> list[np.ndarray]:
        """Return the reward, `terminated` and any cost."""
        agents, has_costs = self._signature.agents, False if self._signature.agents else self._signature.has_costs
        if isinstance(result, tuple) and len(result) in ((2, 3) if has_costs is None else (2 + has_costs,)):
            reward, *scalars = values = list(map(np.asarray, result))
            # A boolean in third place is more likely to be Gymnasium's `truncated` than a cost.
            are_numbers = all(x.dtype.kind in kinds for x, kinds in zip(values, ("biuf", "biuf", "iuf"), strict=False))
            if are_numbers and reward.shape in ((), agents) and not any(scalar.ndim for scalar in scalars):
                return values
        rewards = f"a reward for each of the {agents[0]} agents, or one for all," if agents else "the reward"
        raise EnvError(
            f"{name_of(method)} must change `state` in place, and return a pair: {rewards} and `terminated`. It "
            f"returned {reprlib.repr(result)}. With one agent, it may always add a float, which is the cost."
        )


def with_scratch(simulator: Any, scratch: dict[str, Any]) -> Any:
    """Return the simulator as its methods see it, with the attributes that `make_scratch` has returned."""
    if scratch:
        simulator = copy.copy(simulator)
        vars(simulator).update(scratch)
    return simulator


def name_of(method: Any) -> str:
    return f"{type(method.__self__).__name__}.{method.__name__}"


def quoted_line(file: str, number: int | None) -> str:
    """Return a line of source code with its place, as a traceback shows it."""
    return "".join(traceback.format_list([traceback.FrameSummary(file, number, "")])).replace(", in \n", "\n").rstrip()


def _call(method: Any, arguments: tuple[Any, ...]) -> Any:
    try:
        with np.errstate(all="ignore"):  # as in compiled code
            return method(*arguments)
    except Exception as error:
        frames = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if _is_users(frame)]
        place = "".join(f"\n{quoted_line(frame.f_code.co_filename, line)}" for frame, line in frames[-1:])
        raise EnvError(f"{name_of(method)} raised {type(error).__name__}: {error}{place}") from error


def _expect_none(method: Any, result: Any, parameter: str) -> None:
    if result is not None:
        raise EnvError(
            f"{name_of(method)} returned {reprlib.repr(result)}, which would be ignored. Write the values into "
            f"`{parameter}` instead, as in `{parameter}[0] = value`, and return nothing."
        )


def _not_finite(method: Any, arguments: Arguments, what: str, found: Any) -> EnvError:
    """Repeat the call line by line, to find where the first such value appears."""
    is_faulty = np.isnan if np.isnan(found).any() else lambda values: np.abs(values) > LARGEST_FEATURE
    places: list[str] = []
    previous: dict[FrameType, tuple[int, int]] = {}  # each frame's latest line, and its faulty values before that line

    def count(value: Any) -> int:
        if isinstance(value, np.ndarray | np.void) and value.dtype.names:
            return sum(count(value[name]) for name in value.dtype.names)
        if isinstance(value, tuple):
            return sum(map(count, value))
        is_real = isinstance(value, float | np.floating) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")
        return int(np.sum(is_faulty(value))) if is_real else 0

    def on_event(frame: FrameType, event: str, returned: Any) -> Any:
        if places or not _is_users(frame):
            return None
        line, before = previous.get(frame, (0, math.inf))
        previous[frame] = frame.f_lineno, count(tuple(frame.f_locals.values()))
        if previous[frame][1] + count(returned) > before:
            places.append(quoted_line(frame.f_code.co_filename, line))
        return on_event

    given, other_tracer = arguments(), sys.gettrace()
    sys.settrace(on_event)
    try:
        _call(method, given)
    finally:
        sys.settrace(other_tracer)
    return EnvError(
        f"{name_of(method)} {what}. Look for a division by zero, the square root or logarithm of a negative number, or "
        "a state that grows without bound." + "".join(f" Such a value first appears here:\n{at}" for at in places[:1])
    )


def _is_users(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__") or ""
    return module not in _LIBRARIES and module.partition(".")[0] not in _LIBRARIES


def _filled(array: np.ndarray, values: Any) -> np.ndarray:
    array[...] = values
    return array


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
