"""Finds what the methods of a `JitEnv` use, and prepares it for Numba: attributes, other methods and helpers."""

import ctypes
import dis
import functools
import sys
from collections.abc import Hashable
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import is_jitted, overload

from pearl_zoo.envs.compiled.interface import JitEnv
from pearl_zoo.envs.compiled.jit.interpreted import quoted_line
from pearl_zoo.envs.compiled.references import names_in, nested_code
from pearl_zoo.errors import EnvError

OPTIONS: dict[str, Any] = {"boundscheck": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
MISSING: Any = object()
_KNOWN_TO_NUMBA = {"numpy", "numba", *sys.stdlib_module_names} - {"__main__"}
_C_FUNCTION = ctypes._CFuncPtr  # type: ignore[attr-defined]  # noqa: SLF001 (the base class has no public name)


class ReachableMembers:
    """What some methods can reach, by name. The names are those in their code, so some may never be used on `self`.

    - `data`: Attributes that compiled code reads from a table, so that their values may change.
    - `methods` and `constants`: Attributes that are compiled in, as Numba is to get them.
    - `lookups`: Each look-up outside `self` that compiled code relies on, as its owner, its name and its value.
    - `key`: It is equal for simulators whose methods, constants and look-ups are the same.
    """

    def __init__(self, receiver: JitEnv, roots: tuple[str, ...], *, compiles: bool = True) -> None:
        """Unless it `compiles`, every helper is plain Python, even one that the user has compiled."""
        self._compiles = compiles
        self.data: list[str] = []
        self.methods: dict[str, FunctionType] = {}
        self.constants: dict[str, Any] = {}
        self.attributes: dict[str, Any] = {}  # all of them, as the simulator has them
        self.lookups: list[tuple[dict[str, Any], str, Any]] = []
        self.key: list[Hashable] = []
        self.files: set[str] = set()
        self._helpers: dict[FunctionType, Any] = {}
        self._names = list(roots)
        for name in self._names:  # which grows meanwhile
            if name not in self.attributes and (value := getattr(receiver, name, MISSING)) is not MISSING:
                self._add(receiver, name, value)

    def _add(self, receiver: JitEnv, name: str, value: Any) -> None:
        self.attributes[name] = value
        if is_data(value):
            self.data.append(name)
            return
        self.key.append(name)
        if isinstance(value, MethodType) and value.__self__ is receiver and isinstance(value.__func__, FunctionType):
            _refuse_unsupported(type(receiver).__name__, value.__func__.__code__)
            self.methods[name] = self._rebuilt(value.__func__)
        elif value is None or isinstance(value, str | _C_FUNCTION | ctypes.CDLL | FunctionType) or is_jitted(value):
            self.constants[name] = self._converted(value, None)

    def _rebuilt(self, function: FunctionType) -> FunctionType:
        """Return the function with globals and a closure in which each helper is compiled too."""
        code, namespace = function.__code__, function.__globals__
        self.key.append(_Identity(function))
        self.files.add(code.co_filename)
        self._names += names_in(code)
        used = {name: namespace[name] for name in _global_names(code) if name in namespace}
        self.lookups += [(namespace, name, value) for name, value in used.items()]
        converted = {name: self._converted(value, code) for name, value in used.items()}
        cells = tuple(CellType(self._converted(cell.cell_contents, code)) for cell in function.__closure__ or ())
        rebuilt = FunctionType(code, namespace | converted, function.__name__, function.__defaults__, cells)
        rebuilt.__kwdefaults__ = function.__kwdefaults__
        return rebuilt

    def _converted(self, value: Any, user: CodeType | None, outer: tuple[Any, ...] = ()) -> Any:
        """`user` is the code that refers to the value, and `outer` holds the namespaces through which it does."""
        value = value.py_func if is_jitted(value) else value  # it is compiled again, with bounds checks
        if isinstance(value, FunctionType) and not _is_known(value.__module__):
            return self._helper(value)
        self.key.append(constant_key(value))
        if value is np and self._compiles:
            return _NUMPY
        is_own_module = isinstance(value, ModuleType) and not _is_known(value.__name__)
        is_simulator = isinstance(value, type) and issubclass(value, JitEnv)
        if not (is_own_module or is_simulator or isinstance(value, ctypes.CDLL)) or any(value is x for x in outer):
            return value
        # Numba can look up names in a module, so one takes the place of a class or a library.
        substitute = ModuleType(getattr(value, "__name__", "library"))
        for name in dict.fromkeys(self._names if user is None else names_in(user)):
            if (member := getattr(value, name, MISSING)) is not MISSING:
                self.lookups += [(vars(value), name, member)] if is_own_module and name in vars(value) else []
                setattr(substitute, name, self._converted(member, user, (*outer, value)))
        return substitute

    def _helper(self, function: FunctionType) -> Any:
        if function not in self._helpers:
            self._helpers[function] = None
            rebuilt = self._rebuilt(function)
            self._helpers[function] = numba.njit(rebuilt, **OPTIONS) if self._compiles else rebuilt
        if self._helpers[function] is None:
            raise EnvError(
                f"`{function.__name__}` is recursive. A JitEnv cannot use recursion, because compiled code would crash "
                f"if it went too deep. Write a loop instead.\n"
                + quoted_line(function.__code__.co_filename, function.__code__.co_firstlineno)
            )
        return self._helpers[function]


def _refuse_unsupported(name: str, code: CodeType) -> None:
    """Numba's own messages for these two would give neither the line nor the remedy."""
    for step in dis.get_instructions(code):
        if step.opname == "STORE_ATTR":
            problem = f"It assigns to `{step.argval}`, but attributes are shared. Keep what changes in `state`."
        elif (step.opname, step.argval) == ("LOAD_GLOBAL", "super"):
            problem = f"It uses `super`. Name the base class instead, as in `Base.{code.co_name}(self, ...)`."
        else:
            continue
        place = quoted_line(code.co_filename, getattr(step.positions, "lineno", None))
        raise EnvError(f"Numba cannot compile {name}.{code.co_name}. {problem}\n{place}")


def _clip(value: Any, low: Any, high: Any) -> Any:
    """`np.clip`, which simulators often apply to a number, although Numba's version takes only arrays."""
    raise NotImplementedError


@overload(_clip)
def _compiled_clip(value, low, high):  # type: ignore[no-untyped-def]
    if all(isinstance(part, types.Number) for part in (value, low, high)):
        return lambda value, low, high: np.minimum(np.maximum(value, low), high)
    return lambda value, low, high: np.clip(value, low, high)


@overload(float)
def _compiled_float(value):  # type: ignore[no-untyped-def]
    """Numba has no `float` for a boolean, which rewards often use."""
    return (lambda value: 1.0 if value else 0.0) if isinstance(value, types.Boolean) else None


_NUMPY = ModuleType("numpy")
vars(_NUMPY).update(__getattr__=functools.partial(getattr, np), clip=_clip)


def is_data(value: Any) -> bool:
    """Return whether a value is a real number, an array of numbers or records, or a tuple of these."""
    if isinstance(value, tuple):
        return all(map(is_data, value))
    if isinstance(value, np.ndarray):
        return type(value) in (np.ndarray, np.memmap) and value.dtype.kind in "biufcV" and _is_machine_type(value.dtype)
    if isinstance(value, int):
        return -(2**63) <= value < 2**63
    return isinstance(value, float | np.float32 | np.integer | np.bool_)


def constant_key(value: Any) -> Hashable:
    """Return something that is equal for values that compile to the same code."""
    if isinstance(value, MethodType):
        return _Identity(value.__func__)
    if isinstance(value, _C_FUNCTION):
        return ctypes.cast(value, ctypes.c_void_p).value, tuple(value.argtypes or ()), value.restype
    if isinstance(value, ctypes.CDLL):  # its functions have keys of their own
        return ctypes.CDLL
    return repr(value) if value is None or type(value) in (bool, int, float, str) else _Identity(value)


class _Identity:
    """Compares by identity, and keeps the object alive so that its `id` is not used again."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value


def _is_machine_type(dtype: np.dtype) -> bool:
    return dtype.isnative and not dtype.hasobject and dtype.char not in "egG"  # half and extended precision


def _is_known(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _KNOWN_TO_NUMBA


def _global_names(code: CodeType) -> list[str]:
    steps = (step for part in nested_code(code) for step in dis.get_instructions(part))
    return [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
