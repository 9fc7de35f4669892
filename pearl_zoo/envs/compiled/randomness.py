"""Finds out whether a simulator's method takes random numbers from anywhere but its `noise`."""

import pickle
import random
import time
from collections.abc import Callable, Iterable

import numpy as np
import torch

from pearl_zoo.engine.trace import tensors_in

_TRIALS = 8


def draws_random_numbers(run: Callable[[], object], objects: Iterable[object]) -> bool:
    """Whether each call advances a global generator, or one among `objects`. It may rarely show in the results."""
    kinds = (np.random.Generator, np.random.RandomState, random.Random)
    own = [value for value in objects if isinstance(value, kinds) and not isinstance(value, random.SystemRandom)]

    def states() -> bytes:
        of_numpy = np.random.get_state()  # noqa: NPY002 (it is only read)
        return pickle.dumps((of_numpy, random.getstate(), torch.get_rng_state().numpy(), own))

    for _ in range(_TRIALS):
        before, start = states(), time.perf_counter()
        run()
        if (after := states()) == before:
            return False
        time.sleep(time.perf_counter() - start)
        if states() != after:  # another thread is drawing, so the states tell nothing
            return False
    return True


def is_repeatable(run: Callable[[], object]) -> bool:
    """Whether two calls give the same tensors."""
    for first, second in zip([tensor.clone() for tensor in tensors_in(run())], tensors_in(run()), strict=False):
        tolerance = 0.0 if first.is_cpu else 1e-4  # a GPU's sums do not round the same way twice
        if first.shape != second.shape or not torch.allclose(first, second, tolerance, tolerance, equal_nan=True):
            return False
    return True
