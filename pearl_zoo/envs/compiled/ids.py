"""The ids of compiled simulators, and the environments of which some are compiled versions."""

import pkgutil
from typing import Any

import gymnasium as gym

from pearl_zoo.errors import EnvError

# Each compiled version is a class with the name of its original.
_CLASSIC_CONTROL = ("CartPole-v1", "Pendulum-v1", "Acrobot-v1", "MountainCar-v0", "MountainCarContinuous-v0")
_RUNNERS = ("HalfCheetah", "Hopper", "Walker2d", "Ant", "Humanoid", "Swimmer")
_MUJOCO = tuple(f"{name}-v5" for name in (*_RUNNERS, "Reacher", "InvertedPendulum", "InvertedDoublePendulum"))
_SIMPLE_SPREAD = "pearl_zoo/simple_spread-v4"
_BOARD_GAMES = {"tictactoe-v3": "TicTacToe", "connect_four-v3": "ConnectFour"}
ORIGINALS = {
    **{f"pearl_zoo/{name}": name for name in (*_CLASSIC_CONTROL, *_MUJOCO)},
    **{f"pearl_zoo/{name}": f"classic/{name}" for name in _BOARD_GAMES},
    _SIMPLE_SPREAD: "mpe/simple_spread-v4",
}
COMPILED_VERSIONS = {original: compiled for compiled, original in ORIGINALS.items()}
_BUILT_IN, _ADAPTERS = "pearl_zoo.envs.compiled.built_in", "pearl_zoo.envs.compiled.adapters"
_teams: dict[str, "Factory"] = {}


class Factory:
    """Makes a simulator from its class or that class's name. Gymnasium calls it for an ordinary environment."""

    def __init__(self, kind: Any, kwargs: dict[str, Any] | None = None, render_fps: float | None = None) -> None:
        """`render_fps` is None if the simulator cannot render."""
        self._kind, self._kwargs, self.metadata = kind, kwargs or {}, metadata_for(render_fps)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Factory":
        """Gymnasium copies a registration for each environment, and the keywords may hold large tables."""
        return self

    def simulator(self, **kwargs: Any) -> Any:
        kind = pkgutil.resolve_name(self._kind) if isinstance(self._kind, str) else self._kind
        try:
            return kind(**(self._kwargs | kwargs))
        except TypeError as error:
            raise EnvError(f"Cannot make {kind.__name__} with env_kwargs={kwargs}: {error}") from error

    def __call__(self, render_mode: str | None = None, **kwargs: Any) -> Any:
        return pkgutil.resolve_name(f"{_ADAPTERS}:SingleEnv")(self.simulator(**kwargs), render_mode)

    def vector(self, num_envs: int = 1, max_episode_steps: int | None = None, **kwargs: Any) -> Any:
        render_mode, make = kwargs.pop("render_mode", None), pkgutil.resolve_name(f"{_ADAPTERS}:VectorEnv")
        return make(self.simulator(**kwargs), num_envs, max_episode_steps, render_mode)

    def register(self, env_id: str, limit: int | None, *, is_team: bool = False) -> None:
        if is_team:
            _teams[env_id] = self
            return
        threshold = gym.spec(ORIGINALS[env_id]).reward_threshold if env_id in ORIGINALS else None
        gym.register(env_id, self, threshold, max_episode_steps=limit, vector_entry_point=self.vector)


def metadata_for(render_fps: float | None) -> dict[str, Any]:
    return {"render_modes": []} if render_fps is None else {"render_modes": ["rgb_array"], "render_fps": render_fps}


def register_simulators() -> None:
    for module, originals in ((_BUILT_IN, _CLASSIC_CONTROL), ("pearl_zoo.envs.compiled.mujoco_tasks", _MUJOCO)):
        for spec in map(gym.spec, originals):
            Factory(f"{module}:{spec.name}").register(COMPILED_VERSIONS[spec.id], spec.max_episode_steps)
    Factory(f"{_BUILT_IN}:SimpleSpread").register(_SIMPLE_SPREAD, None, is_team=True)
    Factory(f"{_BUILT_IN}:TwoStep").register("pearl_zoo/TwoStep-v0", None, is_team=True)
    for original, name in _BOARD_GAMES.items():
        Factory(f"pearl_zoo.envs.compiled.board_games:{name}").register(f"pearl_zoo/{original}", None, is_team=True)


def is_compiled_team(env_id: str) -> bool:
    return env_id in _teams


def simulator_for(env_id: str, kwargs: dict[str, Any]) -> Any:
    """Return the simulator of an id, or None if it has none. Among the keywords may be `max_episode_steps`."""
    spec, kwargs = gym.registry.get(env_id), dict(kwargs)
    factory = _teams.get(env_id) or getattr(spec, "entry_point", None)
    if not isinstance(factory, Factory):
        return None
    limit, _ = kwargs.pop("max_episode_steps", None), kwargs.pop("render_mode", None)
    simulator = factory.simulator(**{**getattr(spec, "kwargs", {}), **kwargs})
    if limit is not None:
        simulator.max_episode_steps = None if limit == -1 else limit
    return simulator
