"""Settings that a family of algorithms has in common."""

import contextlib
import inspect
import math
from collections.abc import Callable
from enum import Enum
from numbers import Real
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import FiniteFloat, PlainValidator, field_validator, model_validator
from torch import Tensor

from pearl_zoo.agent.extra_loss import parse_extra_loss
from pearl_zoo.buffers import HerReplayBuffer, ReplayBuffer
from pearl_zoo.settings import Schedule, Settings, part, setting
from pearl_zoo.settings.policy_options import MEMORY_KEYS, OPTIMIZER_KEYS
from pearl_zoo.settings.schedules import parse_schedule
from pearl_zoo.signals import continuous_q_loss, deterministic_loss, soft_loss
from pearl_zoo.signals.curiosity import CURIOSITY
from pearl_zoo.signals.explorers import parse_explorer


class GradientSettings(Settings):
    extra_loss: Annotated[Any, PlainValidator(parse_extra_loss)] = setting(
        None, "(policy, batch) -> a term that is added to the loss.", fixed=True
    )


class CuriositySettings(Settings):
    curiosity: Annotated[Any, CURIOSITY] = setting(
        None, 'A bonus for novelty: "icm", "rnd", "e3b", or a module.', fixed=True
    )
    curiosity_coef: Schedule = setting(0.01, "The typical size of that bonus in each step; may be a schedule.")


def _buffer_class(kind: Any) -> Any:
    known = {
        "ReplayBuffer": ReplayBuffer,
        "DictReplayBuffer": ReplayBuffer,
        "HerReplayBuffer": HerReplayBuffer,
    }
    if isinstance(kind, type) and kind.__module__.startswith("stable_baselines3."):
        kind = kind.__name__
    if isinstance(kind, str) and kind.rpartition(".")[2] in known:
        return known[kind.rpartition(".")[2]]
    if kind is not None and not (isinstance(kind, type) and issubclass(kind, ReplayBuffer)):
        raise ValueError("it should be HerReplayBuffer, or your own subclass of pearl_zoo.buffers.ReplayBuffer")
    return kind


def _train_freq(value: Any) -> int | tuple[int, str]:
    count, unit = value if isinstance(value, list | tuple) and len(value) == 2 else (value, None)
    unit = getattr(unit, "value", unit)  # SB3 has an enum
    if not isinstance(count, Real) or count % 1 or not float(count) >= 1 or unit not in (None, "step", "episode"):
        raise ValueError('it should be a whole number of steps, or a pair such as (5, "step") or (1, "episode")')
    whole = int(float(count))
    return whole if unit is None else (whole, unit)


TrainFreq = Annotated[int | tuple[int, str], PlainValidator(_train_freq)]
Explorer = Annotated[Any, PlainValidator(parse_explorer)]


class ReplaySettings(GradientSettings):
    """Of every algorithm that learns from a replay buffer. The defaults are those of SB3's TD3."""

    learning_rate: Schedule = setting(1e-3, "Adam's step size, or a schedule of the progress remaining.")
    buffer_size: int = setting(1_000_000, "Transitions that the replay buffer keeps.", fixed=True, ge=1)
    learning_starts: int = setting(100, "Transitions collected before the first gradient step.", ge=0)
    batch_size: int = setting(256, "Transitions in a gradient step.", ge=1)
    tau: float = setting(0.005, "How far a target network moves to its source in one update.", ge=0, le=1)
    gamma: float = setting(0.99, "The discount on each step's future.", ge=0, le=1)
    gradient_steps: int = setting(1, "Gradient steps in each update; -1 takes one for each new transition.", ge=-1)
    n_steps: int = setting(1, "Rewards in a target before it falls back on the critic.", ge=1, le=10_000)
    replay_buffer_class: Annotated[Any, PlainValidator(_buffer_class)] = setting(
        None, "HerReplayBuffer, or your own subclass of ReplayBuffer.", fixed=True
    )
    replay_buffer_kwargs: dict[str, Any] | None = setting(None, "Keywords for that class.", fixed=True)
    optimize_memory_usage: bool = setting(False, "No effect: each observation is always stored once.", fixed=True)

    def buffer_recipe(self) -> tuple[type[ReplayBuffer], dict[str, Any]]:
        options = dict(self.replay_buffer_kwargs or {})
        options.pop("handle_timeout_termination", None)  # the feed sees to that, for every class
        return self.replay_buffer_class or ReplayBuffer, options

    @field_validator("replay_buffer_kwargs")
    @classmethod
    def _name_enums(cls, options: dict[str, Any] | None) -> dict[str, Any] | None:
        """SB3's GoalSelectionStrategy is stored by its name."""
        return options and {key: v.name.lower() if isinstance(v, Enum) else v for key, v in options.items()}

    @model_validator(mode="after")
    def _check_buffer(self) -> Self:
        kind, options = self.buffer_recipe()
        try:
            inspect.signature(kind).bind(0, None, None, **options)
        except TypeError as error:
            raise ValueError(f"replay_buffer_kwargs={options} does not fit {kind.__name__}: {error}") from None
        if issubclass(kind, HerReplayBuffer) and self.n_steps > 1:
            raise ValueError("n_steps must be 1 with HER, as a new goal changes the later rewards too")
        return self


