"""Draw learning curves from runs, ours or Stable-Baselines3's, or what a search has found."""

import argparse
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from pearl_zoo.cli.arguments import positive_count, values_of
from pearl_zoo.errors import UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-p",
        "--paths",
        nargs="+",
        action="append",
        required=True,
        metavar="FOLDER",
        help="runs, or folders with runs below them; each environment gets a subplot, and so does each further -p",
    )
    add(
        "--kind",
        choices=["curves", "archive", "schedule"],
        default="curves",
        help="curves (default), the archive of mapelites or the schedule of pbt; those two also take model files",
    )
    add("--metric", default="reward", help="reward (default), eval, actor, critic, divergence, entropy, or any tag")
    add(
        "--x-axis",
        nargs="+",
        choices=["step", "wall_time"],
        default=["step"],
        help="default: step; give both to draw each subplot twice",
    )
    add("--titles", nargs="+", metavar="TITLE", help="one for each -p")
    add("--legend", nargs="+", metavar="NAME", help="one for each curve, or for each path")
    add("--xlabel", help="the x axis's label")
    add("--ylabel", help="the y axis's label")
    add("--num-cols", type=positive_count, default=2, help="subplots in a row (default: 2)")
    add("--window", type=positive_count, default=1, help="logged values in the moving average (default: 1)")
    add(
        "--interval",
        choices=["bounds", "std", "ci"],
        default="bounds",
        help="the band across seeds: lowest to highest (default), a standard deviation, or the mean's 95%% interval",
    )
    add("--log-x", action="store_true", help="a logarithmic x axis")
    add("--log-y", action="store_true", help="a logarithmic y axis")
    add("--save-path", default="plot", help="the file, with or without a suffix, or a folder (default: plot)")
    add("--save-types", nargs="+", metavar="TYPE", help="such as png or svg (default: the path's suffix, or pdf)")


def run(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments.plots import figures

    files = figures.target_files(Path(args.save_path).expanduser(), args.save_types)
    figure = _curves(args) if args.kind == "curves" else _searches(args)
    for file in files:
        figures.save(figure, file)
        print(f"Saved {file}")


def _curves(args: argparse.Namespace) -> "Figure":
    from pearl_zoo.experiments.plots import figures
    from pearl_zoo.experiments.plots.panels import make_panels

    if args.titles is not None and len(args.titles) != len(args.paths):
        counts = f"{len(args.paths)}, not {len(args.titles)}"
        raise UsageError(f"--titles needs one title for each -p: {counts}. Quote each title.")
    panels = make_panels(args.paths, args.metric, args.x_axis, args.window, args.interval, args.legend, args.titles)
    given = values_of(args, ("xlabel", "ylabel", "log_x", "log_y"))
    panels = [dataclasses.replace(panel, **given) for panel in panels]
    figure = figures.draw(panels, args.num_cols)
    for panel in panels[:: len(args.x_axis)]:
        drawn = "; ".join(f"{name} ({curve.runs} run{'s' * (curve.runs > 1)})" for name, curve in panel.curves.items())
        print(f"{panel.title}: {drawn}" if panel.title else drawn, *panel.notes, sep="\n")
    return figure


def _searches(args: argparse.Namespace) -> "Figure":
    from pearl_zoo.agent import Agent
    from pearl_zoo.experiments.plots import searches
    from pearl_zoo.experiments.runs.loading import choose

    paths = [path for group in args.paths for path in group]
    if len(titles := args.titles or paths) != len(paths):
        raise UsageError(f"--titles has {len(titles)} title(s) for {len(paths)} path(s). Give one for each.")
    models = [Agent.load(choose(path, best=False)) for path in paths]
    return searches.draw(args.kind, list(zip(titles, models, strict=True)))
