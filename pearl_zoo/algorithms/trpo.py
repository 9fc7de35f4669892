"""Trust region policy optimisation (Schulman et al., 2015, arXiv:1502.05477), with sb3-contrib's defaults."""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from pearl_zoo._signatures import TRPOSignature
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.algorithms.families import RolloutSettings
from pearl_zoo.buffers.rollout_samplers import subsampled
from pearl_zoo.buffers.storage import Batch
from pearl_zoo.logger import mean_metrics
from pearl_zoo.models import read_vector, write_vector
from pearl_zoo.models.distributions import Distribution
from pearl_zoo.settings import Schedule, setting
from pearl_zoo.signals.divergence import exact_kl, parameters_of
from pearl_zoo.signals.returns import explained_variance, generalized_advantages
from pearl_zoo.utils.arrays import on_host


class TRPOSettings(RolloutSettings):
    learning_rate: Schedule = setting(1e-3, "Learning rate of the critic's optimiser. It can be a schedule.")
    batch_size: int = setting(128, "Number of transitions in each minibatch for training the critic.", ge=1)
    n_critic_updates: int = setting(
        10, "Number of epochs (passes over the rollout) for which the critic is trained in each update.", ge=1
    )
    normalize_advantage: bool = setting(
        True, "Whether to normalise the advantages of each rollout to mean 0 and standard deviation 1."
    )
    target_kl: float = setting(
        0.01,
        "Size of the trust region: the maximum KL divergence between the policies before and after an update.",
        gt=0,
        allow_inf_nan=False,
    )
    cg_max_steps: int = setting(
        15, "Maximum number of conjugate gradient iterations for computing the natural gradient.", ge=1
    )
    cg_damping: float = setting(
        0.1,
        "Damping that is added to the diagonal of the Fisher information matrix for numerical stability.",
        ge=0,
        allow_inf_nan=False,
    )
    line_search_shrinking_factor: float = setting(
        0.8,
        "Factor by which the backtracking line search multiplies the step size after each rejected step.",
        gt=0,
        lt=1,
    )
    line_search_max_iter: int = setting(
        10,
        "Maximum number of step sizes that the line search tries. If it rejects them all, the policy stays unchanged.",
        ge=1,
    )
    sub_sampling_factor: int = setting(
        1,
        "Factor by which the rollout is subsampled for the policy update, to save computation. With 1, all "
        "transitions are used.",
        ge=1,
    )


