"""`make check-lake ENGINE=iceberg` compares every type that Iceberg serves, and tells refusals from faults."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tarn import Client

from scripts.check_iceberg import start
from scripts.check_rows import MismatchError, RefusedError
from tests.iceberg.reading import entries_of, metadata_of, path_of

VALUES = {
    "BOOLEAN": ["false", "true"],
    "TINYINT": ["-128", "127"],
    "USMALLINT": ["0", "65535"],
    "UINTEGER": ["1", "4294967295"],
    "UBIGINT": ["1", "18446744073709551615"],
    "FLOAT": ["-inf", "0.1", "nan"],
    "DOUBLE": ["-0.0", "1e21", "nan"],
    "DECIMAL(4, 1)": ["-0.5", "999.9"],
    "DECIMAL(38, 10)": ["-123456789012345.0123456789", "0"],
    "DATE": ["0044-03-15 (BC)", "2024-02-29", "infinity"],
    "TIME": ["00:00:00", "23:59:59.999999"],
    "TIMESTAMP": ["-infinity", "2024-01-01 00:00:00.123456", "12000-01-01"],
    "TIMESTAMPTZ": ["1969-12-31 23:59:59+00", "2024-01-01 00:00:00+02"],
    "TIMESTAMP_S": ["1969-12-31 23:59:59", "2024-01-01"],
    "TIMESTAMP_MS": ["1969-12-31 23:59:59.999", "2024-01-01"],
    "TIMESTAMP_NS": ["1969-12-31 23:59:59.999999999", "2024-01-01 00:00:00.123456789"],
    "VARCHAR": ["", "it''s żółć", "z" * 400],
    "BLOB": ["", "\\x00\\xFF"],
    "JSON": ["[1]", '{"k": null}'],
    "UUID": ["00000000-0000-0000-0000-000000000001", "ffffffff-ffff-ffff-ffff-ffffffffffff"],
    "STRUCT(a INT, b INT[])": ["{a: 1, b: [2, NULL]}", "{a: NULL, b: []}"],
}


def outcomes(lake, tests):
    """For each test, what each client's check raised, or None."""
    found = []
    with Client(lake.tarn.url) as client, start(lake.tarn.url, lake.database.url) as checks:
        for test in tests:
            found.append([])
            for check in checks.values():
                try:
                    check(client, test)
                    found[-1].append(None)
                except (MismatchError, RefusedError) as error:
                    found[-1].append(error)
    return found


def case(lake, table, condition="true"):
    lake.duck(f"CREATE OR REPLACE TEMP TABLE copied AS FROM {table}")
    return {
        "schema": "main",
        "table": table,
        "table_id": lake.tarn.get(f"tables/{table}").ok()["id"],
        "snapshot": lake.head(),
        "filter": condition,
        "rows": len(lake.duck(f"FROM copied WHERE {condition}")),
    }


def test_no_client_gets_a_wrong_value_of_any_type(lake):
    tests = []
    for number, (kind, values) in enumerate(VALUES.items()):
        table, constants = f"t{number}", [f"'{value}'::{kind}" for value in values]
        inserts = [f"INSERT INTO {table} SELECT {value} FROM range(11)" for value in constants]
        inserts += [f"INSERT INTO {table} VALUES (NULL), ({'), ('.join(constants)})"]
        lake.duck(f"CREATE TABLE {table} (x {kind}); {'; '.join(inserts)}")
        tests += [case(lake, table, condition) for condition in ("true", f"x >= {constants[1]}")]
    for test, errors in zip(tests, outcomes(lake, tests), strict=True):
        assert not any(isinstance(error, MismatchError) for error in errors), (test, errors)
        assert None in errors, (test, errors)


def test_refusals_have_their_reasons(lake):
    lake.duck("""
        CREATE TABLE spans AS SELECT INTERVAL 1 DAY AS x; CREATE TABLE dropped AS SELECT 1 AS x;
        CREATE TABLE lists AS SELECT if(range > 0, [{a: 1}], NULL) AS x, if(range > 1, MAP {1: {a: 1}}, NULL) AS m
        FROM range(20)""")
    tests = [case(lake, table) for table in ("spans", "dropped", "lists")]
    lake.duck("DROP TABLE dropped")
    spans, dropped, (*by_pyiceberg, by_duckdb) = outcomes(lake, tests)
    assert by_duckdb is None
    for errors, reason in [(spans, "type interval"), (dropped, "dropped"), (by_pyiceberg, "NULL list or map")]:
        assert all(isinstance(error, RefusedError) and reason in str(error) for error in errors), errors


@pytest.mark.parametrize("damage", ["a wrong value", "a missing file"])
def test_a_damaged_generated_file_is_a_failure(lake, damage):
    lake.duck("CREATE TABLE t (x INT); INSERT INTO t VALUES (1234567)")
    (entry,) = entries_of(metadata_of(lake.tarn, "t"))
    path = path_of(entry["file_path"])
    if damage == "a missing file":
        path.unlink()
    else:
        rows = pq.read_table(path)
        pq.write_table(rows.set_column(0, rows.field(0), pa.array([7], pa.int32())), path)
    (errors,) = outcomes(lake, [case(lake, "t")])
    assert [type(error) for error in errors] == [MismatchError] * 3, errors
