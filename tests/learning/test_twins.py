"""What an agent learns on a compiled twin serves on the original. Run with `-s` to see the scores."""

import gymnasium as gym
import numpy as np
import pytest

import pearl_zoo
from pearl_zoo import MultiAgent, evaluate_policy
from pearl_zoo.envs.compiled.built_in import SimpleSpread

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("algo", "env", "mark"),
    [
        *((algo, "CartPole-v1", 475) for algo in ("ppo", "a2c", "dqn", "dynaq", "es", "adames", "ga")),
        *((algo, "Pendulum-v1", -200) for algo in ("sac", "td3", "ddpg", "cemrl")),
    ],
)
def test_the_mark_is_reached_on_the_original(algo, env, mark, tmp_path):
    twin, scores = f"pearl_zoo/{env}", []
    for seed in range(3):
        model = pearl_zoo.train(algo, twin, seed=seed, log_folder=tmp_path, final_episodes=1)
        scores.append([evaluate_policy(model, name, 200, seed=10_000)[0] for name in (gym.make(twin), env)])
    on_twin, on_original = np.median(scores, axis=0)
    print(f"\nSCORES {algo}: twin {on_twin:.0f}, original {on_original:.0f}, all {np.round(scores).tolist()}")
    assert on_original >= mark
    assert abs(on_original - on_twin) < 30  # three standard errors of Pendulum's difference


def test_a_team_scores_as_well_on_the_original(tmp_path):
    twin, original = "pearl_zoo/simple_spread-v4", "mpe/simple_spread-v4"
    team = pearl_zoo.train("ppo", twin, seed=0, log_folder=tmp_path, final_episodes=1)
    untrained = MultiAgent("ppo", original, seed=0)
    on_twin, on_original, before = (
        evaluate_policy(model, env, 300, seed=10_000)[0]
        for model, env in ((team, SimpleSpread()), (team, original), (untrained, original))
    )
    print(f"\nSCORES team: twin {on_twin:.1f}, original {on_original:.1f}, untrained {before:.1f}")
    assert on_original > before / 2
    assert abs(on_original - on_twin) < 1
