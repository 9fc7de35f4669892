"""Collects an agent's state for its model file. docs/model-file.md describes the format."""

import copy
from collections.abc import Collection
from typing import Any

import gymnasium
import numpy as np
import torch

from pearl_zoo.agent import attributes
from pearl_zoo.agent.learner import Learner
from pearl_zoo.envs.recipe import bare_id
from pearl_zoo.errors import DivergedError, warn
from pearl_zoo.spaces.structure import space_to_data
from pearl_zoo.storage.model_file import ModelFile
from pearl_zoo.storage.state import capture, diverged_weight
from pearl_zoo.storage.values import to_exact_data
from pearl_zoo.utils.version import VERSION

WRAPPERS, ATTRIBUTES, VEC_NORMALIZE = "wrappers", "attributes", "vec_normalize"


def versions() -> dict[str, str]:
    return {"pearl_zoo": VERSION, **{module.__name__: str(module.__version__) for module in (torch, np, gymnasium)}}


def training_parts(agent: Learner) -> dict[str, Any]:
    """Return the parts that have training state, by their keys in the file."""
    own = agent.step_preprocessor
    parts: dict[str, Any] = {"reward_scaler": own.reward_scaler, "health": own.health, "curiosity": own.curiosity}
    parts |= {"lagrangian": agent.cost_lagrangian, "callbacks": agent.callback_runner}
    return {name: part for name, part in parts.items() if part is not None}


def replay_parts(agent: Learner) -> dict[str, Any]:
    """Return the parts that hold experience, or state that belongs to the episodes in progress."""
    own = agent.step_preprocessor
    parts = {"memories": own.memories, "curiosity": own.curiosity and own.curiosity.pending}
    return {name: part for name, part in {**parts, "offline_data": agent.offline_source}.items() if part is not None}


def to_file(agent: Learner, include_replay: bool, policy_only: bool, excluded: Collection[str] = ()) -> ModelFile:
    run, resume = agent.run_state, agent.resume_state
    weights = {} if agent.team_members else capture(agent.policy)
    if weights and diverged_weight(agent.policy):
        raise DivergedError(
            "The weights contain NaN or infinity, so nothing was saved. Earlier files are unchanged. Continue from "
            "one of them with a lower learning rate."
        )
    acting = {name: array for name, array in weights.items() if name.partition(".")[0] in agent.networks_for_acting}
    state = {"policy": {**acting, "normalizer": capture(agent.normalizer), **_for_acting(agent, excluded)}}
    if not policy_only and not resume.is_policy_only:
        state["training"] = {
            "networks": {name: array for name, array in weights.items() if name not in acting},
            "algorithm": {name: capture(getattr(agent, name)) for name in agent.saved},
            "reward_scaler": None,
            **run.state_dict(),
            **capture(training_parts(agent)),
        }
        if include_replay:
            state["replay"] = {
                "algorithm": {name: capture(getattr(agent, name)) for name in agent.saved_with_replay},
                "episodes": agent.step_collector.episodes_in_progress(),
                "mid_iteration": run.phase.mid_rollout,
                **capture(replay_parts(agent)),
            }
    manifest = {
        "algorithm": agent.algorithm_name,
        "policy": agent.policy_name,
        "settings": _settings_to_data(agent, excluded),
        "observation_space": space_to_data(agent.observation_space),
        "action_space": space_to_data(agent.action_space),
        "env": _env_to_data(agent),
        "num_timesteps": run.saved_timesteps,
        "total_timesteps": run.total_timesteps,
        "versions": versions(),
    }
    if agent.team_members:
        manifest["members"] = _add_members(agent, state, include_replay, policy_only)
    return ModelFile(manifest, state | {tier: tree for tier, tree in resume.unused_state.items() if tier in state})


def checkpoint(agent: Learner) -> ModelFile:
    """Return the agent's complete file, which shares no array with the agent."""
    return copy.deepcopy(to_file(agent, include_replay=True, policy_only=False))


def _settings_to_data(agent: Learner, excluded: Collection[str]) -> dict[str, Any]:
    """Serialise the settings. Fixed settings cannot be excluded, because the weights cannot be loaded without them."""
    settings = {**agent.settings.to_data(), **agent.resume_state.missing}
    free = {name for name in excluded if name in settings and not agent.settings.is_fixed(name)}
    return {name: value for name, value in settings.items() if name not in free}


def _for_acting(agent: Learner, excluded: Collection[str]) -> dict[str, Any]:
    """Return what the wrappers have learned and the user's own attributes, where there are any."""
    envs = agent.env_source
    if (wrapper := envs.unsaved_wrapper()) is not None:
        message = f"The statistics of {wrapper} are not in the model file, and the agent needs them to act."
        warn(f"{message} Replace the wrapper with normalize_observations=True.")
    parts = {
        WRAPPERS: envs.learned_state(),
        VEC_NORMALIZE: envs.outer_statistics(),
        ATTRIBUTES: attributes.to_save(agent, excluded),
    }
    return {name: part for name, part in parts.items() if part}


def _env_to_data(agent: Learner) -> dict[str, Any]:
    envs = agent.env_source
    recipe, task = envs.recipe, envs.task
    data: dict[str, Any] = {"id": None, "n_envs": envs.n_envs, "gave_masks": agent.policy_runner.was_masked}
    if recipe is not None:
        data.update(id=bare_id(recipe.id), kwargs=to_exact_data(recipe.kwargs), wrappers=to_exact_data(recipe.wrappers))
        data.update(frame_stack=recipe.frame_stack, from_id=envs.from_id)
    if envs.spaces.state_size is not None:
        data["state_size"] = envs.spaces.state_size
    if task is not None:
        data["function"] = {"minimize": task.minimize, "vectorized": task.vectorized}
    return data


def _add_members(team: Learner, state: dict[str, Any], include_replay: bool, policy_only: bool) -> dict[str, Any]:
    """Put each policy's whole file inside the team's state, and return their manifests."""
    policies = []
    for name, member, learns in team.team_members:
        own = to_file(member, include_replay, policy_only or not learns)
        policies.append({"name": name, "learns": learns, **own.manifest})
        for tier, tree in state.items():
            tree.setdefault("members", []).append(own.state.get(tier))
    return {"algorithm": team.algorithm.algorithm_name, "policies": policies}
