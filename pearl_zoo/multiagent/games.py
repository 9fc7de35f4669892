"""Parallel and turn-based environments behind one interface: who must act, and what came of earlier actions."""

import inspect
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import layers
from pearl_zoo.envs.episodes import MAX_REPLAYED_STEPS
from pearl_zoo.errors import EnvError, UsageError
from pearl_zoo.models.states import EpisodeMemory
from pearl_zoo.spaces.composite import CompositeCodec
from pearl_zoo.spaces.observations import MASK_KEY, copied
from pearl_zoo.spaces.structure import children

_OLD = "One written for the old Gym API needs porting."


@dataclass(slots=True)
class View:
    """What one agent sees in one game, and what it has been given since its last action."""

    game: "Game"
    agent: Any
    observation: Any
    mask: Any  # from the info or from action_masks(); one inside the observation is read later
    info: dict[str, Any]
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False

    @property
    def is_done(self) -> bool:
        return self.terminated or self.truncated

    @property
    def memory(self) -> EpisodeMemory:
        return self.game.memories[self.agent]


class Game(ABC):
    """One environment. `waiting` holds the agents that must act now, and is empty once the episode is over."""

    def __init__(self, env: Any, index: int, name: str, max_steps: int | None = None) -> None:
        self.env, self.index, self.name, self._max_steps = env, index, name, max_steps
        self.has_idle_agents = any(map(fakes_parallel, layers(env)))  # whose masks may be empty
        self.waiting: dict[Any, View] = {}
        self.returns: dict[Any, float] = {}
        self.length = 0
        self.seed = 0
        self.history: dict[Any, list[Any]] = {}  # each agent's actions, for a resume
        self.memories: dict[Any, EpisodeMemory] = defaultdict(EpisodeMemory)  # of the agents that do not learn here
        self._agents = set(env.possible_agents)
        spaces = {agent: env.action_space(agent) for agent in env.possible_agents}
        self._composites = {agent: CompositeCodec(space) for agent, space in spaces.items() if children(space)}
        self._ask_masks = _mask_method(env)
        self._masks_take_agent = callable(self._ask_masks) and bool(inspect.signature(self._ask_masks).parameters)

    def reset(self, seed: int) -> None:
        self.seed, self.length, self.returns, self.history = seed, 0, {}, {}
        self.memories.clear()
        self._reset()
        if not self.waiting:
            raise EnvError(f"{self.name} has no agent to act after its reset. Start each episode with one at least.")

    def step(self, actions: dict[Any, Any]) -> list[View]:
        """Act for the waiting agents. Return a view for each action, of now or earlier, whose outcome is known."""
        if self.length < MAX_REPLAYED_STEPS:
            for agent, action in actions.items():
                self.history.setdefault(agent, []).append(action.copy())
        views = self.advance(self.as_given(actions))
        return self.cut_off(views) if self.waiting and self.length == self._max_steps else views

    def advance(self, actions: dict[Any, Any]) -> list[View]:
        """Step with actions as the environment takes them, with no record and no time limit."""
        self.length += 1
        return self._step(actions)

    def as_given(self, actions: dict[Any, Any]) -> dict[Any, Any]:
        """Return the actions with each Dict or Tuple in its own structure."""
        codecs = self._composites
        return actions | {agent: codecs[agent].each(row[None])[0] for agent, row in actions.items() if agent in codecs}

    def cut_off(self, views: list[View]) -> list[View]:
        """End the episode by a time limit, after the step that gave `views`. Return them with all open outcomes."""
        views = [*views, *self.open_outcomes()]
        for view in views:
            view.truncated = view.truncated or not view.terminated
        self.waiting = {}
        return views

    def open_outcomes(self) -> list[View]:
        """Return a view for each earlier action whose outcome a turn has not yet shown."""
        return []

    @abstractmethod
    def _reset(self) -> None: ...

    @abstractmethod
    def _step(self, actions: dict[Any, Any]) -> list[View]: ...

    @abstractmethod
    def observations(self) -> dict[Any, Any]:
        """Return the current observation of each agent that has one."""

    def state(self) -> Any:
        return self.env.state()

    def _view(self, agent: Any, observation: Any, reward: Any, terminated: Any, truncated: Any, info: Any) -> View:
        if agent not in self._agents:
            raise EnvError(f"{self.name} has the agent {agent!r}, which is not in its possible_agents. List it there.")
        if terminated or truncated:  # it may come back, for a new life
            self.memories.pop(agent, None)
        reward, info = self._credit(agent, reward), info if isinstance(info, dict) else {}
        mask = info.get(MASK_KEY)
        if mask is None and callable(self._ask_masks) and not (terminated or truncated):
            mask = self._ask_masks(agent) if self._masks_take_agent else self._ask_masks()
            mask = mask.get(agent) if isinstance(mask, dict) else mask
        return View(self, agent, copied(observation), copied(mask), info, reward, bool(terminated), bool(truncated))

    def _credit(self, agent: Any, reward: Any) -> float:
        try:
            number = float(np.reshape(reward, ()) if isinstance(reward, np.ndarray) else reward)
        except (TypeError, ValueError):
            number = math.nan
        if not math.isfinite(number):
            raise self.fault(agent, f"the reward {reward}")
        self.returns[agent] = self.returns.get(agent, 0.0) + number
        return number

    def _seeded_reset(self) -> Any:
        try:
            return self.env.reset(seed=self.seed)
        except TypeError as error:
            if "seed" not in str(error):
                raise
            raise EnvError(f"{self.name} must have reset(self, seed=None, options=None): {error}. {_OLD}") from error

    def fault(self, agent: Any, what: str) -> EnvError:
        return EnvError(
            f"Environment {self.index} ({self.name}) gave {agent} {what} at step {self.length} of the episode with "
            f"seed {self.seed}. Fix it there, or in a wrapper."
        )


