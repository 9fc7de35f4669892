"""Which class of SB3 or of sb3-contrib corresponds to each of our algorithms."""

from dataclasses import dataclass
from typing import Literal

from pearl_zoo.algorithms.a2c import A2C
from pearl_zoo.algorithms.ars import ARS
from pearl_zoo.algorithms.crossq import CrossQ
from pearl_zoo.algorithms.ddpg import DDPG
from pearl_zoo.algorithms.dqn import DQN
from pearl_zoo.algorithms.ppo import PPO
from pearl_zoo.algorithms.ppo_lstm import RecurrentPPO
from pearl_zoo.algorithms.ppo_mask import MaskablePPO
from pearl_zoo.algorithms.qrdqn import QRDQN
from pearl_zoo.algorithms.sac import SAC
from pearl_zoo.algorithms.td3 import TD3
from pearl_zoo.algorithms.tqc import TQC
from pearl_zoo.algorithms.trpo import TRPO
from pearl_zoo.sb3.names import Family


@dataclass(frozen=True)
class Counterpart:
    package: Literal["stable_baselines3", "sb3_contrib"]
    name: str
    family: Family
    policy_base: str | None = None  # the policy class whose subclasses we can train


_COUNTERPARTS: dict[type, Counterpart] = {
    PPO: Counterpart("stable_baselines3", "PPO", "ppo", "ActorCriticPolicy"),
    A2C: Counterpart("stable_baselines3", "A2C", "a2c", "ActorCriticPolicy"),
    DQN: Counterpart("stable_baselines3", "DQN", "dqn", "DQNPolicy"),
    SAC: Counterpart("stable_baselines3", "SAC", "sac", "SACPolicy"),
    TD3: Counterpart("stable_baselines3", "TD3", "td3", "TD3Policy"),
    DDPG: Counterpart("stable_baselines3", "DDPG", "td3", "TD3Policy"),
    MaskablePPO: Counterpart("sb3_contrib", "MaskablePPO", "ppo", "MaskableActorCriticPolicy"),
    RecurrentPPO: Counterpart("sb3_contrib", "RecurrentPPO", "ppo"),
    TRPO: Counterpart("sb3_contrib", "TRPO", "trpo"),
    QRDQN: Counterpart("sb3_contrib", "QRDQN", "qrdqn"),
    TQC: Counterpart("sb3_contrib", "TQC", "sac"),
    CrossQ: Counterpart("sb3_contrib", "CrossQ", "sac"),
    ARS: Counterpart("sb3_contrib", "ARS", "ars"),
}


def counterpart_of(kind: type) -> Counterpart | None:
    """Return the counterpart of a class of agents, which a subclass inherits."""
    return next(filter(None, map(_COUNTERPARTS.get, kind.__mro__)), None)


def family_of(agent: object) -> Family | None:
    counterpart = counterpart_of(type(agent))
    return None if counterpart is None else counterpart.family
