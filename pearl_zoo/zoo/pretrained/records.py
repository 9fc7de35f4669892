"""What is known of a pretrained agent: the entry that trained it, and how each run of that entry scored."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from pearl_zoo.utils.files import atomic_write

CONFIRMATION_RUNS = 3
LONG_RUN_SECONDS = 300  # a run that takes this long is not repeated


@dataclass(frozen=True)
class Goal:
    """What counts as solving an environment. trained/goals.yml explains the measures."""

    mark: float
    measure: str = "return"
    episodes: int = 100

    def show(self, score: float) -> str:
        if self.measure != "return":
            return f"{score:.1%}".replace(".0%", "%")
        return f"{score:,.0f}" if abs(self.mark) >= 500 else f"{score:,.1f}"


@dataclass(frozen=True)
class ScoredRun:
    seed: int
    steps: int
    best_step: int  # of the checkpoint that was scored
    cpu_seconds: float
    score: float  # in the goal's measure
    mean_reward: float
    std_reward: float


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
        return len(self.runs) >= CONFIRMATION_RUNS or any(run.cpu_seconds >= LONG_RUN_SECONDS for run in self.runs[:1])

    @classmethod
    def read(cls, path: Path) -> Self:
        data = json.loads(path.read_text("utf-8"))
        runs = {key: [ScoredRun(**run) for run in data[key]] for key in ("runs", "earlier_runs")}
        return cls(**{**data, **runs, "goal": Goal(**data["goal"])})

    def write(self, path: Path) -> None:
        with atomic_write(path) as file:
            file.write(json.dumps(asdict(self), indent=1).encode() + b"\n")
