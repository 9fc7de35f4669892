"""An agent's state as a tree of plain data and arrays.

A piece of state is a module, a tensor, an array, a random generator, an object with `state_dict` and
`load_state_dict`, or plain data. A tree holds views where it can: write it out before training continues.
"""

from collections import OrderedDict, deque
from typing import Any

import numpy as np
import torch

from pearl_zoo.errors import warn
from pearl_zoo.storage.values import decode, encode

OMITTED = "$omitted"  # stands for a value that is not in the file, so the one that was built stays

_ARRAY, _COMPLEX = "$array", "$complex"
_NUMPY_FLOATS = (torch.float16, torch.float32, torch.float64, torch.complex64, torch.complex128)
_COMPILED = "_orig_mod."


def state_of(value: Any) -> Any:
    """Return `value.state_dict()`, with a module's names as they were before any `torch.compile`."""
    state, is_module = value.state_dict(), isinstance(value, torch.nn.Module)
    return {name.replace(_COMPILED, ""): part for name, part in state.items()} if is_module else state


def load_weights(module: torch.nn.Module, weights: dict[str, Any], strict: bool = True) -> None:
    """Undo `state_of`, whichever parts are compiled now."""
    current = module.state_dict()
    own = {name.replace(_COMPILED, ""): name for name in current}
    named = {own.get(name.replace(_COMPILED, ""), name): part for name, part in weights.items()}
    state = OrderedDict((name, _like(current.get(name), part)) for name, part in named.items())
    state._metadata = getattr(current, "_metadata", None)  # type: ignore[attr-defined]  # noqa: SLF001
    module.load_state_dict(state, strict)


def is_omitted(stored: Any) -> bool:
    return isinstance(stored, str) and stored == OMITTED


def _tensor_to_data(tensor: torch.Tensor) -> Any:
    """Return arrays that hold the tensor's values exactly, although NumPy lacks some of torch's dtypes and layouts."""
    if torch.nn.parameter.is_lazy(tensor) or tensor.is_meta:  # it has no values yet
        return OMITTED
    tensor = tensor.detach().cpu()
    if tensor.layout != torch.strided:
        entries = tensor.to_sparse_coo().coalesce()
        return {"indices": entries.indices().numpy(), "values": _tensor_to_data(entries.values())}
    if tensor.is_quantized:
        is_uniform = tensor.qscheme() == torch.per_tensor_affine
        scale = tensor.q_scale() if is_uniform else tensor.q_per_channel_scales().numpy()
        zero = tensor.q_zero_point() if is_uniform else tensor.q_per_channel_zero_points().numpy()
        return {"values": tensor.dequantize().numpy(), "scale": scale, "zero_point": zero}
    if (tensor.is_floating_point() or tensor.is_complex()) and tensor.dtype not in _NUMPY_FLOATS:
        tensor = tensor.to(torch.complex64 if tensor.is_complex() else torch.float32)
    return tensor.numpy(force=True)


def _like(current: Any, stored: Any) -> Any:
    """Return an entry of a module's state in the form that the module gives it."""
    if is_omitted(stored):
        return current
    if isinstance(current, torch.Tensor) and isinstance(stored, dict):
        return _sparse_or_quantized(current, stored)
    if isinstance(stored, np.ndarray) and not isinstance(current, np.ndarray):
        return torch.as_tensor(stored, dtype=current.dtype if isinstance(current, torch.Tensor) else None)
    if isinstance(stored, dict):
        return {key: _like(current.get(key) if isinstance(current, dict) else None, at) for key, at in stored.items()}
    if isinstance(stored, list | tuple):
        is_parallel = isinstance(current, list | tuple) and len(current) == len(stored)
        return type(stored)(map(_like, current if is_parallel else [None] * len(stored), stored))
    is_number = isinstance(current, torch.Tensor) and not isinstance(stored, torch.Tensor)
    return torch.as_tensor(stored) if is_number else stored


