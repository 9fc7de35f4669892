"""Settings that a family of algorithms has in common."""

import functools
import inspect
from collections.abc import Callable
from enum import Enum
from numbers import Real
from typing import Annotated, Any, ClassVar, Self

from pydantic import PlainValidator, field_validator, model_validator
from torch import Tensor, nn

from pearl_zoo import buffers
from pearl_zoo.agent import Agent
from pearl_zoo.agent.extension import extension
from pearl_zoo.agent.extra_loss import parse_extra_loss
from pearl_zoo.buffers import ReplayBuffer, RolloutBuffer
from pearl_zoo.settings import Schedule, Settings, part, setting
from pearl_zoo.settings.base import SignedSchedule
from pearl_zoo.settings.policy_options import MEMORY_KEYS, OPTIMIZER_KEYS
from pearl_zoo.signals import continuous_q_loss, deterministic_loss, value_loss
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
    kind = extension().setting_value(kind)
    name = kind.rpartition(".")[2] if isinstance(kind, str) else None
    if name in ("ReplayBuffer", "DictReplayBuffer", "HerReplayBuffer"):
        return buffers.HerReplayBuffer if name == "HerReplayBuffer" else ReplayBuffer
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
Explorer = Annotated[Any, PlainValidator(lambda value: parse_explorer(extension().setting_value(value)))]


class ReplaySettings(GradientSettings):
    """Of every algorithm that learns from a replay buffer. The defaults are those of SB3's TD3."""

    learning_rate: Schedule = setting(1e-3, "Adam's step size, or a schedule of the progress remaining.")
    buffer_size: int = setting(1_000_000, "Transitions that the replay buffer keeps.", fixed=True, ge=1)
    learning_starts: int = setting(100, "Transitions collected before the first gradient step.", ge=0)
    batch_size: int = setting(256, "Transitions in a gradient step.", ge=1)
    tau: float = setting(0.005, "The Polyak averaging coefficient of the target networks.", ge=0, le=1)
    gamma: float = setting(0.99, "The discount factor.", ge=0, le=1)
    gradient_steps: int = setting(1, "Gradient steps in each update; -1 takes one for each new transition.", ge=-1)
    n_steps: int = setting(1, "Number of steps in the n-step return.", ge=1, le=10_000)
    replay_buffer_class: Annotated[Any, PlainValidator(_buffer_class)] = setting(
        None, "HerReplayBuffer, or your own subclass of ReplayBuffer.", fixed=True
    )
    replay_buffer_kwargs: dict[str, Any] | None = setting(None, "Keywords for that class.", fixed=True)
    optimize_memory_usage: bool = setting(False, "No effect: each observation is always stored once.", fixed=True)

    def buffer_recipe(self) -> tuple[type[ReplayBuffer], dict[str, Any]]:
        options = dict(self.replay_buffer_kwargs or {})
        options.pop("handle_timeout_termination", None)  # `configure` takes that, for every class
        return self.replay_buffer_class or ReplayBuffer, options

    def steps_between_updates(self) -> int:
        """Return the steps of the batch of environments from one update to the next, or 0 if they follow episodes."""
        return 0

    def explorers(self) -> tuple[Any, ...]:
        """Return the explorers that are applied to the policy's actions, in order. Those not given are None."""
        return ()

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
        return self


class OffPolicySettings(CuriositySettings, ReplaySettings):
    train_freq: TrainFreq = setting(1, 'Steps of the batch of environments between updates, or (n, "episode").')
    normalize_rewards: bool = setting(
        False, "Scale rewards by the standard deviation of the discounted return.", fixed=True
    )
    explorer: Explorer = setting(None, "(agent, actions, masks, slots) -> the actions to try.", fixed=True)
    sequence_length: int = setting(32, "With a memory, the length of backpropagation through time.", ge=1, le=10_000)
    burn_in: int = setting(8, "With a memory, the burn-in steps that only initialise its state.", ge=0, le=10_000)

    def steps_between_updates(self) -> int:
        frequency = self.train_freq
        return frequency if isinstance(frequency, int) else frequency[0] * (frequency[1] == "step")

    def explorers(self) -> tuple[Any, ...]:
        return (self.explorer,)


