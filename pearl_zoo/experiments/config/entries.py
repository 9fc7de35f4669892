"""Finds an environment's entry in a config file, or among the tuned settings."""

import os
import re
from pathlib import Path
from typing import Any

from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.envs.atari import is_atari
from pearl_zoo.envs.compiled.ids import ORIGINALS
from pearl_zoo.envs.recipe import bare_id
from pearl_zoo.envs.wrappers import is_minigrid
from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.experiments import package_data
from pearl_zoo.experiments.config.yaml_files import read_entries

DEFAULT_ENTRY = "default"
FAMILY_ENTRIES = (DEFAULT_ENTRY, "atari", "minigrid")  # entry names that are not environment ids
NO_ENV = "offline"  # takes the place of an environment id in a run that has only data


def read_entry(
    algo: str | None, env: str | None, conf_file: str | os.PathLike[str] | None = None
) -> tuple[str, dict[str, Any], str]:
    """Return the environment id, its unvalidated config entry, and a short description of the entry's source."""
    if conf_file is not None:
        return _find_entry(Path(conf_file).expanduser(), env)
    if algo is None or env is None:
        raise UsageError("Name an algorithm and an environment (--algo and --env), or a config file.")
    path = package_data.hyperparams_file(algorithm_class(algo).algorithm_name)
    return _find_entry(path, env) if path.is_file() else (env, {}, "the algorithm's defaults")


def _find_entry(path: Path, env: str | None) -> tuple[str, dict[str, Any], str]:
    entries = read_entries(path)
    if env is None:
        named = [name for name in entries if name not in FAMILY_ENTRIES]
        if len(named) != 1:
            raise UsageError(f"{path} has {len(named)} environments. Choose one with --env.")
        env = named[0]
    # An id may start with `module:`, which tells Gymnasium what to import.
    family = "atari" if is_atari(env) else "minigrid" if is_minigrid(env) else env
    for name in (env, bare_id(env), ORIGINALS.get(env, env), family):
        if name in entries:
            return env, entries[name], f"{path}, entry {name!r}"
    if DEFAULT_ENTRY not in entries:
        raise UsageError(f"{path} has no entry for {env!r} and no {DEFAULT_ENTRY!r} entry. {suggest(env, entries)}")
    near_miss = next((name for name in entries if _family(name) == _family(env)), None)
    remark = f" (the entry {near_miss!r} does not match {env})" if near_miss else ""
    return env, entries[DEFAULT_ENTRY], f"{path}, entry {DEFAULT_ENTRY!r}{remark}"


def _family(env_id: str) -> str:
    return re.sub(r"-v\d+$", "", bare_id(env_id).lower())
