"""A tensor-only function, callable on NumPy arrays, on the fastest path that gives what plain PyTorch would."""

import contextlib
import functools
import math
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from pearl_zoo.engine import self_check
from pearl_zoo.engine.backend import MAX_ROWS, MAX_VALUES, backend_for
from pearl_zoo.engine.guard import Read
from pearl_zoo.engine.native.plan import Plan
from pearl_zoo.engine.optimizer import Optimizer
from pearl_zoo.engine.reads import SideEffectError
from pearl_zoo.engine.results import to_caller
from pearl_zoo.engine.schedule import Schedule, distinct_options
from pearl_zoo.engine.stages import Call, Results, Stage, Stream
from pearl_zoo.engine.trace import UntraceableError
from pearl_zoo.engine.variant import Traceable, Variant
from pearl_zoo.errors import UsageError, warn
from pearl_zoo.utils.arrays import joined, on_host

_Key = tuple[Any, ...]  # the names and kinds of a call's arguments
_FLOATS = (float, np.floating)
_MAX_VARIANTS, _MAX_KEPT_ROWS = 64, MAX_ROWS  # the oldest traces are evicted, as each has buffers for its rows
# A trace is wasted if it has a side effect or is valid for fewer calls than this. After a run of them, it stays eager.
_WORTHWHILE_CALLS, _MAX_WASTED_TRACES = 64, 6
_MAX_QUERY_SHAPES, _MAX_QUERY_ROWS = 3, 256
_MAX_UNPADDED_ROWS = 16
_TOO_SOON = "the run is too short so far to repay compiling"


