"""Tells whether two traces of a function do the same."""

from collections.abc import Sequence
from typing import Any

import torch

from pearl_zoo.engine.trace import Block, Trace, View, map_views


class Fingerprint:
    """A trace's operators and constants, and the outside tensors that they read."""

    def __init__(self, trace: Trace, arguments: Sequence[Any]) -> None:
        given = {x.untyped_storage().data_ptr(): at for at, x in enumerate(arguments) if isinstance(x, torch.Tensor)}
        numbers: dict[Block, int] = {}
        self.outside: list[torch.UntypedStorage] = []

        def describe(view: View) -> Any:
            storage = view.block.storage
            if view.block not in numbers and view.block.external and storage.data_ptr() not in given:
                self.outside.append(storage)
            number = numbers.setdefault(view.block, len(numbers))
            return number, given.get(storage.data_ptr()), view.offset, view.shape, view.strides

        calls = [(node.operator, node.args, node.kwargs, node.outputs) for node in trace.nodes]
        self.text = repr(map_views(describe, (calls, trace.result)))

    def matches(self, other: "Fingerprint") -> bool:
        is_alike = self.text == other.text and len(self.outside) == len(other.outside)
        return is_alike and all(map(_is_same, self.outside, other.outside))


def _is_same(one: torch.UntypedStorage, other: torch.UntypedStorage) -> bool:
    """A weight stays where it is. A literal, as from `torch.tensor(...)`, is made anew with the same bytes."""
    if one.data_ptr() == other.data_ptr():
        return True
    first, second = (torch.empty(0, dtype=torch.uint8, device=part.device).set_(part) for part in (one, other))
    return torch.equal(first, second)
