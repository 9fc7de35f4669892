"""Prediction and evaluation for a team: each agent's observation is passed to that agent's policy."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
from torch import nn

from pearl_zoo.agent import Agent
from pearl_zoo.agent.step_locals import Makers
from pearl_zoo.engine import Engine
from pearl_zoo.envs.batch import EnvBatch
from pearl_zoo.envs.episodes import Episode, EpisodeLimit
from pearl_zoo.errors import UsageError, warn
from pearl_zoo.models import Policy
from pearl_zoo.multiagent.ladder import Ladder
from pearl_zoo.multiagent.layout import TeamLayout
from pearl_zoo.multiagent.matches import Matches, one_against, points_of, scripted_line_up
from pearl_zoo.multiagent.roles import Role, check_names
from pearl_zoo.multiagent.scripted import distinct_names, name_of
from pearl_zoo.multiagent.team_policy import mean_return
from pearl_zoo.rollout.rules import RANDOM


class TeamRunner:
    """The team's counterpart of a single agent's PolicyRunner."""

    normalizer, was_masked = None, False  # each policy has its own

    def __init__(self, roles: list[Role], layout: TeamLayout, ladder: Ladder | None) -> None:
        self.roles, self.layout, self.ladder = roles, layout, ladder
        self.role_of = {agent: role for role in roles for agent in role.agents}
        self.line_up = [self.role_of[agent] for agent in layout.agents]
        self.learning_roles = [role for role in roles if role.learns]
        self.scored = [layout.numbers[agent] for role in self.learning_roles for agent in role.agents]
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
            state = self._continued_states({} if is_first else state, episode_start)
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

    def _continued_states(self, states: Any, episode_start: Any) -> dict[Any, Any]:
        """Return each agent's recurrent state, reset to zero for games that are starting. Idle agents keep theirs."""
        self._check_by_agent(state=states)
        starts = episode_start if isinstance(episode_start, dict) else dict.fromkeys(states, episode_start)
        return {
            agent: tuple(part * ~np.array(starts.get(agent), bool).reshape(-1, 1) for part in parts)
            for agent, parts in states.items()
        }

    def _check_by_agent(self, **arguments: Any) -> None:
        for name, given in arguments.items():
            if not isinstance(given, dict):
                raise UsageError(
                    f"For a team, {name} takes a dict keyed by agent, as in {{{next(iter(self.role_of))!r}: ...}}."
                )
            check_names(name, given, self.role_of, "agent")

    def evaluate(
        self,
        model: Agent,
        envs: EnvBatch,
        seeds: range,
        deterministic: bool,
        render: bool,
        callback: Callable[[dict[str, Any], dict[str, Any]], None] | None,
        limit: EpisodeLimit,
    ) -> list[Episode]:
        """Play evaluation episodes. Against fixed opponents, each agent that learns takes its turn to face them."""

        def on_step(numbers: np.ndarray, shown: Makers) -> None:
            if render:
                envs.render()
            if callback is not None:
                rows = zip(numbers % envs.n_envs, shown["rewards"](), shown["infos"](), shown["dones"](), strict=True)
                for index, reward, info, done in rows:
                    callback({"reward": reward, "info": info, "done": done, "i": index, "model": model}, {})

        settings = model.settings
        matches = Matches(envs, self.layout, deterministic, limit, on_step=on_step if render or callback else None)
        # Against itself, a self-play policy would always score 0.
        if opponents := settings.eval_opponents or [RANDOM] * settings.self_play:
            return self._play_opponents(matches, opponents, seeds, settings.action_masking)
        games = matches.play([self.line_up] * len(seeds), seeds)
        episodes = [_scored(game, self.scored) for game in games]
        if not any(episode.reward for episode in episodes) and any(np.nan_to_num(g.agent_returns).any() for g in games):
            message = (
                "The agents' returns cancel out, so the team's return is always 0. Set self_play=True or "
                "eval_opponents, or call agent_returns to score each agent separately."
            )
            warn(message)
        return episodes

    def _play_opponents(self, matches: Matches, players: list[Any], seeds: range, reads_masks: bool) -> list[Episode]:
        names = distinct_names(map(name_of, players))
        line_ups = [scripted_line_up(player, self.layout, reads_masks) for player in players]
        count = len(self.scored)
        plan = [(self.scored[seed % count], seed // count % len(players)) for seed in seeds]
        games = matches.play([one_against(self.line_up, seat, line_ups[other]) for seat, other in plan], seeds)
        return [
            replace(_scored(game, [seat]), result=(names[other], points_of(game.agent_returns, seat)))
            for (seat, other), game in zip(plan, games, strict=True)
        ]

    def rate(
        self, envs: EnvBatch, results: list[tuple[str, float]], seeds: range, deterministic: bool, limit: EpisodeLimit
    ) -> dict[str, float]:
        """Return the values to log for an evaluation with these results. In self-play, this plays further games."""
        logs = {}
        for opponent in dict(results):
            own = np.array([points for name, points in results if name == opponent])
            logs[f"eval/win_rate/{opponent}"] = float(np.mean(own == 1))
            logs[f"eval/loss_rate/{opponent}"] = float(np.mean(own == 0))
        if self.ladder is not None:
            logs |= self.ladder.rate(self.roles[0], results, Matches(envs, self.layout, deterministic, limit), seeds)
        return logs

    def record(self, games: Collection[Episode]) -> list[Episode]:
        """Record finished games in each learner's statistics, and return them as the team's episodes."""
        for role in self.learning_roles if games else ():
            own = ((mean_return(game.agent_returns[role.numbers]), game.length) for game in games)
            role.model.run_state.progress.add(Episode(mean, length) for mean, length in own if mean is not None)
        return [_scored(game, self.scored) for game in games]


def _scored(game: Episode, numbers: list[int]) -> Episode:
    return Episode(mean_return(game.agent_returns[number] for number in numbers) or 0.0, game.length)
