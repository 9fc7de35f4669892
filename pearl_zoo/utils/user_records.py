"""What this user has allowed or written in a folder. It is kept outside the folder, so a sender cannot supply it."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

from pearl_zoo.utils.files import write_file


def read_record(topic: str, folder: Path) -> set[str]:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        return set(json.loads(_record_file(topic, folder).read_bytes())["entries"])
    return set()


def write_record(topic: str, folder: Path, entries: set[str]) -> None:
    if entries != read_record(topic, folder):
        record = {"folder": str(folder.resolve()), "entries": sorted(entries)}
        write_file(_record_file(topic, folder), json.dumps(record, indent=1) + "\n")


def _record_file(topic: str, folder: Path) -> Path:
    home = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"))  # noqa: PTH111 (never raises)
    return home / "pearl_zoo" / topic / f"{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:32]}.json"
