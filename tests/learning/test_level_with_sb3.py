"""PPO learns as much from each step as SB3's does. Run with `-s` to see the curves that docs/results.md lists."""

import numpy as np
import pytest
import stable_baselines3
from stable_baselines3.common.env_util import make_vec_env

import pearl_zoo

pytestmark = pytest.mark.slow
POINTS = 4
ZOO_PENDULUM = {"n_steps": 1024, "gamma": 0.9, "learning_rate": 1e-3, "use_sde": True, "sde_sample_freq": 4}
# How far our mean may lag behind SB3's in each quarter, and the least that it must end at. By the spreads in
# docs/results.md each allowance is three standard errors of the difference or more, and the end is 471 or -214.
LIMITS = {"CartPole-v1": ([5, 45, 80, 40], 430), "Pendulum-v1": ([65, 70, 50, 35], -250)}


def curve(model, steps):
    """Return the mean return of the training episodes that end in each part of the run."""
    parts = [[] for _ in range(POINTS)]

    def note(step, _):
        for info in step["infos"]:
            if "episode" in info:
                parts[(model.num_timesteps - 1) * POINTS // steps].append(info["episode"]["r"])
        return True

    model.learn(steps, note)
    return [np.mean(part) for part in parts]


@pytest.mark.parametrize(
    ("env", "steps", "n_envs", "settings"), [("CartPole-v1", 32_768, 1, {}), ("Pendulum-v1", 65_536, 4, ZOO_PENDULUM)]
)
def test_ppo_curves_are_level_with_sb3s(env, steps, n_envs, settings):
    ours, theirs = [], []
    for seed in range(5):
        ours.append(curve(pearl_zoo.PPO("MlpPolicy", env, seed=seed, n_envs=n_envs, **settings), steps))
        envs = make_vec_env(env, n_envs, seed=seed)
        theirs.append(curve(stable_baselines3.PPO("MlpPolicy", envs, seed=seed, device="cpu", **settings), steps))
    for name, curves in (("pearl_zoo", ours), ("SB3", theirs)):
        print(env, name, np.mean(curves, 0).round(), "+/-", np.std(curves, 0, ddof=1).round())

    # At every point, the gap stays under a fifth of all that SB3 gains over the run.
    ours, theirs = np.mean(ours, 0), np.mean(theirs, 0)
    assert np.abs(ours - theirs).max() < 0.2 * (theirs[-1] - theirs[0])
    # That alone would let Pendulum end at -400.
    lags, least = LIMITS[env]
    np.testing.assert_array_less(theirs - ours, lags)
    assert ours[-1] > least
