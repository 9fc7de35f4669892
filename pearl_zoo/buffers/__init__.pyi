from pearl_zoo.algorithms.her import HerReplayBuffer
from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.buffers.rollout import RolloutBuffer
from pearl_zoo.envs.transitions import Transitions

__all__ = ["HerReplayBuffer", "ReplayBuffer", "RolloutBuffer", "Transitions"]
