"""The members of population-based training, and the workers that train them.

Each member is an in-memory model file, which is loaded into one reusable agent to be trained.
"""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from pearl_zoo.agent import Agent
from pearl_zoo.agent.loading import Loader, restore_weights
from pearl_zoo.agent.saving import checkpoint, to_file
from pearl_zoo.agent.step_locals import episode_locals
from pearl_zoo.callbacks import BaseCallback
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.errors import DivergedError, UsageError
from pearl_zoo.models import read_vector
from pearl_zoo.storage.model_file import ModelFile
from pearl_zoo.workers.pool import Pool

_MANIFEST_KEYS = ("num_timesteps", "total_timesteps", "env")


@dataclass(frozen=True)
class MemberTask:
    """The training that one member does before the next comparison."""

    file: ModelFile
    settings: dict[str, Any]
    seed: int | None  # reseeds a copy, so that it does not repeat its source's random draws
    steps: int
    budget: int  # the member's remaining steps in the run, on which its schedules are based


@dataclass(frozen=True)
class MemberResult:
    file: ModelFile
    steps: int
    episodes: list[Episode]
    fitness: float  # NaN if no episode has ended


class MemberTrainer:
    """Trains members in turn on one agent. Its weights change in place, so its compiled functions are reused."""

    def __init__(self, build: Callable[[], Agent]) -> None:
        self._agent = build()
        self._agent.step_collector.replays_on_any_env = True
        self._no_experience = checkpoint(self._agent).state["replay"]

    def train(self, _common: None, task: MemberTask) -> MemberResult:
        agent, run = self._agent, self._agent.run_state
        state = copy.deepcopy({"replay": self._no_experience, **task.file.state})
        Loader(ModelFile(task.file.manifest, state), {}, {}).restore(agent, weights_only=False)
        agent.step_preprocessor.health.is_silent = True  # some members are expected to have bad settings
        run.settings = run.settings.parse({**dict(run.settings), **task.settings})
        if task.seed is not None:
            agent.set_random_seed(task.seed)
        start = agent.num_timesteps
        run.progress.begin_window(task.steps + agent.n_envs)
        try:
            agent.learn(task.budget, _StopAt(start + task.steps), log_interval=None, reset_num_timesteps=False)
            file = checkpoint(agent)
        except DivergedError:
            return MemberResult(task.file, task.steps, [], -math.inf)
        episodes = [Episode(episode["r"], int(episode["l"])) for episode in run.progress.recent]
        fitness = sum(episode.reward for episode in episodes) / len(episodes) if episodes else math.nan
        return MemberResult(file, agent.num_timesteps - start, episodes, fitness)

    def close(self) -> None:
        self._agent.env_source.require().close()


class _StopAt(BaseCallback):
    def __init__(self, step: int) -> None:
        super().__init__()
        self._step = step

    def _timesteps_until_due(self, now: int) -> int:
        return self._step - now

    def _on_step(self) -> bool:
        return self.num_timesteps < self._step


