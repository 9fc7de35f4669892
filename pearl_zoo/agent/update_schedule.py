"""When an off-policy agent updates its networks and its targets."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pearl_zoo.agent.run_state import RunState
from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.envs.episodes import LONG_EPISODE, EpisodeLimit
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.errors import warn
from pearl_zoo.rollout.source import EnvSource

_REFILL_FRACTION = 0.1  # of the remaining budget


class UpdateSchedule:
    """Counts new transitions and episodes, and applies `train_freq`, `gradient_steps` and `learning_starts`."""

    def __init__(self, run: RunState, envs: EnvSource) -> None:
        self._run, self._envs = run, envs
        self._new_transitions = self._new_episodes = 0

    def count(self, transitions: Transitions) -> None:
        self._new_transitions += len(transitions.slots)
        if True in transitions.terminated.tolist() or True in transitions.truncated.tolist():
            self._new_episodes += int(np.count_nonzero(transitions.terminated | transitions.truncated))

    def end_episodes(self) -> None:
        """Count abandoned episodes as finished, or else an update that waits for an episode's end might never run."""
        self._new_episodes += bool(self._new_transitions)

    def truncate_episodes(self, slots: np.ndarray) -> None:
        self._new_episodes += len(slots) * bool(self._new_transitions)

    def is_due(self) -> bool:
        if period := self._period():
            return self._new_transitions >= period
        return self._new_episodes >= self._run.settings.train_freq[0] or self._is_episode_endless()

    def steps_until_due(self, limit: int) -> int:
        """Return the steps of all environments until the next update, up to `limit`, or 0 if that is not known."""
        period = self._period()
        return period and min(limit, -((self._new_transitions - period) // self._envs.n_envs))

    def take(self, n_stored: int) -> int:
        """Return the number of gradient steps to take for the new transitions, and reset the counters."""
        period = self._period()
        # Where some environments spend a step on a reset, the count overshoots. The excess goes to the next update.
        excess = self._new_transitions % period if period else 0
        new, self._new_transitions, self._new_episodes = self._new_transitions - excess, excess, 0
        return self._gradient_steps(new, n_stored)

    def steady_gradient_steps(self, n_stored: int) -> int:
        """Return the number of gradient steps in each update from now on, or 0 if that is not known."""
        return self._period() and self._gradient_steps(self._period(), n_stored)

    def skip(self, n_updates: int, new_episodes: int) -> None:
        """Account for updates that have run without `take`, and for the episodes that have ended since the last."""
        self._new_transitions, self._new_episodes = self._new_transitions - n_updates * self._period(), new_episodes

    def _gradient_steps(self, new: int, n_stored: int) -> int:
        settings = self._run.settings
        # The buffer can hold fewer steps than were taken: HER waits for episodes to end, and a file may lack it.
        enough = max(1, min(settings.batch_size, settings.learning_starts, settings.buffer_size))
        if self._run.num_timesteps <= settings.learning_starts or n_stored < enough:
            return 0
        return new if settings.gradient_steps < 0 else settings.gradient_steps

    def _period(self) -> int:
        """Return the transitions from one update to the next, or 0 if updates follow episodes."""
        return self._run.settings.steps_between_updates() * self._envs.n_envs

    def _is_episode_endless(self) -> bool:
        """Return whether an episode has run for so long that the update should stop waiting for its end."""
        steps, rest = divmod(self._new_transitions, self._envs.n_envs)
        if rest or self._new_episodes or steps < LONG_EPISODE:
            return False
        if (batch := self._envs.batch) is None:
            return EpisodeLimit().is_reached(steps, "the team's game")
        return EpisodeLimit().is_reached(steps, batch.name, partial(batch.has_attr, "_max_episode_steps"))

    def state_dict(self) -> dict[str, Any]:
        return {"transitions": self._new_transitions, "episodes": self._new_episodes}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._new_transitions, self._new_episodes = int(state["transitions"]), int(state["episodes"])


class TargetUpdates:
    """Calls `update` after every `target_update_interval` transitions, rounded down to steps of all environments."""

    def __init__(self, update: Callable[[], None], run: RunState, envs: EnvSource) -> None:
        self.update, self._run, self._envs = update, run, envs
        self.transitions = 0  # since the last update

    @property
    def period(self) -> int:
        return max(self._run.settings.target_update_interval // self._envs.n_envs, 1) * self._envs.n_envs

    def count(self, n_transitions: int) -> None:
        self.transitions, period = self.transitions + n_transitions, self.period
        while self.transitions >= period:
            self.transitions -= period
            self.update()


def plan_refill(buffer: ReplayBuffer, run: RunState) -> None:
    """Let a run that continues without its replay buffer collect new transitions before it updates again.

    Updates on a few transitions would overfit the critic. Call this function at the start of `learn`.
    """
    if not run.num_timesteps:  # a new run has its warm-up instead
        buffer.refill_count = 0
    elif buffer.is_empty and not buffer.refill_count:
        affordable = min(run.num_timesteps, int(_REFILL_FRACTION * (run.total_timesteps - run.num_timesteps)))
        buffer.refill_count = min(buffer.buffer_size, max(1, run.settings.learning_starts, affordable))
        warn(
            f"The replay buffer is empty, so the agent refills it with {buffer.refill_count:,} transitions from its "
            "current policy before it updates again. To keep the buffer, save with include_replay=True."
        )
