"""A fixed number of workers, started when they are first needed and replaced when they die."""

import contextlib
import math
import threading
import time
import weakref
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from pearl_zoo.errors import WorkerError, warn
from pearl_zoo.workers import messages
from pearl_zoo.workers.backend import HungError, LostError, WorkerBackend
from pearl_zoo.workers.processes import Processes
from pearl_zoo.workers.ray_actors import RayActors

Calls = dict[int, tuple[Any, ...]]  # the arguments for each worker
BACKENDS: dict[str, Callable[[], WorkerBackend]] = {"process": Processes, "ray": RayActors}
MAX_LOSSES = 3  # worker deaths on one task, after which that task is the likely cause
SILENT_SECONDS = 10.0  # before a warning about a silent worker, or ten times the longest earlier wait
IDLE_SECONDS = 10.0  # a few times the cost of starting again


class Pool:
    """Each worker holds an object, whose methods `map` and `each` call. A pool uses only one of the two."""

    def __init__(self, backend: str, size: int) -> None:
        self.backend, self.size = backend, size
        self.traffic = SimpleNamespace(sent=0, received=0)  # in bytes
        self.rests = 0  # one for each finished run
        self._build: Callable[[], Any] | None = None
        self.purpose: object = None  # tells one caller's setup from another's
        self._setup: bytes | None = None
        self._running: _RunningWorkers | None = None
        self._is_set_up: set[int] = set()  # the workers that have been sent the current setup
        self._lock = threading.RLock()  # against the timer
        self._timer: threading.Timer | None = None

    def serve(self, build: Callable[[], Any], purpose: object = None) -> None:
        """Give each worker the object that `build` creates there. The object must have a `close` method."""
        self._build, self.purpose, self._setup, self._is_set_up = build, purpose, None, set()

    def is_serving(self, index: int) -> bool:
        """Return whether a worker holds its object already. If not, the next call creates a new one."""
        return self._running is not None and index in self._running.workers and index in self._is_set_up

    def map(self, method: str, common: Any, tasks: Sequence[Any]) -> list[Any]:
        """Return `method(common, task)` for each task, from whichever worker is free. Lost work is done again."""
        packed, results = messages.pack(common), dict[int, Any]()
        waiting, assigned, has_common = deque(range(len(tasks))), dict[int, int](), set[int]()
        indices, losses = range(min(self.size, len(tasks))), Counter[tuple[str, int]]()
        with self._working(all_at_once=False) as running:
            while len(results) < len(tasks):
                # One that is still starting gets no task: on a full cluster it may never come up.
                self._set_up(running, [index for index in indices if index not in running.busy] if waiting else [])
                for index in [index for index in indices if index not in running.busy][: len(waiting)]:
                    assigned[index] = waiting.popleft()
                    unsent = None if index in has_common else packed
                    running.send(index, messages.task_request(method, unsent, tasks[assigned[index]]))
                    has_common.add(index)
                for index in running.ready(running.busy):
                    number, result = assigned.pop(index, None), _opened(running.receive(index))
                    if isinstance(result, LostError):
                        work = ("worker", index) if number is None else ("task", number)
                        losses[work] += 1
                        report_loss(result, losses[work])
                        has_common.discard(index)
                        waiting.extend(() if number is None else (number,))
                    elif number is not None:
                        results[number] = result
        return [results[number] for number in range(len(tasks))]

    def each(self, method: str, calls: Calls, timeouts: dict[int, float] | None = None) -> dict[int, Any]:
        """Call `method` with its own arguments in each of these workers. One that dies or hangs gives a LostError."""
        requests = {index: messages.call_request(method, args) for index, args in calls.items()}
        with self._working(all_at_once=True) as running:
            replies = running.gather(self._set_up(running, calls))
            alive = [index for index in calls if index not in replies or _opened(replies[index]) is None]
            for index in alive:
                running.send(index, requests[index], (timeouts or {}).get(index))
            replies |= running.gather(alive)
        # An error in the method is raised only here, so it leaves the workers as they are.
        return {index: _opened(reply) for index, reply in replies.items()}

    def submit(self, method: str, calls: Calls, timeouts: dict[int, float]) -> None:
        """Start calls like those of `each` in workers that are serving and not busy, without waiting for them."""
        requests = {index: messages.call_request(method, args) for index, args in calls.items()}
        with self._working(all_at_once=True) as running:
            for index, request in requests.items():
                running.send(index, request, timeouts.get(index))

    def is_busy(self, index: int) -> bool:
        return self._running is not None and index in self._running.busy

    def replies(self) -> dict[int, Any]:
        """Wait until some of the submitted calls have ended, and return their results."""
        with self._working(all_at_once=True) as running:
            return {index: _opened(running.receive(index)) for index in running.ready(running.busy)}

    def rest(self) -> None:
        """Stop the workers unless more work comes soon."""
        self.rests += 1
        with self._lock:
            if self._running is not None and self._timer is None:
                self._timer = threading.Timer(IDLE_SECONDS, _call_if_alive, [weakref.WeakMethod(self._stop_if_resting)])
                self._timer.daemon = True
                self._timer.start()

    def stop(self) -> None:
        """End the workers. Later work starts new ones."""
        with self._lock:
            self._wake()
            if self._running is not None:
                self._running = None
                self._stop_running()

    def _stop_if_resting(self) -> None:
        with self._lock:
            if self._timer is threading.current_thread():  # it was not woken while we waited for the lock
                self.stop()

    def _wake(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    @contextlib.contextmanager
    def _working(self, all_at_once: bool) -> Iterator["_RunningWorkers"]:
        with self._lock:
            self._wake()
            if self._running is None:
                backend = BACKENDS[self.backend]()
                backend.check_room(self.size, all_at_once)
                self._running = _RunningWorkers(backend, self.traffic)
                self._stop_running = weakref.finalize(self, self._running.stop)  # which also runs at exit
            try:
                yield self._running
            except BaseException:  # Ctrl-C too: replies on their way must never be taken for those of later work
                self.stop()
                raise

    def _set_up(self, running: "_RunningWorkers", indices: Iterable[int]) -> list[int]:
        """Start those workers that are missing, send the setup to all that lack it, and return these."""
        lacking = [index for index in indices if not self.is_serving(index)]
        if lacking:
            assert self._build is not None
            self._setup = self._setup or messages.setup_request(self._build)
            for index in lacking:
                if index not in running.workers:
                    running.workers[index] = running.backend.start()
            for index in lacking:
                running.send(index, self._setup)
            self._is_set_up.update(lacking)
        return lacking


def report_loss(error: LostError, count: int) -> None:
    """Warn about a dead worker, or raise an error if too many have died on the same task."""
    if count >= MAX_LOSSES:
        raise WorkerError(
            f"{count} workers in a row died on the same task, the last with {error}. Look for a crash or a lack of "
            "memory in the environment or function. To run it in the main process, remove n_workers."
        ) from None
    warn(f"A worker died ({error}). A new one takes over its work.")


def _call_if_alive(reference: weakref.WeakMethod) -> None:
    if (method := reference()) is not None:
        method()


def _opened(reply: bytes | LostError) -> Any:
    return reply if isinstance(reply, LostError) else messages.open_reply(reply)


class _RunningWorkers:
    """The running workers. There is no reference to the pool, so its finaliser can stop them."""

    def __init__(self, backend: WorkerBackend, traffic: SimpleNamespace) -> None:
        self.backend, self._traffic = backend, traffic
        self.workers: dict[int, Any] = {}
        self.busy: set[int] = set()
        self._deadlines: dict[int, float] = {}
        self._hung: set[int] = set()
        self._patience = SILENT_SECONDS
        self._has_answered = False

    def send(self, index: int, request: bytes, timeout: float | None = None) -> None:
        self.busy.add(index)
        if timeout is not None:
            self._deadlines[index] = time.monotonic() + timeout
        self._traffic.sent += len(request)
        self.backend.send(self.workers[index], request)

    def gather(self, indices: list[int]) -> dict[int, bytes | LostError]:
        return {index: self.receive(*self.ready([index])) for index in indices}

    def ready(self, indices: Iterable[int]) -> list[int]:
        """Wait until some of these workers have replied, died or run out of time, and return those."""
        index_of = {self.workers[index]: index for index in indices}
        started, has_warned = time.monotonic(), bool(self._deadlines)
        patience = self._patience if self._has_answered else 6 * SILENT_SECONDS  # the first wait is that for a start
        while True:
            overdue = [index for index in index_of.values() if self._deadlines.get(index, math.inf) < time.monotonic()]
            ready = [index_of[worker] for worker in self.backend.ready(list(index_of))]
            self._hung.update(index for index in overdue if index not in ready)
            if ready := [*dict.fromkeys([*ready, *overdue])]:
                break
            if not has_warned and (waited := time.monotonic() - started) > patience:
                has_warned = True
                message = f"A worker has not answered for {waited:.0f} s. Unless its task is that slow, it has hung:"
                warn(f"{message} stop the run, and try without n_workers.")
        if self._has_answered:
            self._patience = max(self._patience, 10 * (time.monotonic() - started))
        self._has_answered = True
        return ready

    def receive(self, index: int) -> bytes | LostError:
        self._deadlines.pop(index, None)
        try:
            if index in self._hung:
                self._hung.remove(index)
                raise HungError("it did not answer within step_timeout")
            reply = self.backend.receive(self.workers[index])
        except LostError as error:
            self.backend.stop([], [self.workers.pop(index)])
            self.busy.remove(index)
            return error
        self.busy.remove(index)
        self._traffic.received += len(reply)
        return reply

    def stop(self) -> None:
        idle = [worker for index, worker in self.workers.items() if index not in self.busy]
        self.backend.stop(idle, [worker for index, worker in self.workers.items() if index in self.busy])
