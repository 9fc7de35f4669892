"""The way from a network or a buffer to its view, and to the agent that it belongs to."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.errors import UsageError
from pearl_zoo.models.recall import NEEDS_STATE, Sequences
from pearl_zoo.sb3.observations import features_of

_FAMILIES = {
    "PPO": "ppo",
    "A2C": "a2c",
    "DQN": "dqn",
    "SAC": "sac",
    "TD3": "td3",
    "TRPO": "trpo",
    "QRDQN": "qrdqn",
    "ARS": "ars",
}
ON_POLICY, Q_LEARNING = ("ppo", "a2c", "trpo"), ("dqn", "qrdqn")


def family_of(kind: type) -> str | None:
    """Name the algorithm of SB3's that a class of agents descends from."""
    ours = (base.__name__ for base in kind.__mro__ if base.__module__.startswith("pearl_zoo.algorithms."))
    return next((_FAMILIES[name] for name in ours if name in _FAMILIES), None)


def mark_as_features(*tensors: Any) -> None:
    """Say that these rows are normalised already, so that SB3's methods take them as they are."""
    for tensor in tensors:
        if tensor is not None:
            tensor.holds_features = True


class Link:
    """A copy of a network or a buffer gets a copy of this. That knows the spaces and the statistics, but no agent."""

    def __init__(self, agent: Any, view: Callable[[Any, "Link"], Any]) -> None:
        self._agent, self._view = agent, view
        self.family, self.is_attached = family_of(type(agent)), True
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
        return features if self.normalizer is None else self.normalizer(features)

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32 if array.dtype.kind == "f" else None, device=self.device)
