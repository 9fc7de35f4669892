"""From runs to curves: which runs are seeds of one experiment, what to call it, and its mean and band."""

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.statistics import interval_of_means
from pearl_zoo.storage.values import to_data

_MAX_POINTS = 2000
# Runs that differ only in these are repeats of one experiment.
_NOT_THE_EXPERIMENT = {
    *("seed", "device", "engine", "verbose", "gym_packages", "n_timesteps", "stop_reward", "log_interval"),
    *("eval_freq", "eval_episodes", "final_episodes", "save_freq", "keep_checkpoints", "n_eval_envs"),
    *("n_workers", "backend", "save_replay_buffer", "tensorboard_folder"),
    *("track", "wandb_project_name", "wandb_entity", "wandb_tags"),
}


@dataclass(frozen=True)
class Curve:
    """The mean of some runs and a band around it. `counts` says how many of the `runs` reach each x."""

    x: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    counts: np.ndarray
    runs: int
    interval: str = "bounds"

    @classmethod
    def of(cls, series: Sequence[tuple[np.ndarray, np.ndarray]], window: int = 1, interval: str = "bounds") -> "Curve":
        """Smooth each run, and put all on one grid. Beyond its ends a run keeps its value, so no mean jumps."""
        x = np.unique(np.concatenate([own for own, _ in series]))
        if len(x) > _MAX_POINTS:
            ends = [own[at] for own, _ in series for at in (0, -1)]
            x = np.union1d(x[np.linspace(0, len(x) - 1, _MAX_POINTS).astype(int)], ends)
        rows = np.array([np.interp(x, own, _smoothed(y, window)) for own, y in series])
        mean, counts = rows.mean(0), np.sum([(own[0] <= x) & (x <= own[-1]) for own, _ in series], 0)
        if interval == "ci":
            low, high = interval_of_means(rows)
        else:
            low, high = (rows.min(0), rows.max(0)) if interval == "bounds" else (mean - rows.std(0), mean + rows.std(0))
        return cls(x, mean, low, high, counts, len(rows), interval)


def _smoothed(values: np.ndarray, window: int) -> np.ndarray:
    """Return the mean of each value and those before it, up to `window` in all."""
    if window == 1:
        return values
    sums = np.cumsum(values, dtype=np.longdouble)
    sums[window:] -= sums[:-window].copy()
    return (sums / np.minimum(np.arange(len(values)) + 1, window)).astype(float)


def group_seeds(runs: Sequence[RunRecord]) -> tuple[dict[str, list[RunRecord]], str]:
    """Return the runs of each experiment under a name that tells it from the others, and what all have in common."""
    by_place: dict[tuple[str, ...], list[RunRecord]] = {}
    for run in runs:
        by_place.setdefault(_place(run.folder), []).append(run)
    places = list(by_place)
    first = _shared_length(places)
    last = _shared_length([place[first:][::-1] for place in places])
    groups = {}
    for place, members in by_place.items():
        name = "/".join(place[first : len(place) - last]) or members[0].config.get("algo") or place[-1]
        groups.update(_split_by_settings(str(name), members))
    if last or len(places) == 1:
        return groups, places[0][-1]
    return groups, places[0][first - 1] if first else ""


def _shared_length(places: list[tuple[str, ...]]) -> int:
    return len(os.path.commonprefix(places))  # noqa: RUF071 (it compares whole parts here)


def _place(folder: Path) -> tuple[str, ...]:
    """Return a run's path without what only counts repeats: a last `_3`, and folders such as `seed_3`."""
    *parents, own = Path(os.path.abspath(folder)).parts  # noqa: PTH100 (a link keeps the name that the user gave it)
    parts = [part for part in [*parents, own] if not re.fullmatch(r"(seed|run)[-_]?\d+", part, re.IGNORECASE)]
    if parts[-1] == own:
        parts[-1] = re.sub(r"([-_]seed[-_]?\d+)?(_\d+)?$|^\d+$", "", own, count=1)
    return tuple(part for part in parts if part)


def _split_by_settings(name: str, runs: list[RunRecord]) -> dict[str, list[RunRecord]]:
    keys = dict.fromkeys(key for run in runs for key in run.config if key not in _NOT_THE_EXPERIMENT)
    varied = [key for key in keys if any(_value(run, key) != _value(runs[0], key) for run in runs)]
    groups: dict[str, list[RunRecord]] = {}
    for run in runs:
        settings = [f"{key}={_value(run, key)}" for key in varied]
        groups.setdefault(", ".join([name, *settings]), []).append(run)
    return groups


def _value(run: RunRecord, key: str) -> Any:
    """A run from before a key existed has that key's default."""
    if key in run.config or "algo" not in run.config:
        return run.config.get(key)
    from pearl_zoo.experiments.config.run_config import RunOptions  # it brings in torch

    fields = dict(RunOptions.model_fields)
    with contextlib.suppress(UsageError):
        fields |= algorithm_class(run.config["algo"]).Settings.model_fields
    return to_data(fields[key].default) if key in fields else None
