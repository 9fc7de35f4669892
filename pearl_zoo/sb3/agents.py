"""Adds the attributes and methods of SB3's algorithms to our agents."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

import torch

from pearl_zoo.agent import Agent
from pearl_zoo.agent.learner import Learner
from pearl_zoo.buffers import ReplayBuffer, RolloutBuffer
from pearl_zoo.errors import UsageError
from pearl_zoo.models.networks import Policy
from pearl_zoo.sb3.buffers import ReplayView, RolloutView
from pearl_zoo.sb3.names import ON_POLICY, Q_LEARNING
from pearl_zoo.sb3.networks import VIEWED_MODULES, SB3Network, SoftPolicy, module_view
from pearl_zoo.sb3.optimizers import OptimizerView
from pearl_zoo.sb3.views import LINK, Link, added_to
from pearl_zoo.settings.schedules import evaluate_schedule
from pearl_zoo.utils.descriptors import forwarded

EMPTY_BY_DEFAULT = ("policy_kwargs", "replay_buffer_kwargs", "rollout_buffer_kwargs")
# The parts that a script may replace, and what to do with one of SB3's.
_PARTS = {
    "policy": "Copy its weights with model.policy.load_state_dict(policy.state_dict()), or pass its class as `policy`",
    "replay_buffer": "Copy its transitions with model.replay_buffer.add, or subclass pearl_zoo's ReplayBuffer",
    "rollout_buffer": "Subclass pearl_zoo's RolloutBuffer, and pass that as rollout_buffer_class",
}


@added_to(Agent)
class _AgentMembers:
    """The private members that SB3's callbacks and a subclass's `train` use, and the way to `ModelView`."""

    _total_timesteps = forwarded("run_state.total_timesteps")
    _n_updates = forwarded("run_state.n_gradient_steps")
    _current_progress_remaining = forwarded("run_state.progress_remaining")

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
        if setting is None and name in EMPTY_BY_DEFAULT:
            return {}
        return _as_in_training(self, name, setting) if self.run_state.phase.is_learning else setting

    def __setattr__(self: Any, name: str, value: Any) -> None:
        if name in _PARTS and self.built_attributes:
            _refuse_sb3_part(name, value)
        # SB3 keeps the learning rate that it really uses in `lr_schedule`.
        Learner.__setattr__(self, "learning_rate" if name == "lr_schedule" else name, value)
        if name in _PARTS and self.built_attributes:
            link_parts(self)


def _refuse_sb3_part(name: str, value: Any) -> None:
    kind = type(getattr(value, "_orig_mod", value))  # which `torch.compile` has wrapped
    if any(base.__module__.startswith("stable_baselines3.") for base in kind.__mro__):
        raise UsageError(
            f"SB3's {kind.__name__} cannot replace the agent's {name}, which is unchanged. {_PARTS[name]}."
        )


def link_parts(agent: Learner) -> None:
    """Give the agent's networks and buffers their views."""
    link = Link(agent, module_view)
    if link.family == "sac" and type(agent.policy) is Policy:
        agent.policy.__class__ = SoftPolicy
    for module in (agent.policy, *agent.policy.children()):
        if isinstance(module, VIEWED_MODULES):
            vars(module)[LINK] = link
    if isinstance(replay := vars(agent).get("replay_buffer"), ReplayBuffer):
        vars(replay)[LINK] = Link(agent, ReplayView)
    if isinstance(rollout := vars(agent).get("rollout_buffer"), RolloutBuffer) and link.family is not None:
        vars(rollout)[LINK] = Link(agent, RolloutView)


class ModelView:
    """SB3's attributes of a model. An agent falls back on these when it has no attribute of that name."""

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
        packed = getattr(batch, "observations", None)  # evolution leaves no episode in progress
        return None if batch is None or packed is None else batch.codec.unpack(packed)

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
