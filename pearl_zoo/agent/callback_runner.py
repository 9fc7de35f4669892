"""The agent's side of the callbacks: when they run, what they see, and the state that they keep in its file."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from pearl_zoo.callbacks.base import BaseCallback, CallbackList
from pearl_zoo.callbacks.progress_bar import ProgressBarCallback
from pearl_zoo.envs.batch import EnvBatch, Step
from pearl_zoo.envs.episodes import Episode
from pearl_zoo.envs.vec_env import sb3_infos
from pearl_zoo.errors import UsageError
from pearl_zoo.storage.state import capture, restore
from pearl_zoo.utils.arrays import on_host

if TYPE_CHECKING:
    from pearl_zoo.agent import Agent


class Locals(dict[str, Any]):
    """A callback's `self.locals`. The values of a step are worked out only when they are read."""

    def __init__(self) -> None:
        super().__init__()
        self._makers: dict[str, Callable[[], Any]] = {}

    def offer(self, makers: dict[str, Callable[[], Any]]) -> None:
        for name in self._makers:
            self.pop(name, None)
        self._makers = makers

    def __missing__(self, name: str) -> Any:
        self[name] = self._makers[name]()
        return self[name]

    def __contains__(self, name: object) -> bool:
        return name in self._makers or super().__contains__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 (that is this method)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> Any:
        return {**dict.fromkeys(super().keys()), **self._makers}.keys()

    def items(self) -> Any:
        return {name: self[name] for name in self.keys()}.items()


class Hooks:
    def __init__(self, agent: "Agent") -> None:
        self._agent = agent
        self._callback: CallbackList | None = None
        self._states: dict[str, dict[str, Any]] = {}  # of the callbacks of the last run, or from a file
        self._states_are_loaded = False
        self.locals = Locals()
        self.is_learning = False
        self.stopped = False
        self._rng_state: Any = None
        # While episodes of a generation run: the count of steps and the random state that it began with.
        self.generation_start: tuple[int, Any] | None = None
        self._step_is_held = False

    def start(self, callback: Any, total_timesteps: int, starts_afresh: bool, progress_bar: bool) -> None:
        callbacks = [] if callback is None else list(callback) if isinstance(callback, list | tuple) else [callback]
        for entry in callbacks:
            if isinstance(entry, type) or not (hasattr(entry, "on_step") or callable(entry)):
                raise UsageError(f"A callback is an instance of BaseCallback or a function, not {entry!r:.80}.")
        callbacks += [ProgressBarCallback()] if progress_bar else []
        self.is_learning, self.stopped, self._step_is_held = True, False, False
        self._callback = CallbackList(callbacks) if callbacks else None
        agent = self._agent
        self.locals = Locals()
        self.locals.update(self=agent, env=agent.get_env(), callback=self._callback)
        self.locals.update(total_timesteps=total_timesteps, reset_num_timesteps=starts_afresh)
        self.locals.update(
            {name: vars(agent)[name] for name in ("rollout_buffer", "replay_buffer") if name in vars(agent)}
        )
        if self._states_are_loaded and not starts_afresh:
            for key, child in self._stateful():
                for name in self._states.get(key, {}).keys() & {"n_calls", *child.saved}:
                    setattr(child, name, restore(getattr(child, name, None), copy.deepcopy(self._states[key][name])))
        self._states_are_loaded = False
        if self._callback is not None:
            self._callback.init_callback(agent)
            self._callback.on_training_start(self.locals, {})

    def rollout_start(self) -> None:
        if self._callback is not None:
            self._callback.on_rollout_start()

    def mark_random_state(self) -> None:
        self._rng_state = self._agent.rng.bit_generator.state

    def begin_generation(self) -> None:
        """From here to the end of the iteration, a save goes back to the iteration's start."""
        if self.generation_start is None and self.is_learning:
            self.generation_start = self._agent.num_timesteps, self._rng_state

    def step(
        self,
        envs: EnvBatch,
        step: Step,
        episodes: Sequence[Episode],
        observations: np.ndarray,
        actions: np.ndarray,
        new_observations: np.ndarray,
        notes: dict[str, np.ndarray],
    ) -> None:
        if self._callback is None:
            return
        agent = self._agent

        def infos() -> list[dict[str, Any]]:
            rows = sb3_infos(envs, step)
            for row, episode in zip(step.ended, episodes, strict=True):
                rows[row].setdefault("episode", {"r": episode.reward, "l": episode.length})
            return rows

        makers = {
            "rewards": lambda: step.rewards,
            "dones": lambda: step.terminated | step.truncated,
            "infos": infos,
            "actions": lambda: on_host(actions),
            "clipped_actions": lambda: on_host(actions),
            "new_obs": lambda: envs.codec.unpack(new_observations),
            "obs_tensor": lambda: torch.as_tensor(agent.features(observations)),
        }
        if "log_probs" in notes:
            makers["log_probs"] = lambda: torch.as_tensor(notes["log_probs"])
            makers["values"] = lambda: torch.as_tensor(agent.predict_values(envs.codec.unpack(observations)))[:, None]
        self.offer_step(makers)

    def offer_step(self, makers: dict[str, Callable[[], Any]]) -> None:
        """Show the callbacks a step. In a generation they see it once `release_step` is called."""
        self.locals.offer(makers)
        self._step_is_held = True
        if self.generation_start is None:
            self.release_step()

    def release_step(self) -> None:
        if self._step_is_held and self._callback is not None:
            self._step_is_held = False
            self.stopped = not self._callback.on_step() or self.stopped

    def rollout_end(self) -> None:
        if self._callback is not None:
            self._callback.on_rollout_end()

    def iteration_end(self) -> None:
        """A generation's last step is shown after its update, so that callbacks see the new policy."""
        if self.generation_start is not None:
            self.generation_start = None
            self.release_step()
            self.rollout_end()

    def training_end(self) -> None:
        if self._callback is not None:
            self._callback.on_training_end()

    def close(self) -> None:
        if self.generation_start is not None:  # an error or Ctrl-C cut it short, and it will be played again
            self._agent.num_timesteps, self._agent.rng.bit_generator.state = self.generation_start
        self._states = self.state_dict()
        for child in _walk(self._callback):
            if isinstance(child, ProgressBarCallback):
                child.close()
        self._callback, self.generation_start, self.is_learning = None, None, False

    def state_dict(self) -> dict[str, dict[str, Any]]:
        if not self.is_learning:
            return self._states
        names = {key: (child, ("n_calls", *child.saved)) for key, child in self._stateful()}
        return {key: {name: capture(getattr(child, name)) for name in saved} for key, (child, saved) in names.items()}

    def load_state_dict(self, states: dict[str, dict[str, Any]]) -> None:
        self._states, self._states_are_loaded = {key: dict(state) for key, state in states.items()}, True

    def _stateful(self) -> Iterator[tuple[str, BaseCallback]]:
        """Name each callback by its class and its rank among those of that class."""
        seen: Counter[str] = Counter()
        for child in _walk(self._callback):
            if child.saved:
                seen[type(child).__name__] += 1
                yield f"{type(child).__name__} {seen[type(child).__name__]}", child


def _walk(callback: Any) -> Iterator[BaseCallback]:
    if isinstance(callback, BaseCallback):
        yield callback
        for child in callback._children():
            yield from _walk(child)
