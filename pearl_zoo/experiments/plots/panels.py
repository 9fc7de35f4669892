"""From the paths and flags of `pearl-zoo plot` to the panels of its figure."""

import functools
import itertools
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.experiments.plots.curves import Curve, group_seeds
from pearl_zoo.experiments.plots.figures import Panel
from pearl_zoo.experiments.plots.run_logs import find_logs, read_run
from pearl_zoo.experiments.records import METRICS, RunRecord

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
    groups: dict[str, list[RunRecord]]
    title: str


def make_panels(
    paths: Sequence[Sequence[str]],
    metric: str,
    x_axes: Sequence[str],
    window: int,
    interval: str,
    legend: Sequence[str] | None,
) -> list[Panel]:
    """Return a panel for each list of paths and each x axis."""
    read = functools.cache(read_run)
    subplots = []
    for own_paths in paths:
        runs_by_path = [[read(folder) for folder in find_logs(Path(path).expanduser())] for path in own_paths]
        runs = {os.path.realpath(run.folder): run for runs in runs_by_path for run in runs}
        subplots.append(_Subplot(runs_by_path, *group_seeds(_that_logged(metric, list(runs.values()), x_axes))))
    if legend is not None:
        _rename(subplots, legend)

    panels = []
    for subplot, x_axis in itertools.product(subplots, x_axes):
        curves = {}
        for name, group in subplot.groups.items():
            if series := [own for run in group if (own := run.series(metric, x_axis)) is not None]:
                curves[name] = Curve.of(series, window, interval)
        panels.append(Panel(subplot.title, _AXIS_NAMES[x_axis], _AXIS_NAMES.get(metric, metric), curves))
    return panels


def _that_logged(metric: str, runs: list[RunRecord], x_axes: Sequence[str]) -> list[RunRecord]:
    others = [run for run in runs if any(run.series(metric, x_axis) is None for x_axis in x_axes)]
    usable = [run for run in runs if run not in others]
    places = ", ".join(str(run.folder) for run in others[:3]) + (", ..." if len(others) > 3 else "")
    if not usable:
        tags = sorted({tag for run in runs for tag in run.metrics})
        present = [name for name, own in METRICS.items() if not set(own).isdisjoint(tags)] + tags
        way_out = f"--metric takes what is there: {', '.join(present)}." if tags else "Nothing is logged there yet."
        raise UsageError(f"No run has values of {metric!r} by {' and '.join(x_axes)} in {places}. {way_out}")
    if others:
        warnings.warn(f"Left out, with no values of {metric!r}: {places}", PearlWarning, stacklevel=3)
    return usable


def _rename(subplots: list[_Subplot], legend: Sequence[str]) -> None:
    """Give the names to the curves in order, or else make each path one curve of that name."""
    found = list(dict.fromkeys(name for subplot in subplots for name in subplot.groups))
    for subplot in subplots:
        if len(legend) == len(found):
            named = [(legend[found.index(name)], runs) for name, runs in subplot.groups.items()]
        elif len(legend) == len(subplot.runs_by_path):
            named = list(zip(legend, subplot.runs_by_path, strict=True))
        else:
            raise UsageError(
                f"--legend has {len(legend)} name(s). Give one for each path, or for each of these curves: "
                f"{'; '.join(found)}."
            )
        subplot.groups = {}
        for name, runs in named:
            subplot.groups.setdefault(name, []).extend(runs)
