"""Evolution strategies as an agent. The mathematics is in evolution/strategies/es.py."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import AfterValidator, model_validator

from pearl_zoo._signatures import ESSignature
from pearl_zoo.engine.optimizer import Optimizer, stored_form
from pearl_zoo.evolution import EvolutionSettings
from pearl_zoo.evolution.search import Search
from pearl_zoo.evolution.strategies.es import SHAPINGS, GradientSearch
from pearl_zoo.models import read_vector, write_vector
from pearl_zoo.settings import Schedule, part, setting
from pearl_zoo.utils.descriptors import forwarded


class SearchSettings(EvolutionSettings):
    learning_rate: Schedule = setting(0.02, "The step size, or a schedule of the progress remaining.")
    sigma: Schedule = setting(0.05, "The standard deviation of the noise on each parameter; may be a schedule.")
    antithetic: bool = setting(True, "Try each noise vector with both signs.")
    fitness_shaping: Annotated[str | Callable[[np.ndarray], np.ndarray], part(**SHAPINGS)] = setting(
        "rank", '"rank", "standardize", "none", or a function from fitness to weights.'
    )
    weight_decay: float = setting(0.0, "Each step shrinks the mean by learning_rate times this share.", ge=0)
    zero_policy: bool = setting(False, "The policy's last layer starts at zero, so no luck picks a side.", fixed=True)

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


class ES(ESSignature, Search):
    """Scores noisy copies of the policy, and moves it towards the better ones. The policy is the search's mean."""

    Settings: ClassVar[type[SearchSettings]] = ESSettings
    saved = ("optimizer", "_noise", "_sigma")

    optimizer: Optimizer = forwarded("_strategy.optimizer")
    _noise = forwarded("_strategy.noise")
    _sigma = forwarded("_strategy.sigma")

    def _make_strategy(self, start: np.ndarray) -> GradientSearch:
        if self.settings.zero_policy and self.fitness.task is None:
            head = self.policy.actor.head
            write_vector(head, np.zeros_like(read_vector(head)))
        return GradientSearch(self.run_state, self.fitness, start, *self._optimizer_recipe())

    def _optimizer_recipe(self) -> tuple[Any, dict[str, Any]]:
        return self.settings.optimizer_class, self.settings.optimizer_kwargs or {}
