"""The keys of `policy_kwargs`."""

from collections.abc import Hashable
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, ValidationInfo, field_validator
from torch import nn

from pearl_zoo.engine.optimizer import stored_form
from pearl_zoo.errors import suggest

_ACTIVATIONS = {name: getattr(nn, name) for name in (*nn.modules.activation.__all__, "Identity")}
_MAX_LAYERS = 100
_MEMORIES = ("lstm", "gru", "transformer")
OPTIMIZER_KEYS = {"optimizer_class": "Adam", "optimizer_kwargs": None}
MEMORY_KEYS: dict[str, Any] = {
    **dict.fromkeys(("memory", "memory_size", "memory_layers", "lstm_hidden_size", "n_lstm_layers")),
    "memory_window": 32,
}
SET_KEYS = ("max_items", "max_edges", "select_from", "set_encoder", "item_size", "item_layers")
_ItemCount = Annotated[int, Field(strict=True, ge=1, le=2**16)]

TORSO_KEYS: dict[str, Any] = {"residual": False, "batch_norm": False, "batch_norm_eps": 0.001}  # they shape an actor


class PolicyOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    common: ClassVar[set[str]] = {
        "net_arch",
        "activation_fn",
        "encoder",
        "torso",
        "head",
        "features_extractor_class",
        "features_extractor_kwargs",
        "normalize_images",
        "cnn",
        *SET_KEYS,
    }

    policy_class: Any = None  # a user's subclass of SB3's policy, which may have further keys
    net_arch: Any = None
    activation_fn: Any = nn.ReLU
    encoder: Any = None
    torso: Any = None
    head: Any = None
    features_extractor_class: Any = None
    features_extractor_kwargs: dict[str, Any] | None = None
    normalize_images: bool = True
    cnn: Any = None
    max_items: _ItemCount | dict[Any, _ItemCount] | None = None
    max_edges: int | None = Field(None, strict=True, ge=1, le=2**22)
    select_from: Any = None
    set_encoder: Literal["pooling", "attention"] = "pooling"
    item_size: int = Field(64, ge=4, le=4096, multiple_of=4)
    item_layers: PositiveInt = Field(2, le=_MAX_LAYERS)

    # Each algorithm reads some of the rest. The others must keep these values.
    share_features_extractor: bool = False
    share_torso: bool = False
    critic_only: list[Any] = []
    critic_activation_fn: Any = None
    ortho_init: bool = False
    log_std_init: float = Field(0.0, allow_inf_nan=False)
    clip_mean: float = Field(0.0, ge=0)
    n_critics: PositiveInt = Field(1, le=100)
    squash_output: bool = False
    with_bias: bool = True
    full_std: bool = True
    use_expln: bool = False
    optimizer_class: Any = "Adam"
    optimizer_kwargs: dict[str, Any] | None = None
    n_quantiles: PositiveInt = Field(1, le=10_000)
    dropout_rate: float = Field(0.0, ge=0, lt=1)
    layer_norm: bool = False
    residual: bool = False
    batch_norm: bool = False
    batch_norm_momentum: float = Field(0.01, gt=0, le=1)
    batch_norm_eps: float = Field(0.001, gt=0, allow_inf_nan=False)
    renorm_warmup_steps: int = Field(100_000, ge=0, lt=2**63)
    memory: Any = None
    memory_size: PositiveInt | None = None
    memory_layers: PositiveInt | None = Field(None, le=_MAX_LAYERS)
    memory_window: PositiveInt = Field(32, le=4096)
    # sb3-contrib's names
    lstm_hidden_size: PositiveInt | None = None
    n_lstm_layers: PositiveInt | None = Field(None, le=_MAX_LAYERS)
    shared_lstm: bool = False
    enable_critic_lstm: bool = True
    lstm_kwargs: Any = None

    @classmethod
    def of(cls, given: dict[str, Any], defaults: dict[str, Any]) -> Self:
        return cls(**{key: value for key, value in {**defaults, **given}.items() if key in cls.model_fields})

    @classmethod
    def checked(cls, given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
        """Return `given` if an algorithm with these defaults takes it, and raise ValueError if not."""
        allowed = cls.common | set(defaults)
        for key, value in given.items() if "policy_class" not in given else ():
            if key not in cls.model_fields:
                raise ValueError(f"there is no key {key!r}. {suggest(key, allowed)}")
            if key not in allowed and value != cls.model_fields[key].default:
                raise ValueError(f"{key}={value!r} is not supported by this algorithm. Remove it")
        try:
            options = cls.of(given, defaults)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}") from None
        return {**given, "optimizer_class": options.optimizer_class} if "optimizer_class" in given else dict(given)

    @field_validator("net_arch")
    @classmethod
    def _check_net_arch(cls, arch: Any) -> Any:
        if isinstance(arch, list) and len(arch) == 1 and isinstance(arch[0], dict):
            arch = arch[0]  # the spelling before SB3 1.8
        if isinstance(arch, dict) and not set(arch) <= {"pi", "vf", "qf"}:
            raise ValueError('its keys should be "pi" for the actor, and "vf" or "qf" for the critic')
        for widths in arch.values() if isinstance(arch, dict) else [] if arch is None else [arch]:
            is_list = isinstance(widths, list | tuple) and len(widths) <= _MAX_LAYERS
            if not is_list or not all(hasattr(width, "__index__") and width > 0 for width in widths):
                raise ValueError("it should list layer widths, as in [64, 64] or dict(pi=[64], vf=[128])")
        return arch

    @field_validator("activation_fn", "critic_activation_fn")
    @classmethod
    def _resolve_activation(cls, activation: Any, info: ValidationInfo) -> Any:
        if activation is None and info.field_name == "critic_activation_fn":
            return None
        if isinstance(activation, str):
            name = activation.rpartition(".")[2]
            if name not in _ACTIVATIONS:
                raise ValueError(f"torch has no activation {activation!r}. {suggest(name, _ACTIVATIONS)}")
            return _ACTIVATIONS[name]
        if not callable(activation) or isinstance(activation, nn.Module):
            raise ValueError("it should be a class such as nn.ReLU, or its name")
        return activation

    @field_validator("policy_class", "encoder", "torso", "head", "features_extractor_class")
    @classmethod
    def _check_module(cls, module: Any) -> Any:
        if module is not None and not callable(module):
            raise ValueError("it should be a torch module, its class, or a function that builds one")
        return module

    @field_validator("cnn")
    @classmethod
    def _check_cnn(cls, cnn: Any) -> Any:
        def is_layer(layer: Any) -> bool:
            are_sizes = isinstance(layer, list | tuple) and all(isinstance(size, int) for size in layer)
            return (
                are_sizes and len(layer) in (3, 4) and min(layer[:3]) > 0 and all(0 <= n < layer[1] for n in layer[3:])
            )

        has_layers = isinstance(cnn, list | tuple) and 0 < len(cnn) <= _MAX_LAYERS and all(map(is_layer, cnn))
        if not (has_layers or cnn in (None, "nature", "impala")):
            raise ValueError(
                'it should be "nature", "impala", or [filters, kernel, stride] for each layer, optionally followed '
                "by a padding that is smaller than the kernel"
            )
        return cnn

    @field_validator("critic_only", mode="before")
    @classmethod
    def _listed_keys(cls, keys: Any) -> Any:
        keys = [] if keys is None else [keys] if isinstance(keys, str) else keys
        if not (isinstance(keys, list | tuple) and all(isinstance(key, Hashable) for key in keys)):
            raise ValueError('it should list keys of the observation, as in ["state"]')
        return keys

    @field_validator("select_from")
    @classmethod
    def _check_key(cls, key: Any) -> Any:
        if not isinstance(key, Hashable):
            raise ValueError('it should be one key of the observation, as in "jobs"')
        return key

    @field_validator("memory")
    @classmethod
    def _check_memory(cls, memory: Any) -> Any:
        if not (memory is None or callable(memory) or memory in _MEMORIES):
            raise ValueError(f"it should be {', '.join(map(repr, _MEMORIES))}, or a torch module or its class")
        return memory

    @field_validator("optimizer_class")
    @classmethod
    def _check_optimizer(cls, kind: Any) -> Any:
        return stored_form(kind)
