"""What `policy.get_distribution` returns."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pearl_zoo.models.distributions import Bernoulli, Categorical, MultiCategorical, Squashed


class DistributionView:
    def __init__(self, ours: Any, draw_noise: Callable[[], Tensor]) -> None:
        self._ours, self._draw_noise = ours, draw_noise

    @property
    def distribution(self) -> Any:
        """The same as torch's own class, or a list of those for MultiDiscrete."""
        ours = self._ours.gaussian if isinstance(self._ours, Squashed) else self._ours
        if isinstance(ours, MultiCategorical):
            return [torch.distributions.Categorical(logits=part.logits, validate_args=False) for part in ours.parts]
        if isinstance(ours, Categorical | Bernoulli):
            return getattr(torch.distributions, type(ours).__name__)(logits=ours.logits, validate_args=False)
        return torch.distributions.Normal(ours.mean, ours.std, validate_args=False)

    def log_prob(self, actions: Tensor) -> Tensor:
        like = self.mode()
        return self._ours.log_prob(actions.to(like.dtype).reshape(-1, *like.shape[1:]).expand_as(like))

    def entropy(self) -> Tensor | None:
        return None if isinstance(self._ours, Squashed) else self._ours.entropy()

    def mode(self) -> Tensor:
        return self._ours.mode()

    def sample(self) -> Tensor:
        return self._ours.sample(self._draw_noise())

    def get_actions(self, deterministic: bool = False) -> Tensor:
        return self.mode() if deterministic else self.sample()
