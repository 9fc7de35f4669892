"""Puts a learner's values into its team's log."""

from collections.abc import Collection
from typing import Any

from pearl_zoo.agent.run_state import RunState


class PolicyLogger:
    """With several learners each value is logged as `<key>/<policy>`, and their mean as `<key>`."""

    def __init__(self, team: RunState, policy: str, learners: Collection[str]) -> None:
        self._team, self._policy, self._learners = team, policy, learners

    def record(self, key: str, value: Any, exclude: Any = None) -> None:
        logger = self._team.logger
        if len(self._learners) == 1:
            return logger.record(key, value, exclude)
        logger.record(f"{key}/{self._policy}", value, exclude)
        logged = logger.name_to_value
        latest = [logged[name] for policy in self._learners if (name := f"{key}/{policy}") in logged]
        return logger.record(key, sum(latest) / len(latest), exclude) if isinstance(value, float) else None

    def record_mean(self, key: str, value: float) -> None:
        for name in (key,) if len(self._learners) == 1 else (key, f"{key}/{self._policy}"):
            self._team.logger.record_mean(name, value)

    def info(self, *words: object) -> None:
        self._team.logger.info(f"[{self._policy}]", *words)
