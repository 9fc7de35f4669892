"""The kernel of a map: nested loops, of which one steps by whole vectors.

A kernel knows the instructions, and which strides are 0 or 1. Lengths, other strides, addresses and constants come
from its record, so one kernel serves every shape, every agent and every setting in the process.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from pearl_zoo.engine.compiler.functions import FUNCTIONS
from pearl_zoo.engine.compiler.ir import REDUCTIONS, Access, Instruction, Map, bits_of
from pearl_zoo.engine.native import primitives
from pearl_zoo.engine.native.assembly import (
    WORK_PER_ELEMENT,
    Function,
    Launch,
    Processor,
    element_type,
    listed,
    literal,
    memory_type,
    partition,
)

_ANY_STRIDE = 2
_LONG_ROW = 8  # a shorter one is reduced in order, not across lanes
_PART_ALIGNMENT = 16  # elements, which are whole vectors and cache lines of float32
_VERY_LONG_ROW = 4096  # from here, a row is reduced in several vectors
_SHORT_CODE = 12  # instructions
_STALL = 16  # cycles for which a vector's load waits if it overlaps the store of the short row before it
_ONE_AT_A_TIME = {"pow", "fmod", "erf", "sin", "cos", "atan2"}  # the C library's
Pointers = dict[int, str]  # by the position of the instruction


class Body:
    """A map's instructions inside a kernel. Making it reads their arguments from the record."""

    def __init__(self, f: Function, code: Sequence[Instruction]) -> None:
        self._f, self._code = f, code
        self.bases: Pointers = {}
        self._strides: dict[int, list[object]] = {}
        self._fixed: dict[int, str] = {}  # values that are the same at every point
        for at, step in enumerate(code):
            element = memory_type(step.dtype)
            if step.op == "const":
                self._fixed[at] = self._in_register(f.splat(element, f.argument(element)), step.dtype)
            elif step.detail is not None:
                self.bases[at] = f.argument("ptr")
                self._strides[at] = [f.argument() if kind == _ANY_STRIDE else kind for kind in step.detail]
                if step.op == "load" and not step.args and not any(step.detail):
                    self._fixed[at] = self._broadcast(step.dtype, self.bases.pop(at))
        self.reductions = [at for at, step in enumerate(code) if step.op in REDUCTIONS]

    def advanced(self, pointers: Pointers, axis: int, index: str) -> Pointers:
        return {
            at: self._f.offset(pointer, memory_type(self._code[at].dtype), index, stride) if stride else pointer
            for at, pointer in pointers.items()
            for stride in [self._strides[at][axis]]
        }

    def identities(self) -> list[tuple[str, str]]:
        """Return the type and first value of each reduction."""
        steps = [self._code[at] for at in self.reductions]
        return [
            (self._f.vector(element_type(step.dtype)), literal(bits_of(step.identity, step.dtype), step.dtype))
            for step in steps
        ]

    def run(
        self, pointers: Pointers, axis: int | None, mask: str | None, totals: Sequence[str] = (), product: str = ""
    ) -> list[str]:
        """Emit the instructions for a vector of points along `axis`, and return the reductions' new totals."""
        f, code, values = self._f, self._code, dict(self._fixed)
        varies, updated = _varying(code, axis), list[str]()
        for at, step in enumerate(code):
            args = [values[arg] for arg in step.args]
            if at in self._fixed:
                continue
            if step.op == "product":
                values[at] = product
            elif step.op == "check":
                values[at] = self._checked(*args, mask=mask)
            elif step.op in REDUCTIONS:
                updated.append(self._combined(step, totals[len(updated)], args[0], mask))
            elif step.detail is None:
                values[at] = primitives.emit(f, step.op, step.dtype, args, code[step.args[-1]].dtype)
            else:
                offset = (args[-1], varies[step.args[-1]]) if step.is_indexed else None
                address, is_gathered = self._address(at, pointers[at], axis, offset)
                if step.op == "store":
                    self._store(step.dtype, args[0], address, mask, is_gathered)
                elif step.op == "scatter_add":  # its kernel has one lane, as indices may repeat
                    total = primitives.emit(
                        f, "add", step.dtype, [self._broadcast(step.dtype, address), args[0]], step.dtype
                    )
                    self._store(step.dtype, total, address, None, False)
                elif varies[at]:
                    loaded = f.load(memory_type(step.dtype), address, mask, gathered=is_gathered)
                    values[at] = self._in_register(loaded, step.dtype)
                else:
                    values[at] = self._broadcast(step.dtype, address)
        return updated

    def store_totals(self, pointers: Pointers, totals: Sequence[str], axis: int | None, mask: str | None) -> None:
        """Write the reductions out. With no `axis` for the lanes to lie along, they are joined first."""
        f = self._f
        for at, total in zip(self.reductions, totals, strict=True):
            step = self._code[at]
            if axis is not None:
                address, is_gathered = self._address(at, pointers[at], axis, None)
                self._store(step.dtype, total, address, mask, is_gathered)
                continue
            for distance in (f.lanes >> shift for shift in range(1, f.lanes.bit_length())):
                other = f.shuffle(
                    element_type(step.dtype), total, "poison", [lane ^ distance for lane in range(f.lanes)]
                )
                total = self._combined(step, total, other, None)
            element = memory_type(step.dtype)
            f.do(f"store {element} {f.lane(element, self._in_memory(total, step.dtype))}, ptr {pointers[at]}")

    def _combined(self, step: Instruction, total: str, value: str, mask: str | None) -> str:
        new = primitives.emit(self._f, step.combiner, step.dtype, [total, value], step.dtype)
        return new if mask is None else primitives.emit(self._f, "where", step.dtype, [mask, new, total], step.dtype)

    def _checked(self, index: str, limit: str, *, mask: str | None) -> str:
        f = self._f
        outside = f.value(f"icmp uge {f.vector('i64')} {index}, {limit}")
        if mask is not None:
            outside = f.value(f"and {f.vector('i1')} {outside}, {mask}")
        f.stop_if(f.call("i1", f"llvm.vector.reduce.or.{f.suffix('i1')}", (f.vector("i1"), outside)))
        return index

    def _address(self, at: int, pointer: str, axis: int | None, offset: tuple[str, bool] | None) -> tuple[str, bool]:
        """Return the address of the first lane, or those of all lanes, and which of the two it is."""
        f, element = self._f, memory_type(self._code[at].dtype)
        stride, wide = 0 if axis is None else self._strides[at][axis], f.vector("i64")
        if offset is not None and not offset[1]:
            pointer, offset = f.offset(pointer, element, f.lane("i64", offset[0])), None
        if offset is None and stride in (0, 1):
            return pointer, False
        offsets = f.value(f"mul {wide} {f.splat('i64', str(stride))}, {listed('i64', range(f.lanes))}")
        if offset is not None:
            offsets = f.value(f"add {wide} {offsets}, {offset[0]}")
        return f.value(f"getelementptr {element}, ptr {pointer}, {wide} {offsets}"), True

    def _broadcast(self, dtype: torch.dtype, address: str) -> str:
        element = memory_type(dtype)
        return self._in_register(self._f.splat(element, self._f.value(f"load {element}, ptr {address}")), dtype)

    def _store(self, dtype: torch.dtype, value: str, address: str, mask: str | None, is_gathered: bool) -> None:
        self._f.store(memory_type(dtype), self._in_memory(value, dtype), address, mask, gathered=is_gathered)

    def _in_register(self, value: str, dtype: torch.dtype) -> str:
        return primitives.emit(self._f, "cast", dtype, [value], torch.uint8) if dtype == torch.bool else value

    def _in_memory(self, value: str, dtype: torch.dtype) -> str:
        return primitives.emit(self._f, "cast", torch.uint8, [value], dtype) if dtype == torch.bool else value


