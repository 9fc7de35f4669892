"""Reads a pickle as data. Nothing that it names is imported or called.

A pickle is a program for a stack machine. This module runs the instructions that build plain values, and records
those that would import or call something as `Pickled` objects. NumPy arrays are then rebuilt from their bytes.
"""

import pickletools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

_LITERAL = re.compile(r"(SHORT_)?(BIN)?(INT|LONG|FLOAT|STRING|UNICODE|BYTES|BYTEARRAY)\d?")
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}


@dataclass(eq=False, repr=False)
class Pickled:
    """A class or a function by its name, or the object that calling it with `arguments` would make."""

    name: str
    arguments: Any = ()
    state: Any = None


def parse(content: bytes) -> Any:
    """Return the pickle's value. Tuples and sets become lists, and a dict keeps only the keys that are text."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int | None, Any] = {}
    for opcode, argument, _ in pickletools.genops(content):
        name, items = opcode.name, []
        if pickletools.markobject in opcode.stack_before:
            start = marks.pop()
            items, stack[start:] = stack[start:], []
        elif count := {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "APPEND": 1, "SETITEM": 2, "POP": 1}.get(name):
            items, stack[-count:] = stack[-count:], []

        if _LITERAL.fullmatch(name) or name in _CONSTANTS:
            stack.append(_CONSTANTS.get(name, argument))
        elif name == "MARK":
            marks.append(len(stack))
        elif name.endswith(("TUPLE", "TUPLE1", "TUPLE2", "TUPLE3", "LIST", "SET")):
            stack.append(items)
        elif name == "EMPTY_DICT":
            stack.append({})
        elif name in ("APPEND", "APPENDS", "ADDITEMS"):
            if isinstance(stack[-1], list):
                stack[-1].extend(items)
        elif name in ("SETITEM", "SETITEMS"):
            if isinstance(stack[-1], dict):
                stack[-1].update(pair for pair in zip(items[::2], items[1::2], strict=True) if isinstance(pair[0], str))
        elif name == "MEMOIZE" or name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif name == "GLOBAL":
            stack.append(Pickled(str(argument).rpartition(" ")[2]))
        elif name == "STACK_GLOBAL":
            stack[-2:] = [Pickled(stack[-1])]
        elif name in ("REDUCE", "NEWOBJ", "NEWOBJ_EX"):
            start = -3 if name == "NEWOBJ_EX" else -2
            called, arguments = stack[start:][:2]
            stack[start:] = [{} if called.name == "OrderedDict" else Pickled(called.name, arguments)]
        elif name == "BUILD":
            state = stack.pop()
            if isinstance(stack[-1], Pickled):
                stack[-1].state = state
        elif name not in ("PROTO", "FRAME", "POP", "POP_MARK", "STOP"):
            raise ValueError(f"it uses the pickle instruction {name}")
    return stack[-1]


def numbers(value: Any) -> np.ndarray:
    """Return a parsed number, NumPy scalar or NumPy array as an array of floats."""
    if isinstance(value, int | float):
        return np.array(value, float)
    if value.name == "scalar":
        (dtype, data), shape, order = value.arguments, [], "C"
    elif value.name == "_frombuffer":
        data, dtype, shape, order = value.arguments
    else:
        _, shape, dtype, is_fortran, data = value.state
        order = "F" if is_fortran else "C"
    code = dtype.state[1] + dtype.arguments[0]
    if not (isinstance(code, str) and re.fullmatch(r"[<>|=][biuf]\d", code) and all(type(n) is int for n in shape)):
        raise ValueError("it has an array that does not hold numbers")
    return np.frombuffer(data, code).reshape(shape, order=order).astype(float)  # type: ignore[call-overload]
