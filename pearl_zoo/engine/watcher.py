"""Follows the Python of a function while it is traced: notes what it reads, and keeps it from changing anything.

The watcher starts from the function itself and from globals. Whatever the running code looks up in an object that
it knows, it notes and knows from then on. All other objects were made by the call, and need no guard.

It fails closed. The run is stopped before an instruction that `bytecode` does not understand, before the use of a
value that `allow_lists` does not accept, and before a function that was reached by no look-up that it saw.
"""

import builtins
import collections
import contextlib
import copy
import dataclasses
import functools
import gc
import importlib.util
import math
import operator
import re
import sys
import weakref
from collections.abc import Callable, Iterator
from types import (
    BuiltinMethodType,
    CodeType,
    FrameType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from pearl_zoo.engine import allow_lists, events, guard
from pearl_zoo.engine.allow_lists import CONTAINERS, MEMOIZED, Origin, is_c_class, is_special, origin_of
from pearl_zoo.engine.bytecode import REFLECTION, Lookup, LookupStep, catches_errors, lookups_in
from pearl_zoo.engine.guard import MISSING, Read
from pearl_zoo.engine.symbolic import SymbolicScalar
from pearl_zoo.engine.trace import UntraceableError

_UNKNOWN: Any = object()  # what only running the code would tell
_MAX_READS, _MAX_ARRAY_BYTES = 20_000, 2**20  # checking more would take longer than running eagerly
_ATOMS = {type(None), bool, int, float, str, object, SymbolicScalar}
_REFLECTION = [vars(builtins)[name] for name in REFLECTION]
_UNWATCHED_CALLS, _UNWATCHED_MODULES = ("_find_and_load", "__torch_dispatch__"), ("abc", "warnings", "_py_warnings")
_MODULE_PLUMBING = ("_wrapped_call_impl", "_call_impl", "inner", "__getattr__", "__setattr__")
_EXPORTS = ("numpy", "tolist", "data_ptr")
_MAY_RAISE = re.compile("linalg|cholesky|assert|index|gather|scatter|embedding|take|loss|entropy|remainder|fmod|div")
# Code switches these off and on again, so only their rest counts. The last two are a cache of recurrent layers.
_MODES = ("training", "requires_grad", "grad", "_flat_weights", "_flat_weight_refs")
_FOREIGN = (Origin.USER, Origin.STANDARD)  # the origins of classes whose methods may be held to the allow-lists
_MODULE_TABLES = ("_parameters", "_buffers", "_modules")


class SideEffectError(Exception):
    """The function's Python does something that it would have to do again in every call, or that might be such."""


@dataclasses.dataclass(slots=True)
class _FollowedFrame:
    lookups: dict[int, list[Lookup]]
    is_users: bool
    deferred: dict[int, Lookup] = dataclasses.field(default_factory=dict)  # the rest of a look-up, once code has run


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
        self._searched: dict[tuple[Any, ...], int] = {}  # how many of those were searched for each name
        self._copies: dict[int, tuple[Any, Any, str]] = {}
        self._gradients: list[tuple[Tensor, Tensor | None]] = []
        self._functions: dict[int, list[FunctionType]] = {}  # known, and not yet called; by the id of their code
        self._expected: set[int] = set()  # the ids of code whose closures and defaults are accounted for
        self._cell_names: set[str] = set()
        self._frames: dict[FrameType, _FollowedFrame] = {}
        self._mode_frames: set[FrameType] = set()
        self._catching: set[FrameType] = set()
        self._unwatched: FrameType | None = None  # the latest call in which nothing is followed
        self._label = "an argument"
        self._in_users_code, self._checks_values = False, True
        self._error: Exception | None = None
        for root in roots:
            self._release(root)

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        collects = gc.isenabled()
        gc.disable()  # finalisers would pass for the function's own code
        try:
            with events.reporting(functools.partial(self._guarded, self._on_call), self._on_instruction):
                yield
        finally:
            self._frames, self._mode_frames, self._catching, self._unwatched = {}, set(), set(), None
            if collects:
                gc.enable()
            changed = self._undo_changes()
        if self._error is not None:  # the function caught it
            raise self._error
        if changed:
            raise SideEffectError(f"it changes {changed[0]}")

    def reads(self) -> list[Read]:
        """Return what the trace depends on. Call it when the modules are back in evaluation mode."""
        self._label = "torch's default dtype or autocast"
        self._note(guard.torch_defaults, None, can_change=self.ran_users_code, is_kept=True)
        for read in self._reads.values():
            if type(read.value) is SymbolicScalar:
                read.input_index = read.value.input_index
                if read.input_index is not None:
                    read.value = read.value.inputs.values[read.input_index]
            elif read.key in _MODES:
                read.value = read.get(read.owner, read.key)
        return list(self._reads.values())

    # Following the code

    def _guarded(self, handler: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return None if self._error else handler(*arguments)
        except Exception as error:  # it surfaces in the watched code, and ends the watching
            self._error = error
            raise

    def _on_call(self, frame: FrameType) -> bool:
        """Return whether the frame's instructions are to be followed."""
        if self._unwatched is not None and _is_called_from(frame, self._unwatched):
            return False
        self._unwatched = None
        if frame in self._frames:  # a generator continues
            return True
        code, module = frame.f_code, frame.f_globals.get("__name__") or ""
        self._in_users_code, self._checks_values = False, True
        if code.co_name in _UNWATCHED_CALLS or module in _UNWATCHED_MODULES:
            self._unwatched = frame  # imports and operators are none of the function's doing
            self._refuse_caught_operator(frame)
            return False
        if id(code) in self._functions:
            self._read_functions(code)
        if module == nn.Module.__module__ and code.co_name in _MODULE_PLUMBING:
            self._on_module_call(frame)
            return False
        if code is Tensor.__array__.__code__:
            _refuse_export("__array__")
        origin = self._origin(frame, module)
        if origin is not Origin.USER and origin is not Origin.STATEFUL:
            return False
        if id(frame.f_back) in map(id, frame.f_locals.values()):  # a signal handler is handed a frame
            self._unwatched = frame
            return False
        if origin is Origin.USER:
            self.ran_users_code = True
            if id(code) not in self._expected:
                raise SideEffectError(f"it calls {module}.{code.co_qualname}, whose state the engine cannot check")
            if catches_errors(code):
                self._catching.add(frame)
        self._expected.update(id(inner) for inner in code.co_consts if type(inner) is CodeType)
        self._frames[frame] = _FollowedFrame(lookups_in(code), origin is Origin.USER)
        return True

    def _origin(self, frame: FrameType, module: str) -> Origin:
        origin, caller = origin_of(module), frame.f_back
        if origin is Origin.LIBRARY or origin is Origin.STANDARD:
            if caller in self._frames and self._frames[caller].is_users:
                return Origin.USER
            first = _first_argument(frame) if origin is Origin.STANDARD else None
            is_method = not isinstance(first, type) and origin_of(type(first).__module__) in _FOREIGN
            return Origin.USER if is_method and id(first) in self._released else origin
        if origin is Origin.USER:  # a mode that is active around the whole call belongs to torch, not to the function
            is_mode = frame.f_code.co_name == "__torch_function__" and id(frame.f_code) not in self._expected
            is_helper = caller is not None and caller in self._mode_frames and caller.f_globals is frame.f_globals
            if is_helper or (is_mode and isinstance(_first_argument(frame), TorchFunctionMode)):
                self._mode_frames.add(frame)
                return Origin.STATELESS
        return origin

    def _on_instruction(self, frame: FrameType, offset: int) -> None:
        followed = self._frames.get(frame)
        if followed is not None:
            if offset in followed.deferred:
                self._guarded(self._follow, followed.deferred.pop(offset), frame, followed)
            for lookup in followed.lookups.get(offset, ()):
                self._guarded(self._follow, lookup, frame, followed)

    def _on_module_call(self, frame: FrameType) -> None:
        """Note what `nn.Module` reads for itself, in far fewer checks than following its code would give."""
        called, module, name = frame.f_code.co_name, frame.f_locals.get("self"), frame.f_locals.get("name", "")
        self._label = f"{type(module).__name__}.{name or 'forward'}"
        if called == "_call_impl":
            self._know(module)
            self._release(self._attribute(module, "forward"))
            if origin_of(type(module).__module__) is Origin.USER:
                self._class_attribute(type(module), "__call__")
            self._label = f"the hooks of {type(module).__name__}"
            for hooks in self._hooks:
                self._release(self._note(guard.item, vars(module), hooks, can_change=bool(vars(module)[hooks])))
                self._release(frame.f_globals[f"_global{hooks}"])
        elif called == "__getattr__" and id(module) in self._known:
            self._in_users_code = frame.f_back in self._frames and self._frames[frame.f_back].is_users
            self._release(self._attribute(module, name))
        elif called == "__setattr__" and id(module) in self._known:
            self._refuse_assignment(name)

    def _follow(self, lookup: Lookup, frame: FrameType, followed: _FollowedFrame) -> None:
        variables = frame.f_locals
        value = variables.get(lookup.root, _UNKNOWN) if lookup.scope == "local" else _UNKNOWN
        if isinstance(value, ModuleType | type):
            self._know(value)
        if lookup.scope == "local" and not lookup.steps and id(value) not in self._known and not lookup.passed_to:
            return None
        self._label = f"`{lookup}` in {frame.f_code.co_qualname}"
        self._in_users_code = followed.is_users
        # A library answers for the way to its own globals, but not for what a user has put into its objects.
        self._checks_values = followed.is_users or (lookup.scope != "global" and bool(lookup.steps))
        if lookup.scope == "unknown" and (followed.is_users or lookup.root not in ("except", "MATCH_CLASS")):
            self._refuse_use()
        if lookup.assigns and not lookup.steps:
            if lookup.scope == "global" or lookup.root in self._cell_names:
                self._refuse_assignment(None)
        elif lookup.scope == "global":
            value = self._global(frame.f_globals, lookup.root, with_builtins=True)
        elif lookup.scope == "module":
            value = sys.modules[importlib.util.resolve_name(lookup.root, frame.f_globals.get("__package__"))]
        for at, step in enumerate(lookup.steps):
            if value is _UNKNOWN and at and step.kind != "item":  # a property, say, must run first
                followed.deferred[step.offset] = Lookup("result", "(...)", lookup.steps[at:], lookup.assigns)
                return None
            key = variables.get(step.key) if step.is_variable else step.key
            if lookup.assigns and at == len(lookup.steps) - 1:
                return self._assign(value, str(key))
            if followed.is_users and step.kind == "attribute":
                self._check_attribute(value, str(key), frame.f_code)
            value = self._step(value, step._replace(key=key))
        if type(value) is SymbolicScalar and lookup.passed_to == "type":
            raise TypeError("a symbolic scalar does not have the type of its number")
        if value is super:  # it takes the method's first argument unseen
            first = _first_argument(frame)
            self._release(first if id(first) in self._known else type(first))
        if lookup.scope == "global" and not followed.is_users and value is not _UNKNOWN:
            self._know(value)
            self._checks_values = not allow_lists.is_trusted_in_libraries(value)
        if id(value) in self._known and not (lookup.is_followed_call and any(value is each for each in _REFLECTION)):
            self._release(value)
        return None

    def _step(self, owner: Any, step: LookupStep) -> Any:
        """Return what a step from `owner` gives, as far as that can be told without running code."""
        kind, key = step.kind, step.key
        if kind == "attribute" and key in _EXPORTS and (owner is _UNKNOWN or isinstance(owner, Tensor)):
            _refuse_export(key)  # the tracer sees these itself, but not in a backward pass
        if isinstance(owner, ModuleType | type):
            self._know(owner)
        is_known = id(owner) in self._known
        if is_known and type(owner) is dict and kind in ("item", "get") and type(key) in (str, int):
            return self._note(guard.item, owner, key)
        if is_known and type(owner) in (list, tuple) and kind == "item" and type(key) is int:
            return self._note(guard.item, owner, key)
        if kind == "get":
            self._release(self._step(owner, LookupStep("attribute", "get", step.offset, is_called=True)))
            return _UNKNOWN
        if kind == "item":
            if is_known:
                self._release(owner)
            return _UNKNOWN
        if kind == "any" or (key == "__dict__" and (owner is _UNKNOWN or isinstance(owner, ModuleType | type))):
            return self._any_attribute(owner)
        if owner is _UNKNOWN or type(owner) is super:
            self._search(key, is_called=step.is_called, may_be_missing=step.may_be_missing)
            return _UNKNOWN
        if not is_known:
            is_foreign = origin_of(type(owner).__module__) in _FOREIGN
            inherited = self._class_attribute(type(owner), key) if is_foreign else _UNKNOWN
            return getattr(owner, "__dict__", {}).get(key, inherited)
        self._check(owner)
        if isinstance(owner, np.ndarray) and key in ("shape", "size", "ndim", "dtype"):
            self._note(guard.layout, owner)
            return _UNKNOWN
        if isinstance(owner, CONTAINERS):
            self._release(owner)
        return self._attribute(owner, key)

    def _search(self, name: str, *, is_called: bool = False, may_be_missing: bool = False) -> list[Any]:
        """An attribute is taken from the result of an expression. Note it on each object which that may be."""
        candidates, search = list(self._released.values()), (name, is_called, may_be_missing)
        for owner in candidates[self._searched.get(search, 0) :]:
            kind = owner if isinstance(owner, type) else type(owner)
            if isinstance(owner, Tensor):
                found, bases = name in ("requires_grad", "grad") or name in vars(owner), []
            else:
                bases = [base for base in kind.__mro__ if not is_c_class(base)]
                own = getattr(owner, "__dict__", {}).get(name, MISSING)
                # `f(x).mean()` cannot mean the `mean` of running statistics, which changes all the time.
                found = own is not MISSING and (not is_called or callable(own) or kind is owner)
                found |= own is MISSING and any(name in vars(base) for base in bases)
            if found or (may_be_missing and hasattr(owner, "__dict__")):
                self._release(self._attribute(owner, name))
                for base in bases:  # `super()` and `type(x)` reach the definitions that the first one hides
                    if name in vars(base) or origin_of(base.__module__) is Origin.USER:
                        self._release(self._note(guard.class_attribute, base, name))
        self._searched[search] = len(candidates)
        return candidates

    # Noting reads

    def _note(
        self, get: Callable[..., Any], owner: Any, key: Any = None, *, can_change: bool = True, is_kept: bool = False
    ) -> Any:
        read = self._reads.get((get, id(owner), key))
        if read is not None:
            read.is_users |= self._in_users_code
            return read.value
        # `functional_call` swaps a module's weights for the time of a call. A copy is from before.
        is_copied = get in (guard.item, guard.outline) and id(owner) in self._copies
        value = get(self._copies[id(owner)][1] if is_copied else owner, key)
        can_change = can_change and not isinstance(owner, tuple)
        if can_change or is_kept or guard.is_record(value) or guard.is_record(owner):
            read = self._reads[get, id(owner), key] = Read(get, owner, key, value, self._label, can_change)
            read.is_users = self._in_users_code
        if len(self._reads) > _MAX_READS:
            raise UntraceableError(f"it reads over {_MAX_READS} Python values, the last through {self._label}")
        if get not in guard.BY_VALUE:
            self._know(value)
        return value

    def _global(self, namespace: dict[str, Any], name: str, *, with_builtins: bool = False) -> Any:
        is_trusted = not self._in_users_code and origin_of(namespace.get("__name__") or "") is not Origin.USER
        if is_trusted and isinstance(namespace.get(name), CONTAINERS):  # its own table or cache
            return _UNKNOWN
        if is_trusted and name not in namespace:
            return vars(builtins).get(name, _UNKNOWN) if with_builtins else _UNKNOWN
        value = self._note(guard.item, namespace, name)
        if value is MISSING and with_builtins:
            value = self._note(guard.item, vars(builtins), name)
        return _UNKNOWN if value is MISSING else value

    def _attribute(self, owner: Any, name: str) -> Any:
        """Note a look-up, in the order that Python makes it."""
        if isinstance(owner, ModuleType):
            return self._global(vars(owner), name)
        if isinstance(owner, type):
            is_from_metaclass = _inherited(owner, name) is MISSING and not is_c_class(type(owner))
            value = self._class_attribute(owner, name)
            return self._class_attribute(type(owner), name) if is_from_metaclass else value
        kind, inherited = type(owner), _inherited(type(owner), name)
        is_tensor_state = name in ("requires_grad", "grad") and isinstance(owner, Tensor)
        if isinstance(inherited, MemberDescriptorType) or is_tensor_state:
            return self._note(guard.attribute, owner, name)
        if name == "__class__":
            self._know(kind)
            return kind
        if (hasattr(owner, "__dict__") and not hasattr(type(inherited), "__set__")) or name == "__dict__":
            own = self._note(guard.attribute, owner, "__dict__", can_change=origin_of(kind.__module__) in _FOREIGN)
            if name == "__dict__":
                return own
            tables = [own, *(own[table] for table in _MODULE_TABLES if isinstance(owner, nn.Module))]
            for table in [table for table in tables if name in table] or tables[: 4 if inherited is MISSING else 1]:
                if isinstance(inherited, functools.cached_property) and name not in table:
                    if origin_of(inherited.func.__module__) is Origin.USER:
                        self._refuse_assignment(None)
                    return _UNKNOWN  # filling it is no side effect
                if (value := self._note(guard.item, table, name)) is not MISSING:
                    return value
        if isinstance(inherited, property) and isinstance(inherited.fget, operator.attrgetter):
            return self._along(owner, *inherited.fget.__reduce__()[1])  # it runs no code that we could follow
        return self._class_attribute(kind, name)

    def _class_attribute(self, kind: type, name: str) -> Any:
        self._know(kind)
        for base in kind.__mro__:
            if not is_c_class(base) and (name in vars(base) or origin_of(base.__module__) is Origin.USER):
                self._note(guard.class_attribute, base, name)
            if name in vars(base):
                value = vars(base)[name]
                self._know(value)
                if not hasattr(type(value), "__get__"):
                    return value
                if not is_c_class(base) or base is MEMOIZED:
                    self._release(value)
                break
        return _UNKNOWN

    def _any_attribute(self, owner: Any) -> Any:
        """The code computes the name of an attribute, so note them all."""
        if owner is _UNKNOWN or type(owner) is super:
            return self._refuse_use() if self._in_users_code else _UNKNOWN
        if any(owner is module for module in (torch, nn, nn.functional, math)):
            return _UNKNOWN
        is_instance = id(owner) in self._known and not isinstance(owner, type)
        for base in (owner if isinstance(owner, type) else type(owner)).__mro__:
            is_foreign = origin_of(base.__module__) in _FOREIGN and not is_c_class(base)
            if is_foreign:
                self._note(guard.outline, guard.namespace(base))
            for name, member in list(vars(base).items()):
                is_data = is_foreign or (is_instance and isinstance(member, MemberDescriptorType))
                if is_data and not is_special(name) and name != "_abc_impl":
                    self._release(self._attribute(owner, name) if is_instance else self._class_attribute(base, name))
        if is_instance:
            self._release(owner)
            self._release(vars(owner) if isinstance(owner, ModuleType) else self._attribute(owner, "__dict__"))
        return _UNKNOWN

    def _along(self, owner: Any, *paths: str) -> Any:
        for path in paths:
            value = owner
            for name in path.split("."):
                value = self._step(value, LookupStep("attribute", name, -1))
            if len(paths) == 1:
                return value
            self._release(value)
        return _UNKNOWN

    def _know(self, value: Any) -> None:
        """Take `value` for something that outlives the call."""
        kind: type = type(value)
        if kind in _ATOMS or id(value) in self._known:
            return
        self._known[id(value)] = value
        if kind is FunctionType:
            self._functions.setdefault(id(value.__code__), []).append(value)
        elif kind is MethodType:
            self._know(value.__self__)
        elif issubclass(kind, type):
            self._know_class(value)
        elif issubclass(kind, nn.Module):
            for module in value.modules():
                for table in _MODULE_TABLES[:2]:
                    self._copy(vars(module)[table], f"the weights or buffers of {type(module).__name__}")
        elif issubclass(kind, Tensor):
            self._note(guard.layout, value)
            if value.is_leaf:
                self._gradients.append((value, value.grad))
            if self._with_gradients and self._note(guard.attribute, value, "requires_grad"):
                self._release(self._note(guard.attribute, value, "_backward_hooks"))
        for function in _wrapped_functions(value):
            self._know(function)
        if not is_c_class(kind) and origin_of(kind.__module__) in _FOREIGN:
            self._know(kind)
            if not issubclass(kind, type):
                self._note(guard.kind_of, value)

    def _know_class(self, kind: type) -> None:
        """Python and torch call some methods without a look-up in any code that is followed."""
        for base in kind.__mro__:
            origin = origin_of(base.__module__)
            if origin in _FOREIGN and not is_c_class(base):
                for name, member in list(vars(base).items()):
                    if hasattr(type(member), "__get__"):
                        self._know(member)
                        is_implicit = is_special(name) or issubclass(base, torch.autograd.Function)
                        if origin is Origin.USER and is_implicit and name not in ("__dict__", "__weakref__"):
                            self._note(guard.class_attribute, base, name)
                            if not hasattr(member, "__objclass__"):  # such as `__str__ = int.__repr__`
                                self._release(member)

    def _release(self, value: Any) -> None:
        """Code that is not followed may get `value`, and so read or change all that it contains."""
        if type(value) in _ATOMS:
            return
        self._check(value)
        self._know(value)
        if id(value) in self._released:
            return
        self._released[id(value)] = value
        if isinstance(value, CONTAINERS):
            if isinstance(value, np.ndarray) and value.nbytes > _MAX_ARRAY_BYTES:
                raise SideEffectError(f"it reads a large NumPy array, {self._label}, which should be a tensor")
            self._copy(value, self._label)
            self._release_items(value)
        elif type(value) is MEMOIZED:
            self._release_memo(value)
        elif isinstance(value, SimpleNamespace):  # `==` and `repr` read it in C
            self._release(self._attribute(value, "__dict__"))
        for part in _parts(value):
            self._release(part)

    def _release_items(self, container: Any) -> None:
        if not isinstance(container, frozenset):
            self._note(guard.outline, container)
        if isinstance(container, dict | set | frozenset):
            for key in list(container):
                self._release(key)
        if not isinstance(container, set | frozenset | np.ndarray):
            for key in list(container) if isinstance(container, dict) else range(len(container)):
                self._release(self._note(guard.item, container, key))

    def _release_memo(self, function: Any) -> None:
        """A function under `functools.lru_cache` is a container of its results, which only the collector can list."""
        parts = [part for part in gc.get_referents(function) if part is not vars(function)]
        at = max(at for at, part in enumerate(parts) if type(part) is dict)
        self._note(guard.outline, parts[at])
        entries = [self._note(guard.item, parts[at], key) for key in list(parts[at])]
        for result in entries if function.cache_info().maxsize is None else parts[:at]:
            if not isinstance(result, type) or not is_c_class(result):
                self._release(result)

    def _read_functions(self, code: CodeType) -> None:
        self._expected.add(id(code))
        for function in self._functions.pop(id(code)):
            can_change = origin_of(function.__globals__.get("__name__") or "") is Origin.USER
            self._in_users_code = can_change
            for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
                self._label = f"`{name}` in {code.co_qualname}"
                self._cell_names.update([name] if can_change else [])
                self._note(guard.attribute, cell, "cell_contents", can_change=can_change and name != "__class__")
            self._in_users_code = False
            self._label = f"the definition of {code.co_qualname}"
            if can_change:  # a notebook's autoreload changes a function in place
                self._note(guard.attribute, function, "__code__")
                for name in ("__defaults__", "__kwdefaults__"):
                    if getattr(function, name):
                        self._release(self._note(guard.attribute, function, name))
            for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
                self._know(default)

    # What is refused

    def _check(self, value: Any) -> None:
        if self._checks_values and not allow_lists.is_allowed(value):
            self._refuse_use()

    def _check_attribute(self, owner: Any, name: str, code: CodeType) -> None:
        builds = name == "__setattr__" and code.co_name in ("__init__", "__post_init__")  # as a frozen dataclass does
        if not builds and not allow_lists.is_allowed_attribute(owner, name, is_certain=owner is not _UNKNOWN):
            self._refuse_use()

    def _refuse_use(self) -> Any:
        raise SideEffectError(f"it uses {self._label}, whose state or effects the engine cannot check")

    def _refuse_caught_operator(self, frame: FrameType) -> None:
        """Compiled code could raise the error of an operator, but not run the `except` clause around it."""
        name = str(frame.f_locals.get("func")) if self._catching else ""
        for catching in self._catching if _MAY_RAISE.search(name) else ():
            if _is_called_from(frame, catching):
                raise SideEffectError(f"{catching.f_code.co_qualname} may catch an error of {name}")

    def _assign(self, owner: Any, name: str) -> None:
        if owner is _UNKNOWN:
            candidates = self._search(name, may_be_missing=True)
            if name in ("data", "__dict__") or any(_has_data(candidate, name) for candidate in candidates):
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

    def _copy(self, container: Any, label: str) -> None:
        if id(container) not in self._copies and not isinstance(container, tuple | frozenset):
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


def _refuse_export(name: str) -> None:
    raise UntraceableError(f"Python reads a tensor's value ({name})")


def _is_called_from(frame: FrameType | None, caller: FrameType) -> bool:
    while frame is not None and frame is not caller:
        frame = frame.f_back
    return frame is caller


def _first_argument(frame: FrameType) -> Any:
    return frame.f_locals.get(frame.f_code.co_varnames[0]) if frame.f_code.co_argcount else None


def _inherited(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), MISSING)


def _has_data(owner: Any, name: str) -> bool:
    """Whether `owner` has an attribute of this name that is no method."""
    inherited = MISSING if isinstance(owner, Tensor) else _inherited(type(owner), name)
    is_data = inherited is not MISSING and not hasattr(type(inherited), "__get__")
    return is_data or isinstance(inherited, MemberDescriptorType) or name in getattr(owner, "__dict__", ())


def _wrapped_functions(value: Any) -> list[Any]:
    """Return what C code calls when it is asked to call `value`, or to get it as an attribute."""
    kind = type(value)
    if issubclass(kind, MethodType | staticmethod | classmethod):
        return [value.__func__]
    if issubclass(kind, property):
        return [value.fget, value.fset]
    if issubclass(kind, functools.partial):
        return [value.func]
    return [value.__wrapped__] if kind is MEMOIZED else []


def _parts(value: Any) -> list[Any]:
    """Return what C code can take out of an object, other than the items of a container."""
    if isinstance(value, property) and isinstance(value.fget, operator.attrgetter):
        return []  # it is followed where it is looked up
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, weakref.ref):
        return [value()]
    if isinstance(value, slice):
        return [value.start, value.stop, value.step]
    if isinstance(value, collections.defaultdict):
        return [value.default_factory]
    if isinstance(value, BuiltinMethodType | MethodWrapperType):  # such as `history.append`
        return [] if isinstance(value.__self__, ModuleType) else [value.__self__]
    return _wrapped_functions(value)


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
