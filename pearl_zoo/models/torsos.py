"""The dense layers between an encoder and a head."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from torch import nn

from pearl_zoo.errors import UsageError
from pearl_zoo.models.layers import BatchRenorm, Dropout, Residual
from pearl_zoo.settings.policy_options import PolicyOptions
from pearl_zoo.utils.memory import require_memory


def mlp(
    in_features: int, widths: Sequence[int], activation: Callable[[], nn.Module], bias: bool = True
) -> nn.Sequential:
    sizes = list(itertools.pairwise([in_features, *map(int, widths)]))
    # Gradients, optimiser state and target copies come on top of the weights.
    require_memory(32 * sum(a * b for a, b in sizes), f"A network with the layers {widths}", "Make it smaller.")
    try:
        return nn.Sequential(*(module for size in sizes for module in (nn.Linear(*size, bias), activation())))
    except TypeError as error:
        raise UsageError(f"activation_fn must build a module without arguments: {error}") from None


def torso_for(in_features: int, widths: Sequence[int], options: PolicyOptions, *, is_critic: bool) -> nn.Sequential:
    """Dropout and layer normalisation go into critics alone, as in DroQ (Hiraoka et al., 2022, arXiv:2110.02034)."""
    dropout_rate = options.dropout_rate if is_critic else 0.0
    if options.residual and widths:
        if len(set(widths)) > 1 or options.batch_norm:
            raise UsageError(
                "residual needs one width for all of a network's blocks, as in [256, 256], and no batch_norm."
            )
        width = int(widths[0])
        require_memory(256 * width**2 * len(widths), f"A network with the blocks {widths}", "Make it smaller.")
        blocks = (Residual(width, options.activation_fn, dropout_rate) for _ in widths)
        return nn.Sequential(nn.Linear(in_features, width), *blocks, nn.LayerNorm(width))

    def renorm(width: int) -> list[nn.Module]:
        rates = options.batch_norm_momentum, options.batch_norm_eps, options.renorm_warmup_steps
        return [BatchRenorm(width, *rates)] if options.batch_norm and (widths or is_critic) else []

    def layers() -> Iterator[nn.Module]:
        yield from renorm(in_features)
        plain = list(mlp(in_features, widths, options.activation_fn, options.with_bias))
        for width, linear, activation in zip(map(int, widths), plain[::2], plain[1::2], strict=True):
            yield linear
            yield from [Dropout(dropout_rate)] if dropout_rate else []
            yield from [nn.LayerNorm(width)] if options.layer_norm and is_critic else []
            yield from (activation, *renorm(width))

    return nn.Sequential(*layers())
