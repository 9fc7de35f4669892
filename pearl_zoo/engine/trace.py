"""Records the operators that a function runs, backward pass included, and where each tensor lies."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack

_DTYPES = {torch.float32, torch.float64, torch.int64, torch.int32, torch.int8, torch.uint8, torch.bool}
_REFUSED_TAGS = {
    torch.Tag.data_dependent_output: "Python reads a tensor's value",
    torch.Tag.dynamic_output_shape: "a shape depends on the data",
    torch.Tag.nondeterministic_seeded: "it draws random numbers",
}
# Convolutions are bound by arithmetic, where torch is faster. The others write where their schema says not.
_REFUSED_NAMES = ("convolution", "batch_norm", "rnn", "resize_", "set_")
LOOP = "loop"  # as an operator, its arguments are the fields of the nodes of its body, and the flag that ends it
# These give Python a tensor's value, and may do so without running an operator.
_EXPORTS = ("numpy", "tolist", "__array__", "__dlpack__", "__float__", "__int__", "__index__", "__complex__")


class UntraceableError(Exception):
    """The function cannot be replayed, for the reason given."""


@dataclass(eq=False)
class Block:
    """One allocation. Every view of it shares the block, so view operators need no replay."""

    storage: torch.UntypedStorage
    external: bool  # it existed before the trace (a weight, an input), and may change between calls


@dataclass(slots=True, unsafe_hash=True)  # never changed; a frozen class is several times slower to make
class View:
    """A tensor's place in a block, in elements."""

    block: Block
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def expanded(self, shape: tuple[int, ...]) -> "View":
        """Return it broadcast to `shape`. Its own axes of length 1 get the stride 0."""
        strides = [0 if length == 1 else stride for length, stride in zip(self.shape, self.strides, strict=True)]
        return View(self.block, self.offset, shape, (*[0] * (len(shape) - len(strides)), *strides), self.dtype)

    def unsqueezed(self, dim: int) -> "View":
        at = dim % (len(self.shape) + 1)
        shape, strides = (*self.shape[:at], 1, *self.shape[at:]), (*self.strides[:at], 0, *self.strides[at:])
        return View(self.block, self.offset, shape, strides, self.dtype)

    def sliced(self, dim: int, start: int, stop: int, step: int = 1) -> "View":
        shape, strides, kept = list(self.shape), list(self.strides), range(self.shape[dim])[start:stop:step]
        shape[dim], strides[dim] = len(kept), strides[dim] * step
        return View(self.block, self.offset + kept.start * self.strides[dim], tuple(shape), tuple(strides), self.dtype)

    def tensor(self) -> torch.Tensor:
        empty = torch.empty(0, dtype=self.dtype, device=self.block.storage.device)
        return empty.set_(self.block.storage, self.offset, self.shape, self.strides)


@dataclass
class Node:
    """One call of an operator, with views in place of tensors."""

    operator: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outputs: list[View]
    in_place: bool

    @property
    def name(self) -> str:
        return LOOP if self.operator == LOOP else self.operator.overloadpacket.__name__

    @property
    def has_effect(self) -> bool:
        """Whether it must run even if nothing uses a result, as a check or a custom operator must."""
        return self.operator != LOOP and (not self.outputs or self.operator.namespace != "aten")

    @cached_property
    def inputs(self) -> list[View]:
        return _leaves(View, (self.args, self.kwargs))


@dataclass
class Trace:
    nodes: list[Node] = field(default_factory=list)
    result: Any = None
    externals: list[torch.Tensor] = field(default_factory=list)

    def results(self) -> set[Block]:
        return {view.block for view in _leaves(View, self.result)}


class _Recorder(TorchDispatchMode):
    def __init__(self, refused: Sequence[str], keeps_loops: bool) -> None:
        super().__init__()
        self._refused, self.keeps_loops = refused, keeps_loops
        self.trace = Trace()
        self.literals = 0  # tensors that were made from Python's numbers
        self.backups: dict[Block, torch.UntypedStorage] = {}
        # Blocks keep their storage alive, so no address is used twice.
        self._blocks: dict[int, Block] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # the default imports torch._dynamo, which takes longer than many short runs

    def view(self, tensor: torch.Tensor, *, fresh: bool = False) -> View:
        if tensor.dtype not in _DTYPES or tensor.layout != torch.strided:
            raise UntraceableError(f"the compiler has no {tensor.layout} tensors of {tensor.dtype}")
        storage = tensor.untyped_storage()
        block = self._blocks.get(storage.data_ptr())
        if block is None:
            block = self._blocks[storage.data_ptr()] = Block(storage, external=not fresh)
            if not fresh:
                self.trace.externals.append(tensor)
        return View(block, int(tensor.storage_offset()), tuple(tensor.shape), tensor.stride(), tensor.dtype)

    def record_loop(self, iterate: Callable[[], torch.Tensor]) -> None:
        """Run one iteration, which returns whether it is the last, and keep its operators as a single node."""
        start, known = len(self.trace.nodes), set(self._blocks.values())
        is_last = self.view(iterate())
        body, self.trace.nodes[start:] = self.trace.nodes[start:], []
        carried = [view for node in body for view in node.outputs if view.block in known or view.block.external]
        fields = [(node.operator, node.args, node.kwargs, node.outputs, node.in_place) for node in body]
        self.trace.nodes.append(Node(LOOP, (fields, is_last), {}, carried, in_place=True))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        _check_replayable(func, args, self._refused)
        if func is torch.ops.aten.lift_fresh.default:
            # A literal from torch.tensor(...): copy it, so that in-place changes start afresh in each call.
            func, self.literals = torch.ops.aten.clone.default, self.literals + 1
            if args[0].ndim and torch._C._current_graph_task_id() >= 0:  # noqa: SLF001 (torch's)
                raise UntraceableError("Python reads a tensor's value, or builds one from a list, in a backward pass")
        elif func is torch.ops.aten._efficientzerotensor.default:  # the gradient of `sgn` would have no storage  # noqa: SLF001 (torch's)
            func = torch.ops.aten.zeros.default
        view_args, view_kwargs = _mapped(torch.Tensor, self.view, (args, kwargs))
        if func.is_view or torch.Tag.inplace_view in func.tags or func is torch.ops.aten._unsafe_view.default:  # noqa: SLF001 (torch's)
            return func(*args, **kwargs)

        written = _written_views(func, view_args, view_kwargs)
        # Batch normalisation updates its statistics, though its schema does not say so.
        unlisted = _leaves(View, view_args) if "batch_norm" in func.__name__ else []
        for view in (*written, *unlisted):
            if view.block.external and view.block not in self.backups:
                self.backups[view.block] = view.block.storage.clone()
        result = func(*args, **kwargs)
        outputs = written or [self.view(leaf, fresh=True) for leaf in tensors_in(result)]
        if outputs or (result is None and tensors_in((args, kwargs))):  # the rest only ask about shapes
            self.trace.nodes.append(Node(func, view_args, view_kwargs, outputs, in_place=bool(written)))
        return result


