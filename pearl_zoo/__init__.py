"""Reinforcement learning, evolution and their hybrids behind one Stable-Baselines3-style interface."""

import importlib
from typing import TYPE_CHECKING, Any

from pearl_zoo.envs import register_built_in as _register_built_in
from pearl_zoo.errors import PearlError, PearlWarning
from pearl_zoo.registry import BUILT_IN as _ALGORITHMS
from pearl_zoo.registry import register

__version__ = "0.1.0"

_register_built_in()

if TYPE_CHECKING:
    from pearl_zoo.agent import Agent
    from pearl_zoo.algorithms.a2c import A2C
    from pearl_zoo.algorithms.adames import AdamES
    from pearl_zoo.algorithms.cemrl import CEMRL
    from pearl_zoo.algorithms.ddpg import DDPG
    from pearl_zoo.algorithms.dqn import DQN
    from pearl_zoo.algorithms.dynaq import DynaQ
    from pearl_zoo.algorithms.es import ES
    from pearl_zoo.algorithms.ga import GA
    from pearl_zoo.algorithms.her import HER
    from pearl_zoo.algorithms.ppo import PPO
    from pearl_zoo.algorithms.sac import SAC
    from pearl_zoo.algorithms.td3 import TD3
    from pearl_zoo.buffers import HerReplayBuffer
    from pearl_zoo.evaluation import evaluate_policy
    from pearl_zoo.multiagent.team import MultiAgent
    from pearl_zoo.persistence import load
    from pearl_zoo.schedules import LinearSchedule
    from pearl_zoo.settings import Schedule, Settings, setting
    from pearl_zoo.storage.onnx_export import export_onnx
    from pearl_zoo.storage.sb3 import from_sb3
    from pearl_zoo.zoo.shipped import list_pretrained, pretrained
    from pearl_zoo.zoo.training import train

# Each name is imported on first use, so that `pearl-zoo --help` does not wait for torch.
_HOMES = {
    **{name: f"algorithms.{key}" for key, name in _ALGORITHMS.items()},
    "Agent": "agent",
    "HerReplayBuffer": "buffers",
    "LinearSchedule": "schedules",
    "MultiAgent": "multiagent.team",
    "Schedule": "settings",
    "Settings": "settings",
    "evaluate_policy": "evaluation",
    "export_onnx": "storage.onnx_export",
    "from_sb3": "storage.sb3",
    "list_pretrained": "zoo.shipped",
    "load": "persistence",
    "pretrained": "zoo.shipped",
    "setting": "settings",
    "train": "zoo.training",
}
_SUBPACKAGES = ("buffers", "callbacks", "engine", "evolution", "logger", "models", "signals")

__all__ = [
    "A2C",
    "CEMRL",
    "DDPG",
    "DQN",
    "ES",
    "GA",
    "HER",
    "PPO",
    "SAC",
    "TD3",
    "AdamES",
    "Agent",
    "DynaQ",
    "HerReplayBuffer",
    "LinearSchedule",
    "MultiAgent",
    "PearlError",
    "PearlWarning",
    "Schedule",
    "Settings",
    "evaluate_policy",
    "export_onnx",
    "from_sb3",
    "list_pretrained",
    "load",
    "pretrained",
    "register",
    "setting",
    "train",
]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
