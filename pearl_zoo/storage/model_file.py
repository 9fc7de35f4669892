"""The container of a saved agent: `agent.json` and safetensors files, in a zip or a folder.

Nothing in it is unpickled, imported or extracted to disk. docs/model-file.md describes the format.
"""

import filecmp
import functools
import json
import math
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import safetensors
import safetensors.numpy

from pearl_zoo.errors import (
    ModelFileError,
    NotFoundError,
    PearlError,
    SB3FileError,
    StorageError,
    UsageError,
    warn,
)
from pearl_zoo.storage.migration import from_version_1
from pearl_zoo.storage.state import join_arrays, split_arrays
from pearl_zoo.utils.file_kinds import MODEL, REPLAY_BUFFER, SB3_MEMBERS, SB3_MODEL, file_kind
from pearl_zoo.utils.files import atomic_write, free_name

FORMAT_VERSION = 2
MANIFEST = "agent.json"
TIERS = ("policy", "training", "replay")
MEMBERS = (MANIFEST, *(f"{tier}.safetensors" for tier in TIERS))
MAX_MANIFEST_BYTES = 256 * 2**20
MAX_EXPANSION = 100  # we store members uncompressed, but a user may zip a folder again

_FLOAT = "$float"

Buffer = bytes | memoryview
Source = str | os.PathLike[str] | IO[bytes]
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, RuntimeError, TypeError, ValueError)
_DAMAGE = (*ZIP_DAMAGE, safetensors.SafetensorError, MemoryError, OverflowError, AttributeError)


@dataclass
class ModelFile:
    """A manifest, and a tree of state for each tier that is present."""

    manifest: dict[str, Any]
    state: dict[str, Any]
    name: str = "the model file"
    is_unzipped: bool = False  # as published agents are, however they were downloaded

    def members(self) -> dict[str, bytes]:
        """Return the content of each file, by name."""
        return {name: b"".join(pieces) for name, pieces in self._pieces().items()}

    def write(self, target: Source) -> None:
        members = self._pieces()
        if isinstance(target, str | os.PathLike):
            if str(target).startswith("hf://"):
                raise UsageError(
                    f"{target} is an address on the hub, but this method writes a local file. Use push_to_hub."
                )
            path = with_zip_suffix(target)
            with atomic_write(path) as file:
                write_zip(file, members)
                if "policy" in self.state:
                    _make_room_for_agent(path)
        else:
            write_zip(target, members)

    def _pieces(self) -> dict[str, list[Buffer]]:
        files, trees, checksums = {}, {}, {}
        for tier, tree in self.state.items():
            arrays: dict[str, np.ndarray] = {}
            trees[tier] = split_arrays(tree, arrays)
            files[f"{tier}.safetensors"] = pieces = _safetensors_pieces(arrays)
            checksums[tier] = functools.reduce(lambda crc, piece: zlib.crc32(piece, crc), pieces, 0)
        manifest = {"format_version": FORMAT_VERSION, **self.manifest, "crc32": checksums, "state": trees}
        try:
            return {MANIFEST: [json.dumps(_with_tagged_floats(manifest), indent=1).encode()], **files}
        except TypeError as error:
            raise UsageError(f"Nothing was saved: state must be arrays, tensors and plain data. {error}.") from None


def _with_tagged_floats(data: Any) -> Any:
    """JSON has no number for infinity, which is a best score before the first evaluation."""
    if isinstance(data, dict):
        return {key: _with_tagged_floats(item) for key, item in data.items()}
    if isinstance(data, list):
        return [_with_tagged_floats(item) for item in data]
    return {_FLOAT: str(data)} if isinstance(data, float) and not math.isfinite(data) else data


