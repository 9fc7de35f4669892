"""The settings that on-policy algorithms have in common."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

from pydantic import PlainValidator
from torch import Tensor, nn

from pearl_zoo.agent.extension import extension
from pearl_zoo.algorithms.families import CuriositySettings, GradientSettings
from pearl_zoo.buffers import RolloutBuffer
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.settings.base import SignedSchedule
from pearl_zoo.settings.policy_options import MEMORY_KEYS, OPTIMIZER_KEYS
from pearl_zoo.signals import value_loss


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
