"""The settings of a constraint on the episode cost."""

from typing import Annotated, Any

from pearl_zoo.settings.base import COST_LIMIT, Settings, setting


def cost_limit_of(model: Any) -> float | None:
    """Return the `cost_limit` of an agent. Other kinds of model have none."""
    settings: Any = getattr(model, "settings", None)
    return settings.cost_limit if getattr(settings, "has_cost_limit", False) else None


def _gain(default: float, kind: str, effect: str) -> Any:
    text = f"{kind} gain of the PID controller that adjusts the Lagrange multiplier if cost_limit is set. {effect}"
    return setting(default, text, ge=0, allow_inf_nan=False)


class CostLimitSettings(Settings):
    cost_limit: Annotated[float | None, COST_LIMIT] = setting(
        None,
        "Upper limit on the mean episode cost, which is the sum of the costs that the environment reports at each "
        "step. None sets no limit.",
        fixed=True,
        allow_inf_nan=False,
    )


class LagrangianSettings(CostLimitSettings):
    cost_kp: float = _gain(1.0, "Proportional", "It damps oscillations, but passes on the noise in the measured cost.")
    cost_ki: float = _gain(0.2, "Integral", "Higher values reach the limit sooner, and oscillate more around it.")
    cost_kd: float = _gain(0.0, "Derivative", "It resists a rising cost before the limit is exceeded.")
