"""Builds the Python objects that a config entry names."""

from typing import Any

from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.envs.team_ids import is_team_id
from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.config import dotted_names
from pearl_zoo.multiagent.settings import learner_class, team_settings
from pearl_zoo.settings import Settings
from pearl_zoo.storage.private_text import is_withheld
from pearl_zoo.storage.values import find_custom, from_data


def settings_class_for(algo: str, env: str) -> type[Settings]:
    return team_settings(learner_class(algo)) if needs_team(algo, env) else algorithm_class(algo).Settings


def needs_team(algo: str, env: str) -> bool:
    """Whether the run trains a `MultiAgent`."""
    return is_team_id(env) and not algorithm_class(algo).plays_both_sides


def with_objects(settings_class: type[Settings], settings: dict[str, Any], packages: list[str]) -> dict[str, Any]:
    """Return the settings with each dotted name, and each stored name from `packages`, replaced by its object."""

    def takes_text(path: tuple[str, ...], text: Any) -> bool:
        for key in reversed(path[2:] if path[0] == "per_policy" else path):
            text = {key: text}
        try:
            settings_class.parse({key: settings[key] for key in settings.keys() & {"model_class"}} | text)
        except UsageError:
            return False
        return True

    live = dotted_names.with_imports(settings, takes_text)
    live |= dotted_names.found_in(packages, live)
    for key, value in live.items():
        if custom := find_custom(from_data(value)):
            if is_withheld(custom):
                flag = "--env-kwargs" if key == "env_kwargs" else "--hyperparams"
                raise UsageError(
                    f"{key} needs a value for {custom.name}, which was not published. Supply your own with {flag}."
                )
            raise UsageError(
                f"{key} was the Python object {custom.name}, and the file stores only its name. Name its package "
                "with --gym-packages, or pass the object again from Python: to pearl_zoo.train or, for a "
                "checkpoint, to pearl_zoo.load in custom_objects."
            )
    return live


def build_callback(name: str, keywords: dict[str, Any] | None) -> Any:
    found = dotted_names.import_name(name, "callback")
    try:
        return found(**keywords or {}) if keywords or isinstance(found, type) else found
    except TypeError as error:
        raise UsageError(
            f"The callback {name} cannot be built with {keywords or 'no keyword arguments'}: {error}"
        ) from error
