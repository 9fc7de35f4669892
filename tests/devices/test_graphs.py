"""CUDA graphs, on the stand-in and on a GPU where there is one."""

import gc
import weakref

import numpy as np
import pytest
import torch

from pearl_zoo.agent import building
from pearl_zoo.engine import Engine, graph

ROWS = np.arange(6, dtype=np.float32).reshape(3, 2)
CAPTURED = "a CUDA graph"
pytestmark = pytest.mark.filterwarnings("error::pearl_zoo.PearlWarning")


@pytest.fixture
def engine(device):
    return Engine(building.named_device(device))


def on_capture(monkeypatch, replacement):
    """Capture `replacement(function)` in place of the function."""
    capture = graph._capture
    monkeypatch.setattr(graph, "_capture", lambda function, device: capture(lambda: replacement(function), device))


def test_the_warm_up_and_the_comparison_leave_no_mark_on_batch_statistics(engine):
    captured, eager = torch.nn.BatchNorm1d(2, device=engine.device), torch.nn.BatchNorm1d(2)
    program = engine.compile(captured, trains=captured)
    for rows in (ROWS, ROWS**2):
        program(rows), eager(torch.tensor(rows))
    assert program.path == CAPTURED
    torch.testing.assert_close({name: x.cpu() for name, x in captured.state_dict().items()}, eager.state_dict())


def test_arguments_of_any_kind_and_results_that_are_the_callers_own(engine):
    program = engine.compile(lambda rows, mask, scale, picks: (rows[picks] * mask * scale, picks.sum()))
    for rows in (ROWS, torch.tensor(ROWS, device=engine.device)):
        first = program(rows, np.array([True]), 2.0, picks=np.array([2]))
        second = program(rows + 1, np.array([True]), 3.0, picks=np.array([0]))
        assert type(first[0]) is type(rows)
        assert (first[0].tolist(), first[1], second[0].tolist(), second[1]) == ([[8, 10]], 2, [[3, 6]], 0)
    assert program.path == CAPTURED


def test_one_argument_may_be_changed_in_place_while_autograd_holds_another(engine):
    weight = torch.full((), 2.0, device=engine.device).requires_grad_()

    def gradient(first, second):
        loss = (weight * first).sum()
        return torch.autograd.grad(loss + (weight * second.sub_(1)).sum(), weight)[0], loss

    program = engine.compile(gradient, trains=torch.nn.Identity())
    assert program(ROWS, ROWS) == (24, 30)
    assert program.path == CAPTURED


def test_a_graph_keeps_what_it_reads_alive(engine):
    outside = [torch.ones(2, device=engine.device)]
    storage = weakref.ref(outside[0].untyped_storage())
    arguments = [torch.tensor(ROWS, device=engine.device)]
    captured = graph.Graph(lambda given: given[0] * outside[0], arguments, [ROWS], engine.device)
    outside[0] = captured._graph = None  # the stand-in's graph holds it too, as CUDA's does not
    gc.collect()
    assert storage() is not None


def test_the_backward_pass_is_traced_in_the_callers_thread(engine):
    seen = []
    graph.warm_up(lambda: seen.append(torch.autograd.is_multithreading_enabled()), engine.device)
    assert (seen, torch.autograd.is_multithreading_enabled()) == ([False], True)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda rows: rows if rows.sum() > 0 else -rows, "Python reads a tensor's value"),
        (lambda rows: rows * torch.tensor([1.0, 2.0], device=rows.device), "it makes a tensor from Python's data"),
        (lambda rows: rows[:, [1, 0]], "it makes a tensor from Python's data"),
        (lambda rows: rows * torch.ones(2).to(rows.device), "it uses a tensor that is on the host"),
        (lambda rows: rows.cpu(), "it uses a tensor that is on the host"),
    ],
)
def test_what_would_spoil_a_capture_runs_eagerly_without_one(function, reason, engine, monkeypatch):
    monkeypatch.delattr(graph, "_capture")
    program = engine.compile(function)
    for rows in (ROWS, -ROWS):
        assert program(rows).tolist() == function(torch.tensor(rows)).tolist()
    assert program.path.startswith(f"eager: {reason}")


def test_a_failed_capture_leaves_the_device_usable(engine, monkeypatch):
    earlier, later = engine.compile(lambda rows: rows + 1), engine.compile(lambda rows: rows * 2)
    earlier(ROWS)
    total = torch.zeros((), device=engine.device)
    program = engine.compile(lambda amount: total.add_(amount))
    with monkeypatch.context() as patch:
        on_capture(patch, lambda function: function().item())
        assert [program(1.0), program(2.0)] == [1, 3]
    assert program.path.startswith("eager: CUDA could not capture it: ")
    assert "operation not permitted when stream is capturing" in program.path
    assert torch.rand(3, device=engine.device).max().item() < 1
    assert (earlier(ROWS).tolist(), later(ROWS).tolist()) == ((ROWS + 1).tolist(), (ROWS * 2).tolist())
    assert earlier.path == later.path == CAPTURED


@pytest.mark.parametrize("fault", ["result", "NaN", "small step", "counter"])
def test_a_graph_that_differs_from_eager_is_not_used(fault, engine, monkeypatch):
    weights, count = torch.ones(2, device=engine.device), torch.zeros((), dtype=torch.int64, device=engine.device)

    def step(rows):
        weights.sub_(1e-4)
        count.add_(1)
        return rows * 2

    def spoiled(function):
        result = function()
        weights.add_(1e-4 * (fault == "small step"))
        count.add_(int(fault == "counter"))
        return result + {"result": 0.1, "NaN": np.nan}.get(fault, 0)

    on_capture(monkeypatch, spoiled)
    program = engine.compile(step)
    assert program(ROWS).tolist() == program(ROWS).tolist() == (ROWS * 2).tolist()
    assert (weights.tolist(), count.item()) == (pytest.approx([0.9998] * 2, abs=1e-6), 2)
    assert program.path == "eager: the first replay of its CUDA graph differed from plain PyTorch"


def test_rounding_and_equal_non_finite_values_are_no_difference(engine, monkeypatch):
    on_capture(monkeypatch, lambda function: function() * (1 + 1e-6))
    program = engine.compile(lambda rows: (rows - 1).log())
    assert np.isnan(program(ROWS)[0, 0])
    assert program.path == CAPTURED
