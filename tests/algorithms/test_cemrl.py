import copy

import numpy as np
import pytest
import torch
from gymnasium import spaces
from toy_envs import Constant, tiny

from pearl_zoo.errors import UsageError
from pearl_zoo.models import read_vector, write_vector


def linear(**settings):
    """Its actor has two parameters."""
    return tiny("CEMRL", lambda: Constant(spaces.Box(-1, 1, (1,))), policy_kwargs={"net_arch": []}, **settings)


def refitted(model, fitness):
    model._tell(np.array([[9, 9], [2, 0], [7, 7], [4, 1]], np.float32), fitness)
    return read_vector(model.policy.actor)


@pytest.mark.parametrize(("shrink_variance", "divisor"), [(True, 2), (False, 1)])
def test_a_refit_by_hand(shrink_variance, divisor):
    model = linear(shrink_variance=shrink_variance)
    write_vector(model.policy.actor, np.array([1.0, 1.0]))
    mean = refitted(model, np.array([-5.0, 3.0, -1.0, 8.0]))
    best, second = np.log([3, 1.5]) / np.log(4.5)
    floor = 0.95 * 1e-3 + 0.05 * 1e-5
    assert mean == pytest.approx([4 * best + 2 * second, best])
    assert model.variance == pytest.approx(np.array([9 * best + second, second]) / divisor + floor)


def test_the_critics_keep_their_own_activation_in_a_model_file(tmp_path):
    options = {"net_arch": [4], "critic_activation_fn": torch.nn.LeakyReLU}
    model = tiny("CEMRL", lambda: Constant(spaces.Box(-1, 1, (1,))), policy_kwargs=options)
    model.save(tmp_path / "model")
    policy = type(model).load(tmp_path / "model").policy
    activations = [type(network.torso[1]) for network in (policy.actor, *policy.critic)]
    assert activations == [torch.nn.Tanh, torch.nn.LeakyReLU, torch.nn.LeakyReLU]


def test_tied_elites_share_their_weight():
    model = linear()
    mean = refitted(model, np.array([0.0, 3.0, 0.0, 3.0]))
    assert mean == pytest.approx([3, 0.5])


def test_members_are_antithetic_with_the_initial_variance():
    model = linear(population_size=4000, n_learners=0)
    offsets = model._ask() - read_vector(model.policy.actor)
    assert offsets.mean(0) == pytest.approx([0, 0], abs=1e-6)
    assert offsets.var(0) == pytest.approx([1e-3, 1e-3], rel=0.1)


def test_each_learner_steps_as_it_would_alone():
    model = tiny("CEMRL", policy_kwargs={"optimizer_class": "SGD"})
    members, batch = model._ask()[:2], np.random.default_rng(0).standard_normal((8, 3), np.float32)
    model.learners.matrix = members
    model._train_learners(batch, 0.5)
    for member, stepped in zip(members, model.learners.matrix, strict=True):
        actor = copy.deepcopy(model.policy.actor)
        write_vector(actor, member)
        value = model.policy.critic[0](torch.tensor(batch), actor(torch.tensor(batch))).mean()
        slope = torch.cat([part.flatten() for part in torch.autograd.grad(value, list(actor.parameters()))])
        np.testing.assert_allclose(stepped - member, 0.5 * slope, atol=1e-6)


def test_every_episode_feeds_the_buffer_and_earns_gradient_steps():
    model = linear(gradient_steps=-1, learning_starts=30).learn(80, log_interval=None)
    assert len(model.replay_buffer) == model.num_timesteps == 80
    assert model.critic_optimizer.state_dict()["count"] == 40  # before the third and the fourth generation
    assert model.learner_optimizer.state_dict()["count"] == 20  # it starts afresh in each
    assert model.logger.name_to_value["Metrics/learner_share_of_elites"] in (0, 0.5, 1)


def test_zero_learners_give_plain_cem():
    model = linear(n_learners=0).learn(80, log_interval=None)
    assert model.critic_optimizer.state_dict()["count"] == len(model.replay_buffer) == 0
    assert "Metrics/learner_share_of_elites" not in model.logger.name_to_value
    with pytest.raises(UsageError, match="cannot exceed population_size"):
        linear(n_learners=5)


def test_the_target_critic_follows_the_critic_by_tau():
    model = linear(gradient_steps=1, tau=0.25, learning_rate=0.1).learn(20)  # the first generation fills the buffer
    old = read_vector(model.policy.critic)
    model.learn(1, reset_num_timesteps=False)

    step = read_vector(model.policy.critic) - old
    assert np.abs(step).max() > 0.05
    np.testing.assert_allclose(read_vector(model.policy.critic_target), old + 0.25 * step, atol=1e-6)


def test_the_critic_values_each_learners_policy_in_turn():
    seen = []

    def noting(q_values, targets):
        seen.append(float(targets[0]))
        return q_values.sum()

    # Nothing moves at this learning rate, so the learners play the actions that the targets were worked out for.
    still = {"learning_rate": 0.0, "target_policy_noise": 0.0, "engine": "eager"}
    model = linear(gradient_steps=2, gamma=0.5, initial_variance=0.1, critic_loss=noting, **still).learn(40)

    actions = model.replay_buffer.last(20)["actions"]
    with torch.no_grad():
        of_members = 1 + 0.5 * model.policy.critic(torch.ones(20, 1), torch.tensor(actions)).amin(0).unique()
    matches = np.isclose(np.array(seen)[:, None], of_members.numpy(), rtol=0, atol=1e-6)
    assert matches.sum(1).tolist() == [1, 1]
    assert matches.any(0).sum() == 2
