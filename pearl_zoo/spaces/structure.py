"""The supported spaces, and their conversion to and from plain data."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from pearl_zoo.errors import UsageError
from pearl_zoo.storage.values import from_data, to_exact_data

LEAVES = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
SETS = (spaces.Sequence, spaces.Graph)  # observations whose size varies


@dataclass(frozen=True)
class Spaces:
    """Stands in for an environment, for an agent that is loaded without one or driven by a team."""

    observation_space: Space
    action_space: Space
    n_slots: int = 1  # how many episodes feed the agent side by side
    state_size: int | None = None  # features of a centralised critic's input
    task: Any = None  # the FunctionEnv of a search on a black-box function


def children(space: Space) -> list[tuple[Any, Space]]:
    """Return the keys and parts of a Dict or Tuple, and nothing for any other space."""
    if isinstance(space, spaces.Dict):
        return list(space.spaces.items())
    return list(enumerate(space.spaces)) if isinstance(space, spaces.Tuple) else []


def walk(space: Space, path: tuple[Any, ...] = (), *, by_key: bool = False) -> Iterator[tuple[tuple[Any, ...], Space]]:
    """Yield the path and the space of each innermost part. With `by_key`, a Dict's come in the order of their text."""
    if not (parts := children(space)):
        yield path, space
    if by_key and isinstance(space, spaces.Dict):
        parts.sort(key=lambda part: str(part[0]))
    for key, child in parts:
        yield from walk(child, (*path, key), by_key=by_key)


def assembled(space: Space, value_of: Callable[[tuple[Any, ...], Any], Any], path: tuple[Any, ...] = ()) -> Any:
    """Return dicts and tuples in the structure of a space, with `value_of(path, part)` for each innermost part."""
    parts = {key: assembled(child, value_of, (*path, key)) for key, child in children(space)}
    if not parts:
        return value_of(path, space)
    return parts if isinstance(space, spaces.Dict) else tuple(parts.values())


def with_parts(space: Space, space_of: Callable[[tuple[Any, ...], Any], Space], path: tuple[Any, ...] = ()) -> Space:
    """Return a space of the same structure, with `space_of(path, part)` in place of each innermost part."""
    parts = [(key, with_parts(child, space_of, (*path, key))) for key, child in children(space)]
    if not parts:
        return space_of(path, space)
    return spaces.Dict(parts) if isinstance(space, spaces.Dict) else spaces.Tuple([part for _, part in parts])


def item_spaces(space: Space) -> dict[str, Space]:
    """Return the spaces of a Sequence's or a Graph's items, by the names of the constructor's arguments."""
    names = ("feature_space", "node_space", "edge_space") if isinstance(space, SETS) else ()
    return {name: part for name in names if (part := getattr(space, name, None)) is not None}


def check_observation_space(space: Any, where: str = "The observation space", is_item: bool = False) -> None:
    for key, child in children(space):
        check_observation_space(child, f"{where}[{key!r}]", is_item)
    if is_item and (isinstance(space, SETS) or is_image(space)):
        raise UsageError(
            f"{where} is {type(space).__name__} ({space}), but the items of a Sequence or Graph cannot hold images or "
            "further sets. Describe each item by a fixed number of features."
        )
    for name, part in item_spaces(space).items():
        check_observation_space(part, f"{where}.{name}", is_item=True)
    if not isinstance(space, (*LEAVES, *SETS)) and not children(space):
        raise UsageError(
            f"{where} is {type(space).__name__} ({space}), which is not supported. Use Box, Discrete, "
            "MultiDiscrete, MultiBinary, Sequence, Graph, or a non-empty Dict or Tuple of these, for example through "
            "gymnasium.wrappers.TransformObservation." + " For MiniGrid, pass the id." * hasattr(space, "mission_func")
        )


def is_image(space: Space) -> bool:
    """Whether a space holds pixels: bytes from 0 to 255 on three axes, or on two for a grey image."""
    return (
        isinstance(space, spaces.Box)
        and space.dtype == np.uint8
        and len(space.shape) in (2, 3)
        and bool((space.low == 0).all() and (space.high == 255).all())
    )


def is_large_image(space: Space) -> bool:
    """Whether a space is an image with channels, and is large enough to be worth storing compactly."""
    return is_image(space) and len(shape := space.shape or ()) == 3 and math.prod(sorted(shape)[1:]) >= 1024


def is_bounded(low: Any, high: Any) -> np.ndarray:
    """Return which entries have real bounds, and not placeholders for infinity such as 1e30 or a dtype's limit."""
    sizes = np.maximum(np.abs(np.asarray(low, float)), np.abs(np.asarray(high, float)))
    return (sizes < 1e10) & ~np.isin(sizes, (float(np.finfo(np.float16).max), 2**31 - 1, 2**31))


def is_channels_last(space: Space) -> bool:
    shape = space.shape or ()
    return len(shape) == 3 and shape[2] < shape[0] and shape[2] <= shape[1]


