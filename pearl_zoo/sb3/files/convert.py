"""Turns an agent that Stable-Baselines3 saved into one of ours. SB3 need not be installed."""

import warnings
from typing import Any

import numpy as np
from gymnasium import spaces

from pearl_zoo.agent import Agent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.algorithms.ppo_mask import MaskablePPO
from pearl_zoo.envs.vec_normalize import Statistics, adopt, is_vec_normalize, statistics_of
from pearl_zoo.errors import NotFoundError, PearlWarning, UsageError, blaming
from pearl_zoo.models.encoders import channels_first
from pearl_zoo.sb3.files.file import SB3File, damaged, read
from pearl_zoo.sb3.files.settings import algorithm, fits, key_order, n_envs, policy, settings, space, stored_shape
from pearl_zoo.sb3.files.weights import net_arch, restore, restore_moments, shared_layers, stored_weights
from pearl_zoo.sb3.observations import has_grey_image
from pearl_zoo.settings.policy_options import PolicyOptions
from pearl_zoo.spaces.structure import Spaces, children
from pearl_zoo.storage.model_file import Source

_SPACES = ("observation_space", "action_space")


def from_sb3(
    path: Source, env: Any = None, *, vec_normalize: Any = None, filename: str | None = None, **overrides: Any
) -> Any:
    """Open an agent of SB3 or of sb3-contrib, to act or to continue training.

    `path` is a zip, a folder or "hf://user/repo[@revision]"; `filename` chooses among several zips there.
    `vec_normalize` is the VecNormalize of training, which you have loaded, or False to say that the agent saw raw
    observations. An `env` that is a VecNormalize serves as both. Further keywords replace settings.
    """
    file = read(path, filename)
    if is_vec_normalize(env):
        env, vec_normalize = env.venv, env if vec_normalize is None else vec_normalize
    if vec_normalize is None:
        _require_raw_observations(file)
    elif vec_normalize is not False and not is_vec_normalize(vec_normalize):
        raise UsageError(
            f"vec_normalize is {type(vec_normalize).__name__}, not a VecNormalize. Its file is a pickle, which "
            "pearl_zoo never opens. If you trust it, pass VecNormalize.load(path, venv)."
        )
    if "normalize_observations" in overrides:
        raise UsageError("normalize_observations follows from training. Give its statistics as vec_normalize.")
    if "net_arch" in (overrides.get("policy_kwargs") or {}):
        raise UsageError("net_arch follows from the weights. Leave it out.")
    return _convert(file, env, vec_normalize, overrides)


def load(kind: Any, path: Source, env: Any, custom_objects: dict[str, Any], overrides: dict[str, Any]) -> Agent:
    """Do for one of SB3's files what SB3's own `load` does: a VecNormalize stays around the environment."""
    try:
        file, supplied = read(path), dict(custom_objects)
    except NotFoundError as error:
        raise NotFoundError(f"{path} holds no pearl_zoo agent. {error}") from None
    with blaming(damaged, file.name):
        found = algorithm_class(algorithm(file))
    if kind not in (None, Agent) and not (issubclass(kind, found) or issubclass(found, kind)):
        raise UsageError(
            f"{file.name} holds a {found.__name__} agent, not a {kind.__name__} one. Use {found.__name__}.load."
        )
    if "lr_schedule" in supplied and "learning_rate" not in supplied:
        supplied["learning_rate"] = supplied["lr_schedule"]
    options = {key: value for key, value in supplied.items() if key in PolicyOptions.model_fields}
    values = {name: value for name, value in supplied.items() if name in found.Settings.model_fields} | overrides
    values["policy_kwargs"] = {**(values.get("policy_kwargs") or {}), **options}
    own_spaces = {name: supplied[name] for name in _SPACES if name in supplied}
    agent = _convert(file, env, False, values, kind if kind and issubclass(kind, found) else None, own_spaces)
    if agent.get_vec_normalize_env() is None and (sign := _sign_of_vec_normalize(file)):
        message = f"{file.name} {sign}. As in SB3, give it observations that come through that VecNormalize"
        warnings.warn(f"{message}, or see from_sb3's vec_normalize.", PearlWarning, stacklevel=3)
    return agent


