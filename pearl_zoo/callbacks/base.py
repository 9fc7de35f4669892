"""The callback protocol, which is SB3's: callbacks of either library work with either, and nest in each other."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, ClassVar


class BaseCallback:
    """Override the hooks that you need. `_on_step` runs after each step of the batch of environments.

    `self.locals` holds `rewards`, `dones`, `infos`, `actions` and `new_obs` of that step.
    """

    saved: ClassVar[tuple[str, ...]] = ()  # attributes, numbers or lists, that a model file keeps for a resume
    model: Any

    def __init__(self, verbose: int = 0) -> None:
        self.verbose = verbose
        self.n_calls = 0
        self.num_timesteps = 0
        self.locals: dict[str, Any] = {}
        self.globals: dict[str, Any] = {}
        self.parent: Any = None

    @property
    def training_env(self) -> Any:
        return self.model.get_env()

    @property
    def logger(self) -> Any:
        return self.model.logger

    def _init_callback(self) -> None:
        """`self.model` has been set."""

    def _on_training_start(self) -> None:
        """`learn` begins."""

    def _on_rollout_start(self) -> None:
        """The collection for the next update, or a generation, begins."""

    def _on_step(self) -> bool:
        """Return False to stop training."""
        return True

    def _on_rollout_end(self) -> None:
        """The collection is over, and the update comes next."""

    def _on_training_end(self) -> None:
        """`learn` is about to return."""

    def _children(self) -> list[Any]:
        return []

    def _timesteps_until_due(self, now: int) -> int:
        """Our own callbacks say how long `_on_step` has nothing to do, so that many steps can be taken at once."""
        return 1

    def timesteps_until_due(self, now: int) -> int:
        """A class's `_timesteps_until_due` holds only until a subclass or the instance overrides the step hook."""
        for namespace in map(vars, (self, *type(self).__mro__)):
            if "_timesteps_until_due" in namespace:
                return self._timesteps_until_due(now)
            if "on_step" in namespace or "_on_step" in namespace:
                break
        return 1

    def needs_each_step(self) -> bool:
        return self.timesteps_until_due(now=-sys.maxsize) == 1

    def count_skipped(self, steps: int) -> None:
        self.n_calls += steps

    def descendants(self) -> Iterator["BaseCallback"]:
        """Yield the callbacks of ours that run inside this one, at any depth."""
        for child in self._children():
            if isinstance(child, BaseCallback):
                yield child
                yield from child.descendants()

    def init_callback(self, model: Any) -> None:
        self.model = model
        for child in self._children():
            child.init_callback(model)
        self._init_callback()

    def on_training_start(self, locals_: dict[str, Any], globals_: dict[str, Any]) -> None:
        self.locals, self.globals, self.num_timesteps = locals_, globals_, self.model.num_timesteps
        for child in self._children():
            child.on_training_start(locals_, globals_)
        self._on_training_start()

    def on_rollout_start(self) -> None:
        self._on_rollout_start()

    def update_locals(self, locals_: dict[str, Any]) -> None:
        if locals_ is not self.locals:
            self.locals.update(locals_)
            for child in self._children():
                child.update_locals(locals_)

    def on_step(self) -> bool:
        self.n_calls += 1
        self.num_timesteps = self.model.num_timesteps
        return wants_to_continue(self._on_step())

    def on_rollout_end(self) -> None:
        self._on_rollout_end()

    def on_training_end(self) -> None:
        self._on_training_end()


def wants_to_continue(answer: Any) -> bool:
    """Only a false answer stops training: a hook that forgets to return does not."""
    return answer is None or bool(answer)


class EventCallback(BaseCallback):
    """Runs a child callback whenever a subclass calls `_on_event`."""

    def __init__(self, callback: Any = None, verbose: int = 0) -> None:
        super().__init__(verbose)
        self.callback = callback

    def init_callback(self, model: Any) -> None:
        for child in self._children():
            child.parent = self
        super().init_callback(model)

    def _children(self) -> list[Any]:
        return [] if self.callback is None else [self.callback]

    def _on_event(self) -> bool:
        return self.callback is None or wants_to_continue(self.callback.on_step())


class CallbackList(BaseCallback):
    """Runs several callbacks in order. All of them run, and any of them can stop training."""

    def __init__(self, callbacks: list[Any]) -> None:
        super().__init__()
        self.callbacks = [child if hasattr(child, "on_step") else ConvertCallback(child) for child in callbacks]

    def init_callback(self, model: Any) -> None:
        for child in self.callbacks:
            child.parent = self.parent
        super().init_callback(model)

    def _children(self) -> list[Any]:
        return self.callbacks

    def _timesteps_until_due(self, now: int) -> int:
        waits = (child.timesteps_until_due(now) if isinstance(child, BaseCallback) else 1 for child in self.callbacks)
        return min(waits, default=sys.maxsize)

    def count_skipped(self, steps: int) -> None:
        super().count_skipped(steps)
        for child in self.callbacks:
            child.count_skipped(steps)

    def _on_rollout_start(self) -> None:
        for child in self.callbacks:
            child.on_rollout_start()

    def _on_step(self) -> bool:
        answers = [wants_to_continue(child.on_step()) for child in self.callbacks]
        return all(answers)

    def _on_rollout_end(self) -> None:
        for child in self.callbacks:
            child.on_rollout_end()

    def _on_training_end(self) -> None:
        for child in self.callbacks:
            child.on_training_end()


class ConvertCallback(BaseCallback):
    """Runs `callback(locals, globals)` at every step."""

    def __init__(self, callback: Callable[[dict[str, Any], dict[str, Any]], Any] | None, verbose: int = 0) -> None:
        super().__init__(verbose)
        self.callback = callback

    def _on_step(self) -> bool:
        return self.callback is None or self.callback(self.locals, self.globals)
