"""Settings that are shared by a family of algorithms."""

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
from pearl_zoo.agent.offline_data import OFFLINE_DATA
from pearl_zoo.buffers import ReplayBuffer, RolloutBuffer
from pearl_zoo.settings import Schedule, Settings, part, setting
from pearl_zoo.settings.base import SignedSchedule
from pearl_zoo.settings.policy_options import MEMORY_KEYS, OPTIMIZER_KEYS
from pearl_zoo.signals import continuous_q_loss, deterministic_loss, value_loss
from pearl_zoo.signals.curiosity import CURIOSITY
from pearl_zoo.signals.explorers import parse_explorer


class GradientSettings(Settings):
    extra_loss: Annotated[Any, PlainValidator(parse_extra_loss)] = setting(
        None,
        "Function or torch module that computes an additional loss term. It receives the policy and the minibatch, "
        "and returns a scalar tensor.",
        fixed=True,
    )


class CuriositySettings(Settings):
    curiosity: Annotated[Any, CURIOSITY] = setting(
        None,
        'Method that adds an intrinsic reward for novel observations: "icm", "rnd", "e3b" or your own torch module.',
        fixed=True,
    )
    curiosity_coef: Schedule = setting(
        0.01,
        "Weight of the intrinsic reward, which is first normalised to a typical size of 1 per step. It can be a "
        "schedule.",
    )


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
        raise ValueError('it should be an integer number of steps, or a pair such as (5, "step") or (1, "episode")')
    whole = int(float(count))
    return whole if unit is None else (whole, unit)


TrainFreq = Annotated[int | tuple[int, str], PlainValidator(_train_freq)]
Explorer = Annotated[Any, PlainValidator(lambda value: parse_explorer(extension().setting_value(value)))]


class ReplaySettings(GradientSettings):
    """Settings of every algorithm that learns from a replay buffer. The defaults are those of SB3's TD3."""

    learning_rate: Schedule = setting(1e-3, "Learning rate of the optimiser. It can be a schedule.")
    buffer_size: int = setting(1_000_000, "Maximum number of transitions in the replay buffer.", fixed=True, ge=1)
    learning_starts: int = setting(100, "Number of transitions to collect before the first gradient step.", ge=0)
    batch_size: int = setting(256, "Number of transitions in each minibatch.", ge=1)
    tau: float = setting(
        0.005,
        "Soft update (Polyak averaging) coefficient: the fraction by which each update moves the target networks "
        "towards the online networks.",
        ge=0,
        le=1,
    )
    gamma: float = setting(0.99, "Discount factor for future rewards.", ge=0, le=1)
    gradient_steps: int = setting(
        1,
        "Number of gradient steps in each update. With -1, there is one for each transition collected since the "
        "previous update.",
        ge=-1,
    )
    n_steps: int = setting(1, "Number of steps in the n-step return.", ge=1, le=10_000)
    replay_buffer_class: Annotated[Any, PlainValidator(_buffer_class)] = setting(
        None,
        "Class of the replay buffer: HerReplayBuffer or your own subclass of ReplayBuffer. None selects the standard "
        "buffer.",
        fixed=True,
    )
    replay_buffer_kwargs: dict[str, Any] | None = setting(
        None, "Keyword arguments for the replay buffer's constructor.", fixed=True
    )
    optimize_memory_usage: bool = setting(
        False,
        "This SB3 argument is accepted but has no effect, because the replay buffer always stores each observation "
        "only once.",
        fixed=True,
    )

    def buffer_recipe(self) -> tuple[type[ReplayBuffer], dict[str, Any]]:
        options = dict(self.replay_buffer_kwargs or {})
        options.pop("handle_timeout_termination", None)  # `configure` handles this option for every buffer class
        return self.replay_buffer_class or ReplayBuffer, options

    def steps_between_updates(self) -> int:
        """Return the number of steps per environment between two updates, or 0 if updates are timed by episodes."""
        return 0

    def explorers(self) -> tuple[Any, ...]:
        """Return the explorers that are applied to the policy's actions, in order. An unset explorer is None."""
        return ()

    @field_validator("replay_buffer_kwargs")
    @classmethod
    def _name_enums(cls, options: dict[str, Any] | None) -> dict[str, Any] | None:
        """Replace enum members, such as SB3's GoalSelectionStrategy, by their names so that they can be saved."""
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
    train_freq: TrainFreq = setting(
        1,
        'Number of steps in each environment between two updates. A pair such as (1, "episode") counts episodes '
        "instead.",
    )
    normalize_rewards: bool = setting(
        False, "Whether to divide the rewards by a running standard deviation of the discounted return.", fixed=True
    )
    explorer: Explorer = setting(
        None,
        "Exploration strategy that modifies the policy's actions during training. It receives the agent, the "
        "actions, the action masks and the environment indices (slots), and returns the actions to take.",
        fixed=True,
    )
    sequence_length: int = setting(
        32,
        "Length of the training sequences for backpropagation through time. It applies only to a recurrent policy.",
        ge=1,
        le=10_000,
    )
    burn_in: int = setting(
        8,
        "Number of burn-in steps before each training sequence of a recurrent policy. These steps only initialise "
        "the hidden state.",
        ge=0,
        le=10_000,
    )
    offline_data: Annotated[Any, OFFLINE_DATA] = setting(
        None,
        "Logged transitions to learn from: a dict of arrays, an .npz file, a CSV file, a DataFrame or a Minari "
        "dataset. After the agent has read the data, this attribute holds True instead of the data.",
        fixed=True,
    )
    columns: dict[str, Any] | None = setting(
        None,
        "If offline_data is a table, the names of the columns that hold the observations, the actions, the rewards "
        "and the episode.",
        fixed=True,
    )
    offline_fraction: float = setting(
        0.5,
        "Fraction of each minibatch that comes from offline_data while the agent trains in an environment.",
        ge=0,
        lt=1,
    )

    def steps_between_updates(self) -> int:
        frequency = self.train_freq
        return frequency if isinstance(frequency, int) else frequency[0] * (frequency[1] == "step")

    def explorers(self) -> tuple[Any, ...]:
        return (self.explorer,)


