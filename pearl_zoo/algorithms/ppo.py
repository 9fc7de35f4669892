"""Proximal Policy Optimization (Schulman et al., 2017, arXiv:1707.06347), with SB3's arguments and defaults."""

import math
from collections.abc import Callable
from typing import Annotated, ClassVar

import numpy as np
from torch import Tensor

from pearl_zoo._signatures import PPOSignature
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.algorithms.families import OnPolicySettings
from pearl_zoo.buffers.storage import Batch
from pearl_zoo.logger import mean_metrics
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.settings.costs import LagrangianSettings
from pearl_zoo.signals import clipped_loss, generalized_advantages, reverse_kl
from pearl_zoo.signals.returns import explained_variance


class PPOSettings(LagrangianSettings, OnPolicySettings):
    learning_rate: Schedule = setting(3e-4, "Learning rate of the optimiser. It can be a schedule.")
    batch_size: int = setting(64, "Number of transitions in each minibatch.", ge=1)
    n_epochs: int = setting(10, "Number of epochs (passes over the rollout) in each update.", ge=1)
    clip_range: Schedule = setting(
        0.2,
        "Clipping parameter (epsilon) of the surrogate objective. The probability ratio is clipped to the range from "
        "1 - epsilon to 1 + epsilon. It can be a schedule.",
    )
    clip_range_vf: Schedule | None = setting(
        None,
        "Clipping parameter of the value function, as a number or a schedule. A suitable value depends on the scale "
        "of the rewards. None turns this clipping off.",
    )
    normalize_advantage: bool = setting(
        True, "Whether to normalise the advantages of each minibatch to mean 0 and standard deviation 1."
    )
    target_kl: float | None = setting(
        None,
        "Target for the KL divergence between the old and the new policy. An update stops early when the divergence "
        "exceeds 1.5 times this value, and None sets no limit.",
        gt=0,
    )
    actor_loss: Annotated[Callable[..., Tensor], part(clipped_loss)] = setting(
        clipped_loss,
        "Loss function of the actor. It receives the new log-probabilities, the old log-probabilities, the "
        "advantages and the clip range, and returns a scalar tensor.",
    )


