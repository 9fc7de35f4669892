"""A team as it acts: each agent's observation goes to its role's policy."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from torch import nn

from pearl_zoo.engine import Engine
from pearl_zoo.envs.episodes import Episode, EpisodeLimit
from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.evaluation import action_stream
from pearl_zoo.models import Policy
from pearl_zoo.multiagent.episodes import Actions, Result, decide, play
from pearl_zoo.multiagent.games import Game, Games, View
from pearl_zoo.multiagent.roles import Role, check_names


class TeamRunner:
    """Stands where a single agent has its PolicyRunner."""

    normalizer, was_masked = None, False  # each policy has its own

    def __init__(self, roles: list[Role]) -> None:
        self.roles = roles
        self.role_of = {agent: role for role in roles for agent in role.agents}
        self.learning_roles = [role for role in roles if role.learns]
        self.scored_agents = [agent for role in self.learning_roles for agent in role.agents]
        self.policy = Policy(nn.Module(), learners=nn.ModuleList(role.model.policy for role in self.learning_roles))
        self.engine, self.has_memory = Engine(), any(role.has_memory for role in roles)

    def predict(
        self,
        observation: Any,
        action_masks: Any,
        rng: np.random.Generator,
        deterministic: bool,
        state: Any = None,
        episode_start: Any = None,
    ) -> tuple[dict[Any, Any], Any]:
        action_masks = {} if action_masks is None else action_masks
        self._check_by_agent(predict=observation, action_masks=action_masks)
        is_first = state is None
        if self.has_memory:
            state = self._states_going_on({} if is_first else state, episode_start)
        actions: dict[Any, Any] = {}
        for role in self.roles:
            agents = [agent for agent in role.agents if agent in observation]
            masks = [action_masks.get(agent) for agent in agents]
            if role.runner is not None and role.has_memory:
                for agent, mask in zip(agents, masks, strict=True):
                    # Forgetting to pass the state counts once for each call, not once for each agent.
                    is_forgotten = is_first and episode_start is None and agent == agents[0]
                    own = state.get(agent), agent not in state and not is_forgotten
                    actions[agent], state[agent] = role.runner.predict(
                        role.shown(observation[agent], agent), mask, rng, deterministic, *own
                    )
            elif agents:
                answers = role.predict([role.shown(observation[a], a) for a in agents], masks, rng, deterministic)
                actions.update(zip(agents, answers, strict=True))
        return {agent: actions[agent] for agent in observation}, state

    def _states_going_on(self, states: Any, episode_start: Any) -> dict[Any, Any]:
        """Return each agent's state, with zeros in the rows of games that start anew. Idle agents keep theirs."""
        self._check_by_agent(state=states)
        starts = episode_start if isinstance(episode_start, dict) else dict.fromkeys(states, episode_start)
        return {
            agent: tuple(part * ~np.array(starts.get(agent), bool).reshape(-1, 1) for part in parts)
            for agent, parts in states.items()
        }

    def _check_by_agent(self, **arguments: Any) -> None:
        for name, given in arguments.items():
            if not isinstance(given, dict):
                raise UsageError(f"A team's {name} takes a dict by agent, as in {{{next(iter(self.role_of))!r}: ...}}.")
            check_names(name, given, self.role_of, "agent")

    def evaluate(
        self,
        model: Any,
        batch: Games,
        seeds: range,
        deterministic: bool,
        render: bool,
        callback: Any,
        limit: EpisodeLimit,
    ) -> list[Episode]:
        """In self-play the policy takes each seat in turn against random rivals: against itself it would score 0."""
        agents = self.scored_agents

        def scored(number: int) -> list[Any]:
            return [agents[seeds[number] % len(agents)]] if model.settings.self_play else agents

        def on_step(actions: Actions, outcomes: list[list[View]]) -> None:
            if render:
                batch.first(1)[0].env.render()
            for game, views in zip(actions, outcomes, strict=True) if callback else ():
                seen = {"reward": {v.agent: v.reward for v in views}, "info": {v.agent: v.info for v in views}}
                callback({**seen, "done": not game.waiting, "i": game.index, "model": model}, {})

        results = self.play(
            batch, seeds, deterministic, lambda number: set(agents) - set(scored(number)), on_step, limit
        )
        is_zero_sum = not any(result.mean(agents) for result in results)
        if is_zero_sum and not model.settings.self_play and any(any(result.returns.values()) for result in results):
            message = "The agents' returns cancel out, so the team's is always 0. Set self_play, or use agent_returns."
            warnings.warn(message, PearlWarning, stacklevel=4)
        return [Episode(result.mean(scored(number)), result.length) for number, result in enumerate(results)]

    def play(
        self,
        batch: Games,
        seeds: range,
        deterministic: bool,
        random_in: Callable[[int], Any],
        on_step: Callable[[Actions, list[list[View]]], None],
        limit: EpisodeLimit,
    ) -> list[Result]:
        rng = action_stream(seeds)

        def act(player: tuple[Role, bool], views: list[View]) -> np.ndarray:
            (role, is_random), (packed, masks) = player, player[0].read(views)
            if is_random:
                return role.random_actions(len(views), masks, rng)
            return role.act(packed, masks, rng, deterministic, views)

        def act_in(first: int, games: list[Game]) -> Actions:
            return decide(games, lambda v: (self.role_of[v.agent], v.agent in random_in(first + v.game.index)), act)

        return play(batch, seeds, act_in, on_step, limit)

    def record(self, results: list[Result]) -> list[Episode]:
        """Put finished games into each learner's own account, and return them as the team's episodes."""
        for role in self.learning_roles:
            present = [result for result in results if result.returns.keys() & role.seats]
            role.model.run_state.progress.add(Episode(r.mean(role.agents), r.length) for r in present)
        return [Episode(result.mean(self.scored_agents), result.length) for result in results]
