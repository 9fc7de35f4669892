"""Where a team's games come from."""

import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium import spaces

from pearl_zoo.envs.compiled.ids import is_compiled_team, simulator_for
from pearl_zoo.envs.compiled.interface import TensorEnv
from pearl_zoo.envs.recipe import Recipe, bare_id, unknown_id
from pearl_zoo.envs.source import EnvSource
from pearl_zoo.envs.team_ids import is_team_id, team_kind
from pearl_zoo.errors import EnvError, MissingExtraError, UsageError, import_extra
from pearl_zoo.multiagent.games import Games
from pearl_zoo.multiagent.simulated import SimulatedGame
from pearl_zoo.spaces.structure import Spaces


@dataclass(frozen=True)
class TeamRecipe(Recipe):
    """Makes the parallel form where there is one, and the turn-based form otherwise."""

    def _unwrapped(self, kwargs: dict[str, Any]) -> Any:
        import pettingzoo
        from pettingzoo.env_registry.exceptions import FailedToImport

        env_id = bare_id(self.original().id)
        if is_compiled_team(env_id):
            return SimulatedGame(simulator_for(env_id, kwargs))
        if not is_team_id(self.id) and env_id in gym.registry:
            raise EnvError(f"{env_id} has a single agent. Train on it with the algorithm itself, without MultiAgent.")
        if env_id.startswith("mpe/"):
            import_extra("mpe2", "mpe")  # importing it registers these ids
        kind = team_kind(env_id)
        if kind is None:
            raise EnvError(unknown_id(env_id))
        try:
            return pettingzoo.make(kind, env_id, **kwargs)
        except (FailedToImport, ImportError) as error:
            raise MissingExtraError(f"{env_id} needs a package that is not installed. {error}") from error
        except (TypeError, AssertionError) as error:
            raise EnvError(f"Cannot make {env_id} with env_kwargs={kwargs}: {error}") from error


class GameSource(EnvSource):
    """Its spaces are Dicts with an entry for each possible agent."""

    recipe_class = TeamRecipe
    batch: Any

    def view(self) -> Any:
        return self.batch

    def _check_match(self, batch: Any) -> None:
        theirs = _spaces_of(batch)
        self._check_spaces(batch.name, theirs.observation_space, theirs.action_space)

    def _open(self, env: Any, n_envs: int | None, default_n_envs: int, stacked_space: Any) -> Any:
        if isinstance(env, Games):
            return env
        if isinstance(env, str | Recipe):
            recipe = self.recipe_for(env) if isinstance(env, str) else env
            env = (recipe.simulator() if is_compiled_team(bare_id(recipe.id)) else None) or recipe.make
        if isinstance(env, TensorEnv):
            simulator = copy.copy(env)
            simulator.max_episode_steps = self._settings.max_episode_steps or env.max_episode_steps
            env = partial(SimulatedGame, simulator)
        if callable(env):
            return Games(env(), n_envs or default_n_envs, env, self._settings.max_episode_steps)
        if n_envs not in (None, 1):
            raise UsageError(f"n_envs={n_envs} needs an id, or a function that makes an environment, as `env`.")
        return Games(env, max_steps=self._settings.max_episode_steps)

    def _adopt(self, env: Any, batch: Any) -> None:
        self.batch, self.given, self.from_id, self.task = batch, env, isinstance(env, str | Recipe), None
        self.recipe = self.recipe_for(env) if isinstance(env, str) else env if self.from_id else None
        known = getattr(self, "spaces", None)
        self.spaces = _spaces_of(batch) if known is None else replace(known, n_slots=batch.n_envs)


def _spaces_of(games: Games) -> Spaces:
    env = games.first(1)[0].env
    state_space = getattr(env, "state_space", None)
    return Spaces(
        spaces.Dict([(agent, env.observation_space(agent)) for agent in env.possible_agents]),
        spaces.Dict([(agent, env.action_space(agent)) for agent in env.possible_agents]),
        games.n_envs,
        spaces.flatdim(state_space) if isinstance(state_space, spaces.Box) else None,
    )
