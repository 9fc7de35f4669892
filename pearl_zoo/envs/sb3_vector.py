"""An SB3 VecEnv as a batch. Many, such as SuperSuit's, have only a part of that interface."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import Step
from pearl_zoo.envs.monitors import RAW_SCORE
from pearl_zoo.envs.vec_normalize import Normalization, is_vec_normalize, normalized_space
from pearl_zoo.envs.vector import SelfResetting
from pearl_zoo.errors import EnvError
from pearl_zoo.spaces.observations import single_observation

_LACKING = (AttributeError, NotImplementedError)


class SB3Vector(SelfResetting):
    def __init__(self, env: Any) -> None:
        wrapper = next(filter(is_vec_normalize, vec_layers(env)), None)
        space = env.observation_space if wrapper is None else normalized_space(env.observation_space, wrapper)
        super().__init__(space, env.action_space, env.num_envs, type(env).__name__)
        self._env = self.vec_env = env
        self.normalization = None if wrapper is None else Normalization(wrapper)
        self._raw_returns = np.zeros(self.n_envs)
        self._has_mask_method = self.has_attr("action_masks")

    def _reset(self, seeds: Sequence[int]) -> None:
        with contextlib.suppress(*_LACKING):
            self._env.seed(int(seeds[0]) % 2**31)
        self.observations, self._raw_returns[:] = self._read(self._env.reset()), 0
        self.masks = self._next_masks(self._reset_infos())

    def _step(self, actions: np.ndarray) -> Step:
        if self.normalization is not None:
            self.normalization.before_step()
        batch, rewards, done, infos = self._env.step(self.action_codec.each(actions))
        rewards, done = np.array(rewards, float).ravel(), np.array(done, bool).ravel()
        infos = infos if len(infos) == self.n_envs else [{} for _ in done]
        truncated = done & [bool(info.get("TimeLimit.truncated")) for info in infos]
        ended = np.flatnonzero(done).tolist()
        if self.normalization is not None:
            infos = self._with_raw_scores(infos, self.normalization.wrapper.get_original_reward(), ended)
        self.observations = self._read(batch, rewards)
        reset_infos = self._reset_infos() if ended else infos
        self.masks = self._next_masks([reset_infos[row] if done[row] else infos[row] for row in range(len(done))])
        step = Step(self.observations, rewards, done & ~truncated, truncated, self.masks, infos, ended)
        if ended:
            self._put_last(step, [self._last_observation(infos[row], row, truncated[row]) for row in ended])
        return step

    def _with_raw_scores(self, infos: Any, rewards: np.ndarray, ended: list[int]) -> list[dict[str, Any]]:
        """Without a Monitor beneath VecNormalize, nothing else knows the episodes' own returns."""
        self._raw_returns += rewards
        infos = list(infos)
        for row in ended:
            infos[row], self._raw_returns[row] = {RAW_SCORE: (self._raw_returns[row], False), **infos[row]}, 0
        return infos

    def _last_observation(self, info: dict[str, Any], row: int, is_needed: bool) -> Any:
        if "terminal_observation" in info:
            return info["terminal_observation"]
        if is_needed:  # for the value of what the time limit has cut off
            raise EnvError(f"{self.name} must put 'terminal_observation' in the info of an episode's last step.")
        return single_observation(self.observation_space, self.observations, row)

    def _reset_infos(self) -> Sequence[dict[str, Any]]:
        found = (vars(layer).get("reset_infos", ()) for layer in reversed([*vec_layers(self._env)]))
        return next((infos for infos in found if len(infos) == self.n_envs), [{}] * self.n_envs)

    def _masks_from_method(self, rows: Sequence[int]) -> Any:
        return self._env.env_method("action_masks")

    def get_attr(self, name: str) -> list[Any]:
        return self._env.get_attr(name)

    def has_attr(self, name: str) -> bool:
        try:
            return self._env.has_attr(name) and np.iterable(self._env.get_attr("observation_space", [0]))
        except (*_LACKING, TypeError):
            return False

    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None:
        if self.has_attr("set_wrapper_attr"):  # SB3's own method would only shadow an attribute of an inner wrapper
            self._env.env_method("set_wrapper_attr", name, value, indices=list(rows))
        else:
            self._env.set_attr(name, value, list(rows))

    def call(self, name: str, rows: Sequence[int], *args: Any, **kwargs: Any) -> list[Any]:
        return self._env.env_method(name, *args, indices=list(rows), **kwargs)

    def render(self) -> Any:
        return self._env.render()


def vec_layers(env: Any) -> Iterator[Any]:
    while env is not None:
        yield env
        env = getattr(env, "__dict__", {}).get("venv")
