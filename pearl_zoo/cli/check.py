"""Try an environment before training on it, and say what would go wrong."""

import argparse
from statistics import fmean, pstdev

from pearl_zoo.cli.arguments import add_env_arguments, positive_count, seed
from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.config.gym_packages import import_packages
from pearl_zoo.experiments.config.literals import parse_pairs
from pearl_zoo.utils.text import score_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_env_arguments(parser)
    parser.add_argument(
        "-n", "--n-timesteps", type=positive_count, default=5000, help="random steps, for ten seconds at most"
    )
    parser.add_argument("--seed", type=seed, default=0, help="seeds those steps; -1 for random (default: 0)")


def run(args: argparse.Namespace) -> None:
    if args.env is None:
        raise UsageError("Name the environment, as in `pearl-zoo check --env CartPole-v1`.")
    env_kwargs = parse_pairs(args.env_kwargs)
    from pearl_zoo.envs.recipe import Recipe
    from pearl_zoo.experiments.env_check import check

    import_packages(args.gym_packages or [])
    report = check(Recipe(args.env, env_kwargs), args.n_timesteps, args.seed)
    print(f"{args.env} passes Gymnasium's checker.")
    print(f"Observations: {report.spaces[0]}\nActions: {report.spaces[1]}")
    print(f"Speed: {report.steps / report.seconds:,.0f} steps a second, over {report.steps:,} random steps")
    if returns := report.returns:
        print(f"Random play: return {score_text(fmean(returns), pstdev(returns))} over {len(returns):,} episode(s)")
    for finding in report.findings:
        print(f"- {finding}")
    if any("=True" in finding for finding in report.findings):
        print("`pearl-zoo train` rescales and normalises by itself, unless your own config replaces its settings.")
    elif not report.findings:
        print("Nothing looks wrong.")
