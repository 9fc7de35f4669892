"""Advantage actor-critic: the synchronous form of Mnih et al. (2016, arXiv:1602.01783), with SB3's defaults."""

from collections.abc import Callable
from typing import Annotated, ClassVar

import numpy as np
from torch import Tensor

from pearl_zoo._signatures import A2CSignature
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.algorithms.families import OnPolicySettings
from pearl_zoo.buffers.storage import Batch
from pearl_zoo.engine import Optimizer
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.settings.base import with_default
from pearl_zoo.signals import generalized_advantages, policy_gradient_loss, reverse_kl


class A2CSettings(OnPolicySettings):
    learning_rate: Schedule = setting(7e-4, "Learning rate of the optimiser. It can be a schedule.")
    n_steps: int = with_default(5)
    gae_lambda: float = with_default(1.0)
    rms_prop_eps: float = setting(
        1e-5,
        "Epsilon of the RMSprop optimiser, which is added to its denominator for numerical stability.",
        fixed=True,
        gt=0,
    )
    use_rms_prop: bool = setting(
        True,
        "Whether to use RMSprop instead of Adam. An optimizer_class in policy_kwargs takes precedence.",
        fixed=True,
    )
    normalize_advantage: bool = setting(
        False, "Whether to normalise the advantages of each rollout to mean 0 and standard deviation 1."
    )
    actor_loss: Annotated[Callable[..., Tensor], part(policy_gradient_loss)] = setting(
        policy_gradient_loss,
        "Loss function of the actor. It receives the log-probabilities of the actions and their advantages, and "
        "returns a scalar tensor.",
    )


class A2C(A2CSignature, OnPolicyAgent):
    """Advantage actor-critic, which takes one gradient step on each short rollout and then discards the rollout."""

    Settings: ClassVar = A2CSettings
    settings: A2CSettings
    default_log_interval = 100

    def setup(self) -> None:
        settings = self.settings
        super().setup()
        if settings.use_rms_prop and "optimizer_class" not in (settings.policy_kwargs or {}):
            options = {"eps": settings.rms_prop_eps, **(self.networks.options.optimizer_kwargs or {})}
            self.optimizer = Optimizer(self.policy.parameters(), "RMSprop", **options)
        else:
            self.optimizer = self.networks.optimizer(self.policy.parameters(), eps=1e-5)

    def choose_actions(self, observations: Tensor, masks: Tensor | None, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Sample a ~ pi(.|s) among the allowed actions, and return it with log pi(a|s)."""
        return self.policy.act(observations, masks, noise)

    @staticmethod
    def estimate_advantages(rollout: Batch, gamma: float, gae_lambda: float) -> np.ndarray:
        """With lambda = 1, GAE is the paper's n-step advantage: r_t + ... + gamma^n V(s_(t+n)) - V(s_t)."""
        rewards, values, next_values = rollout["rewards"], rollout["values"], rollout["next_values"]
        terminated, truncated, slots = rollout["terminated"], rollout["truncated"], rollout["slots"]
        return generalized_advantages(rewards, values, next_values, terminated, truncated, gamma, gae_lambda, slots)

    def update(self) -> dict[str, float]:
        rollout = self.take_rollout()  # includes the advantages A and the returns R = A + V(s)
        del rollout["values"]
        scalars = {name: self.scheduled(name) for name in ("vf_coef", "ent_coef", "learning_rate")}
        metrics = self._train(**rollout, **scalars)  # runs `gradient_step` on the whole rollout
        return {**metrics, "train/learning_rate": scalars["learning_rate"]}

    def gradient_step(
        self, learning_rate: Tensor, vf_coef: Tensor, ent_coef: Tensor, **batch: Tensor
    ) -> dict[str, Tensor]:
        settings, actor, masks = self.settings, self.policy.actor, batch.get("masks")
        observations, actions, advantages = batch["observations"], batch["actions"], batch["advantages"]
        values, log_probs, entropies = self.policy.evaluate(observations, actions, masks, batch.get("states"))
        if settings.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        actor_loss = settings.actor_loss(log_probs, advantages)  # by default -mean(log pi(a|s) A)
        critic_loss = self._critic_loss(values, batch["returns"])  # by default mean((V(s) - R)^2)
        entropy = entropies.mean()
        loss = actor_loss + vf_coef * critic_loss - ent_coef * entropy
        loss, extra = self.with_extra_loss(loss, batch | {"advantages": advantages})
        self.optimizer.minimize(loss, learning_rate, settings.max_grad_norm)

        new_log_probs = actor.distribution(actor.latent(observations), masks).log_prob(actions)
        return {
            "Loss/actor_loss": actor_loss,
            "Loss/critic_loss": critic_loss,
            "Metrics/entropy": entropy,
            "Metrics/divergence": reverse_kl(new_log_probs - batch["log_probs"]).mean(),
            **extra,
        }
