"""What `tune` varies for each algorithm. Every range lies around the starting entry's own value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from optuna import Trial

from pearl_zoo.agent import Agent
from pearl_zoo.algorithms.cemrl import CEMRLSettings
from pearl_zoo.algorithms.dqn import DQNSettings
from pearl_zoo.algorithms.families import OnPolicySettings, ReplaySettings
from pearl_zoo.evolution import EvolutionSettings


@dataclass(frozen=True)
class Size:
    """A number or a linear schedule, halved or doubled up to `doublings` times."""

    doublings: float = 2
    most: float = math.inf

    def draw(self, trial: Trial, name: str) -> float:
        return trial.suggest_float(name, -self.doublings, self.doublings)

    def value_at(self, start: Any, draw: float) -> Any:
        if isinstance(start, dict):  # a schedule, or a noise
            return {key: self.value_at(v, draw) if key in ("start", "end", "sigma") else v for key, v in start.items()}
        if isinstance(start, list):
            return [self.value_at(item, draw) for item in start]
        if isinstance(start, str):  # as in "lin_0.1" and "auto_0.1"; a bare "auto" starts at 1
            kind, _, number = start.partition("_")
            return f"{kind}_{self.value_at(float(number or 1), draw)}"
        return None if start is None else min(_two_digits(start * 2**draw), self.most)


class Horizon(Size):
    """A factor just under 1, such as gamma, whose distance from 1 is halved or doubled."""

    def value_at(self, start: float, draw: float) -> float:
        return max(0.0, round(1 - _two_digits(max(1 - start, 1e-4) * 2**draw), 8))


@dataclass(frozen=True)
class Count:
    """A whole number, halved up to `down` times or doubled up to `up` times."""

    down: int = 1
    up: int = 1
    least: int = 1

    def draw(self, trial: Trial, name: str) -> int:
        return trial.suggest_int(name, -self.down, self.up)

    def value_at(self, start: Any, draw: Any) -> Any:
        if isinstance(start, dict):
            return {key: self.value_at(item, draw) for key, item in start.items()}
        if isinstance(start, list):  # layer widths, or train_freq with its unit
            return [self.value_at(item, draw) for item in start]
        # None, 0 and -1 each have a meaning of their own.
        return max(self.least, round(start * 2.0**draw)) if isinstance(start, int) and start > 0 else start


class Lookahead(Count):
    """The steps of a replayed return. One step stays one, because HER and Dyna-Q allow no more."""

    def value_at(self, start: Any, draw: Any) -> Any:
        return start if start == 1 else super().value_at(start, draw)


@dataclass(frozen=True)
class Choice:
    """The starting value, or one of `options`."""

    options: Sequence[Any]

    def draw(self, trial: Trial, name: str) -> int:
        return trial.suggest_categorical(name, range(len(self.options) + 1))

    def value_at(self, start: Any, draw: Any) -> Any:
        return [start, *self.options][draw]


Range = Size | Count | Choice  # in each, the draw 0 stands for the starting value
_SWITCH = Choice([False, True])
# Each family's ranges apply to the algorithms whose settings derive from it, as far as they have the setting.
_RANGES: dict[type, dict[str, Range]] = {
    object: {
        "n_timesteps": Count(down=2, up=0),
        "net_arch": Count(),
        "learning_rate": Size(),
        "gamma": Horizon(),
        "normalize_observations": _SWITCH,
    },
    OnPolicySettings: {
        "n_steps": Count(2, 2),
        "batch_size": Count(least=2),
        "n_epochs": Count(),
        "gae_lambda": Horizon(),
        "clip_range": Size(1, most=0.5),
        "ent_coef": Choice([0.0, 0.001, 0.01]),
    },
    ReplaySettings: {
        "batch_size": Count(),
        "train_freq": Count(),
        "gradient_steps": Count(),
        "n_steps": Lookahead(),
        "tau": Size(most=1),
        "ent_coef": Size(3),
        "action_noise": Size(1),
    },
    DQNSettings: {
        "target_update_interval": Count(2, 2),
        "exploration_fraction": Size(1.5, most=1),
        "exploration_final_eps": Size(1.5, most=1),
        "double_q": _SWITCH,
        "planning_steps": Count(),
    },
    EvolutionSettings: {
        "population_size": Count(least=4),
        "episodes_per_member": Count(),
        "sigma": Size(1.5),
        "beta1": Horizon(),
        "selection_share": Size(1, most=1),
        "elitism": Size(1, most=0.5),
        "init_std": Size(1.5),
        "crossover": Choice(["none", "uniform", "one_point"]),
    },
    CEMRLSettings: {"initial_variance": Size(3), "variance_floor": Size(3)},
}


class SearchSpace:
    """The ranges of one algorithm, set to the values of `model`, which was built from the starting entry."""

    def __init__(self, model: Agent, n_timesteps: int) -> None:
        self._start = {**model.settings.to_data(), "n_timesteps": n_timesteps}
        if model.internals.envs.task is None:
            self._start["net_arch"] = (self._start["policy_kwargs"] or {}).get("net_arch") or _default_arch(model)
        else:  # a function has no observations, and no network
            del self._start["normalize_observations"]
        families = [ranges for family, ranges in _RANGES.items() if isinstance(model.settings, family)]
        self.ranges = {
            name: span
            for ranges in families
            for name, span in ranges.items()
            if name in self._start and span.value_at(self._start[name], 1) != span.value_at(self._start[name], -1)
        }

    def changes(self, draws: dict[str, float]) -> dict[str, Any]:
        """Return the settings that the draws move away from their starting values."""
        drawn = {name: self.ranges[name].value_at(self._start[name], draw) for name, draw in draws.items() if draw}
        return {name: value for name, value in drawn.items() if value != self._start[name]}


def with_changes(entry: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    changed = {**entry, **changes}
    if "net_arch" in changes:
        changed["policy_kwargs"] = {**(entry.get("policy_kwargs") or {}), "net_arch": changed.pop("net_arch")}
    return changed


def _default_arch(model: Agent) -> list[int]:
    learner = next((member for _, member, learns in model.internals.members if learns), model)
    return learner.networks.widths("pi")


def _two_digits(number: float) -> float:
    return float(f"{number:.2g}")
