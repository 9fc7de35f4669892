"""PPO with invalid action masking (Huang and Ontañón, 2022, arXiv:2006.14171), named as in sb3-contrib."""

from dataclasses import replace
from typing import Any, ClassVar, Self

from gymnasium import spaces
from torch import Tensor

from pearl_zoo._signatures import MaskablePPOSignature
from pearl_zoo.algorithms.ppo import PPO, PPOSettings
from pearl_zoo.buffers import Transitions
from pearl_zoo.errors import UsageError, warn
from pearl_zoo.utils.capabilities import unless_overridden


class MaskablePPO(MaskablePPOSignature, PPO):
    """PPO in which a masked action has probability zero, both when acting and in the loss.

    The PPO class also applies action masks. This subclass adds the `use_masking` argument of `learn`, and warns if the
    environment provides no masks.
    """

    Settings: ClassVar = PPOSettings
    algorithm_name = "ppo_mask"
    action_spaces = (spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
    # The `observe` method below is compatible with both capabilities, so they are declared again.
    acts_in_chunks = stores_images_as_bytes = unless_overridden("explore", "observe", "ready")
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
        """Train the agent, as `Agent.learn` does. With `use_masking=False`, the action masks are ignored."""
        runner = self.policy_runner
        selects_items = self.observation_codec.selected is not None
        if selects_items and not use_masking:
            raise UsageError("select_from masks the absent items, so it needs use_masking=True. Remove the argument.")
        self._uses_masks, was_masked = use_masking, runner.was_masked
        try:
            super().learn(total_timesteps, callback, log_interval, tb_log_name, reset_num_timesteps, progress_bar)
        finally:
            del self._uses_masks
            runner.was_masked = runner.was_masked if use_masking else was_masked
        if use_masking and self.num_timesteps and not (runner.was_masked or selects_items):
            remedy = "Add an action_masks() method to the environment, or wrap it in ActionMasker."
            warn(f"The environment gave no action masks. {remedy}")
        return self

    def choose_actions(self, observations: Tensor, masks: Tensor | None, noise: Tensor) -> tuple[Tensor, Tensor]:
        return super().choose_actions(observations, masks if self._uses_masks else None, noise)

    def observe(self, transitions: Transitions) -> None:
        super().observe(transitions if self._uses_masks else replace(transitions, masks=None))
