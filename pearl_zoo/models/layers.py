"""The dense layers between an encoder and a head, and a head for values. The engine compiles all of them."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from pearl_zoo.errors import UsageError
from pearl_zoo.settings.policy_options import PolicyOptions
from pearl_zoo.utils.memory import require_memory

_GOLDEN = 0x9E3779B97F4A7C15 - 2**64  # 2^64 over the golden ratio, as a signed number
_VALUE_MEMORY = 0.99  # the weight of earlier rollouts in the statistics of returns


class Dropout(nn.Module):
    """Dropout whose mask is a hash of a saved counter, so it can be compiled and a resumed run repeats it exactly."""

    count: Tensor

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate, self.offset = rate, 0  # a copy with another offset drops other units
        self.register_buffer("count", torch.randint(2**62, ()))

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return inputs
        rows, width = inputs.shape
        starts = torch.arange(rows, device=inputs.device)[:, None] * width + self.count + self.offset
        numbers = starts + torch.arange(width, device=inputs.device)
        self.count.add_(rows * width)
        is_kept = numbers * numbers * numbers * _GOLDEN > int((self.rate - 0.5) * 2**64)  # the product wraps round
        return inputs * is_kept / (1 - self.rate)


class Residual(nn.Module):
    """SimBa's block (Lee et al., 2025, arXiv:2410.09754)."""

    def __init__(self, width: int, activation: Callable[[], nn.Module], dropout_rate: float) -> None:
        super().__init__()
        dropout = [Dropout(dropout_rate)] if dropout_rate else []
        inner = nn.Linear(width, 4 * width), *dropout, activation(), nn.Linear(4 * width, width)
        self.branch = nn.Sequential(nn.LayerNorm(width), *inner)

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs + self.branch(inputs)


class BatchRenorm(nn.Module):
    """Batch renormalisation (Ioffe, 2017, arXiv:1702.03275). Its tensors have the names that sb3-contrib's files use.

    After the warm-up, a batch is pulled towards the running statistics, as far as the paper's limits allow.
    """

    ra_mean: Tensor
    ra_var: Tensor
    steps: Tensor

    def __init__(self, width: int, momentum: float, eps: float, warmup_steps: int) -> None:
        super().__init__()
        self.momentum, self.eps, self.warmup_steps = momentum, eps, warmup_steps
        self.scale, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        for name, start in (("ra_mean", torch.zeros(width)), ("ra_var", torch.ones(width)), ("steps", torch.tensor(0))):
            self.register_buffer(name, start)

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.training:
            return (inputs - self.ra_mean) * (self.scale * (self.ra_var + self.eps).rsqrt()) + self.bias
        mean = inputs.mean(0)
        centred = inputs - mean
        variance = (centred * centred).sum(0) / max(len(inputs) - 1, 1)
        with torch.no_grad():
            is_warm, usual = self.steps > self.warmup_steps, (self.ra_var + self.eps).sqrt()
            ratio = torch.where(is_warm, ((variance + self.eps).sqrt() / usual).clamp(1 / 3, 3), 1.0)
            shift = torch.where(is_warm, ((mean - self.ra_mean) / usual).clamp(-5, 5), 0.0)
            self.ra_mean.lerp_(mean, self.momentum)
            self.ra_var.lerp_(variance, self.momentum)
            self.steps.add_(1)
        gain = self.scale * (variance / ratio**2 + self.eps).rsqrt()
        # The epsilon keeps the square root differentiable for a unit with zero variance.
        return centred * gain + (self.bias + gain * shift * (variance + 1e-12).sqrt() / ratio)


@contextlib.contextmanager
def running_statistics(network: nn.Module) -> Iterator[None]:
    """Inside the block, the network normalises as it does when it acts, and learns no statistics."""
    layers = [layer for layer in network.modules() if isinstance(layer, BatchRenorm) and layer.training]
    for layer in layers:
        layer.training = False
    try:
        yield
    finally:
        for layer in layers:
            layer.training = True


class ValueScale(nn.Module):
    """A value head that is trained on standardised returns, and outputs unnormalised values (Yu et al., 2022)."""

    moments: Tensor  # exponentially weighted sums of ones, of returns and of squared returns
    mean: Tensor
    spread: Tensor  # the standard deviation; model files have it under this name

    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.head = head
        self.register_buffer("moments", torch.zeros(3))
        self.register_buffer("mean", torch.zeros(()))
        self.register_buffer("spread", torch.ones(()))

    def forward(self, latent: Tensor) -> Tensor:
        return self.head(latent) * self.spread + self.mean

    def standardized(self, values: Tensor) -> Tensor:
        return (values - self.mean) / self.spread

    def track(self, returns: Any) -> None:
        new = torch.as_tensor(returns).to(self.moments)
        self.moments.mul_(_VALUE_MEMORY).add_(torch.stack([new.new_ones(()), new.mean(), new.square().mean()]))
        _, mean, square = self.moments / self.moments[0]
        self.mean.copy_(mean)
        self.spread.copy_((square - mean**2).clamp(min=1e-4 + 1e-6 * square).sqrt())


def mlp(
    in_features: int, widths: Sequence[int], activation: Callable[[], nn.Module], bias: bool = True
) -> nn.Sequential:
    sizes = list(itertools.pairwise([in_features, *map(int, widths)]))
    # Gradients, optimiser state and target copies come on top of the weights.
    require_memory(32 * sum(a * b for a, b in sizes), f"A network with the layers {widths}", "Make it smaller.")
    try:
        return nn.Sequential(*(module for size in sizes for module in (nn.Linear(*size, bias), activation())))
    except TypeError as error:
        raise UsageError(
            f"activation_fn must be a module class or function that can be called without arguments: {error}"
        ) from None


def torso_for(in_features: int, widths: Sequence[int], options: PolicyOptions, *, is_critic: bool) -> nn.Sequential:
    """Dropout and layer normalisation go into critics alone, as in DroQ (Hiraoka et al., 2022, arXiv:2110.02034)."""
    dropout_rate = options.dropout_rate if is_critic else 0.0
    activation_fn = (options.critic_activation_fn if is_critic else None) or options.activation_fn
    if options.residual and widths:
        if len(set(widths)) > 1 or options.batch_norm:
            raise UsageError(
                "residual needs the same width for all layers in net_arch, as in [256, 256], and cannot be combined "
                "with batch_norm."
            )
        width = int(widths[0])
        require_memory(256 * width**2 * len(widths), f"A network with the blocks {widths}", "Make it smaller.")
        blocks = (Residual(width, activation_fn, dropout_rate) for _ in widths)
        return nn.Sequential(nn.Linear(in_features, width), *blocks, nn.LayerNorm(width))

    def renorm(width: int) -> list[nn.Module]:
        rates = options.batch_norm_momentum, options.batch_norm_eps, options.renorm_warmup_steps
        return [BatchRenorm(width, *rates)] if options.batch_norm and (widths or is_critic) else []

    def layers() -> Iterator[nn.Module]:
        yield from renorm(in_features)
        plain = list(mlp(in_features, widths, activation_fn, options.with_bias))
        for width, linear, activation in zip(map(int, widths), plain[::2], plain[1::2], strict=True):
            yield linear
            yield from [Dropout(dropout_rate)] if dropout_rate else []
            yield from [nn.LayerNorm(width)] if options.layer_norm and is_critic else []
            yield from (activation, *renorm(width))

    return nn.Sequential(*layers())
