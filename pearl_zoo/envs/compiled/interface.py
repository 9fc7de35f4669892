"""What a user subclasses to write a simulator."""

from typing import Any

from gymnasium import Space
from torch import Tensor

from pearl_zoo.envs.compiled.ids import Factory


class TensorEnv:
    """A simulator as three functions of tensors, whose first axis runs over `n` independent copies.

    They must not draw random numbers or keep anything: `noise` holds `noise_size` uniform numbers in [0, 1) for each
    copy, and the state is handed to them. To make it a game for a team, name its `agents`: the spaces are then those
    of one agent, and observations, actions and rewards get a second axis, over the agents.
    """

    observation_space: Space
    action_space: Space
    max_episode_steps: int | None = None
    noise_size: int = 0
    agents: tuple[str, ...] = ()

    def initial(self, noise: Tensor) -> Tensor:
        """Return the first state of an episode, as `[n, k]`."""
        raise NotImplementedError

    def transition(self, state: Tensor, action: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the next state, the reward `[n]` and whether the episode has terminated `[n]`.

        A Discrete action is int64 `[n]`, and a Box action float32 `[n, size]`, within its bounds.
        """
        raise NotImplementedError

    def observe(self, state: Tensor) -> Tensor:
        """Return what the agent sees of a state. By default, that is all of it."""
        return state

    @classmethod
    def register(cls, env_id: str, **kwargs: Any) -> None:
        """Give it an id, for our agents, the command line and `gymnasium.make`. Keywords go to the constructor."""
        Factory(cls).register(env_id, cls.max_episode_steps, kwargs, is_team=bool(cls.agents))
