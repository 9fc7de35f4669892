"""Observations of any supported space as one array.

*Packed* observations keep their own dtypes, one row each; a Dict or Tuple becomes a structured array. Buffers
store them. *Features* are float32 rows, with one-hot discrete parts and pixels in [0, 1]. Networks read them.
In both forms, a Sequence or a Graph is padded to a fixed size.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from pearl_zoo.errors import UsageError, suggest
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.leaves import Leaf, Place, field_name, leaves_of
from pearl_zoo.spaces.sets import PaddedSet, Padding, padded_masks, sets_in
from pearl_zoo.spaces.structure import SETS, check_observation_space, children, is_image, with_parts
from pearl_zoo.utils.arrays import on_host, suits_torch

MASK_KEY = "action_mask"
LARGEST_FEATURE = float(np.finfo(np.float32).max)  # networks read float32


class ObservationCodec:
    """Converts the observations of one space between the user's form, packed rows and features.

    `for_actor` is the codec of the observations without their `critic_only` keys.
    """

    def __init__(
        self,
        space: Space,
        padding: Padding | None = None,
        *,
        scale_images: bool = True,
        critic_only: Sequence[Any] = (),
    ) -> None:
        check_observation_space(space)
        self.space, self.padding, self.scale_images = space, padding or Padding(), scale_images
        sets = sets_in(space)
        self.padded_space = with_parts(space, self.padding.padded) if sets else space
        self.leaves = leaves_of(self.padded_space, sets=sets)
        self.sets = [PaddedSet(path, part, self.leaves) for path, part in sets.items()]
        self.selected = next((own.items for own in self.sets if own.path == self.padding.selected), None)
        self.plain_leaves = [leaf for leaf in self.leaves if not any(leaf in own.leaves for own in self.sets)]
        self.size = self.leaves[-1].columns.stop
        if self.size == 0:
            raise UsageError(f"The observation space {space} holds no values. Give it at least one.")
        self.nested = bool(children(self.padded_space))
        self.dtype = _packed_dtype(self.padded_space).base
        self.shape: tuple[int, ...] = _packed_dtype(self.padded_space).shape
        self._categories = [leaf.categories() for leaf in self.leaves]
        self._tensor_parts = tuple(
            (leaf.entries, leaf.category_runs, leaf.is_image and scale_images) for leaf in self.leaves
        )
        self._is_plain = isinstance(space, spaces.Box) and not is_image(space)
        self.is_pixels = is_image(space) and scale_images  # one image, whose features are its bytes over 255
        self.is_features = self._is_plain and self.dtype == np.float32 and len(self.shape) == 1
        self.is_float = self._is_plain and self.dtype.kind == "f"
        self.has_tensor_features = isinstance(space, spaces.Box | spaces.Discrete) and suits_torch(self.dtype)
        self.mask_leaf = next((leaf for leaf in self.leaves if leaf.path == (MASK_KEY,)), None)
        self.for_actor = self._without(critic_only) if critic_only else self
        self.actor_leaves = [leaf for leaf in self.leaves if not (critic_only and leaf.path[0] in critic_only)]

    def _without(self, keys: Sequence[Any]) -> "ObservationCodec":
        if not isinstance(self.space, spaces.Dict):
            raise UsageError(f"critic_only lists keys of a Dict observation space, but this one is {self.space}.")
        for key in keys:
            if key not in self.space.spaces:
                known = list(map(str, self.space.spaces))
                raise UsageError(f"critic_only has {key!r}, which the observation lacks. {suggest(str(key), known)}")
            if key == MASK_KEY or (key,) == self.padding.selected:
                raise UsageError(f"The actor needs {key!r} to choose a legal action. Remove it from critic_only.")
        if not (kept := [(key, part) for key, part in children(self.space) if key not in keys]):
            raise UsageError("critic_only has every key of the observation. Leave the actor at least one.")
        return ObservationCodec(spaces.Dict(kept), self.padding, scale_images=self.scale_images)

    def continuous_columns(self) -> np.ndarray:
        """Return which features a normaliser may scale: not pixels, discrete parts, links or the action mask."""
        columns, exempt = np.zeros(self.size, bool), [self.mask_leaf, *(own.links for own in self.sets if own.edges)]
        for leaf in self.leaves:
            is_measurement = isinstance(leaf.space, spaces.Box) and not leaf.is_image
            columns[leaf.columns] = is_measurement and leaf not in exempt
        return columns

    def pack(self, observations: Sequence[Any]) -> np.ndarray:
        """Pack a list of single observations."""
        if not self.nested:
            return self.leaves[0].rows(observations, len(observations))
        return self._pack_parts(len(observations), lambda part: [part.of_nested(own) for own in observations])

    def pack_if_valid(self, observations: Sequence[Any]) -> np.ndarray | None:
        """Pack finite floats of the right shape quickly. For all else it returns None: use `pack` and `find_fault`."""
        if self.is_float:
            try:
                packed = np.array(observations, self.dtype, order="C")
            except (TypeError, ValueError, OverflowError):
                return None
            if packed.shape[1:] == self.shape and norm(packed) < LARGEST_FEATURE:
                return packed
        return None

    def pack_batch(self, batch: Any, rows: int) -> np.ndarray:
        """Pack observations whose arrays have a leading axis, as a vector environment gives them."""
        if not self.nested:
            return self.leaves[0].rows(batch, rows)
        return self._pack_parts(rows, lambda part: part.of_nested(batch))

    def _pack_parts(self, rows: int, values_of: Callable[[Place], Any]) -> np.ndarray:
        packed = np.empty(rows, self.dtype)
        for leaf in self.plain_leaves:
            leaf.of_packed(packed)[...] = leaf.rows(values_of(leaf), rows)
        for own in self.sets:
            own.write(packed, values_of(own))
        return packed

    def widened(self, packed: np.ndarray) -> np.ndarray:
        """Convert the packed rows of `for_actor` to ours."""
        return packed if self.for_actor is self else self.rearranged(packed, self.actor_leaves)

    def rearranged(self, packed: np.ndarray, given: Sequence[Leaf] | None = None) -> np.ndarray:
        """Convert observations that were packed for an equal space. A loaded agent's may have another order of keys.

        If they have only the `given` leaves, the others are left blank.
        """
        if packed.dtype == self.dtype:
            return packed
        arranged = np.empty(packed.shape, self.dtype)
        for leaf in self.leaves:
            if given is None or leaf in given:
                leaf.of_packed(arranged)[...] = leaf.of_packed(packed)
            else:
                leaf.clear(arranged)
        return arranged

    def parse(self, observation: Any) -> tuple[np.ndarray, bool]:
        """Pack and check a user's observation or batch of them, and say whether it was a single one."""
        if isinstance(observation, list) and isinstance(self.space, spaces.Dict):
            packed, single = self.pack(observation), False
        else:
            first = self.plain_leaves[0] if self.plain_leaves else self.sets[0]
            rows = first.batch_size(first.of_nested(observation))
            packed = self.pack([observation]) if rows is None else self.pack_batch(observation, rows)
            single = rows is None
        fault = self.find_fault(packed)
        if fault is not None:
            raise UsageError(
                f"The observation is invalid: it has {fault[1]} (row {fault[0]}). Check the code that produced it."
            )
        return packed, single

    def parse_for_actor(self, observation: Any) -> tuple[np.ndarray, bool]:
        """Do as `parse` does, but ignore the keys that only the critic reads."""
        packed, single = self.for_actor.parse(observation)
        return self.widened(packed), single

    def masks(self, packed: np.ndarray, given: Any, actions: ActionCodec) -> np.ndarray | None:
        """Return the `given` action masks, or else those inside the observations. Absent items are never allowed."""
        if given is None and self.mask_leaf is not None:
            given = self.mask_leaf.of_packed(packed)
        if self.selected is not None:
            return self.selected.masks(packed, given)
        if self.sets and given is not None and isinstance(actions.space, spaces.Discrete):
            given = padded_masks(self.sets, packed, given, actions.size)
        return None if given is None else actions.parse_masks(given, len(packed))

    def unpack(self, packed: np.ndarray) -> Any:
        """Return packed rows in the form that a vector environment gives them."""
        return unpacked(self.space, on_host(packed))

    def find_fault(self, packed: np.ndarray) -> tuple[int, str] | None:
        """Return the first row that holds NaN, infinity or an impossible category, and what it holds."""
        if self.is_float and norm(packed) < LARGEST_FEATURE:
            return None
        for leaf, categories in zip(self.leaves, self._categories, strict=True):
            values = leaf.of_packed(packed).reshape(len(packed), math.prod(leaf.shape))
            if categories is not None:
                wrong = (values < categories[0]) | (values >= categories[0] + categories[1])
            elif values.dtype.kind == "f":
                wrong = ~(np.abs(values) <= np.float32(LARGEST_FEATURE))
            else:
                continue
            if wrong.any():
                row, column = np.argwhere(wrong)[0]
                outside = "" if categories is None else f", which is outside {leaf.space}"
                return int(row), f"{values[row, column]} in {leaf.name}{outside}"
        return None

    def features(self, packed: np.ndarray) -> np.ndarray:
        """Return float32 rows. They may share memory with `packed`."""
        if not isinstance(packed, np.ndarray):
            rows = packed.reshape(len(packed), -1)  # a tensor, with the values of all parts side by side
            return tensor_features([(rows[:, entries], *kind) for entries, *kind in self._tensor_parts])
        if self.is_features:
            return packed
        if self._is_plain:
            return packed.reshape(len(packed), self.size).astype(np.float32, copy=False)
        if self.is_pixels:
            return np.divide(packed.reshape(len(packed), self.size), np.float32(255), dtype=np.float32)
        features = np.zeros((len(packed), self.size), np.float32)
        for leaf, categories in zip(self.leaves, self._categories, strict=True):
            values = leaf.of_packed(packed).reshape(len(packed), math.prod(leaf.shape))
            block = features[:, leaf.columns]
            if categories is not None:
                starts, counts = categories
                block[np.arange(len(packed))[:, None], values - starts + (counts.cumsum() - counts)] = 1
            elif leaf.is_image and self.scale_images:
                np.divide(values, np.float32(255), out=block)
            else:
                block[...] = values
        return features


