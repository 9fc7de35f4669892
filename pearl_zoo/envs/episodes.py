"""A finished episode, and the limit on the length of one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pearl_zoo.errors import warn

LONG_EPISODE, ENDLESS_EPISODE = 10_000, 100_000
_REMEDY = "Set a time limit with max_episode_steps (on the command line, --hyperparams max_episode_steps:1000)."


@dataclass(slots=True)
class Episode:
    reward: float
    length: int  # in the agent's steps
    success: bool | None = None
    agent_returns: Sequence[float] = ()  # in a game, with NaN for an agent that took no part
    monitored_length: int | None = None  # it includes the steps that wrappers take, as after a lost life
    result: tuple[str, float] | None = None  # a fixed opponent's name, and 1, 1/2 or 0 for a win, draw or loss
    cost: float | None = None  # the sum of its costs, if they were counted

    @property
    def reported_length(self) -> int:
        """The length that users see, which is a monitor's if there is one."""
        return self.monitored_length or self.length


@dataclass(frozen=True)
class EpisodeLimit:
    """`steps` is the user's time limit. If there is no time limit at all, episodes are truncated at `patience`."""

    steps: int | None = None
    patience: int = ENDLESS_EPISODE

    def is_reached(self, length: int, name: str, has_time_limit: Callable[[], bool] = lambda: False) -> bool:
        if self.steps is not None:
            return length >= self.steps
        if length not in (LONG_EPISODE, self.patience) or has_time_limit():
            return False
        fate = "is truncated there" if length == self.patience else f"will be truncated at {self.patience:,}"
        message = f"An episode of {name}, which has no time limit, has reached {length:,} steps and {fate}."
        warn(f"{message} {_REMEDY}")
        return length == self.patience
