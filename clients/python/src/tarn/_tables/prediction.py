"""Predicts the definition of a table that a transaction creates, so that it can write the table's files."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from tarn._json import Json
from tarn._tables.definition import TableDefinition
from tarn._tables.names import split_name, unquote_name
from tarn._values.columns import Column, find_column, fold_name, scalar_type
from tarn.errors import UnsupportedError

_NAME = r'"(?:[^"]|"")*"|[^\s."(),]+'
_PARTITION_KEY = re.compile(rf"\s*(?:(\w+)\s*\(\s*(?:(\d+)\s*,\s*)?({_NAME})\s*\)|({_NAME}))\s*")
_SORT_KEY = re.compile(rf"\s*({_NAME})(?:\s*\b(asc|desc))?(?:\s*\bnulls\s+(first|last))?\s*", re.IGNORECASE)
_SQL_TYPES = {
    "bool": "boolean",
    "tinyint": "int8",
    "smallint": "int16",
    "int": "int32",
    "integer": "int32",
    "bigint": "int64",
    "double": "float64",
    "text": "varchar",
}


def predict_definition(operation: Json, lake: Json) -> TableDefinition | None:
    """The table that a create_table will make, or None if only the server can read its spelling."""
    parts = split_name(operation["table"])
    is_plain = all(re.fullmatch(r"[\w-]+", part, re.ASCII) for part in parts)
    try:
        columns = _number(operation["columns"], count(1))
        typed = [Column.from_json(column) for column in columns]
        partition_by = [_partition_key(key, typed) for key in operation.get("partition_by", ())]
        sort_by = [_sort_key(key, typed) for key in operation.get("sort_by", ())]
    except (ValueError, KeyError, UnsupportedError):
        return None
    folder = lake["data_path"] + ("/".join(parts) + "/" if is_plain else "")
    return TableDefinition(
        {"table": operation["table"], "path": folder, "effective_options": lake["effective_options"]}
        | {"columns": columns, "partition_by": partition_by, "sort_by": sort_by}
    )


def _number(columns: Sequence[Json], ids: Iterator[int], names: Sequence[str] = ()) -> list[Json]:
    """Ids run from 1, depth first."""
    numbered = []
    for index, column in enumerate(columns):
        kind = _SQL_TYPES.get(column["type"].lower(), column["type"].lower())
        if scalar_type(kind, False) is None and not column.get("children"):
            raise ValueError(kind)
        known = {**column, "id": next(ids), "type": kind, "name": names[index] if names else column["name"]}
        child_names = {"list": ["element"], "map": ["key", "value"]}.get(kind, [])
        numbered.append(known | {"children": _number(column.get("children", ()), ids, child_names)})
    return numbered


def _partition_key(key: str | Json, columns: Sequence[Column]) -> Json:
    if not isinstance(key, str):
        name, transform = key["column"], key.get("transform", "identity")
    elif match := _PARTITION_KEY.fullmatch(key):
        name, transform = match[3] or match[4], f"{match[1]}({match[2]})" if match[2] else match[1] or "identity"
    else:
        raise ValueError(key)
    return {
        "column_id": columns[find_column(columns, unquote_name(name))].id,
        "transform": transform.lower().replace(" ", ""),
    }


def _sort_key(key: str | Json, columns: Sequence[Column]) -> Json:
    """A key that names no column gets no `column_id`, so the rows are not sorted by it."""
    if isinstance(key, str):
        match = _SORT_KEY.fullmatch(key)
        name, direction, nulls = match.groups() if match else (key, None, None)
        key = {"expression": name, "direction": direction, "null_order": nulls and f"NULLS_{nulls}"}
    ids = {fold_name(column.name): column.id for column in columns}
    return {**key, "column_id": ids.get(fold_name(unquote_name(key["expression"])))}
