"""What the Python client writes, DuckDB reads value for value: every type, at every depth, in files and inlined."""

import shutil
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tarn import Client, errors

from tests.blackbox.support import assert_bounds_hold, import_files, ordered, singles
from tests.blackbox.values import NESTINGS, VALUES, as_text, select_values


@pytest.fixture
def client(shared_lake):
    with Client(shared_lake.tarn.url) as connected:
        yield connected


@pytest.mark.parametrize("kind", VALUES)
def test_rows_copied_through_the_client_equal_duckdbs(shared_lake, client, table, kind):
    duck = shared_lake.duck
    duck(f"CREATE TEMP TABLE {table}_rows AS SELECT {NESTINGS} FROM {select_values(kind)}")
    duck(f"INSERT INTO {table}_rows VALUES (NULL, NULL, NULL, NULL), (NULL, [], {{'a b': NULL, 'l': []}}, MAP {{}})")
    duck(f"CREATE TABLE {table} AS FROM {table}_rows")
    rows = client.scan(table).to_arrow()
    for inline in (None, False):
        client.overwrite(table, rows, inline=inline)
        # DuckDB cannot read NULL in an inlined list of JSON, so those rows go to a file.
        assert len(shared_lake.planned(table)) == (inline is False or kind == "JSON")
        assert as_text(shared_lake, table) == as_text(shared_lake, f"{table}_rows")
    if kind != "JSON":
        assert_bounds_hold(shared_lake, table)
    client.overwrite(table, client.scan(table))
    assert as_text(shared_lake, table) == as_text(shared_lake, f"{table}_rows")


@pytest.mark.parametrize("kind", sorted(VALUES.keys() - {"INTERVAL", "TIMETZ", "JSON"}))
def test_buckets_are_duckdbs(shared_lake, client, table, kind):
    shared_lake.duck(f"CREATE TABLE {table} AS FROM {select_values(kind)}")
    shared_lake.duck(f"ALTER TABLE {table} SET PARTITIONED BY (bucket(1000003, x))")
    client.overwrite(table, client.scan(table), inline=False)
    expected = shared_lake.duck(f"SELECT ((murmur3_32(x) & 2147483647) % 1000003)::VARCHAR FROM {select_values(kind)}")
    assert ordered(tuple(file["partition_values"]) for file in shared_lake.scan(table)["files"]) == ordered(expected)


def test_files_keep_every_digit_of_wide_integers_and_nanosecond_times(shared_lake, client, table):
    client.create_table(table, {"h": "int128", "t": "time_ns"})
    client.append(table, [{"h": 10**38 - 1, "t": "01:02:03.000000004"}], inline=False)
    client.overwrite(table, client.scan(table), inline=False)
    assert as_text(shared_lake, table) == [("9" * 38, "01:02:03.000000004")]


def test_times_with_and_without_a_zone_share_a_file(shared_lake, client, table):
    client.create_table(table, {"t": "time", "z": "timetz"})
    for _ in range(2):
        client.append(table, {"t": ["01:02:03", "24:00:00"], "z": ["12:00:00+02", None]}, inline=False)
    expected = [("01:02:03", "10:00:00+00")] * 2 + [("24:00:00", None)] * 2
    in_tokyo = shared_lake.attach()
    in_tokyo("SET TimeZone = 'Asia/Tokyo'")
    assert in_tokyo(f"SELECT t::VARCHAR, z::VARCHAR FROM {table} ORDER BY t") == expected
    for condition in ("t = '01:02:03'", "t > '23:00'", "z = '10:00:00+00'"):
        assert in_tokyo(f"SELECT count(*) FROM {table} WHERE {condition}") == [(2,)]
        assert len(client.scan(table, condition).to_arrow()) == 2
    shared_lake.job("compact", table)
    assert len(shared_lake.planned(table)) == 1
    assert as_text(shared_lake, table) == expected


def test_a_file_with_both_kinds_of_time_can_be_imported(shared_lake, client, table):
    for name in (table, f"{table}_copy"):
        client.create_table(name, {"t": "time", "z": "timetz"})
    client.append(table, {"t": ["01:02:03"], "z": ["12:00:00+02"]}, inline=False)
    path = shared_lake.scan(table)["files"][0]["path"]
    copy = shutil.copy(path, Path(path).parents[2] / f"{table}.parquet")
    shared_lake.tarn.commit(import_files(f"{table}_copy", str(copy))).ok()
    assert as_text(shared_lake, f"{table}_copy") == [("01:02:03", "10:00:00+00")]


def test_duckdb_finds_nan_in_a_file(shared_lake, client, table):
    client.create_table(table, {"x": "float64", "s": pa.struct([("y", pa.float32())])})
    client.append(table, [{"x": value, "s": {"y": value}} for value in (1.0, float("nan"))], inline=False)
    for condition in ("x > 5", "s.y > 5", "x = 'nan'"):
        assert shared_lake.duck(f"SELECT count(*) FROM {table} WHERE {condition}") == [(1,)]


