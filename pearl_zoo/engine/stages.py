"""The stages of a `Schedule`, and the arrays through which they pass values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.engine.results import joined_results
from pearl_zoo.utils.arrays import beside, on_host


class Buffer:
    """An array at a fixed address, which one stage writes and a later one reads.

    `value` is a NumPy array on the CPU and a tensor elsewhere. Traced functions use `tensor`, the same memory.
    """

    tensor: Tensor

    def __init__(self, like: np.ndarray | Tensor) -> None:
        self.value: Any = like.numpy() if isinstance(like, Tensor) and like.is_cpu else like
        if isinstance(like, Tensor) or like.dtype.kind in "biuf":
            self.tensor = like if isinstance(like, Tensor) else torch.from_numpy(like)

    @classmethod
    def zeros(cls, shape: Sequence[int], dtype: Any, device: torch.device) -> "Buffer":
        array = np.zeros(shape, dtype)
        return cls(array if device.type == "cpu" else torch.as_tensor(array, device=device))

    def read(self) -> Any:
        return self.value

    def write(self, value: Any) -> None:
        _assign(self.value, ..., value)


class Stream:
    """An array that successive stages read or write one piece at a time. A piece is some rows, or one float."""

    array: Any
    piece_rows = position = 0

    def __init__(self, *, of_floats: bool = False) -> None:
        self.of_floats = of_floats

    def start(self, array: Any, n_pieces: int) -> None:
        """Begin at the first of so many equal pieces."""
        self.array, self.piece_rows, self.position = array, len(array) // n_pieces, 0
        vars(self).pop("address", None)

    @cached_property
    def address(self) -> int:
        return self.array.ctypes.data

    def first_piece(self) -> Any:
        return 0.0 if self.of_floats else self.array[: self.piece_rows]

    def read(self) -> Any:
        piece = self.array[self._next_rows()]
        return float(piece[0]) if self.of_floats else piece

    def write(self, value: Any) -> None:
        _assign(self.array, self._next_rows(), value)

    def _next_rows(self) -> slice:
        self.position += 1
        return slice((self.position - 1) * self.piece_rows, self.position * self.piece_rows)


class Results:
    """Collects what calls return. Scalars become arrays with an entry for each call."""

    def __init__(self) -> None:
        self.parts: list[Any] = []

    def take(self) -> Any:
        parts, self.parts = self.parts, []
        return joined_results(parts) if parts else None


class Compiled(Protocol):
    """What a schedule needs of a `Program`."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    def valid_variant(self, values: Sequence[Any], names: Any) -> Any: ...


@dataclass(eq=False)
class Call:
    """Calls a program. An argument is a `Buffer`, a `Stream`, or a value that stays the same throughout a run.

    `results` is a `Results`, or buffers in the form of what the program returns. A dict may leave some keys out.
    """

    program: Compiled
    args: Sequence[Any] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    results: Any = None

    @property
    def arguments(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]

    def run(self) -> None:
        result = self.program(*map(_read, self.args), **{name: _read(value) for name, value in self.kwargs.items()})
        if isinstance(self.results, Results):
            self.results.parts.append(result)
        else:
            values = by_key(result)
            for key, buffer in by_key(self.results).items():
                buffer.write(values[key])


@dataclass(eq=False)
class Copy:
    """Appends the contents of a buffer to a stream of the same dtype."""

    source: Buffer
    target: Stream

    def run(self) -> None:
        self.target.write(self.source.value)


@dataclass(eq=False)
class HostCall:
    """Calls a Python function, which works on buffers. With a `condition`, it is called only if that boolean is set."""

    function: Callable[[], None]
    condition: Buffer | None = None

    def run(self) -> None:
        if self.condition is None or self.condition.value:
            self.function()


Stage = Call | Copy | HostCall


def by_key(result: Any) -> dict[Any, Any]:
    """Return the parts of a program's result by name or position. A lone value has the key None."""
    if isinstance(result, dict | tuple):
        return result if isinstance(result, dict) else dict(enumerate(result))
    return {} if result is None else {None: result}


def _read(argument: Any) -> Any:
    return argument.read() if isinstance(argument, Buffer | Stream) else argument


def _assign(target: Any, rows: Any, value: Any) -> None:
    target[rows] = on_host(value) if isinstance(target, np.ndarray) else beside(value, target)
