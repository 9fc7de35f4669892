"""Records the public interface, which tests/released/test_surface.py holds every later version to.

Run it once at a release, with a new name: `python tools/record_surface.py v2`. It never replaces a record.
"""

import argparse
import contextlib
import importlib
import inspect
import json
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium
import torch

import pearl_zoo as pz
from pearl_zoo.cli import main as command_line

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "tests" / "fixtures" / "surface"
SUBPACKAGES = ("buffers", "callbacks", "evolution", "models", "signals")
# What the manual or stored files name, beyond the `__all__` of the package and of those subpackages.
FURTHER_NAMES = (
    "pearl_zoo.cli:main",
    "pearl_zoo.engine:Optimizer",
    "pearl_zoo.envs.wrappers:FrameStack",
    "pearl_zoo.logger:Logger",
    "pearl_zoo.logger:configure",
    "pearl_zoo.zoo.parallel_dqn:ParallelDQN",
)
FOREIGN_BASES = ("torch.nn:Module", "gymnasium:Env", "gymnasium:Wrapper")
PUBLIC_MEMBER = re.compile(r"[a-zA-Z]\w*|__(call|len|getitem|deepcopy)__|_on_\w+|_init_callback")


def parameters(function: Callable[..., Any]) -> list[str]:
    """Return a signature as it is written, with `...` for a default that is not plain data."""
    written = []
    for part in inspect.signature(function).parameters.values():
        stars = {part.VAR_POSITIONAL: "*", part.VAR_KEYWORD: "**"}.get(part.kind, "")
        if part.kind is part.KEYWORD_ONLY and not any(earlier.startswith("*") for earlier in written):
            written.append("*")
        default = repr(part.default) if is_plain(part.default) else "..."
        written.append(stars + part.name + ("" if part.default is part.empty else f"={default}"))
    return written[1:] if written[:1] == ["self"] else written


def is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return isinstance(value, bool | int | float | str | None)


def shown(default: Any) -> str:
    return getattr(default, "__name__", repr(default))


def new_agent(cls: Any, **settings: Any) -> Any:
    if cls is pz.MultiAgent:
        return cls(pz.PPO, "classic/tictactoe-v3", **settings)
    if cls is pz.HER:
        return cls("MultiInputPolicy", "pearl_zoo/BitFlip-v0", **settings)
    is_discrete = issubclass(gymnasium.spaces.Discrete, cls.action_spaces)
    return cls("MlpPolicy", "CartPole-v1" if is_discrete else "Pendulum-v1", **settings)


def parts() -> dict[str, tuple[Any, str]]:
    """Return the objects that users get from us, each with the attributes that the manual gives it."""
    ppo, dqn, es = new_agent(pz.PPO, normalize_observations=True), new_agent(pz.DQN), new_agent(pz.ES)
    evaluation = pz.callbacks.EvalCallback("CartPole-v1")
    return {
        "networks": (ppo.networks, "network actor critics actor_critic"),
        "actor-critic": (ppo.policy, "actor critic act values evaluate"),
        "actor": (ppo.policy.actor, "encoder torso head draw_noise"),
        "observation_codec": (ppo.observation_codec, "size dtype"),
        "action_codec": (ppo.action_codec, "size"),
        "get_env()": (
            ppo.get_env(),
            "reset step seed render close get_attr set_attr env_method env_is_wrapped num_envs envs "
            "observation_space action_space",
        ),
        "logger": (ppo.logger, "name_to_value output_formats dir"),
        "replay_buffer": (dqn.replay_buffer, "buffer_size"),
        "fitness": (es.fitness, "task"),
        "population": (pz.models.Population(torch.nn.Linear(1, 1), 2), "weights"),
        "callback": (
            evaluation,
            "verbose n_calls num_timesteps locals globals parent callback eval_env eval_freq n_eval_episodes "
            "best_mean_reward last_mean_reward evaluations_timesteps evaluations_results evaluations_length",
        ),
    }


def command_parser(words: list[str]) -> argparse.ArgumentParser:
    """Return the parser that answers `pearl-zoo WORDS --help`."""
    with mock.patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help:
        with contextlib.suppress(SystemExit):
            command_line([*words, "--help"])
        assert print_help.called, f"there is no command {' '.join(words)!r}"
        return print_help.call_args.args[0]


def arguments(parser: argparse.ArgumentParser) -> dict[str, dict[str, Any]]:
    """Describe each flag under its first spelling, and each positional argument under its position."""
    positional = [action for action in parser._actions if not action.option_strings]
    return {
        action.option_strings[0] if action.option_strings else f"argument {positional.index(action) + 1}": {
            "spellings": action.option_strings,
            "nargs": action.nargs,
            "required": action.required,
            "default": json.loads(json.dumps(action.default, default=str)),
            "choices": None if action.choices is None else list(action.choices),
        }
        for action in parser._actions
    }


