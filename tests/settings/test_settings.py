import inspect
import math

import numpy as np
import pytest
from stable_baselines3.common import utils as sb3
from toy_envs import ALGORITHMS, tiny

import pearl_zoo
from pearl_zoo.errors import UsageError
from pearl_zoo.settings.schedules import parse_schedule


@pytest.mark.parametrize(
    ("given", "values"),
    [
        ("lin_0.4", [0.4, 0.3, 0.0]),
        ({"start": 1, "end": 0.2, "end_fraction": 0.5}, [1.0, 0.6, 0.2]),
        (sb3.LinearSchedule(1, 0.2, 0.5), [1.0, 0.6, 0.2]),
    ],
)
def test_schedules_are_data(given, values):
    schedule = parse_schedule(given)
    assert [schedule(remaining) for remaining in (1, 0.75, 0)] == pytest.approx(values)
    assert parse_schedule(schedule.to_data()) == schedule


def test_a_schedule_sees_the_progress_remaining():
    asked = []
    model = tiny("PPO", learning_rate=lambda remaining: asked.append(remaining) or 1e-3).learn(64)
    model.learn(16, reset_num_timesteps=False)
    assert asked == [0.75, 0.5, 0.25, 0, 0]


@pytest.mark.parametrize("value", [math.nan, -1.0, "fast", None])
def test_a_schedule_that_gives_no_usable_number_is_named(value):
    with pytest.raises(UsageError, match="learning_rate"):
        tiny("PPO", learning_rate=lambda _: value).learn(16)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_no_setting_takes_nan_and_each_has_help(name):
    model = tiny(name)
    for setting in model.Settings.model_fields:
        with pytest.raises(UsageError, match=setting):
            model.Settings.parse({setting: math.nan})
        assert f"    {setting} = " in type(model).__doc__
        assert setting in inspect.signature(type(model)).parameters


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("PPO", "gamma", 1.01),
        ("PPO", "n_steps", 2.5),
        ("PPO", "learning_rate", "3e-4 * 2"),
        ("PPO", "device", "gpu"),
        ("PPO", "rollout_buffer_class", list),
        ("DQN", "train_freq", (1, "epoch")),
        ("DQN", "train_freq", 0),
        ("QRDQN", "exploration_final_eps", 2),  # which has another default than in DQN, and the same limits
        ("DQN", "action_noise", None),
        ("SAC", "ent_coef", "auto_0"),
        ("SAC", "target_entropy", -math.inf),
        ("TD3", "target_policy_noise", math.inf),
        ("DDPG", "policy_delay", 2),
    ],
)
def test_refusals_name_the_setting(name, setting, value):
    with pytest.raises(UsageError, match=setting):
        tiny(name, **{setting: value})


def test_numbers_as_people_write_them():
    settings = pearl_zoo.DQN.Settings.parse(
        {"buffer_size": 1e5, "batch_size": np.int64(8), "gamma": np.float32(0.5), "train_freq": [4.0, "step"]}
    )
    assert [settings.to_data()[key] for key in ("buffer_size", "batch_size", "gamma", "train_freq")] == [
        100_000,
        8,
        0.5,
        [4, "step"],
    ]
