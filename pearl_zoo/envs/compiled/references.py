"""What a simulator's code refers to. Unlike a trial run, this covers the branches that are taken rarely or later."""

import inspect
import random
from collections.abc import Iterator
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random, torch.Generator)
_SOURCES = (random, np.random, torch.rand, torch.rand_like, torch.randn, torch.randn_like, torch.randint)


class References:
    """The names and objects that a method can reach, through the functions of the simulator's own packages."""

    def __init__(self, simulator: object, method: str) -> None:
        self.names: set[str] = set()
        self._packages = {_package(base) for base in type(simulator).__mro__} - {"builtins", "torch", "gymnasium"}
        self._objects: dict[int, object] = {}
        self._reach(attributes_of(simulator)[method], set(), simulator, set())

    @property
    def has_random_source(self) -> bool:
        objects = self._objects.values()
        owners = (value.__self__ for value in objects if isinstance(value, MethodType | BuiltinMethodType))
        is_generator = any(isinstance(value, _GENERATORS) for value in (*objects, *owners))
        return is_generator or any(id(source) in self._objects for source in _SOURCES)

    def _reach(self, value: Any, names: set[str], owner: object, seen: set[int]) -> None:
        """`value` is an attribute of `owner`. A function with these `names` uses it, and has `seen` other objects."""
        if isinstance(value, property | staticmethod | classmethod):
            value = value.fget if isinstance(value, property) else value.__func__
        is_function = isinstance(value, FunctionType)
        if id(value) in (self._objects if is_function else seen):
            return
        self._objects[id(value)] = value
        seen.add(id(value))
        if is_function:
            self._follow(inspect.unwrap(value), owner)
        elif isinstance(value, ModuleType) or _package(value) in self._packages:
            attributes = attributes_of(value)
            for name in (names | {"__call__", "forward"}) & attributes.keys():
                # A base class's method, as in `super().transition`, still runs on the same object.
                self._reach(attributes[name], names, owner if isinstance(value, type) else value, seen)

    def _follow(self, function: FunctionType, owner: object) -> None:
        if _package(function) not in self._packages or not isinstance(function, FunctionType):
            return
        names = set(names_in(function.__code__))
        self.names |= names
        used = [owner, *(function.__globals__.get(name) for name in names)]
        used += inspect.getclosurevars(function).nonlocals.values()
        used += type(owner).__mro__ if "super" in names else ()
        seen: set[int] = set()
        for value in used:
            self._reach(value, names, owner, seen)


def attributes_of(value: object) -> dict[str, Any]:
    """Return an object's own attributes and those of its classes, without running a property."""
    owners = value.__mro__[::-1] if isinstance(value, type) else (*type(value).__mro__[::-1], value)
    attributes = {name: part for owner in owners for name, part in getattr(owner, "__dict__", {}).items()}
    return attributes | dict(value.named_children()) if isinstance(value, torch.nn.Module) else attributes


def names_in(code: CodeType) -> list[str]:
    return [name for part in nested_code(code) for name in part.co_names]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield a function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _package(value: object) -> str:
    defined = value if isinstance(value, type | FunctionType) else type(value)
    return (defined.__module__ or "").partition(".")[0]
