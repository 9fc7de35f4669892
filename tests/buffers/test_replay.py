"""What the replay buffer costs, and how an agent feeds from it."""

import tracemalloc

import numpy as np
import pytest
from gymnasium import spaces
from stable_baselines3.common.buffers import ReplayBuffer as SB3ReplayBuffer
from toy_envs import AnySpaces, Constant, Counting, tiny

import pearl_zoo
from pearl_zoo.buffers import ReplayBuffer
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.utils.memory import allowance

# A picture without channels, which the plain buffer holds.
SCREEN, BUTTONS = spaces.Box(0, 255, (168, 168), np.uint8), spaces.Discrete(4)


def allocated(buffer):
    values = vars(buffer).values()
    if isinstance(buffer, ReplayBuffer):
        values = [*values, *buffer.ring.columns.values(), buffer.ring.tails.rows]
    return sum(value.nbytes for value in values if isinstance(value, np.ndarray))


class Screens(Constant):
    observation_space = SCREEN

    def reset(self, **options):
        super().reset()
        return np.zeros(SCREEN.shape, np.uint8), {}

    def step(self, action):
        outcome = super().step(action)[1:]
        return np.full(SCREEN.shape, self.steps, np.uint8), *outcome


def test_images_take_at_most_55_percent_of_sb3s_memory():
    model = tiny("DQN", lambda: Screens(BUTTONS, length=50), buffer_size=500, learning_starts=10**6, n_envs=4)
    buffer = model.learn(1600).replay_buffer
    assert allocated(buffer) == buffer.nbytes <= 0.55 * allocated(SB3ReplayBuffer(500, SCREEN, BUTTONS))
    stored = buffer.all()
    assert stored["observations"].dtype == np.uint8
    assert np.array_equal(stored["next_observations"], stored["observations"] + 1)


def test_episodes_of_one_step_stay_within_the_estimate():
    buffer = ReplayBuffer(300, ObservationCodec(SCREEN), ActionCodec(BUTTONS))
    screen, zero, ended = np.ones((1, *SCREEN.shape), np.uint8), np.zeros(1, int), np.ones(1, bool)
    step = Transitions(zero, screen, zero, zero, screen, ended, ~ended)
    tracemalloc.start()
    try:
        for _ in range(700):
            buffer.add(step)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert buffer.nbytes == pytest.approx(2 * 300 * 84 * 84 * 4, rel=0.001)  # no two observations are shared
    assert peak < 1.01 * buffer.nbytes


def test_tails_grow_while_a_state_dict_is_held():
    model = tiny("DQN", Screens(BUTTONS, length=1), buffer_size=50, learning_starts=10**6).learn(3)
    held = model.replay_buffer.state_dict()["tails"][:3]
    assert (model.learn(50).replay_buffer.all()["next_observations"] == 1).all()
    assert (held == 1).all()


def test_tails_that_cannot_fit_are_refused():
    model = tiny("DQN", Screens(BUTTONS, length=1), buffer_size=50, learning_starts=10**6).learn(4)
    with allowance(1000), pytest.raises(UsageError, match="last observations of 5 more episodes"):
        model.learn(1)
    assert len(model.learn(2).replay_buffer) == 6


def test_memory_is_flat_once_the_buffer_is_full():
    model = tiny("DQN", Counting(), buffer_size=100, learning_starts=10**6).learn(200)
    full = allocated(model.replay_buffer)
    assert allocated(model.learn(2000).replay_buffer) == full


@pytest.mark.parametrize("name", ["DQN", "SAC", "CEMRL"])
def test_a_buffer_that_cannot_fit_is_refused_with_its_size(name):
    env = AnySpaces(SCREEN, BUTTONS if name == "DQN" else spaces.Box(-1, 1, (1,)))
    with pytest.raises(UsageError, match=r"1,000,000,000 transitions needs 28,2\d\d\.\d GB.*Lower buffer_size"):
        tiny(name, env, buffer_size=10**9)


def test_an_empty_buffer_cannot_be_sampled():
    with pytest.raises(UsageError, match="empty"):
        tiny("DQN").replay_buffer.sample(1, np.random.default_rng())


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"train_freq": 4, "gradient_steps": 3}, 3 * len(range(16, 61, 4))),
        ({"train_freq": 2, "n_envs": 3, "gradient_steps": -1}, 48),
        ({"train_freq": (2, "episode"), "gradient_steps": -1}, 50),
        ({"train_freq": (1, "step"), "gradient_steps": 0}, 0),
    ],
)
def test_the_number_of_gradient_steps(settings, expected):
    assert tiny("DQN", Constant, **settings).learn(60).optimizer.state_dict()["count"] == expected


@pytest.mark.parametrize(("n_envs", "expected"), [(1, [14, 28, 42]), (4, [12, 24, 36, 48])])
def test_the_target_interval_counts_transitions(n_envs, expected):
    model, updates = tiny("DQN", n_envs=n_envs), []
    model.target_updates.update = lambda: updates.append(model.num_timesteps)
    model.learn(48, lambda *_: True)  # step by step
    assert updates == expected


def test_prioritised_replay_prefers_what_surprises():
    class Jackpot(Counting):
        def step(self, action):
            observation, reward, *rest = super().step(action)
            return observation, 1000.0 * (reward == 5), *rest

    model = tiny("DQN", Jackpot(), prioritized_replay=True, prioritized_replay_alpha=1, train_freq=1).learn(200)
    rows, _ = model.replay_buffer.prioritized_sampler.sample(200, 1000, np.random.default_rng(0), 1.0)
    is_jackpot = model.replay_buffer.read(rows, model.rng)["rewards"] > 0
    assert is_jackpot.mean() > 0.8  # one in five transitions is one


def test_importance_weights_reach_the_loss():
    def lightest(q_values, targets, weights):
        return weights.amin() + 0 * q_values.sum()

    model = tiny("DQN", Counting(), prioritized_replay=True, critic_loss=lightest).learn(100, log_interval=None)
    assert 0 < model.logger.name_to_value["Loss/critic_loss"] < 1


class Recent(ReplayBuffer):
    def __init__(self, *args, window):
        super().__init__(*args)
        self.window, self.draws = window, 0

    def sample(self, size, rng, *options):
        self.draws += 1
        return self.read((self.count - 1 - rng.integers(self.window, size=size)) % self.buffer_size, rng, *options)


def test_a_users_own_buffer(tmp_path):
    model = tiny("TD3", replay_buffer_class=Recent, replay_buffer_kwargs={"window": 5}).learn(20)
    assert model.replay_buffer.draws == 8
    model.save(tmp_path / "agent", include_replay=True)
    assert len(pearl_zoo.load(tmp_path / "agent", custom_objects={"replay_buffer_class": Recent}).replay_buffer) == 20
    with pytest.raises(UsageError, match="does not fit Recent"):
        tiny("TD3", replay_buffer_class=Recent, replay_buffer_kwargs={"windw": 5})


def test_a_deleted_buffer_can_be_loaded_again(tmp_path):
    model = tiny("DQN").learn(20)
    rewards = model.replay_buffer.all()["rewards"]
    model.save_replay_buffer(tmp_path / "buffer")
    del model.replay_buffer
    model.load_replay_buffer(tmp_path / "buffer")
    np.testing.assert_array_equal(model.replay_buffer.all()["rewards"], rewards)
