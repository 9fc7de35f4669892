"""Plays a trained agent on its own environment."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pearl_zoo.agent import Agent
from pearl_zoo.evaluation import episode_seeds, evaluate_policy
from pearl_zoo.zoo.playback.recording import recording


def score(model: Agent, episodes: int, seed: int | None, deterministic: bool) -> tuple[list[float], list[int]]:
    """Return the returns and the lengths of episodes on the agent's own environment."""
    assert model.recipe is not None
    return evaluate_policy(model, model.recipe.id, episodes, deterministic, return_episode_rewards=True, seed=seed)


@contextlib.contextmanager
def stage(model: Agent, window: bool, video: str | None) -> Iterator[tuple[Any, Callable[..., None] | None]]:
    """Yield the agent's own environment, and what to call after each of its steps."""
    if video is not None:
        with recording(model, Path(video).expanduser()) as filmed:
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
