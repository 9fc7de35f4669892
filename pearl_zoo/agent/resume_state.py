"""The file that an agent was loaded from, and what that file lacked."""

import warnings
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.storage.values import find_custom, from_data


class Member(NamedTuple):
    """One policy of a team."""

    name: str
    agent: Any
    learns: bool


@dataclass
class ResumeState:
    """The file that an agent came from, and what that file lacked for training to continue."""

    source: str = ""
    source_timesteps: int = -1
    versions: dict[str, str] = field(default_factory=dict)
    is_policy_only: bool = False
    missing: dict[str, Any] = field(default_factory=dict)  # settings known by name only, as they were stored
    unused_state: dict[str, Any] = field(default_factory=dict)  # tiers that need those settings

    def check_trainable(self) -> None:
        if self.missing:
            names = ", ".join(f"{name} ({find_custom(from_data(data)).name})" for name, data in self.missing.items())  # type: ignore[union-attr]
            raise UsageError(
                f"The model file knows this by name only: {names}. To continue learning, supply it again with "
                f"load(path, custom_objects={{{next(iter(self.missing))!r}: ...}})."
            )
        if self.is_policy_only:
            self.is_policy_only = False
            message = (
                "The model file held the acting policy alone, so critics, optimisers and search state start afresh."
            )
            warnings.warn(message, PearlWarning, stacklevel=4)
