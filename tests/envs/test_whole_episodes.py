"""Scores are those of whole episodes, whatever wrappers do, and every episode ends."""

import warnings
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import RecordEpisodeStatistics, TimeLimit, TransformReward
from hypothesis import assume, given
from hypothesis import strategies as st
from stable_baselines3.common.atari_wrappers import EpisodicLifeEnv
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv
from toy_envs import Constant, Counting, same, tiny, weights
from toy_games import Signs

import pearl_zoo
from pearl_zoo import PPO, MultiAgent, PearlWarning, evaluate_policy
from pearl_zoo.cli import main
from pearl_zoo.envs import episodes
from pearl_zoo.errors import UsageError

pytestmark = pytest.mark.filterwarnings("error::pearl_zoo.PearlWarning", "ignore:With a single Env")


class ThreeLives(Counting):
    """Thirty steps worth 1 each. A life is lost after every ten."""

    def __init__(self):
        super().__init__(length=30, terminated=True, truncated=False)
        self.ale = SimpleNamespace(lives=lambda: 3 - self.steps // 10)

    def step(self, action):
        observation, _, *rest = super().step(action)
        return observation.copy(), 1.0, *rest


class Levels(Constant):
    """Each reset brings the next level, whose number is the reward."""

    level = 0

    def reset(self, **options):
        self.level += 1
        return super().reset(**options)

    def step(self, action):
        return np.ones(1, np.float32), float(self.level), True, False, {}


class GivesUp(gym.Wrapper):
    def step(self, action):
        observation, reward, _, truncated, info = self.env.step(action)
        return observation, reward, self.unwrapped.steps == 3, truncated, info


def halved(env):
    return TransformReward(env, lambda reward: reward / 2)


gym.register("toy/ThreeLives-v0", ThreeLives, disable_env_checker=True)
gym.register("toy/Levels-v0", Levels, disable_env_checker=True)
gym.register("toy/Endless-v0", lambda: Constant(truncated=False), disable_env_checker=True)
BATCHES = {
    "one": lambda make: make(),
    "SB3": lambda make: DummyVecEnv([make] * 2),
    **{
        mode: lambda make, mode=mode: gym.vector.SyncVectorEnv([make] * 2, autoreset_mode=mode)
        for mode in ("NextStep", "SameStep", "Disabled")
    },
}


def returns(model, env, count=3, **options):
    return evaluate_policy(model, env, count, return_episode_rewards=True, **options)[0]


def logged(model):
    return {episode["r"] for episode in model.ep_info_buffer}


@pytest.mark.parametrize("name", ["PPO", "DQN", "ES"])
@pytest.mark.parametrize("monitor", [Monitor, RecordEpisodeStatistics])
@pytest.mark.parametrize("batch", BATCHES)
def test_lives_are_not_episodes(batch, monitor, name):
    env = BATCHES[batch](lambda: halved(EpisodicLifeEnv(monitor(ThreeLives()))))
    model = tiny(name, env).learn(135)
    assert logged(model) == {30}
    assert returns(model, env) == [30, 30, 30]


@pytest.mark.parametrize(("name", "workers"), [("PPO", 1), ("PPO", 2), ("ES", 1), ("ES", 2)])
def test_the_wrappers_of_an_id_need_no_monitor(name, workers):
    wrappers = [EpisodicLifeEnv, halved]
    model = tiny(name, "toy/ThreeLives-v0", env_wrapper=wrappers, n_envs=2, n_workers=workers).learn(135)
    assert logged(model) == {30}
    assert returns(model, "toy/ThreeLives-v0") == returns(model, model.make_env()) == [30, 30, 30]
    model.get_env().close()


@pytest.mark.parametrize("cut", [GivesUp, lambda env: TimeLimit(env, 3)])
@pytest.mark.parametrize("monitor", [Monitor, lambda env: env])
def test_an_episode_that_a_wrapper_ends_for_good_counts(cut, monitor):
    model = tiny("PPO", "toy/ThreeLives-v0", env_wrapper=[monitor, halved, cut]).learn(16)
    assert logged(model) == {3}
    assert returns(model, "toy/ThreeLives-v0") == [3, 3, 3]


def test_a_game_resumes_exactly_in_its_second_life(tmp_path):
    def agent():
        return tiny("PPO", "toy/ThreeLives-v0", env_wrapper=EpisodicLifeEnv)

    agent().learn(64, lambda seen, _: seen["self"].num_timesteps < 15).save(tmp_path / "agent", include_replay=True)
    resumed = pearl_zoo.load(tmp_path / "agent", custom_objects={"env_wrapper": EpisodicLifeEnv})
    assert same(weights(resumed.learn(49, reset_num_timesteps=False)), weights(agent().learn(64)))
    assert logged(resumed) == {30}


def test_changed_rewards_without_a_monitor_are_named():
    with pytest.warns(PearlWarning, match="TransformReward.*RecordEpisodeStatistics"):
        assert returns(tiny("PPO", Constant()), halved(Constant())) == [2.5] * 3


@given(
    st.lists(st.integers(1, 6), min_size=1, max_size=3),
    st.sampled_from(["NextStep", "SameStep", "Disabled"]),
    st.booleans(),
    st.sampled_from(["plain", "monitored", "listed"]),
)
def test_episode_ends_through_every_autoreset_mode(lengths, mode, terminates, wrapping):
    # Before 1.4, Gymnasium's own vector monitor loses the first reward of each episode in that mode.
    assume((mode, wrapping) != ("SameStep", "monitored") or gym.__version__ >= "1.4")
    makers = [lambda n=n: Counting(length=n, terminated=terminates, truncated=not terminates) for n in lengths]
    env = gym.vector.SyncVectorEnv(makers, autoreset_mode=mode)
    if wrapping == "monitored":
        env = gym.wrappers.vector.TransformReward(gym.wrappers.vector.RecordEpisodeStatistics(env), np.negative)
    env = gym.wrappers.vector.DictInfoToList(env) if wrapping == "listed" else env
    model = tiny("DQN", env, learning_starts=1000).learn(15 * len(lengths))
    stored = model.replay_buffer.all()
    assert np.array_equal(stored["next_observations"], stored["observations"] + 1)
    assert {(episode["l"], episode["r"]) for episode in model.ep_info_buffer} == {(n, n * (n + 1) / 2) for n in lengths}


def test_an_id_is_evaluated_as_its_object_is():
    model = tiny("PPO", "toy/Levels-v0")
    assert returns(model, "toy/Levels-v0", 4) == returns(model, Levels(), 4) == [1, 2, 3, 4]


@pytest.fixture
def short_patience(monkeypatch):
    for module in (episodes, pearl_zoo.agent.update_schedule):
        monkeypatch.setattr(module, "LONG_EPISODE", 20)
    monkeypatch.setattr(episodes.EpisodeLimit.__init__, "__defaults__", (None, 50))


def endless_game():
    game = Signs()
    step = game.step
    game.step = lambda actions: (setattr(game, "t", 0), step(actions))[1]
    return game


@pytest.mark.parametrize(
    "run",
    [
        lambda **limit: evaluate_policy(tiny("PPO", "toy/Endless-v0", **limit), "toy/Endless-v0", 2)[0],
        lambda **limit: evaluate_policy(
            tiny("PPO", Constant()), DummyVecEnv([lambda: gym.make("toy/Endless-v0")]), **limit
        )[0],
        lambda **limit: tiny("ES", "toy/Endless-v0", **limit).learn(1).num_timesteps / 4,
        lambda **limit: (
            tiny("DQN", Constant(truncated=False), train_freq=(1, "episode"), **limit).learn(1).num_timesteps
        ),
        lambda **limit: MultiAgent("es", endless_game, population_size=2, **limit).learn(1).num_timesteps / 2,
        lambda **limit: evaluate_policy(
            MultiAgent(PPO, endless_game, **limit), endless_game, 1, return_episode_rewards=True
        )[1][0],
    ],
)
def test_an_endless_episode_is_reported_and_one_setting_caps_it(run, short_patience):
    with pytest.warns(PearlWarning, match="no time limit.*max_episode_steps") as caught:
        assert run() == 50
    assert "has reached 20 steps and will be truncated at 50" in str(caught[0].message)
    assert run(max_episode_steps=70) == 70


def test_a_time_limit_of_the_environment_is_trusted(short_patience):
    assert returns(tiny("PPO", Constant()), TimeLimit(Constant(truncated=False), 60), 1) == [60]


def test_the_cap_ends_a_turn_based_game_for_both_players():
    team = MultiAgent("dqn", "classic/tictactoe-v3", max_episode_steps=3, learning_starts=99, train_freq=6).learn(12)
    assert {episode["l"] for episode in team.ep_info_buffer} == {3}
    (learner,) = team.learners.values()
    assert len(learner.replay_buffer) == team.num_timesteps == 12


def test_the_cap_is_refused_for_a_vector_environment():
    with pytest.raises(UsageError, match="Wrap each of its environments in a TimeLimit"):
        tiny("PPO", gym.make_vec("CartPole-v1", 2), max_episode_steps=5)


def test_the_command_ends_without_a_time_limit(tmp_path, capsys):
    warnings.simplefilter("default")
    fewer = ["--eval-freq", "100", "--eval-episodes", "1", "--hyperparams", "final_episodes:1"]
    assert main(["train", "--algo", "dqn", "--env", "CliffWalking-v1", "-n", "200", "-f", str(tmp_path), *fewer]) == 0
    assert "max_episode_steps" in capsys.readouterr().err


def test_the_view_of_a_seeded_agent_repeats():
    def starts(seed):
        model = PPO("MlpPolicy", "CartPole-v1", seed=seed)
        return [model.get_env().reset().tolist() for _ in range(2)], returns(model, model.get_env())

    assert starts(0) == starts(0) != starts(1)
    assert starts(0)[0][0] != starts(0)[0][1]


@pytest.mark.parametrize(
    ("dtype", "bound"), [("f4", 3e38), ("f4", 1e10), ("f8", 2**63), ("i4", 2**31 - 1), ("f2", 65504)]
)
def test_what_stands_in_for_infinity_is_no_bound(dtype, bound):
    space = spaces.Box(-bound, bound, (2,), np.dtype(dtype).type)
    for name in ("SAC", "TD3", "CEMRL"):
        with pytest.raises(UsageError, match="extremely large bound"):
            tiny(name, Constant(space))
    assert np.abs(pearl_zoo.GA.from_function(np.sum, space=space, seed=0).ask()).max() < 10


@pytest.mark.parametrize("name", ["PPO", "ES"])
@pytest.mark.parametrize("monitor", [Monitor, RecordEpisodeStatistics])
@pytest.mark.parametrize("batch", ["one", "SB3"])
def test_the_length_of_a_game_is_the_monitors(batch, monitor, name):
    env = BATCHES[batch](lambda: EpisodicLifeEnv(monitor(ThreeLives())))
    model = tiny(name, env).learn(100)
    assert {episode["l"] for episode in model.ep_info_buffer} == {30}
    assert evaluate_policy(model, env, 2, return_episode_rewards=True)[1] == [30, 30]
    assert name == "PPO" or model.num_timesteps == 4 * 28  # the budget counts the agent's own steps


def test_the_keywords_of_training_belong_to_its_id():
    model = tiny("PPO", "CartPole-v0", env_kwargs={"sutton_barto_reward": True})
    assert returns(model, "CartPole-v0", seed=0) == [-1] * 3
    assert returns(model, "CartPole-v1", seed=0) == returns(model, gym.make("CartPole-v1"), seed=0)
    compiled = tiny("PPO", "pearl_zoo/Pendulum-v1", env_kwargs={"g": 2.0})
    assert returns(compiled, "Pendulum-v1", 1, seed=0) == returns(compiled, gym.make("Pendulum-v1", g=2.0), 1, seed=0)
