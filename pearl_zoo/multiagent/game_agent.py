"""The base of an agent that learns a two-player zero-sum game by searching it, and plays both sides itself."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, ClassVar, Self

import gymnasium as gym
import numpy as np
from pydantic import PlainValidator, model_validator

from pearl_zoo.agent import Agent
from pearl_zoo.agent.collector import Chunk, CollectingPolicy
from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.compiled.ids import COMPILED_VERSIONS
from pearl_zoo.envs.compiled.interface import Simulator
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.pettingzoo_api import takes_turns
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.envs.team_ids import is_team_id
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.games.compiled_tree import tree_of
from pearl_zoo.games.tree import GameTree
from pearl_zoo.games.zero_sum import USE_PPO, check_game, check_legal_moves
from pearl_zoo.multiagent.game_batch import GameBatch
from pearl_zoo.multiagent.ladder import Ladder
from pearl_zoo.multiagent.layout import TeamLayout, spaces_of
from pearl_zoo.multiagent.roles import Role
from pearl_zoo.multiagent.runner import TeamRunner
from pearl_zoo.multiagent.settings import scripted_players
from pearl_zoo.multiagent.simulated_turns import SimulatedTurnGame
from pearl_zoo.multiagent.snapshots import Snapshots
from pearl_zoo.multiagent.source import GameSource, games_of
from pearl_zoo.multiagent.team_policy import TeamPolicy
from pearl_zoo.rollout.episodes import Finished
from pearl_zoo.settings import Settings, setting
from pearl_zoo.spaces.structure import Spaces, same_layout

_DEFAULT_N_ENVS = 128
_ONE_PLAYER = "AlphaZero needs a game for two players, but {} has one. Use an algorithm such as PPO or DQN."


class GameSettings(Settings):
    self_play: ClassVar[bool] = True

    eval_opponents: Annotated[Any, PlainValidator(scripted_players)] = setting(
        None,
        "Functions or built-in players that evaluation plays against, from each side in turn. They also decide which "
        'model is the best. With None, the opponent is "random".',
    )
    play_simulations: int = setting(
        0,
        "Number of simulations for each move in evaluation, in the arena and against a person. With 0, the network "
        "plays alone.",
        ge=0,
        le=10**6,
    )

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        if self.has_workers:
            raise ValueError("A search needs the games in the main process. Remove n_workers, backend and step_timeout")
        if not self.action_masking:
            raise ValueError("A search tries only legal moves. Remove action_masking=False")
        return self


class TwoPlayerSource(GameSource):
    """Its `spaces` are those of one player. It replaces a PettingZoo game by its compiled version, if there is one."""

    def layout(self, spaces: Spaces) -> TeamLayout:
        return TeamLayout(spaces, {"player": list(spaces.observation_space)})  # type: ignore[call-overload]

    def _open(self, env: Any, n_envs: int | None, default_n_envs: int, stacked_space: gym.Space | None) -> EnvBatch:
        if isinstance(env, gym.Env) or (isinstance(env, Simulator) and not env.agents):
            raise UsageError(_ONE_PLAYER.format(type(getattr(env, "unwrapped", env)).__name__))
        if isinstance(env, str) and not is_team_id(env) and env in gym.registry:
            raise UsageError(_ONE_PLAYER.format(env))
        recipe = self.recipe_for(env) if isinstance(env, str) else env
        if isinstance(recipe, Recipe) and recipe.id.startswith("classic/") and not recipe.kwargs:
            env = replace(recipe, id=COMPILED_VERSIONS.get(recipe.id, recipe.id))
        return super()._open(env, n_envs, _DEFAULT_N_ENVS if stacked_space is None else default_n_envs, None)

    def _games(self, env: Any, n_envs: int | None, default_n_envs: int) -> GameBatch:
        games = super()._games(env, n_envs, default_n_envs)
        own = [spaces_of(agent, games.spaces) for agent in games.agents]
        if len(own) != 2:
            raise UsageError(f"AlphaZero needs a game for two players, but {games.name} has {len(own)}. {USE_PPO}")
        if not games.takes_turns:
            raise UsageError(f"AlphaZero needs players who take turns, but in {games.name} they act at once. {USE_PPO}")
        if not same_layout(own[0][0], own[1][0]) or own[0][1] != own[1][1]:
            raise UsageError(
                f"AlphaZero plays both sides with one network, but the players of {games.name} have different spaces. "
                "Use MultiAgent(PPO, env)."
            )
        return games

    def _check_match(self, batch: EnvBatch, ours: Spaces) -> None:
        theirs = self._spaces_of(batch)
        self.check_player(batch.name, theirs.observation_space, theirs.action_space)

    def check_player(self, name: str, observation_space: gym.Space, action_space: gym.Space) -> None:
        ours = self.spaces
        if not same_layout(ours.observation_space, observation_space) or ours.action_space != action_space:
            raise UsageError(
                f"The agent has the observation space {ours.observation_space} and the action space "
                f"{ours.action_space}, but a player of {name} has {observation_space} and {action_space}. Use the "
                "same game and wrappers as in training."
            )

    def _adopt(self, env: Any, batch: EnvBatch) -> None:
        check_game(games_of(batch).tree)
        super()._adopt(env, batch)

    def _spaces_of(self, batch: EnvBatch) -> Spaces:
        return Spaces(*spaces_of(batch.agents[0], games_of(batch).spaces), batch.n_envs)


class GameAgent(Agent, abstract=True):
    """A subclass defines `explore_moves` in place of `explore`, and `best_moves`.

    Its `observe` gets one move of each game. The observations and rewards are those of the player who moved, and the
    next observations are not filled in. An episode's return in the logs is that of the first player.
    """

    action_spaces, learns_in_teams, plays_both_sides = (gym.spaces.Discrete,), False, True
    saved: ClassVar[tuple[str, ...]] = ("ladder",)
    env_source_class = TwoPlayerSource
    env_source: TwoPlayerSource

    # A function of (game, positions) that returns the moves to train on, and a dict of arrays for `transitions.notes`.
    explore_moves: Callable[[GameTree, np.ndarray], tuple[np.ndarray, dict[str, np.ndarray]]]
    # A function of (game, positions, n_simulations, rng, deterministic) that returns the moves that a search finds.
    best_moves: Callable[..., np.ndarray]

    def setup(self) -> None:
        self.ladder = Ladder(Snapshots(self.policy_runner))
        self._searched: list[Any] = [None, None]  # the latest environment of `position_in`, and its game

    def collecting_policy(self) -> CollectingPolicy:
        return _SelfPlay(self)

    def team_runner(self, envs: EnvBatch) -> TeamRunner:
        """Earlier versions keep no value head to search with, so only the network alone gets a rating."""
        layout = games_of(envs).layout
        role = Role(layout.groups[0], reads_masks=True)
        role.play_with(self, learns=True)
        return TeamRunner([role], layout, None if self.settings.play_simulations else self.ladder)

    def view(self, game: GameTree, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the packed observations and the legal moves of the players to move."""
        packed = self.observation_codec.rearranged(game.observe(positions))
        legal = self.policy_runner.parse_masks(packed, None)
        return packed, check_legal_moves(game, game.legal_moves(positions) if legal is None else legal)

    def position_in(self, env: Any) -> tuple[GameTree, np.ndarray]:
        """Return the game and the current position of a user's environment."""
        if not takes_turns(env):
            raise UsageError(
                f"`search` needs a PettingZoo AEC environment, not {type(env).__name__}. Create one with "
                "model.make_env(). To act on an observation alone, use `predict`."
            )
        if not getattr(env, "agents", None) or not hasattr(env, "agent_selection"):
            raise UsageError("No game is in progress. Call env.reset() before `search`.")
        player = env.agent_selection
        if env.terminations[player] or env.truncations[player]:
            raise UsageError(f"The game is over, so {player} has no move. Call env.step(None) or env.reset() instead.")
        if self._searched[0] is not env:
            game = tree_of(env, eager=self.settings.engine == "eager")
            self.env_source.check_player(game.name, env.observation_space(player), env.action_space(player))
            self._searched[:] = env, game
        return self._searched[1], self._searched[1].position_of(env)

    def make_env(self, **env_kwargs: Any) -> Any:
        """Create a PettingZoo AEC environment of the game, with these further keyword arguments."""
        if self.recipe is None and isinstance(simulator := self.env_source.given, Simulator):
            return SimulatedTurnGame(simulator, **env_kwargs)
        return super().make_env(**env_kwargs)


