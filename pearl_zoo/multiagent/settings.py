"""A team's settings: its own, beside those of its algorithm."""

import functools
import os
from typing import Annotated, Any, Self

from pydantic import PlainValidator, model_validator

from pearl_zoo.agent import Agent, registry
from pearl_zoo.errors import UsageError
from pearl_zoo.settings import Settings, setting
from pearl_zoo.storage.values import Custom

# They describe the environment or the run, which only the team has.
_TEAM_ONLY = (
    *("n_envs", "n_workers", "backend", "env_kwargs", "env_wrapper", "frame_stack", "max_episode_steps"),
    *("tensorboard_log", "verbose", "seed"),
)
# Every learner has these, and they must agree.
_SHARED = ("action_masking", "episodes_per_member", "fitness_steps", "common_seeds", "alive_bonus")


def learner_class(algorithm: Any) -> Any:
    found = registry.algorithm_class(algorithm) if isinstance(algorithm, str) else algorithm
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise UsageError(f"MultiAgent's first argument is an algorithm, such as PPO, not {algorithm!r:.80}.")
    if not found.learns_in_teams:
        raise UsageError(f"{found.__name__} cannot learn in a team. docs/multi-agent.md lists those that can.")
    return found


def _policies(value: Any) -> Any:
    if isinstance(value, dict) and all(isinstance(name, str) and name for name in value.values()):
        return {str(agent): name for agent, name in value.items()}
    if value not in (None, "shared", "independent"):
        raise ValueError('it should be "shared", "independent", or {agent: name of its policy}')
    return value


def _opponents(value: Any) -> dict[str, Any] | None:
    kinds = str | os.PathLike | Agent | Custom
    if value is not None and not (isinstance(value, dict) and all(isinstance(v, kinds) for v in value.values())):
        raise ValueError('it should map the name of a policy to "random", to a trained agent or to its file')
    return value and {str(policy): opponent for policy, opponent in value.items()}


def _per_policy(value: Any) -> dict[str, dict[str, Any]] | None:
    if value is not None and not (isinstance(value, dict) and all(isinstance(own, dict) for own in value.values())):
        raise ValueError("it should map the name of a policy to a dict of settings")
    return value and {str(policy): _with_algorithm_name(own) for policy, own in value.items()}


def _with_algorithm_name(own: dict[str, Any]) -> dict[str, Any]:
    """A class that its name stands for is stored as that name."""
    name = getattr(own.get("algorithm"), "algorithm_name", None)
    is_known = name in registry.algorithm_names() and registry.algorithm_class(name) is own["algorithm"]
    return {**own, "algorithm": name} if is_known else own


class TeamSettings(Settings):
    policies: Annotated[Any, PlainValidator(_policies)] = setting(
        None,
        '"shared", "independent" or {agent: policy}. None shares among agents of one name prefix and equal spaces.',
        fixed=True,
    )
    per_policy: Annotated[Any, PlainValidator(_per_policy)] = setting(
        None, 'Settings of single policies, with "algorithm" and "policy" among them.', fixed=True
    )
    opponents: Annotated[Any, PlainValidator(_opponents)] = setting(
        None, 'Policies that do not learn: "random", or a trained agent or its file, which stays frozen.', fixed=True
    )
    centralized_critic: bool = setting(False, "The critic of PPO or A2C sees the whole state (MAPPO).", fixed=True)
    agent_ids: bool = setting(False, "Agents that share a policy also observe which of them they are.", fixed=True)
    self_play: bool = setting(False, "One policy plays itself, and is scored against random opponents.", fixed=True)
    pool_size: int = setting(8, "Earlier policies that self-play keeps as opponents.", fixed=True, ge=0, le=1000)
    pool_share: float = setting(0.5, "The fraction of self-play's games against an earlier policy.", ge=0, le=1)
    pool_interval: int = setting(20_000, "Steps between two additions to that pool.", ge=1)

    @model_validator(mode="after")
    def _check_team(self) -> Self:
        for policy, own in (self.per_policy or {}).items():
            for name in own.keys() & {*_TEAM_ONLY, *_SHARED}:
                raise ValueError(f"{name} belongs to the whole team. Move it out of per_policy[{policy!r}]")
        return self

    def of_learner(self, policy: str, algorithm: type[Agent]) -> tuple[type[Agent], dict[str, Any]]:
        """Return a policy's algorithm and keywords.

        Another algorithm than the team's inherits only what means the same everywhere: `n_steps`, for one, does not.
        """
        own = dict((self.per_policy or {}).get(policy, {}))
        kind = learner_class(own.pop("algorithm", algorithm))
        names = {*kind.Settings.model_fields} - {*_TEAM_ONLY}
        if kind is not algorithm:
            names &= {*Settings.model_fields, *_SHARED, "gamma"} - {"policy_kwargs"}
        return kind, {**{name: value for name, value in self if name in names}, **own}


@functools.cache
def team_settings(algorithm: Any) -> type[TeamSettings]:
    return type(f"Team{algorithm.__name__}Settings", (TeamSettings, algorithm.Settings), {"__module__": __name__})
