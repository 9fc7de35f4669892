"""Scores members, on episodes or on a function, and keeps the agent's accounts while it does."""

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np
from torch import nn

from pearl_zoo.envs.batch import EnvBatch, EnvList, Step
from pearl_zoo.envs.copied_to_workers import CopiedToWorkers
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.functions import FunctionEnv, as_scores
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.evolution.evaluators.episodes import Moves, play_members
from pearl_zoo.evolution.evaluators.population import Players
from pearl_zoo.evolution.evaluators.workers import Farm
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.logger import logger_for_learn
from pearl_zoo.models.actors import VectorActor
from pearl_zoo.models.population import read_vector

if TYPE_CHECKING:
    from pearl_zoo.agent import Agent


class Fitness:
    """`fitness(members)` scores each row as the parameters of the agent's actor, or as a function's argument.

    It counts the steps, logs the episodes, runs the callbacks and updates the normaliser. It reads
    `episodes_per_member`, `common_seeds` and `alive_bonus` from the agent's settings, where it has them.
    """

    def __init__(self, agent: "Agent") -> None:
        self._agent = agent
        self._players = Players(agent)
        self._farm = Farm(agent)
        self._has_warned = False
        self._has_checked_reach = False
        self._is_counted = False  # whether the scores that `accept` gets next came from us

    @property
    def task(self) -> FunctionEnv | None:
        """The function that is searched, or None on an environment."""
        return self._agent._connection.task

    def actor(self) -> nn.Module:
        """Build what the members are the parameters of: a network, or for a function a bare vector."""
        agent = self._agent
        if self.task is None:
            return agent.networks.actor(sample=getattr(agent.settings, "sample_actions", False))
        if agent.settings.env_wrapper or agent.action_codec.squashed:
            raise UsageError("A function is called directly, so env_wrapper and squash_output cannot apply to it.")
        return VectorActor(agent.action_codec, self.task.x0)

    def repair(self, members: np.ndarray) -> np.ndarray:
        """Return the members with frozen weights put back, or on a function within its bounds and rounded if due."""
        if self.task is not None:
            return self.task.repair(members)
        if not self._has_frozen_weights:
            return members
        actor = self._agent.policy.actor
        is_free = np.concatenate([np.full(part.numel(), part.requires_grad) for part in actor.parameters()])
        return np.where(is_free, members, read_vector(actor))

    @property
    def _has_frozen_weights(self) -> bool:
        policy = getattr(self._agent, "policy", None)  # `setup` may repair before it has built one
        return policy is not None and not all(part.requires_grad for part in policy.actor.parameters())

    def check_reach(self, reach: float) -> None:
        """Warn if rounding would undo the search's first random changes, which go up to about `reach`."""
        if not self._has_checked_reach and self.task is not None and self.task.is_discrete and reach <= 0.5:
            message = "These genes are whole numbers, and sigma is too small to change one. Try sigma=1."
            warnings.warn(message, PearlWarning, stacklevel=3)
        self._has_checked_reach = True

    def as_solution(self, vector: np.ndarray) -> np.ndarray:
        """Return a member in the form that the function takes."""
        return vector if self.task is None else self.task.repair(vector).reshape(self.task.action_space.shape or ())

    def __call__(self, members: np.ndarray, keep: Callable[[Transitions], None] | None = None) -> np.ndarray:
        """Return each member's score as `tell` takes it. `keep` gets every transition that is played."""
        return self._score(members, None, keep)

    def _score(
        self, members: np.ndarray, seeded: SeededMembers | None, keep: Callable[[Transitions], None] | None = None
    ) -> np.ndarray:
        """Workers get `seeded`, if there is one, in place of the members that it makes."""
        agent = self._agent
        envs = agent._connection.require()
        agent._hooks.begin_generation()
        if self.task is None:
            return self._play(envs, members, seeded, keep)
        return self._evaluate(envs, self.task, members, seeded)

    def accept(self, scores: Any, count: int) -> np.ndarray:
        """Check and log the scores of a generation, and return them so that larger is better."""
        agent, task = self._agent, self.task
        agent._leftovers.check_trainable()  # `learn` has, but `tell` may come without it
        fitness = as_scores(scores, count)
        if task is not None and task.minimize:
            fitness = -fitness
        shown = fitness[np.isfinite(fitness)]
        if task is not None:
            agent.num_timesteps += 0 if self._is_counted else count
            self._is_counted = False
            agent._progress.begin_window(count)
            agent._progress.add(Episode(score, 1) for score in shown.tolist())
        if not (agent._hooks.is_learning or agent._has_own_logger or agent.logger.output_formats):
            self._open_logs()
        if len(shown):
            agent.logger.record("Reward/mean_fitness", float(shown.mean()))
            agent.logger.record("Reward/best_fitness", float(shown.max()))
        return fitness

    def end_generation(self, metrics: dict[str, float]) -> None:
        """Record the update's values. If the user drives `ask` and `tell`, keep the accounts that `learn` would."""
        agent = self._agent
        agent.record_update(metrics)
        if agent._hooks.is_learning:
            return
        agent._progress.iterations += 1
        agent._progress.stop_clock()
        if agent.logger.output_formats:
            agent.dump_logs()
        agent._progress.start_clock()  # the user's evaluations are part of the search's time

    def draw_episodes(self, n_members: int) -> tuple[np.ndarray, list[int]]:
        """Return the member and the seed of each episode of a generation."""
        settings = self._agent.settings
        each = getattr(settings, "episodes_per_member", 1)
        common = getattr(settings, "common_seeds", True)
        seeds = self._agent.rng.integers(2**31, size=each if common else n_members * each)
        return np.repeat(np.arange(n_members), each), np.resize(seeds, n_members * each).tolist()

    def of_episodes(self, returns: np.ndarray, episodes: list[Episode], n_members: int) -> np.ndarray:
        lengths = np.array([episode.length for episode in episodes])
        return (returns - getattr(self._agent.settings, "alive_bonus", 0.0) * lengths).reshape(n_members, -1).mean(1)

    def _open_logs(self) -> None:
        agent = self._agent
        if agent.verbose or agent.tensorboard_log is not None:
            agent._logger = logger_for_learn(agent.verbose, agent.tensorboard_log, type(agent).__name__, None)

    def _evaluate(
        self, envs: EnvBatch, task: FunctionEnv, members: np.ndarray, seeded: SeededMembers | None
    ) -> np.ndarray:
        agent, each = self._agent, getattr(self._agent.settings, "episodes_per_member", 1)
        candidates = np.repeat(task.repair(members), each, axis=0)
        if self._has_workers(envs):
            values = self._farm.evaluate(envs, task, seeded or members, np.repeat(np.arange(len(members)), each))
        else:
            values = task.values(candidates)
        agent.num_timesteps += len(values)
        self._is_counted = True
        rewards = -values if task.minimize else values
        agent._hooks.offer_step(
            {
                "actions": lambda: candidates,
                "clipped_actions": lambda: candidates,
                "rewards": lambda: rewards,
                "dones": lambda: np.ones(len(rewards), bool),
                "infos": lambda: [{"episode": {"r": reward, "l": 1}} for reward in rewards.tolist()],
                "new_obs": lambda: np.zeros(len(rewards), np.int64),
            }
        )
        return values.reshape(len(members), -1).mean(1)

    def _play(
        self,
        envs: EnvBatch,
        members: np.ndarray,
        seeded: SeededMembers | None,
        keep: Callable[[Transitions], None] | None,
    ) -> np.ndarray:
        progress, (owners, seeds) = self._agent._progress, self.draw_episodes(len(members))
        if self._has_workers(envs):
            episodes, returns = self._farm.play(envs, seeded or members, owners, seeds, keep)
        else:
            episodes, returns = self._play_here(envs, members, owners, seeds, keep)
        progress.begin_window(len(episodes))
        progress.add(episodes)
        return self.of_episodes(returns, episodes, len(members))

    def _play_here(
        self,
        envs: EnvBatch,
        members: np.ndarray,
        owners: np.ndarray,
        seeds: list[int],
        keep: Callable[[Transitions], None] | None,
    ) -> tuple[list[Episode], np.ndarray]:
        agent, hooks = self._agent, self._agent._hooks
        self._widen(envs, len(seeds))
        self._players.begin(members, owners, seeds[0])

        def on_step(running: np.ndarray, moves: Moves, step: Step, ended: list[Episode]) -> None:
            observations, actions, masks, env_actions = moves
            agent.num_timesteps += len(running)
            if keep is not None:
                keep(Transitions.of(running, observations, actions, masks, step))
            hooks.step(envs, step, ended, observations, env_actions, step.observations, {})

        episodes, returns, seen = play_members(agent, self._players, envs, seeds, on_step)
        seen.commit()
        return episodes, returns

    def _has_workers(self, envs: EnvBatch) -> TypeGuard[CopiedToWorkers]:
        """The batch may be another agent's, whose workers are not for one that asked for none."""
        return isinstance(envs, CopiedToWorkers) and self._agent.settings._has_workers

    def _widen(self, envs: EnvBatch, n_episodes: int) -> None:
        if not isinstance(envs, EnvList) or self._agent.settings.n_envs is not None:
            return
        if envs.make is not None:
            envs.widen(n_episodes)
        elif not self._has_warned:
            self._has_warned = True
            message = "On a single Env the members play one after another. An id or a factory function is faster."
            warnings.warn(message, PearlWarning, stacklevel=8)
