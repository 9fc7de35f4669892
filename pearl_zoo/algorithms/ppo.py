"""Proximal Policy Optimization (Schulman et al., 2017, arXiv:1707.06347), with SB3's arguments and defaults."""

import math
from collections.abc import Callable
from typing import Annotated, Any, ClassVar

from torch import Tensor

from pearl_zoo._signatures import PPOSignature
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.algorithms.on_policy_settings import OnPolicySettings
from pearl_zoo.logger import mean_metrics
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.signals import clipped_loss, reverse_kl
from pearl_zoo.signals.returns import explained_variance


class PPOSettings(OnPolicySettings):
    learning_rate: Schedule = setting(3e-4, "Adam's step size, or a schedule of the progress remaining.")
    n_steps: int = setting(2048, "Steps of each environment between two updates.", ge=1)
    batch_size: int = setting(64, "Transitions in a minibatch.", ge=1)
    n_epochs: int = setting(10, "Passes over each rollout.", ge=1)
    gae_lambda: float = setting(0.95, "GAE's trade of bias (0) against variance (1).", ge=0, le=1)
    clip_range: Schedule = setting(0.2, "How far from 1 the probability ratio can gain; may be a schedule.")
    clip_range_vf: Schedule | None = setting(None, "The same limit on a value's change, in units of reward.")
    normalize_advantage: bool = setting(True, "Standardise the advantages of each minibatch.")
    target_kl: float | None = setting(None, "End an update early when the KL exceeds 1.5 times this.", gt=0)
    actor_loss: Annotated[Callable[..., Tensor], part(clipped_loss)] = setting(
        clipped_loss, "(log_probs, old_log_probs, advantages, clip_range) -> loss."
    )


class PPO(PPOSignature, OnPolicyAgent):
    """Collects a rollout, then takes several passes of clipped policy-gradient steps over it."""

    Settings: ClassVar = PPOSettings
    settings: PPOSettings

    def setup(self) -> None:
        super().setup()
        self.optimizer = self.networks.optimizer(self.policy.parameters(), eps=1e-5)
        self._train = self.compile(self._gradient_step, train=True)
        self._gradient = self.compile(self._loss_gradient, train=True)
        self._descend = self.compile(self.optimizer.step, train=True)

    def update(self) -> dict[str, float]:
        settings, rollout = self.settings, self._take_rollout()
        learning_rate, clip_range = self.scheduled("learning_rate"), self.scheduled("clip_range")
        coefficients = {name: self.scheduled(name) for name in ("clip_range", "clip_range_vf", "vf_coef", "ent_coef")}

        epochs = rollout, settings.batch_size, settings.n_epochs, self.rng
        if settings.target_kl is None:
            runs = self.rollout_buffer.runs_of_minibatches(*epochs)
            history = [self._train.scan(*run, learning_rate=learning_rate, **coefficients) for run in runs]
            passes = settings.n_epochs
        else:
            history = []
            for minibatch in self.rollout_buffer.minibatches(*epochs):
                history.append(self._gradient(**minibatch, **coefficients))
                if history[-1]["Metrics/divergence"] > 1.5 * settings.target_kl:
                    break
                self._descend(learning_rate, settings.max_grad_norm)
            passes = math.ceil(len(history) / math.ceil(len(rollout["actions"]) / settings.batch_size))
        self.run_state.count_passes(passes)
        fit = explained_variance(rollout["values"], rollout["returns"])
        extras = {"train/explained_variance": fit, "train/learning_rate": learning_rate, "train/clip_range": clip_range}
        return mean_metrics(history, extras)

    def _gradient_step(self, learning_rate: Tensor, **minibatch: Any) -> dict[str, Tensor]:
        metrics = self._loss_gradient(**minibatch)
        self.optimizer.step(learning_rate, self.settings.max_grad_norm)
        return metrics

    def _loss_gradient(
        self,
        observations: Tensor,
        actions: Tensor,
        log_probs: Tensor,
        values: Tensor,
        advantages: Tensor,
        returns: Tensor,
        clip_range: Tensor,
        clip_range_vf: Tensor | None,
        vf_coef: Tensor,
        ent_coef: Tensor,
        masks: Tensor | None = None,
        states: Tensor | None = None,
    ) -> dict[str, Tensor]:
        settings = self.settings
        new_values, new_log_probs, entropies = self.policy.evaluate(observations, actions, masks, states)
        if settings.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        if clip_range_vf is not None:
            new_values = values + (new_values - values).clamp(-clip_range_vf, clip_range_vf)

        actor_loss = settings.actor_loss(new_log_probs, log_probs, advantages, clip_range)
        critic_loss = self._critic_loss(new_values, returns)
        entropy = entropies.mean()
        loss, extra = self._extra_loss.add_to(
            actor_loss + vf_coef * critic_loss,
            observations=observations,
            actions=actions,
            masks=masks,
            log_probs=log_probs,
            advantages=advantages,
            returns=returns,
        )
        self.optimizer.backward(loss - ent_coef * entropy if settings.ent_coef else loss)

        log_ratio = new_log_probs - log_probs
        return {
            "Loss/actor_loss": actor_loss,
            "Loss/critic_loss": critic_loss,
            "Metrics/entropy": entropy,
            "Metrics/divergence": reverse_kl(log_ratio).mean(),
            "train/clip_fraction": ((log_ratio.exp() - 1).abs() > clip_range).float().mean(),
            **extra,
        }
