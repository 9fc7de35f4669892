"""Measure pearl_zoo beside Stable-Baselines3 and other libraries."""

import argparse
import dataclasses
import json
import sys
from typing import TYPE_CHECKING

from pearl_zoo.cli import benchmark_scores
from pearl_zoo.cli.arguments import positive_count, positive_number
from pearl_zoo.errors import MissingExtraError, install_hint
from pearl_zoo.experiments.benchmarks.speed.workloads import OURS, PEERS, WORKLOADS
from pearl_zoo.experiments.tables import Table

if TYPE_CHECKING:
    from pearl_zoo.experiments.benchmarks.speed.comparison import SpeedComparison


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    summary = "Time pearl_zoo and its peers alternately, in fresh processes, on the same workloads."
    speed = kinds.add_parser(
        "speed",
        help=summary,
        description=summary,
        epilog="workloads:\n" + "\n".join(f"  {name:21}{job.description}" for name, job in WORKLOADS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    speed.set_defaults(run_benchmark=_run_speed)
    speed.add_argument(
        "--workloads", nargs="+", choices=WORKLOADS, metavar="NAME", help="default: all that run on this machine's CPU"
    )
    speed.add_argument("--without", nargs="+", choices=PEERS, default=[], metavar="PEER", help="peers to leave out")
    speed.add_argument("--repeats", type=positive_count, default=3, help="timings a side (default: 3)")
    speed.add_argument("--scale", type=positive_number, default=1.0, help="multiplies the timed steps")
    speed.add_argument("--json", action="store_true", help="print every timing as JSON")
    benchmark_scores.add_parser(kinds)


def run(args: argparse.Namespace) -> None:
    args.run_benchmark(args)


def _run_speed(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments.benchmarks.machine import describe_machine
    from pearl_zoo.experiments.benchmarks.speed.comparison import compare, installed_rivals, obstacle

    names = args.workloads or [
        name for name, job in WORKLOADS.items() if (job.device, job.precision) == ("cpu", "float32")
    ]
    obstacles = {name: missing for name in names if (missing := obstacle(name))}
    if obstacles and (args.workloads or not set(names) - set(obstacles)):
        raise MissingExtraError(next(iter(obstacles.values())))
    comparisons = []
    for name in names:
        print(obstacles.get(name, f"Timing {name}: {WORKLOADS[name].description}"), file=sys.stderr)
        if name not in obstacles:
            for peer in sorted(set(WORKLOADS[name].rivals) - set(installed_rivals(name))):
                print(f"  Leaving out {peer}. {install_hint(PEERS[peer][1])}", file=sys.stderr)
            comparisons.append(compare(name, args.repeats, args.scale, args.without))
    machine = describe_machine()
    if args.json:
        results = [{**dataclasses.asdict(each), "ratios": each.ratios, "gains": each.gains} for each in comparisons]
        print(json.dumps({"machine": machine, "scale": args.scale, "results": results}, indent=2))
    else:
        _print_table(comparisons)
        print(f"Medians of {args.repeats}.")
        print(", ".join(f"{key} {value}" for key, value in machine.items()))


def _print_table(comparisons: "list[SpeedComparison]") -> None:
    from pearl_zoo.experiments.benchmarks.speed.comparison import median

    rows = []
    for comparison in comparisons:
        is_race = WORKLOADS[comparison.workload].until_score is not None
        for library, timings in comparison.timings.items():
            timing, is_ours = median(timings), library == OURS
            rows.append(
                [
                    comparison.workload if is_ours else "",
                    library,
                    f"{1 / timing.steps_per_second:.2f} s" if is_race else f"{timing.steps_per_second:,.0f}",
                    "" if is_ours else f"{comparison.ratios[library]:.2f}x",
                    "" if is_race else f"{timing.startup_seconds:.1f} s",
                    f"{timing.peak_megabytes:.0f}",
                    str(comparison.threads.get(library, "")),
                ]
            )
    print(Table(["Workload", "Library", "Steps/s", "Ours/this", "Start-up", "Peak MB", "Threads"], rows, 2).text())
    for comparison in comparisons:
        if comparison.gains is not None:
            ours, bare = comparison.gains
            print(f"{comparison.workload}: a second process gives us {ours:.2f}x, and the bare simulator {bare:.2f}x.")
