"""Copies of a live agent, in this process or for another. They pass through a model file that stays in memory."""

import contextlib
import copy
import pickle
from dataclasses import dataclass
from typing import Any, Self

import cloudpickle

from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.saving import to_file
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.storage.model_file import ModelFile


@dataclass(frozen=True)
class Snapshot:
    """An agent's file, and the Python objects that a file knows by name only."""

    kind: Any  # the class, which pickle must be able to import
    file: ModelFile
    settings: dict[str, Any]
    function: Any
    recipe: Recipe | None
    trusts_wrappers: bool
    members_settings: list[Any]

    @classmethod
    def of(cls, agent: Learner, settings: dict[str, Any]) -> Self:
        kind, envs = agent.combined_from or type(agent), agent.env_source
        file = copy.deepcopy(to_file(agent, include_replay=True, policy_only=False))
        members = [member.agent.settings for member in agent.team_members]
        return cls(kind, file, settings, envs.task and envs.task.function, envs.recipe, envs.trusts_wrappers, members)

    def fill(self, duplicate: Learner) -> Any:
        """Finish an agent that was loaded from the file."""
        duplicate.env_source.recipe, duplicate.env_source.trusts_wrappers = self.recipe, self.trusts_wrappers
        for member, settings in zip(duplicate.team_members, self.members_settings, strict=True):
            member.agent.settings = settings
        return duplicate


def packed_env(agent: Learner) -> bytes | None:
    """Return the user's own environment for another process, if it can travel. One with an id is rebuilt there."""
    envs = agent.env_source
    if envs.batch is not None and not envs.from_id and envs.task is None:
        with contextlib.suppress(TypeError, pickle.PicklingError, RuntimeError):
            return cloudpickle.dumps(envs.given)
    return None
