"""Short runs that show each kind of agent learning."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Demo:
    """A run with the tuned settings, and `overrides` on top. It has learned if its mean return reaches `goal`."""

    algo: str
    env: str
    goal: float
    overrides: dict[str, Any] = field(default_factory=dict)


_CARTPOLE, _PENDULUM = ("CartPole-v1", 475), ("Pendulum-v1", -250)
_PARALLEL_DQN = {
    "gym_packages": ["pearl_zoo.zoo.parallel_dqn"],
    "n_timesteps": 120_000,
    "n_envs": 4,
    "eval_freq": 2500,
    "eval_episodes": 20,
    "stop_reward": 500,
    "normalize_observations": True,
}

DEMOS = {
    "a2c": Demo("a2c", *_CARTPOLE),
    "ppo": Demo("ppo", *_CARTPOLE),
    "dqn": Demo("dqn", *_CARTPOLE),
    "dqn-parallel": Demo("dqn-parallel", *_CARTPOLE, _PARALLEL_DQN),
    "ddpg": Demo("ddpg", *_PENDULUM),
    "dynaq": Demo("dynaq", *_CARTPOLE),
    "her": Demo("her", "pearl_zoo/BitFlip-v0", -9),
    "es": Demo("es", "Sphere", -0.01),
    "es-deep": Demo("es", *_CARTPOLE),
    "adames": Demo("adames", "Sphere", -0.01),
    "ga": Demo("ga", "Mastermind", 8),
    "cem-rl": Demo("cemrl", *_PENDULUM),
}
