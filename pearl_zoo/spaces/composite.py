"""Dict and Tuple actions, nested to any depth.

A flat action is one float32 row with the parts side by side, and indices as whole numbers. `to_env` gives the same row
in the environment's units, as float64. It takes the space's own structure only where an environment or a user gets it.
"""

import math
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from pearl_zoo.errors import MALFORMED, UsageError
from pearl_zoo.spaces.actions import ActionCodec, Part
from pearl_zoo.spaces.structure import assembled, children, walk
from pearl_zoo.utils.arrays import on_host


def codec_for(space: Space, *, squashed: bool = False, rescaled: bool = False) -> ActionCodec:
    return (CompositeCodec if children(space) else ActionCodec)(space, squashed=squashed, rescaled=rescaled)


class CompositeCodec(ActionCodec):
    """The parts come in the order of their keys' text, so equal spaces have one layout."""

    is_continuous = is_plain_choice = squashed = rescaled = False
    parts: list[Part] = []  # noqa: RUF012 (it takes the place of a property)

    def __init__(self, space: Space, *, squashed: bool = False, rescaled: bool = False) -> None:
        self.space, self.dtype, self.parts, self.choices = space, np.dtype(np.float32), [], []
        entries = outputs = 0
        for path, leaf in walk(space, by_key=True):
            codec = ActionCodec(leaf, squashed=squashed, rescaled=rescaled)
            spans = (entries, math.prod(codec.shape)), (outputs, codec.size), (sum(self.choices), sum(codec.choices))
            self.parts.append(Part(path, codec, *(slice(start, start + count) for start, count in spans)))
            entries, outputs, self.choices = sum(spans[0]), sum(spans[1]), self.choices + codec.choices
        self.shape, self.size = (entries,), outputs

    def require_real_bounds(self) -> None:
        for part in self.parts:
            part.codec.require_real_bounds()

    def to_env(self, actions: np.ndarray) -> np.ndarray:
        actions = on_host(actions)
        own = (actions[:, part.entries].reshape(-1, *part.codec.shape).astype(part.codec.dtype) for part in self.parts)
        return _side_by_side([part.codec.to_env(flat) for part, flat in zip(self.parts, own, strict=True)], np.float64)

    def from_env(self, actions: Any) -> np.ndarray:
        return _side_by_side([part.codec.from_env(self._given(actions, part)) for part in self.parts], np.float32)

    def checked(self, actions: Any) -> np.ndarray:
        return _side_by_side([part.codec.checked(self._given(actions, part)) for part in self.parts], np.float64)

    def each(self, actions: np.ndarray) -> list[Any]:
        arrays = self._by_path(actions)
        return [assembled(self.space, lambda path, _, row=row: arrays[path][row]) for row in range(len(actions))]  # type: ignore[misc]

    def batch(self, actions: np.ndarray) -> Any:
        arrays = self._by_path(actions)
        return assembled(self.space, lambda path, _: arrays[path])

    def rows(self, actions: Any) -> np.ndarray:
        return _side_by_side([np.asarray(self._given(actions, part)) for part in self.parts], np.float64)

    def uniform(self, rng: np.random.Generator, rows: int, masks: np.ndarray | None = None) -> np.ndarray:
        drawn = [
            part.codec.uniform(rng, rows, None if masks is None else masks[:, part.choices]) for part in self.parts
        ]
        return _side_by_side(drawn, np.float32)

    def flat_mask(self, mask: Any) -> np.ndarray:
        return self.parse_masks(mask, 1)[0]

    def parse_masks(self, masks: Any, rows: int) -> np.ndarray:
        """Take one vector for all discrete parts, or the space's own structure, in which a part may be left out."""
        if isinstance(masks, list) and len(masks) == rows and isinstance(masks[0], dict | tuple):
            return np.stack([self.flat_mask(mask) for mask in masks])
        if not isinstance(masks, dict | tuple):
            return super().parse_masks(masks, rows)
        self._check_keys(masks, self.space)
        allowed = np.ones((rows, sum(self.choices)), bool)
        for part in (part for part in self.parts if part.codec.choices):
            if (own := reduce(_part_or_none, part.path, masks)) is not None:
                allowed[:, part.choices] = part.codec.parse_masks(own, rows)
        return allowed

    def _check_keys(self, mask: Any, space: Space) -> None:
        if mask is None or not (own := dict(children(space))):
            return
        is_tuple = isinstance(mask, tuple) and len(mask) == len(own) and isinstance(space, spaces.Tuple)
        if not (is_tuple or (isinstance(mask, dict) and mask.keys() <= own.keys())):
            raise UsageError(
                f"The action mask {mask!r:.200} does not match the structure of {space}. Use the same keys or "
                "positions as the space."
            )
        for key, child in own.items():
            self._check_keys(_part_or_none(mask, key), child)

    def _given(self, actions: Any, part: Part) -> Any:
        """Return one part of a batch, or of a list of single actions."""
        try:
            if isinstance(actions, list | np.ndarray):
                return [reduce(getitem, part.path, action) for action in actions]
            return reduce(getitem, part.path, actions)
        except MALFORMED:
            raise UsageError(f"The actions lack the part {list(part.path)} of {self.space}.") from None

    def _by_path(self, actions: np.ndarray) -> dict[tuple[Any, ...], np.ndarray]:
        return {
            path: actions[:, entries].astype(codec.space.dtype).reshape(-1, *codec.space.shape)
            for path, codec, entries, *_ in self.parts
        }


def _part_or_none(tree: Any, key: Any) -> Any:
    return None if tree is None else tree.get(key) if isinstance(tree, dict) else tree[key]


def _side_by_side(parts: list[np.ndarray], dtype: Any) -> np.ndarray:
    if len({len(part) for part in parts}) > 1:
        raise UsageError(
            f"The parts of the actions have {[len(part) for part in parts]} rows. All parts must have the same number."
        )
    return np.concatenate([part.reshape(len(part), -1) for part in parts], 1, dtype=dtype)
