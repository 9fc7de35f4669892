"""Encoders (features extractors, in SB3's terms), which convert flattened observations to the torso's input."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn

from pearl_zoo.errors import UsageError
from pearl_zoo.spaces.leaves import Leaf
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.structure import assembled, children, is_channels_last, is_image, with_parts
from pearl_zoo.utils.memory import require_memory

_NATURE, _SMALL = ((32, 8, 4), (64, 4, 2), (64, 3, 1)), ((16, 3, 1), (32, 3, 1))  # filters, kernel and stride
_NATURE_MIN_SIDE = 36  # below it the three strided layers leave nothing


class Structured(nn.Module):
    """Gives a user's encoder observations in their own shape, as SB3 gives them to a features extractor.

    Discrete parts are one-hot, images have their channels first, a Dict or Tuple keeps its form, and a
    Sequence or Graph is a Dict of padded arrays.
    """

    uses_bfloat16 = False

    def __init__(self, module: nn.Module, codec: ObservationCodec) -> None:
        super().__init__()
        self.module = module
        self._space = codec.padded_space
        self._leaves = {leaf.path: leaf for leaf in codec.leaves}

    def forward(self, features: Tensor) -> Tensor:
        return in_precision(lambda: self.module(self._shaped(features)), self.uses_bfloat16, features)

    def _shaped(self, features: Tensor) -> Any:
        def part_of(path: tuple[Any, ...], space: Space) -> Tensor:
            leaf = self._leaves[path]
            values = features[:, leaf.columns]
            if isinstance(space, spaces.Box | spaces.MultiBinary) and space.shape:
                values = values.reshape(-1, *space.shape)
            return values.permute(0, 3, 1, 2) if leaf.is_image and is_channels_last(space) else values

        return assembled(self._space, part_of)


class Columns(nn.Module):
    """Passes on the features of some parts of the observation, and drops the others."""

    def __init__(self, leaves: list[Leaf]) -> None:
        super().__init__()
        self._columns = [leaf.columns for leaf in leaves]

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([features[:, at] for at in self._columns], 1)


class Borrowed(nn.Module):
    """Shares another network's encoder without passing gradients to it."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.borrowed = encoder

    def forward(self, features: Tensor) -> Tensor:
        with torch.no_grad():
            return self.borrowed(features)


def channels_first(space: Space) -> Space:
    """Return the space of what `Structured` hands on."""
    if children(space):
        return with_parts(space, lambda _, part: channels_first(part))
    if is_image(space) and is_channels_last(space):
        height, width, channels = space.shape or ()
        return spaces.Box(0, 255, (channels, height, width), np.uint8)
    return space


class Cnn(nn.Module):
    """Convolutions and one dense layer. By default those of Mnih et al. (2015), or two 3x3 ones for small images."""

    uses_bfloat16 = False

    def __init__(self, space: Space, features_dim: int | None = None, layout: Any = None) -> None:
        super().__init__()
        if not isinstance(space, spaces.Box) or len(space.shape) not in (2, 3):
            raise UsageError(
                f"CnnPolicy needs a Box with two or three axes, not {space}. Use MlpPolicy for vectors, or "
                "MultiInputPolicy for a Dict that holds images."
            )
        self._shape = space.shape if len(space.shape) == 3 else (1, *space.shape)
        self._channels_last = is_channels_last(space)
        channels, *sides = (self._shape[2], *self._shape[:2]) if self._channels_last else self._shape
        self.features_dim = features_dim or (256 if layout == "impala" else 512)
        self.cnn = nn.Sequential(*_layers(layout, channels, min(sides)), nn.Flatten())
        try:
            size = self.cnn(torch.zeros(1, channels, *sides)).shape[1]
        except RuntimeError:
            raise UsageError(
                f"A {space.shape} image is too small for cnn={layout!r}. Use smaller kernels or strides."
            ) from None
        require_memory(32 * size * self.features_dim, f"A CNN on {space.shape} images", "Resize the images.")
        self.linear = nn.Sequential(nn.Linear(size, self.features_dim), nn.ReLU())

    def forward(self, features: Tensor) -> Tensor:
        images = features
        if features.ndim != 4:
            images = features.reshape(-1, *self._shape)
            images = images.permute(0, 3, 1, 2) if self._channels_last else images
        # With the channels last in memory, all layers keep that order, in which processors convolve fastest.
        pixels = images.permute(0, 2, 3, 1).contiguous()
        return in_precision(lambda: self.linear(self.cnn(pixels.permute(0, 3, 1, 2))), self.uses_bfloat16, features)


def _layers(layout: Any, channels: int, side: int) -> Iterator[nn.Module]:
    if layout == "impala":  # Espeholt et al., 2018, arXiv:1802.01561
        for before, after in itertools.pairwise((channels, 16, 32, 32)):
            yield from (nn.Conv2d(before, after, 3, padding=1), nn.MaxPool2d(3, 2, 1))
            yield from (_Residual(after), _Residual(after))
        yield nn.ReLU()
        return
    is_small = layout is None and side < _NATURE_MIN_SIDE
    for filters, kernel, stride, *padding in _SMALL if is_small else _NATURE if layout in (None, "nature") else layout:
        require_memory(
            32 * channels * filters * kernel**2, f"A convolution with {filters:,} filters", "Use fewer filters."
        )
        yield from (nn.Conv2d(channels, filters, kernel, stride, *padding or [int(is_small)]), nn.ReLU(inplace=True))
        channels = filters


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))

    def forward(self, images: Tensor) -> Tensor:
        return images + self.second(self.first(images.relu()).relu())


def in_precision(encode: Callable[[], Tensor], uses_bfloat16: bool, features: Tensor) -> Tensor:
    """Weights, and all that follows the encoder, stay float32."""
    if not uses_bfloat16:
        return encode()
    with torch.autocast(features.device.type, torch.bfloat16, cache_enabled=False):
        return encode().float()


def set_precision(network: nn.Module, precision: str) -> bool:
    """Set the precision of every encoder in a network, and return whether there is any."""
    encoders = [module for module in network.modules() if isinstance(module, Cnn | Structured)]
    for encoder in encoders:
        encoder.uses_bfloat16 = precision == "bfloat16"
    return bool(encoders)


def is_board(leaf: Leaf) -> bool:
    return isinstance(leaf.space, spaces.Box) and len(leaf.shape) == 3


class Combined(nn.Module):
    """A Cnn for each image of an observation, or without images for each board. Its other parts pass through."""

    def __init__(self, leaves: list[Leaf], cnn_output_dim: int = 256, layout: Any = None) -> None:
        super().__init__()
        self._columns = [leaf.columns for leaf in leaves]
        grids = [leaf for leaf in leaves if leaf.is_image] or list(filter(is_board, leaves))
        self.parts = nn.ModuleList(
            Cnn(leaf.space, cnn_output_dim, layout) if leaf in grids else nn.Identity() for leaf in leaves
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([part(features[:, at]) for part, at in zip(self.parts, self._columns, strict=True)], 1)
