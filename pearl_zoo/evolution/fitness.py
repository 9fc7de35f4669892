"""Fitness evaluation: builds, constrains and scores the members of a search, and logs their scores."""

import weakref
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
from torch import nn

from pearl_zoo.agent import Agent
from pearl_zoo.agent.step_locals import episode_locals
from pearl_zoo.envs.costs import required_episode_costs
from pearl_zoo.envs.env_list import EnvList
from pearl_zoo.envs.episodes import Episode, EpisodeLimit
from pearl_zoo.envs.functions import FunctionEnv, as_scores
from pearl_zoo.errors import UsageError
from pearl_zoo.evolution.episode_player import EpisodePlayer, Generation, Keep
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.evolution.operators import Bounds
from pearl_zoo.evolution.shaping import feasible_first
from pearl_zoo.evolution.shards import FunctionWorker, divide
from pearl_zoo.models.actors import VectorActor
from pearl_zoo.models.memory import Recurrent
from pearl_zoo.models.population import parameters_of, read_vector

_FUNCTION_SHARDS = 4  # shards per worker, so that a worker that finishes early can take more


class Fitness:
    """Evaluates the members of a population, on an environment or on a black-box function.

    `fitness(members)` scores each row as the parameters of the agent's actor, or as the function's argument. It also
    counts the steps, logs the episodes, runs the callbacks and updates the normaliser. It uses the settings
    `episodes_per_member`, `fitness_steps`, `common_seeds`, `alive_bonus` and `cost_limit` if the agent has them.
    """

    def __init__(self, agent: Agent) -> None:
        self._agent, self._run, self._envs = agent, agent.run_state, agent.env_source
        self._player = EpisodePlayer(self._run, agent.callback_runner, agent.policy_runner)
        self.updates_normalizer = True
        self._is_counted = False  # whether the next scores passed to `accept` are already counted as timesteps

    @property
    def task(self) -> FunctionEnv | None:
        """The function that is being optimised, or None if the agent trains on an environment."""
        return self._envs.task

    @property
    def bounds(self) -> Bounds | None:
        return None if (task := self.task) is None else task.limits

    @property
    def x0(self) -> np.ndarray | None:
        return self.task.x0 if self.task is not None and self.task.has_x0 else None

    def actor(self) -> nn.Module:
        """Build the module whose parameters are searched: a policy network, or a plain vector for a function."""
        agent = self._agent
        if self.task is None:
            actor = agent.networks.actor(sample=getattr(agent.settings, "sample_actions", False))
            for module in actor.modules():
                if isinstance(module, Recurrent):  # a state that decays quickly barely changes any member's return
                    module.lengthen_time_scales()
            return actor
        if agent.settings.has_cost_limit:
            raise UsageError("cost_limit needs an environment. For a function, subtract a penalty from its value.")
        if agent.settings.env_wrapper or agent.action_codec.squashed or agent.networks.options.memory:
            raise UsageError(
                "env_wrapper, squash_output and memory cannot apply to a function, because it is called directly. "
                "Remove these options."
            )
        return VectorActor(agent.action_codec, self.task.x0)

    def repair(self, members: np.ndarray) -> np.ndarray:
        """Make the members valid: restore frozen weights, or clip to a function's bounds and round discrete genes."""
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
        return policy is not None and not all(part.requires_grad for part in parameters_of(policy.actor))

    @property
    def has_integer_genes(self) -> bool:
        return self.task is not None and self.task.is_discrete

    @property
    def min_sigma(self) -> float:
        """The smallest standard deviation allowed, so that about one integer gene still changes after rounding."""
        if self.task is None or not self.task.is_discrete:
            return 0.0
        return -0.5 / NormalDist().inv_cdf(0.5 / max(len(self.task.x0), 3))

    def as_solution(self, vector: np.ndarray) -> np.ndarray:
        """Return a member in the form that the function takes."""
        return vector if self.task is None else self.task.repair(vector).reshape(self.task.action_space.shape or ())

    def __call__(self, members: np.ndarray, keep: Keep = None, *, seeded: SeededMembers | None = None) -> np.ndarray:
        """Return each member's score, in the form that `tell` takes. `keep` is called with all played transitions."""
        if self.task is not None:
            return self._function_outcomes(self.task, members, seeded)[:, 0]
        envs, run = self._envs.require(), self._run
        run.begin_generation()
        owners, seeds = self.draw_episodes(len(members))
        updated = self._agent.normalizer if self.updates_normalizer else None
        generation = Generation(members, seeded, owners, seeds, self.episode_limit(), keep, updated)
        episodes, returns = self._player.play(envs, generation, self._agent.step_preprocessor.health)
        run.progress.begin_window(len(episodes))
        run.progress.add(episodes)
        scores = self.of_episodes(returns, episodes, len(members))
        if not run.settings.has_cost_limit:
            return scores
        costs = required_episode_costs(episodes, envs.name).reshape(len(members), -1).mean(1)
        run.progress.costs.measure(float(costs.min()))
        run.logger.record("train/feasible_fraction", float(np.mean(costs <= run.settings.cost_limit)))
        return feasible_first(scores, costs, run.settings.cost_limit)

    def with_measures(self, members: np.ndarray) -> np.ndarray:
        """Return one row for each member, with the function's value followed by its measures."""
        assert self.task is not None
        return self._function_outcomes(self.task, members, None)

    def _function_outcomes(self, task: FunctionEnv, members: np.ndarray, seeded: SeededMembers | None) -> np.ndarray:
        envs, run = self._envs.require(), self._run
        run.begin_generation()
        owners = np.repeat(np.arange(len(members)), getattr(run.settings, "episodes_per_member", 1))
        candidates = task.repair(members)[owners]
        if isinstance(envs, EnvList) and (pool := envs.pool) is not None and run.settings.has_workers:
            # Each `learn` sends the function again, because the variables in its closure may have changed.
            if pool.purpose != (purpose := (weakref.ref(self), len(envs.changes), pool.rests)):
                pool.serve(partial(FunctionWorker, task), purpose)
            count = pool.size * (1 if task.vectorized else _FUNCTION_SHARDS)
            shards, order = divide(count, owners, None if seeded else members)
            outcomes = np.concatenate(pool.map("score", seeded, shards))[order]
            if not run.phase.is_learning:
                pool.rest()
        else:
            outcomes = task.outcomes(candidates)
        run.num_timesteps, self._is_counted = run.num_timesteps + len(outcomes), True
        if (callbacks := self._agent.callback_runner).are_listening:
            rewards = -outcomes[:, 0] if task.minimize else outcomes[:, 0]
            shown = episode_locals([Episode(reward, 1) for reward in rewards.tolist()], rewards)
            shown["actions"] = shown["clipped_actions"] = lambda: candidates
            callbacks.offer_step({**shown, "new_obs": lambda: np.zeros(len(rewards), np.int64)})
        return outcomes.reshape(len(members), -1, outcomes.shape[1]).mean(1)

    def accept(self, scores: Any, count: int) -> np.ndarray:
        """Check and log the scores of a generation, and return them so that larger is better."""
        run, task = self._run, self.task
        self._agent.resume_state.check_trainable()  # `learn` checks this too, but `tell` can be called without it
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
        """Log the update's metrics. If the user calls `ask` and `tell` directly, also do the bookkeeping of `learn`."""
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
        """Return the member index and the seed for each episode of a generation."""
        settings = self._run.settings
        each, common = getattr(settings, "episodes_per_member", 1), getattr(settings, "common_seeds", True)
        seeds = self._run.rng.integers(2**31, size=each if common else n_members * each)
        return np.repeat(np.arange(n_members), each), seeds.tolist() * (n_members if common else 1)

    def episode_limit(self) -> EpisodeLimit:
        """Return the step limit for the members' episodes."""
        return EpisodeLimit(getattr(self._run.settings, "fitness_steps", None))

    def of_episodes(self, returns: np.ndarray, episodes: list[Episode], n_members: int) -> np.ndarray:
        """Return each member's mean return, after subtracting `alive_bonus` for each step."""
        lengths = np.array([episode.length for episode in episodes])
        return (returns - getattr(self._run.settings, "alive_bonus", 0.0) * lengths).reshape(n_members, -1).mean(1)
