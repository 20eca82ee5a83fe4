"""What a writer needs to know of a table: as the server describes it, or as a create_table will make it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, TypeAlias

import pyarrow as pa

from tarn._fit import repeat
from tarn._frames import UNNAMED_INDEX, range_indexes
from tarn._schema import Column, find_column, fold_name, scalar_type
from tarn._sources import Given
from tarn._transport import Json
from tarn._values import array_from_wire
from tarn._wire import python_to_wire
from tarn.errors import SchemaMismatchError, UnsupportedError

# An Arrow schema, a type for each name, or columns as the API describes them.
Schema: TypeAlias = pa.Schema | Mapping[str, str | pa.DataType] | Sequence[Mapping[str, Any]]

_NAME = r'"(?:[^"]|"")*"|[^\s."(),]+'
_PARTITION_KEY = re.compile(rf"\s*(?:(\w+)\s*\(\s*(?:(\d+)\s*,\s*)?({_NAME})\s*\)|({_NAME}))\s*")
_SORT_KEY = re.compile(rf"\s*({_NAME})(?:\s+(asc|desc))?(?:\s+(nulls\s+(?:first|last)))?\s*", re.IGNORECASE)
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
_DEFAULT_OPTIONS = {
    "data_inlining_row_limit": "10",
    "target_file_size": str(512 << 20),
    "parquet_row_group_size": "122880",
    "parquet_compression": "snappy",
    "hive_file_pattern": "true",
    "sort_on_insert": "true",
}


@dataclass(frozen=True)
class SortKey:
    index: int
    descending: bool
    nulls_first: bool


class Definition:
    """`document` is shaped as the reply to GET tables/{name}."""

    def __init__(self, document: Json):
        self.document = document
        self.name: str = document["table"]
        self.folder: str = document["path"]
        self.options: dict[str, str] = _DEFAULT_OPTIONS | document["options"]
        self.inline_limit = int(self.options["data_inlining_row_limit"])

    @property
    def reference(self) -> Json:
        """The members by which an operation names this table and no other."""
        return {"table": self.name} | ({"table_id": self.document["id"]} if "id" in self.document else {})

    @cached_property
    def columns(self) -> list[Column]:
        try:
            return [Column.from_json(column, wide_integers=True) for column in self.document["columns"]]
        except UnsupportedError as error:
            raise UnsupportedError(f"cannot write rows of {self.name}: {error.message}", "use DuckDB") from error

    @cached_property
    def sort_keys(self) -> list[SortKey]:
        """The leading keys that are plain columns. The client runs no SQL, and order is only an aid to pruning."""
        indices = {fold_name(c.name): i for i, c in enumerate(self.columns) if not c.children and c.type != "interval"}
        keys = []
        for key in self.document["sort_by"] if self.options["sort_on_insert"] == "true" else ():
            index = indices.get(fold_name(_unquote(key["expression"])))
            if index is None:
                break
            descending = (key.get("direction") or "").lower().startswith("desc")
            keys.append(SortKey(index, descending, (key.get("null_order") or "").lower().endswith("first")))
        return keys

    def complete(self, given: Given) -> list[pa.Array]:
        """An array for every column, with defaults for those not given."""
        arrays, length = given
        return [arrays[i] if i in arrays else repeat(self._default(i), length) for i in range(len(self.columns))]

    def check_not_null(self, arrays: Sequence[pa.Array]) -> None:
        for array, column in zip(arrays, self.document["columns"], strict=True):
            if array.null_count and not column.get("nullable", True):
                raise SchemaMismatchError(f"column {column['name']!r} is NOT NULL, and a row has no value for it")

    def _default(self, index: int) -> pa.Array:
        column = self.document["columns"][index]
        if column.get("default_is_expression"):
            raise UnsupportedError(
                f"column {column['name']!r} defaults to the expression {column['default']}, and the client runs no SQL",
                "give the column a value",
            )
        return array_from_wire(self.columns[index], [column.get("default")])


def _unquote(name: str) -> str:
    return name[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*"', name) else name


def split_name(name: str) -> tuple[str, ...]:
    """A table's schema and own name."""
    parts = tuple(_unquote(part.strip()) for part in re.findall(r'\s*"(?:[^"]|"")*"\s*|[^.]+', name))
    return ("main", *parts) if len(parts) == 1 else parts


