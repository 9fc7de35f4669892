"""Saves the attributes that a user or a subclass adds to an agent. Plain data is saved without being declared."""

import inspect
from collections.abc import Collection
from typing import Any

import numpy as np
import torch

from pearl_zoo.agent.learner import Learner
from pearl_zoo.errors import warn
from pearl_zoo.storage.state import capture, is_omitted

# The agent's own attributes that could be taken for a user's.
_OURS = {"team_members", "built_attributes", "run_update", "policy_name", "agents_by_policy", "_frozen_in_file"}
_MUTABLE = (list, dict, set, np.ndarray, torch.Tensor, torch.nn.Module, torch.optim.Optimizer)


def to_save(agent: Learner, excluded: Collection[str]) -> dict[str, Any]:
    """Return the plain attributes that building the agent would not bring back, and warn of other lost state."""
    declared = {*_OURS, *agent.saved, *agent.saved_with_replay, *agent.scratch, *excluded, *agent.Settings.model_fields}
    built, plain = agent.built_attributes, {}
    for name, value in vars(agent).items():
        if name in declared or (name in built and value is built[name] and not isinstance(value, _MUTABLE)):
            continue
        if _is_plain(value):
            plain[name] = capture(value)
        elif _is_lost_state(name, value, agent):
            message = f"The attribute {name!r} is not in the model file. To keep it, declare it in the agent's class"
            remedy = f"saved = (*{type(agent).__mro__[1].__name__}.saved, {name!r})"
            warn(f"{message}: {remedy}.")
    return plain


def without_omitted(stored: dict[str, Any], supplied: Collection[str], file_name: str) -> dict[str, Any]:
    """Return the attributes that have values in the file, and warn about those that the publisher omitted."""
    if names := [name for name, value in stored.items() if is_omitted(value) and name not in supplied]:
        message = f"{file_name} was published without the attributes {', '.join(names):.300}."
        warn(f"{message} If your code reads them, set them yourself.")
    return {name: value for name, value in stored.items() if not is_omitted(value)}


def for_constructor(cls: type, stored: dict[str, Any]) -> dict[str, Any]:
    """Return the saved attributes that are also constructor arguments, since they may affect what is built."""
    signatures = (inspect.signature(vars(kind)["__init__"]) for kind in cls.__mro__ if "__init__" in vars(kind))
    parameters = (parameter for signature in signatures for parameter in list(signature.parameters.values())[1:])
    names = {each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    return {name: value for name, value in stored.items() if name in names - {"policy", "env", "settings"}}


def restore(agent: Learner, stored: dict[str, Any]) -> None:
    for name, value in stored.items():
        # A file must not put its data in the place of a method or a part of the agent.
        is_free = name not in _OURS and _is_plain(inspect.getattr_static(agent, name, None))
        if is_free and name not in agent.Settings.model_fields:
            setattr(agent, name, value)


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, set):
        return all(map(_is_plain, value))
    if type(value) is dict:
        return all(map(_is_plain, (*value, *value.values())))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return value is None or type(value) in (bool, int, float, str)


def _is_lost_state(name: str, value: Any, agent: Learner) -> bool:
    if value is agent.run_state or value is agent.callback_runner:
        return False
    if name in agent.saved_by_team or (agent.saved_by_team and isinstance(value, torch.nn.Module)):
        return False  # the team's policy holds the networks that `setup_team` has built
    if agent.combined_from is not None:  # a population saves, for each member, what the members' algorithm declares
        bases = [base for base in type(agent).__mro__ if issubclass(base, Learner)]
        if any(name in (*base.saved, *base.saved_with_replay) for base in bases):
            return False
    in_policy = {id(tensor) for tensor in agent.policy.state_dict(keep_vars=True).values()}
    if isinstance(value, torch.nn.Module):
        return any(id(tensor) not in in_policy for tensor in value.state_dict(keep_vars=True).values())
    return id(value) not in in_policy and (isinstance(value, torch.Tensor) or hasattr(value, "state_dict"))
