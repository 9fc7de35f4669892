"""The intermediate representation: statements that run in order, over strided views of memory.

Nearly all are `Map`s: a few instructions that run at each point of a grid. A stride of 0 broadcasts in a load
and reduces in a store, so elementwise operators, reductions, gathers and scatters are all one kind of statement.
"""

import ctypes
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from pearl_zoo.engine.trace import Block, Node, View

Shape = tuple[int, ...]
REDUCTIONS = {"reduce_add": "add", "reduce_max": "max", "reduce_min": "min"}
WRITES = {"store", "scatter_add", *REDUCTIONS}
_C_TYPES: dict[torch.dtype, Any] = {torch.float32: ctypes.c_float, torch.float64: ctypes.c_double}


class Access(NamedTuple):
    """Where each point of a map's grid lies in a block, in elements."""

    block: Block
    dtype: torch.dtype
    offset: int
    strides: Shape


class Instruction(NamedTuple):
    """One step of a map. Its arguments are the positions of earlier instructions.

    `const` has the bits of a number as its detail, and `product` is the element of the map's matrix product.
    `load` and the `WRITES` have an `Access`; a last, optional argument is a further offset that comes from data.
    `check` passes on an index, and stops the program if it is not below its second argument, or is negative.
    """

    op: str
    dtype: torch.dtype
    args: tuple[int, ...] = ()
    detail: Any = None

    @property
    def is_indexed(self) -> bool:
        return len(self.args) == (1 if self.op == "load" else 2)

    @property
    def combiner(self) -> str:
        """The primitive that takes one more value into the total of a reduction."""
        return "or" if self.op == "reduce_add" and self.dtype == torch.bool else REDUCTIONS[self.op]

    @property
    def identity(self) -> float:
        """The total of a reduction before its first value."""
        if self.dtype.is_floating_point or self.dtype == torch.bool:
            low, high = (0, 1) if self.dtype == torch.bool else (-math.inf, math.inf)
        else:
            low, high = torch.iinfo(self.dtype).min, torch.iinfo(self.dtype).max
        return {"reduce_add": 0, "reduce_max": low, "reduce_min": high}[self.op]


class Product(NamedTuple):
    """`[batch, m, k] @ [batch, k, n]`. With `as_dots`, vectors run along k rather than along n."""

    left: View
    right: View
    as_dots: bool = False


@dataclass(slots=True)
class Map:
    """Runs `code` at each point of `shape`, in any order. With a product, the shape is `[batch, m, n]`."""

    shape: Shape
    code: list[Instruction]
    product: Product | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def accesses(self) -> list[Instruction]:
        return [step for step in self.code if type(step.detail) is Access]

    @property
    def reduced_axes(self) -> Shape | None:
        """The axes that its reductions run over, or None if it has none."""
        for step in self.code:
            if step.op in REDUCTIONS:
                return tuple(axis for axis, stride in enumerate(step.detail.strides) if not stride)
        return None

    def moved(self, shape: Shape, move: Callable[[Access], Access]) -> "Map":
        """Return the same code on another grid."""
        code = [
            Instruction(step.op, step.dtype, step.args, move(step.detail)) if type(step.detail) is Access else step
            for step in self.code
        ]
        return Map(shape, code, self.product)

    def reshaped(self, shape: Shape) -> "Map | None":
        """Return it on a grid of the same size, or None if some access has no strides there."""
        if shape == self.shape:
            return self
        strides = {step.detail.strides: _restrided(self.shape, step.detail.strides, shape) for step in self.accesses}
        if None in strides.values():
            return None
        return self.moved(shape, lambda access: access._replace(strides=strides[access.strides] or ()))


@dataclass(slots=True)
class TorchCall:
    """An operator that torch runs, on the same memory."""

    node: Node


@dataclass(slots=True)
class Loop:
    """Runs its body again and again, until a `Break` in it fires."""

    body: list["Statement"]


@dataclass(slots=True)
class Break:
    condition: View  # one boolean


Statement = Map | TorchCall | Loop | Break


