"""The tuned settings reach their marks. Each run's best model is scored on episodes that played no part in it.

Run with `-s` to see the scores that docs/zoo.md compares.
"""

import contextlib
import io
import time

import numpy as np
import pytest

import pearl_zoo
from pearl_zoo import DQN, evaluate_policy

pytestmark = pytest.mark.slow
SEEDS = range(5)
BIT_FLIP = "pearl_zoo/BitFlip-v0"


def trained(algo, env, seed, folder, **overrides):
    with contextlib.redirect_stdout(io.StringIO()):
        return pearl_zoo.train(algo, env, seed=seed, log_folder=folder, final_episodes=1, **overrides)


def mean_return(model, env):
    return evaluate_policy(model, env, 100, seed=10_000)[0]


def success_rate(model, env):
    successes = []

    def note(step, _):
        if step["done"]:
            successes.append(step["info"]["is_success"])

    evaluate_policy(model, env, 100, callback=note, seed=10_000)
    return float(np.mean(successes))


def scores(algo, env, folder, score=mean_return, **overrides):
    results = []
    for seed in SEEDS:
        start = time.process_time()
        model = trained(algo, env, seed, folder, **overrides)
        seconds = time.process_time() - start
        results.append(score(model, env))
        print(f"{algo} {env} {overrides} seed {seed}: {results[-1]:.2f}, step {model.num_timesteps}, {seconds:.0f} s")
    return np.array(results)


@pytest.mark.parametrize(
    ("algo", "env", "mark", "seeds_needed"),
    [
        *((algo, "CartPole-v1", 475, 5) for algo in ("ppo", "es", "adames", "ga")),
        *((algo, "CartPole-v1", 475, 4) for algo in ("dqn", "a2c", "dynaq")),
        *((algo, "Pendulum-v1", -200, 4) for algo in ("sac", "td3", "ddpg")),
    ],
)
def test_the_mark_is_reached(algo, env, mark, seeds_needed, tmp_path):
    assert (scores(algo, env, tmp_path) >= mark).sum() >= seeds_needed


def test_cem_rl_reaches_the_mark_and_beats_plain_cem_at_the_same_budget(tmp_path):
    budget = {"n_timesteps": 48_000, "stop_reward": -150}  # stated here, because the gap depends on it
    hybrid = scores("cemrl", "Pendulum-v1", tmp_path, **budget)
    assert (hybrid >= -200).sum() >= 4

    wide = {"initial_variance": 0.05, "variance_floor": 0.01, "shrink_variance": False}
    for search in ({}, wide):
        plain = scores("cemrl", "Pendulum-v1", tmp_path, n_learners=0, **budget, **search)
        assert plain.max() < np.median(hybrid) - 300


def test_hindsight_solves_bit_flipping_where_dqn_alone_does_not(tmp_path):
    assert (scores("her", BIT_FLIP, tmp_path, success_rate) >= 0.95).sum() >= 4

    tuned = trained("her", BIT_FLIP, 0, tmp_path, n_timesteps=8)
    settings = {name: value for name, value in tuned.settings if name in DQN.Settings.model_fields}
    alone = [DQN("MultiInputPolicy", BIT_FLIP, **settings | {"seed": seed}).learn(30_000) for seed in SEEDS]
    rates = [success_rate(model, BIT_FLIP) for model in alone]
    print("dqn without hindsight:", rates)
    assert max(rates) < 0.1


def test_sac_with_hindsight_reaches_the_goal_of_a_robot_arm(tmp_path):
    assert (scores("her", "FetchReach-v4", tmp_path, success_rate) >= 0.9).sum() >= 4
