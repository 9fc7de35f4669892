"""Write pearl_zoo/_signatures.pyi, which shows each algorithm's settings to editors. Run it as `make stubs`."""

import inspect
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BeforeValidator, PlainValidator, WrapValidator
from pydantic.fields import FieldInfo

from pearl_zoo import HER, PBT, MultiAgent, Schedule, Settings
from pearl_zoo.agent import registry

STUB = Path(__file__).parents[1] / "pearl_zoo" / "_signatures.pyi"
HEADER = """\
# Generated from the Settings classes by tools/make_stubs.py. To change it or to merge it, run `make stubs`.
# fmt: off
# ruff: noqa
# mypy: disable-error-code="override, misc, type-var"
"""
OWN_SETTINGS = '''\
class _HasOwnSettings(Protocol):
    """A user's subclass that says `Settings = ...`, whose further keywords we cannot know.

    Our own classes declare `Settings` as a ClassVar, which does not match this.
    """

    Settings: Any
'''
_imports = {("typing", name) for name in ("Annotated", "Any", "Literal", "Protocol", "Self", "overload")}


def either(spellings: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(spellings))


def spell(kind: Any, given: bool = False) -> str:
    """Return the source of a type: as it is stored, or as it may be `given`, before a validator has converted it."""
    origin, parts = get_origin(kind), get_args(kind)
    if given and kind == Schedule:
        return spell(parts[0] | str | dict[str, float])
    if origin is Annotated:
        converts = any(isinstance(note, BeforeValidator | PlainValidator | WrapValidator) for note in parts[1:])
        return either([spell(parts[0], given), *["Any"] * (given and converts)])
    if origin in (Union, UnionType):
        return either(spell(part, given) for part in parts)
    if origin is Literal:
        return f"Literal{list(parts)}"
    if origin is not None:
        return spell(Sequence if given and origin is list else origin) + spell(list(parts))
    if isinstance(kind, list):
        return f"[{', '.join(map(spell, kind))}]"
    if kind in (NoneType, ...):
        return "None" if kind is NoneType else "..."
    if kind.__module__ != "builtins":
        _imports.add((kind.__module__, kind.__name__))
    return kind.__name__


def type_of(fields: list[FieldInfo], given: bool) -> str:
    return either(spell(field.rebuild_annotation(), given) for field in fields)


def default_of(values: list[Any]) -> str:
    is_plain = isinstance(values[0], int | float | str | None)
    return repr(values[0]) if is_plain and all(value == values[0] for value in values) else "..."


def settings_of(cls: Any) -> dict[str, list[FieldInfo]]:
    """Return the declarations of each setting, the algorithm's own first. HER has one for each of its learners."""
    learners = ("dqn", "sac", "td3", "ddpg", "tqc", "crossq", "qrdqn") if cls is HER else ()
    classes = [cls, *map(registry.algorithm_class, learners)]
    fields = defaultdict(list)
    for each in classes:
        for name, field in each.Settings.model_fields.items():
            fields[name].append(field)
    return {name: fields[name] for name in sorted(fields, key=Settings.model_fields.__contains__)}


def described(fields: list[FieldInfo]) -> str:
    return fields[0].description or ""


def docstring(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"""', r"\"\"\"")
    return f'"""{escaped} """' if escaped.endswith('"') else f'"""{escaped}"""'


def parameters(cls: Any, function: Callable[..., Any]) -> Iterator[str]:
    """Yield the function's own parameters, with the settings in the place of its `**keywords`."""
    _, *declared, _ = inspect.signature(function).parameters.values()
    own = [
        f"{each.name}: {spell(each.annotation)}" + ("" if each.default is each.empty else f" = {each.default!r}")
        for each in declared
    ]
    own.insert(sum(each.kind is not each.KEYWORD_ONLY for each in declared), "*")
    yield from own
    for name, fields in settings_of(cls).items():
        if name in (each.name for each in declared):
            continue
        # Jedi shows a keyword's annotation, and Pyright its line in the docstring.
        annotation = f"Annotated[{type_of(fields, given=True)}, {described(fields)!r}]"
        yield f"{name}: {annotation} = {default_of([field.default for field in fields])}"
    for name, (off, way_out) in cls.Settings.unsupported.items():
        yield f"{name}: Annotated[Literal[{off!r}], {'Not supported. ' + way_out!r}] = {off!r}"
    if cls in (MultiAgent, PBT):
        yield "**settings_of_the_algorithm: Any"


def method(cls: Any, name: str, summary: str) -> Iterator[str]:
    function = inspect.getattr_static(cls, name)
    if isinstance(function, classmethod):
        decorators, first, result = ["@classmethod"], "cls", "Self"
        function, other_first = function.__func__, "cls: type[_HasOwnSettings]"
    else:
        decorators, first, result, other_first = [], "self", "None", "self: _HasOwnSettings"
    is_open = cls in (MultiAgent, PBT)
    arguments = "".join(f"    {setting}: {described(fields)}\n" for setting, fields in settings_of(cls).items())

    yield from decorators if is_open else ["@overload", *decorators]
    yield f"def {name}("
    yield from (f"    {parameter}," for parameter in (first, *parameters(cls, function)))
    yield f") -> {result}:"
    yield textwrap.indent(docstring(f"{summary}\n\nArgs:\n{arguments}"), "    ")
    if not is_open:
        yield from ["@overload", *decorators]
        yield f"def {name}({other_first}, *args: Any, **settings: Any) -> {result}: ..."


def signature_class(cls: Any) -> str:
    lines = []
    for name, fields in settings_of(cls).items():
        if not any(name in vars(base) for base in cls.__mro__):  # `device`, for one, reads back as a torch.device
            stored = type_of(fields, given=False)
            is_converted = stored != type_of(fields, given=True)  # then Any lets it be assigned as it may be given
            lines += [f"{name}: {either([stored, *['Any'] * is_converted])}", docstring(described(fields))]
    lines += method(cls, "__init__", cls.__doc__.partition("\n\nSettings:")[0])
    if hasattr(cls, "from_function"):
        lines += method(cls, "from_function", inspect.getdoc(cls.from_function))
    body = textwrap.indent("\n".join(lines), "    ")
    return f"class {cls.__name__}Signature({', '.join(map(spell, cls.__bases__))}):\n{body}\n"


def stub() -> str:
    algorithms = [*map(registry.algorithm_class, sorted(registry.BUILT_IN)), MultiAgent]
    classes = [signature_class(cls) for cls in algorithms]
    imports = "".join(f"from {module} import {name}\n" for module, name in sorted(_imports))
    return "\n".join([HEADER, imports, OWN_SETTINGS, *classes])


if __name__ == "__main__":
    STUB.write_text(stub(), encoding="utf-8")
