"""Train an agent on a small task, which takes at most a minute, and check that it has learned."""

import argparse
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from pearl_zoo.cli.arguments import seed
from pearl_zoo.experiments.runs.folders import DEFAULT_LOG_FOLDER
from pearl_zoo.experiments.seeds import FIRST_FINAL_EPISODE


@dataclass(frozen=True)
class Demo:
    """A run with the tuned settings plus `overrides`. It succeeds if the mean return reaches `goal`."""

    algo: str
    env: str
    goal: float
    overrides: dict[str, Any] = field(default_factory=dict)


_CARTPOLE, _PENDULUM = ("CartPole-v1", 475), ("Pendulum-v1", -250)
_PARALLEL_DQN = {
    "gym_packages": ["pearl_zoo.zoo.parallel_dqn"],
    "n_timesteps": 120_000,
    "n_envs": 4,
    "eval_freq": 2500,
    "eval_episodes": 20,
    "stop_reward": 500,
    "normalize_observations": True,
}

DEMOS = {
    "a2c": Demo("a2c", *_CARTPOLE),
    "ppo": Demo("ppo", *_CARTPOLE),
    "dqn": Demo("dqn", *_CARTPOLE),
    "dqn-parallel": Demo("dqn-parallel", *_CARTPOLE, _PARALLEL_DQN),
    "ddpg": Demo("ddpg", *_PENDULUM),
    "dynaq": Demo("dynaq", *_CARTPOLE),
    "her": Demo("her", "pearl_zoo/BitFlip-v0", -9),
    "es": Demo("es", "Sphere", -0.01),
    "es-deep": Demo("es", *_CARTPOLE),
    "adames": Demo("adames", "Sphere", -0.01),
    "ga": Demo("ga", "Mastermind", 8),
    "cem-rl": Demo("cemrl", *_PENDULUM),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--agent", required=True, choices=DEMOS, metavar="NAME", help=f"the demo to run: {', '.join(DEMOS)}"
    )
    parser.add_argument(
        "--seed", type=seed, default=0, help="the random seed, or -1 to choose one at random (default: 0)"
    )
    parser.add_argument(
        "-f",
        "--log-folder",
        default=Path(DEFAULT_LOG_FOLDER, "demo"),
        help="the folder that contains the runs (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    from pearl_zoo.experiments.config.run_config import resolve_config
    from pearl_zoo.experiments.runs.run_callback import final_episodes
    from pearl_zoo.experiments.runs.training import start_run

    demo = DEMOS[args.agent]
    config = resolve_config(demo.algo, demo.env, overrides={**demo.overrides, "seed": args.seed})
    best = start_run(config, args.log_folder)
    mean = fmean(episode.reward for episode in final_episodes(best, config, FIRST_FINAL_EPISODE))
    outcome = f"it reached a mean return of {mean:.4g} on {demo.env}, and the goal is {demo.goal:g}."
    if not mean >= demo.goal:
        sys.exit(f"{args.agent} did not learn: {outcome}")
    print(f"{args.agent} learned: {outcome}")
