"""TD3 with behaviour cloning (Fujimoto and Gu, 2021, arXiv:2106.06860). It has TD3's networks, and acts as TD3 does."""

from typing import Any, ClassVar

from torch import Tensor

from pearl_zoo._signatures import TD3BCSignature
from pearl_zoo.agent.off_policy import ReplayBatch
from pearl_zoo.agent.offline import OfflineAgent
from pearl_zoo.algorithms.families import DeterministicPolicySettings, Explorer, OfflineSettings
from pearl_zoo.algorithms.td3 import TD3, TD3Settings
from pearl_zoo.settings import setting


class TD3BCSettings(OfflineSettings, TD3Settings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        **DeterministicPolicySettings.policy_defaults,
        "net_arch": [64, 64],
        "layer_norm": True,
    }

    alpha: float = setting(
        5.0,
        "Weight of the normalised Q-value in the actor's loss. With 0 the actor clones the data, and higher values "
        "let it stray further from the data's actions.",
        ge=0,
        allow_inf_nan=False,
    )
    adaptive_alpha: bool = setting(
        True,
        "Whether to multiply alpha by the root mean square of the cloning error, so that the actor stays closer to "
        "data whose actions vary little. To match the paper, turn it off and set alpha to 2.5.",
    )
    action_noise: Explorer = setting(
        {"type": "normal", "sigma": 0.05},
        "Exploration noise that is added to the actions in online training.",
        fixed=True,
    )


class TD3BC(TD3BCSignature, OfflineAgent, TD3):
    """TD3+BC, an offline algorithm whose actor maximises the Q-value while it stays close to the data's actions."""

    Settings: ClassVar = TD3BCSettings
    algorithm_name = "td3bc"
    saved = tuple(dict.fromkeys((*OfflineAgent.saved, *TD3.saved)))

    def gradient_step(  # type: ignore[override]
        self, batch: ReplayBatch, noise: Tensor, learning_rate: Tensor, actor_learning_rate: Tensor, update_actor: bool
    ) -> dict[str, Tensor]:
        settings, policy = self.settings, self.policy

        # 1. As in TD3, the critics regress on y = r + gamma min Q_target(s', a'), with a smoothed next action a'.
        metrics = self._update_critics(batch, noise, learning_rate)

        if update_actor:
            # 2. The actor minimises -lambda Q(s, pi(s)) + (pi(s) - a)^2, where lambda = alpha / mean |Q|.
            actions = policy.actor(batch.observations)
            q_values = policy.critic[0](batch.observations, actions).squeeze(-1)
            weight = settings.alpha / (q_values.detach().abs().mean() + 1e-8)
            cloning_loss = (actions - batch.actions).square().mean()
            # Where the data has one action for each state, it says nothing about the others.
            if settings.adaptive_alpha:
                weight = weight * cloning_loss.detach().sqrt()
            actor_loss = weight * settings.actor_loss(q_values) + cloning_loss
            self.actor_optimizer.minimize(self.with_extra_loss(actor_loss, batch)[0], actor_learning_rate)
            metrics["Loss/actor_loss"] = actor_loss

            # 3. The target networks are updated by Polyak averaging.
            policy.critic_target.follow(policy.critic, settings.tau)
            policy.actor_target.follow(policy.actor, settings.tau)
        return metrics

    def state_values(self, observations: Tensor) -> Tensor:
        return self.policy.greedy_values(observations)
