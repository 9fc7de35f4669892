"""Check an environment for common problems before you train on it."""

import argparse

from pearl_zoo.cli.arguments import add_env_arguments, positive_count, read_env_arguments, seed
from pearl_zoo.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_env_arguments(parser)
    parser.add_argument(
        "-n",
        "--n-timesteps",
        type=positive_count,
        default=5000,
        help="the number of random steps to take; the check stops earlier after ten seconds (default: 5000)",
    )
    parser.add_argument(
        "--seed", type=seed, default=0, help="the seed for the random steps, or -1 for a random seed (default: 0)"
    )
    parser.add_argument(
        "--select-from",
        nargs="?",
        const=True,
        metavar="KEY",
        help="the key of the set whose items the action chooses from, or no key if the whole observation is that set",
    )


def run(args: argparse.Namespace) -> None:
    if args.env is None:
        raise UsageError("--env is missing. Name the environment, as in `pearl-zoo check --env CartPole-v1`.")
    env_kwargs = read_env_arguments(args)
    from pearl_zoo.envs.recipe import Recipe
    from pearl_zoo.experiments.env_check import check

    print(*check(Recipe(args.env, env_kwargs), args.n_timesteps, args.seed, args.select_from), sep="\n")
