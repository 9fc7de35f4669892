"""Follows the Python of a function while it is traced: notes what it reads, and keeps it from changing anything.

The watcher starts from the function itself and from globals. Whatever the running code looks up in an object that
it knows, it notes and knows from then on. All other objects were made by the call, and need no guard.
"""

import builtins
import contextlib
import copy
import functools
import gc
import operator
import sys
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np
from torch import Tensor, nn

from pearl_zoo.engine import guard
from pearl_zoo.engine.bytecode import Lookup, LookupStep, lookups_in
from pearl_zoo.engine.guard import MISSING, Read
from pearl_zoo.engine.symbolic import SymbolicScalar
from pearl_zoo.engine.trace import UntraceableError

_UNKNOWN: Any = object()  # what only running the code would tell
_MAX_READS, _MAX_ARRAY_BYTES = 20_000, 2**20  # checking more would take longer than running eagerly

# The globals and classes of these packages are taken to stay as they are. Of their code, only a part holds state.
_LIBRARIES = {*sys.stdlib_module_names, "numpy", "pydantic", "typing_extensions", "torch", "pearl_zoo"}
_FOLLOWED = ("torch.nn.modules.", "torch.nn.utils.", "torch.optim.", "torch.distributions.", "pearl_zoo.")
_NOT_FOLLOWED = ("torch.nn.utils.stateless", "torch.nn.utils._named_member_accessor", "pearl_zoo.engine.")
_UNWATCHED_CALLS = ("_find_and_load", "__torch_dispatch__")
_MODULE_PLUMBING = ("_wrapped_call_impl", "_call_impl", "inner", "__getattr__", "__setattr__")

# These have a state of their own, or act on the world.
_IMPURE_MODULES = {
    *("random", "numpy.random", "secrets", "uuid", "time", "datetime", "os", "posix", "nt", "io", "logging"),
    *("queue", "thread", "threading", "contextvars", "multiprocessing", "subprocess", "socket"),
}
_IMPURE_BUILTINS = (print, open, input, breakpoint, eval, exec, globals)
_EXPORTS = ("numpy", "tolist", "data_ptr")
# Code switches these off and on again, so only their rest counts. The last two are a cache of recurrent layers.
_MODES = ("training", "requires_grad", "grad", "_flat_weights", "_flat_weight_refs")
_MODULE_TABLES = ("_parameters", "_buffers", "_modules")
_CONTAINERS = (dict, list, tuple, set, deque, np.ndarray)


class SideEffectError(Exception):
    """The function's Python does something that it would have to do again in every call."""


