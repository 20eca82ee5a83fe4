"""The Parquet schema that DuckDB writes for a column of each type."""

import re
from collections.abc import Iterator
from pathlib import Path

from spec.generate.lake import CATALOG, Case, Lake, sql_type

TYPES = [
    *("boolean", "int8", "int16", "int32", "int64", "int128", "uint8", "uint16", "uint32", "uint64", "uint128"),
    *("float32", "float64", "decimal(1,0)", "decimal(9,2)", "decimal(10,10)", "decimal(18,3)", "decimal(19,0)"),
    *("decimal(38,38)", "date", "time", "timetz", "timestamp", "timestamp_s", "timestamp_ms"),
    *("timestamp_ns", "timestamptz", "interval", "varchar", "json", "blob", "uuid"),
    *("INT[]", "STRUCT(a INT, b STRUCT(c DATE))", "MAP(VARCHAR, BIGINT)", "STRUCT(a MAP(INT, UUID[]))[][]"),
]
# DuckDB rounds 128-bit integers to doubles, and cannot write time_ns. The clients write these types in their place,
# which DuckDB casts when it reads them.
CLIENT_TYPES = {"int128": "decimal(38,0)", "uint128": "decimal(38,0)", "time_ns": "varchar"}

_TRAILER_BYTES = 8


def _annotation(converted: str | None, logical: str | None, precision: int, scale: int) -> str | None:
    """The logical type, as Parquet's specification spells it. It calls a signed 32- or 64-bit annotation implied."""
    if match := re.fullmatch(r"(Time|Timestamp)Type\(isAdjustedToUTC=(\d).*?(\w+)=\w+Seconds\(\).*", logical or ""):
        return f"{match[1].upper()}({match[3]},{str(match[2] == '1').lower()})"
    if converted in ("INT_32", "INT_64"):
        return None
    if match := re.fullmatch(r"(U?)INT_(\d+)", converted or ""):
        return f"INTEGER({match[2]},{str(not match[1]).lower()})"
    if converted == "DECIMAL":
        return f"DECIMAL({precision},{scale})"
    return "UUID" if logical == "UUIDType()" else "STRING" if converted == "UTF8" else converted


def _leaves(elements: Iterator[tuple[object, ...]], prefix: str) -> Iterator[Case]:
    """Takes the next field from a schema's elements, which come depth first."""
    name, children, field_id, repetition, physical, length, *annotation = next(elements)
    if isinstance(children, int) and children > 0:
        for _ in range(children):
            yield from _leaves(elements, f"{prefix}{name}.")
    else:
        yield {
            "path": f"{prefix}{name}",
            "id": field_id,
            "repetition": repetition,
            "physical": f"{physical}({length})" if physical == "FIXED_LEN_BYTE_ARRAY" else physical,
            "annotation": _annotation(*annotation),  # type: ignore[arg-type]
        }


def _describe(lake: Lake, table_id: int, parent: int | None) -> list[Case]:
    """The columns as Tarn's API describes them."""
    rows = lake.sql(
        f"""SELECT column_id, column_name, column_type FROM {CATALOG}.ducklake_column
        WHERE table_id = ? AND parent_column IS NOT DISTINCT FROM ? ORDER BY column_order""",
        table_id,
        parent,
    )
    return [
        {"id": column_id, "name": name, "type": type_name}
        | ({"children": _describe(lake, table_id, column_id)} if type_name in ("list", "struct", "map") else {})
        for column_id, name, type_name in rows
    ]


def _write(lake: Lake, type_name: str) -> Case:
    table = lake.create_table([f"x {sql_type(type_name)}"])
    lake.sql(f"INSERT INTO {table} VALUES (NULL)")
    ((path,),) = lake.sql(f"SELECT data_file FROM ducklake_list_files('lake', '{table}')")
    elements = lake.sql(
        """SELECT name, num_children, field_id, repetition_type, type, type_length,
        converted_type, logical_type, precision, scale FROM parquet_schema(?) OFFSET 1""",
        path,
    )
    file = Path(path).read_bytes()
    footer_size = int.from_bytes(file[-_TRAILER_BYTES:-4], "little")
    return {
        "column": _describe(lake, lake.table_id(table), None)[0],
        "leaves": list(_leaves(iter(elements), "")),
        "file_size": len(file),
        "footer": file[-_TRAILER_BYTES - footer_size : -_TRAILER_BYTES].hex(),
    }


def parquet_types(lake: Lake) -> list[Case]:
    cases = []
    for type_name in TYPES:
        writers = ["duckdb"] if type_name in CLIENT_TYPES else ["duckdb", "clients"]
        cases.append({"writers": writers} | _write(lake, type_name))
    for type_name, written_as in CLIENT_TYPES.items():
        case = _write(lake, written_as)
        case["column"]["type"] = type_name
        cases.append({"writers": ["clients"]} | case)
    return cases
