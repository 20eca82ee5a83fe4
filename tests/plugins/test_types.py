"""Every type, at every depth, goes through an engine value for value."""

from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from tarn import Client

from tests.blackbox.support import assert_bounds_hold, ordered
from tests.blackbox.values import NESTINGS, VALUES, as_text, select_values


@pytest.mark.parametrize("kind", VALUES)
def test_rows_copied_through_the_engine_equal_duckdbs(engine, lake, sql, table, kind):
    lake.duck(f"""
        CREATE TEMP TABLE {table}_rows AS SELECT {NESTINGS} FROM {select_values(kind, engine.lacks)};
        INSERT INTO {table}_rows VALUES (NULL, NULL, NULL, NULL), (NULL, [], {{'a b': NULL, 'l': []}}, MAP {{}});
        CREATE TABLE {table}_source AS FROM {table}_rows, range(4) LIMIT 0;
        ALTER TABLE {table}_source DROP range;
        INSERT INTO {table}_source SELECT * EXCLUDE (range) FROM {table}_rows, range(4);
        INSERT INTO {table}_source FROM {table}_rows;
        CREATE TABLE {table} AS FROM {table}_rows LIMIT 0""")
    source = lake.scan(f"{table}_source")
    assert source["files"] and source["inlined"]["rows"]

    sql(f"INSERT INTO {table} SELECT * FROM {table}_source")
    assert as_text(lake, table) == ordered(as_text(lake, f"{table}_rows") * 5)
    with Client(lake.tarn.url) as client:
        written, original = client.scan(table).to_arrow(), client.scan(f"{table}_source").to_arrow()
        client.overwrite(f"{table}_source", written, inline=False)
    assert (written.schema, len(written)) == (original.schema, len(original))
    if kind != "JSON":
        assert_bounds_hold(lake, table)

    # Now from the Python client's file, and from the engine's own.
    sql(f"INSERT INTO {table} SELECT * FROM {table}_source UNION ALL SELECT * FROM {table}")
    assert as_text(lake, table) == ordered(as_text(lake, f"{table}_rows") * 15)


@pytest.mark.parametrize("kind", sorted(VALUES.keys() - {"INTERVAL", "TIMETZ", "JSON"}))
def test_buckets_are_duckdbs(engine, lake, sql, table, kind):
    lake.duck(f"""
        CREATE TABLE {table}_source AS FROM {select_values(kind, engine.lacks)};
        CREATE TABLE {table} (x {kind}); ALTER TABLE {table} SET PARTITIONED BY (bucket(1000003, x))""")
    sql(f"INSERT INTO {table} SELECT * FROM {table}_source")
    expected = lake.duck(
        f"SELECT ((murmur3_32(x) & 2147483647) % 1000003)::VARCHAR FROM {select_values(kind, engine.lacks)}"
    )
    assert {tuple(file["partition_values"]) for file in lake.scan(table)["files"]} == set(expected)


def partitions(lake, table):
    files = lake.scan(table)["files"]
    return ordered((file["partition_values"], file["path"].split(f"/{table}/")[1].rpartition("/")[0]) for file in files)


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("FLOAT", "0.1, 1e10, 1e16, 1e-5, 0.0001, 3.4028235e38, 1e-45, 'nan', '-inf'"),
        ("DOUBLE", "0.1, 100, -1e15, 1e16, 2e23, 1.5e-5, 5e-324, 123456789.125, 'inf'"),
        ("DECIMAL(4,4)", "0.5, -0.25"),
        ("BLOB", "'ab\\x00', '\\x5C\\x22\\x27~\\x7F'"),
    ],
    ids=["float", "double", "decimal", "blob"],
)
def test_a_folder_has_duckdbs_text_of_its_value(lake, sql, table, kind, values):
    for name in (table, f"{table}_duck"):
        lake.duck(f"CREATE TABLE {name} (x {kind}, y INT); ALTER TABLE {name} SET PARTITIONED BY (x)")
    rows = ", ".join(f"({value}::{kind})" for value in values.split(", "))
    lake.duck(f"INSERT INTO {table}_duck SELECT x, range FROM (VALUES {rows}) t(x), range(11)")
    sql(f"INSERT INTO {table} SELECT * FROM {table}_duck")
    assert partitions(lake, table) == partitions(lake, f"{table}_duck")


def test_calendar_partitions_and_their_folders_are_duckdbs(lake, sql, table):
    keys = "year(d), month(d), year(ts), day(ts), hour(ts), s"
    for name in (table, f"{table}_duck"):
        lake.duck(
            f"CREATE TABLE {name} (d DATE, ts TIMESTAMPTZ, s TEXT); ALTER TABLE {name} SET PARTITIONED BY ({keys})"
        )
    lake.duck(f"""
        INSERT INTO {table}_duck
        SELECT DATE '1969-12-31' + (i * 200)::INT, TIMESTAMPTZ '1969-12-31 23:30:00+00' + INTERVAL (i * 7) HOUR,
               ['a/b', '100%', '', NULL, 'é +#?:*', 'a%20b'][i % 6 + 1]
        FROM range(12) t(i)""")
    sql(f"INSERT INTO {table} SELECT * FROM {table}_duck")

    assert partitions(lake, table) == partitions(lake, f"{table}_duck")
    assert as_text(lake, table) == as_text(lake, f"{table}_duck")
    assert sql(f"SELECT s, count(*) FROM {table} WHERE s = 'a%20b' GROUP BY s") == [("a%20b", 2)]


def test_files_carry_the_field_ids_of_the_catalog(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} (gone INT, x INT, y INT); ALTER TABLE {table} DROP gone")
    sql(f"INSERT INTO {table} VALUES (1, 2)")
    [file] = lake.scan(table, stats=["x"])["files"]
    assert [field.metadata[b"PARQUET:field_id"] for field in pq.read_schema(file["path"])] == [b"2", b"3"]
    assert file["footer_size"] == pq.read_metadata(file["path"]).serialized_size
    assert file["stats"]["x"] == {"min": 1, "max": 1, "null_count": 0, "value_count": 1}


def test_duckdb_finds_nan_in_the_engines_file(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} (x DOUBLE)")
    lake.duck(f"CREATE TABLE {table}_source AS SELECT unnest([1, 'nan'::DOUBLE, 2]) AS x")
    sql(f"INSERT INTO {table} SELECT * FROM {table}_source")
    for condition in ("x > 5", "x = 'nan'", "x = 1"):
        assert lake.duck(f"SELECT count(*) FROM {table} WHERE {condition}") == [(1,)]


def test_an_integer_of_39_digits_is_an_error_and_not_null(lake, sql, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT 1 AS id, {10**38}::HUGEINT AS h UNION ALL SELECT 2, 5")
    sql.refuses(f"SELECT h FROM {table}", "does not fit column h, of type int128")
    lake.duck(f"DELETE FROM {table} WHERE id = 1")
    assert sql.rows(table) == [(2, Decimal(5))]


@pytest.mark.parametrize(
    ("kind", "value", "problem"),
    [
        ("UTINYINT", "256", "out of range"),
        ("UBIGINT", "-1", "out of range"),
        ("INTERVAL", "'-1 day'", "no negative part"),
        ("INTERVAL", "'soon'", "write it like"),
    ],
)
def test_a_value_that_the_column_cannot_hold_is_refused(lake, sql, table, kind, value, problem):
    lake.duck(f"CREATE TABLE {table} (x {kind})")
    with lake.unchanged():
        sql.refuses(f"INSERT INTO {table} VALUES ({value})", f"column x.*{problem}")
