"""The back ends that run a traced function, and the choice of one for each device."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import torch

from pearl_zoo.engine.graph import Graph, warm_up
from pearl_zoo.engine.native.jit import current_jit
from pearl_zoo.engine.native.plan import Plan
from pearl_zoo.engine.trace import RandomSource, Trace, UntraceableError, record

# For larger arguments, PyTorch's overhead is negligible, and a compiled function's buffers would take much memory.
MAX_ROWS, MAX_VALUES = 8192, 2**22
Call = Callable[[Sequence[Any]], Any]  # a function of one list of arguments


class Executable(Protocol):
    """A function compiled for arguments of fixed shapes and types. It is not reentrant."""

    @property
    def path(self) -> str:
        """How it runs, in words."""

    def __call__(self, values: Sequence[Any]) -> Any:
        """Run on the caller's arrays and floats, and return results that share no memory with its buffers."""


class ExecutionBackend:
    """Turns a function and example arguments into an `Executable`. This base leaves every call to plain PyTorch."""

    is_native = False  # whether it makes machine code for this processor

    def __init__(self, device: torch.device, eager_reason: str | None = None) -> None:
        self._device, self._eager_reason = device, eager_reason
        self.rows_at_once = 256 if device.type == "cpu" else MAX_ROWS  # the chunk size for a long array

    def refusal(self, values: Sequence[Any]) -> str | None:
        """Return why arguments like these must run eagerly, if they must."""
        if self._eager_reason is None and any(math.prod(getattr(x, "shape", ())) > MAX_VALUES for x in values):
            return f"an argument has more than {MAX_VALUES:,} elements"
        return self._eager_reason

    def trace(self, function: Callable[[], Any]) -> Trace:
        """Run `function` once, undo what it wrote to tensors, and return its operators."""
        raise UntraceableError(self._eager_reason)

    def build(self, trace: Trace, function: Call, arguments: Sequence[Any], values: Sequence[Any]) -> Executable:
        """`trace` is that of `function(arguments)`, and `arguments` are the caller's `values` as tensors."""
        raise UntraceableError(self._eager_reason)


class CpuBackend(ExecutionBackend):
    """Compiles a trace to native code."""

    is_native = True

    def __init__(self, device: torch.device, draw_seed: Callable[[], int] | None = None) -> None:
        super().__init__(device)
        self._random = None if draw_seed is None else RandomSource(draw_seed)

    def refusal(self, values: Sequence[Any]) -> str | None:
        if any(isinstance(value, torch.Tensor) for value in values):
            return "an argument is a tensor, not an array"
        if any(isinstance(value, np.ndarray) and value.ndim and len(value) > MAX_ROWS for value in values):
            return f"an argument has more than {MAX_ROWS:,} rows"
        return super().refusal(values)

    def trace(self, function: Callable[[], Any]) -> Trace:
        # Only the functions that train, and so run with gradients, draw from the agent's random stream.
        trace = record(function, keeps_loops=True, random=self._random if torch.is_grad_enabled() else None)
        devices = {view.block.storage.device.type for node in trace.nodes for view in node.inputs}
        if not devices <= {"cpu", "meta"}:
            raise UntraceableError("it reads a tensor that is not on the CPU")
        return trace

    def build(self, trace: Trace, function: Call, arguments: Sequence[Any], values: Sequence[Any]) -> Executable:
        return Plan(trace, arguments)


class GraphBackend(ExecutionBackend):
    """Captures a function as a CUDA graph."""

    def trace(self, function: Callable[[], Any]) -> Trace:
        return warm_up(function, self._device)

    def build(self, trace: Trace, function: Call, arguments: Sequence[Any], values: Sequence[Any]) -> Executable:
        return Graph(function, arguments, values, self._device)


def backend_for(device: torch.device, *, eager: bool, draw_seed: Callable[[], int] | None = None) -> ExecutionBackend:
    if eager:
        return ExecutionBackend(device, 'engine="eager" was asked for')
    if device.type == "cpu":
        try:
            current_jit()
        except (ImportError, OSError) as error:
            return ExecutionBackend(device, f"llvmlite, the compiler, is not available ({error})")
        return CpuBackend(device, draw_seed)
    if device.type == "cuda":
        return GraphBackend(device)
    return ExecutionBackend(device, f"the engine supports only the CPU and CUDA, not {device}")
