"""SB3's tuned settings, read as data from the YAML files of the RL Baselines3 Zoo."""

import importlib.util
from pathlib import Path
from typing import Any

from pearl_zoo.errors import NotFoundError, UsageError
from pearl_zoo.experiments.config.entries import DEFAULT_ENTRY
from pearl_zoo.experiments.config.literals import parse_expression
from pearl_zoo.experiments.config.yaml_files import read_yaml

ALGORITHMS = ("ppo", "a2c", "dqn", "ddpg", "td3", "sac")
HOW_TO_GET_IT = "Run `pip install --no-deps rl_zoo3`, or give its hyperparams folder with --rl-zoo."

_EXPRESSIONS = ("normalize", "policy_kwargs", "replay_buffer_kwargs")
_UNSUPPORTED = ("callback", "monitor_kwargs", "replay_buffer_class", "vec_env_wrapper")


def find_folder(given: Path | None) -> Path | None:
    """Return the folder of the Zoo's YAML files. An installed Zoo is located without importing it."""
    if given is None:
        spec = importlib.util.find_spec("rl_zoo3")
        return Path(spec.origin).with_name("hyperparams") if spec and spec.origin else None
    if not any(given.expanduser().glob("*.yml")):
        raise NotFoundError(f"There are no .yml files in {given}. Give the hyperparams folder of the RL Zoo.")
    return given.expanduser()


def tuned_entry(folder: Path, algo: str, env: str) -> tuple[str, dict[str, Any]]:
    """Return the key and the settings of the entry for `env`, with its Python expressions turned into data."""
    path = folder / f"{algo}.yml"
    entries = read_yaml(path)
    if not (isinstance(entries, dict) and all(isinstance(entry, dict) for entry in entries.values())):
        raise UsageError(f"{path} is not a hyperparameter file of the RL Zoo. {HOW_TO_GET_IT}")
    key = _key_for(env, [str(key) for key in entries])
    entry = entries.get(key, {})
    if not {"n_timesteps", "policy"} <= entry.keys():
        raise UsageError(f"{path} has no entry for {env} with n_timesteps and policy. Skip this pair.")
    if unsupported := [name for name in _UNSUPPORTED if entry.get(name)]:
        raise UsageError(f"{path}, entry {key!r}: the benchmark does not support {unsupported[0]}. Skip this pair.")
    try:
        return key, {
            name: parse_expression(value) if name in _EXPRESSIONS and isinstance(value, str) else value
            for name, value in entry.items()
        }
    except UsageError as error:
        raise UsageError(f"{path}, entry {key!r}: {error}") from None


def _key_for(env: str, keys: list[str]) -> str:
    """Fall back to the newest tuned version, because the Zoo's MuJoCo entries are for -v4 and -v2, not for -v5."""
    if env in keys:
        return env
    prefix = env.rpartition("-v")[0] + "-v"
    versions = [int(key[len(prefix) :]) for key in keys if key.startswith(prefix) and key[len(prefix) :].isdecimal()]
    return f"{prefix}{max(versions)}" if versions else DEFAULT_ENTRY
