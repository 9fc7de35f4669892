"""The return of random actions, which is the zero of a normalised score."""

import contextlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from pearl_zoo.benchmarks.scores.results import write_text
from pearl_zoo.benchmarks.scores.run import final_seeds
from pearl_zoo.envs.build import as_batch
from pearl_zoo.envs.episodes import play
from pearl_zoo.envs.recipe import Recipe
from pearl_zoo.utils.files import safe_name


def random_score(folder: Path, env: str, episodes: int) -> float:
    """Return the mean over the episodes of the final score. It is measured once, and kept in `folder`."""
    path = folder / "runs" / "random" / f"{safe_name(env)}.json"
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        return float(json.loads(path.read_text("utf-8"))["score"])
    with contextlib.closing(as_batch(Recipe(env))) as envs:
        envs.action_space.seed(0)

        def act(*_: Any) -> np.ndarray:
            return np.array([envs.action_space.sample()])

        score = float(play(envs, final_seeds(episodes), act)[1].mean())
    write_text(path, json.dumps({"env": env, "episodes": episodes, "score": score}) + "\n")
    return score
