"""The rollout function, the episodes that it runs, and their replay, for a single agent and for a team alike."""

import ast
import re
import warnings
from pathlib import Path

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from toy_envs import AnySpaces, same, tiny, weights
from toy_games import Scripted

import pearl_zoo
from pearl_zoo import PPO, MultiAgent, PearlWarning, TensorEnv
from pearl_zoo.envs.build import as_batch
from pearl_zoo.envs.episodes import EpisodeLimit
from pearl_zoo.rollout.compiled import IN_ONE_CALL
from pearl_zoo.rollout.episodes import ActionHistory, EndlessEpisodes
from pearl_zoo.rollout.loop import FunctionPolicy, play_episodes, rollout
from pearl_zoo.rollout.replay import ResumeError, replay

SMALL = {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "policy_kwargs": {"net_arch": [4]}, "seed": 0}
ONES = FunctionPolicy(lambda numbers, *_: np.ones(len(numbers), int))


class Countdown(gym.Env):
    """An episode lasts 1 + seed % 5 steps. The observation is the sum of the actions, and the reward is 2."""

    observation_space, action_space = gym.spaces.Box(0, 9, (1,)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.left, self.total = 1 + seed % 5, 0
        return [0], {}

    def step(self, action):
        self.left, self.total = self.left - 1, self.total + action
        return [self.total], 2.0, not self.left, False, {}


def test_a_batch_is_stepped_in_one_place():
    def batch_steps(path):
        source = path.read_text("utf-8")
        tree = ast.parse(source if re.search(r"(envs|batch)\s*\.step\b", source) else "")  # parsing all files is slow
        calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
        owners = (ast.unparse(call.value) for call in calls if getattr(call, "attr", None) == "step")
        return [path.name for owner in owners if owner.rpartition(".")[2] in ("envs", "batch", "_envs")]

    found = [name for path in sorted(Path(pearl_zoo.__file__).parent.rglob("*.py")) for name in batch_steps(path)]
    assert set(found) == {"episodes.py", "remote.py"}  # the second is a worker, which forwards that call
    assert found.count("episodes.py") == 1


@pytest.mark.parametrize("n_envs", [1, 2, 7])
def test_whole_episodes_come_back_in_the_order_of_their_seeds(n_envs):
    episodes, returns = play_episodes(ONES, as_batch(Countdown, n_envs), [4, 0, 2, 1, 3], EpisodeLimit(4))
    assert [episode.length for episode in episodes] == [4, 1, 3, 2, 4]
    assert returns.tolist() == [episode.reward for episode in episodes] == [8, 2, 6, 4, 8]


def test_endless_episodes_keep_the_history_of_the_current_one():
    episodes, finished = EndlessEpisodes(as_batch(Countdown, 3), np.random.default_rng(0)), []
    episodes.start()
    rollout(FunctionPolicy(ONES.act, lambda numbers, step, ended: finished.extend(ended.values())), episodes, 20)
    assert sum(episode.length for episode in finished) + episodes.lengths.sum() == 60
    assert episodes.lengths.tolist() == episodes.observations[:, 0].tolist()
    assert len(episodes.actions) == episodes.lengths.max()
    assert [env.left for env in episodes.envs.envs] == (1 + np.array(episodes.seeds) % 5 - episodes.lengths).tolist()


def test_a_replay_brings_each_row_to_its_own_step():
    histories = {0: ActionHistory(4, [1, 0, 1]), 2: ActionHistory(4), 3: ActionHistory(2, [1])}
    envs = as_batch(Countdown, 4)
    assert replay(envs, histories, None).tolist() == [[2], [0], [1]]
    assert [envs.envs[row].left for row in histories] == [2, 5, 2]
    with pytest.raises(ResumeError, match="did not repeat"):
        replay(envs, histories, np.array([[2], [0], [0]], np.float32))
    with pytest.raises(ResumeError, match="did not repeat"):  # the episode ends before its history does
        replay(envs, {0: ActionHistory(0, [1, 1])}, None)


class PaysTheAction(TensorEnv):
    observation_space, max_episode_steps, noise_size = gym.spaces.Box(0, 1, (1,)), 5, 1

    def __init__(self, action_space):
        self.action_space = action_space

    def initial(self, noise):
        return noise.clone()

    def transition(self, state, action, noise):
        return state, action.float().sum(1), state[:, 0] < 0


@pytest.mark.parametrize(
    "make",
    [
        lambda dtype: AnySpaces(gym.spaces.Box(0, 1, (1,)), gym.spaces.Box(0, 5, (2,), dtype)),
        lambda dtype: PaysTheAction(gym.spaces.MultiDiscrete([3, 4], dtype)),
    ],
)
def test_the_native_loop_takes_unsigned_actions_that_torch_cannot_compute_with(make):
    unsigned, signed = (tiny("PPO", make(dtype)).learn(32) for dtype in (np.uint32, np.int32))
    assert unsigned.engine_paths["rollout"] == IN_ONE_CALL
    assert list(unsigned.ep_info_buffer) == list(signed.ep_info_buffer) != []
    assert same(weights(unsigned), weights(signed))


class Trio(TensorEnv):
    """Each agent sees its own number, and is paid that number times its action."""

    agents, max_episode_steps, noise_size = ("red_0", "blue_0", "red_1"), 5, 1
    observation_space, action_space = gym.spaces.Box(0, 4, (1,)), gym.spaces.Discrete(2)

    def initial(self, noise):
        return noise.new_tensor([1, 2, 3]) + 0 * noise

    def transition(self, state, action, noise):
        return state, state * action, state[:, 0] < 0

    def observe(self, state):
        return state[:, :, None]


def test_policies_whose_agents_alternate_in_a_simulator_get_their_own_rows():
    team, seen = MultiAgent(PPO, Trio(), n_envs=2, **SMALL), {"red": [], "blue": []}
    for name, learner in team.learners.items():
        learner.observe = lambda steps, own=seen[name], observe=learner.observe: (own.append(steps), observe(steps))
    team.learn(16)
    for name, numbers in (("red", [1, 3, 1, 3]), ("blue", [2, 2])):
        assert all(steps.observations[:, 0].tolist() == numbers for steps in seen[name])
        assert all((steps.rewards == steps.actions * numbers).all() for steps in seen[name])
        assert any(steps.rewards.any() for steps in seen[name])


@pytest.mark.parametrize(
    ("env", "settings"),
    [
        ("pearl_zoo/simple_spread-v4", {"self_play": True, "pool_interval": 8}),
        ("classic/tictactoe-v3", {"self_play": True, "pool_interval": 8, "n_workers": 2}),
    ],
)
def test_self_play_resumes_exactly_on_a_simulator_and_in_workers(env, settings, tmp_path):
    team = MultiAgent(PPO, env, n_envs=3, **SMALL, **settings).learn(40)
    team.save(tmp_path / "team", include_replay=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error", PearlWarning)
        resumed = pearl_zoo.load(tmp_path / "team").learn(60, reset_num_timesteps=False)
    assert same(weights(resumed), weights(team.learn(60, reset_num_timesteps=False)))


def test_a_reset_that_fails_still_ends_the_episodes_of_training(monkeypatch):
    vector = gym.vector.SyncVectorEnv([lambda: gym.make("CartPole-v1")] * 2)
    episodes = EndlessEpisodes(as_batch(vector), np.random.default_rng(0))
    episodes.start()
    monkeypatch.setattr(vector.envs[1], "reset", lambda **_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        play_episodes(ONES, episodes.envs, [0, 1])
    assert not episodes.is_running


@pytest.mark.filterwarnings("error::pearl_zoo.PearlWarning")
def test_a_team_continues_after_a_step_that_only_some_games_took():
    calls = []

    class Interrupted(Scripted):
        def step(self, action):
            calls.append(action)
            if len(calls) == 2:  # the first game has passed the turn on, and the second has not
                raise KeyboardInterrupt
            super().step(action)

    pettingzoo.register("aec", "toy_games/interrupted-v0", entry_point=Interrupted)
    team = MultiAgent(PPO, "toy_games/interrupted-v0", n_envs=2, policies="shared", **SMALL)
    with pytest.raises(KeyboardInterrupt):
        team.learn(32)
    team.learn(32, reset_num_timesteps=False)
    assert {(episode["r"], episode["l"]) for episode in team.ep_info_buffer} == {(1.5 * 1111, 4)}


def test_self_play_is_scored_on_each_side_in_turn_from_any_seed():
    team, seed = MultiAgent(PPO, "classic/tictactoe-v3", self_play=True, **SMALL), 10**15 + 1
    scores, _ = pearl_zoo.evaluate_policy(team, "classic/tictactoe-v3", 1, seed=seed, return_episode_rewards=True)
    second = team.agent_returns(n_eval_episodes=1, seed=seed, random_agents=["player_1"])["player_2"]
    assert scores == second.tolist()
