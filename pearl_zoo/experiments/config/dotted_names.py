"""The user's own code in settings, by names such as `my_package.networks.Extractor`.

A name in a config is the user's word, and is imported. One that a model file has recorded is looked up only in the
packages that the user has named.
"""

import copy
import pkgutil
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from torch import nn

from pearl_zoo.errors import UsageError
from pearl_zoo.storage.values import Custom, Named, find_custom, from_data, to_data

# They hold data for the environment or for a class, names of files, or wrappers, which the recipe imports.
_NEVER_CODE = (
    *("env_kwargs", "env_wrapper", "opponents", "policies", "tensorboard_log", "tensorboard_folder"),
    *("gym_packages", "trained_agent", "pretrain", "wandb_project_name", "wandb_entity", "wandb_tags"),
)
_NESTED = ("policy_kwargs", "per_policy")

Place = tuple[str, ...]


def is_dotted(value: Any) -> bool:
    return isinstance(value, str) and "." in value and all(part.isidentifier() for part in value.split("."))


def dotted_names(settings: Mapping[str, Any], path: Place = ()) -> Iterator[tuple[Place, str]]:
    """Yield the place and the text of all that looks like the name of some code."""
    for key, value in settings.items():
        if is_dotted(value) and key not in _NEVER_CODE:
            yield (*path, key), value
        elif isinstance(value, dict) and (key in _NESTED or path == ("per_policy",)):
            yield from dotted_names(value, (*path, key))


def with_imports(settings: Mapping[str, Any], takes_text: Callable[[Place, str], bool]) -> dict[str, Any]:
    """Return the settings with each name replaced by its object, unless the setting takes it as text."""
    result = dict(settings)
    for path, name in dotted_names(settings):
        if not takes_text(path, name):
            result = _replaced(result, path, _storable(name, import_name(name, path[-1])))
    return result


def import_name(name: str, key: str) -> Any:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(
            f"{key} names {name!r}, which cannot be imported: {error}. Write it as module.name, and run the command "
            "in the folder that holds the module."
        ) from error
    if not callable(found) or isinstance(found, nn.Module):
        raise UsageError(f"{key} names {name!r}, which is a {type(found).__name__}. Name a class or a function.")
    return found


def found_in(packages: Collection[str], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a file's settings whose Python objects all lie in these packages, with the objects in place."""

    def look_up(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: look_up(part, name if key == "per_policy" else key) for name, part in value.items()}
        if isinstance(value, list):
            return [look_up(part, key) for part in value]
        if not isinstance(value, Custom) or (found := own_object(value.name, packages)) is None:
            return value
        # A file knows an instance by the name of its class, which is not what the setting held.
        is_instance = isinstance(found, type) and not (
            key.endswith(("_class", "_kwargs", "_wrapper")) or issubclass(found, nn.Module)
        )
        return value if is_instance else _storable(value.name, found)

    values = {key: from_data(value) for key, value in stored.items()}
    found = {key: look_up(value, key) for key, value in values.items() if find_custom(value) and key != "opponents"}
    return {key: value for key, value in found.items() if find_custom(value) is None}


def own_object(name: str, packages: Collection[str]) -> Any:
    """Return the callable of that name if one of the packages defines it. What they merely import does not count."""

    def is_inside(dotted: str) -> bool:
        return any(f"{dotted}.".startswith(f"{package}.") for package in packages)

    if not is_dotted(name) or not is_inside(name) or ".__" in name:
        return None
    try:
        found, owner = pkgutil.resolve_name(name), pkgutil.resolve_name(name.rpartition(".")[0])
    except (ImportError, AttributeError):
        return None
    named = found if hasattr(found, "__qualname__") else owner
    home = getattr(named, "__module__", None) or getattr(owner, "__name__", "")
    return found if callable(found) and is_inside(home) else None


def _storable(name: str, found: Any) -> Any:
    """An object is copied, so that one run does not start from the state that another has left in it."""
    is_known_by_it = isinstance(found, type) or (hasattr(found, "__qualname__") and "<" not in found.__qualname__)
    return found if is_known_by_it or not find_custom(from_data(to_data(found))) else Named(name, copy.deepcopy(found))


def _replaced(tree: dict[str, Any], path: Place, value: Any) -> dict[str, Any]:
    return {**tree, path[0]: _replaced(tree[path[0]], path[1:], value) if path[1:] else value}
