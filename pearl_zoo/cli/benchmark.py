"""Measure pearl_zoo beside Stable-Baselines3 and other libraries."""

import argparse
import dataclasses
import importlib.util
import json
import sys
from pathlib import Path

from pearl_zoo.cli.arguments import finite_number, positive_count, positive_number
from pearl_zoo.errors import MissingExtraError, NotFoundError, PearlError, install_hint
from pearl_zoo.experiments.benchmarks.speed.workloads import PEERS, WORKLOADS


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
    add = speed.add_argument
    add("--workloads", nargs="+", choices=WORKLOADS, metavar="NAME", help="default: all that run on this machine's CPU")
    add("--without", nargs="+", choices=PEERS, default=[], metavar="PEER", help="peers to leave out")
    add("--repeats", type=positive_count, default=3, help="timings a side (default: 3)")
    add("--scale", type=positive_number, default=1.0, help="multiplies the timed steps")
    add("--json", action="store_true", help="print every timing as JSON")

    summary = "Train both libraries with their tuned settings, and compare scores and the time to solve a task."
    scores = kinds.add_parser(
        "scores",
        help=summary,
        description=summary,
        epilog="Without --algos and --envs it runs seven pairs, which takes hours. Finished runs are kept.",
        allow_abbrev=False,
    )
    add = scores.add_argument
    add("--algos", nargs="+", metavar="ALGO", help="each runs on every environment that it fits")
    add("--envs", nargs="+", metavar="ENV", help="Gymnasium ids")
    add("--seeds", nargs="+", type=_seed, default=[0, 1, 2], metavar="SEED", help="default: 0 1 2")
    add("-f", "--folder", type=Path, default=Path("logs/scores"), help="for the results (default: logs/scores)")
    add(
        "--run",
        dest="sides",
        choices=("both", "pearl_zoo", "sb3", "none"),
        default="both",
        help="whose missing runs to do; the report has all finished ones (default: both)",
    )
    add("--jobs", type=positive_count, default=1, help="runs at a time, a core each (default: 1)")
    add("--rl-zoo", type=Path, metavar="FOLDER", help="the RL Zoo's YAML files (default: an installed rl_zoo3's)")
    add("--eval-episodes", type=positive_count, default=10, help="for each checkpoint (default: 10)")
    add("--pass-mark", type=finite_number, metavar="RETURN", help="the return that counts as solved")
    add("--scale", type=positive_number, default=1.0, help="multiplies every budget")


def run(args: argparse.Namespace) -> None:
    if args.kind == "speed":
        _run_speed(args)
    else:
        _run_scores(args)


def _run_speed(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments.benchmarks.machine import describe_machine
    from pearl_zoo.experiments.benchmarks.speed.comparison import compare, installed_rivals, obstacle, report

    names = args.workloads or [
        name for name, job in WORKLOADS.items() if (job.device, job.precision) == ("cpu", "float32")
    ]
    obstacles = {name: missing for name in names if (missing := obstacle(name))}
    if obstacles and (args.workloads or not set(names) - set(obstacles)):
        raise MissingExtraError(next(iter(obstacles.values())))
    comparisons = []
    for name in names:
        _say(obstacles.get(name, f"Timing {name}: {WORKLOADS[name].description}"))
        if name not in obstacles:
            for peer in sorted(set(WORKLOADS[name].rivals) - set(installed_rivals(name))):
                _say(f"  Leaving out {peer}. {install_hint(PEERS[peer][1])}")
            comparisons.append(compare(name, args.repeats, args.scale, args.without))
    machine = describe_machine()
    if args.json:
        results = [{**dataclasses.asdict(each), "ratios": each.ratios, "gains": each.gains} for each in comparisons]
        print(json.dumps({"machine": machine, "scale": args.scale, "results": results}, indent=2))
    else:
        print(report(comparisons))
        print(f"Medians of {args.repeats}.")
        print(", ".join(f"{key} {value}" for key, value in machine.items()))


def _run_scores(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments.benchmarks.scores import rl_zoo
    from pearl_zoo.experiments.benchmarks.scores.plan import BenchmarkPlan, choose_pairs, choose_thresholds, run_missing
    from pearl_zoo.experiments.benchmarks.scores.report import write_report
    from pearl_zoo.experiments.benchmarks.scores.results import SB3, stored_record

    folder, zoo_folder = args.folder.expanduser(), rl_zoo.find_folder(args.rl_zoo)
    pairs = choose_pairs(args.algos, args.envs)
    thresholds = choose_thresholds([env for _, env in pairs], args.pass_mark)
    if args.sides in ("both", SB3) and any(algo in rl_zoo.ALGORITHMS for algo, _ in pairs):
        alone = "To do without SB3, add --run pearl_zoo."
        if importlib.util.find_spec("stable_baselines3") is None:
            raise MissingExtraError(f"This needs stable_baselines3. {install_hint('benchmark')} {alone}")
        if zoo_folder is None:
            raise NotFoundError(f"SB3's tuned settings are in the RL Baselines3 Zoo. {rl_zoo.HOW_TO_GET_IT} {alone}")
    specs = BenchmarkPlan(pairs, args.seeds, args.scale, args.eval_episodes, folder, zoo_folder).specs()

    asked = [spec for spec in specs if args.sides in ("both", spec.library)]
    failed = run_missing(asked, folder, args.jobs, _say) if asked else []
    records = [record for spec in specs if (record := stored_record(folder, spec))]
    if records:
        print(write_report(folder, records, thresholds))
        _say(f"Wrote the tables and curves of {len(records)} of {len(specs)} runs into {folder}.")
    if failed:
        raise PearlError(f"These runs failed, and the same command tries them again: {'; '.join(failed)}.")
    if not records:
        raise NotFoundError(f"{folder} has no results for this selection and these settings. Leave --run out.")


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _seed(text: str) -> int:
    if not 0 <= int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 0 to 2**31 - 1")
    return int(text)
