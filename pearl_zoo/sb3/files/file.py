"""Finds and reads a zip that Stable-Baselines3 saved.

Its `data` is JSON in which each Python object is a pickle with a readable summary beside it. Only the summaries
are used. Its `.pth` files go through torch's restricted loader, which builds tensors and plain containers alone.
"""

import io
import json
import os
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from pearl_zoo.errors import ModelFileError, NotFoundError, PearlError, UsageError, suggest
from pearl_zoo.sb3.files.rl_zoo import ZooRun, find_zoo_run
from pearl_zoo.sb3.files.statistics import SNAPSHOT
from pearl_zoo.storage.model_file import (
    MANIFEST,
    ZIP_DAMAGE,
    Source,
    is_sb3s,
    may_explode,
    read_member,
    with_zip_suffix,
)

_DATA, _WEIGHTS = "data", "policy.pth"


@dataclass(frozen=True)
class SB3File:
    name: str
    data: dict[str, Any]
    tensors: dict[str, Any]  # by member name without ".pth"; None for one that the restricted loader refuses
    path: Path | None  # None for an open file
    zoo_run: ZooRun | None

    @property
    def zoo_config(self) -> dict[str, Any]:
        return {} if self.zoo_run is None else self.zoo_run.config


def read(source: Source, filename: str | None = None) -> SB3File:
    """Read a zip (`.zip` may be left out), an open file, or the one in a folder or in `hf://user/repo`."""
    place = _locate(source, filename) if isinstance(source, str | os.PathLike) else source
    name = str(place if isinstance(place, Path) else getattr(place, "name", "the file"))
    try:
        with zipfile.ZipFile(place) as archive:
            members = archive.namelist()
            if MANIFEST in members:
                raise ModelFileError(f"{name} was saved by pearl_zoo. Open it with pearl_zoo.load.")
            if _DATA not in members or _WEIGHTS not in members:
                raise ModelFileError(
                    f"{name} is not an agent of Stable-Baselines3: it lacks {_DATA} or {_WEIGHTS}. Agents of SBX and "
                    "of the older Stable Baselines cannot be converted."
                )
            data = json.loads(_member(archive, _DATA), object_hook=_without_pickle)
            tensors = {
                member.removesuffix(".pth"): _tensors(_member(archive, member))
                for member in members
                if member in (_WEIGHTS, "pytorch_variables.pth", "tensors.pth") or member.endswith("optimizer.pth")
            }
        if not isinstance(data, dict) or not data:
            raise ValueError(f"its {_DATA} holds no attributes")
    except PearlError:
        raise
    except ZIP_DAMAGE as error:
        raise _damaged(name, error) from error
    if tensors["policy"] is None:
        raise ModelFileError(
            f"{name} is refused: its {_WEIGHTS} holds more than tensors, and loading it could run code."
        )
    path = place if isinstance(place, Path) else None
    return SB3File(name, data, tensors, path, find_zoo_run(path) if path else None)


def unconvertible(name: str, error: Exception) -> ModelFileError:
    """Return the error for a file that could be read, but whose content we do not understand."""
    return ModelFileError(
        f"pearl_zoo cannot convert the agent in {name} ({_cause(error)}). If Stable-Baselines3 can load it, save it "
        "again with the current version, or use it there."
    )


def _damaged(name: str, error: Exception) -> ModelFileError:
    return ModelFileError(
        f"{name} is damaged, or is not a Stable-Baselines3 agent ({_cause(error)}). Copy or download it again."
    )


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split()):.400}"


def _locate(source: str | os.PathLike[str], filename: str | None) -> Path:
    if isinstance(source, str) and source.startswith("hf://"):
        from pearl_zoo.storage import hub

        patterns = [filename or "*.zip", "*[Nn]ormalize*.pkl", "config.yml", "args.yml"]
        folder = hub.fetch(hub.Address.parse(source), patterns)
        return _choose(folder, source, filename)
    path = Path(source).expanduser()
    zipped = with_zip_suffix(path) if path.name else path
    has_two_readings = is_sb3s(zipped) and os.path.exists(path) and not path.samefile(zipped)  # noqa: PTH110
    if has_two_readings and (other := next(filter(is_sb3s, (path, *path.glob("*.zip"))), None)):
        raise UsageError(f"{path} may mean {zipped} or {other}. Name the zip in full, or rename one of them.")
    for candidate in (zipped, path):
        if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return candidate
    if os.path.isdir(path):  # noqa: PTH112
        return _choose(path, str(path), filename)
    raise NotFoundError(f"There is no file at {path}. Check the path.")


def _choose(folder: Path, source: str, filename: str | None) -> Path:
    agents = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.zip") if is_sb3s(path)}
    if filename in agents or (filename is None and len(agents) == 1):
        return agents[filename or next(iter(agents))]
    final = [path for path in agents.values() if not SNAPSHOT.fullmatch(path.stem)]
    if filename is None and len(final) == 1 and find_zoo_run(final[0]):
        return final[0]
    if filename is None and agents:
        raise UsageError(
            f"{source} holds several agents. Pass one of these as `filename`: {', '.join(sorted(agents))}."
        )
    remedy = suggest(filename, agents) if agents else "Check the name."
    raise NotFoundError(
        f"{source} holds no Stable-Baselines3 agent{f' named {filename}' if filename else ''}. {remedy}"
    )


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if may_explode(member):
        raise ValueError(f"{name} may expand to far more than its size")
    return read_member(archive, member)


def _without_pickle(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name != ":serialized:"}


def _tensors(content: bytes) -> Any:
    try:
        return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        return None
