"""Removes the user's own strings and paths from an agent's files and settings before they leave the machine."""

from collections.abc import Collection
from typing import Any

import gymnasium as gym
import numpy as np
from pydantic import BaseModel

from pearl_zoo.agent import Agent, registry
from pearl_zoo.agent.saving import ATTRIBUTES, WRAPPERS
from pearl_zoo.envs import TASKS
from pearl_zoo.envs.recipe import bare_id, stock_wrapper
from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.multiagent.settings import TeamSettings
from pearl_zoo.settings.policy_options import PolicyOptions
from pearl_zoo.storage.model_file import ModelFile
from pearl_zoo.storage.private_text import filter_env_keywords, has_text, is_plain_text, placeholder
from pearl_zoo.storage.state import OMITTED
from pearl_zoo.storage.values import Custom, find_custom, from_data, to_data
from pearl_zoo.utils import upper_layers

ENV_KEYWORD, WRAPPER_KEYWORD, SETTING, ATTRIBUTE = "environment keyword", "wrapper keyword", "setting", "attribute"
_OUR_TEXT = ("bit_generator", "kind")  # the keys under which a random generator and an optimiser name their type
_STOCK_ENVS = ("gymnasium.envs.", "gymnasium_robotics.", "minigrid.", "ale_py.", "pearl_zoo.")
_OF_THE_MACHINE = {"tensorboard_log": None, "device": "auto", "backend": "process"}  # each with its neutral value


