"""Finds runs in folders, ours and Stable-Baselines3's, and reads what they logged."""

import contextlib
import functools
import math
import os
from array import array
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.errors import NotFoundError, PearlError, StorageError
from pearl_zoo.experiments.config.yaml_files import read_yaml
from pearl_zoo.experiments.runs.folders import Run
from pearl_zoo.logger import STEP_KEY
from pearl_zoo.logger.csv_file import open_table

# Each metric's name in our logs, then its names in SB3's.
METRICS = {
    "reward": ("Reward/episode_reward", "rollout/ep_rew_mean"),
    "eval": ("Reward/eval_reward", "eval/mean_reward"),
    "actor": ("Loss/actor_loss", "train/actor_loss", "train/policy_gradient_loss", "train/policy_loss"),
    "critic": ("Loss/critic_loss", "train/critic_loss", "train/value_loss", "train/loss"),
    "divergence": ("Metrics/divergence", "train/approx_kl"),
    "entropy": ("Metrics/entropy", "train/entropy_loss"),
}
_NEGATED = "train/entropy_loss"
_SECONDS_KEY = "time/time_elapsed"
_CSV = "progress.csv"
_EVENTS = "events.out.tfevents."

Points = dict[str, list[tuple[float, float, float]]]  # for each tag: step, seconds and value


@dataclass(frozen=True, eq=False)
class RunLog:
    """One run. `env` and `config` are from its config.yml, if any. A column is read when it is first asked for."""

    folder: Path
    env: str | None
    config: dict[str, Any]
    tags: Collection[str]
    _points_of: Callable[[str], np.ndarray]  # rows of step, seconds and value

    @classmethod
    def read(cls, folder: Path) -> "RunLog":
        with _reading(folder):
            if tags := _csv_tags(folder / _CSV):
                return cls(folder, *_read_config(folder), tags, functools.cache(functools.partial(_read_csv, folder)))
            points = _read_events(folder)
        return cls(folder, *_read_config(folder), list(points), lambda tag: np.array(points[tag]))

    def series(self, metric: str, x_axis: str) -> tuple[np.ndarray, np.ndarray] | None:
        """Return rising x and the finite values of a metric or a tag, or None if the run has none."""
        tags = (tag for tag in METRICS.get(metric, (metric,)) if tag in self.tags)
        tag = next((tag for tag in tags if len(self._points_of(tag))), None)
        if tag is None:
            return None
        steps, seconds, values = self._points_of(tag).T
        x = steps if x_axis == "step" else seconds
        usable = np.isfinite(x) & np.isfinite(values)
        if not usable.any():
            return None
        x, owners = np.unique(x[usable], return_inverse=True)
        means = np.bincount(owners, values[usable]) / np.bincount(owners)
        return x, -means if (metric, tag) == ("entropy", _NEGATED) else means


def find_logs(path: Path) -> list[Path]:
    """Return the folders at or below `path` that hold logs."""
    if not path.exists():
        raise NotFoundError(f"There is no folder {path}. Name a run, or a folder with runs below it, such as logs.")
    if path.is_file():
        found = [path.parent] if _is_log(path.name) else []
    else:
        found = [Path(folder) for folder, _, names in os.walk(path) if any(map(_is_log, names))]
    if not found:
        raise NotFoundError(
            f"There are no runs in {path}: no {_CSV} and no TensorBoard events. `pearl-zoo train` writes them, "
            "and so does an agent with tensorboard_log."
        )
    return sorted(found)


def _is_log(name: str) -> bool:
    return name == _CSV or name.startswith(_EVENTS)


def _read_config(folder: Path) -> tuple[str | None, dict[str, Any]]:
    try:
        entries = read_yaml(Run(folder).config_file)
    except PearlError:  # there is none, or it is another program's
        return None, {}
    env, entry = next(iter(entries.items())) if isinstance(entries, dict) and len(entries) == 1 else (None, None)
    return (str(env), entry) if isinstance(entry, dict) else (None, {})


@contextlib.contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"Cannot read the logs in {folder}: {error}. Leave that run out.") from error


def _csv_tags(path: Path) -> list[str]:
    if not path.is_file():
        return []
    with open_table(path) as table:
        return table.columns if next(iter(table), None) else []


def _read_csv(folder: Path, tag: str) -> np.ndarray:
    numbers = array("d")
    with _reading(folder), open_table(folder / _CSV) as table:
        step, value = table.columns.index(STEP_KEY), table.columns.index(tag)
        seconds = table.columns.index(_SECONDS_KEY) if _SECONDS_KEY in table.columns else None
        for row in table:
            if row[value]:
                elapsed = math.nan if seconds is None else table.number(row, seconds)
                numbers.extend((table.number(row, step), elapsed, table.number(row, value)))
    return np.frombuffer(numbers).reshape(-1, 3)


def _read_events(folder: Path) -> Points:
    """Each file goes on from the one before: it replaces the steps that they share, and the pause is not counted."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    files = [EventAccumulator(str(file), size_guidance={"scalars": 0}).Reload() for file in folder.glob(f"{_EVENTS}*")]
    points: Points = {}
    for events in sorted((file for file in files if file.Tags()["scalars"]), key=EventAccumulator.FirstEventTimestamp):
        scalars = {tag: events.Scalars(tag) for tag in events.Tags()["scalars"]}
        first_step = min(logged[0].step for logged in scalars.values())
        points = {tag: kept for tag, old in points.items() if (kept := [p for p in old if p[0] < first_step])}
        zero = events.FirstEventTimestamp() - max((old[-1][1] for old in points.values()), default=0.0)
        for tag, logged in scalars.items():
            points.setdefault(tag, []).extend((event.step, event.wall_time - zero, event.value) for event in logged)
    return points
