"""PPO with invalid action masking (Huang and Ontañón, 2022, arXiv:2006.14171), under sb3-contrib's name."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces

from pearl_zoo._signatures import MaskablePPOSignature
from pearl_zoo.agent.action_plan import ActionPlan
from pearl_zoo.algorithms.ppo import PPO, PPOSettings
from pearl_zoo.buffers import Transitions
from pearl_zoo.errors import PearlWarning


class MaskablePPO(MaskablePPOSignature, PPO):
    """Our PPO obeys masks already. This one adds `use_masking`, and says so if the environment gives none."""

    Settings: ClassVar = PPOSettings
    algorithm_name = "ppo_mask"
    action_spaces = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
    _uses_masks = True

    def learn(  # type: ignore[override]
        self,
        total_timesteps: int,
        callback: Any = None,
        log_interval: int | None = -1,
        tb_log_name: str | None = None,
        reset_num_timesteps: bool = True,
        use_masking: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """As for every agent. With `use_masking=False` it may take any action."""
        runner, self._uses_masks = self.policy_runner, use_masking
        was_masked = runner.was_masked
        try:
            super().learn(total_timesteps, callback, log_interval, tb_log_name, reset_num_timesteps, progress_bar)
        finally:
            del self._uses_masks
            runner.was_masked = runner.was_masked if use_masking else was_masked
        if use_masking and self.num_timesteps and not runner.was_masked:
            message = (
                "The environment gave no action masks. Give it a method action_masks(), or wrap it in ActionMasker."
            )
            warnings.warn(message, PearlWarning, stacklevel=2)
        return self

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return super().explore(observations, masks if self._uses_masks else None, slots)

    def plan_actions(self, slots: np.ndarray, limit: int) -> ActionPlan | None:
        return super()._behaviour(slots, limit) if self._uses_masks else None

    def observe(self, transitions: Transitions) -> None:
        super().observe(transitions if self._uses_masks else replace(transitions, masks=None))