class Redaction:
    """Publishes numbers, and strings that select built-in options. Other strings are withheld unless in `named`."""

    def __init__(self, model: Agent, named: Collection[str] = ()) -> None:
        self._named, self._is_stock_env, self._fields = named, _is_stock_env(model), type(model.settings).model_fields
        self._seen: set[str] = set()
        self.withheld: dict[str, list[str]] = {}  # the withheld names, by kind
        stock = [upper_layers.built_in_algorithm(*names) for names in registry.BUILT_IN.items()]
        stock_settings: tuple[type[BaseModel], ...] = (TeamSettings, PolicyOptions, *(kind.Settings for kind in stock))
        self._stock_settings = {"algorithm", "policy"}.union(*(kind.model_fields for kind in stock_settings))
        self._stock_state = {
            name for kind in (upper_layers.team_class(), *stock) for base in kind.__mro__ for name in _saved_by(base)
        }

    def apply(self, file: ModelFile) -> ModelFile:
        """Return the file to publish. The manifest is modified in place."""
        self._manifest(file.manifest)
        state = self._state(file.state)
        for name in set(self._named) - self._seen:
            choices = suggest(name, self._seen) if self._seen else "Remove it."
            raise UsageError(
                f"publish names {name!r}, which is not a keyword argument, setting or attribute of this agent. "
                f"{choices}"
            )
        return ModelFile(file.manifest, state)

    def public_settings(self, manifest: dict[str, Any]) -> dict[str, Any]:
        """Return only the settings, without those that describe this machine. The manifest is modified in place."""
        self._manifest(manifest)
        return {name: value for name, value in manifest["settings"].items() if name not in _OF_THE_MACHINE}

    def _withholds(self, kind: str, name: str, is_private: bool) -> bool:
        self._seen.add(name)
        if not is_private or name in self._named:
            return False
        if name not in self.withheld.setdefault(kind, []):
            self.withheld[kind].append(name)
        return True

    def _manifest(self, manifest: dict[str, Any]) -> None:
        filter_env_keywords(manifest, self._env_keyword)
        settings = manifest["settings"]
        settings.update(_OF_THE_MACHINE)
        if settings.get("opponents"):  # frozen opponents are stored in the file itself
            frozen = to_data(Custom("a trained agent"))
            trained = {member["name"] for member in manifest["members"]["policies"]}
            settings["opponents"] = {
                name: frozen if name in trained else how for name, how in settings["opponents"].items()
            }
        manifest["settings"] = self._settings(settings)
        for member in manifest.get("members", {}).get("policies", ()):
            self._manifest(member)

    def _env_keyword(self, owner: str | Custom | None, name: str, value: Any) -> Any:
        is_stock = self._is_stock_env if owner is None else isinstance(owner, str) and stock_wrapper(owner)
        is_private = has_text(value, is_plain_text) if is_stock else has_text(value)
        kind = ENV_KEYWORD if owner is None else WRAPPER_KEYWORD
        return placeholder(name) if self._withholds(kind, name, is_private) else value

    def _settings(self, settings: dict[str, Any], are_stock: bool = True) -> dict[str, Any]:
        result = dict(settings)
        for name, value in settings.items():
            if name in ("env_kwargs", "env_wrapper"):
                continue
            if name == "per_policy" and value:
                result[name] = {policy: self._settings(own) for policy, own in value.items()}
            elif name.endswith("_kwargs") and isinstance(value, dict) and "$custom" not in value:
                # A built-in class validates its keyword arguments, but those of a user's class could be anything.
                receiver = from_data(settings.get(name.removesuffix("kwargs") + "class"))
                if name == "policy_kwargs" or name not in self._stock_settings or find_custom(receiver):
                    result[name] = self._settings(value, are_stock=name == "policy_kwargs")
            elif not (are_stock and name in self._stock_settings):
                is_default = are_stock and name in self._fields and to_data(self._fields[name].default) == value
                if self._withholds(SETTING, name, has_text(from_data(value)) and not is_default):
                    result[name] = to_data(placeholder(name))
        return result

    def _state(self, tree: Any, key: Any = None) -> Any:
        """Redact the state recursively, because teams and populations contain the states of whole agents."""
        if key == "unwritten":  # values that the logger has recorded but not yet written
            return [entry for entry in tree if not isinstance(entry[1], str)]
        if isinstance(tree, list | tuple):
            return type(tree)(map(self._state, tree))
        if not isinstance(tree, dict):
            return tree
        if key == "env" and "kwargs" in tree:  # the recipe of a population's member
            filter_env_keywords({"env": (recipe := dict(tree)), "settings": {}}, self._env_keyword)
            return recipe
        if key == "callbacks":
            return {name: state for name, state in tree.items() if not _state_has_text(state)}
        if key == WRAPPERS:
            return {name: at for name, at in tree.items() if not self._withholds(ATTRIBUTE, name, _state_has_text(at))}
        if key == "streams":  # one random stream is also named "algorithm", and must not be redacted
            return tree
        return {name: self._entry(key, name, value) for name, value in tree.items()}

    def _entry(self, parent: Any, name: Any, value: Any) -> Any:
        if parent == ATTRIBUTES:
            return OMITTED if self._withholds(ATTRIBUTE, name, has_text(value)) else value
        if (parent == "algorithm" and name not in self._stock_state) or str(name).endswith("_extra_state"):
            return OMITTED if self._withholds(ATTRIBUTE, name, _state_has_text(value)) else value
        return self._state(value, name)


def _is_stock_env(model: Agent) -> bool:
    """Return whether the environment is from a known library, whose string arguments only select fixed options."""
    if model.recipe is None:
        return False
    env_id = bare_id(model.recipe.original().id)
    if (spec := gym.registry.get(env_id)) is None:
        return env_id in TASKS or env_id.startswith(("mpe/", "classic/"))
    return isinstance(spec.entry_point, str) and spec.entry_point.startswith(_STOCK_ENVS)


def _saved_by(kind: type) -> tuple[str, ...]:
    declared = vars(kind).get("saved")
    return declared if isinstance(declared, tuple) else ()


def _state_has_text(state: Any) -> bool:
    if isinstance(state, dict):
        entries = ((key, value) for key, value in state.items() if key not in _OUR_TEXT)
        return any(_state_has_text(value) or not _is_name(key, value) for key, value in entries)
    if isinstance(state, list | tuple | set):
        return any(map(_state_has_text, state))
    return isinstance(state, str) and state != OMITTED


def _is_name(key: Any, value: Any) -> bool:
    """Return whether a key is a plain name. Dots are allowed in the keys of arrays, as in parameter names."""
    return not has_text(
        key, lambda text: is_plain_text(text.replace(".", "") if isinstance(value, np.ndarray) else text)
    )
