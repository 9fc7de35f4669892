"""Copies an agent, within this process or for another one, through a model file that is kept in memory."""

import contextlib
import pickle
from typing import Any

import cloudpickle

from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.saving import checkpoint


class Snapshot:
    """An agent's model file, together with the functions and classes of which a file stores only the names."""

    def __init__(self, agent: Learner) -> None:
        kind: Any = agent.combined_from or type(agent)  # which pickle must be able to import
        self._kind, self._loader = kind, kind._loader  # noqa: SLF001
        self._file = checkpoint(agent)
        self._settings = self._loader.own_objects(agent)
        self._members_settings = [member.agent.settings for member in agent.team_members]
        envs = agent.env_source
        self._function = envs.task and envs.task.function
        self._recipe, self._trusts_wrappers = envs.recipe, envs.trusts_wrappers

    def restore(self) -> Any:
        loader = self._loader(self._file, self._settings, {"function": self._function})
        agent = loader.load(self._kind._blank)  # noqa: SLF001
        agent.env_source.recipe, agent.env_source.trusts_wrappers = self._recipe, self._trusts_wrappers
        for member, settings in zip(agent.team_members, self._members_settings, strict=True):
            member.agent.settings = settings
        return agent

    @staticmethod
    def unpickle(snapshot: bytes, env: bytes | None) -> Any:
        agent = cloudpickle.loads(snapshot).restore()
        if env is not None:
            agent.set_env(cloudpickle.loads(env), force_reset=bool(agent.team_members))
        return agent


def packed_env(agent: Learner) -> bytes | None:
    """Pickle the user's environment for another process, or return None if it has an id or cannot be pickled."""
    envs = agent.env_source
    if envs.batch is not None and not envs.from_id and envs.task is None:
        with contextlib.suppress(TypeError, pickle.PicklingError, RuntimeError):
            return cloudpickle.dumps(envs.given)
    return None