def sweep(
    f: Function,
    length: str,
    tail: str,
    body: Callable[..., Sequence[str] | None],
    carried: Sequence[tuple[str, str]] = (),
) -> Sequence[str]:
    """Loop over `length` by whole vectors, with `body(i, mask, *values)`. `tail` is from `tail_of`."""

    def step(index: str, *values: str) -> Sequence[str] | None:
        if tail == "none":
            return body(index, None, *values)
        left = f.value(f"sub i64 {length}, {index}")

        def masked() -> Sequence[str] | None:
            count = f.splat("i32", f.value(f"trunc i64 {left} to i32"))
            return body(index, f.value(f"icmp sgt {f.vector('i32')} {count}, {listed('i32', range(f.lanes))}"), *values)

        if tail == "masked":
            return masked()
        is_whole = f.value(f"icmp sge i64 {left}, {f.lanes}")
        return f.either(is_whole, [kind for kind, _ in carried], lambda: body(index, None, *values), masked)

    return f.loop(length, f.lanes, step, carried)


def tail_of(length: int, lanes: int, processor: Processor) -> str:
    """Return how a last, partial vector is dealt with: there is "none", all are "masked", or it has "its own" code."""
    if length % lanes == 0:
        return "none"
    are_masks_free = processor.has_masks and lanes == processor.lanes
    return "masked" if are_masks_free or length < lanes else "its own"


