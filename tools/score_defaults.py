"""Score the `default` settings on tasks outside the zoo, for docs/defaults.md."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import default_tasks  # noqa: F401  (registers the tasks)
import gymnasium as gym
import numpy as np
import torch
from scoring import Rows, argument_parser, cached, print_table, scored

from pearl_zoo import evaluate_policy, record_dataset
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.experiments.config.entries import read_entry
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.pretrained import Goal
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.runs.timed_runs import timed_run
from pearl_zoo.experiments.seeds import FIRST_CONFIRMATION_SEED, FIRST_SCORING_EPISODE

SEEDS, EPISODES, LEVELS, CONSTANTS, LOGGED_STEPS = 3, 100, 11, 51, 20_000
REVISIONS = {"a2c": 2, "es": 1}  # settings that were changed after they had been scored get new seeds
CONTROL = ["Inventory-v0", "Thermostat-v0", "Stage-v0"]
SINGLE_AGENT = [
    *("ppo", "ppo_lstm", "ppo_mask", "a2c", "trpo"),
    *("dqn", "qrdqn", "dynaq", "ddpg", "td3", "sac", "tqc", "crossq"),
    *("es", "adames", "pgpe", "ars", "cmaes", "ga", "mapelites", "cemrl", "erl", "pbt"),
]
OFFLINE = ["iql", "td3bc"]
MEAN_RETURN = Goal(0, episodes=EPISODES)


@dataclass(frozen=True)
class Task:
    algos: list[str]
    goal: Goal = MEAN_RETURN


TASKS = {
    **{env: Task([*SINGLE_AGENT, *(OFFLINE if env == "Inventory-v0" else ())]) for env in CONTROL},
    "Recall-v0": Task(["ppo", "ppo_lstm", "a2c", "dqn", "es", "adames", "pgpe", "ars", "ga"]),
    "Robots-v0": Task(["ppo", "a2c", "dqn", "adames", "qmix", "maddpg"]),
    "Plotter-v0": Task(["her"]),
    "Nim-v0": Task(["alphazero"], Goal(0, "wins", EPISODES, "lookahead")),
}


def entry_for(algo: str, env: str, folder: Path) -> dict[str, Any]:
    """Return the algorithm's default entry, with only the changes without which it could not attempt the task."""
    entry = {**read_entry(algo, "default")[1], "algo": algo}
    if env in CONTROL and not issubclass(gym.spaces.Box, algorithm_class(algo).action_spaces):
        entry["env_kwargs"] = {"levels": LEVELS}
    if env == "Recall-v0" and algo != "ppo_lstm":
        entry["policy_kwargs"] = {**entry.get("policy_kwargs", {}), "memory": "gru"}
    if algo in OFFLINE:
        entry["offline_data"] = str(random_data(env, folder))
    return entry


def random_data(env: str, folder: Path) -> Path:
    if not (path := folder / f"{env}.npz").is_file():
        record_dataset("random", LOGGED_STEPS, path, env=env)
    return path


def best_constant(env: str) -> RunRecord:
    """Score the best constant action. It is chosen on the scoring episodes, so its score is biased upwards."""

    def mean_return(action: np.ndarray) -> float:
        return evaluate_policy(lambda _: action, env, EPISODES, seed=FIRST_SCORING_EPISODE)[0]

    space = gym.make(env).action_space
    return RunRecord(score=max(map(mean_return, np.linspace(space.low, space.high, CONSTANTS))))


def scorer(folder: Path) -> Callable[..., RunRecord]:
    def score(algo: str, env: str, seed: int) -> RunRecord:
        return scored(*timed_run(RunConfig.of_entry(env, entry_for(algo, env, folder), seed)), TASKS[env].goal)

    return score


def shown(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def rows(args: argparse.Namespace) -> Rows:
    score = scorer(args.folder)

    def cell(algo: str, env: str) -> str:
        if algo not in TASKS[env].algos:
            return ""
        first_seed = FIRST_CONFIRMATION_SEED + SEEDS * REVISIONS.get(algo, 0)
        scores = [cached(args.folder, score, algo, env, first_seed + run).score for run in range(SEEDS)]
        return f"{shown(fmean(scores))} ({shown(min(scores))})"

    yield "Algorithm", "Steps", *(env.removesuffix("-v0") for env in args.envs)
    if set(args.envs) <= set(CONTROL):
        yield "Best constant action", "", *(shown(cached(args.folder, best_constant, env).score) for env in args.envs)
    for algo in args.algos or dict.fromkeys(algo for env in args.envs for algo in TASKS[env].algos):
        steps = read_entry(algo, "default")[1]["n_timesteps"]
        yield algorithm_class(algo).__name__, f"{steps:,}", *(cell(algo, env) for env in args.envs)


def main() -> None:
    parser = argument_parser(__doc__, "defaults")
    parser.add_argument("--envs", nargs="+", choices=TASKS, default=CONTROL, help="tasks (default: %(default)s)")
    parser.add_argument("--algos", nargs="+", help="algorithms (default: all that the tasks are for)")
    torch.set_num_threads(1)
    print_table(rows(parser.parse_args()), text_columns=1)


if __name__ == "__main__":
    main()