def _safetensors_pieces(arrays: dict[str, np.ndarray]) -> list[Buffer]:
    """Lay out a safetensors file over the arrays' own memory.

    The library's writer returns a copy, for which a replay buffer that fills half the machine has no room.
    """
    header, pieces, end = {}, [], 0
    for name, array in sorted(arrays.items(), key=lambda item: -item[1].itemsize):  # widest first keeps alignment
        if array.dtype.kind not in "biuf":
            raise UsageError(f"Nothing was saved: {name} has the dtype {array.dtype}, and only numbers can be stored.")
        dtype = "BOOL" if array.dtype == bool else f"{array.dtype.kind.upper()}{8 * array.itemsize}"
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": [end, end + array.nbytes]}
        pieces.append(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel().view(np.uint8).data)
        end += array.nbytes
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return [len(text).to_bytes(8, "little"), text, *pieces]


def with_zip_suffix(path: str | os.PathLike[str]) -> Path:
    path = Path(path).expanduser()
    if not path.name:
        raise UsageError(f"{str(path)!r} does not include a file name. Give a name such as 'agent'.")
    return path if path.suffix.lower() == ".zip" else path.with_name(path.name + ".zip")


def buffer_file(path: str | os.PathLike[str]) -> Path:
    """Return where the replay buffer of this name is kept: `<name>.replay.zip` if it shares the name with an agent."""
    plain = with_zip_suffix(path)
    beside, kind = plain.with_suffix(".replay.zip"), _kind(plain)
    return beside if kind in (MODEL, SB3_MODEL) or (kind is None and _kind(beside) == REPLAY_BUFFER) else plain


def _make_room_for_agent(path: Path) -> None:
    """Move aside a replay buffer or an SB3 agent at this path. SB3 scripts often reuse their names for an agent."""
    if (kind := _kind(path)) == REPLAY_BUFFER:
        if not os.path.lexists(beside := path.with_suffix(".replay.zip")):
            path.rename(beside)
    elif kind == SB3_MODEL:
        kept = path.rename(free_name(path, "_sb3"))
        message = f"{path} held an agent that Stable-Baselines3 saved. That file has been moved to {kept}."
        warn(f"{message} SB3 cannot open the new file. To save for SB3, use to_sb3(path).")


def _kind(path: Path) -> str | None:
    """A file that cannot be read is reported by the read or the write that follows."""
    return file_kind(path) if os.path.isfile(path) and os.access(path, os.R_OK) else None  # noqa: PTH113


def is_sb3s(path: Path) -> bool:
    return _kind(path) == SB3_MODEL


