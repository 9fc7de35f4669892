"""The attributes and methods of SB3's rollout and replay buffers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.agent.learner import Learner
from pearl_zoo.buffers import ReplayBuffer, RolloutBuffer, Transitions
from pearl_zoo.envs.vector import GymnasiumVector
from pearl_zoo.errors import UsageError, warn
from pearl_zoo.sb3.observations import from_features, tensors_of
from pearl_zoo.sb3.views import Link, fall_back_on_view, overload
from pearl_zoo.utils.arrays import on_host

fall_back_on_view(RolloutBuffer, writable=("rewards", "values", "advantages", "returns"))
fall_back_on_view(ReplayBuffer, writable=("rewards", "actions"))
overload(ReplayBuffer, "add", lambda *args, **keywords: len(args) + len(keywords) > 1)
overload(ReplayBuffer, "sample", lambda size=None, rng=None, *_, **__: not isinstance(rng, np.random.Generator))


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
        return _by_step(np.asarray(rows).reshape(-1, *shape), self.buffer_size, self.n_envs, is_live=self.full)

    def size(self) -> int:
        return self.pos

    def reset(self) -> None:
        if len(self._buffer):
            self._buffer.drop(len(self._buffer))
        self._buffer.finished = None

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
        tensors = from_features(torch.tensor(_by_step(features, self.buffer_size, self.n_envs)).flatten(0, 1), codec)
        arrays = {key: part.numpy() for key, part in tensors.items()} if codec.nested else tensors.numpy()
        return _by_step(arrays, self.buffer_size, self.n_envs)

    @property
    def episode_starts(self) -> np.ndarray:
        done = self._array("terminated").astype(bool) | self._array("truncated").astype(bool)
        first = [self._buffer.starts_episode(slot) for slot in range(self.n_envs)]
        return _by_step(np.vstack([first, done[:-1]]).astype(np.float32).ravel(), self.buffer_size, self.n_envs)

    def compute_returns_and_advantage(self, last_values: Any = None, dones: Any = None) -> None:
        """Compute them again from the current rewards. The buffer knows the last values itself."""
        agent = self._agent
        self._buffer.finish(agent.row_values, agent.features, self.gamma, self.gae_lambda)

    def get(self, batch_size: int | None = None) -> Iterator[RolloutBufferSamples]:
        if not self.full:
            raise UsageError("The rollout is not complete yet. Call `get` in `train` or in `_on_rollout_end`.")
        if self._link.has_memory:
            raise UsageError(
                "`get` shuffles single steps, but a recurrent policy trains on sequences. To add a loss term, use "
                "extra_loss."
            )
        link, columns, count = self._link, self._columns(), self.buffer_size * self.n_envs
        order = np.arange(count) if batch_size is None else self._agent.rng.permutation(count)
        for rows in np.split(order, range(batch_size or count, count, batch_size or count)):
            features = link.tensor(self._features(columns["observations"][rows]))
            actions, *others = (
                link.tensor(np.asarray(columns[name][rows]))
                for name in ("actions", "values", "log_probs", "advantages", "returns")
            )
            if (normalizer := link.normalizer) is not None:  # the policy's view will normalise them again
                mean, variance, is_scaled = map(link.tensor, (normalizer.mean, normalizer.variance, normalizer.columns))
                features = torch.where(is_scaled, features * (variance + normalizer.epsilon).sqrt() + mean, features)
            yield RolloutBufferSamples(
                from_features(features, link.observations), actions.reshape(len(rows), -1).float(), *others
            )


class ReplayBufferSamples(NamedTuple):
    observations: Any
    actions: Tensor
    next_observations: Any
    dones: Tensor
    rewards: Tensor
    discounts: Tensor | None = None


class ReplayView:
    def __init__(self, buffer: ReplayBuffer, link: Link) -> None:
        self._buffer, self._link = buffer, link
        self.n_envs, self.device = link.n_envs, link.device
        self.observation_space, self.action_space = link.observations.space, link.actions.space
        self._steps = max(1, buffer.buffer_size // self.n_envs)
        self.pos, self.full = buffer.count // self.n_envs % self._steps, buffer.count >= buffer.buffer_size

    def _array(self, rows: Any, *, is_live: bool = False) -> Any:
        return _by_step(rows, self._steps, self.n_envs, is_live=is_live)

    @property
    def observations(self) -> Any:
        packed, codec = self._buffer.column("observations"), self._link.observations
        return self._array(codec.unpack(packed[: len(self._buffer)]) if codec.nested else packed)

    @property
    def next_observations(self) -> Any:
        buffer = self._buffer
        packed = np.roll(buffer.all()["next_observations"], buffer.count - len(buffer), 0)  # in the ring's order
        return self._array(self._link.observations.unpack(packed))

    @property
    def actions(self) -> np.ndarray:
        return self._array(self._buffer.column("actions").reshape(self._buffer.buffer_size, -1), is_live=True)

    @property
    def rewards(self) -> np.ndarray:
        return self._array(self._buffer.column("rewards"), is_live=True)

    @property
    def dones(self) -> np.ndarray:
        return self._array(self._buffer.episode_ends().astype(np.float32))

    @property
    def timeouts(self) -> np.ndarray:
        ends = self._buffer.episode_ends()
        return self._array((ends & ~self._buffer.column("terminated")[: len(ends)]).astype(np.float32))

    def add(self, obs: Any, next_obs: Any, action: Any, reward: Any, done: Any, infos: Any) -> None:
        """Take one step of each environment. SAC's and TD3's actions lie in [-1, 1], as in SB3."""
        link, rewards, ended = self._link, np.ravel(reward).astype(float), np.ravel(done).astype(bool)
        count, infos = len(rewards), [infos] if isinstance(infos, dict) else infos
        before, after = (self._packed(batch, count) for batch in (obs, next_obs))
        actions = np.reshape(action, (count, *link.actions.shape)).astype(link.actions.dtype)
        truncated = ended & [bool(info.get("TimeLimit.truncated")) for info in infos]
        step = Transitions(
            np.arange(count), before, actions, rewards, after, ended & ~truncated, truncated, infos=infos
        )
        self._buffer.add(step)

    def extend(self, *columns: Any) -> None:
        for step in zip(*columns, strict=False):
            self.add(*step)

    def sample(self, batch_size: int, env: Any = None) -> ReplayBufferSamples:
        """`env` is a VecNormalize, if the sample is to be normalised."""
        link, codec = self._link, self._link.observations
        settings = link.agent.settings if link.is_attached else None
        how = (link.agent.rng, settings.n_steps, settings.gamma) if settings else (link.rng, 1, 1.0)
        batch = self._buffer.sample(batch_size, *how)

        def observations(packed: np.ndarray) -> Any:
            packed = packed if env is None else codec.pack_batch(env.normalize_obs(codec.unpack(packed)), batch_size)
            return tensors_of(packed, codec, link.device)

        def column(values: np.ndarray) -> Tensor:
            return link.tensor(values.reshape(batch_size, -1))

        return ReplayBufferSamples(
            observations(batch["observations"]),
            column(batch["actions"]),
            observations(batch["next_observations"]),
            column(batch["terminated"].astype(np.float32)),
            column(batch["rewards"] if env is None else env.normalize_reward(batch["rewards"])),
            column(batch["discounts"]) if how[1] > 1 else None,
        )

    def reset(self) -> None:
        self._buffer.clear()

    def _packed(self, batch: Any, count: int) -> np.ndarray:
        codec = self._link.observations
        if not codec.nested and not codec.leaves[0].is_image:
            batch = np.reshape(batch, (count, *codec.shape))
        packed = codec.parse(batch)[0]
        if len(packed) != count:
            raise UsageError(
                f"There are {len(packed)} observations for {count} rewards. Pass one of each for every environment."
            )
        return packed


def replace_last_rewards(agent: Learner, rewards: np.ndarray) -> None:
    """In SB3 a callback sees a step before the buffer does, so its changes to the rewards are learned from."""
    buffer: Any = vars(agent).get("replay_buffer", vars(agent).get("rollout_buffer"))
    envs = agent.env_source
    stores_every_row = not isinstance(envs.batch, GymnasiumVector)  # which may spend a step on a reset
    # A subclass's own `add` may have changed the rewards, and hindsight holds an episode back until it has ended.
    is_plain_replay = isinstance(buffer, ReplayBuffer) and buffer.takes_chunks and not buffer.relabels
    if stores_every_row and isinstance(buffer, RolloutBuffer):
        buffer.latest_rewards()[-len(rewards) :] = agent.scaled_rewards(rewards)
    elif stores_every_row and is_plain_replay and envs.normalization is None:
        buffer.column("rewards")[np.arange(buffer.count - len(rewards), buffer.count) % buffer.buffer_size] = rewards
    else:
        message = (
            "A callback has changed locals['rewards'], but the change does not reach this buffer. Modify the rewards "
            "in an environment wrapper instead."
        )
        warn(message)


def _by_step(rows: Any, steps: int, n_envs: int, *, is_live: bool = False) -> Any:
    """Return rows as `[steps, n_envs, ...]`, padded with zeros. Only the buffer's own memory can be written to."""
    if isinstance(rows, dict):
        return {key: _by_step(part, steps, n_envs) for key, part in rows.items()}
    if len(rows) < steps * n_envs:
        padded = np.zeros((steps * n_envs, *rows.shape[1:]), rows.dtype)
        padded[: len(rows)], rows, is_live = rows, padded, False
    array = rows[: steps * n_envs].reshape(steps, n_envs, *rows.shape[1:])
    array.flags.writeable = is_live
    return array
