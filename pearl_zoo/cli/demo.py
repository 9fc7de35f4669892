"""Train one agent on a small task for a minute at most, and check that it has learned."""

import argparse
import sys
from pathlib import Path

from pearl_zoo.cli.arguments import seed
from pearl_zoo.experiments.demos import DEMOS
from pearl_zoo.experiments.runs.folders import DEFAULT_LOG_FOLDER


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent", required=True, choices=DEMOS, metavar="NAME", help=f"one of {', '.join(DEMOS)}")
    parser.add_argument("--seed", type=seed, default=0, help="-1 for a random one (default: 0)")
    parser.add_argument(
        "-f",
        "--log-folder",
        default=Path(DEFAULT_LOG_FOLDER, "demo"),
        help="the folder of the runs (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments import playback
    from pearl_zoo.experiments.config.run_config import resolve_config
    from pearl_zoo.experiments.runs.training import start_run

    demo = DEMOS[args.agent]
    config = resolve_config(demo.algo, demo.env, overrides={**demo.overrides, "seed": args.seed})
    best = start_run(config, args.log_folder)
    returns, _ = playback.score(best, config.options.final_episodes, seed=0, deterministic=True)
    mean = sum(returns) / len(returns)
    outcome = f"it reached a mean return of {mean:.4g} on {demo.env}, and the goal is {demo.goal:g}."
    if not mean >= demo.goal:
        sys.exit(f"{args.agent} did not learn: {outcome}")
    print(f"{args.agent} learned: {outcome}")
