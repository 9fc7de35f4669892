"""Has workers score a generation, and puts their answers together as one process would have had them."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import gymnasium as gym
import numpy as np
import torch

from pearl_zoo.agent.step_locals import batch_locals
from pearl_zoo.engine import Engine
from pearl_zoo.envs.batch import MAX_DEFAULT_ENVS, EnvList, Step
from pearl_zoo.envs.copied_to_workers import Change, CopiedToWorkers
from pearl_zoo.envs.episodes import Episode, EpisodeLimit
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.evolution.evaluators.base import Keep
from pearl_zoo.evolution.evaluators.episodes import EpisodeEvaluator, Moves, fitness_limit, play_members
from pearl_zoo.evolution.evaluators.functions import FunctionEvaluator
from pearl_zoo.evolution.evaluators.population import PopulationRunner
from pearl_zoo.evolution.evaluators.shares import FunctionScorer, Share, deal
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.models import Policy
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.normalize import Normalizer
from pearl_zoo.spaces.observations import ObservationCodec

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
    limit: EpisodeLimit


@dataclass(frozen=True)
class _Played:
    episodes: list[Episode]
    returns: np.ndarray
    transitions: Transitions  # whose slots are the episodes' numbers
    moments: tuple[np.ndarray, np.ndarray, float] | None


class FunctionWorkers(FunctionEvaluator):
    def _outcomes(self, candidates: np.ndarray, members: np.ndarray | SeededMembers, owners: np.ndarray) -> np.ndarray:
        envs, task = self._envs.require(), self._envs.task
        # Each `learn` sends the function anew, since what it closes over may have changed.
        envs.serve(self, lambda: partial(FunctionScorer, task), len(envs.changes), envs.runs)
        seeded, matrix = (members, None) if isinstance(members, SeededMembers) else (None, members)
        shares = deal(envs.pool.size * (1 if task.vectorized else _FUNCTION_SHARES), owners, matrix)
        return np.concatenate(envs.score(seeded, shares, rests=not self._run.phase.is_learning))[_order(shares)]


class EpisodeWorkers(EpisodeEvaluator):
    """Callbacks see one step of a generation, in which every episode ends."""

    def _play(
        self, members: np.ndarray, seeded: SeededMembers | None, owners: np.ndarray, seeds: list[int], keep: Keep
    ) -> tuple[list[Episode], np.ndarray]:
        run, runner, envs = self._run, self._runner, self._envs.require()
        envs.serve(self, lambda: self._describe_worker(envs))
        n_envs = MAX_DEFAULT_ENVS if run.settings.n_envs is None else math.ceil(run.settings.n_envs / envs.pool.size)
        keeps_all, limit = keep is not None, fitness_limit(run)
        common = _Generation(
            seeded, seeds[0], runner.normalizer, envs.changes, n_envs, run.num_timesteps, keeps_all, limit
        )
        shares = deal(envs.pool.size, owners, members if seeded is None else None, seeds)
        parts: list[_Played] = envs.score(common, shares, rests=not run.phase.is_learning)

        order, unordered = _order(shares), [episode for part in parts for episode in part.episodes]
        episodes = [unordered[position] for position in order]
        returns = np.concatenate([part.returns for part in parts])[order]
        run.num_timesteps += sum(episode.length for episode in episodes)
        for part in parts:
            if runner.normalizer is not None and part.moments is not None:
                runner.normalizer.merge(*part.moments)
        played = Transitions.joined([part.transitions for part in parts])
        runner.was_masked = runner.was_masked or played.masks is not None
        if keep is not None:
            for transitions in _step_by_step(played, run.settings.n_envs or MAX_DEFAULT_ENVS):
                keep(transitions)
        self._show(envs, played, episodes, returns)
        return episodes, returns

    def _describe_worker(self, envs: CopiedToWorkers) -> Callable[[], "_EpisodeScorer"]:
        runner, is_eager = self._runner, self._run.settings.engine == "eager"
        policy, codecs = (
            Policy(copy.deepcopy(runner.policy.actor).cpu()),
            (runner.observation_codec, runner.action_codec),
        )
        assert envs.make is not None
        return partial(_EpisodeScorer, policy, *codecs, envs.make, envs.reads_masks, is_eager)

    def _show(self, envs: CopiedToWorkers, played: Transitions, episodes: list[Episode], returns: np.ndarray) -> None:
        ends = len(played) - 1 - np.unique(played.slots[::-1], return_index=True)[1]
        last, everyone = played.select(ends), list(range(len(episodes)))
        step = Step(last.next_observations, returns, last.terminated, last.truncated, None, last.infos, everyone)
        actions = self._runner.action_codec.to_env(last.actions)
        seen = last.observations, actions, step, dict(enumerate(episodes)), step.observations
        self._callbacks.offer_step(batch_locals(self._runner, envs, *seen))


class _EpisodeScorer:
    """In a worker: the environments, and a runner for the members that play in them."""

    def __init__(
        self,
        policy: Policy,
        observations: ObservationCodec,
        actions: ActionCodec,
        make: Callable[[], gym.Env],
        reads_masks: bool,
        is_eager: bool,
    ) -> None:
        torch.set_num_threads(1)
        self._runner = PolicyRunner(observations, actions, None, Engine(eager=is_eager))
        self._runner.policy = policy.eval()
        self._population, self._make = PopulationRunner(self._runner), make
        self._changes: list[Change] = []
        self._made: list[gym.Env] = []
        self._envs = EnvList(self._new_env(), 1, self._new_env)
        self._envs.use_layout(observations.space)
        self._envs.reads_masks = reads_masks

    def score(self, generation: _Generation, share: Share) -> _Played:
        for change in generation.changes[len(self._changes) :]:
            for env in self._made:
                change.apply(env)
        self._changes, self._runner.normalizer = generation.changes, generation.normalizer
        self._envs.n_envs, self._envs.timesteps = min(len(share.numbers), generation.n_envs), generation.timesteps
        self._population.begin(*share.members(generation.seeded), generation.noise_seed, share.numbers)
        kept: list[Transitions] = []

        def on_step(running: np.ndarray, moves: Moves, step: Step, ended: dict[int, Episode]) -> None:
            if generation.keeps_all or ended:
                transitions = Transitions.of(share.numbers[running], *moves[:3], step)
                kept.append(transitions if generation.keeps_all else transitions.select(np.array(list(ended))))

        assert share.seeds is not None
        seeds = share.seeds.tolist()
        episodes, returns, seen = play_members(self._population, self._envs, seeds, generation.limit, on_step)
        return _Played(episodes, returns, Transitions.joined(kept), seen.moments())

    def close(self) -> None:
        self._envs.close()

    def _new_env(self) -> gym.Env:
        self._made.append(self._make())
        for change in self._changes:
            change.apply(self._made[-1])
        return self._made[-1]


def _order(shares: list[Share]) -> np.ndarray:
    """Return what puts the shares' results, laid end to end, into the generation's order."""
    return np.argsort(np.concatenate([share.numbers for share in shares]))


def _step_by_step(played: Transitions, n_envs: int) -> Iterator[Transitions]:
    """Yield the transitions as one process plays them: in waves of `n_envs` episodes that step together."""
    by_episode = np.argsort(played.slots, kind="stable")
    slots = played.slots[by_episode]
    steps = np.arange(len(slots)) - slots.searchsorted(slots)
    ticks = slots // n_envs * len(slots) + steps
    order = np.argsort(ticks, kind="stable")
    for rows in np.split(by_episode[order], np.flatnonzero(np.diff(ticks[order])) + 1):
        yield played.select(rows)
