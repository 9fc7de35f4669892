"""Trains the members of PBT. Each is an in-memory model file, and is loaded into one reusable agent to be trained."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pearl_zoo.agent import Agent
from pearl_zoo.agent.loading import Loader
from pearl_zoo.agent.saving import to_file
from pearl_zoo.callbacks import BaseCallback
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.errors import DivergedError
from pearl_zoo.storage.model_file import ModelFile


@dataclass(frozen=True)
class MemberTask:
    """One member's training until the next comparison."""

    file: ModelFile
    settings: dict[str, Any]
    seed: int | None  # reseeds a copy, so that it does not repeat its source's random draws
    steps: int
    budget: int  # the steps that it has left in the run, which its schedules are based on


@dataclass(frozen=True)
class MemberResult:
    file: ModelFile
    steps: int
    episodes: list[Episode]
    fitness: float  # NaN if no episode has ended


def checkpoint(agent: Agent) -> ModelFile:
    return copy.deepcopy(to_file(agent, include_replay=True, policy_only=False))


class MemberTrainer:
    """Weights change in place, so the functions compiled for one member are reused for all."""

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
