"""Finds and reads a zip that Stable-Baselines3 saved.

Its `data` is JSON in which each Python object is a pickle with a readable summary beside it. Only the summaries
are used. Its `.pth` files go through torch's restricted loader, which builds tensors and plain containers alone.
"""

import contextlib
import io
import json
import os
import pickle
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import yaml

from pearl_zoo.errors import ModelFileError, NotFoundError, PearlError, UsageError, suggest
from pearl_zoo.storage.model_file import (
    MANIFEST,
    ZIP_DAMAGE,
    Source,
    may_explode,
    member_names,
    read_member,
    with_zip_suffix,
)

_DATA, _WEIGHTS, _VERSION = "data", "policy.pth", "_stable_baselines3_version"
_STATISTICS = re.compile(r"vec_?normalize.*\.pkl$", re.IGNORECASE)


@dataclass(frozen=True)
class SB3File:
    name: str
    data: dict[str, Any]
    tensors: dict[str, Any]  # by member name without ".pth"; None for one that the restricted loader refuses
    statistics_file: Path | None  # a pickled VecNormalize that lies nearby
    zoo_config: dict[str, Any]  # the RL Zoo's config.yml, if it lies nearby, with every value as text
    version: str


def read(source: Source, filename: str | None = None) -> SB3File:
    """Read a zip (`.zip` may be left out), an open file, or the one in a folder or in `hf://user/repo`."""
    place = _locate(source, filename) if isinstance(source, str | os.PathLike) else source
    name = str(place if isinstance(place, Path) else getattr(place, "name", "the file"))
    try:
        with zipfile.ZipFile(place) as archive:
            members = archive.namelist()
            if MANIFEST in members:
                raise ModelFileError(f"{name} was saved by pearl_zoo. Open it with pearl_zoo.load.")
            data = json.loads(_member(archive, _DATA), object_hook=_without_pickle)
            version = _member(archive, _VERSION).decode() if _VERSION in members else ""
            tensors = {
                member.removesuffix(".pth"): _tensors(_member(archive, member))
                for member in members
                if member in (_WEIGHTS, "pytorch_variables.pth") or member.endswith("optimizer.pth")
            }
        if not isinstance(data, dict) or _WEIGHTS not in members:
            raise ValueError(f"it lacks {_DATA} or {_WEIGHTS}")
    except PearlError:
        raise
    except ZIP_DAMAGE as error:
        raise damaged(name, error) from error
    if tensors["policy"] is None:
        raise ModelFileError(
            f"{name} is refused: its {_WEIGHTS} holds more than tensors, and loading it could run code."
        )
    nearby = (_statistics_near(place), _config_near(place)) if isinstance(place, Path) else (None, {})
    return SB3File(name, data, tensors, *nearby, version)


def damaged(name: str, error: Exception) -> ModelFileError:
    cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return ModelFileError(
        f"{name} is damaged, or is not a Stable-Baselines3 agent ({cause:.400}). Copy or download it again."
    )


def _locate(source: str | os.PathLike[str], filename: str | None) -> Path:
    if isinstance(source, str) and source.startswith("hf://"):
        from pearl_zoo.storage import hub

        folder = hub.fetch(hub.Address.parse(source), [filename or "*.zip", "*[Nn]ormalize*.pkl", "config.yml"])
        return _choose(folder, source, filename)
    path = Path(source).expanduser()
    for candidate in (with_zip_suffix(path) if path.name else path, path):
        if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return candidate
    if os.path.isdir(path):  # noqa: PTH112
        return _choose(path, str(path), filename)
    raise NotFoundError(f"There is no file at {path}. Check the path.")


def _choose(folder: Path, source: str, filename: str | None) -> Path:
    agents = {
        path.relative_to(folder).as_posix(): path for path in folder.rglob("*.zip") if _WEIGHTS in member_names(path)
    }
    if filename in agents or (filename is None and len(agents) == 1):
        return agents[filename or next(iter(agents))]
    if filename is None and agents:
        raise UsageError(f"{source} holds several agents. Choose one with filename=: {', '.join(sorted(agents))}.")
    remedy = suggest(filename, agents) if agents else "Check the name."
    raise NotFoundError(
        f"{source} holds no Stable-Baselines3 agent{f' named {filename}' if filename else ''}. {remedy}"
    )


def _statistics_near(file: Path) -> Path | None:
    """SB3's examples save them beside the zip, and the RL Zoo in a folder there that is named after the task."""
    folders = [file.parent, file.with_suffix("")]
    if file.stem == "best_model" or file.stem.startswith("rl_model_"):
        folders += file.parent.glob("*/")
    return next((path for folder in folders for path in folder.glob("*.pkl") if _STATISTICS.search(path.name)), None)


def _config_near(file: Path) -> dict[str, Any]:
    """The RL Zoo writes an OrderedDict with Python's tags. PyYAML's BaseLoader ignores them, and builds plain text."""
    for path in (file.with_suffix("") / "config.yml", file.parent / "config.yml"):
        with contextlib.suppress(OSError, yaml.YAMLError, RecursionError, LookupError, TypeError, ValueError):
            with path.open("rb") as config:
                (pairs,) = yaml.load(config.read(2**16), yaml.BaseLoader)
            return dict(pairs)
    return {}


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
