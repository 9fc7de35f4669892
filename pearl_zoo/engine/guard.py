"""Checks, before each call, that the Python values which a trace was made from are still there."""

import functools
import gc
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch._C._dynamo.guards import TensorGuards

from pearl_zoo.engine.native.lookups import Lookups, item_row, length_row

MISSING: Any = object()
_NUMBERS = (int, float, np.floating, np.integer)
_SPELLED = ("_backward_hooks", "__dict__", "__code__", "__defaults__", "__kwdefaults__", "cell_contents")
_PLAIN = (*_NUMBERS, str, bytes, range, slice)


def item(owner: Any, key: Any) -> Any:
    if isinstance(owner, dict):
        return dict.get(owner, key, MISSING)
    return owner[key] if -len(owner) <= key < len(owner) else MISSING


def attribute(owner: Any, name: str) -> Any:
    try:
        return getattr(owner, name, MISSING)
    except ValueError:  # an empty closure cell
        return MISSING


def class_attribute(owner: type, name: str) -> Any:
    return vars(owner).get(name, MISSING)


def namespace(kind: type) -> dict[str, Any]:
    """Return the dict behind a class's read-only `__dict__`."""
    return gc.get_referents(vars(kind))[0]


def outline(owner: Any, _: None) -> Any:
    """Return what there is to a container besides its items."""
    if isinstance(owner, np.ndarray):
        return owner.shape, owner.dtype, owner.tobytes()
    return list(owner) if isinstance(owner, dict | set) else len(owner)


def address(storage: torch.UntypedStorage, _: None) -> int:
    return storage.data_ptr()


def kind_of(owner: Any, _: None) -> type:
    return type(owner)


def layout(tensor: torch.Tensor | np.ndarray, _: None) -> tuple[Any, ...]:
    if isinstance(tensor, np.ndarray):
        return tensor.shape, tensor.dtype
    return tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype


def torch_defaults(*_: None) -> tuple[Any, ...]:
    return torch.get_default_dtype(), torch.is_autocast_enabled("cpu"), torch.is_autocast_enabled("cuda")


BY_VALUE = (outline, address, layout, torch_defaults)  # each call of these makes a new object


@dataclass(slots=True)
class Read:
    """`get(owner, key)` gave `value`."""

    get: Callable[[Any, Any], Any]
    owner: Any
    key: Any
    value: Any
    label: str  # how and where the code spells it
    can_change: bool = True  # otherwise it is checked only when something else has changed
    input_index: int | None = None  # its index among the trace's symbolic scalars, if it is one
    is_users: bool = False  # whether a user's own code made it

    @property
    def name(self) -> str:
        is_spelled = not isinstance(self.key, str) or self.key in self.label or self.get is attribute
        return self.label if is_spelled else f"{self.key!r} of {self.label}"

    def is_current(self) -> bool:
        value = self.get(self.owner, self.key)
        return value is self.value or (self.get in BY_VALUE and value == self.value)

    def put(self, value: Any) -> None:
        if self.get is item:
            self.owner[self.key] = value
        else:
            setattr(self.owner, self.key, value)


