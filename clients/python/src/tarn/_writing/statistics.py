"""The bounds and counts of one file's columns, gathered from the values as they are written."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tarn._json import Json
from tarn._values.columns import INT128_TYPES, Column, unnest
from tarn._values.to_wire import comparable, scalar_formatter
from tarn.expressions import quote_name

# DuckDB rounds 128-bit integers when it rewrites a file, and orders intervals and zoned times in its own way.
_UNBOUNDED_TYPES = ("null", "interval", "timetz", *INT128_TYPES)
# More than the 256 bytes to which the server cuts a bound, raising the upper one.
_LONGEST_BOUND = 300


class _LeafStatistics:
    def __init__(self, column: Column):
        self._column = column
        self._null_count = 0
        self._value_count = 0
        self._contains_nan = False
        self._bounds: list[Any] = []

    def add(self, array: pa.Array, absent: int) -> None:
        self._null_count += array.null_count + absent
        self._value_count += len(array) - array.null_count
        if self._column.type in _UNBOUNDED_TYPES:
            return
        if pa.types.is_floating(array.type) and (is_nan := pc.is_nan(array)).true_count:
            self._contains_nan = True
            array = array.filter(pc.invert(is_nan))
        if array.null_count < len(array):
            candidates = [*self._bounds, *pc.min_max(comparable(array)).as_py().values()]
            self._bounds = [min(candidates), max(candidates)]

    def to_json(self) -> Json:
        document: Json = {"null_count": self._null_count, "value_count": self._value_count}
        if pa.types.is_floating(self._column.arrow_type):
            document["contains_nan"] = self._contains_nan
        if self._bounds:
            kept = [bound[:_LONGEST_BOUND] if isinstance(bound, str | bytes) else bound for bound in self._bounds]
            low, high = map(scalar_formatter(self._column), kept)
            document |= {"min": low, "max": high, "exact": kept == self._bounds}
        return document


class Statistics:
    def __init__(self, columns: Sequence[Column]):
        self._columns = columns
        self._leaves: dict[str, _LeafStatistics] = {}

    def add(self, arrays: Sequence[pa.Array]) -> None:
        """Arrays beyond the columns, such as row ids, are ignored."""
        for array, column in zip(arrays, self._columns, strict=False):
            self._add(array, column, quote_name(column.name), 0)

    def to_json(self) -> Json:
        return {path: leaf.to_json() for path, leaf in self._leaves.items()}

    def _add(self, array: pa.Array, column: Column, path: str, absent: int) -> None:
        """`absent` counts the NULL and empty lists above, which DuckDB counts as NULLs of the leaf."""
        if not column.children:
            self._leaves.setdefault(path, _LeafStatistics(column)).add(array, absent)
            return
        children, offsets = unnest(array)
        if offsets is not None:
            absent += pc.equal(offsets[1:], offsets[:-1]).true_count
        for child, field in zip(children, column.children, strict=True):
            self._add(child, field, f"{path}.{quote_name(field.name)}", absent)
