"""Combines an entry of a config file with the user's overrides into a validated description of a run."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pearl_zoo.envs.compiled.ids import COMPILED_VERSIONS, simulator_for
from pearl_zoo.errors import EnvError, UsageError
from pearl_zoo.experiments.config import consent, dotted_names, rl_zoo_keys
from pearl_zoo.experiments.config.entries import NO_ENV, read_entry
from pearl_zoo.experiments.config.gym_packages import import_packages
from pearl_zoo.experiments.config.live_objects import build_callback, settings_class_for, with_objects
from pearl_zoo.experiments.config.run_options import RunOptions, packages_of
from pearl_zoo.experiments.config.validation import Merged, validate
from pearl_zoo.experiments.config.yaml_files import dump_yaml, read_entries
from pearl_zoo.settings import Settings
from pearl_zoo.storage.model_file import MANIFEST
from pearl_zoo.storage.values import to_data

DATA_SETTINGS = ("offline_data", "columns")  # an agent forgets their values once it has read the data
_MAX_SEEDS = 1000


@dataclass(frozen=True)
class RunConfig:
    """A validated description of one run. `settings` always includes a seed, and its dotted names are unresolved."""

    env: str
    options: RunOptions
    settings: dict[str, Any]
    origin: str

    @property
    def eval_env(self) -> str:
        """The id on which the run is evaluated, with the keyword arguments `options.eval_env_kwargs`."""
        return self.options.eval_env or self.env

    @property
    def training_env(self) -> str | None:
        """The id to train on, which is the compiled version's if the entry asks for it, or None for data alone."""
        if self.env == NO_ENV:
            return None
        return COMPILED_VERSIONS.get(self.env, self.env) if self.options.compiled else self.env

    def to_yaml(self, all_settings: Mapping[str, Any]) -> str:
        """Return a config file that reproduces the run. `all_settings` are the agent's settings, with defaults."""
        named = {path[0]: to_data(self.settings[path[0]]) for path, _ in dotted_names.dotted_names(self.settings)}
        named |= {name: to_data(self.settings[name]) for name in DATA_SETTINGS if name in self.settings}
        return dump_yaml({self.env: {**self.options.model_dump(), **all_settings, **named}})

    @property
    def is_evaluated(self) -> bool:
        return self.eval_env != NO_ENV

    def with_seed(self, seed: int) -> Self:
        return replace(self, settings={**self.settings, "seed": seed})

    def live_settings(self) -> dict[str, Any]:
        """Return the settings to pass to the algorithm, with each dotted name replaced by the imported object."""
        return with_objects(settings_class_for(self.options.algo, self.env), self.settings, self.options.gym_packages)

    def parsed_settings(self) -> Settings:
        return settings_class_for(self.options.algo, self.env).parse(self.live_settings())

    def live_policy(self) -> Any:
        policy = self.options.policy
        return dotted_names.import_name(policy, "policy") if dotted_names.is_dotted(policy) else policy

    def callbacks(self) -> list[Any]:
        """Build the callbacks that the config names."""
        return [build_callback(*named) for named in self.options.named_callbacks]

    def to_entry(self) -> dict[str, Any]:
        """Return the keys that were set explicitly, with the RL Zoo's keys translated and without the seed."""
        settings = {key: value for key, value in self.settings.items() if key != "seed"}
        return {**self.options.model_dump(exclude_unset=True), **settings}

    @classmethod
    def of_entry(cls, env: str, entry: Mapping[str, Any], seed: int) -> Self:
        """Validate an entry that does not come from a file. It must include the `algo` key."""
        return cls(env, *validate(None, env, [{**entry, "seed": seed}], {}), "given directly")


def resolve_config(
    algo: str | None,
    env: str | None,
    conf_file: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
) -> RunConfig:
    """Validate the config entry for `env`. `overrides` replace its keys, and `env_kwargs` are merged into its own.

    Without `conf_file`, the tuned entry is used. With `conf_file`, `algo` and `env` may be None if the file gives them.
    """
    first, *others = resolve_configs(algo, env, conf_file, overrides, env_kwargs)
    if others:
        raise UsageError("Several seeds were given, but only `train` accepts more than one. Give a single seed.")
    return first


