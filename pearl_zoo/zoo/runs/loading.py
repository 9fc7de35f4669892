"""Finds and loads a trained agent."""

import os
from pathlib import Path
from typing import Any

from pearl_zoo.agent import Agent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.errors import NotFoundError
from pearl_zoo.zoo import package_data
from pearl_zoo.zoo.pretrained import alternatives
from pearl_zoo.zoo.runs.folders import Run, find_runs


def find(algo: str, env_id: str, log_folder: str, *, best: bool) -> tuple[str, str]:
    """Return the model file of the newest run that has one, or else the pretrained one, and which it is."""
    algo = algorithm_class(algo).algorithm_name
    for run in find_runs(Path(log_folder).expanduser(), algo, env_id):
        if file := _model_of(run, best):
            return str(file), f"the newest run with a model: {file}"
    pretrained = package_data.pretrained_file(algo, env_id)
    if pretrained.is_file():
        return str(pretrained), f"the pretrained agent: {pretrained}"
    raise NotFoundError(
        f"There is no model of {algo} on {env_id} in {log_folder}, and no pretrained one. Train one with "
        f"`pearl-zoo train --algo {algo} --env {env_id}`, or name the folder of your runs with -f. "
        + alternatives(algo, env_id)
    )


def choose(source: str, *, best: bool) -> str:
    """Return the model file of a run folder. Any other source is left to `load`."""
    run = Run(Path(source).expanduser())
    return str(_model_of(run, best) or source)


def load(source: str, env_id: str | None, env_kwargs: dict[str, Any], **options: Any) -> Agent:
    """Load an agent whose recipe builds `env_id`, by default its own, with `env_kwargs` added."""
    model = Agent.load(source, **options)
    recipe = model.recipe
    if recipe is None and env_id is None:
        return model
    if recipe is not None and env_id in (None, recipe.id) and not env_kwargs:
        return model
    if recipe is not None:
        env_id, env_kwargs = env_id or recipe.id, {**recipe.kwargs, **env_kwargs}
    return Agent.load(source, env_id, env_kwargs=env_kwargs, **options)


def _model_of(run: Run, best: bool) -> Path | None:
    """A run that has not finished has no final model yet."""
    files = [run.best_model_file] if best else [run.model_file, run.best_model_file]
    return next(filter(os.path.isfile, files), None)
