"""A table's columns, and the Arrow type of each DuckLake type."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tarn._json import Json
from tarn.errors import ColumnNotFoundError, UnsupportedError

INT128_TYPES = ("int128", "uint128")

_SCALAR_TYPES = {
    "null": pa.null(),
    "boolean": pa.bool_(),
    "int8": pa.int8(),
    "int16": pa.int16(),
    "int32": pa.int32(),
    "int64": pa.int64(),
    "uint8": pa.uint8(),
    "uint16": pa.uint16(),
    "uint32": pa.uint32(),
    "uint64": pa.uint64(),
    "float32": pa.float32(),
    "float64": pa.float64(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "time_ns": pa.time64("ns"),
    "timetz": pa.string(),
    "timestamp": pa.timestamp("us"),
    "timestamp_us": pa.timestamp("us"),
    "timestamp_s": pa.timestamp("s"),
    "timestamp_ms": pa.timestamp("ms"),
    "timestamp_ns": pa.timestamp("ns"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "interval": pa.month_day_nano_interval(),
    "varchar": pa.string(),
    "json": pa.string(),
    "blob": pa.binary(),
    "geometry": pa.binary(),
    "uuid": pa.uuid(),
}
_DECIMAL = re.compile(r"decimal\((\d+), *(\d+)\)")
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


@dataclass(frozen=True)
class Column:
    """A column or a field of one. `initial_default` is in wire form."""

    id: int
    name: str
    type: str
    arrow_type: pa.DataType
    initial_default: Any = None
    children: tuple["Column", ...] = ()

    @classmethod
    def from_json(cls, document: Json, wide_integers: bool = False) -> "Column":
        name, type_name = document["name"], document["type"].lower().strip('"')
        children = Columns(cls.from_json(child, wide_integers) for child in document.get("children", ()))
        arrow_type = nested_type(type_name, children) if children else scalar_type(type_name, wide_integers)
        if arrow_type is None:
            raise UnsupportedError(
                f"column {name!r} has type {type_name}, which this client cannot read", "leave it out of `columns`"
            )
        return cls(document["id"], name, type_name, arrow_type, document.get("initial_default"), children)

    @property
    def field(self) -> pa.Field:
        # Always nullable: DuckDB marks struct fields NOT NULL that hold NULLs.
        return pa.field(self.name, self.arrow_type)


class Columns(tuple[Column, ...]):
    """Columns among which find_column takes constant time."""

    @staticmethod
    def of(columns: Iterable[Column]) -> "Columns":
        return columns if isinstance(columns, Columns) else Columns(columns)

    @cached_property
    def indexes(self) -> dict[str, int]:
        """By folded name."""
        return {fold_name(column.name): index for index, column in reversed(list(enumerate(self)))}


def scalar_type(type_name: str, wide_integers: bool) -> pa.DataType | None:
    if type_name in INT128_TYPES:
        return pa.decimal256(39, 0) if wide_integers else pa.decimal128(38, 0)
    if match := _DECIMAL.fullmatch(type_name):
        return pa.decimal128(int(match[1]), int(match[2]))
    return _SCALAR_TYPES.get(type_name)


def nested_type(type_name: str, children: tuple[Column, ...]) -> pa.DataType | None:
    match type_name, children:
        case "struct", _:
            return pa.struct([child.field for child in children])
        case "list", (element,):
            return pa.list_(element.arrow_type)
        case "map", (key, value):
            return pa.map_(key.arrow_type, value.arrow_type)
    return None


def fold_name(name: str) -> str:
    """Names match without regard to ASCII case, and to no other."""
    return name.translate(_ASCII_LOWER)


def find_column(columns: Iterable[Column], name: str) -> int:
    known = Columns.of(columns)
    if (index := known.indexes.get(fold_name(name))) is None:
        names = ", ".join(column.name for column in known)
        raise ColumnNotFoundError(f"there is no column or field {name!r}", f"there are: {names}")
    return index


def nest(column: Column, children: list[pa.Array], nulls: pa.Array, offsets: pa.Array | None = None) -> pa.Array:
    """Builds a nested column from its children's arrays. Lists and maps need `offsets`."""
    if column.type == "struct":
        return pa.StructArray.from_arrays(children, fields=list(column.arrow_type), mask=nulls)
    array_class = pa.ListArray if column.type == "list" else pa.MapArray
    return array_class.from_arrays(offsets, *children, type=column.arrow_type, mask=nulls)


def without_extension(array: pa.Array) -> pa.Array:
    return array.storage if isinstance(array, pa.ExtensionArray) else array


def unnest(array: pa.Array) -> tuple[list[pa.Array], pa.Array | None]:
    """The reverse of `nest`: the children's arrays, and the offsets of a list or map. A NULL list has no items."""
    if pa.types.is_struct(array.type):
        return array.flatten(), None
    is_map = pa.types.is_map(array.type)
    lists = array.view(pa.list_(array.type.field(0))) if is_map else array
    lengths = pc.list_value_length(lists).fill_null(0).cast(pa.int32())
    offsets = pa.concat_arrays([pa.array([0], pa.int32()), pc.cumulative_sum_checked(lengths)])
    return lists.flatten().flatten() if is_map else [lists.flatten()], offsets


def type_family(arrow_type: pa.DataType) -> str:
    types = pa.types
    if types.is_date(arrow_type) or types.is_timestamp(arrow_type):
        return "instant"
    if types.is_time(arrow_type):
        return "time"
    if types.is_nested(arrow_type) or types.is_interval(arrow_type):
        return str(arrow_type)
    is_number = types.is_primitive(arrow_type) or types.is_decimal(arrow_type)
    return "number" if is_number else "bytes"
