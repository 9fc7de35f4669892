"""What SB3's `train` method and its callbacks need from an algorithm's update and from its buffer."""

import warnings
from typing import Any

import numpy as np

from pearl_zoo.agent.off_policy import OffPolicyAgent
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.buffers import RolloutBuffer
from pearl_zoo.envs.vector import GymnasiumVector
from pearl_zoo.errors import PearlWarning
from pearl_zoo.sb3.replay_view import replace_last_replay_rewards


def train_on_replay(agent: OffPolicyAgent, gradient_steps: int) -> None:
    """Take this many gradient steps, however many the new transitions have earned."""
    if gradient_steps > 1:
        agent.count_gradient_steps(gradient_steps)
    agent.record_update(agent.learn_from_replay(gradient_steps))


def call_off_policy_train(agent: OffPolicyAgent) -> None:
    """Call a subclass's `train` in place of `update`."""
    if steps := agent.earned_gradient_steps():
        agent.train(gradient_steps=steps, batch_size=agent.settings.batch_size)
    agent.policy.eval()
    if noise := vars(agent).get("_noise"):
        noise.expire()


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


def call_on_policy_train(agent: OnPolicyAgent) -> None:
    """Call a subclass's `train` in place of `update`."""
    before = agent.run_state.n_updates
    agent.train()
    if agent.run_state.n_updates == before:  # it did not call ours, so the rollout is still there
        agent.discard_rollout()
    agent.policy.eval()
