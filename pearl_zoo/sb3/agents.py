"""Adds the attributes and methods of SB3's algorithms to our agents."""

import contextlib
import inspect
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from pearl_zoo.agent import Agent
from pearl_zoo.agent.learner import Learner
from pearl_zoo.agent.off_policy import OffPolicyAgent
from pearl_zoo.agent.on_policy import OnPolicyAgent
from pearl_zoo.buffers import ReplayBuffer, RolloutBuffer
from pearl_zoo.errors import PearlWarning, UsageError
from pearl_zoo.sb3.counterparts import family_of
from pearl_zoo.sb3.link import Link
from pearl_zoo.sb3.names import ON_POLICY, Q_LEARNING
from pearl_zoo.sb3.networks import VIEWED_MODULES, SB3Network, module_view
from pearl_zoo.sb3.optimizers import OptimizerView
from pearl_zoo.sb3.replay_view import ReplayView
from pearl_zoo.sb3.rollout_view import RolloutView
from pearl_zoo.sb3.updates import call_off_policy_train, call_on_policy_train, train_on_replay
from pearl_zoo.sb3.views import LINK, added_to
from pearl_zoo.settings.schedules import evaluate_schedule
from pearl_zoo.utils.descriptors import forwarded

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


@added_to(Agent)
class _AgentMembers:
    """The private members that SB3's callbacks read, and that a subclass may override and call through `super()`."""

    _total_timesteps = forwarded("run_state.total_timesteps")
    _n_updates = forwarded("run_state.n_gradient_steps")
    _current_progress_remaining = forwarded("run_state.progress_remaining")

    def _setup_model(self) -> None:
        """The constructor has built everything but what a subclass adds here."""

    def _excluded_save_params(self) -> list[str]:
        return []

    def _update_learning_rate(self: Any, optimizers: Any) -> None:
        rate = self.scheduled("learning_rate")
        self.logger.record("train/learning_rate", rate)
        for optimizer in optimizers if isinstance(optimizers, list) else [optimizers]:
            groups = getattr(optimizer, "param_groups", None) or OptimizerView(optimizer, self).param_groups
            for group in groups:
                group["lr"] = rate

    def __getattr__(self: Any, name: str) -> Any:
        try:
            setting = Learner.__getattr__(self, name)
        except AttributeError:
            if hasattr(ModelView, name) and "run_state" in vars(self):
                with contextlib.suppress(AttributeError):
                    return getattr(ModelView(self), name)
            raise
        return _as_in_training(self, name, setting) if self.run_state.phase.is_learning else setting

    def __setattr__(self: Any, name: str, value: Any) -> None:
        # SB3 keeps the learning rate that it really uses in `lr_schedule`.
        Learner.__setattr__(self, "learning_rate" if name == "lr_schedule" else name, value)
        if name in ("policy", "replay_buffer") and self.built_attributes:
            link_parts(self)


def link_parts(agent: Learner) -> None:
    """Give the agent's networks and buffers their views."""
    family = family_of(agent)
    link = Link(agent, family, module_view)
    for module in (agent.policy, *agent.policy.children()):
        if isinstance(module, VIEWED_MODULES):
            vars(module)[LINK] = link
    if isinstance(replay := vars(agent).get("replay_buffer"), ReplayBuffer):
        vars(replay)[LINK] = Link(agent, family, ReplayView)
    if isinstance(rollout := vars(agent).get("rollout_buffer"), RolloutBuffer) and family is not None:
        vars(rollout)[LINK] = Link(agent, family, RolloutView)


def warn_of_unused_overrides(agent: Learner) -> None:
    for name, ours in _NOT_CALLED.items():
        if inspect.isroutine(getattr(type(agent), name, None)) and family_of(agent):
            message = f"{type(agent).__name__}.{name} is never called, as it is a step of SB3's own loop"
            warnings.warn(f"{message}. Override `{ours}` instead.", PearlWarning, stacklevel=4)


def train(agent: Learner, gradient_steps: int | None, batch_size: int | None) -> None:
    settings = agent.settings
    if family_of(agent) is None or settings.workers_act:
        raise UsageError(f"{type(agent).__name__} has no single update to call. Use `learn`.")
    agent.resume_state.check_trainable()
    if not isinstance(agent, OffPolicyAgent):
        if not agent.ready():
            raise UsageError("There is no rollout to learn from. Use `learn`, which calls `train` after each.")
        return agent.record_update(agent.update())
    if batch_size not in (None, settings.batch_size):
        agent.settings = settings.parse({**dict(settings), "batch_size": batch_size})
    try:
        return train_on_replay(agent, 1 if gradient_steps is None else gradient_steps)
    finally:
        agent.settings = settings


def route_updates_to_train(agent: Learner) -> None:
    """Let a subclass's `train` run in place of `update`, if it was written to be called as SB3 calls it."""
    vars(agent).pop("run_update", None)
    method = agent.train
    is_overridden = inspect.isroutine(method) and getattr(method, "__func__", None) is not Agent.train
    if not is_overridden or not family_of(agent) or "learn" in inspect.unwrap(method).__code__.co_names:
        return
    with contextlib.suppress(TypeError):  # it takes other arguments than SB3's
        if isinstance(agent, OnPolicyAgent):
            inspect.signature(method).bind()
            vars(agent)["run_update"] = partial(call_on_policy_train, agent)
        elif isinstance(agent, OffPolicyAgent):
            inspect.signature(method).bind(gradient_steps=1, batch_size=1)
            vars(agent)["run_update"] = partial(call_off_policy_train, agent)


class ModelView:
    """The attributes that an agent takes from here unless it has its own of that name."""

    def __init__(self, agent: Learner) -> None:
        self._agent, self._run, self._policy = agent, agent.run_state, agent.policy

    def _network(self, name: str) -> SB3Network:
        if self._policy.link.family in (None, "ars", *Q_LEARNING, *ON_POLICY):
            raise AttributeError(name)
        return SB3Network(getattr(self._policy, name), self._policy.link)

    actor = property(lambda self: self._network("actor"))
    critic = property(lambda self: self._network("critic"))
    actor_target = property(lambda self: self._network("actor_target"))
    critic_target = property(lambda self: self._network("critic_target"))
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
        if (step := agent.callback_runner.current_step) is not None:
            return step.get("last_obs")
        batch = agent.env_source.batch
        return batch.codec.unpack(batch.observations) if batch is not None and getattr(batch, "resets", False) else None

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


def _as_in_training(agent: Learner, name: str, value: Any) -> Any:
    """Return a setting as a callback or a `train` that was written for SB3 expects it."""
    if name in ("clip_range", "clip_range_vf") and isinstance(value, float):
        return _Constant(value)
    is_auto = (name, value) == ("target_entropy", "auto") and agent.action_codec.is_continuous
    return -float(agent.action_codec.size) if is_auto else value
