"""Learners use the rewards that a subclass gives them, and do not update on a replay buffer that was lost."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from toy_envs import Drift, same, tiny, weights
from toy_games import SIGNS, Signs

import pearl_zoo
from pearl_zoo import MultiAgent, PearlWarning

TEAM = {"learning_starts": 12, "batch_size": 4, "train_freq": 1, "policy_kwargs": {"net_arch": [8]}, "seed": 0}


def negating(parent, in_place=False):
    class Negating(parent):
        def observe(self, transitions):
            if in_place:
                transitions.rewards = -transitions.rewards
            super().observe(transitions if in_place else replace(transitions, rewards=-transitions.rewards))

    return Negating


def stored_rewards(model):
    return model.replay_buffer.all()["rewards"]


@pytest.mark.parametrize("name", ["DQN", "SAC", "TD3", "CEMRL", "ERL"])
def test_replay_keeps_the_rewards_of_a_subclass(name, monkeypatch):
    stock = stored_rewards(tiny(name, learning_starts=999).learn(20))
    monkeypatch.setattr(pearl_zoo, name, negating(getattr(pearl_zoo, name)))
    np.testing.assert_array_equal(stored_rewards(tiny(name, learning_starts=999).learn(20)), -stock)


@pytest.mark.parametrize("norm_reward", [False, True])
def test_it_does_so_under_vec_normalize(norm_reward, monkeypatch):
    def rewards():
        env = VecNormalize(DummyVecEnv([Drift]), norm_reward=norm_reward, clip_reward=1e6)
        return stored_rewards(tiny("SAC", env, learning_starts=999).learn(20))

    stock = rewards()
    monkeypatch.setattr(pearl_zoo, "SAC", negating(pearl_zoo.SAC))
    np.testing.assert_allclose(rewards(), -stock, rtol=1e-5)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("name", ["DQN", "QMIX", "MADDPG"])
def test_a_team_keeps_the_rewards_of_a_subclass(name, in_place):
    def rewards(kind):
        team = MultiAgent(kind, Signs, **TEAM).learn(10)
        return stored_rewards(team.learners["rebel"]) if name == "DQN" else team._joint.buffer.all()["rewards"]

    stock = rewards(getattr(pearl_zoo, name))
    assert stock.any()
    np.testing.assert_array_equal(rewards(negating(getattr(pearl_zoo, name), in_place)), -stock)


def reloaded(model, folder, **options):
    model.save(folder / "agent", **options)
    return pearl_zoo.load(folder / "agent")


def gradient_steps(model):
    return sum(learner.run_state.n_updates for learner in getattr(model, "learners", {"": model}).values())


@pytest.mark.parametrize("name", ["DQN", "SAC", "HER", "team dqn", "team qmix"])
def test_a_lost_buffer_is_refilled_before_the_next_update(name, tmp_path):
    settings = {"learning_starts": 30, "engine": "eager"}
    model = MultiAgent(name[5:], SIGNS, **TEAM | settings) if " " in name else tiny(name, **settings)
    model = reloaded(model.learn(40), tmp_path)
    before = gradient_steps(model)
    with pytest.warns(PearlWarning, match="refills it with 30 transitions"):
        model.learn(14, reset_num_timesteps=False)
    assert gradient_steps(model) == before
    with warnings.catch_warnings(action="error", category=PearlWarning):
        assert gradient_steps(model.learn(30, reset_num_timesteps=False)) > before


def test_the_refill_uses_the_policy_grows_with_the_budget_and_resumes_exactly(tmp_path):
    model = reloaded(tiny("TD3", engine="eager").learn(40), tmp_path)
    with pytest.warns(PearlWarning, match="with 25 transitions"):
        model.learn(250, lambda seen, _: seen["self"].num_timesteps < 60, reset_num_timesteps=False)
    stored = model.replay_buffer.all()
    np.testing.assert_allclose(
        2 * stored["actions"], model.predict(stored["observations"], deterministic=True)[0], 1e-4
    )
    copy = reloaded(model, tmp_path, include_replay=True)
    assert same(*(weights(each.learn(12, reset_num_timesteps=False)) for each in (model, copy)))


@pytest.mark.parametrize("name", ["ERL", "CEMRL", "PBT"])
def test_a_population_refills_its_buffers_too(name, tmp_path):
    model = tiny(name, engine="eager", **{"model_class": "DQN"} if name == "PBT" else {}).learn(30)
    with pytest.warns(PearlWarning, match="refills it"):
        reloaded(model, tmp_path).learn(1, reset_num_timesteps=False)
    with warnings.catch_warnings(action="error", category=PearlWarning):
        reloaded(model, tmp_path, include_replay=True).learn(1, reset_num_timesteps=False)


@pytest.mark.parametrize("name", ["PPO", "SAC"])
def test_an_agent_takes_over_the_work_of_a_vec_normalize_that_is_gone(name, tmp_path):
    def far():
        return Drift(offset=100)

    model = tiny(name, env := VecNormalize(DummyVecEnv([far])), engine="eager").learn(16)
    raw = np.float32([[99, 100, 101]])
    wanted = model.predict(env.normalize_obs(raw), deterministic=True)[0]
    np.testing.assert_allclose(pearl_zoo.ES.from_agent(model, far).predict(raw, deterministic=True)[0], wanted, 1e-4)
    model.set_env(far)
    with pytest.warns(PearlWarning, match="continues with normalize_observations=True"):
        model = reloaded(model.learn(0), tmp_path)
    np.testing.assert_allclose(model.predict(raw, deterministic=True)[0], wanted, 1e-4)
    np.testing.assert_allclose(model.scaled_rewards(np.ones(1)), env.normalize_reward(np.ones(1)), 1e-4)