class Guard:
    """`is_valid()` is the quick check, of identity alone. Where it fails, `refresh` finds out whether that matters."""

    def __init__(self, reads: Sequence[Read], natively: bool) -> None:
        """An object must be the value of a read before it is the owner of one."""
        self.reads = list(reads)
        self._is_record = [is_record(read.value) for read in reads]
        checked = [at for at, read in enumerate(reads) if read.can_change and not _is_tensor_flag(read)]
        checked.sort(key=lambda at: not reads[at].is_users)
        rows = {at: row for at in checked if natively and (row := _row(reads[at]))}
        self._row_of = {at: number for number, at in enumerate(rows)}
        self._lookups = Lookups(list(rows.values())) if rows else None
        self._names: dict[str, Any] = {}
        for at in checked:
            self._publish(at)
        self._publish_tensors()
        self.is_valid = self._check_of(checked, "all", "tensors()")
        self.users_reads_are_valid = self._check_of([at for at in checked if reads[at].is_users], "users", "True")

    def _check_of(self, checked: Sequence[int], name: str, first_test: str) -> Callable[[], bool]:
        """Straight-line code is three times as quick as a loop over the reads. No text of the user's enters it."""
        tests = [first_test, *(_test(self.reads[at], at) for at in checked if at not in self._row_of)]
        if self._lookups is not None and (rows := sum(at in self._row_of for at in checked)):
            self._names[f"{name}_rows"] = self._lookups.check_of(rows)
            tests.insert(0, f"{name}_rows()")
        exec(f"def check():\n try: return bool({' and '.join(tests)})\n except Exception: return False", self._names)
        return self._names["check"]

    def refresh(self) -> list[Read]:
        """Bring the reads up to date, and return those whose value now differs in a way that code could tell.

        A record that was replaced, as the settings are by each change, counts by the values read from it.
        """
        successors: dict[int, Any] = {}
        predecessors: dict[int, Any] = {}
        updates, changed = [], []
        for at, read in enumerate(self.reads):
            owner, old = successors.get(id(read.owner), read.owner), read.value
            new = read.get(owner, read.key)
            if read.get in BY_VALUE:
                is_same = new == old
            elif self._is_record[at]:
                is_same = type(new) is type(old) and successors.setdefault(id(old), new) is new
                is_same = is_same and predecessors.setdefault(id(new), old) is old  # `is` must give what it gave
            else:
                is_same = new is old or (type(new) is type(old) and _is_plain(new) and repr(new) == repr(old))
            if not is_same:
                changed.append(read)
            if new is not old or owner is not read.owner:
                updates.append((at, owner, new))
        for at, owner, new in updates:
            self.reads[at].owner, self.reads[at].value = owner, new
            self._publish(at)
        if not self._names["tensors"]():
            self._publish_tensors()
        return changed

    def _publish_tensors(self) -> None:
        """Torch checks the shapes, strides, dtypes and `requires_grad` of all tensors in one call."""
        tensors = [read.owner for read in self.reads if read.get is layout and isinstance(read.owner, torch.Tensor)]
        guards = TensorGuards(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None)
        self._names["tensors"] = functools.partial(guards.check, *tensors)

    def _publish(self, at: int) -> None:
        read = self.reads[at]
        if self._lookups is not None and at in self._row_of:
            # What no row can check must always fail, and leave the answer to `refresh`.
            self._lookups.table[self._row_of[at]] = _row(read) or length_row(self._names, 0)
        elif _has_address(read):
            start = read.value if read.get is address else read.value[0]
            self._names.update({f"get{at}": read.owner.data_ptr, f"v{at}": start})
        else:
            self._names.update({f"get{at}": read.get, f"o{at}": read.owner, f"k{at}": read.key, f"v{at}": read.value})


def is_record(value: Any) -> bool:
    """Whether a value stands for its contents, as containers, dataclasses and pydantic's models do."""
    kind = type(value)
    is_model = hasattr(kind, "__dataclass_fields__") or hasattr(kind, "__pydantic_fields__")
    return issubclass(kind, dict | list | tuple) or (is_model and kind.__eq__ is not object.__eq__)


def holds_a_number(read: Read) -> bool:
    """Whether a read gave a number, from a place where another can be put."""
    is_place = read.get in (item, attribute, class_attribute) and not isinstance(read.owner, tuple)
    return is_place and isinstance(read.value, _NUMBERS) and _is_plain(read.value) and type(read.value) is not bool


def _is_plain(value: Any) -> bool:
    """Whether there is no more to it than its `repr`. A subclass, such as an `IntEnum`, has attributes and identity."""
    return isinstance(value, _PLAIN) and type(value).__module__ in ("builtins", "numpy")


def _has_address(read: Read) -> bool:
    return read.get is address or (read.get is layout and isinstance(read.owner, torch.Tensor))


def _is_tensor_flag(read: Read) -> bool:
    return read.key == "requires_grad" and isinstance(read.owner, torch.Tensor)


def _row(read: Read) -> list[int] | None:
    """Return the native form of a read from a dict, unless the order of its keys matters."""
    if read.get is class_attribute:
        return item_row(namespace(read.owner), read.key, read.value, is_missing=read.value is MISSING)
    if type(read.owner) not in (dict, OrderedDict):
        return None
    if read.get is item:
        return item_row(read.owner, read.key, read.value, is_missing=read.value is MISSING)
    return length_row(read.owner, len(read.value)) if read.get is outline and len(read.value) < 2 else None


def _test(read: Read, at: int) -> str:
    """Return an expression that is true while the read is current."""
    owner, key, value = f"o{at}", f"k{at}", f"v{at}"
    if read.get is item and type(read.owner) in (dict, OrderedDict):
        return f"{key} not in {owner}" if read.value is MISSING else f"{owner}[{key}] is {value}"
    if read.get is item and type(read.owner) is list and read.value is not MISSING:
        return f"{owner}[{key}] is {value}"
    if read.get is attribute and read.key in _SPELLED and read.value is not MISSING:
        return f"{owner}.{read.key} is {value}"
    if read.get is attribute and read.value is not MISSING:
        return f"getattr({owner}, {key}) is {value}"
    if _has_address(read):
        return f"get{at}() == {value}"
    if read.get is kind_of:
        return f"type({owner}) is {value}"
    if read.get is outline and type(read.owner) in (dict, OrderedDict):
        return f"[*{owner}] == {value}" if read.value else f"not {owner}"
    return f"get{at}({owner}, {key}) {'==' if read.get in BY_VALUE else 'is'} {value}"