class ParallelGame(Game):
    def _reset(self) -> None:
        self._observations, infos = self._dicts(self._seeded_reset(), "reset", "observations", "infos")
        self.waiting = {
            agent: self._view(agent, self._observation(agent), 0.0, False, False, infos.get(agent))
            for agent in self.env.agents
        }

    def _step(self, actions: dict[Any, Any]) -> list[View]:
        result = self.env.step(dict(actions))  # it may empty the dict that it is given
        names = "observations", "rewards", "terminations", "truncations", "infos"
        self._observations, rewards, terminations, truncations, infos = self._dicts(result, "step", *names)
        present, views = self.env.agents, {}
        for agent in {**actions, **dict.fromkeys(present)}:
            if agent not in rewards and rewards.keys() - self._agents:
                raise self.fault(agent, f"no reward, but one to {(rewards.keys() - self._agents).pop()!r},")
            truncated = _entry(truncations, agent, False)
            terminated = _entry(terminations, agent, False) or (agent not in present and not truncated)
            left_unseen = (terminated or truncated) and agent not in self._observations
            if left_unseen and agent not in actions:
                continue
            observation = self.waiting[agent].observation if left_unseen else self._observation(agent)
            reward = _entry(rewards, agent, 0.0)
            views[agent] = self._view(agent, observation, reward, terminated, truncated, infos.get(agent))
        for agent in [agent for agent in rewards if agent in self.returns and agent not in views]:
            self._credit(agent, rewards[agent])  # it has left, so this follows no action
        self.waiting = {agent: view for agent, view in views.items() if not view.is_done}
        return [views[agent] for agent in actions]

    def _dicts(self, result: Any, method: str, *names: str) -> tuple[Any, ...]:
        is_tuple = isinstance(result, tuple) and len(result) == len(names)
        if not (is_tuple and all(isinstance(part, Mapping) for part in result)):
            raise EnvError(f"{self.name}.{method}() must return ({', '.join(names)}), each a dict by agent. {_OLD}")
        return result

    def observations(self) -> dict[Any, Any]:
        return self._observations

    def _observation(self, agent: Any) -> Any:
        if agent not in self._observations:
            raise self.fault(agent, "no observation, though it is among the agents,")
        return self._observations[agent]


