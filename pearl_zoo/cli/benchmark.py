"""Measure pearl_zoo beside Stable-Baselines3."""

import argparse
import dataclasses
import json
import sys
from typing import TYPE_CHECKING

from pearl_zoo.cli import benchmark_scores
from pearl_zoo.cli.arguments import positive_count, positive_number
from pearl_zoo.zoo.workloads import WORKLOADS

if TYPE_CHECKING:
    from pearl_zoo.zoo.speed import Comparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    summary = "Time both libraries in turns, in fresh processes, on the same workloads."
    speed = kinds.add_parser(
        "speed",
        help=summary,
        description=summary,
        epilog="workloads:\n" + "\n".join(f"  {name:12}{job.description}" for name, job in WORKLOADS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    speed.set_defaults(run_benchmark=_run_speed)
    speed.add_argument(
        "--workloads", nargs="+", choices=WORKLOADS, default=[*WORKLOADS], metavar="NAME", help="default: all"
    )
    speed.add_argument("--repeats", type=positive_count, default=3, help="timings a side (default: 3)")
    speed.add_argument("--scale", type=positive_number, default=1.0, help="multiplies the timed steps")
    speed.add_argument("--json", action="store_true", help="print every timing as JSON")
    benchmark_scores.add_parser(kinds)


def run(args: argparse.Namespace) -> None:
    args.run_benchmark(args)


def _run_speed(args: argparse.Namespace) -> None:
    from pearl_zoo.zoo import speed

    speed.check_installed(args.workloads)
    comparisons = []
    for name in args.workloads:
        print(f"Timing {name}: {WORKLOADS[name].description}", file=sys.stderr)
        comparisons.append(speed.compare(name, args.repeats, args.scale))
    machine = speed.describe_machine()
    if args.json:
        results = [{**dataclasses.asdict(each), "ratio": each.ratio} for each in comparisons]
        print(json.dumps({"machine": machine, "scale": args.scale, "results": results}, indent=2))
    else:
        _print_table(comparisons)
        print(f"Each pair is pearl_zoo / peer, medians of {args.repeats}.")
        print(", ".join(f"{key} {value}" for key, value in machine.items()))


def _print_table(comparisons: "list[Comparison]") -> None:
    import rich
    from rich.table import Column, Table

    from pearl_zoo.zoo.speed import median

    headers = ["Steps/s", "Ratio", "Start-up, s", "Peak MB", "Peer threads"]
    table = Table("Workload", *(Column(header, justify="right") for header in headers), box=None)
    for comparison in comparisons:
        ours, peer = median(comparison.ours), median(comparison.peer)
        table.add_row(
            comparison.workload,
            f"{ours.steps_per_second:,.0f} / {peer.steps_per_second:,.0f}",
            f"{comparison.ratio:.1f}x",
            f"{ours.startup_seconds:.1f} / {peer.startup_seconds:.1f}",
            f"{ours.peak_megabytes:.0f} / {peer.peak_megabytes:.0f}",
            str(comparison.peer_threads),
        )
    rich.print(table)
