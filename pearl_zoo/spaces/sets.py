"""Sequence and Graph observations, which vary in size, as arrays of a fixed size.

A Sequence is padded to a Dict of `items` and the flags `present`. A Graph has `nodes` and `present`, and then `edges`
(if they have features), `edge_links` and `edge_present`.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.spaces.leaves import Leaf, Place, leaves_of
from pearl_zoo.spaces.structure import SETS, Spaces, children, walk, with_parts
from pearl_zoo.utils.memory import require_memory

PADDING_KEYS = ("max_items", "max_edges")  # of `policy_kwargs`. No weights depend on them
_ITEMS_WITHOUT_AN_AGENT = 2048
_EDGES_PER_NODE = 16  # by default


@dataclass(frozen=True)
class Padding:
    """The sizes that sets are padded to, and the path of the set whose items the action chooses from, if any."""

    max_items: int | dict[Any, int] = _ITEMS_WITHOUT_AN_AGENT
    max_edges: int | None = None
    selected: tuple[Any, ...] | None = None

    @classmethod
    def of(cls, policy_kwargs: dict[str, Any] | None, env: Spaces) -> "Padding":
        """Read an agent's options, and check them against the spaces of its environment."""
        if not (sets := sets_in(env.observation_space)):
            return cls()
        max_items, max_edges, select_from = map((policy_kwargs or {}).get, (*PADDING_KEYS, "select_from"))
        selected = None if select_from is None else _selected_path(select_from, sets, env.action_space)
        if max_items is None and selected is not None:
            max_items = int(env.action_space.n)  # type: ignore[attr-defined]
        keys = {path[0] for path in sets if path}
        if isinstance(max_items, dict) and (max_items.keys() != keys or not keys):
            raise UsageError(
                f"max_items has the keys {list(max_items)}, but those of the observation's sets are {list(keys)}. "
                "Give a limit for each of them, or one number for all."
            )
        if max_items is None:
            path, space = next(iter(sets.items()))
            raise UsageError(
                f"The space of the {Place(path).name} is {type(space).__name__}, so its size varies. Give the largest "
                "number of items or nodes in policy_kwargs, as in policy_kwargs=dict(max_items=50)."
            )
        return cls(max_items, max_edges, selected)

    def items_at(self, path: tuple[Any, ...]) -> int:
        return self.max_items[path[0]] if isinstance(self.max_items, dict) else self.max_items

    def action_space(self, own: Space) -> Space:
        """Return the agent's action space. With `select_from` it does not depend on the size of the environment's."""
        if self.selected is None or not _can_select(own):
            return own
        return spaces.Discrete(self.items_at(self.selected))

    def padded(self, path: tuple[Any, ...], space: Space) -> Space:
        """Return the space that a part of the observation has once it is padded."""
        if not isinstance(space, SETS):
            return space
        size = self.items_at(path)
        if isinstance(space, spaces.Sequence):
            return spaces.Dict([("items", _repeated(space.feature_space, size)), ("present", spaces.MultiBinary(size))])
        n_edges = self.max_edges or size * min(size, _EDGES_PER_NODE)
        parts = [("nodes", _repeated(space.node_space, size)), ("present", spaces.MultiBinary(size))]
        parts += [] if space.edge_space is None else [("edges", _repeated(space.edge_space, n_edges))]
        links = spaces.Box(0, size - 1, (n_edges, 2), np.int32)
        return spaces.Dict([*parts, ("edge_links", links), ("edge_present", spaces.MultiBinary(n_edges))])


