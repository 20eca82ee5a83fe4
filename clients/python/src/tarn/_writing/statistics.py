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
# The catalog keeps this many bytes of a text or blob bound, so more need not be sent.
_LONGEST_BOUND = 256


def _shorten(bound: object, is_max: bool) -> object:
    """Cuts a long text or blob such that it is still a bound. None for a maximum that nothing so short lies above."""
    if isinstance(bound, str) and len(data := bound[: _LONGEST_BOUND + 1].encode()) > _LONGEST_BOUND:
        text = data[:_LONGEST_BOUND].decode(errors="ignore")  # without the character that the cut splits
        if not is_max:
            return text
        # The next character must have as many bytes, and be no surrogate. Both hold if only its last byte differs.
        while text and text[-1].encode()[-1] in b"\x7f\xbf":
            text = text[:-1]
        return text[:-1] + chr(ord(text[-1]) + 1) if text else None
    if isinstance(bound, bytes) and len(bound) > _LONGEST_BOUND:
        if not is_max:
            return bound[:_LONGEST_BOUND]
        data = bound[:_LONGEST_BOUND].rstrip(b"\xff")
        return data[:-1] + bytes([data[-1] + 1]) if data else None
    return bound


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
            kept = [_shorten(self._bounds[0], is_max=False), _shorten(self._bounds[1], is_max=True)]
            low, high = (None if bound is None else scalar_formatter(self._column)(bound) for bound in kept)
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
