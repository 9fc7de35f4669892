"""What a subclass of an on-policy algorithm, or of the rollout buffer, can rely on."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from toy_envs import Masked, same, weights

from pearl_zoo import A2C, PPO, TRPO, MaskablePPO, PearlError
from pearl_zoo.algorithms.trpo import conjugate_gradient
from pearl_zoo.buffers import RolloutBuffer, Transitions
from pearl_zoo.spaces.normalize import RewardScaler

SMALL_CNN = {"cnn": [[2, 8, 8]], "features_extractor_kwargs": {"features_dim": 4}}
SHORT = {"n_steps": 16, "batch_size": 8, "n_epochs": 2, "seed": 0}


class Images(gym.Env):
    observation_space, action_space = spaces.Box(0, 255, (40, 40, 1), np.uint8), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        return self.np_random.integers(0, 256, (40, 40, 1), np.uint8), float(action), False, False, {}


def on_images(kind, **settings):
    return kind("CnnPolicy", Images(), n_steps=16, seed=0, policy_kwargs=SMALL_CNN, **settings)


def stored_dtype(model):
    return model.rollout_buffer.finished["observations"].dtype


def step(number, masks=None, **notes):
    """One transition, whose action and reward are its number."""
    row, no = np.array([[number]], np.float32), np.array([False])
    transitions = Transitions(np.array([0]), row, np.array([number]), np.array([number]), row + 1, no, no, masks)
    transitions.notes = {"observations": row, **notes}
    return transitions, transitions.rewards


@pytest.mark.filterwarnings("ignore:The environment gave no action masks")
@pytest.mark.parametrize("parent", [PPO, A2C, TRPO, MaskablePPO])
def test_an_empty_subclass_keeps_bytes_and_acts_in_chunks(parent):
    settings = {} if parent is A2C else {"batch_size": 8}
    ours, stock = (on_images(kind, **settings).learn(16) for kind in (type("Mine", (parent,), {}), parent))
    assert stored_dtype(ours) == stored_dtype(stock) == np.uint8
    assert ours.acts_in_chunks
    assert stock.acts_in_chunks
    assert same(weights(ours), weights(stock))


def test_an_update_of_ones_own_takes_images_as_floats():
    class Mine(PPO):
        def update(self):
            self.taken = self.rollout_buffer.take(16, self.row_values, self.features, 0.9, 0.9)["observations"]
            return {}

    model = on_images(Mine, batch_size=8).learn(16)
    assert (stored_dtype(model), model.taken.dtype) == (np.uint8, np.float32)
    np.testing.assert_allclose(model.taken * 255, model.rollout_buffer.finished["observations"], atol=1e-4)


def test_images_that_explore_has_changed_are_stored_as_they_are():
    class Dimmed(PPO):
        def explore(self, observations, masks, slots):
            return super().explore(observations / 1000, masks, slots)

    assert 0 < on_images(Dimmed, batch_size=8).learn(16).rollout_buffer.finished["observations"].max() <= 0.001


@pytest.mark.parametrize("env", ["Pendulum-v1", "pearl_zoo/Pendulum-v1"])
def test_rewards_that_observe_has_changed_are_normalised_and_stored(env):
    class Contrary(PPO):
        def observe(self, transitions):
            transitions.rewards = -transitions.rewards
            super().observe(transitions)

    models = (kind("MlpPolicy", env, n_envs=2, normalize_rewards=True, **SHORT).learn(32) for kind in (PPO, Contrary))
    stock, negated = (model.rollout_buffer.finished["rewards"] for model in models)
    assert (negated > 0).all()
    np.testing.assert_allclose(negated, -stock, rtol=1e-5)


def test_a_chunk_of_rewards_is_scaled_as_it_would_be_step_by_step():
    rng, slots = np.random.default_rng(0), np.array([0, 2, 3])
    rewards, done = rng.normal(1, 5, (40, 3)), rng.random((40, 3)) < 0.2
    at_once, stepwise = RewardScaler(4), RewardScaler(4)
    expected = [stepwise.observe(slots, rewards[[t]], done[[t]], 0.9) for t in range(40)]
    np.testing.assert_array_equal(at_once.observe(slots, rewards, done, 0.9), np.vstack(expected))
    np.testing.assert_equal(at_once.state_dict(), stepwise.state_dict())


@pytest.mark.parametrize("parent", [PPO, A2C, TRPO])
def test_the_algorithms_own_advantages_are_used(parent):
    class Myopic(parent):
        def estimate_advantages(self, rollout, gamma, gae_lambda):
            return rollout["rewards"] - rollout["values"]

    model = Myopic("MlpPolicy", "CartPole-v1", n_steps=16, **({} if parent is A2C else {"batch_size": 8})).learn(16)
    np.testing.assert_allclose(model.rollout_buffer.finished["returns"], 1, atol=1e-6)


@pytest.mark.parametrize("memory", [None, "gru"])
def test_a_rollout_buffer_class_is_obeyed(memory):
    class Counting(RolloutBuffer):
        def __init__(self, observation_dtype, gamma):
            super().__init__(observation_dtype)
            self.discount, self.served = gamma, 0

        def take(self, size, value_of, features_of, gamma, gae_lambda):
            return super().take(size, value_of, features_of, self.discount, gae_lambda)

        def minibatches(self, rollout, size, epochs, rng):
            for minibatch in super().minibatches(rollout, size, epochs, rng):
                self.served += 1
                yield minibatch

    settings = {**SHORT, "policy_kwargs": {"memory": memory}}
    own = PPO("MlpPolicy", "CartPole-v1", rollout_buffer_class=Counting, rollout_buffer_kwargs={"gamma": 0}, **settings)
    assert same(weights(own.learn(32)), weights(PPO("MlpPolicy", "CartPole-v1", gamma=0, **settings).learn(32)))
    assert own.rollout_buffer.served == 8


def test_use_masking_can_change_between_compiled_runs():
    model = MaskablePPO("MlpPolicy", Masked("method"), engine="compiled", **SHORT).learn(160)
    assert model.engine_paths["act"] == "native code"
    with pytest.raises(RuntimeError, match="illegal"):
        model.learn(160, use_masking=False)
    model.learn(160)


def test_rows_that_were_handed_out_are_not_overwritten():
    buffer = RolloutBuffer(np.dtype(np.float32))
    for number in range(5):
        buffer.add(*step(number))
    everything, taken = buffer.all(), buffer.take(3, lambda rows: rows[:, 0], lambda rows: rows, 1, 1)
    for number in range(5, 8):
        buffer.add(*step(number))
    assert everything["actions"].tolist() == [0, 1, 2, 3, 4]
    assert taken["actions"].tolist() == [0, 1, 2]
    assert buffer.all()["actions"].tolist() == copy.deepcopy(buffer).all()["actions"].tolist() == [3, 4, 5, 6, 7]


def test_masks_and_wider_dtypes_may_arrive_in_the_middle_of_a_rollout():
    buffer = RolloutBuffer(np.dtype(np.float32))
    buffer.add(*step(0, bonus=np.array([0])))
    buffer.add(*step(1, np.array([[True, False]]), bonus=np.array([0.5])))
    buffer.add(*step(2, bonus=np.array([2])))
    assert buffer.all()["masks"].tolist() == [[True, True], [True, False], [True, True]]
    assert buffer.all()["bonus"].tolist() == [0, 0.5, 2]


def test_a_rollout_that_cannot_fit_in_memory_is_refused_at_the_first_step():
    with pytest.raises(PearlError, match=r"A rollout of 10,000,000,000,000 steps needs .* Lower n_steps"):
        PPO("MlpPolicy", "CartPole-v1", n_steps=10**13).learn(10, lambda *_: True)


def test_conjugate_gradient_solves_a_system_in_as_many_steps_as_it_has_unknowns():
    matrix = np.array([[4.0, 1.0], [1.0, 3.0]])
    np.testing.assert_allclose(conjugate_gradient(matrix.dot, np.array([1.0, 2.0]), 2), [1 / 11, 7 / 11])
