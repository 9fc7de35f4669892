"""How a learner will act in its next steps, stated so that they can be taken without asking it each time."""

from typing import NamedTuple

import numpy as np

from pearl_zoo.engine import Program


class ActionPlan(NamedTuple):
    """`act(features, masks, noise)` gives the flat actions that `explore` would, and maybe their log-probabilities."""

    act: Program
    noise: np.ndarray  # the rows of all steps, one step after the other
    with_log_probs: bool = False
