"""Keeps the import paths of earlier releases working, for modules that have moved since."""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each released module, and the modules that hold its names today.
MOVED = {
    "arrays": "utils.arrays",
    "buffers.feed": "agent.replay",
    "callbacks.hooks": "agent.step_locals",
    "devices": "agent.devices",
    "envs.actions": "spaces.actions",
    "envs.connection": "envs.source",
    "envs.normalize": "spaces.normalize",
    "envs.observations": "spaces.observations",
    "envs.spaces": "spaces.structure",
    "envs.stream": "envs.transitions",
    "help_text": "settings.help_text",
    "memory": "utils.memory",
    "models.options": "settings.policy_options",
    "multiagent.central": "multiagent.central_critic",
    "persistence": "agent.saving agent.loading agent.agent",
    "progress": "agent.progress logger",
    "registry": "agent.registry",
    "schedules": "settings.schedules",
    "shared_settings": "algorithms.families evolution.settings",
    "storage.files": "utils.files",
    "storage.onnx_export": "export.onnx",
    "storage.sb3": "export.sb3.convert",
    "storage.sb3_file": "export.sb3.file",
    "storage.sb3_settings": "export.sb3.settings",
    "storage.sb3_weights": "export.sb3.weights",
    "storage.video": "export.video",
    "threads": "utils.threads",
    "wording": "utils.text",
}
_PREFIX = "pearl_zoo."


class _MovedModules(MetaPathFinder, Loader):
    """Asked after all other finders, and answers for the paths above alone."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_moved = name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in MOVED
        return ModuleSpec(name, self, is_package=True) if is_moved else None

    def exec_module(self, module: ModuleType) -> None:
        for home in MOVED[module.__name__.removeprefix(_PREFIX)].split():
            names = vars(importlib.import_module(_PREFIX + home))
            vars(module).update({name: value for name, value in names.items() if not name.startswith("_")})


def keep_importable() -> None:
    sys.meta_path.append(_MovedModules())
