"""Turns the operators of a trace into statements. The operators themselves are defined in `operators`."""

import inspect
import math
import platform
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from pearl_zoo.engine.compiler.expressions import Expr, UnsupportedError, assign, load
from pearl_zoo.engine.compiler.ir import Access, Instruction, Map, Product, TorchCall, allocate
from pearl_zoo.engine.trace import NATIVE_DTYPES, Node, View

Rule = Callable[..., Expr | None]
_LAYOUT_OPTIONS = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}  # the output shows them
_TAKE_EMPTY_INPUTS = ("cat", "native_batch_norm_backward")  # in evaluation mode, the saved statistics are empty
# Multiplications in one product. On x86, generated code is near the processor's peak at any size. Elsewhere the BLAS
# may have matrix instructions that we lack, as on Apple's processors.
_FOR_THE_BLAS = math.inf if platform.machine().lower() in ("x86_64", "amd64") else 2**28
# Terms. The rounding error of a running total grows with their number, which torch avoids by summing in blocks.
_LONG_ROW, _LONG_COLUMN = 2**16, 2**14  # a row has a running total in each lane


class Code:
    """Collects the statements for one operator."""

    def __init__(self, outputs: list[View]) -> None:
        self.outputs = outputs
        self.statements: list[Map] = []

    def store(self, target: View, value: Expr, op: str = "store", offset: Expr | None = None) -> Expr:
        """Write `value` to `target`, and return it as read from there."""
        if target.size:
            statement = assign(target, value, op, offset)
            written = statement.code[-1].detail
            if any(step.detail.block is target.block and step.detail != written for step in statement.accesses):
                if op != "store" or offset is not None:
                    raise UnsupportedError
                return self.store(target, self.compute(value))  # one point might read what another has written
            self.statements.append(statement)
        return load(target)

    def store_reduced(self, target: View, value: Expr) -> None:
        """Write the outcome of reductions to a target that may lack their axes of length 1."""
        self.store(with_unit_axes(target, _shape_of(value)), value)

    def compute(self, value: Expr) -> Expr:
        """Work a value out once, rather than again at each point that it is broadcast to."""
        return self.store(allocate(_shape_of(value), value.dtype), value)

    def reduce(self, op: str, value: Expr, dims: int | Sequence[int] | None, into: View | None = None) -> Expr:
        """Return the "add", "max" or "min" of `value` over `dims`, which stay as axes of length 1."""
        shape = _shape_of(value)
        axes = reduced_axes(shape, dims)
        kept = [1 if axis in axes else length for axis, length in enumerate(shape)]
        target = allocate(kept, value.dtype) if into is None else with_unit_axes(into, kept)
        limit = _LONG_ROW if len(shape) - 1 in axes else _LONG_COLUMN
        if op == "add" and target.dtype == torch.float32 and math.prod(shape) > limit * target.size:
            total = allocate(kept, torch.float64)
            self.store(total.expanded(shape), value.to(torch.float32), "reduce_add")
            return self.store(target, load(total))
        self.store(target.expanded(shape), value, f"reduce_{op}" if target.size < math.prod(shape) else "store")
        return load(target)

    def product(self, left: View, right: View, into: View | None = None) -> Expr:
        """Return the product of two matrices, or of two batches of them."""
        (m, k), n = left.shape[-2:], right.shape[-1]
        if left.dtype != torch.float32 or m * k * n >= _FOR_THE_BLAS or k > _LONG_ROW:
            raise UnsupportedError
        if k == 1:
            return load(left) * load(right) if into is None else self.store(into, load(left) * load(right))
        target = into or allocate((*left.shape[:-1], n), left.dtype)
        left, right, out = (view if len(view.shape) == 3 else view.unsqueezed(0) for view in (left, right, target))
        access = Access(out.block, out.dtype, out.offset, out.expanded(out.shape).strides)
        code = [Instruction("product", out.dtype), Instruction("store", out.dtype, (0,), access)]
        self.statements.append(Map(out.shape, code, Product(left, right)))
        return load(target)

    def positions(self, shape: Sequence[int], dim: int) -> Expr:
        """Return each point's index along `dim`."""
        numbers, trailing = View.of(torch.arange(shape[dim], device="cpu")), len(shape) - dim % len(shape) - 1
        return load(with_unit_axes(numbers, (shape[dim], *[1] * trailing)))


