#!/usr/bin/env python3
"""Restores a lake, serves it with $TARN_BINARY, and checks the rows that Tarn's plans lead to.

The folder holds catalog.sql (a pg_dump whose paths are relative to the folder), data/ and expected.json:
  counts: [{schema, table, table_id, snapshot, rows}]
  cases:  the same, with a SQL filter, inlined_rows, and the files (relative to the data path) that hold a match
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(REPOSITORY), str(REPOSITORY / "clients" / "python" / "src")]

import duckdb  # noqa: E402
import pyarrow as pa  # noqa: E402
from tarn import Client, Scan  # noqa: E402
from tarn.expressions import quote_name  # noqa: E402

from tests.harness import Database, Postgres, Server  # noqa: E402

Json = dict[str, Any]

# DuckDB knows most of DuckLake's type names, but its INT8 is eight bytes and it lacks the rest of these.
SQL_TYPES = {
    "int8": "TINYINT",
    "float32": "FLOAT",
    "float64": "DOUBLE",
    "geometry": "BLOB",
    "null": "INTEGER",
}


class MismatchError(Exception):
    pass


def restore(lake: Path, database: Database, folder: Path) -> None:
    if (lake / "data").exists():
        shutil.copytree(lake / "data", folder / "data", copy_function=shutil.copyfile)
    psql = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip(), "psql")
    subprocess.run(
        [psql, "-Xq", "-v", "ON_ERROR_STOP=1", "-d", database.url, "-f", lake / "catalog.sql"],
        stdout=subprocess.DEVNULL,
        check=True,
    )
    root = [f"{folder}/"]
    database.sql("UPDATE ducklake_metadata SET value = %s || value WHERE key = 'data_path'", root)
    for table in ("ducklake_data_file", "ducklake_delete_file"):
        database.sql(f"UPDATE {table} SET path = %s || path WHERE NOT path_is_relative", root)


def sql_type(column: Json) -> str:
    name = str(column["type"]).lower().strip('"')
    children = column.get("children", [])
    if name == "list":
        return f"{sql_type(children[0])}[]"
    if name == "map":
        return f"MAP({sql_type(children[0])}, {sql_type(children[1])})"
    if name == "struct":
        return "STRUCT(" + ", ".join(f"{quote_name(child['name'])} {sql_type(child)}" for child in children) + ")"
    return SQL_TYPES.get(name, name)


def importable_type(arrow_type: pa.DataType) -> pa.DataType:
    """DuckDB cannot import decimal256, so 128-bit integers reach it as text."""
    if pa.types.is_map(arrow_type):
        return pa.map_(importable_type(arrow_type.key_type), importable_type(arrow_type.item_type))
    if pa.types.is_list(arrow_type):
        return pa.list_(importable_type(arrow_type.value_type))
    if pa.types.is_struct(arrow_type):
        return pa.struct([field.with_type(importable_type(field.type)) for field in arrow_type])
    return pa.string() if pa.types.is_decimal256(arrow_type) else arrow_type


def holds_variant(column: Json) -> bool:
    return column["type"] == "variant" or any(holds_variant(child) for child in column.get("children", []))


def count_matches(duck: duckdb.DuckDBPyConnection, scan: Scan, batches: list[pa.RecordBatch], case: Json) -> int:
    """Filters a copy of the rows, since DuckDB would hand a filter on Arrow data to Arrow."""
    table = pa.Table.from_batches(batches, scan.schema)
    duck.register("planned", table.cast(pa.schema(importable_type(pa.struct(table.schema)))))
    selected = []
    for column in scan.plan["columns"]:
        name = quote_name(column["name"])
        value = f"ST_GeomFromWKB({name})" if column["type"] == "geometry" else f"CAST({name} AS {sql_type(column)})"
        selected.append(f"{value} AS {name}")
    duck.execute(f"CREATE OR REPLACE TABLE copied AS SELECT {', '.join(selected)} FROM planned")
    query = f"SELECT count(*) FILTER (WHERE {case['filter']}\n) FROM copied AS {quote_name(case['table'])}"
    return int(duck.execute(query).fetchall()[0][0])


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise MismatchError(f"{what}: found {found}, expected {expected}")


def table_name(test: Json) -> str:
    return f"{quote_name(test['schema'])}.{quote_name(test['table'])}"


def open_scan(client: Client, test: Json) -> Scan:
    """Reads every column but variants, which the client cannot decode."""
    name, snapshot = table_name(test), test["snapshot"]
    columns = client.table(name, snapshot=snapshot)["columns"]
    readable = [column["name"] for column in columns if not holds_variant(column)]
    wanted = None if len(readable) == len(columns) else readable
    scan = client.scan(name, test.get("filter"), wanted, snapshot, apply_filter=False, wide_integers=True)
    expect("snapshot", scan.snapshot, snapshot)
    expect("table id", scan.plan["table_id"], test["table_id"])
    return scan


def check_count(client: Client, count: Json) -> None:
    expect("rows", sum(len(batch) for batch in open_scan(client, count).to_batches()), count["rows"])


def check_case(client: Client, case: Json) -> None:
    scan = open_scan(client, case)
    data_path = client.info()["data_path"]
    planned = {os.path.normpath(file["path"]) for file in scan.plan["files"]}
    missing = [path for path in case["files"] if os.path.normpath(os.path.join(data_path, path)) not in planned]
    expect("files left out of the plan", missing, [])
    stored: list[pa.RecordBatch] = []
    inlined: list[pa.RecordBatch] = []
    for rows in scan.located_rows():
        (inlined if rows.file_id is None else stored).append(pa.record_batch(rows.arrays, schema=scan.schema))
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as duck:
        duck.execute("SET TimeZone = 'UTC'")
        inlined_matches = count_matches(duck, scan, inlined, case)
        expect("rows", count_matches(duck, scan, stored, case) + inlined_matches, case["rows"])
    expect("inlined rows", inlined_matches, case["inlined_rows"])


def run_checks(database: Database, expected: Json) -> tuple[int, int]:
    """Returns how many passed and how many failed. A crash or an unclean exit of Tarn is a failure of its own."""
    tests: list[tuple[Callable[[Client, Json], None], Json]] = [(check_count, count) for count in expected["counts"]]
    tests += [(check_case, case) for case in expected["cases"]]
    passed = failed = 0
    server = Server("--database", database.url)
    try:
        for check, test in tests:
            if server.process.poll() is not None:
                failed += not stop_server(server)
                server = Server("--database", database.url)
            try:
                with Client(server.url, retries=0) as client:
                    check(client, test)
                passed += 1
            except Exception as error:
                where = f" where {test['filter']}" if "filter" in test else ""
                print(f"FAILED {table_name(test)} at snapshot {test['snapshot']}{where}")
                print(f"  {type(error).__name__}: {error}", flush=True)
                failed += 1
    finally:
        failed += not stop_server(server)
    return passed, failed


def stop_server(server: Server) -> bool:
    try:
        server.stop()
    except AssertionError as error:
        print(f"FAILED {error}", flush=True)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lake", type=Path, metavar="DIR")
    parser.add_argument("--engine", choices=["python"], default="python", help="what reads the rows")
    lake = parser.parse_args().lake
    for name in ("catalog.sql", "expected.json"):
        if not (lake / name).is_file():
            parser.error(f"{lake} has no {name}")
    expected = json.loads((lake / "expected.json").read_bytes())
    with Postgres() as postgres, tempfile.TemporaryDirectory(prefix="tarn-lake-") as folder:
        database = postgres.create_database()
        restore(lake, database, Path(folder).resolve())
        passed, failed = run_checks(database, expected)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
