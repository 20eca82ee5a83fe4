"""Values in the API's wire form, such as inlined rows and defaults, as Arrow arrays."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate
from typing import Any
from uuid import UUID

import pyarrow as pa

from tarn._values import temporal
from tarn._values.columns import INT128_TYPES, Column, nest
from tarn.errors import ReadError

_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


def array_from_wire(column: Column, values: Sequence[Any]) -> pa.Array:
    if column.children:
        return _nested_array(column, values)
    try:
        return scalar_array(column, [None if value is None else parse_scalar(column, value) for value in values])
    except (ValueError, ArithmeticError, pa.ArrowException) as error:
        raise ReadError(f"a value of column {column.name!r} does not fit {column.arrow_type}: {error}") from error


def _nested_array(column: Column, values: Sequence[Any]) -> pa.Array:
    nulls = pa.array([value is None for value in values], pa.bool_())
    if column.type == "struct":
        fields = [
            array_from_wire(child, [None if value is None else value[child.name] for value in values])
            for child in column.children
        ]
        return nest(column, fields, nulls)
    offsets = pa.array(accumulate((len(value or ()) for value in values), initial=0), pa.int32())
    items = [item for value in values for item in value or ()]
    parts = [items] if column.type == "list" else [[pair[0] for pair in items], [pair[1] for pair in items]]
    children = [array_from_wire(child, part) for child, part in zip(column.children, parts, strict=True)]
    return nest(column, children, nulls, offsets)


def scalar_array(column: Column, values: list[Any]) -> pa.Array:
    """Takes what parse_scalar returns."""
    if column.type in INT128_TYPES:
        limit = 10**column.arrow_type.precision
        if any(value is not None and not -limit < value < limit for value in values):
            raise ReadError(
                f"column {column.name!r} holds a value of more than {column.arrow_type.precision} digits",
                "scan with wide_integers=True",
            )
    return pa.array(values, column.arrow_type)


def parse_scalar(column: Column, value: Any) -> Any:
    """Gives the Python value from which PyArrow builds the column's type; dates and times become integers."""
    arrow_type = column.arrow_type
    if column.type == "boolean":
        return parse_boolean(str(value))
    if pa.types.is_integer(arrow_type) or column.type in INT128_TYPES:
        return int(value)
    if pa.types.is_floating(arrow_type):
        return float(value)
    if pa.types.is_decimal(arrow_type):
        return Decimal(str(value))
    if column.type == "interval":
        return temporal.parse_interval(value)
    if column.type == "timetz":
        return temporal.format_timetz(*temporal.parse_time(value))
    if pa.types.is_temporal(arrow_type):
        return _parse_ticks(arrow_type, value)
    if column.type == "uuid":
        return UUID(value.strip()).bytes
    return bytes.fromhex(value) if pa.types.is_binary(arrow_type) else value


def parse_boolean(text: str) -> bool:
    if (value := _BOOLEANS.get(text.strip().lower())) is None:
        raise ValueError("write true or false")
    return value


def _parse_ticks(arrow_type: pa.DataType, text: str) -> int:
    if pa.types.is_time(arrow_type):
        nanos, offset = temporal.parse_time(text)
    elif sign := temporal.infinity_sign(text):
        return sign * temporal.infinity(arrow_type)
    else:
        nanos, offset = temporal.parse_timestamp(text)
    if offset and getattr(arrow_type, "tz", None) is None:
        raise ValueError("an offset is ambiguous for a type without a time zone")
    ticks, rest = divmod(nanos - offset * 10**9, temporal.unit_nanos(arrow_type))
    if rest:
        raise ValueError("it is more precise than the type")
    return ticks
