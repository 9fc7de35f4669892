"""Advantage actor-critic: the synchronous form of Mnih et al. (2016, arXiv:1602.01783), with SB3's defaults."""

from collections.abc import Callable
from typing import Annotated, ClassVar

from torch import Tensor

from pearl_zoo._signatures import A2CSignature
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.algorithms.on_policy_settings import OnPolicySettings
from pearl_zoo.engine import Optimizer
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.signals import policy_gradient_loss, reverse_kl


class A2CSettings(OnPolicySettings):
    learning_rate: Schedule = setting(7e-4, "The step size, or a schedule of the progress remaining.")
    n_steps: int = setting(5, "Steps of each environment between two updates.", ge=1)
    gae_lambda: float = setting(1.0, "GAE's trade of bias (0) against variance (1).", ge=0, le=1)
    rms_prop_eps: float = setting(1e-5, "RMSprop's epsilon.", fixed=True, gt=0)
    use_rms_prop: bool = setting(True, "RMSprop rather than Adam, unless policy_kwargs chooses.", fixed=True)
    normalize_advantage: bool = setting(False, "Standardise the advantages of each rollout.")
    actor_loss: Annotated[Callable[..., Tensor], part(policy_gradient_loss)] = setting(
        policy_gradient_loss, "(log_probs, advantages) -> loss."
    )


class A2C(A2CSignature, OnPolicyAgent):
    """Takes one policy-gradient step on each short rollout."""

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
        self._train = self.compile(self._gradient_step, train=True)

    def update(self) -> dict[str, float]:
        learning_rate, rollout = self.scheduled("learning_rate"), self._take_rollout()
        del rollout["values"]
        coefficients = {name: self.scheduled(name) for name in ("vf_coef", "ent_coef")}
        return {
            **self._train(**rollout, **coefficients, learning_rate=learning_rate),
            "train/learning_rate": learning_rate,
        }

    def _gradient_step(
        self,
        observations: Tensor,
        actions: Tensor,
        log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
        learning_rate: Tensor,
        vf_coef: Tensor,
        ent_coef: Tensor,
        masks: Tensor | None = None,
        states: Tensor | None = None,
    ) -> dict[str, Tensor]:
        settings, actor = self.settings, self.policy.actor
        values, current_log_probs, entropies = self.policy.evaluate(observations, actions, masks, states)
        if settings.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        actor_loss = settings.actor_loss(current_log_probs, advantages)
        critic_loss = self._critic_loss(values, returns)
        entropy = entropies.mean()
        loss, extra = self._extra_loss.add_to(
            actor_loss + vf_coef * critic_loss - ent_coef * entropy,
            observations=observations,
            actions=actions,
            masks=masks,
            log_probs=log_probs,
            advantages=advantages,
            returns=returns,
        )
        self.optimizer.minimize(loss, learning_rate, settings.max_grad_norm)

        new_log_probs = actor.distribution(actor.latent(observations), masks).log_prob(actions)
        return {
            "Loss/actor_loss": actor_loss,
            "Loss/critic_loss": critic_loss,
            "Metrics/entropy": entropy,
            "Metrics/divergence": reverse_kl(new_log_probs - log_probs).mean(),
            **extra,
        }
