"""Turns what a Parquet file holds into the table's columns: matching fields, filling defaults, widening types."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tarn._json import Json
from tarn._values import temporal
from tarn._values.columns import INT128_TYPES, Column, fold_name, nest, type_family, without_extension
from tarn._values.from_wire import array_from_wire, scalar_array
from tarn.errors import ReadError

PARQUET_INTERVAL = struct.Struct("<iiI")  # months, days, milliseconds


def field_id(field: pa.Field) -> int | None:
    number = int((field.metadata or {}).get(b"PARQUET:field_id", -1))
    return number if number >= 0 else None


class _FieldIndex:
    """Finds fields in constant time. Of two with the same id or name, it finds the first."""

    def __init__(self, fields: Sequence[pa.Field]):
        self._last_first = list(enumerate(fields))[::-1]

    def __len__(self) -> int:
        return len(self._last_first)

    @cached_property
    def by_id(self) -> dict[int | None, int]:
        return {field_id(field): index for index, field in self._last_first}

    def named(self, name: str) -> int | None:
        return self._by_name[name] if name in self._by_name else self._by_folded_name.get(fold_name(name))

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {field.name: index for index, field in self._last_first}

    @cached_property
    def _by_folded_name(self) -> dict[str, int]:
        return {fold_name(field.name): index for index, field in self._last_first}


@dataclass(frozen=True)
class FieldMatcher:
    """How one level of a file relates to columns: by `mapping` if there is one, else by field id, else by position.

    `positions` has each top-level column's position in its table, by id. It is empty for the levels below.
    """

    positions: Mapping[int, int]
    mapping: Sequence[Json] | None
    path_values: Mapping[int, Any]

    def locate(self, column: Column, fields: Sequence[pa.Field]) -> int | None:
        """The index of the column's field, if there is one. For several columns, `locate_all` is linear."""
        return self.locate_all([column], fields)[0]

    def locate_all(self, columns: Iterable[Column], fields: Sequence[pa.Field]) -> list[int | None]:
        index = _FieldIndex(fields)
        return [self._locate(column, index) for column in columns]

    def inside(self, column: Column) -> "FieldMatcher":
        mapping = None if self.mapping is None else self._entries.get(column.id, {}).get("children", ())
        return FieldMatcher({}, mapping, self.path_values)

    def constant(self, column: Column, length: int) -> pa.Array:
        """The values of a column that the file lacks."""
        value = self.path_values.get(column.id, column.initial_default)
        return array_from_wire(column, [value]).take(pa.repeat(0, length))

    def _locate(self, column: Column, fields: _FieldIndex) -> int | None:
        if column.id in self.path_values:
            return None
        if self.mapping is not None:
            entry = self._entries.get(column.id)
            if entry is not None and entry.get("is_partition"):
                raise ReadError(f"the plan lacks the value that the path gives column {column.name!r}")
            return None if entry is None else fields.named(entry["name"])
        return self._locate_position(column, fields) if None in fields.by_id else fields.by_id.get(column.id)

    def _locate_position(self, column: Column, fields: _FieldIndex) -> int | None:
        """As DuckDB does. Refused where DuckDB would give another column's values, or NULLs inside nested ones."""
        position, named = self.positions.get(column.id), fields.named(column.name)
        if position is None or (column.children and position < len(fields)):
            problem = "is nested"
        elif named is not None and named != position:
            problem = f"is field {named + 1} of the file, but column {position + 1} of the table"
        else:
            return position if position < len(fields) else None
        raise ReadError(
            f"it has neither field ids nor a name mapping, and {column.name!r} {problem}",
            "drop the file from the table, and add it with import_files",
        )

    @cached_property
    def _entries(self) -> dict[int, Json]:
        return {entry["column_id"]: entry for entry in reversed(self.mapping or ())}


