"""Checks a config entry, and divides it into the options of the run and the settings of the algorithm."""

import difflib
import os
from collections.abc import Collection, Mapping
from typing import Any

from pearl_zoo.agent.offline import OfflineAgent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.envs.compiled.ids import COMPILED_VERSIONS, ORIGINALS
from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.config import rl_zoo_keys
from pearl_zoo.experiments.config.dotted_names import import_name
from pearl_zoo.experiments.config.entries import NO_ENV
from pearl_zoo.experiments.config.gym_packages import import_packages
from pearl_zoo.experiments.config.live_objects import settings_class_for, with_objects
from pearl_zoo.experiments.config.run_options import RunOptions, packages_of
from pearl_zoo.multiagent.settings import TeamSettings
from pearl_zoo.settings import Settings

Merged = Mapping[str, Mapping[str, Any]]  # keyword arguments to merge into those under these keys of an entry


def validate(
    algo: str | None, env: str, layers: list[Mapping[str, Any]], merged: Merged
) -> tuple[RunOptions, dict[str, Any]]:
    """Return the options and the settings of an entry. Each of `layers` overrides those before it."""
    as_written = {key: value for layer in layers for key, value in layer.items()}
    import_packages(packages_of(as_written))
    algo = _algorithm_name(algo, as_written.get("algo"))
    settings_class = settings_class_for(algo, env)
    fields = _setting_names(settings_class, as_written)
    values: dict[str, Any] = {}
    for layer in layers:
        values = rl_zoo_keys.apply_entry(values, layer, fields)
    values = rl_zoo_keys.drop_unsupported(values) | {"algo": algo}
    for key, keywords in merged.items():
        if keywords and isinstance(values.get(key) or {}, dict):
            values[key] = {**(values.get(key) or {}), **keywords}

    settings = {key: value for key, value in values.items() if key not in RunOptions.model_fields}
    for key, value in settings.items():
        _check_setting(key, value, is_known=key in fields)
    options = RunOptions.of_entry(values)
    if options.compiled and env not in (*COMPILED_VERSIONS, *ORIGINALS):
        raise UsageError(f"{env} has no built-in compiled version. Remove the key `compiled`.")
    _check_data(algo, env, settings)
    for name, _ in options.named_callbacks:
        import_name(name, "callback")
    settings_class.parse(with_objects(settings_class, settings, options.gym_packages))
    return options, settings


def _check_data(algo: str, env: str, settings: Mapping[str, Any]) -> None:
    if not isinstance(settings.get("offline_data"), str | os.PathLike | bool | None):
        raise UsageError(
            "In a run, offline_data is a path, so that the run can be reproduced. Save the data to a file."
        )
    if env == NO_ENV and (not issubclass(algorithm_class(algo), OfflineAgent) or settings.get("online")):
        raise UsageError(
            f"This run of {algo} trains in an environment. Name one with --env, or use iql or td3bc offline."
        )


def _algorithm_name(given: str | None, in_entry: Any) -> str:
    names = [algorithm_class(name).algorithm_name for name in (given, in_entry) if name is not None]
    if not names:
        raise UsageError(
            "No algorithm is specified. Give --algo, or add a line such as `algo: ppo` to the config entry."
        )
    if names[0] != names[-1]:
        raise UsageError(f"The config sets algo to {names[-1]}, but {names[0]} was requested. Change one of them.")
    return names[0]


def _setting_names(settings_class: type[Settings], values: Mapping[str, Any]) -> Collection[str]:
    if "model_class" in settings_class.model_fields:  # HER and PBT also take the settings of the wrapped algorithm
        settings_class = type(settings_class.parse({key: values[key] for key in values.keys() & {"model_class"}}))
    return settings_class.model_fields


def _check_setting(key: str, value: Any, is_known: bool) -> None:
    if not is_known and key in TeamSettings.model_fields:
        raise UsageError(
            f"{key} is a multi-agent setting, but the environment is not registered with PettingZoo. Name the module "
            f"that registers it with --gym-packages, or remove {key}."
        )
    other_keys = [*RunOptions.model_fields, *rl_zoo_keys.TRANSLATED_KEYS]
    if not is_known and (nearest := difflib.get_close_matches(key.lower(), other_keys, n=1, cutoff=0.85)):
        raise UsageError(f"There is no setting {key!r}. Did you mean {nearest[0]!r}?")
    if key == "tensorboard_log" and value is not None:
        raise UsageError(
            "A run writes its TensorBoard events into its own folder. Remove tensorboard_log, or name an additional "
            "folder with tensorboard_folder (-tb)."
        )
