"""CrossQ (Bhatt et al., 2024, arXiv:1902.05605), with sb3-contrib's arguments and defaults."""

from typing import Any, ClassVar

import torch
from gymnasium import spaces
from torch import Tensor

from pearl_zoo._signatures import CrossQSignature
from pearl_zoo.agent.off_policy import ReplayBatch
from pearl_zoo.algorithms.sac import SAC, SoftSettings
from pearl_zoo.models.recall import Sequences
from pearl_zoo.settings import Schedule, setting
from pearl_zoo.settings.base import with_default
from pearl_zoo.signals import soft_q_target


class CrossQSettings(SoftSettings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        **SoftSettings.policy_defaults,
        "net_arch": {"pi": [256, 256], "qf": [1024, 1024]},
        "batch_norm": True,
        "batch_norm_momentum": 0.01,
        "batch_norm_eps": 0.001,
        "renorm_warmup_steps": 100_000,
    }

    learning_rate: Schedule = with_default(1e-3)
    policy_delay: int = with_default(3)
    tau: float = setting(
        1.0, "This setting has no effect and must be 1, because CrossQ has no target networks.", fixed=True, ge=1, le=1
    )


class CrossQ(CrossQSignature, SAC):
    """A variant of SAC that stabilises its critics with batch renormalisation instead of target networks."""

    Settings: ClassVar = CrossQSettings
    settings: CrossQSettings
    algorithm_name, action_spaces = "crossq", (spaces.Box,)
    _has_target = False
    _adam: ClassVar[dict[str, Any]] = {"betas": (0.5, 0.999)}

    def _critic_loss(self, batch: ReplayBatch, next_actions: Tensor, next_log_probs: Tensor, alpha: Tensor) -> Tensor:
        """Evaluate (s, a) and (s', a') in one forward pass, so that the batch statistics cover both distributions."""
        now: Any = batch.observations
        later: Any = batch.next_observations
        both = now.followed_by(later) if isinstance(now, Sequences) else torch.cat([now, later])
        q_values, next_q_values = self.policy.critic(both, torch.cat([batch.actions, next_actions])).chunk(2, 1)
        lowest = next_q_values.detach().amin(0)
        targets = soft_q_target(batch.rewards, lowest, next_log_probs, batch.discounts, alpha)
        return 0.5 * self.settings.critic_loss(q_values, targets)
