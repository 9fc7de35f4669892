"""The way from a network or a buffer to its view, and to the agent that it belongs to."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.agent.learner import Learner
from pearl_zoo.errors import UsageError
from pearl_zoo.models.recall import NEEDS_STATE, Sequences
from pearl_zoo.sb3.names import Family
from pearl_zoo.sb3.observations import features_of


def mark_as_features(*features: Tensor | None) -> None:
    """Say that these rows are normalised already, so that SB3's methods take them as they are."""
    for tensor in features:
        if tensor is not None:
            tensor.holds_features = True  # type: ignore[attr-defined]


class Link:
    """A copy of a network or a buffer gets a copy of this. That knows the spaces and the statistics, but no agent."""

    def __init__(self, agent: Learner, family: Family | None, view: Callable[[Any, "Link"], Any]) -> None:
        self._agent, self._view = agent, view
        self.family, self.is_attached = family, True
        self.observations, self.actions, self.normalizer = agent.observation_codec, agent.action_codec, agent.normalizer
        self.has_memory = agent.policy_runner.has_memory
        self.device, self.rng, self._n_envs = agent.device, agent.run_state.streams["predict"], agent.n_envs

    def __call__(self, owner: Any) -> Any:
        return self._view(owner, self)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_agent": None, "is_attached": False, "_n_envs": self.n_envs}

    @property
    def agent(self) -> Any:
        if not self.is_attached:
            raise UsageError("This is a copy, which has no agent. Ask the agent's own network or buffer.")
        return self._agent

    @property
    def n_envs(self) -> int:
        return self._agent.n_envs if self.is_attached else self._n_envs

    def features(self, tensors: Any) -> Tensor:
        if self.has_memory:
            if not isinstance(tensors, Sequences):  # which `extra_loss` gets
                raise UsageError(NEEDS_STATE)
            return cast(Tensor, tensors)
        codec = self.observations
        is_rows = isinstance(tensors, Tensor) and tensors.is_floating_point() and tensors.shape[1:] == (codec.size,)
        if is_rows and (codec.shape != (codec.size,) or hasattr(tensors, "holds_features")):
            return tensors  # they are features already, as a callback's `obs_tensor` is
        features: Any = features_of(tensors, codec)
        return features if self.normalizer is None else cast(Tensor, self.normalizer(features))

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else None, device=self.device)
