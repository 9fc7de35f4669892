"""Score a trained agent on fresh episodes."""

import argparse
import contextlib
import json
import sys
from statistics import fmean, pstdev

from pearl_zoo.cli.arguments import add_model_arguments, add_play_arguments, load_model, positive_count
from pearl_zoo.utils.text import score_text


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
        model, origin = load_model(args)

        from pearl_zoo.experiments import playback

        print(f"Scoring {origin}")
        if note := playback.replace_retired_env(model):
            print(note)
        returns, lengths = playback.score(model, args.n_episodes, args.seed, not args.stochastic)
    if args.json:
        summary = {"mean_reward": fmean(returns), "std_reward": pstdev(returns), "episodes": len(returns)}
        print(json.dumps({**summary, "rewards": returns, "lengths": lengths}))
    else:
        print(describe_returns(returns))


def describe_returns(returns: list[float]) -> str:
    return f"Mean return {score_text(fmean(returns), pstdev(returns))} over {len(returns)} episode(s)"
