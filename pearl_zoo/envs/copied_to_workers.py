"""Environments of which workers hold copies, to play whole episodes on."""

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from pearl_zoo.envs.batch import EnvList
from pearl_zoo.errors import UsageError
from pearl_zoo.workers.pool import Pool

_QUESTIONS = ("compute_reward", "compute_terminated")  # HER asks them all the time, and they change nothing


@dataclass(frozen=True)
class Change:
    """A `set_attr` or a method call, which every copy must undergo too."""

    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any] | None  # None sets the attribute to the one argument

    def apply(self, env: gym.Env) -> None:
        if self.kwargs is None:
            env.set_wrapper_attr(self.name, *self.args)
        else:
            env.get_wrapper_attr(self.name)(*self.args, **self.kwargs)


class CopiedToWorkers(EnvList):
    """The environments of this process, which only evaluation steps. It notes what the user changes in them."""

    def __init__(self, local: EnvList, make: Callable[[], gym.Env] | None, pool: Pool) -> None:
        super().__init__(local.first_env(), local.n_envs, make)
        self.use_layout(local.observation_space)
        self.reads_masks, self.pool = local.reads_masks, pool
        self.changes: list[Change] = []
        self.runs = 0
        self._served: Any = None  # says whose work the pool is set up for

    def serve(self, owner: object, describe: Callable[[], Callable[[], Any]], *version: int) -> None:
        """Have each worker hold what `describe()` builds, unless it does so for this owner and version already."""
        if self._served != (wanted := (weakref.ref(owner), *version)):
            self.pool.serve(describe())
            self._served = wanted

    def score(self, common: Any, shares: list[Any], *, rests: bool) -> list[Any]:
        """Return the workers' answer to each share. With `rests`, no more work is expected soon."""
        results = self.pool.map("score", common, shares)
        if rests:
            self.rest()
        return results

    def set_attr(self, name: str, value: Any, rows: Sequence[int]) -> None:
        self._require_all(rows)
        super().set_attr(name, value, rows)
        self.changes.append(Change(name, (value,), None))

    def call(self, name: str, rows: Sequence[int], *args: Any, **kwargs: Any) -> list[Any]:
        if name in _QUESTIONS:
            return super().call(name, rows, *args, **kwargs)
        self._require_all(rows)
        results = super().call(name, rows, *args, **kwargs)
        self.changes.append(Change(name, args, kwargs))
        return results

    def rest(self) -> None:
        """A run is over. The workers wait a little for the next."""
        self.runs += 1
        self.pool.rest()

    def close(self) -> None:
        self.pool.stop()
        super().close()

    def _require_all(self, rows: Sequence[int]) -> None:
        if len(set(rows)) < self.n_envs:
            raise UsageError("Workers play any episode on any environment, so a change must reach all. Omit `indices`.")
