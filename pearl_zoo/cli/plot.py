"""Draw learning curves from runs, ours or Stable-Baselines3's."""

import argparse
from pathlib import Path

from pearl_zoo.cli.arguments import positive_count, values_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-p",
        "--paths",
        nargs="+",
        action="append",
        required=True,
        metavar="FOLDER",
        help="the runs of one subplot, or folders with runs below them; repeat -p for more subplots",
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
    from pearl_zoo.zoo.plots import figures
    from pearl_zoo.zoo.plots.panels import make_panels

    files = figures.target_files(Path(args.save_path).expanduser(), args.save_types)
    flags = ("metric", "window", "interval", "titles", "legend", "xlabel", "ylabel", "log_x", "log_y")
    panels = make_panels(args.paths, x_axes=args.x_axis, **values_of(args, flags))
    figure = figures.draw(panels, args.num_cols)
    for panel in panels[:: len(args.x_axis)]:
        drawn = "; ".join(f"{name} ({curve.runs} run{'s' * (curve.runs > 1)})" for name, curve in panel.curves.items())
        print(f"{panel.title}: {drawn}" if panel.title else drawn)
    for file in files:
        figures.save(figure, file)
        print(f"Saved {file}")
