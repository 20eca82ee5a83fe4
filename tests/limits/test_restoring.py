"""Limits on restore_table and clone_table."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.data.test_restoring import SNAPSHOT_COLUMN, add_merged_file, restore
from tests.blackbox.support import append, imaginary
from tests.limits.page import tries
from tests.limits.trying import nothing_written


def assert_refused(lake, limit, operation):
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(operation))


def multiply_file(lake, limit, target):
    lake.sql(
        """INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, end_snapshot, path, path_is_relative,
                                           file_format, record_count, file_size_bytes, row_id_start)
           SELECT 100 + n, table_id, begin_snapshot, end_snapshot, n || path, true, file_format, 1, 1, 100 + n
           FROM ducklake_data_file, generate_series(1, %s) n""",
        [limit.value],
    )
    lake.sql("UPDATE ducklake_snapshot SET next_file_id = %s WHERE snapshot_id >= %s", [2 * limit.value, target])


@tries("files that a restore brings back")
def test_files(lake, limit):
    target = lake.tarn.commit(append("t", imaginary("a"))).ok()["snapshot"]["id"]
    lake.tarn.commit({"op": "truncate_table", "table": "t"}).ok()
    multiply_file(lake, limit, target)
    assert_refused(lake, limit, restore(target))


@tries("files that a clone, a publish or a revert links or copies")
def test_cloned_files(lake, limit):
    multiply_file(lake, limit, lake.tarn.commit(append("t", imaginary("a"))).ok()["snapshot"]["id"])
    assert_refused(lake, limit, {"op": "clone_table", "table": "copy", "from": "t"})


@tries("deleted positions that a restore stores")
def test_positions(lake, limit):
    assert_refused(lake, limit, restore(add_merged_file(lake, "u", [True] * (limit.value + 1)), "u"))


@tries("column chunk or unpacked page that a restore reads")
@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_chunk(lake, limit, compression):
    count = limit.value // 8 + 1
    target = add_merged_file(lake, "u", [True, False])
    snapshots = pa.table({SNAPSHOT_COLUMN: pa.repeat(target, count)})
    sizes = dict.fromkeys(["row_group_size", "max_rows_per_page", "data_page_size"], 2 * limit.value)
    path = lake.inbox / "u.parquet"
    pq.write_table(snapshots, path, compression=compression, use_dictionary=False, **sizes)
    lake.sql("UPDATE ducklake_data_file SET record_count = %s", [count])
    assert_refused(lake, limit, restore(target, "u"))
