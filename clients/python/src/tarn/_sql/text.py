"""Names, types and values in DuckDB's SQL."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from tarn._json import Json
from tarn._values.columns import Column, scalar_type
from tarn.errors import UnsupportedError
from tarn.expressions import quote_name

# Every other type has the same name in DuckLake and in DuckDB.
_TYPE_NAMES = {
    "int8": "TINYINT",
    "int16": "SMALLINT",
    "int32": "INTEGER",
    "int64": "BIGINT",
    "int128": "HUGEINT",
    "uint8": "UTINYINT",
    "uint16": "USMALLINT",
    "uint32": "UINTEGER",
    "uint64": "UBIGINT",
    "uint128": "UHUGEINT",
    "float32": "FLOAT",
    "float64": "DOUBLE",
    "timestamp_us": "TIMESTAMP",
    "timestamptz": "TIMESTAMP WITH TIME ZONE",
    "timetz": "TIME WITH TIME ZONE",
    "null": "INTEGER",
}
_FROM_HEXADECIMAL = {"blob": "{}", "geometry": "ST_GeomFromWKB({})", "variant": "variant_bytes_to_variant({})"}


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_path(parts: Sequence[str]) -> str:
    return ".".join(map(quote_name, parts))


def stand_in(names: Sequence[str], types: Iterable[str], tag: str = "") -> str:
    """A query with these columns, of whose rows DuckDB's optimiser knows nothing."""
    listed = ", ".join(map(quote_name, names))
    values = "".join(f"NULL::{each}, " for each in types)
    return f"SELECT {listed} FROM repeat_row({values}{quote_text(tag)}, num_rows := 1000000) AS stand_in({listed})"


def read_column(document: Json) -> Column:
    """Unlike Column.from_json this takes a variant, because no value passes through Arrow."""
    children = tuple(map(read_column, document.get("children", ())))
    type_name = document["type"].lower().strip('"')
    return Column(document["id"], document["name"], type_name, pa.null(), document.get("initial_default"), children)


def sql_type(column: Column) -> str:
    match column.type, column.children:
        case "list", (element,):
            return f"{sql_type(element)}[]"
        case "map", (key, value):
            return f"MAP({sql_type(key)}, {sql_type(value)})"
        case "struct", fields:
            return f"STRUCT({', '.join(f'{quote_name(field.name)} {sql_type(field)}' for field in fields)})"
    if column.type != "variant" and scalar_type(column.type, wide_integers=True) is None:
        raise UnsupportedError(f"column {column.name!r} has type {column.type}, which this client does not know")
    return _TYPE_NAMES.get(column.type, column.type.upper())


def union_all(queries: Sequence[str]) -> str:
    """A balanced tree, because DuckDB limits how deeply a query may nest."""
    if len(queries) == 1:
        return queries[0]
    middle = len(queries) // 2
    return f"({union_all(queries[:middle])}) UNION ALL ({union_all(queries[middle:])})"


def pack(whole: str, members: dict[str, str]) -> str:
    """A struct of `members`, which is NULL where `whole` is."""
    listed = ", ".join(f"{quote_name(name)} := {value}" for name, value in members.items())
    return f"CASE WHEN {whole} IS NOT NULL THEN struct_pack({listed}) END"


def constant(column: Column, value: Any) -> str:
    """`value` is in the API's form."""
    if value is None:
        return f"NULL::{sql_type(column)}"
    is_plain = not column.children and "\0" not in str(value)
    return _from_texts(column, quote_text(str(value))) if is_plain else f"{constant_list(column, [value])}[1]"


def constant_list(column: Column, values: Sequence[Any]) -> str:
    """The values travel as one JSON text, which parses far faster than a literal for each, and can hold a NUL."""
    texts = quote_text(json.dumps([_to_texts(column, value) for value in values], separators=(",", ":")))
    parsed = f"from_json({texts}, {quote_text(json.dumps([_structure(column)]))})"
    return f"list_transform({parsed}, lambda item: {_from_texts(column, 'item')})"


def _to_texts(column: Column, value: Any) -> Any:
    """Scalars become text. Structs and the entries of maps become objects with numbered members."""
    if value is None:
        return None
    if column.type == "list":
        return [_to_texts(column.children[0], item) for item in value]
    if column.type == "map":
        return [_number_members(column, entry) for entry in value]
    if column.type == "struct":
        return _number_members(column, [value[field.name] for field in column.children])
    return str(value)


def _number_members(column: Column, values: Sequence[Any]) -> Json:
    return {f"m{index}": _to_texts(child, values[index]) for index, child in enumerate(column.children)}


def _structure(column: Column) -> Any:
    members = {f"m{index}": _structure(child) for index, child in enumerate(column.children)}
    if column.type == "list":
        return [members["m0"]]
    return [members] if column.type == "map" else members or "VARCHAR"


def _from_texts(column: Column, texts: str) -> str:
    if column.type == "list":
        return f"list_transform({texts}, lambda item: {_from_texts(column.children[0], 'item')})"
    if column.type == "map":
        key, value = (_from_texts(child, f"item['m{index}']") for index, child in enumerate(column.children))
        return f"map_from_entries(list_transform({texts}, lambda item: {{'key': {key}, 'value': {value}}}))"
    if column.type == "struct":
        return pack(texts, {c.name: _from_texts(c, f"{texts}['m{index}']") for index, c in enumerate(column.children)})
    if column.type in _FROM_HEXADECIMAL:
        return _FROM_HEXADECIMAL[column.type].format(f"unhex({texts})")
    return f"CAST({texts} AS {sql_type(column)})"
