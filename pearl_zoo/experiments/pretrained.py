"""The agents that ship with the package, and the record of each: the entry that trained it, and how its runs scored."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from pearl_zoo import agent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.errors import NotFoundError, suggest
from pearl_zoo.experiments.package_data import pretrained_file, record_files
from pearl_zoo.utils.files import write_file

CONFIRMATION_RUNS = 5
LONG_RUN_SECONDS, LONG_RUNS = 300, 3  # an entry whose first run takes this long gets fewer seeds


@dataclass(frozen=True)
class Goal:
    """What counts as solving an environment. trained/goals.yml explains the measures."""

    mark: float
    measure: str = "return"
    episodes: int = 100

    def show(self, score: float) -> str:
        if self.measure != "return":
            return f"{score:.1%}".replace(".0%", "%")
        decimals = 0 if abs(self.mark) >= 500 else 1 if abs(self.mark) >= 1 else 2
        return f"{score:,.{decimals}f}"


@dataclass(frozen=True)
class ScoredRun:
    seed: int
    steps: int
    best_step: int  # of the checkpoint that was scored
    cpu_seconds: float
    score: float  # in the goal's measure
    mean_reward: float
    std_reward: float
    curve: dict[str, float] = field(default_factory=dict)  # each evaluation's mean return, by its step


@dataclass
class Record:
    algo: str
    env: str
    goal: Goal
    entry: dict[str, Any]
    versions: dict[str, str] = field(default_factory=dict)
    runs: list[ScoredRun] = field(default_factory=list)
    earlier_runs: list[ScoredRun] = field(default_factory=list)  # of entries that this one has replaced

    @property
    def shipped(self) -> ScoredRun:
        """The agent is that of the first seed, however the others did."""
        return self.runs[0]

    @property
    def passes(self) -> bool:
        return self.shipped.score >= self.goal.mark

    @property
    def is_complete(self) -> bool:
        is_long = any(run.cpu_seconds >= LONG_RUN_SECONDS for run in self.runs[:1])
        return len(self.runs) >= (LONG_RUNS if is_long else CONFIRMATION_RUNS)

    @classmethod
    def read(cls, path: Path) -> Self:
        data = json.loads(path.read_text("utf-8"))
        runs = {key: [ScoredRun(**run) for run in data[key]] for key in ("runs", "earlier_runs")}
        return cls(**{**data, **runs, "goal": Goal(**data["goal"])})

    def write(self, path: Path) -> None:
        write_file(path, json.dumps(asdict(self), indent=1) + "\n")


def pretrained(algo: str, env_id: str, **options: Any) -> "agent.Agent":
    """Return the agent that ships with the package. Keywords, such as `env` and `device`, go to `load`."""
    algo = algorithm_class(algo).algorithm_name
    file = pretrained_file(algo, str(env_id))
    if not file.is_file():
        raise NotFoundError(f"There is no pretrained {algo} agent for {env_id!r}. {alternatives(algo, env_id)}")
    return agent.Agent.load(file, **options)


def list_pretrained() -> list[tuple[str, str]]:
    """Return the algorithm and the environment's id of every agent that `pretrained` has."""
    return [(record.algo, record.env) for record in records()]


def records() -> list[Record]:
    found = map(Record.read, record_files())
    return sorted(found, key=lambda record: (record.algo, record.env))


def alternatives(algo: str, env_id: str) -> str:
    """Return a sentence that offers the pretrained agents nearest to a pair that has none."""
    pairs = list_pretrained()
    if others := [name for name, env in pairs if env == env_id]:
        return f"That environment has one of: {', '.join(others)}."
    own = [env for name, env in pairs if name == algo]
    return f"{suggest(env_id, own) if own else ''} `pearl-zoo list` shows all pretrained agents.".lstrip()
