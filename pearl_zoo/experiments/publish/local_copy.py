"""A published agent as a folder on disk: what `push --dry-run` and `pull --output` write."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path

from pearl_zoo.envs.recipe import foreign_wrappers
from pearl_zoo.errors import PearlError, PearlWarning, UsageError
from pearl_zoo.experiments.config.dotted_names import dotted_names
from pearl_zoo.experiments.config.yaml_files import parse_yaml
from pearl_zoo.experiments.publish.model_card import CARD, CONFIG, CURVE, VIDEOS
from pearl_zoo.storage import hub
from pearl_zoo.storage.model_file import MANIFEST, MEMBERS
from pearl_zoo.utils.files import write_file

NAMES = (*MEMBERS, CONFIG, CURVE, *VIDEOS, CARD)


def writable(folder: str | os.PathLike[str]) -> Path:
    """Return the folder, unless writing there would replace files that are not an earlier agent's."""
    path = Path(folder).expanduser()
    taken = [name for name in NAMES if os.path.lexists(path / name)]
    if taken and MANIFEST not in taken:
        raise UsageError(f"{path} has a {taken[0]} of its own, which would be replaced. Choose a new folder.")
    return path


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files, and remove what is left of an earlier agent's."""
    for name, content in files.items():
        write_file(folder / name, content)
    for name in set(NAMES) - set(files):
        (folder / name).unlink(missing_ok=True)


def pull(source: str, output: str | None = None, *, token: str | None = None, trust_wrappers: bool = False) -> Path:
    """Download an agent into the cache. Return its folder there, or `output`, which gets a copy with all extras."""
    if output is None:
        return hub.download(source, token=token)
    folder = writable(output)
    cached = hub.download(source, also=NAMES, token=token)
    files = {name: (cached / name).read_bytes() for name in NAMES if (cached / name).is_file()}
    if CONFIG in files and not trust_wrappers and (modules := _imports_of(files[CONFIG])):
        del files[CONFIG]  # `train --conf-file` takes a config for the user's own word
        warnings.warn(
            f"{CONFIG} is left out, as training from it would import {', '.join(modules):.300} and run that code. "
            "If you trust it, pull with --trust-wrappers.",
            PearlWarning,
            stacklevel=2,
        )
    write(folder, files)
    return folder


def _imports_of(config: bytes) -> list[str]:
    try:
        entries = parse_yaml(config, CONFIG)
    except PearlError:
        return []  # `train` refuses it too
    names = []
    for env_id, entry in entries.items() if isinstance(entries, dict) else ():
        names += [env_id] if ":" in str(env_id) else []
        if isinstance(entry, dict):
            names += foreign_wrappers(entry.get("env_wrapper"))
            names += [name for _, name in dotted_names(entry)]
            names += [str(entry[key]) for key in ("gym_packages", "callback") if entry.get(key)]
            names += ["wandb"] if entry.get("track") else []
    return names
