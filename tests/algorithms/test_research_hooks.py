"""`extra_loss`, and schedules for the coefficients."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from toy_envs import arrays_of, same, tiny, weights

import pearl_zoo
from pearl_zoo import CosineSchedule, MultiAgent
from pearl_zoo.errors import UsageError

LEARNERS = ["PPO", "A2C", "DQN", "DynaQ", "HER", "DDPG", "TD3", "SAC", "CEMRL"]


class Auxiliary(nn.Module):
    def __init__(self):
        super().__init__()
        self.head = nn.Linear(8, 1)

    def forward(self, policy, batch):
        return (self.head(policy.actor.latent(batch.observations)) - batch.observations[:, :1]).square().mean()


def test_the_term_adds_its_own_gradient():
    """With plain SGD and no clipping, 3 * sum(bias) moves each bias by 3 * learning_rate more."""
    settings = {"policy_kwargs": {"optimizer_class": "SGD"}, "learning_rate": 0.01, "max_grad_norm": 1e9}
    plain = tiny("A2C", **settings).learn(5)
    pushed = tiny("A2C", **settings, extra_loss=lambda policy, batch: 3 * policy.actor.head.bias.sum()).learn(5)
    torch.testing.assert_close(pushed.policy.actor.head.bias, plain.policy.actor.head.bias - 0.03)
    torch.testing.assert_close(pushed.policy.actor.head.weight, plain.policy.actor.head.weight)


@pytest.mark.parametrize("name", LEARNERS)
def test_an_auxiliary_head_trains_on_the_fast_engine_and_resumes(name, tmp_path):
    model = tiny(name, extra_loss=Auxiliary)
    first = model.policy.extra_loss.head.weight.clone()
    model.learn(80).save(tmp_path / "model", include_replay=True)
    assert not torch.equal(first, model.policy.extra_loss.head.weight)
    assert not any("eager" in path for path in model.engine_paths.values())
    with pytest.raises(UsageError, match="extra_loss"):
        pearl_zoo.load(tmp_path / "model").learn(1)
    pearl_zoo.load(tmp_path / "model").save(tmp_path / "again", include_replay=True)
    resumed = pearl_zoo.load(tmp_path / "again", custom_objects={"extra_loss": Auxiliary})
    assert same(*(weights(each.learn(40, reset_num_timesteps=False)) for each in (model, resumed)))


def test_a_kl_penalty_in_sb3s_words_keeps_the_policy_near_its_reference():
    def distance(weight):
        def penalty(policy, batch):
            ours = policy.get_distribution(batch.observations).distribution.logits
            theirs = reference.distribution(reference.latent(batch.observations)).log_probs
            return weight * (ours.exp() * (ours - theirs)).sum(-1).mean()

        model = tiny("PPO", extra_loss=penalty, learning_rate=0.01, normalize_observations=True)
        reference = copy.deepcopy(model.policy.actor).requires_grad_(False)
        model.learn(640)
        assert "eager" not in model.engine_paths["gradient_step"]
        seen = torch.randn(64, 3, generator=torch.Generator().manual_seed(0))
        now, then = (each.distribution(each.latent(seen)).probabilities() for each in (model.policy.actor, reference))
        return (now - then).abs().mean()

    assert distance(30.0) < distance(0.0) / 4


def test_sb3s_methods_do_not_normalise_the_batch_again():
    def difference(policy, batch):
        gaps.append(
            (policy.predict_values(batch.observations).flatten() - policy.values(batch.observations)).abs().max()
        )
        return gaps[-1]

    gaps = []
    tiny("PPO", extra_loss=difference, normalize_observations=True, engine="eager").learn(16)
    assert max(gaps) == 0


@pytest.mark.parametrize(
    ("loss", "error", "message"),
    [
        (lambda policy, batch: batch.advantages, UsageError, r"not a tensor of shape \(8,\)"),
        (lambda policy, batch: None, UsageError, "not None"),
        (lambda policy, batch: batch.observation, AttributeError, "Did you mean 'observations'"),
    ],
)
def test_a_faulty_term_is_named(loss, error, message):
    with pytest.raises(error, match=message):
        tiny("PPO", extra_loss=loss).learn(16)


def test_each_policy_of_a_team_has_its_own_head():
    settings = {"n_steps": 8, "policy_kwargs": {"net_arch": [8]}, "policies": "independent", "seed": 0}
    team = MultiAgent("a2c", "mpe/simple_spread-v4", extra_loss=Auxiliary(), **settings).learn(16)
    assert len({learner.policy.extra_loss.head.bias.item() for learner in team.learners.values()}) == 3


def test_a_cosine_schedule():
    values = [CosineSchedule(3, 1, 0.5)(remaining) for remaining in (1, 0.875, 0.75, 0.5, 0)]
    np.testing.assert_allclose(values, [3, 2 + 0.5**0.5, 2, 1, 1])


@pytest.mark.parametrize("written", ["cos_0.5", "cosine_0.5", {"type": "cosine", "start": 0.5}, CosineSchedule(0.5)])
def test_cosine_by_name_is_stored_as_data(written, tmp_path):
    tiny("PPO", ent_coef=written).save(tmp_path / "model")
    assert pearl_zoo.load(tmp_path / "model").ent_coef == CosineSchedule(0.5)


@pytest.mark.parametrize(
    ("name", "setting"),
    [("PPO", "ent_coef"), ("PPO", "vf_coef"), ("A2C", "ent_coef"), ("A2C", "vf_coef"), ("SAC", "ent_coef")],
)
def test_a_coefficient_follows_its_schedule(name, setting):
    def trained(value):
        return arrays_of(tiny(name, **{setting: value}).learn(80).policy.actor)

    assert same(trained(lambda remaining: 0.25), trained(0.25))
    assert not same(trained(lambda remaining: 0.25 if remaining > 0.5 else 0.1), trained(0.25))
