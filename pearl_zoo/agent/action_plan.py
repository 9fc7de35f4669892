"""How a learner will act in its next steps, stated so that they can be taken without asking it each time."""

from typing import Any, NamedTuple

import numpy as np

from pearl_zoo.engine import Program


class ActionPlan(NamedTuple):
    """`act(features, masks, noise)` gives what `explore` would: flat actions, and on-policy their log-probabilities."""

    act: Program
    noise: np.ndarray  # the rows of all steps, one step after the other
    with_log_probs: bool = False

    def split(self, result: Any, features: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return the actions and the notes in what `act` gave."""
        return (result[0], {"observations": features, "log_probs": result[1]}) if self.with_log_probs else (result, {})
