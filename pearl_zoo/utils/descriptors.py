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
