"""What counts as solving each environment, and an agent's score against that."""

import contextlib
from typing import Any

import numpy as np

from pearl_zoo.evaluation import Evaluator
from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.config.yaml_files import read_yaml
from pearl_zoo.experiments.pretrained import Goal
from pearl_zoo.experiments.seeds import FIRST_SCORING_EPISODE


def read_goals() -> dict[tuple[str, str], Goal]:
    """Return the goal of each algorithm and environment in the zoo."""
    table = read_yaml(package_data.goals_file())
    algos = {env: row.pop("algos") for env, row in table.items()}
    own = {env: {algo: {"mark": mark} for algo, mark in row.pop("marks", {}).items()} for env, row in table.items()}
    return {(algo, env): Goal(**row | own[env].get(algo, {})) for env, row in table.items() for algo in algos[env]}


PASS_MARKS: dict[str, float] = {env: goal.mark for (_, env), goal in read_goals().items() if goal.measure == "return"}


def measure(model: Any, goal: Goal) -> tuple[float, np.ndarray]:
    """Return the agent's score in the goal's measure, and the return of each scoring episode."""
    if goal.measure in ("wins", "unbeaten"):
        returns = _returns_against_random(model, goal.episodes)
        return float((returns > 0 if goal.measure == "wins" else returns >= 0).mean(1).min()), returns.ravel()
    with contextlib.closing(Evaluator(model, model.recipe.id, goal.episodes)) as evaluator:
        episodes = evaluator.play(goal.episodes, FIRST_SCORING_EPISODE, deterministic=True)
    returns = np.array([episode.reward for episode in episodes])
    scores = {"return": returns, "successes": np.array([bool(episode.success) for episode in episodes])}
    return float(scores[goal.measure].mean()), returns


def _returns_against_random(team: Any, games: int) -> np.ndarray:
    """Return `[seats, games]`. An illegal move is a loss."""
    (seats,) = team.agents_by_policy.values()
    options = {"n_eval_episodes": games, "seed": FIRST_SCORING_EPISODE}
    return np.array([team.agent_returns(random_agents=set(seats) - {seat}, **options)[seat] for seat in seats])