def resolve_configs(
    algo: str | None,
    env: str | None,
    conf_file: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    eval_env_kwargs: Mapping[str, Any] | None = None,
    spends_budget: bool = False,
) -> list[RunConfig]:
    """Like `resolve_config`, but `seed` may be a list, and one config is returned per seed.

    With `spends_budget`, a tuned entry's `stop_reward` does not end a run whose `n_timesteps` the user has chosen.
    """
    overrides = dict(overrides or {})
    if spends_budget and conf_file is None and "n_timesteps" in overrides:
        overrides.setdefault("stop_reward", None)
    merged = {"env_kwargs": env_kwargs or {}, "eval_env_kwargs": eval_env_kwargs or {}}
    for key, keywords in merged.items():
        if not isinstance(keywords, Mapping):
            raise UsageError(f"{key} must be a dict of keyword arguments, not {keywords!r:.80}.")
    import_packages(packages_of(overrides))
    if conf_file is not None:
        _require_consent(Path(conf_file).expanduser(), overrides, merged)
    elif env is None and overrides.get("offline_data") is not None:
        env = NO_ENV
    env, entry, origin = read_entry(algo, env, conf_file)
    seeds = _seeds({**entry, **overrides}.get("seed"))
    entry, overrides = {**entry, "seed": None}, {**overrides, "seed": seeds[0]}
    try:
        options, settings = validate(algo, env, [entry, overrides], merged)
    except UsageError as error:
        if _fault_of(algo, env, entry) != str(error):
            raise  # The overrides caused it, so naming the file would mislead.
        raise UsageError(f"{origin}: {error}") from None
    config = RunConfig(env, options, settings, origin)
    if options.compiled and conf_file is None and "compiled" not in overrides and _needs_the_original(config):
        config = replace(config, options=options.model_copy(update={"compiled": False}))
    return [config.with_seed(seed) for seed in seeds]


def _needs_the_original(config: RunConfig) -> bool:
    """Whether the user's changes to a tuned entry ask for something that its compiled simulator cannot do."""
    settings = config.parsed_settings()
    try:
        simulator_for(str(config.training_env), settings.env_kwargs or {})
    except EnvError:
        return True
    is_wrapped = bool(settings.env_wrapper) or settings.frame_stack > 1
    return is_wrapped or settings.has_workers or settings.on_env_error == "restart"


def _require_consent(path: Path, overrides: Mapping[str, Any], merged: Merged) -> None:
    """Check permissions for the config.yml of a run or a download. Keys that the user overrides are not checked."""
    if path.name != "config.yml" or not any(path.with_name(name).is_file() for name in (MANIFEST, "train.log")):
        return
    requests = []
    for env_id, written in read_entries(path).items():
        entry = rl_zoo_keys.parsed({key: value for key, value in written.items() if key not in overrides})
        for key, given in merged.items():
            if isinstance(keywords := entry.get(key), dict):
                entry[key] = {name: value for name, value in keywords.items() if name not in given}
        requests += consent.requests_of(env_id, entry)
    consent.require(path.parent, requests, packages_of(overrides))


def is_many(seed: Any) -> bool:
    return isinstance(seed, list | tuple | range) or getattr(seed, "ndim", 0) > 0


def _seeds(given: Any) -> list[int]:
    listed = given if is_many(given) else [given]
    if not 0 < len(listed) <= _MAX_SEEDS:
        raise UsageError(f"seed lists {len(listed):,} seeds. Give between 1 and {_MAX_SEEDS:,}.")
    checked = (Settings.parse({"seed": seed}).seed for seed in listed)
    seeds = [secrets.randbelow(2**31) if seed is None else seed for seed in checked]
    if len(set(seeds)) < len(seeds):
        raise UsageError(f"The seed {max(seeds, key=seeds.count)} is given twice, and would repeat a run. Remove one.")
    return seeds


def _fault_of(algo: str | None, env: str, entry: Mapping[str, Any]) -> str | None:
    try:
        validate(algo, env, [entry], {})
    except UsageError as error:
        return str(error)
    return None
