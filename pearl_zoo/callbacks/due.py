"""When SB3's own callbacks next have work to do, so that training need not stop for them at every step."""

import sys
from typing import Any

_PACKAGES = ("stable_baselines3", "sb3_contrib")
# The attribute that holds the number of calls between two events.
_FREQUENCIES = {"EvalCallback": "eval_freq", "MaskableEvalCallback": "eval_freq", "CheckpointCallback": "save_freq"}
_ROLLOUT_HOOKS = ("on_rollout_start", "_on_rollout_start", "on_rollout_end", "_on_rollout_end")


def timesteps_until_due(callback: Any, now: int, model: Any) -> int:
    """Return the timesteps after `now` until the callback must be called. That is 1 unless it is known to be idle."""
    if hasattr(callback, "timesteps_until_due"):  # it is one of ours
        return callback.timesteps_until_due(now)
    kind = _defining_class(callback, "_on_step")
    if not model.learns_from_steps or _defining_class(callback, "on_step") != "BaseCallback":
        return 1
    if kind == "CallbackList":
        return min((timesteps_until_due(child, now, model) for child in callback.callbacks), default=sys.maxsize)
    if kind == "EveryNTimesteps":
        return callback.last_time_trigger + callback.n_steps - now
    if kind not in _FREQUENCIES:
        return 1
    frequency = getattr(callback, _FREQUENCIES[kind])
    if frequency <= 0:
        return sys.maxsize if kind != "CheckpointCallback" else 1
    if frequency != int(frequency):
        return 1
    return model.num_timesteps + (int(frequency) - callback.n_calls % int(frequency)) * model.n_envs - now


def count_skipped(callback: Any, steps: int) -> None:
    if hasattr(callback, "count_skipped"):
        callback.count_skipped(steps)
        return
    callback.n_calls += steps
    for child in callback.callbacks if _defining_class(callback, "_on_step") == "CallbackList" else ():
        count_skipped(child, steps)


def has_rollout_hooks(callback: Any) -> bool:
    """Whether the callback does something at the start or the end of each rollout."""
    owners = {_defining_class(callback, hook, (*_PACKAGES, "pearl_zoo")) for hook in _ROLLOUT_HOOKS}
    if not owners <= {"BaseCallback", "CallbackList"}:
        return True
    return "CallbackList" in owners and any(map(has_rollout_hooks, callback.callbacks))


def _defining_class(callback: Any, method: str, packages: tuple[str, ...] = _PACKAGES) -> str | None:
    """Return the name of the class whose method the callback has, if that class belongs to one of these packages."""
    owner = next((kind for kind in type(callback).__mro__ if method in vars(kind)), None)
    if owner is None or method in getattr(callback, "__dict__", ()):
        return None
    return owner.__name__ if owner.__module__.partition(".")[0] in packages else None
