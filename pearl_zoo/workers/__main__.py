"""A worker process. Its arguments are its end of the pipe and its parent's id."""

import contextlib
import os
import signal
import sys
import threading
import time
from multiprocessing.connection import Connection

from pearl_zoo.workers.messages import Host


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.25)
    time.sleep(1)  # an idle worker is closing its environments now
    os.killpg(os.getpid(), signal.SIGKILL)


def _serve(descriptor: int, parent: int) -> None:
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    os.set_inheritable(descriptor, False)
    pipe = Connection(descriptor)
    with contextlib.closing(Host()) as host, contextlib.suppress(EOFError, ConnectionError):
        while request := pipe.recv_bytes():
            pipe.send_bytes(host.answer(request))


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
