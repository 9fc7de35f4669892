"""Programs that follow the user docs of a release keep working: today's interface holds all that its record lists.

A member that only the generated reference listed may change or go, if the changelog names it as `Class.member`.
"""

import importlib
import itertools
import json
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import pytest

import pearl_zoo

ROOT = Path(__file__).parents[2]
RECORDS = {path.stem: json.loads(path.read_text()) for path in sorted(ROOT.glob("tests/fixtures/surface/*.json"))}
today = SimpleNamespace(**runpy.run_path(str(ROOT / "tools" / "record_surface.py")))


@pytest.fixture(autouse=True, scope="module")
def first_agent():
    """Building an agent adds SB3's members to our classes, and a program builds one before it has a network."""
    pearl_zoo.PPO("MlpPolicy", "CartPole-v1")


def each(section):
    return [
        pytest.param(record, key, id=f"{name}-{key}") for name, record in RECORDS.items() for key in record[section]
    ]


def positional(parameters):
    return list(itertools.takewhile(lambda parameter: not parameter.startswith("*"), parameters))


def has(parameters, pattern):
    return any(re.match(pattern, parameter) for parameter in parameters)


def breaks(released, function):
    """Return the reasons why a call that fitted the released signature may fail, or mean something else."""
    old, new = released.split(", ") if released else [], today.parameters(function)
    old_defaults, new_defaults = (
        dict(parameter.partition("=")[::2] for parameter in parameters if not parameter.startswith("*"))
        for parameters in (old, new)
    )
    old_order, new_order = ([parameter.partition("=")[0] for parameter in positional(each)] for each in (old, new))
    reasons = [f"{name} is gone" for name in old_defaults if name not in new_defaults]
    if new_order[: len(old_order)] != old_order:
        reasons.append(f"the order was {old_order}")
    for name, default in new_defaults.items():
        before = old_defaults.get(name, "...")
        if before and not default:
            reasons.append(f"{name} is required")
        elif before not in ("", "...", default):
            reasons.append(f"{name} was {before}")
    if has(old, r"\*\w") and not has(new, r"\*\w") and len(new_order) == len(old_order):
        reasons.append("*arguments are gone")
    if has(old, r"\*\*") and not has(new, r"\*\*"):
        reasons.append("**arguments are gone")
    return reasons


def broken_members(owner, members):
    broken = {name: ["it is gone"] for name in members if not today.has_member(owner, name)}
    for name, released in members.items():
        if name not in broken and released is not None and (reasons := breaks(released, getattr(owner, name))):
            broken[name] = reasons
    return broken


@pytest.mark.parametrize(
    ("function", "reasons"),
    [
        (lambda a, b=1, new=0, *, c=2, **rest: 0, []),
        (lambda a=0, b=1, c=2, **others: 0, []),
        (lambda a, new=0, b=1, *, c=2, **rest: 0, ["the order was ['a', 'b']"]),
        (lambda a, *, b=1, c=2, **rest: 0, ["the order was ['a', 'b']"]),
        (lambda a, b=1, **rest: 0, ["c is gone"]),
        (lambda a, b, *, c=3, new, **rest: 0, ["b is required", "c was 2", "new is required"]),
        (lambda a, b=1, *, c=2: 0, ["**arguments are gone"]),
    ],
)
def test_the_comparison_of_signatures(function, reasons):
    assert breaks("a, b=1, *, c=2, **rest", function) == reasons


@pytest.mark.parametrize(("record", "path"), each("names"))
def test_a_name_is_where_it_was_and_takes_the_same_calls(record, path):
    entry, value = record["names"][path], pkgutil.resolve_name(path)
    module, name = path.split(":")
    assert name in getattr(importlib.import_module(module), "__all__", [name])
    if "call" in entry:
        assert breaks(entry["call"], value) == []

    members = {}
    for base in entry.get("bases", ()):
        members |= record["names"].get(base, {}).get("members", {})
    assert broken_members(value, members | entry.get("members", {})) == {}
    assert [base for base in entry.get("bases", ()) if not issubclass(value, pkgutil.resolve_name(base))] == []
    if "fields" in entry:
        assert {name: today.shown(value.model_fields[name].default) for name in entry["fields"]} == entry["fields"]


