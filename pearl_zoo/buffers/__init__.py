"""Buffers of experience. Each can be read whole (`all`), sampled (`sample`) or read from the end (`last`)."""

from pearl_zoo.buffers.hindsight import HerReplayBuffer
from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.buffers.rollout import RolloutBuffer
from pearl_zoo.envs.transitions import Transitions

__all__ = ["HerReplayBuffer", "ReplayBuffer", "RolloutBuffer", "Transitions"]
