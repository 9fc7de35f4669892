"""What a natural gradient needs: the exact KL divergence of two policies, and a solver that needs no matrix."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from pearl_zoo.models.distributions import Bernoulli, Categorical, Gaussian, Joint, MultiCategorical, Squashed


def summary(distribution: Any) -> Tensor:
    """Return a row of numbers for each of a distribution's rows, from which `divergence` knows it again."""
    return torch.cat([numbers for _, numbers in _parts(distribution)], -1)


def divergence(distribution: Any, other: Tensor) -> Tensor:
    """Return KL(distribution || other) for each row, given the other's `summary`.

    As in sb3-contrib, it is the mean over the entries of a Box or a MultiBinary, and the sum over all other parts.
    """
    parts, terms = list(_parts(distribution)), []
    for (kind, own), theirs in zip(parts, other.split([own.shape[-1] for _, own in parts], -1), strict=True):
        if kind is Gaussian:
            (shift, log_ratio), log_std = (own - theirs).chunk(2, -1), theirs.chunk(2, -1)[1]
            terms.append((0.5 * ((2 * log_ratio).exp() + (shift / log_std.exp()).square() - 1) - log_ratio).mean(-1))
        else:
            terms.append((own.exp() * (own - theirs)).sum(-1) / (own.shape[-1] / 2 if kind is Bernoulli else 1))
    return torch.stack(terms).sum(0)


def _parts(distribution: Any) -> Iterator[tuple[type, Tensor]]:
    """Yield the kind of each independent part, and its means and log spreads or else its log-probabilities."""
    if isinstance(distribution, Joint | MultiCategorical):
        for part in distribution.parts if isinstance(distribution, MultiCategorical) else dict(distribution.pairs):
            yield from _parts(part)
    elif isinstance(distribution, Squashed):  # tanh is one to one, so it changes no divergence
        yield from _parts(distribution.gaussian)
    elif isinstance(distribution, Gaussian):
        yield Gaussian, torch.cat([distribution.mean, distribution.log_std.expand_as(distribution.mean)], -1)
    elif isinstance(distribution, Bernoulli):
        yield Bernoulli, logsigmoid(torch.cat([distribution.logits, -distribution.logits], -1))
    else:
        yield Categorical, distribution.log_probs


def conjugate_gradients(product: Callable[[np.ndarray], np.ndarray], goal: np.ndarray, max_steps: int) -> np.ndarray:
    """Solve `product(x) = goal` for a symmetric, positive product."""
    solution, residual, direction = np.zeros_like(goal), goal, goal
    for _ in range(max_steps):
        if (error := residual @ residual) < 1e-10:
            break
        image = product(direction)
        length = error / (direction @ image)
        solution, residual = solution + length * direction, residual - length * image
        direction = residual + (residual @ residual) / error * direction
    return solution
