"""Links the blocks of a schedule into one chain, which runs them in the order that an array gives."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
import torch

from pearl_zoo.engine.compiler.expressions import assign, load
from pearl_zoo.engine.compiler.ir import allocate
from pearl_zoo.engine.native.chain import Chain, Link, PythonCall, Switch, Transfer
from pearl_zoo.engine.native.jit import current_jit
from pearl_zoo.engine.native.plan import Plan
from pearl_zoo.engine.stages import Buffer, Call, Copy, HostCall, Results, Stage, Stream, by_key
from pearl_zoo.engine.trace import Block, View


class CompiledCall(Protocol):
    """What the loop needs of a `Variant`."""

    plan: Plan | None
    runs_users_code: bool
    users_reads_are_valid: Callable[[], bool]


class _Cursor:
    """The address of a stream's next piece, in a cell that native code advances."""

    def __init__(self, stream: Stream, dtype: np.dtype, piece_bytes: int) -> None:
        self.cell = np.zeros(1, np.int64)
        self._stream, self._dtype, self._piece_bytes = stream, dtype, piece_bytes
        self._converted: np.ndarray | None = None

    def start(self, n_pieces: int) -> None:
        stream, array = self._stream, self._stream.array
        if array.dtype == self._dtype and array.flags.c_contiguous:
            self._address = stream.address
        else:
            array = self._converted = np.ascontiguousarray(array, self._dtype)
            self._address = array.ctypes.data
        assert (stream.position + n_pieces) * self._piece_bytes <= array.nbytes  # native code checks no bounds here
        self.cell[0] = self._address + stream.position * self._piece_bytes

    def finish(self) -> None:
        self._stream.position, self._converted = (self.cell.item() - self._address) // self._piece_bytes, None


