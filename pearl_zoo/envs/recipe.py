"""Recipes, which describe how to create an environment from its id. They are plain data, saved in model files."""

import importlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium as gym

from pearl_zoo.envs import TASKS
from pearl_zoo.envs import wrappers as own_wrappers
from pearl_zoo.envs.atari import BATCH_KEYWORDS, is_atari
from pearl_zoo.envs.compiled.ids import ORIGINALS, Factory, is_compiled_team, simulator_for
from pearl_zoo.envs.monitors import RawScore
from pearl_zoo.envs.old_api import explain_old_api
from pearl_zoo.envs.team_ids import imported_id, team_specs
from pearl_zoo.errors import EnvError, MissingExtraError, PearlError, import_extra, install_hint, suggest
from pearl_zoo.storage.values import Custom, find_custom

_ROBOTICS = re.compile("Fetch|HandReach|HandManipulate|PointMaze|AntMaze|AdroitHand|FrankaKitchen")
_STOCK_PACKAGES = ("gymnasium.envs.", "gymnasium_robotics.", "minigrid.envs:", "pearl_zoo.")
# These wrappers only record or display, so a recreated environment omits them.
_OBSERVERS = {"Monitor", "RecordEpisodeStatistics", "RecordVideo", "HumanRendering", "RenderCollection", "RawScore"}


@dataclass(frozen=True)
class Recipe:
    """An id with its keyword arguments and wrappers. A wrapper is a dotted name, `{name: kwargs}` or a callable."""

    id: str
    kwargs: dict[str, Any] = field(default_factory=dict)
    wrappers: list[Any] = field(default_factory=list)
    frame_stack: int = 1
    trusted: bool = True  # false for one read from a file, which must not make us import a module

    @classmethod
    def of(cls, env: gym.Env) -> "Recipe | None":
        """Describe an environment that came from `gymnasium.make`."""
        spec = env.spec
        registered = gym.registry.get(spec.id) if isinstance(spec, gym.envs.registration.EnvSpec) else None
        if spec is None or registered is None:
            return None
        kwargs = {
            name: value
            for name, value in spec.kwargs.items()
            if name != "render_mode" and repr(value) != repr(registered.kwargs.get(name, ...))
        }
        if spec.max_episode_steps != registered.max_episode_steps:
            kwargs["max_episode_steps"] = spec.max_episode_steps or -1
        wrappers = [
            Custom(wrapper.name)  # it did not record its arguments
            if wrapper.kwargs is None
            else {wrapper.entry_point.replace(":", "."): wrapper.kwargs}
            for wrapper in spec.additional_wrappers[len(registered.additional_wrappers) :]
            if wrapper.name not in _OBSERVERS
        ]
        return cls(spec.id, kwargs, wrappers)

    @property
    def forgets_episodes(self) -> bool:
        """Whether an episode is known to depend on its seed alone, and not on the resets before it."""
        entry = getattr(gym.registry.get(TASKS.get(self.id, self.id)), "entry_point", "")
        is_stock = isinstance(entry, Factory) or str(entry).startswith(_STOCK_PACKAGES)
        return not self.wrappers and (is_stock or is_compiled_team(self.id) or self.id.startswith(("mpe/", "classic/")))

    def simulator(self) -> Any:
        """Return the compiled simulator of the id, unless it has none or wrappers must see each step."""
        is_bare = not self.wrappers and self.frame_stack == 1 and find_custom(self.kwargs) is None
        return simulator_for(imported_id(self.id), self.kwargs) if is_bare else None

    @property
    def is_plain_atari(self) -> bool:
        """Whether ale-py's own batch does all that the recipe asks for."""
        if not is_atari(self.id) or len(self.wrappers) != 1 or self.kwargs.keys() - BATCH_KEYWORDS:
            return False
        return find_custom(self.wrappers) is None and self._wrapper(self.wrappers[0])[1] is own_wrappers.Atari

    def original(self) -> "Recipe":
        """Return the recipe of the environment that this one is a compiled version of, or else this one."""
        return replace(self, id=ORIGINALS.get(self.id, self.id))

    def is_same_task(self, env_id: str) -> bool:
        """Whether the id names this environment. An environment and its compiled version count as one."""
        ours, theirs = (ORIGINALS.get(bare_id(name), bare_id(name)) for name in (self.id, env_id))
        return TASKS.get(ours, ours) == TASKS.get(theirs, theirs)

    def make(self, **kwargs: Any) -> gym.Env:
        """Build one environment. `kwargs` go to it on top of the recipe's own."""
        lost = find_custom([self.kwargs, self.wrappers])
        if lost is not None:
            raise EnvError(
                f"{self.id} cannot be rebuilt, because it was created with {lost.name}, which is not available from "
                "the file. Pass the environment itself, or supply env_kwargs and env_wrapper in custom_objects."
            )
        steps = [self._wrapper(entry) for entry in self.wrappers]
        skips_frames = any(wrap is own_wrappers.Atari for _, wrap, _ in steps)  # so the game itself must not
        env = self._unwrapped({**({"frameskip": 1} if skips_frames else {}), **self.kwargs, **kwargs})
        env = RawScore(env) if steps and isinstance(env, gym.Env) else env
        for name, wrap, options in steps:
            try:
                env = wrap(env, **options)
            except (TypeError, ValueError, AssertionError) as error:
                raise EnvError(
                    f"The wrapper {name} with the arguments {options} cannot be applied to {self.id}: {error}"
                ) from error
        env = own_wrappers.MiniGridCells(env) if own_wrappers.has_mission(env) else env
        return self._stacked(env) if self.frame_stack > 1 else env

    def _stacked(self, env: Any) -> Any:
        return own_wrappers.FrameStack(env, self.frame_stack)

    def wrapper_names(self) -> list[str]:
        entries = (next(iter(entry)) if isinstance(entry, dict) else entry for entry in self.wrappers)
        names = (
            entry.name if isinstance(entry, Custom) else getattr(entry, "__name__", str(entry)) for entry in entries
        )
        return [name.rpartition(".")[2] for name in names]

    def portable(self) -> "Recipe":
        """Return a recipe for workers, which do not run the user's script and so cannot find its wrappers by name."""
        return replace(self, wrappers=[{wrap: options} for _, wrap, options in map(self._wrapper, self.wrappers)])

    def _unwrapped(self, kwargs: dict[str, Any]) -> Any:
        return _make(self.original().id, kwargs)

    def _wrapper(self, entry: Any) -> tuple[str, Callable[..., gym.Env], dict[str, Any]]:
        name, options = next(iter(entry.items())) if isinstance(entry, dict) else (entry, None)
        if callable(name):
            return getattr(name, "__name__", repr(name)), name, options or {}
        if (stock := stock_wrapper(name)) is not None:
            return name, stock, options or {}
        if not self.trusted:
            raise EnvError(
                f"The model file asks for the wrapper {name}, and importing it would run that module's code. If "
                "you trust it, load with trust_wrappers=True (--trust-wrappers); or pass the environment itself."
            )
        module, _, attribute = name.rpartition(".")
        try:
            return name, getattr(importlib.import_module(module), attribute), options or {}
        except (ImportError, AttributeError, ValueError, TypeError) as error:
            raise EnvError(f"Cannot import the wrapper {name!r}: {error}. Give it as module.Class.") from error


