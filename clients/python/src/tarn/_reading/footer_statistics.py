"""Decodes the statistics of a Parquet footer.

PyArrow's accessors abort the process on a damaged bound, and do not tell in which order a writer compared the values.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

# Types of Thrift's compact encoding.
_TRUE, _FALSE, _BYTE, _I64, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 3, 6, 7, 8, 9, 12
# Field ids of parquet.thrift.
_ROW_GROUPS, _COLUMN_ORDERS, _COLUMNS, _META_DATA, _STATISTICS = 4, 7, 1, 3, 12
_LEGACY_MAX, _LEGACY_MIN, _NULL_COUNT, _MAX, _MIN, _NAN_COUNT = 1, 2, 3, 5, 6, 9
_TYPE_ORDER, _IEEE_754_ORDER = 1, 2
_TAIL_BYTES = 8

# The fields of a struct, or the items of a list, that are to be kept, each with the selection for its own content.
_Selection = Mapping[int, "_Selection"]
_NOTHING: _Selection = {}


@dataclass(frozen=True)
class ChunkStatistics:
    """One leaf in one row group. The bounds are in Parquet's plain encoding, and None where they cannot be trusted."""

    min: bytes | None = None
    max: bytes | None = None
    null_count: int | None = None
    nan_count: int | None = None


def read_statistics(
    source: pa.NativeFile, metadata: pq.FileMetaData, leaves: Collection[int]
) -> dict[int, list[ChunkStatistics]]:
    """For each of the leaves, its statistics in every row group. PyArrow has read `metadata` from `source`."""
    data = source.read_at(metadata.serialized_size, source.size() - _TAIL_BYTES - metadata.serialized_size)
    fields = dict.fromkeys([_LEGACY_MAX, _LEGACY_MIN, _NULL_COUNT, _MAX, _MIN, _NAN_COUNT], _NOTHING)
    chunks = dict.fromkeys(leaves, {_META_DATA: {_STATISTICS: fields}})
    selection: _Selection = {
        _ROW_GROUPS: dict.fromkeys(range(metadata.num_row_groups), {_COLUMNS: chunks}),
        _COLUMN_ORDERS: dict.fromkeys(leaves, {_TYPE_ORDER: _NOTHING, _IEEE_754_ORDER: _NOTHING}),
    }
    try:
        footer, _ = _decode(data, 0, _STRUCT, selection)
        return {leaf: _leaf_statistics(metadata, footer, leaf) for leaf in leaves}
    except (LookupError, TypeError, AttributeError):
        # PyArrow passes over fields of a type that Parquet does not give them. The rows may still be readable.
        return dict.fromkeys(leaves, [ChunkStatistics()] * metadata.num_row_groups)


def _leaf_statistics(metadata: pq.FileMetaData, footer: dict[int, Any], leaf: int) -> list[ChunkStatistics]:
    described = metadata.schema.column(leaf)
    is_bytes = described.physical_type.endswith("BYTE_ARRAY")
    is_signed = not is_bytes and not described.converted_type.startswith("UINT")
    # Without a stated order a writer compared as signed, which is right for plain numbers alone.
    is_ordered = bool(footer[_COLUMN_ORDERS].get(leaf)) if _COLUMN_ORDERS in footer else is_signed
    # Before version 4, Arrow's C++ writer compared the bytes of decimals wrongly.
    if is_bytes and described.converted_type == "DECIMAL" and metadata.created_by.startswith("parquet-cpp version"):
        is_ordered = False
    found = []
    for group in range(metadata.num_row_groups):
        stored = footer[_ROW_GROUPS][group][_COLUMNS][leaf].get(_META_DATA, {}).get(_STATISTICS, {})
        low, high = (
            stored.get(current, stored.get(legacy) if is_signed else None) if is_ordered else None
            for current, legacy in ((_MIN, _LEGACY_MIN), (_MAX, _LEGACY_MAX))
        )
        found.append(ChunkStatistics(low, high, stored.get(_NULL_COUNT), stored.get(_NAN_COUNT)))
    return found


def _decode(data: bytes, at: int, kind: int, selection: _Selection) -> tuple[Any, int]:
    """The value that begins at `at`, and where it ends. Structs and lists become dicts, by field id or index."""
    if kind == _STRUCT:
        members, field = {}, 0
        while header := data[at]:
            field, at = (field + (header >> 4), at + 1) if header >> 4 else _integer(data, at + 1)
            if header & 15 not in (_TRUE, _FALSE):
                value, at = _decode(data, at, header & 15, selection.get(field, _NOTHING))
                if field in selection:
                    members[field] = value
        return members, at + 1
    if kind == _LIST:
        members, header = {}, data[at]
        size, at = _varint(data, at + 1) if header >> 4 == 15 else (header >> 4, at + 1)
        for index in range(size):
            value, at = _decode(data, at, header & 15, selection.get(index, _NOTHING))
            if index in selection:
                members[index] = value
        return members, at
    if kind == _BINARY:
        size, at = _varint(data, at)
        return data[at : at + size], at + size
    if kind == _DOUBLE:
        return None, at + 8
    if kind > _I64:
        raise TypeError(f"a footer holds no value of Thrift's type {kind}")
    return (None, at + 1) if kind <= _BYTE else _integer(data, at)


def _integer(data: bytes, at: int) -> tuple[int, int]:
    zigzag, at = _varint(data, at)
    return (zigzag >> 1) ^ -(zigzag & 1), at


def _varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while (byte := data[at]) > 127:
        number, shift, at = number | (byte & 127) << shift, shift + 7, at + 1
    return number | byte << shift, at + 1
