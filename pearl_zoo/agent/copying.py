"""Copies of a live agent, in this process or for another. They pass through a model file that stays in memory."""

import contextlib
import copy
import pickle
from dataclasses import dataclass
from typing import Any, Self

import cloudpickle

from pearl_zoo.agent import registry
from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.saving import to_file
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.storage.model_file import ModelFile


@dataclass(frozen=True)
class Snapshot:
    """An agent's file, and the Python objects that a file knows by name only."""

    kind: Any
    file: ModelFile
    settings: dict[str, Any]
    function: Any
    recipe: Recipe | None
    trusts_wrappers: bool
    members_settings: list[Any]

    @classmethod
    def of(cls, agent: Learner, settings: dict[str, Any]) -> Self:
        kind, envs = type(agent), agent.env_source
        if kind.__module__.startswith("pearl_zoo.") and "model_class" in kind.Settings.model_fields:
            kind = registry.algorithm_class(kind.algorithm_name)  # this one was made on demand, and has no path
        file = copy.deepcopy(to_file(agent, include_replay=True, policy_only=False))
        members = [member.agent.settings for member in agent.team_members]
        return cls(kind, file, settings, envs.task and envs.task.function, envs.recipe, envs.trusts_wrappers, members)

    def fill(self, twin: Learner) -> Any:
        """Finish an agent that was loaded from the file."""
        twin.env_source.recipe, twin.env_source.trusts_wrappers = self.recipe, self.trusts_wrappers
        for member, settings in zip(twin.team_members, self.members_settings, strict=True):
            member.agent.settings = settings
        return twin


def packed_env(agent: Learner) -> bytes | None:
    """Return the user's own environment for another process, if it can travel. One with an id is rebuilt there."""
    envs = agent.env_source
    if envs.batch is not None and not envs.from_id and envs.task is None:
        with contextlib.suppress(TypeError, pickle.PicklingError, RuntimeError):
            return cloudpickle.dumps(envs.given)
    return None
