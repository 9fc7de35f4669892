"""Records the operators that a function runs, backward pass included, and where each tensor is stored."""

import ctypes
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack

from pearl_zoo.utils.memory import trim_heap

NATIVE_DTYPES = {torch.float32, torch.float64, torch.int64, torch.int32, torch.int8, torch.uint8, torch.bool}
_DTYPES = {*NATIVE_DTYPES, torch.bfloat16}  # torch runs the operators on bfloat16
_REFUSED_TAGS = {
    torch.Tag.data_dependent_output: "Python reads a tensor's value",
    torch.Tag.dynamic_output_shape: "a shape depends on the data",
}
_REFUSED_NAMES = ("rnn", "resize_", "set_")  # they change memory in ways that their schemas do not declare
# These read their argument's shape and never its values.
_SHAPE_ONLY = {form.format(fill) for form in ("{}_like", "new_{}") for fill in ("zeros", "ones", "full", "empty")}
LOOP = "loop"  # as an operator, its arguments are the fields of the nodes of its body, and the flag that ends it
# These give Python a tensor's value, and may do so without running an operator.
_EXPORTS = ("numpy", "tolist", "__array__", "__dlpack__", "__float__", "__int__", "__index__", "__complex__")
_UNDECLARED_VIEWS = ("_unsafe_view", "unsafe_split")
_TRIM_BYTES = 2**22
_BRANCHES = (list, tuple, dict)  # of a tree of arguments or results

# CPython's way to pause `sys.settrace` in one thread. Unsetting it would make Python 3.12 instrument all code again.
_current_thread_state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))
_suspend_trace_events = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThreadState_EnterTracing", ctypes.pythonapi))
_resume_trace_events = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyThreadState_LeaveTracing", ctypes.pythonapi))


class UntraceableError(Exception):
    """The function cannot be traced, for the reason given."""


@dataclass(eq=False)
class Block:
    """One allocation. Every view of it shares the block, so view operators need no replay.

    A block that each call computes again has a storage on the "meta" device, which has a size but no memory, until
    the compiler assigns it some.
    """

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

    @classmethod
    def of(cls, tensor: torch.Tensor, block: Block | None = None) -> "View":
        """Return a tensor's place in `block`, or else in a new block for its storage, which is not external."""
        block = block or Block(tensor.untyped_storage(), external=False)
        return cls(block, int(tensor.storage_offset()), tuple(tensor.shape), tensor.stride(), tensor.dtype)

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
    outputs: list[View]  # what it returns, followed by any other arguments that it writes to
    in_place: bool  # whether it writes to an argument
    prepare: Callable[[], None] | None = None  # it is called before the operator

    @property
    def name(self) -> str:
        return LOOP if self.operator == LOOP else _schema_of(self.operator).name

    @property
    def has_effect(self) -> bool:
        """Whether it must run even if nothing uses a result, as a check, a random draw or a custom operator must."""
        if self.operator == LOOP:
            return False
        return not self.outputs or self.operator.namespace != "aten" or "generator" in self.kwargs

    @cached_property
    def inputs(self) -> list[View]:
        return _leaves(View, (self.args, self.kwargs))

    @property
    def reads(self) -> list[View]:
        """The inputs whose values it uses."""
        return [] if self.name in _SHAPE_ONLY else self.inputs


@dataclass
class Trace:
    nodes: list[Node] = field(default_factory=list)
    result: Any = None
    externals: list[torch.Tensor] = field(default_factory=list)

    def results(self) -> set[Block]:
        return {view.block for view in _leaves(View, self.result)}


class RandomSource:
    """A private generator for a trace's random operators, such as dropout's.

    Each call of the trace seeds it with `draw_seed()`, as an eager call seeds torch's, so both draw the same numbers.
    """

    def __init__(self, draw_seed: Callable[[], int]) -> None:
        self.generator, self._draw_seed = torch.Generator("cpu"), draw_seed

    def reseed(self) -> None:
        self.generator.manual_seed(self._draw_seed())