class Program:
    """Calls `function` with tensors in place of arrays and floats, and returns arrays in place of tensors.

    The function is traced once for each combination of shapes, and its Python does not run again while all that it
    read stays the same. A function whose Python has effects of its own runs eagerly, after one warning.
    Arguments other than arrays and floats (None, booleans, integers) reach it as they are and select a trace.
    It may return None, a tensor, or a flat tuple or dict of tensors; scalars come back as Python numbers.
    If any argument is a tensor already, the other results stay tensors, on the device.
    """

    def __init__(
        self, function: Callable[..., Any], engine: "Engine", trains: nn.Module | None, may_wait: bool, name: str = ""
    ) -> None:
        self.function = function
        self._engine = engine
        self._may_wait = may_wait
        self._lock = engine.lock
        self._trains = trains
        self._variants: dict[_Key, Variant] = {}
        self._scans: dict[_Key, tuple[Schedule, list[Call]]] = {}
        self._wasted_traces: Counter[_Key] = Counter()
        self._queried: set[_Key] = set()
        self._eager_reason: str | None = None
        self._paths: list[str] = []
        self.name = name or getattr(function, "__name__", type(function).__name__).strip("_")

    @property
    def path(self) -> str:
        """Each way in which it has run, in the order of first use."""
        return "; then ".join(self._paths) or "not run yet"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values()) if kwargs else args
        key = _key(values, kwargs)
        with self._lock:
            variant = self._variants.get(key)
            if variant is not None and (variant.is_valid() or variant.refresh()):
                variant.calls += 1
                if variant.calls != variant.compare_at:
                    return variant.run(values)
            return self._call_slowly(key, values, tuple(kwargs))

    def scan(self, count: int, pieces: dict[str, Any], /, **fixed: Any) -> Any:
        """Call it `count` times, each with the next piece of the rows of each array in `pieces`, and join the results.

        A list in `pieces` holds a value for each call. Scalar results become arrays, unless there is only one call.
        """
        lists = {name: piece for name, piece in pieces.items() if type(piece) is list}
        if count == 1:
            return self(**(pieces | {name: piece[0] for name, piece in lists.items()}), **fixed)
        floats = {name: np.array(piece, float) for name, piece in lists.items() if isinstance(piece[0], _FLOATS)}
        options = {name: piece for name, piece in lists.items() if name not in floats}
        choices, order = distinct_options(options, count)
        key = (*pieces, None, *floats, None, *fixed, *choices)
        if key not in self._scans:
            results, streams = Results(), {name: Stream(of_floats=name in floats) for name in pieces}
            calls = [Call(self, (), streams | dict(zip(options, own, strict=True)), results) for own in choices]
            self._scans[key] = self._engine.schedule([[call] for call in calls]), calls
        schedule, calls = self._scans[key]
        streams = {name: calls[0].kwargs[name] for name in pieces if name not in options}
        for name, stream in streams.items():
            stream.start(floats.get(name, pieces[name]), count)
        for call in calls:
            call.kwargs |= fixed
        try:
            schedule.run(order)
        finally:
            collected = calls[0].results.take()
            for stream in streams.values():
                stream.array = None  # it may be large
        return collected

    @property
    def eager_reason(self) -> str | None:
        """Why it runs as plain PyTorch whatever its arguments are, if it does."""
        return self._refusal(())

    @property
    def plans(self) -> list[Plan]:
        """The native code of its traces."""
        return [variant.plan for variant in self._variants.values() if variant.plan is not None]

    def has_read(self, places: Iterable[tuple[int, str]]) -> bool:
        """Whether a trace depends on one of these items, each given as the `id` of a dict and a key."""
        return any(not variant.places_read.isdisjoint(places) for variant in self._variants.values())

    def query(self, *args: Any) -> Any:
        """Call it on a user's batch, which may have any size. Only the first few small sizes repay compiling."""
        rows = len(args[0])
        if rows > 1 and (key := (rows, *map(type, args))) not in self._queried:
            if rows > _MAX_QUERY_ROWS or len(self._queried) >= _MAX_QUERY_SHAPES:
                with self._lock:
                    return self._run_eagerly(args, (), self._refusal(args) or "a batch is large, or of a new size")
            self._queried.add(key)
        return self(*args)

    def padded(self, *columns: Any) -> Any:
        """Call a row-by-row function on a batch whose size keeps changing. Padding spares it a trace for each size."""
        count = len(columns[0])
        are_rows = (column is None or (type(column) is np.ndarray and len(column) == count) for column in columns)
        if count <= _MAX_UNPADDED_ROWS or not all(are_rows):
            return self(*columns)
        rows = _padding(count)
        results = self(*(None if column is None else column.take(rows, 0) for column in columns))
        return tuple(result[:count] for result in results) if isinstance(results, tuple) else results[:count]

    def map_rows(self, rows: np.ndarray, *others: Any) -> np.ndarray:
        """Call a row-by-row function on any number of rows, through a few fixed shapes. The result is an array."""
        is_wide = math.prod(rows.shape[1:]) * MAX_ROWS > MAX_VALUES
        chunk, results = 256 if is_wide else self._engine.backend.rows_at_once, []
        for start in range(0, len(rows), chunk):
            count = min(chunk, len(rows) - start)
            results.append(self(rows[start + _padding(count)], *others)[:count])
        return on_host(joined(results))

    def valid_variant(self, values: Iterable[Any], names: Iterable[str]) -> Variant | None:
        """Return the compiled trace for arguments like these, if there is one and it is still valid."""
        variant = self._variants.get(_key(values, names))
        return variant if variant is not None and (variant.is_valid() or variant.refresh()) else None

    def _refusal(self, values: Sequence[Any]) -> str | None:
        reason = self._eager_reason or self._engine.backend.refusal(values)
        return reason or (_TOO_SOON if self._may_wait and self._engine.is_too_soon() else None)

    def _call_slowly(self, key: _Key, values: Sequence[Any], names: Sequence[str]) -> Any:
        """Make or check the trace for arguments like these, and run on it or else eagerly."""
        old = self._variants.pop(key, None)
        if self._trains is not None:
            self._engine.follow_weights()
        if reason := self._refusal(values) or self._engine.failed_self_check(self.name):
            return self._run_eagerly(values, names, reason)
        try:
            variant = self._checked_variant(key, old, values, names)
        except Exception as error:
            failure = error.with_traceback(None)
        else:
            self._announce(variant.path)
            return variant.run(values)
        reason = str(failure).partition("\n")[0]
        if not isinstance(failure, UntraceableError | SideEffectError | _RetracingError):
            reason = f"tracing it failed ({type(failure).__name__}: {reason})"
        result = self._run_eagerly(values, names, reason)  # if the error is the function's own, it is raised here
        self._wasted_traces[key] += 1
        # A side effect may belong to an initialisation, which ends, so such a function is tried several times.
        if not isinstance(failure, SideEffectError) or self._wasted_traces[key] >= _MAX_WASTED_TRACES:
            self._eager_reason, self._paths = reason, [f"eager: {reason}"]
            self._variants.clear()
            if not isinstance(failure, UntraceableError):  # an operator that the fast path lacks is no surprise
                self._engine.warn(self.name, reason, was_stale=isinstance(failure, _StaleTraceError))
        return result

    def _checked_variant(self, key: _Key, old: Variant | None, values: Sequence[Any], names: Sequence[str]) -> Variant:
        backend = self._engine.backend
        symbolic: list[Read] = []
        if old is not None and old.calls == old.compare_at and old.refresh():
            if not old.matches_new_trace(self._traceable(values, names), backend):
                raise _StaleTraceError(
                    f"its Python did something else in call {old.calls} than in the first, for a reason that cannot "
                    "be seen, and the calls between repeated the first"
                )
            self._variants[key] = old
            return old
        if old is not None:
            self._wasted_traces[key] = self._wasted_traces[key] + 1 if old.calls < _WORTHWHILE_CALLS else 0
            if self._wasted_traces[key] >= _MAX_WASTED_TRACES:
                raise _RetracingError(f"{old.changed[0].name} keeps changing")
            symbolic = old.symbolic_reads()
        try:
            variant = Variant(self._traceable(values, names), values, backend, symbolic)
        except Exception:
            if not symbolic:
                raise
            variant = Variant(self._traceable(values, names), values, backend, [])  # some code needs concrete numbers
        variant.calls = 1
        self._variants[key] = variant
        while len(self._variants) > _MAX_VARIANTS or sum(map(_rows, self._variants)) > _MAX_KEPT_ROWS + _rows(key):
            del self._variants[next(iter(self._variants))]
        return variant

    def _traceable(self, values: Sequence[Any], names: Sequence[str]) -> Traceable:
        roots = [self.function, *(value for value in values if not isinstance(value, np.ndarray | torch.Tensor))]
        with torch.inference_mode(False):
            arguments = self._as_tensors(values)
        return Traceable(self._with_names(names), arguments, roots, self._mode, self._trains is not None)

    def _run_eagerly(self, values: Sequence[Any], names: Sequence[str], reason: str) -> Any:
        try:
            with self._mode(), self._engine.private_torch_generator(self._trains is not None):
                result = self._with_names(names)(self._as_tensors(values))
        except RuntimeError:
            self._engine.check_float32()
            raise
        self._announce(f"eager: {reason}")
        return to_caller(result, as_tensors=any(isinstance(value, torch.Tensor) for value in values))

    def _with_names(self, names: Sequence[str]) -> Callable[[Sequence[Any]], Any]:
        """Return the function as one that takes a list of arguments, the last of which have these names."""

        def call(arguments: Sequence[Any]) -> Any:
            count = len(arguments) - len(names)
            return self.function(*arguments[:count], **dict(zip(names, arguments[count:], strict=True)))

        return call

    def _as_tensors(self, values: Sequence[Any]) -> list[Any]:
        def convert(value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                return value.to(self._engine.device, torch.float32 if value.is_floating_point() else None, copy=True)
            if not isinstance(value, np.ndarray | float | np.floating):
                return value
            dtype = np.float32 if np.asarray(value).dtype.kind == "f" else None
            return torch.from_numpy(np.array(value, dtype, order="C")).to(self._engine.device)

        return [convert(value) for value in values]

    @contextlib.contextmanager
    def _mode(self) -> Iterator[None]:
        module = self._engine.networks if self._trains is self._engine.first_networks else self._trains
        with torch.inference_mode(False), torch.set_grad_enabled(module is not None):
            if module is not None:
                module.train()
            try:
                yield
            finally:
                if module is not None:
                    module.eval()

    def _announce(self, path: str) -> None:
        if path not in self._paths:
            self._paths = [earlier for earlier in self._paths if not earlier.endswith(_TOO_SOON)]
            self._paths.append(path)
            if self in self._engine.programs:
                self._engine.report(f"Engine: {self.name} runs as {path}")


class _RetracingError(Exception):
    """No trace of the function stays valid for long."""


class _StaleTraceError(_RetracingError):
    """A trace had gone out of date unnoticed."""


class Engine:
    """Makes the programs of one agent, for one device. They run one at a time, whichever threads call them."""

    def __init__(
        self,
        device: torch.device | str = "cpu",
        *,
        eager: bool = False,
        report: Callable[[str], None] = lambda message: None,
        draw_seed: Callable[[], int] | None = None,
        is_too_soon: Callable[[], bool] = lambda: False,
    ) -> None:
        self.device = torch.device(device)
        self.report, self.is_too_soon = report, is_too_soon
        self.programs: list[Program] = []
        self.notes: dict[str, str] = {}  # on how the programs are used, for `engine_paths`
        self.backend = backend_for(self.device, eager=eager, draw_seed=draw_seed)
        self.lock = threading.RLock()  # programs share weights and the modules' training mode
        self._draw_seed = draw_seed
        self.networks = self.first_networks = nn.Module()
        self._optimizers: list[Optimizer] = []
        self._warned: set[bool] = set()
        self.untested_version = self_check.untested_version()

    @property
    def takes_tensors(self) -> bool:
        """Whether tensors suit it as well as arrays do. Compiled code on the CPU wants arrays."""
        return not self.backend.is_native

    def compile(
        self, function: Callable[..., Any], *, trains: nn.Module | None = None, may_wait: bool = False, name: str = ""
    ) -> Program:
        """Wrap `function`. It runs with gradients, and `trains` in training mode, only if that is given.

        With `may_wait` it runs eagerly for as long as `is_too_soon` says so. `name` replaces the function's own.
        """
        self.programs.append(Program(function, self, trains, may_wait, name))
        return self.programs[-1]

    def compile_helper(self, function: Callable[..., Any]) -> Program:
        """Wrap a small function of the library's own, which `programs` does not list."""
        return Program(function, self, None, may_wait=False)

    def schedule(self, blocks: Sequence[Sequence[Stage]]) -> Schedule:
        return Schedule(blocks, self.lock)

    def track(self, networks: nn.Module, optimizers: Iterable[Optimizer]) -> None:
        """Keep these optimisers on the weights that `networks` has, also after some are replaced or added."""
        self.networks = self.first_networks = networks
        self._optimizers = list(optimizers)
        for optimizer in self._optimizers:
            optimizer.attach(networks)

    def follow_weights(self) -> None:
        for optimizer in self._optimizers:
            optimizer.follow_weights(self.networks)

    def failed_self_check(self, name: str) -> str | None:
        """Return why nothing may be compiled with these versions of Python and torch, if that is so."""
        if self.untested_version is None or _passes_self_check(self.device):
            return None
        reason = f"the engine failed its check against plain PyTorch on {self.untested_version}, which is new to it"
        self.warn(name, reason, was_stale=False)
        return reason

    def check_float32(self) -> None:
        for name, weight in self.networks.named_parameters():
            if weight.is_floating_point() and weight.dtype != torch.float32:
                raise UsageError(
                    f"The weight {name} is {weight.dtype}, but networks are given float32. Call `policy.float()`, "
                    "and leave torch's default dtype at float32."
                )

    def warn(self, name: str, reason: str, *, was_stale: bool) -> None:
        """Say that a fast path is lost. One cause often reaches several programs, so only the first is named."""
        if was_stale not in self._warned:
            self._warned.add(was_stale)
            warn(
                f"`{name}` runs as plain PyTorch from now on, which is slower, because {reason}. "
                '`engine_paths` shows how each function runs; engine="eager" avoids this warning.'
            )

    @contextlib.contextmanager
    def private_torch_generator(self, enabled: bool = True) -> Iterator[None]:
        """Seed torch's generators for weight initialisers and dropout, and put them back afterwards."""
        if not enabled or self._draw_seed is None:
            yield
            return
        seed, gpus = self._draw_seed(), [self.device] if self.device.type == "cuda" else []
        with torch.random.fork_rng(devices=gpus):
            torch.default_generator.manual_seed(seed)
            for gpu in gpus:
                with torch.cuda.device(gpu):
                    torch.cuda.manual_seed(seed)
            yield


@functools.cache
def _passes_self_check(device: torch.device) -> bool:
    fast, eager = Engine(device), Engine(device, eager=True)
    fast.untested_version = None
    fast._warned.update((False, True))  # noqa: SLF001 (its failure gets a warning of its own)
    try:
        agrees = self_check.agrees(
            lambda step, module: fast.compile(step, trains=module),
            lambda step, module: eager.compile(step, trains=module),
            device,
        )
    except Exception:
        return False
    return agrees and not any("eager" in program.path for program in fast.programs)


def _padding(count: int) -> np.ndarray:
    """Return the indices of so many rows, repeated until their number is a power of two."""
    return np.arange(1 << (count - 1).bit_length()) % count


def _key(values: Iterable[Any], names: Iterable[str]) -> _Key:
    kinds: list[Any] = [*names]
    for value in values:  # quicker than a comprehension
        kinds.append((value.shape, value.dtype) if type(value) is np.ndarray else _signature(value))
    return tuple(kinds)


def _signature(value: Any) -> Any:
    if value is None or isinstance(value, _FLOATS):
        return None if value is None else float
    return (value.shape, value.dtype) if isinstance(value, np.ndarray | torch.Tensor) else value


def _rows(key: _Key) -> int:
    shapes = [part[0] for part in key if isinstance(part, tuple) and part and isinstance(part[0], tuple)]
    return max((shape[0] for shape in shapes if shape), default=0)
