"""Which device `device="auto"` chooses."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from toy_envs import tiny

from pearl_zoo import A2C, DQN, PPO, SAC, TD3, AdamES
from pearl_zoo.agent import building, devices


def test_auto_follows_the_environment_to_its_gpu(monkeypatch):
    env = SimpleNamespace(device=torch.device("cuda:1"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [devices.resolved_for(name, env) for name in ("auto", "cpu")] == ["cuda:1", "cpu"]
    assert devices.resolved_for("auto", "CartPole-v1") == "auto"


@pytest.mark.parametrize(
    ("cls", "settings", "wants_gpu"),
    [
        (PPO, {}, False),
        (PPO, {"batch_size": 512, "policy_kwargs": {"net_arch": [256, 256]}}, True),
        (A2C, {}, False),
        (DQN, {}, False),
        (SAC, {}, True),
        (TD3, {"policy_kwargs": {"net_arch": [64, 64]}}, False),
        (AdamES, {}, False),
        (AdamES, {"population_size": 1000}, True),
    ],
)
def test_auto_takes_a_gpu_by_the_size_of_the_work(cls, settings, wants_gpu, monkeypatch):
    model = cls("MlpPolicy", "CartPole-v1" if cls is DQN else "Pendulum-v1", device="cpu", **settings)
    for is_there in (False, True):
        monkeypatch.setattr(torch.cuda, "is_available", lambda is_there=is_there: is_there)
        assert (devices.better_device(model) is not None) == (is_there and wants_gpu)


def test_a_seed_gives_the_same_agent_when_auto_moves_it(monkeypatch):
    stayed = tiny("GA", device="cpu").learn(20)
    monkeypatch.setattr(building, "better_device", lambda model: torch.device("cpu"))
    assert np.array_equal(tiny("GA").learn(20).members, stayed.members)