class NativeLoop:
    def __init__(
        self,
        blocks: Sequence[Sequence[Stage]],
        variants: Sequence[Sequence[CompiledCall] | None],
        progress: np.ndarray,
    ) -> None:
        """`variants` has one for each call of each block, or None for a block that is left out.

        The loop counts the blocks in `progress[0]`, and stops when that reaches `progress[1]`.
        """
        self._progress, self._order = progress, np.zeros(1, np.int64)
        self._cursors: dict[Stream, _Cursor] = {}
        self._uses: dict[Stream, list[int]] = {}  # the blocks that use each stream
        self._constants: list[tuple[Call, int, np.ndarray]] = []  # by the argument's position
        self._collected: dict[Results, tuple[Any, dict[Any, tuple[Stream, np.ndarray]]]] = {}
        self._memory: list[Any] = []  # that the chain has the addresses of
        self._checked = [variant for own in variants for variant in own or () if variant.runs_users_code]
        bodies: list[list[Any]] = []
        for block, own in zip(blocks, variants, strict=True):
            self._block = len(bodies)  # the one that is being linked
            bodies.append([] if own is None else [*self._links(block, iter(own))])
        self.chain = Chain([Switch(progress.ctypes.data, self._order.ctypes.data, bodies)], current_jit())
        self._n_blocks = len(blocks)

    def start(self, order: np.ndarray) -> None:
        """Get ready to run `chain`. Call `finish` afterwards, also if it raises an exception."""
        order = self._order_array = np.ascontiguousarray(order, np.int64)
        start, stop = self._progress.tolist()
        for call, position, buffer in self._constants:
            buffer[...] = call.arguments[position]
        for _, outputs in self._collected.values():
            for stream, piece in outputs.values():
                stream.start(np.empty(((stop - start) * len(piece), *piece.shape[1:]), piece.dtype), stop - start)
        counts = np.bincount(order[start:stop], minlength=self._n_blocks).tolist()
        for stream, cursor in self._cursors.items():
            cursor.start(sum([counts[block] for block in self._uses[stream]]))
        self._order[0] = order.ctypes.data

    def finish(self) -> None:
        for cursor in self._cursors.values():
            cursor.finish()
        for results, (form, outputs) in self._collected.items():
            if arrays := {key: s.array[: s.position * s.piece_rows] for key, (s, _) in outputs.items() if s.position}:
                is_tuple = isinstance(form, tuple)
                results.parts.append(tuple(arrays.values()) if is_tuple else arrays.get(None, arrays))

    def _links(self, block: Sequence[Stage], variants: Iterator[CompiledCall]) -> Iterator[Link]:
        for stage in block:
            if isinstance(stage, Copy):
                yield self._transfer(stage.source.value, stage.target)
            elif isinstance(stage, HostCall):
                condition = None if stage.condition is None else stage.condition.value.ctypes.data
                yield PythonCall(self._with_checks(stage.function) if self._checked else stage.function, condition)
            else:
                plan = next(variants).plan
                assert plan is not None
                yield from self._inputs(stage, plan)
                yield from plan.chain.statements
                yield from self._outputs(stage, plan)

    def _with_checks(self, function: Callable[[], None]) -> Callable[[], None]:
        """The function may change what a user's module reads. The schedule then has to look at the traces again."""
        variants, progress = self._checked, self._progress

        def call() -> None:
            function()
            for variant in variants:
                if not variant.users_reads_are_valid():
                    progress[1] = 0

        return call

    def _inputs(self, call: Call, plan: Plan) -> Iterator[Link]:
        for position, tensor in plan.inputs.items():
            source, target = call.arguments[position], tensor.numpy()
            if isinstance(source, Buffer) and source.value.dtype != target.dtype:
                yield assign(_view_of(tensor), load(_view_of(source.tensor)))
            elif isinstance(source, Buffer | Stream):
                yield self._transfer(source.value if isinstance(source, Buffer) else source, target)
            else:  # it is copied for each call, as the function may change its argument
                self._constants.append((call, position, np.empty_like(target)))
                yield self._transfer(self._constants[-1][2], target)

    def _outputs(self, call: Call, plan: Plan) -> Iterator[Link]:
        views = by_key(plan.result)
        if not isinstance(call.results, Results):
            for key, buffer in by_key(call.results).items():
                view = views[key]
                if view.dtype == buffer.tensor.dtype and view.tensor().is_contiguous():
                    yield self._transfer(view.tensor().numpy().reshape(buffer.value.shape), buffer.value)
                else:
                    yield assign(_view_of(buffer.tensor.view(view.shape)), load(view))
            return
        _, outputs = self._collected.setdefault(call.results, (plan.result, {}))
        for key, view in views.items():
            if not view.tensor().is_contiguous():
                view, strided = allocate(view.shape, view.dtype), view
                yield assign(view, load(strided))
            piece = np.atleast_1d(view.tensor().numpy())
            yield self._transfer(piece, outputs.setdefault(key, (Stream(), piece))[0])

    def _transfer(self, source: np.ndarray | Stream, target: np.ndarray | Stream) -> Transfer:
        fixed = target if isinstance(source, Stream) else source
        assert isinstance(fixed, np.ndarray)
        ends: list[int] = []
        for end in (source, target):
            if isinstance(end, Stream) and fixed.nbytes:
                self._uses.setdefault(end, []).append(self._block)
                cell = self._cursors.setdefault(end, _Cursor(end, fixed.dtype, fixed.nbytes)).cell
            else:
                array = end if isinstance(end, np.ndarray) else fixed
                assert array.flags.c_contiguous
                assert array.nbytes == fixed.nbytes
                cell = np.array([array.ctypes.data], np.int64)
                self._memory += array, cell
            ends += cell.ctypes.data, fixed.nbytes if isinstance(end, Stream) else 0
        return Transfer._make([*ends, fixed.nbytes])


def _view_of(tensor: torch.Tensor) -> View:
    return View.of(tensor, Block(tensor.untyped_storage(), external=True))
