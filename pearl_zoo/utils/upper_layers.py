"""The only imports that go up the layers. They are made by name, and on first use.

`Agent.load` must find the class that a file names, `Agent.push_to_hub` runs the publisher, and the core calls one
extension.
"""

import functools
import pkgutil
from collections.abc import Callable
from typing import Any


def built_in_algorithm(module: str, name: str) -> type[Any]:
    return pkgutil.resolve_name(f"pearl_zoo.algorithms.{module}:{name}")


def team_class() -> type[Any]:
    return pkgutil.resolve_name("pearl_zoo.multiagent.team:MultiAgent")


def publisher() -> Callable[..., str]:
    return pkgutil.resolve_name("pearl_zoo.experiments.publish.push:publish")


@functools.cache
def extension() -> Any:
    """Return the implementation of `pearl_zoo.agent.extension.Extension`."""
    return pkgutil.resolve_name("pearl_zoo.sb3.extension:SB3Extension")()
