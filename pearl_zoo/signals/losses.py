"""Losses to minimise. Tensors are `[batch]` unless said otherwise, and each loss returns a scalar."""

import torch
from torch import Tensor

from pearl_zoo.errors import UsageError


def policy_gradient_loss(log_probs: Tensor, advantages: Tensor) -> Tensor:
    """The actor loss of A2C."""
    _check_shapes(log_probs, advantages)
    return -(log_probs * advantages).mean()


def clipped_loss(log_probs: Tensor, old_log_probs: Tensor, advantages: Tensor, clip_range: Tensor | float) -> Tensor:
    """The actor loss of PPO: it gains nothing from moving the probability ratio beyond `clip_range`."""
    _check_shapes(log_probs, old_log_probs, advantages)
    ratio = (log_probs - old_log_probs).exp()
    plain = ratio * advantages
    clipped = ratio.detach().clamp(1 - clip_range, 1 + clip_range) * advantages  # type: ignore[arg-type]
    # The minimum of the two. Where the clipped term is the smaller, it is flat in the ratio.
    return -torch.where(plain <= clipped, plain, clipped).mean()


def deterministic_loss(q_values: Tensor) -> Tensor:
    """The actor loss of DDPG, TD3 and CEM-RL, from the values of the actor's own actions."""
    return -q_values.mean()


def soft_loss(q_values: Tensor, log_probs: Tensor, ent_coef: Tensor | float) -> Tensor:
    """The actor loss of SAC."""
    _check_shapes(q_values, log_probs)
    return (ent_coef * log_probs - q_values).mean()


def value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """The critic loss of PPO and A2C: the mean squared error."""
    _check_shapes(values, targets)
    errors = values - targets
    return (errors * errors).mean()


def discrete_q_loss(q_values: Tensor, targets: Tensor, weights: Tensor | None = None) -> Tensor:
    """The critic loss of DQN: the Huber loss on the values of the actions taken, times any importance weights."""
    _check_shapes(q_values, targets)
    errors = q_values - targets
    # With the slope held constant this is e^2/2 inside [-1, 1] and |e| - 1/2 outside, in value and gradient.
    slope = errors.detach().clamp(-1, 1)
    losses = slope * (errors - 0.5 * slope)
    return (losses if weights is None else losses * weights).mean()


def continuous_q_loss(q_values: Tensor, targets: Tensor) -> Tensor:
    """The critic loss of DDPG, TD3, SAC and CEM-RL: each critic's mean squared error, summed.

    `q_values` is `[critics, batch]`.
    """
    _check_shapes(q_values[0], targets)
    errors = q_values - targets
    return (errors * errors).sum() / len(targets)


def quantile_loss(quantiles: Tensor, targets: Tensor, weights: Tensor | None = None) -> Tensor:
    """The critic loss of QR-DQN and TQC: the quantile Huber loss, averaged over all pairs.

    `quantiles` is `[batch, n]` or `[critics, batch, n]`, and `targets` is `[batch, m]`.
    """
    count = quantiles.shape[-1]
    with torch.no_grad():  # the slopes are known, which spares autograd a tensor with an entry for each pair
        levels = (torch.arange(count, device=quantiles.device) + 0.5) / count
        errors = targets.unsqueeze(-1) - quantiles.unsqueeze(-2)
        clipped = errors.clamp(-1, 1)
        weighted = torch.where(errors < 0, 1 - levels, levels) * clipped
        slopes, losses = -weighted.mean(-2), (weighted * (errors - 0.5 * clipped)).mean(-2)
    losses = losses + slopes * (quantiles - quantiles.detach())
    return (losses if weights is None else losses * weights.unsqueeze(-1)).mean()


def _check_shapes(*tensors: Tensor) -> None:
    """`[batch]` against `[batch, 1]` would broadcast to `[batch, batch]`, and still learn a little."""
    shapes = [tuple(tensor.shape) for tensor in tensors]
    if len(set(shapes)) > 1:
        raise UsageError(f"A loss needs tensors of one shape, and got {shapes}. Squeeze the axis of size 1.")
