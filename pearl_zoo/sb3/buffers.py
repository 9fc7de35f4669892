"""Lets a callback change the rewards of a step, as it can in SB3."""

import warnings
from typing import Any

import numpy as np

from pearl_zoo.buffers import RolloutBuffer
from pearl_zoo.envs.vector import GymnasiumVector
from pearl_zoo.errors import PearlWarning
from pearl_zoo.sb3.replay_view import replace_last_replay_rewards


def replace_last_rewards(agent: Any, rewards: np.ndarray) -> None:
    """In SB3 a callback sees a step before the buffer does, so its changes to the rewards are learned from."""
    buffer, envs = vars(agent).get("replay_buffer", vars(agent).get("rollout_buffer")), agent.env_source
    if isinstance(buffer, RolloutBuffer) and not isinstance(envs.batch, GymnasiumVector):
        buffer.latest_rewards()[-len(rewards) :] = agent.scaled_rewards(rewards)
    elif (
        envs.normalization
        or isinstance(envs.batch, GymnasiumVector)
        or not replace_last_replay_rewards(buffer, rewards)
    ):
        message = "A callback has changed locals['rewards'], which this buffer does not learn from. Use a wrapper."
        warnings.warn(message, PearlWarning, stacklevel=2)
