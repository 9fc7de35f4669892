"""Recorded steps from arrays, an .npz file, a table or a Minari dataset, checked against an agent's spaces."""

import math
import os
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.buffers.tables import is_data_frame, read_table
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import MALFORMED, NotFoundError, UsageError, import_extra, suggest
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.storage.state import as_bytes
from pearl_zoo.utils.memory import require_memory

_KEYS = (
    *("observations", "actions", "rewards", "next_observations", "terminated", "truncated", "dones"),
    *("action_masks", "next_action_masks"),
)
# As Minari, D4RL, SB3's buffers and the imitation package call them.
_OTHER_NAMES = {
    **dict.fromkeys(("obs", "expert_observations"), "observations"),
    **dict.fromkeys(("acts", "expert_actions"), "actions"),
    **dict.fromkeys(("terminations", "terminals"), "terminated"),
    **dict.fromkeys(("truncations", "timeouts"), "truncated"),
    "rews": "rewards",
    "next_obs": "next_observations",
}
_SPACES = ("observation_space", "action_space")  # which a Minari dataset knows
_IGNORED = ("infos", "returns", *_SPACES)
_NO_ROWS = "The data has no rows. Provide at least one observation and action."
_BYTES_AT_ONCE = 2**18  # of observations, so that filling a buffer never copies all of the data


@dataclass(frozen=True)
class StepOutcomes:
    """What followed each step. Without `next_observations`, they are the observations of the next rows."""

    is_known: np.ndarray
    terminated: np.ndarray
    next_observations: np.ndarray | None
    next_masks: np.ndarray | None


