"""What the algorithms share that train a team as a whole. Each policy acts alone, and the first one trains all."""

from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor, nn

from pearl_zoo.agent.agent import Agent
from pearl_zoo.buffers import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.settings import Schedule, Settings, setting
from pearl_zoo.settings.policy_options import MEMORY_KEYS, OPTIMIZER_KEYS


class JointSettings(Settings):
    policy_defaults: ClassVar[dict[str, Any]] = {"layer_norm": False, **OPTIMIZER_KEYS, **MEMORY_KEYS}

    learning_rate: Schedule = setting(5e-4, "Adam's step size, or a schedule of the progress remaining.")
    buffer_size: int = setting(200_000, "Steps of a game that the replay buffer keeps.", fixed=True, ge=1)
    learning_starts: int = setting(1_000, "Steps of random play before the first gradient step.", ge=0)
    batch_size: int = setting(256, "Steps of a game in a gradient step.", ge=1)
    gamma: float = setting(0.99, "The discount on each step's future.", ge=0, le=1)
    tau: float = setting(0.01, "How far the target networks move in each gradient step.", ge=0, le=1)
    train_freq: int = setting(8, "Steps of the batch of environments between updates.", ge=1)
    gradient_steps: int = setting(1, "Gradient steps in each update.", ge=1)
    n_steps: int = setting(1, "Rewards in a target before it falls back on the critic.", ge=1, le=10_000)
    max_grad_norm: float = setting(10.0, "Longer gradients are scaled down to this norm.", gt=0)
    sequence_length: int = setting(32, "With a memory, the steps that gradients go back through.", ge=1, le=10_000)
    burn_in: int = setting(8, "With a memory, the steps before those that warm it up.", ge=0, le=10_000)


@dataclass(frozen=True)
class PolicyGroup:
    """One policy with its agents. Where a tensor has a row for each agent, those of one game stand together."""

    learner: Agent
    agents: slice  # among all that learn together
    actions: slice  # within a joint action, in which a discrete one is one-hot

    @property
    def size(self) -> int:
        return self.agents.stop - self.agents.start


@dataclass(frozen=True)
class JointBatch:
    """A batch of moments of a game."""

    state: Tensor  # [batch, features]
    is_present: Tensor  # [batch, agents], as 0 or 1
    observations: list[Any]  # for each group, [batch * its agents, features]
    masks: list[Tensor | None]


class JointAgent(Agent, abstract=True):
    """A subclass builds what it takes to act in `setup`, and what it takes to train all groups in `setup_team`."""

    Settings: ClassVar[Any] = JointSettings
    saved_by_team: ClassVar[tuple[str, ...]] = ()  # attributes that `setup_team` makes
    default_log_interval, logs_by_episode = 100, True

    def setup_team(self, groups: list[PolicyGroup], state_size: int) -> nn.Module:
        """Build the optimisers, and return the networks that belong to no group."""
        raise NotImplementedError

    def team_step(
        self,
        now: JointBatch,
        actions: Tensor,
        rewards: Tensor,
        later: JointBatch,
        discounts: Tensor,
        learning_rate: Tensor,
        noise: Tensor,
    ) -> dict[str, Tensor]:
        """Take a gradient step. `rewards` has a column for each agent; `noise` is Gumbel, in the shape of `actions`."""
        raise NotImplementedError

    def observe(self, transitions: Transitions) -> None:
        """The team keeps whole steps instead."""

    def ready(self) -> bool:
        return False

    def iterate(self) -> None:
        name = type(self).__name__
        raise UsageError(f"{name} trains a team. Write MultiAgent({name}, env), with a PettingZoo environment.")
