"""Workers as Ray actors, on a Ray that the user has started or named.

We never start one: by default that contacts addresses outside the machine, and the switches against it are global.
Ray starts itself on almost any call, so each one here comes after a check that it is running.
"""

import gc
import importlib.util
import os
import sys
import time
from dataclasses import dataclass
from typing import Any

from pearl_zoo.errors import MissingExtraError, UsageError, import_extra, install_hint, warn
from pearl_zoo.workers.backend import GRACE_SECONDS, LostError
from pearl_zoo.workers.messages import Host

_WITHOUT_RAY = 'To run on this machine, use backend="process". `load` also accepts backend and n_workers.'
_SECONDS_FOR_CPUS = 10.0  # Ray counts those of killed actors as free only after a while
_SECONDS_TO_GROW = 600.0


@dataclass(eq=False)
class _Actor:
    actor: Any
    session: Any
    reply: Any = None


class RayActors:
    def __init__(self) -> None:
        if "ray" not in sys.modules and importlib.util.find_spec("ray") is None:
            raise MissingExtraError(f'backend="ray" needs Ray. {install_hint("ray")} {_WITHOUT_RAY}')
        self._actor_class: Any = None

    def check_room(self, count: int, all_at_once: bool) -> None:
        ray = self._connect()
        if not all_at_once:
            return
        # A request is what makes a cluster that scales itself grow. One on the loopback address cannot.
        request = ray.util.placement_group([{"CPU": 1}] * count)
        is_local = ray.get_runtime_context().gcs_address.startswith(("127.", "localhost"))
        started, has_warned = time.monotonic(), False
        try:
            while not request.wait(0.5):
                gc.collect()  # an agent that was dropped lets go of its actors only then
                waited = time.monotonic() - started
                if waited > (_SECONDS_FOR_CPUS if is_local else _SECONDS_TO_GROW):
                    raise UsageError(f"{self._shortage(count)} Lower n_workers.")
                if waited > _SECONDS_FOR_CPUS and not has_warned:
                    has_warned = True
                    warn(f"{self._shortage(count)} Waiting for the cluster to grow.")
        finally:
            ray.util.remove_placement_group(request)

    def _shortage(self, count: int) -> str:
        cpus, free = (int(of().get("CPU", 0)) for of in (self._ray.cluster_resources, self._ray.available_resources))
        held = f"{free} of Ray's {cpus} CPUs are free. An agent holds its actors until you call its get_env().close()."
        return f"All n_workers={count} must run at once, but {f'Ray has {cpus} CPUs.' if count > cpus else held}"

    def start(self) -> _Actor:
        ray = self._connect()
        self._actor_class = self._actor_class or ray.remote(num_cpus=1)(Host)
        return _Actor(self._actor_class.remote(), self._session())

    def send(self, worker: _Actor, request: bytes) -> None:
        if worker.session == self._session():
            worker.reply = worker.actor.answer.remote(request)

    def ready(self, workers: list[_Actor]) -> list[_Actor]:
        session = self._session()
        if stale := [worker for worker in workers if worker.session != session]:
            return stale
        by_reply = {worker.reply: worker for worker in workers}
        self._ray.wait(list(by_reply), timeout=1)
        return [by_reply[reply] for reply in self._ray.wait(list(by_reply), num_returns=len(workers), timeout=0)[0]]

    def receive(self, worker: _Actor) -> bytes:
        if worker.session != self._session():
            raise LostError("Ray was shut down")
        try:
            return self._ray.get(worker.reply)
        except self._ray.exceptions.RayError as error:
            raise LostError(f"{type(error).__name__}: {' '.join(str(error).split()):.600}") from None

    def stop(self, idle: list[_Actor], busy: list[_Actor]) -> None:
        session = self._session()
        if closing := [worker.actor.close.remote() for worker in idle if worker.session == session]:
            self._ray.wait(closing, num_returns=len(closing), timeout=GRACE_SECONDS)
        for worker in (*busy, *idle):
            if worker.session == session:
                self._ray.kill(worker.actor)

    def _connect(self) -> Any:
        address = os.environ.get("RAY_ADDRESS")
        if self._session() is None and address in (None, "", "local"):  # with "local", Ray would start itself
            raise UsageError(
                'backend="ray" needs a running Ray. Call ray.init() first, or name a cluster in RAY_ADDRESS. '
                f"docs/scaling.md shows how to keep a local Ray off the network. {_WITHOUT_RAY}"
            )
        self._ray = import_extra("ray", "ray")
        if not self._ray.is_initialized():
            self._ray.init(address=address)
        return self._ray

    def _session(self) -> Any:
        """Tell this connection to Ray from earlier ones, whose actors are gone. None if there is none."""
        ray = sys.modules.get("ray")
        if ray is None or not ray.is_initialized():
            return None
        context = ray.get_runtime_context()
        return context.gcs_address, context.get_job_id()
