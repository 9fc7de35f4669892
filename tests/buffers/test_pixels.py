import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack
from toy_envs import same, tiny, weights

import pearl_zoo
from pearl_zoo.buffers import ReplayBuffer, frames
from pearl_zoo.storage.state import capture, nbytes, restore

SIDE = 32
SMALL = {"cnn": [[2, 8, 8]], "features_extractor_kwargs": {"features_dim": 4}}


class Static(gym.Env):
    """Shows noise, which sometimes stands still, in episodes that end in either way."""

    action_space = spaces.Discrete(2)

    def __init__(self, shape=(SIDE, SIDE, 1), ending=0.1):
        self.observation_space, self.ending = spaces.Box(0, 255, shape, np.uint8), ending

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.picture = self.np_random.integers(256, size=self.observation_space.shape, dtype=np.uint8)
        return self.picture, {}

    def step(self, action):
        stands_still, terminated, truncated = self.np_random.random(3) < (0.1, self.ending, self.ending)
        return self.picture if stands_still else self.reset()[0], float(action), terminated, truncated, {}


gym.register("pixels/Static-v0", Static, disable_env_checker=True)
STACKS = {
    "ours": lambda: ("pixels/Static-v0", {"frame_stack": 4, "n_envs": 3}),
    "SB3's": lambda: (VecFrameStack(DummyVecEnv([Static] * 3), 4), {"optimize_memory_usage": True}),
    "Gymnasium's": lambda: (gym.wrappers.FrameStackObservation(Static((SIDE, SIDE)), 4), {}),
    "colour": lambda: ("pixels/Static-v0", {"frame_stack": 4, "env_kwargs": {"shape": (SIDE, SIDE, 3)}}),
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(frames, "_BLOCK_BYTES", 5 * SIDE * SIDE)


def filled(stack, size, steps):
    """Return an agent's buffer, and a plain one that was given the same."""
    env, settings = STACKS[stack]()
    model = tiny("DQN", env, "CnnPolicy", buffer_size=size, learning_starts=10**6, policy_kwargs=SMALL, **settings)
    plain, observe = ReplayBuffer(size, model.observation_codec, model.action_codec), model.observe
    model.observe = lambda transitions: (plain.add(transitions), observe(transitions))
    return model.learn(steps).replay_buffer, plain


def assert_equal_rows(buffer, plain):
    for n_steps in (1, 3):
        ours, theirs = (each.read(np.arange(len(plain)), None, n_steps, 0.9) for each in (buffer, plain))
        np.testing.assert_equal(ours, theirs)


@pytest.mark.parametrize("stack", STACKS)
def test_each_frame_is_kept_once_and_samples_are_those_of_the_plain_buffer(stack):
    buffer, plain = filled(stack, 100, 400)
    assert_equal_rows(buffer, plain)
    whole = plain.column("observations").nbytes
    assert nbytes(capture(buffer)) < 0.45 * whole  # a quarter, and two more frames for each of these short episodes
    assert buffer.nbytes < 0.3 * whole


@pytest.mark.parametrize("source", [0, 1], ids=["its own state", "a plain buffer's"])
def test_it_loads(source):
    buffers, (fresh, _) = filled("ours", 50, 130), filled("ours", 50, 3)
    assert_equal_rows(restore(fresh, capture(buffers[source])), buffers[1])


def test_a_checkpoint_takes_no_copy_of_the_frames(tmp_path, monkeypatch):
    monkeypatch.undo()
    settings = {"buffer_size": 2000, "learning_starts": 10**6, "env_kwargs": {"shape": (84, 84, 1), "ending": 0}}
    model = tiny("DQN", "pixels/Static-v0", "CnnPolicy", frame_stack=4, policy_kwargs=SMALL, **settings).learn(2000)
    tracemalloc.start()
    model.save(tmp_path / "agent", include_replay=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2 * (tmp_path / "agent.zip").stat().st_size < 0.2 * 2000 * 84 * 84


@pytest.mark.parametrize("name", ["PPO", "DQN"])
def test_bytes_teach_what_floats_do_and_resume_exactly(tmp_path, name):
    def build():
        return tiny(name, "pixels/Static-v0", "CnnPolicy", frame_stack=2, policy_kwargs=SMALL)

    build().learn(64, lambda seen, _: seen["self"].num_timesteps < 37).save(tmp_path / "agent", include_replay=True)
    resumed = pearl_zoo.load(tmp_path / "agent").learn(64 - 37, reset_num_timesteps=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(type(resumed.policy_runner), "takes_bytes", False)
        on_floats = build().learn(64)
    assert same(weights(resumed), weights(on_floats))
