"""Action distributions. Samples are made from noise that is passed in, so they can be traced and repeated."""

import math
from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import softplus

from pearl_zoo.spaces.actions import ActionCodec, Part

FORBIDDEN = -1e8  # the logit of a masked action; finite, so that 0 * log p stays 0
_NEARLY_ONE = 1 - torch.finfo(torch.float32).eps
_HALF_LOG_TWO_PI = 0.5 * math.log(2 * math.pi)


class Distribution(Protocol):
    def mode(self) -> Tensor: ...

    def sample(self, noise: Tensor) -> Tensor: ...

    def log_prob(self, actions: Tensor) -> Tensor: ...

    def entropy(self) -> Tensor: ...


def masked(scores: Tensor, masks: Tensor | None) -> Tensor:
    return scores if masks is None else torch.where(masks, scores, FORBIDDEN)


class Categorical:
    """One choice for each row. Its noise is standard Gumbel."""

    def __init__(self, logits: Tensor) -> None:
        self.logits = logits
        self.log_probs = logits.log_softmax(-1)

    def mode(self) -> Tensor:
        return self.logits.argmax(-1)

    def sample(self, noise: Tensor) -> Tensor:
        return (self.logits + noise).argmax(-1)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self.log_probs.gather(-1, actions.unsqueeze(-1)).squeeze(-1)

    def entropy(self) -> Tensor:
        return -(self.log_probs.exp() * self.log_probs).sum(-1)

    def probabilities(self) -> Tensor:
        return self.log_probs.exp()


class MultiCategorical:
    """Independent choices, whose logits stand side by side."""

    def __init__(self, logits: Tensor, choices: list[int]) -> None:
        self._choices = choices
        self.parts = [Categorical(part) for part in logits.split(choices, -1)]

    def mode(self) -> Tensor:
        return torch.stack([part.mode() for part in self.parts], -1)

    def sample(self, noise: Tensor) -> Tensor:
        pairs = zip(self.parts, noise.split(self._choices, -1), strict=True)
        return torch.stack([part.sample(own) for part, own in pairs], -1)

    def log_prob(self, actions: Tensor) -> Tensor:
        pairs = zip(self.parts, actions.unbind(-1), strict=True)
        return torch.stack([part.log_prob(action) for part, action in pairs]).sum(0)

    def entropy(self) -> Tensor:
        return torch.stack([part.entropy() for part in self.parts]).sum(0)

    def probabilities(self) -> Tensor:
        return torch.cat([part.probabilities() for part in self.parts], -1)


class Bernoulli:
    """Independent bits. Its noise is standard logistic."""

    def __init__(self, logits: Tensor, masks: Tensor | None = None) -> None:
        if masks is not None:  # for each bit: whether 0 is allowed, then whether 1 is
            logits = torch.where(masks[..., 0::2], masked(logits, masks[..., 1::2]), -FORBIDDEN)
        self.logits = logits

    def mode(self) -> Tensor:
        return (self.logits > 0).float()

    def sample(self, noise: Tensor) -> Tensor:
        return (self.logits + noise > 0).float()

    def log_prob(self, actions: Tensor) -> Tensor:
        return -softplus(self.logits * (1 - 2 * actions)).sum(-1)

    def entropy(self) -> Tensor:
        on = self.logits.sigmoid()
        return (on * softplus(-self.logits) + (1 - on) * softplus(self.logits)).sum(-1)

    def probabilities(self) -> Tensor:
        return self.logits.sigmoid()


class Gaussian:
    """Independent normal values. Its noise is standard normal."""

    def __init__(self, mean: Tensor, log_std: Tensor) -> None:
        self.mean, self.log_std, self.std = mean, log_std, log_std.exp()

    def mode(self) -> Tensor:
        return self.mean

    def sample(self, noise: Tensor) -> Tensor:
        return self.mean + self.std * noise

    def log_prob(self, actions: Tensor) -> Tensor:
        standard = (actions - self.mean) / self.std
        return (-0.5 * standard.square() - (self.log_std + _HALF_LOG_TWO_PI)).sum(-1)

    def entropy(self) -> Tensor:
        return (self.log_std + (0.5 + _HALF_LOG_TWO_PI)).sum(-1).expand(self.mean.shape[:-1])


