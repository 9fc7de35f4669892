"""CEM-RL (Pourchot and Sigaud, 2019, arXiv:1810.01222): the cross-entropy method, combined with TD3.

The defaults are those of the authors' implementation, except that its critics use leaky ReLU instead of tanh.
"""

from typing import Any, ClassVar, Self

import numpy as np
import torch
from gymnasium import spaces
from pydantic import model_validator
from torch import Tensor, nn

from pearl_zoo._signatures import CEMRLSignature
from pearl_zoo.agent.off_policy import OffPolicyAgent, ReplayBatch
from pearl_zoo.algorithms.families import DeterministicPolicySettings, ReplaySettings
from pearl_zoo.buffers import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.evolution import EvolutionSettings, Fitness, best_first, gaussian_noise
from pearl_zoo.evolution.search import gaussian_entropy
from pearl_zoo.evolution.shaping import weighted_sum
from pearl_zoo.models import Policy, Population, Target, read_vector, write_vector
from pearl_zoo.settings import setting
from pearl_zoo.signals.returns import td_target
from pearl_zoo.utils.memory import require_memory


class CEMRLSettings(DeterministicPolicySettings, ReplaySettings, EvolutionSettings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        **DeterministicPolicySettings.policy_defaults,
        "activation_fn": nn.Tanh,
        "critic_activation_fn": None,
    }

    population_size: int = setting(
        10, "Number of members (candidate solutions) in each generation.", fixed=True, ge=2, le=10**7
    )
    n_learners: int | None = setting(
        None,
        "Number of members that are trained by gradient descent before they are evaluated. None selects half of the "
        "population, and 0 gives the plain cross-entropy method (CEM).",
        fixed=True,
        ge=0,
    )
    n_elites: int | None = setting(
        None,
        "Number of fittest members (elites) to which the Gaussian is refitted. None selects half of the population.",
        ge=1,
    )
    antithetic: bool = setting(
        True,
        "Whether to use antithetic (mirrored) sampling, which evaluates each noise vector with both signs to reduce "
        "the variance of the update.",
    )
    initial_variance: float = setting(
        1e-3, "Initial variance of the Gaussian search distribution for each parameter.", fixed=True, gt=0
    )
    variance_floor: float = setting(
        1e-3,
        "Initial value of the extra variance that is added after each refit to prevent premature convergence "
        "(epsilon in the paper).",
        fixed=True,
        gt=0,
    )
    final_variance_floor: float = setting(1e-5, "Value towards which the extra variance decays.", gt=0)
    variance_floor_decay: float = setting(
        0.95,
        "Decay rate of the extra variance. In each generation, the gap between it and final_variance_floor is "
        "multiplied by this number.",
        ge=0,
        le=1,
    )
    shrink_variance: bool = setting(
        True, "Whether to divide the refitted variance by n_elites, as the authors' implementation does."
    )
    learning_starts: int = setting(
        10_000, "Number of transitions to collect with plain CEM before the first gradient step.", ge=0
    )
    batch_size: int = setting(100, "Number of transitions in each minibatch.", ge=1)
    gradient_steps: int = setting(
        -1,
        "Number of gradient steps that the critics and each learner take in a generation. With -1, there is one for "
        "each transition collected in the previous generation.",
        ge=-1,
    )
    target_policy_noise: float = setting(
        0.2,
        "Standard deviation of the noise added to the target actions (TD3's target policy smoothing). Use 0, "
        "together with n_critics=1 in policy_kwargs, to get DDPG's critic.",
        ge=0,
        allow_inf_nan=False,
    )
    target_noise_clip: float = setting(0.5, "Maximum absolute value of the target policy smoothing noise.", ge=0)

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        if max(self.n_learners or 0, self.n_elites or 0) > self.population_size:
            raise ValueError(f"n_learners and n_elites cannot exceed population_size={self.population_size}")
        return self


