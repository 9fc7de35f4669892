"""The exceptions and warnings of pearl_zoo. Each message names the cause and the remedy."""

import contextlib
import difflib
import importlib
import inspect
import warnings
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
    """The base class of every error that pearl_zoo raises deliberately. Its message names the cause and the remedy."""


class UsageError(PearlError, ValueError):
    """An argument, a setting or a call is not valid."""


class EnvError(PearlError, ValueError):
    """An environment cannot be created, or has returned an invalid value."""


class ModelFileError(PearlError, ValueError):
    """A model file is damaged, is unsafe, or has a newer format than this version can read."""


class SB3FileError(ModelFileError):
    """A Stable-Baselines3 file was given where a pearl_zoo file is needed."""


class ParameterError(UsageError, RuntimeError):
    """Weights do not fit an agent. It is also a RuntimeError, which is what PyTorch raises in that case."""


class NotFoundError(PearlError, FileNotFoundError):
    """A file, a run or an agent does not exist."""


class StorageError(PearlError, OSError):
    """A write, an upload or a download failed."""


class MissingExtraError(PearlError, ImportError):
    """An optional dependency is not installed."""


class DivergedError(PearlError, FloatingPointError):
    """Training produced NaN or infinity."""


class WorkerError(PearlError, RuntimeError):
    """Workers keep dying, or a worker raised an error that cannot be re-raised in this process."""


class PearlWarning(UserWarning):
    """The base class of pearl_zoo's warnings. The operation continued, but perhaps not in the way that you expect."""


class TrainingWarning(PearlWarning):
    """Warns of a common training problem, such as unscaled observations or collapsed entropy, and suggests a remedy."""


def warn(message: str, category: type[Warning] = PearlWarning) -> None:
    """Issue a warning that points to the line of the user's program, however deep in the library it arises."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] in ("pearl_zoo", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextlib.contextmanager
def blaming(damaged: Callable[[str, Exception], PearlError], file_name: str) -> Iterator[None]:
    """Report errors that malformed data causes inside the block as damage to the file `file_name`."""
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
        raise MissingExtraError(
            f"This feature needs the module {module}, which is not installed. {install_hint(extra)}"
        ) from error
