"""Evolutionary reinforcement learning (Khadka and Tumer, 2018, arXiv:1805.07917), with TD3 as its learner."""

from typing import Annotated, Any, ClassVar

import numpy as np
from torch import nn

from pearl_zoo._signatures import ERLSignature
from pearl_zoo.algorithms.families import DeterministicPolicySettings, ReplaySettings
from pearl_zoo.algorithms.ga import CROSSOVERS, GASettings, GeneticAlgorithm, Operator
from pearl_zoo.algorithms.td3 import TD3, SmoothingSettings
from pearl_zoo.buffers import Transitions
from pearl_zoo.errors import UsageError
from pearl_zoo.evolution import Fitness
from pearl_zoo.models import read_vector, write_vector
from pearl_zoo.settings import part, setting
from pearl_zoo.settings.base import with_default


class ERLSettings(SmoothingSettings, DeterministicPolicySettings, ReplaySettings, GASettings):
    policy_defaults: ClassVar[dict[str, Any]] = {
        **DeterministicPolicySettings.policy_defaults,
        "activation_fn": nn.Tanh,
    }
    # The population does the exploring.
    action_noise: ClassVar[None] = None
    explorer: ClassVar[None] = None
    cost_limit: ClassVar[None] = None  # type: ignore[misc]  # the gradient steps would ignore it

    population_size: int = with_default(10)
    sync_interval: int = setting(
        1, "Interval, in generations, at which the TD3 learner's actor is copied into the population.", ge=1
    )
    crossover: Annotated[str | Operator, part(**CROSSOVERS)] = with_default("none")
    mutation_rate: float | None = with_default(0.1)
    init_std: float = setting(0.2, "Standard deviation of the weights in the first generation.", fixed=True, ge=0)
    learning_starts: int = setting(
        10_000, "Number of transitions to collect by evolution alone before the first gradient step.", ge=0
    )
    batch_size: int = with_default(128)
    gradient_steps: int = setting(
        -1,
        "Number of gradient steps that the TD3 learner takes in each generation. With -1, there is one for each "
        "transition collected in that generation.",
        ge=-1,
    )


class ERL(ERLSignature, GeneticAlgorithm, TD3):
    """Combines a genetic algorithm with a TD3 learner.

    The population's episodes fill the learner's replay buffer, and the learner's actor is periodically copied into the
    population. The policy is the best member of the latest generation.
    """

    Settings: ClassVar[Any] = ERLSettings
    settings: ERLSettings
    algorithm_name, learns_in_teams = "erl", False
    saved = (*TD3.saved, *GeneticAlgorithm.saved, "learner", "_since_sync")
    default_log_interval, logs_by_episode = 1, False

    def setup(self) -> None:
        self.fitness = Fitness(self)
        if self.fitness.task is not None:
            raise UsageError(
                "ERL cannot optimise a function, because it learns from an environment's transitions. Use CMAES or GA."
            )
        super().setup()
        self._setup_population()
        self.learner = read_vector(self.policy.actor)  # the parameters of TD3's actor
        self._since_sync = 0

    def iterate(self) -> None:
        if not np.array_equal(theta := read_vector(self.policy.actor), self._best):
            self.learner = theta  # the user has replaced the policy's weights, as `pretrain` does

        # Score the population, and store its transitions in the replay buffer.
        members, played = self._current_generation(), list[Transitions]()
        fitness = self.fitness.accept(self.fitness(members, played.append), len(members))
        for transitions in played:
            self.observe(transitions)

        # Breed the next generation, and train the learner.
        metrics = self._breed(fitness)
        write_vector(self.policy.actor, self._best)
        losses = self.update()
        self.record_update(metrics | losses)

        # Periodically copy the learner into the population. The last member is never an elite.
        self._since_sync += bool(losses)
        if self._since_sync >= self.settings.sync_interval:
            self.members[-1], self._since_sync = self.learner, 0

    def learn_from_replay(self, n_steps: int) -> dict[str, float]:
        """TD3 trains `policy.actor`, so the learner's parameters are swapped into it for the update."""
        actor = self.policy.actor
        champion = read_vector(actor)
        write_vector(actor, self.learner)
        try:
            losses = super().learn_from_replay(n_steps)
            self.learner = read_vector(actor)
        finally:
            write_vector(actor, champion)
        return losses