def _sparse_or_quantized(current: torch.Tensor, stored: dict[str, Any]) -> torch.Tensor:
    values = torch.as_tensor(stored["values"])
    if not current.is_quantized:
        indices = torch.as_tensor(stored["indices"])
        entries = torch.sparse_coo_tensor(indices, values.to(current.dtype), current.shape, check_invariants=True)
        is_blocked = current.layout in (torch.sparse_bsr, torch.sparse_bsc)
        block = current.values().shape[1:3] if is_blocked else None
        return entries.coalesce().to_sparse(layout=current.layout, blocksize=block)
    if current.qscheme() == torch.per_tensor_affine:
        return torch.quantize_per_tensor(values, stored["scale"], stored["zero_point"], current.dtype)
    scales, zeros = torch.as_tensor(stored["scale"]), torch.as_tensor(stored["zero_point"])
    return torch.quantize_per_channel(values, scales, zeros, current.q_per_channel_axis(), current.dtype)


def _storable(value: Any, path: str) -> Any:
    """A module's extra state may be any object, which must not keep the weights from being saved."""
    if isinstance(value, dict):
        return {key: _storable(item, path) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return type(value)(_storable(item, path) for item in value)
    is_numbers = isinstance(value, np.ndarray) and value.dtype.kind in "biufc"
    if is_numbers or value is None or isinstance(value, int | float | str):
        return value
    if not isinstance(value, torch.dtype | torch.device):
        message = f"{path} holds a {type(value).__name__}, which is not in the model file."
        warn(f"{message} To save it, convert it to tensors and plain data.")
    return OMITTED


def diverged_weight(module: torch.nn.Module) -> str | None:
    """Name a parameter that holds NaN or infinity. Buffers may hold both, and frozen parameters infinity, as masks."""
    for name, parameter in module.named_parameters():
        values = _tensor_to_data(parameter)
        is_mask = not parameter.requires_grad and isinstance(values, np.ndarray)
        if np.isnan(values).any() if is_mask else not is_finite(values):
            return name
    return None


def capture(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return _tensor_to_data(value)
    if isinstance(value, torch.nn.Module):
        return {name: _storable(capture(part), name) for name, part in state_of(value).items()}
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
    if is_omitted(stored):
        return current
    if isinstance(current, torch.nn.Module):
        load_weights(current, stored)
    elif isinstance(current, torch.Tensor) and isinstance(stored, dict):
        with torch.no_grad():
            current.copy_(_like(current, stored))
    elif isinstance(current, torch.Tensor | np.ndarray):
        if tuple(current.shape) != stored.shape:
            raise ValueError(f"an array has shape {stored.shape} instead of {tuple(current.shape)}")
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
        raise ValueError(f"a number was expected, but the file has {stored!r:.40}")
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
        if value.dtype.kind == "c":  # safetensors lacks complex128
            return {_COMPLEX: leaf(np.stack([value.real, value.imag], axis=-1), path)}
        arrays[path] = as_bytes(value) if value.ndim else value
        return {_ARRAY: path}

    return encode(tree, leaf)


def join_arrays(tree: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Put the arrays back. Each is taken once, so that a tree is never larger than its file."""

    def complex_array(tagged: dict[str, Any]) -> np.ndarray:
        pairs = arrays.pop(tagged[_COMPLEX][_ARRAY])
        return pairs.view(np.result_type(pairs.dtype, np.complex64))[..., 0]

    return decode(tree, {_ARRAY: lambda tagged: arrays.pop(tagged[_ARRAY]), _COMPLEX: complex_array})


def nbytes(tree: Any) -> int:
    if isinstance(tree, dict | list | tuple):
        return sum(map(nbytes, tree.values() if isinstance(tree, dict) else tree))
    return tree.nbytes if isinstance(tree, np.ndarray) else 0


def is_finite(tree: Any) -> bool:
    if isinstance(tree, dict | list | tuple):
        return all(map(is_finite, tree.values() if isinstance(tree, dict) else tree))
    return not isinstance(tree, np.ndarray) or tree.dtype.kind not in "fc" or bool(np.isfinite(tree).all())
