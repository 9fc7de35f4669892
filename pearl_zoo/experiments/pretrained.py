"""The pretrained agents that ship with the package, each with a record of its settings and scores."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from pearl_zoo import agent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.envs.compiled.ids import ORIGINALS
from pearl_zoo.errors import NotFoundError, suggest
from pearl_zoo.experiments.config.yaml_files import read_yaml
from pearl_zoo.experiments.package_data import goals_file, pretrained_file, record_files
from pearl_zoo.experiments.records import RunRecord


@dataclass(frozen=True)
class Goal:
    """The score at which an environment counts as solved. trained/goals.yml explains the measures."""

    mark: float  # the threshold
    measure: str = "return"
    episodes: int = 100
    opponent: str | None = None  # in a board game
    runs: int | None = None  # the number of seeds, if it is not the usual one
    benchmark: bool = False  # whether runs use their whole budget, and are scored by their final model

    @property
    def what_counts(self) -> str:
        return self.measure + (f" against {self.opponent}" if self.opponent else "")

    def show(self, score: float) -> str:
        if self.measure != "return":
            return f"{score:.1%}".replace(".0%", "%")
        decimals = 0 if abs(self.mark) >= 500 else 1 if abs(self.mark) >= 1 else 2
        return f"{score:,.{decimals}f}"


@dataclass
class PretrainedRecord:
    algo: str
    env: str
    goal: Goal
    entry: dict[str, Any]
    versions: dict[str, str] = field(default_factory=dict)
    runs: list[RunRecord] = field(default_factory=list)

    @property
    def shipped(self) -> RunRecord:
        """The run whose agent is shipped. It is always the first seed, regardless of how the others scored."""
        return self.runs[0]

    @property
    def passes(self) -> bool:
        return self.shipped.score >= self.goal.mark

    @classmethod
    def read(cls, path: Path) -> Self:
        data = json.loads(path.read_text("utf-8"))
        runs = [RunRecord.from_summary(run) for run in data["runs"]]
        return cls(**{**data, "goal": Goal(**data["goal"]), "runs": runs})

    def to_data(self) -> dict[str, Any]:
        return {**asdict(self), "runs": [run.summary() for run in self.runs]}


def read_goals() -> dict[tuple[str, str], Goal]:
    """Return the goal of each algorithm and environment in the zoo."""
    goals: dict[tuple[str, str], Goal] = {}
    for env, row in read_yaml(goals_file()).items():
        algos, own_thresholds = row.pop("algos"), row.pop("marks", {})
        goals |= {(algo, env): Goal(**{**row, "mark": own_thresholds.get(algo, row["mark"])}) for algo in algos}
    return goals


def return_thresholds() -> dict[str, float]:
    """Return the zoo's threshold for each environment that is scored by its return."""
    return {env: goal.mark for (_, env), goal in read_goals().items() if goal.measure == "return"}


def pretrained(algo: str, env_id: str, **options: Any) -> "agent.Agent":
    """Load the pretrained agent for an algorithm and an environment id, such as `pretrained("ppo", "CartPole-v1")`.

    Keyword arguments, such as `env` and `device`, are passed to `load`. `list_pretrained` lists the available agents.
    """
    algo = algorithm_class(algo).algorithm_name
    file = pretrained_file(algo, str(env_id))
    if not file.is_file():
        raise NotFoundError(f"There is no pretrained {algo} agent for {env_id!r}. {alternatives(algo, env_id)}")
    return agent.Agent.load(file, **options)


def list_pretrained() -> list[tuple[str, str]]:
    """Return an `(algorithm, environment id)` pair for every agent that `pretrained` can load."""
    return [(record.algo, record.env) for record in records()]


def records() -> list[PretrainedRecord]:
    found = map(PretrainedRecord.read, record_files())
    return sorted(found, key=lambda record: (record.algo, record.env))


def alternatives(algo: str, env_id: str) -> str:
    """Return a sentence that suggests the closest pretrained agents, for a pair that has none."""
    pairs = list_pretrained()
    if others := [name for name, env in pairs if env == ORIGINALS.get(env_id, env_id)]:
        return f"That environment has pretrained agents for: {', '.join(others)}."
    own = [env for name, env in pairs if name == algo]
    return f"{suggest(env_id, own) if own else ''} `pearl-zoo list` shows all pretrained agents.".lstrip()
