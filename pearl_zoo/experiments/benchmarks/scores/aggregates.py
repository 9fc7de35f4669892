"""The median of times to a mark that some runs never reach."""

import math
from collections.abc import Sequence

import numpy as np


def censored_median(times: Sequence[float], reached: Sequence[bool]) -> tuple[float, bool]:
    """Return the median time to a mark, and whether it is known. If not, the figure is a lower bound.

    The time of a run that never reached the mark is that of its end. It counts as later than any other.
    """
    median = float(np.median(np.where(reached, times, math.inf)))
    return (median, True) if math.isfinite(median) else (float(np.median(times)), False)