def stock_wrapper(name: str) -> type[gym.Wrapper] | None:
    """Return the wrapper of that dotted name if it is Gymnasium's or ours, and so safe for any file to name."""
    module, _, attribute = name.rpartition(".")
    if not re.fullmatch(r"gymnasium\.wrappers(\.\w+)?|pearl_zoo\.envs\.(wrappers|atari)", module):
        return None
    found = getattr(own_wrappers if module.startswith("pearl_zoo") else gym.wrappers, attribute, None)
    # An untrusted file must not be able to choose wrappers that write files or open windows.
    is_safe = isinstance(found, type) and issubclass(found, gym.Wrapper) and attribute not in _OBSERVERS
    return found if is_safe else None


def foreign_wrappers(wrappers: Any) -> list[str]:
    """Return the names in an `env_wrapper` that are neither Gymnasium's nor ours."""
    entries = wrappers if isinstance(wrappers, list) else [wrappers] if wrappers else []
    names = [str(name) for entry in entries for name in (entry if isinstance(entry, dict) else [entry])]
    return [name for name in names if name != "$custom" and stock_wrapper(name) is None]


def bare_id(env_id: str) -> str:
    """Drop the `module:` prefix, which makes Gymnasium import that module."""
    return env_id.rpartition(":")[2]


def _make(env_id: str, kwargs: dict[str, Any]) -> gym.Env:
    if env_id not in gym.registry and _ROBOTICS.match(env_id):
        import_extra("gymnasium_robotics", "robotics")
    if env_id not in gym.registry and is_atari(env_id):
        import_extra("ale_py", "atari")
    if env_id not in gym.registry and own_wrappers.is_minigrid(env_id):
        import_extra("minigrid", "minigrid")
    if env_id in TASKS and not any((spec.namespace, spec.name) == (None, env_id) for spec in gym.registry.values()):
        env_id = TASKS[env_id]  # unless the user has registered an environment of that name
    try:
        return gym.make(env_id, **kwargs)
    except PearlError:
        raise
    except gym.error.UnregisteredEnv as error:
        raise EnvError(unknown_id(env_id)) from error
    except (gym.error.DependencyNotInstalled, ImportError) as error:
        if re.search("mujoco[-_]py|mujoco<|mujoco v2 and v3", str(error)):  # our extra would not help
            raise EnvError(f"{env_id} needs an obsolete MuJoCo. Use the environment's newest version.") from error
        extra = next((name for name in ("box2d", "mujoco") if name in str(error).lower()), None)
        remedy = install_hint(extra) if extra else str(error)
        raise MissingExtraError(f"{env_id} needs a package that is not installed. {remedy}") from error
    except gym.error.Error as error:
        raise EnvError(f"Cannot make {env_id}: {error}") from error
    except TypeError as error:
        explain_old_api(env_id, error)
        raise EnvError(f"Cannot make {env_id} with env_kwargs={kwargs}: {error}") from error


def unknown_id(env_id: str) -> str:
    nearest = suggest(env_id, [*gym.registry, *TASKS, *team_specs()])
    return (
        f"There is no environment {env_id!r}. {nearest + ' ' if nearest.startswith('Did') else ''}"
        "To use your own, first import the module that registers it (--gym-packages on the command line)."
    )