class OfflineSettings(OffPolicySettings):
    """Settings of the algorithms that can learn from logged data alone."""

    online: bool = setting(
        False,
        "Whether `learn` steps the environment and trains on the new transitions as well as on the data. Otherwise "
        "it takes gradient steps on the data alone.",
    )
    learning_rate: Schedule = setting(
        1e-3,
        "Learning rate of the optimisers. It can be a schedule. Offline, the actor's rate also decays to zero along a "
        "cosine.",
    )
    online_actor_learning_rate: Schedule = setting(
        1e-5,
        "Learning rate of the actor in online training. It is low, so that the policy keeps what it has learned "
        "while the critics adapt. It can be a schedule.",
    )
    validation_fraction: float = setting(
        0.05, "Fraction of the data's episodes that is held out for diagnostics.", fixed=True, ge=0, le=0.5
    )
    buffer_size: int = setting(
        100_000, "Maximum number of new transitions that online training keeps.", fixed=True, ge=1
    )
    learning_starts: int = setting(
        1_000, "Number of transitions that online training collects with the policy before its first update.", ge=0
    )
    normalize_observations: bool = setting(
        True, "Whether to standardise Box observations with the mean and standard deviation of the data.", fixed=True
    )
    normalize_rewards: bool = setting(
        True, "Whether to divide the rewards by the standard deviation of the data's discounted returns.", fixed=True
    )


class DeterministicPolicySettings(Settings):
    """Settings of the algorithms that use the deterministic policy gradient."""

    policy_defaults: ClassVar[dict[str, Any]] = {
        "squash_output": True,
        "n_critics": 2,
        "critic_only": [],
        **OPTIMIZER_KEYS,
    }

    actor_loss: Annotated[Callable[..., Tensor], part(deterministic_loss)] = setting(
        deterministic_loss,
        "Loss function of the actor. It receives the Q-values of the actor's own actions, and returns a scalar tensor.",
    )
    critic_loss: Annotated[Callable[..., Tensor], part(continuous_q_loss)] = setting(
        continuous_q_loss,
        "Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their "
        "targets, and returns a scalar tensor.",
    )


def _combine(outer: type[Agent], learner: type[Agent]) -> Any:
    """Return a subclass of both `outer` (HER or PBT) and its `model_class`, with the settings of both."""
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
        "critic_only": [],
        "shared_lstm": False,
        "enable_critic_lstm": True,
        **MEMORY_KEYS,
        **OPTIMIZER_KEYS,
    }
    has_state_value_critic: ClassVar[bool] = True

    n_steps: int = setting(
        2048, "Number of steps to run in each environment per update. The rollout size is n_steps times n_envs.", ge=1
    )
    gamma: float = setting(0.99, "Discount factor for future rewards.", ge=0, le=1)
    gae_lambda: float = setting(
        0.95,
        "Lambda of generalised advantage estimation (GAE). Lower values reduce the variance of the advantages, and "
        "higher values reduce their bias.",
        ge=0,
        le=1,
    )
    use_sde: bool = setting(
        False,
        "Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than "
        "independent noise at each step.",
        fixed=True,
    )
    sde_sample_freq: int = setting(
        -1,
        "Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only at the start of "
        "each rollout.",
        ge=-1,
    )
    normalize_rewards: bool = setting(
        False, "Whether to divide the rewards by a running standard deviation of the discounted return.", fixed=True
    )
    normalize_values: bool = setting(
        False, "Whether to standardise the returns that the critic is trained to predict.", fixed=True
    )
    critic_loss: Annotated[Callable[..., Tensor], part(value_loss)] = setting(
        value_loss,
        "Loss function of the critic. It receives the predicted values and their targets, and returns a scalar tensor.",
    )
    rollout_buffer_class: Annotated[Any, PlainValidator(_rollout_class)] = setting(
        None, "Your own subclass of RolloutBuffer. None selects the standard buffer.", fixed=True
    )
    rollout_buffer_kwargs: dict[str, Any] | None = setting(
        None, "Keyword arguments for the rollout buffer's constructor.", fixed=True
    )
    sequence_length: int | None = setting(
        None,
        "Length of the training sequences of a recurrent policy, at most n_steps. None selects n_steps, or the "
        "minibatch size if that is smaller.",
        ge=1,
    )

    def steps_in_sequence(self) -> int:
        batch_size = vars(self).get("batch_size", self.n_steps)  # A2C has none
        return min(self.n_steps, self.sequence_length or batch_size)


class OnPolicySettings(RolloutSettings):
    ent_coef: SignedSchedule = setting(
        0.0, "Weight of the entropy bonus in the loss. Higher values encourage exploration. It can be a schedule."
    )
    vf_coef: Schedule = setting(
        0.5, "Weight of the value function (critic) loss in the total loss. It can be a schedule."
    )
    max_grad_norm: float = setting(0.5, "Maximum norm of the gradient. Larger gradients are scaled down to it.", gt=0)