class Watcher:
    """Watches one run. Assignments are stopped before they happen, and containers are put back afterwards."""

    def __init__(self, *roots: Any, with_gradients: bool) -> None:
        self.ran_users_code = False
        self._with_gradients = with_gradients
        self._hooks = ("_forward_pre_hooks", "_forward_hooks")
        self._hooks += ("_backward_pre_hooks", "_backward_hooks") if with_gradients else ()  # type: ignore[assignment]
        self._reads: dict[tuple[Any, int, Any], Read] = {}
        self._known: dict[int, Any] = {}
        self._released: dict[int, Any] = {}  # known objects that any expression may now give
        self._searched: dict[tuple[str, bool], int] = {}  # how many of those were searched for each name
        self._copies: dict[int, tuple[Any, Any, str]] = {}
        self._gradients: list[tuple[Tensor, Tensor | None]] = []
        self._functions: dict[CodeType, list[FunctionType]] = {}  # known, and not yet called
        self._cell_names: set[str] = set()
        self._label = "an argument"
        self._is_paused = False
        self._error: Exception | None = None
        for root in roots:
            self._release(root)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        previous, collects = sys.gettrace(), gc.isenabled()
        gc.disable()  # finalisers would pass for the function's own code
        sys._getframe().f_trace_opcodes = True  # noqa: SLF001 (Python's; from 3.12 on, some frame must ask first)
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(previous)
            if collects:
                gc.enable()
            changed = self._undo_changes()
        if self._error is not None:  # the function caught it
            raise self._error
        if changed:
            raise SideEffectError(f"it changes {changed[0]}")

    def reads(self) -> list[Read]:
        """Return what the trace depends on. Call it when the modules are back in evaluation mode."""
        for read in self._reads.values():
            if type(read.value) is SymbolicScalar:
                read.input_index = read.value.input_index
            if read.input_index is not None or read.key in _MODES:
                read.value = read.get(read.owner, read.key)
        return list(self._reads.values())

    # Following the code

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self._is_paused:
            return None
        code, module = frame.f_code, frame.f_globals.get("__name__") or ""
        if code in self._functions:
            self._guarded(self._read_closures, code)
        if module == nn.Module.__module__ and code.co_name in _MODULE_PLUMBING:
            return self._guarded(self._on_module_call, frame)
        if code is Tensor.__array__.__code__:
            return self._guarded(_refuse_export, "__array__")
        is_followed = _is_followed(module)
        frame.f_trace_lines = False
        # Imports and operators are none of the function's doing. Nor is a signal handler, which is handed a frame.
        if code.co_name in _UNWATCHED_CALLS or (is_followed and id(frame.f_back) in map(id, frame.f_locals.values())):
            self._is_paused = True
            return self._on_return
        if not is_followed:
            return None
        self.ran_users_code |= not _is_library(module)
        lookups = lookups_in(code)

        def on_instruction(frame: FrameType, event: str, argument: Any) -> Any:
            if event == "opcode":
                for lookup in lookups.get(frame.f_lasti, ()):
                    self._guarded(self._follow, lookup, frame)
            return on_instruction

        frame.f_trace, frame.f_trace_opcodes = on_instruction, True
        return on_instruction

    def _on_return(self, frame: FrameType, event: str, argument: Any) -> Any:
        self._is_paused = event != "return"
        return self._on_return

    def _guarded(self, handler: Callable[..., None], *arguments: Any) -> None:
        try:
            handler(*arguments)
        except Exception as error:  # it surfaces in the watched code, and ends the watching
            self._error = error
            raise

    def _on_module_call(self, frame: FrameType) -> None:
        """Note what `nn.Module` reads for itself, in far fewer checks than following its code would give."""
        called, module, name = frame.f_code.co_name, frame.f_locals.get("self"), frame.f_locals.get("name", "")
        self._label = f"{type(module).__name__}.{name or 'forward'}"
        if called == "_call_impl":
            self._know(module)
            self._release(self._attribute(module, "forward"))
            self._label = f"the hooks of {type(module).__name__}"
            for hooks in self._hooks:
                self._release(self._note(guard.item, vars(module), hooks, can_change=bool(vars(module)[hooks])))
                self._release(frame.f_globals[f"_global{hooks}"])
        elif called == "__getattr__" and id(module) in self._known:
            self._release(self._attribute(module, name))
        elif called == "__setattr__" and id(module) in self._known:
            self._refuse_assignment(name)

    def _follow(self, lookup: Lookup, frame: FrameType) -> None:
        variables = frame.f_locals
        value = variables.get(lookup.root, _UNKNOWN) if lookup.scope == "local" else _UNKNOWN
        if lookup.scope == "local" and not lookup.steps and id(value) not in self._known and not lookup.passed_to:
            return None
        self._label = f"`{lookup}` in {frame.f_code.co_qualname}"
        if lookup.assigns and not lookup.steps:
            if lookup.scope == "global" or lookup.root in self._cell_names:
                self._refuse_assignment(None)
        elif lookup.scope == "global":
            value = self._global(frame.f_globals, lookup.root)
        for at, step in enumerate(lookup.steps, 1):
            key = variables.get(step.key) if step.is_variable else step.key
            if lookup.assigns and at == len(lookup.steps):
                return self._assign(value, str(key))
            value = self._step(value, step._replace(key=key))
        if type(value) is SymbolicScalar and lookup.passed_to == "type":
            raise TypeError("a symbolic scalar does not have the type of its number")
        if id(value) in self._known:
            self._refuse_impure(value)
            self._release(value)
        return None

    def _step(self, owner: Any, step: LookupStep) -> Any:
        """Return what a step from `owner` gives, as far as that can be told without running code."""
        kind, key = step.kind, step.key
        if kind == "attribute" and key in _EXPORTS and (owner is _UNKNOWN or isinstance(owner, Tensor)):
            _refuse_export(key)  # the tracer sees these itself, but not in a backward pass
        if isinstance(owner, ModuleType | type):
            self._know(owner)
        if id(owner) not in self._known:
            if kind == "attribute" and owner is _UNKNOWN:
                self._search(key, step.is_called)
                return _UNKNOWN
            return getattr(owner, "__dict__", {}).get(key, _UNKNOWN) if kind == "attribute" else _UNKNOWN
        self._refuse_impure(owner)
        if type(owner) is dict and kind != "attribute" and type(key) in (str, int):
            return self._note(guard.item, owner, key)
        if type(owner) in (list, tuple) and kind == "item" and type(key) is int:
            return self._note(guard.item, owner, key)
        if isinstance(owner, np.ndarray) and kind == "attribute" and key in ("shape", "size", "ndim", "dtype"):
            return _UNKNOWN
        if kind != "attribute" or isinstance(owner, _CONTAINERS):
            self._release(owner)
        return self._attribute(owner, key) if kind == "attribute" else _UNKNOWN

    def _search(self, name: str, is_called: bool = False) -> list[Any]:
        """An attribute is taken from the result of an expression. Note it on each object which that may be."""
        candidates = list(self._released.values())
        for owner in candidates[self._searched.get((name, is_called), 0) :]:
            # `f(x).mean()` cannot mean the `mean` of running statistics, which changes all the time.
            if _has_data(owner, name) and (not is_called or callable(getattr(owner, name, None))):
                self._release(self._attribute(owner, name))
        self._searched[name, is_called] = len(candidates)
        return candidates

    # Noting reads

    def _note(self, get: Callable[[Any, Any], Any], owner: Any, key: Any = None, *, can_change: bool = True) -> Any:
        read = self._reads.get((get, id(owner), key))
        if read is not None:
            return read.value
        # `functional_call` swaps a module's weights for the time of a call. A copy is from before.
        is_copied = get is not guard.attribute and id(owner) in self._copies
        value = get(self._copies[id(owner)][1] if is_copied else owner, key)
        can_change = can_change and not isinstance(owner, tuple)
        if can_change or guard.is_record(value) or guard.is_record(owner):
            self._reads[get, id(owner), key] = Read(get, owner, key, value, self._label, can_change)
        if len(self._reads) > _MAX_READS:
            raise SideEffectError(f"it reads over {_MAX_READS} Python values, the last through {self._label}")
        if get not in guard.BY_VALUE:
            self._know(value)
        if isinstance(value, Tensor):
            self._note_tensor(value)
        return value

    def _note_tensor(self, tensor: Tensor) -> None:
        self._note(guard.layout, tensor)
        if self._with_gradients and self._note(guard.attribute, tensor, "requires_grad"):
            self._release(self._note(guard.attribute, tensor, "_backward_hooks"))

    def _global(self, namespace: dict[str, Any], name: str) -> Any:
        if name not in namespace:
            self._know(vars(builtins).get(name))
            return vars(builtins).get(name, _UNKNOWN)
        if not _is_library(namespace.get("__name__") or ""):
            return self._note(guard.item, namespace, name)
        if isinstance(namespace[name], _CONTAINERS):  # a library's table or cache
            return _UNKNOWN
        self._know(namespace[name])
        return namespace[name]

    def _attribute(self, owner: Any, name: str) -> Any:
        """Note a look-up, in the order that Python makes it."""
        if isinstance(owner, ModuleType):
            return self._global(vars(owner), name) if name in vars(owner) else _UNKNOWN
        kind = owner if isinstance(owner, type) else type(owner)
        inherited = _inherited(kind, name)
        if kind is not owner:
            if isinstance(inherited, MemberDescriptorType) or (name == "requires_grad" and isinstance(owner, Tensor)):
                return self._note(guard.attribute, owner, name)
            if name == "__class__":
                return kind
            if isinstance(inherited, property) and isinstance(inherited.fget, operator.attrgetter):
                return self._along(owner, inherited.fget.__reduce__()[1][0])  # it runs no code that we could follow
            if (hasattr(owner, "__dict__") and not hasattr(type(inherited), "__set__")) or name == "__dict__":
                own = self._note(guard.attribute, owner, "__dict__", can_change=False)
                if name == "__dict__":
                    return own
                tables = [own, *(own[table] for table in _MODULE_TABLES if isinstance(owner, nn.Module))]
                for table in [table for table in tables if name in table] or tables[: 4 if inherited is MISSING else 1]:
                    if isinstance(inherited, functools.cached_property) and name not in table:
                        return _UNKNOWN  # filling it is no side effect
                    if (value := self._note(guard.item, table, name)) is not MISSING:
                        return value
        for base in kind.__mro__:
            if not _is_library(base.__module__):
                self._note(guard.class_attribute, base, name)
            if name in vars(base):
                break
        self._know(inherited)
        return _UNKNOWN if inherited is MISSING or hasattr(type(inherited), "__get__") else inherited

    def _along(self, owner: Any, path: str) -> Any:
        for name in path.split("."):
            owner = self._attribute(owner, name) if id(owner) in self._known else _UNKNOWN
        return owner

    def _know(self, value: Any) -> None:
        """Take `value` for something that outlives the call."""
        if id(value) in self._known or value is None or isinstance(value, int | float | str) or type(value) is object:
            return
        self._known[id(value)] = value
        if isinstance(value, FunctionType):
            self._functions.setdefault(value.__code__, []).append(value)
        elif isinstance(value, nn.Module):
            for module in value.modules():
                for table in _MODULE_TABLES[:2]:
                    self._copy(vars(module)[table], f"the weights or buffers of {type(module).__name__}")
        elif isinstance(value, Tensor) and value.is_leaf:
            self._gradients.append((value, value.grad))
        for part in _parts(value):
            self._know(part)

    def _release(self, value: Any) -> None:
        """Code that is not followed may get `value`, and so read or change all that it contains."""
        self._know(value)
        if id(value) in self._released or id(value) not in self._known:
            return
        self._released[id(value)] = value
        if isinstance(value, functools.partial):
            self._release(value.args)
            self._release(value.keywords)
        elif isinstance(value, weakref.ref):
            self._release(value())
        elif isinstance(getattr(value, "__self__", None) if callable(value) else None, _CONTAINERS):
            self._release(value.__self__)  # such as `history.append`
        elif isinstance(value, _CONTAINERS):
            if isinstance(value, np.ndarray) and value.nbytes > _MAX_ARRAY_BYTES:
                raise SideEffectError(f"it reads a large NumPy array, {self._label}, which should be a tensor")
            self._copy(value, self._label)
            self._note(guard.outline, value)
            if not isinstance(value, set | np.ndarray):
                for key in list(value) if isinstance(value, dict) else range(len(value)):
                    self._release(key)
                    self._release(self._note(guard.item, value, key))

    def _read_closures(self, code: CodeType) -> None:
        for function in self._functions.pop(code):
            can_change = not _is_library(function.__globals__.get("__name__") or "")
            for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
                self._label = f"`{name}` in {code.co_qualname}"
                self._cell_names.update([name] if can_change else [])
                self._note(guard.attribute, cell, "cell_contents", can_change=can_change and name != "__class__")
            for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
                self._know(default)

    # Side effects

    def _assign(self, owner: Any, name: str) -> None:
        if owner is _UNKNOWN:
            if name == "data" or any(_has_data(candidate, name) for candidate in self._search(name)):
                self._refuse_assignment(name)
        elif (
            id(owner) in self._known
            or isinstance(owner, ModuleType | type)
            or (name == "data" and isinstance(owner, Tensor))
        ):
            self._refuse_assignment(name)

    def _refuse_assignment(self, name: str | None) -> None:
        if name not in _MODES:
            raise SideEffectError(f"it assigns to {self._label}")

    def _refuse_impure(self, value: Any) -> None:
        owner = getattr(value, "__self__", value) if callable(value) and not isinstance(value, nn.Module) else value
        if isinstance(owner, ModuleType):
            module = owner.__name__
        else:
            module = owner.__module__ if isinstance(owner, type | FunctionType) else type(owner).__module__
        parts = (module or "").lstrip("_").split(".")
        is_impure = parts[0] in _IMPURE_MODULES or ".".join(parts[:2]) in _IMPURE_MODULES
        if is_impure or isinstance(owner, Iterator) or any(value is function for function in _IMPURE_BUILTINS):
            raise SideEffectError(f"it uses {self._label}, which draws random numbers or has some other effect")

    def _copy(self, container: Any, label: str) -> None:
        if id(container) not in self._copies and not isinstance(container, tuple):
            contents = dict(container) if isinstance(container, dict) else copy.copy(container)
            self._copies[id(container)] = container, contents, label

    def _undo_changes(self) -> list[str]:
        """Undo the changes to containers and gradients, and return the labels of all that has changed."""
        changed = [read.label for read in self._reads.values() if read.key not in _MODES and not read.is_current()]
        for container, before, label in self._copies.values():
            if not _has_contents(container, before):
                changed.append(label)
                _refill(container, before)
        for tensor, gradient in self._gradients:
            if tensor.grad is not gradient:
                changed.append("the `grad` of a weight")
                tensor.grad = gradient
        return changed