def _public_names() -> dict[str, Any]:
    modules = [pz, *(getattr(pz, name) for name in SUBPACKAGES)]
    paths = [f"{module.__name__}:{name}" for module in modules for name in module.__all__]
    errors = vars(importlib.import_module("pearl_zoo.errors"))
    paths += [f"pearl_zoo.errors:{name}" for name in errors if re.search("(Error|Warning)$", name)]
    return {path: pkgutil.resolve_name(path) for path in [*paths, *FURTHER_NAMES]}


def _members(owner: Any, names: list[str]) -> dict[str, str | None]:
    """Give each method its signature, and anything else None."""
    found = {name: getattr(owner, name) for name in names}
    return {name: ", ".join(parameters(each)) if inspect.isroutine(each) else None for name, each in found.items()}


def _class(cls: type, known: dict[str, Any]) -> dict[str, Any]:
    bases = {path: base for path, base in known.items() if base in cls.__mro__[1:]}
    inherited = {ancestor for base in bases.values() for ancestor in base.__mro__}
    ours = [base for base in cls.__mro__ if base.__module__.startswith("pearl_zoo") and base not in inherited]
    names = {name for base in ours for name in vars(base) if PUBLIC_MEMBER.fullmatch(name)}
    if issubclass(cls, pz.Settings):
        names = {name for name in names if not name.startswith("model_")}  # pydantic's own
    builtin = [f"builtins:{base.__name__}" for base in cls.__mro__[:-1] if base.__module__ == "builtins"]
    entry = {"bases": [*bases, *builtin], "members": _members(cls, sorted(names))}
    if issubclass(cls, pz.Settings):
        entry["fields"] = {name: shown(field.default) for name, field in cls.model_fields.items()}
    elif not issubclass(cls, Exception):
        settings = cls.Settings.model_fields if issubclass(cls, pz.Agent) else ()
        entry["call"] = ", ".join(part for part in parameters(cls) if part.split("=")[0] not in settings)
    return entry


def _names(public: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    known = {**public, **{path: pkgutil.resolve_name(path) for path in FOREIGN_BASES}}
    for path, value in public.items():
        # Editors import a name from the module that defines it. A type alias does not know its own.
        home = pz.Settings.__module__ if value is pz.Schedule else value.__module__
        entry: dict[str, Any] = {"home": f"{home}:{path.partition(':')[2]}"}
        if inspect.isclass(value):
            entry |= _class(value, known)
        elif inspect.isfunction(value):
            entry["call"] = ", ".join(parameters(value))
        yield path, entry


def _agents(public: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    manual = "".join(page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    mentioned = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", manual, re.DOTALL))))
    for path, cls in public.items():
        if inspect.isclass(cls) and issubclass(cls, pz.Agent) and cls is not pz.Agent:
            agent = new_agent(cls)
            fields = agent.Settings.model_fields
            entry = {
                "settings": {name: shown(field.default) for name, field in fields.items()},
                "changeable": [name for name in fields if not agent.Settings.is_fixed(name)],
                "ignored": {name: off for name, (off, _) in agent.Settings.unsupported.items()},
                "attributes": sorted(name for name in vars(agent).keys() & mentioned if not name.startswith("_")),
            }
            yield path, entry


def _commands(words: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    described = arguments(command_parser(words))
    yield " ".join(["pearl-zoo", *words]), described
    for argument in described.values():
        for word in argument["choices"] if argument["nargs"] == argparse.PARSER else ():
            yield from _commands([*words, word])


def main(name: str) -> None:
    public = _public_names()
    record = {
        "names": dict(_names(public)),
        "agents": dict(_agents(public)),
        "parts": {label: _members(part, names.split()) for label, (part, names) in parts().items()},
        "commands": dict(_commands([])),
        "package": {
            "subpackages": [name for name in dir(pz) if inspect.ismodule(getattr(pz, name))],
            "environments": [name for name in gymnasium.registry if name.startswith("pearl_zoo/")],
        },
    }
    sections = (
        f'"{section}": {{\n' + ",\n".join(f'  "{key}": {json.dumps(entry)}' for key, entry in entries.items()) + "\n}"
        for section, entries in record.items()
    )
    with (FOLDER / f"{name}.json").open("x", encoding="utf-8") as file:
        file.write("{\n" + ",\n".join(sections) + "\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
