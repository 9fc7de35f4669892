"""Plays whole games in which any role may control any agent. Evaluation, ratings and the arena all use it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pearl_zoo.agent import Agent
from pearl_zoo.agent.step_locals import Makers
from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.episodes import Episode, EpisodeLimit
from pearl_zoo.evaluation import action_stream
from pearl_zoo.multiagent.layout import TeamLayout
from pearl_zoo.multiagent.roles import Role
from pearl_zoo.multiagent.team_policy import TeamPolicy
from pearl_zoo.rollout.episodes import Finished
from pearl_zoo.rollout.loop import play_episodes

LineUp = Sequence[Role]  # the role that controls each agent, in the order of the layout


@dataclass
class Matches:
    """In each game, the first `opening_moves` steps are random, and depend only on the game's seed."""

    envs: EnvBatch
    layout: TeamLayout
    deterministic: bool = True
    limit: EpisodeLimit = field(default_factory=EpisodeLimit)
    opening_moves: int = 0
    on_step: Callable[[np.ndarray, Makers], None] | None = None

    def play(self, line_ups: Sequence[LineUp], seeds: Sequence[int]) -> list[Episode]:
        """Play one game for each line-up, with the seed in the same place."""
        return play_episodes(_MatchPolicy(self, line_ups, seeds), self.envs, seeds, self.limit)[0]


def scripted_line_up(player: Any, layout: TeamLayout, reads_masks: bool = True) -> LineUp:
    """Return a line-up in which a function or a built-in player controls every agent."""
    roles = {group: Role(group, reads_masks).follow(player) for group in layout.groups}
    return [roles[layout.group_of[agent]] for agent in layout.agents]


def trained_line_up(model: Agent, layout: TeamLayout) -> LineUp:
    """Return a line-up in which a trained agent controls every agent. A team uses each agent's own learner, or else
    its first."""
    learners = {member.name: member.agent for member in model.team_members if member.learns}
    by_agent = {agent: learners[name] for name in learners for agent in model.agents_by_policy[name]}
    line_up = [Role(layout.group_of[agent], reads_masks=True) for agent in layout.agents]
    for agent, role in zip(layout.agents, line_up, strict=True):
        role.play_with(by_agent.get(agent, next(iter(learners.values()), model)), learns=False)
    return line_up


def one_against(own: LineUp, seat: int, others: LineUp) -> LineUp:
    return [*others[:seat], own[seat], *others[seat + 1 :]]


def points_of(returns: Sequence[float], seat: int) -> float:
    """Return 1 for a win, 1/2 for a draw and 0 for a loss. An agent wins if its return is above the others' mean."""
    totals = [total if total == total else 0.0 for total in returns]  # NaN for an agent that took no part
    lead = totals[seat] * len(totals) - sum(totals)
    return 0.5 if lead == 0 else float(lead > 0)


class _MatchPolicy(TeamPolicy):
    def __init__(self, matches: Matches, line_ups: Sequence[LineUp], seeds: Sequence[int]) -> None:
        roles = list(dict.fromkeys(role for agents_roles in zip(*line_ups, strict=True) for role in agents_roles))
        super().__init__(roles, matches.layout)
        self._matches, self._envs, self._seeds, self._rng = matches, matches.envs, seeds, action_stream(seeds)
        self._controls = {role: np.array([[own is role for own in line_up] for line_up in line_ups]) for role in roles}
        self._lengths = np.zeros(len(seeds), int)

    def _acting_slots(self, role: Role) -> np.ndarray:
        return role.slots(self._records["acts"] & self._controls[role][self._numbers])

    def _role_actions(self, role: Role, slots: np.ndarray, packed: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        length = self._lengths.item(self._numbers[0])  # the running games have all started together
        if length >= self._matches.opening_moves:
            return self._frozen_actions(role, slots, packed, masks, self._rng, self._matches.deterministic)
        actions = []
        for row, (game, index) in enumerate(divmod(slot, len(role.agents)) for slot in slots.tolist()):
            rng = np.random.default_rng([self._seeds[game], length, role.numbers.start + index, 2])
            actions.append(role.action_codec.uniform(rng, 1, None if masks is None else masks[[row]]))
        return role.action_codec.to_env(np.concatenate(actions))

    def observe(self, numbers: np.ndarray, step: Step, finished: Finished) -> None:
        super().observe(numbers, step, finished)
        self._lengths[numbers] += 1
        if self._matches.on_step is not None:
            self._matches.on_step(numbers, self.step_locals(step))
