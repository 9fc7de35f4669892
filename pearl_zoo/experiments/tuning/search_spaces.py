"""The search space of `tune` for each algorithm. The default ranges are relative to the starting values."""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from optuna import Trial

from pearl_zoo.agent import Agent
from pearl_zoo.agent.joint import JointSettings
from pearl_zoo.algorithms.alphazero import AlphaZeroSettings
from pearl_zoo.algorithms.ars import ARSSettings
from pearl_zoo.algorithms.cemrl import CEMRLSettings
from pearl_zoo.algorithms.cmaes import CMAESSettings
from pearl_zoo.algorithms.crossq import CrossQSettings
from pearl_zoo.algorithms.dqn import DQNSettings
from pearl_zoo.algorithms.families import OfflineSettings, ReplaySettings, RolloutSettings
from pearl_zoo.algorithms.iql import IQLSettings
from pearl_zoo.algorithms.pbt import PBTSettings
from pearl_zoo.algorithms.td3bc import TD3BCSettings
from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.evolution import EvolutionSettings
from pearl_zoo.experiments.config.literals import parse_pairs
from pearl_zoo.experiments.config.yaml_files import parse_word
from pearl_zoo.settings.policy_options import PolicyOptions


@dataclass(frozen=True)
class Size:
    """A number or a linear schedule, halved or doubled up to `doublings` times."""

    doublings: float = 2
    most: float = math.inf

    def draw(self, trial: Trial, name: str) -> float:
        return trial.suggest_float(name, -self.doublings, self.doublings)

    def value_at(self, start: Any, draw: float) -> Any:
        if isinstance(start, dict):  # a schedule, or action noise
            return {key: self.value_at(v, draw) if key in ("start", "end", "sigma") else v for key, v in start.items()}
        if isinstance(start, list):
            return [self.value_at(item, draw) for item in start]
        if isinstance(start, str):  # as in "lin_0.1" and "auto_0.1"; a bare "auto" starts at 1
            kind, _, number = start.partition("_")
            return f"{kind}_{self.value_at(float(number or 1), draw)}"
        return None if start is None else min(_two_digits(start * 2**draw), self.most)


class Horizon(Size):
    """A factor just below 1, such as gamma, whose distance from 1 is halved or doubled."""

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
        # None, 0 and -1 are special values, so they are not scaled.
        return max(self.least, round(start * 2.0**draw)) if isinstance(start, int) and start > 0 else start


class Lookahead(Count):
    """The n of the n-step return. A value of 1 is left unchanged, because HER and Dyna-Q allow no other."""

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


Range = Size | Count | Choice  # in each of these, a draw of 0 gives the starting value


@dataclass(frozen=True)
class Between:
    """An absolute range given by the user. It is sampled on a log scale if it spans a factor of ten or more."""

    low: float
    high: float
    is_whole: bool

    def draw(self, trial: Trial, name: str) -> float:
        is_wide = self.low > 0 and self.high >= 10 * self.low
        if self.is_whole:
            return trial.suggest_int(name, int(self.low), int(self.high), log=is_wide)
        return trial.suggest_float(name, self.low, self.high, log=is_wide)

    def value_at(self, start: Any, draw: float) -> Any:
        if isinstance(start, list) and all(isinstance(width, int) for width in start):
            return [draw] * len(start)  # the layers of net_arch
        number = draw if self.is_whole else min(max(float(f"{draw:.4g}"), self.low), self.high)
        return f"{start[:3]}_{number}" if isinstance(start, str) and start.startswith(("lin_", "cos_")) else number


@dataclass(frozen=True)
class OneOf:
    """A list of values given by the user."""

    options: Sequence[Any]

    def draw(self, trial: Trial, name: str) -> int:
        return trial.suggest_categorical(name, range(len(self.options)))

    def value_at(self, start: Any, draw: Any) -> Any:
        return self.options[draw]


