"""Turns an agent that Stable-Baselines3 saved into one of ours. SB3 need not be installed."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from pearl_zoo.agent import Agent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.errors import PearlWarning, UsageError, blaming
from pearl_zoo.export.sb3.file import SB3File, damaged, read
from pearl_zoo.export.sb3.settings import algorithm, fits, key_order, n_envs, policy_kwargs, settings, space
from pearl_zoo.export.sb3.weights import net_arch, renamed, restore, restore_moments
from pearl_zoo.spaces.structure import Spaces, children, is_image
from pearl_zoo.storage.model_file import Source


def from_sb3(
    path: Source, env: Any = None, *, vec_normalize: Any = None, filename: str | None = None, **overrides: Any
) -> Any:
    """Open SB3's PPO, A2C, DQN, SAC, TD3 or DDPG with an MLP policy, to act or to go on training.

    `path` is a zip, a folder or "hf://user/repo[@revision]"; `filename` chooses among several zips there.
    `vec_normalize` is the VecNormalize of training, which you have loaded, or False to say that the agent saw raw
    observations. An `env` that is a VecNormalize serves as both. Further keywords replace settings.
    """
    file = read(path, filename)
    if _is_vec_normalize(env):
        env, vec_normalize = env.venv, env if vec_normalize is None else vec_normalize
    if vec_normalize is None:
        _require_raw_observations(file)
    elif vec_normalize is not False and not _is_vec_normalize(vec_normalize):
        raise UsageError(
            f"vec_normalize is {type(vec_normalize).__name__}, not a VecNormalize. Its file is a pickle, which "
            "pearl_zoo never opens. If you trust it, pass VecNormalize.load(path, venv)."
        )
    if "normalize_observations" in overrides:
        raise UsageError("normalize_observations follows from training. Give its statistics as vec_normalize.")
    if "net_arch" in (overrides.get("policy_kwargs") or {}):
        raise UsageError("net_arch follows from the weights. Leave it out.")
    agent, lost = _convert(file, env, vec_normalize, overrides)
    if lost:
        warnings.warn(
            f"{file.name} lacks this, or has it only as a pickle, so further training uses the default: "
            f"{', '.join(lost)}. Acting is not affected. Give a setting as a keyword to choose its value.",
            PearlWarning,
            stacklevel=2,
        )
    return agent


def _convert(file: SB3File, env: Any, vec_normalize: Any, overrides: dict[str, Any]) -> tuple[Agent, list[str]]:
    """Return the agent, and what could not be read."""
    data, given_options = file.data, overrides.get("policy_kwargs") or {}
    with blaming(damaged, file.name):
        cls, weights = algorithm_class(algorithm(file)), renamed(file)
        values, lost = settings(file, cls.Settings.model_fields)
        options = {**policy_kwargs(file, given_options), "net_arch": net_arch(weights)}
        if weights.get("actor.torso.0.weight", 1) is weights.get("critic.torso.0.weight"):  # SB3 1.x shared layers
            if all(
                weights.get(name.replace("actor.", "critic.")) is weights.get(name.replace("critic.", "actor."))
                for name in weights
                if ".torso." in name
            ):
                options["share_torso"] = True
            else:
                lost.append("the sharing of the first layers, which actor and critic now have a copy of")
        if env is None or isinstance(env, str):
            values["n_envs"] = n_envs(file)
        env = _stored_spaces(file) if env is None else env
    if vec_normalize:
        values.update(normalize_observations=vec_normalize.norm_obs, normalize_rewards=vec_normalize.norm_reward)
    values = {**values, "action_masking": False, **overrides, "policy_kwargs": options}  # SB3 obeys no masks

    agent = cls("MlpPolicy", env, **values)
    if any(leaf.is_image and len(leaf.space.shape or ()) == 2 for leaf in agent.observation_codec.leaves):
        options["normalize_images"] = False  # to SB3, a picture has three axes
        agent = cls("MlpPolicy", env, **values)
    with blaming(damaged, file.name):
        _check_spaces(agent, file)
        if isinstance(own := agent.observation_space, spaces.Dict):
            in_order = spaces.Dict([(key, own[key]) for key in key_order(data["observation_space"])])
            if list(in_order) != list(own):
                agent = cls("MlpPolicy", Spaces(in_order, agent.action_space, agent.n_envs), **values)
                agent.set_env(env)
        restore(agent, weights)
        if "optimizer_class" not in given_options and not restore_moments(agent, file, list(weights)):
            lost.append("the optimiser's state")
        run = agent.internals.run
        run.num_timesteps, run.total_timesteps = int(data["num_timesteps"]), int(data["_total_timesteps"])
    if vec_normalize:
        _adopt_statistics(agent, vec_normalize)
    return agent, [name for name in lost if name not in overrides]


def _stored_spaces(file: SB3File) -> Spaces:
    observations, actions = (space(file.data[name]) for name in ("observation_space", "action_space"))
    if observations is None or actions is None:
        raise UsageError(f"{file.name} has its spaces only as a pickle. Pass the environment: from_sb3(path, env).")
    return Spaces(observations, actions, int(file.data["n_envs"]))


def _check_spaces(agent: Agent, file: SB3File) -> None:
    for name in ("observation_space", "action_space"):
        summary, actual = file.data[name], getattr(agent, name)
        if not fits(summary, actual, with_bounds=name == "action_space"):
            stored = space(summary) or summary.get("spaces") or summary.get("_shape")
            hint = " SB3 moves a picture's channels to the front." if is_image(actual) else ""
            raise UsageError(
                f"The {name} of {file.name} is {stored!s:.300}, but the environment's is {actual}. Use the "
                f"environment and wrappers of training; frame_stack=n stands for VecFrameStack.{hint}"
            )
        if any(np.any(getattr(part, "start", 0)) for part in [actual, *dict(children(actual)).values()]):
            raise UsageError(f"SB3 counts from 0, but the {name} {actual} does not. Shift it in a wrapper.")


def _is_vec_normalize(value: Any) -> bool:
    return any(kind.__name__ == "VecNormalize" for kind in type(value).__mro__)


def _require_raw_observations(file: SB3File) -> None:
    data = file.data
    # PPO and A2C keep the raw observation only under a VecNormalize. The others always do, which tells nothing.
    if "buffer_size" not in data and data.get("num_timesteps"):
        sign = "was trained under a VecNormalize" if data.get("_last_original_obs") is not None else None
    else:
        sign = f"comes with {file.statistics_file.name}" if file.statistics_file else None
    if sign:
        old = (
            " SB3 1.x wrote it, so opening it takes the old package: pip install gym shimmy."
            * file.version.startswith("1.")
        )
        raise UsageError(
            f"{file.name} {sign}, and would act wrongly without those statistics. They are a pickle, which "
            f"pearl_zoo never opens. If you trust it, pass vec_normalize=VecNormalize.load("
            f"{str(file.statistics_file or 'vec_normalize.pkl')!r}, venv).{old} If this agent saw raw observations, "
            "pass vec_normalize=False."
        )


def _adopt_statistics(agent: Agent, source: Any) -> None:
    if (scaler := agent.internals.trainee.reward_scaler) is not None:
        moments = source.ret_rms
        state = {"mean": moments.mean, "variance": moments.var, "count": moments.count}
        scaler.load_state_dict({**scaler.state_dict(), **state})
    normalizer = agent.normalizer
    if normalizer is None:
        return
    is_dict = isinstance(agent.observation_space, spaces.Dict)
    by_path = {(key,): part for key, part in source.obs_rms.items()} if isinstance(source.obs_rms, dict) else {}
    for leaf in agent.observation_codec.leaves:
        moments = by_path.get(leaf.path) if is_dict or by_path else source.obs_rms
        is_scaled = normalizer.columns[leaf.columns].all()
        if (None if moments is None else moments.mean.shape) != (leaf.space.shape if is_scaled else None):
            raise UsageError(
                f"The VecNormalize does not fit {leaf.name}, which is {leaf.space}. It must be that of training, "
                "and cover every Box that is not a picture, after any stacking of frames."
            )
        if moments is not None:
            normalizer.mean[leaf.columns], normalizer.variance[leaf.columns] = moments.mean.ravel(), moments.var.ravel()
            normalizer.count = float(moments.count)
    normalizer.clip, normalizer.epsilon = float(source.clip_obs), float(source.epsilon)