class TRPO(TRPOSignature, OnPolicyAgent):
    """Trust region policy optimisation, which maximises a surrogate objective under a KL divergence constraint.

    The policy runs for `n_steps` steps in each of the `n_envs` environments. `update` trains on this rollout and then
    discards it.
    """

    Settings: ClassVar = TRPOSettings
    settings: TRPOSettings

    def setup(self) -> None:
        super().setup()
        actor_weights = set(self.policy.actor.parameters())  # includes any layers that are shared with the critic
        critic_weights = [weight for weight in self.policy.parameters() if weight not in actor_weights]
        self.optimizer = self.networks.optimizer(critic_weights, eps=1e-5)
        self._policy_gradient = self.compile(self._objective_gradient, train=True)
        self._fisher_times = self.compile(self._fisher_vector_product, train=True)
        self._evaluate_step = self.compile(self._objective_and_kl, train=True)

    def choose_actions(self, observations: Tensor, masks: Tensor | None, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Sample a ~ pi_old(.|s) among the allowed actions, and return it with log pi_old(a|s)."""
        return self.policy.act(observations, masks, noise)

    @staticmethod
    def estimate_advantages(rollout: Batch, gamma: float, gae_lambda: float) -> np.ndarray:
        """GAE: A_t = sum_l (gamma lambda)^l delta_(t+l), with delta_t = r_t + gamma V(s_(t+1)) - V(s_t)."""
        rewards, values, next_values = rollout["rewards"], rollout["values"], rollout["next_values"]
        terminated, truncated, slots = rollout["terminated"], rollout["truncated"], rollout["slots"]
        return generalized_advantages(rewards, values, next_values, terminated, truncated, gamma, gae_lambda, slots)

    def update(self) -> dict[str, float]:
        settings, learning_rate = self.settings, self.scheduled("learning_rate")
        rollout = self.take_rollout()  # includes the values V(s), the advantages A and the returns R = A + V(s)
        metrics = self._trust_region_step(subsampled(rollout, settings.sub_sampling_factor))
        epochs = settings.n_critic_updates  # in these epochs, `gradient_step` trains only the critic
        history = self.train_for_epochs(rollout, settings.batch_size, epochs, learning_rate=learning_rate)
        fit = explained_variance(rollout["values"], rollout["returns"])
        return mean_metrics(history, {**metrics, "train/explained_variance": fit, "train/learning_rate": learning_rate})

    def _trust_region_step(self, batch: Batch) -> dict[str, float]:
        settings, actor = self.settings, self.policy.actor
        old_objective, entropy, gradient, old_policy = self._policy_gradient(**batch)

        def fisher_times(vector: np.ndarray) -> np.ndarray:
            return on_host(self._fisher_times(vector[None], **batch)) + settings.cg_damping * vector

        # The search direction is the natural gradient x = F^-1 g. A step of x has a KL divergence of about x F x / 2.
        direction = conjugate_gradient(fisher_times, on_host(gradient), settings.cg_max_steps)
        curvature, old_weights = float(direction @ fisher_times(direction)), read_vector(actor)

        # The line search shrinks the largest allowed step until the objective improves and the constraint holds.
        for attempt in range(settings.line_search_max_iter if curvature > 0 else 0):
            step_size = math.sqrt(2 * settings.target_kl / curvature) * settings.line_search_shrinking_factor**attempt
            write_vector(actor, old_weights + step_size * direction)
            objective, kl = self._evaluate_step(old_policy, **batch)
            if kl < settings.target_kl and objective > old_objective:
                break
        else:
            write_vector(actor, old_weights)
            objective, kl = old_objective, 0.0
        return {
            "Loss/actor_loss": -objective,
            "Metrics/divergence": kl,
            "Metrics/entropy": entropy,
            "train/is_line_search_success": float(objective > old_objective),
        }

    def _distribution(self, batch: dict[str, Tensor]) -> Distribution:
        return self.policy.actor.distribution(self.policy.actor.latent(batch["observations"]), batch.get("masks"))

    def _objective(self, distribution: Distribution, batch: dict[str, Tensor]) -> Tensor:
        """Return the surrogate objective, mean(pi(a|s) / pi_old(a|s) A)."""
        advantages = batch["advantages"]
        if self.settings.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratios = (distribution.log_prob(batch["actions"]) - batch["log_probs"]).exp()
        return -self.with_extra_loss(-(ratios * advantages).mean(), batch)[0]

    def _objective_gradient(self, **batch: Tensor) -> tuple[Tensor, ...]:
        distribution = self._distribution(batch)
        objective = self._objective(distribution, batch)
        entropy = -batch["log_probs"] if self.action_codec.squashed else distribution.entropy()
        return objective, entropy.mean(), _flat_gradient(objective, self.policy.actor), parameters_of(distribution)

    def _fisher_vector_product(self, vector: Tensor, **batch: Tensor) -> Tensor:
        """Return F v for a row vector v. The Fisher matrix F is the Hessian of the KL divergence at the old policy."""
        distribution, actor = self._distribution(batch), self.policy.actor
        kl = exact_kl(distribution, parameters_of(distribution).detach()).mean()
        return _flat_gradient((_flat_gradient(kl, actor, create_graph=True) * vector).sum(), actor)

    def _objective_and_kl(self, old_policy: Tensor, **batch: Tensor) -> tuple[Tensor, Tensor]:
        distribution = self._distribution(batch)
        return self._objective(distribution, batch), exact_kl(distribution, old_policy).mean()

    def gradient_step(self, learning_rate: Tensor, **batch: Tensor) -> dict[str, Tensor]:
        """Take one optimiser step on the critic's loss, which by default is mean((V(s) - R)^2)."""
        loss = self._critic_loss(self.policy.values(batch.get("states", batch["observations"])), batch["returns"])
        total, extra = self.with_extra_loss(loss, batch)
        self.optimizer.minimize(total, learning_rate)
        return {"Loss/critic_loss": loss, **extra}


def conjugate_gradient(times: Callable[[np.ndarray], np.ndarray], target: np.ndarray, max_steps: int) -> np.ndarray:
    """Solve M x = target, where `times` multiplies a vector by the symmetric, positive definite matrix M."""
    solution, residual, direction = np.zeros_like(target), target, target
    for _ in range(max_steps):
        if (error := residual @ residual) < 1e-10:
            break
        product = times(direction)
        step_size = error / (direction @ product)
        solution, residual = solution + step_size * direction, residual - step_size * product
        direction = residual + (residual @ residual) / error * direction
    return solution


def _flat_gradient(value: Tensor, network: nn.Module, create_graph: bool = False) -> Tensor:
    """Return the gradient as one vector, with zeros for frozen weights."""
    free = [weight for weight in network.parameters() if weight.requires_grad]
    parts = torch.autograd.grad(value, free, create_graph=create_graph, materialize_grads=True) if free else ()
    found = dict(zip(free, parts, strict=True))
    return torch.cat([found.get(weight, torch.zeros_like(weight)).flatten() for weight in network.parameters()])
