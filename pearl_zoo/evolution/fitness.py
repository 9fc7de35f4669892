"""An agent's side of a search: what its members may be, who scores them, and the accounts of their scores."""

import warnings
from typing import Any

import numpy as np
from torch import nn

from pearl_zoo.agent import Agent
from pearl_zoo.envs.compiled.batch import SimulatorBatch
from pearl_zoo.envs.copied_to_workers import CopiedToWorkers
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.functions import FunctionEnv, as_scores
from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.evolution.evaluators.base import Keep
from pearl_zoo.evolution.evaluators.episodes import EpisodeEvaluator, draw_episodes, mean_returns
from pearl_zoo.evolution.evaluators.functions import FunctionEvaluator
from pearl_zoo.evolution.evaluators.population import PopulationRunner
from pearl_zoo.evolution.evaluators.simulated import SimulatedEvaluator
from pearl_zoo.evolution.evaluators.workers import EpisodeWorkers, FunctionWorkers
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.evolution.operators import Bounds
from pearl_zoo.models.actors import VectorActor
from pearl_zoo.models.population import read_vector


class Fitness:
    """`fitness(members)` scores each row as the parameters of the agent's actor, or as a function's argument.

    It counts the steps, logs the episodes, runs the callbacks and updates the normaliser. It reads
    `episodes_per_member`, `fitness_steps`, `common_seeds` and `alive_bonus` from the settings, where they exist.
    """

    def __init__(self, agent: Agent) -> None:
        self._agent, self._run, self._envs = agent, agent.run_state, agent.env_source
        parts, population = (self._run, self._envs, agent.callback_runner), PopulationRunner(agent.policy_runner)
        self._population = population
        self._here = FunctionEvaluator(*parts), EpisodeEvaluator(*parts, population)
        self._in_workers = FunctionWorkers(*parts), EpisodeWorkers(*parts, population)
        self._simulated = SimulatedEvaluator(*parts, population)
        self._has_checked_reach = False
        self._is_counted = False  # whether the scores that `accept` gets next came from us

    @property
    def task(self) -> FunctionEnv | None:
        """The function that is searched, or None on an environment."""
        return self._envs.task

    @property
    def bounds(self) -> Bounds | None:
        return None if (task := self.task) is None else task.limits

    @property
    def x0(self) -> np.ndarray | None:
        return self.task.x0 if self.task is not None and self.task.has_x0 else None

    def actor(self) -> nn.Module:
        """Build what the members are the parameters of: a network, or for a function a bare vector."""
        agent = self._agent
        if self.task is None:
            return agent.networks.actor(sample=getattr(agent.settings, "sample_actions", False))
        if agent.settings.env_wrapper or agent.action_codec.squashed or agent.networks.options.memory:
            raise UsageError(
                "A function is called directly, so env_wrapper, squash_output and memory cannot apply to it."
            )
        return VectorActor(agent.action_codec, self.task.x0)

    def repair(self, members: np.ndarray) -> np.ndarray:
        """Return the members with frozen weights put back, or on a function within its bounds and rounded if due."""
        if self.task is not None:
            return self.task.repair(members)
        if not self.has_frozen_weights:
            return members
        actor = self._agent.policy.actor
        is_free = np.concatenate([np.full(part.numel(), part.requires_grad) for part in actor.parameters()])
        return np.where(is_free, members, read_vector(actor))

    @property
    def has_frozen_weights(self) -> bool:
        policy = getattr(self._agent, "policy", None)  # `setup` may repair before it has built one
        return policy is not None and not all(part.requires_grad for part in policy.actor.parameters())

    def check_reach(self, reach: float) -> None:
        """Warn if rounding would undo the search's first random changes, which go up to about `reach`."""
        if not self._has_checked_reach and self.task is not None and self.task.is_discrete and reach <= 0.5:
            message = "These genes are whole numbers, and sigma is too small to change one. Try sigma=1."
            warnings.warn(message, PearlWarning, stacklevel=4)
        self._has_checked_reach = True

    def as_solution(self, vector: np.ndarray) -> np.ndarray:
        """Return a member in the form that the function takes."""
        return vector if self.task is None else self.task.repair(vector).reshape(self.task.action_space.shape or ())

    def __call__(self, members: np.ndarray, keep: Keep = None, *, seeded: SeededMembers | None = None) -> np.ndarray:
        """Return each member's score as `tell` takes it. `keep` gets every transition that is played."""
        on_function, on_episodes = self._begin()
        scores = (on_episodes if self.task is None else on_function).evaluate(members, seeded, keep)
        self._is_counted = True
        return scores

    def with_measures(self, members: np.ndarray) -> np.ndarray:
        """Return for each member the function's value, and then its measures."""
        outcomes = self._begin()[0].outcomes(members, None)
        self._is_counted = True
        return outcomes

    def _begin(self) -> tuple[FunctionEvaluator, EpisodeEvaluator]:
        # The batch may be another agent's, whose workers are not for one that asked for none.
        has_workers = isinstance(self._envs.require(), CopiedToWorkers) and self._run.settings.has_workers
        on_function, on_episodes = self._in_workers if has_workers else self._here
        self._run.begin_generation()
        self._population.health = self._agent.preprocessor.health
        return on_function, self._simulated if isinstance(self._envs.batch, SimulatorBatch) else on_episodes

    def accept(self, scores: Any, count: int) -> np.ndarray:
        """Check and log the scores of a generation, and return them so that larger is better."""
        run, task = self._run, self.task
        self._agent.resume_state.check_trainable()  # `learn` has, but `tell` may come without it
        fitness = as_scores(scores, count)
        if task is not None and task.minimize:
            fitness = -fitness
        shown = fitness[np.isfinite(fitness)]
        if task is not None:
            run.num_timesteps += 0 if self._is_counted else count
            self._is_counted = False
            run.progress.begin_window(count)
            run.progress.add_evaluations(shown.tolist())
        wants_logs = run.settings.verbose or run.settings.tensorboard_log is not None
        if wants_logs and not (run.phase.is_learning or run.has_users_logger or run.logger.output_formats):
            run.open_logs(type(self._agent).__name__, None)
        if len(shown):
            run.logger.record("Reward/mean_fitness", float(shown.mean()))
            run.logger.record("Reward/best_fitness", float(shown.max()))
        return fitness

    def end_generation(self, metrics: dict[str, float]) -> None:
        """Record the update's values. If the user drives `ask` and `tell`, keep the accounts that `learn` would."""
        run = self._run
        self._agent.record_update(metrics)
        if run.phase.is_learning:
            return
        run.progress.iterations += 1
        run.progress.stop_clock()
        if run.logger.output_formats:
            self._agent.dump_logs()
        run.progress.start_clock()  # the user's evaluations are part of the search's time

    def draw_episodes(self, n_members: int) -> tuple[np.ndarray, list[int]]:
        """Return the member and the seed of each episode of a generation."""
        return draw_episodes(self._run, n_members)

    def of_episodes(self, returns: np.ndarray, episodes: list[Episode], n_members: int) -> np.ndarray:
        return mean_returns(self._run, returns, episodes, n_members)