def convert_field(array: pa.Array, column: Column, matcher: FieldMatcher) -> pa.Array:
    """`matcher` describes the level at which `column` itself stands."""
    if not column.children and array.type == column.arrow_type and column.type != "timetz":
        return array
    array = without_extension(array.dictionary_decode() if pa.types.is_dictionary(array.type) else array)
    if pa.types.is_null(array.type):
        return array_from_wire(column, [None]).take(pa.repeat(0, len(array)))
    try:
        if column.type == "struct":
            return _convert_struct(array, column, matcher.inside(column))
        if column.children:
            return _convert_repeated(array, column, matcher.inside(column))
        return _convert_scalar(array, column)
    except (TypeError, ValueError, OverflowError, pa.ArrowNotImplementedError) as error:
        raise ReadError(f"column {column.name!r} is {column.type}, and the file has {array.type}: {error}") from error


def _convert_struct(array: pa.Array, column: Column, matcher: FieldMatcher) -> pa.Array:
    if not pa.types.is_struct(array.type):
        raise TypeError("that is not a struct")
    sources = array.flatten()
    children = [
        matcher.constant(child, len(array)) if index is None else convert_field(sources[index], child, matcher)
        for child, index in zip(column.children, matcher.locate_all(column.children, list(array.type)), strict=True)
    ]
    return nest(column, children, array.is_null())


def _convert_repeated(array: pa.Array, column: Column, matcher: FieldMatcher) -> pa.Array:
    """Elements, keys and values are found by position, since writers have named them in many ways."""
    if pa.types.is_map(array.type):
        array = array.view(pa.list_(array.type.field(0)))
    lengths = pc.list_value_length(array).fill_null(0).cast(pa.int32())
    offsets = pa.concat_arrays([pa.array([0], pa.int32()), pc.cumulative_sum_checked(lengths)])
    items = array.flatten()
    is_struct = pa.types.is_struct(items.type)
    # Before Parquet fixed the layout of lists, a group of one field could be the element or a wrapper around it.
    is_wrapped = is_struct and items.type.num_fields == 1 and column.children[0].type != "struct"
    sources = items.flatten() if is_struct and (column.type == "map" or is_wrapped) else [items]
    if len(sources) != len(column.children):
        raise TypeError("that is not a map")
    children = [convert_field(source, child, matcher) for source, child in zip(sources, column.children, strict=True)]
    return nest(column, children, array.is_null(), offsets)


def _convert_scalar(array: pa.Array, column: Column) -> pa.Array:
    source, target = array.type, column.arrow_type
    if column.type == "timetz":
        if not pa.types.is_time(source):
            raise TypeError("that is not a time")
        nanos = temporal.rescale(array, pa.time64("ns")).view(pa.int64()).to_pylist()
        return pa.array([None if value is None else temporal.format_timetz(value, 0) for value in nanos], target)
    if source == target:
        return array
    if column.type == "interval" and source == pa.binary(PARQUET_INTERVAL.size):
        return pa.array([None if value is None else _read_interval(value) for value in array.to_pylist()], target)
    if column.type == "time_ns" and pa.types.is_string(source):
        return array_from_wire(column, array.to_pylist())
    if column.type == "uuid":
        return pa.ExtensionArray.from_storage(target, array.cast(target.storage_type))
    if column.type in INT128_TYPES and pa.types.is_floating(source):
        return scalar_array(column, [None if value is None else round(value) for value in array.to_pylist()])
    if type_family(source) != type_family(target):
        raise TypeError("one does not widen to the other")
    if pa.types.is_temporal(target):
        return temporal.rescale(array, target)
    if pa.types.is_duration(source):
        array = array.view(pa.int64())
    if pa.types.is_decimal(target) and pa.types.is_integer(array.type):
        # Arrow would otherwise judge by the integer type's range, not by the values.
        array = array.cast(pa.decimal128(20, 0))
    return array.cast(target, safe=not pa.types.is_floating(target))


def _read_interval(value: bytes) -> tuple[int, int, int]:
    months, days, millis = PARQUET_INTERVAL.unpack(value)
    return months, days, millis * 10**6
