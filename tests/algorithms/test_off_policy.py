"""What the off-policy algorithms get from their base class."""

from dataclasses import replace

import numpy as np
import pytest
from toy_envs import same, tiny, weights

import pearl_zoo
from pearl_zoo.buffers import ReplayBuffer
from pearl_zoo.signals import NormalActionNoise
from pearl_zoo.storage.migration import replay


def test_the_reward_scale_follows_the_rewards_that_a_subclass_stores():
    class Magnified(pearl_zoo.DQN):
        def observe(self, transitions):
            super().observe(replace(transitions, rewards=1000 * transitions.rewards))

    def scaled(kind):
        model = kind("MlpPolicy", "CartPole-v1", normalize_rewards=True, learning_starts=999, seed=0).learn(200)
        return model.sample_batch()["rewards"]

    np.testing.assert_allclose(scaled(Magnified), scaled(pearl_zoo.DQN), rtol=1e-3)


def test_empty_subclasses_take_the_fast_paths_of_their_parents():
    class Buffer(ReplayBuffer):
        pass

    class Noise(NormalActionNoise):
        pass

    settings = {"train_freq": 4, "gradient_steps": 4}  # drawn one by one, these batches would be other ones
    model = tiny("TD3", replay_buffer_class=Buffer, action_noise=Noise(), **settings).learn(40)
    assert same(weights(model), weights(tiny("TD3", action_noise=NormalActionNoise(), **settings).learn(40)))
    assert model.replay_buffer.takes_chunks
    assert model.plan_actions(np.arange(1), 99) is not None


@pytest.mark.parametrize("n_steps", [1, 3])
def test_an_epsilon_that_the_user_sets_lasts_for_one_step(n_steps):
    model = tiny("DQN", exploration_initial_eps=0, exploration_final_eps=0).learn(20)
    model.exploration_rate = 1
    assert (model.exploration_noise(np.arange(1), n_steps)[:, 0] < 0).tolist() == [True] + [False] * (n_steps - 1)


def test_the_migration_finds_a_buffer_under_any_name_and_leaves_other_state_alone():
    buffer = tiny("DQN").learn(5).replay_buffer
    old = {name: part for name, part in buffer.state_dict().items() if name != "priorities"}
    state = {"training": {"algorithm": {"_critic_steps": 3}}, "replay": {"algorithm": {"mine": [old], "_feed": 1}}}
    replay.migrate({"algorithm": "mine"}, state)
    assert state["training"]["algorithm"] == {"_critic_steps": 3}
    assert state["replay"]["algorithm"].keys() == {"mine", "_feed"}
    np.testing.assert_equal(state["replay"]["algorithm"]["mine"], [buffer.state_dict()])
