"""`require` refuses a commit if and only if DuckDB finds a live row that matches."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tarn import Client, errors

from tests.blackbox.support import append, create, describe, imaginary, import_files, insert, together
from tests.maintenance.watching import Gate


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def requiring(server, table, filter, *operations, **members):
    """By default the commit changes nothing."""
    operations = operations or [{"op": "drop_tag", "tag": "none", "if_exists": True}]
    return server.commit(*operations, require=[{"table": table, "no_rows_match": filter}], **members)


def assert_exact(lake, table, *filters):
    """A filter is SQL, or a pair of what is sent and the same in SQL. Some must match, and some must not."""
    outcomes = set()
    for filter in filters:
        sent, sql = (filter, filter) if isinstance(filter, str) else filter
        [(matches,)] = lake.duck(f"SELECT count(*) FILTER ({sql}\n) > 0 FROM {table}")
        reply = requiring(lake.tarn, table, sent)
        found = reply.json().get("error", {})
        assert found.get("code") == ("requirement_failed" if matches else None), (sql[:200], found)
        outcomes.add(matches)
    assert outcomes == {True, False}


def test_a_day_loads_once_whatever_has_happened_to_the_files(lake, table):
    client = Client(lake.tarn.url)
    lake.tarn.commit(create(table, {"ts": "timestamp"})).ok()

    def day(number):
        return f"ts >= '2025-01-0{number}' AND ts < '2025-01-0{number + 1}'"

    def load(number):
        with client.transaction() as tx:
            tx.require(table, day(number))
            tx.append(table, pa.table({"ts": [datetime(2025, 1, number, hour) for hour in range(24)]}))

    def load_once(number):
        load(number)
        with pytest.raises(errors.RequirementFailedError):
            load(number)

    load_once(1)
    load_once(3)
    assert lake.job("compact", table)["files_written"] == 1
    load_once(2)
    lake.job("compact", table)
    client.delete(table, day(2))
    load_once(2)
    assert lake.duck(f"SELECT count(*), count(DISTINCT ts) FROM {table}") == [(72, 72)]


def test_deleted_rows_do_not_count_and_restored_ones_do(lake, table):
    filters = ["x = 3", "x = 4", "x = 6", "x BETWEEN 100 AND 159", "x BETWEEN 100 AND 160", "x = 1001", "x % 1000 = 4"]
    lake.duck(
        f"CREATE TABLE {table} AS SELECT 2 * range AS x FROM range(100); INSERT INTO {table} VALUES (1001), (1003)"
    )
    whole = lake.head()
    for step in (
        lambda: lake.duck(f"DELETE FROM {table} WHERE x BETWEEN 100 AND 159"),
        lambda: lake.duck(f"DELETE FROM {table} WHERE x IN (4, 1001)"),
        lambda: lake.job("flush", table),
        lambda: lake.tarn.commit({"op": "restore_table", "table": table, "to_snapshot": whole}).ok(),
        lambda: lake.duck(f"UPDATE {table} SET x = 3 WHERE x = 6"),
        lambda: lake.job("compact", table, purge=True),
    ):
        step()
        assert_exact(lake, table, *filters)


def test_a_file_whose_rows_are_all_deleted_inlined_has_no_match(lake, table):
    lake.tarn.commit(create(table), append(table, lake.write(table, [7, 7, 7]))).ok()
    [file] = lake.scan(table)["files"]
    for positions, status in (([0, 1], 409), ([2], 200)):
        delete = {"op": "delete_rows", "table": table, "files": [{"file_id": file["id"], "positions": positions}]}
        lake.tarn.commit(delete, base_snapshot=lake.head()).ok()
        assert requiring(lake.tarn, table, "x = 7").status == status


def test_old_files_and_rows_are_read_with_the_columns_of_now(lake, table):
    lake.duck(f"""
        CREATE TABLE {table} AS
            SELECT (2 * range)::INT AS a, 2 * range + 1 AS b, {{'p': 2 * range, 'q': 1}} AS s FROM range(20);
        INSERT INTO {table} VALUES (100, 101, NULL);
        ALTER TABLE {table} DROP b; ALTER TABLE {table} RENAME a TO b; ALTER TABLE {table} ALTER b TYPE BIGINT;
        ALTER TABLE {table} ADD a INT DEFAULT 5; ALTER TABLE {table} RENAME s TO "s t" """)
    lake.tarn.commit({"op": "rename_column", "table": table, "column": '"s t".p', "to": "it's"}).ok()
    field = '"s t"."it\'s"'
    assert_exact(
        lake,
        table,
        "b = 3",
        "b = 4",
        "a = 5 AND b = 6",
        "a + b = 105",
        "a + b = 106",
        "a IS NULL",
        f"{field} = 3",
        f"{field} = 4",
        '"s t" IS NULL',
    )


def test_imported_files_are_read_by_name_and_by_folder(lake, table):
    path = lake.copy(f"{table}/day=3/a.parquet", "SELECT 'n' || range AS name, 2 * range AS x FROM range(20)")
    lake.tarn.commit(create(table, {"x": "int64", "day": "int32", "name": "varchar"}), import_files(table, path)).ok()
    assert_exact(lake, table, "x = 3", "x = 4 AND day = 3", "x + day = 4", "x + day = 5", "name = 'n2' AND x = 2")


def test_a_file_without_field_ids_is_read_by_position(lake, table):
    path = lake.copy(f"{table}.parquet", "SELECT 2 * range AS old FROM range(20)")
    lake.tarn.commit(create(table), append(table, describe(path))).ok()
    assert_exact(lake, table, "x = 3", "x = 4")


def test_wide_integers_are_not_rounded(lake, table):
    lake.tarn.commit(create(table, {"x": "int128"})).ok()
    Client(lake.tarn.url).append(table, pa.table({"x": [Decimal(10**30 + 2 * n) for n in range(200)]}))
    assert_exact(lake, table, f"x = {10**30 + 3}", f"x = {10**30 + 4}")


@pytest.mark.parametrize("deleted", [[], [0, 2]])
def test_a_nan_that_the_files_bounds_leave_out_counts(lake, table, deleted):
    path = lake.inbox / f"{table}.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"x": [1.0, float("nan"), 1.0]}), path)
    lake.tarn.commit(create(table, {"x": "float64"}), import_files(table, str(path))).ok()
    [file] = lake.scan(table)["files"]
    delete = {"op": "delete_rows", "table": table, "files": [{"file_id": file["id"], "positions": deleted}]}
    lake.tarn.commit(delete, base_snapshot=lake.head()).ok()
    assert_exact(lake, table, "x > 5", "x < 5", "x = 1", "x <> 1", "x = 'nan'", "x = 2")


def test_a_json_number_is_the_nearest_float_when_duckdb_reads_the_filter(lake, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT 16777216::FLOAT AS x, [1] AS tags FROM range(20)")
    tagged = {"type": "not-null", "term": "tags"}
    filters = [
        ({"type": "and", "left": tagged, "right": {"type": "eq", "term": "x", "value": value}}, f"x = {value}::FLOAT")
        for value in (16777217, 16777219)
    ]
    assert_exact(lake, table, *filters)


# For each type, three ascending values, of which the table has the first and the last.
VALUES = {
    "UBIGINT": ["0", "18446744073709551614", "18446744073709551615"],
    "HUGEINT": ["-5", "0", "9007199254740992"],
    "DECIMAL(30, 2)": ["-1.50", "1234567890123456789012.01", "1234567890123456789012.02"],
    "FLOAT": ["0.1", "inf", "nan"],
    "DOUBLE": ["-0.0", "0.1", "0.10000000000000002"],
    "DATE": ["-infinity", "2024-02-29", "2024-03-01"],
    "TIME": ["00:00:00", "12:00:00", "12:00:00.000001"],
    "TIMESTAMP_NS": ["1969-12-31", "2024-01-01", "2024-01-01 00:00:00.000000001"],
    "TIMESTAMPTZ": ["2024-01-01 00:00:00+00", "2024-01-01 02:00:00+01", "2024-01-01 02:00:00+00"],
    "INTERVAL": ["1 day", "2 days", "3 days"],
    "VARCHAR": ["", "it''s;\n.quit", "é"],
    "BLOB": ["\\x00", "\\x00\\x00", "\\xFF"],
    "UUID": [f"{digit * 8}-0000-0000-0000-000000000000" for digit in "08f"],
}


@pytest.mark.parametrize("kind", VALUES)
def test_each_type_is_compared_as_duckdb_does(lake, table, kind):
    low, absent, high = (f"'{text}'::{kind}" for text in VALUES[kind])
    lake.duck(f"CREATE TABLE {table} AS SELECT unnest([{low}, {high}, NULL]) AS x FROM range(5)")
    assert_exact(lake, table, f"x = {absent}", f"x = {high}", f"x > {low} AND x < {high}", f"x NOT IN ({low}, {high})")


@pytest.mark.parametrize("copies", [1, 20], ids=["inlined", "in a file"])
def test_filters_that_prune_loosely_or_not_at_all_are_exact(lake, table, copies):
    lake.duck(f"""
        CREATE TABLE {table} (x BIGINT, s VARCHAR, d DATE, tags INT[], gone VARCHAR);
        INSERT INTO {table} SELECT v.* FROM range({copies}), (VALUES
            (1, 'abc', DATE '2025-01-01', [1, 2], '1'), (3, 'a¿z', '2025-01-03', [], '2'),
            (5, 'q', NULL, NULL, 'text')) v;
        DELETE FROM {table} WHERE x = 5""")
    tags_null = {"type": "is-null", "term": "tags"}
    named = {"type": "starts-with", "term": "s", "value": "ab"}
    assert_exact(
        lake,
        table,
        *("abs(x) = 2", "abs(x) = 3 -- three", "s LIKE 'a%d'", "s LIKE 'a%c'", "s LIKE 'a¿%'", "s LIKE 'ac%'"),
        *("x = '1.6'", "x = '1.4'", "d = '2025-01-02 10:00'", f"{table}.x = 2", f"{table}.x = 3", "gone::INT = 3"),
        *("(x, s) IN ((1, 'b'), (3, 'abc'))", "(x, s) IN ((1, 'abc'))", "list_contains(tags, 3)", "tags[2] = 2"),
        "s || '\n.quit\n' = 'abc'",
        ("WHERE abs(x) = 1;", "abs(x) = 1"),
        (tags_null, "tags IS NULL"),
        ({"type": "and", "left": {"type": "not", "child": tags_null}, "right": named}, "tags NOTNULL AND s ^@ 'ab'"),
        ({"type": "in", "term": "tags", "values": [[2, 1], [3]]}, "tags IN ([2, 1], [3])"),
        ({"type": "eq", "term": "tags", "value": [1, 2]}, "tags = [1, 2]"),
    )


def pairs(keys):
    return " OR ".join(f"(a = {a} AND b = {b})" for a, b in keys)


def test_a_long_list_of_key_pairs_is_exact_over_inlined_rows_and_files(lake, table):
    rows = [[number % 300, number // 300] for number in range(0, 20000, 2)]
    absent = [(number % 300, number // 300) for number in range(1, 3000, 2)]
    base = lake.tarn.commit(create(table, {"a": "int64", "b": "int64"})).ok()["snapshot"]["id"]
    lake.tarn.commit(insert(table, *rows)).ok()
    for keys, status in ((absent, 200), ([*absent, rows[-1]], 409)):
        reads = [{"table": table, "filter": pairs(keys)}]
        assert lake.tarn.commit(insert(table, [-1, -1]), base_snapshot=base, reads=reads).status == status
    for flushed in (False, True):
        if flushed:
            lake.job("flush", table)
        requiring(lake.tarn, table, pairs(absent)).ok()
        requiring(lake.tarn, table, pairs([*absent, rows[7]])).error(409, "requirement_failed")


@pytest.mark.parametrize(
    ("filter", "cause"),
    [
        ("x = 5", "absent.parquet"),
        ("x > 50 AND no_such_function(x)", "no_such_function"),
        ("x > 50 AND x IN (FROM {table})", "does not exist"),
        ("x > 50 AND x IN (SELECT size FROM read_blob('{file}'))", "no file"),
        ({"type": "eq", "term": {"type": "transform", "transform": "bucket[2]", "term": "x"}, "value": 1}, "bucket"),
    ],
)
def test_what_cannot_be_decided_is_another_error(lake, table, filter, cause):
    file = lake.write(table, [60, 70])
    missing = [imaginary("absent", 0, 9)] if isinstance(filter, str) else []
    lake.tarn.commit(create(table), append(table, file, *missing)).ok()
    filter = filter.format(table=table, file=file["path"]) if isinstance(filter, str) else filter
    with lake.unchanged():
        error = requiring(lake.tarn, table, filter, insert(table, [5])).error(422, "requirement_undecided")
    assert cause in error["message"]
    assert error["pointer"] == "/require/0"


def test_python_does_not_take_an_undecided_requirement_for_a_failed_one(lake, table):
    lake.tarn.commit(create(table), append(table, imaginary("absent", 0, 9))).ok()
    with pytest.raises(errors.RequirementUndecidedError), Client(lake.tarn.url).transaction() as tx:
        tx.require(table, "x = 5")
        tx.append(table, pa.table({"x": [5] * 100}))
    assert not list(Path(lake.data_path, "main", table).glob("*.parquet"))


def test_bounds_decide_without_duckdb_or_storage(lake, table):
    lake.tarn.commit(create(table), append(table, imaginary("a", 10, 19)), insert(table, [30])).ok()
    with lake.replica("--duckdb", "/nonexistent") as server:
        requiring(server, table, "x BETWEEN 20 AND 29").ok()
        requiring(server, table, "x BETWEEN 10 AND 29").error(409, "requirement_failed")
        requiring(server, table, "x = 30").error(409, "requirement_failed")
        assert "--duckdb" in requiring(server, table, "x = 15").error(422, "requirement_undecided")["message"]


def test_a_resend_gets_its_reply_although_its_own_rows_match(lake, table):
    lake.tarn.commit(create(table)).ok()
    load = append(table, lake.write(table, [4, 5, 6]))
    first, second = (requiring(lake.tarn, table, "x = 5", load, key=table).ok() for _ in range(2))
    assert first == second


MEANWHILE = {
    "a file with the row": ("INSERT INTO {} SELECT range, 0 FROM range(20)", 409),
    "a file without it": ("INSERT INTO {} SELECT 2 * range, 0 FROM range(20)", 200),
    "the row, inlined": ("INSERT INTO {} VALUES (5, 0)", 409),
    "the row, flushed": ("INSERT INTO {0} VALUES (5, 0), (6, 0); CALL ducklake_flush_inlined_data($lake)", 409),
    "an update": ("UPDATE {} SET x = 5 WHERE x = 4", 409),
    "a column takes the name": ("ALTER TABLE {0} DROP x; ALTER TABLE {0} RENAME y TO x", 409),
    "a table takes the name": ("DROP TABLE {0}; ALTER TABLE {0}_older RENAME TO {0}", 409),
}


@pytest.mark.parametrize("change", MEANWHILE)
def test_what_lands_while_the_rows_are_read_counts(lake, table, tmp_path, change):
    statement, status = MEANWHILE[change]
    lake.duck(f"""
        CREATE TABLE {table}_older AS SELECT range AS x, range AS y FROM range(20);
        CREATE TABLE {table} AS SELECT 2 * range AS x, range AS y FROM range(20)""")
    gate = Gate(tmp_path)
    with lake.replica(*gate.flags, "--workers", "1") as server, ThreadPoolExecutor(1) as pool:
        reply = pool.submit(requiring, server, table, "x = 5")
        gate.await_child()
        # The reading holds up neither commits nor reads.
        server.commit(insert(table, [1000, 1000])).ok()
        server.get(f"tables/{table}").ok()
        lake.duck(statement.format(table))
        gate.open()
        assert reply.result().status == status
    assert not list(gate.work.iterdir())


def test_of_racing_loads_that_must_read_exactly_one_lands(lake, table):
    lake.tarn.commit(create(table), append(table, lake.write(table, [0, 9]))).ok()
    files = [lake.write(f"{table}-{number}", [1, 5, 8]) for number in range(6)]
    statuses = together(lambda file: requiring(lake.tarn, table, "x = 5", append(table, file)).status, files)
    assert sorted(statuses) == [200] + [409] * 5


def test_a_load_gets_past_a_stream_of_rows_that_must_be_read(lake, table):
    lake.tarn.commit(create(table), insert(table, [1])).ok()
    done = threading.Event()

    def stream():
        while not done.is_set():
            lake.tarn.commit(insert(table, [1])).ok()

    with ThreadPoolExecutor(1) as pool:
        streaming = pool.submit(stream)
        reply = requiring(lake.tarn, table, "abs(x) = 5", insert(table, [5]))
        done.set()
        streaming.result()
    reply.ok()
