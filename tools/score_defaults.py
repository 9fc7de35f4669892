"""Score the `default` settings on environments that they were not tuned on, for docs/defaults.md."""

import argparse
import math
from statistics import fmean

import gymnasium as gym
import numpy as np
from badly_scaled import PROBLEMS
from scoring import Rows, argument_parser, cached, print_table, train_and_score

from pearl_zoo import evaluate_policy
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.experiments.config.entries import read_entry
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.seeds import FIRST_CONFIRMATION_SEED, FIRST_SCORING_EPISODE

ENVS = [*PROBLEMS, "InvertedPendulum-v5", "Acrobot-v1"]
ALGORITHMS = ["ppo", "a2c", "dqn", "dynaq", "sac", "td3", "ddpg", "es", "adames", "ga", "cemrl"]
EPISODES, LEVELS, CONSTANTS = 50, 11, 51


class Constant:
    def __init__(self, action: np.ndarray) -> None:
        self._action = action

    def predict(self, observation: np.ndarray, **keywords: object) -> tuple[np.ndarray, None]:
        return self._action[None], None


def best_constant(env_id: str) -> RunRecord:
    """Score the best constant action. It is chosen on the scoring episodes, so its score is biased upwards."""
    space = gym.make(env_id).action_space
    actions = (
        np.arange(space.n) if isinstance(space, gym.spaces.Discrete) else np.linspace(space.low, space.high, CONSTANTS)
    )
    scores = [evaluate_policy(Constant(action), env_id, EPISODES, seed=FIRST_SCORING_EPISODE)[0] for action in actions]
    return RunRecord(score=max(scores))


def score(algo: str, env_id: str, steps: int, seed: int) -> RunRecord:
    entry = {**read_entry(algo, "default")[1], "algo": algo, "n_timesteps": steps}
    if not isinstance(gym.make(env_id).action_space, algorithm_class(algo).action_spaces):
        if env_id not in PROBLEMS:
            return RunRecord()
        entry["env_kwargs"] = {"levels": LEVELS}
    return train_and_score(RunConfig.of_entry(env_id, entry, seed), EPISODES)


def shown(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 10 else f"{number:.3f}"


def cell(runs: list[RunRecord]) -> str:
    scores = [run.score for run in runs]
    return "" if math.isnan(scores[0]) else shown(fmean(scores)) + f" ({shown(min(scores))})" * (len(scores) > 1)


def rows(args: argparse.Namespace) -> Rows:
    yield "", "Steps", "Seeds", *(env.rpartition("/")[2] for env in args.envs)
    constants = [cell([cached(args.folder, best_constant, env)]) for env in args.envs]
    yield "The best constant action", "", "", *constants
    seeds = range(FIRST_CONFIRMATION_SEED, FIRST_CONFIRMATION_SEED + args.seeds)
    for algo in args.algos:
        steps = args.n_timesteps or read_entry(algo, "default")[1]["n_timesteps"]
        cells = [cell([cached(args.folder, score, algo, env, steps, seed) for seed in seeds]) for env in args.envs]
        yield algorithm_class(algo).__name__, f"{steps:,}", str(args.seeds), *cells


def main() -> None:
    parser = argument_parser(__doc__, "defaults")
    parser.add_argument("--algos", nargs="+", default=ALGORITHMS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("-n", "--n-timesteps", type=int, help="training steps, instead of each algorithm's default")
    parser.add_argument("--envs", nargs="+", default=ENVS)
    print_table(rows(parser.parse_args()), text_columns=1)


if __name__ == "__main__":
    main()
