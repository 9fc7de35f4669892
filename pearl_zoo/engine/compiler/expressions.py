"""Formulas for one element, written with Python's operators, and the maps that compute them."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from pearl_zoo.engine.compiler.ir import REDUCTIONS, Access, Instruction, Map, Shape, bits_of
from pearl_zoo.engine.trace import View

_COMPARISONS = {"eq", "ne", "lt", "le"}
_FOR_WHOLE_NUMBERS = {"add", "sub", "mul", "neg", "abs", "max", "min", "and", "or", "xor", "shl", "shr", "check"}


class UnsupportedError(Exception):
    """The compiler has no code for this use of an operator, so torch runs it."""


class Expr:
    """A value at each point of a grid. Views broadcast as in torch, and numbers take the type of the other side."""

    __slots__ = ("args", "detail", "dtype", "op")

    def __init__(self, op: str, dtype: torch.dtype, args: tuple["Expr", ...] = (), detail: Any = None) -> None:
        self.op, self.dtype, self.args, self.detail = op, dtype, args, detail

    def apply(self, op: str, *others: "Operand") -> "Expr":
        """Return a primitive of the back end, such as "exp" or "max", of this value and the others."""
        args = (self, *map(self.like, others))
        if op in _COMPARISONS:
            return Expr(op, torch.bool, args)
        if not self.dtype.is_floating_point and op not in _FOR_WHOLE_NUMBERS:
            raise UnsupportedError
        return Expr(op, self.dtype, args)

    def like(self, other: "Operand") -> "Expr":
        return other.to(self.dtype) if isinstance(other, Expr) else constant(other, self.dtype)

    def to(self, dtype: torch.dtype) -> "Expr":
        return self if dtype == self.dtype else Expr("cast", dtype, (self,))

    def views(self) -> Iterator[View]:
        if self.op == "load":
            yield self.detail
        for arg in self.args:
            yield from arg.views()

    def written(self, write: Callable[["Expr", list[str]], str], names: dict["Expr", str]) -> str:
        """Call `write(expr, arguments)` once for each part that has no name yet. It returns the name of that part."""
        if self not in names:
            names[self] = write(self, [arg.written(write, names) for arg in self.args])
        return names[self]

    def __add__(self, other: "Operand") -> "Expr":
        return self.apply("add", other)

    def __sub__(self, other: "Operand") -> "Expr":
        return self.apply("sub", other)

    def __rsub__(self, other: float) -> "Expr":
        return self.like(other) - self

    def __mul__(self, other: "Operand") -> "Expr":
        return self if not isinstance(other, Expr) and other == 1 else self.apply("mul", other)

    def __truediv__(self, other: "Operand") -> "Expr":
        return self.apply("div", other)

    def __rtruediv__(self, other: float) -> "Expr":
        return self.like(other) / self

    def __neg__(self) -> "Expr":
        return self.apply("neg")

    def __abs__(self) -> "Expr":
        return self.apply("abs")

    def __lt__(self, other: "Operand") -> "Expr":
        return self.apply("lt", other)

    def __le__(self, other: "Operand") -> "Expr":
        return self.apply("le", other)

    def __gt__(self, other: "Operand") -> "Expr":
        return self.like(other) < self

    def __ge__(self, other: "Operand") -> "Expr":
        return self.like(other) <= self

    def __and__(self, other: "Operand") -> "Expr":
        return self.apply("and", other)

    def __or__(self, other: "Operand") -> "Expr":
        return self.apply("or", other)

    def __invert__(self) -> "Expr":
        return self.apply("xor", -1)

    __radd__, __rmul__ = __add__, __mul__

    def equals(self, other: "Operand") -> "Expr":
        return self.apply("eq", other)

    def is_nan(self) -> "Expr":
        return self.apply("ne", self)

    def times_plus(self, factor: "Operand", term: "Operand") -> "Expr":
        """Return `self * factor + term`, with one rounding where the processor can."""
        return self.apply("fma", factor, term) if self.dtype.is_floating_point else self * factor + term

    def exp(self) -> "Expr":
        return self.apply("exp")

    def log(self) -> "Expr":
        return self.apply("log")

    def sqrt(self) -> "Expr":
        return self.apply("sqrt")

    def tanh(self) -> "Expr":
        return self.apply("tanh")


Operand = Expr | float


def constant(number: float, dtype: torch.dtype) -> Expr:
    return Expr("const", dtype, (), bits_of(number, dtype))


def load(view: View, offset: Expr | None = None) -> Expr:
    return Expr("load", view.dtype, () if offset is None else (offset,), view)


def where(condition: Expr, chosen: Operand, otherwise: Operand) -> Expr:
    model = chosen if isinstance(chosen, Expr) else otherwise
    assert isinstance(model, Expr)
    return Expr("where", model.dtype, (condition.to(torch.bool), model.like(chosen), model.like(otherwise)))


def checked(index: Expr, limit: Operand) -> Expr:
    return index.to(torch.int64).apply("check", limit)


def assign(target: View, value: Expr, op: str = "store", offset: Expr | None = None) -> Map:
    """Return the map that writes `value` to `target`, whose shape is the grid."""
    guide = max(value.views(), key=lambda view: view.size, default=target) if op in REDUCTIONS else target
    order = guide.expanded(target.shape).strides
    # The axes go in the order of memory, so that maps over the same values come out alike and can be fused.
    axes = sorted((axis for axis, length in enumerate(target.shape) if length != 1), key=lambda axis: -order[axis])
    code: list[Instruction] = []
    positions: dict[Expr, int] = {}

    def access(view: View) -> Access:
        strides = view.expanded(target.shape).strides
        return Access(view.block, view.dtype, view.offset, tuple([strides[axis] for axis in axes]))

    def position(expr: Expr) -> int:
        if expr not in positions:
            args = tuple([position(arg) for arg in expr.args])
            positions[expr] = len(code)
            code.append(
                Instruction(expr.op, expr.dtype, args, access(expr.detail) if expr.op == "load" else expr.detail)
            )
        return positions[expr]

    args = (position(value.to(target.dtype)), *(() if offset is None else (position(offset),)))
    code.append(Instruction(op, target.dtype, args, access(target)))
    shape: Shape = tuple([target.shape[axis] for axis in axes])
    return Map(shape, code)
