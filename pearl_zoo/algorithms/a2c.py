"""Advantage actor-critic: the synchronous form of Mnih et al. (2016, arXiv:1602.01783), with SB3's defaults."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

import numpy as np
from torch import Tensor

from pearl_zoo._signatures import A2CSignature
from pearl_zoo.agent import Agent
from pearl_zoo.agent.behaviour import Behaviour
from pearl_zoo.agent.extra_loss import ExtraLoss
from pearl_zoo.agent.rollouts import make_rollout_buffer
from pearl_zoo.algorithms.families import OnPolicySettings
from pearl_zoo.buffers import Transitions
from pearl_zoo.engine import Optimizer
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.signals import policy_gradient_loss, reverse_kl
from pearl_zoo.signals.sampling_noise import SamplingNoise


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


class A2C(A2CSignature, Agent):
    """Takes one policy-gradient step on each short rollout."""

    Settings: ClassVar = A2CSettings
    settings: A2CSettings
    saved = ("optimizer",)
    saved_with_replay = ("rollout_buffer", "_noise")
    learns_from_tensors = True
    default_log_interval = 100

    def setup(self) -> None:
        settings = self.settings
        self.policy = self.networks.actor_critic(use_sde=settings.use_sde)
        self._extra_loss = ExtraLoss(self)
        if settings.use_rms_prop and "optimizer_class" not in (settings.policy_kwargs or {}):
            options = {"eps": settings.rms_prop_eps, **(self.networks.options.optimizer_kwargs or {})}
            self.optimizer = Optimizer(self.policy.parameters(), "RMSprop", **options)
        else:
            self.optimizer = self.networks.optimizer(self.policy.parameters(), eps=1e-5)
        self.rollout_buffer = make_rollout_buffer(self)
        self._noise = SamplingNoise(self.policy.actor, self.rng)
        self._sample = self.compile(self.policy.act)
        self.internals.trainee.behaviour = self._behaviour
        self._values = self.compile(self.policy.values)
        self.internals.value_of = self._values.map_rows
        self._probabilities = self.compile(self.policy.probabilities)
        self._train = self.compile(self._gradient_step, train=True)

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        actions, log_probs = self._sample(observations, masks, self._noise.draw(slots, self.settings.sde_sample_freq))
        return actions, {"observations": observations, "log_probs": log_probs}

    def _behaviour(self, slots: np.ndarray, limit: int) -> Behaviour:
        steps = min(limit, self.rollout_buffer.steps_until(self.settings.n_steps * len(slots), len(slots)))
        return Behaviour(self._sample, self._noise.draw(slots, self.settings.sde_sample_freq, steps), is_on_policy=True)

    def observe(self, transitions: Transitions) -> None:
        self.rollout_buffer.add(transitions, self.internals.trainee.rewards_of(transitions))

    def ready(self) -> bool:
        return len(self.rollout_buffer) >= self.settings.n_steps * self.n_envs

    def end_episodes(self) -> None:
        if not self.num_timesteps:  # a new run
            self.rollout_buffer.clear()
        self.rollout_buffer.end_episodes()

    def update(self) -> dict[str, float]:
        settings, learning_rate = self.settings, self.scheduled("learning_rate")
        size, value_of = settings.n_steps * self.n_envs, self._values.map_rows
        rollout = self.rollout_buffer.take(size, value_of, self.features, settings.gamma, settings.gae_lambda)
        self._noise.expire()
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
        critic_loss = settings.critic_loss(values, returns)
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

    def predict_values(self, observation: Any) -> np.ndarray:
        """Return the critic's value of an observation, or of each in a batch."""
        return self._query(self._values, observation, needs_critic=True)

    def action_probabilities(self, observation: Any, action_masks: Any = None) -> np.ndarray:
        """Return the probability of each discrete action."""
        return self._query(self._probabilities, observation, masks=action_masks)