class TurnGame(Game):
    """An action's outcome is known at the agent's next turn, with all the rewards in between."""

    def _reset(self) -> None:
        self._seeded_reset()
        self._awaiting_outcome: set[Any] = set()
        self._next_turn()

    def _step(self, actions: dict[Any, Any]) -> list[View]:
        ((agent, action),) = actions.items()
        self.env.step(action)
        self._awaiting_outcome.add(agent)
        return self._next_turn()

    def _next_turn(self) -> list[View]:
        env, outcomes = self.env, []
        self.waiting = {}
        self._before_leaving: dict[Any, Any] = {}
        while env.agents and not self.waiting:
            view = self._view(env.agent_selection, *env.last())
            if view.agent in self._awaiting_outcome:
                self._awaiting_outcome.remove(view.agent)
                outcomes.append(view)
            if view.is_done:
                self._before_leaving[view.agent] = view.observation
                env.step(None)  # a finished agent gets one more turn, in which it leaves
                if view.agent in env.agents:
                    raise self.fault(view.agent, "no leave at step(None), as _was_dead_step(action) would,")
            else:
                self.waiting = {view.agent: view}
        if not self.waiting and self._awaiting_outcome:
            raise self.fault(self._awaiting_outcome.pop(), "no last turn with its termination")
        return outcomes

    def open_outcomes(self) -> list[View]:
        env, agents = self.env, [agent for agent in self.env.agents if agent in self._awaiting_outcome]
        earned = env._cumulative_rewards
        return [self._view(a, env.observe(a), earned[a], env.terminations[a], True, env.infos[a]) for a in agents]

    def observations(self) -> dict[Any, Any]:
        return self._before_leaving | {agent: copied(self.env.observe(agent)) for agent in self.env.agents}


def _entry(by_agent: Mapping[Any, Any], agent: Any, default: Any) -> Any:
    try:
        return by_agent[agent]  # `get` would pass over a defaultdict's default
    except KeyError:
        return default


def fakes_parallel(env: Any) -> bool:
    """PettingZoo's turn_based_aec_to_parallel asks all agents for an action, and drops all but one."""
    return type(env).__name__ == "turn_based_aec_to_parallel_wrapper"


def takes_turns(env: Any) -> bool:
    return hasattr(type(env), "agent_iter")


def _mask_method(env: Any) -> Any:
    """Return the outermost `action_masks`. Not every wrapper hands attributes on."""
    inner = vars(env).get("env", vars(env).get("aec_env"))
    if hasattr(type(env), "action_masks") or "action_masks" in vars(env):
        return env.action_masks
    return _mask_method(inner) if hasattr(inner, "unwrapped") else None


def game_for(env: Any, index: int, name: str, max_steps: int | None) -> Game:
    env = env.aec_env if fakes_parallel(env) else env
    return (TurnGame if takes_turns(env) else ParallelGame)(env, index, name, max_steps)


class Games:
    """A batch of games, built as they are first needed. It is what a team's `get_env()` returns."""

    def __init__(
        self, first: Any, n_envs: int = 1, make: Callable[[], Any] | None = None, max_steps: int | None = None
    ) -> None:
        if not hasattr(first, "possible_agents"):
            raise UsageError(
                f"`env` is {type(first).__name__}, which has no possible_agents. Pass a PettingZoo id, a Parallel or "
                "AEC environment, or a function that makes one. For a single agent use the algorithm itself."
            )
        self.n_envs, self.make = n_envs, make
        self.name = getattr(first, "metadata", {}).get("name") or type(first.unwrapped).__name__
        self.resets = 0  # lets a trainer notice that someone else has played in them
        self.timesteps = 0
        self.max_steps = max_steps
        self.shows_states = False  # whether anyone will ask a game for its state, or for all its observations
        self._games: list[Game] = []
        self._add(first)

    @property
    def num_envs(self) -> int:
        return self.n_envs

    @property
    def envs(self) -> list[Any]:
        return [game.env for game in self.first(self.n_envs)]

    def first(self, count: int) -> list[Game]:
        while len(self._games) < count:
            assert self.make is not None
            env = self.make()
            if env.unwrapped is self._games[0].env.unwrapped:
                raise UsageError("The function given as `env` returned the same environment twice. Build a new one.")
            self._add(env)
        return self._games[:count]

    def step(self, actions: "dict[Game, dict[Any, Any]]") -> list[list[View]]:
        """Step each of these games with its own agents' actions."""
        return [game.step(own) for game, own in actions.items()]

    def _add(self, env: Any) -> None:
        self._games.append(game_for(env, len(self._games), self.name, self.max_steps))

    def close(self) -> None:
        for game in self._games:
            game.env.close()
