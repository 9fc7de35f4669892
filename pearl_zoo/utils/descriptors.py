"""Attributes that live in another object."""

import contextlib
import functools
from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

Method = TypeVar("Method", bound=Callable[..., Any])


def forwarded(path: str) -> Any:
    """Return a property that reads and writes the attribute at a dotted path from its object."""
    owner, _, name = path.rpartition(".")
    find_owner = attrgetter(owner)
    return property(attrgetter(path), lambda self, value: setattr(find_owner(self), name, value), doc="")


class Viewed:
    """Takes the attributes that it lacks from a view of itself, which has SB3's names. `compat.attach` sets `link`."""

    link: Any

    def view(self) -> Any:
        link = vars(self).get("link")
        return None if link is None else link(self)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("__") and name != "link":
            with contextlib.suppress(AttributeError):
                return getattr(self.view(), name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


def or_as_in_sb3(is_sb3s: Callable[..., bool]) -> Callable[[Method], Method]:
    """Hand a call of this method to the object's view, if its arguments are those of SB3's method of that name."""

    def decorate(method: Any) -> Any:
        @functools.wraps(method)
        def dispatch(self: Viewed, *args: Any, **keywords: Any) -> Any:
            if is_sb3s(*args, **keywords) and (view := self.view()) is not None:
                return getattr(view, method.__name__)(*args, **keywords)
            return method(self, *args, **keywords)

        return dispatch

    return decorate


class ViewedArray:
    """An array of the view's that may be assigned to, as `buffer.advantages += bonus` does."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return vars(instance)[self._name] if self._name in vars(instance) else getattr(instance.view(), self._name)

    def __set__(self, instance: Any, value: Any) -> None:
        shown = None if self._name in vars(instance) else getattr(instance, self._name, None)
        if shown is not None and shown.shape == getattr(value, "shape", None):
            shown[...] = value
        else:  # an attribute of a subclass's own
            vars(instance)[self._name] = value
