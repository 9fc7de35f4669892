"""Trains members that are whole agents. They travel as model files, and take turns in one live agent."""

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
class Turn:
    """One member's next stretch of training."""

    file: ModelFile
    settings: dict[str, Any]
    seed: int | None  # for a copy, which must not repeat what its source does
    steps: int
    budget: int  # the steps that it has left in the run, which its schedules go by


@dataclass(frozen=True)
class Trained:
    file: ModelFile
    steps: int
    episodes: list[Episode]
    fitness: float  # NaN if no episode has ended


def file_of(agent: Agent) -> ModelFile:
    return copy.deepcopy(to_file(agent, include_replay=True, policy_only=False))


class Trainer:
    """Weights change in place, so what the agent has compiled for one member serves all."""

    def __init__(self, build: Callable[[], Agent]) -> None:
        self._agent = build()
        self._agent.collector.replays_on_any_env = True
        self._no_experience = file_of(self._agent).state["replay"]

    def train(self, _common: None, turn: Turn) -> Trained:
        agent, run = self._agent, self._agent.run_state
        state = copy.deepcopy({"replay": self._no_experience, **turn.file.state})
        Loader(ModelFile(turn.file.manifest, state), {}, {}).restore(agent, weights_only=False)
        agent.preprocessor.health.is_silent = True  # bad settings are meant to be among the members'
        run.settings = run.settings.parse({**dict(run.settings), **turn.settings})
        if turn.seed is not None:
            agent.set_random_seed(turn.seed)
        start = agent.num_timesteps
        run.progress.begin_window(turn.steps + agent.n_envs)
        try:
            agent.learn(turn.budget, _StopAt(start + turn.steps), log_interval=None, reset_num_timesteps=False)
            file = file_of(agent)
        except DivergedError:
            return Trained(turn.file, turn.steps, [], -math.inf)
        episodes = [Episode(episode["r"], int(episode["l"])) for episode in run.progress.recent]
        fitness = sum(episode.reward for episode in episodes) / len(episodes) if episodes else math.nan
        return Trained(file, agent.num_timesteps - start, episodes, fitness)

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
