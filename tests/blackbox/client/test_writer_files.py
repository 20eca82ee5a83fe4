"""How the Python client lays rows out in files: partitions, order, sizes, memory, durability and progress."""

import io
import os
from datetime import date
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tarn import Client, _progress, col
from tarn._writing import rows as row_writer

from tests.blackbox.support import assert_bounds_hold, ordered

AWKWARD = ["a/b", "100%", "%20", "", None, "NULL", "__HIVE_DEFAULT_PARTITION__", "..", "x=1 +#?'\"é", "é" * 300]


@pytest.fixture
def client(shared_lake):
    with Client(shared_lake.tarn.url) as connected:
        yield connected


def partitions(lake, table):
    return ordered((file["partition_values"], file["record_count"]) for file in lake.scan(table)["files"])


def test_awkward_partition_values_survive_and_each_finds_its_file(shared_lake, client, table):
    client.create_table(table, {"a/b": "varchar", "n": "int32"}, partition_by=['"a/b"'])
    client.append(table, {"a/b": AWKWARD * 2, "n": range(20)})
    assert partitions(shared_lake, table) == ordered(([value], 2) for value in AWKWARD)
    for number, value in enumerate(AWKWARD):
        scan = client.scan(table, col("a/b").is_null() if value is None else col("a/b") == value)
        assert scan.to_arrow()["n"].to_pylist() == [number, number + 10]
        folder = Path(scan.plan["files"][0]["path"]).parent
        if value == "é" * 300:
            assert folder == Path(shared_lake.data_path, "main", table)
        else:
            assert folder.parent == Path(shared_lake.data_path, "main", table)
            assert value is None or unquote(folder.name) == f"a/b={value}"
        condition = "IS NULL" if value is None else "= ?"
        query = f'SELECT n FROM {table} WHERE "a/b" {condition} ORDER BY n'
        found = shared_lake.duck.connection.execute(query, [] if value is None else [value]).fetchall()
        assert found == [(number,), (number + 10,)]


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("TIMESTAMPTZ", "year(x), month(x), day(x), hour(x)"),
        ("TIMESTAMP_NS", "year(x), hour(x)"),
        ("DATE", "x, month(x)"),
        ("TIMESTAMP", "x"),
    ],
)
def test_partitions_of_times_are_duckdbs_in_utc(shared_lake, client, table, kind, keys):
    texts = ["2023-01-01 00:30:00+02", "1969-12-31 23:59:59.5", "2024-02-29 12:00:00", "2024-02-29 12:00:01"]
    texts += [] if kind == "TIMESTAMP_NS" else ["0044-03-15 (BC) 01:00:00", "infinity"]
    shared_lake.duck(f"SET TimeZone = 'UTC'; CREATE TABLE {table} (x {kind}, n INT)")
    shared_lake.duck(f"ALTER TABLE {table} SET PARTITIONED BY ({keys})")
    shared_lake.duck(f"INSERT INTO {table} SELECT x::{kind}, 1 FROM unnest({texts} || [NULL]) v(x), range(3)")
    theirs = partitions(shared_lake, table)
    client.overwrite(table, client.scan(table))
    assert partitions(shared_lake, table) == theirs
    assert_bounds_hold(shared_lake, table)


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        ("DATE '2024-01-01' a, DATE '2024-01-02' b, 3 AS \"DAY\"", 'day(a), day(b), "DAY", bucket(4, a), bucket(3, b)'),
        ("0.1::FLOAT a, 1e20 b, 'a\\x00\\x22~'::BLOB c, true d, 0.5::DECIMAL(2,2) e, -1.50 f", "a, b, c, d, e, f"),
        ("INTERVAL '14 months 1 day 1.5 seconds' a, TIMESTAMPTZ '2024-01-01 01:02:03.5Z' b, TIME '01:02' c", "a, b, c"),
    ],
)
def test_duckdb_the_client_and_the_server_give_a_partition_one_folder(shared_lake, client, table, values, keys):
    shared_lake.duck(f"SET TimeZone = 'UTC'; CREATE TABLE {table} AS SELECT {values}, 0 n LIMIT 0")
    shared_lake.duck(f"ALTER TABLE {table} SET PARTITIONED BY ({keys})")
    shared_lake.duck(f"INSERT INTO {table} SELECT {values}, range FROM range(20)")
    rows = client.scan(table).to_arrow()
    client.append(table, rows)
    client.append(table, rows, inline=True)
    shared_lake.job("flush", table)
    folders = [Path(file["path"]).parent for file in shared_lake.scan(table)["files"]]
    assert folders == [folders[0]] * 3


