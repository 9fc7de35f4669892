import gymnasium as gym
import numpy as np
import pytest
from toy_envs import Drift

from pearl_zoo.cli import main


def test_a_badly_scaled_problem_gets_each_remedy(capsys):
    assert main(["check", "--env", "toy/InUnits-v0", "-n", "300"]) == 0
    output = capsys.readouterr().out
    for expected in (
        "rescale_actions=True",
        "normalize_observations=True",
        "normalize_rewards=True",
        "steps per second",
    ):
        assert output.count(expected) == 1
    assert "over 30 episode(s)" in output


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1", "Taxi-v4"])
def test_a_sound_environment_gets_no_finding(env, capsys):
    assert main(["check", "--env", env, "-n", "500"]) == 0
    assert "No problems were found" in capsys.readouterr().out


class IgnoresItsSeed(Drift):
    def observe(self):
        return np.random.default_rng().random(3, np.float32)


def test_what_gymnasiums_checker_refuses_is_an_error(monkeypatch, capsys):
    monkeypatch.setitem(gym.registry, "Unseeded-v0", gym.envs.registration.EnvSpec("Unseeded-v0", IgnoresItsSeed))
    assert main(["check", "--env", "Unseeded-v0"]) == 2
    assert "fails Gymnasium's checker" in capsys.readouterr().err


class RefusesMaskedActions(gym.Env):
    """One action of 50 is allowed, and another at each step. `source` says where the mask is given."""

    def __init__(self, source):
        self.source, self.action_space = source, gym.spaces.Discrete(50)
        self.observation_space = gym.spaces.Discrete(50)
        if source == "observation":
            parts = {"observation": self.observation_space, "action_mask": gym.spaces.MultiBinary(50)}
            self.observation_space = gym.spaces.Dict(parts)
        elif source == "method":
            self.action_masks = lambda: np.arange(50) == self.allowed

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.observe()

    def step(self, action):
        if action != self.allowed:
            raise ValueError("an illegal action")
        observation, info = self.observe()
        return observation, 1.0, self.allowed < 10, False, info

    def observe(self):
        self.allowed = int(self.np_random.integers(50))
        mask = {"action_mask": (np.arange(50) == self.allowed).astype(np.int8)}
        if self.source == "observation":
            return {"observation": self.allowed, **mask}, {}
        return self.allowed, mask if self.source == "info" else {}


@pytest.mark.parametrize(("source", "status"), [("method", 0), ("info", 0), ("observation", 0), ("nowhere", 2)])
def test_the_checker_obeys_action_masks(source, status, monkeypatch):
    monkeypatch.setitem(gym.registry, "Strict-v0", gym.envs.registration.EnvSpec("Strict-v0", RefusesMaskedActions))
    assert main(["check", "--env", "Strict-v0", "--env-kwargs", f"source:{source}", "-n", "50"]) == status
