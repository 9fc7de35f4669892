"""A recurrence stays a loop in native code, and gives what plain PyTorch does."""

import numpy as np
import pytest
import torch
from torch import nn

from pearl_zoo.engine import Engine
from pearl_zoo.engine.compiler.ir import Loop
from pearl_zoo.engine.loops import recurrence


def step(now, state, weight, unused):
    inputs, keeps = now
    state = (inputs + (state * keeps).sin() @ weight).tanh()
    return state[:, :2].cumsum(1), state  # torch has to run the cumsum


def programs():
    network = nn.ParameterList([torch.randn(5, 5, generator=torch.Generator().manual_seed(0)) / 2, torch.ones(1)])

    def gradients(inputs, keeps, first):
        inputs, first = inputs.clone().requires_grad_(), first.clone().requires_grad_()
        outputs, last = recurrence(step, (inputs, keeps), first, list(network))
        return outputs, last, *torch.autograd.grad(outputs.square().sum() + last.sum(), [inputs, first, network[0]])

    return [Engine(eager=eager).compile(gradients, trains=network) for eager in (False, True)]


def arguments(length, seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(length, 3, 5)), (rng.random((length, 3, 1)) > 0.2) * 1.0, rng.normal(size=(3, 5))


@pytest.mark.parametrize("length", [1, 2, 9])
def test_values_and_gradients_are_those_of_autograd(length):
    native, eager = programs()
    for seed in range(3):
        for ours, theirs in zip(native(*arguments(length, seed)), eager(*arguments(length, seed)), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-4)
    assert native.path.startswith("native code")


def test_the_code_does_not_grow_with_the_length():
    native, sizes = programs()[0], []
    for length in (4, 400):
        native(*arguments(length, 0))
        statements = list(native._variants.values())[-1].run.__self__.chain.statements
        sizes.append([len(statement.body) for statement in statements if isinstance(statement, Loop)])
    assert len(sizes[0]) == 2
    assert sizes[0] == sizes[1]
