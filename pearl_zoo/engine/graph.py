"""A function captured as a CUDA graph, so that one launch runs all its kernels."""

import contextlib
import gc
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pearl_zoo.engine.results import to_caller
from pearl_zoo.engine.trace import Trace, UntraceableError, map_tensors, record

_ALIGNMENT = 16  # bytes; cuBLAS picks slower kernels for operands that are aligned less well
_REFUSED = ("rnn", "resize_", "set_")


class Graph:
    """Replays `call(arguments)` on new values. It is not reentrant."""

    path = "a CUDA graph"

    def __init__(
        self, call: Callable[..., Any], arguments: Sequence[Any], values: Sequence[Any], device: torch.device
    ) -> None:
        """`arguments` are `values` as the function takes them, with tensors on `device`."""
        given_as_tensors = [at for at, value in enumerate(values) if isinstance(value, Tensor)]
        from_host = {at: x for at, x in enumerate(arguments) if isinstance(x, Tensor) and at not in given_as_tensors}
        self._upload = _Upload(from_host, device)
        self._on_device = {at: arguments[at].clone(memory_format=torch.contiguous_format) for at in given_as_tensors}
        fixed = list({**dict(enumerate(arguments)), **self._upload.tensors, **self._on_device}.values())
        self._fill(values)
        self._memory_in_use = [tensor.untyped_storage() for tensor in warm_up(lambda: call(fixed), device).externals]
        try:
            # A result that kept its history would tie the weights' gradient nodes to this capture's stream.
            self._replay, self._result = _capture(lambda: map_tensors(Tensor.detach, call(fixed)), device)
        except RuntimeError as error:
            cause = str(error.__context__ or error).partition("\n")[0]
            raise UntraceableError(f"CUDA could not capture it: {cause}") from error

    def __call__(self, values: Sequence[Any]) -> Any:
        self._fill(values)
        self._replay()
        return to_caller(self._result, as_tensors=bool(self._on_device))

    def scan(self, scanned: tuple[int, ...]) -> None:
        """A launch costs little beside its kernels, so the loop stays in Python."""

    def _fill(self, values: Sequence[Any]) -> None:
        self._upload(values)
        for position, tensor in self._on_device.items():
            tensor.copy_(values[position])


class _Upload:
    """Arguments from the host lie side by side in one buffer, so that one transfer brings them all."""

    def __init__(self, like: dict[int, Tensor], device: torch.device) -> None:
        starts = np.cumsum([0, *(-(-tensor.nbytes // _ALIGNMENT) * _ALIGNMENT for tensor in like.values())]).tolist()
        self._host = torch.zeros(starts[-1], dtype=torch.uint8)
        self._device = torch.zeros_like(self._host, device=device)

        def parts(buffer: Tensor) -> dict[int, Tensor]:
            # Not views, which would share a version counter: autograd would take a change to one for one to all.
            storage, pairs = buffer.untyped_storage(), zip(like.items(), starts, strict=False)
            return {
                at: buffer.new_empty(0, dtype=x.dtype).set_(storage, start // x.element_size(), x.shape, x.stride())
                for (at, x), start in pairs
            }

        self.tensors = parts(self._device)
        self._arrays = {at: part.numpy() for at, part in parts(self._host).items()}

    def __call__(self, values: Sequence[Any]) -> None:
        for position, array in self._arrays.items():
            array[...] = values[position]
        if self._arrays:
            self._device.copy_(self._host)


def warm_up(function: Callable[[], Any], device: torch.device) -> Trace:
    """Trace the function. That is also the warm-up, in which CUDA's libraries set up what they may not in a capture."""
    with _side_stream(device):
        trace = record(function, _REFUSED)
    if any(tensor.device.type != device.type for tensor in trace.externals):
        raise UntraceableError("it reads a tensor that is on the host")
    return trace


@contextlib.contextmanager
def _side_stream(device: torch.device) -> Iterator[None]:
    """CUDA wants the warm-up on another stream than the default one."""
    main, side = torch.cuda.current_stream(device), torch.cuda.Stream(device)
    side.wait_stream(main)
    try:
        with torch.cuda.stream(side):
            yield
    finally:
        main.wait_stream(side)


def _capture(function: Callable[[], Any], device: torch.device) -> tuple[Callable[[], None], Any]:
    """Return what replays the function's kernels, and the tensors that they leave its result in. None has run."""
    graph = torch.cuda.CUDAGraph()
    with contextlib.ExitStack() as stack:
        if gc.isenabled():  # freeing another graph in the middle of a capture would spoil it
            gc.disable()
            stack.callback(gc.enable)
        stack.enter_context(torch.cuda.device(device))
        stack.enter_context(torch.cuda.stream(torch.cuda.current_stream()))  # a failed capture leaves its own current
        # cuBLAS keeps a workspace for each stream, and streams come round again. Each graph must own its workspace.
        torch._C._cuda_clearCublasWorkspaces()  # noqa: SLF001 (torch's)
        stack.callback(torch._C._cuda_clearCublasWorkspaces)  # noqa: SLF001 (torch's)
        with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
            result = function()
    return graph.replay, result
