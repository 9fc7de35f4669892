"""Plays a generation's episodes: in this process, in threads on a compiled simulator, or in workers."""

import copy
import math
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.health import Health
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.agent.step_locals import episode_locals, step_locals
from pearl_zoo.engine import Engine
from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.compiled.batch import SimulatorBatch
from pearl_zoo.envs.env_list import MAX_DEFAULT_ENVS, EnvChange, EnvList
from pearl_zoo.envs.episodes import Episode, EpisodeLimit
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import warn
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.evolution.population_policy import CompiledPopulationPolicy, PopulationPolicy
from pearl_zoo.evolution.shards import Shard, divide
from pearl_zoo.models import Policy
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.rollout.compiled import IN_ONE_CALL, ON_ANOTHER_DEVICE, step_by_step
from pearl_zoo.rollout.episodes import Finished
from pearl_zoo.rollout.loop import FunctionPolicy, RolloutPolicy, play_episodes
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.normalize import Normalizer, RunningMoments
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.workers.pool import Pool

_SAMPLED_ROWS = 4  # rows per step for the health checks; few, so that their sample spans many steps

Keep = Callable[[Transitions], None] | None
Played = tuple[list[Episode], np.ndarray]  # the episodes, and the sum of the rewards in each


@dataclass(frozen=True)
class Generation:
    members: np.ndarray
    seeded: SeededMembers | None  # regenerates the same members from a seed
    owners: np.ndarray  # the index of the member that plays each episode
    seeds: list[int]
    limit: EpisodeLimit
    keep: Keep  # receives every transition
    updated_normalizer: Normalizer | None  # takes in the statistics of the observations


