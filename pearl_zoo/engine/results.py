"""What a function returned as tensors, in the form that its caller gets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from pearl_zoo.engine.trace import tensors_in
from pearl_zoo.utils.arrays import joined


def to_caller(result: Any, *, as_tensors: bool) -> Any:
    """Return copies, as NumPy arrays unless `as_tensors`. Scalars become Python numbers, in one transfer."""
    scalars = [tensor.detach() for tensor in tensors_in(result) if not tensor.ndim and tensor.is_floating_point()]
    numbers = iter(torch.stack(scalars).tolist() if scalars else ())

    def convert(tensor: torch.Tensor) -> Any:
        if not tensor.ndim:
            return next(numbers) if tensor.is_floating_point() else tensor.item()
        return tensor.detach().clone() if as_tensors else tensor.numpy(force=True).copy()

    if isinstance(result, dict):
        return {name: convert(tensor) for name, tensor in result.items()}
    if isinstance(result, tuple):
        return tuple(map(convert, result))
    return None if result is None else convert(result)


def joined_results(results: Sequence[Any]) -> Any:
    """Join the results of several calls along their rows. A key may be missing from some."""
    first = results[0]
    if isinstance(first, dict):
        names = dict.fromkeys(name for result in results for name in result)
        return {name: joined_results([result[name] for result in results if name in result]) for name in names}
    if isinstance(first, tuple):
        return tuple(map(joined_results, zip(*results, strict=True)))
    if first is None or (len(results) == 1 and np.ndim(first)):
        return first
    return joined([part if np.ndim(part) else np.array([part]) for part in results])
