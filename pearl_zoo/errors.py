"""Errors for what a user got wrong. Each message names the cause and the remedy."""

import contextlib
import difflib
import importlib
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType

# What code raises on data that is not shaped as it expects, such as that of a damaged file.
MALFORMED = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)


class PearlError(Exception):
    """The base of every error that pearl_zoo raises on purpose."""


class UsageError(PearlError, ValueError):
    """An argument, a setting or a call that cannot work."""


class EnvError(PearlError, ValueError):
    """An environment that cannot be made, or that returned something unusable."""


class ModelFileError(PearlError, ValueError):
    """A model file that is damaged, unsafe or of a newer format."""


class SB3FileError(ModelFileError):
    """One of Stable-Baselines3's files, where one of ours is needed."""


class ParameterError(UsageError, RuntimeError):
    """Weights that do not fit an agent. Torch raises a RuntimeError for those."""


class NotFoundError(PearlError, FileNotFoundError):
    """A file, a run or an agent that does not exist."""


class StorageError(PearlError, OSError):
    """A write or a transfer that failed."""


class MissingExtraError(PearlError, ImportError):
    """An optional dependency that is not installed."""


class DivergedError(PearlError, FloatingPointError):
    """An update that produced NaN or infinity."""


class WorkerError(PearlError, RuntimeError):
    """Workers that keep dying, or an error in one that cannot be raised here as it is."""


class PearlWarning(UserWarning):
    """The work continued, but in a way that the user may not expect."""


class TrainingWarning(PearlWarning):
    """A sign that a run is going wrong, with the remedy."""


@contextlib.contextmanager
def blaming(damaged: Callable[[str, Exception], PearlError], file_name: str) -> Iterator[None]:
    """Report what malformed data raises inside the block as damage to that file."""
    try:
        yield
    except PearlError:
        raise
    except MALFORMED as error:
        raise damaged(file_name, error) from error


def suggest(word: object, choices: Iterable[str]) -> str:
    """Return a sentence that offers the nearest of `choices`, or lists them when none is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(str(word).lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean {by_lower_case[nearest[0]]!r}?"
    return f"Choose from: {', '.join(sorted(by_lower_case.values()))}."


def install_hint(extra: str) -> str:
    """Return the sentence that says how to install one of our extras."""
    return f"Install the {extra!r} extra: run `pip install '.[{extra}]'` in pearl_zoo's source folder."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(f"This needs {module}, which is missing. {install_hint(extra)}") from error
