"""Values keep their meaning across writers and across changes of a table's columns."""

import json
import struct

import pytest

from tests.blackbox.support import create, eventually, insert

FLOAT32_TENTH = struct.unpack("f", struct.pack("f", 0.1))[0]


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def widen(table, column="f"):
    return {"op": "alter_column", "table": table, "column": column, "type": "float64"}


@pytest.mark.parametrize("text", [r"C:\temp", "\\\\host\\share: a", "it's: \\"])
def test_a_struct_cell_in_the_dialect_of_casts_reads_as_in_duckdb(lake, table, text):
    """DuckDB 2.0 stores the cast of the struct to text."""
    lake.tarn.commit(create(table, {"s": "struct(path varchar)"}), insert(table, {"s": {"path": ""}})).ok()
    (cell,) = lake.duck.connection.execute("SELECT {'path': ?}::VARCHAR", [text]).fetchone()
    named = "SELECT table_name FROM ducklake_inlined_data_tables WHERE table_id = %s"
    lake.sql(f"UPDATE {lake.sql(named, [lake.table_id(table)])[0][0]} SET s = %s", [cell])
    assert lake.read(table) == lake.duck.rows(table) == [({"path": text},)]


@pytest.mark.parametrize("kind", ["INT", "STRUCT(a INT, b INT)"])
def test_a_new_column_does_not_take_an_id_that_only_a_file_has_used(lake, table, kind):
    value = "777" if kind == "INT" else "{'a': 777, 'b': 777}"
    lake.duck(f"CREATE TABLE {table} (a INT)")
    lake.duck(f"""BEGIN; ALTER TABLE {table} ADD secret {kind}; INSERT INTO {table} SELECT 1, {value} FROM range(20);
                  ALTER TABLE {table} DROP secret; COMMIT""")
    lake.tarn.commit(*({"op": "add_column", "table": table, "column": name, "type": "int32"} for name in "bc")).ok()
    assert lake.read(table) == lake.duck.rows(table) == [(1, None, None)] * 20


def test_widening_a_float_respells_the_bounds_of_its_files(lake, table):
    lake.duck(f"CREATE TABLE {table} (f FLOAT)")
    for value in ("0.1", "'inf'", "1e-45", "3.4028235e38"):
        lake.duck(f"INSERT INTO {table} SELECT {value} FROM range(20)")
    before = lake.head()
    lake.tarn.commit(widen(table)).ok()
    for (value,) in set(lake.duck.rows(table)):
        assert lake.duck(f"SELECT count(*) FROM {table} WHERE f = '{value!r}'::DOUBLE") == [(20,)]
    assert lake.duck(f"SELECT count(*) FROM {table} AT (VERSION => {before}) WHERE f = 0.1::FLOAT") == [(20,)]
    assert lake.read(table, filter="f > 0.1 AND f < 1") == [(FLOAT32_TENTH,)] * 20


@pytest.mark.parametrize("rows", [1, 20], ids=["inlined", "in a file"])
def test_compaction_replaces_float32_files_so_that_duckdb_filters_them_as_float64(lake, table, rows):
    lake.duck(f"CREATE TABLE {table} (f FLOAT); INSERT INTO {table} SELECT 0.1 FROM range({rows})")
    before = lake.head()
    lake.tarn.commit(widen(table)).ok()
    lake.job("flush", table)
    with lake.attach() as duck:
        assert duck(f"SELECT count(*) FROM {table} WHERE f = 0.1::FLOAT::DOUBLE") == [(rows,)]
        assert lake.job("compact", table)["files_written"] == 1
        assert duck(f"SELECT count(*) FROM {table} WHERE f > 0.1::DOUBLE") == [(rows,)]
        assert duck.rows(table, before) == [(FLOAT32_TENTH,)] * rows
    assert lake.job("compact", table)["files_written"] == 0


def test_the_scheduler_replaces_float32_files_after_widening(new_lake):
    with new_lake() as lake:
        lake.serve("--maintenance", "auto", "--maintenance-interval", "1")
        lake.duck("CREATE TABLE t (f FLOAT); INSERT INTO t SELECT 0.1 FROM range(20)")
        lake.tarn.commit(widen("t")).ok()
        eventually(lambda: lake.duck("SELECT count(*) FROM t WHERE f > 0.1::DOUBLE") == [(20,)])


def insert_as_written(lake, table, kind, literal):
    """Python's own JSON would round the number before Tarn saw it."""
    body = json.dumps({"operations": [create(table, {"v": kind}), insert(table, {"v": "@"})]})
    return lake.tarn.post("commit", body.replace('"@"', literal).encode())


@pytest.mark.parametrize(
    ("kind", "literal", "stored"),
    [
        ("json", "12345678901234567890.5", "12345678901234567890.5"),
        ("json", r'{"1.5\"":[7,1.10,true,1E+2],"b":-0.10000000000000000001}', None),
        ("float32", "1234567.89", 1234567.875),
        ("float32", "1.00000005960464477539062500001", 1 + 2**-23),
        ("float32", "16777218", 16777218),
        ("float32", "16777217.0", 16777216),
        ("float64", "1234567890123456768", 1234567890123456768),
        ("float64", "1234567890123456800", 1234567890123456768),
    ],
)
def test_json_keeps_its_numbers_and_a_fraction_takes_the_nearest_float(lake, table, kind, literal, stored):
    insert_as_written(lake, table, kind, literal).ok()
    assert lake.duck.rows(table) == [(stored or literal,)]


@pytest.mark.parametrize(
    ("kind", "literal"),
    [
        ("float32", "16777217"),
        ("float64", "-9007199254740993"),
        ("float64", '"1234567890123456789"'),
        ("float32[]", "[1, 16777217]"),
        ("int32", "1.00000000000000000001"),
        ("decimal(18,3)", "0.10000000000000000001"),
    ],
)
def test_a_number_that_the_column_would_change_is_refused(lake, table, kind, literal):
    reply = insert_as_written(lake, table, kind, literal)
    assert reply.status == 400
    assert "rounded" in reply.json()["error"]["message"]
