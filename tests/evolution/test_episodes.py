"""Evolution on real episodes."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from pearl_zoo import ARS, CEMRL, ES, GA, AdamES, MultiAgent, PearlWarning, evaluate_policy
from pearl_zoo.models import read_vector

LINEAR = {"policy_kwargs": {"net_arch": []}, "seed": 0}


class Walk(gym.Env):
    """Shows numbers near 1,000 and pays the action, for 1 to 5 steps. It writes each episode into `diary`."""

    observation_space = spaces.Box(-np.inf, np.inf, (1,))
    action_space = spaces.Box(-np.inf, np.inf, (1,))

    def __init__(self, diary):
        self.diary = diary

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.length = self.np_random.integers(1, 6)
        self.page = {"seed": seed, "seen": [], "paid": []}
        self.diary.append(self.page)
        return self.look(), {}

    def step(self, action):
        self.page["seen"].append(float(self.shown[0]))
        self.page["paid"].append(float(action[0]))
        return self.look(), float(action[0]), len(self.page["paid"]) == self.length, False, {}

    def look(self):
        self.shown = self.np_random.normal(1000, 5, 1).astype(np.float32)
        return self.shown


def on_walk(cls=ES, **settings):
    diary = []
    return cls("MlpPolicy", lambda: Walk(diary), **LINEAR, **settings), diary


@pytest.mark.parametrize("n_envs", [None, 1, 4])
def test_fitness_is_the_mean_return_less_the_alive_bonus(n_envs):
    model, diary = on_walk(population_size=5, episodes_per_member=3, alive_bonus=0.5, common_seeds=False, n_envs=n_envs)
    biases = np.arange(1, 6, dtype=np.float32)
    scores = model.fitness(np.stack([0 * biases, biases], 1))

    lengths = np.array([len(page["paid"]) for page in diary]).reshape(5, 3)
    assert [set(page["paid"]) for page in diary] == [{bias} for bias in np.repeat(biases, 3)]
    assert scores == pytest.approx((biases - 0.5) * lengths.mean(1))
    assert model.num_timesteps == lengths.sum()
    assert [episode["r"] for episode in model.ep_info_buffer] == (biases[:, None] * lengths).ravel().tolist()


def test_fitness_steps_cuts_off_only_the_longer_episodes():
    model, diary = on_walk(population_size=20, fitness_steps=3, common_seeds=False)
    scores = model.fitness(np.tile(np.float32([0, 2]), (20, 1)))

    whole = [np.random.default_rng(page["seed"]).integers(1, 6) for page in diary]
    assert max(whole) > 3 > min(whole)
    assert scores.tolist() == [2 * min(length, 3) for length in whole]


@pytest.mark.parametrize("env", ["Pendulum-v1", "pearl_zoo/Pendulum-v1"])
@pytest.mark.parametrize(("cls", "size"), [(AdamES, {"population_size": 4}), (ARS, {"n_delta": 2})])
def test_evaluation_plays_on_after_fitness_steps(cls, size, env):
    model = cls("MlpPolicy", env, fitness_steps=40, **size, **LINEAR).learn(1)
    assert (model.num_timesteps, {episode["l"] for episode in model.ep_info_buffer}) == (160, {40})
    assert evaluate_policy(model, env, 1, return_episode_rewards=True)[1] == [200]


def test_replay_gets_a_cut_off_episode_as_truncated():
    model = CEMRL("MlpPolicy", "Pendulum-v1", population_size=4, fitness_steps=5, buffer_size=100, seed=0).learn(1)
    assert model.replay_buffer.size() == model.num_timesteps == 20
    assert not model.replay_buffer.all()["terminated"].any()


@pytest.mark.parametrize(("time_limit", "length"), [(None, 6), (10, 6), (4, 4)])
def test_a_team_stops_at_fitness_steps_or_its_time_limit(time_limit, length):
    team = MultiAgent(ES, "mpe/simple_spread-v4", population_size=2, fitness_steps=6, max_episode_steps=time_limit)
    assert team.learn(1).num_timesteps == 2 * length


@pytest.mark.parametrize(("common", "different"), [(True, 2), (False, 8)])
def test_common_seeds_hold_within_a_generation_only(common, different):
    model, diary = on_walk(population_size=4, episodes_per_member=2, common_seeds=common)
    model.learn(1).learn(1)
    first, second = np.reshape([page["seed"] for page in diary], (2, 4, 2))
    assert (first == first[0]).all() == common
    assert (len(set(first.flat)), len({*first.flat, *second.flat})) == (different, 2 * different)


@pytest.mark.parametrize("cls", [ES, GA])
@pytest.mark.parametrize("n_envs", [None, 1])
def test_each_observation_enters_the_normaliser_once(cls, n_envs):
    model, diary = on_walk(cls, population_size=120, normalize_observations=True, common_seeds=False, n_envs=n_envs)
    model.learn(500)
    seen = np.concatenate([page["seen"] for page in diary])
    prior = 1e-4  # the weight of the first statistics, a mean of 0 and a variance of 1
    mean = seen.sum() / (len(seen) + prior)
    variance = (((seen - mean) ** 2).sum() + prior * (1 + mean**2)) / (len(seen) + prior)
    assert model.normalizer.count == pytest.approx(model.num_timesteps + prior, abs=1e-9)
    assert (model.normalizer.mean[0], model.normalizer.variance[0]) == pytest.approx((mean, variance))


def test_the_normaliser_stands_still_within_a_generation():
    model, _ = on_walk(population_size=300, normalize_observations=True, n_envs=1)
    model.learn(1)
    scores = model.fitness(np.ones((300, 2), np.float32))
    assert len(set(scores)) == 1


@pytest.mark.parametrize("cls", [ES, AdamES, GA])
def test_the_result_does_not_depend_on_how_many_environments_play(cls):
    def trained(env, n_envs=None):
        settings = {"population_size": 10, "episodes_per_member": 2, "normalize_observations": True, "sigma": 0.3}
        model = cls("MlpPolicy", env, n_envs=n_envs, **LINEAR, **settings).learn(2000)
        return model.num_timesteps, read_vector(model.policy).tolist()

    expected = trained("CartPole-v1")
    assert trained("CartPole-v1", 3) == expected
    assert trained(gym.make_vec("CartPole-v1", 7, "sync")) == expected
    with pytest.warns(PearlWarning, match="one after another"):
        assert trained(gym.make("CartPole-v1")) == expected


@pytest.mark.parametrize(("sample", "share"), [(True, 0.75), (False, 1)])
def test_sampled_actions_follow_the_softmax(sample, share):
    model = GA("MlpPolicy", "CartPole-v1", population_size=200, sample_actions=sample, **LINEAR)
    members, played = np.zeros((200, 10), np.float32), []
    members[:, -1] = np.log(3)
    model.fitness(members, played.append)
    assert np.concatenate([steps.actions for steps in played]).mean() == pytest.approx(share, abs=0.03)
