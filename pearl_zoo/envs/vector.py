"""Vector environments that reset themselves: Gymnasium's in each autoreset mode, EnvPool's and SB3's."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from pearl_zoo.envs.batch import EnvBatch, Observed, Step, layers, with_rows
from pearl_zoo.envs.old_api import explain_old_api
from pearl_zoo.spaces.observations import MASK_KEY
from pearl_zoo.utils.arrays import beside, is_tensor, joined, on_host


class SelfResetting(EnvBatch):
    """A vector environment that resets automatically, and whose environments can only be stepped all together."""

    autoresets, seeds_each_episode = True, False
    _env: Any

    def first_env(self) -> Env | None:
        return next(iter(vars(self._env).get("envs", ())), None)

    def close(self) -> None:
        self._env.close()

    @abstractmethod
    def _reset(self, seeds: Sequence[int]) -> None: ...

    @abstractmethod
    def _step(self, actions: np.ndarray) -> Step: ...

    def _drop_episodes(self, seeds: Sequence[int]) -> None:
        try:
            self._reset(seeds)
        except (TypeError, ValueError) as error:
            explain_old_api(self.name, error, in_reset=True)
            raise

    def restart(self, rows: Sequence[int], seeds: Sequence[int]) -> Observed:
        return self.observations[list(rows)], None if self.masks is None else self.masks[list(rows)]

    def step(self, rows: Sequence[int], actions: np.ndarray) -> Step:
        is_whole = len(rows) == self.n_envs
        try:
            step = self._step(actions if is_whole else self._padded(rows, actions))
        except ValueError as error:
            explain_old_api(self.name, error)
            raise
        if is_whole:
            return step
        terminated, truncated = step.terminated[rows], step.truncated[rows]
        return Step(
            step.observations[rows],
            step.rewards[rows],
            terminated,
            truncated,
            None if step.masks is None else step.masks[rows],
            LazyInfos(len(rows), lambda position: step.infos[rows[position]]),
            np.flatnonzero(terminated | truncated).tolist(),
        )

    def _padded(self, rows: Sequence[int], actions: np.ndarray) -> np.ndarray:
        """Add actions for the idle environments, which must be legal too."""
        if self.masks is None:
            everyone = actions[np.zeros(self.n_envs, int)]
        else:
            legal = self.action_codec.uniform(np.random.default_rng(0), self.n_envs, self.masks)
            everyone = beside(self.action_codec.to_env(legal), actions)
        everyone[rows] = actions
        return everyone

    def _next_masks(self, infos: Sequence[dict[str, Any]], may_be_empty: Sequence[int] = ()) -> np.ndarray | None:
        """The method comes before the infos here, as these may belong to an episode that has just ended."""
        infos = () if self._has_mask_method else infos
        return self._read_masks(self.observations, infos, may_be_empty, range(self.n_envs))

    def _read(self, observations: Any, rewards: np.ndarray | None = None) -> np.ndarray:
        packed = observations if is_tensor(observations) else self.codec.pack_batch(observations, self.n_envs)
        return self._checked(packed, rewards, range(self.n_envs))

    def _put_last(self, step: Step, last: list[Any]) -> None:
        """Put the true last observations and masks in place of those of the episodes that have just begun."""
        ended = step.ended
        current: Any = self.observations
        if is_tensor(current) and bool((rows := joined([beside(row, current)[None] for row in last])).isfinite().all()):
            step.observations, rows = current.clone(), rows.to(current.dtype)
        else:
            step.observations = on_host(current).copy()
            rows = self._checked(self.codec.pack(on_host(tuple(last))), None, ended)
        step.observations[ended] = rows
        if self.masks is not None:
            given = None if self.codec.mask_leaf else self._masks_in([step.infos[row] for row in ended])
            step.masks = with_rows(self.masks, ended, self._checked_masks(rows, given, range(len(ended)), ended))


class GymnasiumVector(SelfResetting):
    takes_chunks = False  # it may give tensors, or spend a step on a reset

    def __init__(self, env: VectorEnv) -> None:
        self._is_envpool = any(kind.__module__.startswith("envpool.") for kind in type(env.unwrapped).__mro__)
        name = getattr(getattr(env, "spec", None), "id", None) or type(env.unwrapped).__name__
        super().__init__(env.single_observation_space, env.single_action_space, env.num_envs, name)
        self._env = env
        self._driver: Any = env  # what resets and steps it: a TensorBridge, once it has given tensors
        self.device = declared_device(env)
        self._wraps_envs = isinstance(env.unwrapped, SyncVectorEnv | AsyncVectorEnv)
        # The attribute comes first: some Gymnasium versions share one metadata dict between vector envs.
        mode = getattr(env.unwrapped, "autoreset_mode", None) or env.metadata.get("autoreset_mode")
        self._mode = AutoresetMode(mode or AutoresetMode.NEXT_STEP)
        self._has_mask_method = self.has_attr("action_masks")

    def _reset(self, seeds: Sequence[int]) -> None:
        seed: Any = int(seeds[0])
        if self._wraps_envs:
            seed = [int(seeds[row % len(seeds)]) for row in range(self.n_envs)]
        # EnvPool takes a seed only when it is made.
        observations, infos = self._driver.reset() if self._is_envpool else self._driver.reset(seed=seed)
        if self._driver is self._env and (tensor := _first_tensor(observations)) is not None:
            observations, infos = self._bridge_to(tensor.device).after_reset(observations, infos)
        self.resetting = None
        self.observations = self._read(observations)
        self.masks = self._next_masks(self._mask_infos(infos))

    def _bridge_to(self, device: Any) -> Any:
        from pearl_zoo.envs.tensors import TensorBridge

        self._driver = TensorBridge(self._env, self, device)
        return self._driver

    def _step(self, actions: np.ndarray) -> Step:
        if not self.resets and self._driver is self._env and type(self.device).__module__ == "torch":
            self._bridge_to(self.device)  # its episodes continue from a file, so no reset has shown its tensors
        batch, rewards, terminated, truncated, infos = self._driver.step(self.action_codec.batch(actions))
        rewards = np.array(rewards, float).ravel()
        terminated, truncated = np.array(terminated, bool).ravel(), np.array(truncated, bool).ravel()
        done = terminated | truncated
        ended = done.nonzero()[0].tolist()
        self.observations = self._read(batch, rewards)
        self.masks = self._next_masks(self._mask_infos(infos), ended)
        rows = LazyInfos(self.n_envs, _rows_of(infos))
        step = Step(self.observations, rewards, terminated, truncated, self.masks, rows, ended)
        if self._mode is AutoresetMode.NEXT_STEP:
            # The step after an episode's last one only resets, and is no transition.
            step.valid = None if self.resetting is None else np.flatnonzero(~self.resetting)
            self.resetting = done if ended else None
        elif ended and self._mode is AutoresetMode.SAME_STEP:
            last = [rows[row]["final_obs"] for row in ended]
            for row in ended:  # a monitor around the whole batch reports beside the new episode's info
                report = {key: value for key, value in rows[row].items() if key == "episode"}
                rows.cache[row] = {**report, **rows[row].get("final_info", {})}
            self._put_last(step, last)
        elif ended:
            batch, reset_infos = self._reset_ended(done)
            self.observations = self._read(batch)
            masks = self._next_masks(self._mask_infos(reset_infos), np.flatnonzero(~done).tolist())
            self.masks = None if masks is None or step.masks is None else np.where(done[:, None], masks, step.masks)
        return step

    def _reset_ended(self, done: np.ndarray) -> tuple[Any, Any]:
        """Reset the finished environments. Gymnasium's vector monitor ignores the mask, so its totals are restored."""
        monitors = [layer for layer in layers(self._env) if isinstance(layer, RecordEpisodeStatistics)]
        sums = [(monitor.episode_returns * ~done, monitor.episode_lengths * ~done) for monitor in monitors]
        result = self._driver.reset(options={"reset_mask": done})
        for monitor, kept in zip(monitors, sums, strict=True):
            monitor.episode_returns, monitor.episode_lengths = kept
        return result

    def _mask_infos(self, infos: Any) -> Sequence[dict[str, Any]]:
        """Return an info with the mask for each row, or none at all while no info has had a mask."""
        if isinstance(infos := infos or {}, list):
            return infos
        masks = {key: infos[key] for key in (MASK_KEY, f"_{MASK_KEY}") if key in infos}
        return LazyInfos(self.n_envs, _InfoRows(masks)) if masks or self._has_mask_info else ()

    def _masks_from_method(self, rows: Sequence[int]) -> Any:
        inner = self._env.unwrapped
        return inner.call("action_masks") if self._wraps_envs else on_host(inner.action_masks())

    def get_attr(self, name: str) -> list[Any]:
        if self._wraps_envs:
            return list(self._env.unwrapped.call("get_wrapper_attr", name))
        return [getattr(self._env.unwrapped, name)] * self.n_envs

    def has_attr(self, name: str) -> bool:
        inner = self._env.unwrapped
        return all(inner.call("has_wrapper_attr", name)) if self._wraps_envs else hasattr(inner, name)

    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None:
        if not self._wraps_envs:
            return setattr(self._env.unwrapped, name, value)
        values = [value if row in rows else old for row, old in enumerate(self.get_attr(name))]
        return self._env.unwrapped.set_attr(name, values)

    def call(self, name: str, rows: Sequence[int], *args: Any, **kwargs: Any) -> list[Any]:
        if not self._wraps_envs:
            return super().call(name, rows, *args, **kwargs)
        results = self._env.unwrapped.call(name, *args, **kwargs)
        return [results[row] for row in rows]

    def outer_wrappers(self) -> list[Any]:
        return list(layers(self._env))[:-1]

    def render(self) -> Any:
        frames = self._env.render()
        return None if frames is None else frames[0]


