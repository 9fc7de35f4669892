"""AdamES (Tangri et al., 2022, arXiv:2201.09568): evolution strategies whose gradient estimate goes through Adam."""

from typing import Any, ClassVar

from pearl_zoo._signatures import AdamESSignature
from pearl_zoo.algorithms.es import ES, SearchSettings
from pearl_zoo.settings import setting


class AdamESSettings(SearchSettings):
    beta1: float = setting(0.9, "The decay of Adam's mean gradient.", fixed=True, ge=0, lt=1)
    beta2: float = setting(0.999, "The decay of Adam's mean squared gradient.", fixed=True, ge=0, lt=1)


class AdamES(AdamESSignature, ES):
    """ES with momentum, and with a step size that adapts to each parameter."""

    Settings: ClassVar = AdamESSettings
    algorithm_name = "adames"

    def _optimizer_recipe(self) -> tuple[Any, dict[str, Any]]:
        return "Adam", {"betas": (self.settings.beta1, self.settings.beta2), "eps": 1e-8}
