"""The files that a load writes: partitions, order, size and options."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.blackbox.support import assert_bounds_hold
from tests.daily.load.support import load, put, refusal

ROWS = """SELECT n::INT n, ['NULL', '', 'a/b=c%', NULL, 'Zoë and more'][n % 5 + 1] s, n % 2 = 0 b,
                 (n / 4 - 1)::DOUBLE f, (n * 1.25 - 3)::DECIMAL(9,2) d, DATE '1969-12-28' + n::INT * 20 AS day,
                 n::UINTEGER u, TIMESTAMP '1969-12-31 20:00:00' + to_hours(n * 700) ts FROM range(12) r(n)"""


def partitions(lake, table):
    """Each file's partition values, with its number of rows."""
    query = """SELECT array_agg(partition_value ORDER BY partition_key_index), min(record_count)
               FROM ducklake_file_partition_value JOIN ducklake_data_file USING (data_file_id, table_id)
               WHERE table_id = %s GROUP BY data_file_id"""
    return sorted(lake.sql(query, [lake.table_id(table)]), key=repr)


@pytest.mark.parametrize(
    "keys",
    [
        "s, b, day, d, year(ts), month(ts), day(ts), hour(ts)",
        ", ".join(f"bucket(1000, {column})" for column in ("n", "s", "b", "f", "d", "day", "u", "ts")),
    ],
)
def test_rows_go_to_the_partitions_that_duckdb_chooses(shared_lake, table, keys):
    lake = shared_lake
    for name in (table, f"{table}_duck"):
        lake.duck(f"CREATE TABLE {name} AS {ROWS} LIMIT 0; ALTER TABLE {name} SET PARTITIONED BY ({keys})")
    lake.duck(f"INSERT INTO {table}_duck {ROWS}")
    load(lake, table, lake.copy(f"{table}.parquet", ROWS))
    assert partitions(lake, table) == partitions(lake, f"{table}_duck") != []
    assert lake.duck.rows(table) == lake.duck.rows(f"{table}_duck")


@pytest.mark.parametrize("partitioning", ["RESET PARTITIONED BY", "SET PARTITIONED BY (k)"])
def test_files_follow_the_order_the_size_and_the_options_of_the_table(shared_lake, table, partitioning):
    lake = shared_lake
    lake.duck(f"""CREATE TABLE {table} (k INT, x BIGINT); ALTER TABLE {table} {partitioning};
                  ALTER TABLE {table} SET SORTED BY (x DESC)""")
    options = {"target_file_size": "50000", "parquet_row_group_size": "4096", "parquet_compression": "zstd"}
    lake.tarn.commit(
        *({"op": "set_option", "table": table, "name": key, "value": value} for key, value in options.items())
    ).ok()
    query = "SELECT range % 2 k, (hash(range) >> 2)::BIGINT x FROM range(60000)"
    result = load(lake, table, lake.copy(f"{table}.csv", query, "FORMAT csv"))
    paths = list(Path(lake.data_path, "main", table).rglob("*.parquet"))
    assert len(paths) == result["files_written"] > 4
    for path in paths:
        file = pq.ParquetFile(path)
        values = file.read()["x"].to_pylist()
        assert values == sorted(values, reverse=True)
        assert path.stat().st_size < 100_000
        assert file.metadata.row_group(0).column(1).compression == "ZSTD"
        assert path.parent.name.startswith("k=") == partitioning.startswith("SET")
    assert lake.duck(f"SELECT count(*), sum(x) FROM {table}") == lake.duck(f"SELECT count(*), sum(x) FROM ({query})")
    assert_bounds_hold(lake, table)


def test_a_sort_key_that_needs_a_macro_of_the_lake_ends_the_order(shared_lake, table):
    lake = shared_lake
    lake.duck(f"""CREATE MACRO {table}_twice(v) AS 2 * v; CREATE TABLE {table} (x INT, y INT);
                  ALTER TABLE {table} SET SORTED BY (x, {table}_twice(y))""")
    result = load(lake, table, put(lake, f"{table}.csv", "x,y\n2,1\n1,2\n"))
    assert "sorted only by the plain columns" in result["skipped"][0]["reason"]
    assert lake.duck(f"SELECT x FROM {table} ORDER BY rowid") == [(1,), (2,)]


def test_a_damaged_parquet_file_is_named(shared_lake, table):
    whole = Path(shared_lake.copy(f"{table}.parquet", "FROM range(1000)")).read_bytes()
    for damaged in (whole[:-20], whole[:4] + b"\xff" * 100 + whole[104:]):
        path = put(shared_lake, f"{table}.parquet", damaged)
        assert refusal(shared_lake, table, path, create=True, skip_bad_rows=True).startswith(f"{path}: ")
