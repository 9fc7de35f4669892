"""Records the interface that the manual shows. tests/released/test_surface.py checks later versions against it.

Run it once at a release, with a new name: `python tools/record_surface.py v3`. It never replaces a record.
"""

import argparse
import contextlib
import functools
import inspect
import json
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium

import pearl_zoo as pz
from pearl_zoo.cli import main as command_line

FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / "surface"
RELEASE = Path(pz.__file__).parents[1]
# What the prose pages name and the generated reference does not list.
FURTHER_NAMES = (
    "pearl_zoo.envs.wrappers:ActionMasker",
    "pearl_zoo.envs.wrappers:Atari",
    "pearl_zoo.envs.wrappers:RepeatAction",
)
MODULES = ("pearl_zoo.zoo.parallel_dqn",)
TEAM_ENVIRONMENTS = (
    "pearl_zoo/TwoStep-v0",
    "pearl_zoo/connect_four-v3",
    "pearl_zoo/simple_spread-v4",
    "pearl_zoo/tictactoe-v3",
)
# The base classes that the docs promise, each before its subclasses. Other inheritance is free to change.
BASES = (
    "builtins:Exception",
    "builtins:Warning",
    "gymnasium:Env",
    "torch.nn:Module",
    "pearl_zoo:Agent",
    "pearl_zoo:PearlWarning",
    "pearl_zoo:Settings",
    "pearl_zoo.buffers:ReplayBuffer",
    "pearl_zoo.callbacks:BaseCallback",
    "pearl_zoo.models:Network",
)
# Members that examples use without naming them, and the hooks of SB3's callbacks.
IMPLIED_MEMBER = re.compile(r"__(call|len)__|_on_(step|event|(rollout|training)_(start|end))|_init_callback")
# Members whose name the pages use only for something else.
COINCIDENCES = re.compile(
    r"Actor.actions|CheckpointCallback.save|Engine\..*|ERL.members|EvalCallback.evaluate|Fitness.(bounds|x0)"
    r"|FunctionEnv.(repair|values)|HerReplayBuffer.check_env|MADDPG.critics|Optimizer.(parameters|reset|step)"
    r"|Program.path|QRDQN.n_quantiles|ReplayBuffer.count|Target.network|Transitions.(of|steps)|.*\.policy_class"
)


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
    if cls in (pz.QMIX, pz.MADDPG):
        return next(iter(pz.MultiAgent(cls, "pearl_zoo/TwoStep-v0", **settings | {"seed": 0}).learners.values()))
    if cls is pz.AlphaZero:
        return cls("MlpPolicy", "classic/tictactoe-v3", **settings)
    if cls is pz.HER:
        return cls("MultiInputPolicy", "pearl_zoo/BitFlip-v0", **settings)
    if cls is pz.PBT:
        return cls(env="CartPole-v1", **{"model_class": pz.PPO, **settings})
    if cls is pz.MAPElites:
        return cls("MlpPolicy", "MeasuredSphere", **settings)
    is_discrete = issubclass(gymnasium.spaces.Discrete, cls.action_spaces)
    return cls("MlpPolicy", "CartPole-v1" if is_discrete else "Pendulum-v1", **settings)


