"""Runs side by side, each in a process of its own. Closing a process's input makes it save and stop."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import cloudpickle
import gymnasium as gym

from pearl_zoo.agent import registry
from pearl_zoo.envs.recipe import bare_id
from pearl_zoo.errors import PearlError, UsageError
from pearl_zoo.experiments.config.gym_packages import import_packages
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.runs.interrupts import RunInterrupted, StopSignals
from pearl_zoo.utils.threads import THREAD_VARIABLES

_POLL_SECONDS = 0.05
# The search path comes first, as the rest may need the user's modules.
_START = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from pearl_zoo.experiments.runs import jobs; jobs.serve()"


@dataclass(frozen=True)
class Registrations:
    """What the user's script has registered, and a new process would not know."""

    packages: Sequence[str] = ()
    specs: dict[str, Any] = field(default_factory=dict)
    algorithms: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, config: RunConfig) -> Self:
        env_id, algo = bare_id(config.env), config.options.algo
        specs = {env_id: gym.registry[env_id]} if env_id in gym.registry else {}
        own = {algo: registry.algorithm_class(algo)} if registry.is_registered(algo) else {}
        return cls(config.options.gym_packages, specs, own)

    def repeat(self) -> None:
        import_packages(self.packages)
        for env_id, spec in self.specs.items():
            gym.registry.setdefault(env_id, spec)
        for name, kind in self.algorithms.items():
            registry.register(name)(kind)


def run_all(
    names: Sequence[str], work: Sequence[Callable[[], Any]], at_once: int, registrations: Registrations
) -> dict[int, str]:
    """Do the work, and return the last words of each job that failed, by its position."""
    try:
        waiting = deque(enumerate(cloudpickle.dumps((registrations, job)) for job in work))
    except Exception as error:  # each object refuses in its own way
        raise UsageError(f"With several jobs, callbacks and settings are copied, which failed: {error}.") from error
    threads = max(1, (os.cpu_count() or 1) // at_once)
    running: dict[int, _Job] = {}
    failures = {}
    with StopSignals() as signals:
        try:
            while (waiting or running) and signals.received is None:
                while waiting and len(running) < at_once:
                    at, message = waiting.popleft()
                    running[at] = _Job(names[at], message, threads)
                time.sleep(_POLL_SECONDS)
                for at in [at for at, job in running.items() if job.has_ended()]:
                    if (cause := running.pop(at).finish()) is not None:
                        failures[at] = cause
        finally:
            for job in running.values():
                job.ask_to_stop()
            for job in running.values():
                job.finish()
    if signals.received is not None:
        raise RunInterrupted("Stopped.", signals.received)
    return failures


class _Job:
    def __init__(self, name: str, message: bytes, threads: int) -> None:
        self._process: Any
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=dict.fromkeys(THREAD_VARIABLES, str(threads)) | os.environ | {"PYTHONIOENCODING": "utf-8"},
            start_new_session=True,  # Ctrl-C reaches it through us alone, as a second signal would end it unsaved
        )
        self._last_line = ""
        self._relay = threading.Thread(target=self._show_output, args=(name,), daemon=True)
        self._relay.start()
        with contextlib.suppress(BrokenPipeError):  # its exit status will tell
            self._process.stdin.write(cloudpickle.dumps(sys.path) + message)
            self._process.stdin.flush()

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def ask_to_stop(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()

    def finish(self) -> str | None:
        """Wait for the end, and return the cause if it failed."""
        status = self._process.wait()
        self.ask_to_stop()
        self._relay.join()
        if status < 0:
            return f"It was killed by signal {-status}, perhaps for memory. Resume it, with fewer jobs."
        return self._last_line if status else None

    def _show_output(self, name: str) -> None:
        with self._process.stdout as lines:
            for line in lines:
                self._last_line = line.decode(errors="replace").rstrip()
                print(f"[{name}] {self._last_line}\n", end="", flush=True)


def serve() -> None:
    """The main function of a job's process, which is ours to set up."""
    registrations, job = cloudpickle.load(sys.stdin.buffer)
    threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
    warnings.showwarning = lambda message, *_: print(f"Warning: {message}")
    try:
        registrations.repeat()
        job()
    except PearlError as error:
        sys.exit(" ".join(str(error).split()))
    except RunInterrupted:
        sys.exit("Stopped, and saved.")


def _stop_at_end_of_input() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)
