"""Record the episodes of a trained agent or of a hand-written rule as a dataset for offline learning."""

import argparse

from pearl_zoo.cli.arguments import (
    add_model_arguments,
    add_play_arguments,
    fraction,
    positive_count,
    read_env_arguments,
)
from pearl_zoo.cli.evaluate import describe_returns, load_to_play
from pearl_zoo.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_model_arguments(parser)
    add(
        "--baseline",
        metavar="POLICY",
        help="record this policy on --env instead of an agent: random, or a function written as module:function",
    )
    add_play_arguments(parser)
    parser.set_defaults(simulations=None)  # only agents for games can search, and those cannot be recorded
    add("-o", "--output", required=True, help="the .npz file to write")
    add(
        "-n",
        "--n-timesteps",
        type=positive_count,
        default=50_000,
        help="the number of steps to record; the last episode is completed (default: 50,000)",
    )
    add(
        "--epsilon",
        type=fraction,
        default=0.0,
        help="the probability of replacing each action by a uniformly random one (default: 0)",
    )


def run(args: argparse.Namespace) -> None:
    if args.baseline is not None and (args.model or args.algo):
        raise UsageError("--baseline is recorded instead of an agent. Remove either it or --model and --algo.")
    import numpy as np

    from pearl_zoo.experiments.baselines import import_policy
    from pearl_zoo.experiments.recording import record_dataset

    options = {"deterministic": not args.stochastic, "epsilon": args.epsilon, "seed": args.seed}
    if args.baseline is None:
        policy = load_to_play(args, "Recording")
    else:
        options |= {"env": args.env, "env_kwargs": read_env_arguments(args)}
        policy = import_policy(args.baseline)
    data = record_dataset(policy, args.n_timesteps, args.output, **options)
    starts = np.flatnonzero(np.append(True, (data["terminated"] | data["truncated"])[:-1]))
    print(describe_returns(np.add.reduceat(data["rewards"], starts).tolist()))
    print(f"Wrote {len(data['rewards']):,} steps to {args.output}")
