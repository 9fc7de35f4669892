"""Lets intermediate values share memory, so that the work stays in the cache."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from pearl_zoo.engine.compiler.ir import Statement, blocks_of
from pearl_zoo.engine.trace import Block

_CACHE_LINE = 64  # bytes


def share_buffers(statements: Sequence[Statement], results: set[Block]) -> None:
    """Move each intermediate block to a place in one arena, which it takes over from a block that is done."""
    uses = [blocks_of(statement) for statement in statements]
    last_use = {block: step for step, (reads, writes) in enumerate(uses) for block in (*reads, *writes)}
    last_use.update(dict.fromkeys(results, len(statements)))
    starts: dict[Block, int] = {}
    free: dict[int, list[int]] = defaultdict(list)
    expiring: dict[int, list[Block]] = defaultdict(list)
    end = 0
    for step, (_, writes) in enumerate(uses):
        for block in writes:
            if block.external or block in starts:
                continue
            if not free[_room(block)]:
                free[_room(block)].append(end)
                end += _room(block)
            starts[block] = free[_room(block)].pop()
            expiring[last_use[block]].append(block)
        for block in expiring.pop(step, []):
            free[_room(block)].append(starts[block])
    arena = torch.empty(end, dtype=torch.uint8, device="cpu").untyped_storage()
    for block, start in starts.items():
        block.storage = arena[start : start + block.storage.nbytes()]


def _room(block: Block) -> int:
    """Whole cache lines, and one more, so that large buffers do not all start in the same set of the cache."""
    return (-(-block.storage.nbytes() // _CACHE_LINE) + 1) * _CACHE_LINE
