"""A compiled trace for arguments of one kind, and the guards that check whether it is still valid."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from pearl_zoo.engine.backend import ExecutionBackend
from pearl_zoo.engine.fingerprint import Fingerprint
from pearl_zoo.engine.guard import Guard, Read, holds_a_number
from pearl_zoo.engine.symbolic import SymbolicInputs
from pearl_zoo.engine.trace import Trace
from pearl_zoo.engine.watcher import Watcher

_FIRST_COMPARISON, _BACKOFF = 2, 32  # a user's code is traced again at calls 2, 64, 2,048 and so on


class Traceable:
    """A call to be traced: `function(arguments)`, within `mode()`. `roots` are the objects that it starts from."""

    def __init__(
        self,
        function: Callable[[Sequence[Any]], Any],
        arguments: Sequence[Any],
        roots: Sequence[Any],
        mode: Callable[[], contextlib.AbstractContextManager[None]],
        with_gradients: bool,
    ) -> None:
        self.function, self.arguments, self.mode = function, arguments, mode
        self._roots, self._with_gradients = roots, with_gradients

    def trace(self, backend: ExecutionBackend, inputs: SymbolicInputs) -> tuple[Trace, Watcher]:
        """Run it without a lasting effect on tensors or on Python's objects."""
        watcher = Watcher(*self._roots, with_gradients=self._with_gradients)

        def watched() -> Any:
            with watcher.watching():
                return self.function(self.arguments)

        with self.mode(), inputs.substituted():
            return backend.trace(watched), watcher


class Variant:
    """`run(values)` gives what the function would, while `is_valid()` or else `refresh()` says so."""

    def __init__(
        self, call: Traceable, values: Sequence[Any], backend: ExecutionBackend, symbolic: Sequence[Read]
    ) -> None:
        """The numbers of the reads in `symbolic` become inputs."""
        self._inputs = inputs = SymbolicInputs(symbolic)
        trace, watcher = call.trace(backend, inputs)
        self._guard = Guard(watcher.reads(), natively=backend.is_native)
        self._fingerprint = Fingerprint(trace, call.arguments) if watcher.ran_users_code else None

        def function(arguments: Sequence[Any]) -> Any:
            with inputs.substituted():
                return call.function(arguments)

        with call.mode():
            executable = backend.build(trace, function, call.arguments, values)
        self.run, self.path, self.is_valid = executable.__call__, executable.path, self._guard.is_valid
        self.scan = executable.scan
        self.changed: list[Read] = []
        self.calls, self._is_outdated = 0, False
        self.compare_at = _FIRST_COMPARISON if watcher.ran_users_code else -1

    def refresh(self) -> bool:
        """Read the values that changed since the last call, and return whether the trace is still valid."""
        if self._is_outdated:
            return False
        self.changed = self._guard.refresh()
        if self.changed and not self._inputs.update(self.changed):
            self._is_outdated, self.is_valid = True, lambda: False  # the guard now knows the new values
        return not self._is_outdated

    def take_calls(self, count: int) -> int:
        """Count up to so many further calls, as far as the next comparison with a new trace. Return how many."""
        count = count if self.compare_at < 0 else min(count, self.compare_at - self.calls - 1)
        self.calls += count
        return count

    def symbolic_reads(self) -> list[Read]:
        """Return the reads of the numbers that have been seen to change."""
        changed = set(map(id, self.changed))
        reads = [read for read in self._guard.reads if read.input_index is not None or id(read) in changed]
        return list(filter(holds_a_number, reads))

    def matches_new_trace(self, call: Traceable, backend: ExecutionBackend) -> bool:
        """Whether a new trace does the same. This catches what the guard cannot see, such as state inside C code."""
        assert self._fingerprint is not None
        self.compare_at *= _BACKOFF
        trace, _ = call.trace(backend, SymbolicInputs(self.symbolic_reads()))
        return self._fingerprint.matches(Fingerprint(trace, call.arguments))
