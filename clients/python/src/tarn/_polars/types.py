"""A table's columns in Polars' types."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from tarn._json import Json
from tarn._values import temporal
from tarn._values.columns import INT128_TYPES, Column, nest, nested_type, unnest, without_extension
from tarn.errors import ReadError, UnsupportedError

# Stands in for a type that Polars lacks. To count rows Polars reads its cheapest column, and it rates lists dearest.
PLACEHOLDER = pl.List(pl.Binary)

# What a type becomes before Polars imports it. Polars would wrap infinite seconds around, and has no wide decimals.
_IMPORTED_TYPES = {
    "timestamp_s": pa.timestamp("ms"),
    "int128": pa.string(),
    "uint128": pa.string(),
    "uuid": pa.binary(16),
}


class PolarsColumn:
    """Raises UnsupportedError for a column that Polars cannot hold."""

    def __init__(self, document: Json):
        self.column = Column.from_json(document, wide_integers=True)
        types = _types(self.column)
        if "interval" in types:
            raise UnsupportedError(f"column {self.column.name!r} holds intervals, and Polars has no type for them")
        self._imported = _imported(self.column)
        self._has_int128 = not types.isdisjoint(INT128_TYPES)
        self.dtype = _dtype(self.column, maps_as_lists=False)

    def series(self, array: pa.Array) -> pl.Series:
        series = pl.Series(self.column.name, _prepare(array, self._imported))
        if self._has_int128:  # Polars casts the keys of a map only by way of a list
            series = series.cast(_dtype(self.column, maps_as_lists=True))
        return series if series.dtype == self.dtype else series.cast(self.dtype)


def to_frame(batch: pa.RecordBatch, columns: Sequence[PolarsColumn]) -> pl.DataFrame:
    if not columns:
        return pl.DataFrame(height=len(batch))
    return pl.DataFrame({c.column.name: c.series(array) for c, array in zip(columns, batch.columns, strict=True)})


def _types(column: Column) -> set[str]:
    return {column.type}.union(*map(_types, column.children))


def _imported(column: Column) -> Column:
    if not column.children:
        return replace(column, arrow_type=_IMPORTED_TYPES.get(column.type, column.arrow_type))
    children = tuple(map(_imported, column.children))
    return replace(column, arrow_type=nested_type(column.type, children), children=children)


def _dtype(column: Column, maps_as_lists: bool) -> pl.DataType:
    children = [_dtype(child, maps_as_lists) for child in column.children]
    match column.type:
        case "struct":
            return pl.Struct({child.name: dtype for child, dtype in zip(column.children, children, strict=True)})
        case "list":
            return pl.List(children[0])
        case "map" if maps_as_lists:
            return pl.List(pl.Struct({"key": children[0], "value": children[1]}))
        case "map":
            return pl.Map(children[0], children[1])
        case "int128":
            return pl.Int128()
        case "uint128":
            return pl.UInt128()
    return pl.Series(pa.nulls(0, _imported(column).arrow_type)).dtype


def _prepare(array: pa.Array, imported: Column) -> pa.Array:
    target = imported.arrow_type
    if imported.children:
        sources, offsets = unnest(array)
        return nest(imported, list(map(_prepare, sources, imported.children)), array.is_null(), offsets)
    if pa.types.is_time(target):
        if pc.max(array.view(pa.int64())).as_py() == temporal.DAY_NANOS // temporal.unit_nanos(target):
            raise ReadError(f"column {imported.name!r} holds 24:00:00, which Polars cannot", "read it with scan")
    if array.type == target:
        return array
    return temporal.rescale(array, target) if pa.types.is_temporal(target) else without_extension(array).cast(target)
