"""An upsert finds the stored rows that have its keys, and its filter never prunes one of them."""

import itertools
import random

import pyarrow as pa
import pytest
from tarn import errors
from tarn._transactions.upsert_keys import UpsertKeys
from tarn._values.columns import Column

NAN = float("nan")
NUMBER, TEXT = Column(1, "n", "int64", pa.int64()), Column(2, "s", "varchar", pa.string())
REAL = Column(3, "x", "float64", pa.float64())


def arrays(columns, rows):
    return [pa.array([row[index] for row in rows], column.arrow_type) for index, column in enumerate(columns)]


@pytest.mark.parametrize("count", [1, 50, 2000])
def test_keys_of_several_columns_match_as_in_a_dict(count):
    columns = [NUMBER, TEXT]
    stored = list(itertools.product(range(1500), "abc"))
    given = random.Random(count).sample(stored, count)
    stored += [(None, "a"), (0, None)]
    keys = UpsertKeys(columns, arrays(columns, given))
    indexes = {key: index for index, key in enumerate(given)}
    assert keys.find(arrays(columns, stored)).to_pylist() == [indexes.get(row) for row in stored]
    assert keys.cover().bind(columns)(arrays(columns, given), count).true_count == count


@pytest.mark.parametrize("others", [0, 2000])
def test_both_zeros_are_one_key_and_so_is_every_nan(others):
    keys = UpsertKeys([REAL], [pa.array([-0.0, NAN, *range(2, 2 + others)], pa.float64())])
    stored = pa.array([0.0, -NAN, -1.0])
    assert keys.find([stored]).to_pylist() == [0, 1, None]
    assert keys.cover().bind([REAL])([stored], 3).to_pylist() == [True, True, False]


@pytest.mark.parametrize(("values", "words"), [([1.0, None], "NULL"), ([0.0, -0.0], "same key")])
def test_keys_that_do_not_name_one_row_each_are_refused(values, words):
    with pytest.raises(errors.InvalidRequestError, match=words):
        UpsertKeys([REAL], [pa.array(values)])
