"""What of an agent goes into its model file. docs/model-file.md describes the format."""

import warnings
from collections.abc import Collection
from typing import Any

import gymnasium
import numpy as np
import torch

from pearl_zoo.agent import attributes
from pearl_zoo.agent.learner import Learner
from pearl_zoo.envs.recipe import bare_id
from pearl_zoo.errors import DivergedError, PearlWarning
from pearl_zoo.spaces.structure import space_to_data
from pearl_zoo.storage.model_file import ModelFile
from pearl_zoo.storage.state import capture, is_finite
from pearl_zoo.storage.values import to_exact_data
from pearl_zoo.utils.version import VERSION

ACTOR, WRAPPERS, ATTRIBUTES, VEC_NORMALIZE = "actor.", "wrappers", "attributes", "vec_normalize"


def versions() -> dict[str, str]:
    return {"pearl_zoo": VERSION, **{module.__name__: str(module.__version__) for module in (torch, np, gymnasium)}}


def to_file(agent: Learner, include_replay: bool, policy_only: bool, excluded: Collection[str] = ()) -> ModelFile:
    run, resume = agent.run_state, agent.resume_state
    weights = {} if agent.team_members else capture(agent.policy)
    if not is_finite(weights):
        raise DivergedError("The weights hold NaN or infinity, so nothing was saved. Earlier files are unchanged.")
    num_timesteps, streams = run.num_timesteps, capture(run.streams)
    if run.phase.generation_start is not None:
        num_timesteps, streams["algorithm"] = run.phase.generation_start, run.phase.rng_state

    acting = {name: array for name, array in weights.items() if name.startswith(ACTOR)}
    state = {"policy": {**acting, "normalizer": capture(agent.normalizer), **_for_acting(agent, excluded)}}
    if not policy_only and not resume.is_policy_only:
        state["training"] = {
            "networks": {name: array for name, array in weights.items() if name not in acting},
            "algorithm": {name: capture(getattr(agent, name)) for name in agent.saved},
            "streams": streams,
            "reward_scaler": capture(agent.preprocessor.reward_scaler),
            "progress": capture(run.progress),
            "callbacks": agent.callback_runner.state_dict(),
            "updates": run.n_updates,
            "passes": run.n_gradient_steps,
            "has_compiled": not run.is_too_young_to_compile(),
            "logs": run.log_state(),
            "health": capture(agent.preprocessor.health),
            **_present(curiosity=capture(agent.preprocessor.curiosity)),
        }
        if include_replay:
            state["replay"] = {
                "algorithm": {name: capture(getattr(agent, name)) for name in agent.saved_with_replay},
                "episodes": agent.collector.episodes_in_progress(),
                "mid_iteration": run.phase.mid_rollout,
                **_present(memories=capture(agent.preprocessor.memories)),
                **_present(curiosity=agent.preprocessor.curiosity and agent.preprocessor.curiosity.experience()),
            }
    manifest = {
        "algorithm": agent.algorithm_name,
        "policy": agent.policy_name,
        "settings": _settings_to_data(agent, excluded),
        "observation_space": space_to_data(agent.observation_space),
        "action_space": space_to_data(agent.action_space),
        "env": _env_to_data(agent),
        "num_timesteps": num_timesteps,
        "total_timesteps": run.total_timesteps,
        "versions": versions(),
    }
    if agent.team_members:
        manifest["members"] = _add_members(agent, state, include_replay, policy_only)
    return ModelFile(manifest, state | {tier: tree for tier, tree in resume.unused_state.items() if tier in state})


def _present(**parts: Any) -> dict[str, Any]:
    return {name: part for name, part in parts.items() if part is not None}


def _settings_to_data(agent: Learner, excluded: Collection[str]) -> dict[str, Any]:
    """Those that shape the agent stay, whatever is excluded: the weights could not be loaded without them."""
    settings = {**agent.settings.to_data(), **agent.resume_state.missing}
    free = {name for name in excluded if name in settings and not agent.settings.is_fixed(name)}
    return {name: value for name, value in settings.items() if name not in free}


def _for_acting(agent: Learner, excluded: Collection[str]) -> dict[str, Any]:
    """Return what the wrappers have learned and the user's own attributes, where there are any."""
    envs = agent.env_source
    if (wrapper := envs.unsaved_wrapper()) is not None:
        message = f"The statistics of {wrapper} are not in the model file, and the agent needs them to act."
        warnings.warn(f"{message} Use normalize_observations=True in its place.", PearlWarning, stacklevel=4)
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
