"""A tensor-only function, callable on NumPy arrays, on the fastest path that can run it."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from pearl_zoo.engine.graph import Graph
from pearl_zoo.engine.plan import Plan
from pearl_zoo.engine.results import to_caller
from pearl_zoo.engine.trace import UntraceableError, record
from pearl_zoo.utils.arrays import joined, on_host

_FLOATS = (float, np.floating)
_MAX_PLANS = 64  # one for each combination of input shapes
# Beyond these the overhead no longer counts, and a plan's buffers would.
_MAX_TRACED_ROWS, _MAX_TRACED_VALUES = 8192, 2**22


class Program:
    """Calls `function` with tensors in place of arrays and floats, and returns arrays in place of tensors.

    The function is traced once for each combination of shapes, and replayed from then on. So its Python code
    does not run again: whatever changes between calls must be an argument, or a tensor changed in place.
    Arguments other than arrays and floats (None, booleans, integers) reach it as they are and select a trace.
    It may return None, a tensor, or a flat tuple or dict of tensors; scalars come back as Python numbers.
    If any argument is a tensor already, the other results stay tensors, on the device.
    """

    def __init__(self, function: Callable[..., Any], engine: "Engine", *, trains: nn.Module | None) -> None:
        self._function = function
        self._engine = engine
        self._trains = trains
        self._plans: dict[tuple[Any, ...], Plan | Graph] = {}
        self._lock = threading.Lock()  # a plan's buffers serve one call at a time
        self._eager_reason = engine.eager_reason
        self.name = getattr(function, "__name__", type(function).__name__).strip("_")
        self.path = "not run yet"

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values()) if kwargs else args
        key = (*kwargs, *[(x.shape, x.dtype) if type(x) is np.ndarray else _signature(x) for x in values])
        with self._lock:
            plan = self._plans.get(key)
            if plan is None or plan.is_stale():
                plan = self._prepare(key, values, tuple(kwargs))
            return self._run_eagerly(values, tuple(kwargs)) if plan is None else plan(values)

    def map_rows(self, rows: np.ndarray) -> np.ndarray:
        """Call a row-by-row function on any number of rows, through a few fixed shapes. The result is an array."""
        is_wide = math.prod(rows.shape[1:]) * _MAX_TRACED_ROWS > _MAX_TRACED_VALUES
        chunk, results = 256 if is_wide or self._engine.device.type == "cpu" else _MAX_TRACED_ROWS, []
        for start in range(0, len(rows), chunk):
            count = min(chunk, len(rows) - start)
            padded = rows[start + np.arange(1 << (count - 1).bit_length()) % count]
            results.append(self(padded)[:count])
        return on_host(joined(results))

    def invalidate(self) -> None:
        """Forget the traces, because a Python value that the function reads has changed."""
        self._plans.clear()

    def _prepare(self, key: tuple[Any, ...], values: Sequence[Any], names: Sequence[str]) -> Plan | Graph | None:
        """Return the fast path for arguments like these, or None if they must run eagerly."""
        if self._eager_reason is not None:
            self._announce(f"eager: {self._eager_reason}")
            return None
        device, uses_graphs = self._engine.device, self._engine.uses_graphs
        if not all(map(_suits_a_graph if uses_graphs else _suits_the_replay, values)):
            return None
        try:
            with self._mode():
                arguments, call = self._as_tensors(values), self._with_names(names)
                if uses_graphs:
                    plan: Plan | Graph = Graph(call, arguments, values, device)
                else:
                    plan = Plan(record(lambda: call(*arguments)), arguments)
        except UntraceableError as reason:
            self._eager_reason = str(reason)
            return self._prepare(key, values, names)
        if len(self._plans) >= _MAX_PLANS:
            del self._plans[next(iter(self._plans))]
        self._plans[key] = plan
        self._announce(plan.path)
        return plan

    def _run_eagerly(self, values: Sequence[Any], names: Sequence[str]) -> Any:
        with self._mode(), self._engine.private_torch_generator(self._trains is not None):
            result = self._with_names(names)(*self._as_tensors(values))
        return to_caller(result, as_tensors=any(isinstance(value, torch.Tensor) for value in values))

    def _with_names(self, names: Sequence[str]) -> Callable[..., Any]:
        """Return the function as one that takes its last arguments by position, not by these names."""

        def call(*arguments: Any) -> Any:
            count = len(arguments) - len(names)
            return self._function(*arguments[:count], **dict(zip(names, arguments[count:], strict=True)))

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
        module = self._trains
        with torch.inference_mode(False), torch.set_grad_enabled(module is not None):
            if module is not None:
                module.train()
            try:
                yield
            finally:
                if module is not None:
                    module.eval()

    def _announce(self, path: str) -> None:
        if path != self.path:
            self.path = path
            self._engine.report(f"Engine: {self.name} runs as {path}")


class Engine:
    """Makes the programs of one agent, for one device."""

    def __init__(
        self,
        device: torch.device | str = "cpu",
        *,
        eager: bool = False,
        report: Callable[[str], None] = lambda message: None,
        draw_seed: Callable[[], int] | None = None,
    ) -> None:
        self.device = torch.device(device)
        self.report = report
        self.programs: list[Program] = []
        self._draw_seed = draw_seed
        self.eager_reason = None
        self.uses_graphs = self.device.type == "cuda"
        if eager:
            self.eager_reason = 'engine="eager" was asked for'
        elif self.device.type not in ("cpu", "cuda"):
            self.eager_reason = f"the fast paths are for the CPU and CUDA, not for {self.device}"

    @property
    def takes_tensors(self) -> bool:
        """Whether tensors suit it as well as arrays do. The CPU's replay wants arrays."""
        return self.uses_graphs or self.eager_reason is not None

    def compile(self, function: Callable[..., Any], *, trains: nn.Module | None = None) -> Program:
        """Wrap `function`. It runs with gradients, and `trains` in training mode, only if that is given."""
        self.programs.append(Program(function, self, trains=trains))
        return self.programs[-1]

    def invalidate(self) -> None:
        for program in self.programs:
            program.invalidate()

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


def _signature(value: Any) -> Any:
    if value is None or isinstance(value, _FLOATS):
        return None if value is None else float
    return (value.shape, value.dtype) if isinstance(value, np.ndarray | torch.Tensor) else value


def _suits_a_graph(value: Any) -> bool:
    return math.prod(getattr(value, "shape", ())) <= _MAX_TRACED_VALUES


def _suits_the_replay(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.size <= _MAX_TRACED_VALUES and (not value.ndim or len(value) <= _MAX_TRACED_ROWS)
    return not isinstance(value, torch.Tensor)
