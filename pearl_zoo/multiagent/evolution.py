"""Evolution on a team's return. Member i of every policy plays together, and all get the same fitness."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pearl_zoo.envs.batch import MAX_DEFAULT_ENVS
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.evolution.evaluators.episodes import ObservationTally
from pearl_zoo.evolution.evaluators.population import Players
from pearl_zoo.multiagent.episodes import Actions, decide, play, step_locals
from pearl_zoo.multiagent.games import Game, View
from pearl_zoo.multiagent.roles import Role

if TYPE_CHECKING:
    from pearl_zoo.multiagent.team import MultiAgent


class Generations:
    def __init__(self, team: "MultiAgent") -> None:
        self._team = team
        self._learners: dict[str, Any] = team.learners
        self._players = {name: Players(learner) for name, learner in self._learners.items()}
        for learner in self._learners.values():
            # A save in mid-generation rewinds the team's stream, so the learners must draw from that one.
            learner.rng, learner._hooks = team.rng, team._hooks

    def run_one(self) -> None:
        team, learners = self._team, self._learners
        batch = team._connection.require()
        members = {name: learner.ask() for name, learner in learners.items()}
        team._hooks.begin_generation()
        lead, size = next(iter(learners.values())), len(next(iter(members.values())))
        owners, seeds = lead.fitness.draw_episodes(size)
        if team.settings.n_envs is None and batch.make is not None:
            batch.n_envs = min(len(seeds), MAX_DEFAULT_ENVS)
        for index, role in enumerate(team._learning_roles):
            seats = np.repeat(owners, len(role.agents))
            self._players[role.name].begin(members[role.name], seats, seeds[0] + index)
        self._tallies = {name: ObservationTally(learner) for name, learner in learners.items()}

        results = play(batch, seeds, self._act, self._on_step)
        for agent in (team, *learners.values()):
            agent._progress.begin_window(len(results))
        team._record(results)
        episodes = [Episode(result.mean(team._scored_agents), result.length) for result in results]
        fitness = lead.fitness.of_episodes(np.array([episode.reward for episode in episodes]), episodes, size)
        team._sync_learners()
        for name, learner in learners.items():
            self._tallies[name].commit()
            learner.tell(fitness)

    def _act(self, first: int, games: list[Game]) -> Actions:
        team = self._team
        team._hooks.release_step()

        def act(role: Role, views: list[View]) -> np.ndarray:
            packed, masks = role.read(views)
            if not role.learns:
                return role.act(packed, masks, team.rng)
            # Every seat of the running games goes in, as an agent that is idle now may act later.
            size = len(role.agents)
            seats = (np.array([game.index for game in games])[:, None] * size + np.arange(size)).ravel()
            rows = seats.searchsorted(role.slots(views))
            features = _spread(self._tallies[role.name].features(packed, masks), rows, len(seats))
            masks = None if masks is None else _spread(masks, rows, len(seats))
            return role.action_codec.to_env(self._players[role.name].act(first * size + seats, features, masks)[rows])

        return decide(games, lambda view: team._role_of[view.agent], act)

    def _on_step(self, actions: Actions, outcomes: list[list[View]]) -> None:
        self._team.num_timesteps += len(actions)
        self._team._hooks.offer_step(step_locals(actions, outcomes))


def _spread(values: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    spread = np.zeros((count, *values.shape[1:]), values.dtype)
    spread[rows] = values
    return spread
