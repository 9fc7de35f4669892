"""Keeps a closed pipe, as in `pearl-zoo compare logs | head -3`, from breaking a command."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO, cast


class _PipeTolerantStream:
    """Discards output once its reader has gone.

    The error is caught at the write, because further up it could as well come from a simulator's socket, and because
    a command must still finish its training and its files.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._tolerating():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._tolerating():
            self._stream.flush()

    @contextlib.contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            # What is still buffered needs a place to go, or Python reports it as it exits.
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextlib.contextmanager
def tolerating_closed_pipes() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for stream, redirect in ((sys.stdout, contextlib.redirect_stdout), (sys.stderr, contextlib.redirect_stderr)):
            if stream is not None:  # it is None if the shell has closed it
                tolerant = cast(TextIO, _PipeTolerantStream(stream))
                stack.enter_context(redirect(tolerant))
                stack.callback(tolerant.flush)
        yield
