"""Whole episodes of a team, played side by side, for evaluation and for evolution."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from pearl_zoo.envs.episodes import EpisodeLimit
from pearl_zoo.multiagent.games import Game, Games, View

Key = TypeVar("Key", bound=Hashable)
Actions = dict[Game, dict[Any, Any]]


@dataclass(slots=True)
class Result:
    returns: dict[Any, float]  # of each agent that took part
    length: int

    def mean(self, agents: Iterable[Any]) -> float:
        """Return the mean over those of `agents` that took part."""
        present = [self.returns[agent] for agent in agents if agent in self.returns]
        return sum(present) / len(present) if present else 0.0


def grouped(views: Iterable[View], key: Callable[[View], Key]) -> dict[Key, list[View]]:
    groups: dict[Key, list[View]] = defaultdict(list)
    for view in views:
        groups[key(view)].append(view)
    return groups


def decide(games: Sequence[Game], key: Callable[[View], Key], act: Callable[[Key, list[View]], np.ndarray]) -> Actions:
    """Return the actions of all waiting agents, asking once for each group that shares a key."""
    actions = {game: dict.fromkeys(game.waiting) for game in games}  # in the environment's own order
    for group, views in grouped((view for game in games for view in game.waiting.values()), key).items():
        for view, action in zip(views, act(group, views), strict=True):
            actions[view.game][view.agent] = action
    return actions


def play(
    batch: Games,
    seeds: Sequence[int],
    act: Callable[[int, list[Game]], Actions],
    on_step: Callable[[Actions, list[list[View]]], None],
    limit: EpisodeLimit,
) -> list[Result]:
    """Play an episode for each seed, in waves. `act` gets the running games, and the number of game 0's episode."""
    results = []
    batch.resets += 1
    for first in range(0, len(seeds), batch.n_envs):
        wave = running = batch.first(min(batch.n_envs, len(seeds) - first))
        for game in wave:
            game.reset(int(seeds[first + game.index]))
        while running:
            actions = act(first, running)
            outcomes = batch.step(actions)
            if limit.is_reached(running[0].length, batch.name):
                outcomes = [
                    g.cut_off(views) if g.waiting else views for g, views in zip(running, outcomes, strict=True)
                ]
            on_step(actions, outcomes)
            running = [game for game in running if game.waiting]
        results += [Result(game.returns, game.length) for game in wave]
    return results


def step_locals(actions: Actions, outcomes: list[list[View]]) -> dict[str, Callable[[], Any]]:
    """Return what callbacks see of a step: for each game whether it is over, and the rest by agent."""
    dones = np.array([not game.waiting for game in actions])

    def by_agent(field: str) -> Callable[[], list[dict[Any, Any]]]:
        return lambda: [{view.agent: getattr(view, field) for view in views} for views in outcomes]

    return {
        "dones": lambda: dones,
        "actions": lambda: [game.as_given(chosen) for game, chosen in actions.items()],
        "rewards": by_agent("reward"),
        "infos": by_agent("info"),
        "new_obs": by_agent("observation"),
    }
