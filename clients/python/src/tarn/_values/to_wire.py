"""Arrow arrays and Python values in the API's wire form."""

import math
from collections.abc import Callable, Mapping
from datetime import time
from itertools import pairwise
from numbers import Integral
from typing import Any
from uuid import UUID

import pyarrow as pa

from tarn._filters.literals import Literal
from tarn._inputs.frames import is_missing
from tarn._values import temporal
from tarn._values.columns import Column, unnest, without_extension
from tarn.errors import SchemaMismatchError


def array_to_wire(array: pa.Array, column: Column) -> list[Any]:
    if not column.children:
        format_value = scalar_formatter(column)
        return [None if value is None else format_value(value) for value in comparable(array).to_pylist()]
    children, offsets = unnest(array)
    parts = [array_to_wire(child, field) for child, field in zip(children, column.children, strict=True)]
    values: list[Any]
    if offsets is None:
        names = [field.name for field in column.children]
        values = [dict(zip(names, row, strict=True)) for row in zip(*parts, strict=True)]
    else:
        items = parts[0] if column.type == "list" else [list(pair) for pair in zip(*parts, strict=True)]
        values = [items[start:end] for start, end in pairwise(offsets.to_pylist())]
    return [value if valid else None for value, valid in zip(values, array.is_valid().to_pylist(), strict=True)]


def comparable(array: pa.Array) -> pa.Array:
    """Dates and times as integers and UUIDs as bytes: forms that Arrow's kernels and Python can always hold."""
    if pa.types.is_temporal(array.type) and not pa.types.is_interval(array.type):
        return array.view(temporal.storage_type(array.type))
    return without_extension(array)


def scalar_formatter(column: Column) -> Callable[[Any], Any]:
    """The function takes a value of the column's `comparable` array."""
    arrow_type = column.arrow_type
    if column.type == "boolean":
        return bool
    if column.type == "uuid":
        return lambda value: str(UUID(bytes=value))
    if column.type == "interval":
        return lambda value: f"{value[0]} months {value[1]} days {value[2] // 1000} microseconds"
    if pa.types.is_temporal(arrow_type):
        return lambda ticks: temporal.format_ticks(arrow_type, ticks)
    if pa.types.is_decimal(arrow_type):
        return lambda value: f"{value:f}"
    if pa.types.is_binary(arrow_type):
        return lambda value: value.hex().upper()
    return str


def python_to_wire(value: object) -> Any:
    """For values whose column's type is left to the server."""
    if is_missing(value):
        return None
    if isinstance(value, bool | str):
        return value
    if getattr(value, "nanoseconds", 0) % 1000:
        raise SchemaMismatchError(f"{value} is more precise than a microsecond")
    if isinstance(value, pa.MonthDayNano):
        return f"{value.months} months {value.days} days {value.nanoseconds // 1000} microseconds"
    if isinstance(value, Mapping):
        return {name: _item_to_wire(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_item_to_wire(item) for item in value]
    return value.isoformat() if isinstance(value, time) else Literal.from_python(value).text


def _item_to_wire(item: object) -> Any:
    """Numbers stay numbers, since the list or dict that holds them may be a json column's document."""
    if isinstance(item, bool):
        return item
    if isinstance(item, Integral) and -(2**63) <= int(item) < 2**63:
        return int(item)
    return item if isinstance(item, float) and math.isfinite(item) else python_to_wire(item)


def row_to_wire(row: object) -> Any:
    """A row is a dict of values by column name, or a list of them in order."""
    if isinstance(row, Mapping):
        return {name: python_to_wire(value) for name, value in row.items()}
    return list(map(python_to_wire, row)) if isinstance(row, list | tuple) else python_to_wire(row)
