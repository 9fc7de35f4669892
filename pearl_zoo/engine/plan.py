"""Turns a trace into a flat list of calls on buffers that are allocated once."""

import contextvars
import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from pearl_zoo.engine.emitter import Emitter, NoKernelError
from pearl_zoo.engine.kernels import KERNELS
from pearl_zoo.engine.passes import shared_buffers, simplified
from pearl_zoo.engine.trace import Node, Trace, View, WeightWatch, map_views, tensors_in

# From this many multiplications in one product on, arithmetic outweighs overhead. A plan with such a product
# leaves its large arrays to torch, whose kernels are fused and use its threads. Other plans stay on one thread.
_LARGE_PRODUCT = 2**21
_THIN_PRODUCT = 2**19
_LARGE_ARRAY = 2**14
_PRODUCTS = ("mm", "bmm", "addmm", "baddbmm")
_ELEMENTWISE = ("add", "sub", "mul", "div", "tanh", "lerp", "addcmul")
_THREADED: dict[str, Callable[..., Any]] = {
    **{name: getattr(torch, name) for name in (*_PRODUCTS, *_ELEMENTWISE)},
    "relu": lambda x, out: torch.clamp_min(x, 0, out=out),
    "tanh_backward": lambda *args, out: torch.ops.aten.tanh_backward.grad_input(*args, grad_input=out),
    "threshold_backward": lambda *args, out: torch.ops.aten.threshold_backward.grad_input(*args, grad_input=out),
}


class Plan:
    """A trace made ready to run again and again. It serves one call at a time."""

    def __init__(self, trace: Trace, arguments: Sequence[Any]) -> None:
        """`arguments` are what the traced function was called with."""
        trace = simplified(trace)
        self._homes = shared_buffers(trace)
        self._is_large = any(_multiplications(node) >= _LARGE_PRODUCT for node in trace.nodes)
        self._borrowed: set[str] = set()
        emitter = Emitter()
        for node in trace.nodes:
            self._emit(node, emitter)
        self._calls = emitter.calls
        self._inputs = [(at, x.detach().numpy()) for at, x in enumerate(arguments) if isinstance(x, torch.Tensor)]
        self._read_result = _result_reader(map_views(self._array, trace.result))
        self.is_stale = WeightWatch(trace).has_changed
        # As in torch, an overflow shows in the values. A context of our own sets that once, not in each call.
        self._context = contextvars.Context()
        self._context.run(np.seterr, all="ignore")

    def __len__(self) -> int:
        return len(self._calls)

    def __call__(self, values: Sequence[Any]) -> Any:
        for position, buffer in self._inputs:
            buffer[...] = values[position]
        self._context.run(self._run)
        return self._read_result()

    @property
    def path(self) -> str:
        threads = ", with large arrays on torch's threads" if self._is_large else ""
        return f"replay{threads}" + (f", with torch's {', '.join(sorted(self._borrowed))}" if self._borrowed else "")

    def _run(self) -> None:
        for function, args in self._calls:
            function(*args)

    def _tensor(self, view: View) -> torch.Tensor:
        storage = self._homes.get(view.block, view.block).storage
        return torch.empty(0, dtype=view.dtype).set_(storage, view.offset, view.shape, view.strides)

    def _array(self, view: View) -> np.ndarray:
        return self._tensor(view).numpy()

    def _emit(self, node: Node, emitter: Emitter) -> None:
        name = node.name.removesuffix("_")
        if len(node.outputs) == 1 and "out" not in node.kwargs:
            out = node.outputs[0]
            if self._is_large and name in _THREADED and _is_worth_threads(node):
                args, kwargs = map_views(self._tensor, (node.args, node.kwargs))
                return emitter.call(functools.partial(_THREADED[name], out=self._tensor(out), **kwargs), *args)
            if name in KERNELS:
                args, kwargs = map_views(self._array, (node.args, node.kwargs))
                try:
                    return emitter.add(KERNELS[name], self._array(out), args, kwargs)
                except NoKernelError:
                    pass
        self._borrowed.add(node.name)
        return emitter.call(self._torch_call(node))

    def _torch_call(self, node: Node) -> Callable[[], None]:
        """Borrow torch's own operator, on the same memory, where NumPy has no kernel."""
        args, kwargs = map_views(self._tensor, (node.args, node.kwargs))
        operator, outputs = node.operator, [] if node.in_place else [self._tensor(v) for v in node.outputs]

        def call() -> None:
            for output, value in zip(outputs, tensors_in(operator(*args, **kwargs)), strict=False):
                output.copy_(value)

        return call


def _multiplications(node: Node) -> int:
    """Return the work in one matrix product of a node, or 0 if it is no product."""
    if node.name.removesuffix("_") not in _PRODUCTS:
        return 0
    left, right = node.args[-2:]
    return left.shape[-2] * left.shape[-1] * right.shape[-1]


def _is_worth_threads(node: Node) -> bool:
    if 0 < _multiplications(node) < _THIN_PRODUCT:  # NumPy is faster at those that reduce an array to a few columns
        return node.outputs[0].size >= _LARGE_ARRAY
    return isinstance(node.args[0], View) and any(view.size >= _LARGE_ARRAY for view in (*node.inputs, *node.outputs))


def _result_reader(result: Any) -> Callable[[], Any]:
    """Return a function that copies the arrays of a result, and gives its scalars as Python numbers."""
    if isinstance(result, dict):
        named = {name: _result_reader(part) for name, part in result.items()}.items()
        return lambda: {name: read() for name, read in named}
    if isinstance(result, tuple):
        readers = [_result_reader(part) for part in result]
        return lambda: tuple([read() for read in readers])
    if result is None:
        return lambda: None
    return result.copy if result.ndim else result.item