class _Recorder(TorchDispatchMode):
    def __init__(self, keeps_loops: bool, random: RandomSource | None) -> None:
        super().__init__()
        self.keeps_loops, self._random, self._has_drawn = keeps_loops, random, False
        self.trace = Trace()
        self.literals = 0  # tensors that were made from Python's numbers
        self._backups: dict[Block, torch.UntypedStorage] = {}
        self._blocks: dict[int, Block] = {}  # by address
        self._allocated, self._has_trimmed = 0, False  # the bytes since the heap was last trimmed
        self._released: dict[Block, StorageWeakRef] = {}  # once torch frees one of these, it may reuse the address

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # the default imports torch._dynamo, which takes longer than many short runs

    def view(self, tensor: torch.Tensor, *, fresh: bool = False) -> View:
        if tensor.dtype not in _DTYPES or tensor.layout != torch.strided:
            raise UntraceableError(f"the compiler does not support {tensor.dtype} with the layout {tensor.layout}")
        storage = tensor.untyped_storage()
        block = self._blocks.get(address := storage.data_ptr())
        if block is None or (block in self._released and self._released[block].expired()):
            block = self._blocks[address] = Block(storage, external=not fresh)
            if not fresh:
                self.trace.externals.append(tensor)
        return View.of(tensor, block)

    def record_loop(self, iterate: Callable[[], torch.Tensor]) -> None:
        """Run one iteration, which returns whether it is the last, and keep its operators as a single node."""
        start, known = len(self.trace.nodes), set(self._blocks.values())
        is_last = self.view(iterate())
        body, self.trace.nodes[start:] = self.trace.nodes[start:], []
        if any("generator" in node.kwargs for node in body):  # the backward loop would draw other numbers
            raise UntraceableError("it draws random numbers inside a recurrent layer")
        carried = [view for node in body for view in node.outputs if view.block in known or view.block.external]
        fields = [(node.operator, node.args, node.kwargs, node.outputs, node.in_place) for node in body]
        self.trace.nodes.append(Node(LOOP, (fields, is_last), {}, carried, in_place=True))

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        thread = _current_thread_state()
        try:  # the watcher ignores everything in here, and reporting each call to it would double the time
            _suspend_trace_events(thread)
            return self._record(func, args, kwargs or {})
        finally:
            _resume_trace_events(thread)

    def _record(self, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        schema, prepare = _schema_of(func), None
        if schema.refusal is not None and not (schema.name == "index" and _has_no_masks(args[1])):
            raise UntraceableError(schema.refusal)
        if schema.is_random:
            func, kwargs, prepare = self._with_private_generator(func, args, kwargs)
        elif schema.name == "lift_fresh":
            # A literal from torch.tensor(...): copy it, so that in-place changes start afresh in each call.
            self.literals += 1
            if args[0].ndim and _is_in_backward_pass():
                raise UntraceableError("Python reads a tensor's value, or builds one from a list, in a backward pass")
            return self._record(torch.ops.aten.clone.default, args, kwargs)
        elif schema.name == "_efficientzerotensor":  # the gradient of `sgn` would have no storage
            func = torch.ops.aten.zeros.default
        view_args, view_kwargs = _mapped(torch.Tensor, self.view, (args, kwargs))
        if schema.is_view:
            return func(*args, **kwargs)

        written = schema.written_views(view_args, view_kwargs)
        for view in written:
            if view.block.external and view.block not in self._backups:
                self._count_allocation(view.block)
                self._backups[view.block] = view.block.storage.clone()
        result = func(*args, **kwargs)
        outputs = [self.view(leaf, fresh=True) for leaf in tensors_in(result)]
        outputs += [view for view in written if view not in outputs]
        if outputs or (result is None and tensors_in((args, kwargs))):  # the rest only ask about shapes
            self.trace.nodes.append(Node(func, view_args, view_kwargs, outputs, bool(written), prepare))
            self._release_outputs(self.trace.nodes[-1])
        return result

    def _with_private_generator(self, operator: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any, Any]:
        """Return the overload and the keywords with which a random operator is called, and the node's `prepare`."""
        overload = _overload_with_generator(operator)
        has_own_generator = bool(_leaves(torch.Generator, (args, kwargs)))
        # Gradient checkpointing rewinds torch's generator to repeat a draw in the backward pass.
        if self._random is None or overload is None or has_own_generator or _is_in_backward_pass():
            raise UntraceableError(f"it draws random numbers ({operator.overloadpacket.__name__})")
        prepare, self._has_drawn = None if self._has_drawn else self._random.reseed, True
        return overload, {**kwargs, "generator": self._random.generator}, prepare

    def _release_outputs(self, node: Node) -> None:
        """Let torch free intermediate values as it does in an eager call. Only constants have to keep their values."""
        if not (node.in_place or any(view.block.external or view.block in self._released for view in node.reads)):
            return
        for block in (view.block for view in node.outputs):
            if not block.external and block.storage.device.type == "cpu" and block.storage.nbytes():
                self._released[block] = StorageWeakRef(block.storage)
                block.storage = torch.UntypedStorage(block.storage.nbytes(), device="meta")
                self._count_allocation(block)

    def _count_allocation(self, block: Block) -> None:
        """The trace's small objects end up between large tensors, so `malloc` cannot reuse the gaps."""
        self._allocated += block.storage.nbytes()
        if self._allocated >= _TRIM_BYTES:
            self._allocated, self._has_trimmed = 0, True
            trim_heap()

    def undo_writes(self) -> None:
        for block in list(self._backups):
            block.storage.copy_(self._backups.pop(block))
        if self._has_trimmed:
            trim_heap()


class _ExportGuard(TorchFunctionMode):
    """Refuses conversions of a tensor to Python that run no operator, as they would freeze a value into the trace."""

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
    """Return this thread's active recorder, if its back end supports loops."""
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
    if not isinstance(tree, _BRANCHES):
        return [tree] if isinstance(tree, kind) else []
    leaves = []
    for part in tree.values() if isinstance(tree, dict) else tree:
        if isinstance(part, _BRANCHES):
            leaves += _leaves(kind, part)
        elif isinstance(part, kind):
            leaves.append(part)
    return leaves


def _mapped(kind: type, function: Callable[[Any], Any], tree: Any) -> Any:
    if not isinstance(tree, _BRANCHES):
        return function(tree) if isinstance(tree, kind) else tree
    if isinstance(tree, dict):
        return {key: _mapped(kind, function, part) for key, part in tree.items()}
    parts = [_mapped(kind, function, part) for part in tree]
    return parts if isinstance(tree, list) else tuple(parts)


def _is_in_backward_pass() -> bool:
    return torch._C._current_graph_task_id() >= 0  # noqa: SLF001 (torch's)


def _has_no_masks(indices: Sequence[torch.Tensor | None]) -> bool:
    """Only a mask makes the shape of an indexed tensor depend on the data."""
    return all(index is None or index.dtype not in (torch.bool, torch.uint8) for index in indices)


class _Schema:
    """What the recorder needs to know about an operator. Asking torch for it in each call is slow."""

    def __init__(self, operator: Any) -> None:
        self.name = name = operator.overloadpacket.__name__
        tags, parameters = operator.tags, _parameters(operator)
        refusals = [f"{reason} ({name})" for tag, reason in _REFUSED_TAGS.items() if tag in tags]
        refusals += [f"the compiler does not support {name}" for part in _REFUSED_NAMES if part in name]
        self.refusal = refusals[0] if refusals else None
        self.is_random = torch.Tag.nondeterministic_seeded in tags
        self.is_view = operator.is_view or torch.Tag.inplace_view in tags or name in _UNDECLARED_VIEWS
        self._names = [each.name for each in parameters]
        self._written = [each.name for each in parameters if each.alias_info is not None and each.alias_info.is_write]
        self._is_batch_norm = "batch_norm" in name and "backward" not in name

    def written_views(self, args: Sequence[Any], kwargs: dict[str, Any]) -> list[View]:
        if not (self._written or self._is_batch_norm):
            return []
        given, names = dict(zip(self._names, args, strict=False)) | kwargs, self._written
        if self._is_batch_norm and given.get("training", True):
            names = [*names, "running_mean", "running_var"]  # its schema does not declare that it updates them
        return _leaves(View, [given.get(name) for name in dict.fromkeys(names)])


_schema_of = cache(_Schema)


def _parameters(operator: Any) -> list[Any]:
    return operator._schema.arguments  # noqa: SLF001 (torch's)


def _overload_with_generator(operator: Any) -> Any:
    """Return the overload that has the same parameters and also the keyword `generator`, or None."""

    def others(overload: Any) -> list[tuple[str, str]]:
        return [(each.name, str(each.type)) for each in _parameters(overload) if each.name != "generator"]

    for overload in (getattr(operator.overloadpacket, name) for name in operator.overloadpacket.overloads()):
        takes_one = any(each.name == "generator" and each.kwarg_only for each in _parameters(overload))
        if takes_one and others(overload) == others(operator):
            return overload
    return None


def record(function: Callable[[], Any], *, keeps_loops: bool = False, random: RandomSource | None = None) -> Trace:
    """Run `function`, undo what it wrote to existing tensors, and return its trace.

    A function that draws random numbers can be traced only if `random` is given.
    """
    recorder = _Recorder(keeps_loops, random)
    try:
        with _ExportGuard(recorder), recorder:
            result = function()
    finally:
        recorder.undo_writes()
    recorder.trace.result = _mapped(torch.Tensor, recorder.view, result)
    return recorder.trace
