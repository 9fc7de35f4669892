"""The ways to run a traced function, and which device gets which."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import torch

from pearl_zoo.engine.graph import Graph, warm_up
from pearl_zoo.engine.native.jit import current_jit
from pearl_zoo.engine.native.plan import Plan
from pearl_zoo.engine.trace import Trace, UntraceableError, record

# Beyond these the overhead no longer counts, and the buffers would.
MAX_ROWS, MAX_VALUES = 8192, 2**22


class Executable(Protocol):
    """A function made ready for arguments of one kind. It is not reentrant."""

    @property
    def path(self) -> str:
        """How it runs, in words."""

    def __call__(self, values: Sequence[Any]) -> Any:
        """Run on the caller's arrays and floats, and return results that are the caller's own."""

    def scan(self, scanned: tuple[int, ...]) -> Callable[[Sequence[Any], int], Any] | None:
        """Return what runs it on each of so many pieces of the arguments at these positions, if that is quicker."""


class ExecutionBackend(Protocol):
    """Turns a function and example arguments into an `Executable`, or raises `UntraceableError`."""

    takes_tensors: bool  # whether tensors suit it as well as arrays do
    is_native: bool  # whether it makes machine code for this processor
    rows_at_once: int  # how many rows of a long array are best handed to one call

    def refusal(self, values: Sequence[Any]) -> str | None:
        """Return why arguments like these must run eagerly, if they must."""

    def trace(self, function: Callable[[], Any]) -> Trace:
        """Run `function` once, undo what it wrote to tensors, and return its operators."""

    def build(
        self, trace: Trace, function: Callable[[Sequence[Any]], Any], arguments: Sequence[Any], values: Sequence[Any]
    ) -> Executable:
        """`trace` is that of `function(arguments)`, and `arguments` are the caller's `values` as tensors."""


class EagerBackend:
    """Leaves every call to plain PyTorch."""

    takes_tensors, is_native = True, False

    def __init__(self, reason: str, rows_at_once: int) -> None:
        self._reason = reason
        self.rows_at_once = rows_at_once

    def refusal(self, values: Sequence[Any]) -> str | None:
        return self._reason

    def trace(self, function: Callable[[], Any]) -> Trace:
        raise UntraceableError(self._reason)

    def build(
        self, trace: Trace, function: Callable[[Sequence[Any]], Any], arguments: Sequence[Any], values: Sequence[Any]
    ) -> Executable:
        raise UntraceableError(self._reason)


class CpuBackend:
    """Compiles a trace to native code."""

    takes_tensors, is_native = False, True
    rows_at_once = 256

    def refusal(self, values: Sequence[Any]) -> str | None:
        if any(isinstance(value, torch.Tensor) for value in values):
            return "an argument is a tensor, not an array"
        if any(isinstance(value, np.ndarray) and value.ndim and len(value) > MAX_ROWS for value in values):
            return f"an argument has over {MAX_ROWS} rows"
        return _size_refusal(values)

    def trace(self, function: Callable[[], Any]) -> Trace:
        return record(function, keeps_loops=True)

    def build(
        self, trace: Trace, function: Callable[[Sequence[Any]], Any], arguments: Sequence[Any], values: Sequence[Any]
    ) -> Executable:
        return Plan(trace, arguments)


class GraphBackend:
    """Captures a function as a CUDA graph."""

    takes_tensors, is_native = True, False
    rows_at_once = MAX_ROWS

    def __init__(self, device: torch.device) -> None:
        self._device = device

    def refusal(self, values: Sequence[Any]) -> str | None:
        return _size_refusal(values)

    def trace(self, function: Callable[[], Any]) -> Trace:
        return warm_up(function, self._device)

    def build(
        self, trace: Trace, function: Callable[[Sequence[Any]], Any], arguments: Sequence[Any], values: Sequence[Any]
    ) -> Executable:
        return Graph(function, arguments, values, self._device)


def backend_for(device: torch.device, *, eager: bool) -> ExecutionBackend:
    if eager:
        rows_at_once = CpuBackend.rows_at_once if device.type == "cpu" else MAX_ROWS
        return EagerBackend('engine="eager" was asked for', rows_at_once)
    if device.type == "cpu":
        try:
            current_jit()
        except (ImportError, OSError) as error:
            return EagerBackend(f"llvmlite, the compiler, is not available ({error})", CpuBackend.rows_at_once)
        return CpuBackend()
    if device.type == "cuda":
        return GraphBackend(device)
    return EagerBackend(f"the fast paths are for the CPU and CUDA, not for {device}", MAX_ROWS)


def _size_refusal(values: Sequence[Any]) -> str | None:
    is_large = any(math.prod(getattr(value, "shape", ())) > MAX_VALUES for value in values)
    return f"an argument holds over {MAX_VALUES} numbers" if is_large else None
