"""Converts one of our agents to a Stable-Baselines3 model."""

import inspect
import os
import pickle
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from pearl_zoo.agent.learner import Learner
from pearl_zoo.algorithms.ppo_lstm import RecurrentPPO
from pearl_zoo.algorithms.ppo_mask import MaskablePPO
from pearl_zoo.envs import vec_normalize
from pearl_zoo.errors import MALFORMED, UsageError, import_extra, warn
from pearl_zoo.sb3.counterparts import counterpart_of, family_of
from pearl_zoo.sb3.files.weights import places
from pearl_zoo.sb3.names import ON_POLICY, Q_LEARNING
from pearl_zoo.sb3.observations import has_grey_image
from pearl_zoo.settings.policy_options import MEMORY_KEYS, SET_KEYS
from pearl_zoo.settings.schedules import LinearSchedule
from pearl_zoo.spaces.normalize import RunningMoments
from pearl_zoo.spaces.structure import children
from pearl_zoo.storage.model_file import with_zip_suffix
from pearl_zoo.utils.files import atomic_write, write_file

# A seed would make SB3 set the global generators. Our buffers and noises are not SB3's.
_NOT_GIVEN = {"seed", "device", "policy_kwargs", "tensorboard_log", "action_noise"}
_NOT_GIVEN |= {f"{buffer}_buffer_{part}" for buffer in ("replay", "rollout") for part in ("class", "kwargs")}
_OUR_PARTS = ["encoder", "torso", "head", "share_torso", "cnn", "dropout_rate", "layer_norm", "residual"]
_OUR_PARTS += ["critic_only", *SET_KEYS]


def to_sb3(agent: Learner, path: str | os.PathLike[str] | None = None) -> Any:
    model = build(agent)
    wrapper = model.get_vec_normalize_env()
    if path is not None:
        with atomic_write(file := with_zip_suffix(path)) as content:
            model.save(content)
        if wrapper is not None:
            write_file(file.with_name(f"{file.stem}_vecnormalize.pkl"), pickle.dumps(wrapper))
    if wrapper is not None and wrapper.norm_obs and agent.normalizer is not None:
        _warn("SB3's model takes normalised observations: pass them through get_vec_normalize_env().normalize_obs.")
    if agent.policy_runner.was_masked and not isinstance(agent, MaskablePPO):
        _warn(
            "The agent was trained with action masks, which SB3's model ignores. To keep them, train with "
            "MaskablePPO or use export_onnx."
        )
    if any(".1.encoder." in name and ".borrowed." not in name for name in agent.policy.state_dict()):
        _warn("SB3's critics have one features extractor between them, so all of them get the first critic's.")
    parts = ("action_noise", "extra_loss", "replay_buffer_class", "rollout_buffer_class")
    if lost := [name for name in parts if getattr(agent.settings, name, None)]:
        _warn(f"SB3's model acts the same, but would continue training without the agent's {' and '.join(lost)}.")
    return model


def build(agent: Learner) -> Any:
    sb3, settings = import_extra("stable_baselines3", "benchmark"), agent.settings
    if (counterpart := counterpart_of(type(agent))) is None:
        raise UsageError(f"SB3 has no {type(agent).__name__}. Export the policy with export_onnx.")
    is_recurrent = isinstance(agent, RecurrentPPO)
    if agent.networks.options.memory != ("lstm" if is_recurrent else None) or children(agent.action_space):
        raise UsageError(
            "SB3 supports no recurrent policy other than RecurrentPPO's LSTM, and no Dict or Tuple actions. Export "
            "the policy with export_onnx."
        )
    package = import_extra(counterpart.package, "benchmark")
    # A script may have put our class in the place of `sb3.PPO`.
    kind = getattr(getattr(package, counterpart.name.lower(), package), counterpart.name)
    taken = inspect.signature(kind).parameters.keys() - _NOT_GIVEN
    for name in taken & {"ent_coef", "vf_coef"}:
        if callable(getattr(settings, name)):  # SB3 takes a number there
            settings = settings.model_copy(update={name: agent.scheduled(name)})
    keywords = {name: _schedule(value, sb3) for name, value in settings if name in taken}
    options = _policy_kwargs(agent, sb3)
    env = _env(agent, sb3)
    try:
        with torch.random.fork_rng(devices=[]):
            model = kind(options.pop("policy_class"), env, device="cpu", policy_kwargs=options, **keywords)
        _copy_weights(agent, model)
    except (AssertionError, *MALFORMED) as error:
        raise UsageError(f"SB3 cannot build these networks ({error!s:.200}). Use export_onnx.") from error
    if agent.recipe is None:
        model.env = None
    model.num_timesteps = agent.num_timesteps
    if counterpart.family in Q_LEARNING:
        model.exploration_rate = agent.exploration_rate
    return model


def _schedule(value: Any, sb3: Any) -> Any:
    """SB3 would pickle our class, and its file would then need us."""
    return (
        sb3.common.utils.LinearSchedule(value.start, value.end, value.end_fraction)
        if isinstance(value, LinearSchedule)
        else value
    )