class Members:
    """The population of PBT. `agent` holds the best member's weights, and `build(env, **settings)` makes a member."""

    def __init__(self, agent: Agent, build: Callable[..., Agent]) -> None:
        self._agent, self._run, self._build = agent, agent.run_state, build
        self._files: list[ModelFile] = []
        self._seeds: list[int | None] = []
        self._best_weights = read_vector(agent.policy)
        self._pool = Pool(agent.settings.backend, agent.settings.n_workers)
        self._trainer: MemberTrainer | None = None
        self._trains_on: Any = None
        self.experience = _MemberExperience(self._files)

    def train(self, own_settings: list[dict[str, Any]], steps: int, budget: int) -> np.ndarray:
        """Train each member for `steps` steps, log its episodes, and return its mean episode return."""
        run = self._run
        self._prepare()
        shared = {name: value for name, value in run.settings.of_members().items() if not run.settings.is_fixed(name)}
        members = zip(self._files, own_settings, self._seeds, strict=True)
        run.begin_generation()
        results = self._run_tasks([MemberTask(file, shared | own, seed, steps, budget) for file, own, seed in members])
        fitness = np.array([result.fitness for result in results])
        if np.isneginf(fitness).all():
            raise DivergedError("Every member has diverged. Lower the learning rates in search_space.")
        self._files[:] = [result.file for result in results]

        episodes = [episode for result in results for episode in result.episodes]
        run.num_timesteps += sum(result.steps for result in results)
        run.progress.begin_window(len(episodes) or 1)
        run.progress.add(episodes)
        if episodes:
            run.logger.record("Reward/best_fitness", float(np.nanmax(fitness)))
        returns = np.array([episode.reward for episode in episodes])
        self._agent.callback_runner.offer_step(episode_locals(episodes, returns))
        return fitness

    def replace(self, sources: np.ndarray, best: int) -> None:
        """Make each member a copy of its source, and give the agent the weights of the best."""
        agent, file = self._agent, self._files[best]
        restore_weights(agent, file.state)
        agent.policy_runner.was_masked = file.manifest["env"]["gave_masks"]
        self._best_weights = read_vector(agent.policy)
        self._files[:] = [self._files[source] for source in sources]
        self._seeds = [None if source == own else self._run.draw_seed() for own, source in enumerate(sources)]

    def _prepare(self) -> None:
        agent, run = self._agent, self._run
        if not self._files:
            seeds = run.rng.integers(2**63, size=run.settings.population_size).tolist()
            spaces, settings = agent.env_source.spaces, run.settings.of_members()
            self._files[:] = [checkpoint(self._build(spaces, **settings | {"seed": seed})) for seed in seeds]
            self._seeds = [None] * len(seeds)
            run.save_rng_state()
        if not np.array_equal(read_vector(agent.policy), self._best_weights):  # the user has replaced the weights
            own = to_file(agent, include_replay=False, policy_only=False).state
            for file in self._files:
                file.state["policy"], file.state["training"]["networks"] = own["policy"], own["training"]["networks"]
        if not run.num_timesteps:  # a new run, with schedules that start again
            for file in self._files:
                file.manifest["num_timesteps"] = 0

    def _run_tasks(self, tasks: list[MemberTask]) -> list[MemberResult]:
        envs, settings = self._agent.env_source, self._run.settings
        if (batch := envs.require()) is not self._trains_on:
            if not batch.seeds_each_episode:
                raise UsageError(
                    "PBT cannot use a vector environment, because each member must be able to resume its own episodes. "
                    "Pass an environment id or a function that creates the environment."
                )
            # Whether to compile must not depend on which members a process has already trained.
            own = settings.of_members() | {"engine": "eager" if settings.engine == "eager" else "compiled"}
            env = envs.given
            if envs.from_id and envs.recipe is not None:
                env = envs.recipe.portable()
                own |= {"env_kwargs": None, "env_wrapper": None, "n_envs": envs.n_envs}
            self._new_trainer, self._trainer = partial(MemberTrainer, partial(self._build, env, **own)), None
            self._pool.serve(partial(_single_threaded, self._new_trainer))
            self._trains_on = batch
        if settings.n_workers > 1 or settings.backend != "process":
            results = self._pool.map("train", None, tasks)
            self._pool.rest()
            return results
        self._trainer = self._trainer or self._new_trainer()
        return [self._trainer.train(None, task) for task in tasks]

    def state_dict(self) -> dict[str, Any]:
        tiers = [{tier: tree for tier, tree in file.state.items() if tier != "replay"} for file in self._files]
        manifests = [{key: file.manifest[key] for key in _MANIFEST_KEYS} for file in self._files]
        return {"manifests": manifests, "states": tiers, "seeds": self._seeds, "shown": self._best_weights}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        pairs = zip(state["manifests"], state["states"], strict=True)
        self._files[:] = [ModelFile({**manifest, "settings": {}}, tiers) for manifest, tiers in pairs]
        self._seeds, self._best_weights = list(state["seeds"]), state["shown"]


class _MemberExperience:
    """The members' buffers and unfinished episodes, which are saved only with `include_replay=True`."""

    def __init__(self, files: list[ModelFile]) -> None:
        self._files = files

    def state_dict(self) -> dict[str, Any]:
        return {"members": [file.state.get("replay") for file in self._files]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for file, replay in zip(self._files, state["members"], strict=True):
            file.state.update({} if replay is None else {"replay": replay})


def _single_threaded(build: Callable[[], MemberTrainer]) -> MemberTrainer:
    torch.set_num_threads(1)  # affects only this worker process
    return build()
