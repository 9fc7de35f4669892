"""Turns settings that are written as data into the arguments of SB3's algorithms, as the RL Zoo does."""

import functools
import operator
from typing import Any

import numpy as np

from pearl_zoo.errors import UsageError

_SCHEDULED = ("learning_rate", "clip_range", "clip_range_vf")


def sb3_arguments(settings: dict[str, Any], action_shape: Any) -> dict[str, Any]:
    from stable_baselines3.common.noise import NormalActionNoise, OrnsteinUhlenbeckActionNoise

    arguments = dict(settings)
    for key in _SCHEDULED:
        if isinstance(arguments.get(key), str):
            # SB3's LinearSchedule would differ from the Zoo's schedule when the last rollout exceeds the budget.
            arguments[key] = functools.partial(operator.mul, float(arguments[key].removeprefix("lin_")))
    if isinstance(arguments.get("train_freq"), list):
        arguments["train_freq"] = tuple(arguments["train_freq"])
    if arguments.get("policy_kwargs"):
        arguments["policy_kwargs"] = {
            key: _sb3_class(value) if key.endswith(("_fn", "_class")) else value
            for key, value in arguments["policy_kwargs"].items()
        }
    kind, sigma = arguments.pop("noise_type", None), arguments.pop("noise_std", None)
    if kind is not None:
        noise = {"normal": NormalActionNoise, "ornstein-uhlenbeck": OrnsteinUhlenbeckActionNoise}[kind.strip()]
        arguments["action_noise"] = noise(np.zeros(action_shape), np.full(action_shape, sigma))
    return arguments


def _sb3_class(name: str) -> Any:
    from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
    from torch import nn

    known = {"RMSpropTFLike": RMSpropTFLike} | {key: getattr(nn, key) for key in nn.modules.activation.__all__}
    if name.removeprefix("nn.") not in known:
        raise UsageError(f"The benchmark does not support the class {name} in SB3's settings. Skip this pair.")
    return known[name.removeprefix("nn.")]