class _SelfPlay(TeamPolicy, CollectingPolicy):
    _envs: GameBatch

    def __init__(self, agent: GameAgent) -> None:
        self._agent, self.rng = agent, agent.run_state.streams["env"]

    def prepare(self, envs: EnvBatch) -> None:
        self._envs = games_of(envs)
        super().__init__([Role(self._envs.layout.groups[0], reads_masks=True)], self._envs.layout)

    def begin_episodes(self) -> None:
        self._agent.step_preprocessor.drop_episodes()

    def _role_actions(self, role: Role, slots: np.ndarray, packed: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        agent, (game, positions) = self._agent, self._positions(self._numbers)
        packed, legal = agent.view(game, positions)
        agent.step_preprocessor.new_features(packed, masks)
        moves, notes = agent.explore_moves(game, positions)
        rewards = game.play(positions, moves, self.rng).rewards[self._numbers, game.to_move(positions)]
        self._moves = packed, moves, rewards, legal, notes
        return game.first_action + moves

    def observe(self, numbers: np.ndarray, step: Step, finished: Finished) -> None:
        packed, moves, rewards, legal, notes = self._moves
        own = Transitions(numbers, packed, moves, rewards, packed, step.terminated, step.truncated, legal, notes=notes)
        games = [Episode(float(np.nan_to_num(game.agent_returns[0])), game.length) for game in finished.values()]
        experience = [(self._agent.step_preprocessor.absorb, own)]
        self._chunk = Chunk(len(numbers), experience, games, partial(self.step_locals, step))
