"""Writes the tables and the curves of the scores benchmark into its folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from pearl_zoo.benchmarks.scores.baseline import random_score
from pearl_zoo.benchmarks.scores.results import OURS, Result, write_text
from pearl_zoo.benchmarks.scores.tables import Tables
from pearl_zoo.zoo.plots import figures
from pearl_zoo.zoo.plots.curves import Curve

_AXES = {"steps": "Steps", "seconds": "Seconds from launch"}


def write_report(folder: Path, results: Sequence[Result], marks: Mapping[str, float]) -> str:
    """Write `scores.md`, `scores.csv` and a figure for each axis, and return the Markdown."""
    episodes = {result.job.env: result.job.final_episodes for result in results}
    tables = Tables(results, marks, {env: random_score(folder, env, count) for env, count in episodes.items()})
    markdown = tables.markdown()
    write_text(folder / "scores.md", markdown)
    write_text(folder / "scores.csv", tables.csv())
    for axis in _AXES:
        figure = figures.draw([_panel(env, results, axis) for env in episodes], num_cols=2)
        for axes, env in zip(figure.axes, episodes, strict=True):
            axes.axhline(marks[env], color="gray", linestyle=":", linewidth=1)
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
        figures.save(figure, folder / f"by-{axis}.png", dpi=100)
    return markdown


def _panel(env: str, results: Sequence[Result], axis: str) -> figures.Panel:
    series: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for result in results:
        if (job := result.job).env == env:
            name = job.algo if job.library == OURS else f"{job.algo}, SB3"
            series.setdefault(name, []).append((np.array(getattr(result, axis), float), np.array(result.scores)))
    curves = {name: Curve.of(runs) for name, runs in series.items()}
    return figures.Panel(env, _AXES[axis], "Return of the checkpoint", curves, log_x=True)
