"""Rewrites of a trace must save work, and only where the result stays the same."""

import numpy as np
import pytest
import torch
from torch import nn

from pearl_zoo.engine import Engine, Optimizer, kernels


def both_ways(function, shape=(40, 40), state=lambda: torch.zeros(2, 40, 40)):
    """Check the results and the outside state against eager PyTorch, and return the length of the plan."""
    rng, states = np.random.default_rng(0), (state(), state())
    fast, eager = (
        Engine(eager=is_eager).compile(lambda x, outside=outside: function(x, outside))
        for is_eager, outside in zip((False, True), states, strict=True)
    )
    for _ in range(3):
        x = rng.standard_normal(shape)
        np.testing.assert_allclose(fast(x), eager(x), rtol=1e-4, atol=1e-4)
        np.testing.assert_allclose(*states, rtol=1e-4, atol=1e-4)
    (plan,) = fast._plans.values()
    return len(plan)


def test_a_repeat_runs_once():
    assert both_ways(lambda x, _: x.exp().tanh() + x.exp().tanh()) == 3


def test_a_result_goes_straight_to_where_it_is_copied():
    assert both_ways(lambda x, outside: (outside[1].copy_(x @ x), x)[1]) == 1


def written_between(x, outside):
    product = x @ x
    old = outside[0] + 1
    outside[0].copy_(product)
    return old


def used_afterwards(x, outside):
    product = x @ x
    outside[0].copy_(product).mul_(2)
    return product + 1


def overtaken(x, outside):
    first, second = x.exp(), x.tanh()
    outside[0].copy_(second)
    total = outside[0].sum()
    outside[0].copy_(first)
    return total


@pytest.mark.parametrize(
    "function",
    [
        lambda x, _: x.exp() + x.mul_(0.5).exp(),
        lambda x, _: x.tanh().add_(1) * x.tanh(),
        lambda x, outside: outside[0].tanh() + outside.add_(x)[0].tanh(),
        lambda x, _: ((x > 0) * 1 + 2**24 + 1) - ((x > 0) * 1.0 + 2**24 + 1).long(),
        lambda x, _: x.tanh() + x.tanh().T,
        lambda x, _: (lambda y: y * y[0])(x.tanh()),
        lambda x, _: (lambda y: (y + 1) * y)(x.tanh()),
        lambda x, _: x.tanh()[:30] * 2,
        lambda x, outside: (outside[0].copy_((x @ x).T), x)[1],
        lambda x, outside: (outside[0].copy_(outside[0] @ x + 1), outside[1].copy_(outside[1].T @ x + x), x)[2],
        lambda x, outside: (outside[0].add_(x), outside[0].copy_(outside[0] @ x.tanh() / 9), x)[2],
        lambda x, outside: (outside.copy_(x.exp()), x)[1],
        lambda x, outside: (outside[0, :20].copy_(x.exp()[:20]), x)[1],
        written_between,
        used_afterwards,
        overtaken,
    ],
)
def test_where_a_rewrite_would_be_wrong(function):
    assert both_ways(function) > 0


@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh])
@pytest.mark.parametrize(("rows", "width", "path"), [(250, 64, "replay"), (200, 160, "on torch's threads")])
def test_products_that_are_split_or_left_to_torch(rows, width, path, activation):
    def trainer(is_eager):
        torch.manual_seed(0)
        layers = nn.Linear(3, width), activation(), nn.Linear(width, width), activation(), nn.Linear(width, 1)
        network = nn.Sequential(*layers)
        optimizer = Optimizer(network.parameters(), eps=1e-4)

        def step(x):
            optimizer.minimize((network(x) - x.sum(1, True)).square().mean(), 1e-3, 1.0)
            return network(x)

        return Engine(eager=is_eager).compile(step, trains=network)

    fast, eager, rng = trainer(False), trainer(True), np.random.default_rng(0)
    for _ in range(4):
        x = rng.standard_normal((rows, 3))
        np.testing.assert_allclose(fast(x), eager(x), atol=2e-5)
    assert fast.path.endswith(path)


def test_small_differences_between_large_logits_survive():
    program = Engine().compile(lambda logits: logits.log_softmax(-1))
    assert np.exp(program(np.array([[4e6, 4e6, -1e8]]))[0]) == pytest.approx([0.5, 0.5, 0])


def test_an_overflow_shows_in_the_values_whatever_numpy_is_set_to():
    program = Engine().compile(torch.exp)
    with np.errstate(all="raise"):
        assert program(np.array([1000.0])) == np.inf
        assert np.geterr()["over"] == "raise"


@pytest.mark.parametrize("by_sigmoid", [False, True])
def test_tanh_on_large_arrays(by_sigmoid, monkeypatch):
    monkeypatch.setattr(kernels, "_TANH_IS_SLOW", by_sigmoid)
    x = np.float32([*np.linspace(-20, 20, 69_996), 0, np.inf, -3e38, np.nan]).reshape(70, 1000)
    result = Engine().compile(torch.tanh)(x)
    np.testing.assert_allclose(result, np.tanh(x.astype(float)), rtol=0, atol=2e-7)
    assert result[-1, -4:-1].tolist() == [0, 1, -1]


@pytest.mark.parametrize("row", [[1.0, -2, 3], [-np.inf, 0, 0], [np.nan, 0, 900], [np.inf, 0, 0], [3e38, -3e38, 0]])
def test_one_short_row_as_torch_has_it(row):
    def chosen(logits, index):
        return logits.log_softmax(-1), logits.log_softmax(-1).gather(-1, index)

    arguments = np.array([row]), np.array([[1]])
    for ours, expected in zip(
        *(Engine(eager=eager).compile(chosen)(*arguments) for eager in (False, True)), strict=True
    ):
        np.testing.assert_allclose(ours, expected, rtol=1e-6)


@pytest.mark.parametrize("pair", [(3.0, 0.0), (-2.0, 0.5), (3e38, 9.0), (0.0, 0.0), (0.1, 0.7), (0.0, -1.0)])
def test_single_numbers_as_torch_has_them(pair):
    def arithmetic(x, y):
        return x + y, x - y, x * y, x / y, -x, x.sqrt(), x**y, x.double() ** (999 * y)

    ours, expected = (Engine(eager=eager).compile(arithmetic)(*pair) for eager in (False, True))
    np.testing.assert_allclose(ours, expected, rtol=1e-6)
