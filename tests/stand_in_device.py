"""A stand-in for a GPU's memory: tensors that compute on the CPU, but mix with no CPU tensor and have no NumPy view.

They call their device "meta". Every transfer is noted, so a test can tell what crossed.
"""

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("meta")
STAND_IN = "cuda:99"  # its name as a setting
aten = torch.ops.aten
_TAKE_HOST_INDICES = (aten.index.Tensor, aten.index_put_.default, aten._index_put_impl_.default)


class DeviceTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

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

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise RuntimeError("A device tensor was used outside `with StandIn()`")


class _Operators(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.downloads, self.uploads = [], []

    @classmethod
    def _should_skip_dynamo(cls):
        return False

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        on_device = [isinstance(tensor, DeviceTensor) for tensor in tensors]
        goes_to_device = any(on_device) if kwargs.get("device") is None else kwargs["device"] == DEVICE
        if func is aten.copy_.default:
            goes_to_device = on_device[0]
        if func in (aten._to_copy.default, aten.copy_.default):
            if on_device[-1] != goes_to_device:
                (self.uploads if goes_to_device else self.downloads).append(tuple(tensors[-1].shape))
        elif func in _TAKE_HOST_INDICES:
            if on_device[0] != any(on_device) or (func is not aten.index.Tensor and on_device[0] != on_device[-1]):
                raise RuntimeError(f"{func} mixes devices")
        elif any(on_device) and any(t.ndim and not there for t, there in zip(tensors, on_device, strict=True)):
            raise RuntimeError(f"Expected all tensors to be on the same device in {func}")
        if kwargs.get("device") is not None:
            kwargs["device"] = torch.device("cpu")
        inner_args, inner_kwargs = tree_map_only(DeviceTensor, lambda tensor: tensor.inner, (args, kwargs))
        result = func(*inner_args, **inner_kwargs)
        if tensors and result is getattr(tensors[0], "inner", tensors[0]):
            return tensors[0]
        return tree_map_only(torch.Tensor, DeviceTensor, result) if goes_to_device else result


class _Constructors(TorchFunctionMode):
    """These make their tensor below the reach of a dispatch mode."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if func in (torch.tensor, torch.as_tensor) and kwargs.get("device") is not None:
            device = kwargs.pop("device")
            return func(*args, **kwargs).to(device)
        if func in (torch.Tensor.__getitem__, torch.Tensor.__setitem__) and isinstance(args[0], DeviceTensor):
            is_listed = isinstance(args[1], list) or type(args[1]).__name__ == "ndarray"
            args = (args[0], torch.as_tensor(args[1]) if is_listed else args[1], *args[2:])
        return func(*args, **kwargs)


class StandIn:
    def __enter__(self):
        self._modes = _Operators().__enter__(), _Constructors().__enter__()
        return self._modes[0]

    def __exit__(self, *error):
        for mode in reversed(self._modes):
            mode.__exit__(*error)