class OffPolicySettings(CuriositySettings, ReplaySettings):
    train_freq: TrainFreq = setting(1, 'Steps of the batch of environments between updates, or (n, "episode").')
    normalize_rewards: bool = setting(False, "Scale rewards by the spread of the discounted return.", fixed=True)
    explorer: Explorer = setting(None, "(agent, actions, masks, slots) -> the actions to try.", fixed=True)
    sequence_length: int = setting(32, "With a memory, the steps that gradients go back through.", ge=1, le=10_000)
    burn_in: int = setting(8, "With a memory, the steps before those that warm it up.", ge=0, le=10_000)


class DeterministicPolicySettings(Settings):
    """Of the algorithms that push a squashing actor up a critic's slope."""

    policy_defaults: ClassVar[dict[str, Any]] = {"squash_output": True, "n_critics": 2, **OPTIMIZER_KEYS}

    actor_loss: Annotated[Callable[..., Tensor], part(deterministic_loss)] = setting(
        deterministic_loss, "(q_values) -> loss."
    )
    critic_loss: Annotated[Callable[..., Tensor], part(continuous_q_loss)] = setting(
        continuous_q_loss, "(q_values [critics, batch], targets) -> loss."
    )


def first_ent_coef(value: Any) -> float:
    return 1.0 if value == "auto" or callable(value) else float(str(value).removeprefix("auto_"))


def _check_ent_coef(value: Any) -> Any:
    with contextlib.suppress(ValueError):
        if not str(value).startswith("auto"):
            return parse_schedule(value)
        if 0 < first_ent_coef(value) < math.inf:
            return value
    raise ValueError('it should be a number from 0 up, a schedule, "auto", or "auto_0.1" to learn it from that start')


class SoftSettings(OffPolicySettings):
    """Of SAC and the algorithms that build on it."""

    policy_defaults: ClassVar[dict[str, Any]] = {
        "squash_output": True,
        "n_critics": 2,
        "log_std_init": -3.0,
        "clip_mean": 2.0,
        "use_expln": False,
        "share_features_extractor": False,
        "dropout_rate": 0.0,
        "layer_norm": False,
        "residual": False,
        **OPTIMIZER_KEYS,
        **MEMORY_KEYS,
    }

    learning_rate: Schedule = setting(3e-4, "Adam's step size, or a schedule of the progress remaining.")
    action_noise: Explorer = setting(None, "Noise on top of the policy's own.", fixed=True)
    ent_coef: Annotated[str | float | Callable[[float], float], PlainValidator(_check_ent_coef)] = setting(
        "auto",
        'The weight of entropy: a number or a schedule, "auto" to learn it, or "auto_0.1" to start there.',
        fixed=True,
    )
    policy_delay: int = setting(1, "Critic steps for each step of the actor and of the entropy's weight.", ge=1)
    target_entropy: Literal["auto"] | FiniteFloat = setting(
        "auto", 'The entropy to hold; "auto" is -1 for each number in a Box, or a share of the most for Discrete.'
    )
    use_sde: bool = setting(False, "Explore with gSDE's smooth, state-dependent noise.", fixed=True)
    sde_sample_freq: int = setting(-1, "Steps between draws of gSDE's noise; -1 draws after each update.", ge=-1)
    use_sde_at_warmup: bool = setting(False, "Warm up with gSDE rather than with uniform actions.")
    actor_loss: Annotated[Callable[..., Tensor], part(soft_loss)] = setting(
        soft_loss, "(q_values, log_probs, ent_coef) -> loss."
    )
    critic_loss: Annotated[Callable[..., Tensor], part(continuous_q_loss)] = setting(
        continuous_q_loss, "(q_values [critics, batch], targets) -> loss, of which SAC takes half."
    )
