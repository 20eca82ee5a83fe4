"""Nothing that Tarn accepts stops DuckDB from opening the lake or reading a table."""

import pyarrow as pa
import pytest
from tarn import Client

from tests.blackbox.support import create, insert


def macro(name, *texts, kind="scalar", parameters=()):
    implementations = [{"sql": sql, "type": kind, "parameters": parameters} for sql in texts]
    return {"op": "create_macro", "macro": name, "implementations": implementations}


def view(name, sql, **members):
    return {"op": "create_view", "view": name, "sql": sql, **members}


def defaulted(sql):
    return {"name": "y", "type": "int32", "default": sql, "default_is_expression": True}


def table_of(name, *columns):
    return {"op": "create_table", "table": name, "columns": columns}


@pytest.mark.parametrize(
    ("operation", "pointer"),
    [
        (macro("m", "1", "1 2 3"), "implementations/1/sql"),
        (macro("m", "1 UNION SELECT 2"), "implementations/0/sql"),
        (macro("m", "DISTINCT 1"), "implementations/0/sql"),
        (macro("m", "1 FROM t"), "implementations/0/sql"),
        (macro("m", "1 WHERE false"), "implementations/0/sql"),
        (macro("m", "SELECT 1 2", kind="table"), "implementations/0/sql"),
        (macro("m", "PIVOT t ON x", kind="table"), "implementations/0/sql"),
        (macro("m", "WITH a AS (SELECT 1) INSERT INTO t FROM a", kind="table"), "implementations/0/sql"),
        (view("v", "SELECT 1 2 3"), "sql"),
        (table_of("n", defaulted("1 ORDER BY 1")), "columns/0/default"),
        (table_of("n", defaulted("(SELECT 1)")), "columns/0/default"),
        (
            table_of("n", {"name": "s", "type": "struct", "children": [defaulted("1 2")]}),
            "columns/0/children/0/default",
        ),
        ({"op": "alter_column", "column": "x", "default": "1 2", "default_is_expression": True}, "default"),
        ({"op": "add_column", "column": "s", "type": "struct", "children": [defaulted("1 2")]}, "children/0/default"),
    ],
)
def test_sql_that_duckdb_would_not_load_is_refused(shared_lake, table, operation, pointer):
    named = operation | {"table": table} if "column" in operation else operation
    error = shared_lake.tarn.commit(create(table), named).error(400, "invalid_request")
    assert error["pointer"] == f"/operations/1/{pointer}"


def test_sql_is_parsed_and_neither_bound_nor_run(shared_lake, table):
    lake = shared_lake
    lake.tarn.commit(
        macro(f"{table}_fails", "error('run')"),
        macro(f"{table}_reads", f"FROM read_csv('{lake.inbox}/none.csv')", kind="table"),
        view(f"{table}_early", f"FROM {{DUCKLAKE_CATALOG}}.main.{table}"),
        view(f"{table}_foreign", "SELECT TOP 1 x FROM t", dialect="other"),
        table_of(table, defaulted("year(current_date) * 0 + 7;")),
    ).ok()
    assert lake.duck(f"INSERT INTO {table} DEFAULT VALUES; FROM {table}_early") == [(7,)]


def test_without_the_program_views_are_taken_and_macros_refused(shared_lake, table):
    server = shared_lake.replica("--duckdb", shared_lake.folder / "absent")
    server.commit(view(table, "SELECT 1")).ok()
    assert "DuckDB" in server.commit(macro(table, "1")).error(400, "unsupported")["hint"]


def test_a_geometry_takes_no_default(shared_lake):
    point = {"name": "g", "type": "geometry", "default": "0101000000" + "00" * 16}
    for operation in (table_of("g", point), macro("g", "1", parameters=[point])):
        shared_lake.tarn.commit(operation).error(400, "unsupported")


@pytest.mark.parametrize("micros", [2**63 - 1, -(10**9) * 3600 * 10**6])
def test_duckdb_reads_the_longest_intervals_in_defaults_and_cells(lake, micros):
    text = f"{micros} microseconds"
    column = {"name": "i", "type": "interval", "default": text}
    lake.tarn.commit(table_of("t", column, {"name": "l", "type": "interval[]"}), insert("t", {"l": [text]})).ok()
    assert lake.duck(f"SELECT i = l[1], i = to_microseconds({micros}) FROM t") == [(True, True)]


def test_rows_are_not_inlined_under_a_name_that_duckdb_takes_for_a_placeholder(lake):
    lake.tarn.commit(create("t", {"{SNAPSHOT_ID}": "int64"})).ok()
    lake.tarn.commit(insert("t", [1])).error(400, "unsupported")
    Client(lake.tarn.url).append("t", pa.table({"{SNAPSHOT_ID}": [2]}))
    assert lake.duck.rows("t") == [(2,)]