def test_keys_whose_longer_names_are_taken_too_are_numbered_as_in_duckdb_2(shared_lake, client, table):
    client.create_table(table, {"day": "int32", "day_a": "int32", "a": "date"}, partition_by=["day", "day_a", "day(a)"])
    for inline in True, False:
        client.append(table, [{"day": 1, "day_a": 2, "a": date(2024, 1, 3)}], inline=inline)
    shared_lake.job("flush", table)
    folders = [Path(file["path"]).parent for file in shared_lake.scan(table)["files"]]
    assert folders == [Path(shared_lake.data_path, "main", table, "day=1/day_a=2/day_a_2=3")] * 2


def test_an_update_moves_a_row_to_its_new_partition(shared_lake, client, table):
    client.create_table(table, {"day": "date", "ok": "boolean"}, partition_by=["month(day)", "ok"])
    client.append(table, [{"day": date(2024, 1, 1), "ok": True}], inline=False)
    client.update(table, {"day": "2024-02-01"}, inline=False)
    assert partitions(shared_lake, table) == [(["2", "true"], 1)]


@pytest.mark.parametrize("order", ["x DESC NULLS LAST, y ASC NULLS FIRST", "y DESC NULLS FIRST, x ASC NULLS LAST"])
def test_files_are_in_the_order_of_the_sort_keys(shared_lake, client, table, order):
    client.create_table(table, {"x": "float64", "y": "varchar"}, sort_by=order.split(", "))
    client.append(table, [{"x": x, "y": y} for x in (1, None, float("nan"), -1) for y in ("b", None, "B", "a")])
    (file,) = shared_lake.scan(table)["files"]
    written = [tuple(row.values()) for row in pq.read_table(file["path"]).to_pylist()]
    assert repr(written) == repr(shared_lake.duck(f"FROM {table} ORDER BY {order}"))


@pytest.mark.parametrize("layout", [{}, {"sort_by": ["x DESC"]}, {"partition_by": ["p"]}])
def test_a_long_stream_is_written_in_bounded_memory_to_files_of_the_target_size(
    shared_lake, client, table, layout, monkeypatch
):
    monkeypatch.setattr(row_writer, "BUFFER_BYTES", 1 << 20)
    monkeypatch.setattr(row_writer, "OPEN_FILES", 3)
    client.create_table(table, {"x": "int64", "p": "int64"}, **layout)
    shared_lake.duck(f"CALL {shared_lake.duck.name}.set_option('target_file_size', '1MB', table_name => '{table}')")
    batches = (
        pa.record_batch({"x": pa.arange(start, start + 10_000), "p": pa.repeat(start % 7, 10_000)})
        for start in range(0, 1_000_000, 10_000)
    )
    before, held = pa.total_allocated_bytes(), []
    client.append(table, batches, progress=lambda _: held.append(pa.total_allocated_bytes() - before))
    assert max(held) < 5 << 20  # the stream is 16 MB
    sizes = [file["file_size_bytes"] for file in shared_lake.scan(table)["files"]]
    assert len(sizes) > 1 and max(sizes) < 2_000_000
    assert shared_lake.duck(f"SELECT count(*), sum(x) FROM {table}") == [(1_000_000, sum(range(1_000_000)))]


def test_the_tables_limit_decides_what_is_inlined(shared_lake, client, table):
    client.create_table(table, {"x": "int64"})
    client.append(table, {"x": range(10)})
    assert not shared_lake.planned(table)
    client.append(table, {"x": range(11)})
    shared_lake.duck(f"CALL {shared_lake.duck.name}.set_option('data_inlining_row_limit', 0, table_name => '{table}')")
    client.append(table, {"x": [1]})
    assert len(shared_lake.planned(table)) == 2


def test_files_and_their_folders_are_synced_before_the_commit(shared_lake, client, table, monkeypatch):
    client.create_table(table, {"x": "int64", "y": "int64"}, partition_by=["x"])
    head, synced = shared_lake.head(), {}
    monkeypatch.setattr(
        os, "fsync", lambda descriptor: synced.update({os.fstat(descriptor).st_ino: shared_lake.head()})
    )
    client.append(table, [{"x": 1}], inline=False)
    path = Path(shared_lake.scan(table)["files"][0]["path"])
    assert [synced.get(place.stat().st_ino) for place in (path, *path.parents[:4])] == [head] * 5


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_goes_to_the_callback_or_else_to_a_terminal(client, table, monkeypatch, is_terminal):
    stderr, reports = io.StringIO(), []
    stderr.isatty = lambda: is_terminal
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setattr(_progress, "QUIET_SECONDS", 0)
    client.create_table(table, {"x": "int64"})
    client.append(table, pa.table({"x": range(30)}).to_reader(20), progress=reports.append)
    assert ([report.rows for report in reports], stderr.getvalue()) == ([20, 30], "")
    client.delete(table, "x < 12")
    assert ("12 rows, 1 of 1 files" in stderr.getvalue()) == is_terminal