def tensor_features(parts: Sequence[tuple[Any, ...]]) -> Any:
    """Return the features of leaves, each given as a tensor of rows, its `category_runs` and whether it has pixels."""
    import torch  # workers that only step environments do without it

    columns = []
    for values, category_runs, has_pixels in parts:
        for run, first, count in category_runs:
            is_chosen = values[:, run, None] == torch.arange(first, first + count, device=values.device)
            columns.append(is_chosen.flatten(1).float())
        if not category_runs:
            columns.append(values.float() / 255 if has_pixels else values.float())
    return columns[0] if len(columns) == 1 else torch.cat(columns, 1)


def norm(values: np.ndarray) -> float:
    """Return the Euclidean norm of all the values. It is finite only if every value is finite."""
    if values.size <= 32:  # for so few values, Python is faster than NumPy
        return math.hypot(*values.ravel().tolist())
    return math.sqrt(np.vdot(values, values))


def copied(observation: Any) -> Any:
    """Return a copy that shares no array: an environment may hand out the same one again."""
    if isinstance(observation, dict):
        return {key: copied(part) for key, part in observation.items()}
    if isinstance(observation, spaces.GraphInstance):
        return spaces.GraphInstance(*map(copied, observation))
    if isinstance(observation, tuple | list):
        return (tuple if isinstance(observation, tuple) else list)(map(copied, observation))
    return observation.copy() if isinstance(observation, np.ndarray) else observation


