"""Shows an algorithm's settings in `help()`, and in editors that read signatures."""

import inspect
from typing import Any

from pearl_zoo.settings.base import Settings


def describe_settings(cls: Any) -> None:
    fields = cls.Settings.model_fields
    own_first = sorted(fields, key=Settings.model_fields.__contains__)
    lines = [f"    {name} = {_shown(fields[name].default)}: {fields[name].description}" for name in own_first]
    cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), "", "Settings:", *lines])

    _, *declared = inspect.signature(cls.__init__).parameters.values()
    named = [part for part in declared if part.kind is not part.VAR_KEYWORD and part.name not in fields]
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=fields[name].default) for name in own_first
    ]
    cls.__signature__ = inspect.Signature([*named, *keywords])


def _shown(default: Any) -> str:
    return getattr(default, "__name__", repr(default))
