"""A tiny cooperative game that tells a monotonic mixer from a sum."""

import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor

from pearl_zoo.envs.compiled.interface import TensorEnv


class TwoStep(TensorEnv):
    """The game of Rashid et al. (2018). The first agent chooses a room, and then both act in it.

    The safe room pays 7. The other pays 8 if both take action 1, 1 if one does, and 0 if neither does.
    """

    agents, max_episode_steps = ("agent_0", "agent_1"), 2
    observation_space, action_space = Box(0, 1, (3,)), Discrete(2)

    def initial(self, noise: Tensor) -> Tensor:
        return noise.new_zeros(len(noise), 1)

    def transition(self, state: Tensor, action: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        room, bold = state[:, 0], action.float().sum(1)
        reward = 7.0 * (room == 1) + bold**3 * (room == 2)
        return torch.where(state == 0, 1.0 + action[:, :1], state), reward[:, None].expand(-1, 2), room > 0

    def observe(self, state: Tensor) -> Tensor:
        return (state == torch.arange(3, device=state.device)).float()[:, None].expand(-1, 2, -1)
