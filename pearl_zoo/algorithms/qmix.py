"""QMIX (Rashid et al., 2018, arXiv:1803.11485) and value decomposition (Sunehag et al., 2017, arXiv:1706.05296)."""

from typing import Any, ClassVar, Literal

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from pearl_zoo._signatures import QMIXSignature
from pearl_zoo.agent.joint import JointAgent, JointBatch, JointSettings, PolicyGroup
from pearl_zoo.models import Policy, Target
from pearl_zoo.models.actors import QNetwork
from pearl_zoo.settings import setting
from pearl_zoo.settings.schedules import linear
from pearl_zoo.signals import td_target, value_loss

_LEVEL_RATE = 0.02


class QMIXSettings(JointSettings):
    mixer: Literal["qmix", "vdn"] = setting("qmix", '"vdn" simply adds the agents\' values.', fixed=True)
    mixer_size: int = setting(32, "The width of the mixing network.", fixed=True, ge=1, le=1024)
    hypernet_size: int = setting(64, "The width of the networks that give its weights.", fixed=True, ge=1, le=4096)
    dueling: bool = setting(False, "Learn a state value and advantages in separate heads.", fixed=True)
    exploration_fraction: float = setting(0.1, "The share of the run over which epsilon falls.", ge=0)
    exploration_initial_eps: float = setting(1.0, "Each agent's chance of a random action at first.", ge=0, le=1)
    exploration_final_eps: float = setting(0.05, "That chance in the end.", ge=0, le=1)


class Mixer(nn.Module):
    """The team's value rises with each agent's, so the best joint action is made of each agent's best."""

    level: Tensor  # the typical value; if the agents' values had to sink to it, the ELU would pass no gradient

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
    def forward(self, q_values: Tensor, state: Tensor) -> Tensor:
        return q_values.sum(1)


class QMIX(QMIXSignature, JointAgent):
    """Each agent has a Q-network, and a mixer joins their values into one that learns the team's mean reward."""

    Settings: ClassVar = QMIXSettings
    settings: QMIXSettings
    action_spaces = (spaces.Discrete,)
    saved_by_team = ("optimizer",)

    def setup(self) -> None:
        q_network = QNetwork(self.networks.network(self.action_codec.size), self.action_codec, self.settings.dueling)
        self.policy = Policy(q_network, actor_target=Target(q_network))
        self.policy_runner.epsilon = lambda: self.exploration_rate

    def setup_team(self, groups: list[PolicyGroup], state_size: int) -> nn.Module:
        settings, self._squads = self.settings, groups
        sizes = groups[-1].agents.stop, state_size, settings.mixer_size, settings.hypernet_size
        self.mixing = (Mixer(*sizes) if settings.mixer == "qmix" else Sum()).to(self.device)
        self.mixing_target = Target(self.mixing)
        q_networks = nn.ModuleList(group.learner.policy.actor for group in groups)
        self.optimizer = self.networks.optimizer([*q_networks.parameters(), *self.mixing.parameters()])
        return nn.ModuleDict({"mixer": self.mixing, "target": self.mixing_target})

    @property
    def exploration_rate(self) -> float:
        settings = self.settings
        fall = settings.exploration_initial_eps, settings.exploration_final_eps, settings.exploration_fraction
        return linear(*fall, self._current_progress_remaining) if self._total_timesteps else 0.0

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        if self.num_timesteps < self.settings.learning_starts:
            return self.action_codec.uniform(self.rng, len(slots), masks), {}
        return self.policy_runner.flat_actions(observations, masks, self.rng), {}

    def team_step(
        self,
        now: JointBatch,
        actions: Tensor,
        rewards: Tensor,
        later: JointBatch,
        discounts: Tensor,
        learning_rate: Tensor,
        noise: Tensor,
    ) -> dict[str, Tensor]:
        taken, following = [], []
        for at, group in enumerate(self._squads):
            policy: Any = group.learner.policy
            q_values = policy.actor.q_values(now.observations[at]).reshape(len(actions), group.size, -1)
            taken.append((q_values * actions[:, group.actions].reshape(q_values.shape)).sum(-1))
            with torch.no_grad():  # double Q-learning: the online network picks, and the target one values
                best = policy.actor(later.observations[at], later.masks[at])
                next_q_values = policy.actor_target.network.q_values(later.observations[at])
                following.append(policy.actor.values_of(next_q_values, best).reshape(len(actions), -1))

        with torch.no_grad():
            next_values = self.mixing_target(torch.cat(following, 1) * later.is_present, later.state)
            targets = td_target(rewards.mean(1), next_values, discounts)
        loss = value_loss(self.mixing(torch.cat(taken, 1) * now.is_present, now.state), targets)
        self.optimizer.minimize(loss, learning_rate, self.settings.max_grad_norm)

        if isinstance(self.mixing, Mixer):
            self.mixing.level.lerp_(targets.mean(), _LEVEL_RATE)
        self.mixing_target.follow(self.mixing, self.settings.tau)
        for group in self._squads:
            group.learner.policy.actor_target.follow(group.learner.policy.actor, self.settings.tau)
        return {"Loss/critic_loss": loss}
