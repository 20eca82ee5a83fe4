"""Which field of a Parquet file DuckDB reads for each column of a table.

Each file has one row, in which every text is the path of its field, and each list or map has one entry. So the row that
DuckDB reads shows where each value came from.
"""

from collections.abc import Sequence
from typing import Any

from spec.generate.lake import CATALOG, Case, Lake, quote
from tests.harness import sql_literal


def text(field_id: int | None, name: str, **more: str) -> Case:
    """A column of a table, or a field of a file. A table's ids must count from 1, depth first."""
    return {"id": field_id, "name": name, "type": "varchar", **more}


def nested(field_id: int | None, name: str, type_name: str, *children: Case) -> Case:
    return {"id": field_id, "name": name, "type": type_name, "children": list(children)}


def mapped(name: str, column_id: int, *children: Case, is_partition: bool = False) -> Case:
    """An entry of a name mapping."""
    return {"name": name, "column_id": column_id, "is_partition": is_partition, "children": list(children)}


def _case(name: str, matched_by: str, columns: Sequence[Case], fields: Sequence[Case], **more: object) -> Case:
    return {"name": name, "matched_by": matched_by, "columns": columns, "fields": fields, **more}


FLAT = [text(1, "a"), text(2, "b")]
WITH_DEFAULT = [text(1, "a"), text(2, "b", initial_default="initial")]
STRUCT = [nested(1, "s", "struct", text(2, "a"), text(3, "b", initial_default="initial"))]
LIST = [nested(1, "l", "list", nested(2, "element", "struct", text(3, "a"), text(4, "b")))]
MAP = [nested(1, "m", "map", text(2, "key"), nested(3, "value", "struct", text(4, "a"), text(5, "b")))]
CASES = [
    _case("the same ids and names", "id", FLAT, FLAT),
    _case("columns that swapped names", "id", FLAT, [text(2, "a"), text(1, "b")]),
    _case("a column that was dropped and added again", "id", FLAT, [text(1, "a"), text(9, "b")]),
    _case("an added column with a default", "id", WITH_DEFAULT, [text(1, "a")]),
    _case("a struct's renamed fields", "id", STRUCT, [nested(1, "old", "struct", text(3, "a"), text(2, "b"))]),
    _case("a struct's added field", "id", STRUCT, [nested(1, "s", "struct", text(2, "a"), text(9, "b"))]),
    _case("a struct that the file lacks", "id", [*STRUCT, text(4, "c")], [text(4, "c")]),
    _case(
        "a struct in a list",
        "id",
        LIST,
        [nested(1, "l", "list", nested(2, "element", "struct", text(4, "a"), text(9, "b")))],
    ),
    _case(
        "a struct in a map",
        "id",
        MAP,
        [nested(1, "m", "map", text(2, "key"), nested(3, "value", "struct", text(5, "x"), text(4, "y")))],
    ),
    _case(
        "mapped names", "mapping", FLAT, [text(None, "y"), text(None, "x")], mapping=[mapped("x", 1), mapped("y", 2)]
    ),
    _case("a mapping overrides ids", "mapping", FLAT, FLAT, mapping=[mapped("b", 1), mapped("a", 2)]),
    _case(
        "a field that the mapping leaves out",
        "mapping",
        WITH_DEFAULT,
        [text(None, "a"), text(None, "b")],
        mapping=[mapped("a", 1)],
    ),
    _case(
        "names that differ in a letter outside ASCII",
        "mapping",
        FLAT,
        [text(None, "É"), text(None, "é")],
        mapping=[mapped("é", 1), mapped("É", 2)],
    ),
    _case(
        "a struct's mapped fields",
        "mapping",
        STRUCT,
        [nested(None, "S", "struct", text(None, "b"), text(None, "X"))],
        mapping=[mapped("S", 1, mapped("X", 2))],
    ),
    _case(
        "a mapped struct in a list",
        "mapping",
        LIST,
        [nested(None, "l", "list", nested(None, "element", "struct", text(None, "b"), text(None, "a")))],
        mapping=[mapped("l", 1, mapped("list", 2, mapped("a", 3), mapped("b", 4)))],
    ),
    _case(
        "a value from the path",
        "mapping",
        FLAT,
        [text(None, "a")],
        mapping=[mapped("a", 1), mapped("b", 2, is_partition=True)],
        folder="b=x%20y/",
        path_values=[{"column_id": 2, "value": "x y"}],
    ),
    _case("no ids", "position", FLAT, [text(None, "a"), text(None, "b")]),
    _case("no ids, and other names", "position", FLAT, [text(None, "x"), text(None, "y")]),
    _case("no ids, and too few fields", "position", WITH_DEFAULT, [text(None, "a")]),
    _case("no ids, and another order", "position", FLAT, [text(None, "B"), text(None, "A")], refused=True),
    _case(
        "no ids, and a struct",
        "position",
        STRUCT,
        [nested(None, "s", "struct", text(None, "a"), text(None, "b"))],
        refused=True,
    ),
]


