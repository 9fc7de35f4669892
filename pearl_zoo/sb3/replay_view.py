"""The attributes and methods of SB3's replay buffers."""

from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from pearl_zoo.buffers import ReplayBuffer, Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.sb3.link import Link
from pearl_zoo.sb3.observations import by_step, tensors_of
from pearl_zoo.sb3.views import fall_back_on_view, overload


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
        return by_step(rows, self._steps, self.n_envs, is_live=is_live)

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
            raise UsageError(f"There are {len(packed)} observations for {count} rewards. Give one of each.")
        return packed


def replace_last_replay_rewards(buffer: object, rewards: np.ndarray) -> bool:
    """Write over the rewards of the latest step, and return whether this kind of buffer allows that."""
    # A subclass's own `add` may have changed the rewards, and hindsight holds an episode back until it has ended.
    if not (isinstance(buffer, ReplayBuffer) and buffer.takes_chunks) or buffer.relabels:
        return False
    buffer.column("rewards")[np.arange(buffer.count - len(rewards), buffer.count) % buffer.buffer_size] = rewards
    return True


fall_back_on_view(ReplayBuffer, writable=("rewards", "actions"))
overload(ReplayBuffer, "add", lambda *args, **keywords: len(args) + len(keywords) > 1)
overload(ReplayBuffer, "sample", lambda size=None, rng=None, *_, **__: not isinstance(rng, np.random.Generator))
