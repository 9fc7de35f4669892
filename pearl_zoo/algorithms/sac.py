"""Soft actor-critic with entropy tuning (Haarnoja et al., 2018, arXiv:1812.05905), with SB3's defaults."""

import contextlib
import math
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import torch
from gymnasium import spaces
from pydantic import FiniteFloat, PlainValidator, model_validator
from torch import Tensor, nn

from pearl_zoo._signatures import SACSignature
from pearl_zoo.agent.lagrangian import Lagrangian
from pearl_zoo.agent.off_policy import OffPolicyAgent, ReplayBatch
from pearl_zoo.algorithms.families import Explorer, OffPolicySettings
from pearl_zoo.engine import Optimizer
from pearl_zoo.errors import UsageError
from pearl_zoo.models import Policy, Target
from pearl_zoo.models.layers import running_statistics
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.settings.base import with_default
from pearl_zoo.settings.costs import LagrangianSettings
from pearl_zoo.settings.policy_options import MEMORY_KEYS, OPTIMIZER_KEYS
from pearl_zoo.settings.schedules import parse_schedule
from pearl_zoo.signals import continuous_q_loss, soft_loss, soft_q_target, td_target
from pearl_zoo.signals.sampling_noise import SamplingNoise

_DISCRETE_ENTROPY = 0.3  # the "auto" target entropy for discrete actions, as a fraction of the maximum entropy


def _first_ent_coef(value: Any) -> float:
    return 1.0 if value == "auto" or callable(value) else float(str(value).removeprefix("auto_"))


def _check_ent_coef(value: Any) -> Any:
    with contextlib.suppress(ValueError):
        if not str(value).startswith("auto"):
            return parse_schedule(value)
        if 0 < _first_ent_coef(value) < math.inf:
            return value
    raise ValueError(
        'it should be a non-negative number, a schedule, "auto", or "auto_" and an initial value, as in "auto_0.1"'
    )


class SoftSettings(OffPolicySettings):
    """Settings of SAC and the algorithms that build on it."""

    policy_defaults: ClassVar[dict[str, Any]] = {
        "squash_output": True,
        "n_critics": 2,
        "log_std_init": -3.0,
        "clip_mean": 2.0,
        "use_expln": False,
        "share_features_extractor": False,
        "critic_only": [],
        "dropout_rate": 0.0,
        "layer_norm": False,
        "residual": False,
        **OPTIMIZER_KEYS,
        **MEMORY_KEYS,
    }

    learning_rate: Schedule = with_default(3e-4)
    action_noise: Explorer = setting(
        None,
        "Additional exploration noise, such as NormalActionNoise, that is added to the actions sampled from the "
        "policy. It needs a Box action space.",
        fixed=True,
    )
    ent_coef: Annotated[str | float | Callable[[float], float], PlainValidator(_check_ent_coef)] = setting(
        "auto",
        'Entropy coefficient (the temperature, alpha), as a number or a schedule. With "auto" it is learned, and '
        'with "auto_0.1" it is learned from an initial value of 0.1.',
        fixed=True,
    )
    policy_delay: int = setting(
        1, "Number of critic updates for each update of the actor and of the entropy coefficient.", ge=1
    )
    target_entropy: Literal["auto"] | FiniteFloat = setting(
        "auto",
        'Entropy that the policy should keep when ent_coef is learned. "auto" selects minus the number of action '
        "dimensions for a Box space, and 30% of the maximum entropy for a Discrete space.",
    )
    use_sde: bool = setting(
        False,
        "Whether to explore with generalised state-dependent exploration (gSDE), whose noise is smoother than "
        "independent noise at each step.",
        fixed=True,
    )
    sde_sample_freq: int = setting(
        -1,
        "Number of steps after which gSDE samples a new noise matrix. With -1, it samples one only after each update.",
        ge=-1,
    )
    use_sde_at_warmup: bool = setting(
        False,
        "Whether to explore with gSDE instead of uniformly random actions during the warm-up, before learning starts.",
    )
    actor_loss: Annotated[Callable[..., Tensor], part(soft_loss)] = setting(
        soft_loss,
        "Loss function of the actor. It receives the Q-values, the log-probabilities and the entropy coefficient, "
        "and returns a scalar tensor.",
    )
    critic_loss: Annotated[Callable[..., Tensor], part(continuous_q_loss)] = setting(
        continuous_q_loss,
        "Loss function of the critics. It receives the Q-values, with shape (n_critics, batch_size), and their "
        "targets. Its scalar result is multiplied by 0.5.",
    )

    def explorers(self) -> tuple[Any, ...]:
        return self.action_noise, self.explorer


