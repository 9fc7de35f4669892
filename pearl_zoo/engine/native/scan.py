"""Runs a plan many times in one native call, each time on the next piece of some of its arguments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from pearl_zoo.engine.compiler.expressions import assign, load
from pearl_zoo.engine.compiler.ir import Break, Loop, Statement, Transfer, allocate
from pearl_zoo.engine.native.chain import Chain
from pearl_zoo.engine.trace import Block, View, map_views


class Scan:
    def __init__(self, step: Chain, inputs: dict[int, torch.Tensor], result: Any, scanned: Sequence[int]) -> None:
        """`step` reads `inputs`, by their positions among the arguments, and leaves `result`."""
        self._buffers = {at: tensor.numpy() for at, tensor in inputs.items()}
        self._scanned, self._result = scanned, result
        self._outputs: list[View] = []
        map_views(self._outputs.append, result)
        self._dtypes = [view.tensor().numpy().dtype for view in self._outputs]

        cells, is_done = allocate([1 + len(scanned) + len(self._outputs)], torch.int64), allocate([], torch.bool)
        self._cells = cells.tensor().numpy()  # the steps that are left, and then the cursors
        left, *cursors = (View(cells.block, at, (), (), torch.int64) for at in range(cells.size))
        body: list[Statement] = [Transfer(_view_of(inputs[at]), cursors.pop(0), True) for at in scanned]
        body += step.statements
        for view in self._outputs:
            if not view.tensor().is_contiguous():
                view, scattered = allocate(view.shape, view.dtype), view
                body.append(assign(view, load(scattered)))
            body.append(Transfer(view, cursors.pop(0), False))
        body += [assign(left, load(left) - 1), assign(is_done, load(left) <= 0), Break(is_done)]
        self._chain = Chain([Loop(body)], step.jit)

    def __call__(self, values: Sequence[Any], count: int) -> Any:
        """The scanned values hold `count` pieces. The results are joined likewise, and scalars become arrays."""
        for at, buffer in self._buffers.items():
            if at not in self._scanned:
                buffer[...] = values[at]
        sources = [np.ascontiguousarray(values[at], self._buffers[at].dtype) for at in self._scanned]
        assert all(
            source.size == count * self._buffers[at].size for at, source in zip(self._scanned, sources, strict=True)
        )
        results = [
            np.empty((count * view.shape[0], *view.shape[1:]) if view.shape else count, dtype)
            for view, dtype in zip(self._outputs, self._dtypes, strict=True)
        ]
        self._cells[:] = [count, *[array.__array_interface__["data"][0] for array in (*sources, *results)]]
        self._chain.run()
        remaining = iter(results)
        return map_views(lambda _: next(remaining), self._result)


def _view_of(tensor: torch.Tensor) -> View:
    return View(Block(tensor.untyped_storage(), True), 0, tuple(tensor.shape), tensor.stride(), tensor.dtype)
