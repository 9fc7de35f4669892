"""Turns Ctrl-C and SIGTERM into a request to stop, so that a run ends between two steps."""

import contextlib
import signal
import threading
from typing import Self


class RunInterrupted(KeyboardInterrupt):
    """A signal stopped a run after its checkpoint was written. The message has the resume command."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.signal_number = signal_number


class StopSignals(contextlib.ExitStack):
    """Notes the first signal that arrives inside the `with` block. A second one acts as it usually does."""

    received: int | None = None

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                # None is a handler set outside Python, which could not be put back.
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self.callback(signal.signal, number, signal.signal(number, self._note))
        return self

    def _note(self, number: int, frame: object) -> None:
        self.received = number
        self.close()
