"""What a run is asked to do, what it measured, and the file that keeps both."""

import bisect
import dataclasses
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pearl_zoo.utils.files import safe_name

OURS = "pearl_zoo"
SB3 = "sb3"


@dataclass(frozen=True)
class Job:
    """All that decides a run's scores, as JSON holds it. A result stands while its job is the same."""

    library: str
    algo: str
    env: str
    seed: int
    steps: int
    settings: dict[str, Any]
    entry: str  # the key in the library's file that the settings come from
    scale: float
    eval_episodes: int
    final_episodes: int

    def file_in(self, folder: Path) -> Path:
        return result_file(folder, self.library, self.algo, self.env, self.seed)

    def __str__(self) -> str:
        return f"{self.library} {self.algo} on {self.env}, seed {self.seed}"


@dataclass(frozen=True)
class Result:
    """The first four lists have a value for each checkpoint. Seconds count from the process's launch."""

    job: Job
    steps: list[int]
    seconds: list[float]
    cpu_seconds: list[float]
    scores: list[float]
    chosen_step: int
    final_score: float
    final_spread: float
    machine: dict[str, str]

    def reaches(self, mark: float) -> int | None:
        """Return the position of the first checkpoint that scores `mark` or more."""
        return next((at for at, score in enumerate(self.scores) if score >= mark), None)

    def best_within(self, budget: int) -> float:
        """Return the best score of a checkpoint up to `budget`. The last rollout of that very budget may overrun it."""
        count = len(self.steps) if self.job.steps <= budget else bisect.bisect_right(self.steps, budget)
        return max(self.scores[:count], default=math.nan)

    def to_json(self) -> str:
        """One line a field, so that files stay short and their changes readable."""
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in dataclasses.asdict(self).items()]
        return "{\n" + ",\n".join(lines) + "\n}\n"


def result_file(folder: Path, library: str, algo: str, env: str, seed: int) -> Path:
    return folder / "runs" / library / f"{safe_name(algo)}_{safe_name(env)}_{seed}.json"


def read_result(path: Path) -> Result | None:
    """Return None for a file that is missing or damaged: its run is then done again."""
    try:
        fields = json.loads(path.read_text("utf-8"))
        return Result(**{**fields, "job": Job(**fields["job"])})
    except (OSError, ValueError, TypeError, KeyError):
        return None


def stored_result(folder: Path, job: Job) -> Result | None:
    result = read_result(job.file_in(folder))
    return result if result is not None and result.job == job else None