def name_key(name: str) -> tuple[str, ...]:
    """Equal for all spellings of one table's name."""
    return tuple(map(fold_name, split_name(name)))


def describe_columns(schema: Schema) -> list[Json]:
    if hasattr(schema, "__arrow_c_schema__"):
        fields = pa.schema(schema)
        return [
            {"name": field.name, **describe_type(field.type)} | ({} if field.nullable else {"nullable": False})
            for field in [*fields, *(pa.field(name, pa.int64()) for name in range_indexes(fields))]
            if not (fields.pandas_metadata and UNNAMED_INDEX.fullmatch(field.name))
        ]
    if isinstance(schema, Mapping):
        return [{"name": name, **describe_type(kind)} for name, kind in schema.items()]
    return [
        {name: python_to_wire(value) if name.endswith("default") else value for name, value in column.items()}
        | describe_type(column["type"])
        for column in schema
    ]


def describe_type(kind: str | pa.DataType) -> Json:
    types = pa.types
    if isinstance(kind, str):
        return {"type": kind}
    if types.is_dictionary(kind) or types.is_run_end_encoded(kind):
        return describe_type(kind.value_type)
    if types.is_struct(kind):
        name, fields = "struct", [(field.name, field.type) for field in kind]
    elif types.is_map(kind):
        name, fields = "map", [("key", kind.key_type), ("value", kind.item_type)]
    elif types.is_nested(kind) and not types.is_union(kind):
        name, fields = "list", [("element", kind.value_type)]
    else:
        return {"type": _scalar_name(kind)}
    return {"type": name, "children": [{"name": field, **describe_type(child)} for field, child in fields]}


def _scalar_name(kind: pa.DataType) -> str:
    types = pa.types
    if types.is_integer(kind):
        return str(kind)
    if types.is_floating(kind):
        return "float64" if kind == pa.float64() else "float32"
    if types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    if types.is_timestamp(kind):
        return "timestamptz" if kind.tz else f"timestamp_{kind.unit}".removesuffix("_us")
    if types.is_time(kind):
        return "time_ns" if kind.unit == "ns" else "time"
    for name, matches in {
        "boolean": kind in (pa.bool_(), pa.bool8()),
        "date": types.is_date(kind),
        "interval": types.is_interval(kind) or types.is_duration(kind),
        "uuid": kind == pa.uuid(),
        "json": isinstance(kind, pa.JsonType),
        "varchar": kind in (pa.string(), pa.large_string(), pa.string_view()),
        "blob": kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or types.is_fixed_size_binary(kind),
    }.items():
        if matches:
            return name
    raise UnsupportedError(f"DuckLake has no type for Arrow's {kind}", "cast the column to another type")


def foresee(operation: Json, lake: Json) -> Definition | None:
    """The table that a create_table will make, or None if only the server can read its spelling."""
    parts = split_name(operation["table"])
    is_plain = all(re.fullmatch(r"[\w-]+", part, re.ASCII) for part in parts)
    try:
        columns = _number(operation["columns"], count(1))
        typed = [Column.from_json(column) for column in columns]
        partition_by = [_partition_key(key, typed) for key in operation.get("partition_by", ())]
        sort_by = [_sort_key(key) for key in operation.get("sort_by", ())]
    except (ValueError, KeyError, UnsupportedError):
        return None
    folder = lake["data_path"] + ("/".join(parts) + "/" if is_plain else "")
    return Definition(
        {"table": operation["table"], "path": folder, "options": lake["options"], "columns": columns}
        | {"partition_by": partition_by, "sort_by": sort_by}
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
    return {"column_id": columns[find_column(columns, _unquote(name))].id, "transform": transform}


def _sort_key(key: str | Json) -> Json:
    if not isinstance(key, str):
        return key
    match = _SORT_KEY.fullmatch(key)
    return {"expression": match[1], "direction": match[2], "null_order": match[3]} if match else {"expression": key}