def write_zip(file: IO[bytes], members: dict[str, list[Buffer]]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, pieces in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr, member.file_size = 0o644 << 16, sum(map(len, pieces))
            with archive.open(member, "w") as content:
                for piece in pieces:
                    content.write(piece)


def read(source: Source) -> ModelFile:
    """Read a zip (`.zip` may be left out), an unzipped folder, a run's folder or an open file."""
    place = _locate(source) if isinstance(source, str | os.PathLike) else source
    name = str(place if isinstance(place, Path) else getattr(place, "name", "the model file"))
    is_folder = isinstance(place, Path) and place.is_dir()
    try:
        members = _read_folder(Path(name)) if is_folder else _read_zip(place, name)
        manifest = _parse_manifest(members[MANIFEST], name)
        trees, checksums, state = manifest.pop("state"), manifest.pop("crc32"), {}
        for tier in (tier for tier in TIERS if tier in trees):
            if zlib.crc32(members[f"{tier}.safetensors"]) != checksums[tier]:
                raise ValueError(f"{tier}.safetensors does not match its checksum")
            state[tier] = join_arrays(trees[tier], safetensors.numpy.load(members.pop(f"{tier}.safetensors")))
        if manifest.pop("format_version") == 1:
            from_version_1(manifest, state)
    except PearlError:
        raise
    except PermissionError as error:
        raise StorageError(f"Cannot read {name}: {error.strerror}. Check its permissions.") from error
    except _DAMAGE as error:
        raise damaged(name, error) from error
    return ModelFile(manifest, state, name, is_folder)


def damaged(name: str, error: Exception) -> ModelFileError:
    cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
    return ModelFileError(
        f"{name} is damaged, or is not a pearl_zoo model: {cause.rstrip('.'):.500}. Copy or download it again, or "
        "use an earlier checkpoint."
    )


def _locate(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    zipped = with_zip_suffix(path) if path.name else path
    places = (path, path / MANIFEST, path / "model.zip", path / "best_model.zip")
    found = next(filter(os.path.isfile, places), None)  # Path.is_file raises on a name that is too long
    if os.path.isfile(zipped):  # noqa: PTH113
        if found is not None:
            refuse_two_readings(path, found)
        if found is None or _kind(zipped) != REPLAY_BUFFER or found == path:
            return zipped
    if found is not None:
        return found.parent if found.name == MANIFEST else found
    if os.path.isdir(path):  # noqa: PTH112
        if any(map(is_sb3s, path.glob("*.zip"))):
            raise SB3FileError(f"{path} holds an agent of Stable-Baselines3. Open it with `load`.")
        raise NotFoundError(f"The folder {path} holds no agent: neither {MANIFEST} nor model.zip is in it.")
    raise NotFoundError(f"There is no model at {path}{'' if zipped == path else f' or {zipped}'}. Check the path.")


def refuse_two_readings(path: Path, found: Path) -> None:
    """Raise an error if `path`, which led to the file `found`, could also mean a different file `path`.zip."""
    if not path.name or (kind := _kind(zipped := with_zip_suffix(path))) is None or filecmp.cmp(found, zipped):
        return
    kinds = {kind, MODEL if found.name == MANIFEST else _kind(found)}
    if kinds <= {MODEL, SB3_MODEL} or kinds == {REPLAY_BUFFER}:
        remedy = "Rename one of them" if found == path else "Give the full name of the one that you want"
        raise UsageError(f"{path} may mean {zipped} or {found}. {remedy}.")


def _read_folder(folder: Path) -> dict[str, bytes]:
    return {member: (folder / member).read_bytes() for member in MEMBERS if (folder / member).is_file()}


def _read_zip(source: Path | IO[bytes], name: str) -> dict[str, bytes]:
    with zipfile.ZipFile(source) as archive:
        names = archive.namelist()
        if not SB3_MEMBERS.isdisjoint(names):
            raise SB3FileError(f"{name} was saved by Stable-Baselines3. Open it with `load` or pearl_zoo.from_sb3.")
        for member in archive.infolist():
            if member.filename not in MEMBERS or names.count(member.filename) > 1:
                raise ModelFileError(
                    f"{name} is refused: it contains {member.filename!r:.200}, which does not belong in a model file. "
                    "Use the file as `save` wrote it."
                )
            if may_explode(member):
                raise ModelFileError(
                    f"{name} is refused: {member.filename} may expand to far more than its size. If you zipped "
                    "it yourself, do so without compression."
                )
        return {member.filename: read_member(archive, member) for member in archive.infolist()}


def may_explode(member: zipfile.ZipInfo) -> bool:
    too_large = member.file_size > max(MAX_EXPANSION * member.compress_size, 2**20)
    return too_large or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(member.file_size + 1)  # without a size, a false header could inflate gigabytes


def _parse_manifest(content: bytes, name: str) -> dict[str, Any]:
    if len(content) > MAX_MANIFEST_BYTES:
        raise ValueError(f"{MANIFEST} is larger than {MAX_MANIFEST_BYTES // 2**20} MB")
    manifest = json.loads(content, object_hook=lambda entry: float(entry[_FLOAT]) if _FLOAT in entry else entry)
    version = manifest["format_version"]
    if type(version) is not int or version < 1:
        raise ValueError(f"its format version is {version!r}")
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"{name} has format version {version}, but this version of pearl_zoo reads only up to {FORMAT_VERSION}. "
            "Upgrade pearl_zoo."
        )
    return manifest
