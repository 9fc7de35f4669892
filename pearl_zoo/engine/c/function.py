"""Traces a function of tensors, and writes the body of a C function that does the same."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch

from pearl_zoo.engine.c.primitives import TYPES, Primitives, literal
from pearl_zoo.engine.c.statements import Statements
from pearl_zoo.engine.compiler.fusion import fused
from pearl_zoo.engine.compiler.ir import Map, Product, torch_calls
from pearl_zoo.engine.compiler.memory import lifetimes_of, offsets_in_arena
from pearl_zoo.engine.compiler.operators import OPERATORS
from pearl_zoo.engine.compiler.pruning import pruned
from pearl_zoo.engine.trace import Block, Node, Trace, UntraceableError, View, map_views, record, tensors_in
from pearl_zoo.engine.variant import Fingerprint

INCLUDES = ("float.h", "math.h", "stddef.h", "stdint.h", "string.h")
_PER_LINE = 8
_VECTOR_BYTES = 16  # intermediate values start at multiples of this


@dataclass(frozen=True)
class GeneratedFunction:
    """`definitions` are the constants and helper functions that `body` needs. The sizes are in bytes."""

    definitions: list[str]
    body: list[str]
    constant_size: int
    stack_size: int


def c_function(function: Callable[[], None], parameters: Mapping[str, torch.Tensor], prefix: str) -> GeneratedFunction:
    """Translate a function that reads and writes `parameters`, which become pointers with these names.

    Every other tensor that it reads becomes a constant. All names at file scope start with `prefix`.
    """
    with torch.no_grad():
        trace, repeat = record(function), record(function)
    tensors = list(parameters.values())
    if not Fingerprint(trace, tensors).matches(Fingerprint(repeat, tensors)):
        raise UntraceableError("it does not do the same in every call")
    addresses = {tensor.untyped_storage().data_ptr(): name for name, tensor in parameters.items()}
    blocks = {view.block for node in trace.nodes for view in (*node.inputs, *node.outputs) if view.block.external}
    names = {block: addresses[at] for block in blocks if (at := block.storage.data_ptr()) in addresses}
    statements = _statements(trace, blocks - names.keys())

    memory, primitives = _Memory(statements, names, prefix), Primitives(prefix)
    writer = Statements(primitives, memory.place)
    loops = [line for statement in statements for line in writer.lines(statement)]
    scratch = [f"{TYPES[dtype]} {_scratch_name(dtype)}[{count}];" for dtype, count in memory.scratch.items()]
    definitions = [line for lines in (*memory.constants, *primitives.helpers.values()) for line in (*lines, "")]
    widest_row = max((4 * statement.shape[2] for statement in statements if statement.product), default=0)
    stack_size = widest_row + sum(dtype.itemsize * count for dtype, count in memory.scratch.items())
    return GeneratedFunction(definitions, [*scratch, *loops], memory.constant_size, stack_size)


def _statements(trace: Trace, weights: set[Block]) -> list[Map]:
    nodes = pruned(trace).nodes
    if any(view.block in weights for node in nodes for view in node.outputs):
        raise UntraceableError("it changes a weight or a buffer")
    for block in weights:
        block.external = False
    nodes = _without_constant_work(nodes)
    statements = OPERATORS.lower(nodes)
    if missing := sorted({call.node.name for call in torch_calls(statements)}):
        raise UntraceableError(f"there is no C code for the operator{'s' * (len(missing) > 1)} {', '.join(missing)}")
    maps = [statement for statement in fused(statements, set()) if isinstance(statement, Map)]
    written, copies = {view.block for node in nodes for view in node.outputs}, dict[View, View]()
    for statement in maps:
        if statement.product and not (right := statement.product.right).block.external and right.block not in written:
            statement.product = Product(statement.product.left, copies.setdefault(right, _row_major(right)))
    return maps


def _without_constant_work(nodes: Sequence[Node]) -> list[Node]:
    """Run the operators that depend on weights alone now, and return the others."""
    varying, kept = {view.block for node in nodes if node.in_place for view in node.outputs}, []
    for node in nodes:
        if node.has_effect or any(
            view.block.external or view.block in varying for view in (*node.inputs, *node.outputs)
        ):
            varying.update(view.block for view in node.outputs)
            kept.append(node)
            continue
        args, kwargs = map_views(View.tensor, (node.args, node.kwargs))
        for view, result in zip(node.outputs, tensors_in(node.operator(*args, **kwargs)), strict=True):
            view.block.storage = result.untyped_storage()
    return kept


def _row_major(view: View) -> View:
    """Return a copy of a batch of constant matrices. One that is broadcast over the batch is stored once."""
    tensor = (view if view.strides[0] else view.sliced(0, 0, 1)).tensor().clone(memory_format=torch.contiguous_format)
    return View.of(tensor).expanded(view.shape)


class _Memory:
    """Places each block in a parameter, in a constant array, or in the array on the stack for values of its type."""

    def __init__(self, statements: Sequence[Map], parameters: dict[Block, str], prefix: str) -> None:
        self._prefix, self._places = prefix, {block: (name, 0) for block, name in parameters.items()}
        self.constants, self.constant_size, self.scratch = list[list[str]](), 0, dict[torch.dtype, int]()
        self._types = {step.detail.block: step.dtype for statement in statements for step in statement.accesses}
        lifetimes = lifetimes_of(statements, set())
        for dtype in TYPES:
            own = {block: span for block, span in lifetimes.items() if self._types[block] == dtype}
            starts, end = offsets_in_arena(
                own, lambda block: -(-block.storage.nbytes() // _VECTOR_BYTES) * _VECTOR_BYTES
            )
            self._places |= {block: (_scratch_name(dtype), start // dtype.itemsize) for block, start in starts.items()}
            self.scratch |= {dtype: end // dtype.itemsize} if own else {}

    def place(self, block: Block, dtype: torch.dtype) -> tuple[str, int]:
        if self._types.setdefault(block, dtype) != dtype:
            raise UntraceableError("it views a tensor as another dtype")
        if block not in self._places:
            name, values = f"{self._prefix}_constant{len(self.constants)}", torch.empty(0, dtype=dtype, device="cpu")
            numbers = [literal(number, dtype) for number in values.set_(block.storage).tolist()]
            rows = (f"    {', '.join(numbers[at : at + _PER_LINE])}," for at in range(0, len(numbers), _PER_LINE))
            self.constants.append([f"static const {TYPES[dtype]} {name}[{len(numbers)}] = {{", *rows, "};"])
            self._places[block], self.constant_size = (name, 0), self.constant_size + block.storage.nbytes()
        return self._places[block]


def _scratch_name(dtype: torch.dtype) -> str:
    return f"scratch_{str(dtype).removeprefix('torch.')}"
