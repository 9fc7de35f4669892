"""Tries a simulator once, so that a mistake is named by its method and does not surface inside a compiled rollout."""

import warnings
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from pearl_zoo.engine.trace import UntraceableError, record
from pearl_zoo.errors import EnvError, PearlWarning
from pearl_zoo.spaces.structure import LEAVES

_ROWS = 7  # unlike most other sizes, so that swapped axes show


def check(simulator: Any) -> Tensor:
    """Return an example of its state."""
    name, space = type(simulator).__name__, getattr(simulator, "observation_space", None)
    if not isinstance(space, spaces.Box) or not isinstance(getattr(simulator, "action_space", None), LEAVES):
        raise EnvError(
            f"{name} needs an observation_space that is a Box, and an action_space that is a Box, Discrete, "
            "MultiDiscrete or MultiBinary. Join the parts of an observation into one vector."
        )
    for attribute, least in (("noise_size", 0), ("max_episode_steps", 1)):
        value = getattr(simulator, attribute)
        if not (isinstance(value, int | np.integer) and value >= least) and (value, least) != (None, 1):
            raise EnvError(f"{name}.{attribute} must be a whole number from {least} up, not {value!r}.")

    rows = (_ROWS, len(simulator.agents)) if simulator.agents else (_ROWS,)
    noise = torch.from_numpy(np.random.default_rng(0).random((_ROWS, simulator.noise_size), np.float32))
    state = _call(simulator, "initial", noise)
    _expect(f"{name}.initial", "state", state, (_ROWS, *getattr(state, "shape", ())[1:]), None)
    _expect(f"{name}.observe", "observation", _call(simulator, "observe", state), (*rows, *space.shape), None)
    result = _call(simulator, "transition", state, some_actions(simulator.action_space, rows), noise)
    if not (isinstance(result, tuple | list) and len(result) == 3):
        raise EnvError(f"{name}.transition must return three tensors: the next state, the reward and `terminated`.")
    _expect(f"{name}.transition", "next state", result[0], tuple(state.shape), state.dtype)
    _expect(f"{name}.transition", "reward", result[1], rows, None)
    _expect(f"{name}.transition", "`terminated`", result[2], (_ROWS,), torch.bool)
    return state


def some_actions(space: Any, rows: tuple[int, ...]) -> Tensor:
    """Return valid actions in the form that `transition` gets."""
    if isinstance(space, spaces.Box):
        one = np.clip(0, space.low, space.high).astype(np.float32).ravel()
    else:
        one = np.array(getattr(space, "start", np.zeros(space.shape)), np.int64)
    return torch.from_numpy(one).expand(*rows, *one.shape).clone()


def _call(simulator: Any, method: str, *arguments: Tensor) -> Any:
    function, name = getattr(simulator, method), f"{type(simulator).__name__}.{method}"
    try:
        try:
            record(lambda: function(*map(Tensor.clone, arguments)))
        except UntraceableError as error:
            if "random" in str(error):
                raise EnvError(
                    f"{name} draws random numbers, which no seed would repeat. Raise noise_size, and make them from "
                    "`noise`: torch.erfinv(2 * noise - 1) * 2**0.5 is normal."
                ) from None
            message = f"{name} runs as plain PyTorch, which is far slower, because {error}."
            warnings.warn(f"{message} In place of an `if`, use torch.where.", PearlWarning, stacklevel=6)
        return function(*map(Tensor.clone, arguments))
    except NotImplementedError:
        raise EnvError(f"{name} is missing. Every TensorEnv has `initial` and `transition`.") from None
    except (RuntimeError, IndexError, TypeError) as error:
        shapes = ", ".join(str(list(argument.shape)) for argument in arguments)
        remedy = (
            "In place of an `if`, use torch.where" if "ambiguous" in str(error) else "It must work on all rows at once"
        )
        raise EnvError(f"{name} fails on tensors of shape {shapes}: {error}. {remedy}.") from error


def _expect(method: str, what: str, value: Any, shape: tuple[int, ...], dtype: torch.dtype | None) -> None:
    if not isinstance(value, Tensor):
        raise EnvError(f"{method} must give its {what} as a tensor, not as {type(value).__name__}.")
    if tuple(value.shape) != shape or dtype not in (None, value.dtype):
        wanted = f"shape {list(shape)}" + (f" and {dtype}" if dtype else "")
        raise EnvError(
            f"{method} must give its {what} for {_ROWS} rows with {wanted}, not {list(value.shape)} and {value.dtype}."
        )
    if not value.isfinite().all():
        raise EnvError(
            f"{method} gave NaN or infinity as its {what}. Look for a division by 0, or a root or log below 0."
        )
