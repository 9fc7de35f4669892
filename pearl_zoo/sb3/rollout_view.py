"""The attributes and methods of SB3's rollout buffers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.buffers import RolloutBuffer
from pearl_zoo.errors import UsageError
from pearl_zoo.sb3.link import Link
from pearl_zoo.sb3.observations import by_step, from_features
from pearl_zoo.sb3.views import fall_back_on_view
from pearl_zoo.utils.arrays import on_host


class RolloutBufferSamples(NamedTuple):
    observations: Any
    actions: Tensor
    old_values: Tensor
    old_log_prob: Tensor
    advantages: Tensor
    returns: Tensor


class RolloutView:
    """From a rollout's end until the next step it shows the whole rollout, and the update sees changes to it."""

    def __init__(self, buffer: RolloutBuffer, link: Link) -> None:
        self._buffer, self._link, self._agent = buffer, link, link.agent
        settings = self._agent.settings
        self.buffer_size, self.n_envs, self.device = settings.n_steps, link.n_envs, link.device
        self.gamma, self.gae_lambda = settings.gamma, settings.gae_lambda
        self.full = buffer.finished is not None or len(buffer) >= self.buffer_size * self.n_envs
        self.pos = self.buffer_size if self.full else len(buffer) // self.n_envs

    def _columns(self) -> dict[str, Any]:
        if not self.full:
            return self._buffer.all()
        if self._buffer.finished is None:
            self.compute_returns_and_advantage()
        return self._buffer.finished or {}

    def _features(self, rows: Any) -> np.ndarray:
        """Images are stored as bytes, and a memory appends its output to each row."""
        codec, rows = self._link.observations, on_host(rows)
        return codec.features(rows) if rows.dtype == np.uint8 else rows[:, : codec.size]

    def _array(self, name: str, *shape: int) -> np.ndarray:
        rows = self._columns().get(name, np.zeros((0, *shape), np.float32))
        return by_step(np.asarray(rows).reshape(-1, *shape), self.buffer_size, self.n_envs, is_live=self.full)

    def size(self) -> int:
        return self.pos

    rewards = property(lambda self: self._array("rewards"))
    values = property(lambda self: self._array("values"))
    log_probs = property(lambda self: self._array("log_probs"))
    advantages = property(lambda self: self._array("advantages"))
    returns = property(lambda self: self._array("returns"))
    actions = property(lambda self: self._array("actions", *(self._link.actions.shape or (1,))))

    @property
    def observations(self) -> Any:
        codec = self._link.observations
        features = self._features(self._columns().get("observations", np.zeros((0, codec.size), np.float32)))
        tensors = from_features(torch.tensor(by_step(features, self.buffer_size, self.n_envs)).flatten(0, 1), codec)
        arrays = {key: part.numpy() for key, part in tensors.items()} if codec.nested else tensors.numpy()
        return by_step(arrays, self.buffer_size, self.n_envs)

    @property
    def episode_starts(self) -> np.ndarray:
        done = self._array("terminated").astype(bool) | self._array("truncated").astype(bool)
        first = [self._buffer.starts_episode(slot) for slot in range(self.n_envs)]
        return by_step(np.vstack([first, done[:-1]]).astype(np.float32).ravel(), self.buffer_size, self.n_envs)

    def compute_returns_and_advantage(self, last_values: Any = None, dones: Any = None) -> None:
        """Compute them again from the current rewards. The buffer knows the last values itself."""
        agent = self._agent
        self._buffer.finish(agent.row_values, agent.features, self.gamma, self.gae_lambda)

    def get(self, batch_size: int | None = None) -> Iterator[RolloutBufferSamples]:
        if not self.full:
            raise UsageError("The rollout is not complete yet. Ask in `train` or in `_on_rollout_end`.")
        if self._link.has_memory:
            raise UsageError("`get` shuffles single steps, and a memory learns from sequences. Use extra_loss.")
        link, columns, count = self._link, self._columns(), self.buffer_size * self.n_envs
        order = np.arange(count) if batch_size is None else self._agent.rng.permutation(count)
        for rows in np.split(order, range(batch_size or count, count, batch_size or count)):
            features = link.tensor(self._features(columns["observations"][rows]))
            actions, *others = (
                link.tensor(np.asarray(columns[name][rows]))
                for name in ("actions", "values", "log_probs", "advantages", "returns")
            )
            if link.normalizer is not None:  # the policy's view will normalise them again
                mean, variance, is_scaled = map(
                    link.tensor, (link.normalizer.mean, link.normalizer.variance, link.normalizer.columns)
                )
                features = torch.where(
                    is_scaled, features * (variance + link.normalizer.epsilon).sqrt() + mean, features
                )
            yield RolloutBufferSamples(
                from_features(features, link.observations), actions.reshape(len(rows), -1).float(), *others
            )


fall_back_on_view(RolloutBuffer, writable=("rewards", "values", "advantages", "returns"))