class CEMRL(CEMRLSignature, OffPolicyAgent):
    """Combines the cross-entropy method (CEM) with TD3.

    Each generation samples actors from a diagonal Gaussian, trains some of them against a shared critic, and refits the
    Gaussian to the fittest. All episodes go into one replay buffer. The policy is the Gaussian's mean.
    """

    Settings: ClassVar = CEMRLSettings
    settings: CEMRLSettings
    action_spaces, learns_in_teams = (spaces.Box,), False
    saved = ("critic_optimizer", "variance", "_floor", "_generation", "_has_learners")
    scratch = ("learners", "learner_optimizer")
    default_log_interval, logs_by_episode = 1, False

    def setup(self) -> None:
        settings, networks = self.settings, self.networks
        self.fitness = Fitness(self)
        if self.fitness.task is not None:
            raise UsageError(
                "CEM-RL cannot optimise a function, because it learns from an environment's transitions. "
                "Use CMAES, ES, AdamES or GA."
            )
        networks.default_net_arch, networks.cnn_net_arch = [400, 300], [256, 256]
        actor, critic = networks.actor(), networks.critics()
        self.policy = Policy(actor, critic=critic, actor_target=Target(actor), critic_target=Target(critic))
        super().setup()

        mu = read_vector(actor)
        require_memory(8 * settings.population_size * mu.nbytes, "The population", "Lower population_size.")
        self.variance, self._floor = np.full_like(mu, settings.initial_variance), settings.variance_floor
        self._generation: np.ndarray | None = None  # members that are drawn and trained, but not yet scored
        self._has_learners = False  # whether any of them took gradient steps

        self._n_learners = settings.population_size // 2 if settings.n_learners is None else settings.n_learners
        self.learners = Population(actor, max(self._n_learners, 1))
        self.learner_optimizer = networks.optimizer(self.learners.parameters())
        self.critic_optimizer = networks.optimizer([*critic.parameters(), *self.extra_loss_parameters()])
        self._train_learners = self.compile(self._learner_step, train=True)
        self._values = self.compile(self.policy.greedy_values)

    def begin_learning(self) -> None:
        if self._n_learners:  # plain CEM stores no transitions
            super().begin_learning()

    def iterate(self) -> None:
        if self._generation is None:
            self._generation = self._ask()
            self._improve(self._generation[: self._n_learners])
            self.save_rng_state()  # a checkpoint written during the episodes keeps these trained members
        played: list[Transitions] = []
        scores = self.fitness(self._generation, played.append if self._n_learners else None)
        for transitions in played:
            self.observe(transitions)
        members, self._generation = self._generation, None
        self.record_update(self._tell(members, self.fitness.accept(scores, len(members))))

    def _ask(self) -> np.ndarray:
        """Draw the members from N(mu, diag(variance)), where mu is the policy."""
        mu = read_vector(self.policy.actor)
        noise = gaussian_noise(self.rng, self.settings.population_size, mu, self.settings.antithetic)
        return self.fitness.repair(mu + np.sqrt(self.variance) * noise)

    def _tell(self, members: np.ndarray, fitness: np.ndarray) -> dict[str, float]:
        """Refit the Gaussian to the elites, which is the cross-entropy method's update. Return the metrics to log."""
        settings, old_mu, old_variance = self.settings, read_vector(self.policy.actor), self.variance
        elites = best_first(fitness)[: settings.n_elites or len(members) // 2]

        # The elite of rank i has a weight proportional to log((1 + K) / i). Ties get the mean of their weights.
        weights = np.log((1 + len(elites)) / np.arange(1, len(elites) + 1))
        _, ties, counts = np.unique(fitness[elites], return_inverse=True, return_counts=True)
        weights = ((np.bincount(ties, weights) / counts)[ties] / weights.sum()).astype(np.float32)
        mu = self.fitness.repair(weighted_sum(weights, members[elites]))
        write_vector(self.policy.actor, mu)

        # The variance is measured around the old mean. The floor, the paper's epsilon, prevents early convergence.
        decay = settings.variance_floor_decay
        self._floor = decay * self._floor + (1 - decay) * settings.final_variance_floor
        variance = weighted_sum(weights, np.square(members[elites] - old_mu))
        self.variance = variance / (len(elites) if settings.shrink_variance else 1) + np.float32(self._floor)

        ratio = self.variance.astype(np.float64) / old_variance
        divergence = 0.5 * float((ratio - 1 - np.log(ratio) + (mu - old_mu) ** 2 / old_variance).sum())
        metrics = {"Metrics/divergence": divergence, "Metrics/entropy": gaussian_entropy(self.variance)}
        if self._has_learners:
            metrics["Metrics/learner_share_of_elites"] = float(np.mean(elites < self._n_learners))
        return metrics

    def _improve(self, members: np.ndarray) -> None:
        """Train the critic on each learner's policy in turn, and then all learners at once on the critic."""
        n_steps, values, history = self.gradient_steps_due(), self.scheduled_values(), []
        self._has_learners = bool(n_steps and len(members))
        if not self._has_learners:
            return
        for member, critic_steps in zip(members, np.array_split(range(n_steps), len(members)), strict=True):
            write_vector(self.policy.actor_target, member)
            for _ in critic_steps:
                batch = self.sample_batch()
                noise = self.rng.standard_normal(batch["actions"].shape, np.float32)
                history.append(self._train(**batch, noise=noise, **values))  # `gradient_step`

        self.learners.matrix = members
        self.learner_optimizer.reset()
        has_frozen_weights = self.fitness.has_frozen_weights
        for _ in range(n_steps):
            history.append(self._train_learners(self.sample_batch()["observations"], values["learning_rate"]))
            if has_frozen_weights:
                self.learners.matrix = self.fitness.repair(self.learners.matrix)
        members[...] = self.learners.matrix
        self.record_update(self.update_metrics(history, values))

    def gradient_step(self, batch: ReplayBatch, noise: Tensor, learning_rate: Tensor) -> dict[str, Tensor]:
        """Take TD3's critic step, towards y = r + gamma min Q_target(s', pi_target(s') + clip(noise, -c, c))."""
        settings, policy = self.settings, self.policy
        with torch.no_grad():
            next_actions = policy.actor_target(batch.next_observations)
            if c := settings.target_noise_clip:
                next_actions = (next_actions + (settings.target_policy_noise * noise).clamp(-c, c)).clamp(-1, 1)
            next_q_values = policy.critic_target(batch.next_observations, next_actions).amin(0)
            targets = td_target(batch.rewards, next_q_values, batch.discounts)
        loss = settings.critic_loss(policy.critic(batch.observations, batch.actions), targets)
        total, extra = self.with_extra_loss(loss, batch)
        self.critic_optimizer.minimize(total, learning_rate)
        policy.critic_target.follow(policy.critic, settings.tau)
        return {"Loss/critic_loss": loss, **extra}

    def _learner_step(self, observations: Tensor, learning_rate: Tensor) -> dict[str, Tensor]:
        """Take a step of the deterministic policy gradient in every learner, against the first critic."""
        count = len(self.learners)
        actions = self.learners(observations, shared=True).flatten(0, 1)
        q_values = self.policy.critic[0](observations.expand(count, -1, -1).flatten(0, 1), actions).squeeze(-1)
        loss = self.settings.actor_loss(q_values)
        self.learner_optimizer.minimize(count * loss, learning_rate)  # each gets the gradient of its own mean
        return {"Loss/actor_loss": loss}

    def predict_values(self, observation: Any) -> np.ndarray:
        """Return the Q-value of the mean policy's action, as the minimum over the critics."""
        return self._query(self._values, observation, needs_critic=True)
