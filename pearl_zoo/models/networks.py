"""The pieces that every policy is made of."""

import copy
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import torch
from torch import Tensor, nn

from pearl_zoo.errors import UsageError
from pearl_zoo.models.layers import Dropout
from pearl_zoo.models.recall import Sequences
from pearl_zoo.utils import upper_layers

Module = TypeVar("Module", bound=nn.Module)


class Network(nn.Module):
    """encoder -> torso -> head. Further inputs, such as a critic's actions, join after the encoder."""

    def __init__(self, encoder: nn.Module, torso: nn.Module, head: nn.Module, latent_size: int) -> None:
        super().__init__()
        self.encoder, self.torso, self.head = encoder, torso, head
        self.latent_size = latent_size

    def latent(self, observations: Tensor, *others: Tensor) -> Tensor:
        encoded = self.encoder(observations)
        return self.torso(torch.cat([encoded, *others], -1) if others else encoded)

    def forward(self, observations: Tensor, *others: Any) -> Tensor:
        return self.head(self.latent(observations, *others))


class Critics(nn.ModuleList):
    """Several estimates of Q(observation, action), as `[critics, batch]`."""

    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        return torch.stack([critic(observations, actions).squeeze(-1) for critic in self])

    def appraise(self, observations: Tensor, actions: Tensor) -> Tensor:
        """Return the one value that a soft actor goes by, which errs on the low side."""
        return self(observations, actions).amin(0)

    def own_parameters(self) -> list[nn.Parameter]:
        """Return those that the critics' loss trains: all but a borrowed encoder's."""
        return [parameter for name, parameter in self.named_parameters() if ".encoder.borrowed." not in name]


class QuantileCritics(Critics):
    """Each estimates quantiles of the return, whose mean is its value."""

    def quantiles(self, observations: Tensor, actions: Tensor) -> Tensor:
        """Return `[critics, batch, quantiles]`."""
        return torch.stack([critic(observations, actions) for critic in self])

    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        return self.quantiles(observations, actions).mean(-1)

    def appraise(self, observations: Tensor, actions: Tensor) -> Tensor:
        return self(observations, actions).mean(0)


class ChoiceCritics(Critics):
    """Each has an output for every discrete action."""

    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        return torch.stack([critic(observations).gather(-1, actions.unsqueeze(-1)).squeeze(-1) for critic in self])

    def appraise(self, observations: Tensor, actions: Tensor) -> Tensor:
        """Here `actions` holds the probability of each."""
        return (actions * torch.stack([critic(observations) for critic in self]).amin(0)).sum(-1)


class Target(nn.Module, Generic[Module]):
    """A frozen copy of a network, or of a population, that follows it when told to."""

    def __init__(self, source: Module) -> None:
        super().__init__()
        self.network = copy.deepcopy(source).requires_grad_(False).eval()
        for layer in self._dropouts():
            layer.offset = 10**18 + 3

    def train(self, mode: bool = True) -> Self:
        """Batch statistics and torch's dropout stay off. DroQ's is meant to be in the targets too."""
        for layer in self._dropouts():
            layer.train(mode)
        return self

    def _dropouts(self) -> list[Dropout]:
        return [layer for layer in self.network.modules() if isinstance(layer, Dropout)]

    def forward(self, *inputs: Any) -> Tensor:
        return self.network(*inputs)

    @torch.no_grad()
    def follow(self, source: Module, tau: float = 1.0) -> None:
        """Do a Polyak update: move each weight the fraction `tau` of the way to the source's. Buffers are copied."""
        for mine, theirs in zip(self.network.parameters(), source.parameters(), strict=True):
            mine.copy_(theirs) if tau == 1 else mine.lerp_(theirs, tau)
        for buffer, original in zip(self.network.buffers(), source.buffers(), strict=True):
            buffer.copy_(original)


class Policy(nn.Module):
    """All networks of an agent. `actor` alone is needed to act; the others are for training."""

    def __init__(self, actor: nn.Module, **others: nn.Module | nn.Parameter) -> None:
        super().__init__()
        self.actor: Any = actor
        for name, other in others.items():
            setattr(self, name, other)

    if TYPE_CHECKING:  # which networks and methods it has depends on the algorithm

        def __getattr__(self, name: str) -> Any: ...

    @classmethod
    def load(cls, path: Any, device: Any = "auto") -> Any:
        """Open the file that `model.policy.save` wrote."""
        return upper_layers.extension().load_network(path, device)

    def greedy_values(self, observations: Tensor) -> Tensor:
        """Return the lowest value that the critics give to the actor's most likely action."""
        return self.critic(observations, self.actor(observations)).amin(0)

    def sync_targets(self) -> None:
        """Make each `<name>_target` an exact copy of the network `<name>`."""
        for name, module in self.named_children():
            if isinstance(module, Target):
                module.follow(getattr(self, name.removesuffix("_target")))

    def forward(self, observations: Tensor, masks: Tensor | None = None, noise: Tensor | None = None) -> Tensor:
        """Return flat actions for feature rows: the most likely ones, or samples made from `noise`."""
        return self.actor(observations, masks, noise)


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
