"""Has workers score a generation, and puts their answers together as one process would have had them."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import nn

from pearl_zoo.agent import Agent
from pearl_zoo.envs.batch import MAX_DEFAULT_ENVS, EnvList, Step
from pearl_zoo.envs.copied_to_workers import Change, CopiedToWorkers
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.functions import FunctionEnv
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.evolution.evaluators.episodes import Moves, play_members
from pearl_zoo.evolution.evaluators.population import Players
from pearl_zoo.evolution.evaluators.shares import FunctionScorer, Share, deal
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.models import Policy
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.structure import Spaces

_FUNCTION_SHARES = 4  # for each worker, so that one with quick evaluations takes more of them


@dataclass(frozen=True)
class _Generation:
    """What all shares have in common."""

    seeded: SeededMembers | None
    noise_seed: int
    normalizer: Normalizer | None
    changes: list[Change]
    n_envs: int
    timesteps: int
    keeps_all: bool  # every transition comes back, and not only each episode's last


@dataclass(frozen=True)
class _Played:
    episodes: list[Episode]
    returns: np.ndarray
    transitions: Transitions  # whose slots are the episodes' numbers
    moments: tuple[np.ndarray, np.ndarray, float] | None


class Farm:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._token = object()  # stands for this farm without keeping it alive

    def evaluate(
        self, envs: CopiedToWorkers, task: FunctionEnv, members: np.ndarray | SeededMembers, owners: np.ndarray
    ) -> np.ndarray:
        """Return the function's value for each entry of `owners`."""
        # Each `learn` sends the function anew, since what it closes over may have changed.
        self._serve(envs, lambda: partial(FunctionScorer, task), len(envs.changes), envs.runs)
        seeded, matrix = _as_sent(members)
        shares = deal(envs.pool.size * (1 if task.vectorized else _FUNCTION_SHARES), owners, matrix)
        return np.concatenate(self._map(envs, seeded, shares))[_order(shares)]

    def play(
        self,
        envs: CopiedToWorkers,
        members: np.ndarray | SeededMembers,
        owners: np.ndarray,
        seeds: list[int],
        keep: Callable[[Transitions], None] | None,
    ) -> tuple[list[Episode], np.ndarray]:
        """Return the episodes and their returns. Callbacks see one step, in which every episode ends."""
        agent, size, (seeded, matrix) = self._agent, envs.pool.size, _as_sent(members)
        self._serve(envs, lambda: _EpisodeScorer.like(agent, envs))
        n_envs = MAX_DEFAULT_ENVS if agent.settings.n_envs is None else math.ceil(agent.settings.n_envs / size)
        generation = _Generation(
            seeded, seeds[0], agent.normalizer, envs.changes, n_envs, agent.num_timesteps, keep is not None
        )
        shares = deal(size, owners, matrix, seeds)
        parts: list[_Played] = self._map(envs, generation, shares)

        order, unordered = _order(shares), [episode for part in parts for episode in part.episodes]
        episodes = [unordered[position] for position in order]
        returns = np.concatenate([part.returns for part in parts])[order]
        agent.num_timesteps += sum(episode.length for episode in episodes)
        for part in parts:
            if agent.normalizer is not None and part.moments is not None:
                agent.normalizer.merge(*part.moments)
        played = _joined([part.transitions for part in parts])
        agent._was_masked = agent._was_masked or played.masks is not None
        if keep is not None:
            for transitions in _step_by_step(played, agent.settings.n_envs or MAX_DEFAULT_ENVS):
                keep(transitions)
        self._show(envs, played, episodes, returns)
        return episodes, returns

    def _show(self, envs: CopiedToWorkers, played: Transitions, episodes: list[Episode], returns: np.ndarray) -> None:
        ends = np.flatnonzero(played.terminated | played.truncated)
        last, everyone = played.select(ends[np.argsort(played.slots[ends])]), list(range(len(episodes)))
        step = Step(last.next_observations, returns, last.terminated, last.truncated, None, last.infos, everyone)
        actions = self._agent.action_codec.to_env(last.actions)
        self._agent._hooks.step(envs, step, episodes, last.observations, actions, step.observations, {})

    def _serve(self, envs: CopiedToWorkers, describe: Callable[[], Callable[[], Any]], *version: int) -> None:
        if envs.served != (self._token, *version):
            envs.pool.serve(describe())
            envs.served = self._token, *version

    def _map(self, envs: CopiedToWorkers, common: Any, shares: list[Share]) -> list[Any]:
        results = envs.pool.map("score", common, shares)
        if not self._agent._hooks.is_learning:
            envs.rest()
        return results


