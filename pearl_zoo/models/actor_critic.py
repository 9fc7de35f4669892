"""The policy of PPO and A2C: a stochastic actor and a state-value critic, which may share layers."""

from typing import Any

from torch import Tensor

from pearl_zoo.errors import UsageError
from pearl_zoo.models.networks import Policy
from pearl_zoo.models.recall import Sequences


class ActorCritic(Policy):
    def act(self, observations: Tensor, masks: Tensor | None, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Return sampled actions and their log-probabilities."""
        distribution = self.actor.distribution(self.actor.latent(observations), masks)
        actions = distribution.sample(noise)
        return actions, distribution.log_prob(actions)

    def values(self, inputs: Tensor) -> Tensor:
        return self.critic(inputs).squeeze(-1)

    def probabilities(self, observations: Tensor, masks: Tensor | None) -> Tensor:
        if any(part.codec.is_continuous for part in self.actor.actions.parts):
            raise UsageError("Continuous actions have no probabilities. Use `predict` for their mean or a sample.")
        return self.actor.distribution(self.actor.latent(observations), masks).probabilities()

    def evaluate(
        self, observations: Any, actions: Tensor, masks: Tensor | None = None, states: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return values, the log-probabilities of `actions` and entropies. Shared layers run once."""
        actor, critic = self.actor, self.critic
        if isinstance(observations, Sequences) and actor.encoder.encoder in critic.encoder.children():
            observations = observations.encoded_by(actor.encoder.encoder)
        encoded = actor.encoder(observations)
        latent = critic_latent = actor.torso(encoded)
        if critic.encoder is not actor.encoder:
            critic_latent = critic.latent(observations if states is None else states)
        elif critic.torso is not actor.torso:
            critic_latent = critic.torso(encoded)
        distribution = actor.distribution(latent, masks)
        values, log_probs = critic.head(critic_latent).squeeze(-1), distribution.log_prob(actions)
        return values, log_probs, -log_probs if actor.actions.squashed else distribution.entropy()
