"""Evolution on a team's return. Member i of every policy plays together, and all get the same fitness."""

from typing import Any

import numpy as np

from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.envs.batch import MAX_DEFAULT_ENVS
from pearl_zoo.evolution.evaluators.episodes import fitness_limit
from pearl_zoo.evolution.evaluators.population import ObservationTally, PopulationRunner
from pearl_zoo.multiagent.episodes import Actions, decide, play, step_locals
from pearl_zoo.multiagent.games import Game, Games, View
from pearl_zoo.multiagent.roles import Role
from pearl_zoo.multiagent.runner import TeamRunner


class TeamEvolution:
    def __init__(self, run: RunState, team: TeamRunner, callbacks: CallbackRunner) -> None:
        self._run, self._team, self._callbacks = run, team, callbacks
        self._learners: dict[Role, Any] = {role: role.model for role in team.learning_roles}
        self._populations = {role: PopulationRunner(role.model.policy_runner) for role in self._learners}
        for own in run.followers:
            # A save in mid-generation rewinds the team's stream, so the learners must draw from that one.
            own.rng, own.phase = run.rng, run.phase

    def play_generation(self, batch: Games) -> None:
        run, learners = self._run, self._learners
        members = {role: learner.ask() for role, learner in learners.items()}
        run.begin_generation()
        lead, size = next(iter(learners.values())), len(next(iter(members.values())))
        owners, seeds = lead.fitness.draw_episodes(size)
        if run.settings.n_envs is None and batch.make is not None:
            batch.n_envs = min(len(seeds), MAX_DEFAULT_ENVS)
        for index, (role, population) in enumerate(self._populations.items()):
            population.begin(members[role], np.repeat(owners, len(role.agents)), seeds[0] + index)
        self._tallies = {role: ObservationTally(population.runner) for role, population in self._populations.items()}

        limit = fitness_limit(lead.run_state, run.settings.max_episode_steps)
        results = play(batch, seeds, self._act, self._on_step, limit)
        for account in (run, *run.followers):
            account.progress.begin_window(len(results))
        episodes = self._team.record(results)
        run.progress.add(episodes)
        fitness = lead.fitness.of_episodes(np.array([episode.reward for episode in episodes]), episodes, size)
        for role, learner in learners.items():
            self._tallies[role].commit()
            learner.tell(fitness)

    def _act(self, first: int, games: list[Game]) -> Actions:
        self._callbacks.release_step()

        def act(role: Role, views: list[View]) -> np.ndarray:
            packed, masks = role.read(views)
            if not role.learns:
                return role.act(packed, masks, self._run.rng, views=views)
            # Every seat of the running games goes in, as an agent that is idle now may act later.
            size = len(role.agents)
            seats = (np.array([game.index for game in games])[:, None] * size + np.arange(size)).ravel()
            rows = seats.searchsorted(role.slots(views))
            features = _spread(self._tallies[role].features(packed, masks), rows, len(seats))
            masks = None if masks is None else _spread(masks, rows, len(seats))
            actions = self._populations[role].act(first * size + seats, features, masks, rows)
            return role.action_codec.to_env(actions[rows])

        return decide(games, lambda view: self._team.role_of[view.agent], act)

    def _on_step(self, actions: Actions, outcomes: list[list[View]]) -> None:
        self._run.advance(len(actions))
        self._callbacks.offer_step(step_locals(actions, outcomes))


def _spread(values: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    spread = np.zeros((count, *values.shape[1:]), values.dtype)
    spread[rows] = values
    return spread
