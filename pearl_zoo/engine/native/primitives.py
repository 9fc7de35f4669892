"""The IR's arithmetic as LLVM instructions. None has a fast-math flag, so NaN spreads and results repeat."""

from collections.abc import Sequence
from functools import partial

import torch

from pearl_zoo.engine.compiler.expressions import Expr
from pearl_zoo.engine.compiler.functions import FUNCTIONS
from pearl_zoo.engine.native.assembly import Function, element_type, literal

_UNSIGNED = (torch.uint8, torch.bool)
# For floats, signed numbers and unsigned numbers.
_INSTRUCTIONS = {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "div": ("fdiv", "", ""),
    "and": ("", "and", "and"),
    "or": ("", "or", "or"),
    "xor": ("", "xor", "xor"),
    "shl": ("", "shl", "shl"),
    "shr": ("", "ashr", "lshr"),
    "eq": ("fcmp oeq", "icmp eq", "icmp eq"),
    "ne": ("fcmp une", "icmp ne", "icmp ne"),
    "lt": ("fcmp olt", "icmp slt", "icmp ult"),
    "le": ("fcmp ole", "icmp sle", "icmp ule"),
}
_INTRINSICS = {
    **{name: name for name in ("sqrt", "floor", "ceil", "trunc", "copysign")},
    "abs": "fabs",
    "fma": "fmuladd",
    "round": "rint",
}


def emit(f: Function, op: str, result: torch.dtype, args: Sequence[str], dtype: torch.dtype) -> str:
    """Return the value of a primitive whose last argument has the type `dtype`."""
    element, is_float = element_type(dtype), dtype.is_floating_point
    kind = f.vector(element)
    if op in _INSTRUCTIONS:
        return f.value(f"{_INSTRUCTIONS[op][0 if is_float else 1 + (dtype in _UNSIGNED)]} {kind} {args[0]}, {args[1]}")
    if op == "where":
        return f.value(f"select {f.vector('i1')} {args[0]}, {kind} {args[1]}, {kind} {args[2]}")
    if op == "cast":
        return _cast(f, args[0], dtype, result)
    if op == "bitcast":
        return f.value(f"bitcast {kind} {args[0]} to {f.vector(element_type(result))}")
    if op == "neg":
        return f.value(f"fneg {kind} {args[0]}" if is_float else f"sub {kind} zeroinitializer, {args[0]}")
    if op in _INTRINSICS and is_float:
        return f.call(kind, f"llvm.{_INTRINSICS[op]}.{f.suffix(element)}", *((kind, arg) for arg in args))
    names = {Expr("value", dtype): arg for arg in args}
    formula = _formula(op, list(names))
    return _from_the_c_library(f, op, args, dtype) if formula is None else formula.written(partial(_write, f), names)


def _formula(op: str, args: list[Expr]) -> Expr | None:
    x, y = args[0], args[-1]
    if op in ("max", "min"):
        best = Expr("where", x.dtype, (x > y if op == "max" else x < y, x, y))  # one instruction on most processors
        return Expr("where", x.dtype, (x.is_nan(), x, best)) if x.dtype.is_floating_point else best
    if op == "abs":
        return x.apply("max", -x)
    return FUNCTIONS[op](x) if op in FUNCTIONS and x.dtype == torch.float32 else None


def _write(f: Function, expr: Expr, args: list[str]) -> str:
    return emit(f, expr.op, expr.dtype, args, expr.args[-1].dtype) if args else literal(expr.detail, expr.dtype)


def _from_the_c_library(f: Function, op: str, args: Sequence[str], dtype: torch.dtype) -> str:
    element, result = element_type(dtype), "poison"
    for lane in range(f.lanes):
        scalars = [(element, f.lane(element, arg, lane)) for arg in args]
        value = f.call(element, f"{op}f" if dtype == torch.float32 else op, *scalars)
        result = f.value(f"insertelement {f.vector(element)} {result}, {element} {value}, i32 {lane}")
    return result


def _cast(f: Function, value: str, source: torch.dtype, target: torch.dtype) -> str:
    old, new = f.vector(element_type(source)), f.vector(element_type(target))
    if target == torch.bool:
        return emit(f, "ne", target, [value, "zeroinitializer"], source)
    if source.is_floating_point and not target.is_floating_point:
        if target.itemsize == 1:
            return _cast(f, _cast(f, value, source, torch.int64), torch.int64, target)
        return f.value(f"freeze {new} {f.value(f'fptosi {old} {value} to {new}')}")  # a NaN gives some number
    if source.is_floating_point:
        verb = "fpext" if target.itemsize > source.itemsize else "fptrunc"
    elif target.is_floating_point:
        verb = "uitofp" if source in _UNSIGNED else "sitofp"
    elif target.itemsize > source.itemsize or source == torch.bool:
        verb = "zext" if source in _UNSIGNED else "sext"
    else:
        verb = "bitcast" if old == new else "trunc"
    return f.value(f"{verb} {old} {value} to {new}")
