"""The files that a large body becomes."""

import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.support import assert_bounds_hold, await_blocked_writer, concurrent_commit, create, singles
from tests.daily.rows.support import MEBIBYTE, arrow, files_of, large, post


def set_option(table, name, value):
    return {"op": "set_option", "table": table, "name": name, "value": value}


def column_of(path, name):
    return pq.ParquetFile(path).read([name])[name].to_pylist()


def test_each_partition_gets_one_sorted_file_with_statistics(lake, table):
    columns = {"region": "varchar", "at": "timestamp", "n": "int64"}
    sort_by = [{"expression": "n", "direction": "desc", "null_order": "nulls_first"}]
    lake.tarn.commit(
        create(table, columns, partition_by=["region", "year(at)"], sort_by=sort_by),
        set_option(table, "parquet_compression", "zstd"),
    ).ok()
    regions = ["a/b", "", None]
    rows = [{"region": regions[i % 3], "at": f"{2000 + i % 50}-06-01", "n": i * 7 % 100 or None} for i in range(3000)]
    rows.append({"region": "a/b", "at": "infinity", "n": 1})
    post(lake.tarn, table, rows).ok()
    assert len(files_of(lake, table)) == 151
    for path in files_of(lake, table):
        numbers = column_of(path, "n")
        assert numbers == sorted(numbers, key=lambda n: -1000 if n is None else -n)
        assert pq.read_metadata(path).row_group(0).column(0).compression == "ZSTD"
    [file] = lake.scan(table, "region = 'a/b' AND at = '2003-06-01'")["files"]
    assert "/region=a%2Fb/year=2003/" in file["path"]
    assert lake.duck(f'SELECT count(*) FROM {table} WHERE region IS NULL AND year("at") = 2001') == [(20,)]
    assert lake.sql(
        """SELECT count(*), count(null_count), count(min_value) FROM ducklake_file_column_stats
           WHERE table_id = %s AND column_id = 2""",
        [lake.table_id(table)],
    ) == [(151, 151, 151)]


def test_duckdb_sorts_by_an_expression(lake, table):
    lake.duck(f"CREATE TABLE {table} (x BIGINT); ALTER TABLE {table} SET SORTED BY (x % 10, x)")
    post(lake.tarn, table, [{"x": x} for x in range(2000, 0, -1)]).ok()
    [path] = files_of(lake, table)
    assert column_of(path, "x") == sorted(range(1, 2001), key=lambda x: (x % 10, x))


def test_files_end_at_the_target_size(lake, table):
    options = [set_option(table, "target_file_size", 1), set_option(table, "parquet_row_group_size", 2048)]
    lake.tarn.commit(create(table), *options).ok()
    post(lake.tarn, table, [{"x": x} for x in range(5000)]).ok()
    assert [len(column_of(path, "x")) for path in files_of(lake, table)] == [2048, 2048, 904]
    assert_bounds_hold(lake, table)
    post(lake.tarn, table, [{"x": x} for x in range(2048 * 70)] + [{"x": "bad"}]).error(400, "schema_mismatch")
    assert len(files_of(lake, table)) == 3


def test_rows_that_memory_does_not_hold_still_give_one_file_for_each_partition(lake, table):
    lake.tarn.commit(
        create(table, {"p": "int64", "n": "int64", "s": "varchar"}, partition_by=["p"], sort_by=["n"])
    ).ok()
    count = 12000
    texts = pa.DictionaryArray.from_arrays([i % 2 for i in range(count)], ["a" * 10000, "b" * 10000])
    rows = pa.table({"p": [i % 3 for i in range(count)], "n": range(count, 0, -1), "s": texts})
    post(lake.tarn, table, arrow(rows)).ok()
    assert [column_of(path, "n") for path in files_of(lake, table)] == [
        list(range(3 - p, count + 1, 3)) for p in range(3)
    ]
    assert lake.duck(f"SELECT count(*) FROM {table} WHERE s = repeat(if(n % 2 = 0, 'a', 'b'), 10000)") == [(count,)]


@pytest.mark.parametrize("is_dropped", [False, True])
def test_files_are_written_again_or_removed_if_the_table_changes_before_their_commit(lake, table, is_dropped):
    lake.tarn.commit(create(table, {"x": "int64", "y": "int64"})).ok()
    replies = []
    sender = threading.Thread(target=lambda: replies.append(post(lake.tarn, table, large([{"x": 1}]))))
    table_id, following = lake.table_id(table), lake.head() + 1
    with concurrent_commit(lake) as other:
        sender.start()
        await_blocked_writer(lake)
        assert len(files_of(lake, table)) == 1
        kind, change = ("table", "dropped_table") if is_dropped else ("column", "altered_table")
        other.execute(f"UPDATE ducklake_{kind} SET end_snapshot = %s WHERE table_id = %s", [following, table_id])
        other.execute(
            f"UPDATE ducklake_snapshot SET schema_version = schema_version + 1 WHERE snapshot_id = {following}"
        )
        other.execute(
            f"UPDATE ducklake_snapshot_changes SET changes_made = '{change}:{table_id}' WHERE snapshot_id = {following}"
        )
        if not is_dropped:
            other.execute(
                """INSERT INTO ducklake_column (column_id, begin_snapshot, table_id, column_order, column_name,
                                                column_type, nulls_allowed)
                   VALUES (2, %s, %s, 2, 'x', 'int64', true)""",
                [following, table_id],
            )
    sender.join()
    assert (replies[0].status, len(files_of(lake, table))) == ((404, 0) if is_dropped else (200, 1))
    if not is_dropped:
        assert lake.read(table) == singles([1])


def test_past_the_limit_on_partitions_no_file_is_written(lake, table):
    lake.tarn.commit(create(table, partition_by=["x"])).ok()
    assert "50000" in post(lake.tarn, table, arrow(pa.table({"x": range(50001)}))).error(413, "too_large")["message"]
    assert not files_of(lake, table)


def test_only_so_many_rows_are_inlined_beside_the_files(lake, table):
    lake.tarn.commit(create(table, {"i": "interval", "s": "varchar"})).ok()
    texts = pa.DictionaryArray.from_arrays([0] * 65, ["a" * MEBIBYTE])
    body = arrow(pa.table({"i": pa.array([1] * 65, pa.duration("us")), "s": texts}))
    assert "interval" in post(lake.tarn, table, body).error(413, "too_large")["message"]
