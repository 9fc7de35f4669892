"""The system and the package versions that a measurement depends on."""

import platform
from collections.abc import Iterable
from importlib import metadata

from pearl_zoo.utils.threads import usable_cores
from pearl_zoo.utils.version import VERSION

_PACKAGES = ("torch", "numpy", "gymnasium", "stable-baselines3", "sb3-contrib", "sbx-rl", "jax", "evotorch", "envpool")


def describe_machine() -> dict[str, str]:
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": str(usable_cores()),
        "python": platform.python_version(),
        "pearl-zoo": VERSION,  # the metadata of an editable install keeps the version that it was installed with
        **versions(_PACKAGES),
    }


def versions(packages: Iterable[str]) -> dict[str, str]:
    """Return the version of each of the given packages that is installed."""
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in packages}
    return {name: package.version for name, package in found.items() if package}
