"""Values bootstrap through time limits, and no transition or return crosses a reset."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from toy_envs import ALGORITHMS, Constant, Counting, Drift, actions_for, env_id, same, tiny, weights

from pearl_zoo import evaluate_policy, load
from pearl_zoo.callbacks import EvalCallback
from pearl_zoo.errors import UsageError

QUICK_TO_CONVERGE = {
    "PPO": {"n_steps": 10, "batch_size": 10, "n_epochs": 10},
    "A2C": {"n_steps": 4, "use_rms_prop": False},
    "DQN": {"train_freq": 1, "target_update_interval": 3},
    "DynaQ": {"train_freq": 1, "target_update_interval": 3, "model_learning_rate": 0.03},
    "DDPG": {"tau": 0.5},
    "TD3": {"tau": 0.5},
    "SAC": {"tau": 0.5, "ent_coef": 0.0},
    "CEMRL": {"tau": 0.5, "gradient_steps": -1},
}


def learned_value(name, **flags):
    settings = {"gamma": 0.9, "learning_rate": "lin_0.06", **QUICK_TO_CONVERGE[name]}
    model = tiny(name, lambda: Constant(actions_for(name), **flags), **settings).learn(800)
    return model.predict_values(np.ones(1))


@pytest.mark.parametrize("name", QUICK_TO_CONVERGE)
def test_the_value_under_a_time_limit_is_that_of_an_endless_task(name):
    assert learned_value(name) == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize("name", QUICK_TO_CONVERGE)
def test_termination_wins_if_both_flags_are_set(name):
    assert learned_value(name, length=1, terminated=True) == pytest.approx(1, abs=0.1)


LENGTHS = (2, 3, 7)  # the episodes of 3 steps terminate, and the others meet a time limit
MODES = ["NextStep", "SameStep", "Disabled", "SB3", "list"]


def batch_of(mode, makers):
    if mode == "list":
        waiting = list(makers)
        return {"env": lambda: waiting.pop(0)(), "n_envs": len(makers)}
    return {"env": DummyVecEnv(makers) if mode == "SB3" else gym.vector.SyncVectorEnv(makers, autoreset_mode=mode)}


def counters(mode, name):
    return batch_of(mode, [lambda n=n: Counting(actions_for(name), n, n == 3, n != 3) for n in LENGTHS])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["DQN", "SAC", "CEMRL"])
def test_replay_never_crosses_a_reset(name, mode):
    model = tiny(name, **counters(mode, name)).learn(90)
    stored = model.replay_buffer.all()
    before, after = stored["observations"][:, 0], stored["next_observations"][:, 0]
    assert len(before) == model.num_timesteps
    assert np.array_equal(after, before + 1)
    assert np.array_equal(stored["rewards"], after)
    assert set(after[stored["terminated"]]) == {3}
    assert after.max() == 7
    assert {(episode["l"], episode["r"]) for episode in model.ep_info_buffer} == {(2, 3), (3, 6), (7, 28)}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["PPO", "A2C"])
def test_returns_never_cross_a_reset(name, mode):
    model = tiny(name, **counters(mode, name), n_steps=20)
    model.learn(60, lambda seen, _: seen["self"].num_timesteps < 45)
    rows = model.rollout_buffer.all()
    rollout = model.rollout_buffer.take(100, lambda seen: 1000 * seen[:, 0], model.features, 1.0, 1.0)
    for slot, length in enumerate(LENGTHS):
        starts = rows["observations"][rows["slots"] == slot, 0].astype(int)
        assert np.array_equal(starts, np.arange(len(starts)) % length)
        tail = 0 if length == 3 else 1000 * length  # the value of the true last observation
        expected = [sum(range(start + 1, length + 1)) + tail for start in starts[: 2 * length]]
        assert rollout["returns"][rows["slots"] == slot][: 2 * length].tolist() == expected


@pytest.mark.parametrize("mode", MODES)
def test_fitness_is_that_of_one_episode(mode):
    model = tiny("ES", **counters(mode, "ES"), population_size=6)
    assert model.fitness(model.ask()).tolist() == [3, 6, 28] * 2
    assert model.num_timesteps == 24


def test_a_reset_that_is_pending_at_a_save_is_no_transition(tmp_path):
    env = gym.vector.SyncVectorEnv([lambda: Counting(length=2)], autoreset_mode="NextStep")
    tiny("DQN", env).learn(2).save(tmp_path / "agent", include_replay=True)
    model = load(tmp_path / "agent", env=env, force_reset=False).learn(2, reset_num_timesteps=False)
    assert model.replay_buffer.all()["observations"][:, 0].tolist() == [0, 1, 0, 1]


def test_steps_spent_on_resets_cost_no_updates():
    model = tiny("DQN", **counters("NextStep", "DQN"), train_freq=1, learning_starts=0).learn(300)
    assert model.optimizer.state_dict()["count"] == 100


@pytest.mark.parametrize("mode", MODES[:-1])
def test_evaluation_gives_each_environment_its_quota(mode):
    env = batch_of(mode, [lambda n=n: Constant(length=n) for n in (2, 100)])["env"]
    _, lengths = evaluate_policy(tiny("PPO", Constant()), env, 10, return_episode_rewards=True)
    assert sorted(lengths) == [2] * 5 + [100] * 5


@pytest.mark.parametrize("kind", ["plain", "SB3"])
@pytest.mark.parametrize(("name", "settings"), [("PPO", {}), ("DQN", {"train_freq": (1, "episode")})])
def test_evaluating_on_the_training_environment_more_often_than_updating(name, settings, kind):
    def make():
        return Counting(length=20)

    env = make() if kind == "plain" else DummyVecEnv([make])
    model, seen = tiny(name, env, **settings), []
    observe = model.observe
    model.observe = lambda steps: (seen.append(steps.next_observations - steps.observations), observe(steps))
    model.learn(48, [EvalCallback(env, eval_freq=6, n_eval_episodes=1, verbose=0), lambda *_: len(seen) < 200])
    assert 48 <= model.num_timesteps <= 54
    assert model.optimizer.state_dict()["count"] >= 3
    assert np.unique(seen).tolist() == [1]


def test_a_dropped_episode_is_cut_off_in_the_rollout():
    model = tiny("PPO", Counting(length=20))
    model.learn(16, lambda seen, _: seen["self"].num_timesteps < 3)
    model.get_env().reset()
    model.learn(16, lambda seen, _: seen["self"].num_timesteps < 5, reset_num_timesteps=False)
    rollout = model.rollout_buffer.take(5, lambda seen: 100 * seen[:, 0], model.features, 1.0, 1.0)
    assert rollout["returns"].tolist() == [306, 305, 303, 203, 202]


@pytest.mark.parametrize("name", ["PPO", "DQN", "ES"])
def test_gymnasiums_native_vector_environment(name):
    model = tiny(name, gym.make_vec("CartPole-v1", 4)).learn(300)
    assert all(episode["r"] == episode["l"] >= 8 for episode in model.ep_info_buffer)
    assert len(model.ep_info_buffer) >= 4


def test_an_asynchronous_vector_environment():
    env = gym.vector.AsyncVectorEnv([lambda: Counting(length=3)] * 2, context="fork")
    try:
        stored = tiny("DQN", env).learn(30).replay_buffer.all()
    finally:
        env.close()
    assert np.array_equal(stored["next_observations"], stored["observations"] + 1)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_vec_normalize_trains_or_is_refused_with_the_way_out(name):
    env = VecNormalize(DummyVecEnv([lambda: gym.make(env_id(name))]))
    if name in ("ES", "AdamES", "GA", "CEMRL"):
        with pytest.raises(UsageError, match="normalize_observations=True"):
            tiny(name, env)
    else:
        model = tiny(name, env)
        before = weights(model)
        assert not same(before, weights(model.learn(60)))


def test_what_is_no_batch_is_refused():
    env = Drift(spaces.Discrete(3))
    with pytest.raises(UsageError, match="n_envs=2, but"):
        tiny("PPO", env, n_envs=2)
    with pytest.raises(UsageError, match="same environment twice"):
        tiny("PPO", lambda: env, n_envs=2).learn(1)
    with pytest.raises(UsageError, match="not an environment"):
        tiny("PPO", 3)
