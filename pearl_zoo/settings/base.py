"""The settings that every algorithm has, and `setting`, which declares more."""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationError, field_validator

from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.settings.policy_options import PolicyOptions
from pearl_zoo.settings.schedules import parse_schedule, parse_signed_schedule
from pearl_zoo.storage.values import Custom, from_data, to_data, to_exact_data

_FOR_THE_ENV = ("env_kwargs", "env_wrapper")
_INHERITED = "See the base class."
_SCHEDULE = PlainValidator(parse_schedule)
Schedule = Annotated[float | Callable[[float], float], _SCHEDULE]
_SIGNED_SCHEDULE = PlainValidator(parse_signed_schedule)
SignedSchedule = Annotated[float | Callable[[float], float], _SIGNED_SCHEDULE]  # a constant may be negative
COST_LIMIT = object()  # marks the built-in `cost_limit`, as a user's algorithm may have its own setting of that name
NO_COST_LIMIT = (
    "cost_limit is supported by PPO, MaskablePPO, RecurrentPPO, SAC, TQC, ES, AdamES, ARS, PGPE, CMAES and GA."
)


def setting(default: Any, help: str, *, fixed: bool = False, **limits: Any) -> Any:
    """Declare a field of a `Settings` class.

    - `default`: The default value.
    - `help`: The description that `help()`, the command line and the manual show.
    - `fixed`: Whether the setting cannot be changed after the agent is built.
    - `**limits`: Bounds on the value, with pydantic's names: `gt`, `ge`, `lt` and `le`.
    """
    return Field(default, description=help, json_schema_extra={"fixed": fixed}, **limits)


def with_default(default: Any) -> Any:
    """Give an inherited setting another default. It keeps its description and its limits."""
    return Field(default, description=_INHERITED)


def part(*choices: Callable[..., Any], **named: Callable[..., Any]) -> PlainValidator:
    """Return a validator for a setting that takes a function: the user's own, a built-in one, or a built-in's name."""
    known = {**{choice.__name__: choice for choice in choices}, **named}

    def validate(value: Any) -> Any:
        if isinstance(value, str) and value not in known:
            raise ValueError(f"there is no built-in function of that name. {suggest(value, known)}")
        if not (isinstance(value, str) or callable(value)):
            raise ValueError(f"it should be a function or one of {', '.join(known)}")
        if named:  # these read back, and are stored, by their short name
            return next((name for name, function in named.items() if function is value), value)
        return known[value] if isinstance(value, str) else value

    return PlainValidator(validate)


