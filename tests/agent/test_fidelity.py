"""What is saved comes back as it was."""

import inspect
import io
import json
import math
from collections import Counter, defaultdict, deque

import gymnasium as gym
import numpy as np
import pytest
from spoiled_files import members_of

import pearl_zoo
from pearl_zoo import A2C, ES, GA, PPO, MultiAgent, evaluate_policy
from pearl_zoo.callbacks import BaseCallback
from pearl_zoo.models import read_vector

KWARGS = {"goal": (2, 0), "walls": {(1, 1)}, "costs": {0: 1.5}, "grid": np.eye(2, dtype=np.int8), "limit": math.inf}


class Keeper(gym.Wrapper):
    def __init__(self, **kwargs):
        super().__init__(gym.make("CartPole-v1").unwrapped)
        self.given = kwargs


gym.register("Keeper-v0", lambda **kwargs: Keeper(**kwargs), max_episode_steps=20)


def reloaded(model, **how):
    file = io.BytesIO()
    model.save(file, **how)
    json.loads(members_of(file.getvalue())["agent.json"], parse_constant=pytest.fail)
    return type(model).load(file)


def test_an_environments_keywords_keep_their_types_in_the_file_and_in_the_config(tmp_path):
    trained = pearl_zoo.train("a2c", "Keeper-v0", env_kwargs=KWARGS, n_timesteps=1, n_envs=1, log_folder=tmp_path)
    repeated = pearl_zoo.train("a2c", "Keeper-v0", conf_file=next(tmp_path.rglob("config.yml")), log_folder=tmp_path)

    for model in (reloaded(trained), repeated):
        assert repr(model.make_env().get_wrapper_attr("given")) == repr(KWARGS)


def test_a_users_state_keeps_its_keys_and_types():
    class Tabular(A2C):
        saved = (*A2C.saved, "table")

        def setup(self):
            super().setup()
            self.table = defaultdict(float)

    class Tally(BaseCallback):
        saved = ("counts", "recent", "rng")

        def __init__(self):
            super().__init__()
            self.counts, self.recent, self.rng = Counter(), deque(maxlen=2), np.random.default_rng(0)

        def _on_step(self):
            self.counts[1] += 1
            self.recent.append(self.rng.random())

    model, whole, resumed = Tabular("MlpPolicy", "CartPole-v1"), Tally(), Tally()
    model.table[1, 2] = 3.0
    loaded = reloaded(model.learn(5, whole)).learn(5, resumed, reset_num_timesteps=False)
    model.learn(5, whole, reset_num_timesteps=False)

    assert (loaded.table[1, 2], loaded.table[0, 0]) == (3.0, 0.0)
    assert (resumed.counts, resumed.recent) == (Counter({1: 10}), whole.recent)


def test_a_generation_cut_short_by_ctrl_c_is_played_again():
    def build():
        return ES("MlpPolicy", "Pendulum-v1", population_size=2, seed=0, policy_kwargs={"net_arch": [2]})

    def interrupt(*_):
        if model.num_timesteps == 500:
            raise KeyboardInterrupt

    model = build()
    with pytest.raises(KeyboardInterrupt):
        model.learn(800, interrupt)
    resumed = reloaded(model).learn(800 - model.num_timesteps, reset_num_timesteps=False)

    np.testing.assert_array_equal(read_vector(resumed.policy), read_vector(build().learn(800).policy))


def test_the_policy_of_a_large_population_loads_without_it():
    model = GA("MlpPolicy", "CartPole-v1", population_size=2500, seed=0)

    np.testing.assert_array_equal(reloaded(model, policy_only=True).solution, model.solution)


def test_sampled_evaluations_repeat_with_their_seed():
    model = PPO("MlpPolicy", "CartPole-v1")
    first, again = (evaluate_policy(model, "CartPole-v1", deterministic=False, seed=0) for _ in range(2))

    assert first == again


def test_help_shows_each_classs_own_first_arguments():
    assert list(inspect.signature(MultiAgent).parameters)[:2] == ["algorithm", "env"]
    assert list(inspect.signature(PPO).parameters)[:2] == ["policy", "env"]


def test_sampled_actions_go_on_where_they_were(tmp_path):
    model, states = PPO("MlpPolicy", "Pendulum-v1", seed=0), np.zeros((8, 3), np.float32)
    model.predict(states)
    model.save(tmp_path / "agent")

    np.testing.assert_array_equal(pearl_zoo.load(tmp_path / "agent").predict(states)[0], model.predict(states)[0])