class PPO(PPOSignature, OnPolicyAgent):
    """Proximal policy optimisation, which alternates between collecting a rollout and optimising a clipped objective.

    The policy runs for `n_steps` steps in each of the `n_envs` environments. The rollout stores each step's
    observation, action, log-probability, reward and next observation, and whether the episode ended. `update` trains on
    the rollout and then discards it.
    """

    Settings: ClassVar = PPOSettings
    settings: PPOSettings

    def setup(self) -> None:
        super().setup()
        self.optimizer = self.networks.optimizer(self.policy.parameters(), eps=1e-5)
        self._compute_gradient = self.compile(self._loss_gradient, train=True)
        self._apply_gradient = self.compile(self.optimizer.step, train=True)

    def choose_actions(self, observations: Tensor, masks: Tensor | None, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Sample a ~ pi_old(.|s) among the allowed actions, using pre-sampled `noise`. Return a and log pi_old(a|s)."""
        return self.policy.act(observations, masks, noise)

    @staticmethod
    def estimate_advantages(rollout: Batch, gamma: float, gae_lambda: float) -> np.ndarray:
        """GAE: A_t = sum_l (gamma lambda)^l delta_(t+l), with delta_t = r_t + gamma V(s_(t+1)) - V(s_t).

        The sum stops at the end of the episode or of the rollout. V(s_(t+1)) counts as 0 after a termination, but not
        after a time limit. `slots` holds the index of the environment that each row comes from.
        """
        rewards, values, next_values = rollout["rewards"], rollout["values"], rollout["next_values"]
        terminated, truncated, slots = rollout["terminated"], rollout["truncated"], rollout["slots"]
        return generalized_advantages(rewards, values, next_values, terminated, truncated, gamma, gae_lambda, slots)

    def update(self) -> dict[str, float]:
        settings, learning_rate = self.settings, self.scheduled("learning_rate")
        coefficients = {name: self.scheduled(name) for name in ("clip_range", "clip_range_vf", "vf_coef", "ent_coef")}
        rollout = self.take_rollout()  # includes the values V(s), the advantages A and the returns R = A + V(s)
        if (lagrangian := self.cost_lagrangian) is not None:  # with a `cost_limit`, A = (A - lambda A_C) / (1 + lambda)
            penalized = rollout["advantages"] - lagrangian.price * rollout.pop("cost_advantages")
            rollout["advantages"] = penalized / (1 + lagrangian.multiplier)

        epochs, size = settings.n_epochs, settings.batch_size
        if settings.target_kl is None:  # one `gradient_step` for each shuffled minibatch of each epoch
            history = self.train_for_epochs(rollout, size, epochs, learning_rate=learning_rate, **coefficients)
        else:  # early stopping: check the KL divergence after computing each gradient and before applying it
            history = []
            for minibatch in self.rollout_buffer.minibatches(rollout, size, epochs, self.rng):
                history.append(self._compute_gradient(**minibatch, **coefficients))
                if history[-1]["Metrics/divergence"] > 1.5 * settings.target_kl:
                    break
                self._apply_gradient(learning_rate, settings.max_grad_norm)
            epochs = math.ceil(len(history) / math.ceil(len(rollout["actions"]) / size))

        self.count_gradient_steps(epochs)
        fit = explained_variance(rollout["values"], rollout["returns"])
        extras = {"train/explained_variance": fit, "train/learning_rate": learning_rate}
        extras |= {} if lagrangian is None else lagrangian.metrics()
        return mean_metrics(history, {**extras, "train/clip_range": coefficients["clip_range"]})

    def gradient_step(self, learning_rate: Tensor, **minibatch: Tensor) -> dict[str, Tensor]:
        """Take one optimiser step on a minibatch, with gradient norm clipping."""
        metrics = self._loss_gradient(**minibatch)
        self.optimizer.step(learning_rate, self.settings.max_grad_norm)
        return metrics

    def _loss_gradient(
        self, clip_range: Tensor, clip_range_vf: Tensor | None, vf_coef: Tensor, ent_coef: Tensor, **batch: Tensor
    ) -> dict[str, Tensor]:
        """Compute the gradient of -L^CLIP + c1 L^VF - c2 S, where c1 is `vf_coef` and c2 is `ent_coef`."""
        settings = self.settings
        old_log_probs, old_values, advantages = batch["log_probs"], batch["values"], batch["advantages"]
        masks, states = batch.get("masks"), batch.get("states")  # `states` is the input of a centralised critic
        values, log_probs, entropies = self.policy.evaluate(batch["observations"], batch["actions"], masks, states)
        if settings.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        if clip_range_vf is not None:
            values = old_values + (values - old_values).clamp(-clip_range_vf, clip_range_vf)

        # The default loss is -mean(min(r A, clip(r, 1 - eps, 1 + eps) A)), with r = pi(a|s) / pi_old(a|s).
        actor_loss = settings.actor_loss(log_probs, old_log_probs, advantages, clip_range)
        critic_loss = self._critic_loss(values, batch["returns"])  # by default mean((V(s) - R)^2)
        entropy = entropies.mean()
        # The optional `extra_loss` setting is not part of PPO, and adds nothing by default.
        loss, extra = self.with_extra_loss(actor_loss + vf_coef * critic_loss, batch | {"advantages": advantages})
        if "cost_returns" in batch:
            # The cost critic minimises its squared error, in standard deviations of the returns.
            errors = self.policy.cost_values(batch["observations"]) - batch["cost_returns"]
            extra["Loss/cost_critic_loss"] = (errors / self.policy.cost_critic.head.spread).square().mean()
            loss = loss + vf_coef * extra["Loss/cost_critic_loss"]
        self.optimizer.backward(loss - ent_coef * entropy if settings.ent_coef else loss)

        log_ratio = log_probs - old_log_probs
        return {
            "Loss/actor_loss": actor_loss,
            "Loss/critic_loss": critic_loss,
            "Metrics/entropy": entropy,
            "Metrics/divergence": reverse_kl(log_ratio).mean(),
            "train/clip_fraction": ((log_ratio.exp() - 1).abs() > clip_range).float().mean(),
            **extra,
        }