class _EpisodeScorer(Agent):
    """In a worker: as much of the parent's agent as its members need to play."""

    @classmethod
    def like(cls, agent: Agent, envs: CopiedToWorkers) -> Callable[[], "_EpisodeScorer"]:
        actor, codecs = copy.deepcopy(agent.policy.actor).cpu(), (agent.observation_codec, agent.action_codec)
        assert envs.make is not None
        return partial(cls, actor, codecs, envs.make, agent._connection.spaces, envs.reads_masks, agent.settings.engine)

    def __init__(
        self,
        actor: nn.Module,
        codecs: tuple[Any, Any],
        make: Callable[[], gym.Env],
        spaces: Spaces,
        reads_masks: bool,
        engine: str,
    ) -> None:
        torch.set_num_threads(1)
        self._actor, self._make = actor, make
        super().__init__("MlpPolicy", spaces, device="cpu", engine=engine)
        self.observation_codec, self.action_codec = codecs
        self._changes: list[Change] = []
        self._made: list[gym.Env] = []
        self._envs = EnvList(self._new_env(), 1, self._new_env)
        self._envs.use_layout(spaces.observation_space)
        self._envs.reads_masks = reads_masks
        self._players = Players(self)

    def setup(self) -> None:
        self.policy = Policy(self._actor)

    def score(self, generation: _Generation, share: Share) -> _Played:
        for change in generation.changes[len(self._changes) :]:
            for env in self._made:
                change.apply(env)
        self._changes, self.normalizer = generation.changes, generation.normalizer
        self._envs.n_envs, self._envs.timesteps = min(len(share.numbers), generation.n_envs), generation.timesteps
        self._players.begin(*share.members(generation.seeded), generation.noise_seed, share.numbers)
        kept: list[Transitions] = []

        def on_step(running: np.ndarray, moves: Moves, step: Step, ended: list[Episode]) -> None:
            if generation.keeps_all or ended:
                transitions = Transitions.of(share.numbers[running], *moves[:3], step)
                kept.append(transitions if generation.keeps_all else transitions.select(np.array(step.ended)))

        assert share.seeds is not None
        episodes, returns, seen = play_members(self, self._players, self._envs, share.seeds.tolist(), on_step)
        return _Played(episodes, returns, _joined(kept), seen.moments())

    def close(self) -> None:
        self._envs.close()

    def _new_env(self) -> gym.Env:
        self._made.append(self._make())
        for change in self._changes:
            change.apply(self._made[-1])
        return self._made[-1]


def _as_sent(members: np.ndarray | SeededMembers) -> tuple[SeededMembers | None, np.ndarray | None]:
    return (members, None) if isinstance(members, SeededMembers) else (None, members)


def _order(shares: list[Share]) -> np.ndarray:
    """Return what puts the shares' results, laid end to end, into the generation's order."""
    return np.argsort(np.concatenate([share.numbers for share in shares]))


def _joined(parts: Sequence[Transitions]) -> Transitions:
    columns: dict[str, Any] = {"infos": [info for part in parts for info in part.infos], "notes": {}}
    for name in {column.name for column in fields(Transitions)} - columns.keys():
        values = [getattr(part, name) for part in parts]
        sample = next((value for value in values if value is not None), None)
        if sample is not None:  # only masks can be missing in some parts, where all was then allowed
            for position in (position for position, value in enumerate(values) if value is None):
                values[position] = np.ones((len(parts[position]), sample.shape[1]), bool)
            columns[name] = np.concatenate(values)
    return Transitions(**columns)


def _step_by_step(played: Transitions, n_envs: int) -> Iterator[Transitions]:
    """Yield the transitions as one process plays them: in waves of `n_envs` episodes that step together."""
    by_episode = np.argsort(played.slots, kind="stable")
    slots = played.slots[by_episode]
    steps = np.arange(len(slots)) - slots.searchsorted(slots)
    ticks = slots // n_envs * len(slots) + steps
    order = np.argsort(ticks, kind="stable")
    for rows in np.split(by_episode[order], np.flatnonzero(np.diff(ticks[order])) + 1):
        yield played.select(rows)