class PaddedRows:
    """The items of a sequence, or the nodes or the edges of a graph. The rows that are `present` come first."""

    def __init__(self, path: tuple[Any, ...], item_space: Space | None, leaves: list[Leaf], *bookkeeping: Leaf) -> None:
        """`bookkeeping` has the leaves that are not features: the links of edges, and then the flags."""
        self.bookkeeping, self.present = bookkeeping, bookkeeping[-1]
        self.size, self.name = self.present.shape[0], Place(path[:-1]).name
        self.leaves = [leaf for leaf in leaves if leaf.path[: len(path)] == path]
        self.width = sum(leaf.width for leaf in self.leaves) // self.size  # the features of one row
        self._path, self._space = path, item_space
        self._item_leaves = [] if item_space is None else leaves_of(item_space, path)

    def arrays(self, value: Any, is_stacked: bool) -> list[np.ndarray]:
        """Check a list of items, or items that are stacked along a first axis, and return an array for each leaf."""
        arrays, depth = [], len(self._path)
        if isinstance(self._space, spaces.Dict):
            is_stacked = isinstance(value, dict)
        for leaf in self._item_leaves:
            try:
                is_whole = is_stacked or len(leaf.path) == depth
                values = leaf.of_nested(value, depth) if is_whole else [leaf.of_nested(item, depth) for item in value]
                count = len(values)
            except TypeError:
                raise UsageError(f"{self.name} must hold a sequence of {self._path[-1]}, not {value!r:.80}.") from None
            arrays.append(leaf.rows(values, count) if count else np.zeros((0, *leaf.shape), leaf.space.dtype))
        return arrays

    def write(self, packed: np.ndarray, rows: Sequence[list[np.ndarray]]) -> None:
        """Pad the `arrays` of each observation. Those of edges are followed by their links."""
        leaves = [*self.leaves, *self.bookkeeping]
        *targets, present = (leaf.of_packed(packed) for leaf in leaves)
        for leaf in leaves:
            leaf.clear(packed)
        for row, arrays in enumerate(rows):
            count = len(arrays[0])
            if count > self.size:
                noun = self._path[-1]
                option = "max_edges" if noun == "edges" else "max_items"
                raise UsageError(
                    f"{self.name} has {count:,} {noun}, but {option} is {self.size:,}. Raise {option} in the agent's "
                    f"policy_kwargs. For a trained agent, pass it to `load` or use --{option.replace('_', '-')}."
                )
            for target, array in zip(targets, arrays, strict=True):
                if len(array) != count:
                    raise UsageError(
                        f"The arrays of the {self._path[-1]} in {self.name} have {count} and {len(array)} rows. Each "
                        "needs one row for every one of them."
                    )
                target[row, :count] = array
            present[row, :count] = 1

    def masks(self, packed: np.ndarray, given: Any = None) -> np.ndarray:
        """Return which items are present and allowed by the `given` masks, which need not cover the padding."""
        allowed = self.present.of_packed(packed).astype(bool)
        if given is None:
            return allowed
        for row, (mask, count) in enumerate(zip(_listed(given, len(packed)), allowed.sum(1).tolist(), strict=True)):
            if len(mask) < count:
                raise UsageError(
                    f"The action mask has {len(mask)} value(s), but {self.name} has {count} {self._path[-1]}. It needs "
                    "a value for each of them."
                )
            allowed[row, :count] = mask[:count]
        return allowed

    def tensor_masks(self, features: Any, given: Any = None) -> Any:
        """Do as `masks` does, on tensors of features and of masks."""
        present = features[:, self.present.columns] > 0
        if given is None:
            return present
        if given.shape[1] < self.size:
            import torch  # workers that only step environments do without it

            given = torch.cat([given, torch.zeros_like(present[:, given.shape[1] :])], 1)
        return present & given[:, : self.size]


class PaddedSet(Place):
    """A Sequence or a Graph within an observation, and its leaves in the padded space."""

    def __init__(self, path: tuple[Any, ...], space: Space, leaves: list[Leaf]) -> None:
        super().__init__(path)
        self.leaves = [leaf for leaf in leaves if leaf.path[: len(path)] == path]
        self._space, own = space, {leaf.path[len(path) :]: leaf for leaf in self.leaves}
        self.edges: PaddedRows | None = None
        if isinstance(space, spaces.Sequence):
            self.items = PaddedRows((*path, "items"), space.feature_space, leaves, own["present",])
        else:
            assert isinstance(space, spaces.Graph)
            self.items = PaddedRows((*path, "nodes"), space.node_space, leaves, own["present",])
            self.links = own["edge_links",]
            self.edges = PaddedRows((*path, "edges"), space.edge_space, leaves, self.links, own["edge_present",])
            self._link = leaves_of(spaces.Box(0, 1, (2,), np.int32), self.links.path)[0]
        if not self.items.width:
            raise UsageError(f"The items of {self.name} hold no values. Give them at least one.")

    def write(self, packed: np.ndarray, values: Sequence[Any]) -> None:
        """Write one of these sets to each packed row."""
        if not isinstance(values, list | tuple | np.ndarray) or len(values) != len(packed):
            raise UsageError(f"In a batch of {len(packed)} observations, {self.name} must list that many sets.")
        rows = [self._arrays(value) for value in values]
        self.items.write(packed, [items for items, _ in rows])
        if self.edges is not None:
            self.edges.write(packed, [edges for _, edges in rows])

    def batch_size(self, value: Any) -> int | None:
        """Return the number of sets in a batch of them, or None for a single set, whether or not it is valid."""
        try:
            self._arrays(value)
        except UsageError:
            with contextlib.suppress(UsageError, TypeError, LookupError):
                self._arrays(value[0])
                return len(value)
        return None

    def _arrays(self, value: Any) -> tuple[list[np.ndarray], list[np.ndarray]]:
        if self.edges is None:
            return self.items.arrays(value, getattr(self._space, "stack", False)), []
        if not (isinstance(value, tuple) and len(value) == 3):
            raise UsageError(f"{self.name} must be a GraphInstance(nodes, edges, edge_links), not {value!r:.80}.")
        nodes, edges, links = value
        items = self.items.arrays(nodes, True)
        is_empty = links is None or (hasattr(links, "__len__") and not len(links))
        links = np.zeros((0, 2), np.int32) if is_empty else self._link.rows(links, len(np.atleast_1d(links)))
        if (is_outside := (links < 0) | (links >= len(items[0]))).any():
            raise UsageError(
                f"{self._link.name} names the node {links[is_outside][0]}, but the graph has {len(items[0])} nodes. "
                "Number them from 0."
            )
        if edges is None and is_empty:
            return items, [np.zeros((0, *leaf.shape[1:])) for leaf in (*self.edges.leaves, self.links)]
        return items, [*self.edges.arrays(edges, True), links]


