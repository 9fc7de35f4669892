"""Small environments and agents to share."""

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces

from pearl_zoo import PPO

TINY = {"policy_kwargs": {"net_arch": [8]}, "seed": 0, "engine": "eager"}
SHORT = {"max_episode_steps": 6}


class Sampler(gym.Env):
    """Shows samples of any space, for five steps. It has no renderer."""

    def __init__(self, observation_space=None, action_space=None, reward=1.0):
        self.observation_space = observation_space or spaces.Box(-1, 1, (3,))
        self.action_space = action_space or spaces.Discrete(3)
        self.reward = reward

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        self.steps = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        self.steps += 1
        return self.observation_space.sample(), self.reward, False, self.steps == 5, {}


class Counter(Sampler):
    """Draws a bar that grows with each step, in a picture with odd sides."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, render_mode=None, is_broken=False):
        super().__init__()
        self.render_mode, self.is_broken = render_mode, is_broken

    def render(self):
        if self.is_broken:
            raise RuntimeError("no screen")
        picture = np.zeros((33, 51, 3), np.uint8)
        picture[:, : 10 * self.steps] = 255
        return picture


class Leaky(torch.nn.Module):
    """A memory as a user would write it."""

    state_size = 5

    def __init__(self, in_features):
        super().__init__()
        self.layer = torch.nn.Linear(in_features, 5)

    def forward(self, inputs, state):
        state = 0.5 * state + self.layer(inputs).tanh()
        return state, state


gym.register("sharing/Plain-v0", Sampler)
gym.register("sharing/Counter-v0", Counter)


def tiny_ppo(env="sharing/Plain-v0", **settings):
    return PPO("MlpPolicy", env, n_steps=16, batch_size=16, n_epochs=1, **{**TINY, **settings}).learn(32)


def shake(policy, scale=1.0):
    """Give a barely trained policy weights whose actions vary with the observation."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for parameter in policy.parameters():
            parameter.add_(
                scale * torch.randn(parameter.shape, generator=generator) / parameter[0].numel() ** 0.5
                if parameter.ndim > 1
                else 0
            )


def observations_of(space, count=64):
    """Return a batch, as a vector environment gives it."""
    batched = gym.vector.utils.batch_space(space, count)
    batched.seed(0)
    return batched.sample()


def assert_same_actions(first, second, tolerance=0.0):
    observations = observations_of(first.observation_space)
    expected, actual = (model.predict(observations, deterministic=True)[0] for model in (first, second))
    assert len(np.unique(expected, axis=0)) > 1
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
