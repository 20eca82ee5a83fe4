"""Arrow arrays and Python values in the API's wire form."""

from collections.abc import Callable, Mapping
from datetime import time
from itertools import pairwise
from typing import Any
from uuid import UUID

import pyarrow as pa

from tarn import _temporal
from tarn._literals import Literal
from tarn._schema import Column, unnest, without_extension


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
        return array.view(_temporal.storage_type(array.type))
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
        return lambda ticks: _temporal.format_ticks(arrow_type, ticks)
    if pa.types.is_decimal(arrow_type):
        return lambda value: f"{value:f}"
    if pa.types.is_binary(arrow_type):
        return lambda value: value.hex().upper()
    return str


def python_to_wire(value: object) -> Any:
    """For values whose column's type is left to the server."""
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, pa.MonthDayNano):
        return f"{value.months} months {value.days} days {value.nanoseconds // 1000} microseconds"
    if isinstance(value, Mapping):
        return {name: python_to_wire(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [python_to_wire(item) for item in value]
    return value.isoformat() if isinstance(value, time) else Literal.from_python(value).text
