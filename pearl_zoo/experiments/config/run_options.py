"""The keys of a config entry that control the run, and not the algorithm."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pearl_zoo.errors import UsageError
from pearl_zoo.experiments.config.dotted_names import is_dotted
from pearl_zoo.storage.values import from_data, to_exact_data

# The options that are published with an agent. The others only make sense on the machine that ran the training.
PORTABLE_OPTIONS = (
    *("algo", "n_timesteps", "eval_freq", "eval_episodes", "stop_reward", "final_episodes", "save_freq"),
    *("keep_checkpoints", "log_interval", "n_eval_envs", "save_replay_buffer"),
)


def _name_and_keywords(entry: Any) -> tuple[Any, Any]:
    return next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else (entry, None)


def _callback_list(value: Any) -> list[Any]:
    entries = [] if value is None else value if isinstance(value, list) else [value]
    for entry in entries:
        name, keywords = _name_and_keywords(entry)
        if not is_dotted(name) or not isinstance(keywords, dict | None):
            raise ValueError("each callback should be a dotted name, or {dotted name: keywords}")
    return entries


def _untagged(keywords: Any) -> Any:
    try:
        return from_data(keywords)
    except (TypeError, OverflowError) as error:
        raise ValueError(f"a value with a $ tag is malformed: {error}") from None


_File = Annotated[str | None, BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path)]
_Keywords = Annotated[dict[str, Any], BeforeValidator(_untagged), PlainSerializer(to_exact_data)]
_Frequency = Annotated[int, Field(lt=2**63)]
_Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


class RunOptions(BaseModel):
    """The keys of a config entry that control the run. All other keys are settings of the algorithm."""

    model_config = ConfigDict(frozen=True)

    algo: str
    gym_packages: _Names = []
    policy: str = "MlpPolicy"
    compiled: bool = False
    n_timesteps: int = Field(100_000, ge=1, lt=2**63)
    eval_freq: _Frequency = Field(default_factory=lambda known: max(1, known.get("n_timesteps", 0) // 20))
    eval_episodes: int = Field(10, ge=1, le=10**6)
    eval_env: str | None = Field(None, min_length=1)
    eval_env_kwargs: _Keywords | None = None
    stop_reward: float | None = Field(None, allow_inf_nan=False)
    final_episodes: int = Field(20, ge=1, le=10**6)
    save_freq: _Frequency = Field(default_factory=lambda known: max(1, known.get("n_timesteps", 0) // 10))
    keep_checkpoints: int = Field(2, ge=1)
    log_interval: int = Field(-1, ge=-1)
    n_eval_envs: int | None = Field(None, ge=1, le=1024)
    callback: Annotated[list[Any], BeforeValidator(_callback_list)] = []
    trained_agent: _File = None
    pretrain: _File = None
    pretrain_columns: dict[str, Any] | None = None
    pretrain_epochs: int = Field(10, ge=0)
    save_replay_buffer: bool = False
    tensorboard_folder: _File = None
    track: bool = False
    wandb_project_name: str = "pearl_zoo"
    wandb_entity: str | None = None
    wandb_tags: _Names = []

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_booleans(cls, value: Any, info: ValidationInfo) -> Any:
        """Reject booleans in other fields, because pydantic would convert `yes` to 1."""
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation is not bool:
            raise ValueError("it should be a number or a name, not true or false")
        return value

    @model_validator(mode="after")
    def _check_stop_reward(self) -> Self:
        if self.stop_reward is not None and self.eval_freq <= 0:
            raise ValueError("stop_reward needs evaluations. Set eval_freq above 0, or stop_reward to null")
        return self

    @classmethod
    def of_entry(cls, entry: Mapping[str, Any]) -> Self:
        """Validate the options in a config entry, and ignore its other keys."""
        try:
            return cls(**{key: value for key, value in entry.items() if key in cls.model_fields})
        except ValidationError as error:
            fault = error.errors()[0]
            reason = fault["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
            subject = f"{fault['loc'][0]}={fault['input']!r:.200} is not valid: " if fault["loc"] else ""
            raise UsageError(f"{subject}{reason}.") from None

    @property
    def named_callbacks(self) -> list[tuple[str, dict[str, Any] | None]]:
        """The dotted name of each callback, with its keyword arguments."""
        return list(map(_name_and_keywords, self.callback))


def packages_of(entry: Mapping[str, Any]) -> list[str]:
    """Validate `gym_packages` alone. They must be imported before the other keys can be understood."""
    return RunOptions.of_entry({"algo": "", "gym_packages": entry.get("gym_packages", [])}).gym_packages
