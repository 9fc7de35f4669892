"""PettingZoo's ids. It is imported only for an id that Gymnasium does not know."""

import contextlib
import importlib
from typing import Any

import gymnasium as gym

from pearl_zoo.envs.compiled.ids import is_compiled_team


def imported_id(env_id: str) -> str:
    """Import the module that an id of the form `module:name` asks for, and return the name."""
    module, _, name = env_id.rpartition(":")
    if module:
        with contextlib.suppress(ImportError):  # making the environment will report that
            importlib.import_module(module)
    return name


def is_team_id(env_id: str) -> bool:
    """Whether an id is PettingZoo's to resolve: it is registered there, or lies in a namespace of theirs alone."""
    env_id = imported_id(env_id)
    if env_id in gym.registry or is_compiled_team(env_id):
        return env_id not in gym.registry
    namespace = env_id.rpartition("/")[0]
    if namespace == "mpe" or team_kind(env_id) is not None:
        return True
    if not namespace or any(spec.namespace == namespace for spec in gym.registry.values()):
        return False
    return any(spec.namespace == namespace for spec in team_specs().values())


def team_specs() -> dict[str, Any]:
    import pettingzoo

    with contextlib.suppress(ImportError):
        importlib.import_module("mpe2")  # which registers the mpe/ ids
    return {**pettingzoo.aec_registry, **pettingzoo.parallel_registry}


def team_kind(env_id: str) -> Any:
    """Return "parallel" if the id has that form, else "aec", and None if it has neither."""
    import pettingzoo
    from pettingzoo.env_registry.exceptions import PettingZooRegistryError

    for kind in ("parallel", "aec"):
        with contextlib.suppress(PettingZooRegistryError, ValueError):
            pettingzoo.spec(kind, env_id)
            return kind
    return None
