"""Encoders turn feature rows into the torso's input."""

from typing import Any

import numpy as np
import torch
from gymnasium import Space, spaces
from torch import Tensor, nn

from pearl_zoo.errors import UsageError
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.structure import children, is_channels_last, is_image
from pearl_zoo.utils.memory import require_memory

_NATURE_MIN_SIDE = 36  # below it the three strided layers leave nothing


class Structured(nn.Module):
    """Gives a user's encoder observations in their own shape, as SB3 gives them to a features extractor.

    Discrete parts are one-hot, images have their channels first, and a Dict or Tuple keeps its form.
    """

    def __init__(self, module: nn.Module, codec: ObservationCodec) -> None:
        super().__init__()
        self.module = module
        self._space = codec.space
        self._leaves = {leaf.path: leaf for leaf in codec.leaves}

    def forward(self, features: Tensor) -> Tensor:
        return self.module(self._shaped(features, self._space, ()))

    def _shaped(self, features: Tensor, space: Space, path: tuple[Any, ...]) -> Any:
        if children(space):
            parts = {key: self._shaped(features, child, (*path, key)) for key, child in children(space)}
            return parts if isinstance(space, spaces.Dict) else tuple(parts.values())
        leaf = self._leaves[path]
        values = features[:, leaf.columns]
        if isinstance(space, spaces.Box | spaces.MultiBinary) and space.shape:
            values = values.reshape(-1, *space.shape)
        return values.permute(0, 3, 1, 2) if leaf.is_image and is_channels_last(space) else values


class Borrowed(nn.Module):
    """Another network's encoder, which that one alone trains."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.borrowed = encoder

    def forward(self, features: Tensor) -> Tensor:
        with torch.no_grad():
            return self.borrowed(features)


def channels_first(space: Space) -> Space:
    """Return the space of what `Structured` hands on."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, channels_first(child)) for key, child in children(space)])
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple([channels_first(child) for child in space.spaces])
    if is_image(space) and is_channels_last(space):
        height, width, channels = space.shape or ()
        return spaces.Box(0, 255, (channels, height, width), np.uint8)
    return space


class Cnn(nn.Module):
    """The network of Mnih et al. (2015), or two 3x3 layers for pictures and boards too small for it."""

    def __init__(self, space: Space, features_dim: int = 512) -> None:
        super().__init__()
        if not isinstance(space, spaces.Box) or len(space.shape) not in (2, 3):
            raise UsageError(
                f"CnnPolicy needs a Box with two or three axes, not {space}. Use MlpPolicy for vectors, or "
                "MultiInputPolicy for a Dict that holds images."
            )
        self._shape = space.shape if len(space.shape) == 3 else (1, *space.shape)
        self._channels_last = is_channels_last(space)
        channels, *sides = (self._shape[2], *self._shape[:2]) if self._channels_last else self._shape
        if min(sides) >= _NATURE_MIN_SIDE:
            layers = [nn.Conv2d(channels, 32, 8, 4), nn.Conv2d(32, 64, 4, 2), nn.Conv2d(64, 64, 3)]
        else:
            layers = [nn.Conv2d(channels, 16, 3, padding=1), nn.Conv2d(16, 32, 3, padding=1)]
        self.cnn = nn.Sequential(*(module for layer in layers for module in (layer, nn.ReLU())), nn.Flatten())
        size = self.cnn(torch.zeros(1, channels, *sides)).shape[1]
        require_memory(32 * size * features_dim, f"A CNN on {space.shape} images", "Scale them down.")
        self.linear, self.features_dim = nn.Sequential(nn.Linear(size, features_dim), nn.ReLU()), features_dim

    def forward(self, features: Tensor) -> Tensor:
        if features.ndim == 4:  # as a script for SB3 gives them
            return self.linear(self.cnn(features))
        pictures = features.reshape(-1, *self._shape)
        return self.linear(self.cnn(pictures.permute(0, 3, 1, 2) if self._channels_last else pictures))


class Combined(nn.Module):
    """A Cnn for each image of an observation; its other parts pass through."""

    def __init__(self, codec: ObservationCodec, cnn_output_dim: int = 256) -> None:
        super().__init__()
        self._columns = [leaf.columns for leaf in codec.leaves]
        self.parts = nn.ModuleList(
            Cnn(leaf.space, cnn_output_dim) if leaf.is_image else nn.Identity() for leaf in codec.leaves
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([part(features[:, at]) for part, at in zip(self.parts, self._columns, strict=True)], 1)
