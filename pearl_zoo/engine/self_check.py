"""On a Python or a torch newer than those that the tests run on, a small training run is compared with eager first."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pearl_zoo.engine.optimizer import Optimizer

NEWEST_PYTHON, NEWEST_TORCH = (3, 13), (2, 14)
Compile = Callable[[Callable[..., Any], nn.Module], Callable[..., Any]]  # of a function and the module that it trains


def untested_version() -> str | None:
    if sys.version_info[:2] > NEWEST_PYTHON:
        return "Python {}.{}".format(*sys.version_info)
    release = tuple(map(int, torch.__version__.split(".")[:2]))
    return f"torch {torch.__version__}" if release > NEWEST_TORCH else None


def agrees(fast: Compile, eager: Compile, device: torch.device) -> bool:
    """Whether both give the same losses, while the Python state that the loss reads changes in several ways."""
    return np.allclose(_losses(fast, device), _losses(eager, device), rtol=1e-3, atol=1e-5)


class _Regression(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.linspace(-1, 1, 12, dtype=torch.float32).reshape(3, 4))
        self.activation: nn.Module = nn.Tanh()
        self.scale, self.table = 1.0, {"offsets": [0.0]}

    def forward(self, rows: Tensor) -> Tensor:
        return self.activation(rows @ self.weight * self.scale + sum(self.table["offsets"]))


def _losses(compile_step: Compile, device: torch.device) -> list[float]:
    class Base(_Regression):
        shift = 0.0

    class Shifted(Base):
        def forward(self, rows: Tensor) -> Tensor:
            return super().forward(rows) + super().shift

    with torch.inference_mode(False):
        model, target = Shifted().to(device).eval(), [0.5]
        optimizer = Optimizer(model.parameters())

    def step(rows: Tensor) -> Tensor:
        outputs = model(rows)
        loss = (outputs - target[0]).square().mean() - outputs.log_softmax(1)[:, 0].mean()
        optimizer.minimize(loss, 0.01, 0.5)
        return loss

    changes: list[Callable[[], Any]] = [
        lambda: None,
        lambda: setattr(model, "scale", 2.0),
        lambda: model.table["offsets"].append(1.0),
        lambda: setattr(Base, "shift", 1.0),
        lambda: target.insert(0, -1.0),
    ]
    program, rows, losses = compile_step(step, model), np.sin(np.arange(24, dtype=np.float32)).reshape(8, 3), []
    for change in changes:
        change()
        losses += [program(rows), program(-rows)]
    return losses