class LazyInfos(Sequence[dict[str, Any]]):
    """One info for each row, built only if someone asks."""

    def __init__(self, length: int, build: Callable[[int], dict[str, Any]]) -> None:
        self._rows, self._build = range(length), build
        self.cache: dict[int, dict[str, Any]] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        row = self._rows[index]
        if row not in self.cache:
            self.cache[row] = self._build(row)
        return self.cache[row]


def declared_device(env: Any) -> Any:
    """Return the device that an environment declares for its tensors, or None."""
    return getattr(env, "device", None) or getattr(getattr(env, "unwrapped", None), "device", None)


def _first_tensor(value: Any) -> Any:
    if not isinstance(value, dict | tuple):
        return value if is_tensor(value) else None
    found = map(_first_tensor, value.values() if isinstance(value, dict) else value)
    return next((tensor for tensor in found if tensor is not None), None)


def _rows_of(infos: Any) -> Callable[[int], dict[str, Any]]:
    return infos.__getitem__ if isinstance(infos, list) else _InfoRows(infos or {})  # DictInfoToList gives a list


class _InfoRows:
    """Called with a row, returns its info. Gymnasium batches infos by key, and `_key` says which rows have it."""

    def __init__(self, infos: dict[str, Any]) -> None:
        self._infos = infos

    def __call__(self, row: int) -> dict[str, Any]:
        return {key: read(row) for key, read, has_key in self._columns if has_key is None or has_key[row]}

    @functools.cached_property
    def _columns(self) -> list[tuple[str, Callable[[int], Any], Any]]:
        return [
            (key, _InfoRows(value) if isinstance(value, dict) else value.__getitem__, self._infos.get(f"_{key}"))
            for key, value in self._infos.items()
            if not str(key).startswith("_") and (isinstance(value, dict | list | tuple) or np.ndim(value))
        ]
