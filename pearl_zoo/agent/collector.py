"""The one loop that steps environments for learners, whether a single agent's or a team's."""

import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any, Protocol

import numpy as np

from pearl_zoo.agent.behaviour import Behaviour
from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.health import Health
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.agent.step_locals import Makers
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.source import EnvSource
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import MALFORMED, PearlWarning
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.models.states import SlotMemories
from pearl_zoo.spaces.normalize import RewardScaler


class Trainee:
    """A learner as the collector meets it: what it sees and earns updates the running statistics on the way."""

    def __init__(self, learner: Any, runner: PolicyRunner, reward_scaler: RewardScaler | None) -> None:
        self.learner, self.runner, self.reward_scaler = learner, runner, reward_scaler
        self.health = Health(learner)
        self.memories: SlotMemories | None = None
        self.curiosity: Any = None
        # Given the slots and a limit on the steps, it returns how the learner will act until its next update.
        self.behaviour: Callable[[np.ndarray, int], Behaviour | None] | None = None
        self.acts_ahead = False  # whether that may be used in this run
        self.is_watched = False  # whether a callback needs each step
        self.own_train: Callable[[], None] | None = None  # calls a subclass's `train`, which stands in for `update`

    def update(self) -> None:
        self.learner.record_update(self.learner.update()) if self.own_train is None else self.own_train()

    def decide(
        self, packed: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        features = self.look_at(packed, masks)
        if self.memories is None:
            return self.learner.explore(features, masks, slots)
        rows, before = self.memories.advance(features, slots)
        actions, notes = self.learner.explore(rows, masks, slots)
        return actions, notes and {**notes, "memory": before}

    @property
    def needs_each_step(self) -> bool:
        return self.memories is not None or self.curiosity is not None

    def look_at(self, packed: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        runner = self.runner
        features = runner.observation_codec.features(packed)
        if runner.normalizer is not None:
            runner.normalizer.update(features)
            features = runner.normalizer(features)
        if masks is not None:
            runner.was_masked = True
        return features

    def absorb(self, transitions: Transitions) -> None:
        health = self.health
        if health.rows_wanted or health.sees_rewards:
            health.see_rewards(transitions.rewards)
            if health.rows_wanted:
                health.see(transitions.observations, transitions.masks)
        if self.memories is not None:
            self.memories.note_outcome(transitions.slots, transitions.terminated | transitions.truncated)
        if self.curiosity is not None:
            transitions = self.curiosity.rewarded(transitions)
        if self.reward_scaler is not None and transitions.scaled_rewards is None:
            transitions.scaled_rewards = self._scaled(self.reward_scaler, transitions)
        self.learner.observe(transitions)

    def rewards_of(self, transitions: Transitions) -> np.ndarray:
        """Return rewards as `normalize_rewards` wanted them when they were earned."""
        scaled = transitions.scaled_rewards
        return self.learner.scaled_rewards(transitions.rewards) if scaled is None else scaled

    def _scaled(self, scaler: RewardScaler, transitions: Transitions) -> np.ndarray:
        slots, rewards, gamma = transitions.slots, transitions.rewards, self.learner.settings.gamma
        done, width, scaled = transitions.terminated | transitions.truncated, len(slots) // transitions.steps, []
        for start in range(0, len(slots), width):
            step = slice(start, start + width)
            scaler.observe(slots[step], rewards[step], done[step], gamma)
            scaled.append(scaler(rewards[step]))
        return np.concatenate(scaled)

    def drop_episodes(self) -> None:
        for part in (self.reward_scaler, self.memories, self.curiosity):
            if part is not None:
                part.end_episodes(self.learner.n_envs)
        self.learner.end_episodes()


# The timesteps taken, each learner's new transitions, the episodes that ended, and what callbacks would see.
Outcome = tuple[int, Sequence[tuple[Trainee, Transitions]], Collection[Episode], Callable[[], Makers]]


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
        trainee: Trainee,
        open_stream: Callable[[Any], EpisodeStream],
    ) -> None:
        self._run, self._envs, self._callbacks = run, envs, callbacks
        self._trainee, self._open_stream = trainee, open_stream
        self._stream: EpisodeStream | None = None
        self._saved: dict[str, Any] | None = None
        self.replays_on_any_env = False
        self.envs_are_mid_episode = False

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
