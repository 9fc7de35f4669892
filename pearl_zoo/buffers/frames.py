"""Frame sharing: a replay buffer stores each channel of an image once, and an image as the numbers of its frames."""

from typing import Any

import numpy as np

from pearl_zoo.buffers.storage import Batch
from pearl_zoo.spaces.leaves import Leaf
from pearl_zoo.spaces.observations import ObservationCodec
from pearl_zoo.spaces.structure import is_channels_last, is_large_image
from pearl_zoo.storage.state import from_bytes
from pearl_zoo.utils.memory import require_memory

_BLOCK_BYTES = 2**22


class _FramePool:
    """The frames of one image of the observation, in blocks. A block is freed when no row refers to it any more.

    A frame that the slot's last image had too is not stored again. So stacked frames are kept once, whoever has
    stacked them, and however the first steps of an episode are padded.
    """

    def __init__(self, leaf: Leaf, buffer_size: int) -> None:
        self._image_shape, self._axis = leaf.shape, 2 if is_channels_last(leaf.space) else 0
        self._shape, self._buffer_size = leaf.shape[:2] if self._axis else leaf.shape[1:], buffer_size
        self.depth, self._per_block = leaf.shape[self._axis], max(1, _BLOCK_BYTES // int(np.prod(self._shape)))
        self.clear()

    def clear(self) -> None:
        self._count = 0
        self._blocks: dict[int, np.ndarray] = {}
        self._last_use: dict[int, int] = {}  # for each block, the buffer's count at the last row that refers to it
        self.known: dict[int, dict[bytes, int]] = {}  # for each slot, the frames of its last image and their numbers

    def encode(self, image: np.ndarray, slot: int, count: int) -> list[int]:
        """Return the frame numbers of a slot's next image, which belongs to the buffer's transition number `count`."""
        earlier, known, numbers = self.known.get(slot, {}), dict[bytes, int](), []
        for frame in np.ascontiguousarray(np.moveaxis(image, self._axis, 0)):
            key = frame.tobytes()
            number = known.get(key, earlier.get(key))
            if number is None or number // self._per_block not in self._blocks:
                number = self._append(frame, count)
            known[key], self._last_use[number // self._per_block] = number, count
            numbers.append(number)
        self.known[slot] = known
        return numbers

    def decode(self, numbers: np.ndarray) -> np.ndarray:
        images = np.empty((len(numbers), *self._image_shape), np.uint8)
        for image, own in zip(np.moveaxis(images, self._axis + 1, 1), numbers.tolist(), strict=True):
            for channel, number in enumerate(own):
                image[channel] = self._frame(number)
        return images

    def check(self, numbers: np.ndarray) -> None:
        if not np.isin(numbers // self._per_block, list(self._blocks)).all():
            raise ValueError("its replay buffer refers to frames that do not exist")

    def _frame(self, number: int) -> np.ndarray:
        return self._blocks[number // self._per_block][number % self._per_block]

    def _append(self, frame: np.ndarray, count: int) -> int:
        block, place = divmod(self._count, self._per_block)
        if block not in self._blocks:
            for unused in [old for old, use in self._last_use.items() if use < count - self._buffer_size]:
                del self._blocks[unused], self._last_use[unused]
            require_memory(_BLOCK_BYTES, "Keeping more frames in the replay buffer", "Lower buffer_size.")
            self._blocks[block] = np.zeros((self._per_block, *self._shape), np.uint8)
        self._blocks[block][place] = frame
        self._count += 1
        return self._count - 1

    def state_dict(self) -> dict[str, Any]:
        size = self._per_block
        blocks = [[at, self._last_use[at], block[: self._count - at * size]] for at, block in self._blocks.items()]
        known = [[slot, list(known.values())] for slot, known in self.known.items()]
        return {"blocks": blocks, "count": self._count, "known": known}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._count, size = int(state["count"]), self._per_block
        for at, last_use, block in state["blocks"]:
            if block.shape != (min(size, self._count - at * size), *self._shape):
                raise ValueError("its replay buffer holds observations of a different shape")
            self._blocks[at] = np.pad(block, ((0, size - len(block)), (0, 0), (0, 0))) if len(block) < size else block
            self._last_use[at] = int(last_use)
        for slot, numbers in state["known"]:
            self.known[slot] = {self._frame(n).tobytes(): n for n in numbers if n // size in self._blocks}


def has_large_images(codec: ObservationCodec) -> bool:
    return any(is_large_image(leaf.space) for leaf in codec.leaves)


class SharedFrames:
    """Converts packed observations to records of `dtype`, in which frame numbers replace each large image.

    `new_fraction` of the frames are expected to be new, which matters only for the estimate `nbytes`.
    """

    def __init__(self, codec: ObservationCodec, buffer_size: int, new_fraction: float) -> None:
        # By name, because equal Dict spaces may order their keys differently.
        self._codec, self._leaves = codec, dict(sorted((leaf.name, leaf) for leaf in codec.leaves))
        images = [leaf for leaf in codec.leaves if is_large_image(leaf.space)]
        self._pools = {leaf.name: _FramePool(leaf, buffer_size) for leaf in images}
        fields = {name: np.dtype((leaf.space.dtype, leaf.shape)) for name, leaf in self._leaves.items()}
        fields |= {name: np.dtype((np.int64, (pool.depth,))) for name, pool in self._pools.items()}
        self.dtype = np.dtype(list(fields.items()))
        self.nbytes = int(buffer_size * new_fraction * sum(np.prod(leaf.shape, dtype=float) for leaf in images))

    def clear(self) -> None:
        for pool in self._pools.values():
            pool.clear()

    def encode(
        self, observations: np.ndarray, next_observations: np.ndarray, slots: list[int], count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the records of both observations of the transitions that a buffer takes after its first `count`."""
        records, next_records = np.empty((2, len(slots)), self.dtype)
        for name, leaf in self._leaves.items():
            before, after = leaf.of_packed(observations), leaf.of_packed(next_observations)
            if (pool := self._pools.get(name)) is None:
                records[name], next_records[name] = before, after
                continue
            for at, slot in enumerate(slots):
                records[name][at] = pool.encode(before[at], slot, count + at)
                next_records[name][at] = pool.encode(after[at], slot, count + at)
        return records, next_records

    def decode(self, records: np.ndarray) -> np.ndarray:
        parts = {name: pool.decode(records[name]) for name, pool in self._pools.items()}
        if not self._codec.nested:
            return parts.popitem()[1]
        packed = np.empty(len(records), self._codec.dtype)
        for name, leaf in self._leaves.items():
            leaf.of_packed(packed)[...] = parts.get(name, records[name])
        return packed

    def encode_ring(
        self, columns: Batch, tails: np.ndarray, count: int, latest: dict[int, int]
    ) -> tuple[Batch, np.ndarray]:
        """Encode the columns and tails of a `TransitionRing` that stored its images whole, episode by episode."""
        encoded_tails = np.zeros(len(tails), self.dtype)
        if not columns:
            return columns, encoded_tails
        whole, links = from_bytes(columns["observations"], self._codec.dtype), columns["links"].tolist()
        records, size = np.zeros(len(whole), self.dtype), len(whole)
        # An episode in progress keeps its slot, so that its next step is numbered like its tail, and links to it.
        slots = {at % size: slot for slot, at in latest.items() if at >= count - size}
        for row in (at % size for at in reversed(range(count - size, count))):
            slots[row] = slots.get(row, slots.get(links[row], ~row))
        for at in range(count - size, count):
            row, link = at % size, links[at % size]
            following = whole[link, None] if link >= 0 else tails[~link, None]
            records[row, None], encoded = self.encode(whole[row, None], following, [slots[row]], at)
            if link < 0:
                encoded_tails[~link] = encoded[0]
                if slots[row] < 0:
                    for pool in self._pools.values():
                        del pool.known[slots[row]]
        return {**columns, "observations": records}, encoded_tails

    def check(self, records: np.ndarray) -> None:
        for name, pool in self._pools.items():
            pool.check(records[name])

    def state_dict(self) -> dict[str, Any]:
        return {name: pool.state_dict() for name, pool in self._pools.items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, pool in self._pools.items():
            pool.load_state_dict(state[name])
