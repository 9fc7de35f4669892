"""The ids of compiled simulators, and the environments of which some are compiled versions."""

import pkgutil
from typing import Any, ClassVar

import gymnasium as gym

from pearl_zoo.errors import EnvError

# Each original's id, the class of its compiled version and its time limit.
_CLASSIC_CONTROL = {
    "CartPole-v1": ("CartPole", 500),
    "Pendulum-v1": ("Pendulum", 200),
    "Acrobot-v1": ("Acrobot", 500),
    "MountainCar-v0": ("MountainCar", 200),
    "MountainCarContinuous-v0": ("MountainCarContinuous", 999),
}
_SIMPLE_SPREAD = "pearl_zoo/simple_spread-v4"
ORIGINALS = {**{f"pearl_zoo/{name}": name for name in _CLASSIC_CONTROL}, _SIMPLE_SPREAD: "mpe/simple_spread-v4"}
_BUILT_IN, _ADAPTERS = "pearl_zoo.envs.compiled.built_in", "pearl_zoo.envs.compiled.adapters"
_teams: dict[str, tuple["Factory", dict[str, Any]]] = {}


class Factory:
    """Makes a simulator from its class or that class's name. Gymnasium calls it for an ordinary environment."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}

    def __init__(self, kind: Any) -> None:
        self._kind = kind

    def simulator(self, **kwargs: Any) -> Any:
        kind = pkgutil.resolve_name(self._kind) if isinstance(self._kind, str) else self._kind
        try:
            return kind(**kwargs)
        except TypeError as error:
            raise EnvError(f"Cannot make {kind.__name__} with env_kwargs={kwargs}: {error}") from error

    def __call__(self, render_mode: str | None = None, **kwargs: Any) -> Any:
        return pkgutil.resolve_name(f"{_ADAPTERS}:SingleEnv")(self.simulator(**kwargs))

    def vector(self, num_envs: int = 1, max_episode_steps: int | None = None, **kwargs: Any) -> Any:
        kwargs.pop("render_mode", None)
        return pkgutil.resolve_name(f"{_ADAPTERS}:VectorEnv")(self.simulator(**kwargs), num_envs, max_episode_steps)

    def register(self, env_id: str, limit: int | None, kwargs: dict[str, Any], *, is_team: bool = False) -> None:
        if is_team:
            _teams[env_id] = self, kwargs
            return
        threshold = gym.spec(ORIGINALS[env_id]).reward_threshold if env_id in ORIGINALS else None
        gym.register(env_id, self, threshold, max_episode_steps=limit, vector_entry_point=self.vector, kwargs=kwargs)


def register_simulators() -> None:
    for original, (name, limit) in _CLASSIC_CONTROL.items():
        Factory(f"{_BUILT_IN}:{name}").register(f"pearl_zoo/{original}", limit, {})
    Factory(f"{_BUILT_IN}:SimpleSpread").register(_SIMPLE_SPREAD, None, {}, is_team=True)
    Factory(f"{_BUILT_IN}:TwoStep").register("pearl_zoo/TwoStep-v0", None, {}, is_team=True)


def is_compiled_team(env_id: str) -> bool:
    return env_id in _teams


def simulator_for(env_id: str, kwargs: dict[str, Any]) -> Any:
    """Return the simulator of an id, or None if it has none. Among the keywords may be `max_episode_steps`."""
    spec, kwargs = gym.registry.get(env_id), dict(kwargs)
    factory, own = _teams.get(env_id) or (getattr(spec, "entry_point", None), getattr(spec, "kwargs", {}))
    if not isinstance(factory, Factory):
        return None
    limit = kwargs.pop("max_episode_steps", None)
    simulator = factory.simulator(**{**own, **kwargs})
    if limit is not None:
        simulator.max_episode_steps = None if limit == -1 else limit
    return simulator
