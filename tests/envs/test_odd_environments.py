"""What is odd but legal works, and what follows the old Gym API is told so."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import RecordEpisodeStatistics
from pettingzoo import make
from pettingzoo.utils import BaseParallelWrapper, turn_based_aec_to_parallel
from stable_baselines3.common.vec_env import DummyVecEnv
from toy_envs import AnySpaces, Constant, tiny

from pearl_zoo import PPO, MultiAgent, evaluate_policy
from pearl_zoo.errors import EnvError


class Odd(Constant):
    def __init__(self, flag=bool, info=dict):
        super().__init__()
        self.flag, self.info = flag, info

    def reset(self, **options):
        return super().reset(**options)[0], self.info()

    def step(self, action):
        observation, reward, terminated, truncated, _ = super().step(action)
        return observation, np.array([reward]), self.flag(terminated), self.flag(truncated), self.info()


@pytest.mark.parametrize("name", ["PPO", "DQN", "ES"])
@pytest.mark.parametrize(
    "oddity",
    [
        {"info": lambda: None},
        {"flag": lambda value: np.array([value])},
        {"flag": np.float32},
        {"info": lambda: {"success": np.array([True, True])}},
        {"info": lambda: {"is_success": np.float32(1), "episode": 3, 7: None}},
    ],
)
def test_odd_steps(name, oddity):
    model = tiny(name, lambda: Odd(**oddity), n_envs=2).learn(40, lambda seen, _: len(seen["infos"]) > 0)
    assert {(episode["r"], episode["l"]) for episode in model.ep_info_buffer} == {(5, 5)}
    assert all(model.run_state.progress.successes)
    assert evaluate_policy(model, Odd(**oddity), 2) == (5, 0)


class NoSeed(Constant):
    def reset(self):
        return np.ones(1, np.float32)


class NoInfo(Constant):
    def reset(self, **options):
        return super().reset(**options)[0]


class OneFlag(Constant):
    def step(self, action):
        return np.ones(1, np.float32), 1.0, False, {}


class NoGymnasium:
    metadata, observation_space, action_space = {}, Constant.observation_space, spaces.Discrete(2)
    reset, step = NoSeed.reset, OneFlag.step


class OldSpaces(Constant):
    observation_space = type("Box", (), {"__module__": "gym.spaces.box"})()


OLD = [NoSeed, NoInfo, OneFlag]
for _kind in (*OLD, NoGymnasium):
    gym.register(f"old/{_kind.__name__}-v0", _kind, max_episode_steps=5)
FORMS = {
    "object": lambda kind: kind(),
    "id": lambda kind: f"old/{kind.__name__}-v0",
    "wrapped": lambda kind: RecordEpisodeStatistics(kind()),
    "vector": lambda kind: gym.vector.SyncVectorEnv([kind]),
    "SB3": lambda kind: DummyVecEnv([kind]),
}


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        *((kind, form) for kind in OLD for form in FORMS),
        (NoGymnasium, "object"),
        (NoGymnasium, "id"),
        (OldSpaces, "object"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_the_old_api_is_named(kind, form):
    with pytest.raises(EnvError, match="old Gym API"):
        tiny("PPO", FORMS[form](kind)).learn(16)


@pytest.mark.parametrize("wrap", [lambda env: env, BaseParallelWrapper])
def test_a_turn_based_game_in_parallel_form(wrap):
    team = MultiAgent(PPO, lambda: wrap(turn_based_aec_to_parallel(make("aec", "classic/tictactoe-v3"))), n_steps=32)
    assert min(episode["l"] for episode in team.learn(64).ep_info_buffer) >= 5  # no illegal move has ended a game


class OwnDict(spaces.Dict):
    pass


def test_equal_spaces_are_equal_for_us(tmp_path):
    parts = [("a", spaces.Box(0, 1, (2,))), ("b", spaces.Box(5, 6, (2,)))]
    first, second = (AnySpaces(space, spaces.Discrete(2)) for space in (spaces.Dict(parts), OwnDict(parts[::-1])))
    assert first.observation_space == second.observation_space
    model, other = tiny("DQN", first).learn(20), tiny("DQN", second)
    assert evaluate_policy(model, second, 1, seed=0)[0] >= 0
    model.save_replay_buffer(tmp_path / "buffer")
    other.load_replay_buffer(tmp_path / "buffer")
    for column in ("observations", "next_observations"):
        for key in "ab":
            assert np.array_equal(other.replay_buffer.all()[column][key], model.replay_buffer.all()[column][key])
