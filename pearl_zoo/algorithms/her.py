"""Hindsight experience replay (Andrychowicz et al., 2017, arXiv:1707.01495) for off-policy algorithms.

The method is `pearl_zoo.buffers.HerReplayBuffer`. This class is the chosen algorithm with that buffer in place.
"""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, PlainValidator

from pearl_zoo._signatures import HERSignature
from pearl_zoo.agent import Agent, registry
from pearl_zoo.algorithms.around import combined
from pearl_zoo.algorithms.dqn import DQN
from pearl_zoo.buffers import HerReplayBuffer, ReplayBuffer
from pearl_zoo.errors import UsageError
from pearl_zoo.settings import Settings, setting

_LEARNERS = ("dqn", "sac", "td3", "ddpg", "tqc", "crossq", "qrdqn")


def _learner(value: Any) -> type[Agent]:
    name = str(getattr(value, "__name__", value)).lower()
    if name not in _LEARNERS:
        raise UsageError(f"model_class must be DQN, SAC, TD3, DDPG, TQC, CrossQ or QRDQN, not {value!r:.80}.")
    return registry.algorithm_class(name)


class HERSettings(Settings):
    model_class: Annotated[Any, PlainValidator(_learner)] = setting(
        DQN, "An off-policy algorithm, such as SAC or TQC. All of its settings apply too.", fixed=True
    )
    n_sampled_goal: int = setting(4, "Transitions with a new goal for each with the real one.", fixed=True, ge=0)
    goal_selection_strategy: Annotated[
        Literal["future", "final", "episode"], BeforeValidator(lambda way: str(getattr(way, "name", way)).lower())
    ] = setting("future", "New goals are reached later in the episode, at its end, or anywhere in it.", fixed=True)
    copy_info_dict: bool = setting(False, "Keep each step's info for compute_reward.", fixed=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        if cls is HERSettings:
            return combined(HER, _learner(values.get("model_class", DQN))).Settings.parse(values)
        return super().parse(values)

    def buffer_recipe(self: Any) -> tuple[type[ReplayBuffer], dict[str, Any]]:
        kind = self.replay_buffer_class or HerReplayBuffer
        if not issubclass(kind, HerReplayBuffer):
            raise UsageError("With HER, replay_buffer_class must be HerReplayBuffer or a subclass of it")
        options = {
            name: getattr(self, name) for name in ("n_sampled_goal", "goal_selection_strategy", "copy_info_dict")
        }
        return kind, {**options, **super().buffer_recipe()[1]}  # type: ignore[misc]


class HER(HERSignature, Agent):
    """Learns from sparse rewards by replaying episodes as if what they reached had been the goal.

    `HER(policy, env, model_class=SAC)` is a SAC, and the same as `SAC(..., replay_buffer_class=HerReplayBuffer)`.
    """

    Settings: ClassVar[Any] = HERSettings
    learns_in_teams = False

    def __new__(cls, *args: Any, settings: Settings | None = None, **keywords: Any) -> Self:
        chosen = keywords.get("model_class", getattr(settings, "model_class", DQN))
        return super().__new__(combined(HER, _learner(chosen)) if cls is HER else cls)