def _packed_dtype(space: Space) -> np.dtype:
    if children(space):
        return np.dtype([(field_name(key), _packed_dtype(child)) for key, child in children(space)])
    return np.dtype((space.dtype, space.shape or ()))


def unpacked(space: Space, packed: np.ndarray) -> Any:
    if isinstance(space, SETS):
        return tuple(single_observation(space, packed, row) for row in range(len(packed)))
    if not children(space):
        return packed.copy()
    parts = {key: unpacked(child, packed[field_name(key)]) for key, child in children(space)}
    return parts if isinstance(space, spaces.Dict) else tuple(parts.values())


def single_observation(space: Space, packed: np.ndarray, row: int) -> Any:
    """Return one packed row in the form that an environment gives it."""
    if not packed.dtype.names:
        return packed[row].copy()
    if isinstance(space, SETS):
        return _without_padding(space, packed, row)
    parts = {key: single_observation(child, packed[field_name(key)], row) for key, child in children(space)}
    return parts if isinstance(space, spaces.Dict) else tuple(parts.values())


def _without_padding(space: spaces.Sequence | spaces.Graph, packed: np.ndarray, row: int) -> Any:
    def pick(part: Space, rows: np.ndarray, index: int | slice) -> Any:
        if not children(part):
            return rows[row, index].copy()
        parts = {key: pick(child, rows[field_name(key)], index) for key, child in children(part)}
        return parts if isinstance(part, spaces.Dict) else tuple(parts.values())

    count = int(packed["present"][row].sum())
    if isinstance(space, spaces.Sequence):
        if space.stack:
            return pick(space.feature_space, packed["items"], slice(count))
        return tuple(pick(space.feature_space, packed["items"], at) for at in range(count))
    nodes, n_edges = pick(space.node_space, packed["nodes"], slice(count)), int(packed["edge_present"][row].sum())
    if not n_edges:
        return spaces.GraphInstance(nodes, None, None)
    edges = None if space.edge_space is None else pick(space.edge_space, packed["edges"], slice(n_edges))
    return spaces.GraphInstance(nodes, edges, packed["edge_links"][row, :n_edges].copy())
