"""Reads the data of an upsert, and separates the rows to store from those that are marked as deletes."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from tarn._inputs.batches import Chunk, Data, read_batches, read_chunks
from tarn._inputs.casts import cast_column, nulls
from tarn._inputs.frames import Frame, Values, is_missing
from tarn._json import Json
from tarn._tables.declarations import describe_type
from tarn._values.columns import Column, fold_name
from tarn.errors import ColumnNotFoundError, InvalidFilterError, SchemaMismatchError
from tarn.scan import RowFilter

# A marker that is all NULL has no type. It gets the first of these that the filter accepts.
_TYPES_FOR_NULLS = ("boolean", "varchar", "float64", "timestamptz")


@dataclass(frozen=True)
class UpsertRows:
    """`keys` and `slots` have an item for each row, in the data's order. A slot is the row's index in `values`, which
    has the given columns by their index, or is NULL for a delete."""

    keys: list[pa.Array]
    slots: pa.Array
    values: dict[int, pa.Array]


def read_upsert_rows(
    data: Data, columns: Sequence[Column], on: Sequence[int], delete_when: RowFilter | None, ignored: Sequence[str]
) -> UpsertRows | None:
    """None if the data has no rows."""
    tested = set(map(fold_name, delete_when.column_names() if delete_when is not None else ()))
    markers = tested - {fold_name(column.name) for column in columns}
    left_out = markers | set(map(fold_name, ignored))
    keys, positions, marks, stored = [], [], [], []
    for part, numbers, may_lack_markers in _uniform_parts(data):
        extras, rest = _take_columns(part, left_out)
        if not may_lack_markers and (absent := markers - extras.keys()):
            raise ColumnNotFoundError(f"delete_when names {min(absent)!r}, which neither the data nor the table has")
        [(arrays, length)] = read_batches(rest, columns)
        for index in set(on) - arrays.keys():
            raise SchemaMismatchError(f"the data lacks key column {columns[index].name!r}")
        is_delete = pa.repeat(False, length)
        if delete_when is not None:
            is_delete = _evaluate(delete_when, columns, arrays, extras, length)
        keys.append([arrays[index] for index in on])
        positions.append(numbers)
        marks.append(is_delete)
        if not is_delete.true_count:
            stored.append(arrays)
        elif is_delete.false_count:
            stored.append({index: array.filter(pc.invert(is_delete)) for index, array in arrays.items()})
    if not keys:
        return None
    if any(arrays.keys() != stored[0].keys() for arrays in stored):
        raise SchemaMismatchError("all rows of an upsert must have the same columns")
    order, is_delete = pc.sort_indices(pa.concat_arrays(positions)), pa.concat_arrays(marks)
    slots = pc.subtract(pc.cumulative_sum(pc.invert(is_delete).cast(pa.int64())), 1)
    return UpsertRows(
        [pa.concat_arrays(parts).take(order) for parts in zip(*keys, strict=True)],
        pc.if_else(is_delete, None, slots).take(order),
        {index: pa.concat_arrays([arrays[index] for arrays in stored]) for index in (stored[0] if stored else ())},
    )


def _uniform_parts(data: Data) -> Iterator[tuple[pa.RecordBatch | Frame, pa.Array, bool]]:
    """Parts whose rows have the same columns, with the rows' positions in the data and whether they were dicts."""
    start = 0
    for chunk in read_chunks(data):
        if isinstance(chunk, list):
            layouts: dict[frozenset[str], list[int]] = {}
            for number, row in enumerate(chunk):
                layouts.setdefault(frozenset(row), []).append(number)
            for names, numbers in layouts.items():
                values: list[Values] = [[chunk[number][name] for number in numbers] for name in names]
                yield Frame(list(map(str, names)), values, len(numbers)), pc.add(pa.array(numbers), start), True
        else:
            yield chunk, pa.arange(start, start + len(chunk)), False
        start += len(chunk)


def _take_columns(part: pa.RecordBatch | Frame, wanted: set[str]) -> tuple[dict[str, Values], Chunk]:
    """The columns with these folded names, and the part without them."""
    names = part.names if isinstance(part, Frame) else part.schema.names
    values = part.columns
    taken = {fold_name(name): values[at] for at, name in enumerate(names) if fold_name(name) in wanted}
    kept = [at for at, name in enumerate(names) if fold_name(name) not in wanted]
    if isinstance(part, Frame):
        return taken, Frame([names[at] for at in kept], [values[at] for at in kept], len(part))
    return taken, part.select(kept)


def _evaluate(
    filter: RowFilter, columns: Sequence[Column], arrays: dict[int, pa.Array], extras: dict[str, Values], length: int
) -> pa.Array:
    """True where the filter is. A column that the rows lack is NULL."""
    indexes = {fold_name(column.name): index for index, column in enumerate(columns)}
    typed: list[tuple[Column, pa.Array]] = []
    untyped = []
    for name in dict.fromkeys(map(fold_name, filter.column_names())):
        if (index := indexes.get(name)) is not None and name not in extras:
            typed.append((columns[index], arrays[index] if index in arrays else nulls(columns[index], length)))
        elif (array := _marker_array(name, extras.get(name, []))).null_count < len(array):
            column = _marker_column(name, array.type)
            typed.append((column, cast_column(array, column)))
        else:
            untyped.append(name)

    def attempt(kind: str) -> pa.Array:
        guessed = [_marker_column(name, kind) for name in untyped]
        pairs = [*typed, *((column, nulls(column, length)) for column in guessed)]
        return filter.bind([column for column, _ in pairs])([array for _, array in pairs], length).fill_null(False)

    for kind in _TYPES_FOR_NULLS if untyped else ():
        with contextlib.suppress(InvalidFilterError):
            return attempt(kind)
    return attempt(_TYPES_FOR_NULLS[0])


def _marker_column(name: str, kind: str | pa.DataType) -> Column:
    def with_ids(document: Json) -> Json:
        return document | {"id": 0, "children": list(map(with_ids, document.get("children", ())))}

    return Column.from_json(with_ids({"name": name, **describe_type(kind)}), wide_integers=True)


def _marker_array(name: str, values: Values) -> pa.Array:
    if not isinstance(values, list):
        return values
    try:
        return pa.array([None if is_missing(value) else value for value in values])
    except (pa.ArrowException, OverflowError) as error:
        raise SchemaMismatchError(
            f"the values of {name!r}, which delete_when tests, have no one type: {error}"
        ) from error
