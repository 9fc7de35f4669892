"""Runs rollouts for an agent's learners until they are ready to update, and keeps the episodes in progress."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.agent.step_locals import Makers
from pearl_zoo.envs.batch import EnvBatch
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import MALFORMED, warn
from pearl_zoo.rollout.asynchronous import AsynchronousBatch, AsynchronousEpisodes
from pearl_zoo.rollout.episodes import EndlessEpisodes
from pearl_zoo.rollout.loop import RolloutPolicy, rollout
from pearl_zoo.rollout.remote import EpisodesLostError
from pearl_zoo.rollout.replay import ResumeError, resume, snapshot
from pearl_zoo.rollout.source import EnvSource


class Chunk(NamedTuple):
    """What one call of `rollout` has gathered."""

    timesteps: int
    experience: Sequence[tuple[Callable[[Transitions], None], Transitions]]  # each with the function that takes it
    episodes: Collection[Episode]
    step_locals: Callable[[], Makers]  # what callbacks see of the last step


class CollectingPolicy(RolloutPolicy):
    """The rollout policy of training, for a single learner or for a team."""

    rng: np.random.Generator  # for the seeds of the episodes
    _chunk: Chunk | None = None  # what `observe` has gathered

    def takes_tensors(self) -> bool:
        """Whether observations may stay on the environments' device."""
        return False

    @abstractmethod
    def prepare(self, envs: EnvBatch) -> None:
        """A call of `learn` starts, or the environments have been replaced."""

    @abstractmethod
    def begin_episodes(self) -> None:
        """All environments have been reset, so the episodes before were dropped without a last step."""

    def plan_chunk(self, episodes: EndlessEpisodes, max_steps: int, is_watched: bool) -> int:
        """Return how many steps the next rollout takes. `is_watched` says that a callback needs each step."""
        return 1

    def take_chunk(self) -> Chunk | None:
        """Return the steps since the last call, if there were any."""
        chunk, self._chunk = self._chunk, None
        return chunk

    def snapshot(self, observations: np.ndarray) -> dict[str, Any]:
        """Return what the policy itself keeps of the episodes in progress."""
        return {}

    def resume(self, saved: dict[str, Any], observations: np.ndarray) -> None:
        """Take that back, once the environments show these observations, or raise a ResumeError."""


class Collector:
    """Environments are built, and brought back into saved episodes, only when they are first stepped."""

    def __init__(self, run: RunState, envs: EnvSource, callbacks: CallbackRunner, policy: CollectingPolicy) -> None:
        self._run, self._envs, self._callbacks, self._policy = run, envs, callbacks, policy
        self._episodes: EndlessEpisodes | None = None
        self._saved: dict[str, Any] | None = None
        self._is_prepared = False
        self.replays_on_any_env = False
        self.envs_are_mid_episode = False

    def prepare(self) -> None:
        """A call of `learn` starts."""
        envs = self._envs.require()
        envs.timesteps, self._is_prepared = self._run.num_timesteps, False
        envs.keeps_tensors = self._policy.takes_tensors()  # also for evolution, which never collects
        if envs.was_interrupted:  # go back to the last whole step, as a resumed run does
            self.set_episodes(self.episodes_in_progress())

    def collect(self, is_ready: Callable[[], bool]) -> bool:
        """Step until `is_ready`, and return False if a callback stops training first."""
        run, callbacks, policy = self._run, self._callbacks, self._policy
        run.phase.mid_rollout = True
        self._running_episodes()
        while not is_ready():
            episodes = self._running_episodes()
            width = episodes.envs.n_envs
            try:
                n_steps = policy.plan_chunk(episodes, callbacks.patience(width), callbacks.need_each_step)
                rollout(policy, episodes, n_steps)
            except EpisodesLostError:  # the user has been warned, and new ones start
                episodes.envs.resets += 1
            finally:  # the steps before an error are kept
                if (chunk := policy.take_chunk()) is not None:
                    self.hand_over(chunk)
                if episodes.envs.failures:
                    self._log_failures(episodes.envs.failures)
            if chunk is not None and not self.show(chunk, width):
                return False
        self.end_rollout()
        return True

    def hand_over(self, chunk: Chunk) -> None:
        self._run.advance(chunk.timesteps)
        for absorb, transitions in chunk.experience:
            absorb(transitions)
        if chunk.episodes:
            self._run.progress.add(chunk.episodes)

    def show(self, chunk: Chunk, width: int) -> bool:
        """Run the callbacks on the chunk's last step, and return whether training continues."""
        callbacks = self._callbacks
        if not callbacks.are_listening:
            return True
        callbacks.count_skipped(max(0, chunk.timesteps // width - 1))
        callbacks.offer_step(chunk.step_locals())
        return not callbacks.stopped

    def end_rollout(self) -> None:
        self._callbacks.rollout_end()
        self._run.phase.mid_rollout = False

    def episodes_in_progress(self) -> dict[str, Any] | None:
        if (episodes := self._episodes) is None:
            return self._saved
        if isinstance(episodes, AsynchronousEpisodes):  # its workers are in the middle of their steps
            return None
        return {**snapshot(episodes), **self._policy.snapshot(episodes.observations)} if episodes.is_running else None

    def set_episodes(self, episodes: dict[str, Any] | None) -> None:
        """Leave the present episodes for those that `episodes_in_progress` gave, or for new ones."""
        self._episodes, self._saved, self._is_prepared = None, episodes, False

    def _log_failures(self, messages: list[str]) -> None:
        self._run.progress.env_errors += len(messages)
        for message in messages:
            self._run.logger.info(f"Step {self._run.num_timesteps:,}: {message}")
        messages.clear()

    def _running_episodes(self) -> EndlessEpisodes:
        if not self._is_prepared:
            self._policy.prepare(self._envs.require())
            self._is_prepared = True
        episodes = self._episodes
        if episodes is None:
            envs = self._envs.require()
            kind = AsynchronousEpisodes if isinstance(envs, AsynchronousBatch) else EndlessEpisodes
            episodes = self._episodes = kind(envs, self._policy.rng, self._run.settings.has_cost_limit)
            saved, self._saved = self._saved, None
            if saved is not None and kind is EndlessEpisodes:
                self._resume(episodes, saved)
        if not episodes.is_running:
            episodes.start()
            self._policy.begin_episodes()
        return episodes

    def _resume(self, episodes: EndlessEpisodes, saved: dict[str, Any]) -> None:
        may_replay = self._envs.from_id or self.replays_on_any_env
        try:
            with self._envs.wrappers_unchanged():
                resume(episodes, saved, may_replay=may_replay, are_mid_episode=self.envs_are_mid_episode)
            self._policy.resume(saved, episodes.observations)
        except (ResumeError, *MALFORMED) as error:  # the latter from a damaged record, or a changed environment
            episodes.envs.resets += 1
            reason = str(error) if isinstance(error, ResumeError) else f"replaying them failed with {error!r:.200}"
            message = f"The episodes in progress cannot continue: {reason}. All else is restored, and new ones start."
            warn(message)
        episodes.envs.timesteps = self._run.num_timesteps
