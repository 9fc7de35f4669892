"""Where a team's games come from."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gymnasium as gym
import pettingzoo
from gymnasium import spaces
from pettingzoo.env_registry.exceptions import FailedToImport

from pearl_zoo.envs.compiled.ids import is_compiled_team, simulator_for
from pearl_zoo.envs.compiled.interface import TensorEnv
from pearl_zoo.envs.recipe import Recipe, bare_id, unknown_id
from pearl_zoo.envs.team_ids import is_team_id, team_kind
from pearl_zoo.errors import EnvError, MissingExtraError, UsageError, import_extra
from pearl_zoo.multiagent.frames import with_frames
from pearl_zoo.multiagent.games import Games
from pearl_zoo.multiagent.simulated import SimulatedGame
from pearl_zoo.multiagent.workers import GamesInWorkers
from pearl_zoo.rollout.source import EnvSource
from pearl_zoo.spaces.structure import Spaces
from pearl_zoo.workers.pool import Pool


@dataclass(frozen=True)
class TeamRecipe(Recipe):
    """Makes the parallel form where there is one, and the turn-based form otherwise."""

    registration: Any = None  # the kind of environment and its spec

    def portable(self) -> "TeamRecipe":
        """A worker does not run the user's script, so the id's registration goes along."""
        kind = team_kind(bare_id(self.id))
        registration = kind and (kind, pettingzoo.spec(kind, bare_id(self.id)))
        return replace(self, wrappers=super().portable().wrappers, registration=registration)

    def _stacked(self, env: Any) -> Any:
        return with_frames(env, self.frame_stack)

    def _unwrapped(self, kwargs: dict[str, Any]) -> Any:
        env_id = bare_id(self.original().id)
        if self.registration is not None:
            kind, spec = self.registration
            getattr(pettingzoo, f"{kind}_registry").setdefault(spec.id, spec)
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
            make = partial(_make_with_frames, env, self._settings.frame_stack)
            return Games(make(), n_envs or default_n_envs, make, self._settings.max_episode_steps)
        if n_envs not in (None, 1):
            raise UsageError(f"n_envs={n_envs} needs an id, or a function that makes an environment, as `env`.")
        return Games(with_frames(env, self._settings.frame_stack), max_steps=self._settings.max_episode_steps)

    def _adopt(self, env: Any, batch: Any) -> None:
        self.batch, self.given, self.from_id, self.task = batch, env, isinstance(env, str | Recipe), None
        self.recipe = self.recipe_for(env) if isinstance(env, str) else env if self.from_id else None
        known = getattr(self, "spaces", None)
        self.spaces = _spaces_of(batch) if known is None else replace(known, n_slots=batch.n_envs)
        self._against_workers = None
        if self._settings.has_workers and not isinstance(batch, GamesInWorkers):
            self._hand_to_workers(batch)

    def _hand_to_workers(self, batch: Any) -> None:
        settings = self._settings
        if isinstance(batch.first(1)[0].env.unwrapped, SimulatedGame):
            self._against_workers = "a TensorEnv steps all of its games in one call. Raise n_envs"
        elif batch.make is None:
            self._against_workers = "workers build their own environments. Pass an id or a function that makes one"
        elif batch.n_envs < settings.n_workers and not (settings.workers_act and settings.n_envs is None):
            self._against_workers = f"n_envs={batch.n_envs} leaves some of them without an environment. Raise n_envs"
        else:
            make = self.recipe.portable().make if self.recipe is not None else batch.make
            self.batch = GamesInWorkers(batch, make, Pool(settings.backend, settings.n_workers))


def _make_with_frames(make: Callable[[], Any], count: int) -> Any:
    return with_frames(make(), count)


def _spaces_of(games: Games) -> Spaces:
    env = games.first(1)[0].env
    state_space = getattr(env, "state_space", None)
    return Spaces(
        spaces.Dict([(agent, env.observation_space(agent)) for agent in env.possible_agents]),
        spaces.Dict([(agent, env.action_space(agent)) for agent in env.possible_agents]),
        games.n_envs,
        spaces.flatdim(state_space) if isinstance(state_space, spaces.Box) else None,
    )
