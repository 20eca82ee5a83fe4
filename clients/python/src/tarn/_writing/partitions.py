"""Splits rows by a table's partition keys, giving the values that DuckDB gives in UTC."""

import re
import struct
from collections.abc import Callable, Iterator
from typing import Any

import mmh3
import pyarrow as pa
import pyarrow.compute as pc

from tarn._tables.definition import TableDefinition
from tarn._values import temporal
from tarn._values.columns import INT128_TYPES, Column
from tarn._values.to_wire import comparable, scalar_formatter
from tarn._writing import folders
from tarn.errors import UnsupportedError

Partition = tuple[Any, ...]  # one value in wire form for each key

_WIDEST_SMALL_DECIMAL = 18
_CALENDAR: dict[str, Callable[[int], int]] = {  # each takes hours from 1970
    "year": lambda hours: temporal.civil_date(hours // 24)[0],
    "month": lambda hours: temporal.civil_date(hours // 24)[1],
    "day": lambda hours: temporal.civil_date(hours // 24)[2],
    "hour": lambda hours: hours % 24,
    "epoch_year": lambda hours: _CALENDAR["year"](hours) - 1970,
    "epoch_month": lambda hours: _CALENDAR["epoch_year"](hours) * 12 + _CALENDAR["month"](hours) - 1,
    "epoch_day": lambda hours: hours // 24,
    "epoch_hour": lambda hours: hours,
}


def _year_of_era(hours: int) -> int:
    """DuckDB leaves the era out for this one type, so 44 BC is 44."""
    year = _CALENDAR["year"](hours)
    return year if year > 0 else 1 - year


class _PartitionKey:
    def __init__(self, index: int, column: Column, transform: str):
        self._index = index
        self._is_calendar = transform in _CALENDAR
        self.column = column
        self.transform = transform
        self._apply: Callable[[Any], Any]
        if transform == "identity":
            self._apply = scalar_formatter(column)
        elif (transform, column.type) == ("year", "timestamptz"):
            self._apply = _year_of_era
        elif self._is_calendar:
            self._apply = _CALENDAR[transform]
        elif match := re.fullmatch(r"bucket\(([1-9]\d*)\)", transform):
            encode, count = _hash_input(column), int(match[1])
            self._apply = lambda value: (mmh3.hash(encode(value)) & 0x7FFFFFFF) % count
        else:
            raise UnsupportedError(f"this client cannot partition column {column.name!r} by {transform}")

    def text(self, value: Any) -> str | None:
        if value is None:
            return None
        return folders.duckdb_text(value, self.column) if self.transform == "identity" else str(value)

    def evaluate(self, batch: pa.RecordBatch) -> tuple[list[Any], pa.Array]:
        """The distinct partition values, and for each row the index of its own."""
        array = batch[self._index]
        inputs = _epoch_hours(array, self.transform) if self._is_calendar else comparable(array)
        encoded = inputs.dictionary_encode("encode")
        values = [None if value is None else self._apply(value) for value in encoded.dictionary.to_pylist()]
        numbers: dict[Any, int] = {}
        codes = pa.array([numbers.setdefault(value, len(numbers)) for value in values], pa.int64())
        return list(numbers), codes.take(encoded.indices)


class Partitioner:
    def __init__(self, definition: TableDefinition):
        indices = {column.id: index for index, column in enumerate(definition.columns) if not column.children}
        self._has_folders = definition.options["hive_file_pattern"] == "true"
        self._keys = []
        for key in definition.document["partition_by"]:
            if (index := indices.get(key["column_id"])) is None:
                raise UnsupportedError(f"{definition.name} is partitioned by a nested or dropped column")
            self._keys.append(_PartitionKey(index, definition.columns[index], key["transform"]))
        self._names = folders.key_names([(key.column, key.transform) for key in self._keys])

    def split(self, batch: pa.RecordBatch) -> Iterator[tuple[Partition, pa.RecordBatch]]:
        if not self._keys:
            yield (), batch
            return
        values, codes = zip(*(key.evaluate(batch) for key in self._keys), strict=True)
        names = [str(number) for number in range(len(codes))]
        table = pa.table([*codes, pa.arange(0, len(batch))], names=[*names, "row"])
        groups = table.group_by(names, use_threads=False).aggregate([("row", "list")])
        for group, rows in zip(groups.select(names).to_pylist(), groups["row_list"], strict=True):
            yield tuple(known[group[name]] for known, name in zip(values, names, strict=True)), batch.take(rows.values)

    def folder(self, partition: Partition) -> str:
        texts = [key.text(value) for key, value in zip(self._keys, partition, strict=True)]
        return folders.folder(self._names, texts) if self._has_folders else ""


def _epoch_hours(array: pa.Array, transform: str) -> pa.Array:
    """NULL for the infinities, which have no calendar parts."""
    ticks = comparable(array).cast(pa.int64())
    ticks = pc.if_else(pc.equal(pc.abs(ticks), temporal.infinity(array.type)), None, ticks)
    if pa.types.is_date(array.type):
        return pc.multiply(ticks, 24)
    if array.type.unit == "ns" and not transform.startswith("epoch_"):
        # DuckDB 1.5 rounds nanoseconds towards 1970 before it takes a calendar part.
        ticks = pc.multiply(pc.divide(ticks, 1000), 1000)
    per_hour = temporal.DAY_NANOS // 24 // temporal.unit_nanos(array.type)
    hours = pc.divide(ticks, per_hour)
    return pc.subtract(hours, pc.less(ticks, pc.multiply(hours, per_hour)).cast(pa.int64()))


def _hash_input(column: Column) -> Callable[[Any], bytes]:
    """Unlike Iceberg, DuckDB hashes UUIDs, unsigned integers and all 128-bit values as their text."""
    kind, types = column.arrow_type, pa.types
    if types.is_binary(kind):
        return bytes
    if types.is_floating(kind):
        return lambda value: struct.pack("<d", value + 0.0)
    if types.is_decimal(kind) and kind.precision <= _WIDEST_SMALL_DECIMAL:
        return lambda value: struct.pack("<q", int(f"{value:.{kind.scale}f}".replace(".", "")))
    if types.is_decimal(kind) and kind.precision == kind.scale:
        return lambda value: f"{value:f}".replace("0.", ".", 1).encode()
    if (
        column.type in ("varchar", "json", "uuid", *INT128_TYPES)
        or types.is_unsigned_integer(kind)
        or types.is_decimal(kind)
    ):
        text = scalar_formatter(column)
        return lambda value: str(text(value)).encode()
    if column.type in ("interval", "timetz"):
        raise UnsupportedError(f"this client cannot put column {column.name!r}, of type {column.type}, in buckets")
    return struct.Struct("<q").pack
