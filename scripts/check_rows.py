"""What check_lake.py compares: a table's rows as DuckDB spells them, whichever reader they came from."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa
from tarn import Client, Scan
from tarn.expressions import quote_name

Json = dict[str, Any]
Rows = Counter[str]
Check = Callable[[Client, Json], Rows]

ROW_ID = "tarn row id"
FILE_ID = "tarn file id"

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


class InexpressibleError(Exception):
    """The engine has no way to ask this."""


class RefusedError(Exception):
    """The reader got an error in place of rows, for a reason that is not a fault of Tarn's."""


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


def holds(column: Json, *types: str) -> bool:
    return column["type"] in types or any(holds(child, *types) for child in column.get("children", []))


def read_rows(scan: Scan) -> pa.Table:
    """With each row's id, and the id of its file, which is null for an inlined row."""
    schema = pa.schema([*scan.schema, (ROW_ID, pa.int64()), (FILE_ID, pa.int64())])
    batches = []
    for rows in scan.located_rows():
        file_ids = pa.repeat(pa.scalar(rows.file_id, pa.int64()), len(rows.row_ids))
        batches.append(pa.record_batch([*rows.arrays, rows.row_ids, file_ids], schema=schema))
    return pa.Table.from_batches(batches, schema)


@dataclass(frozen=True)
class Found:
    """`rows` are as text, with their ids. `files` counts them by the id of their file."""

    rows: Rows
    files: Counter[int | None]


def find_matches(scan: Scan, test: Json) -> Found:
    return filter_rows(read_rows(scan), scan.plan["columns"], test)


def filter_rows(table: pa.Table, columns: list[Json], test: Json) -> Found:
    """Filters a copy of the rows, since DuckDB would hand a filter on Arrow data to Arrow."""
    selected = []
    for column in columns:
        name = quote_name(column["name"])
        value = f"ST_GeomFromWKB({name})" if column["type"] == "geometry" else f"CAST({name} AS {sql_type(column)})"
        selected.append(f"{value} AS {name}")
    values = ", ".join(quote_name(name) for name in [ROW_ID, *(column["name"] for column in columns)])
    with shared_duckdb().cursor() as duck:
        duck.register("planned", table.cast(pa.schema(importable_type(pa.struct(table.schema)))))
        selected += [quote_name(ROW_ID), quote_name(FILE_ID)]
        duck.execute(f"CREATE TEMP TABLE copied AS SELECT {', '.join(selected)} FROM planned")
        matches = duck.execute(
            f"""SELECT row({values})::VARCHAR, {quote_name(FILE_ID)}, {test.get("filter", "true")}
                FROM copied AS {quote_name(test["table"])}"""
        ).fetchall()
    matches = [match for match in matches if match[2]]
    return Found(Counter(match[0] for match in matches), Counter(match[1] for match in matches))


@cache
def shared_duckdb() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"autoinstall_known_extensions": False}).execute("SET GLOBAL TimeZone = 'UTC'")


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise MismatchError(f"{what}: found {found}, expected {expected}")


def table_name(test: Json) -> str:
    return f"{quote_name(test['schema'])}.{quote_name(test['table'])}"


def open_scan(client: Client, test: Json) -> Scan:
    """Reads every column but variants, which the client cannot decode."""
    name, snapshot = table_name(test), test["snapshot"]
    columns = client.table(name, snapshot=snapshot)["columns"]
    readable = [column["name"] for column in columns if not holds(column, "variant")]
    wanted = None if len(readable) == len(columns) else readable
    scan = client.scan(name, test.get("filter"), wanted, snapshot, apply_filter=False, wide_integers=True)
    expect("snapshot", scan.snapshot, snapshot)
    expect("table id", scan.plan["table_id"], test["table_id"])
    return scan