class DeterministicPolicySettings(Settings):
    """Of the algorithms that follow the deterministic policy gradient."""

    policy_defaults: ClassVar[dict[str, Any]] = {"squash_output": True, "n_critics": 2, **OPTIMIZER_KEYS}

    actor_loss: Annotated[Callable[..., Tensor], part(deterministic_loss)] = setting(
        deterministic_loss, "(q_values) -> loss."
    )
    critic_loss: Annotated[Callable[..., Tensor], part(continuous_q_loss)] = setting(
        continuous_q_loss, "(q_values [critics, batch], targets) -> loss."
    )


def _combine(outer: type[Agent], learner: type[Agent]) -> Any:
    """Return the class of HER or PBT with a given `model_class`: a subclass of both, with the settings of both."""
    home = {"__module__": outer.__module__}
    settings = type(f"{outer.__name__}{learner.__name__}Settings", (outer.Settings, learner.Settings), home)
    namespace = {"Settings": settings, "algorithm_name": outer.algorithm_name, "__doc__": learner.__doc__, **home}
    return type(outer.__name__, (outer, learner), {**namespace, "combined_from": outer})


combined: Callable[..., Any] = functools.cache(_combine)


def _rollout_class(kind: Any) -> Any:
    kind = extension().setting_value(kind)
    if kind in (None, "RolloutBuffer", "DictRolloutBuffer"):
        return None
    if not (isinstance(kind, type) and issubclass(kind, RolloutBuffer)):
        raise ValueError("it should be your own subclass of pearl_zoo.buffers.RolloutBuffer")
    return kind


class RolloutSettings(CuriositySettings, GradientSettings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        "activation_fn": nn.Tanh,
        "ortho_init": True,
        "log_std_init": 0.0,
        "use_expln": False,
        "full_std": True,
        "squash_output": False,
        "share_features_extractor": True,
        "share_torso": False,
        "shared_lstm": False,
        "enable_critic_lstm": True,
        **MEMORY_KEYS,
        **OPTIMIZER_KEYS,
    }
    has_state_value_critic: ClassVar[bool] = True

    gamma: float = setting(0.99, "The discount factor.", ge=0, le=1)
    use_sde: bool = setting(False, "Explore with gSDE's smooth, state-dependent noise.", fixed=True)
    sde_sample_freq: int = setting(-1, "Steps between draws of gSDE's noise; -1 draws once a rollout.", ge=-1)
    normalize_rewards: bool = setting(False, "Divide rewards by the return's standard deviation.", fixed=True)
    normalize_values: bool = setting(False, "Train the critic on standardised returns.", fixed=True)
    critic_loss: Annotated[Callable[..., Tensor], part(value_loss)] = setting(value_loss, "(values, targets) -> loss.")
    rollout_buffer_class: Annotated[Any, PlainValidator(_rollout_class)] = setting(
        None, "Your own subclass of RolloutBuffer.", fixed=True
    )
    rollout_buffer_kwargs: dict[str, Any] | None = setting(None, "Keywords for that class.", fixed=True)
    sequence_length: int | None = setting(
        None, "With a memory, the length of the training sequences. None is n_steps, up to batch_size.", ge=1
    )

    def steps_in_sequence(self) -> int:
        values = vars(self)  # the algorithms declare these two, and A2C has no batch_size
        return min(values["n_steps"], self.sequence_length or values.get("batch_size", values["n_steps"]))


class OnPolicySettings(RolloutSettings):
    ent_coef: SignedSchedule = setting(0.0, "The weight of the entropy bonus; may be a schedule.")
    vf_coef: Schedule = setting(0.5, "The weight of the critic's loss; may be a schedule.")
    max_grad_norm: float = setting(0.5, "Gradients are clipped to this norm.", gt=0)
