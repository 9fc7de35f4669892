"""Score a trained agent on fresh episodes."""

import argparse
import contextlib
import json
import sys
import warnings
from statistics import fmean, pstdev
from typing import TYPE_CHECKING

from pearl_zoo.cli.arguments import add_model_arguments, add_play_arguments, load_model, positive_count
from pearl_zoo.errors import UsageError
from pearl_zoo.utils.text import score_text

if TYPE_CHECKING:
    from pearl_zoo.agent import Agent


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_play_arguments(parser)
    parser.add_argument(
        "--n-episodes", "--eval-episodes", type=positive_count, default=20, help="episodes to play (default: 20)"
    )
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def run(args: argparse.Namespace) -> None:
    # With --json, whatever an environment prints must not get into the output.
    with contextlib.redirect_stdout(sys.stderr if args.json else sys.stdout):
        model = load_to_play(args, "Scoring")

        from pearl_zoo.experiments import playback

        returns, lengths = playback.score(model, args.n_episodes, args.seed, not args.stochastic)
    if args.json:
        summary = {"mean_reward": fmean(returns), "std_reward": pstdev(returns), "episodes": len(returns)}
        print(json.dumps({**summary, "rewards": returns, "lengths": lengths}))
    else:
        print(describe_returns(returns))


def load_to_play(args: argparse.Namespace, verb: str) -> "Agent":
    """Load the agent that the flags choose, and say what will be played."""
    from pearl_zoo.sb3.files.statistics import MissingStatisticsWarning

    try:
        with warnings.catch_warnings(action="error", category=MissingStatisticsWarning):
            model, origin = load_model(args)
    except MissingStatisticsWarning as warning:  # a command has no VecNormalize of its own
        raise UsageError(f"{warning} A command needs that file beside the zip, as <name>_vecnormalize.pkl.") from None

    from pearl_zoo.experiments import playback

    print(f"{verb} {origin}")
    if note := playback.replace_retired_env(model):
        print(note)
    return model


def describe_returns(returns: list[float]) -> str:
    return f"Mean return {score_text(fmean(returns), pstdev(returns))} over {len(returns)} episode(s)"
