"""Quantile regression DQN (Dabney et al., 2018, arXiv:1710.10044), with sb3-contrib's arguments and defaults."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

import torch
from torch import Tensor

from pearl_zoo._signatures import QRDQNSignature
from pearl_zoo.agent.off_policy import ReplayBatch
from pearl_zoo.algorithms.dqn import DQN, DQNSettings
from pearl_zoo.models.actors import QuantileNetwork
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.settings.base import with_default
from pearl_zoo.signals import quantile_loss


class QRDQNSettings(DQNSettings):
    policy_defaults: ClassVar[dict[str, Any]] = {**DQNSettings.policy_defaults, "n_quantiles": 200}

    learning_rate: Schedule = with_default(5e-5)
    exploration_fraction: float = with_default(0.005)
    exploration_final_eps: float = with_default(0.01)
    max_grad_norm: float | None = with_default(None)
    critic_loss: Annotated[Callable[..., Tensor], part(quantile_loss)] = setting(
        quantile_loss,
        "Loss function of the quantile network. It receives the predicted quantiles, the target quantiles and, with "
        "prioritised replay, the importance-sampling weights. Its scalar result is multiplied by the number of "
        "quantiles.",
    )


class QRDQN(QRDQNSignature, DQN):
    """Quantile regression DQN, which learns each action's return distribution and selects actions by its mean."""

    Settings: ClassVar = QRDQNSettings
    settings: QRDQNSettings
    algorithm_name = "qrdqn"

    def _network_and_adam(self) -> tuple[QuantileNetwork, dict[str, Any]]:
        count = self.networks.options.n_quantiles
        network = self.networks.network(count * self.action_codec.size)
        adam = {"eps": 0.01 / self.settings.batch_size}
        return QuantileNetwork(network, self.action_codec, count, self.settings.dueling), adam

    def _loss_and_td_errors(self, batch: ReplayBatch, weights: tuple[Tensor, ...]) -> tuple[Tensor, Tensor]:
        settings, network = self.settings, self.policy.actor
        with torch.no_grad():
            # The distributional Bellman target: r + gamma theta_j(s', a*), where a* has the highest mean quantile.
            next_quantiles = self.policy.actor_target.network.quantiles(batch.next_observations)
            next_q_values = network.q_values(batch.next_observations) if settings.double_q else next_quantiles.mean(1)
            next_quantiles = network.quantiles_of(next_quantiles, network.best_actions(next_q_values, batch.next_masks))
            targets = batch.rewards.unsqueeze(1) + batch.discounts.unsqueeze(1) * next_quantiles
        # The quantile Huber loss, summed over the quantiles theta_i(s, a) and averaged over the targets.
        quantiles = network.quantiles_of(network.quantiles(batch.observations), batch.actions)
        loss = network.n_quantiles * settings.critic_loss(quantiles, targets, *weights)
        return loss, (quantiles - targets).mean(1)
