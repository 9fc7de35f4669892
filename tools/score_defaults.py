"""Scores the `default` entries on environments that they were not tuned on, and prints the table of docs/defaults.md.

Finished runs are kept in the folder, so the same command goes on after a stop.
"""

import argparse
import contextlib
import io
import json
import tempfile
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean

import gymnasium as gym
import numpy as np

from pearl_zoo import evaluate_policy
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.experiments.benchmarks.badly_scaled import PROBLEMS
from pearl_zoo.experiments.config.run_config import RunConfig, read_entry
from pearl_zoo.experiments.runs.training import start_run
from pearl_zoo.experiments.seeds import FIRST_CONFIRMATION_SEED, FIRST_SCORING_EPISODE
from pearl_zoo.utils.files import safe_name, write_file

ENVS = [*PROBLEMS, "InvertedPendulum-v5", "Acrobot-v1"]
ALGORITHMS = ["ppo", "a2c", "dqn", "dynaq", "sac", "td3", "ddpg", "es", "adames", "ga", "cemrl"]
EPISODES, LEVELS, CONSTANTS = 50, 11, 51


class Constant:
    def __init__(self, action: np.ndarray) -> None:
        self._action = action

    def predict(self, observation: np.ndarray, **keywords: object) -> tuple[np.ndarray, None]:
        return self._action[None], None


def best_constant(env_id: str) -> float:
    """It is chosen on the very episodes that score it, which favours it."""
    space = gym.make(env_id).action_space
    actions = (
        np.arange(space.n) if isinstance(space, gym.spaces.Discrete) else np.linspace(space.low, space.high, CONSTANTS)
    )
    return max(evaluate_policy(Constant(action), env_id, EPISODES, seed=FIRST_SCORING_EPISODE)[0] for action in actions)


def score(algo: str, env_id: str, steps: int, seed: int) -> float | None:
    entry = {**read_entry(algo, "default")[1], "algo": algo, "n_timesteps": steps, "save_freq": 0}
    if not isinstance(gym.make(env_id).action_space, algorithm_class(algo).action_spaces):
        if env_id not in PROBLEMS:
            return None
        entry["env_kwargs"] = {"levels": LEVELS}
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        model = start_run(RunConfig.of_entry(env_id, entry, seed), folder)
    return evaluate_policy(model, env_id, EPISODES, seed=FIRST_SCORING_EPISODE)[0]


def kept(folder: Path, measure: object, *arguments: object) -> float | None:
    file = folder / f"{safe_name('_'.join(map(str, arguments)))}.json"
    if not file.is_file():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = measure(*arguments)
        write_file(file, json.dumps({"score": result, "warnings": [str(each.message) for each in caught]}))
    return json.loads(file.read_text())["score"]


def print_chosen_table(
    tables: dict[str, Callable[[Path], Iterable[tuple[str, ...]]]], description: str | None, folder: str
) -> None:
    """Print the table that the command line names, each row as soon as it is measured. The first is the header."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("table", choices=tables)
    parser.add_argument("-f", "--folder", type=Path, default=Path(folder))
    args = parser.parse_args()
    for number, cells in enumerate(tables[args.table](args.folder)):
        print(row(*cells), *[row(*["---"] * len(cells))] * (not number), sep="\n", flush=True)


def shown(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 10 else f"{number:.3f}"


def cell(scores: list[float | None]) -> str:
    return "" if None in scores else shown(fmean(scores)) + f" ({shown(min(scores))})" * (len(scores) > 1)


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--algos", nargs="+", default=ALGORITHMS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("-n", "--n-timesteps", type=int, help="in place of each entry's own budget")
    parser.add_argument("--envs", nargs="+", default=ENVS)
    parser.add_argument("-f", "--folder", type=Path, default=Path("logs/defaults"))
    args = parser.parse_args()
    print(row("", "Steps", "Seeds", *(env.rpartition("/")[2] for env in args.envs)))
    print(row("---", *["--:"] * (2 + len(args.envs))))
    print(row("The best constant action", "", "", *(shown(kept(args.folder, best_constant, env)) for env in args.envs)))
    seeds = range(FIRST_CONFIRMATION_SEED, FIRST_CONFIRMATION_SEED + args.seeds)
    for algo in args.algos:
        steps = args.n_timesteps or read_entry(algo, "default")[1]["n_timesteps"]
        cells = [cell([kept(args.folder, score, algo, env, steps, seed) for seed in seeds]) for env in args.envs]
        print(row(algorithm_class(algo).__name__, f"{steps:,}", str(args.seeds), *cells), flush=True)


if __name__ == "__main__":
    main()
