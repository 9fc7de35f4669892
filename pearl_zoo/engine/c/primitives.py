"""The IR's arithmetic as C expressions. None has undefined behaviour for any value, and NaN spreads as in torch."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from pearl_zoo.engine.compiler.expressions import Expr
from pearl_zoo.engine.compiler.functions import FUNCTIONS
from pearl_zoo.engine.compiler.ir import number_of

TYPES = {
    torch.float32: "float",
    torch.float64: "double",
    torch.int64: "int64_t",
    torch.int32: "int32_t",
    torch.int8: "int8_t",
    torch.uint8: "unsigned char",
    torch.bool: "unsigned char",
}
_OPERATORS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "div": "/",
    "and": "&",
    "or": "|",
    "xor": "^",
    "shl": "<<",
    "shr": ">>",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
}
_MAY_OVERFLOW = ("add", "sub", "mul", "shl")
_LIBRARY_NAMES = {"abs": "fabs", "round": "rint"}
# The formulas of `FUNCTIONS` round by adding a large number, which reordered or extended-precision arithmetic undoes.
_IS_INEXACT = "defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST) || FLT_EVAL_METHOD == 2"


def literal(number: float, dtype: torch.dtype) -> str:
    if not dtype.is_floating_point:
        return "INT64_MIN" if number == -(2**63) else str(int(number))
    if not math.isfinite(number):
        name = "NAN" if math.isnan(number) else "INFINITY" if number > 0 else "-INFINITY"
        return name if dtype == torch.float32 else f"(double){name}"
    return f"{np.float32(number)!s}f" if dtype == torch.float32 else repr(number)


class Primitives:
    """Writes expressions, and collects in `helpers` the functions that they call, whose names start with `prefix`."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.helpers: dict[str, list[str]] = {}

    def expression(self, op: str, result: torch.dtype, args: Sequence[str], dtype: torch.dtype) -> str:
        """Return a primitive of variables, the last of which has the type `dtype`."""
        x, y, kind, is_float = args[0], args[-1], TYPES[result], dtype.is_floating_point
        if op in _OPERATORS:
            return _arithmetic(op, x, y, dtype)
        if op == "fma":
            return f"{x} * {args[1]} + {y}"
        if op == "neg":
            return f"-{x}" if is_float else _arithmetic("sub", "0", x, dtype)
        if op == "abs" and not is_float:
            return f"{x} > 0 ? {x} : {_arithmetic('sub', '0', x, dtype)}"
        if op in ("max", "min"):
            return f"{x} {'>' if op == 'max' else '<'} {y}{f' || {x} != {x}' * is_float} ? {x} : {y}"
        if op == "where":
            return f"{self._select()}({', '.join(args)})" if dtype == torch.float32 else f"{x} ? {args[1]} : {y}"
        if op == "check":  # the function cannot report an error, so it keeps the index inside its array
            return f"{x} < 0 ? 0 : {x} < {y} ? {x} : {y} - 1"
        if op == "cast":
            return _cast(x, dtype, result)
        if op == "bitcast":
            return f"{self._bitcast(dtype, result)}({x})"
        if op in FUNCTIONS and dtype == torch.float32:
            return f"{self._formula(op)}({x})"
        return f"{_LIBRARY_NAMES.get(op, op)}{'f' * (kind == 'float')}({', '.join(args)})"

    def _define(self, name: str, result: str, parameters: str, body: list[str]) -> str:
        name = f"{self._prefix}_{name}"
        lines = (line if line.startswith("#") else f"    {line}" for line in body)
        self.helpers.setdefault(name, [f"static inline {result} {name}({parameters}) {{", *lines, "}"])
        return name

    def _bitcast(self, source: torch.dtype, target: torch.dtype) -> str:
        body = [f"{TYPES[target]} y;", "memcpy(&y, &x, sizeof y);", "return y;"]
        return self._define(
            "as_float" if target.is_floating_point else "as_bits", TYPES[target], f"{TYPES[source]} x", body
        )

    def _select(self) -> str:
        """Compilers turn `?:` on floats into branches, which keep a loop from being vectorised."""
        bits, number = self._bitcast(torch.float32, torch.int32), self._bitcast(torch.int32, torch.float32)
        body = ["const int32_t all = -(int32_t)condition;", f"return {number}(({bits}(x) & all) | ({bits}(y) & ~all));"]
        return self._define("select", "float", "int condition, float x, float y", body)

    def _formula(self, op: str) -> str:
        """Write the native back end's formula, which compilers vectorise, unlike a call to the C library."""
        lines, x = list[str](), Expr("value", torch.float32)

        def write(expr: Expr, args: list[str]) -> str:
            if not args:
                return literal(number_of(expr.detail, expr.dtype), expr.dtype)
            name, value = f"v{len(lines)}", self.expression(expr.op, expr.dtype, args, expr.args[-1].dtype)
            lines.append(f"const {TYPES[expr.dtype]} {name} = {value};")
            return name

        result = FUNCTIONS[op](x).written(write, {x: "x"})
        body = [f"#if {_IS_INEXACT}", f"return {op}f(x);", "#else", *lines, f"return {result};", "#endif"]
        return self._define(op, "float", "float x", body)


def _arithmetic(op: str, x: str, y: str, dtype: torch.dtype) -> str:
    if dtype == torch.bool and op in ("add", "sub"):
        op = "xor"
    if dtype.is_floating_point or op not in _MAY_OVERFLOW:
        return f"{x} {_OPERATORS[op]} {y}"
    unsigned = "uint64_t" if dtype == torch.int64 else "uint32_t"
    return f"({TYPES[dtype]})(({unsigned}){x} {_OPERATORS[op]} ({unsigned}){y})"


def _cast(x: str, source: torch.dtype, target: torch.dtype) -> str:
    if target == torch.bool:
        return f"{x} != 0"
    if source.is_floating_point and not target.is_floating_point:
        limit = literal(2.0**63, source)
        return f"({TYPES[target]})({x} > -{limit} && {x} < {limit} ? (int64_t){x} : 0)"
    return f"({TYPES[target]}){x}"