def blocks_of(statement: Statement) -> tuple[list[Block], list[Block]]:
    """Return the blocks that a statement reads, and those that it writes."""
    if isinstance(statement, Loop):  # an iteration may read whatever an earlier one has left
        uses = [blocks_of(inner) for inner in statement.body]
        writes = [block for _, written in uses for block in written]
        return [block for read, _ in uses for block in read] + writes, writes
    if isinstance(statement, Break):
        return [statement.condition.block], []
    if isinstance(statement, TorchCall):
        return [view.block for view in statement.node.inputs], [view.block for view in statement.node.outputs]
    accesses, product = statement.accesses, statement.product
    reads = [step.detail.block for step in accesses if step.op in ("load", "scatter_add")]
    operands = [product.left.block, product.right.block] if product else []
    return reads + operands, [step.detail.block for step in accesses if step.op != "load"]


def torch_calls(statements: Sequence[Statement]) -> Iterator[TorchCall]:
    for statement in statements:
        if isinstance(statement, Loop):
            yield from torch_calls(statement.body)
        elif isinstance(statement, TorchCall):
            yield statement


def allocate(shape: Sequence[int], dtype: torch.dtype) -> View:
    """Return a contiguous view of new memory."""
    return View.of(torch.empty(tuple(shape), dtype=dtype, device="cpu"))


def bits_of(number: float, dtype: torch.dtype) -> int:
    if dtype not in _C_TYPES:
        return int(bool(number) if dtype == torch.bool else number)
    return int.from_bytes(bytes(_C_TYPES[dtype](number)), "little", signed=True)


def number_of(bits: int, dtype: torch.dtype) -> float:
    if dtype not in _C_TYPES:
        return bits
    return _C_TYPES[dtype].from_buffer_copy(bits.to_bytes(8, "little", signed=True)).value


def _restrided(shape: Shape, strides: Shape, new_shape: Shape) -> Shape | None:
    """Return the strides that visit the same elements in the same order, if there are any."""
    runs: list[list[int]] = []  # the length and stride of each stretch of evenly spaced elements
    for length, stride in zip(shape, strides, strict=True):
        if runs and runs[-1][1] == length * stride:
            runs[-1] = [runs[-1][0] * length, stride]
        elif length > 1:
            runs.append([length, stride])
    found = []
    for length in reversed(new_shape):
        if length == 1:
            found.append(0)
            continue
        left, stride = runs.pop()
        if left % length:
            return None
        found.append(stride)
        if left > length:
            runs.append([left // length, stride * length])
    return tuple(reversed(found))


def listing(statements: Sequence[Statement]) -> str:
    """Return the statements as text, for people."""
    names: dict[Block, str] = {}

    def place(view: View | Access) -> str:
        name = names.setdefault(view.block, f"{'outside' if view.block.external else 'buffer'}{len(names)}")
        return f"{name}+{view.offset} strides {list(view.strides)}"

    def lines(statement: Statement) -> Iterator[str]:
        if isinstance(statement, Loop):
            yield "loop"
            yield from (f"    {line}" for inner in statement.body for line in lines(inner))
        elif isinstance(statement, Break):
            yield f"break if {place(statement.condition)}"
        elif isinstance(statement, TorchCall):
            yield f"torch {statement.node.operator}"
        else:
            yield f"map {list(statement.shape)}"
            for at, step in enumerate(statement.code):
                words = [step.op, *(f"%{arg}" for arg in step.args)]
                if step.op == "product" and statement.product:
                    left, right, _ = statement.product
                    words.append(f"of depth {left.shape[-1]}: {place(left)} @ {place(right)}")
                elif step.detail is not None:
                    words.append(
                        f"{number_of(step.detail, step.dtype):g}" if step.op == "const" else place(step.detail)
                    )
                result = "" if step.op in WRITES else f"%{at}: {str(step.dtype).removeprefix('torch.')} = "
                yield f"    {result}{' '.join(words)}"

    return "".join(f"{line}\n" for statement in statements for line in lines(statement))
