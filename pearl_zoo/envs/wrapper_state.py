"""Reads and writes the state of wrappers, such as NormalizeObservation's statistics, as plain data."""

import copy
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import EnvBatch
from pearl_zoo.storage.state import capture, restore

WrapperState = dict[str, list[Any]]  # for each attribute, its value in each environment
STATISTICS = ("obs_rms", "return_rms")


def learned_names(envs: EnvBatch) -> list[str]:
    """Return the attributes of Gymnasium's normalising wrappers, and those that a wrapper lists in `saved`."""
    declared = envs.get_attr("saved")[0] if envs.has_attr("saved") else ()
    own = [name for name in declared if isinstance(name, str)] if isinstance(declared, tuple) else []
    return [name for name in (*STATISTICS, "discounted_reward", *own) if envs.has_attr(name)]


def read_state(envs: EnvBatch) -> WrapperState:
    return {name: [_as_data(name, value) for value in envs.get_attr(name)] for name in learned_names(envs)}


def write_state(envs: EnvBatch, state: WrapperState, *, first_only: bool = False) -> None:
    """Give each environment its own state, or that of the first if there is none for it."""
    for name in state.keys() & learned_names(envs):
        values = state[name]
        for row, current in enumerate(envs.get_attr(name)):
            stored = copy.deepcopy(values[0 if first_only or row >= len(values) else row])
            envs.set_attr(name, _from_data(name, copy.deepcopy(current), stored), [row])


def has_learned_nothing(envs: EnvBatch) -> bool:
    return all(value.count < 1 for name in STATISTICS if envs.has_attr(name) for value in envs.get_attr(name))


def freeze(envs: EnvBatch) -> None:
    if envs.has_attr("update_running_mean"):
        envs.set_attr("update_running_mean", False, range(envs.n_envs))


def read_moments(moments: Any) -> dict[str, Any]:
    """Return a `RunningMeanStd`, of Gymnasium or of SB3, as plain data."""
    return {"mean": np.array(moments.mean), "var": np.array(moments.var), "count": float(moments.count)}


def write_moments(moments: Any, data: dict[str, Any]) -> Any:
    moments.mean, moments.var, moments.count = data["mean"].copy()[()], data["var"].copy()[()], float(data["count"])
    return moments


def _as_data(name: str, value: Any) -> Any:
    return read_moments(value) if name in STATISTICS else copy.deepcopy(capture(value))


def _from_data(name: str, current: Any, stored: Any) -> Any:
    if name in STATISTICS:
        return write_moments(current, stored)
    return stored if isinstance(stored, np.ndarray | float) else restore(current, stored)
