"""Builds the panels of a figure from the runs below the given paths."""

import functools
import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pearl_zoo.errors import UsageError, warn
from pearl_zoo.experiments.grouping import Task, group_runs
from pearl_zoo.experiments.plots.curves import Curve
from pearl_zoo.experiments.plots.figures import Panel
from pearl_zoo.experiments.plots.run_logs import find_logs, read_run
from pearl_zoo.experiments.records import METRICS, RunRecord

if TYPE_CHECKING:
    from pearl_zoo.experiments.baselines import Baselines

_AXIS_NAMES = {
    "step": "Steps",
    "wall_time": "Seconds",
    "reward": "Episode return",
    "eval": "Evaluation return",
    "actor": "Actor loss",
    "critic": "Critic loss",
    "divergence": "Divergence",
    "entropy": "Entropy",
}


@dataclass
class _Subplot:
    runs_by_path: list[list[RunRecord]]
    task: Task


def make_panels(
    paths: Sequence[Sequence[str]],
    metric: str,
    x_axes: Sequence[str],
    window: int,
    interval: str,
    legend: Sequence[str] | None,
    titles: Sequence[str] | None,
    baselines: "Baselines | None" = None,
) -> list[Panel]:
    """Return a panel for each list of paths, each environment below those paths, and each x axis."""
    read = functools.cache(read_run)
    subplots = []
    for number, own_paths in enumerate(paths):
        runs_by_path = [[read(folder) for folder in find_logs(Path(path).expanduser())] for path in own_paths]
        runs = {os.path.realpath(run.folder): run for runs in runs_by_path for run in runs}
        tasks = group_runs(_runs_with_metric(metric, list(runs.values()), x_axes), metric)
        for task in tasks:
            if titles is not None:
                task.title = titles[number] if len(tasks) == 1 else f"{titles[number]}: {task.title}"
            subplots.append(_Subplot(runs_by_path, task))
    if legend is not None:
        _rename(subplots, legend)
    if baselines:
        from pearl_zoo.experiments.baselines import add_baselines  # imported here, as it loads torch

        add_baselines([subplot.task for subplot in subplots], baselines, metric)

    panels = []
    for task, x_axis in itertools.product((subplot.task for subplot in subplots), x_axes):
        curves = {}
        for name, group in task.experiments.items():
            if series := [own for run in group if (own := run.series(metric, x_axis)) is not None]:
                curves[name] = Curve.of(series, window, interval)
        labels = _AXIS_NAMES[x_axis], _AXIS_NAMES.get(metric, metric)
        panels.append(Panel(task.title, *labels, curves, notes=task.notes(metric), baselines=task.baselines))
    return panels


def _runs_with_metric(metric: str, runs: list[RunRecord], x_axes: Sequence[str]) -> list[RunRecord]:
    usable, others = list[RunRecord](), list[RunRecord]()
    for run in runs:
        (others if any(run.series(metric, x_axis) is None for x_axis in x_axes) else usable).append(run)
    names = [f"{run.folder}{' (diverged)' * run.has_diverged(metric)}" for run in others]
    places = ", ".join(names if usable or len(names) <= 3 else [*names[:3], "..."])
    if not usable:
        tags = sorted({tag for run in runs for tag in run.metrics})
        present = [name for name, own in METRICS.items() if not set(own).isdisjoint(tags)] + tags
        remedy = f"The available metrics are: {', '.join(present)}." if tags else "Nothing has been logged there yet."
        raise UsageError(f"No run has values of {metric!r} by {' and '.join(x_axes)} in {places}. {remedy}")
    if others:
        warn(f"Skipping runs that have no values of {metric!r}: {places}")
    return usable


def _rename(subplots: list[_Subplot], legend: Sequence[str]) -> None:
    """Name the curves in order. If there is one name for each path instead, merge each path's runs into one curve."""
    found = list(dict.fromkeys(name for subplot in subplots for name in subplot.task.experiments))
    for subplot in subplots:
        if len(legend) == len(found):
            named = [(legend[found.index(name)], runs) for name, runs in subplot.task.experiments.items()]
        elif len(legend) == len(subplot.runs_by_path):
            here = {os.path.realpath(run.folder) for runs in subplot.task.experiments.values() for run in runs}
            by_path = ([run for run in runs if os.path.realpath(run.folder) in here] for runs in subplot.runs_by_path)
            named = [(name, runs) for name, runs in zip(legend, by_path, strict=True) if runs]
        else:
            raise UsageError(
                f"The legend has {len(legend)} name(s). Give one for each path, or one for each of these curves: "
                f"{'; '.join(found)}."
            )
        subplot.task.experiments = {}
        for name, runs in named:
            subplot.task.experiments.setdefault(name, []).extend(runs)
