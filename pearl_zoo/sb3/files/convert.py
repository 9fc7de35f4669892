"""Turns an agent that Stable-Baselines3 saved into one of ours. SB3 need not be installed."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from pearl_zoo.agent import Agent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.algorithms.ppo_mask import MaskablePPO
from pearl_zoo.envs.recipe import Recipe, foreign_wrappers
from pearl_zoo.envs.sb3_vector import vec_layers
from pearl_zoo.envs.vec_normalize import WHOLE, Statistics, adopt, fill, is_fresh, is_vec_normalize, statistics_of
from pearl_zoo.envs.wrappers import JoinGoal
from pearl_zoo.errors import ModelFileError, NotFoundError, UsageError, blaming, warn
from pearl_zoo.models.encoders import channels_first
from pearl_zoo.sb3.files.file import SB3File, read, unconvertible
from pearl_zoo.sb3.files.settings import algorithm, fits, key_order, n_envs, policy, settings, space, stored_shape
from pearl_zoo.sb3.files.statistics import MissingStatisticsWarning, find_statistics, read_statistics
from pearl_zoo.sb3.files.weights import net_arch, restore, restore_moments, shared_layers, stored_weights
from pearl_zoo.sb3.observations import has_grey_image
from pearl_zoo.settings.policy_options import PolicyOptions
from pearl_zoo.spaces.structure import Spaces, children
from pearl_zoo.storage.model_file import Source

_SPACES = ("observation_space", "action_space")


@dataclass(frozen=True)
class _Conversion:
    """What the caller wants of a conversion."""

    env: Any
    overrides: dict[str, Any]
    statistics: Statistics | None  # those that become the agent's own
    kind: type[Agent] | None = None
    spaces: dict[str, Any] = field(default_factory=dict)
    trusts_wrappers: bool = False


def from_sb3(
    path: Source, env: Any = None, *, vec_normalize: Any = None, filename: str | None = None, **overrides: Any
) -> Any:
    """Convert an agent that Stable-Baselines3 or sb3-contrib saved, and return it as a pearl_zoo agent.

    The new agent takes raw observations, because any `VecNormalize` statistics become part of it. SB3 need not be
    installed, and nothing is unpickled.

    - `path`: A zip file, a folder, or "hf://user/repo[@revision]".
    - `env`: The environment to continue training on. It is usually not needed for `predict`.
    - `vec_normalize`: The `VecNormalize` that was used in training, the path of its file, or False if the agent was
      trained on raw observations. The default is `env` if that is a `VecNormalize`, and otherwise the statistics file
      next to the zip.
    - `filename`: The zip to use, if the folder or repository holds several.
    - `**overrides`: Settings that replace the saved ones.
    """
    file = read(path, filename)
    if is_vec_normalize(env):
        env, vec_normalize = env.venv, env if vec_normalize is None else vec_normalize
    if vec_normalize is None:
        statistics, doubt = _statistics_beside(file)
        if doubt:
            raise UsageError(
                f"{file.name} {doubt}, and would act wrongly without its VecNormalize statistics. Pass their file as "
                "vec_normalize. If this agent was trained on raw observations, pass vec_normalize=False."
            )
    elif isinstance(vec_normalize, str | os.PathLike):
        statistics = read_statistics(Path(vec_normalize).expanduser())
    elif vec_normalize is False or is_vec_normalize(vec_normalize):
        statistics = statistics_of(vec_normalize) if vec_normalize else None
    else:
        raise UsageError(f"vec_normalize must be a VecNormalize, a path or False, not {type(vec_normalize).__name__}.")
    if "normalize_observations" in overrides:
        raise UsageError(
            "normalize_observations cannot be set here, because it depends on how the agent was trained. Pass the "
            "statistics as vec_normalize instead."
        )
    if "net_arch" in (overrides.get("policy_kwargs") or {}):
        raise UsageError("net_arch cannot be set here, because it is read from the weights. Remove it.")
    return _convert(file, _Conversion(env, overrides, statistics))


def load(
    kind: Any,
    path: Source,
    env: Any,
    custom_objects: dict[str, Any],
    overrides: dict[str, Any],
    trust_wrappers: bool = False,
) -> Agent:
    """Do for one of SB3's files what SB3's own `load` does, and also read the statistics beside it.

    They become the agent's own if `env` gives raw observations. Otherwise a script may bring a VecNormalize, so the
    agent only keeps them, as does one of ours that was trained under that wrapper.
    """
    try:
        file, supplied = read(path), dict(custom_objects)
    except NotFoundError as error:
        raise NotFoundError(f"{path} holds no pearl_zoo agent. {error}") from None
    with blaming(unconvertible, file.name):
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

    try:
        statistics, doubt = _statistics_beside(file)
    except ModelFileError:  # the script may open that file itself
        statistics, doubt = None, "has a statistics file that cannot be read"
    is_wrapped = not isinstance(env, str | None) and any(map(is_vec_normalize, vec_layers(env)))
    adopts = values.get("normalize_observations", env is not None and not is_wrapped)
    if values.get("normalize_observations") and statistics is None:
        raise UsageError(f"No statistics were found for {file.name}. Give them to from_sb3 as vec_normalize.")
    kind = kind if kind and issubclass(kind, found) else None
    agent = _convert(file, _Conversion(env, values, statistics if adopts else None, kind, own_spaces, trust_wrappers))
    if statistics is not None and not adopts:
        agent.env_source.earlier_statistics = statistics
        wrapper = agent.get_vec_normalize_env()
        if wrapper is not None and is_fresh(wrapper):
            fill(wrapper, statistics)
        elif wrapper is None and statistics["norm_obs"] and "normalize_observations" not in values:
            _warn_at_first_predict(agent, file.name)
    elif doubt and agent.get_vec_normalize_env() is None:
        message = f"{file.name} {doubt}. As in SB3, pass the observations through its VecNormalize"
        warn(f"{message}, or call from_sb3 with the statistics file as vec_normalize.", MissingStatisticsWarning)
    return agent


def _convert(file: SB3File, request: _Conversion) -> Agent:
    data, env, overrides = file.data, request.env, request.overrides
    given_options = overrides.get("policy_kwargs") or {}
    with blaming(unconvertible, file.name):
        kind, weights = request.kind or algorithm_class(algorithm(file)), stored_weights(file)
        values, lost = settings(file, kind.Settings.model_fields)
        policy_name, options = policy(file, given_options)
        shares_some, shares_all = shared_layers(weights)
        if isinstance(policy_name, str):
            options |= {"net_arch": net_arch(weights), **({"share_torso": True} if shares_all else {})}
        if shares_some and not shares_all:
            lost.append("the sharing of the first layers (the actor and the critic now each have a copy)")
        if env is None or isinstance(env, str):
            values |= {"n_envs": n_envs(file), **_env_settings(file, request)}
        env = _stored_spaces(file, request.spaces) if env is None else env
    if (statistics := request.statistics) is not None:
        values["normalize_observations"] = statistics["norm_obs"]
        if "normalize_rewards" in kind.Settings.model_fields:
            values["normalize_rewards"] = statistics["norm_reward"]
    values = {**values, "action_masking": issubclass(kind, MaskablePPO), **overrides, "policy_kwargs": options}

    try:
        agent = kind(policy_name, env, **values)
    except UsageError as error:  # the caller may not have passed the setting that is refused
        raise UsageError(f"The agent of {file.name} cannot be built. {error}") from error
    with blaming(unconvertible, file.name):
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
    if statistics is not None:
        _adopt_statistics(agent, statistics)
    if request.env is None and (zoo_run := file.zoo_run) and zoo_run.env_id and not _vector_wrapper(file):
        envs = agent.env_source
        envs.trusts_wrappers = request.trusts_wrappers or "env_wrapper" in overrides
        envs.recipe, envs.from_id = envs.recipe_from(zoo_run.env_id, agent.settings), True
    if lost := [name for name in lost if name not in overrides]:
        warn(
            f"{file.name} lacks these values or stores them only as pickles, so further training uses their defaults: "
            f"{', '.join(lost)}. `predict` is not affected. To choose a setting's value, pass it as a keyword "
            "argument."
        )
    return agent


def _env_settings(file: SB3File, request: _Conversion) -> dict[str, Any]:
    """Return the settings that build the environment of an agent of the RL Zoo from an id."""
    if file.zoo_run is None:
        return {}
    values = file.zoo_run.env_settings()
    if _joins_goal(file):
        values["env_wrapper"].append("pearl_zoo.envs.wrappers.JoinGoal")
    if isinstance(request.env, str) and "env_wrapper" not in request.overrides:
        if name := _vector_wrapper(file):
            raise UsageError(f"{file.name} was trained under {name!s:.200}. Pass the wrapped VecEnv as `env`.")
        if (foreign := foreign_wrappers(values["env_wrapper"])) and not request.trusts_wrappers:
            Recipe(request.env, wrappers=foreign, trusted=False).portable()  # raises the recipe's own refusal
    return values


def _vector_wrapper(file: SB3File) -> Any:
    return file.zoo_config.get("vec_env_wrapper")


def _joins_goal(file: SB3File) -> bool:
    """Whether it is an agent of SB3 1.0's HER class, whose networks read the observation and the goal as one Box."""
    return "model_class" in file.data and "n_sampled_goal" in file.data