@dataclass(frozen=True)
class Dataset:
    """Packed observations and flat actions. `outcomes` is there if the data is to fill a replay buffer."""

    observations: np.ndarray
    actions: np.ndarray
    masks: np.ndarray | None
    ends: np.ndarray | None  # marks the last step of each episode, if the data does
    rewards: np.ndarray | None = None
    outcomes: StepOutcomes | None = None

    def fill(self, buffer: ReplayBuffer, is_chosen: np.ndarray) -> None:
        """Add the chosen steps, whose outcomes must be known."""
        buffer.end_episodes()
        for transitions in self._transitions(is_chosen, buffer.buffer_size):
            transitions.steps = len(transitions) if buffer.takes_chunks else 1
            buffer.add(transitions)
        buffer.end_episodes()

    def _transitions(self, is_chosen: np.ndarray, most: int) -> Iterator[Transitions]:
        outcomes, count = self.outcomes, len(self.actions)
        assert outcomes is not None and self.rewards is not None and self.ends is not None  # noqa: PT018
        size = min(most, max(1, _BYTES_AT_ONCE // self.observations[:1].nbytes))
        truncated = (self.ends | ~np.append(is_chosen[1:], False)) & ~outcomes.terminated
        for first in range(0, count, size):
            if not len(rows := first + np.flatnonzero(is_chosen[first : first + size])):
                continue
            given, ended = outcomes.next_observations, outcomes.terminated[rows]
            following = self.observations[(rows + 1) % count] if given is None else given[rows]
            step = self.observations[rows], self.actions[rows], self.rewards[rows], following, ended, truncated[rows]
            transitions = Transitions(np.zeros(len(rows), int), *step, infos=[{}] * len(rows))
            if self.masks is not None and outcomes.next_masks is not None:
                # Nothing may be allowed once a game is over.
                transitions.masks, transitions.next_masks = self.masks[rows], outcomes.next_masks[rows] | ended[:, None]
            yield transitions


def read_columns(source: Any, names: Any = None) -> dict[str, Any]:
    """Return the unchecked arrays of any kind of data. `names` says what each column of a table holds."""
    return _by_our_names(_columns_of(source, names))


def read_dataset(
    columns: dict[str, Any], runner: PolicyRunner, *, with_rewards: bool, with_transitions: bool
) -> Dataset:
    """Read the rewards, and the transitions of a replay buffer, only if they are asked for and the data has rewards."""
    actions = runner.action_codec.from_env(columns["actions"])
    if not (count := len(actions)):
        raise UsageError(_NO_ROWS)
    packed = _packed("observations", columns, runner.observation_codec, count)
    masks = runner.parse_masks(packed, columns.get("action_masks"))  # or else those inside the observations
    if masks is not None:
        _check_allowed(actions, masks, runner.action_codec)
    terminated, truncated = _episode_ends(columns, count)
    ends = terminated | truncated if columns.keys() & {"terminated", "truncated", "dones"} else None
    if not ("rewards" in columns and (with_rewards or with_transitions)):
        return Dataset(packed, actions, masks, ends)
    rewards, outcomes = _numbers("rewards", columns, count), None
    if with_transitions:
        outcomes = _outcomes(columns, runner, packed, masks if runner.reads_masks else None, terminated, truncated)
    return Dataset(packed, actions, masks, ends, rewards, outcomes)


def observation_space_of(columns: dict[str, Any]) -> Space:
    """Return the space that the data names, or else one that fits its observations."""

    def space_of(part: Any) -> Space:
        if isinstance(part, Mapping):
            return spaces.Dict({key: space_of(inner) for key, inner in part.items()})
        values = _array_for_space("observations", part)
        if values.dtype.kind not in "iu":
            return spaces.Box(-np.inf, np.inf, values.shape[1:] or (1,), np.float32)
        if values.ndim == 1:
            return _choices_in(values)
        return spaces.Box(np.iinfo(values.dtype).min, np.iinfo(values.dtype).max, values.shape[1:], values.dtype.type)

    return columns["observation_space"] if "observation_space" in columns else space_of(columns["observations"])


def action_space_of(columns: dict[str, Any]) -> Space:
    """Return the space that the data names, or else the smallest that contains its actions."""
    if "action_space" in columns:
        return columns["action_space"]
    actions = _array_for_space("actions", columns["actions"])
    if actions.dtype.kind != "f" and actions.size == len(actions):
        masks = columns.get("action_masks")
        return _choices_in(actions) if masks is None else spaces.Discrete(np.shape(masks)[-1])
    rows = actions.reshape(len(actions), *actions.shape[1:] or (1,))
    if not (is_finite := np.isfinite(rows).reshape(len(rows), -1).all(1)).all():
        raise UsageError(f"actions[{is_finite.argmin()}] is not a finite number.")
    return spaces.Box(rows.min(0).astype(np.float32), rows.max(0).astype(np.float32))


def _array_for_space(name: str, given: Any) -> np.ndarray:
    try:
        values = np.asarray(given)
    except ValueError:  # its rows have different lengths
        values = np.array(None)
    if not values.ndim or values.dtype.kind not in "biuf":
        raise UsageError(f"{name} is not an array of numbers, so its space is unknown. Pass {name[:-1]}_space.")
    if not len(values):
        raise UsageError(_NO_ROWS)
    return values


def _choices_in(values: np.ndarray) -> spaces.Discrete:
    start = min(0, int(values.min()))
    return spaces.Discrete(int(values.max()) - start + 1, start=start)


def _by_our_names(given: Mapping[str, Any]) -> dict[str, Any]:
    """Our own name for a column takes precedence over another library's."""
    columns = {name: value for name, value in given.items() if name not in _OTHER_NAMES}
    for name in _KEYS:
        others = [other for other in given if _OTHER_NAMES.get(other) == name and name not in given]
        if len(others) > 1:
            raise UsageError(f"The data has both {others[0]!r} and {others[1]!r}. Rename the one to use to {name!r}.")
        if others:
            columns[name] = given[others[0]]
    for name in _KEYS[:2]:
        if name not in columns:
            raise UsageError(f"The data has no {name!r}. It has: {', '.join(map(str, columns)) or 'nothing'}.")
    for name in columns.keys() - _KEYS:
        if (hint := suggest(name, set(_KEYS) - columns.keys())).startswith("Did") and name not in _IGNORED:
            raise UsageError(f"The data has an unknown key {name!r}. {hint}")
    return columns


def _episode_ends(columns: dict[str, Any], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `terminated` and `truncated`. SB3's `dones` marks both kinds of end, and its infos tell them apart."""
    terminated, truncated, dones = (
        _numbers(name, columns, rows) != 0 if name in columns else np.zeros(rows, bool)
        for name in ("terminated", "truncated", "dones")
    )
    infos = columns.get("infos")
    if "truncated" not in columns and isinstance(infos, list | tuple | np.ndarray) and len(infos) == rows:
        truncated = np.array([isinstance(info, Mapping) and bool(info.get("TimeLimit.truncated")) for info in infos])
    if "terminated" not in columns:
        terminated = dones & ~truncated
    return terminated, (truncated | dones) & ~terminated


def _check_allowed(actions: np.ndarray, masks: np.ndarray, codec: ActionCodec) -> None:
    """A forbidden action has no likelihood, so it cannot be cloned."""
    for part in (part for part in codec.parts if not part.codec.is_continuous):
        offsets = np.cumsum(part.codec.choices) - part.codec.choices
        chosen = actions.reshape(len(actions), -1)[:, part.entries].astype(int) + offsets
        if not (is_allowed := np.take_along_axis(masks[:, part.choices], chosen, 1).all(1)).all():
            raise UsageError(
                f"actions[{is_allowed.argmin()}] is forbidden by its action mask. A mask is true for each action that "
                "is allowed at the observation in the same row."
            )


def _packed(name: str, columns: dict[str, Any], codec: ObservationCodec, rows: int) -> np.ndarray:
    given = columns[name]
    if isinstance(given, np.ndarray) and not codec.nested:
        if given.ndim <= 2 and given.shape[:1] == (rows,) and given.size == rows * math.prod(codec.shape):
            given = given.reshape(rows, *codec.shape)  # a table has flat rows
        if (given.dtype, given.shape) == (codec.dtype, (rows, *codec.shape)) and codec.find_fault(given) is None:
            return given  # `parse` would copy it
    try:
        packed, is_single = codec.parse(given)
    except UsageError as error:
        raise UsageError(f"{name} must have one row for each step, in the agent's observation space: {error}") from None
    if is_single or len(packed) != rows:
        raise UsageError(
            f"{name} has {len(packed):,} row(s), but actions has {rows:,}. Both need one row for each step."
        )
    return packed


def _outcomes(
    columns: dict[str, Any],
    runner: PolicyRunner,
    packed: np.ndarray,
    masks: np.ndarray | None,
    terminated: np.ndarray,
    truncated: np.ndarray,
) -> StepOutcomes:
    """Find the next observations and masks, and the steps that need them and have none."""
    if not columns.keys() & {"terminated", "dones"}:
        raise UsageError(
            "The data has 'rewards', but no 'terminated' to mark where episodes end. Provide both or neither."
        )
    count, following, next_masks = len(packed), None, None
    continues = np.append(~(terminated | truncated)[:-1], False)  # in the next row
    is_known = continues
    if "next_observations" in columns:
        following = _packed("next_observations", columns, runner.observation_codec, count)
        is_known = np.ones(count, bool)
    if masks is not None:
        next_rows = np.roll(packed, -1, 0)
        next_masks = runner.parse_masks(next_rows if following is None else following, columns.get("next_action_masks"))
        if next_masks is None:
            next_masks, is_known = np.roll(masks, -1, 0), continues
            if following is not None:
                is_known = continues & (as_bytes(next_rows) == as_bytes(following)).reshape(count, -1).all(1)
            if 2 * is_known.sum() < continues.sum():
                raise UsageError("The rows are not in chronological order, so the data needs 'next_action_masks' too.")
    return StepOutcomes(is_known | terminated, terminated, following, next_masks)


def _numbers(name: str, columns: dict[str, Any], rows: int) -> np.ndarray:
    try:
        values = np.asarray(columns[name]).reshape(rows)
        values = values if values.dtype.kind in "bf" else values.astype(float)
    except (TypeError, ValueError):
        raise UsageError(f"{name} must hold one number for each of the {rows:,} actions.") from None
    if not np.isfinite(values).all():
        raise UsageError(f"{name}[{np.isfinite(values).argmin()}] is not a finite number.")
    return values


def _columns_of(source: Any, names: Any) -> Mapping[str, Any]:
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    suffix = None if path is None else path.suffix.lower()
    if is_data_frame(source) or suffix in (".csv", ".tsv") or (names is not None and suffix not in (None, ".npz")):
        return read_table(path or source, names)
    if names is not None:
        raise UsageError("`columns` applies only to a CSV file or a DataFrame. Remove it.")
    if isinstance(source, Mapping):
        return source
    if path is not None:
        if suffix == ".npz" or path.is_file():
            return _read_npz(path)
        source = _open_minari(path)
    if not hasattr(source, "iterate_episodes"):
        raise UsageError(
            f'The data must be a dict such as {{"observations": ..., "actions": ...}}, the path of an .npz or CSV '
            f"file, a pandas DataFrame or a Minari dataset, not {source!r:.80}."
        )
    known = {name: getattr(source, name) for name in _SPACES if hasattr(source, name)}
    return _joined([_steps_of(episode) for episode in source.iterate_episodes()] or [{}]) | known


def _read_npz(path: Path) -> dict[str, Any]:
    """Read an .npz file. `observations.position` names a key of a Dict space, and `observations.0` a Tuple's item."""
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