def turned_shapes(space: Space) -> dict[tuple[int, ...], tuple[int, int]]:
    """Return an image's shape with its channels at the other end, and the move that undoes that in a batch."""
    shape = space.shape or ()
    if len(shape) != 3 or not is_image(space):
        return {}
    return {(shape[2], *shape[:2]): (1, 3)} if is_channels_last(space) else {(*shape[1:], shape[0]): (3, 1)}


def same_layout(ours: Space, theirs: Space) -> bool:
    """Whether observations of one space can be read as those of the other. A Box's bounds may differ."""
    if isinstance(ours, spaces.Box) and isinstance(theirs, spaces.Box):
        if is_image(theirs) and theirs.shape in turned_shapes(ours):
            return True
        return ours.shape == theirs.shape and (ours.dtype == theirs.dtype or _both_float(ours, theirs))
    if children(ours) and children(theirs) and isinstance(ours, spaces.Dict) == isinstance(theirs, spaces.Dict):
        parts, others = dict(children(ours)), dict(children(theirs))
    elif item_spaces(ours) and getattr(ours, "stack", None) == getattr(theirs, "stack", None):
        parts, others = item_spaces(ours), item_spaces(theirs)
    else:
        return ours == theirs
    return parts.keys() == others.keys() and all(same_layout(parts[key], others[key]) for key in parts)


def is_within(ours: Space, theirs: Space) -> bool:
    """Whether every action of one space is also an action of the other."""
    if isinstance(ours, spaces.Box) and isinstance(theirs, spaces.Box) and _both_float(ours, theirs):
        low, high = theirs.low.astype(ours.dtype), theirs.high.astype(ours.dtype)
        return ours.shape == theirs.shape and bool((low <= ours.low).all() and (ours.high <= high).all())
    if isinstance(ours, spaces.Discrete) and isinstance(theirs, spaces.Discrete):
        return ours.start in theirs and ours.start + ours.n - 1 in theirs
    return ours == theirs


def _both_float(*boxes: spaces.Box) -> bool:
    return all(np.issubdtype(box.dtype, np.floating) for box in boxes)


def space_to_data(space: Space) -> dict[str, Any]:
    if isinstance(space, spaces.Dict):
        return {
            "type": "Dict",
            "spaces": [[to_exact_data(key), space_to_data(child)] for key, child in children(space)],
        }
    if isinstance(space, spaces.Tuple):
        return {"type": "Tuple", "spaces": [space_to_data(child) for child in space.spaces]}
    if isinstance(space, SETS):
        parts = [space_to_data(part) for part in item_spaces(space).values()]
        if isinstance(space, spaces.Graph):
            return {"type": "Graph", "spaces": parts}
        return {"type": "Sequence", "spaces": parts, "stack": bool(space.stack)}
    if isinstance(space, spaces.MultiBinary):
        return {"type": "MultiBinary", "n": np.asarray(space.n).tolist()}
    fields: dict[str, Any]
    if isinstance(space, spaces.Box):
        fields = {"type": "Box", "shape": list(space.shape), "low": _bound(space.low), "high": _bound(space.high)}
    elif isinstance(space, spaces.Discrete):
        fields = {"type": "Discrete", "n": int(space.n), "start": int(space.start)}
    else:
        assert isinstance(space, spaces.MultiDiscrete)
        fields = {"type": "MultiDiscrete", "nvec": space.nvec.tolist(), "start": space.start.tolist()}
    return {**fields, "dtype": np.dtype(space.dtype).name}


def _bound(values: np.ndarray) -> list[Any]:
    """One value if all are equal. Infinities become strings, as JSON has no number for them."""
    flat = values.ravel()
    listed = (flat[:1] if (flat == flat[:1]).all() else flat).tolist()
    return [str(value) if value in (np.inf, -np.inf) else value for value in listed]


def space_from_data(data: dict[str, Any]) -> Space:
    kind = data["type"]
    if kind == "Dict":
        return spaces.Dict([(from_data(key), space_from_data(child)) for key, child in data["spaces"]])
    if kind == "Tuple":
        return spaces.Tuple([space_from_data(child) for child in data["spaces"]])
    if kind == "Sequence":
        return spaces.Sequence(space_from_data(data["spaces"][0]), stack=bool(data["stack"]))
    if kind == "Graph":
        nodes, *edges = map(space_from_data, data["spaces"])
        return spaces.Graph(nodes, edges[0] if edges else None)
    if kind == "MultiBinary":
        return spaces.MultiBinary(data["n"])
    dtype: Any = np.dtype(data["dtype"])
    if kind == "Discrete":
        # Gymnasium before 1.3 has no dtype argument here.
        return spaces.Discrete(data["n"], start=data["start"], **({} if dtype == np.int64 else {"dtype": dtype}))
    if kind == "MultiDiscrete":
        return spaces.MultiDiscrete(data["nvec"], dtype=dtype, start=data["start"])
    if kind != "Box":
        raise ValueError(f"unknown space {kind!r}")
    shape = tuple(data["shape"])
    low, high = (np.array(data[side], dtype) for side in ("low", "high"))
    low, high = (np.full(shape, side[0]) if len(side) == 1 else side.reshape(shape) for side in (low, high))
    return spaces.Box(low, high, shape, dtype)
