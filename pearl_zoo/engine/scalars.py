"""Operators on one number or one short row, in plain Python: it is done before a NumPy call has started.

Optimisers keep many single numbers, and acting in one environment makes one row. Operands are memoryviews.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

# Rounding their float64 results to float32 gives what NumPy does.
_OPERATORS: dict[np.ufunc, Callable[..., float]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.negative: operator.neg,
    np.sqrt: math.sqrt,
    np.power: math.pow,
}


def elementwise(ufunc: np.ufunc, operands: list[np.ndarray], out: np.ndarray) -> Callable[[], None] | None:
    """Return a call that does `ufunc(*operands, out)`, if these are single floats."""
    if out.size != 1 or out.dtype.kind != "f" or ufunc not in _OPERATORS:
        return None
    function, target, first, last = _OPERATORS[ufunc], flat(out), flat(operands[0]), flat(operands[-1])
    is_unary = len(operands) == 1

    def call() -> None:
        try:
            target[0] = function(first[0]) if is_unary else function(first[0], last[0])
        except (ArithmeticError, ValueError):  # where NumPy gives infinity or NaN
            ufunc(*operands, out)

    return call


def is_one_short_row(array: np.ndarray, axis: int) -> bool:
    return array.ndim > 0 and array.flags.c_contiguous and 0 < array.size == array.shape[axis] <= 16


def flat(array: np.ndarray) -> Any:
    return array.reshape(-1).data


def gather(x: Any, index: Any, out: Any) -> None:
    out[0] = x[index[0]]


def log_softmax(x: Any, out: Any) -> None:
    top = max(x)
    log_total = math.log(sum([math.exp(value - top) for value in x]))
    for at, value in enumerate(x):
        out[at] = value - top - log_total
