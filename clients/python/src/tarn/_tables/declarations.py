"""Describes Arrow schemas and types in the form that create_table and add_column take."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import pyarrow as pa

from tarn._inputs.frames import UNNAMED_INDEX, range_indexes
from tarn._json import Json
from tarn._values.to_wire import python_to_wire
from tarn.errors import UnsupportedError

# An Arrow schema, a type for each name, or columns as the API describes them.
Schema: TypeAlias = pa.Schema | Mapping[str, str | pa.DataType] | Sequence[Mapping[str, Any]]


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
