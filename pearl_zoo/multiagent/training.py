"""What one call of `learn` does for a team beyond what it does for a single agent."""

import warnings
from dataclasses import replace

from pearl_zoo.agent.training import Training
from pearl_zoo.errors import PearlWarning


class TeamTraining(Training):
    def _prepare(self, budget: int, starts_afresh: bool) -> None:
        super()._prepare(budget, starts_afresh)
        team = self._agent
        self._agent.run_state.advance(0)  # the learners take on the new count and budget
        for name, learner in team.learners.items():
            own, n_slots = learner, team.n_envs * len(team.agents_by_policy[name])
            own.resume_state.is_policy_only = False  # the team has said so for all of them
            own.env_source.spaces = replace(own.env_source.spaces, n_slots=n_slots)
            if starts_afresh:
                own.run_state.progress.begin_window(team.settings.stats_window_size)

    def _iterate(self, log_interval: int | None) -> None:
        super()._iterate(log_interval)
        updates = {name: learner.run_state.n_updates for name, learner in self._agent.learners.items()}
        for name in (name for name, count in updates.items() if not count and max(updates.values()) > 1):
            message = f"The policy {name!r} has had no update yet. If its agents seldom act, lower its n_steps."
            warnings.warn(message, PearlWarning, stacklevel=4)

    def _log_count(self) -> int:
        """Iterations are those of the first learner: another may update far more often."""
        run = self._agent.run_state
        return run.progress.episodes if self._agent.logs_by_episode else run.followers[0].n_updates