class SACSettings(LagrangianSettings, SoftSettings):
    target_update_interval: int = setting(
        1, "Number of gradient steps between two updates of the target critics.", ge=1
    )
    cost_kp: float = with_default(0.4)
    cost_ki: float = with_default(0.1)

    @model_validator(mode="after")
    def _check_cost_limit(self) -> Self:
        if self.has_cost_limit and self.offline_data is not None:
            raise ValueError("cost_limit cannot be combined with offline_data, which has no costs. Remove one of them")
        return self


class SAC(SACSignature, OffPolicyAgent):
    """Soft actor-critic, which trains a stochastic policy off-policy to maximise the return plus an entropy bonus."""

    Settings: ClassVar[type[SoftSettings]] = SACSettings
    action_spaces: ClassVar[tuple[type[spaces.Space], ...]] = (spaces.Box, spaces.Discrete)
    saved = (*OffPolicyAgent.saved, "actor_optimizer", "critic_optimizer", "entropy_optimizer")
    saved_with_replay = (*OffPolicyAgent.saved_with_replay, "_noise")
    _learns_quantiles, _has_target = False, True
    _adam: ClassVar[dict[str, Any]] = {}  # the default options of the Adam optimisers

    def setup(self) -> None:
        settings, networks = self.settings, self.networks
        networks.default_net_arch = networks.cnn_net_arch = [256, 256]
        actor, critic = networks.squashed_actor(use_sde=settings.use_sde, quantiles=self._learns_quantiles)
        if settings.action_noise is not None and not self.action_codec.is_continuous:
            raise UsageError("action_noise needs a Box action space. Leave it out for discrete actions.")
        target = {"critic_target": Target(critic)} if self._has_target else {}
        log_ent_coef = nn.Parameter(torch.tensor(math.log(_first_ent_coef(settings.ent_coef) or 1.0)))
        self.policy = Policy(actor, critic=critic, **target, log_ent_coef=log_ent_coef).to(self.device)
        super().setup()
        critic_parameters = [*critic.own_parameters(), *self.extra_loss_parameters()]
        if settings.has_cost_limit:
            self.cost_lagrangian, cost_critic = Lagrangian(self), networks.critics(1, actor)
            self.policy.cost_critic, self.policy.cost_critic_target = cost_critic, Target(cost_critic)
            critic_parameters += cost_critic.own_parameters()
        self.actor_optimizer = networks.optimizer(actor.parameters(), **self._adam)
        self.critic_optimizer = networks.optimizer(critic_parameters, **self._adam)
        self.entropy_optimizer = Optimizer([self.policy.log_ent_coef])
        self._noise = SamplingNoise(actor, self.rng)
        self._values = self.compile(self.policy.greedy_values)

    # Acting: sample a ~ pi(. | s)

    def choose_actions(self, observations: Tensor, masks: Tensor | None, noise: Tensor) -> Tensor:
        return self.policy.actor(observations, masks, noise)

    def draw_exploration_noise(self, slots: np.ndarray, n_steps: int) -> np.ndarray:
        return self._noise.draw(slots, self.settings.sde_sample_freq, n_steps)

    def held_noise(self) -> SamplingNoise:
        return self._noise  # gSDE explores with a new matrix after each update

    @property
    def is_warming_up(self) -> bool:
        return super().is_warming_up and not (self.settings.use_sde and self.settings.use_sde_at_warmup)

    # Learning

    def gradient_step(
        self,
        batch: ReplayBatch,
        noise: Tensor,
        next_noise: Tensor,
        learning_rate: Tensor,
        ent_coef: Tensor | None,
        update_actor: bool,
        update_target: bool,
        **constraint: Tensor,
    ) -> dict[str, Tensor]:
        settings, policy = self.settings, self.policy
        alpha = policy.log_ent_coef.detach().exp() if ent_coef is None else ent_coef

        # 1. The soft Q-functions minimise J_Q, with a' ~ pi(. | s') in the target.
        with torch.no_grad(), running_statistics(policy.actor):
            next_actions, next_log_probs = policy.actor.sample_with_log_prob(
                batch.next_observations, next_noise, batch.next_masks
            )
        critic_loss = self._critic_loss(batch, next_actions, next_log_probs, alpha)
        total, extra = self.with_extra_loss(critic_loss, batch)
        if constraint:  # with a `cost_limit`, the cost critic Q_C minimises its own Bellman error
            extra["Loss/cost_critic_loss"] = self._cost_critic_loss(batch, next_actions, constraint["cost_scale"])
            total = total + extra["Loss/cost_critic_loss"]
        self.critic_optimizer.minimize(total, learning_rate)
        metrics = {"Loss/critic_loss": critic_loss, "train/ent_coef": alpha, **extra}

        if update_actor:
            # 2. The policy minimises J_pi = alpha log pi(a | s) - min Q(s, a), with a reparameterised by the noise.
            actions, log_probs = policy.actor.sample_with_log_prob(batch.observations, noise, batch.masks)
            with running_statistics(policy.critic):
                q_values = policy.critic.appraise(batch.observations, actions)
            if constraint:  # Q = (Q - lambda Q_C) / (1 + lambda)
                q_costs = constraint["reward_scale"] * policy.cost_critic.appraise(batch.observations, actions)
                q_values = (q_values - constraint["multiplier"] * q_costs) / (1 + constraint["multiplier"])
            actor_loss = settings.actor_loss(q_values, log_probs, alpha)
            self.actor_optimizer.minimize(self.with_extra_loss(actor_loss, batch)[0], learning_rate)

            # 3. The temperature minimises J(alpha), so it rises while the entropy is below its target.
            entropy = -log_probs.detach().mean()
            if ent_coef is None:
                temperature_loss = policy.log_ent_coef * (entropy - self._target_entropy(batch.masks))
                self.entropy_optimizer.minimize(temperature_loss, learning_rate)
            metrics |= {"Loss/actor_loss": actor_loss, "Metrics/entropy": entropy}
            if settings.use_sde and hasattr(policy.actor, "log_std"):
                metrics["train/std"] = policy.actor.log_std.detach().exp().mean()

        # 4. The target networks are updated by Polyak averaging.
        if update_target:
            policy.critic_target.follow(policy.critic, settings.tau)
            if constraint:
                policy.cost_critic_target.follow(policy.cost_critic, settings.tau)
        return metrics

    def _critic_loss(self, batch: ReplayBatch, next_actions: Tensor, next_log_probs: Tensor, alpha: Tensor) -> Tensor:
        """Return the soft Bellman error, with y = r + gamma (min Q_target(s', a') - alpha log pi(a' | s'))."""
        with torch.no_grad():
            next_q_values = self.policy.critic_target.network.appraise(batch.next_observations, next_actions)
            targets = soft_q_target(batch.rewards, next_q_values, next_log_probs, batch.discounts, alpha)
        return 0.5 * self.settings.critic_loss(self.policy.critic(batch.observations, batch.actions), targets)

    def _cost_critic_loss(self, batch: ReplayBatch, next_actions: Tensor, cost_scale: Tensor) -> Tensor:
        """Return the Bellman error of Q_C, with y = c + gamma Q_C_target(s', a') and costs of a typical size of 1."""
        assert batch.costs is not None
        with torch.no_grad():
            next_q_costs = self.policy.cost_critic_target.network.appraise(batch.next_observations, next_actions)
            targets = td_target(batch.costs / cost_scale, next_q_costs, batch.discounts)
        return 0.5 * continuous_q_loss(self.policy.cost_critic(batch.observations, batch.actions), targets)

    def _target_entropy(self, masks: Tensor | None) -> Tensor | float:
        if self.settings.target_entropy != "auto":
            return self.settings.target_entropy
        if self.action_codec.is_continuous:
            return -self.action_codec.size
        maximum = math.log(self.action_codec.size) if masks is None else masks.float().sum(-1).log().mean()
        return _DISCRETE_ENTROPY * maximum

    def scheduled_values(self) -> dict[str, float | None]:
        """Return the learning rate and `ent_coef`, which is None if the temperature is learned.

        With a `cost_limit`, the Lagrange multiplier and the typical sizes of rewards and costs follow.
        """
        ent_coef = None if isinstance(self.settings.ent_coef, str) else self.scheduled("ent_coef")
        values = {"learning_rate": self.scheduled("learning_rate"), "ent_coef": ent_coef}
        if (own := self.cost_lagrangian) is not None:
            values |= {"multiplier": own.multiplier, "reward_scale": own.reward_scale, "cost_scale": own.cost_scale}
        return values

    def draw_gradient_noise(self, n_steps: int) -> dict[str, np.ndarray]:
        if self.settings.use_sde:  # a whole gradient step uses one exploration matrix
            matrices = np.concatenate(self.policy.actor.draw_noise(self.rng, n_steps))
            return {"noise": matrices, "next_noise": matrices}
        rows = n_steps * self.settings.batch_size
        noise = self.policy.actor.draw_noise(self.rng, 2 * rows)
        return {"noise": noise[:rows], "next_noise": noise[rows:]}

    def delayed_updates(self, steps: range) -> dict[str, list[bool]]:
        settings = self.settings
        return {
            "update_actor": [(step + 1) % settings.policy_delay == 0 for step in steps],
            "update_target": [self._has_target and step % settings.target_update_interval == 0 for step in steps],
        }

    def predict_values(self, observation: Any) -> np.ndarray:
        """Return the Q-value of the policy's most likely action, as the minimum over the critics."""
        return self._query(self._values, observation, needs_critic=True)
