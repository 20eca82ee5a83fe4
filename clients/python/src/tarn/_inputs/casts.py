"""Casts what a caller gives to a column's type, refusing whatever would change a value, except to round a float."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from itertools import accumulate, chain
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc

from tarn._inputs.float_casts import cast_to_float
from tarn._inputs.frames import Values, is_instance, is_missing
from tarn._values import temporal
from tarn._values.columns import (
    INT128_TYPES,
    Column,
    Columns,
    find_column,
    nest,
    type_family,
    unnest,
    without_extension,
)
from tarn._values.from_wire import array_from_wire, parse_scalar
from tarn.errors import SchemaMismatchError

_ZONELESS_TYPES = {bool, int, float, str, bytes, date, Decimal}
_INT128_RANGES = {"int128": range(-(2**127), 2**127), "uint128": range(2**128)}


def match_names(columns: Sequence[Column], names: Sequence[str]) -> dict[int, int]:
    """For each column that is named, by its index, the index of its name."""
    columns = Columns.of(columns)
    matches: dict[int, int] = {}
    for position, name in enumerate(names):
        if matches.setdefault(find_column(columns, str(name)), position) != position:
            raise SchemaMismatchError(f"{name!r} is given twice")
    return matches


def repeat(one: pa.Array, length: int) -> pa.Array:
    return one.take(pa.repeat(0, length))


def nulls(column: Column, length: int) -> pa.Array:
    return repeat(array_from_wire(column, [None]), length)


@contextmanager
def _as_schema_mismatch(column: Column, source: object) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, ArithmeticError, pa.ArrowNotImplementedError) as error:
        raise SchemaMismatchError(
            f"column {column.name!r} is {column.type}, and the data has {source}: {error}"
        ) from error


def cast_column(values: Values, column: Column) -> pa.Array:
    if isinstance(values, list):
        return cast_values(values, column)
    return cast_array(values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values, column)


def cast_array(array: pa.Array, column: Column) -> pa.Array:
    if pa.types.is_run_end_encoded(array.type):
        array = pc.run_end_decode(array)
    if pa.types.is_dictionary(array.type):
        with _as_schema_mismatch(column, array.type):
            array = _plain(array.dictionary).take(array.indices)
    if array.null_count == len(array):
        return nulls(column, len(array))
    with _as_schema_mismatch(column, array.type):
        array = _plain(array)
        return _cast_nested(array, column) if column.children else _check(_cast_scalar(array, column), column)


def _plain(array: pa.Array) -> pa.Array:
    if getattr(array.type, "extension_name", None) == "pandas.period":
        raise TypeError("a period is stored as its ordinal; convert it with to_timestamp() or astype(str)")
    if array.type == pa.bool8():
        return array.storage.cast(pa.bool_())
    if pa.types.is_string_view(array.type) or pa.types.is_large_string(array.type):
        return array.cast(pa.string())
    return array.cast(pa.binary()) if pa.types.is_binary_view(array.type) else without_extension(array)


def _cast_nested(array: pa.Array, column: Column) -> pa.Array:
    if not pa.types.is_nested(array.type) or pa.types.is_struct(array.type) != (column.type == "struct"):
        raise TypeError(f"that is not a {column.type}")
    sources, offsets = unnest(array)
    if column.type == "struct":
        matches = match_names(column.children, array.type.names)
        sources = [sources[matches[i]] if i in matches else pa.nulls(len(array)) for i in range(len(column.children))]
    elif column.type == "map" and len(sources) == 1 and pa.types.is_struct(sources[0].type):
        sources = sources[0].flatten()  # Polars holds a map as a list of pairs
    if len(sources) != len(column.children):
        raise TypeError(f"that is not a {column.type}")
    children = [cast_array(source, child) for source, child in zip(sources, column.children, strict=True)]
    return _nest_checked(column, children, array.is_null(), offsets)


def _nest_checked(column: Column, children: list[pa.Array], missing: pa.Array, offsets: pa.Array | None) -> pa.Array:
    if column.type == "map":
        keys = without_extension(children[0])
        if keys.null_count:
            raise ValueError("a key is NULL")
        owners = pc.list_parent_indices(pa.ListArray.from_arrays(offsets, keys))
        if pa.types.is_nested(keys.type):
            keys = pa.array(map(repr, keys.to_pylist()), pa.string())
        elif pa.types.is_floating(keys.type):
            keys = pc.add(keys, 0.0)
        if len(pa.table({"map": owners, "key": keys}).group_by(["map", "key"]).aggregate([])) < len(keys):
            raise ValueError("a map has the same key twice")
    return nest(column, children, missing, offsets)


def _cast_scalar(array: pa.Array, column: Column) -> pa.Array:
    source, target, types = array.type, column.arrow_type, pa.types
    if source == target and column.type != "timetz":
        return array
    if types.is_floating(target) and (types.is_string(source) or _is_number(source)):
        return cast_to_float(array, target)
    if types.is_string(source) and not types.is_binary(target):
        return pa.array([None if text is None else parse_scalar(column, text) for text in array.to_pylist()], target)
    if column.type == "timetz" and types.is_time(source):
        nanos = temporal.rescale(array, pa.time64("ns")).view(pa.int64()).to_pylist()
        return pa.array([None if value is None else temporal.format_timetz(value, 0) for value in nanos], target)
    if column.type == "interval" and types.is_duration(source):
        unit, ticks = temporal.unit_nanos(source), array.view(pa.int64()).to_pylist()
        return pa.array([None if n is None else (0, *divmod(n * unit, temporal.DAY_NANOS)) for n in ticks], target)
    if column.type == "uuid":
        return pa.ExtensionArray.from_storage(target, array.cast(target.storage_type))
    if type_family(source) != type_family(target) or types.is_duration(source) or pa.bool_() in (source, target):
        raise TypeError("cast it first if that is meant")
    return _cast_temporal(array, target) if types.is_temporal(target) else _cast_number_or_bytes(array, target)


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _cast_temporal(array: pa.Array, target: pa.DataType) -> pa.Array:
    if getattr(array.type, "tz", None) not in (None, "UTC", "Etc/UTC", "+00:00") and not getattr(target, "tz", None):
        raise ValueError("a time zone is ambiguous for a type without one; convert to UTC or drop the zone")
    if pa.types.is_date64(array.type):
        array = array.view(pa.timestamp("ms"))
    converted = temporal.rescale(array, target)
    if not temporal.rescale(converted, array.type).equals(array):
        raise ValueError("a value is more precise than the type")
    return converted


def _cast_number_or_bytes(array: pa.Array, target: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(target) and not pa.types.is_decimal(array.type):
        # Through text, 0.1 is one tenth, and an integer is checked by its value and not by its type's range.
        return array.cast(pa.string()).cast(pa.decimal256(76, target.scale)).cast(target)
    return array.cast(target)


def _check(array: pa.Array, column: Column) -> pa.Array:
    """Refuses what the Arrow type can hold and the column's cannot."""
    if column.type == "json":
        for text in array.drop_null().to_pylist():
            json.loads(text, parse_int=str)
    elif column.type == "timetz":
        if any(temporal.parse_time(text)[0] % 1000 for text in array.drop_null().to_pylist()):
            raise ValueError("a value is more precise than a microsecond")
    elif column.type == "interval":
        if any(value[2] % 1000 for value in array.drop_null().to_pylist()):
            raise ValueError("a value is more precise than a microsecond")
    elif column.type in INT128_TYPES:
        if any(int(bound) not in _INT128_RANGES[column.type] for bound in pc.min_max(array).as_py().values()):
            raise ValueError("a value is out of range")
    elif column.type == "varchar" or pa.types.is_decimal(array.type):
        array.validate(full=True)
    return array


