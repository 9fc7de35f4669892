"""Rewrites of a trace that leave its results as they are, and give the replay less to do."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from pearl_zoo.engine.trace import Block, Node, Trace, View, map_views

# These read their argument's shape and never its values.
_SHAPE_ONLY = {form.format(fill) for form in ("{}_like", "new_{}") for fill in ("zeros", "ones", "full", "empty")}
# The arguments that each operator's kernels can safely write their result over.
_OVERWRITABLE = {
    **dict.fromkeys(("add", "sub", "mul", "div"), (0, 1)),
    **dict.fromkeys(("relu", "tanh", "sqrt"), (0,)),
    **dict.fromkeys(("tanh_backward", "threshold_backward"), (1,)),
}
_WORTH_OVERWRITING = 1024  # elements; NumPy is slower in place on the smallest arrays


def simplified(trace: Trace) -> Trace:
    """Return the trace without repeats, constants, dead code and needless copies."""
    trace = _without_repeats(trace)
    return _without_copies(replace(trace, nodes=_without_dead_code(_without_constants(trace.nodes), trace.results())))


def shared_buffers(trace: Trace) -> dict[Block, Block]:
    """Give each intermediate block the memory of one that is no longer read, so the work stays in cache."""
    nodes, results = trace.nodes, trace.results()
    last_use = {view.block: step for step, node in enumerate(nodes) for view in (*node.inputs, *node.outputs)}
    last_use.update(dict.fromkeys(results, len(nodes)))
    homes: dict[Block, Block] = {}
    free: dict[int, list[Block]] = defaultdict(list)
    expiring: dict[int, list[Block]] = defaultdict(list)
    for step, node in enumerate(nodes):
        for block in (view.block for view in node.outputs):
            if block.external or block in homes:
                continue
            spare, spent = free[block.storage.nbytes()], [b for b in _overwritable(node) if b in expiring[step]]
            if spent:
                expiring[step].remove(spent[0])
            homes[block] = homes[spent[0]] if spent else spare.pop() if spare else block
            expiring[last_use[block]].append(block)
        for block in expiring.pop(step, []):
            free[block.storage.nbytes()].append(homes[block])
    return homes


def _overwritable(node: Node) -> list[Block]:
    """Return the blocks of the inputs that lie exactly as the output does."""
    out, uses = node.outputs[0], Counter(view.block for view in node.inputs)
    return [
        view.block
        for view in (node.args[at] for at in _OVERWRITABLE.get(node.name, ()) if out.size >= _WORTH_OVERWRITING)
        if isinstance(view, View) and uses[view.block] == 1 and replace(view, block=out.block) == out
        if view.block.storage.nbytes() == out.block.storage.nbytes()
    ]


def _without_repeats(trace: Trace) -> Trace:
    """Where an operator runs again on unchanged arguments, use its first result."""
    changed = {view.block for node in trace.nodes if node.in_place for view in node.outputs}
    writes: Counter[Block] = Counter()
    first: dict[Hashable, Node] = {}
    same: dict[Block, Block] = {}

    def renamed(view: View) -> View:
        return replace(view, block=same[view.block]) if view.block in same else view

    def identity(value: Any) -> Hashable:
        if isinstance(value, list | tuple):
            return tuple(map(identity, value))
        return (value, writes[value.block]) if isinstance(value, View) else repr(value)

    kept = []
    for node in trace.nodes:
        node = _with_views(node, renamed)
        blocks = [view.block for view in node.outputs]
        if node.in_place:
            writes.update(blocks)
        elif not any(block.external or block in changed for block in blocks):
            original = first.setdefault((node.operator, identity([node.args, *node.kwargs.items()])), node)
            if original is not node:
                same.update(zip(blocks, (view.block for view in original.outputs), strict=True))
                continue
        kept.append(node)
    return replace(trace, nodes=kept, result=map_views(renamed, trace.result))


def _without_constants(nodes: list[Node]) -> list[Node]:
    """Drop the nodes that give the same result in every call: the trace has left it in their blocks."""
    varying = {view.block for node in nodes if node.in_place for view in node.outputs}
    kept = []
    for node in nodes:
        reads = [] if node.name in _SHAPE_ONLY else node.inputs
        if any(view.block.external or view.block in varying for view in (*reads, *node.outputs)):
            varying.update(view.block for view in node.outputs)
            kept.append(node)
    return kept


def _without_dead_code(nodes: list[Node], results: set[Block]) -> list[Node]:
    needed = set(results)
    kept = []
    for node in reversed(nodes):
        if any(view.block.external or view.block in needed for view in node.outputs):
            needed.update(view.block for view in node.inputs)
            kept.append(node)
    return kept[::-1]


def _without_copies(trace: Trace) -> Trace:
    """Compute a value straight into the tensor that it would be copied to, as gradients are to the optimiser's."""
    nodes, results = trace.nodes, trace.results()
    uses: dict[Block, list[tuple[int, View]]] = defaultdict(list)
    for step, node in enumerate(nodes):
        for view in (*node.outputs, *node.inputs):
            uses[view.block].append((step, view))
    moved: dict[Block, View] = {}
    dropped = set()
    for step, node in enumerate(nodes):
        if node.name != "copy_" or not isinstance(node.args[1], View):
            continue
        target, source = node.args[:2]
        born = uses[source.block][0][0]
        is_intermediate = not source.block.external and source.block in (view.block for view in nodes[born].outputs)
        ends_here = source.block not in results and uses[source.block][-1][0] == step
        if not (target.block.external and is_intermediate and ends_here and _fills_alike(source, target)):
            continue
        if not any(born <= at < step and _may_overlap(view, target) for at, view in uses[target.block]):
            moved[source.block] = target
            dropped.add(step)

    def relocated(view: View) -> View:
        target = moved.get(view.block)
        return view if target is None else replace(view, block=target.block, offset=target.offset + view.offset)

    alike = all(view.dtype == target.dtype for block, target in moved.items() for _, view in uses[block])
    kept = [_with_views(node, relocated) for step, node in enumerate(nodes) if step not in dropped]
    return replace(trace, nodes=kept) if alike else trace


def _fills_alike(source: View, target: View) -> bool:
    """Whether `source` is the whole of its block, laid out as `target` is."""
    is_whole = source.size * source.dtype.itemsize == source.block.storage.nbytes() and _reach(source) == source.size
    strides = zip(source.shape, source.strides, target.strides, strict=False)
    is_alike = (source.shape, source.dtype) == (target.shape, target.dtype)
    return is_whole and is_alike and all(length == 1 or ours == theirs for length, ours, theirs in strides)


def _may_overlap(one: View, other: View) -> bool:
    return one.dtype != other.dtype or -_reach(other) < other.offset - one.offset < _reach(one)


def _reach(view: View) -> int:
    """Return how many elements lie from a view's first to its last."""
    spans = ((length - 1) * stride for length, stride in zip(view.shape, view.strides, strict=True))
    return 1 + sum(spans) if math.prod(view.shape) else 0


def _with_views(node: Node, change: Callable[[View], View]) -> Node:
    args, kwargs, outputs = map_views(change, (node.args, node.kwargs, node.outputs))
    return Node(node.operator, args, kwargs, outputs, node.in_place)
