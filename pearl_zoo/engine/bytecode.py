"""Finds the look-ups in a function's bytecode, such as `self.settings.gamma` or `weights["entropy"]`."""

import dis
import functools
from collections import defaultdict
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple

# What each instruction is to us. Their names differ between versions of Python.
_KINDS = {
    **dict.fromkeys(("LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW", "LOAD_DEREF"), "local"),
    **dict.fromkeys(("LOAD_GLOBAL", "LOAD_NAME"), "global"),
    **dict.fromkeys(("LOAD_CONST", "LOAD_SMALL_INT"), "constant"),
    **dict.fromkeys(("LOAD_ATTR", "LOAD_METHOD"), "attribute"),
    **dict.fromkeys(("STORE_ATTR", "DELETE_ATTR"), "set attribute"),
    **dict.fromkeys(("STORE_GLOBAL", "DELETE_GLOBAL"), "set global"),
    **dict.fromkeys(("STORE_DEREF", "DELETE_DEREF"), "set nonlocal"),
    "BINARY_SUBSCR": "item",
}
_PADDING = ("EXTENDED_ARG", "NOP", "NOT_TAKEN", "PRECALL", "PUSH_NULL")
_REFLECTION = ("getattr", "hasattr", "setattr", "delattr", "vars")


class LookupStep(NamedTuple):
    kind: str  # "attribute", "item", or "get" for `.get(key)`
    key: Any
    is_variable: bool = False  # whether `key` names the local variable that holds the key
    is_called: bool = False


@dataclass
class Lookup:
    """A variable, and the attributes and items that are taken from it in a row."""

    scope: str  # "local", "global", "nonlocal", or "result" if it starts from what an expression gave
    root: str
    steps: list[LookupStep] = field(default_factory=list)
    assigns: bool = False  # whether its end is assigned to
    passed_to: str | None = None  # the global function that it is the first argument of

    def __str__(self) -> str:
        keys = [(step, step.key if step.is_variable else repr(step.key)) for step in self.steps]
        return self.root + "".join(f".{step.key}" if step.kind == "attribute" else f"[{key}]" for step, key in keys)


class _Instruction(NamedTuple):
    offset: int
    kind: str
    argument: Any
    loads_method: bool = False


@functools.lru_cache(maxsize=1024)
def lookups_in(code: CodeType) -> dict[int, list[Lookup]]:
    """Return the look-ups by the offset of the instruction at which each starts."""
    instructions = _instructions(code)
    found: dict[int, list[Lookup]] = defaultdict(list)
    at = 0
    while at < len(instructions):
        (offset, kind, argument, _), before = instructions[at], instructions[at - 1]
        if kind in ("local", "global"):
            lookup = Lookup(kind, argument, passed_to=before.argument if before.kind == "global" else None)
            at = _read_steps(lookup, instructions, at + 1)
        elif kind in ("attribute", "set attribute", "COPY") and before.kind != "SWAP":  # a swap ends `x.a += 1`
            lookup = Lookup("result", "(...)")
            at = max(_read_steps(lookup, instructions, at), at + 1)
        else:
            at += 1
            if kind != "set global" and not (kind == "set nonlocal" and argument in code.co_freevars):
                continue
            lookup = Lookup(kind.removeprefix("set "), argument, assigns=True)
        found[offset].append(lookup)
    return dict(found)


def _read_steps(lookup: Lookup, instructions: list[_Instruction], at: int) -> int:
    """Add the steps that start at `at` to the look-up, and return where they end."""
    while True:
        first, second = instructions[at : at + 2]
        if first.kind == "set attribute" or (first.kind, second.kind) == ("COPY", "attribute"):  # `x.a =`, `x.a +=`
            lookup.steps.append(LookupStep("attribute", (second if first.kind == "COPY" else first).argument))
            lookup.assigns = True
            return at + 1 + (first.kind == "COPY")
        if first.kind == "attribute" and first.argument == "get" and _is_key_argument(instructions, at + 1):
            lookup.steps.append(_step("get", second))
            return at + 1
        if first.kind == "attribute":
            lookup.steps.append(LookupStep("attribute", first.argument, is_called=first.loads_method))
            at += 1
        elif first.kind in ("constant", "local") and second.kind == "item":
            lookup.steps.append(_step("item", first))
            at += 2
        else:
            break
    if lookup.passed_to in _REFLECTION:
        is_named = _is_key_argument(instructions, at)
        lookup.steps.append(_step("attribute", first) if is_named else LookupStep("attribute", "__dict__"))
        lookup.assigns = lookup.passed_to in ("setattr", "delattr")
    return at


def _step(kind: str, key: _Instruction) -> LookupStep:
    return LookupStep(kind, key.argument, key.kind == "local")


def _is_key_argument(instructions: list[_Instruction], at: int) -> bool:
    """Whether a call's remaining arguments are a plain key, and perhaps a plain default."""
    kinds = ["plain" if each.kind in ("constant", "local") else each.kind for each in instructions[at : at + 3]]
    return kinds[:2] == ["plain", "CALL"] or kinds == ["plain", "plain", "CALL"]


def _instructions(code: CodeType) -> list[_Instruction]:
    """Return the instructions in one form for all versions of Python, with two blanks at the end."""
    found, offset = [], None
    for instruction in dis.get_instructions(code):
        name, argument = instruction.opname, instruction.argval
        offset = instruction.offset if offset is None else offset  # an instruction is reported at its prefix
        if instruction.is_jump_target:  # two expressions meet here, as in `(a or b).c`
            found.append(_Instruction(offset, "join", None))
        if name == "STORE_FAST_LOAD_FAST":  # the variable has its value only at the next instruction
            found += [_Instruction(offset, "STORE_FAST", None), _Instruction(offset + 2, "local", argument[1])]
        elif name.count("LOAD_FAST") == 2:
            found += [_Instruction(offset, "local", variable) for variable in argument]
        elif name not in _PADDING:
            is_item = name == "BINARY_OP" and instruction.argrepr == "[]"
            loads_method = name == "LOAD_METHOD" or (name == "LOAD_ATTR" and "NULL|self" in instruction.argrepr)
            found.append(_Instruction(offset, "item" if is_item else _KINDS.get(name, name), argument, loads_method))
        if name != "EXTENDED_ARG":
            offset = None
    return [*found, *[_Instruction(-1, "end", None)] * 2]
