"""What the RL Baselines3 Zoo stores beside an agent: its hyperparameters, and how its environment was made."""

import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from pearl_zoo.errors import MALFORMED

_SB3_ATARI = "stable_baselines3.common.atari_wrappers.AtariWrapper"
_OUR_WRAPPERS = {
    _SB3_ATARI: "pearl_zoo.envs.wrappers.Atari",
    "sb3_contrib.common.wrappers.TimeFeatureWrapper": "pearl_zoo.envs.wrappers.TimeFeature",
}
_MAX_BYTES = 2**16


@dataclass(frozen=True)
class ZooRun:
    folder: Path  # the one that holds config.yml
    config: dict[str, Any]
    arguments: dict[str, Any]  # of the Zoo's train.py

    @property
    def env_id(self) -> str | None:
        env_id = self.arguments.get("env")
        return env_id.rpartition(":")[2] if isinstance(env_id, str) else None  # a `module:` prefix would be imported

    def env_settings(self) -> dict[str, Any]:
        """Return our settings that build the environment of training from its id."""
        wrappers = with_our_wrappers(self.config.get("env_wrapper") or [])
        kwargs = {**(self.config.get("env_kwargs") or {}), **(self.arguments.get("env_kwargs") or {})}
        return {
            "env_kwargs": {name: value for name, value in kwargs.items() if name != "render_mode"},
            "env_wrapper": wrappers if isinstance(wrappers, list) else [wrappers],
            "frame_stack": self.config.get("frame_stack") or 1,
        }


def find_zoo_run(agent: Path) -> ZooRun | None:
    """A run's folder is `<env>_<number>`, and has the YAML files in `<env>`. On the hub they lie beside the zip."""
    parent = agent.absolute().parent
    for folder in (parent / agent.stem, parent / (parent.name.rpartition("_")[0] or agent.stem), parent):
        if (config := _read_pairs(folder / "config.yml")) is not None:
            return ZooRun(folder, config, _read_pairs(folder / "args.yml") or {})
    return None


def with_our_wrappers(wrappers: Any) -> Any:
    """Return an `env_wrapper` with our counterparts of SB3's wrappers, which do not need SB3.

    Our Atari wrapper also runs in C++, and does not skip frames a second time in a game that skips them itself.
    """
    if isinstance(wrappers, list):
        return list(map(with_our_wrappers, wrappers))
    if isinstance(wrappers, dict) and len(wrappers) == 1:
        ((name, options),) = wrappers.items()
        if name in _OUR_WRAPPERS and isinstance(options := options or {}, dict):
            return wrappers if "action_repeat_probability" in options else {_OUR_WRAPPERS[name]: options}
    return _OUR_WRAPPERS.get(wrappers, wrappers) if isinstance(wrappers, str) else wrappers


class _PlainLoader(yaml.SafeLoader):
    """The Zoo writes Python's tags. This loader ignores them, and builds the plain data beneath."""

    def construct_untagged(self, _: str, node: Any) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return self.construct_sequence(node)
        return self.construct_mapping(node) if isinstance(node, yaml.MappingNode) else node.value

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        """Build each alias anew and count the values, because nested aliases can stand for billions."""
        self.n_values += 1
        if self.n_values > _MAX_BYTES:
            raise ValueError("it has too many values")
        self.constructed_objects.pop(node, None)
        return super().construct_object(node, deep=True)

    n_values = 0


_PlainLoader.add_multi_constructor("tag:yaml.org,2002:python/", _PlainLoader.construct_untagged)


def _read_pairs(path: Path) -> dict[str, Any] | None:
    """Read the Zoo's OrderedDict. Any other file, such as the config of one of our runs, gives None."""
    with contextlib.suppress(OSError, yaml.YAMLError, *MALFORMED), path.open("rb") as file:
        (pairs,) = yaml.load(file.read(_MAX_BYTES), _PlainLoader)
        return dict(pairs)
    return None
