"""A role is one policy of a team, together with the agents that it controls."""

import re
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from gymnasium.vector.utils import batch_space, iterate

from pearl_zoo.agent import Agent
from pearl_zoo.envs.batch import joined_masks
from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.models.runner import PolicyRunner
from pearl_zoo.multiagent.layout import AgentGroup, spaces_of
from pearl_zoo.multiagent.scripted import ScriptedPlayer
from pearl_zoo.rollout.rules import RANDOM
from pearl_zoo.spaces.composite import codec_for
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.structure import Spaces, children, same_layout
from pearl_zoo.storage.state import from_bytes

_ID_KEY = "agent_id"


class Role:
    """Reads its agents' rows from the records of a batch of games. A role without a runner follows its script.

    Agent i of the role in game g has the slot `g * len(agents) + i`.
    """

    model: Agent  # the learner or the frozen opponent, if it has a runner

    def __init__(self, group: AgentGroup, reads_masks: bool, with_ids: bool = False) -> None:
        name, agents = self.name, self.agents = group.name, group.agents
        self.observation_space, self.action_space = group.codec.space, group.action_codec.space
        self._group, self.numbers = group, group.numbers
        self.plain = group.codec  # the codec for observations without an agent id
        self._has_ids = with_ids and len(agents) > 1
        if self._has_ids:
            self.observation_space = _with_id(self.plain.space, len(agents), name)
        self.codec = ObservationCodec(self.observation_space)
        self.action_codec = codec_for(self.action_space)
        self.runner: PolicyRunner | None = None
        self.script, self.learns = ScriptedPlayer(RANDOM, group), False
        self._reads_masks = reads_masks and bool(self.action_codec.choices)

    def follow(self, player: Any) -> Self:
        """Let a function or a built-in player act. A function gets the environment's own observations."""
        self.script = ScriptedPlayer(player, self._group)
        if not isinstance(player, str):
            self._has_ids, self.codec, self.observation_space = False, self.plain, self.plain.space
        return self

    def play_with(self, model: Agent, *, learns: bool) -> None:
        if not learns:  # an opponent observes ids if it was trained with them
            self._has_ids = not same_layout(model.observation_space, self.plain.space) and _takes_id(self.plain.space)
            self.observation_space = (
                _with_id(self.plain.space, len(self.agents), self.name) if self._has_ids else self.plain.space
            )
        if not same_layout(model.observation_space, self.observation_space) or model.action_space != self.action_space:
            raise UsageError(
                f"The agent given for {self.name!r} has the spaces {model.observation_space} and "
                f"{model.action_space}, but {self.agents[0]} has {self.observation_space} and {self.action_space}. "
                "Use an agent that was trained with the same spaces."
            )
        self.model, self.runner, self.learns = model, model.policy_runner, learns
        self.codec, self.action_codec = model.observation_codec, model.action_codec
        hidden = [key for key in model.networks.options.critic_only if key != _ID_KEY]
        self.plain = ObservationCodec(self.plain.space, critic_only=hidden) if self._has_ids else self.codec

    def identified(self, packed: np.ndarray, indices: Any) -> np.ndarray:
        """Append the agent ids to packed observations, if the policy expects them."""
        if not self._has_ids:
            return packed
        if self.plain.nested:
            return self.codec.pack_batch({**self.plain.unpack(packed), _ID_KEY: np.asarray(indices)}, len(packed))
        return np.concatenate([packed, np.eye(len(self.agents), dtype=packed.dtype)[indices]], 1)

    def shown(self, observation: Any, agent: Any) -> Any:
        """Append the agent id to an observation, or a batch of observations, that was passed to `predict`."""
        if not self._has_ids:
            return observation
        packed, single = self.plain.parse_for_actor(observation)
        batch = self.codec.unpack(self.identified(packed, [self.agents.index(agent)] * len(packed)))
        return next(iterate(batch_space(self.codec.space), batch)) if single else batch

    @property
    def has_memory(self) -> bool:
        return self.runner is not None and self.runner.has_memory

    def slots(self, flags: np.ndarray) -> np.ndarray:
        """Return the slots of its agents for which a `[games, agents]` array is true."""
        return flags[:, self.numbers].ravel().nonzero()[0]

    def pick(self, values: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """Return these slots' entries of a `[games, agents]` array."""
        return values[:, self.numbers].ravel()[slots]

    def read(self, records: np.ndarray, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the packed observations and the masks of these slots."""
        group, places = self._group, self._places(slots, len(records))
        stored = records[group.observations]
        packed, masks = from_bytes(np.array(stored[places]).reshape(-1, *stored.shape[2:]), group.codec.dtype), None
        if (group.codec.dtype, group.codec.shape) != (self.plain.dtype, self.plain.shape):  # an opponent's may differ
            packed = self.plain.pack_batch(group.codec.unpack(packed), len(packed))
        if self._reads_masks and (has_mask := self.pick(records["has_mask"], slots)).any():
            masks = records[group.masks][places].reshape(len(slots), -1) | ~has_mask[:, None]
        return self.identified(packed, slots % len(self.agents)) if self._has_ids else packed, masks

    def write(self, joint_actions: np.ndarray, slots: np.ndarray, actions: np.ndarray) -> None:
        own = joint_actions[:, self.numbers, : self._group.action_size]
        places = self._places(slots, len(own))
        own[places] = actions.reshape(own.shape if places is ... else (len(slots), -1))

    def _places(self, slots: np.ndarray, n_games: int) -> Any:
        """Return the index of these slots in a `[games, agents]` array."""
        return ... if len(slots) == n_games * len(self.agents) else np.divmod(slots, len(self.agents))

    def predict(
        self, observations: list[Any], masks: list[Any], rng: np.random.Generator, deterministic: bool
    ) -> list[Any]:
        """Return the actions for each agent's observation, or batch of observations, from one forward pass."""
        parsed = [self.codec.parse_for_actor(observation) for observation in observations]
        allowed = [self._masks_for(packed, mask) for (packed, _), mask in zip(parsed, masks, strict=True)]
        rows = np.concatenate([packed for packed, _ in parsed])
        joined = joined_masks(allowed, (len(packed) for packed, _ in parsed))
        if self.runner is None:
            actions = self.script.act(rows, joined, rng, None)
        else:
            actions = self.runner.act(rows, joined, None if deterministic else rng)
        parts = np.split(actions, np.cumsum([len(packed) for packed, _ in parsed])[:-1])
        codec, pairs = self.action_codec, zip(parts, parsed, strict=True)
        return [codec.each(part)[0] if single else codec.batch(part) for part, (_, single) in pairs]

    def _masks_for(self, packed: np.ndarray, given: Any) -> np.ndarray | None:
        if self.runner is not None:
            return self.runner.masks_for(packed, given)
        return None if given is None and not self._reads_masks else self.codec.masks(packed, given, self.action_codec)


def _takes_id(space: Any) -> bool:
    return (isinstance(space, Dict) and _ID_KEY not in space.spaces) or (
        isinstance(space, Box) and len(space.shape) == 1
    )


def _with_id(space: Any, count: int, policy: str) -> Any:
    if not _takes_id(space):
        raise UsageError(
            f"agent_ids needs a Dict or a one-dimensional Box observation space, but {policy!r} observes {space}. "
            "Remove agent_ids."
        )
    if isinstance(space, Dict):
        return Dict([*space.items(), (_ID_KEY, Discrete(count))])
    low, high = (np.append(bound, np.full(count, end, space.dtype)) for bound, end in ((space.low, 0), (space.high, 1)))
    return Box(low, high, dtype=space.dtype)


def assign(spaces: Spaces, policies: Any) -> dict[str, list[Any]]:
    """Return the agents of each policy, as the setting `policies` says."""
    agents = [agent for agent, _ in children(spaces.observation_space)]
    if policies == "shared":
        prefixes = {_prefix(agent) for agent in agents}
        names = dict.fromkeys(agents, prefixes.pop() if len(prefixes) == 1 else "shared")
    elif policies == "independent":
        names = {agent: str(agent) for agent in agents}
    elif policies is None:
        names = _by_prefix(agents, spaces)
    else:
        check_names("policies", policies, [str(agent) for agent in agents], "agent")
        if unmapped := [agent for agent in agents if str(agent) not in policies]:
            raise UsageError(
                f"policies does not assign a policy to {', '.join(map(str, unmapped))}. Name one for every agent."
            )
        names = {agent: policies[str(agent)] for agent in agents}

    groups: dict[str, list[Any]] = {}
    for agent, name in names.items():
        groups.setdefault(name, []).append(agent)
        first = groups[name][0]
        if not _are_alike(first, agent, spaces):
            described = " and ".join(f"{one} has {spaces_of(one, spaces)}" for one in (first, agent))
            raise UsageError(
                f"{first} and {agent} cannot share a policy, because their spaces differ: {described}. Omit "
                '`policies`, or set it to "independent".'
            )
    return groups


def check_names(setting: str, given: Iterable[Any], known: Iterable[Any], kind: str) -> None:
    for name in given:
        if name not in known:
            remedy = suggest(name, known) if all(isinstance(k, str) for k in known) else f"Choose from {list(known)}."
            raise UsageError(f"{setting} names the {kind} {name!r}, which does not exist. {remedy}")


def _by_prefix(agents: list[Any], spaces: Spaces) -> dict[Any, str]:
    """Group agents by name prefix. If their spaces differ, split the group and name each part after its first agent."""
    firsts: dict[str, list[Any]] = {}
    leaders = {}
    for agent in agents:
        kinds = firsts.setdefault(_prefix(agent), [])
        leaders[agent] = next((first for first in kinds if _are_alike(first, agent, spaces)), agent)
        kinds += [agent] if leaders[agent] == agent else []
    return {agent: _prefix(agent) if len(firsts[_prefix(agent)]) == 1 else str(leaders[agent]) for agent in agents}


def _prefix(agent: Any) -> str:
    return re.sub(r"[_\- ]?\d+$", "", str(agent)) or "agent"


def _are_alike(agent: Any, other: Any, spaces: Spaces) -> bool:
    (sees, acts), (other_sees, other_acts) = spaces_of(agent, spaces), spaces_of(other, spaces)
    return same_layout(sees, other_sees) and acts == other_acts
