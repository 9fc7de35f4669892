"""The one loop that steps environments for learners, whether a single agent's or a team's."""

import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any, Protocol

from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.preprocessor import Preprocessor
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.agent.step_locals import Makers
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import MALFORMED, PearlWarning
from pearl_zoo.rollout.source import EnvSource

# The timesteps taken, each learner's new transitions, the episodes that ended, and what callbacks would see.
Outcome = tuple[int, Sequence[tuple[Preprocessor, Transitions]], Collection[Episode], Callable[[], Makers]]


class EpisodeStream(Protocol):
    """An endless run of episodes in some environments, and what it takes to resume them."""

    envs: Any
    failure: BaseException | None
    replays: bool  # whether saved episodes must be played again, as opposed to simply restored

    @property
    def is_running(self) -> bool:
        """False before the first reset, and once someone else has reset the environments."""

    def restart(self) -> None: ...

    def step(self, limit: int) -> Outcome:
        """Ask for actions, step every environment, and start new episodes where one has ended: 1 to `limit` times.

        An error after some of the steps is left in `failure`, so that those are not lost.
        """

    def snapshot(self) -> dict[str, Any]: ...

    def resume(self, snapshot: dict[str, Any], *, replay: bool) -> str | None:
        """Go on with the episodes of a snapshot, or return why that cannot be done.

        With `replay` each is played again from its seed. Without, the environments must still be in them.
        """


class Collector:
    """Owns the episodes in progress. Environments are built, and put into saved episodes, only when stepped."""

    def __init__(
        self,
        run: RunState,
        envs: EnvSource,
        callbacks: CallbackRunner,
        policy: Any,
    ) -> None:
        self._run, self._envs, self._callbacks = run, envs, callbacks
        self._trainee, self._open_stream = policy.preprocessor, policy
        self._stream: EpisodeStream | None = None
        self._saved: dict[str, Any] | None = None
        self.replays_on_any_env = False
        self.envs_are_mid_episode = False

    def prepare(self) -> None:
        """A call of `learn` starts."""
        batch, trainee = self._envs.require(), self._trainee
        batch.timesteps, is_plain = self._run.num_timesteps, not trainee.needs_each_step
        buffers = (vars(trainee.learner).get(name) for name in ("rollout_buffer", "replay_buffer"))
        takes_chunks = all(buffer.takes_chunks for buffer in buffers if hasattr(buffer, "takes_chunks"))
        trainee.acts_ahead = is_plain and trainee.learner.acts_in_chunks and takes_chunks
        batch.keeps_tensors = is_plain and trainee.learner.learns_from_tensors and trainee.runner.engine.takes_tensors

    def collect(self, is_ready: Callable[[], bool]) -> bool:
        """Step until `is_ready`, and return False if a callback stops training first."""
        run, callbacks = self._run, self._callbacks
        run.phase.mid_rollout = True
        self._trainee.is_watched = callbacks.need_each_step
        self._running_stream()
        while not is_ready():
            stream = self._running_stream()
            width = stream.envs.n_envs
            steps, experience, episodes, step_locals = stream.step(callbacks.patience(width))
            run.advance(steps)
            for trainee, transitions in experience:
                trainee.absorb(transitions)
            if episodes:
                run.progress.add(episodes)
            if (failure := stream.failure) is not None:
                stream.failure = None
                raise failure
            if callbacks.are_listening:
                callbacks.offer_step(step_locals(), skipped=max(0, steps // width - 1))
                if callbacks.stopped:
                    return False
        callbacks.rollout_end()
        run.phase.mid_rollout = False
        return True

    def episodes_in_progress(self) -> dict[str, Any] | None:
        if self._stream is None:
            return self._saved
        return self._stream.snapshot() if self._stream.is_running else None

    def go_on_from(self, episodes: dict[str, Any] | None) -> None:
        """Leave the present episodes for those that `episodes_in_progress` gave, or for new ones."""
        self._stream, self._saved = None, episodes

    def _running_stream(self) -> EpisodeStream:
        stream = self._stream
        if stream is None:
            stream = self._stream = self._open_stream(self._envs.require())
            saved, self._saved = self._saved, None
            if saved is not None:
                self._resume(stream, saved)
        if not stream.is_running:
            stream.restart()
            self._trainee.drop_episodes()
        return stream

    def _resume(self, stream: EpisodeStream, saved: dict[str, Any]) -> None:
        replay = self._envs.from_id or self.replays_on_any_env
        obstacle: str | None = "they are replayed only on environments made from an id, or with replay_episodes=True"
        if replay or self.envs_are_mid_episode or not stream.replays:
            try:
                with self._envs.wrappers_unchanged():
                    obstacle = stream.resume(saved, replay=replay)
            except MALFORMED as error:  # from a damaged record, or from an environment that has changed
                obstacle = f"replaying them failed with {error!r:.200}"
        stream.envs.timesteps = self._run.num_timesteps
        if obstacle is not None:
            message = f"The episodes in progress cannot go on: {obstacle}. All else is restored, and new ones start."
            warnings.warn(message, PearlWarning, stacklevel=7)
