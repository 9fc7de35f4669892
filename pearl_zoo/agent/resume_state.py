"""The file that an agent was loaded from, and what that file lacked."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pearl_zoo.errors import UsageError, warn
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
    missing: dict[str, Any] = field(default_factory=dict)  # settings whose function or class must be supplied again
    unused_state: dict[str, Any] = field(default_factory=dict)  # the parts of the file that need those settings

    def check_trainable(self) -> None:
        if self.missing:
            names = ", ".join(f"{name} ({find_custom(from_data(data)).name})" for name, data in self.missing.items())  # type: ignore[union-attr]
            raise UsageError(
                f"The model file stores only the name of the function or class in these settings: {names}. To "
                "continue learning, supply each again with load(path, "
                f"custom_objects={{{next(iter(self.missing))!r}: ...}})."
            )
        if self.is_policy_only:
            self.is_policy_only = False
            warn(
                "The model file holds only the policy, so the critics, optimisers and search state are initialised "
                "from scratch."
            )