class _ExportGuard(TorchFunctionMode):
    """Catches the ways out of a tensor that run no operator, and would freeze a value into the trace."""

    def __init__(self, recorder: _Recorder) -> None:
        super().__init__()
        self._recorder = recorder

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, literals, kwargs = getattr(func, "__name__", ""), self._recorder.literals, kwargs or {}
        if name in _EXPORTS:
            raise UntraceableError(f"Python reads a tensor's value ({name})")
        result = func(*args, **kwargs)
        if self._recorder.literals > literals and name not in ("grad", "backward"):
            # Torch made a literal from a sequence, and reads the tensors in one without running an operator.
            is_indexing = name in ("__getitem__", "__setitem__") and isinstance(args[1], tuple)
            operands = (*args[1], *args[2:]) if is_indexing else (*args, *kwargs.values())
            if any(_holds_tensors(operand) for operand in operands if not isinstance(operand, torch.Tensor)):
                raise UntraceableError(f"Python reads a tensor's value ({name})")
        return result


def _holds_tensors(value: Any) -> bool:
    is_sequence = isinstance(value, Sequence) and not isinstance(value, str | bytes | range)
    return any(map(_holds_tensors, value)) if is_sequence else isinstance(value, torch.Tensor)


def is_tracing() -> bool:
    return bool(_get_current_dispatch_mode_stack())


def loop_recorder() -> _Recorder | None:
    """Return the recorder at work in this thread, if its back end has loops."""
    modes = _get_current_dispatch_mode_stack()
    return next((mode for mode in modes if isinstance(mode, _Recorder) and mode.keeps_loops), None)


def tensors_in(result: Any) -> list[torch.Tensor]:
    return _leaves(torch.Tensor, result)


def map_tensors(function: Callable[[torch.Tensor], Any], tree: Any) -> Any:
    return _mapped(torch.Tensor, function, tree)


def map_views(function: Callable[[View], Any], tree: Any) -> Any:
    return _mapped(View, function, tree)


# Torch's pytree does the next two jobs too, but it is private and slow.
def _leaves(kind: type, tree: Any) -> list[Any]:
    if isinstance(tree, list | tuple | dict):
        return [leaf for part in (tree.values() if isinstance(tree, dict) else tree) for leaf in _leaves(kind, part)]
    return [tree] if isinstance(tree, kind) else []


def _mapped(kind: type, function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: _mapped(kind, function, part) for key, part in tree.items()}
    if isinstance(tree, list | tuple):
        return (list if isinstance(tree, list) else tuple)(_mapped(kind, function, part) for part in tree)
    return function(tree) if isinstance(tree, kind) else tree


def _check_replayable(operator: Any, args: Sequence[Any], refused: Sequence[str]) -> None:
    name = operator.overloadpacket.__name__
    if name == "index" and all(index is None or index.dtype not in (torch.bool, torch.uint8) for index in args[1]):
        return  # tagged as dynamic for the sake of masks alone
    for tag, reason in _REFUSED_TAGS.items():
        if tag in operator.tags:
            raise UntraceableError(f"{reason} ({name})")
    if any(part in name for part in refused):
        raise UntraceableError(f"the compiler has no {name}")


def _written_views(operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> list[View]:
    written = [
        args[position] if position < len(args) else kwargs.get(argument.name)
        for position, argument in enumerate(operator._schema.arguments)  # noqa: SLF001 (torch's)
        if argument.alias_info is not None and argument.alias_info.is_write
    ]
    return _leaves(View, written)


def record(function: Callable[[], Any], refused: Sequence[str] = _REFUSED_NAMES, *, keeps_loops: bool = False) -> Trace:
    """Run `function` and return its trace. Whatever it wrote to existing tensors is undone."""
    recorder = _Recorder(refused, keeps_loops)
    try:
        with _ExportGuard(recorder), recorder:
            result = function()
    finally:
        for block, backup in recorder.backups.items():
            block.storage.copy_(backup)
    recorder.trace.result = _mapped(torch.Tensor, recorder.view, result)
    return recorder.trace
