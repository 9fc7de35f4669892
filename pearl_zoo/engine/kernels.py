"""Torch's operators as NumPy calls that allocate nothing.

A kernel takes an emitter, the output array and the operator's own arguments. It runs once, when the plan is
made, and emits the calls for every replay; so casts of constants, reshapes and index arithmetic cost nothing
later. The output overlaps no input, except that it is the first one for an in-place operator, and may be
one that `passes` lists as safe to overwrite.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from pearl_zoo.engine import scalars
from pearl_zoo.engine.emitter import Array, Emitter, Kernel, NoKernelError, reduced_axes

KERNELS: dict[str, Kernel] = {}
_TORCH_GRAIN = 2**15  # up to this many elements, an operator of torch stays on one thread
_TANH_IS_SLOW = torch.backends.cpu.get_cpu_capability() == "AVX2"


def _kernel(*names: str) -> Callable[[Kernel], Kernel]:
    def register(kernel: Kernel) -> Kernel:
        KERNELS.update(dict.fromkeys(names, kernel))
        return kernel

    return register


def _unary(ufunc: np.ufunc) -> Kernel:
    return lambda emit, out, x: emit.map(ufunc, x, out=out)


def _binary(ufunc: np.ufunc) -> Kernel:
    return lambda emit, out, x, y: emit.map(ufunc, x, y, out=out)


def _comparison(ufunc: np.ufunc) -> Kernel:
    return lambda emit, out, x, y: emit.compare(ufunc, x, y, out)


for _name in ("abs", "exp", "expm1", "log", "log1p", "reciprocal", "sign", "sqrt"):
    KERNELS[_name] = _unary(getattr(np, _name))
KERNELS.update(
    neg=_unary(np.negative),
    sgn=_unary(np.sign),
    atanh=_unary(np.arctanh),
    bitwise_not=_unary(np.invert),
    div=_binary(np.divide),
    maximum=_binary(np.maximum),
    minimum=_binary(np.minimum),
    clamp_min=_binary(np.maximum),
    clamp_max=_binary(np.minimum),
    logical_and=_binary(np.logical_and),
    bitwise_and=_binary(np.bitwise_and),
    bitwise_or=_binary(np.bitwise_or),
    eq=_comparison(np.equal),
    ne=_comparison(np.not_equal),
    lt=_comparison(np.less),
    le=_comparison(np.less_equal),
    gt=_comparison(np.greater),
    ge=_comparison(np.greater_equal),
)


# Copies and layout


@_kernel("clone", "_to_copy")
def _clone(emit: Emitter, out: Array, x: Array, **_layout: Any) -> None:
    emit.copy(out, x)


@_kernel("copy")
def _copy(emit: Emitter, out: Array, _old: Array, source: Array, non_blocking: bool = False) -> None:
    emit.copy(out, source)


@_kernel("zeros", "zeros_like", "new_zeros", "zero")
def _zeros(emit: Emitter, out: Array, *_shape: Any, **_layout: Any) -> None:
    emit.call(out.fill, 0)


@_kernel("cat")
def _cat(emit: Emitter, out: Array, parts: list[Array], dim: int = 0) -> None:
    if out.size:
        emit.call(np.concatenate, [part for part in parts if part.size], dim, out)


@_kernel("stack")
def _stack(emit: Emitter, out: Array, parts: list[Array], dim: int = 0) -> None:
    emit.call(np.concatenate, [np.expand_dims(part, dim) for part in parts], dim, out)


@_kernel("select_backward")
def _select_backward(emit: Emitter, out: Array, grad: Array, _sizes: Any, dim: int, index: int) -> None:
    emit.call(out.fill, 0)
    emit.copy(np.moveaxis(out, dim, 0)[index, ...], grad)


@_kernel("slice_backward")
def _slice_backward(emit: Emitter, out: Array, grad: Array, _sizes: Any, dim: int, *span: int) -> None:
    emit.call(out.fill, 0)
    emit.copy(out[(slice(None),) * (dim % out.ndim) + (slice(*span),)], grad)


def _flat_positions(emit: Emitter, array: Array, dim: int, index: Array) -> Array:
    if not (array.ndim and array.size) or dim % array.ndim != array.ndim - 1 or index.shape[:-1] != array.shape[:-1]:
        raise NoKernelError
    row_starts = np.arange(0, array.size, array.shape[-1]).reshape(*array.shape[:-1], 1)
    return emit.map(np.add, index, row_starts)


@_kernel("gather")
def _gather(emit: Emitter, out: Array, x: Array, dim: int, index: Array) -> None:
    if index.size == 1 and scalars.is_one_short_row(x, dim):
        emit.call(scalars.gather, *map(scalars.flat, (x, index, out)))
    else:
        emit.call(emit.contiguous(x).take, _flat_positions(emit, x, dim, index), None, out)


@_kernel("scatter_add")
def _scatter_add(emit: Emitter, out: Array, x: Array, dim: int, index: Array, source: Array) -> None:
    if not out.flags.c_contiguous or source.shape != index.shape:
        raise NoKernelError
    positions = _flat_positions(emit, x, dim, index).reshape(-1)
    emit.call(np.add.at, emit.copy(out, x).reshape(-1), positions, emit.contiguous(source).reshape(-1))


# Arithmetic


def _scaled(emit: Emitter, value: Any, factor: float, dtype: Any) -> Any:
    if factor == 1 or not isinstance(value, np.ndarray):
        return value if factor == 1 else value * factor
    return emit.map(np.multiply, emit.cast(value, dtype), factor)


@_kernel("add")
def _add(emit: Emitter, out: Array, x: Array, y: Any, alpha: float = 1) -> None:
    emit.map(np.add, x, _scaled(emit, y, alpha, out.dtype), out=out)


@_kernel("sub")
def _sub(emit: Emitter, out: Array, x: Array, y: Any, alpha: float = 1) -> None:
    emit.map(np.subtract, x, _scaled(emit, y, alpha, out.dtype), out=out)


@_kernel("rsub")
def _rsub(emit: Emitter, out: Array, x: Array, y: Any, alpha: float = 1) -> None:
    _sub(emit, out, y, x, alpha)


@_kernel("mul")
def _mul(emit: Emitter, out: Array, x: Array, y: Any) -> None:
    if not isinstance(y, np.ndarray) and y == 1:  # vmap scales each bias so
        emit.copy(out, x)
    else:
        emit.map(np.multiply, x, y, out=out)


@_kernel("addcmul")
def _addcmul(emit: Emitter, out: Array, x: Array, y: Array, z: Array, value: float = 1) -> None:
    product = emit.map(np.multiply, emit.cast(y, out.dtype), z)
    if value != 1:
        emit.map(np.multiply, product, value, out=product)
    emit.map(np.add, x, product, out=out)


@_kernel("lerp")
def _lerp(emit: Emitter, out: Array, start: Array, end: Array, weight: Any) -> None:
    step = emit.map(np.subtract, end, start, out=emit.scratch(out.shape, out.dtype))
    emit.map(np.add, start, emit.map(np.multiply, step, weight, out=step), out=out)


@_kernel("pow")
def _pow(emit: Emitter, out: Array, base: Any, exponent: Any) -> None:
    if isinstance(exponent, np.ndarray) or exponent not in (1, 2):
        emit.map(np.power, base, exponent, out=out)
    elif exponent == 2:
        emit.map(np.square, base, out=out)
    else:
        emit.copy(out, base)


@_kernel("clamp")
def _clamp(emit: Emitter, out: Array, x: Array, low: Any = None, high: Any = None) -> None:
    if low is not None:
        x = emit.map(np.maximum, x, low, out=out)
    if high is not None:
        emit.map(np.minimum, x, high, out=out)


@_kernel("hardtanh")
def _hardtanh(emit: Emitter, out: Array, x: Array, low: float = -1, high: float = 1) -> None:
    _clamp(emit, out, x, low, high)


@_kernel("where")
def _where(emit: Emitter, out: Array, condition: Array, chosen: Array, otherwise: Array) -> None:
    emit.where(out, condition, chosen, otherwise)


@_kernel("masked_fill")
def _masked_fill(emit: Emitter, out: Array, x: Array, mask: Array, value: Any) -> None:
    emit.where(out, mask, value, out if np.shares_memory(out, x) else x)


@_kernel("mm", "bmm")
def _mm(emit: Emitter, out: Array, left: Array, right: Array) -> None:
    emit.matmul(out, left, right)


@_kernel("addmm", "baddbmm")
def _addmm(emit: Emitter, out: Array, bias: Array, left: Array, right: Array) -> None:
    if np.shares_memory(out, bias):
        raise NoKernelError
    emit.matmul(out, left, right)
    emit.map(np.add, out, bias, out=out)


# Activations


@_kernel("relu")
def _relu(emit: Emitter, out: Array, x: Array) -> None:
    # Against a scalar, maximum is not vectorised.
    emit.map(np.maximum, x, np.zeros_like(out), out=out)


@_kernel("tanh")
def _tanh(emit: Emitter, out: Array, x: Array) -> None:
    if not (_TANH_IS_SLOW and out.size >= 4096 and out.dtype == np.float32 and out.flags.c_contiguous):
        emit.map(np.tanh, x, out=out)
        return
    # With AVX2, 2 * sigmoid(2x) - 1 takes half the time of NumPy's tanh or torch's. It is within 2e-7.
    emit.map(np.add, x, x, out=out)
    for part in torch.from_numpy(out).view(-1).split(_TORCH_GRAIN):
        emit.call(part.sigmoid_)
    emit.map(np.subtract, emit.map(np.add, out, out, out=out), 1, out=out)


def _gate(emit: Emitter, out: Array, grad: Array, passes: Array) -> None:
    """Emit `where(passes, grad, 0)` as a product of bit patterns: among floats, infinity times 0 is not 0."""
    bits = out.view(f"i{out.itemsize}")
    emit.map(np.multiply, emit.cast(grad, out.dtype).view(bits.dtype), emit.copy(bits, passes), out=bits)


@_kernel("threshold_backward")
def _threshold_backward(emit: Emitter, out: Array, grad: Array, x: Array, threshold: float) -> None:
    _gate(emit, out, grad, emit.compare(np.greater, x, threshold))


@_kernel("tanh_backward")
def _tanh_backward(emit: Emitter, out: Array, grad: Array, y: Array) -> None:
    emit.map(np.subtract, 1, emit.map(np.square, y, out=out), out=out)
    emit.map(np.multiply, grad, out, out=out)


@_kernel("hardtanh_backward")
def _hardtanh_backward(emit: Emitter, out: Array, grad: Array, x: Array, low: float, high: float) -> None:
    inside = emit.map(np.logical_and, emit.compare(np.greater, x, low), emit.compare(np.less, x, high))
    _gate(emit, out, grad, inside)


@_kernel("sigmoid")
def _sigmoid(emit: Emitter, out: Array, x: Array) -> None:
    emit.map(np.exp, emit.map(np.negative, x, out=out), out=out)
    emit.map(np.reciprocal, emit.map(np.add, out, 1, out=out), out=out)


@_kernel("softplus")
def _softplus(emit: Emitter, out: Array, x: Array) -> None:
    emit.map(np.logaddexp, x, 0, out=out)


@_kernel("softplus_backward")
def _softplus_backward(emit: Emitter, out: Array, grad: Array, x: Array, beta: float, threshold: float) -> None:
    if (beta, threshold) != (1, 20):
        raise NoKernelError
    _sigmoid(emit, out, x)
    emit.map(np.multiply, grad, out, out=out)


@_kernel("_log_softmax")
def _log_softmax(emit: Emitter, out: Array, x: Array, dim: int, _half_to_float: bool) -> None:
    if scalars.is_one_short_row(x, dim):
        emit.call(scalars.log_softmax, scalars.flat(x), scalars.flat(out))
        return
    emit.map(np.subtract, x, emit.extreme(np.maximum, emit.kept(x, dim), x, [dim]), out=out)
    total = emit.total(emit.kept(x, dim), emit.map(np.exp, out), [dim])
    emit.map(np.subtract, out, emit.map(np.log, total, out=total), out=out)


@_kernel("_log_softmax_backward_data")
def _log_softmax_backward(emit: Emitter, out: Array, grad: Array, y: Array, dim: int, _dtype: Any) -> None:
    emit.map(np.multiply, emit.map(np.exp, y), emit.total(emit.kept(y, dim), grad, [dim]), out=out)
    emit.map(np.subtract, grad, out, out=out)


# Reductions


@_kernel("sum")
def _sum(emit: Emitter, out: Array, x: Array, dims: Any = None, keepdim: bool = False) -> None:
    if out.dtype.kind == "i":
        emit.call(np.add.reduce, x, tuple(reduced_axes(x, dims)), out.dtype, out, keepdim)
    else:
        emit.total(out, x, dims)


@_kernel("mean")
def _mean(emit: Emitter, out: Array, x: Array, dims: Any = None, keepdim: bool = False) -> None:
    emit.total(out, x, dims, scale=out.size / max(x.size, 1))


@_kernel("std")
def _std(emit: Emitter, out: Array, x: Array, dims: Any = None, correction: float | None = None) -> None:
    degrees_of_freedom = x.size - (1 if correction is None else correction)
    if out.ndim or degrees_of_freedom <= 0:
        raise NoKernelError
    deviations = emit.map(np.subtract, x, emit.total(emit.scratch((), x.dtype), x, None, 1 / x.size))
    emit.total(out, emit.map(np.square, deviations, out=deviations), None, 1 / degrees_of_freedom)
    emit.map(np.sqrt, out, out=out)


@_kernel("dot")
def _dot(emit: Emitter, out: Array, x: Array, y: Array) -> None:
    emit.call(x[None].dot, y, out.reshape(1))


@_kernel("amax")
def _amax(emit: Emitter, out: Array, x: Array, dims: Any = None, keepdim: bool = False) -> None:
    emit.extreme(np.maximum, out, x, dims)


@_kernel("amin")
def _amin(emit: Emitter, out: Array, x: Array, dims: Any = None, keepdim: bool = False) -> None:
    emit.extreme(np.minimum, out, x, dims)


@_kernel("argmax")
def _argmax(emit: Emitter, out: Array, x: Array, dim: int | None = None, keepdim: bool = False) -> None:
    if dim is None:
        raise NoKernelError
    emit.call(x.argmax, dim, out.squeeze(dim) if keepdim else out)
