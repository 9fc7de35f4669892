"""Defaults are validated like values, and sizes that cannot fit in memory are refused when an agent is built."""

import sys

import numpy as np
import psutil
import pytest
from toy_envs import tiny
from toy_games import Signs

import pearl_zoo
from pearl_zoo import PPO, MultiAgent
from pearl_zoo.errors import UsageError
from pearl_zoo.settings import Schedule, setting


def test_a_default_may_be_a_schedule_in_its_yaml_form():
    class Decaying(PPO):
        class Settings(PPO.Settings):
            learning_rate: Schedule = setting("lin_0.001", "The step size.")
            clip_range: Schedule = {"start": 0.2, "end": 0.1}  # noqa: RUF012
            patience: int = setting(None, "None, although its type does not say so.")

    model = Decaying("MlpPolicy", "CartPole-v1", n_steps=8, batch_size=8, n_epochs=1).learn(16)
    assert (model.settings.learning_rate(0.5), model.settings.clip_range(0)) == (0.0005, 0.1)


def test_a_bad_default_is_refused_by_name():
    class Settings(PPO.Settings):
        learning_rate: Schedule = setting("fast", "The step size.")

    with pytest.raises(UsageError, match="learning_rate='fast' is not valid"):
        Settings.parse({})


@pytest.mark.parametrize(
    ("name", "settings", "remedy"),
    [
        ("PPO", {"n_envs": 4, "n_steps": 2**36}, "n_steps or n_envs"),
        ("SAC", {"batch_size": 2**36}, "batch_size"),
        *((name, {"population_size": 10**7}, "population_size") for name in ("ES", "PGPE", "MAPElites", "GA", "ERL")),
        ("ARS", {"n_delta": 10**6}, "n_delta"),
    ],
)
def test_a_size_beyond_the_memory_is_refused_when_built(name, settings, remedy):
    with pytest.raises(UsageError, match=f"GB are available. Lower {remedy}"):
        tiny(name, **{"n_envs": 1, "policy_kwargs": {"net_arch": [700, 700]}, **settings})


@pytest.mark.parametrize(("name", "size"), [("ppo", "n_steps"), ("dqn", "buffer_size"), ("qmix", "batch_size")])
def test_a_team_is_refused_too(name, size):
    with pytest.raises(UsageError, match=f"Lower {size}"):
        MultiAgent(name, Signs, **{size: 2**38})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_replay_buffer_beyond_ulimit_is_refused():
    tiny("DQN")  # so that everything is imported
    process = psutil.Process()
    limits = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2**28, limits[1]))
    try:
        with pytest.raises(UsageError, match="Lower buffer_size"):
            tiny("DQN", buffer_size=30_000_000)
    finally:
        process.rlimit(psutil.RLIMIT_AS, limits)


@pytest.mark.parametrize(
    ("name", "ends", "value", "expected"),
    [
        ("gamma", (0.9, 0.999), 0.99, [0.988, 0.992]),
        ("gae_lambda", (0.8, 1.0), 0.95, [0.94, 0.96]),
        ("clip_range", (0.18, 0.22), 0.2, [0.192, 0.208]),
        ("learning_rate", (1e-5, 1e-2), 1e-3, [8e-4, 1.2e-3]),
    ],
)
def test_pbt_perturbs_a_setting_within_its_range(name, ends, value, expected):
    model = pearl_zoo.PBT(PPO, "CartPole-v1", search_space={name: ends}, seed=0)
    np.testing.assert_allclose(np.unique(model._perturb(np.full((20, 1), value))), expected)
    drawn = model._sample_hyperparameters(100)
    assert ends[0] < drawn.min() < drawn.max() < ends[1]
