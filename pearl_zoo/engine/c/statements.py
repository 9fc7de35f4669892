"""Maps as nested C loops. All lengths and strides are constants, so that compilers can vectorise the loops."""

from collections.abc import Callable, Iterable, Sequence

import torch

from pearl_zoo.engine.c.primitives import TYPES, Primitives, literal
from pearl_zoo.engine.compiler.ir import REDUCTIONS, Access, Instruction, Map, Product, number_of
from pearl_zoo.engine.trace import Block, View

Place = Callable[[Block, torch.dtype], tuple[str, int]]  # gives the array that holds a block, and its start there


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


class Statements:
    def __init__(self, primitives: Primitives, place: Place) -> None:
        self._primitives, self._place = primitives, place

    def lines(self, statement: Map) -> list[str]:
        shape, reduced = statement.shape, statement.reduced_axes or ()
        axes = [(f"i{axis}", length) for axis, length in enumerate(shape)]
        before, body, after = list[str](), list[str](), list[str]()
        for at, step in enumerate(statement.code):
            if step.op in REDUCTIONS:
                total = f"total{at}"
                before.append(f"{TYPES[step.dtype]} {total} = {literal(step.identity, step.dtype)};")
                updated = self._primitives.expression(
                    step.combiner, step.dtype, [total, f"v{step.args[0]}"], step.dtype
                )
                body.append(f"{total} = {updated};")
                after.append(f"{self._element(step.detail, axes)} = {total};")
            else:
                body.append(self._line(at, statement.code, axes))
        if statement.product:
            return _loops(axes[:2], [*self._row_of_product(statement.product, axes), *_loops(axes[2:], body)])
        inner = [*before, *_loops([axes[axis] for axis in reduced], body), *after] if before else body
        return _loops([pair for axis, pair in enumerate(axes) if axis not in reduced], inner)

    def _line(self, at: int, code: Sequence[Instruction], axes: list[tuple[str, int]]) -> str:
        step = code[at]
        args = [f"v{arg}" for arg in step.args]
        if isinstance(step.detail, Access):
            value = self._element(step.detail, axes, args[-1:] if step.is_indexed else [])
            if step.op != "load":
                sign = "=" if step.op == "store" else "|=" if step.dtype == torch.bool else "+="
                return f"{value} {sign} {args[0]};"
        elif step.op == "const":
            value = literal(number_of(step.detail, step.dtype), step.dtype)
            value = f"({TYPES[step.dtype]}){value}" if step.dtype.itemsize == 1 else value
        elif step.op == "product":
            value = f"row[{_index(axes[2:], [1])}]"
        else:
            value = self._primitives.expression(step.op, step.dtype, args, code[step.args[-1]].dtype)
        return f"const {TYPES[step.dtype]} v{at} = {value};"

    def _row_of_product(self, product: Product, axes: list[tuple[str, int]]) -> list[str]:
        """Add up multiples of the right matrix's rows. Unlike a dot product, this is vectorised as it stands."""
        (batch, row, column), depth = axes, ("k", product.left.shape[2])
        x, y = self._element(product.left, [batch, row, depth]), self._element(product.right, [batch, depth, column])
        update = f"row[{_index([column], [1])}] += {x} * {y};"
        return [f"float row[{column[1]}] = {{0}};", *_loops([depth, column], [update])]

    def _element(self, access: Access | View, axes: list[tuple[str, int]], offsets: Sequence[str] = ()) -> str:
        name, start = self._place(access.block, access.dtype)
        first = start + access.offset
        return f"{name}[{_index(axes, access.strides, [*([str(first)] if first else []), *offsets])}]"


def _index(axes: list[tuple[str, int]], strides: Sequence[int], offsets: Sequence[str] = ()) -> str:
    moving = [(name, stride) for (name, length), stride in zip(axes, strides, strict=True) if stride and length > 1]
    return " + ".join([*offsets, *(name if stride == 1 else f"{stride} * {name}" for name, stride in moving)]) or "0"


def _loops(axes: list[tuple[str, int]], body: list[str]) -> list[str]:
    """Return the body inside a loop for each axis, or inside plain braces if none is longer than 1."""
    heads = [f"for (ptrdiff_t {name} = 0; {name} < {length}; ++{name}) {{" for name, length in axes if length > 1]
    for head in reversed(heads or ["{"]):
        body = [head, *indented(body), "}"]
    return body
