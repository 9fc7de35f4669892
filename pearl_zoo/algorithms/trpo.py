"""Trust region policy optimisation (Schulman et al., 2015, arXiv:1502.05477), with sb3-contrib's defaults."""

import math
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from pearl_zoo._signatures import TRPOSignature
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.algorithms.on_policy_settings import RolloutSettings
from pearl_zoo.buffers.rollout import Columns
from pearl_zoo.logger import mean_metrics
from pearl_zoo.models import read_vector, write_vector
from pearl_zoo.settings import Schedule, setting
from pearl_zoo.signals.returns import explained_variance
from pearl_zoo.signals.trust_region import conjugate_gradients, divergence, summary
from pearl_zoo.utils.arrays import on_host


class TRPOSettings(RolloutSettings):
    learning_rate: Schedule = setting(1e-3, "The critic's step size, or a schedule of the progress remaining.")
    n_steps: int = setting(2048, "Steps of each environment between two updates.", ge=1)
    batch_size: int = setting(128, "Transitions in one of the critic's minibatches.", ge=1)
    n_critic_updates: int = setting(10, "The critic's passes over each rollout.", ge=1)
    gae_lambda: float = setting(0.95, "GAE's trade of bias (0) against variance (1).", ge=0, le=1)
    normalize_advantage: bool = setting(True, "Standardise the advantages of each rollout.")
    target_kl: float = setting(0.01, "The divergence that one update must stay under.", gt=0, allow_inf_nan=False)
    cg_max_steps: int = setting(15, "Steps of conjugate gradients towards the natural gradient.", ge=1)
    cg_damping: float = setting(0.1, "Added to the diagonal of the Fisher matrix.", ge=0, allow_inf_nan=False)
    line_search_shrinking_factor: float = setting(0.8, "What a step that fails is multiplied by.", gt=0, lt=1)
    line_search_max_iter: int = setting(10, "Steps that are tried before the actor is left as it was.", ge=1)
    sub_sampling_factor: int = setting(1, "The actor learns from one transition in this many.", ge=1)


class TRPO(TRPOSignature, OnPolicyAgent):
    """Moves the actor along the natural gradient, as far as its actions stay close to those of the rollout."""

    Settings: ClassVar = TRPOSettings
    settings: TRPOSettings

    def setup(self) -> None:
        super().setup()
        of_the_actor = set(self.policy.actor.parameters())  # among them are any layers that the critic shares
        others = [weight for weight in self.policy.parameters() if weight not in of_the_actor]
        self.optimizer = self.networks.optimizer(others, eps=1e-5)
        self._slope = self.compile(self._objective_gradient, train=True)
        self._curvature = self.compile(self._fisher_product, train=True)
        self._try = self.compile(self._objective_and_divergence, train=True)
        self._train = self.compile(self._critic_step, train=True)

    def update(self) -> dict[str, float]:
        settings, learning_rate, rollout = self.settings, self.scheduled("learning_rate"), self._take_rollout()
        metrics = self._improve_actor(self.rollout_buffer.thinned(rollout, settings.sub_sampling_factor))
        runs = self.rollout_buffer.runs_of_minibatches(
            rollout, settings.batch_size, settings.n_critic_updates, self.rng
        )
        history = [self._train.scan(*run, learning_rate=learning_rate) for run in runs]
        fit = explained_variance(rollout["values"], rollout["returns"])
        return mean_metrics(history, {**metrics, "train/explained_variance": fit, "train/learning_rate": learning_rate})

    def _improve_actor(self, batch: Columns) -> dict[str, float]:
        settings, actor = self.settings, self.policy.actor
        objective, entropy, gradient, old = self._slope(**batch)

        def curvature(vector: np.ndarray) -> np.ndarray:
            return on_host(self._curvature(vector[None], **batch)) + settings.cg_damping * vector

        direction, start = conjugate_gradients(curvature, on_host(gradient), settings.cg_max_steps), read_vector(actor)
        reach = float(direction @ curvature(direction))  # twice the divergence of a whole step, if that is quadratic
        for attempt in range(settings.line_search_max_iter if reach > 0 else 0):
            length = math.sqrt(2 * settings.target_kl / reach) * settings.line_search_shrinking_factor**attempt
            write_vector(actor, start + length * direction)
            gained, moved = self._try(old, **batch)
            if moved < settings.target_kl and gained > objective:
                break
        else:
            write_vector(actor, start)
            gained, moved = objective, 0.0
        return {
            "Loss/actor_loss": -gained,
            "Metrics/divergence": moved,
            "Metrics/entropy": entropy,
            "train/is_line_search_success": float(gained > objective),
        }

    def _distribution(self, batch: dict[str, Any]) -> Any:
        return self.policy.actor.distribution(self.policy.actor.latent(batch["observations"]), batch.get("masks"))

    def _objective(self, distribution: Any, batch: dict[str, Any]) -> Tensor:
        advantages = batch["advantages"]
        if self.settings.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratios = (distribution.log_prob(batch["actions"]) - batch["log_probs"]).exp()
        return -self._extra_loss.add_to(-(ratios * advantages).mean(), **{"masks": None, **batch})[0]

    def _objective_gradient(self, **batch: Any) -> tuple[Tensor, ...]:
        distribution = self._distribution(batch)
        objective = self._objective(distribution, batch)
        entropy = -batch["log_probs"] if self.action_codec.squashed else distribution.entropy()
        return objective, entropy.mean(), _gradient(objective, self.policy.actor), summary(distribution)

    def _fisher_product(self, vector: Tensor, **batch: Any) -> Tensor:
        """The Fisher matrix is the curvature of the divergence where that is zero. `vector` comes as one row."""
        distribution, actor = self._distribution(batch), self.policy.actor
        slope = _gradient(divergence(distribution, summary(distribution).detach()).mean(), actor, create_graph=True)
        return _gradient((slope * vector).sum(), actor)

    def _objective_and_divergence(self, old: Tensor, **batch: Any) -> tuple[Tensor, Tensor]:
        distribution = self._distribution(batch)
        return self._objective(distribution, batch), divergence(distribution, old).mean()

    def _critic_step(self, learning_rate: Tensor, **batch: Any) -> dict[str, Tensor]:
        loss = self._critic_loss(self.policy.values(batch.get("states", batch["observations"])), batch["returns"])
        total, extra = self._extra_loss.add_to(loss, **{"masks": None, **batch})
        self.optimizer.minimize(total, learning_rate)
        return {"Loss/critic_loss": loss, **extra}


def _gradient(value: Tensor, network: nn.Module, create_graph: bool = False) -> Tensor:
    """Return it as one vector, with zeros for frozen weights."""
    free = [weight for weight in network.parameters() if weight.requires_grad]
    parts = torch.autograd.grad(value, free, create_graph=create_graph, materialize_grads=True) if free else ()
    found = dict(zip(free, parts, strict=True))
    return torch.cat([found.get(weight, torch.zeros_like(weight)).flatten() for weight in network.parameters()])