def cast_values(values: Sequence[Any], column: Column) -> pa.Array:
    """Python values, which may be of several types."""
    with _as_schema_mismatch(column, "Python values"):
        if column.children:
            return _cast_nested_values([None if is_missing(value) else value for value in values], column)
        if len(kinds := set(map(type, values))) == 1 and kinds < _ZONELESS_TYPES:
            return cast_array(_infer(list(values), column), column)
        groups: dict[object, list[int]] = defaultdict(list)
        for index, value in enumerate(values):
            groups[type(value), getattr(value, "tzinfo", None)].append(index)
        parts = [cast_array(_infer([values[i] for i in group], column), column) for group in groups.values()]
        if len(parts) <= 1:
            return parts[0] if parts else nulls(column, 0)
        return pa.concat_arrays(parts).take(pc.sort_indices(pa.array([i for group in groups.values() for i in group])))


def _infer(values: list[Any], column: Column) -> pa.Array:
    """The values are all of one Python type."""
    first = values[0]
    if is_missing(first):
        return pa.nulls(len(values))
    if is_instance(first, "pandas", "Timedelta"):
        return pa.array(values, pa.duration("ns" if any(value.nanoseconds for value in values) else "us"))
    if column.type == "json" and isinstance(first, dict | list):
        return pa.array([json.dumps(value, ensure_ascii=False) for value in values])
    if column.type == "interval" and isinstance(first, tuple):
        return pa.array(values, column.arrow_type)
    if type(first) is int and not -(2**63) <= min(values) <= max(values) < 2**63:
        return pa.array([Decimal(value) for value in values], pa.decimal256(76, 0))
    # Arrow would drop a time's zone, and the nanoseconds of a pandas Timestamp.
    has_more = isinstance(first, time) and first.tzinfo or isinstance(first, datetime) and type(first) is not datetime
    return pa.array([str(value) for value in values] if has_more or isinstance(first, UUID) else values)


def _cast_nested_values(values: Sequence[Any], column: Column) -> pa.Array:
    missing = pa.array([value is None for value in values], pa.bool_())
    values = [list(value) if is_instance(value, "numpy", "ndarray") else value for value in values]
    allowed = {"struct": (Mapping,), "list": (list, tuple), "map": (Mapping, list, tuple)}[column.type]
    for value in values:
        if value is not None and not isinstance(value, allowed):
            raise TypeError(f"a {type(value).__name__} is not a {column.type}")
    if column.type == "struct":
        fields = transpose([value or {} for value in values], column.children, None)
        return nest(column, [cast_values(*pair) for pair in zip(fields, column.children, strict=True)], missing)
    offsets = pa.array(accumulate((len(value or ()) for value in values), initial=0), pa.int32())
    items = list(chain.from_iterable(value.items() if isinstance(value, Mapping) else value or () for value in values))
    parts = [items] if column.type == "list" else [[key for key, _ in items], [item for _, item in items]]
    children = [cast_values(*pair) for pair in zip(parts, column.children, strict=True)]
    return _nest_checked(column, children, missing, offsets)


def transpose(rows: Sequence[Mapping[str, Any]], columns: Sequence[Column], absent: object) -> list[list[Any]]:
    """The values of each column, with `absent` where a row does not name it."""
    values: list[list[Any]] = [[absent] * len(rows) for _ in columns]
    layouts: dict[tuple[str, ...], dict[int, int]] = {}
    for number, row in enumerate(rows):
        names = tuple(row)
        if names not in layouts:
            layouts[names] = match_names(columns, names)
        for index, position in layouts[names].items():
            values[index][number] = row[names[position]]
    return values
