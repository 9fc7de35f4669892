"""Collects the NumPy calls of a plan, and has the steps that kernels are made of."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pearl_zoo.engine import scalars

Array = np.ndarray
Kernel = Callable[..., Any]
# From this many multiplications on, OpenBLAS wakes its threads. That gains little on such a product, and makes it
# thirty times slower when another program has one of the cores.
_THREADED_PRODUCT = 2**19
_signature = functools.cache(inspect.signature)


class NoKernelError(Exception):
    """The kernel does not cover this use of its operator."""


class Emitter:
    """Collects the calls of a plan."""

    def __init__(self) -> None:
        self.calls: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        self._scratch: dict[tuple[Any, ...], Array] = {}
        self._scratch_in_use = 0

    def add(self, kernel: Kernel, out: Array, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        """Emit one operator, or raise NoKernelError and emit nothing."""
        try:
            _signature(kernel).bind(self, out, *args, **kwargs)
        except TypeError:
            raise NoKernelError from None
        start, self._scratch_in_use = len(self.calls), 0
        try:
            kernel(self, out, *args, **kwargs)
        except NoKernelError:
            del self.calls[start:]
            raise

    def call(self, function: Callable[..., Any], *args: Any) -> None:
        self.calls.append((function, args))

    def scratch(self, shape: tuple[int, ...], dtype: Any) -> Array:
        """Return an array that is the current kernel's own."""
        self._scratch_in_use += 1
        key = (self._scratch_in_use, shape, np.dtype(dtype))
        if key not in self._scratch:
            self._scratch[key] = np.empty(shape, dtype)
        return self._scratch[key]

    def copy(self, out: Array, source: Any) -> Array:
        self.call(out.__setitem__, ..., source)
        return out

    def cast(self, value: Any, dtype: Any) -> Array:
        if not isinstance(value, np.ndarray):
            with np.errstate(over="ignore"):
                return np.array(value, dtype)
        return value if value.dtype == dtype else self.copy(self.scratch(value.shape, dtype), value)

    def contiguous(self, array: Array) -> Array:
        return array if array.flags.c_contiguous else self.copy(self.scratch(array.shape, array.dtype), array)

    def map(self, ufunc: np.ufunc, *operands: Any, out: Array | None = None, dtype: Any = None) -> Array:
        """Emit an elementwise call, computed in `dtype` (that of `out`, else that of the first operand)."""
        if out is None:
            shape = np.broadcast_shapes(*(np.shape(operand) for operand in operands))
            out = self.scratch(shape, operands[0].dtype)
        arrays = [_plainest(self.cast(operand, dtype or out.dtype), out) for operand in operands]
        if (in_python := scalars.elementwise(ufunc, arrays, out)) is not None:
            self.call(in_python)
        elif ufunc in (np.maximum, np.minimum):  # these two take `out` by keyword only
            self.call(functools.partial(ufunc, out=out), *arrays)
        else:
            self.call(ufunc, *arrays, out)
        return out

    def compare(self, ufunc: np.ufunc, left: Array, right: Any, out: Array | None = None) -> Array:
        out = self.scratch(left.shape, bool) if out is None else out
        return self.map(ufunc, left, right, out=out, dtype=np.result_type(left, right))

    def where(self, out: Array, condition: Array, chosen: Any, otherwise: Any) -> None:
        if otherwise is not out:
            self.copy(out, self.cast(otherwise, out.dtype))
        self.call(np.copyto, out, self.cast(chosen, out.dtype), "no", condition)

    def matmul(self, out: Array, left: Array, right: Array) -> None:
        rows, work = out.shape[-2], math.prod(out.shape[-2:]) * left.shape[-1]
        height = 8 * math.ceil(rows / (work // _THREADED_PRODUCT + 1) / 8)
        if work >= _THREADED_PRODUCT and height < rows:
            for part in (slice(start, start + height) for start in range(0, rows, height)):
                self.matmul(out[..., part, :], left[..., part, :], right)
        elif out.ndim == 2 and out.flags.c_contiguous and out.size <= 128 * 128 and left.flags.forc:
            self.call(left.dot, right, out)  # starts sooner than matmul, but clears `out` first
        elif left.shape[-1] == 1:
            self.map(np.multiply, left, right, out=out)  # matmul takes a slow path for outer products
        else:
            self.call(np.matmul, left, right, out)

    def total(self, out: Array, array: Array, axes: Sequence[int] | None, scale: float = 1.0) -> Array:
        """Emit a scaled sum. A product with a constant vector is several times faster than add.reduce."""
        summed = reduced_axes(array, axes)
        if out.dtype.kind != "f" or not out.flags.c_contiguous or array.size == 0:
            raise NoKernelError
        array = self.contiguous(self.cast(array, out.dtype))
        weights = np.full(math.prod(array.shape[axis] for axis in summed), scale, out.dtype)
        if summed == list(range(array.ndim - len(summed), array.ndim)):
            self.call(array.reshape(-1, len(weights)).dot, weights, out.reshape(-1))
        elif summed == list(range(len(summed))):
            self.call(weights.dot, array.reshape(len(weights), -1), out.reshape(-1))
        elif summed == list(range(summed[0], summed[-1] + 1)):
            stacked = array.reshape(math.prod(array.shape[: summed[0]]), len(weights), -1)
            self.call(np.matmul, weights, stacked, out.reshape(len(stacked), -1))
        else:
            raise NoKernelError
        return out

    def extreme(self, ufunc: np.ufunc, out: Array, array: Array, axes: Sequence[int] | None) -> Array:
        reduced = reduced_axes(array, axes)
        if len(reduced) == 1 and 2 <= array.shape[reduced[0]] <= 6 and array.size > 32:
            first, *others = np.moveaxis(array, reduced[0], 0)  # reduce is slow over short rows
            target = out.reshape(first.shape)
            for other in others:
                first = self.map(ufunc, first, other, out=target)
        else:
            self.call(ufunc.reduce, array, tuple(reduced), None, out, out.ndim == array.ndim)
        return out

    def kept(self, array: Array, axis: int) -> Array:
        """Return scratch space for a reduction of `array` that keeps `axis`."""
        shape = list(array.shape)
        shape[axis] = 1
        return self.scratch(tuple(shape), array.dtype)


def _plainest(operand: Array, out: Array) -> Array:
    """Shape an operand so that NumPy takes its loop without broadcasting, where the values allow."""
    if operand.size == out.size:
        return operand[(None,) * (out.ndim - operand.ndim) + (...,)] if operand.ndim < out.ndim else operand
    if operand.size == 1 or (operand.size and not any(operand.strides)):
        return operand[(0,) * operand.ndim + (...,)]
    return operand


def reduced_axes(array: Array, axes: Sequence[int] | None) -> list[int]:
    if array.ndim == 0:
        return []
    return sorted(axis % array.ndim for axis in axes) if axes else list(range(array.ndim))
