"""Plays a trained agent in a window or records it to a video, for Gymnasium and PettingZoo environments."""

import contextlib
import os
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import gymnasium as gym

from pearl_zoo.agent import Agent
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.errors import EnvError, PearlError, UsageError
from pearl_zoo.evaluation import Evaluator, evaluate_policy
from pearl_zoo.export.video import video_writer

if TYPE_CHECKING:
    from pettingzoo import AECEnv, ParallelEnv

Env: TypeAlias = "gym.Env | AECEnv | ParallelEnv"

_MODE = "rgb_array"
_DEFAULT_FPS = 30
_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY")
_OFFSCREEN = {"MUJOCO_GL": "egl", "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
# Environments that Gymnasium has removed, each with the closest version that has the same spaces.
_SUCCESSORS = {
    **{f"{name}-v2": f"{name}-v3" for name in ("LunarLander", "LunarLanderContinuous", "CarRacing")},
    **{f"{name}-v3": f"{name}-v4" for name in ("HalfCheetah", "Hopper", "Humanoid", "Swimmer", "Walker2d")},
    **{f"Fetch{name}-v1": f"Fetch{name}-v4" for name in ("Reach", "Push", "Slide", "PickAndPlace")},
}


class _LongEnough(Exception):
    """Ends an episode from within its callback."""


def replace_retired_env(model: Agent) -> str | None:
    """If the agent's environment is no longer available, switch to its successor and return a notice for the user."""
    recipe = model.recipe
    if recipe is None or recipe.id not in _SUCCESSORS or model.get_env() is not None:
        return None
    model.env_source.recipe = replace(recipe, id=_SUCCESSORS[recipe.id])
    return f"{recipe.id} is no longer available, so {_SUCCESSORS[recipe.id]} is used instead. Its returns may differ."


def can_record(model: Agent, env: "Env | None" = None) -> bool:
    """Return whether `env` renders RGB frames or, without `env`, whether the agent's own environment can."""
    if env is not None:
        return getattr(env, "render_mode", None) == _MODE and not isinstance(env, gym.vector.VectorEnv)
    return _MODE in render_modes(model)


def render_modes(model: Agent) -> Collection[str]:
    with contextlib.closing(model.make_env()) as env:
        return _metadata(env).get("render_modes", ())


@contextlib.contextmanager
def recording(model: Agent, path: Path, env: "Env | None" = None) -> Iterator[tuple[Env, Callable[..., None]]]:
    """Yield an environment, and the callback for `evaluate_policy` that adds a frame to the video."""
    if not can_record(model, env):
        raise UsageError(f'The environment has no render mode "{_MODE}", so it cannot be recorded. Remove --video.')
    with contextlib.ExitStack() as stack:
        stack.enter_context(_offscreen())
        if env is None:
            env = stack.enter_context(contextlib.closing(model.make_env(render_mode=_MODE)))
        add_frame = stack.enter_context(video_writer(path, _frame_rate(env)))
        yield env, lambda *step: add_frame(_render(env))


def record_episode(
    model: Agent, path: Path, env: "Env | None", *, seed: int, deterministic: bool, max_seconds: float
) -> None:
    """Record one episode, up to a video length of `max_seconds`."""
    with recording(model, path, env) as (recorded, add_frame), contextlib.suppress(_LongEnough):
        frames_left = max_seconds * _frame_rate(recorded)

        def on_step(*step: object) -> None:
            nonlocal frames_left
            add_frame()
            frames_left -= 1
            if frames_left <= 0:
                raise _LongEnough

        evaluate_policy(model, recorded, 1, deterministic, callback=on_step, seed=seed)


def _metadata(env: Env) -> dict[str, Any]:
    """PettingZoo's base classes have no default for `metadata`."""
    return getattr(env, "metadata", {})


def _frame_rate(env: Env) -> float:
    return float(_metadata(env).get("render_fps") or _DEFAULT_FPS)


def _render(env: Env) -> Any:
    try:
        return env.render()
    except PearlError:
        raise
    except Exception as error:  # each renderer has errors of its own
        needs_opengl = "mujoco" in sys.modules and "GL" in str(error).upper()
        way_out = "Install EGL or OSMesa, and set MUJOCO_GL to egl or osmesa." if needs_opengl else "Fix its render()."
        raise EnvError(f"The environment cannot render ({type(error).__name__}: {error!s:.300}). {way_out}") from error


@contextlib.contextmanager
def _offscreen() -> Iterator[None]:
    """Select offscreen rendering if there is no display. Renderers read these variables at their first frame."""
    is_headless = sys.platform == "linux" and not any(map(os.getenv, _DISPLAYS))
    ours = {name: value for name, value in _OFFSCREEN.items() if is_headless and name not in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            os.environ.pop(name, None)


def score(model: Agent, episodes: int, seed: int | None, deterministic: bool) -> list[Episode]:
    """Play episodes on the agent's own environment."""
    assert model.recipe is not None
    with contextlib.closing(Evaluator(model, model.recipe.id, episodes, warn=True)) as evaluator:
        return evaluator.play(episodes, seed, deterministic)


@contextlib.contextmanager
def open_env(model: Agent, window: bool, video: str | None) -> Iterator[tuple[Env, Callable[..., None] | None]]:
    """Yield the agent's own environment, and a callback to run after each step (or None)."""
    if video is not None:
        with recording(model, Path(video).expanduser()) as recorded:
            yield recorded
    else:
        with contextlib.closing(model.make_env(render_mode="human" if window else None)) as env:
            yield env, None


def why_no_window(model: Agent) -> str | None:
    """Return the reason why the agent's environment cannot open a window, or None if it can."""
    if sys.platform == "linux" and not any(map(os.getenv, [*_DISPLAYS, "SDL_VIDEODRIVER"])):
        return "there is no display"
    return None if "human" in render_modes(model) else 'the environment has no "human" render mode'
