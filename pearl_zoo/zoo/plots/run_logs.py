"""Finds runs in folders, ours and Stable-Baselines3's, and reads what they logged."""

import csv
import io
import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.errors import NotFoundError, PearlError, StorageError
from pearl_zoo.logger import STEP_KEY
from pearl_zoo.zoo.config.yaml_files import read_yaml
from pearl_zoo.zoo.runs.folders import Run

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


@dataclass(frozen=True)
class RunLog:
    """One run. `config` is its entry in config.yml, or empty."""

    folder: Path
    config: dict[str, Any]
    points: Points

    @classmethod
    def read(cls, folder: Path) -> "RunLog":
        try:
            return cls(folder, _read_config(folder), _read_csv(folder / _CSV) or _read_events(folder))
        except (OSError, csv.Error) as error:
            raise StorageError(f"Cannot read the logs in {folder}: {error}. Leave that run out.") from error

    def series(self, metric: str, x_axis: str) -> tuple[np.ndarray, np.ndarray] | None:
        """Return rising x and the finite values of a metric or a tag, or None if the run has none."""
        tag = next((tag for tag in METRICS.get(metric, (metric,)) if tag in self.points), None)
        if tag is None:
            return None
        steps, seconds, values = np.array(self.points[tag]).T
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


def _read_config(folder: Path) -> dict[str, Any]:
    try:
        entries = read_yaml(Run(folder).config_file)
    except PearlError:  # there is none, or it is another program's
        return {}
    entry = next(iter(entries.values())) if isinstance(entries, dict) and len(entries) == 1 else None
    return entry if isinstance(entry, dict) else {}


def _read_csv(path: Path) -> Points:
    points: Points = defaultdict(list)
    text = path.read_text("utf-8", errors="replace") if path.is_file() else ""
    for row in csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1])):  # a running job may be within a line
        numbers = {tag: number for tag, cell in row.items() if (number := _number(cell)) is not None}
        if STEP_KEY in numbers:
            for tag, value in numbers.items():
                points[tag].append((numbers[STEP_KEY], numbers.get(_SECONDS_KEY, np.nan), value))
    return dict(points)


def _number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return None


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
