"""Scores members as the arguments of a black-box function."""

import numpy as np

from pearl_zoo.evolution.evaluators.base import Evaluator, Keep
from pearl_zoo.evolution.noise import SeededMembers


class FunctionEvaluator(Evaluator):
    def evaluate(self, members: np.ndarray, seeded: SeededMembers | None, keep: Keep) -> np.ndarray:
        task = self._envs.task
        owners = np.repeat(np.arange(len(members)), getattr(self._run.settings, "episodes_per_member", 1))
        candidates = task.repair(members)[owners]
        values = self._values(candidates, seeded or members, owners)
        self._run.num_timesteps += len(values)
        rewards = -values if task.minimize else values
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
        return values.reshape(len(members), -1).mean(1)

    def _values(self, candidates: np.ndarray, members: np.ndarray | SeededMembers, owners: np.ndarray) -> np.ndarray:
        """Return the function's value for each candidate, which is the repaired member `owners[i]`."""
        return self._envs.task.values(candidates)
