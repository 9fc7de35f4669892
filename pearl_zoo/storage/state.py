"""An agent's state as a tree of plain data and arrays.

A piece of state is a module, a tensor, an array, a random generator, an object with `state_dict` and
`load_state_dict`, or plain data. A tree holds views where it can: write it out before training continues.
"""

from collections import deque
from typing import Any

import numpy as np
import torch

from pearl_zoo.storage.values import decode, encode

_ARRAY = "$array"
_COMPILED = "_orig_mod."


def state_of(value: Any) -> Any:
    """Return `value.state_dict()`, with a module's names as they were before any `torch.compile`."""
    state, is_module = value.state_dict(), isinstance(value, torch.nn.Module)
    return {name.replace(_COMPILED, ""): part for name, part in state.items()} if is_module else state


def load_weights(module: torch.nn.Module, weights: dict[str, Any], strict: bool = True) -> None:
    """Undo `state_of`, whichever parts are compiled now."""
    own = {name.replace(_COMPILED, ""): name for name in module.state_dict()}
    plain = {name.replace(_COMPILED, ""): torch.as_tensor(part) for name, part in weights.items()}
    module.load_state_dict({own.get(name, name): part for name, part in plain.items()}, strict)


def capture(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.detach().cpu().numpy()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if hasattr(value, "state_dict"):
        return capture(state_of(value))
    if isinstance(value, dict):
        return {capture(key): capture(item) for key, item in value.items()}
    if isinstance(value, list | deque):
        return [capture(item) for item in value]
    if isinstance(value, tuple | set):
        return (tuple if isinstance(value, tuple) else set)(map(capture, value))
    return value.item() if isinstance(value, np.generic) else value


def restore(current: Any, stored: Any) -> Any:
    """Return `current` with the stored state in it. Tensors change in place, so traces stay valid."""
    if isinstance(current, torch.nn.Module):
        load_weights(current, stored)
    elif isinstance(current, torch.Tensor | np.ndarray):
        if tuple(current.shape) != stored.shape:
            raise ValueError(f"an array has shape {stored.shape} where {tuple(current.shape)} is needed")
        if isinstance(current, np.ndarray):
            return stored.astype(current.dtype)
        current.detach().copy_(torch.as_tensor(stored))
    elif isinstance(current, np.random.Generator):
        current.bit_generator.state = stored
    elif hasattr(current, "load_state_dict"):
        current.load_state_dict(stored)
    elif isinstance(current, dict) and isinstance(stored, dict):  # a Counter or a defaultdict stays one
        items = {key: _restore_item(current.get(key), item) for key, item in stored.items()}
        current.clear()
        for key, item in items.items():
            current[key] = item
    elif isinstance(current, list | deque) and isinstance(stored, list):
        refill = list(map(_restore_item, current, stored)) if len(current) == len(stored) else stored
        current.clear()
        current.extend(refill)
    elif isinstance(current, bool | int | float) and not isinstance(stored, bool | int | float):
        raise ValueError(f"{stored!r:.40} stands where a number is needed")
    else:
        return stored
    return current


def _restore_item(current: Any, stored: Any) -> Any:
    is_plain = current is None or isinstance(current, bool | int | float | str | np.ndarray | np.generic)
    return stored if is_plain else restore(current, stored)


def as_bytes(array: np.ndarray) -> np.ndarray:
    """View packed observations with several fields as rows of bytes, which safetensors can hold."""
    array = np.ascontiguousarray(array)
    return array.view(np.uint8).reshape(len(array), array.dtype.itemsize) if array.dtype.names else array


def from_bytes(stored: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return stored.view(dtype).reshape(len(stored)) if dtype.names and not stored.dtype.names else stored


def split_arrays(tree: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Move the arrays of a tree into `arrays`, and return the rest, which is JSON."""

    def leaf(value: Any, path: str) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        while path in arrays:  # keys with dots in them can spell another's path
            path += "'"
        arrays[path] = as_bytes(value) if value.ndim else value
        return {_ARRAY: path}

    return encode(tree, leaf)


def join_arrays(tree: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Put the arrays back. Each is taken once, so that a tree is never larger than its file."""
    return decode(tree, {_ARRAY: lambda tagged: arrays.pop(tagged[_ARRAY])})


def nbytes(tree: Any) -> int:
    if isinstance(tree, dict | list | tuple):
        return sum(map(nbytes, tree.values() if isinstance(tree, dict) else tree))
    return tree.nbytes if isinstance(tree, np.ndarray) else 0


def is_finite(tree: Any) -> bool:
    if isinstance(tree, dict | list | tuple):
        return all(map(is_finite, tree.values() if isinstance(tree, dict) else tree))
    return not isinstance(tree, np.ndarray) or tree.dtype.kind != "f" or bool(np.isfinite(tree).all())