class MapKernel(NamedTuple):
    code: tuple[Instruction, ...]  # with kinds of strides in place of accesses
    axes: int
    kept: int  # the first so many axes are not reduced
    vector_axis: int | None
    lanes: int
    tail: str

    def write(self, name: str) -> tuple[str, set[str]]:
        f = Function(self.lanes)
        start, length = f.span() if self.kept else ("", "")  # only an outermost axis that is not reduced has parts
        lengths = [length if axis == 0 and self.kept else f.argument() for axis in range(self.axes)]
        body = Body(f, self.code)
        identities, across = body.identities(), self.vector_axis if self.vector_axis == self.kept - 1 else None

        def nest(axis: int, pointers: Pointers, mask: str | None, totals: Sequence[str]) -> Sequence[str]:
            if axis == self.kept and identities and not totals:
                body.store_totals(
                    pointers, nest(axis, pointers, mask, [first for _, first in identities]), across, mask
                )
                return []
            if axis == self.axes:
                return body.run(pointers, self.vector_axis, mask, totals)

            def inner(index: str, own_mask: str | None, *values: str) -> Sequence[str]:
                return nest(axis + 1, body.advanced(pointers, axis, index), own_mask, values)

            carried = [(kind, total) for (kind, _), total in zip(identities, totals, strict=False)]
            if axis == self.vector_axis:
                return sweep(f, lengths[axis], self.tail, inner, carried)
            return f.loop(lengths[axis], 1, lambda index, *values: inner(index, mask, *values), carried)

        nest(0, body.advanced(body.bases, 0, start) if self.kept else body.bases, None, [])
        f.go_on()
        return f.text(name), f.declarations


