"""Tells what kind of thing a file holds from its content, so that a write never replaces one of another kind."""

import codecs
import zipfile
from pathlib import Path

MODEL, REPLAY_BUFFER, SB3_MODEL = "an agent", "a replay buffer", "an agent of Stable-Baselines3"
SB3_MEMBERS = {"_stable_baselines3_version", "policy.pth"}

_BUFFER_MEMBERS = {"agent.json", "replay.safetensors"}
_MODEL_MEMBERS = {*_BUFFER_MEMBERS, "policy.safetensors", "training.safetensors"}
_SIGNATURES = {
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF8": "a GIF image",
    b"%PDF": "a PDF document",
    b"\x80": "a pickle",
    b"\x08": "an ONNX graph",
    codecs.BOM_UTF16_LE: "text",
    codecs.BOM_UTF16_BE: "text",
}


def file_kind(path: Path) -> str | None:
    """Return a few words such as "an agent". None stands for no file, or for one that a crash has left useless."""
    try:
        with path.open("rb") as file:
            start = file.read(4096)
    except FileNotFoundError:
        return None
    if start.startswith(b"PK") and start[2:4] in (b"\x03\x04", b"\x05\x06", b""):
        return _zip_kind(path)
    if not any(start):
        return None
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            return kind
    if b"\0" in start:
        return "an MP4 video" if start[4:8] == b"ftyp" else "binary data"
    header = start.partition(b"\n")[0]
    return "a training log" if b"time/total_timesteps" in header or header.startswith(b'#{"t_start"') else "text"


def _zip_kind(path: Path) -> str | None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None
    if not SB3_MEMBERS.isdisjoint(names):
        return SB3_MODEL
    if names and names <= _MODEL_MEMBERS:
        return REPLAY_BUFFER if names == _BUFFER_MEMBERS else MODEL
    if any(name.startswith("archive/pearl_zoo/") for name in names):
        return "a policy"
    return "NumPy arrays" if names and all(name.endswith(".npy") for name in names) else "another kind of archive"