class EpisodePlayer:
    """Plays the episodes, counts their steps, passes them to the callbacks, and then updates the normaliser."""

    _compiled: CompiledPopulationPolicy

    def __init__(self, run: RunState, callbacks: CallbackRunner, runner: PolicyRunner) -> None:
        self._run, self._callbacks, self._runner = run, callbacks, runner
        self._policy, self._has_warned = PopulationPolicy(runner), False
        self._compiled_for: object = None

    def play(self, envs: EnvBatch, generation: Generation, health: Health) -> Played:
        # The environments may belong to another agent, so use their workers only if this agent asked for workers.
        if isinstance(envs, EnvList) and envs.pool is not None and self._run.settings.has_workers:
            return self._play_in_workers(envs, envs.pool, generation)
        if isinstance(envs, SimulatorBatch) and not envs.copies.can_use(self._runner.engine):
            self._runner.engine.notes["simulator"] = step_by_step(ON_ANOTHER_DEVICE)
        elif isinstance(envs, SimulatorBatch):
            notes = self._runner.engine.notes
            if generation.keep is None and not self._callbacks.need_each_step:
                notes["simulator"] = IN_ONE_CALL
                return self._play_compiled(envs, generation)
            notes["simulator"] = step_by_step(f"{'replay' if generation.keep else 'a callback'} needs each step")
        return self._play_here(envs, generation, health)

    def _play_here(self, envs: EnvBatch, generation: Generation, health: Health) -> Played:
        run, callbacks, policy, keep = self._run, self._callbacks, self._policy, generation.keep

        def act(numbers: np.ndarray, observations: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
            callbacks.release_step()
            if health.rows_wanted:
                health.see(observations[:_SAMPLED_ROWS], None if masks is None else masks[:_SAMPLED_ROWS])
            return policy.act(numbers, observations, masks)

        def after_step(numbers: np.ndarray, step: Step, finished: Finished) -> None:
            run.num_timesteps += len(numbers)
            if keep is not None:
                keep(policy.last_transitions(numbers, step))
            if callbacks.are_listening:
                transitions = policy.last_transitions(numbers, step)
                callbacks.offer_step(step_locals(self._runner, transitions, finished, step.observations))

        def skip(steps: int, n_episodes: int) -> None:
            callbacks.release_step()
            callbacks.count_skipped(steps)
            run.num_timesteps += steps * n_episodes

        if run.settings.n_envs is None or isinstance(envs, SimulatorBatch):
            envs.widen(len(generation.seeds))
        if isinstance(envs, EnvList) and envs.make is None and run.settings.n_envs is None and not self._has_warned:
            self._has_warned = True
            warn(
                "With a single Env object, the members play one after another, which is slow. Pass an environment id "
                "or a function that creates the environment."
            )
        policy.begin(generation.members, generation.owners, generation.seeds[0])
        playing: RolloutPolicy = FunctionPolicy(act, after_step)
        if keep is None and not callbacks.need_each_step:
            playing = policy.chunks.speed_up(playing, lambda: not health.rows_wanted, skip)
        played = play_episodes(playing, envs, generation.seeds, generation.limit, run.settings.has_cost_limit)
        update_normalizer(generation.updated_normalizer, policy.moments())
        return played

    def _play_compiled(self, envs: SimulatorBatch, generation: Generation) -> Played:
        """Play on a compiled simulator. Callbacks see a single step in which every episode ends."""
        runner, n_episodes, n_workers = self._runner, len(generation.seeds), self._run.settings.n_workers
        if self._compiled_for != (wanted := (envs.copies, runner.policy.actor, n_episodes)):
            n_threads = n_workers if n_workers > 1 else None
            self._compiled = CompiledPopulationPolicy(runner, envs.another(n_episodes), n_threads)
            self._compiled_for = wanted
        policy = self._compiled
        policy.begin(generation.members, generation.owners, generation.seeds[0])
        with_costs = self._run.settings.has_cost_limit
        episodes, returns = play_episodes(policy, policy.envs, generation.seeds, generation.limit, with_costs)
        steps = sum([episode.length for episode in episodes])
        self._run.num_timesteps += steps
        if (normalizer := generation.updated_normalizer) is not None:
            shift, mean_square = policy.deviations.numpy(force=True).sum(1) / steps
            normalizer.merge(normalizer.mean + shift, np.maximum(mean_square - shift**2, 0), steps)
        self._callbacks.offer_step(episode_locals(episodes, returns))
        return episodes, returns

    def _play_in_workers(self, envs: EnvList, pool: Pool, generation: Generation) -> Played:
        """Play in worker processes. Callbacks see a single step in which every episode ends."""
        run, runner, keep, seeded = self._run, self._runner, generation.keep, generation.seeded
        if pool.purpose != weakref.ref(self):
            policy, is_eager = Policy(copy.deepcopy(runner.policy.actor).cpu()), run.settings.engine == "eager"
            parts = policy, runner.observation_codec, runner.action_codec, envs.unbuilt(envs.make), is_eager
            pool.serve(partial(_EpisodeWorker, *parts), weakref.ref(self))
        request = _ShardRequest(
            seeded,
            generation.seeds[0],
            generation.limit,
            runner.normalizer,
            envs.changes,
            n_envs=math.ceil(run.settings.n_envs / pool.size) if run.settings.n_envs else MAX_DEFAULT_ENVS,
            timesteps=run.num_timesteps,
            keeps_all=keep is not None,
            with_costs=run.settings.has_cost_limit,
        )
        shards, order = divide(pool.size, generation.owners, None if seeded else generation.members, generation.seeds)
        played, transitions, moments = zip(*pool.map("play", request, shards), strict=True)
        if not run.phase.is_learning:
            pool.rest()
        in_shards = [episode for own, _ in played for episode in own]
        episodes, returns = [in_shards[at] for at in order], np.concatenate([own for _, own in played])[order]
        run.num_timesteps += sum(episode.length for episode in episodes)
        for own in moments:
            update_normalizer(generation.updated_normalizer, own)
        steps = Transitions.joined(transitions)
        runner.note_masks(steps.observations, steps.masks)
        if keep is not None:
            for step in _step_by_step(steps, run.settings.n_envs or MAX_DEFAULT_ENVS):
                keep(step)
        last = steps.select(len(steps) - 1 - np.unique(steps.slots[::-1], return_index=True)[1])
        last.rewards = returns
        self._callbacks.offer_step(step_locals(runner, last, dict(enumerate(episodes)), last.next_observations))
        return episodes, returns


def update_normalizer(normalizer: Normalizer | None, observed: RunningMoments) -> None:
    if normalizer is not None and observed.count:
        normalizer.merge(observed.mean, observed.variance, observed.count)


@dataclass(frozen=True)
class _ShardRequest:
    """The arguments that are the same for all shards of a generation."""

    seeded: SeededMembers | None
    noise_seed: int
    limit: EpisodeLimit
    normalizer: Normalizer | None
    changes: tuple[EnvChange, ...]
    n_envs: int
    timesteps: int
    keeps_all: bool  # whether to return every transition, or only the last one of each episode
    with_costs: bool


class _EpisodeWorker:
    def __init__(
        self, policy: Policy, observations: ObservationCodec, actions: ActionCodec, envs: EnvList, is_eager: bool
    ) -> None:
        torch.set_num_threads(1)  # affects only this worker process
        runner = PolicyRunner(observations, actions, None, Engine(eager=is_eager))
        runner.policy = policy.eval()
        self._policy, self._envs, self.close = PopulationPolicy(runner), envs, envs.close

    def play(self, request: _ShardRequest, shard: Shard) -> tuple[Played, Transitions, RunningMoments]:
        """Play a shard's episodes. The transitions' `slots` hold each episode's index in the generation."""
        policy, envs, kept = self._policy, self._envs, list[Transitions]()

        def after_step(numbers: np.ndarray, step: Step, finished: Finished) -> None:
            if request.keeps_all or finished:
                transitions = policy.last_transitions(shard.numbers[numbers], step)
                kept.append(transitions if request.keeps_all else transitions.select(np.array(list(finished))))

        envs.catch_up(request.changes)
        envs.n_envs, envs.timesteps = min(len(shard.numbers), request.n_envs), request.timesteps
        policy.runner.normalizer = request.normalizer
        policy.begin(*shard.members(request.seeded), request.noise_seed, shard.numbers)
        playing: RolloutPolicy = FunctionPolicy(policy.act, after_step)
        playing = playing if request.keeps_all else policy.chunks.speed_up(playing)
        played = play_episodes(playing, envs, shard.seeds, request.limit, request.with_costs)
        return played, Transitions.joined(kept), policy.moments()


def _step_by_step(played: Transitions, n_envs: int) -> Iterator[Transitions]:
    """Yield the transitions in the order that one process would produce, with `n_envs` episodes in lockstep."""
    by_episode = np.argsort(played.slots, kind="stable")
    slots = played.slots[by_episode]
    steps = np.arange(len(slots)) - slots.searchsorted(slots)
    ticks = slots // n_envs * len(slots) + steps
    order = np.argsort(ticks, kind="stable")
    for rows in np.split(by_episode[order], np.flatnonzero(np.diff(ticks[order])) + 1):
        yield played.select(rows)
