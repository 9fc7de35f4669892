"""Values that change over a run. A schedule maps the progress remaining (1 down to 0) to a number."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

from pearl_zoo.errors import UsageError


@dataclass(frozen=True)
class LinearSchedule:
    """Goes from `start` to `end` over the first `end_fraction` of the run. "lin_X" is short for X to 0."""

    start: float
    end: float = 0.0
    end_fraction: float = 1.0

    def __call__(self, progress_remaining: float) -> float:
        return linear(self.start, self.end, self.end_fraction, progress_remaining)

    def to_data(self) -> Any:
        return f"lin_{self.start!r}" if (self.end, self.end_fraction) == (0, 1) else asdict(self)


def linear(start: float, end: float, end_fraction: float, progress_remaining: float) -> float:
    done = 1 - progress_remaining
    return end if done >= end_fraction else start + (end - start) * done / end_fraction


def parse_schedule(value: Any) -> float | Callable[[float], float]:
    """Accept a number, "lin_X", the fields of a LinearSchedule, or a function."""
    if type(value).__name__ == "LinearSchedule" and set(vars(value)) == {"start", "end", "end_fraction"}:
        value = vars(value)  # SB3's class, too, is stored as data
    if isinstance(value, dict) and "start" in value and set(value) <= {"start", "end", "end_fraction"}:
        return LinearSchedule(**{name: _number(part) for name, part in value.items()})
    if isinstance(value, str) and value.startswith("lin_"):
        return LinearSchedule(_number(value.removeprefix("lin_")))
    return value if callable(value) else _number(value)


def evaluate_schedule(name: str, schedule: Callable[[float], Any], progress_remaining: float) -> float:
    """Return a schedule's value, or refuse one that the setting `name` could not have been given."""
    value = schedule(progress_remaining)
    number = float(value) if hasattr(value, "__float__") else math.nan
    if not -1e-12 <= number < math.inf:  # one that falls to 0 may miss it by a rounding error
        raise UsageError(
            f"The schedule of {name} gave {value!r:.80} with {progress_remaining:.3g} of the run remaining. "
            "It must return a number from 0 up."
        )
    return max(number, 0.0)


def _number(value: Any) -> float:
    try:
        number = float(value) if isinstance(value, Real | str) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise ValueError('it should be a number from 0 up, "lin_<number>" or a function of the progress remaining')
    return number
