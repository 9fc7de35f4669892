"""Multi-agent DDPG (Lowe et al., 2017, arXiv:1706.02275). The agents may cooperate or compete."""

from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from pearl_zoo._signatures import MADDPGSignature
from pearl_zoo.agent.joint import JointAgent, JointBatch, JointSettings, PolicyGroup
from pearl_zoo.models import Policy, Target
from pearl_zoo.models.distributions import masked
from pearl_zoo.models.networks import Critics
from pearl_zoo.settings import Schedule, setting


class MADDPGSettings(JointSettings):
    policy_defaults: ClassVar[dict[str, Any]] = {**JointSettings.policy_defaults, "squash_output": True}

    learning_rate: Schedule = setting(1e-3, "Adam's step size, or a schedule of the progress remaining.")
    gamma: float = setting(0.95, "The discount on each step's future.", ge=0, le=1)
    exploration_noise: Schedule = setting(0.2, "The spread of the noise on Box actions, which span -1 to 1.")
    output_penalty: float = setting(1e-3, "The weight of the actor's squared outputs in its loss.", ge=0, le=1e6)


class MADDPG(MADDPGSignature, JointAgent):
    """Each actor sees its own observation, and climbs a critic that sees the state and everyone's action."""

    Settings: ClassVar = MADDPGSettings
    settings: MADDPGSettings
    action_spaces = (spaces.Box, spaces.Discrete)
    saved_by_team = ("actor_optimizer", "critic_optimizer")

    def setup(self) -> None:
        actor = self.networks.actor(sample=True)
        self.policy = Policy(actor, actor_target=Target(actor))

    def setup_team(self, groups: list[PolicyGroup], state_size: int) -> nn.Module:
        """A group's critic has an output for each of its agents."""
        self._squads, inputs = groups, state_size + groups[-1].actions.stop
        self.critics = Critics(group.learner.networks.on_state(inputs, group.size) for group in groups)
        self.critics_target = Target(self.critics)
        actors = nn.ModuleList(group.learner.policy.actor for group in groups)
        self.actor_optimizer = self.networks.optimizer(actors.parameters())
        self.critic_optimizer = self.networks.optimizer(self.critics.parameters())
        return nn.ModuleDict({"critics": self.critics, "target": self.critics_target})

    def explore(
        self, observations: np.ndarray, masks: np.ndarray | None, slots: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        if self.num_timesteps < self.settings.learning_starts:
            return self.action_codec.uniform(self.rng, len(slots), masks), {}
        actions = self.policy_runner.flat_actions(observations, masks, self.rng)  # discrete ones are sampled
        if self.action_codec.is_continuous:
            noise = self.scheduled("exploration_noise") * self.rng.standard_normal(actions.shape, np.float32)
            actions = (actions + noise).clip(-1, 1)
        return actions, {}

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
        settings, groups = self.settings, self._squads
        with torch.no_grad():
            chosen = [
                self._actions(group.learner.policy.actor_target.network, later, at)[0]
                for at, group in enumerate(groups)
            ]
            next_values = _values(self.critics_target.network, later.state, torch.cat(chosen, 1))
            targets = rewards + discounts.unsqueeze(1) * later.is_present * next_values
        errors = _values(self.critics, now.state, actions) - targets
        critic_loss = (errors.square() * now.is_present).mean()
        self.critic_optimizer.minimize(critic_loss, learning_rate, settings.max_grad_norm)

        losses = [self._actor_losses(at, now, actions, noise) for at in range(len(groups))]
        actor_loss = (torch.cat(losses, 1) * now.is_present).mean()
        self.actor_optimizer.minimize(actor_loss, learning_rate, settings.max_grad_norm)

        self.critics_target.follow(self.critics, settings.tau)
        for group in groups:
            group.learner.policy.actor_target.follow(group.learner.policy.actor, settings.tau)
        return {"Loss/critic_loss": critic_loss, "Loss/actor_loss": actor_loss}

    def _actor_losses(self, at: int, now: JointBatch, stored: Tensor, noise: Tensor) -> Tensor:
        """Each agent in turn acts anew, while the others keep their stored actions. Return `[batch, agents]`."""
        group = self._squads[at]
        fresh, outputs = self._actions(group.learner.policy.actor, now, at, noise[:, group.actions])
        width, values = fresh.shape[1] // group.size, []
        for seat, own in enumerate(fresh.split(width, 1)):
            start = group.actions.start + seat * width
            joint = torch.cat([stored[:, :start], own, stored[:, start + width :]], 1)
            values.append(self.critics[at](now.state, joint)[:, seat])
        return self.settings.output_penalty * outputs.square().mean(1).reshape(len(stored), -1) - torch.stack(values, 1)

    def _actions(self, actor: Any, scene: JointBatch, at: int, noise: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return a group's part of the joint action, and the outputs behind it. An absent agent's part is zero."""
        outputs = actor.head(actor.latent(scene.observations[at]))
        if actor.actions.is_continuous:
            actions = outputs.tanh() if actor.actions.squashed else outputs
        else:  # Gumbel-softmax: one-hot on the way forward, and a softmax on the way back
            scores = masked(outputs if noise is None else outputs + noise.reshape(outputs.shape), scene.masks[at])
            soft = scores.softmax(1)
            actions = torch.zeros_like(soft).scatter(1, scores.argmax(1, keepdim=True), 1.0) + (soft - soft.detach())
        is_present = scene.is_present[:, self._squads[at].agents]
        return (actions * is_present.reshape(-1, 1)).reshape(len(is_present), -1), outputs


def _values(critics: Any, state: Tensor, actions: Tensor) -> Tensor:
    return torch.cat([critic(state, actions) for critic in critics], 1)
