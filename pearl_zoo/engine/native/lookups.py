"""Checks many items and lengths of Python's dicts and lists in one native call, several times as fast as Python."""

import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pearl_zoo.engine.native.assembly import Function
from pearl_zoo.engine.native.jit import current_jit

_WORDS = 4  # of a row: a function of CPython's, its two arguments, and the result to expect


class _Kernel(NamedTuple):
    def write(self, name: str) -> tuple[str, set[str]]:
        f = Function(1)

        def check(row: str) -> None:
            start = f.offset("%table", "i64", row, _WORDS)
            function, owner, key, wanted = (
                f.value(f"load ptr, ptr {f.offset(start, 'i64', at)}") for at in range(_WORDS)
            )
            f.stop_if(f.value(f"icmp ne ptr {f.value(f'call ptr {function}(ptr {owner}, ptr {key})')}, {wanted}"))

        f.loop("%rows", 1, check)
        f.do("ret ptr %table")
        return f.text(name, "ptr", "ptr %table, i64 %rows"), f.declarations


def item_row(owner: dict[Any, Any], key: Any, value: Any, *, is_missing: bool) -> list[int]:
    return [_address("PyDict_GetItem"), id(owner), id(key), 0 if is_missing else id(value)]


def length_row(owner: dict[Any, Any], length: int) -> list[int]:
    return [_address("PyDict_Size"), id(owner), 0, length]


class Lookups:
    """A table of calls and their expected results. The caller keeps the rows' objects alive."""

    def __init__(self, rows: Sequence[list[int]]) -> None:
        self.table = np.array(rows, np.uint64)
        # This kind of call keeps the GIL, which CPython's functions need.
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)
        self._run = prototype(*current_jit().addresses([_Kernel()]))

    def check_of(self, rows: int) -> Callable[[], Any]:
        """Return a function that is true while the first so many rows, at least one, give what is expected."""
        return functools.partial(self._run, self.table.ctypes.data, rows)


@functools.cache
def _address(name: str) -> int:
    return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0