@functools.cache
def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


@functools.cache
def _is_followed(module: str) -> bool:
    is_stateful = module.startswith(_FOLLOWED) and not module.startswith(_NOT_FOLLOWED)
    return is_stateful or module == "pearl_zoo.engine.optimizer" or not _is_library(module)


def _refuse_export(name: str) -> None:
    raise UntraceableError(f"Python reads a tensor's value ({name})")


def _inherited(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), MISSING)


def _has_data(owner: Any, name: str) -> bool:
    """Whether `owner` has an attribute of this name that is no method."""
    if isinstance(owner, Tensor | FunctionType | MethodType):
        return name == "requires_grad" and isinstance(owner, Tensor)
    inherited = _inherited(type(owner), name)
    is_data = inherited is not MISSING and not hasattr(type(inherited), "__get__")
    return is_data or isinstance(inherited, MemberDescriptorType) or name in getattr(owner, "__dict__", ())


def _parts(value: Any) -> list[Any]:
    """Return what a callable or an object brings along, and would be run without being looked up."""
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property | functools.partial):
        return [value.fget if isinstance(value, property) else value.func]
    if not isinstance(value, type):
        return [] if _is_library(type(value).__module__) else [type(value)]
    bases = [base for base in value.__mro__ if not _is_library(base.__module__)]
    return [part for base in bases for part in vars(base).values() if hasattr(type(part), "__get__")]


def _has_contents(container: Any, contents: Any) -> bool:
    if guard.outline(container, None) != guard.outline(contents, None):
        return False
    if isinstance(container, dict):
        return all(map(operator.is_, container.values(), contents.values()))
    return isinstance(container, set | np.ndarray) or all(map(operator.is_, container, contents))


def _refill(container: Any, contents: Any) -> None:
    if isinstance(container, np.ndarray):
        container[...] = contents
    else:
        container.clear()
        container.update(contents) if isinstance(container, dict | set) else container.extend(contents)