def parts() -> dict[str, tuple[Any, str]]:
    """Return the objects that users get from us, each with the attributes that the manual gives it."""
    ppo, dqn, es = new_agent(pz.PPO, normalize_observations=True), new_agent(pz.DQN), new_agent(pz.ES)
    return {
        "networks": (ppo.networks, "network actor critics actor_critic"),
        "actor-critic": (
            ppo.policy,
            "actor critic act values evaluate predict obs_to_tensor evaluate_actions get_distribution predict_values "
            "features_extractor mlp_extractor optimizer save load",
        ),
        "actor": (ppo.policy.actor, "encoder torso head draw_noise"),
        "observation_codec": (ppo.observation_codec, "size dtype"),
        "action_codec": (ppo.action_codec, "size"),
        "get_env()": (
            ppo.get_env(),
            "reset step seed render close get_attr set_attr env_method env_is_wrapped num_envs envs "
            "observation_space action_space",
        ),
        "replay_buffer": (dqn.replay_buffer, "all last sample add"),
        "fitness": (es.fitness, "task"),
        "archive": (
            new_agent(pz.MAPElites).learn(1).archive,
            "solutions fitness measures best nearest coverage qd_score",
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
        if action.help != argparse.SUPPRESS
    }


def has_member(owner: Any, name: str) -> bool:
    """A class also has the attributes that it annotates, and those that its methods set."""
    if hasattr(owner, name) or not inspect.isclass(owner):
        return hasattr(owner, name)
    ours = [base for base in owner.__mro__ if base.__module__.startswith("pearl_zoo")]
    assignment = re.compile(rf"self\.{name}\b[^=\n(]*=[^=]")
    return any(name in inspect.get_annotations(base) or assignment.search(inspect.getsource(base)) for base in ours)


@functools.cache
def _prose() -> str:
    pages = [RELEASE / "README.md", *RELEASE.glob("docs/*.md"), *RELEASE.glob("docs/algorithms/*.md")]
    return "".join(page.read_text("utf-8") for page in pages if page.name != "architecture.md")


@functools.cache
def _members_in_prose(cls: type) -> set[str]:
    """Return the words that the pages write as a member: `name`, `name(...)`, `.name` or `def name`."""
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", _prose(), re.DOTALL))
    words = set(re.findall(r"(?:\.|def |`(?=\w+[`(.]))([a-zA-Z]\w*)", code))
    return {word for word in words if not COINCIDENCES.fullmatch(f"{cls.__name__}.{word}")}


@functools.cache
def _parsed_package() -> Any:
    import griffe  # what the reference is generated with

    return griffe.load("pearl_zoo", search_paths=[RELEASE], resolve_aliases=True)


def _public_names() -> dict[str, Any]:
    listed = re.findall(r"^::: (\S+)\.(\w+)$", (RELEASE / "docs/reference/python.md").read_text("utf-8"), re.MULTILINE)
    return {path: pkgutil.resolve_name(path) for path in [*map(":".join, listed), *FURTHER_NAMES]}


def _members(owner: Any, names: Iterable[str]) -> dict[str, str | None]:
    """Give each method its signature, and anything else None."""
    found = {name: getattr(owner, name, None) for name in sorted(names)}
    return {name: ", ".join(parameters(each)) if inspect.isroutine(each) else None for name, each in found.items()}


def _class(path: str, cls: type) -> dict[str, Any]:
    entry: dict[str, Any] = {"bases": [base for base in BASES if pkgutil.resolve_name(base) in cls.__mro__[1:]]}
    names = set()
    if path not in FURTHER_NAMES:
        parsed = _parsed_package()[path.replace(":", ".").removeprefix("pearl_zoo.")]
        names = {name for name in (parsed.all_members if cls is pz.Agent else parsed.members) if name[0] != "_"}
    implied = set(filter(IMPLIED_MEMBER.fullmatch, vars(cls)))
    if issubclass(cls, pz.Settings):
        entry["fields"] = {name: shown(field.default) for name, field in cls.model_fields.items()}
        names -= cls.model_fields.keys()
    elif not issubclass(cls, Exception):
        settings = cls.Settings.model_fields if issubclass(cls, pz.Agent) else ()
        apart = names - _members_in_prose(cls) if cls is pz.buffers.Transitions else settings  # recorded elsewhere
        entry["call"] = ", ".join(part for part in parameters(cls) if part.split("=")[0] not in apart)
    entry["members"] = _members(cls, names & _members_in_prose(cls) | implied)
    entry["only_in_reference"] = _members(cls, names - _members_in_prose(cls))
    return entry


def _names(public: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for path, value in public.items():
        if inspect.isclass(value):
            yield path, _class(path, value)
        else:
            yield path, {"call": ", ".join(parameters(value))} if inspect.isfunction(value) else {}


def _agents(public: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for path, cls in public.items():
        if inspect.isclass(cls) and issubclass(cls, pz.Agent) and cls is not pz.Agent:
            agent = new_agent(cls)
            fields = agent.Settings.model_fields
            entry = {
                "settings": {name: shown(field.default) for name, field in fields.items()},
                "changeable": [name for name in fields if not agent.Settings.is_fixed(name)],
                "ignored": {name: off for name, (off, _) in agent.Settings.unsupported.items()},
                "attributes": sorted(name for name in _members_in_prose(cls) - fields.keys() if hasattr(agent, name)),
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
            "subpackages": [name for name in dir(pz) if f"pearl_zoo.{name}:" in " ".join(public)],
            "modules": MODULES,
            "environments": [name for name in gymnasium.registry if name.startswith("pearl_zoo/") and name in _prose()],
            "functions": [name for name in pz.envs.TASKS if re.search(rf"\b{name}\b", _prose())],
            "team_environments": TEAM_ENVIRONMENTS,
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
