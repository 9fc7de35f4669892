"""Scores members as the arguments of a black-box function."""

import numpy as np

from pearl_zoo.evolution.evaluators.base import Evaluator, Keep
from pearl_zoo.evolution.noise import SeededMembers


class FunctionEvaluator(Evaluator):
    def evaluate(self, members: np.ndarray, seeded: SeededMembers | None, keep: Keep) -> np.ndarray:
        return self.outcomes(members, seeded)[:, 0]

    def outcomes(self, members: np.ndarray, seeded: SeededMembers | None) -> np.ndarray:
        """Return for each member its score, and then any measures."""
        task = self._envs.task
        owners = np.repeat(np.arange(len(members)), getattr(self._run.settings, "episodes_per_member", 1))
        candidates = task.repair(members)[owners]
        outcomes = self._outcomes(candidates, seeded or members, owners)
        self._run.num_timesteps += len(outcomes)
        rewards = -outcomes[:, 0] if task.minimize else outcomes[:, 0]
        self._callbacks.offer_step(
            {
                "actions": lambda: candidates,
                "clipped_actions": lambda: candidates,
                "rewards": lambda: rewards,
                "dones": lambda: np.ones(len(rewards), bool),
                "infos": lambda: [{"episode": {"r": reward, "l": 1}} for reward in rewards.tolist()],
                "new_obs": lambda: np.zeros(len(rewards), np.int64),
            }
        )
        return outcomes.reshape(len(members), -1, outcomes.shape[1]).mean(1)

    def _outcomes(self, candidates: np.ndarray, members: np.ndarray | SeededMembers, owners: np.ndarray) -> np.ndarray:
        """Return what the function gives for each candidate, which is the repaired member `owners[i]`."""
        return self._envs.task.outcomes(candidates)
