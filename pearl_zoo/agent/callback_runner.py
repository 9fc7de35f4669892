"""The agent's side of the callbacks: when they run, what they see, and the state that they keep in its file."""

import copy
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pearl_zoo.agent.run_state import Phase
from pearl_zoo.agent.step_locals import Locals, Makers
from pearl_zoo.callbacks.base import BaseCallback, CallbackList
from pearl_zoo.callbacks.progress_bar import ProgressBarCallback
from pearl_zoo.errors import UsageError
from pearl_zoo.sb3.link import family_of
from pearl_zoo.sb3.model import forward_hook_caller, settings_as_attributes
from pearl_zoo.sb3.updates import replace_last_rewards
from pearl_zoo.storage.state import capture, restore

_BUFFERS = ("rollout_buffer", "replay_buffer")


class CallbackRunner:
    def __init__(self, model: Any, phase: Phase) -> None:
        self._model, self._phase = model, phase
        self._is_sb3s_kind = family_of(type(model)) is not None
        self._callback = CallbackList([])
        self._states: dict[str, dict[str, Any]] = {}  # of the callbacks of the last run, or from a file
        self._states_are_loaded = False
        self._locals = Locals()
        self._step_is_held = False
        self.are_listening = self.need_each_step = False
        self.stopped = False
        self.step_on_show: Locals | None = None

    def start(self, callback: Any, total_timesteps: int, starts_afresh: bool, progress_bar: bool) -> None:
        callbacks = [] if callback is None else list(callback) if isinstance(callback, list | tuple) else [callback]
        for entry in callbacks:
            if isinstance(entry, type) or not (hasattr(entry, "on_step") or callable(entry)):
                raise UsageError(f"A callback is an instance of BaseCallback or a function, not {entry!r:.80}.")
        callbacks += [ProgressBarCallback()] if progress_bar else []
        self._phase.is_learning, self.stopped, self._step_is_held = True, False, False
        self._callback, self.are_listening = CallbackList(callbacks), bool(callbacks)
        model, self._locals = self._model, Locals()
        self._locals.update(self=model, env=model.get_env(), callback=self._callback)
        self._locals.update(total_timesteps=total_timesteps, reset_num_timesteps=starts_afresh)
        self._locals.update({name: part for name, part in vars(model).items() if name in _BUFFERS})
        if self._states_are_loaded and not starts_afresh:
            for key, child in self._stateful():
                for name in self._states.get(key, {}).keys() & {"n_calls", *child.saved}:
                    setattr(child, name, restore(getattr(child, name, None), copy.deepcopy(self._states[key][name])))
        self._states_are_loaded = False
        with settings_as_attributes(model):
            self._callback.init_callback(model)
            self._callback.on_training_start(self._locals, {})
        if (caller := forward_hook_caller(model)) is not None:
            caller.init_callback(model)
            caller.on_training_start(self._locals, {})
            self._callback.callbacks.append(caller)
            self.are_listening = True
        self.need_each_step = self._callback.timesteps_until_due(now=-sys.maxsize) == 1

    def rollout_start(self) -> None:
        if self.are_listening:
            self._callback.on_rollout_start()

    def patience(self, width: int) -> int:
        """Return how many steps of so many environments may be taken before a callback has to see one."""
        if not self.are_listening:
            return sys.maxsize
        return max(1, -(-self._callback.timesteps_until_due(self._model.num_timesteps) // width))

    def offer_step(self, makers: Makers, skipped: int = 0) -> None:
        """Show the callbacks a step. In a generation they see it once `release_step` is called."""
        if skipped:
            self._callback.count_skipped(skipped)
        self._locals.offer(makers)
        self._step_is_held = self.are_listening
        if self._phase.generation_start is None:
            self.release_step()

    def release_step(self) -> None:
        if self._step_is_held:
            self._step_is_held = False
            self.step_on_show = self._locals
            try:
                self.stopped = not self._callback.on_step() or self.stopped
            finally:
                self.step_on_show = None
            if self.need_each_step and self._is_sb3s_kind and self._locals.has_changed("rewards"):
                replace_last_rewards(self._model, self._locals["rewards"])

    def rollout_end(self) -> None:
        if self.are_listening:
            self._callback.on_rollout_end()

    def iteration_end(self) -> None:
        """A generation's last step is shown after its update, so that callbacks see the new policy."""
        if self._phase.generation_start is not None:
            self._phase.generation_start = None
            self.release_step()
            self.rollout_end()

    def training_end(self) -> None:
        self._callback.on_training_end()

    def close(self) -> None:
        self._states = self.state_dict()
        for child in self._callback.descendants():
            if isinstance(child, ProgressBarCallback):
                child.close()
        self._callback = CallbackList([])
        self._phase.is_learning = self.are_listening = self.need_each_step = self._step_is_held = False

    def state_dict(self) -> dict[str, dict[str, Any]]:
        if not self._phase.is_learning:
            return self._states
        names = {key: (child, ("n_calls", *child.saved)) for key, child in self._stateful()}
        return {key: {name: capture(getattr(child, name)) for name in saved} for key, (child, saved) in names.items()}

    def load_state_dict(self, states: dict[str, dict[str, Any]]) -> None:
        self._states, self._states_are_loaded = {key: dict(state) for key, state in states.items()}, True

    def _stateful(self) -> Iterator[tuple[str, BaseCallback]]:
        """Name each callback by its class and its rank among those of that class."""
        seen: Counter[str] = Counter()
        for child in self._callback.descendants():
            if child.saved:
                seen[type(child).__name__] += 1
                yield f"{type(child).__name__} {seen[type(child).__name__]}", child
