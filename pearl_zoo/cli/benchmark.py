"""Compare the speed and scores of pearl_zoo with those of Stable-Baselines3 and other libraries."""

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
    summary = "Time pearl_zoo and other libraries on the same workloads, alternately and in fresh processes."
    width = max(map(len, WORKLOADS))
    speed = kinds.add_parser(
        "speed",
        help=summary,
        description=summary,
        epilog="workloads:\n" + "\n".join(f"  {name:{width}}  {job.description}" for name, job in WORKLOADS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = speed.add_argument
    add(
        "--workloads",
        nargs="+",
        choices=WORKLOADS,
        metavar="NAME",
        help="the workloads to time (default: every float32 CPU workload whose packages are installed)",
    )
    add(
        "--without",
        nargs="+",
        choices=PEERS,
        default=[],
        metavar="PEER",
        help="libraries to leave out of the comparison",
    )
    add("--repeats", type=positive_count, default=3, help="number of timed runs for each library (default: 3)")
    add(
        "--scale",
        type=positive_number,
        default=1.0,
        help="factor by which to multiply the number of timed steps (default: 1)",
    )
    add("--json", action="store_true", help="print every individual timing as JSON instead of the table of medians")

    summary = "Train with pearl_zoo and SB3, each with its tuned settings, and compare scores and training times."
    scores = kinds.add_parser(
        "scores",
        help=summary,
        description=summary,
        epilog="Without --algos and --envs, the benchmark runs seven pairs of an algorithm and an environment, which "
        "takes hours. Finished runs are saved, so you can stop the command and continue later.",
        allow_abbrev=False,
    )
    add = scores.add_argument
    add(
        "--algos", nargs="+", metavar="ALGO", help="algorithms, each run on every environment whose actions it supports"
    )
    add("--envs", nargs="+", metavar="ENV", help="Gymnasium ids of the environments")
    add("--seeds", nargs="+", type=_seed, default=[0, 1, 2], metavar="SEED", help="seeds to run (default: 0 1 2)")
    add("-f", "--folder", type=Path, default=Path("logs/scores"), help="folder for the results (default: logs/scores)")
    add(
        "--run",
        dest="sides",
        choices=("both", "pearl_zoo", "sb3", "none"),
        default="both",
        help="the library whose missing runs are trained; the report includes every finished run (default: both)",
    )
    add(
        "--jobs",
        type=positive_count,
        default=1,
        help="number of parallel runs, each of which needs a core (default: 1)",
    )
    add(
        "--rl-zoo",
        type=Path,
        metavar="FOLDER",
        help="folder with the RL Baselines3 Zoo's YAML files (default: that of the installed rl_zoo3 package)",
    )
    add(
        "--eval-episodes",
        type=positive_count,
        default=10,
        help="number of evaluation episodes for each checkpoint (default: 10)",
    )
    add(
        "--pass-mark",
        type=finite_number,
        metavar="RETURN",
        help="reward threshold: the mean return at which the task counts as solved",
    )
    add(
        "--scale",
        type=positive_number,
        default=1.0,
        help="factor by which to multiply the number of training steps of every run (default: 1)",
    )


def run(args: argparse.Namespace) -> None:
    if args.kind == "speed":
        _run_speed(args)
    else:
        _run_scores(args)


def _run_speed(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments.benchmarks.machine import describe_machine
    from pearl_zoo.experiments.benchmarks.speed.comparison import (
        compare,
        installed_baselines,
        missing_requirement,
        report,
    )

    names = args.workloads or [
        name for name, job in WORKLOADS.items() if (job.device, job.precision) == ("cpu", "float32")
    ]
    missing = {name: message for name in names if (message := missing_requirement(name))}
    if missing and (args.workloads or not set(names) - set(missing)):
        raise MissingExtraError(next(iter(missing.values())))
    comparisons = []
    for name in names:
        _say(missing.get(name, f"Timing {name}: {WORKLOADS[name].description}"))
        if name not in missing:
            for peer in sorted(set(WORKLOADS[name].baselines) - set(installed_baselines(name))):
                _say(f"  Skipping {peer}, which is not installed. {install_hint(PEERS[peer][1])}")
            comparisons.append(compare(name, args.repeats, args.scale, args.without))
    machine = describe_machine()
    if args.json:
        results = [{**dataclasses.asdict(each), "ratios": each.ratios, "gains": each.gains} for each in comparisons]
        print(json.dumps({"machine": machine, "scale": args.scale, "results": results}, indent=2))
    else:
        print(report(comparisons))
        print(f"Each value is the median of {args.repeats} run(s).")
        print("Speed-up is the speed of pearl_zoo divided by that of the library in the row.")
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
        alone = "To run the benchmark without SB3, add --run pearl_zoo."
        if importlib.util.find_spec("stable_baselines3") is None:
            raise MissingExtraError(f"The score benchmark needs stable_baselines3. {install_hint('benchmark')} {alone}")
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
        raise PearlError(f"These runs failed: {'; '.join(failed)}. Run the same command to try them again.")
    if not records:
        raise NotFoundError(f"{folder} has no results for this selection and these settings. Omit --run to train them.")


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _seed(text: str) -> int:
    if not 0 <= int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text} is not an integer from 0 to 2**31 - 1")
    return int(text)