def test_files_carry_field_ids_and_exact_bounds(shared_lake, client, table):
    shared_lake.duck(f"CREATE TABLE {table} (gone INT, x INT, s STRUCT(l INT[]), m MAP(TEXT, INT))")
    shared_lake.duck(f"ALTER TABLE {table} DROP gone; ALTER TABLE {table} ADD COLUMN s.late INT")
    client.append(table, [{"x": 7, "s": {"l": [1]}, "m": {"a": 1}}, {"x": -3}, {"x": None}], inline=False)
    (file,) = shared_lake.scan(table, stats=["x"])["files"]
    assert file["path"].startswith(f"{shared_lake.data_path}main/{table}/")
    assert file["footer_size"] == pq.read_metadata(file["path"]).serialized_size
    assert file["stats"]["x"] == {"min": -3, "max": 7, "null_count": 1, "value_count": 2}
    ids = shared_lake.duck(f"SELECT name, field_id FROM parquet_schema('{file['path']}') WHERE field_id IS NOT NULL")
    assert dict(ids) == {"x": 2, "s": 3, "l": 4, "element": 5, "late": 9, "m": 6, "key": 7, "value": 8}
    query = "SELECT min_value, max_value FROM ducklake_table_column_stats WHERE table_id = %s AND column_id = 2"
    assert shared_lake.sql(query, [shared_lake.table_id(table)]) == [("-3", "7")]


COLUMNS = {"NAME": ["a", None], "id": [1, 2], "tags": [["x"], []]}
SOURCES = {
    "table": lambda: pa.table(COLUMNS),
    "batch": lambda: pa.record_batch(COLUMNS),
    "reader": lambda: pa.table(COLUMNS).to_reader(1),
    "batches": lambda: iter(pa.table(COLUMNS).to_batches(1)),
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[7, 3]).astype({"NAME": "category"}),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars categories": lambda: pl.DataFrame(COLUMNS).cast({"NAME": pl.Categorical}),
    "columns": lambda: COLUMNS,
    "dicts": lambda: [{"NAME": "a", "id": 1, "tags": ["x"]}, {"id": "2", "tags": []}],
}


@pytest.mark.parametrize("inline", [None, False])
@pytest.mark.parametrize("source", SOURCES)
def test_anything_arrow_like_is_matched_by_name_and_completed(shared_lake, client, table, source, inline):
    shared_lake.duck(f"CREATE TABLE {table} (id INT NOT NULL, name TEXT, tags TEXT[], n INT DEFAULT 5)")
    assert client.append(table, SOURCES[source](), inline=inline).rows == 2
    assert shared_lake.duck.rows(table) == [(1, "a", ["x"], 5), (2, None, [], 5)]


@pytest.mark.parametrize(
    ("kind", "given", "stored"),
    [
        ("decimal(8,2)", [0.1, 3, "2.50", Decimal("1.5")], [Decimal(x) for x in ("0.10", "3.00", "2.50", "1.50")]),
        ("uint64", [2**64 - 1, 2.0], [2**64 - 1, 2]),
        ("date", ["2024-1-2", datetime(2024, 1, 3)], [date(2024, 1, 2), date(2024, 1, 3)]),
        ("timestamp", [datetime(2024, 1, 1, tzinfo=UTC), "2024-01-01T00:00Z"], [datetime(2024, 1, 1)] * 2),
        ("interval", [timedelta(days=1, seconds=2)], [timedelta(days=1, seconds=2)]),
        ("uuid", [UUID(int=5), str(UUID(int=6))], [UUID(int=5), UUID(int=6)]),
        ("json", [{"a": 1}], ['{"a": 1}']),
    ],
)
def test_python_values_are_cast_where_nothing_is_lost(shared_lake, client, table, kind, given, stored):
    client.create_table(table, {"x": kind})
    client.append(table, {"x": given}, inline=False)
    assert shared_lake.duck.rows(table) == singles(stored)


@pytest.mark.parametrize(
    ("kind", "value"), [("int8", 128), ("int128", 2**127 - 1), ("interval", timedelta(microseconds=1))]
)
def test_a_refused_value_leaves_no_file(shared_lake, client, table, kind, value):
    client.create_table(table, {"x": kind})
    with pytest.raises(errors.SchemaMismatchError, match="'x'"):
        client.append(table, [{"x": value}], inline=False)
    assert not list(shared_lake.folder.glob(f"data/main/{table}/*"))


def test_columns_that_do_not_fit_the_table_are_refused(shared_lake, client, table):
    shared_lake.duck(f"CREATE TABLE {table} (id INT NOT NULL, r DOUBLE DEFAULT random())")
    for row, error, words in [
        ({"id": 1, "r": 1, "extra": 1}, errors.ColumnNotFoundError, "extra"),
        ({"id": 1, "ID": 2, "r": 1}, errors.SchemaMismatchError, "twice"),
        ({"r": 1}, errors.SchemaMismatchError, "NOT NULL"),
        ({"id": 1}, errors.UnsupportedError, "random"),
    ]:
        with pytest.raises(error, match=words):
            client.append(table, [row], inline=False)
