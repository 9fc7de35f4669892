"""QMIX (Rashid et al., 2018, arXiv:1803.11485) and value decomposition (Sunehag et al., 2017, arXiv:1706.05296)."""

from typing import ClassVar, Literal

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from pearl_zoo._signatures import QMIXSignature
from pearl_zoo.agent.joint import JointAgent, JointBatch, JointSettings, PolicyGroup
from pearl_zoo.algorithms.dqn import QLearningSettings
from pearl_zoo.models import Policy, Target
from pearl_zoo.models.actors import QNetwork
from pearl_zoo.models.distributions import masked
from pearl_zoo.settings import setting
from pearl_zoo.signals import td_target, value_loss

_LEVEL_RATE = 0.02  # the update rate of the moving average in `Mixer.level`


class QMIXSettings(JointSettings, QLearningSettings):
    mixer: Literal["qmix", "vdn"] = setting(
        "qmix",
        'How the agents\' Q-values are combined: "qmix" uses a monotonic mixing network, and "vdn" (value '
        "decomposition networks) uses their sum.",
        fixed=True,
    )
    mixer_size: int = setting(32, "Size of the mixing network's hidden layer.", fixed=True, ge=1, le=1024)
    hypernet_size: int = setting(
        64,
        "Size of the hidden layer of the hypernetworks, which compute the mixing network's weights from the state.",
        fixed=True,
        ge=1,
        le=4096,
    )


class Mixer(nn.Module):
    """The mixing network, which gives Q_tot. Hypernetworks compute its weights from the state.

    The weights are non-negative, so Q_tot is monotonic in each agent's Q, and per-agent greedy actions maximise it.
    """

    level: Tensor  # the mean target; without this offset, very negative returns would saturate the ELU

    def __init__(self, n_agents: int, state_size: int, width: int, hidden: int) -> None:
        super().__init__()

        def hypernet(outputs: int) -> nn.Module:
            return nn.Sequential(nn.Linear(state_size, hidden), nn.ReLU(), nn.Linear(hidden, outputs))

        self.first_weights, self.first_bias = hypernet(n_agents * width), nn.Linear(state_size, width)
        self.second_weights, self.state_value = hypernet(width), hypernet(1)
        self.register_buffer("level", torch.zeros(()))

    def forward(self, q_values: Tensor, state: Tensor) -> Tensor:
        weights = self.first_weights(state).abs().unflatten(1, (q_values.shape[1], -1))
        hidden = nn.functional.elu((q_values.unsqueeze(2) * weights).sum(1) + self.first_bias(state))
        return (hidden * self.second_weights(state).abs()).sum(1) + self.state_value(state).squeeze(1) + self.level


class Sum(nn.Module):
    """The mixer of value decomposition networks (VDN), which sums the agents' Q-values."""

    def forward(self, q_values: Tensor, state: Tensor) -> Tensor:
        return q_values.sum(1)


class QMIX(QMIXSignature, JointAgent):
    """Cooperative multi-agent Q-learning, in which a mixing network combines the agents' Q-values into a team value.

    The team value, Q_tot, is trained on the mean of the agents' rewards.
    """

    Settings: ClassVar = QMIXSettings
    settings: QMIXSettings
    action_spaces = (spaces.Discrete,)
    saved_by_team = ("optimizer",)
    is_epsilon_greedy = True

    def setup(self) -> None:
        q_network = QNetwork(self.networks.network(self.action_codec.size), self.action_codec, self.settings.dueling)
        self.policy = Policy(q_network, actor_target=Target(q_network))
        super().setup()

    def setup_team(self, groups: list[PolicyGroup], state_size: int) -> nn.Module:
        settings, self._groups = self.settings, groups
        sizes = groups[-1].agents.stop, state_size, settings.mixer_size, settings.hypernet_size
        self.mixing = (Mixer(*sizes) if settings.mixer == "qmix" else Sum()).to(self.device)
        self.mixing_target = Target(self.mixing)
        q_networks = nn.ModuleList(group.learner.policy.actor for group in groups)
        self.optimizer = self.networks.optimizer([*q_networks.parameters(), *self.mixing.parameters()])
        return nn.ModuleDict({"mixer": self.mixing, "target": self.mixing_target})

    @property
    def exploration_rate(self) -> float:
        """The current epsilon, which decays linearly."""
        return self.settings.epsilon_at(self.progress_remaining_at(self.num_timesteps)) if self.timestep_budget else 0.0

    def draw_exploration_noise(self, slots: np.ndarray, n_steps: int) -> np.ndarray:
        """Return a row per agent: a random positive score for each action with probability epsilon, or else zeros."""
        explores = self.rng.random(n_steps * len(slots)) < self.exploration_rate
        scores = np.zeros((len(explores), self.action_codec.size))
        scores[explores] = 1 + self.rng.random((np.count_nonzero(explores), self.action_codec.size))
        return scores

    def choose_actions(self, observations: Tensor, masks: Tensor | None, noise: Tensor) -> Tensor:
        """Each agent is epsilon-greedy on its own Q-values."""
        return torch.where(noise[:, 0] > 0, masked(noise, masks).argmax(-1), self.policy.actor(observations, masks))

    def gradient_step(
        self,
        batch: JointBatch,
        actions: Tensor,
        rewards: Tensor,
        next_batch: JointBatch,
        discounts: Tensor,
        learning_rate: Tensor,
        noise: Tensor,
    ) -> dict[str, Tensor]:
        """Minimise (Q_tot(s, a) - y)^2 on replayed joint steps, with y = r + gamma Q_tot_target(s', greedy a')."""
        agent_values, next_agent_values = [], []
        for index, group in enumerate(self._groups):
            q_network, target = group.learner.policy.actor, group.learner.policy.actor_target.network
            q_values = q_network.q_values(batch.observations[index]).reshape(len(actions), group.size, -1)
            agent_values.append((q_values * actions[:, group.actions].reshape(q_values.shape)).sum(-1))
            with torch.no_grad():  # double Q-learning: the online network selects, and the target network evaluates
                greedy = q_network(next_batch.observations[index], next_batch.masks[index])
                next_q_values = target.q_values(next_batch.observations[index])
                next_agent_values.append(q_network.values_of(next_q_values, greedy).reshape(len(actions), -1))

        with torch.no_grad():
            next_q_tot = self.mixing_target(torch.cat(next_agent_values, 1) * next_batch.is_present, next_batch.state)
            targets = td_target(rewards.mean(1), next_q_tot, discounts)
        loss = value_loss(self.mixing(torch.cat(agent_values, 1) * batch.is_present, batch.state), targets)
        self.optimizer.minimize(loss, learning_rate, self.settings.max_grad_norm)

        if isinstance(self.mixing, Mixer):
            self.mixing.level.lerp_(targets.mean(), _LEVEL_RATE)
        self.mixing_target.follow(self.mixing, self.settings.tau)
        for group in self._groups:
            group.learner.policy.actor_target.follow(group.learner.policy.actor, self.settings.tau)
        return {"Loss/critic_loss": loss}
