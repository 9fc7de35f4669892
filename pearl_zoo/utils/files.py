"""File names, and writes that either happen whole or leave the old file as it was."""

import contextlib
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pearl_zoo.errors import PearlError, StorageError


@contextlib.contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file beside `path`, and rename it to `path` once it is safely on disk."""
    temporary = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except PearlError:
        raise
    except OSError as error:
        raise StorageError(
            f"Cannot write {path}: {error.strerror or error}. An earlier file of that name is unchanged. Make "
            "room or choose another place, and save again."
        ) from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()


def safe_name(name: str) -> str:
    """Return an id such as `ns/Env-v0` as one file name that every system takes."""
    return re.sub(r"[^\w.+-]", "-", name).lstrip(".")[:100] or "-"


def write_file(path: Path, content: bytes | str) -> None:
    """Write the file whole, or not at all. Text becomes UTF-8."""
    with atomic_write(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
