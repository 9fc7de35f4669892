"""Finds a trained agent, and plays it."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pearl_zoo.agent import Agent
from pearl_zoo.agent.registry import algorithm_class
from pearl_zoo.errors import NotFoundError
from pearl_zoo.evaluation import episode_seeds, evaluate_policy
from pearl_zoo.zoo import shipped
from pearl_zoo.zoo.filming import filming
from pearl_zoo.zoo.runs import Run, find_runs


def find(algo: str, env_id: str, log_folder: str, *, best: bool) -> tuple[str, str]:
    """Return the model file of the newest run that has one, or else the pretrained one, and which it is."""
    algo = algorithm_class(algo).algorithm_name
    for run in find_runs(Path(log_folder).expanduser(), algo, env_id):
        if file := _model_of(run, best):
            return str(file), f"the newest run with a model: {file}"
    pretrained = shipped.pretrained_file(algo, env_id)
    if pretrained.is_file():
        return str(pretrained), f"the pretrained agent: {pretrained}"
    raise NotFoundError(
        f"There is no model of {algo} on {env_id} in {log_folder}, and no pretrained one. Train one with "
        f"`pearl-zoo train --algo {algo} --env {env_id}`, or name the folder of your runs with -f. "
        + shipped.alternatives(algo, env_id)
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


def score(model: Agent, episodes: int, seed: int | None, deterministic: bool) -> tuple[list[float], list[int]]:
    """Return the returns and the lengths of episodes on the agent's own environment."""
    assert model.recipe is not None
    return evaluate_policy(model, model.recipe.id, episodes, deterministic, return_episode_rewards=True, seed=seed)


@contextlib.contextmanager
def stage(model: Agent, window: bool, video: str | None) -> Iterator[tuple[Any, Callable[..., None] | None]]:
    """Yield the agent's own environment, and what to call after each of its steps."""
    if video is not None:
        with filming(model, Path(video).expanduser()) as filmed:
            yield filmed
    else:
        with contextlib.closing(model.make_env(render_mode="human" if window else None)) as env:
            yield env, None


def play(
    model: Agent, env: Any, on_step: Callable[..., None] | None, seed: int | None, deterministic: bool
) -> Iterator[tuple[float, int]]:
    """Play one episode after another, and yield the return and the length of each."""
    for episode_seed in episode_seeds(sys.maxsize, seed):
        returns, lengths = evaluate_policy(
            model, env, 1, deterministic, callback=on_step, return_episode_rewards=True, seed=episode_seed
        )
        yield returns[0], lengths[0]


def why_no_window(model: Agent) -> str | None:
    """Return what keeps the agent's environment from opening a window, if anything does."""
    if sys.platform == "linux" and not any(map(os.getenv, ["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"])):
        return "there is no display"
    with contextlib.closing(model.make_env()) as env:
        return None if "human" in env.metadata.get("render_modes", ()) else "the environment has no human mode"


def _model_of(run: Run, best: bool) -> Path | None:
    """A run that has not finished has no final model yet."""
    files = [run.best_model_file] if best else [run.model_file, run.best_model_file]
    return next(filter(os.path.isfile, files), None)
