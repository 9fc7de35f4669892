"""Writes the tables and the curves of the scores benchmark into its folder."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from pearl_zoo.envs.build import as_batch
from pearl_zoo.envs.episodes import play
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.experiments.benchmarks.scores.results import OURS, Result
from pearl_zoo.experiments.benchmarks.scores.run import final_seeds
from pearl_zoo.experiments.benchmarks.scores.tables import Tables
from pearl_zoo.experiments.plots import figures
from pearl_zoo.experiments.plots.curves import Curve
from pearl_zoo.utils.files import safe_name, write_file

_AXES = {"steps": "Steps", "seconds": "Seconds from launch"}


def write_report(folder: Path, results: Sequence[Result], marks: Mapping[str, float]) -> str:
    """Write `scores.md`, `scores.csv` and a figure for each axis, and return the Markdown."""
    episodes = {result.job.env: result.job.final_episodes for result in results}
    tables = Tables(results, marks, {env: random_score(folder, env, count) for env, count in episodes.items()})
    markdown = tables.markdown()
    write_file(folder / "scores.md", markdown)
    write_file(folder / "scores.csv", tables.csv())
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


def random_score(folder: Path, env: str, episodes: int) -> float:
    """Return the score of random actions, the zero of a normalised score. It is measured once, and kept."""
    path = folder / "runs" / "random" / f"{safe_name(env)}.json"
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        return float(json.loads(path.read_text("utf-8"))["score"])
    with contextlib.closing(as_batch(Recipe(env))) as envs:
        envs.action_space.seed(0)

        def act(*_: Any) -> np.ndarray:
            return np.array([envs.action_space.sample()])

        score = float(play(envs, final_seeds(episodes), act)[1].mean())
    write_file(path, json.dumps({"env": env, "episodes": episodes, "score": score}) + "\n")
    return score
