"""Windows, hindsight, priorities, n-step returns and shared frames in every combination, against plain lists."""

import copy
import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toy_envs import Goals, same, tiny, weights

import pearl_zoo
from pearl_zoo.buffers import HerReplayBuffer, ReplayBuffer, Transitions, frames
from pearl_zoo.buffers.frames import SharedFrames
from pearl_zoo.buffers.samplers import uniform_rows
from pearl_zoo.envs.env_list import EnvList
from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.state import capture, nbytes

NUMBER, IMAGE = spaces.Box(-1000, 1000, ()), spaces.Box(0, 255, (2, 32, 32), np.uint8)
CODEC = ObservationCodec(spaces.Dict(achieved_goal=NUMBER, desired_goal=NUMBER, image=IMAGE))
CAPACITY, GAMMA, LENGTH, BURN_IN, REAL_GOAL = 41, 0.5, 3, 2, -1


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(frames, "_BLOCK_BYTES", 3 * 32 * 32)


class Judge(Goals):
    def compute_reward(self, achieved_goal, desired_goal, info):
        return -np.abs(achieved_goal - desired_goal)

    def compute_terminated(self, achieved_goal, desired_goal, info):
        return achieved_goal == desired_goal


def observation(place, goal=REAL_GOAL):
    """Step t of episode e is at place 20 e + t, and shows a stack of the last two frames."""
    image = np.stack([np.full((32, 32), at % 256, np.uint8) for at in (place - 1, place)])
    return CODEC.pack([{"achieved_goal": place, "desired_goal": goal, "image": image}])


def make(hindsight, shared):
    buffer = (HerReplayBuffer if hindsight else ReplayBuffer)(CAPACITY, CODEC, ActionCodec(spaces.Discrete(1000)))
    buffer.configure(frames=SharedFrames(CODEC, CAPACITY, 1) if shared else None, sequences=True)
    judge = EnvList(Judge())
    buffer.connect(lambda: judge)
    return buffer


def filled(hindsight, shared, was_shared):
    """Play in two slots, and reload half-way. Return the buffer, the places that it keeps, and those that fell."""
    buffer, rng = make(hindsight, was_shared), np.random.default_rng(0)
    running, starts, stored, falls = {0: [], 1: []}, itertools.count(0, 20), [], set()
    places = {slot: next(starts) for slot in running}
    for number in range(110):
        if number == 90:
            state, buffer = copy.deepcopy(capture(buffer)), make(hindsight, shared)
            buffer.load_state_dict(state)
        slot = int(rng.integers(2))
        place = places[slot]
        terminated, truncated = rng.random() < 0.08, place % 20 == 8
        step = observation(place), np.array([place]), np.array([-place - 2.0]), observation(place + 1)
        buffer.add(Transitions(np.array([slot]), *step, np.array([terminated]), np.array([truncated])))
        (running[slot] if hindsight else stored).append(place)
        falls |= {place} if terminated else set()
        places[slot] += 1
        if terminated or truncated:
            stored, running[slot], places[slot] = stored + running[slot], [], next(starts)
    return buffer, set(stored[-CAPACITY:]), falls


def expected_return(place, goal, n_steps, kept, falls):
    """Return the discounted reward, the place reached and the discount of its value."""
    reward, discount = 0.0, 1.0
    for step in range(place, place + n_steps):
        reward, discount = reward - discount * abs(step + 1 - goal), discount * GAMMA
        if step in falls or step + 1 == goal:
            return reward, step + 1, 0.0
        if step + 1 not in kept:
            break
    return reward, step + 1, discount


