"""Which device an agent runs on."""

import re
from typing import Any

import torch

from pearl_zoo.agent.learner import Learner
from pearl_zoo.envs.vector import declared_device
from pearl_zoo.errors import UsageError, warn

# Weights times rows in one update. A CPU core takes about a millisecond for this many, which is about what a GPU
# needs for the launches and transfers of any update, however small.
_WORTH_A_GPU = 2**23


def named_device(name: str) -> torch.device:
    """Return the device that a setting names. "auto" starts out on the CPU."""
    device = torch.device("cpu" if name == "auto" else name)
    if device.type == "cuda" and not torch.cuda.is_available():
        warn(f'device="{name}" is not available, so the agent runs on the CPU.')
        return torch.device("cpu")
    if device.type != "cpu" and not torch.get_device_module(device).is_available():
        raise UsageError(
            f'device="{name}" is not available on this machine or in this build of PyTorch. Use "cpu" or "auto".'
        )
    if device.type != "cpu" and (device.index or 0) >= (count := torch.get_device_module(device).device_count()):
        raise UsageError(f'device="{name}" does not exist: this machine has {count} such device(s), numbered from 0.')
    return device


def resolved_for(name: Any, env: Any) -> Any:
    """Return the environment's GPU in place of "auto", if its `device` names one that torch can use."""
    own = str(declared_device(env))
    return own if name == "auto" and re.fullmatch(r"cuda(:\d+)?", own) and torch.cuda.is_available() else name


def better_device(agent: Learner) -> torch.device | None:
    """Return the GPU on which a policy that was built on the CPU would train faster, if there is one."""
    envs = agent.env_source
    if envs.task is not None or not torch.cuda.is_available():
        return None
    if (env_device := resolved_for("auto", envs.batch)) != "auto":
        return torch.device(env_device)
    weights = sum(parameter.numel() for parameter in agent.policy.parameters() if parameter.requires_grad)
    rows = agent.settings.rows_per_update(envs.n_envs)
    return torch.device("cuda") if agent.networks.is_convolutional or weights * rows >= _WORTH_A_GPU else None
