"""`pearl-zoo benchmark scores`."""

import argparse
import importlib.util
import sys
from pathlib import Path

from pearl_zoo.cli.arguments import finite_number, positive_count, positive_number
from pearl_zoo.errors import MissingExtraError, NotFoundError, PearlError, install_hint


def add_parser(kinds: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "Train both libraries with their tuned settings, and compare scores and the time to solve a task."
    parser = kinds.add_parser(
        "scores",
        help=summary,
        description=summary,
        epilog="Without --algos and --envs it runs seven pairs, which takes hours. Finished runs are kept.",
        allow_abbrev=False,
    )
    parser.set_defaults(run_benchmark=_run_scores)
    parser.add_argument("--algos", nargs="+", metavar="ALGO", help="each runs on every environment that it fits")
    parser.add_argument("--envs", nargs="+", metavar="ENV", help="Gymnasium ids")
    parser.add_argument("--seeds", nargs="+", type=_seed, default=[0, 1, 2], metavar="SEED", help="default: 0 1 2")
    parser.add_argument(
        "-f", "--folder", type=Path, default=Path("logs/scores"), help="for the results (default: logs/scores)"
    )
    parser.add_argument(
        "--run",
        dest="sides",
        choices=("both", "pearl_zoo", "sb3", "none"),
        default="both",
        help="whose missing runs to do; the report has all finished ones (default: both)",
    )
    parser.add_argument("--jobs", type=positive_count, default=1, help="runs at a time, a core each (default: 1)")
    parser.add_argument(
        "--rl-zoo", type=Path, metavar="FOLDER", help="the RL Zoo's YAML files (default: an installed rl_zoo3's)"
    )
    parser.add_argument("--eval-episodes", type=positive_count, default=10, help="for each checkpoint (default: 10)")
    parser.add_argument("--pass-mark", type=finite_number, metavar="RETURN", help="the return that counts as solved")
    parser.add_argument("--scale", type=positive_number, default=1.0, help="multiplies every budget")


def _seed(text: str) -> int:
    if not 0 <= int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from 0 to 2**31 - 1")
    return int(text)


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