def _type_sql(column: Case) -> str:
    children = column.get("children", [])
    parts = [_type_sql(child) for child in children]
    if column["type"] == "struct":
        return f"STRUCT({', '.join(quote(c['name']) + ' ' + part for c, part in zip(children, parts, strict=True))})"
    return {"list": "{}[]", "map": "MAP({}, {})", "varchar": "VARCHAR"}[column["type"]].format(*parts)


def _value_sql(field: Case, prefix: str = "") -> str:
    path, children = prefix + field["name"], field.get("children", [])
    parts = [_value_sql(child, f"{path}.") for child in children]
    if field["type"] == "struct":
        return f"{{{', '.join(quote(c['name']) + ': ' + part for c, part in zip(children, parts, strict=True))}}}"
    return {"list": "[{}]", "map": "MAP {{{}: {}}}", "varchar": sql_literal(path)}[field["type"]].format(*parts)


def _ids_sql(fields: Sequence[Case]) -> list[str]:
    """The entries of COPY's option FIELD_IDS."""
    return [
        f"{quote(field['name'])}: {{{', '.join([f'__duckdb_field_id: {field_id}', *_ids_sql(children)])}}}"
        for field in fields
        for field_id, children in [(field["id"], field.get("children", []))]
        if field_id is not None
    ]


def _set_defaults(lake: Lake, table_id: int, columns: Sequence[Case]) -> None:
    for column in columns:
        if "initial_default" in column:
            lake.sql(
                f"UPDATE {CATALOG}.ducklake_column SET initial_default = ? WHERE table_id = ? AND column_id = ?",
                *(column["initial_default"], table_id, column["id"]),
            )
        _set_defaults(lake, table_id, column.get("children", []))


def _add_mapping(lake: Lake, mapping_id: int, entries: Sequence[Case], parent: int | None) -> None:
    for entry in entries:
        column_id = entry["column_id"]
        lake.sql(
            f"INSERT INTO {CATALOG}.ducklake_name_mapping VALUES (?, ?, ?, ?, ?, ?)",
            *(mapping_id, column_id, entry["name"], column_id, parent, entry["is_partition"]),
        )
        _add_mapping(lake, mapping_id, entry["children"], column_id)


def _register(lake: Lake, table: str, case: Case) -> None:
    """Writes the case's file, and adds it to the catalog as any writer may. The table's id serves for all new ids."""
    table_id = lake.table_id(table)
    path = lake.folder / table / case.get("folder", "") / "file.parquet"
    path.parent.mkdir(parents=True)
    values = ", ".join(f"{_value_sql(field)} AS {quote(field['name'])}" for field in case["fields"])
    ids = ", ".join(_ids_sql(case["fields"]))
    lake.sql(f"COPY (SELECT {values}) TO {sql_literal(path)} (FORMAT parquet{f', FIELD_IDS {{{ids}}}' if ids else ''})")
    _set_defaults(lake, table_id, case["columns"])
    if "mapping" in case:
        lake.sql(f"INSERT INTO {CATALOG}.ducklake_column_mapping VALUES ($1, $1, 'map_by_name')", table_id)
        _add_mapping(lake, table_id, case["mapping"], None)
    lake.sql(
        f"""INSERT INTO {CATALOG}.ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative,
        file_format, record_count, file_size_bytes, row_id_start, mapping_id)
        VALUES ($1, $1, 0, $2, false, 'parquet', 1, $3, 0, $4)""",
        *(table_id, str(path), path.stat().st_size, table_id if "mapping" in case else None),
    )


def _api_form(column: Case, value: Any) -> object:
    if value is None or "children" not in column:
        return value
    children = column["children"]
    if column["type"] == "struct":
        return {child["name"]: _api_form(child, value[child["name"]]) for child in children}
    if column["type"] == "list":
        return [_api_form(children[0], item) for item in value]
    return [[key, _api_form(children[1], item)] for key, item in value.items()]


def field_matching(lake: Lake) -> list[Case]:
    tables = [lake.create_table(f"{c['name']} {_type_sql(c)}" for c in case["columns"]) for case in CASES]
    for table, case in zip(tables, CASES, strict=True):
        _register(lake, table, case)
    lake.sql(f"UPDATE {CATALOG}.ducklake_snapshot SET next_file_id = next_catalog_id")
    lake.create_table(["x INT"])  # a new schema version makes DuckDB read the catalog again
    return [
        case | {"row": list(map(_api_form, case["columns"], lake.sql(f"FROM {table}")[0]))}
        for table, case in zip(tables, CASES, strict=True)
    ]
