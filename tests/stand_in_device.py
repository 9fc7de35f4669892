"""A stand-in for a GPU: tensors that compute on the CPU, but mix with no CPU tensor and have no NumPy view.

They call their device "meta". Every transfer is noted, so a test can tell what crossed. `StandInCuda` has the part of
`torch.cuda` that captures graphs, and models how a capture fails.
"""

import contextlib
from types import SimpleNamespace

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

DEVICE = torch.device("meta")
STAND_IN = "cuda:99"  # its name as a setting
aten = torch.ops.aten
_CPU = torch.device("cpu")
_TAKE_HOST_INDICES = (aten.index.Tensor, aten.index_put_.default, aten._index_put_impl_.default)
_COPIES = (aten._to_copy.default, aten.copy_.default)
_SYNCHRONISING = (aten._local_scalar_dense.default, aten.nonzero.default, aten.equal.default)
# A real device's code is C++. Under this name the engine does not take the stand-in's Python for a user's.
__name__ = "torch.stand_in_device"


class DeviceTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    is_meta = False  # it has values, as a tensor on a GPU does

    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset(), "dtype": values.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, values.shape, device=DEVICE, **layout)
        tensor.inner = values
        return tensor

    def __repr__(self):
        return f"DeviceTensor({self.inner})"

    def numpy(self, force=False):
        if not force:
            raise TypeError("can't convert a device tensor to numpy")
        return self.detach().cpu().numpy()

    def tolist(self):
        return self.cpu().tolist()

    def untyped_storage(self):
        return self.inner.untyped_storage()

    def data_ptr(self):
        return self.inner.data_ptr()

    def set_(self, *args):
        return DeviceTensor(self.inner.set_(*args))

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise RuntimeError("A device tensor was used outside `with StandIn()`")


def _tensors(tree):
    if isinstance(tree, list | tuple):
        return [tensor for part in tree for tensor in _tensors(part)]
    return [tree] if isinstance(tree, torch.Tensor) else []


def _mapped(function, tree):
    if isinstance(tree, list | tuple):
        return (list if isinstance(tree, list) else tuple)(_mapped(function, part) for part in tree)
    return function(tree) if isinstance(tree, torch.Tensor) else tree


def _inner(tensor):
    return tensor.inner if type(tensor) is DeviceTensor else tensor


