"""Plays a round-robin tournament of a two-player game, and rates the players."""

import contextlib
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pearl_zoo.agent import Agent
from pearl_zoo.envs.compiled.interface import Simulator
from pearl_zoo.envs.episodes import EpisodeLimit
from pearl_zoo.errors import PearlError, UsageError, warn
from pearl_zoo.evaluation import episode_seeds
from pearl_zoo.experiments.config.dotted_names import import_name, is_function_name
from pearl_zoo.experiments.tables import Table
from pearl_zoo.games.elo import fit_ratings
from pearl_zoo.games.players import BUILT_IN, is_built_in
from pearl_zoo.multiagent.matches import LineUp, Matches, points_of, scripted_line_up, trained_line_up
from pearl_zoo.multiagent.scripted import distinct_names, is_scripted, name_of
from pearl_zoo.multiagent.settings import TeamSettings
from pearl_zoo.multiagent.source import GameSource, TeamRecipe, games_of

_MAX_SIDE_BY_SIDE, _MAX_COMPILED_SIDE_BY_SIDE = 32, 512
_Z_95 = 1.96


@dataclass(frozen=True)
class Tournament:
    """The result of `arena`. Print it to see the ratings and the win table.

    - `players`: The names of the players.
    - `sides`: The names of the game's two agents.
    - `counts`: `counts[i, j]` has the wins, draws and losses of player `i` on the first side against player `j`.
    """

    players: list[str]
    sides: list[Any]
    counts: np.ndarray

    @property
    def ratings(self) -> dict[str, float]:
        """Each player's Elo rating. Their mean is 0."""
        return dict(zip(self.players, self._fit[0].tolist(), strict=True))

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% confidence interval of each rating."""
        low, high = ((self._fit[0] + sign * _Z_95 * self._fit[1]).tolist() for sign in (-1, 1))
        return dict(zip(self.players, zip(low, high, strict=True), strict=True))

    @property
    def _both_sides(self) -> np.ndarray:
        return self.counts + self.counts.transpose(1, 0, 2)[..., ::-1]

    @cached_property
    def _fit(self) -> tuple[np.ndarray, np.ndarray]:
        return fit_ratings(self._both_sides @ [1, 0.5, 0])

    def __str__(self) -> str:
        order, totals = np.argsort(-self._fit[0], kind="stable").tolist(), self._both_sides.sum(1)
        ratings, games = [], []
        for rank, at in enumerate(order, 1):
            name, shares = self.players[at], (f"{share:.0%}" for share in totals[at] / totals[at].sum())
            interval = " to ".join(str(round(end)) for end in self.intervals[name])
            ratings.append([rank, name, round(self.ratings[name]), interval, *shares])
            games.append([rank, name, *("-".join(map(str, self.counts[at, other])) * (other != at) for other in order)])
        return "\n".join(
            [
                Table(["", "Player", "Elo", "95% interval", "Won", "Drawn", "Lost"], ratings, 2).text(),
                "",
                f"Wins-draws-losses of each row (as {self.sides[0]}) against each column (as {self.sides[1]}):",
                Table(["", "Player", *(f"v. {rank}" for rank in range(1, len(order) + 1))], games, 2).text(),
            ]
        )


def arena(
    players: Sequence[Any] | Mapping[str, Any],
    env: Any = None,
    n_games: int = 100,
    opening_moves: int = 2,
    deterministic: bool = True,
    seed: int | None = 0,
    env_kwargs: dict[str, Any] | None = None,
) -> Tournament:
    """Let each pair of players play a two-player game from both sides, and return the results with Elo ratings.

    - `players`: A list of players, or a dict that also names them. A player is an agent, the path of a model file, a
      function from an observation to an action, "module:function", "random", "lookahead", "minimax" or "minimax:DEPTH".
    - `env`: The game, in any form that `MultiAgent` accepts. The default is the game of the first agent.
    - `n_games`: The number of games that each pair plays from each side.
    - `opening_moves`: The number of random moves that start each game. All pairs get the same openings.
    - `deterministic`: Whether agents use deterministic actions instead of sampling them.
    - `seed`: The seed of the first game. Game `i` uses `seed + i`.
    - `env_kwargs`: Keyword arguments for the game's constructor, if `env` is an id or omitted.
    """
    given = list(players.values()) if isinstance(players, Mapping) else players
    if not isinstance(given, list | tuple) or len(given) < 2:
        raise UsageError('The arena needs a list of at least two players, as in [model, "lookahead"].')
    if not isinstance(opening_moves, int | np.integer) or opening_moves < 0:
        raise UsageError(f"opening_moves must be an integer of at least 0, not {opening_moves!r}.")
    names = list(map(str, players)) if isinstance(players, Mapping) else distinct_names(map(_name, given))
    entrants, seeds = list(map(_entrant, given)), episode_seeds(n_games, seed)
    counts = np.zeros((len(names), len(names), 3), int)
    with open_matches(entrants, env, env_kwargs, n_games) as matches:
        matches, agents = (
            replace(matches, deterministic=deterministic, opening_moves=opening_moves),
            matches.layout.agents,
        )
        if len(agents) != 2:
            raise UsageError(f"The arena needs a game for two players, but {matches.envs.name} has {len(agents)}.")
        line_ups = [line_up_of(name, entrant, matches) for name, entrant in zip(names, entrants, strict=True)]
        repeats = []
        for first, second in itertools.permutations(range(len(names)), 2):
            games = matches.play([[line_ups[first][0], line_ups[second][1]]] * n_games, seeds)
            outcomes = [round(2 - 2 * points_of(game.agent_returns, 0)) for game in games]
            counts[first, second] = np.bincount(outcomes, minlength=3)
            repeats.append(len({(*game.agent_returns, game.length) for game in games}) == 1)
    if n_games >= 10 and not opening_moves and all(repeats) and not any(map(is_built_in, entrants)):
        message = "Each pair's games all had the same length and result. If they are one game repeated, the intervals "
        warn(f"{message}are too narrow. Raise opening_moves to vary them.")
    return Tournament(names, agents, counts)


@contextlib.contextmanager
def open_matches(
    players: Sequence[Any], env: Any, env_kwargs: dict[str, Any] | None, n_games: int
) -> Iterator[Matches]:
    """Create the games. An id gets the wrappers and the time limit with which the first agent was trained."""
    first: Any = next((player for player in players if isinstance(player, Agent) and player.recipe is not None), None)
    if env is None and first is None:
        raise UsageError("No player is an agent that knows its game. Name the game with `env` (--env).")
    if env is None or isinstance(env, str):
        recipe = TeamRecipe(str(env)) if first is None else first.env_source.evaluation_recipe(env or first.recipe.id)
        env = TeamRecipe(
            recipe.id, recipe.kwargs | (env_kwargs or {}), recipe.wrappers, recipe.frame_stack, recipe.trusted
        )
        is_compiled, are_alike = env.simulator() is not None, env.forgets_episodes
    elif env_kwargs:
        raise UsageError("env_kwargs applies only when `env` is an id. Configure the environment yourself.")
    else:
        is_compiled = are_alike = isinstance(env, Simulator)
    n_envs = min(n_games, _MAX_COMPILED_SIDE_BY_SIDE if is_compiled else _MAX_SIDE_BY_SIDE if are_alike else 1)
    limit = None if first is None else first.settings.max_episode_steps
    envs = GameSource(env, TeamSettings.parse({"n_envs": n_envs, "max_episode_steps": limit})).require()
    with contextlib.closing(envs) if isinstance(env, TeamRecipe) else contextlib.nullcontext():
        yield Matches(envs, games_of(envs).layout, limit=EpisodeLimit(limit))


def line_up_of(name: str, player: Any, matches: Matches) -> LineUp:
    try:
        return (trained_line_up if isinstance(player, Agent) else scripted_line_up)(player, matches.layout)
    except PearlError as error:
        raise type(error)(f"{name} cannot play {matches.envs.name}. {error}") from None


def _entrant(player: Any) -> Any:
    if is_function_name(player):
        player = import_name(player, "A player")
    if isinstance(player, Agent) or is_scripted(player):
        return player
    if isinstance(player, str | os.PathLike):
        return Agent.load(player)
    raise UsageError(
        f"{player!r:.80} is not a player. Pass an agent, the path of a model file, a function, {BUILT_IN}."
    )


def _name(player: Any) -> str:
    if isinstance(player, Agent):
        return f"{getattr(player, 'algorithm', type(player)).__name__} at step {player.num_timesteps:,}"
    return os.fspath(player) if isinstance(player, str | os.PathLike) else name_of(player)