def map_launch(statement: Map, processor: Processor) -> Launch:
    statement = _collapsed(statement)
    shape, reduced = statement.shape, statement.reduced_axes or ()
    axis = _vector_axis(statement, processor.lanes)
    order = sorted(range(len(shape)), key=lambda at: (at in reduced, at == axis))
    code, arguments = separated(statement.code, order)
    lanes, position = (1, None) if axis is None else (processor.lanes, order.index(axis))
    if axis is not None and reduced and suits_unrolling(code, order.index(axis)):
        wide = lanes * (processor.registers // 8)  # several totals, so that an addition need not wait for the last
        is_long = shape[axis] >= _VERY_LONG_ROW if axis in reduced else shape[axis] % wide == 0
        if is_long:
            lanes = wide
    tail = "none" if axis is None else tail_of(shape[axis], lanes, processor)
    kernel = MapKernel(code, len(shape), len(shape) - len(reduced), position, lanes, tail)
    lengths = [shape[at] for at in order]
    if not kernel.kept:
        return Launch(kernel, [*lengths, *arguments])
    each = _work_per_element(code, processor.lanes if axis is None else 1)
    work = 0 if code[-1].is_indexed else statement.size * each  # scattered writes must keep their order
    span, parts = partition(lengths[:1], 0, max(lanes, _PART_ALIGNMENT) if position == 0 else 1, work)
    return Launch(kernel, [*span, *lengths[1:], *arguments], parts)


def _work_per_element(code: Sequence[Instruction], slowdown: int) -> int:
    """Long code, such as a simulator's step, is worth threads sooner. `slowdown` is that of using no vectors."""
    work = sum(40 if step.op in _ONE_AT_A_TIME else 20 if step.op in FUNCTIONS else 1 for step in code)
    return max(WORK_PER_ELEMENT, work * slowdown)


def separated(code: Sequence[Instruction], order: Sequence[int]) -> tuple[tuple[Instruction, ...], list[int]]:
    """Return what a kernel must know of the code, with the axes in this order, and what its record holds."""
    general, arguments = [], []
    for step in code:
        if step.op == "const":
            arguments.append(step.detail)
            step = Instruction(step.op, step.dtype)
        elif step.detail is not None:
            strides = [step.detail.strides[axis] for axis in order]
            arguments += [address_of(step.detail), *[stride for stride in strides if stride >= _ANY_STRIDE]]
            step = Instruction(step.op, step.dtype, step.args, tuple([min(stride, _ANY_STRIDE) for stride in strides]))
        general.append(step)
    return tuple(general), arguments


def suits_unrolling(code: Sequence[Instruction], axis: int) -> bool:
    """Whether a kernel's code is short and simple enough to run on several vectors at once, along this axis."""
    is_simple = all(step.dtype in (torch.float32, torch.bool) and step.op not in _ONE_AT_A_TIME for step in code)
    is_contiguous = all(step.detail[axis] < _ANY_STRIDE for step in code if step.detail is not None)
    return len(code) <= _SHORT_CODE and is_simple and is_contiguous


def address_of(place: Any) -> int:
    """Return the address of a view's, or an access's, first element."""
    return place.block.storage.data_ptr() + place.offset * place.dtype.itemsize


def _collapsed(statement: Map) -> Map:
    """Return it with as few axes as its accesses allow."""
    if len(statement.shape) < 2:
        return statement
    shape, all_strides = [statement.shape[0]], {step.detail.strides for step in statement.accesses}
    for axis, length in enumerate(statement.shape[1:], 1):
        if all(strides[axis - 1] == length * strides[axis] for strides in all_strides):
            shape[-1] *= length
        else:
            shape.append(length)
    return statement.reshaped(tuple(shape)) or statement


def _vector_axis(statement: Map, lanes: int) -> int | None:
    """Return the axis along which the lanes cost least, or None if single numbers do."""
    shape, code, reduced = statement.shape, statement.code, statement.reduced_axes or ()
    if not shape or any(step.op in _ONE_AT_A_TIME for step in code):
        return None
    if code[-1].is_indexed and (code[-1].op == "scatter_add" or _varying(code, len(shape) - 1)[code[-1].args[1]]):
        return None  # the last of several writes to one place must win

    def scattered(axis: int) -> int:
        varies = _varying(code, axis)
        return sum(
            step.detail.strides[axis] > 1 or (step.is_indexed and varies[step.args[-1]])
            for step in code
            if type(step.detail) is Access
        )

    if code[-1].is_indexed:
        return len(shape) - 1
    # The order of a sum must not depend on the number of rows: a member scores the same however a generation is split.
    if reduced and shape[reduced[-1]] >= _LONG_ROW and (len(reduced) == len(shape) or not scattered(reduced[-1])):
        return reduced[-1]
    work = sum(10 if step.op in FUNCTIONS else 0.5 for step in code if step.op != "const")  # in cycles, roughly
    loaded = {step.detail for step in statement.accesses if step.op == "load"}
    is_in_place = any(step.op == "store" and step.detail in loaded for step in code)
    costs: dict[int | None, float] = {None: work}
    for axis in (axis for axis in range(len(shape)) if axis not in reduced):
        filled = shape[axis] / math.ceil(shape[axis] / lanes)
        stall = _STALL if shape[axis] < lanes and len(shape) > 1 and is_in_place else 0
        costs[axis] = (1 + work + stall + 3 * lanes * scattered(axis)) / filled
    return min(costs, key=costs.__getitem__)


def _varying(code: Sequence[Instruction], axis: int | None) -> list[bool]:
    """Return whether each instruction's value may change along an axis."""
    varies: list[bool] = []
    for step in code:
        strides = getattr(step.detail, "strides", step.detail) if step.op == "load" else None
        is_source = step.op == "product" or (strides is not None and axis is not None and strides[axis] != 0)
        varies.append(is_source or any(varies[arg] for arg in step.args))
    return varies
