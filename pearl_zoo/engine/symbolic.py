"""Symbolic scalars: a number that a function reads from Python state becomes an input, once that number has changed.

While the function is traced, a symbolic scalar replaces the number. Python's arithmetic on it is recorded, to be done
again for each new value. Where it meets a tensor, it becomes a tensor. Any other use, such as an `if`, specialises the
trace: it adds a condition, and the trace is valid while the condition has the same value.
"""

import contextlib
import operator
from collections.abc import Callable, Iterator, Sequence
from numbers import Number
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import _disable_current_modes

from pearl_zoo.engine.guard import Read

_Formula = Callable[[Sequence[Any]], Any]  # from the values of all the inputs

_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
# These give the same bits for a number and for a tensor that holds it, so a resumed run equals an unbroken one.
_TAKE_TENSORS = {
    *(side + name for name in ("add", "sub", "mul", "div", "truediv") for side in ("", "r", "i")),
    *(*_COMPARISONS, "lerp", "clamp", "clip", "clamp_min", "clamp_max"),
}


class SymbolicInputs:
    """The symbolic scalars of one trace."""

    def __init__(self, places: Sequence[Read]) -> None:
        self.values = [place.value for place in places]
        self._places = places
        self._conditions: list[tuple[_Formula, Any]] = []
        self._formulas: list[_Formula] = []
        self._tensors: list[Tensor] = []  # one for each formula

    @contextlib.contextmanager
    def substituted(self) -> Iterator[None]:
        self._conditions, self._formulas = [], []
        # Another thread may have changed a number since it was read, and its change must not be undone.
        self.values = [place.get(place.owner, place.key) for place in self._places]
        symbols = [SymbolicScalar(self, operator.itemgetter(at), at) for at in range(len(self._places))]
        try:
            for place, symbol in zip(self._places, symbols, strict=True):
                place.put(symbol)
            yield
        finally:
            for place, symbol, value in zip(self._places, symbols, self.values, strict=True):
                if place.get(place.owner, place.key) is symbol:
                    place.put(value)

    def update(self, changed: Sequence[Read]) -> bool:
        """Take new values, and return whether the trace is valid for them."""
        for read in changed:
            if read.input_index is None or type(read.value) is not type(self.values[read.input_index]):
                return False
            self.values[read.input_index] = read.value
        try:
            if any(formula(self.values) != expected for formula, expected in self._conditions):
                return False
            for formula, tensor in zip(self._formulas, self._tensors, strict=True):
                tensor.fill_(float(formula(self.values)))
        except (ArithmeticError, TypeError, RuntimeError):  # the function itself will show what that means
            return False
        return True

    def specialize(self, formula: _Formula) -> Any:
        """Return a formula's value, on the condition that it stays the same."""
        self._conditions.append((formula, formula(self.values)))
        return self._conditions[-1][1]

    def tensor(self, formula: _Formula, dtype: torch.dtype, device: torch.device) -> Tensor:
        """Return a tensor that always holds a formula's value. A second run of the function gets the same ones."""
        self._formulas.append(formula)
        if len(self._tensors) < len(self._formulas):
            with _disable_current_modes():  # to the tracer it must look like a weight, not like a constant
                self._tensors.append(torch.full((), float(formula(self.values)), dtype=dtype, device=device))
        return self._tensors[len(self._formulas) - 1]


class SymbolicScalar:
    """Replaces a number while tracing. It is no subclass of `float`, whose value C code could take unseen."""

    def __init__(self, inputs: SymbolicInputs, formula: _Formula, input_index: int | None = None) -> None:
        self.inputs, self.formula, self.input_index = inputs, formula, input_index

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # for `isinstance`
        return type(self.formula(self.inputs.values))

    def derive(self, function: Callable[..., Any], *operands: Any) -> Any:
        if not all(isinstance(operand, Number) for operand in operands):
            return NotImplemented
        parts = [_formula(operand) for operand in operands]
        result = SymbolicScalar(self.inputs, lambda values: function(*[part(values) for part in parts]))
        result.formula(self.inputs.values)  # a division by zero is an error here and now
        return result

    def derive_concrete(self, function: Callable[..., Any], *operands: Any) -> Any:
        result = self.derive(function, *operands)
        return result if result is NotImplemented else self.inputs.specialize(result.formula)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.inputs.specialize(self.formula), name)

    def __reduce_ex__(self, protocol: Any) -> Any:
        raise TypeError("a copy of a symbolic scalar would not follow its number")

    def __format__(self, spec: str) -> str:
        return format(self.inputs.specialize(self.formula), spec)

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        result = self.derive(ufunc, *operands)
        is_final = isinstance(result, Number) or result is NotImplemented
        return result if is_final else self.derive_concrete(ufunc, *operands)

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        operands = [*args, *kwargs.values()]
        tensors = [operand for operand in operands if isinstance(operand, Tensor)]
        numbers = [operand for operand in operands if type(operand) is cls]
        convert: Callable[[Any], Any] = _concrete
        name = function.__name__.strip("_")
        has_gradient = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
        takes_tensors = name in _TAKE_TENSORS and not (name == "lerp" and has_gradient)
        if takes_tensors and tensors and numbers and set(kwargs) <= {"min", "max"}:
            like, inputs = tensors[0], numbers[0].inputs
            if like.is_floating_point() or all(isinstance(number, float) for number in numbers):
                dtype = like.dtype if like.is_floating_point() else torch.get_default_dtype()

                def convert(operand: Any) -> Any:
                    is_number = isinstance(operand, Number)
                    return inputs.tensor(_formula(operand), dtype, like.device) if is_number else operand

        return function(*map(convert, args), **{key: convert(operand) for key, operand in kwargs.items()})


def _formula(number: Any) -> _Formula:
    return number.formula if type(number) is SymbolicScalar else lambda values: number


def _concrete(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_concrete, value))
    return value.inputs.specialize(value.formula) if type(value) is SymbolicScalar else value


def _define_operators() -> None:
    def define(name: str, method: Callable[..., Any], function: Callable[..., Any], order: int = 1) -> None:
        setattr(SymbolicScalar, f"__{name}__", lambda *operands: method(operands[0], function, *operands[::order]))

    for name in (*_ARITHMETIC, "neg", "pos", "abs"):
        define(name, SymbolicScalar.derive, getattr(operator, name))
    for name in _ARITHMETIC:
        define(f"r{name}", SymbolicScalar.derive, getattr(operator, name), order=-1)
    for name in (*_COMPARISONS, "index"):
        define(name, SymbolicScalar.derive_concrete, getattr(operator, name))
    for function in (bool, int, float, round, hash, repr, str):
        define(function.__name__, SymbolicScalar.derive_concrete, function)


_define_operators()
