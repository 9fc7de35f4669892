"""Tells the user when an environment follows the API that Gym had before version 0.26."""

import re

from pearl_zoo.errors import EnvError

_SIGNS = re.compile(
    r"reset\(\) got an unexpected keyword argument '(seed|options)'|expected 5, got 4|must inherit from the gymnasium"
)
_RESET_SIGNS = re.compile(r"values to unpack \(expected 2|cannot unpack non-iterable")


def old_api_error(name: str, sign: object) -> EnvError:
    return EnvError(
        f"{name} seems to follow the old Gym API: {sign}. Port it to Gymnasium: subclass gymnasium.Env, use "
        "gymnasium.spaces, let reset(self, *, seed=None, options=None) return (observation, info), and let step "
        "return (observation, reward, terminated, truncated, info)."
    )


def explain_old_api(name: str, error: Exception, *, in_reset: bool = False) -> None:
    """Raise our message if `error` is what an old environment causes in its wrappers, or in us."""
    if _SIGNS.search(str(error)) or (in_reset and _RESET_SIGNS.search(str(error))):
        raise old_api_error(name, error) from error
