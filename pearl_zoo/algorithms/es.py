"""Evolution strategies (Salimans et al., 2017, arXiv:1703.03864): ascent on a gradient estimated from noise."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import torch
from pydantic import AfterValidator, model_validator

from pearl_zoo.agent import Agent
from pearl_zoo.engine.optimizer import Optimizer, stored_form
from pearl_zoo.errors import UsageError
from pearl_zoo.evolution import EvolutionSettings, Fitness, centered_ranks, standardized
from pearl_zoo.evolution import search as starts
from pearl_zoo.evolution.noise import SeededMembers
from pearl_zoo.evolution.operators import checked
from pearl_zoo.evolution.shaping import finite
from pearl_zoo.models import Policy, read_vector, write_vector
from pearl_zoo.settings import Schedule, part, setting

SHAPINGS = {"rank": centered_ranks, "standardize": standardized, "none": finite}


class SearchSettings(EvolutionSettings):
    learning_rate: Schedule = setting(0.02, "The step size, or a schedule of the progress remaining.")
    sigma: Schedule = setting(0.05, "The standard deviation of the noise on each parameter; may be a schedule.")
    antithetic: bool = setting(True, "Try each noise vector with both signs.")
    fitness_shaping: Annotated[str | Callable[[np.ndarray], np.ndarray], part(**SHAPINGS)] = setting(
        "rank", '"rank", "standardize", "none", or a function from fitness to weights.'
    )
    weight_decay: float = setting(0.0, "Each step shrinks the mean by learning_rate times this share.", ge=0)

    @model_validator(mode="after")
    def _check_sigma(self) -> Self:
        if self.sigma == 0:
            raise ValueError("sigma must be above 0, or all members are the same")
        return self


class ESSettings(SearchSettings):
    optimizer_class: Annotated[Any, AfterValidator(stored_form)] = setting(
        "SGD", "The torch optimiser, or its name, that follows the gradient.", fixed=True
    )
    optimizer_kwargs: dict[str, Any] | None = setting(None, "Its options, such as momentum.", fixed=True)


class ES(Agent):
    """Scores noisy copies of the policy, and moves it towards the better ones. The policy is the search's mean."""

    Settings: ClassVar[type[SearchSettings]] = ESSettings
    saved = ("optimizer", "_noise", "_sigma")
    _takes_tensors = True

    from_function: ClassVar[Any] = classmethod(starts.from_function)
    from_agent: ClassVar[Any] = classmethod(starts.from_agent)

    def setup(self) -> None:
        self.fitness = Fitness(self)
        self.policy = Policy(self.fitness.actor())
        self._mean = torch.as_tensor(read_vector(self.policy.actor)).requires_grad_()
        self.optimizer = self._make_optimizer()
        self._noise: np.ndarray | None = None  # of the members that wait for `tell`
        self._sigma = 0.0

    def _make_optimizer(self) -> Optimizer:
        return Optimizer([self._mean], self.settings.optimizer_class, **self.settings.optimizer_kwargs or {})

    def iterate(self) -> None:
        members = self.ask()
        # Members that a subclass or frozen weights have changed must travel to the workers as they are.
        is_seeded = type(self).ask is ES.ask and not self.fitness._has_frozen_weights
        self.tell(self.fitness._score(members, self._seeded) if is_seeded else self.fitness(members))

    def ask(self) -> np.ndarray:
        """Return a new generation as `[members, size]`."""
        mean, count = read_vector(self.policy.actor), self.settings.population_size
        self._sigma = max(float(self.scheduled("sigma")), 1e-12)  # a schedule may end at 0
        self._seeded = SeededMembers(mean, self._sigma, int(self.rng.integers(2**63)), count, self.settings.antithetic)
        self._noise = self._seeded.noise()
        self.fitness.check_reach(3 * self._sigma)
        return self.fitness.repair(mean + self._sigma * self._noise)

    def tell(self, fitness: Any) -> None:
        """Take a step, given the score of each member of the last `ask`."""
        if self._noise is None:
            raise UsageError("There is no generation to score. Call ask() first, and tell() once for each.")
        settings, noise, sigma = self.settings, self._noise, self._sigma
        shape = SHAPINGS.get(settings.fitness_shaping, settings.fitness_shaping)
        scores = self.fitness.accept(fitness, len(noise))
        weights = checked("fitness_shaping", shape(scores if shape is centered_ranks else finite(scores)), scores.shape)
        gradient = weights.astype(noise.dtype) @ noise / (len(noise) * sigma)
        self._noise = None

        before, learning_rate = read_vector(self.policy.actor), self.scheduled("learning_rate")
        mean = self._mean.detach().numpy()
        mean[:] = before * (1 - learning_rate * settings.weight_decay)
        self.optimizer.gradient.copy_(torch.as_tensor(-gradient))  # optimisers descend
        self.optimizer.step(learning_rate)
        task = self.fitness.task
        allowed = self.fitness.repair(mean) if task is None else np.clip(mean, task.low, task.high)
        write_vector(self.policy.actor, allowed)

        step = (read_vector(self.policy.actor) - before).astype(np.float64)
        self.fitness.end_generation(
            {
                "Metrics/divergence": float(step @ step) / (2 * sigma**2),
                "Metrics/entropy": len(mean) * float(np.log(sigma * np.sqrt(2 * np.pi * np.e))),
                "train/learning_rate": learning_rate,
            }
        )

    @property
    def solution(self) -> np.ndarray:
        """The mean of the search."""
        return self.fitness.as_solution(read_vector(self.policy.actor))
