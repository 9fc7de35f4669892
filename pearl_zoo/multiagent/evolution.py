"""Evolution on a team's return. The i-th members of all populations play together and get the same fitness."""

import numpy as np

from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.episodes import EpisodeLimit
from pearl_zoo.evolution.episode_player import update_normalizer
from pearl_zoo.evolution.population_policy import PopulationPolicy
from pearl_zoo.evolution.search import Search
from pearl_zoo.multiagent.roles import Role
from pearl_zoo.multiagent.runner import TeamRunner
from pearl_zoo.multiagent.team_policy import TeamPolicy
from pearl_zoo.rollout.episodes import Finished
from pearl_zoo.rollout.loop import play_episodes


class TeamEvolution(TeamPolicy):
    def __init__(self, run: RunState, team: TeamRunner, callbacks: CallbackRunner) -> None:
        super().__init__(team.roles, team.layout)
        self._run, self._team, self._callbacks = run, team, callbacks
        self._searches = {role: role.model for role in team.learning_roles if isinstance(role.model, Search)}
        self._populations = {role: PopulationPolicy(search.policy_runner) for role, search in self._searches.items()}
        for own in run.followers:
            # Saving in mid-generation rewinds the team's random generator, so the learners must share it.
            own.rng, own.phase = run.rng, run.phase

    def play_generation(self, envs: EnvBatch) -> None:
        run, searches, self._envs = self._run, self._searches, envs
        members = {role: search.ask() for role, search in searches.items()}
        run.begin_generation()
        fitness, size = next(iter(searches.values())).fitness, len(next(iter(members.values())))
        owners, seeds = fitness.draw_episodes(size)
        if run.settings.n_envs is None:
            envs.widen(len(seeds))
        for index, (role, population) in enumerate(self._populations.items()):
            population.begin(members[role], np.repeat(owners, len(role.agents)), seeds[0] + index)
        self._forget_memories()
        limits = fitness.episode_limit().steps, run.settings.max_episode_steps
        games, _ = play_episodes(self, envs, seeds, EpisodeLimit(min(filter(None, limits), default=None)))
        for account in (run, *run.followers):
            account.progress.begin_window(len(games))
        episodes = self._team.record(games)
        run.progress.add(episodes)
        scores = fitness.of_episodes(np.array([episode.reward for episode in episodes]), episodes, size)
        for role, search in searches.items():
            update_normalizer(search.normalizer, self._populations[role].moments())
            search.tell(scores)

    def act(self, numbers: np.ndarray, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        self._callbacks.release_step()
        return super().act(numbers, observations, masks)

    def _role_actions(self, role: Role, slots: np.ndarray, packed: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        if not role.learns:
            return self._frozen_actions(role, slots, packed, masks, self._run.rng)
        # Include every slot of the running games, because an agent that is idle now may act later.
        every_slot = self._by_episode(role, np.arange(len(self._numbers) * len(role.agents)))
        population, rows = self._populations[role], every_slot.searchsorted(slots)
        features = _scattered(population.features(packed, masks), rows, len(every_slot))
        masks = None if masks is None else _scattered(masks, rows, len(every_slot))
        return role.action_codec.to_env(population.flat_actions(every_slot, features, masks, rows)[rows])

    def observe(self, numbers: np.ndarray, step: Step, finished: Finished) -> None:
        super().observe(numbers, step, finished)
        self._run.advance(len(numbers))
        self._callbacks.offer_step(self.step_locals(step))


def _scattered(values: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    padded = np.zeros((count, *values.shape[1:]), values.dtype)
    padded[rows] = values
    return padded
