"""A published agent as a folder on disk: what `push --dry-run` and `pull --output` write."""

import contextlib
import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from pearl_zoo.errors import StorageError, UsageError, warn
from pearl_zoo.experiments.config import consent
from pearl_zoo.experiments.publish.model_card import CONFIG, CURVE, VIDEOS
from pearl_zoo.storage import hub
from pearl_zoo.storage.model_file import MEMBERS
from pearl_zoo.utils.files import write_file
from pearl_zoo.utils.user_records import read_record, write_record

NAMES = (*MEMBERS, CONFIG, CURVE, *VIDEOS, hub.CARD)
_TOPIC = "copies"


def writable(folder: str | os.PathLike[str]) -> Path:
    """Return the folder, after checking that writing there replaces only unedited files from an earlier copy."""
    path = Path(folder).expanduser()
    ours = read_record(_TOPIC, path)
    for file in filter(os.path.lexists, map(path.joinpath, NAMES)):
        if not file.is_file() or _digest(file.read_bytes()) not in ours:
            raise UsageError(
                f"{path} already contains {file.name}, which would be overwritten. Choose a new folder, or move "
                "that file."
            )
    return path


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files, and remove any that are left over from an earlier agent."""
    with contextlib.suppress(StorageError):  # without the record, the next copy is refused
        write_record(_TOPIC, folder, read_record(_TOPIC, folder) | set(map(_digest, files.values())))
    for name, content in files.items():
        write_file(folder / name, content)
    for name in set(NAMES) - set(files):
        (folder / name).unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def pull(source: str, output: str | None = None, *, token: str | None = None, trust_wrappers: bool = False) -> Path:
    """Download an agent and return its folder in the cache. With `output`, copy all its files there instead."""
    if output is None:
        return hub.download(source, token=token)
    folder = writable(output)
    cached = hub.download(source, also=NAMES, token=token)
    files = {name: (cached / name).read_bytes() for name in NAMES if (cached / name).is_file()}
    try:
        requests = consent.requests_in(cached / CONFIG) if CONFIG in files else []
        objection = requests and f"training from it would {consent.listed(requests)}. If you trust it"
    except UsageError as error:
        requests, objection = [], f"it cannot be checked. {error} To copy it anyway"
    if objection and not trust_wrappers:
        del files[CONFIG]
        warn(f"{CONFIG} was not copied, because {objection}, pull with --trust-wrappers.")
    write(folder, files)
    consent.allow(folder, requests if trust_wrappers else ())
    return folder