def _as_sb3_lays_out(own: spaces.Space, file: SB3File) -> spaces.Space:
    """Return the space in the order in which the weights read it: SB3's keys, and an image's channels first."""
    summary = file.data["observation_space"]
    if isinstance(own, spaces.Dict):
        return channels_first(spaces.Dict([(key, own[key]) for key in key_order(summary)]))
    return own if own.shape == stored_shape(summary) else channels_first(own)


def _stored_spaces(file: SB3File, given: dict[str, Any]) -> Spaces:
    observations, actions = (given.get(name) or space(file.data[name]) for name in _SPACES)
    if observations is None or actions is None:
        raise UsageError(
            f"{file.name} stores its spaces only as a pickle, which pearl_zoo does not load. Pass the environment as "
            "`env`."
        )
    return Spaces(observations, actions, int(file.data["n_envs"]))


def _check_spaces(agent: Agent, file: SB3File) -> None:
    for name in _SPACES:
        summary, actual = file.data[name], getattr(agent, name)
        if not fits(summary, actual, with_bounds=name == "action_space"):
            stored = space(summary) or summary.get("spaces") or summary.get("_shape")
            raise UsageError(
                f"The {name} of {file.name} is {stored!s:.300}, but the environment's is {actual}. Use the same "
                "environment and wrappers as in training. In place of VecFrameStack, you can pass frame_stack=n."
            )
        if any(np.any(getattr(part, "start", 0)) for part in [actual, *dict(children(actual)).values()]):
            raise UsageError(
                f"SB3's discrete spaces start at 0, but the {name} {actual} does not. Shift it in a wrapper."
            )