class _Operators(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.downloads, self.uploads = [], []
        self.capturing = None

    @classmethod
    def _should_skip_dynamo(cls):
        return False

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunction():
            return self._run(func, args, dict(kwargs or {}))

    def _run(self, func, args, kwargs):
        tensors = _tensors((*args, *kwargs.values()))
        on_device = [type(tensor) is DeviceTensor for tensor in tensors]
        goes_to_device = any(on_device) if kwargs.get("device") is None else kwargs["device"] == DEVICE
        if not (goes_to_device or any(on_device)):
            return func(*args, **kwargs)
        if func is aten.copy_.default:
            goes_to_device = on_device[0]
        if func in _COPIES:
            if on_device[-1] != goes_to_device:
                (self.uploads if goes_to_device else self.downloads).append(tuple(tensors[-1].shape))
        elif func in _TAKE_HOST_INDICES:
            if not on_device[0] or (func is not aten.index.Tensor and not on_device[-1]):
                raise RuntimeError(f"{func} mixes devices")
        elif any(on_device) and any(t.ndim and not there for t, there in zip(tensors, on_device, strict=True)):
            raise RuntimeError(f"Expected all tensors to be on the same device in {func}")
        if kwargs.get("device") is not None:
            kwargs["device"] = _CPU
        args, kwargs = _mapped(_inner, args), {key: _mapped(_inner, value) for key, value in kwargs.items()}
        if self.capturing is None:
            result = func(*args, **kwargs)
        elif func in _SYNCHRONISING or not (goes_to_device and all(on_device)):
            self.capturing.is_invalid = True
            raise RuntimeError("operation not permitted when stream is capturing")
        else:
            result = self.capturing.add(func, args, kwargs)
        if tensors and result is _inner(tensors[0]):
            return tensors[0]
        return _mapped(DeviceTensor, result) if goes_to_device else result


class _Constructors(TorchFunctionMode):
    """These make their tensor below the reach of a dispatch mode."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if func in (torch.tensor, torch.as_tensor) and kwargs.get("device") is not None:
            device = kwargs.pop("device")
            return func(*args, **kwargs).to(device)
        if func is torch.full and kwargs.get("device") == DEVICE and not torch._C._len_torch_dispatch_stack():
            return DeviceTensor(func(*args, **kwargs | {"device": _CPU}))  # the engine has switched the modes off
        if func in (torch.Tensor.__getitem__, torch.Tensor.__setitem__) and isinstance(args[0], DeviceTensor):
            indices = args[1] if isinstance(args[1], tuple) else (args[1],)
            indices = tuple(torch.as_tensor(x) if isinstance(x, list | np.ndarray) else x for x in indices)
            args = (args[0], indices, *args[2:])
        return func(*args, **kwargs)


class StandIn:
    def __enter__(self):
        self._modes = _Operators().__enter__(), _Constructors().__enter__()
        return self._modes[0]

    def __exit__(self, *error):
        for mode in reversed(self._modes):
            mode.__exit__(*error)


class StandInGraph:
    """Replays operators on the memory that they had when they were captured. No Python of the function runs."""

    def __init__(self, cuda):
        self.calls, self.is_invalid, self._cuda, self._saved, self._made = [], False, cuda, {}, {}

    def add(self, func, args, kwargs):
        if func._schema.is_mutable or "batch_norm" in func.__name__:
            for storage in (tensor.untyped_storage() for tensor in _tensors((*args, *kwargs.values()))):
                if storage.data_ptr() not in self._saved and storage.data_ptr() not in self._made:
                    self._saved[storage.data_ptr()] = storage, storage.clone()
        result = func(*args, **kwargs)
        if not func.is_view and func is not aten._unsafe_view.default:
            outputs = [] if func._schema.is_mutable else _tensors(result)
            self._made.update({output.untyped_storage().data_ptr(): output for output in outputs})
            self.calls.append((func, args, kwargs, outputs))
        return result

    def undo(self):
        """A capture runs nothing."""
        for storage, saved in self._saved.values():
            storage.copy_(saved)
        for tensor in self._made.values():
            tensor.untyped_storage().fill_(255)

    def replay(self):
        if self._cuda.generator_is_capturing:
            raise RuntimeError("Offset increment outside graph capture encountered unexpectedly.")
        with _disable_current_modes(), torch._C.DisableTorchFunction(), torch.no_grad():
            for func, args, kwargs, outputs in self.calls:
                for output, result in zip(outputs, _tensors(func(*args, **kwargs)), strict=False):
                    output.copy_(result)


class StandInCuda:
    """As in torch 2.11, a failed capture leaves the allocator and the generator in capture mode."""

    def __init__(self, operators):
        self._operators, self.capturing_pools, self.generator_is_capturing = operators, set(), False

    def install(self, monkeypatch):
        for name, value in {
            "CUDAGraph": lambda: StandInGraph(self),
            "graph": self._capture,
            "graph_pool_handle": object,
            "current_device": lambda: 0,
            **dict.fromkeys(("Stream", "current_stream"), lambda *_: SimpleNamespace(wait_stream=lambda other: None)),
            **dict.fromkeys(("stream", "device"), contextlib.nullcontext),
        }.items():
            monkeypatch.setattr(torch.cuda, name, value)
        for name, value in {
            "_cuda_clearCublasWorkspaces": lambda: None,
            "_cuda_endAllocateToPool": self._end_allocating,
            "_cuda_releasePool": lambda index, pool: None,
        }.items():
            monkeypatch.setattr(torch._C, name, value, raising=False)

    @contextlib.contextmanager
    def _capture(self, graph, pool, stream, capture_error_mode):
        self.capturing_pools.add(pool)
        self._operators.capturing, self.generator_is_capturing = graph, True
        try:
            yield
        finally:
            self._operators.capturing = None
            graph.undo()
            if graph.is_invalid:
                raise RuntimeError("operation failed due to a previous error during capture")
            self._end_allocating(0, pool)
            self.generator_is_capturing = False

    def _end_allocating(self, index, pool):
        if pool not in self.capturing_pools:
            raise RuntimeError("endAllocatePool: not currently recording to mempool_id")
        self.capturing_pools.remove(pool)