def _convert(
    file: SB3File, env: Any, vec_normalize: Any, overrides: dict[str, Any], kind: Any = None, own_spaces: Any = ()
) -> Agent:
    data, given_options = file.data, overrides.get("policy_kwargs") or {}
    with blaming(damaged, file.name):
        kind, weights = kind or algorithm_class(algorithm(file)), stored_weights(file)
        values, lost = settings(file, kind.Settings.model_fields)
        policy_name, options = policy(file, given_options)
        shares_some, shares_all = shared_layers(weights)
        if isinstance(policy_name, str):
            options |= {"net_arch": net_arch(weights), **({"share_torso": True} if shares_all else {})}
        if shares_some and not shares_all:
            lost.append("the sharing of the first layers, which actor and critic now have a copy of")
        if env is None or isinstance(env, str):
            values["n_envs"] = n_envs(file)
        env = _stored_spaces(file, dict(own_spaces)) if env is None else env
    if vec_normalize:
        values.update(normalize_observations=vec_normalize.norm_obs, normalize_rewards=vec_normalize.norm_reward)
    values = {**values, "action_masking": issubclass(kind, MaskablePPO), **overrides, "policy_kwargs": options}

    agent = kind(policy_name, env, **values)
    with blaming(damaged, file.name):
        _check_spaces(agent, file)
        layout = _as_sb3_lays_out(agent.observation_space, file)
        is_grey = has_grey_image(agent.observation_codec)
        if is_grey or repr(layout) != repr(agent.observation_space):
            options |= {"normalize_images": False} if is_grey else {}
            agent = kind(policy_name, Spaces(layout, agent.action_space, agent.n_envs), **values)
            if not isinstance(env, Spaces):
                agent.set_env(env)
        restore(agent, weights)
        if "optimizer_class" not in given_options and not restore_moments(agent, file, list(weights)):
            lost.append("the optimiser's state")
        run = agent.run_state
        run.num_timesteps, run.total_timesteps = int(data["num_timesteps"]), int(data["_total_timesteps"])
        run.n_gradient_steps = int(data.get("_n_updates", 0))
    if vec_normalize:
        _adopt_statistics(agent, statistics_of(vec_normalize))
    if lost := [name for name in lost if name not in overrides]:
        warnings.warn(
            f"{file.name} lacks this, or has it only as a pickle, so further training uses the default: "
            f"{', '.join(lost)}. Acting is not affected. Give a setting as a keyword to choose its value.",
            PearlWarning,
            stacklevel=3,
        )
    return agent


def _as_sb3_lays_out(own: spaces.Space, file: SB3File) -> spaces.Space:
    """Return the space in the order in which the weights read it: SB3's keys, and an image's channels first."""
    summary = file.data["observation_space"]
    if isinstance(own, spaces.Dict):
        return channels_first(spaces.Dict([(key, own[key]) for key in key_order(summary)]))
    return own if own.shape == stored_shape(summary) else channels_first(own)


def _stored_spaces(file: SB3File, given: dict[str, Any]) -> Spaces:
    observations, actions = (given.get(name) or space(file.data[name]) for name in _SPACES)
    if observations is None or actions is None:
        raise UsageError(f"{file.name} has its spaces only as a pickle. Pass the environment as `env`.")
    return Spaces(observations, actions, int(file.data["n_envs"]))


def _check_spaces(agent: Agent, file: SB3File) -> None:
    for name in _SPACES:
        summary, actual = file.data[name], getattr(agent, name)
        if not fits(summary, actual, with_bounds=name == "action_space"):
            stored = space(summary) or summary.get("spaces") or summary.get("_shape")
            raise UsageError(
                f"The {name} of {file.name} is {stored!s:.300}, but the environment's is {actual}. Use the "
                f"environment and wrappers of training; frame_stack=n stands for VecFrameStack."
            )
        if any(np.any(getattr(part, "start", 0)) for part in [actual, *dict(children(actual)).values()]):
            raise UsageError(f"SB3 counts from 0, but the {name} {actual} does not. Shift it in a wrapper.")


def _sign_of_vec_normalize(file: SB3File) -> str | None:
    data = file.data
    # PPO and A2C keep the raw observation only under a VecNormalize. The others always do, which tells nothing.
    if "buffer_size" not in data and data.get("num_timesteps"):
        return "was trained under a VecNormalize" if data.get("_last_original_obs") is not None else None
    return f"comes with {file.statistics_file.name}" if file.statistics_file else None


def _require_raw_observations(file: SB3File) -> None:
    if sign := _sign_of_vec_normalize(file):
        is_old = file.version.startswith("1.")
        old = " SB3 1.x wrote it, so opening it takes the old package: pip install gym shimmy." if is_old else ""
        raise UsageError(
            f"{file.name} {sign}, and would act wrongly without those statistics. They are a pickle, which "
            f"pearl_zoo never opens. If you trust it, pass vec_normalize=VecNormalize.load("
            f"{str(file.statistics_file or 'vec_normalize.pkl')!r}, venv).{old} If this agent saw raw observations, "
            "pass vec_normalize=False."
        )


def _adopt_statistics(agent: Agent, statistics: Statistics) -> None:
    if (scaler := agent.step_preprocessor.reward_scaler) is not None:
        returns = statistics["returns"]
        scaler.load_state_dict({**scaler.state_dict(), **returns, "variance": returns["var"]})
    if agent.normalizer is not None:
        adopt(agent.normalizer, statistics, agent.observation_codec)
