"""Writes the tables and the curves of the score benchmark into its folder."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from pearl_zoo.evaluation import evaluate_policy
from pearl_zoo.experiments.benchmarks.scores.tables import NAMES, ScoreTables
from pearl_zoo.experiments.plots import figures
from pearl_zoo.experiments.plots.curves import Curve
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.seeds import FIRST_BENCHMARK_EPISODE
from pearl_zoo.rollout.rules import RANDOM
from pearl_zoo.utils.files import safe_name, write_file

_AXES = {"steps": "Steps", "seconds": "Seconds from launch"}


def write_report(folder: Path, runs: Sequence[RunRecord], thresholds: Mapping[str, float]) -> str:
    """Write `scores.md`, `scores.csv` and a figure for each x axis, and return the text of `scores.md`."""
    episodes = {run.config["env"]: run.config["final_episodes"] for run in runs}
    tables = ScoreTables(runs, thresholds, {env: random_score(folder, env, count) for env, count in episodes.items()})
    markdown = tables.markdown() + "\n## Learning curves\n"
    write_file(folder / "scores.csv", tables.csv() + "\n")
    for axis in _AXES:
        panels = [_panel(env, runs, axis) for env in episodes]
        figure = figures.draw(panels, num_cols=2)
        for axes, env in zip(figure.axes, episodes, strict=True):
            axes.axhline(thresholds[env], color="gray", linestyle=":", linewidth=1)
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
        figures.save(figure, folder / f"by-{axis}.png", dpi=100)
        markdown += (
            f"\n![Evaluation return against {axis}](by-{axis}.png)\n\n*Evaluation return of the checkpoints against "
            f"{axis}. {figures.caption(panels)} The dotted line is the reward threshold.*\n"
        )
    write_file(folder / "scores.md", markdown)
    return markdown


def _panel(env: str, runs: Sequence[RunRecord], axis: str) -> figures.Panel:
    series: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    for run in runs:
        if run.env == env:
            name = f"{run.config['algo']}, {NAMES[run.config['library']]}"
            points = np.array(getattr(run.evaluations, axis), float), np.array(run.evaluations.values)
            series.setdefault(name, []).append(points)
    curves = {name: Curve.of(seeds) for name, seeds in series.items()}
    return figures.Panel(env, _AXES[axis], "Evaluation return", curves, log_x=True)


def random_score(folder: Path, env: str, episodes: int) -> float:
    """Return the mean return of random actions, which is normalised to 0. It is measured once and then stored."""
    path = folder / "runs" / "random" / f"{safe_name(env)}.json"
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        return float(json.loads(path.read_text("utf-8"))["score"])
    score = evaluate_policy(RANDOM, env, episodes, seed=FIRST_BENCHMARK_EPISODE)[0]
    write_file(path, json.dumps({"env": env, "episodes": episodes, "score": score}) + "\n")
    return score
