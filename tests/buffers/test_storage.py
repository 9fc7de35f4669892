import numpy as np
import pytest

from pearl_zoo.buffers.storage import Storage
from pearl_zoo.errors import UsageError


def storage(capacity=4):
    made = Storage(capacity, "A test's buffer", "Lower its size.")
    made.declare("observations", (2,), np.float32)
    made.declare("rewards", (), np.float32)
    return made


def test_columns_are_written_in_place_and_take_no_memory_until_allocated():
    made = storage()
    assert made.nbytes == 4 * 12
    assert not made.columns
    made.allocate()
    column = made.columns["rewards"]
    made.write(np.array([3, 1]), {"rewards": np.array([7, 5])})
    made.allocate()
    assert made.columns["rewards"] is column
    assert made.first(4)["rewards"].tolist() == [0, 5, 0, 7]


def test_a_late_column_is_allocated_and_the_others_keep_their_rows():
    made = storage()
    made.allocate()
    made.write(slice(2), {"rewards": np.array([1, 2])})
    made.declare("masks", (3,), bool)
    assert made.first(2)["rewards"].tolist() == [1, 2]
    assert made.columns["masks"].shape == (4, 3)


def test_columns_beyond_the_memory_are_refused_with_the_remedy():
    with pytest.raises(UsageError, match=r"A test's buffer needs .* Lower its size"):
        storage(10**14).allocate()