@pytest.mark.parametrize("storage", ["whole", "shared", "shared after loading"])
@pytest.mark.parametrize("n_steps", [1, 3])
@pytest.mark.parametrize("prioritized", [False, True])
@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("hindsight", [False, True])
def test_every_combination_against_a_list(hindsight, windows, prioritized, n_steps, storage):
    buffer, kept, falls = filled(hindsight, storage != "whole", storage == "shared")
    rng, size = np.random.default_rng(1), 400
    how = (rng, n_steps, GAMMA, LENGTH, BURN_IN) if windows else (rng, n_steps, GAMMA)
    if prioritized:
        rows, _ = buffer.prioritized_sampler.sample(buffer.count, size, rng, 0.4)
        batch = buffer.read_windows(rows, *how) if windows else buffer.read(rows, *how)
        assert np.array_equal(batch["actions"], buffer.column("actions")[rows])  # the priorities go to these rows
    else:
        batch = buffer.sample_windows(1, size, *how) if windows else buffer.sample(size, *how)
    assert set(batch["actions"]) == kept

    relabelled = 0
    for at, place in enumerate(batch["actions"].tolist()):
        if windows:
            window, step = divmod(batch["picks"][at], LENGTH + n_steps)
            stop = BURN_IN + step + batch["next_picks"][at] - batch["picks"][at] + 1
            seen = batch["observations"][window, batch["resets"][window].argmax() : stop]
        else:
            seen = np.concatenate([batch["observations"][at, None], batch["next_observations"][at, None]])
        goal = int(seen["desired_goal"][0])
        reward, reached, discount = expected_return(place, goal, n_steps, kept, falls)
        assert (batch["rewards"][at], batch["discounts"][at]) == (reward, discount)
        assert batch["terminated"][at] == (not discount)

        first = min(other for other in kept if other // 20 == place // 20 and other >= place - place % 20 % LENGTH - 2)
        places = range(first, reached + 1) if windows else (place, reached)
        assert seen.tobytes() == b"".join(observation(other, goal).tobytes() for other in places)
        if goal != REAL_GOAL:
            relabelled += 1
            assert goal > place
            assert goal // 20 == place // 20
    assert relabelled == (320 if hindsight else 0)


@pytest.mark.parametrize("was_shared", [True, False])
def test_frames_inside_a_dict_are_stored_once(was_shared):
    shared, whole = (filled(True, each, each and was_shared)[0] for each in (True, False))
    assert nbytes(capture(shared)["frames"]) < 0.75 * nbytes(capture(whole))


def test_a_reset_forgets_the_priorities():
    model = tiny("DQN", prioritized_replay=True).learn(40)
    model.replay_buffer.reset()
    with pytest.warns(PearlWarning, match="refills") as caught:
        buffer = model.learn(60, reset_num_timesteps=False).replay_buffer
    assert [warning.filename for warning in caught] == [__file__]
    assert buffer.prioritized_sampler.count == buffer.count == 60


class SeenGoals(gym.ObservationWrapper):
    def __init__(self):
        super().__init__(Goals())
        self.observation_space = spaces.Dict({**self.env.observation_space.spaces, "image": IMAGE})

    def observation(self, seen):
        return {**seen, "image": observation(self.env.place)["image"][0]}


gym.register("combinations/SeenGoals-v0", SeenGoals, disable_env_checker=True)
EVERYTHING = {"memory": "gru", "memory_size": 4, "cnn": [[2, 8, 8]], "net_arch": [4]}


@pytest.mark.parametrize("settings", [{"prioritized_replay": True}, {"model_class": "SAC"}], ids=["DQN", "SAC"])
def test_all_at_once_trains_and_resumes_exactly(settings, tmp_path):
    def build():
        options = {"n_steps": 3, "n_envs": 2, "buffer_size": 30, "sequence_length": 3, "burn_in": 1, **settings}
        return tiny("HER", "combinations/SeenGoals-v0", "MultiInputPolicy", policy_kwargs=EVERYTHING, **options)

    build().learn(64, lambda seen, _: seen["self"].num_timesteps < 46).save(tmp_path / "agent", include_replay=True)
    resumed = pearl_zoo.load(tmp_path / "agent").learn(64 - 46, reset_num_timesteps=False)
    assert same(weights(resumed), weights(build().learn(64)))
    assert not same(weights(resumed), weights(build()))

    resumed.save_replay_buffer(tmp_path / "buffer")
    other = build()
    other.load_replay_buffer(tmp_path / "buffer", truncate_last_traj=False)
    np.testing.assert_equal(capture(other.replay_buffer), capture(resumed.replay_buffer))


def test_a_subclass_that_samples_single_steps_cannot_serve_a_memory():
    class Own(ReplayBuffer):
        def sample(self, size, rng, *options):
            return self.read(uniform_rows(len(self), size, rng), rng, *options)

    with pytest.raises(UsageError, match="Own overrides the sampling"):
        tiny("DQN", policy_kwargs={"memory": "gru"}, replay_buffer_class=Own)
