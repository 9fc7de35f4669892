"""Writes the manual's tables that come from the code: settings, spaces and flags. `make stubs` runs it."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gymnasium import spaces
from pages import filled

import pearl_zoo
from pearl_zoo import Settings, cli, list_pretrained
from pearl_zoo.agent.registry import BUILT_IN, algorithm_class
from pearl_zoo.experiments.tables import Table
from pearl_zoo.multiagent.settings import TeamSettings

DOCS = Path(__file__).parents[1] / "docs"
START = "<!-- tools/write_manual.py writes from here -->"
ACTIONS = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary, spaces.Dict)
WRAPPING = [key for key in BUILT_IN if "model_class" in algorithm_class(key).Settings.model_fields]


def shown(value: Any) -> str:
    return f"`{value.__name__ if hasattr(value, '__name__') else repr(value).replace(chr(39), chr(34))}`"


def settings(kind: type[Settings]) -> str:
    """Leave out those that every algorithm has, unless this one has another default."""
    common = {} if kind is Settings else Settings.model_fields
    rows = [
        (f"`{name}`", shown(field.default), str(field.description).replace("[", r"\["))
        for name, field in kind.model_fields.items()
        if name not in common or common[name].default != field.default
    ]
    return Table(["Setting", "Default", "Meaning"], rows).markdown()


def about_algorithm(key: str) -> Iterator[str]:
    kind = algorithm_class(key)
    yield "## Pretrained agents"
    envs = ", ".join(f"`{env}`" for algo, env in list_pretrained() if algo == key)
    yield f"[The zoo](../zoo.md) has tuned settings and an agent for {envs}. On the command line, write `--algo {key}`."
    if (DOCS / "figures" / f"zoo-{key}.png").is_file():
        yield f"![Evaluations of {kind.__name__} in training, a line for each seed](../figures/zoo-{key}.png)"
    yield "## Settings"
    yield f"{kind.__name__} also has [the settings of every algorithm](../reference/settings.md)."
    yield settings(kind.Settings)
    if keys := kind.Settings.policy_defaults:
        listed = ", ".join(f"`{name}={shown(value)[1:]}" for name, value in keys.items())
        yield f"Its further [keys of `policy_kwargs`](../reference/settings.md#policy_kwargs) are {listed}."


def abilities(key: str) -> list[bool]:
    kind = algorithm_class(key)
    actions = [issubclass(space, kind.action_spaces) for space in ACTIONS]
    return [*actions, "memory" in kind.Settings.policy_defaults, kind.learns_in_teams, hasattr(kind, "from_function")]


def spaces_table() -> str:
    header = ["Algorithm", "Box", "Discrete", "MultiDiscrete", "MultiBinary", "Dict, Tuple", "Memory", "Teams"]
    rows = [
        [f"[{name}](algorithms/{key}.md)", *("yes" if can else "" for can in abilities(key))]
        for key, name in sorted(BUILT_IN.items(), key=lambda pair: pair[1].lower())
        if key not in WRAPPING
    ]
    return Table([*header, "Functions"], rows).markdown()


def commands(parser: argparse.ArgumentParser) -> Iterator[str]:
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    for group in groups:
        for command in group.choices.values():
            yield from commands(command)
    if not groups:
        yield f"## {parser.prog}"
        yield " ".join((parser.description or "").split())
        rows = [
            flag(action) for action in parser._actions if action.dest != "help" and action.help != argparse.SUPPRESS
        ]
        yield Table(["Argument", "Meaning"], rows).markdown()


def flag(action: argparse.Action) -> tuple[str, str]:
    names = ", ".join(f"`{name}`" for name in action.option_strings or [str(action.metavar or action.dest)])
    is_listed = all(choice in (action.help or "") for choice in action.choices or ())
    choices = "" if is_listed else f"(one of {', '.join(f'`{choice}`' for choice in action.choices)})"
    meaning = ((action.help or "") % vars(action)).replace("<", "&lt;").replace("[", r"\[")
    return names, f"{meaning} {choices}".strip()


def public_names() -> Iterator[str]:
    """Yield a line for each name, which mkdocstrings replaces by its documentation."""
    packages = ("callbacks", "buffers", "signals", "models", "evolution", "engine")
    names = {"pearl_zoo": pearl_zoo.__all__, "pearl_zoo.logger": ["configure", "Logger"]}
    names |= {f"pearl_zoo.{package}": getattr(pearl_zoo, package).__all__ for package in packages}
    for module, own in names.items():
        yield f"## {module}"
        for name in own:
            yield f"::: {module}.{name}" + "\n    options: {inherited_members: true}" * (name == "Agent")


def pages() -> dict[Path, str]:
    """Return the whole text that each page should have."""
    parts = {
        "choosing.md": [spaces_table()],
        "reference/settings.md": ["## Every algorithm", settings(Settings), "## Teams", settings(TeamSettings)],
        "reference/python.md": public_names(),
        "reference/commands.md": commands(cli._parser()),
        **{f"algorithms/{key}.md": about_algorithm(key) for key in BUILT_IN},
    }
    return {DOCS / name: filled(DOCS / name, START, "\n" + "\n\n".join(own) + "\n") for name, own in parts.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
