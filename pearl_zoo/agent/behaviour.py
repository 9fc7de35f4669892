"""How a learner will act in its next steps, stated so that they can be taken without asking it each time."""

from typing import Any, NamedTuple

import numpy as np

from pearl_zoo.engine import Program

# What a learner does between two steps. One of a user's own must get every step by itself.
_HOOKS = ("explore", "observe", "ready", "scaled_rewards", "exploration_rate", "exploration_schedule")


class Behaviour(NamedTuple):
    """`act(features, masks, noise)` gives what `explore` would: flat actions, and on-policy their log-probabilities."""

    act: Program
    noise: np.ndarray  # the rows of all steps, one step after the other
    is_on_policy: bool = False

    def split(self, result: Any, features: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return the actions and the notes in what `act` gave."""
        return (result[0], {"observations": features, "log_probs": result[1]}) if self.is_on_policy else (result, {})


def has_stock_hooks(learner: Any) -> bool:
    parts = [learner, *(getattr(learner, name, None) for name in ("rollout_buffer", "replay_buffer"))]
    users = [kind for part in parts for kind in type(part).__mro__ if not kind.__module__.startswith("pearl_zoo.")]
    owners = [*users, *(part for part in parts if part is not None)]
    return not any(name in vars(owner) for owner in owners for name in (*_HOOKS, "add"))
