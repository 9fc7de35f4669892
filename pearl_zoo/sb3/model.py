"""The attributes and methods of SB3's algorithms that ours have no use for."""

import contextlib
import inspect
import math
import pkgutil
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch

from pearl_zoo.buffers import ReplayBuffer, RolloutBuffer
from pearl_zoo.callbacks.base import ConvertCallback
from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.models.networks import ViewedModule
from pearl_zoo.sb3.link import ON_POLICY, Q_LEARNING, Link, family_of
from pearl_zoo.sb3.networks import Called, view_of
from pearl_zoo.sb3.optimizers import OptimizerView
from pearl_zoo.sb3.replay_view import ReplayView
from pearl_zoo.sb3.rollout_view import RolloutView
from pearl_zoo.sb3.updates import call_off_policy_train, call_on_policy_train, train_on_replay
from pearl_zoo.settings.schedules import evaluate_schedule

# SB3's methods that we never call, and what to override in their place.
_NOT_CALLED = {
    "collect_rollouts": "iterate",
    "_sample_action": "explore",
    "_store_transition": "observe",
    "_on_step": "observe",
    "_setup_learn": "learn",
    "_dump_logs": "dump_logs",
    "_update_info_buffer": "observe",
}


def attach(agent: Any) -> None:
    """Lead the agent's networks and buffers to their views."""
    link = Link(agent, view_of)
    for module in (agent.policy, *agent.policy.children()):
        if isinstance(module, ViewedModule):
            vars(module)["link"] = link
    for name, view in (("replay_buffer", ReplayView), ("rollout_buffer", RolloutView)):
        buffer = vars(agent).get(name)
        if isinstance(buffer, ReplayBuffer | RolloutBuffer) and (link.family or name == "replay_buffer"):
            buffer.link = Link(agent, view)


def warn_of_overrides(kind: type) -> None:
    for name in (name for name in _NOT_CALLED if family_of(kind) and _is_users(getattr(kind, name, None))):
        message = f"{kind.__name__}.{name} is never called, as it is a step of SB3's own loop"
        warnings.warn(f"{message}. Override `{_NOT_CALLED[name]}` instead.", PearlWarning, stacklevel=4)


def _is_users(method: Any) -> bool:
    return inspect.isroutine(method) and not method.__module__.startswith("pearl_zoo.")


class SB3Methods:
    """Those that a subclass may override, and call through `super()`."""

    def train(self: Any, gradient_steps: int | None = None, batch_size: int | None = None) -> None:
        """Take so many gradient steps on the replay buffer, or with PPO and A2C learn from the rollout."""
        family, run = family_of(type(self)), self.run_state
        if family is None or self.settings.workers_act:
            raise UsageError(f"{type(self).__name__} has no single update to call. Use `learn`.")
        self.resume_state.check_trainable()
        if family in ON_POLICY:
            if not self.ready():
                raise UsageError("There is no rollout to learn from. Use `learn`, which calls `train` after each.")
            return self.record_update(self.update())
        settings = run.settings
        if batch_size not in (None, settings.batch_size):
            run.settings = settings.parse({**dict(settings), "batch_size": batch_size})
        try:
            return train_on_replay(self, 1 if gradient_steps is None else gradient_steps)
        finally:
            run.settings = settings

    def to_sb3(self, path: Any = None) -> Any:
        """Return SB3's own model with these weights. With `path`, save it too, and beside it any VecNormalize."""
        return pkgutil.resolve_name("pearl_zoo.sb3.files.handover:to_sb3")(self, path)

    def _setup_model(self) -> None:
        """The constructor has built all but what a subclass adds here."""

    def _excluded_save_params(self) -> list[str]:
        return []

    def _update_learning_rate(self: Any, optimizers: Any) -> None:
        rate = self.scheduled("learning_rate")
        self.logger.record("train/learning_rate", rate)
        for optimizer in optimizers if isinstance(optimizers, list) else [optimizers]:
            groups = getattr(optimizer, "param_groups", None) or OptimizerView(optimizer, self).param_groups
            for group in groups:
                group["lr"] = rate


def own_train(agent: Any) -> Callable[[], None] | None:
    """Return what calls a subclass's `train` as SB3 would, if it has one that is meant so."""
    family, train = family_of(type(agent)), agent.train
    if family in (None, "ars") or not _is_users(train) or "learn" in inspect.unwrap(train).__code__.co_names:
        return None
    try:
        inspect.signature(train).bind(**({} if family in ON_POLICY else {"gradient_steps": 1, "batch_size": 1}))
    except TypeError:
        return None
    return lambda: (call_on_policy_train if family in ON_POLICY else call_off_policy_train)(agent)


