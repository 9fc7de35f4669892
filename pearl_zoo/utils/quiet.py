"""Silences a library for the length of a block."""

import contextlib
import logging
import warnings
from collections.abc import Iterator


@contextlib.contextmanager
def quiet(logger_name: str, category: type[Warning] = Warning) -> Iterator[None]:
    """Hide that logger's lines below errors, and that kind of warning."""
    log = logging.getLogger(logger_name)
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=category):
            yield
    finally:
        log.setLevel(level)
