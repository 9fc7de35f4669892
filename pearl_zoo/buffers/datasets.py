"""Recorded steps from arrays, an .npz file or a Minari dataset, checked against an agent's spaces."""

import os
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import MALFORMED, NotFoundError, UsageError, import_extra, suggest
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.utils.memory import require_memory

_KEYS = ("observations", "actions", "rewards", "next_observations", "terminated", "truncated", "action_masks")
# As Minari, D4RL, SB3's buffers and the imitation package call them.
_OTHER_NAMES = {
    **dict.fromkeys(("obs", "expert_observations"), "observations"),
    **dict.fromkeys(("acts", "expert_actions"), "actions"),
    **dict.fromkeys(("terminations", "terminals", "dones"), "terminated"),
    **dict.fromkeys(("truncations", "timeouts"), "truncated"),
    "rews": "rewards",
    "next_obs": "next_observations",
}


@dataclass(frozen=True)
class Dataset:
    """Packed observations and flat actions. `transitions` is there if the data has rewards."""

    observations: np.ndarray
    actions: np.ndarray
    masks: np.ndarray | None
    transitions: Transitions | None
    ends: np.ndarray | None  # marks the last step of each episode, if the data does


def read_dataset(source: Any, observations: ObservationCodec, actions: ActionCodec, *, with_rewards: bool) -> Dataset:
    columns = {_OTHER_NAMES.get(name, name): value for name, value in _columns_of(source).items()}
    for name in _KEYS[:2]:
        if name not in columns:
            raise UsageError(f"The data has no {name!r}. It has: {', '.join(map(str, columns)) or 'nothing'}.")
    for name in columns.keys() - _KEYS:
        if (hint := suggest(name, set(_KEYS) - columns.keys())).startswith("Did") and name not in ("infos", "returns"):
            raise UsageError(f"The data has a key {name!r}, which is not read. {hint}")
    flat = actions.from_env(columns["actions"])
    if not len(flat):
        raise UsageError("The data has no rows.")
    packed = _packed("observations", columns, observations, len(flat))
    masks = actions.parse_masks(columns["action_masks"], len(flat)) if "action_masks" in columns else None
    transitions = _transitions(columns, observations, packed, flat) if with_rewards and "rewards" in columns else None
    flags = [_numbers(name, columns, len(flat)) for name in ("terminated", "truncated") if name in columns]
    return Dataset(packed, flat, masks, transitions, np.any(flags, 0) if flags else None)


def _packed(name: str, columns: dict[str, Any], codec: ObservationCodec, rows: int) -> np.ndarray:
    try:
        packed, is_single = codec.parse(columns[name])
    except UsageError as error:
        raise UsageError(f"{name} does not fit the agent, with one row for each step: {error}") from None
    if is_single or len(packed) != rows:
        raise UsageError(f"{name} has {len(packed):,} row(s), and actions has {rows:,}. Give one of each for a step.")
    return packed


def _transitions(
    columns: dict[str, Any], codec: ObservationCodec, packed: np.ndarray, actions: np.ndarray
) -> Transitions:
    if "terminated" not in columns:
        raise UsageError("The data has rewards, but no 'terminated' to say where episodes end. Give both or neither.")
    count = len(actions)
    rewards, terminated, truncated = (_numbers(name, columns, count) for name in ("rewards", "terminated", "truncated"))
    terminated, truncated = terminated != 0, truncated != 0
    if "next_observations" in columns:
        following, kept = _packed("next_observations", columns, codec, count), np.ones(count, bool)
    else:  # the next row tells, except where an episode was cut off
        following, kept = np.roll(packed, -1, 0), terminated | ~(truncated | (np.arange(count) == count - 1))
    truncated = truncated | ~np.append(kept[1:], False)
    steps = Transitions(np.zeros(count, int), packed, actions, rewards, following, terminated, truncated & ~terminated)
    steps.infos = [{}] * count
    return steps if kept.all() else steps.select(np.flatnonzero(kept))


def _numbers(name: str, columns: dict[str, Any], rows: int) -> np.ndarray:
    try:
        values = np.asarray(columns.get(name, np.zeros(rows)), float).reshape(rows)
    except (TypeError, ValueError):
        raise UsageError(f"{name} must hold one number for each of the {rows:,} actions.") from None
    if not np.isfinite(values).all():
        raise UsageError(f"{name}[{np.isfinite(values).argmin()}] is not a finite number.")
    return values


def _columns_of(source: Any) -> Mapping[str, Any]:
    if isinstance(source, Mapping):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if path.suffix.lower() == ".npz" or path.is_file():
            return _read_npz(path)
        source = _open_minari(path)
    if not hasattr(source, "iterate_episodes"):
        raise UsageError(
            'The data is a dict such as {"observations": ..., "actions": ...}, the path of an .npz file, or a Minari '
            f"dataset, not {source!r:.80}."
        )
    return _joined([_steps_of(episode) for episode in source.iterate_episodes()] or [{}])


def _read_npz(path: Path) -> dict[str, Any]:
    """A name such as `observations.position` is that part of a Dict, or of a Tuple if it is a number."""
    columns: dict[Any, Any] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            require_memory(sum(member.file_size for member in archive.filelist), str(path), "Use fewer steps.")
        with np.load(path, allow_pickle=False) as arrays:
            for name, array in arrays.items():
                *parents, last = name.split(".")
                place = columns
                for key in parents:
                    place = place.setdefault(key, _Parts())
                place[last] = array
    except FileNotFoundError:
        raise NotFoundError(f"There is no file {path}.") from None
    except UsageError:
        raise
    except (OSError, zipfile.BadZipFile, *MALFORMED) as error:
        raise UsageError(f"{path} cannot be read: {error}. Write plain arrays with numpy.savez.") from error
    return columns


class _Parts(dict[Any, Any]):
    def __missing__(self, key: Any) -> Any:
        if isinstance(key, str):
            raise KeyError(key)
        return self[str(key)]


def _open_minari(place: Path) -> Any:
    minari = import_extra("minari", "data")
    try:
        if place.is_dir():
            return minari.MinariDataset(place / "data" if (place / "data").is_dir() else place)
        return minari.load_dataset(place.as_posix(), download=False)
    except (OSError, *MALFORMED) as error:
        raise NotFoundError(f"{place} is neither an .npz file nor a Minari dataset on this machine: {error}") from error


def _steps_of(episode: Any) -> dict[str, Any]:
    truncated = np.array(episode.truncations)
    truncated[-1:] = True  # no episode continues into the next
    return {
        "observations": _rows(episode.observations, slice(-1)),
        "next_observations": _rows(episode.observations, slice(1, None)),
        "actions": episode.actions,
        "rewards": episode.rewards,
        "terminated": episode.terminations,
        "truncated": truncated,
    }


def _rows(tree: Any, rows: slice) -> Any:
    if isinstance(tree, dict):
        return {key: _rows(part, rows) for key, part in tree.items()}
    return tuple(_rows(part, rows) for part in tree) if isinstance(tree, tuple) else tree[rows]


def _joined(trees: list[Any]) -> Any:
    if isinstance(trees[0], dict):
        return {key: _joined([tree[key] for tree in trees]) for key in trees[0]}
    if isinstance(trees[0], tuple):
        return tuple(_joined(list(parts)) for parts in zip(*trees, strict=True))
    return np.concatenate(trees)
