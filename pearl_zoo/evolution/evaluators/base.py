"""What an evaluator is."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from pearl_zoo.agent.callback_runner import CallbackRunner
from pearl_zoo.agent.run_state import RunState
from pearl_zoo.envs.transitions import Transitions
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.rollout.source import EnvSource

Keep = Callable[[Transitions], None] | None


class Evaluator(ABC):
    """Scores members. It counts the steps that this takes, and shows them to the callbacks."""

    def __init__(self, run: RunState, envs: EnvSource, callbacks: CallbackRunner) -> None:
        self._run, self._envs, self._callbacks = run, envs, callbacks

    @abstractmethod
    def evaluate(self, members: np.ndarray, seeded: SeededMembers | None, keep: Keep) -> np.ndarray:
        """Return each row's raw score. `seeded` makes the same members, and `keep` gets every transition."""
