"""The CUDA graph path without CUDA: recorded operators stand in for the capture. They, too, run no Python."""

import contextlib
import gc
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from toy_envs import ALGORITHMS, tiny, weights

from pearl_zoo import A2C, DQN, PPO, SAC, TD3, AdamES
from pearl_zoo.agent import building, devices
from pearl_zoo.engine import Engine, graph
from pearl_zoo.engine.backend import GraphBackend
from pearl_zoo.engine.trace import map_views, record, tensors_in

ROWS = np.arange(6, dtype=np.float32).reshape(3, 2)


def capture(function, device):
    trace = record(function, refused=())

    def tensor(view):
        return torch.empty(0, dtype=view.dtype).set_(view.block.storage, view.offset, view.shape, view.strides)

    calls = [(node, *map_views(tensor, (node.args, node.kwargs, node.outputs))) for node in trace.nodes]

    def replay():
        for node, args, kwargs, outputs in calls:
            results = tensors_in(node.operator(*args, **kwargs))
            for output, result in zip([] if node.in_place else outputs, results, strict=False):
                output.copy_(result)

    return replay, map_views(tensor, trace.result)


class GraphEngine(Engine):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        if not kwargs.get("eager"):
            self.backend = GraphBackend(self.device)


@pytest.fixture
def graphs(monkeypatch):
    monkeypatch.setattr(graph, "_capture", capture)
    monkeypatch.setattr(graph, "_side_stream", lambda device: contextlib.nullcontext())
    monkeypatch.setattr(building, "Engine", GraphEngine)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_every_algorithm_under_a_changing_learning_rate(name, graphs):
    schedule = {} if name == "GA" else {"learning_rate": "lin_3e-3"}
    captured, eager = (tiny(name, engine=engine, **schedule).learn(48) for engine in ("compiled", "eager"))
    assert set(captured.engine_paths.values()) - {"not run yet"} == {"a CUDA graph"}
    ours, expected = weights(captured), weights(eager)
    for key in expected:
        np.testing.assert_allclose(ours[key], expected[key], atol=1e-6, err_msg=key)


def test_the_warm_up_leaves_no_mark_on_batch_statistics(graphs):
    captured, eager = torch.nn.BatchNorm1d(2), torch.nn.BatchNorm1d(2)
    program = GraphEngine().compile(captured, trains=captured)
    for rows in (ROWS, ROWS**2):
        program(rows), eager(torch.tensor(rows))
    assert program.path == "a CUDA graph"
    torch.testing.assert_close(captured.state_dict(), eager.state_dict())


def test_arguments_of_any_kind_and_results_that_are_the_callers_own(graphs):
    program = GraphEngine().compile(lambda rows, mask, scale, picks: (rows[picks] * mask * scale, picks.sum()))
    for rows in (ROWS, torch.tensor(ROWS)):
        first = program(rows, np.array([True]), 2.0, picks=np.array([2]))
        second = program(rows + 1, np.array([True]), 3.0, picks=np.array([0]))
        assert type(first[0]) is type(rows)
        assert (first[0].tolist(), first[1], second[0].tolist(), second[1]) == ([[8, 10]], 2, [[3, 6]], 0)


def test_one_argument_may_be_changed_in_place_while_autograd_holds_another(graphs):
    weight = torch.nn.Parameter(torch.tensor(2.0))

    def gradient(first, second):
        loss = (weight * first).sum()
        return torch.autograd.grad(loss + (weight * second.sub_(1)).sum(), weight)[0], loss

    program = GraphEngine().compile(gradient, trains=torch.nn.Identity())
    assert program(ROWS, ROWS) == (24, 30)
    assert program.path == "a CUDA graph"


def test_a_graph_keeps_what_it_reads_alive(graphs):
    outside = [torch.ones(2)]
    program, storage = GraphEngine().compile(lambda rows: rows * outside[0]), weakref.ref(outside[0].untyped_storage())
    program(ROWS)
    (variant,) = program._variants.values()
    captured = variant.run.__self__
    outside[0] = captured._replay = None  # the stand-in for the capture holds it too, as CUDA's does not
    gc.collect()
    assert storage() is not None


def test_auto_follows_the_environment_to_its_gpu(monkeypatch):
    env = SimpleNamespace(device=torch.device("cuda:1"))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [devices.resolved_for(name, env) for name in ("auto", "cpu")] == ["cuda:1", "cpu"]
    assert devices.resolved_for("auto", "CartPole-v1") == "auto"


def test_what_cannot_be_captured_runs_eagerly_and_says_why(graphs, monkeypatch):
    branching = GraphEngine().compile(lambda rows: rows if rows.sum() > 0 else -rows)
    assert branching(ROWS).tolist() == branching(-ROWS).tolist() == ROWS.tolist()
    assert branching.path.startswith("eager: Python reads a tensor's value")

    def refuse(function, device):
        raise RuntimeError("operation not permitted when stream is capturing")

    monkeypatch.setattr(graph, "_capture", refuse)
    total = torch.zeros(())
    program = GraphEngine().compile(total.add_)
    assert [program(1.0), program(2.0)] == [1, 3]
    assert program.path == "eager: CUDA could not capture it: operation not permitted when stream is capturing"


@pytest.mark.parametrize(
    ("cls", "settings", "wants_gpu"),
    [
        (PPO, {}, False),
        (PPO, {"batch_size": 512, "policy_kwargs": {"net_arch": [256, 256]}}, True),
        (A2C, {}, False),
        (DQN, {}, False),
        (SAC, {}, True),
        (TD3, {"policy_kwargs": {"net_arch": [64, 64]}}, False),
        (AdamES, {}, False),
        (AdamES, {"population_size": 1000}, True),
    ],
)
def test_auto_takes_a_gpu_by_the_size_of_the_work(cls, settings, wants_gpu, monkeypatch):
    model = cls("MlpPolicy", "CartPole-v1" if cls is DQN else "Pendulum-v1", device="cpu", **settings)
    for is_there in (False, True):
        monkeypatch.setattr(torch.cuda, "is_available", lambda is_there=is_there: is_there)
        assert (devices.better_device(model) is not None) == (is_there and wants_gpu)


def test_a_seed_gives_the_same_agent_when_auto_moves_it(monkeypatch):
    stayed = tiny("GA", device="cpu").learn(20)
    monkeypatch.setattr(building, "better_device", lambda model: torch.device("cpu"))
    assert np.array_equal(tiny("GA").learn(20).members, stayed.members)