class Joint:
    """Independent distributions for the parts of a Dict or Tuple. Its noise is theirs, side by side."""

    def __init__(self, distributions: list[Any], parts: list[Part]) -> None:
        self.pairs = list(zip(distributions, parts, strict=True))

    def mode(self) -> Tensor:
        return _as_one_row([own.mode() for own, _ in self.pairs])

    def sample(self, noise: Tensor) -> Tensor:
        return _as_one_row([own.sample(noise[:, part.outputs]) for own, part in self.pairs])

    def log_prob(self, actions: Tensor) -> Tensor:
        return torch.stack([own.log_prob(actions_of(part, actions)) for own, part in self.pairs]).sum(0)

    def entropy(self) -> Tensor:
        return torch.stack([own.entropy() for own, _ in self.pairs]).sum(0)

    def probabilities(self) -> Tensor:
        return torch.cat([own.probabilities() for own, _ in self.pairs], -1)


def actions_of(part: Part, actions: Tensor) -> Tensor:
    """Return one part of flat actions, as it would be if it were the whole."""
    own = (actions[:, part.entries] if part.path else actions).reshape(-1, *part.codec.shape)
    return own if part.codec.dtype.kind == "f" else own.long()


def _as_one_row(actions: list[Tensor]) -> Tensor:
    return torch.cat([own.float() if own.ndim > 1 else own.float().unsqueeze(-1) for own in actions], -1)


def over_choices(
    codec: ActionCodec, logits: Tensor, masks: Tensor | None
) -> Categorical | MultiCategorical | Bernoulli:
    if codec.dtype.kind == "f":
        return Bernoulli(logits, masks)
    return MultiCategorical(masked(logits, masks), codec.choices) if codec.shape else Categorical(masked(logits, masks))


class StateDependent(Gaussian):
    """gSDE (Raffin et al., 2021): the noise is a linear function of the latent features, held for a while.

    Its noise is standard normal: `[latent, actions]` for the whole batch, or one such matrix for each row.
    """

    def __init__(self, mean: Tensor, latent: Tensor, log_weight_std: Tensor, use_expln: bool = False) -> None:
        self._latent = latent
        std = _expln(log_weight_std) if use_expln else log_weight_std.exp()
        self.weight_std = std.expand(-1, mean.shape[-1])  # without `full_std`, all actions have one column
        super().__init__(mean, 0.5 * (latent.square() @ self.weight_std.square() + 1e-6).log())

    def sample(self, noise: Tensor) -> Tensor:
        weights = self.weight_std * noise
        if noise.ndim == 2:
            return self.mean + self._latent @ weights
        return self.mean + torch.bmm(self._latent.unsqueeze(1), weights).squeeze(1)


class Squashed:
    """A Gaussian through tanh. Its entropy has no closed form."""

    def __init__(self, gaussian: Gaussian) -> None:
        self.gaussian = gaussian

    def mode(self) -> Tensor:
        return self.gaussian.mode().tanh()

    def sample(self, noise: Tensor) -> Tensor:
        return self.gaussian.sample(noise).tanh()

    def log_prob(self, actions: Tensor) -> Tensor:
        inside = actions.clamp(-_NEARLY_ONE, _NEARLY_ONE)
        return self.gaussian.log_prob(inside.atanh()) - (1 - inside.square() + 1e-6).log().sum(-1)

    def entropy(self) -> Tensor:
        raise NotImplementedError


def _expln(x: Tensor) -> Tensor:
    """exp(x) up to 0 and 1 + log(1 + x) beyond, so that a standard deviation cannot grow fast."""
    return (x - x.relu()).exp() + x.relu().log1p()