def reduced_axes(shape: Sequence[int], dims: int | Sequence[int] | None) -> set[int]:
    listed = [dims] if isinstance(dims, int) else dims
    return {dim % len(shape) for dim in listed} if listed and shape else set(range(len(shape)))


def with_unit_axes(view: View, shape: Sequence[int]) -> View:
    """Return a view in a shape that differs from its own only by axes of length 1."""
    strides = iter([stride for length, stride in zip(view.shape, view.strides, strict=True) if length != 1])
    new_strides = tuple([0 if length == 1 else next(strides) for length in shape])
    return View(view.block, view.offset, tuple(shape), new_strides, view.dtype)


class OperatorTable:
    """Torch's operators by name. "max.dim" names one overload; "add" stands for all of them, and for `add_`."""

    def __init__(self) -> None:
        self.rules: dict[str, tuple[Rule, set[str]]] = {}

    def define(self, *names: str) -> Callable[[Rule], Rule]:
        """Register `rule(code, out, *arguments)`, which gets views, and returns the value of `out` or stores it."""

        def register(rule: Rule) -> Rule:
            self.rules.update(dict.fromkeys(names, (rule, set(inspect.signature(rule).parameters))))
            return rule

        return register

    def pointwise(self, name: str, formula: Callable[..., Expr], *, conditions: Sequence[int] = ()) -> None:
        """Register a formula for one element. Its tensors arrive in one type, except those at `conditions`."""

        def rule(_code: Code, out: View, *args: Any, **options: Any) -> Expr:
            dtype = _working_type([arg for at, arg in enumerate(args) if at not in conditions], out)
            operands = [load(arg).to(dtype) if isinstance(arg, View) else arg for arg in args]
            for at in conditions:
                operands[at] = load(args[at])
            return formula(*operands, **options)

        self.rules[name] = rule, set(inspect.signature(formula).parameters)

    def lower(self, nodes: Sequence[Node]) -> list[Map | TorchCall]:
        statements: list[Map | TorchCall] = []
        for node in nodes:
            try:
                statements += self._statements(node)
            except UnsupportedError:
                statements.append(TorchCall(node))
        return statements

    def _statements(self, node: Node) -> list[Map]:
        if node.outputs and not any(view.size for view in node.outputs):
            return []
        name = node.name.removesuffix("_")
        rule, known = self.rules.get(node.operator.__name__) or self.rules.get(name) or (None, set())
        options = {key: value for key, value in node.kwargs.items() if key not in _LAYOUT_OPTIONS}
        has_empty_input = name not in _TAKE_EMPTY_INPUTS and not all(view.size for view in node.inputs)
        has_native_types = all(view.dtype in NATIVE_DTYPES for view in (*node.inputs, *node.outputs))
        if rule is None or has_empty_input or not has_native_types or not options.keys() <= known:
            raise UnsupportedError
        code = Code(node.outputs)
        value = rule(code, node.outputs[0], *node.args, **options)
        if value is not None:
            code.store(node.outputs[0], value)
        return code.statements


def _shape_of(value: Expr) -> tuple[int, ...]:
    return np.broadcast_shapes(*{view.shape for view in value.views()})


def _working_type(operands: Sequence[Any], out: View) -> torch.dtype:
    """Return the type in which torch computes. All whole numbers and booleans are worked on as int64."""
    views = [operand for operand in operands if isinstance(operand, View)]
    floats = [view for view in views if view.dtype.is_floating_point]
    if floats:  # a tensor without axes gives way to one that has them
        deciding = [view for view in floats if view.shape] or floats
        return torch.float64 if any(view.dtype == torch.float64 for view in deciding) else torch.float32
    if out.dtype.is_floating_point or any(isinstance(operand, float) for operand in operands):
        if out.dtype not in (torch.float32, torch.bool):
            raise UnsupportedError
        return torch.float32
    types = {view.dtype for view in views} - {torch.bool}
    if types - {torch.int64}:  # torch would wrap a number or a lone value round into the narrow type
        numbers = [operand for operand in operands if isinstance(operand, int)]
        if len(types) > 1 or not all(0 <= number < 128 for number in numbers):
            raise UnsupportedError
    return torch.int64
