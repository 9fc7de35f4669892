"""Train the pretrained agents that are missing or whose entry has changed, and rewrite the table in docs/zoo.md.

Each run is saved as it ends, so the same command goes on after an interruption. To use several cores, start
several processes with different --algo or --env.
"""

import argparse
import sys
from pathlib import Path

import torch

from pearl_zoo.errors import PearlError
from pearl_zoo.experiments import package_data, pretrained
from pearl_zoo.experiments.benchmarks.pretrained.goals import read_goals
from pearl_zoo.experiments.benchmarks.pretrained.results_page import update_page
from pearl_zoo.experiments.benchmarks.pretrained.retraining import rebuild
from pearl_zoo.experiments.runs.interrupts import RunInterrupted

PAGE = Path(__file__).parents[1] / "docs" / "zoo.md"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algo", nargs="+", help="default: all")
    parser.add_argument("--env", nargs="+", help="default: all")
    parser.add_argument("--again", action="store_true", help="also repeat finished runs, on the same seeds")
    parser.add_argument("--table-only", action="store_true", help="train nothing")
    parser.add_argument("--page", type=Path, default=PAGE, help="the page that holds the table")
    args = parser.parse_args(argv)

    goals = read_goals()
    chosen = [(algo, env) for algo, env in goals if algo in (args.algo or [algo]) and env in (args.env or [env])]
    if unmatched := {*(args.algo or ()), *(args.env or ())}.difference(*chosen):
        parser.error(f"{package_data.goals_file()} has no such pair with {', '.join(sorted(unmatched))}")
    try:
        for algo, env in [] if args.table_only else chosen:
            goal = goals[algo, env]
            for run in rebuild(algo, env, goal, again=args.again):
                outcome = (
                    f"{goal.show(run.score)} (threshold {goal.show(goal.mark)}) in {run.cpu_seconds:.0f} CPU seconds"
                )
                print(f"{algo} on {env}, seed {run.seed}: {outcome}", flush=True)
    finally:
        update_page(args.page, goals, pretrained.records())


if __name__ == "__main__":
    torch.set_num_threads(1)  # further threads add CPU time, and change the rounding
    try:
        main()
    except (PearlError, RunInterrupted) as error:
        sys.exit(str(error))