def _statistics_beside(file: SB3File) -> tuple[Statistics | None, str | None]:
    """Return the statistics in the file that belongs to the zip, or else a reason to think that some are missing."""
    data, zoo_run = file.data, file.zoo_run
    # PPO and A2C keep the raw observation only under a VecNormalize. The others always do, which tells nothing.
    tells = "buffer_size" not in data and bool(data.get("num_timesteps"))
    shows_use = data.get("_last_original_obs") is not None if tells else bool(file.zoo_config.get("normalize"))
    zoo_folder = zoo_run.folder if zoo_run else None
    own, candidates = find_statistics(file.path, zoo_folder, shows_use) if file.path else (None, [])
    if tells and not shows_use and not file.zoo_config.get("normalize"):
        return None, None
    if own is None:
        if candidates:
            return None, f"may need the statistics in {' or '.join(path.name for path in candidates)}"
        return None, "was trained with a VecNormalize whose file was not found next to it" if shows_use else None
    statistics = read_statistics(own)
    if _joins_goal(file) and all(key in statistics["observations"] for key in JoinGoal.KEYS):
        parts = [statistics["observations"][key] for key in JoinGoal.KEYS]
        joined = {name: np.concatenate([part[name] for part in parts]) for name in ("mean", "var")}
        statistics["observations"] = {WHOLE: {**parts[0], **joined}}
    return statistics, None


def _warn_at_first_predict(agent: Agent, name: str) -> None:
    """Evaluation applies the statistics by itself, but `predict` cannot know whether the caller has applied them."""

    def predict(*args: Any, **kwargs: Any) -> Any:
        if vars(agent).pop("predict", None) and agent.get_vec_normalize_env() is None:
            warn(
                f"As in SB3, predict expects observations that were normalised by the VecNormalize of {name}. To pass "
                "raw observations, load the agent with normalize_observations=True. If yours are already normalised, "
                "load it with normalize_observations=False to silence this warning."
            )
        return agent.predict(*args, **kwargs)

    vars(agent)["predict"] = predict


def _adopt_statistics(agent: Agent, statistics: Statistics) -> None:
    if (scaler := agent.step_preprocessor.reward_scaler) is not None:
        returns = statistics["returns"]
        scaler.load_state_dict({**scaler.state_dict(), **returns, "variance": returns["var"]})
    if agent.normalizer is not None:
        adopt(agent.normalizer, statistics, agent.observation_codec)