class ModelView:
    def __init__(self, agent: Any) -> None:
        self._agent, self._run, self._policy = agent, agent.run_state, agent.policy

    def _called(self, name: str) -> Called:
        if self._policy.link.family in (None, "ars", *Q_LEARNING, *ON_POLICY):
            raise AttributeError(name)
        return Called(getattr(self._policy, name), self._policy.link)

    actor = property(lambda self: self._called("actor"))
    critic = property(lambda self: self._called("critic"))
    actor_target = property(lambda self: self._called("actor_target"))
    critic_target = property(lambda self: self._called("critic_target"))
    q_net = property(lambda self: self._policy.q_net)
    q_net_target = property(lambda self: self._policy.q_net_target)
    quantile_net, quantile_net_target = q_net, q_net_target
    n_quantiles = property(lambda self: self._policy.actor.n_quantiles)
    policy_class = property(lambda self: self._agent.networks.options.policy_class or type(self._policy))
    ep_success_buffer = property(lambda self: self._run.progress.successes)
    start_time = property(lambda self: time.time_ns() - int(1e9 * self._run.progress.seconds))
    _episode_num = property(lambda self: self._run.progress.episodes)
    _vec_normalize_env = property(lambda self: self._agent.get_vec_normalize_env())

    @property
    def _last_obs(self) -> Any:
        agent = self._agent
        if (step := agent.callback_runner.step_on_show) is not None:
            return step.get("last_obs")
        return (
            None
            if not getattr(agent.env_source.batch, "resets", 0)
            else agent.env_source.batch.codec.unpack(agent.env_source.batch.observations)
        )

    @property
    def lr_schedule(self) -> Callable[[float], float]:
        if "learning_rate" in (resume := self._agent.resume_state).missing:
            resume.check_trainable()
        rate = self._run.settings.learning_rate
        return lambda progress: float(evaluate_schedule("learning_rate", rate, progress) if callable(rate) else rate)

    @property
    def log_ent_coef(self) -> torch.Tensor | None:
        return self._policy.log_ent_coef if isinstance(self._run.settings.ent_coef, str) else None

    @property
    def ent_coef_optimizer(self) -> OptimizerView | None:
        return None if self.log_ent_coef is None else OptimizerView(self._agent.entropy_optimizer, self._agent)

    @property
    def ent_coef_tensor(self) -> torch.Tensor:
        coefficient = self._run.scheduled("ent_coef")
        return self._policy.log_ent_coef.detach().exp() if isinstance(coefficient, str) else torch.tensor(coefficient)

    def _running_statistics(self, name: str) -> list[torch.Tensor]:
        name = name.replace("critic", "actor") if self._policy.link.family in Q_LEARNING else name
        return [buffer for key, buffer in getattr(self._policy, name).named_buffers() if "running_" in key]

    batch_norm_stats = critic_batch_norm_stats = property(lambda self: self._running_statistics("critic"))
    batch_norm_stats_target = property(lambda self: self._running_statistics("critic_target"))
    critic_batch_norm_stats_target = batch_norm_stats_target
    actor_batch_norm_stats = property(lambda self: self._running_statistics("actor"))
    actor_batch_norm_stats_target = property(lambda self: self._running_statistics("actor_target"))


class _Constant(float):
    def __call__(self, progress_remaining: float) -> float:
        return float(self)


def as_in_training(agent: Any, name: str, value: Any) -> Any:
    """Return a setting as a callback or a `train` that was written for SB3 expects it."""
    if name in ("clip_range", "clip_range_vf") and isinstance(value, float):
        return _Constant(value)
    is_auto = (name, value) == ("target_entropy", "auto") and agent.action_codec.is_continuous
    return -float(math.prod(agent.action_space.shape)) if is_auto else value


@contextlib.contextmanager
def settings_as_attributes(agent: Any) -> Iterator[None]:
    """Show the settings in the agent's `__dict__`, where wandb's callback and its kin look for them."""
    shown = {name: value for name, value in agent.settings if name not in vars(agent)}
    vars(agent).update(shown)
    try:
        yield
    finally:
        for name in shown:
            vars(agent).pop(name, None)


def forward_hook_caller(agent: Any) -> ConvertCallback | None:
    """SB3's PPO and A2C call the policy as a whole at each step. `wandb.watch` counts on that, with a hook."""
    if (
        family_of(type(agent)) not in ON_POLICY
        or not vars(agent.policy)["_forward_hooks"]
        or agent.policy_runner.has_memory
    ):
        return None

    def call(step: dict[str, Any], _: Any) -> None:
        with torch.no_grad():
            agent.policy(step["obs_tensor"].to(agent.device), None, None)

    return ConvertCallback(call)
