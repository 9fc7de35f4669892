"""Running statistics as tensors, so that a compiled rollout can use and update them between two steps."""

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.spaces.normalize import Normalizer, RunningMoments


class TracedMoments:
    """`fetch` copies the statistics in before a rollout, and `store` copies them back after it."""

    def __init__(self, source: RunningMoments, device: torch.device) -> None:
        self.source = source
        self._moments = torch.zeros(3, len(source.mean), dtype=torch.float64, device=device)

    def fetch(self) -> None:
        source = self.source
        self._moments.copy_(torch.from_numpy(np.stack(np.broadcast_arrays(source.mean, source.variance, source.count))))

    def store(self) -> None:
        self.source.mean, self.source.variance, counts = self._moments.numpy(force=True).copy()
        self.source.count = float(counts[0])

    def update(self, rows: Tensor) -> None:
        (mean, variance, count), rows = self._moments, rows.double()
        share, own_mean = len(rows) / count.add_(len(rows)), rows.mean(0)
        delta, own_variance = own_mean - mean, torch.mean((rows - own_mean).square(), 0)
        mean.add_(delta * share)
        variance.copy_((variance + delta * delta * share) * (1 - share) + own_variance * share)


class TracedNormalizer(TracedMoments):
    source: Normalizer

    @property
    def mean(self) -> Tensor:
        return self._moments[0]

    def __call__(self, features: Tensor) -> Tensor:
        (mean, variance, _), source = self._moments, self.source
        if not source.scales_all:  # a Box is one part, so then nothing is scaled
            return features
        return ((features - mean) / (variance + source.epsilon).sqrt()).clamp(-source.clip, source.clip).float()
