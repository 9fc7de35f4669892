"""The parts of an observation that are arrays: where they lie, and how their values are checked."""

import itertools
import math
from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from pearl_zoo.errors import UsageError
from pearl_zoo.spaces.structure import is_image, turned_shapes, walk


class Place:
    """A part of an observation, by the keys that lead to it."""

    def __init__(self, path: tuple[Any, ...]) -> None:
        self.path = path

    @property
    def name(self) -> str:
        return "observation" + "".join(f"[{key!r}]" for key in self.path)

    def of_packed(self, packed: np.ndarray) -> np.ndarray:
        for key in self.path:
            packed = packed[field_name(key)]
        return packed

    def of_nested(self, observation: Any, depth: int = 0) -> Any:
        """Return this part of an observation, or of the value that the first `depth` keys lead to."""
        try:
            for key in self.path[depth:]:
                observation = observation[key]
        except (KeyError, IndexError, TypeError):
            raise UsageError(
                f"{self.name} is missing. An observation must have the same structure as its observation space."
            ) from None
        return observation


class Leaf(Place):
    """A part of an observation that is an array, and its columns among the features. They follow those of `after`."""

    columns: slice
    entries: slice  # its place among the values of all parts, where no part is one-hot

    def __init__(self, path: tuple[Any, ...], space: Space, after: "Leaf | None", is_image: bool) -> None:
        super().__init__(path)
        self.space, self.is_image, self.is_float = space, is_image, np.dtype(space.dtype).kind == "f"
        self.shape, self.width = space.shape or (), spaces.flatdim(space)
        column, entry = (0, 0) if after is None else (after.columns.stop, after.entries.stop)
        self.columns, self.entries = slice(column, column + self.width), slice(entry, entry + math.prod(self.shape))

    def categories(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the first value and the number of values of each discrete entry."""
        if isinstance(self.space, spaces.Discrete):
            return np.array([self.space.start], np.int64), np.array([self.space.n], np.int64)
        if isinstance(self.space, spaces.MultiDiscrete):
            return self.space.start.ravel().astype(np.int64), self.space.nvec.ravel().astype(np.int64)
        return None

    @property
    def category_runs(self) -> tuple[tuple[slice, int, int], ...]:
        """The runs of discrete entries that are alike, each with its first value and its number of values."""
        runs, stop = [], 0
        for (first, count), alike in itertools.groupby(zip(*self.categories() or ((), ()), strict=True)):
            start, stop = stop, stop + len(list(alike))
            runs.append((slice(start, stop), int(first), int(count)))
        return tuple(runs)

    def clear(self, packed: np.ndarray) -> None:
        """Fill its place in packed rows with zeros, or with the first value of a discrete space."""
        self.of_packed(packed)[...] = getattr(self.space, "start", 0)

    def batch_size(self, values: Any) -> int | None:
        """Return the number of values in a batch of them, or None for a single value, whether or not it is valid."""
        array = _as_array(self, values, None)
        return len(array) if array.ndim == len(self.shape) + 1 else None

    def rows(self, values: Any, count: int) -> np.ndarray:
        """Return `count` values of this part as one array of its dtype."""
        array = _as_array(self, values, self.space.dtype) if self.is_float else _as_whole_numbers(self, values)
        if array.shape != (count, *self.shape):
            if array.shape[:1] == (count,) and (move := turned_shapes(self.space).get(array.shape[1:])):
                return np.ascontiguousarray(np.moveaxis(array, *move))
            raise UsageError(
                f"{self.name} has shape {array.shape[1:]}, but its space has shape {self.shape}. "
                "Observations must match the space, and come through the same wrappers as in training."
            )
        return array


def leaves_of(space: Space, path: tuple[Any, ...] = (), sets: Collection[tuple[Any, ...]] = ()) -> list[Leaf]:
    """Return the leaves of a space. Those within the padded `sets` are rows of items, even if they look like images."""
    leaves: list[Leaf] = []
    for own, part in walk(space, path):
        is_in_set = any(own[: len(start)] == start for start in sets)
        leaves.append(Leaf(own, part, leaves[-1] if leaves else None, is_image(part) and not is_in_set))
    return leaves


def field_name(key: Any) -> str:
    return str(key) or "''"  # NumPy would rename a field whose name is empty


def _as_array(leaf: Leaf, values: Any, dtype: Any) -> np.ndarray:
    try:
        return np.array(values, dtype, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise UsageError(
            f"{leaf.name} is not an array of {leaf.space.dtype} with shape {leaf.shape} ({error}). "
            "Note that reset() returns the pair (observation, info)."
        ) from None


def _as_whole_numbers(leaf: Leaf, values: Any) -> np.ndarray:
    """Convert to the integer dtype, checking the values. A plain cast would silently blacken an image in [0, 1]."""
    given = _as_array(leaf, values, None)
    if given.dtype == leaf.space.dtype:
        return given
    with np.errstate(invalid="ignore"):
        array = _as_array(leaf, given, leaf.space.dtype)
    if not np.array_equal(array, given):
        raise UsageError(
            f"{leaf.name} holds {given[array != given][0]}, which is not a valid {array.dtype}. Observations "
            f"must match the space {leaf.space}, and come through the same wrappers as in training."
        )
    return array
