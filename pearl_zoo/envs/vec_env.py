"""What `get_env()` returns: the agent's environments behind the interface of an SB3 VecEnv."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pearl_zoo.envs.batch import EnvBatch, EnvList, Step, layers
from pearl_zoo.errors import UsageError
from pearl_zoo.spaces.observations import single_observation
from pearl_zoo.utils.arrays import on_host

Indices = int | Iterable[int] | None


class VecEnvView:
    """Resetting or stepping it ends the episodes that training was in; training then starts new ones.

    A Gymnasium vector environment in the NextStep mode still spends a step on each reset.
    """

    def __init__(self, batch: EnvBatch, seed: int | None = None) -> None:
        self.batch = batch
        self.observation_space, self.action_space = batch.observation_space, batch.action_space
        self.seed(seed)
        sb3 = sys.modules.get("stable_baselines3.common.vec_env")
        if sb3 is not None:
            sb3.VecEnv.register(VecEnvView)  # so that SB3's own functions take it for one

    @property
    def num_envs(self) -> int:
        return self.batch.n_envs

    @property
    def envs(self) -> list[Any]:
        if not isinstance(self.batch, EnvList):
            raise AttributeError("A vector environment has no `envs`. Use get_attr or env_method.")
        return self.batch.envs

    def seed(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)

    def reset(self) -> Any:
        self.batch.reset([self.draw_seed(row) for row in range(self.num_envs)])
        return self.batch.codec.unpack(self.batch.observations)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        if not self.batch.resets:
            raise UsageError("Call reset() before step().")
        self.batch.resets += 1
        step = self.batch.step(np.asarray(actions), self.draw_seed)
        observations = self.batch.codec.unpack(self.batch.observations)
        return observations, step.rewards, step.terminated | step.truncated, sb3_infos(self.batch, step)

    def render(self, mode: str | None = None) -> Any:
        return self.batch.render()

    def close(self) -> None:
        self.batch.close()

    def get_attr(self, attr_name: str, indices: Indices = None) -> list[Any]:
        values = self.batch.get_attr(attr_name)
        return [values[row] for row in self._rows(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Indices = None) -> None:
        self.batch.set_attr(attr_name, value, self._rows(indices))

    def env_method(self, method_name: str, *args: Any, indices: Indices = None, **kwargs: Any) -> list[Any]:
        return self.batch.call(method_name, self._rows(indices), *args, **kwargs)

    def env_is_wrapped(self, wrapper_class: type, indices: Indices = None) -> list[bool]:
        if not isinstance(self.batch, EnvList):
            return [False] * len(self._rows(indices))
        return [
            any(isinstance(layer, wrapper_class) for layer in layers(self.envs[row])) for row in self._rows(indices)
        ]

    def _rows(self, indices: Indices) -> Sequence[int]:
        if indices is None:
            return range(self.num_envs)
        return list(indices) if isinstance(indices, Iterable) else [indices]

    def draw_seed(self, row: int = 0) -> int:
        return int(self._rng.integers(2**31))


def sb3_infos(batch: EnvBatch, step: Step) -> list[dict[str, Any]]:
    """Return a step's infos, with the keys that SB3 adds at the end of an episode."""
    infos = list(step.infos)
    observations = on_host(step.observations) if step.ended else step.observations
    for row in step.ended:
        infos[row] = {
            **infos[row],
            "terminal_observation": single_observation(batch.observation_space, observations, row),
            "TimeLimit.truncated": bool(step.truncated[row] and not step.terminated[row]),
        }
    return infos
