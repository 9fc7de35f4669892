"""Each twin is held to its original, step by step from the same states and actions, and in its first states."""

import gymnasium as gym
import mpe2  # noqa: F401 (it registers its ids)
import numpy as np
import pettingzoo
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from scipy.stats import ks_2samp

import pearl_zoo
from pearl_zoo import PPO, MultiAgent
from pearl_zoo.envs.compiled.ids import ORIGINALS, simulator_for
from pearl_zoo.envs.compiled.vector_simulator import VectorSimulator
from pearl_zoo.experiments.config.entries import read_entry

SINGLE = {twin: original for twin, original in ORIGINALS.items() if twin in gym.registry and "-v5" not in twin}
SPREAD = "pearl_zoo/simple_spread-v4"
# The range of states to try, which reaches past every wall, limit and end.
STATES = {
    "CartPole": ([-2.45, -3, -0.22, -3], [2.45, 3, 0.22, 3]),
    "Pendulum": ([-np.pi, -8], [np.pi, 8]),
    "Acrobot": ([-np.pi, -np.pi, -6, -10], [np.pi, np.pi, 6, 10]),
    "MountainCar": ([-1.2, -0.07], [0.6, 0.07]),
}


def stepped(simulator, states, actions):
    copies = VectorSimulator(simulator, len(states))
    copies.state.copy_(torch.as_tensor(states))
    return copies.advance(np.array(actions), np.zeros((len(states), 2 * copies.noise_size)))


@pytest.mark.parametrize("twin", SINGLE)
def test_steps(twin):
    original, simulator, rng = gym.make(SINGLE[twin]), simulator_for(twin, {}), np.random.default_rng(0)
    assert (simulator.observation_space, simulator.action_space) == (original.observation_space, original.action_space)
    assert simulator.max_episode_steps == gym.spec(twin).max_episode_steps == original.spec.max_episode_steps
    low, high = STATES[type(simulator).__name__.removesuffix("Continuous")]
    original.action_space.seed(0)
    states, expected = rng.uniform(low, high, (1000, len(low))).astype(np.float32), []
    actions = [original.action_space.sample() for _ in states]
    for state, action in zip(states, actions, strict=True):
        original.reset()
        original.unwrapped.state = state.astype(float)
        expected.append(original.step(action)[:3])
    outcome, (observations, rewards, terminated) = stepped(simulator, states, actions), zip(*expected, strict=True)
    np.testing.assert_allclose(outcome["next_observations"], observations, atol=2e-4 if "Acrobot" in twin else 2e-6)
    np.testing.assert_allclose(outcome["rewards"], rewards, atol=1e-5)
    assert outcome["terminated"].tolist() == list(terminated)
    assert any(terminated) == ("Pendulum" not in twin)


def assert_alike(ours, theirs):
    for mine, other in zip(np.reshape(ours, (len(ours), -1)).T, np.reshape(theirs, (len(theirs), -1)).T, strict=True):
        assert ks_2samp(mine.round(5), other.round(5)).pvalue > 1e-4


@pytest.mark.parametrize("twin", SINGLE)
def test_first_states(twin):
    original = gym.make(SINGLE[twin])
    assert_alike(gym.make_vec(twin, 2000).reset(seed=0)[0], [original.reset(seed=seed)[0] for seed in range(2000)])


@pytest.mark.parametrize("options", [{}, {"N": 4, "local_ratio": 0.2, "continuous_actions": True}])
def test_simple_spread(options):
    original, simulator = pettingzoo.make("parallel", ORIGINALS[SPREAD], **options), simulator_for(SPREAD, options)
    world, space, states, actions, expected, firsts = original.unwrapped.world, simulator.action_space, [], [], [], []
    assert (list(simulator.agents), space) == (original.possible_agents, original.action_space("agent_0"))
    space.seed(0)
    for seed in range(300):
        firsts.append(list(original.reset(seed=seed)[0].values()))
        while original.agents and seed < 20:
            bodies = [[body.state.p_pos for body in world.agents], [body.state.p_vel for body in world.agents]]
            states.append(np.array([*bodies, [body.state.p_pos for body in world.landmarks]]))
            actions.append([space.sample() for _ in original.agents])
            results = original.step(dict(zip(original.agents, actions[-1], strict=True)))
            expected.append([list(part.values()) for part in results[:2]])
    outcome, (observations, rewards) = stepped(simulator, np.array(states), actions), zip(*expected, strict=True)
    assert len(states) == 20 * simulator.max_episode_steps
    assert np.ptp(rewards, axis=1).any()  # some agents collided
    np.testing.assert_allclose(outcome["next_observations"], observations, atol=2e-5)
    np.testing.assert_allclose(outcome["rewards"], rewards, atol=1e-5)
    copies = VectorSimulator(simulator, 300)
    assert_alike(copies.begin(np.random.default_rng(0).random((300, copies.noise_size))), firsts)


@pytest.mark.parametrize("twin", SINGLE)
@pytest.mark.filterwarnings("ignore:.*(infinity|symmetric)")
def test_gymnasiums_checker(twin):
    check_env(gym.make(twin).unwrapped)


def test_the_original_is_played_and_scored_and_lends_its_settings(tmp_path):
    PPO("MlpPolicy", "pearl_zoo/Pendulum-v1", env_kwargs={"g": 3.0}).save(tmp_path / "agent")
    model, original = pearl_zoo.load(tmp_path / "agent"), gym.make("Pendulum-v1", g=3.0)
    assert type(model.make_env(render_mode="rgb_array").unwrapped) is type(original.unwrapped)
    ours, theirs = (pearl_zoo.evaluate_policy(model, env, 2, seed=0) for env in (model.recipe.id, original))
    assert ours == pytest.approx(theirs, rel=1e-4)
    assert MultiAgent(PPO, SPREAD).make_env().metadata["name"] == "simple_spread_v4"
    assert read_entry("sac", "pearl_zoo/Pendulum-v1")[1] == read_entry("sac", "Pendulum-v1")[1]
