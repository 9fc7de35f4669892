"""What a function returned as tensors, in the form that its caller gets."""

from typing import Any

import torch

from pearl_zoo.engine.trace import tensors_in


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
