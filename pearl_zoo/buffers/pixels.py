"""Buffers for pictures, which keep them as bytes."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from pearl_zoo.buffers.replay import ReplayBuffer
from pearl_zoo.spaces.actions import ActionCodec
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.structure import is_channels_last
from pearl_zoo.utils.capabilities import unless_overridden
from pearl_zoo.utils.memory import require_memory

_BLOCK_BYTES = 2**22
Known = dict[bytes, int]  # the planes of an observation, and their numbers


class _Planes:
    """Numbered planes in blocks. A block goes when the last row that names one of its planes has gone."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self.per_block = shape, max(1, _BLOCK_BYTES // int(np.prod(shape)))
        self.count = 0
        self.blocks: dict[int, np.ndarray] = {}
        self.last_use: dict[int, int] = {}

    takes_chunks = unless_overridden("add")  # whether one call may add many steps of each slot

    def add(self, plane: np.ndarray) -> int:
        block, place = divmod(self.count, self.per_block)
        if block not in self.blocks:
            require_memory(_BLOCK_BYTES, "Keeping more frames in the replay buffer", "Lower buffer_size.")
            self.blocks[block] = np.zeros((self.per_block, *self.shape), np.uint8)
        self.blocks[block][place] = plane
        self.count += 1
        return self.count - 1

    def __getitem__(self, number: int) -> np.ndarray:
        return self.blocks[number // self.per_block][number % self.per_block]

    def drop_unused_since(self, row_count: int) -> None:
        for block in [block for block, use in self.last_use.items() if use < row_count]:
            del self.blocks[block], self.last_use[block]


class FrameReplayBuffer(ReplayBuffer):
    """Keeps each channel of a picture as a plane of its own, and an observation as the numbers of its planes.

    A plane that the slot's last observation had too is not stored again. So stacked frames are kept once, whoever has
    stacked them, and however the first steps of an episode are padded. `new_share` of the planes should be new.
    """

    def __init__(
        self, buffer_size: int, observations: ObservationCodec, actions: ActionCodec, new_share: float = 1
    ) -> None:
        self._axis = 3 if is_channels_last(observations.space) else 1
        self._shape, depth = observations.shape, observations.shape[self._axis - 1]
        super().__init__(buffer_size, ObservationCodec(spaces.Box(0, 2**62, (depth,), np.int64)), actions)
        self._planes = _Planes(self._shape[:2] if self._axis == 3 else self._shape[1:])
        self._known: dict[int, Known] = {}
        self._expected_bytes = int(buffer_size * observations.size * new_share)

    @property
    def nbytes(self) -> int:
        return super().nbytes + self._expected_bytes

    def clear(self) -> None:
        super().clear()
        self._planes, self._known = _Planes(self._planes.shape), {}

    def column(self, name: str) -> np.ndarray:
        """`observations` is a copy of the rows that are filled."""
        own = super().column(name)
        return self._pictures(own[: len(self)]) if name == "observations" else own

    takes_chunks = unless_overridden("add")  # whether one call may add many steps of each slot

    def add(self, transitions: Any = None, *args: Any, **keywords: Any) -> None:
        if args or keywords:  # SB3's arguments
            return self.view().add(*([] if transitions is None else [transitions]), *args, **keywords)
        planes, before, after, blocks = self._planes, [], [], len(self._planes.blocks)
        for at, slot in enumerate(transitions.slots.tolist()):
            numbers, known = self._numbered(transitions.observations[at], self._known.get(slot, {}), self.count + at)
            following, self._known[slot] = self._numbered(transitions.next_observations[at], known, self.count + at)
            before.append(numbers)
            after.append(following)
        super().add(replace(transitions, observations=np.array(before), next_observations=np.array(after)))
        if len(planes.blocks) > blocks:
            planes.drop_unused_since(self.count - self.buffer_size)
        return None

    def _numbered(self, picture: np.ndarray, earlier: Known, row_count: int) -> tuple[list[int], Known]:
        planes, numbers, known = self._planes, [], Known()
        for plane in np.ascontiguousarray(np.moveaxis(picture, self._axis - 1, 0)):
            key = plane.tobytes()
            number = known.get(key, earlier.get(key))
            if number is None or number // planes.per_block not in planes.blocks:
                number = planes.add(plane)
            known[key], planes.last_use[number // planes.per_block] = number, row_count
            numbers.append(number)
        return numbers, known

    def _observation_pairs(self, rows: np.ndarray, ends: np.ndarray) -> tuple[Any, Any]:
        before, after = super()._observation_pairs(rows, ends)
        return self._pictures(before), self._pictures(after)

    def _pictures(self, numbers: np.ndarray) -> np.ndarray:
        pictures = np.empty((len(numbers), *self._shape), np.uint8)
        for picture, own in zip(np.moveaxis(pictures, self._axis, 1), numbers.tolist(), strict=True):
            for channel, number in enumerate(own):
                picture[channel] = self._planes[number]
        return pictures

    def state_dict(self) -> dict[str, Any]:
        planes, size = self._planes, self._planes.per_block
        blocks = [[at, planes.last_use[at], block[: planes.count - at * size]] for at, block in planes.blocks.items()]
        known = [[slot, list(known.values())] for slot, known in self._known.items()]
        return {**super().state_dict(), "blocks": blocks, "planes": planes.count, "known": known}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.clear()
        if "blocks" not in state:
            return super().load_state_dict(self._from_plain(state))
        planes = self._planes
        planes.count = int(state["planes"])
        for at, last_use, block in state["blocks"]:
            if block.shape != (min(planes.per_block, planes.count - at * planes.per_block), *planes.shape):
                raise ValueError("its replay buffer holds observations of another shape")
            missing = planes.per_block - len(block)
            planes.blocks[at] = np.pad(block, ((0, missing), (0, 0), (0, 0))) if missing else block
            planes.last_use[at] = int(last_use)
        super().load_state_dict(state)
        if len(self):
            rows = np.arange(len(self))
            named = np.concatenate(ReplayBuffer._observation_pairs(self, rows, rows)) // planes.per_block
            if not np.isin(named, list(planes.blocks)).all():
                raise ValueError("its replay buffer names frames that it lacks")
        for slot, numbers in state["known"]:
            self._known[slot] = {planes[n].tobytes(): n for n in numbers if n // planes.per_block in planes.blocks}
        return None

    def _from_plain(self, state: dict[str, Any]) -> dict[str, Any]:
        """Number the pictures of a buffer that has stored them whole."""
        columns, count, depth = state["columns"], int(state["count"]), self._tails.shape[1]
        if state["tails"].shape[1:] != self._shape:
            raise ValueError("its replay buffer holds observations of another shape")
        tails, size = np.zeros((len(state["tails"]), depth), np.int64), len(columns["rewards"]) if columns else 0
        numbers, waiting = np.zeros((size, depth), np.int64), dict[int, Known]()
        for row_count in range(count - size, count):
            row = row_count % size
            numbers[row], known = self._numbered(columns["observations"][row], waiting.pop(row, {}), row_count)
            if (link := int(columns["links"][row])) >= 0:
                waiting[link] = known
            else:
                tails[~link] = self._numbered(state["tails"][~link], known, row_count)[0]
        return {**state, "columns": columns and {**columns, "observations": numbers}, "tails": tails}
