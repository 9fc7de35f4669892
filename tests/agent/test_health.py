"""A run says once what is going wrong, and a healthy one says nothing."""

import warnings

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from toy_envs import AnySpaces, Drift, InUnits, same, tiny, weights

import pearl_zoo
from pearl_zoo import A2C, DQN, PPO, TrainingWarning
from pearl_zoo.agent.health import Health


class Lottery(gym.Env):
    """The observation is noise, and `pay` gives the reward of an action."""

    observation_space, action_space = spaces.Box(-1, 1, (2,)), spaces.Discrete(3)

    def __init__(self, pay):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.np_random.uniform(-1, 1, 2).astype(np.float32), {}

    def step(self, action):
        self.steps += 1
        return self.np_random.uniform(-1, 1, 2).astype(np.float32), self.pay(action), False, self.steps == 10, {}


def said(work):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        work()
    return [str(warning.message) for warning in caught if warning.category is TrainingWarning]


def count(text, messages):
    return sum(text in message for message in messages)


@pytest.mark.parametrize("unit", [500, 0.002])
def test_the_plain_constructor_warns_of_the_actions_of_a_badly_scaled_problem(unit):
    env = InUnits(unit)
    assert count("Set rescale_actions=True", said(lambda: PPO("MlpPolicy", env))) == 1
    assert said(lambda: PPO("MlpPolicy", env, rescale_actions=True)) == []


@pytest.mark.parametrize("unit", [500, 0.002])
@pytest.mark.parametrize("name", ["PPO", "SAC", "DQN", "AdamES"])
def test_unscaled_observations_are_named_once(name, unit, tmp_path):
    def train(**settings):
        settings |= {"train_freq": 16} if name == "SAC" else {}
        env_kwargs = {"unit": unit, "levels": 5 if name == "DQN" else None}
        model = tiny(name, "toy/InUnits-v0", env_kwargs=env_kwargs, engine="eager", **settings)
        model.learn(64).learn(64).save(tmp_path / "model")
        pearl_zoo.load(tmp_path / "model").learn(64)

    assert count("Set normalize_observations=True", said(train)) == 1
    assert said(lambda: train(normalize_observations=True, rescale_actions=True)) == []


def test_an_mlp_on_images():
    env = AnySpaces(spaces.Box(0, 255, (40, 40, 3), np.uint8), spaces.Discrete(2))
    assert count('Use "CnnPolicy"', said(lambda: PPO("MlpPolicy", env))) == 1
    assert said(lambda: PPO("CnnPolicy", env)) == []


@pytest.mark.parametrize("name", ["A2C", "AdamES"])
def test_rewards_that_are_always_zero(name):
    messages = said(lambda: tiny(name, lambda: Lottery(lambda action: 0.0)).learn(12_000))
    assert count("Every reward in", messages) == 1
    assert count("random play", messages) == 0


def test_no_better_than_random_play():
    messages = said(lambda: A2C("MlpPolicy", Lottery(lambda action: 1.0), seed=0).learn(12_000))
    assert count("no better than random play", messages) == 1


def test_an_agent_that_was_good_from_the_start_is_not_called_random():
    model = A2C("MlpPolicy", Lottery(lambda action: float(action == 2)), seed=0)
    model.pretrain({"observations": np.zeros((64, 2)), "actions": np.full(64, 2)}, 200, learning_rate=0.01)
    assert count("random play", said(lambda: model.learn(12_000))) == 0


def test_one_constant_action_and_collapsed_entropy():
    def blind(_):  # or rounding decides whether the policy collapses onto one action, or onto one for each region
        return torch.nn.Threshold(2, 0)

    env, options = Lottery(lambda action: float(action == 2)), {"encoder": blind}
    model = A2C("MlpPolicy", env, seed=0, learning_rate=0.01, ent_coef=-1, policy_kwargs=options)
    messages = said(lambda: model.learn(32_000))
    assert count("for every observation", messages) == count("entropy has collapsed", messages) == 1


def test_diverging_values():
    model = DQN("MlpPolicy", Lottery(lambda action: 1.0), seed=0, gamma=0.5, learning_rate=1e-9)
    with torch.no_grad():
        model.policy.actor.head.bias += 500
    assert count("values are diverging: one has a magnitude of 500", said(lambda: model.learn(3_000))) == 1


@pytest.mark.parametrize(("algo", "env"), [("ppo", "CartPole-v1"), ("adames", "CartPole-v1"), ("es", "Sphere")])
def test_a_tuned_run_is_silent(algo, env, tmp_path):
    assert said(lambda: pearl_zoo.train(algo, env, seed=0, log_folder=tmp_path)) == []


def test_the_checks_leave_training_as_it_is(monkeypatch):
    watched = weights(tiny("A2C", Drift()).learn(11_000))
    monkeypatch.setattr(Health, "check", lambda self, is_last=False: None)
    assert same(watched, weights(tiny("A2C", Drift()).learn(11_000)))
