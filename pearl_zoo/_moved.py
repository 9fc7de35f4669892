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
    "zoo.card": "zoo.publish.model_card",
    "zoo.contenders": "benchmarks.speed.libraries",
    "zoo.curves": "zoo.plots.curves",
    "zoo.figures": "zoo.plots.figures",
    "zoo.filming": "zoo.playback",
    "zoo.interrupts": "zoo.runs.interrupts",
    "zoo.marks": "benchmarks.pretrained.goals",
    "zoo.measures": "benchmarks.pretrained.goals",
    "zoo.packages": "zoo.config.gym_packages",
    "zoo.publishing": "zoo.publish.push",
    "zoo.rebuilding": "benchmarks.pretrained.retraining",
    "zoo.records": "zoo.pretrained",
    "zoo.results_page": "benchmarks.pretrained.results_page",
    "zoo.rl_zoo_keys": "zoo.config.rl_zoo_keys",
    "zoo.run_logs": "zoo.plots.run_logs",
    "zoo.scores": "benchmarks.scores",
    "zoo.scores.aggregates": "benchmarks.scores.aggregates zoo.statistics",
    "zoo.scores.baseline": "benchmarks.scores.report",
    "zoo.scores.launch": "benchmarks.scores.launch",
    "zoo.scores.learners": "benchmarks.scores.learners",
    "zoo.scores.plan": "benchmarks.scores.plan",
    "zoo.scores.report": "benchmarks.scores.report",
    "zoo.scores.results": "benchmarks.scores.results",
    "zoo.scores.rl_zoo": "benchmarks.scores.rl_zoo",
    "zoo.scores.run": "benchmarks.scores.run",
    "zoo.scores.tables": "benchmarks.scores.tables",
    "zoo.search_spaces": "zoo.tuning.search_spaces",
    "zoo.shared_folder": "zoo.publish.local_copy",
    "zoo.shipped": "zoo.pretrained zoo.package_data",
    "zoo.speed": "benchmarks.speed.comparison benchmarks.machine",
    "zoo.supervisor": "zoo.runs.run_callback",
    "zoo.timed_runs": "zoo.runs.timed_runs",
    "zoo.trained": "zoo.runs.loading zoo.playback",
    "zoo.training": "zoo.runs.training zoo.runs.many zoo.runs.models",
    "zoo.trials": "zoo.tuning.trials",
    "zoo.values": "zoo.config.literals",
    "zoo.workloads": "benchmarks.speed.workloads",
    "zoo.yaml_files": "zoo.config.yaml_files",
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
