import gymnasium as gym
import numpy as np
import pytest
from toy_envs import Drift

from pearl_zoo.cli import main

INVENTORY = ["--env", "badly-scaled/Inventory-v0", "--gym-packages", "badly_scaled"]


def test_a_badly_scaled_problem_gets_each_remedy(capsys):
    assert main(["check", *INVENTORY, "-n", "300"]) == 0
    output = capsys.readouterr().out
    for expected in ("rescale_actions=True", "normalize_observations=True", "normalize_rewards=True", "steps a second"):
        assert output.count(expected) == 1
    assert "over 3 episode(s)" in output


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1", "Taxi-v4"])
def test_a_sound_environment_gets_no_finding(env, capsys):
    assert main(["check", "--env", env, "-n", "500"]) == 0
    assert "Nothing looks wrong" in capsys.readouterr().out


class IgnoresItsSeed(Drift):
    def observe(self):
        return np.random.default_rng().random(3, np.float32)


def test_what_gymnasiums_checker_refuses_is_an_error(monkeypatch, capsys):
    monkeypatch.setitem(gym.registry, "Unseeded-v0", gym.envs.registration.EnvSpec("Unseeded-v0", IgnoresItsSeed))
    assert main(["check", "--env", "Unseeded-v0"]) == 2
    assert "fails Gymnasium's checker" in capsys.readouterr().err