def sets_in(space: Space) -> dict[tuple[Any, ...], Space]:
    """Return the Sequence and Graph parts of a space, by their paths."""
    return {path: part for path, part in walk(space) if isinstance(part, SETS)}


def refuse_sets(space: Space, who: str) -> None:
    for path, part in sets_in(space).items():
        raise UsageError(
            f"The space of the {Place(path).name} is {type(part).__name__}, which {who} does not support. Pad it to a "
            "Box of a fixed size."
        )


def padded_masks(sets: list[PaddedSet], packed: np.ndarray, given: Any, n_actions: int) -> list[np.ndarray]:
    """Extend each mask that has a value for every item of a set to all actions, and forbid the further ones."""
    counts = np.stack([own.items.masks(packed).sum(1) for own in sets], 1)
    return [
        np.pad(mask, (0, n_actions - len(mask))) if len(mask) < n_actions and len(mask) in own else mask
        for mask, own in zip(_listed(given, len(packed)), counts, strict=True)
    ]


def _listed(given: Any, rows: int) -> list[np.ndarray]:
    """Return one mask, or a batch of masks whose lengths may differ, as a list."""
    masks = given if hasattr(given, "__len__") and len(given) and np.ndim(given[0]) else [given]
    if len(masks) != rows:
        raise UsageError(f"There are {len(masks)} action mask(s) for {rows} observation(s). Give one for each.")
    return list(map(np.ravel, masks))


def _selected_path(select_from: Any, sets: dict[tuple[Any, ...], Space], action_space: Space) -> tuple[Any, ...]:
    path = () if select_from is True else (select_from,)
    if path not in sets:
        keys = [str(path[0]) for path in sets if len(path) == 1]
        remedy = suggest(str(select_from), keys) if keys else "Use select_from=True if the whole observation is one."
        raise UsageError(f"select_from={select_from!r} is not the key of a Sequence or Graph observation. {remedy}")
    if not _can_select(action_space):
        raise UsageError(
            f"select_from needs a Discrete action space that starts at 0, not {action_space}, because action i "
            "chooses item i. Change the space, or remove select_from."
        )
    return path


def _can_select(action_space: Space) -> bool:
    return isinstance(action_space, spaces.Discrete) and not action_space.start


def _repeated(space: Any, count: int) -> Space:
    """Return the space of `count` stacked items. Unlike in Gymnasium's `batch_space`, discrete parts stay discrete."""
    if children(space):
        return with_parts(space, lambda _, part: _repeated(part, count))
    shape = count, *space.shape
    require_memory(64 * count * spaces.flatdim(space), f"A set of {count:,} items", "Lower max_items or max_edges.")
    if isinstance(space, spaces.MultiBinary):
        return spaces.MultiBinary(shape)
    if isinstance(space, spaces.Box):
        return spaces.Box(np.broadcast_to(space.low, shape), np.broadcast_to(space.high, shape), dtype=space.dtype)
    sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return spaces.MultiDiscrete(np.broadcast_to(sizes, shape), space.dtype, start=np.broadcast_to(space.start, shape))