def _policy_kwargs(agent: Learner, sb3: Any) -> dict[str, Any]:
    networks, given = agent.networks, agent.settings.policy_kwargs or {}
    if ours := [key for key in _OUR_PARTS if given.get(key)] + ["dueling"] * getattr(agent.settings, "dueling", False):
        raise UsageError(f"SB3's networks have no equivalent of {ours[0]}. Export the policy with export_onnx.")
    options = {key: getattr(networks.options, key, value) for key, value in given.items() if key not in _OUR_PARTS}
    if isinstance(name := options.get("optimizer_class"), str):
        tf_like = import_extra("stable_baselines3.common.sb2_compat.rmsprop_tf_like", "benchmark")
        options["optimizer_class"] = getattr(torch.optim, name, None) or getattr(tf_like, name)
    if "policy_class" in options:
        return options
    is_dict = isinstance(agent.observation_space, gym.spaces.Dict)
    policy = "MultiInputPolicy" if is_dict else "CnnPolicy" if agent.policy_name == "CnnPolicy" else "MlpPolicy"
    if (memory := agent.policy_runner.memory) is not None:
        policy = policy.replace("Policy", "LstmPolicy")
        options = {key: value for key, value in options.items() if key not in MEMORY_KEYS}
        options |= {"lstm_hidden_size": memory.size, "n_lstm_layers": memory.layers}
    family = family_of(agent)
    critic = None if family in (*Q_LEARNING, "ars") else "vf" if family in ON_POLICY else "qf"
    if family == "ars":
        options |= {key: getattr(networks.options, key) for key in ("with_bias", "squash_output")}
    widths = networks.widths("pi") if critic is None else {role: networks.widths(role) for role in ("pi", critic)}
    if has_grey_image(agent.observation_codec) and networks.options.normalize_images:
        raise UsageError(
            "SB3 does not normalise an image that has only two axes. Add a channel axis to the observations."
        )
    return {**options, "policy_class": policy, "net_arch": widths}


class _Spaces(gym.Env):
    """SB3 builds no model without an environment."""

    def __init__(self, agent: Learner) -> None:
        self.observation_space, self.action_space = agent.observation_space, agent.action_space


def _env(agent: Learner, sb3: Any) -> Any:
    parts = [agent.action_space, *(leaf.space for leaf in agent.observation_codec.leaves)]
    is_nested = any(children(part) for _, part in children(agent.observation_space))
    if (
        is_nested
        or isinstance(agent.observation_space, gym.spaces.Tuple)
        or any(np.any(getattr(part, "start", 0)) for part in parts)
    ):
        raise UsageError(
            "SB3 does not support Tuple spaces, nested Dict spaces, or discrete spaces that do not start at 0. Use "
            "export_onnx."
        )

    def make() -> gym.Env:
        return _Spaces(agent) if agent.recipe is None else sb3.common.monitor.Monitor(agent.make_env())

    env, statistics = sb3.common.vec_env.DummyVecEnv([make] * agent.n_envs), _statistics(agent)
    if statistics is None:
        return env
    keys = list(statistics["observations"]) if agent.observation_codec.nested else None
    wrapper = sb3.common.vec_env.VecNormalize(
        env, norm_obs_keys=keys, **{name: statistics[name] for name in vec_normalize.OPTIONS}
    )
    vec_normalize.fill(wrapper, statistics)
    return wrapper


def _statistics(agent: Learner) -> vec_normalize.Statistics | None:
    normalizer, scaler = agent.normalizer, agent.step_preprocessor.reward_scaler
    if normalizer is None and (scaler is None or agent.env_source.outer_statistics()):
        return agent.env_source.outer_statistics()

    def moments(source: Any, columns: slice, shape: tuple[int, ...]) -> dict[str, Any]:
        mean, variance = (part[columns].reshape(shape) for part in (source.mean, source.variance))
        return {"mean": mean, "var": variance, "count": source.count}

    leaves = [leaf for leaf in agent.observation_codec.leaves if normalizer and normalizer.columns[leaf.columns].all()]
    return {
        "norm_obs": bool(leaves),
        "norm_reward": scaler is not None,
        "clip_obs": normalizer.clip if normalizer else 10.0,
        "clip_reward": 10.0,
        "gamma": getattr(agent.settings, "gamma", 0.99),
        "epsilon": normalizer.epsilon if normalizer else 1e-8,
        "observations": {"".join(leaf.path): moments(normalizer, leaf.columns, leaf.shape) for leaf in leaves},
        "returns": moments(scaler or RunningMoments(1), slice(None), ()),
    }


def _copy_weights(agent: Learner, model: Any) -> None:
    ours, wanted, weights = agent.policy.state_dict(), model.policy.state_dict(), dict[str, torch.Tensor]()
    for name, theirs in places(agent).items():
        weights.setdefault(theirs, ours[name])
    if getattr(model, "log_ent_coef", None) is not None:
        model.log_ent_coef.detach().copy_(weights["log_ent_coef"])
    if agent.action_codec.rescaled and not agent.action_codec.squashed:
        weights |= _in_units_of_the_env(agent, weights)
    model.policy.load_state_dict({name: weights[name.removeprefix("pi_")] for name in wanted})


def _in_units_of_the_env(agent: Learner, weights: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """SB3 has no `rescale_actions`, so the last layer and `log_std` take over its work."""
    if agent.settings.use_sde or agent.networks.options.policy_class is not None:
        raise ValueError("rescale_actions cannot be converted together with gSDE or a custom policy class")
    codec, log_std = agent.action_codec, weights["log_std"]
    radius, centre = (torch.as_tensor(part[0]).to(log_std) for part in (codec.radius, codec.centre))
    return {
        "action_net.weight": weights["action_net.weight"] * radius[:, None],
        "action_net.bias": weights["action_net.bias"] * radius + centre,
        "log_std": log_std + radius.clamp(min=1e-20).log(),
    }


def _warn(message: str) -> None:
    warn(message)