@pytest.mark.parametrize("release", RECORDS)
def test_the_changelog_names_each_member_of_the_reference_that_has_changed(release):
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    changed = {
        f"{path.split(':')[1]}.{name}": reasons
        for path, entry in RECORDS[release]["names"].items()
        for name, reasons in broken_members(pkgutil.resolve_name(path), entry.get("only_in_reference", {})).items()
    }
    unnamed = [f"{name}: {', '.join(reasons)}" for name, reasons in changed.items() if f"`{name}`" not in changelog]
    assert not unnamed, "\n".join(unnamed)


@pytest.mark.parametrize(("record", "path"), each("agents"))
def test_an_agent_keeps_its_settings_and_attributes(record, path):
    entry, cls = record["agents"][path], pkgutil.resolve_name(path)
    agent = today.new_agent(cls)
    defaults = {name: agent.Settings.model_fields[name].default for name in entry["settings"]}
    assert {name: today.shown(default) for name, default in defaults.items()} == entry["settings"]
    assert [name for name in [*defaults, *entry["attributes"]] if not hasattr(agent, name)] == []

    spelled_out = today.new_agent(cls, **defaults, **entry["ignored"])
    for name in entry["changeable"]:
        setattr(spelled_out, name, getattr(agent, name))
    assert spelled_out.settings.to_data() == agent.settings.to_data()


@pytest.mark.parametrize("release", RECORDS)
def test_the_parts_of_an_agent_keep_their_attributes(release):
    parts = today.parts()
    broken = {label: broken_members(parts[label][0], members) for label, members in RECORDS[release]["parts"].items()}
    assert {label: members for label, members in broken.items() if members} == {}


@pytest.mark.parametrize(("record", "command"), each("commands"))
def test_a_command_keeps_its_arguments(record, command):
    arguments = today.arguments(today.command_parser(command.split()[1:]))
    by_spelling = {spelling: new for key, new in arguments.items() for spelling in new["spellings"] or [key]}
    for key, old in record["commands"][command].items():
        new = by_spelling[key]
        assert set(new["spellings"]) >= set(old["spellings"]), key
        assert new["default"] == old["default"], key
        # A flag that took one value may take more, as long as the command has no positional argument to swallow.
        may_widen = old["nargs"] is None and all(each["spellings"] for each in arguments.values())
        assert new["nargs"] in (old["nargs"], *["+"] * may_widen), key
        assert new["choices"] is None or set(new["choices"]) >= set(old["choices"] or ["anything"]), key
    was_required = [by_spelling[key] for key, old in record["commands"][command].items() if old["required"]]
    assert [key for key, new in arguments.items() if new["required"] and new not in was_required] == []


@pytest.mark.parametrize("release", RECORDS)
def test_the_environments_keep_their_ids(release):
    package = RECORDS[release]["package"]
    for name in package["environments"]:
        env = gymnasium.make(name)
        assert env.reset(seed=0)[0] in env.observation_space, name
    for name in package["functions"]:
        assert pearl_zoo.GA("MlpPolicy", name).fitness.task is not None, name
    for name in package["team_environments"]:
        assert pearl_zoo.MultiAgent(pearl_zoo.PPO, name).learners, name


@pytest.mark.parametrize("release", RECORDS)
def test_the_modules_that_the_docs_name_can_be_imported(release):
    for name in RECORDS[release]["package"]["modules"]:
        importlib.import_module(name)


def test_importing_the_package_is_enough_to_reach_its_subpackages():
    names = {name for record in RECORDS.values() for name in record["package"]["subpackages"]}
    # One subpackage imports another, which would hide that the other is not offered.
    script = "import pearl_zoo, sys\nfor name in sys.argv[1:]: vars(pearl_zoo).pop(name, 0); getattr(pearl_zoo, name)"
    subprocess.run([sys.executable, "-c", script, *sorted(names)], cwd=ROOT, check=True)
