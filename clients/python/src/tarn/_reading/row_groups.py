"""Finds the row groups of a Parquet file that may hold a row which matches a filter."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tarn._filters.bounds import Bounds
from tarn._filters.predicates import Predicate
from tarn._reading.fields import FieldMatcher, convert_field
from tarn._reading.footer_statistics import ChunkStatistics, read_statistics
from tarn._values import temporal
from tarn._values.columns import Column, type_family, without_extension
from tarn.errors import ReadError

_PLAIN_FORMATS = {"BOOLEAN": "<?", "INT32": "<i", "INT64": "<q", "FLOAT": "<f", "DOUBLE": "<d"}


@dataclass(frozen=True)
class _Leaf:
    """A column or struct field that the file stores, as `stored_type` in the leaf numbered `index`."""

    index: int
    physical_type: str
    stored_type: pa.DataType
    column: Column
    is_nested: bool


def matching_row_groups(
    source: pa.NativeFile,
    parquet: pq.ParquetFile,
    columns: Sequence[Column],
    matcher: FieldMatcher,
    predicate: Predicate,
) -> set[int]:
    """`predicate` is bound to `columns`."""
    metadata = parquet.metadata
    if metadata.num_row_groups < 2:  # the plan has already tested the bounds of the whole file
        return set(range(metadata.num_row_groups))
    found = _FileLayout(parquet).find(list(predicate.paths), columns, matcher, list(parquet.schema_arrow))
    leaves = {path: leaf for path, leaf in found.items() if isinstance(leaf, _Leaf)}
    constants = {path: bounds for path, bounds in found.items() if isinstance(bounds, Bounds)}
    statistics = read_statistics(source, metadata, {leaf.index for leaf in leaves.values()}) if leaves else {}

    def may_match(group: int) -> bool:
        rows = metadata.row_group(group).num_rows
        known = constants | {path: _bounds(leaf, statistics[leaf.index][group], rows) for path, leaf in leaves.items()}
        return True in predicate.outcomes(lambda path: known.get(path, Bounds()))

    return set(filter(may_match, range(metadata.num_row_groups)))


class _FileLayout:
    def __init__(self, parquet: pq.ParquetFile):
        self._schema = parquet.metadata.schema
        self._indexes: dict[tuple[str, ...], int | None] = {}
        for index, names in enumerate(map(tuple, parquet.reader.column_paths)):
            self._indexes[names] = None if names in self._indexes else index

    def find(
        self,
        paths: Sequence[tuple[int, ...]],
        columns: Sequence[Column],
        matcher: FieldMatcher,
        fields: Sequence[pa.Field],
        parents: tuple[str, ...] = (),
    ) -> dict[tuple[int, ...], _Leaf | Bounds]:
        """For each path, its leaf, or its bounds if the file lacks it. A path with neither is left out."""
        rests: dict[int, list[tuple[int, ...]]] = {}
        for path in paths:
            rests.setdefault(path[0], []).append(path[1:])
        found: dict[tuple[int, ...], _Leaf | Bounds] = {}
        for top, at in zip(rests, matcher.locate_all([columns[top] for top in rests], fields), strict=True):
            column = columns[top]
            if at is None:
                value = matcher.constant(column, 1)
                found |= {(top, *rest): _constant_bounds(value, rest, bool(parents)) for rest in rests[top]}
                continue
            names, kind = (*parents, fields[at].name), fields[at].type
            if column.type == "struct" and pa.types.is_struct(kind):
                inner = list(filter(None, rests[top]))
                below = self.find(inner, column.children, matcher.inside(column), list(kind), names)
                found |= {(top, *rest): source for rest, source in below.items()}
            elif not column.children and not kind.num_fields and (index := self._indexes.get(names)) is not None:
                kind = kind.value_type if pa.types.is_dictionary(kind) else getattr(kind, "storage_type", kind)
                found[top,] = _Leaf(index, self._schema.column(index).physical_type, kind, column, bool(parents))
        return found


def _constant_bounds(one: pa.Array, steps: Sequence[int], is_nested: bool) -> Bounds:
    """A default does not apply where the struct around it is NULL."""
    value = pc.struct_field(one, list(steps)) if steps else one
    if value.null_count:
        return Bounds(may_hold_values=False)
    return Bounds(without_extension(value).take([0, 0]), may_hold_null=is_nested, may_hold_nan=False)


def _bounds(leaf: _Leaf, statistics: ChunkStatistics, rows: int) -> Bounds:
    return Bounds(
        ends=_ends(leaf, statistics.min, statistics.max),
        may_hold_values=statistics.null_count != rows or bool(statistics.min or statistics.max),
        # Some writers leave NULL structs out of their fields' counts.
        may_hold_null=statistics.null_count != 0 or leaf.is_nested,
        may_hold_nan=statistics.nan_count != 0 and pa.types.is_floating(leaf.stored_type),
    )


def _ends(leaf: _Leaf, low: bytes | None, high: bytes | None) -> pa.Array | None:
    """The bounds go through the same conversion as the values."""
    if not isinstance(low, bytes) or not isinstance(high, bytes):
        return None
    if not _keeps_order(leaf.stored_type, leaf.column.arrow_type):
        return None
    if type_family(leaf.stored_type) == "bytes":
        # A shortened bound need not be valid text, or have the length of a UUID.
        return pa.array([low, high], pa.binary()) if low <= high else None
    try:
        ends = [_decode_number(leaf, low), _decode_number(leaf, high)]
        if not ends[0] <= ends[1]:  # also if either is NaN
            return None
        if pa.types.is_temporal(leaf.stored_type) and ends[0] < -temporal.infinity(leaf.stored_type):
            return None  # in another unit this value is finite, and so above -infinity
        return convert_field(pa.array(ends, leaf.stored_type), leaf.column, FieldMatcher({}, None, {}))
    except (KeyError, struct.error, ValueError, ArithmeticError, ReadError):
        return None  # INT96, which has no order, or a bound that is damaged or does not fit the column


def _keeps_order(stored: pa.DataType, wanted: pa.DataType) -> bool:
    types = pa.types
    if type_family(stored) != type_family(wanted) or types.is_boolean(stored) != types.is_boolean(wanted):
        return False
    if types.is_floating(stored):
        return bool(types.is_floating(wanted))
    # Arrow does not always cast a decimal to the nearest float. Parquet has no type for dates in milliseconds.
    return not (types.is_decimal(stored) and types.is_floating(wanted) or types.is_date64(stored))


def _decode_number(leaf: _Leaf, data: bytes) -> float | Decimal:
    is_decimal = pa.types.is_decimal(leaf.stored_type)
    if is_decimal and data and leaf.physical_type.endswith("BYTE_ARRAY"):
        number: float = int.from_bytes(data, "big", signed=True)
    else:
        plain = _PLAIN_FORMATS[leaf.physical_type]
        (number,) = struct.unpack(plain.upper() if pa.types.is_unsigned_integer(leaf.stored_type) else plain, data)
    return Decimal(f"{number}e{-leaf.stored_type.scale}") if is_decimal else number