_INNER = "policy_kwargs."
_SWITCH = Choice([False, True])
# Each group of ranges applies to the algorithms whose settings derive from that class, if they have the setting.
_RANGES: dict[type, dict[str, Range]] = {
    object: {
        "n_timesteps": Count(down=2, up=0),
        "net_arch": Count(),
        "learning_rate": Size(),
        "gamma": Horizon(),
        "normalize_observations": _SWITCH,
    },
    RolloutSettings: {
        "n_steps": Count(2, 2),
        "batch_size": Count(least=2),
        "n_epochs": Count(),
        "gae_lambda": Horizon(),
        "clip_range": Size(1, most=0.5),
        "target_kl": Size(1.5),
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
    IQLSettings: {"expectile": Horizon(0.7), "beta": Size(1.5)},
    TD3BCSettings: {"alpha": Size()},
    EvolutionSettings: {
        "population_size": Count(least=4),
        "episodes_per_member": Count(),
        "sigma": Size(1.5),
        "beta1": Horizon(),
        "max_speed": Size(1.5),
        "selection_share": Size(1, most=1),
        "elitism": Size(1, most=0.5),
        "init_std": Size(1.5),
        "line_sigma": Size(1.5),
        "emitter": Choice(["gaussian", "line", "cma-mae"]),
        "crossover": Choice(["none", "uniform", "one_point"]),
    },
    ARSSettings: {"n_delta": Count(least=2), "n_top": Count(), "delta_std": Size(1.5)},
    JointSettings: {"batch_size": Count(), "gradient_steps": Count(), "n_steps": Lookahead(), "tau": Size(most=1)},
    AlphaZeroSettings: {
        "n_simulations": Count(least=2),
        "gradient_steps": Count(),
        "td_lambda": Horizon(),
        "random_move_rate": Size(1, most=0.5),
    },
    PBTSettings: {"perturbation_interval": Count(2, 2), "exploit_share": Size(1, most=0.5)},
    CMAESSettings: {"separable": _SWITCH},
    CEMRLSettings: {"initial_variance": Size(3), "variance_floor": Size(3)},
}


class HyperparameterSpace:
    """The search space around the settings of `model`, which was built from the starting config entry.

    Each of `terms` is a setting's name, `name:low:high` or `name:[a, b]`. Without terms, all default ranges are used.
    """

    def __init__(self, model: Agent, n_timesteps: int, terms: Sequence[str] | None = None) -> None:
        self._settings = model.settings
        self._start = {**model.settings.to_data(), "n_timesteps": n_timesteps}
        for key in {*PolicyOptions.common, *model.settings.policy_defaults} - {"net_arch"}:
            self._start[_INNER + key] = (self._start["policy_kwargs"] or {}).get(key)
        if model.env_source.task is None:
            self._start["net_arch"] = (self._start["policy_kwargs"] or {}).get("net_arch") or _default_arch(model)
        else:  # a black-box function has no observations
            del self._start["normalize_observations"]
        for name in self._start.get("search_space", ()):  # PBT searches those itself
            del self._start[name]
        if isinstance(model.settings, CrossQSettings):  # it has no target network
            del self._start["tau"]
        if isinstance(model.settings, OfflineSettings) and not model.settings.online:  # these apply only online
            for name in ("train_freq", "gradient_steps", "action_noise"):
                self._start.pop(name, None)
        families = [ranges for family, ranges in _RANGES.items() if isinstance(model.settings, family)]
        usual = {name: span for ranges in families for name, span in ranges.items() if self._moves(name, span)}
        chosen = {term.partition(":")[0].strip().replace(f"{_INNER}net_arch", "net_arch"): term for term in terms or ()}
        if len(chosen) < len(terms or ()):
            raise UsageError("--search names a setting twice. Remove one.")
        wanted = chosen or {name: name for name in usual if name != "n_timesteps"}  # the budget is the user's to choose
        names = [name for name in {**usual, **wanted} if name in wanted]
        self.terms = [wanted[name] for name in names]
        self.ranges = {name: self._range(name, wanted[name].partition(":")[2].strip(), usual) for name in names}
        self.relative_ranges = {name: span for name, span in self.ranges.items() if isinstance(span, Range)}

    def changes(self, draws: dict[str, float]) -> dict[str, Any]:
        """Return the settings that the draws move away from their starting values."""
        moved = {name: draw for name, draw in draws.items() if draw or name not in self.relative_ranges}
        drawn = {name: self.ranges[name].value_at(self._start.get(name), draw) for name, draw in moved.items()}
        return {name: value for name, value in drawn.items() if value != self._start[name]}

    def _moves(self, name: str, span: Range) -> bool:
        return name in self._start and span.value_at(self._start[name], 1) != span.value_at(self._start[name], -1)

    def _range(self, name: str, text: str, usual: dict[str, Range]) -> Range | Between | OneOf:
        known, start = self._start.keys() - {"seed"}, self._start.get(name)
        if name not in known:
            raise UsageError(f"{name!r} is not a setting that can be searched here. {suggest(name, known)}")
        if text:
            return self._own_range(name, text)
        span = usual.get(name) or (_SWITCH if isinstance(start, bool) else Count() if type(start) is int else Size())
        if name not in usual and not (isinstance(start, int | float) and self._moves(name, span)):
            raise UsageError(
                f"{name} is {start}, so no default range can be built around it. Give a range as {_forms(name)}."
            )
        return span

    def _own_range(self, name: str, text: str) -> Between | OneOf:
        if text.startswith("["):
            if len(options := parse_pairs([f"values:{text}"])["values"]) < 2:
                raise UsageError(f"--search {name}:{text} needs at least two values.")
            return OneOf(options)
        ends = [parse_word(word.strip()) for word in text.split(":")]
        are_numbers = len(ends) == 2 and all(type(end) in (int, float) for end in ends)
        if not (are_numbers and -math.inf < ends[0] < ends[1] < math.inf):
            raise UsageError(
                f"--search {name}:{text} is not a valid range. Write {_forms(name)}, with the lower bound first."
            )
        fraction = ends[0] + min(0.5, (ends[1] - ends[0]) / 2)
        whole = name in ("net_arch", "n_timesteps") or not self._takes(name, fraction)
        span = Between(*ends, is_whole=whole and all(end == int(end) for end in ends))  # type: ignore[misc]
        for end in ends if name != "n_timesteps" else ():
            self._check(name, span.value_at(self._start.get(name), int(end) if span.is_whole else end))
        return span

    def _takes(self, name: str, value: Any) -> bool:
        with contextlib.suppress(UsageError):
            self._check(name, value)
            return True
        return False

    def _check(self, name: str, value: Any) -> None:
        self._settings.parse(with_changes(dict(self._settings), {name: value}))


def with_changes(entry: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    inner = {name: value for name, value in changes.items() if name == "net_arch" or name.startswith(_INNER)}
    changed = {**entry, **{name: value for name, value in changes.items() if name not in inner}}
    if inner:
        options = {name.removeprefix(_INNER): value for name, value in inner.items()}
        changed["policy_kwargs"] = {**(entry.get("policy_kwargs") or {}), **options}
    return changed


def _forms(name: str) -> str:
    return f"{name}:LOW:HIGH or {name}:[A,B,C]"


def _default_arch(model: Agent) -> list[int]:
    learner = next((member for _, member, learns in model.team_members if learns), model)
    return learner.networks.widths("pi")


def _two_digits(number: float) -> float:
    return float(f"{number:.2g}")
