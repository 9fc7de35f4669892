"""Scores members by the episodes that they play."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.agent.step_locals import batch_locals
from pearl_zoo.envs.batch import EnvBatch, EnvList, Step
from pearl_zoo.envs.compiled.batch import SimulatorBatch
from pearl_zoo.envs.episodes import Episode, EpisodeLimit, play
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import PearlWarning
from pearl_zoo.evolution.evaluators.base import Evaluator, Keep
from pearl_zoo.evolution.evaluators.population import ObservationTally, PopulationRunner
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.rollout.source import EnvSource

_SAMPLED_ROWS = 4  # of each step, so that a sample reaches beyond the episodes' first steps
# The observations, the flat actions, the masks, and the actions as the environments took them.
Moves = tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray]
OnStep = Callable[[np.ndarray, Moves, Step, dict[int, Episode]], None]


class EpisodeEvaluator(Evaluator):
    """Plays all members at once, each in its own environment."""

    def __init__(self, run: RunState, envs: EnvSource, callbacks: CallbackRunner, population: PopulationRunner) -> None:
        super().__init__(run, envs, callbacks)
        self._population, self._runner = population, population.runner
        self._has_warned = False

    def evaluate(self, members: np.ndarray, seeded: SeededMembers | None, keep: Keep) -> np.ndarray:
        episodes, returns = self._play(members, seeded, *draw_episodes(self._run, len(members)), keep)
        self._run.progress.begin_window(len(episodes))
        self._run.progress.add(episodes)
        return mean_returns(self._run, returns, episodes, len(members))

    def _play(
        self, members: np.ndarray, seeded: SeededMembers | None, owners: np.ndarray, seeds: list[int], keep: Keep
    ) -> tuple[list[Episode], np.ndarray]:
        run, envs, callbacks = self._run, self._envs.require(), self._callbacks
        self._widen(envs, len(seeds))
        self._population.begin(members, owners, seeds[0])

        def on_step(running: np.ndarray, moves: Moves, step: Step, ended: dict[int, Episode]) -> None:
            observations, actions, masks, env_actions = moves
            run.num_timesteps += len(running)
            if keep is not None:
                keep(Transitions.of(running, observations, actions, masks, step))
            if callbacks.are_listening:
                seen = observations, env_actions, step, ended, step.observations
                callbacks.offer_step(batch_locals(self._runner, envs, *seen))

        limit = fitness_limit(run)
        episodes, returns, tally = play_members(self._population, envs, seeds, limit, on_step, callbacks.release_step)
        tally.commit()
        return episodes, returns

    def _widen(self, envs: EnvBatch, n_episodes: int) -> None:
        if isinstance(envs, SimulatorBatch):
            envs.widen(n_episodes)
        if not isinstance(envs, EnvList) or self._run.settings.n_envs is not None:
            return
        if envs.make is not None:
            envs.widen(n_episodes)
        elif not self._has_warned:
            self._has_warned = True
            message = "On a single Env the members play one after another. An id or a factory function is faster."
            warnings.warn(message, PearlWarning, stacklevel=9)


def draw_episodes(run: RunState, n_members: int) -> tuple[np.ndarray, list[int]]:
    """Return the member and the seed of each episode of a generation."""
    each, common = getattr(run.settings, "episodes_per_member", 1), getattr(run.settings, "common_seeds", True)
    seeds = run.rng.integers(2**31, size=each if common else n_members * each)
    return np.repeat(np.arange(n_members), each), np.resize(seeds, n_members * each).tolist()


def fitness_limit(run: RunState, time_limit: int | None = None) -> EpisodeLimit:
    """Return where a member's episode is cut off: at `fitness_steps` or `time_limit`, whichever is first."""
    return EpisodeLimit(min(filter(None, (getattr(run.settings, "fitness_steps", None), time_limit)), default=None))


def mean_returns(run: RunState, returns: np.ndarray, episodes: list[Episode], n_members: int) -> np.ndarray:
    lengths = np.array([episode.length for episode in episodes])
    return (returns - getattr(run.settings, "alive_bonus", 0.0) * lengths).reshape(n_members, -1).mean(1)


def play_members(
    population: PopulationRunner,
    envs: EnvBatch,
    seeds: list[int],
    limit: EpisodeLimit,
    on_step: OnStep,
    before_step: Callable[[], None] = lambda: None,
) -> tuple[list[Episode], np.ndarray, ObservationTally]:
    """Play an episode for each seed, and return them with their returns and with what was observed."""
    tally, to_env = ObservationTally(population.runner), population.runner.action_codec.to_env
    moves: Any = None
    health = population.health

    def act(running: np.ndarray, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        nonlocal moves
        before_step()
        if health is not None and health.rows_wanted:
            health.see(observations[:_SAMPLED_ROWS], masks if masks is None else masks[:_SAMPLED_ROWS])
        actions = population.act(running, tally.features(observations, masks), masks)
        moves = observations, actions, masks, to_env(actions)
        return moves[-1]

    return *play(envs, seeds, act, lambda running, step, ended: on_step(running, moves, step, ended), limit), tally
