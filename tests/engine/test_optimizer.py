"""The traceable optimisers against torch's own."""

import copy

import numpy as np
import pytest
import torch
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
from torch import nn, optim

from pearl_zoo.engine import Engine, Optimizer
from pearl_zoo.errors import UsageError
from pearl_zoo.storage.state import capture

CASES = [
    (optim.Adam, {}, "native code"),
    (optim.Adam, {"betas": (0.5, 0.9), "eps": 1e-2, "weight_decay": 0.1}, "native code"),
    (optim.AdamW, {}, "native code"),
    (optim.AdamW, {"weight_decay": 0.5}, "native code"),
    (optim.RMSprop, {"alpha": 0.9, "eps": 1e-2, "weight_decay": 0.1}, "native code"),
    (RMSpropTFLike, {"eps": 1e-2}, "native code"),
    (optim.SGD, {}, "native code"),
    (optim.SGD, {"momentum": 0.9, "weight_decay": 0.1}, "native code"),
    (optim.Adam, {"amsgrad": True}, "eager"),
    (optim.SGD, {"momentum": 0.9, "nesterov": True}, "eager"),
    (optim.Adagrad, {}, "eager"),
    (RMSpropTFLike, {"momentum": 0.5, "centered": True}, "eager"),
]


class Learner:
    def __init__(self, kind="Adam", **options):
        torch.manual_seed(0)
        self.network = nn.Sequential(nn.Linear(3, 5), nn.Tanh(), nn.Linear(5, 1))
        self.optimizer = Optimizer(self.network.parameters(), kind, **options)
        self.step = Engine().compile(self._step, trains=self.network)

    def _step(self, rows, learning_rate):
        self.optimizer.minimize(loss_of(self.network, rows), learning_rate, 0.8)


def loss_of(network, rows):
    return (network(rows)[:, 0] - rows.prod(1).detach()).square().mean()


def vector(network):
    return nn.utils.parameters_to_vector(network.parameters()).detach().numpy()


def batches(count):
    return np.random.default_rng(0).standard_normal((count, 8, 3), np.float32)


@pytest.mark.parametrize(("kind", "options", "path"), CASES, ids=str)
def test_steps_with_clipping_and_a_changing_learning_rate(kind, options, path):
    learner = Learner(kind, **options)
    twin = copy.deepcopy(learner.network)
    reference = kind(twin.parameters(), lr=1.0, **options)
    for at, rows in enumerate(batches(30)):
        reference.param_groups[0]["lr"] = learning_rate = 0.03 / (1 + at / 5)
        learner.step(rows, learning_rate)
        reference.zero_grad()
        loss_of(twin, torch.tensor(rows)).backward()
        nn.utils.clip_grad_norm_(twin.parameters(), 0.8)
        reference.step()
    np.testing.assert_allclose(vector(learner.network), vector(twin), atol=2e-6)
    assert learner.step.path.startswith(path)


@pytest.mark.parametrize(("kind", "options", "_"), CASES, ids=str)
def test_its_state_carries_over_and_resets(kind, options, _):
    first, second, fresh = (Learner(kind, **options) for _ in range(3))
    for rows in batches(3):
        first.step(rows, 0.01)
    second.optimizer.load_state_dict(copy.deepcopy(capture(first.optimizer)))
    second.network.load_state_dict(first.network.state_dict())
    for learner in (first, second):
        learner.step(rows, 0.01)
    assert np.array_equal(vector(first.network), vector(second.network))

    first.optimizer.reset()
    fresh.network.load_state_dict(first.network.state_dict())
    for learner in (first, fresh):
        learner.step(rows, 0.01)
    assert np.array_equal(vector(first.network), vector(fresh.network))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("rmsprop", {}, "Did you mean 'RMSprop'"),
        (int, {}, "subclass of torch.optim.Optimizer"),
        ("Adam", {"momentum": 0.9}, "does not take"),
        ("Adam", {"betas": (0.9, 1.0)}, "does not take"),
        ("Adam", {"eps": "1e-5"}, "does not take"),
        ("SGD", {"weight_decay": -1.0}, "does not take"),
    ],
)
def test_refusals(kind, options, message):
    with pytest.raises(UsageError, match=message):
        Learner(kind, **options)


@pytest.mark.parametrize("kind", [torch.optim.Adam, torch.optim.AdamW])
def test_a_large_eager_network_steps_as_with_torchs_class(kind):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(600, 500), nn.Tanh(), nn.Linear(500, 1))
    network[2].bias.requires_grad_(False)
    twin, options = copy.deepcopy(network), {"betas": (0.5, 0.9), "eps": 1e-3, "weight_decay": 0.1}
    ours, reference = Optimizer(network.parameters(), kind, **options), kind(twin.parameters(), 0.01, **options)
    for rows in torch.randn(4, 8, 600):
        ours.minimize(network(rows).square().mean(), 0.01)
        reference.zero_grad()
        twin(rows).square().mean().backward()
        reference.step()
    np.testing.assert_allclose(vector(network), vector(twin), atol=2e-5)
    assert ours.state_dict()["count"] == 4
