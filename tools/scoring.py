"""Helpers for rebuild_zoo.py and the score_* scripts: scoring an agent, and caching the records of finished runs."""

import argparse
import contextlib
import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from pearl_zoo import Agent, arena
from pearl_zoo.evaluation import Evaluator
from pearl_zoo.experiments.config.run_config import RunConfig
from pearl_zoo.experiments.pretrained import Goal
from pearl_zoo.experiments.records import RunRecord
from pearl_zoo.experiments.runs.timed_runs import timed_run
from pearl_zoo.experiments.seeds import FIRST_SCORING_EPISODE
from pearl_zoo.experiments.tables import Table
from pearl_zoo.utils.files import safe_name, write_file

Rows = Iterable[Iterable[str]]  # the first row is the header


def measure(model: Agent, goal: Goal) -> tuple[float, np.ndarray]:
    """Return the agent's score in the goal's measure, and the return of each scoring episode."""
    if goal.opponent is not None:
        returns = _results_against(model, goal.opponent, goal.episodes)
        return float((returns > 0 if goal.measure == "wins" else returns >= 0).mean(1).min()), returns.ravel()
    with contextlib.closing(Evaluator(model, model.recipe.id, goal.episodes)) as evaluator:
        episodes = evaluator.play(goal.episodes, FIRST_SCORING_EPISODE, deterministic=True)
    returns = np.array([episode.reward for episode in episodes])
    scores = {"return": returns, "successes": np.array([bool(episode.success) for episode in episodes])}
    return float(scores[goal.measure].mean()), returns


def _results_against(model: Agent, opponent: str, games: int) -> np.ndarray:
    """Return 1, 0 or -1 for each win, draw or loss, with the shape `[sides, games]`. The openings are not random."""
    counts = arena([model, opponent], n_games=games, opening_moves=0, seed=FIRST_SCORING_EPISODE).counts
    return np.array([np.repeat([1, 0, -1], counts[0, 1]), np.repeat([-1, 0, 1], counts[1, 0])])


def scored(model: Agent, run: RunRecord, goal: Goal) -> RunRecord:
    """Return the run's record with the scores of its model."""
    score, returns = measure(model, goal)
    return replace(run, score=score, mean_reward=float(returns.mean()), std_reward=float(returns.std()))


def train_and_score(config: RunConfig, episodes: int) -> RunRecord:
    """Train, and score the best model by its mean return."""
    return scored(*timed_run(config), Goal(0, episodes=episodes))


def cached(folder: Path, function: Callable[..., RunRecord], *arguments: object) -> RunRecord:
    """Return `function(*arguments)`, reading the result from `folder` if an earlier call has stored it there."""
    file = folder / f"{safe_name('_'.join(map(str, [function.__name__, *arguments])))}.json"
    if not file.is_file():
        write_file(file, json.dumps(function(*arguments).summary()) + "\n")
        print(f"Wrote {file}", file=sys.stderr)
    return RunRecord.from_summary(json.loads(file.read_text("utf-8")))


def argument_parser(description: str | None, name: str) -> argparse.ArgumentParser:
    epilog = "Finished runs are saved in the folder, so you can stop the command and continue later."
    parser = argparse.ArgumentParser(description=description, epilog=epilog)
    parser.add_argument(
        "-f", "--folder", type=Path, default=Path("logs", name), help="folder for finished runs (default: %(default)s)"
    )
    return parser


def print_table(table: Rows, text_columns: int | None = None) -> None:
    header, *rows = table
    print(Table(header, rows, text_columns).markdown())


def print_chosen_table(tables: dict[str, Callable[[Path], Rows]], description: str | None, name: str) -> None:
    """Measure and print the table that the command line names, with one thread."""
    parser = argument_parser(description, name)
    parser.add_argument("table", choices=tables)
    args = parser.parse_args()
    torch.set_num_threads(1)
    print_table(tables[args.table](args.folder))
