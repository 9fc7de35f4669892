"""Checks a simulator before it is compiled, so that an error can name the method that is at fault."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from pearl_zoo.engine.trace import UntraceableError, record, tensors_in
from pearl_zoo.envs.compiled.interface import JitEnv, defines, takes_turns
from pearl_zoo.envs.compiled.jit.checks import check_methods
from pearl_zoo.envs.compiled.layout import Layout
from pearl_zoo.envs.compiled.references import References, attributes_of
from pearl_zoo.errors import EnvError, UsageError, warn
from pearl_zoo.spaces.structure import LEAVES

_ROWS = 7  # an unusual size, so that swapped axes are detected
_METHODS = ("initial", "transition", "observe", "action_masks")
# Gymnasium, SB3 or PettingZoo would use these attributes, but a simulator ignores them. The values are remedies.
_FOREIGN_NAMES = {
    "reset": "Start an episode in `initial`",
    **dict.fromkeys(("step", "reward"), "Take a step in `transition`, which returns the reward"),
    "action_mask": "Name the method `action_masks`",
    **dict.fromkeys(("terminated", "compute_terminated"), "Return `terminated` from `transition`"),
    **dict.fromkeys(("truncated", "compute_truncated", "_max_episode_steps"), "Set max_episode_steps"),
    **dict.fromkeys(("observation", "_get_obs"), "Compute observations in `observe`"),
    **dict.fromkeys(("state", "state_space"), "A team's global state is the concatenation of its agents' observations"),
    "possible_agents": "Name a team's members in `agents`",
}
_USE_NOISE = "Increase noise_size and compute random values from `noise`."


class Checked(NamedTuple):
    """What a trial run of a simulator has shown."""

    state: Tensor  # an example, on the device that the simulator's tensors use
    has_costs: bool


def check(simulator: Any) -> Checked:
    _check_attributes(simulator)
    attributes, layout = attributes_of(simulator), _checked_layout(simulator)
    _refuse_ignored_names(simulator, attributes)
    for method in _methods(simulator):
        if defines(type(simulator), method) and References(simulator, method).has_random_source:
            raise _randomness_error(f"{type(simulator).__name__}.{method}")
    if isinstance(simulator, JitEnv):
        return Checked(
            torch.zeros(1, simulator.state_size, dtype=torch.float64, device="cpu"), check_methods(simulator)
        )
    return _check_tensor_methods(simulator, layout, _own_device(simulator, attributes))


def _methods(simulator: Any) -> tuple[str, ...]:
    return (*_METHODS, "current_player") if takes_turns(simulator) else _METHODS


def _check_attributes(simulator: Any) -> None:
    sizes = {"noise_size": 0, "max_episode_steps": 1, **({"state_size": 1} if isinstance(simulator, JitEnv) else {})}
    for name, least in sizes.items():
        value = getattr(simulator, name, None)
        is_unlimited = value is None and name == "max_episode_steps"
        if not (isinstance(value, int | np.integer) and value >= least) and not is_unlimited:
            raise EnvError(f"{type(simulator).__name__}.{name} must be an integer of at least {least}, not {value!r}.")


def _checked_layout(simulator: Any) -> Layout:
    name = type(simulator).__name__
    if not hasattr(simulator, "observation_space") or not isinstance(getattr(simulator, "action_space", None), LEAVES):
        raise EnvError(
            f"{name} needs an observation_space, and an action_space that is a Box, Discrete, MultiDiscrete or "
            "MultiBinary."
        )
    try:
        layout = Layout(simulator)
    except UsageError as error:
        raise EnvError(f"{name} cannot be used. {error}") from None
    if layout.has_mask_method and not layout.choices:
        raise EnvError(f"{name} has `action_masks`, which needs a discrete action space, but its actions are a Box.")
    if (entries := layout.mask_entries) is not None and layout.has_mask_method:
        raise EnvError(f"{name} has both `action_masks` and the observation key 'action_mask'. Remove one of them.")
    if entries is not None and entries.stop - entries.start != sum(layout.choices):
        raise EnvError(f"The observation key 'action_mask' of {name} must have {sum(layout.choices)} entries.")
    return layout


def _check_tensor_methods(simulator: Any, layout: Layout, device: torch.device) -> Checked:
    name, rows, (noise, actions) = type(simulator).__name__, _rows(simulator), _inputs(simulator, device)
    state = _call(simulator, "initial", noise)
    _expect(f"{name}.initial", "state", state, (_ROWS, *getattr(state, "shape", ())[1:]), None)
    observed = _call(simulator, "observe", state)
    for leaf in layout.codec.leaves:
        try:
            part = leaf.of_nested(observed)
        except UsageError as error:
            raise EnvError(f"{name}.observe must return a dict or tuple of tensors. {error}") from None
        _expect(f"{name}.observe", leaf.name, part, (*rows, *leaf.shape), None)
    if layout.has_mask_method:
        masks = _call(simulator, "action_masks", state)
        _expect(f"{name}.action_masks", "masks", masks, (*rows, sum(layout.choices)), torch.bool)
    result = _call(simulator, "transition", state, actions, noise)
    if not (isinstance(result, tuple | list) and len(result) in ((3,) if simulator.agents else (3, 4))):
        raise EnvError(
            f"{name}.transition must return three tensors: the next state, the reward and `terminated`. A simulator "
            "with one agent may add the cost as a fourth."
        )
    _expect(f"{name}.transition", "next state", result[0], tuple(state.shape), state.dtype)
    _expect(f"{name}.transition", "reward", result[1], rows, None)
    _expect(f"{name}.transition", "`terminated`", result[2], (_ROWS,), torch.bool)
    for costs in result[3:]:
        _expect(f"{name}.transition", "cost", costs, rows, None)
        if costs.dtype == torch.bool:
            raise EnvError(
                f"The fourth tensor that {name}.transition returns is the cost, but it is boolean. Convert a cost with "
                "`.float()`. To truncate episodes, set max_episode_steps."
            )
    return Checked(state, len(result) == 4)


def works_on(simulator: Any, device: torch.device) -> bool:
    """Return whether the simulator runs on this device. It does not if it uses tensors on another device."""
    if isinstance(simulator, JitEnv):
        return device.type == "cpu"
    noise, actions = _inputs(simulator, device)
    try:
        state = simulator.initial(noise.clone())
        results = state, simulator.observe(state.clone()), simulator.transition(state.clone(), actions, noise)
        masks = simulator.action_masks(state.clone()) if defines(type(simulator), "action_masks") else None
    except (RuntimeError, TypeError):
        return False
    return all(tensor.device == noise.device for tensor in tensors_in([results, masks]))


def _refuse_ignored_names(simulator: Any, attributes: dict[str, Any]) -> None:
    kind = type(simulator)
    used = {name for method in _methods(simulator) for name in References(simulator, method).names}
    for name in _FOREIGN_NAMES:
        if attributes.get(name) is not None and name not in used:  # it may be one of the simulator's own helpers
            raise EnvError(
                f"{kind.__name__} has `{name}`, which would be ignored in a compiled simulator. "
                f"{_FOREIGN_NAMES[name]}. If it serves another purpose, rename it."
            )


def _own_device(simulator: Any, attributes: dict[str, Any]) -> torch.device:
    modules = [value for value in (simulator, *attributes.values()) if isinstance(value, torch.nn.Module)]
    tensors = tensors_in([attributes, *([*module.parameters(), *module.buffers()] for module in modules)])
    return next((tensor.device for tensor in tensors if not tensor.is_cpu), torch.device("cpu"))


def _rows(simulator: Any) -> tuple[int, ...]:
    return (_ROWS, len(simulator.agents)) if simulator.agents else (_ROWS,)


def _inputs(simulator: Any, device: torch.device) -> tuple[Tensor, Tensor]:
    noise = torch.from_numpy(np.random.default_rng(0).random((_ROWS, simulator.noise_size), np.float32))
    return noise.to(device), some_actions(simulator.action_space, _rows(simulator)).to(device)


def some_actions(space: Any, rows: tuple[int, ...]) -> Tensor:
    """Return valid actions in the form that `transition` gets."""
    if isinstance(space, spaces.Box):
        one = np.clip(0, space.low, space.high).astype(np.float32).ravel()
    else:
        one = np.array(getattr(space, "start", np.zeros(space.shape)), np.int64)
    return torch.from_numpy(one).expand(*rows, *one.shape).clone()


def _randomness_error(method: str) -> EnvError:
    return EnvError(f"{method} draws random numbers, so a seeded run could not be reproduced. {_USE_NOISE}")


def _call(simulator: Any, method: str, *arguments: Tensor) -> Any:
    function, name = getattr(simulator, method), f"{type(simulator).__name__}.{method}"

    def run() -> Any:
        return function(*map(Tensor.clone, arguments))

    try:
        result = run()  # it may fill a cache, which is no fault
        if not _is_repeatable(run):
            raise EnvError(
                f"{name} gives different results for the same arguments, so runs could not be reproduced or resumed. "
                f"Keep everything that changes in the state, and do not draw random numbers. {_USE_NOISE}"
            )
        try:
            record(run)
        except UntraceableError as error:
            if "random" in str(error):
                raise _randomness_error(name) from None
            message = f"{name} runs as plain PyTorch, which is far slower, because {error}."
            warn(f"{message} Use torch.where instead of an `if`.")
        return result
    except NotImplementedError:
        raise EnvError(f"{name} is missing. Every TensorEnv must define `initial` and `transition`.") from None
    except (RuntimeError, IndexError, TypeError) as error:
        shapes = ", ".join(str(list(argument.shape)) for argument in arguments)
        remedy = (
            "Use torch.where instead of an `if`"
            if "ambiguous" in str(error)
            else "It must process all copies at once, along the first axis"
        )
        raise EnvError(f"{name} fails on tensors of shape {shapes}: {error}. {remedy}.") from error


def _is_repeatable(run: Callable[[], object]) -> bool:
    for first, second in zip([tensor.clone() for tensor in tensors_in(run())], tensors_in(run()), strict=False):
        tolerance = 0.0 if first.is_cpu else 1e-4  # a GPU's sums do not round the same way twice
        if first.shape != second.shape or not torch.allclose(first, second, tolerance, tolerance, equal_nan=True):
            return False
    return True


def _expect(method: str, what: str, value: Any, shape: tuple[int, ...], dtype: torch.dtype | None) -> None:
    if not isinstance(value, Tensor):
        raise EnvError(f"{method} must return its {what} as a tensor, not as {type(value).__name__}.")
    if tuple(value.shape) != shape or dtype not in (None, value.dtype):
        wanted = f"shape {list(shape)}" + (f" and {dtype}" if dtype else "")
        raise EnvError(
            f"{method} must return its {what} with {wanted} for {_ROWS} copies, but it returned shape "
            f"{list(value.shape)} and {value.dtype}."
        )
    if not value.isfinite().all():
        raise EnvError(
            f"{method} returned NaN or infinity as its {what}. Look for a division by zero, or the square root or "
            "logarithm of a negative number."
        )
