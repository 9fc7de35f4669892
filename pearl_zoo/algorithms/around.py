"""Classes for the algorithms that wrap another, which the setting `model_class` names."""

import functools
from collections.abc import Callable
from typing import Any


def _combine(outer: Any, learner: Any) -> Any:
    """Return a subclass of both, which has the settings of both."""
    home = {"__module__": outer.__module__}
    settings = type(f"{outer.__name__}{learner.__name__}Settings", (outer.Settings, learner.Settings), home)
    namespace = {"Settings": settings, "algorithm_name": outer.algorithm_name, "__doc__": learner.__doc__, **home}
    return type(outer.__name__, (outer, learner), {**namespace, "combined_from": outer})


combined: Callable[[Any, Any], Any] = functools.cache(_combine)