def _wrapper_list(value: Any) -> list[Any] | None:
    entries = [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
    for entry in entries:
        name, options = next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else (entry, {})
        if not (isinstance(name, str | Custom) or callable(name)) or not isinstance(options, dict | None):
            raise ValueError("each wrapper should be a class, a dotted name, or {dotted name: keyword arguments}")
    return [_wrapper_entry(entry) for entry in entries] or None


def _wrapper_entry(entry: Any) -> Any:
    """Gymnasium's own wrappers are kept by name, so that a model file can rebuild them."""
    if isinstance(entry, dict):
        return {_wrapper_entry(name): options for name, options in entry.items()}
    is_stock = isinstance(entry, type) and entry.__module__.startswith("gymnasium.wrappers.")
    return f"{entry.__module__}.{entry.__name__}" if is_stock else entry


def _device(value: Any) -> str:
    if not re.fullmatch(r"auto|cpu|(cuda|mps|xpu)(:\d+)?", str(value)):
        raise ValueError('it should be "auto", "cpu", "cuda" or "cuda:<index>"')
    return str(value)


class Settings(BaseModel):
    """The settings (hyperparameters) that every algorithm has.

    To give an algorithm more settings, subclass this class, declare each field with `setting`, and assign the subclass
    to the agent's class attribute `Settings`. Each field then becomes a keyword argument of the constructor, can be set
    in config files and on the command line, and is saved in the model file.
    """

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True, protected_namespaces=(), defer_build=True)

    # The policy_kwargs that the algorithm reads beyond the common ones, and its own defaults for any.
    policy_defaults: ClassVar[dict[str, Any]] = {}
    # SB3's arguments that we lack: the value that means "off", and the remedy.
    unsupported: ClassVar[dict[str, tuple[Any, str]]] = {}
    # Whether workers play whole episodes with policies of their own, or only step environments for this process.
    workers_act: ClassVar[bool] = False
    # Whether the critic values states, so that a team can give it the whole state to read.
    has_state_value_critic: ClassVar[bool] = False

    policy_kwargs: dict[str, Any] | None = setting(
        None, "Options for the networks, such as `net_arch` and `activation_fn`.", fixed=True
    )
    seed: int | None = setting(
        None, "Seed of the agent's random number generators. The global generators are not changed.", fixed=True, ge=0
    )
    device: Annotated[str, PlainValidator(_device)] = setting(
        "auto",
        'PyTorch device. "auto" uses a GPU only for CNNs, large networks, or environments that run on one.',
        fixed=True,
    )
    engine: Literal["auto", "compiled", "eager"] = setting(
        "auto",
        'How the networks run. "auto" compiles them after the first steps, "compiled" compiles them at once, and '
        '"eager" uses plain PyTorch, for debugging.',
        fixed=True,
    )
    precision: Literal["float32", "bfloat16"] = setting(
        "float32",
        'Floating-point type of the CNN or custom features extractor. "bfloat16" is faster on some processors.',
        fixed=True,
    )
    verbose: int = setting(0, "Verbosity level: 0 for no output, 1 to print the training statistics.", ge=0)
    tensorboard_log: Annotated[
        str | None, BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path)
    ] = setting(None, "Folder for TensorBoard, CSV and text logs. With None, no logs are written to disk.")
    stats_window_size: int = setting(
        100,
        "Number of recent episodes over which the logged return, length and success rate are averaged.",
        fixed=True,
        ge=1,
        le=10**7,
    )
    n_envs: int | None = setting(
        None, "Number of parallel environments to create when `env` is an id or a function.", fixed=True, ge=1, le=2**16
    )
    n_workers: int = setting(
        1,
        "Number of worker processes that run the environments. With 1, they run in the main process.",
        fixed=True,
        ge=1,
        le=2**16,
    )
    backend: Literal["process", "ray"] = setting(
        "process", 'Where the workers run: "process" for local processes, or "ray" for a Ray cluster.', fixed=True
    )
    asynchronous: bool = setting(
        False,
        "Whether to choose actions for the workers that have finished their step, without waiting for the others. "
        "Such a run is not reproducible.",
        fixed=True,
    )
    on_env_error: Literal["raise", "restart"] = setting(
        "raise",
        'What happens when an environment raises an exception. "restart" truncates its episode, builds it again and '
        "continues training.",
        fixed=True,
    )
    step_timeout: float | None = setting(
        None,
        "Number of seconds after which an environment's step or reset counts as hung, and its worker is replaced. "
        "Setting it makes the environments run in worker processes.",
        fixed=True,
        gt=0,
        allow_inf_nan=False,
    )
    max_env_errors: int = setting(
        10,
        "Maximum number of consecutive failures of one environment before training stops with an error. It applies "
        'with on_env_error="restart" or step_timeout.',
        fixed=True,
        ge=1,
    )
    env_kwargs: dict[str, Any] | None = setting(
        None, "Keyword arguments for the environment, when `env` is an id.", fixed=True
    )
    env_wrapper: Annotated[list[Any] | None, PlainValidator(_wrapper_list)] = setting(
        None,
        "Wrappers to apply when `env` is an id. Each is a class, a dotted name, or {dotted name: keyword arguments}.",
        fixed=True,
    )
    max_episode_steps: int | None = setting(
        None,
        "Time limit at which episodes are truncated. It replaces the limit that an id is registered with.",
        fixed=True,
        ge=1,
    )
    frame_stack: int = setting(
        1, "Number of consecutive observations to stack as the policy's input.", fixed=True, ge=1, le=1024
    )
    normalize_observations: bool = setting(
        False, "Whether to normalise Box observations with their running mean and standard deviation.", fixed=True
    )
    rescale_actions: bool = setting(
        False,
        "Whether the policy acts in [-1, 1], and its actions are rescaled to the bounds of the Box action space.",
        fixed=True,
    )
    action_masking: bool = setting(
        True, "Whether to restrict the policy to legal actions when the environment provides action masks.", fixed=True
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        for name, field in cls.model_fields.items():
            # Defaults are validated like values, so that "lin_1e-3" becomes a schedule. None may stand for "not given".
            field.validate_default = field.default is not None
            if field.description == _INHERITED:
                bases = (base.model_fields for base in cls.__bases__ if issubclass(base, Settings))
                inherited = next(fields[name] for fields in bases if name in fields)
                field.description, field.metadata = inherited.description, list(inherited.metadata)
                field.json_schema_extra = inherited.json_schema_extra

    @field_validator(*_FOR_THE_ENV)
    @classmethod
    def _read_tags(cls, value: Any) -> Any:
        try:
            return from_data(value)
        except (TypeError, OverflowError) as error:
            raise ValueError(f"a value with a $ tag is malformed: {error}") from None

    @field_validator("policy_kwargs")
    @classmethod
    def _check_policy_kwargs(cls, given: dict[str, Any] | None) -> dict[str, Any] | None:
        return None if given is None else PolicyOptions.checked(given, cls.policy_defaults)

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate a dict of `values`, and return the settings. A `UsageError` names any setting that is not valid."""
        for name, value in values.items():
            if name in cls.unsupported:
                if value != cls.unsupported[name][0]:
                    raise UsageError(f"SB3's argument {name!r} is not supported. {cls.unsupported[name][1]}")
            elif name not in cls.model_fields:
                remedy = NO_COST_LIMIT if name == "cost_limit" else suggest(name, cls.model_fields)
                raise UsageError(f"There is no setting {name!r}. {remedy}")
        try:
            return cls(**{name: value for name, value in values.items() if name in cls.model_fields})
        except ValidationError as error:
            fault = error.errors()[0]
            reason = re.sub("^Input", "it", fault["msg"].removeprefix("Value error, ")).rstrip(".")
            reason += "" if reason.endswith("?") else "."
            if not fault["loc"]:
                raise UsageError(reason) from None
            name = str(fault["loc"][0])
            raise UsageError(f"{name}={values.get(name, fault['input'])!r:.200} is not valid: {reason}") from None

    @property
    def has_workers(self) -> bool:
        """Whether the environments run in worker processes or Ray actors."""
        return self.n_workers > 1 or self.backend != "process" or self.step_timeout is not None

    @property
    def has_cost_limit(self) -> bool:
        """Whether the algorithm has the built-in setting `cost_limit`, and it is set."""
        return vars(self).get("cost_limit") is not None and self.declares("cost_limit", COST_LIMIT)

    @classmethod
    def is_fixed(cls, name: str) -> bool:
        """Return whether the setting `name` cannot be changed after the agent is built."""
        extra = cls.model_fields[name].json_schema_extra
        return isinstance(extra, dict) and bool(extra.get("fixed"))

    @classmethod
    def declares(cls, name: str, validator: object) -> bool:
        """Return whether the setting `name` exists and is annotated with `validator`."""
        return name in cls.model_fields and validator in cls.model_fields[name].metadata

    @classmethod
    def is_schedule(cls, name: str) -> bool:
        """Return whether the setting `name` accepts a schedule."""
        is_optional = Schedule in get_args(cls.model_fields[name].annotation)
        return is_optional or cls.declares(name, _SCHEDULE) or cls.declares(name, _SIGNED_SCHEDULE)

    def rows_per_update(self, n_envs: int) -> int:
        """Return the batch size with `n_envs` environments. `device="auto"` uses it to decide whether to use a GPU."""
        return getattr(self, "batch_size", None) or getattr(self, "n_steps", 1) * n_envs

    def to_data(self) -> dict[str, Any]:
        """Return all settings as JSON data. For a user's function or object, only its name is included."""
        return {name: (to_exact_data if name in _FOR_THE_ENV else to_data)(value) for name, value in self}


def describe_settings(cls: Any) -> None:
    fields = cls.Settings.model_fields
    own_first = sorted(fields, key=Settings.model_fields.__contains__)
    lines = [f"    {name} = {_shown(fields[name].default)}: {fields[name].description}" for name in own_first]
    cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or ""), "", "Settings:", *lines])

    _, *declared = inspect.signature(cls.__init__).parameters.values()
    named = [part for part in declared if part.kind is not part.VAR_KEYWORD and part.name not in fields]
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=fields[name].default) for name in own_first
    ]
    cls.__signature__ = inspect.Signature([*named, *keywords])


def _shown(default: Any) -> str:
    return getattr(default, "__name__", repr(default))
