"""Reads anything Arrow-like as batches in a table's types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from typing import Any, TypeAlias

import pyarrow as pa

from tarn import _frames
from tarn._fit import fit_array, fit_column, fit_values, match_names, transpose
from tarn._frames import Frame
from tarn._reader import BATCH_ROWS
from tarn._schema import Column, fold_name

# A Table, a RecordBatch, an object with __arrow_c_stream__, a dict of columns, or an iterable of dicts or batches.
Data = Any
# The arrays that the caller gave, by the index of their column, and their length.
Given = tuple[dict[int, pa.Array], int]
Piece: TypeAlias = pa.RecordBatch | Frame | list[Mapping[str, Any]]


def can_read_again(data: Data) -> bool:
    """A stream may give nothing the second time, and not say so."""
    if isinstance(data, list | tuple):
        return all(isinstance(item, Mapping) or can_read_again(item) for item in data)
    return isinstance(data, pa.Table | pa.RecordBatch | Frame | Mapping) or type(data).__name__ == "DataFrame"


def read_pieces(data: Data) -> Iterator[Piece]:
    """None is empty, or has more than BATCH_ROWS rows."""
    if isinstance(data, pa.RecordBatch):
        yield from (data.slice(start, BATCH_ROWS) for start in range(0, len(data), BATCH_ROWS))
    elif isinstance(data, Frame):
        yield from data.slices(BATCH_ROWS)
    elif _frames.is_instance(data, "pandas", "DataFrame"):
        yield from read_pieces(_frames.from_pandas(data))
    elif _frames.is_instance(data, "polars", "DataFrame") and "Object" in map(str, data.dtypes):
        yield from read_pieces(data.to_dict())  # as Arrow, the objects would be their addresses
    elif isinstance(data, pa.RecordBatchReader):
        yield from chain.from_iterable(map(read_pieces, data))
    elif hasattr(data, "to_batches"):
        yield from read_pieces(data.to_batches())
    elif hasattr(data, "__arrow_c_stream__"):
        yield from read_pieces(pa.RecordBatchReader.from_stream(data))
    elif isinstance(data, Mapping):
        yield from read_pieces(_frames.from_mapping(data))
    elif isinstance(data, Iterable) and not isinstance(data, str | bytes):
        for are_rows, items in groupby(data, key=lambda item: isinstance(item, Mapping)):
            if are_rows:
                while rows := list(islice(items, BATCH_ROWS)):  # noqa: B031
                    yield rows
            else:
                yield from chain.from_iterable(map(read_pieces, items))  # noqa: B031
    else:
        raise TypeError(f"data is an Arrow table or stream, a data frame or a list of dicts, not {type(data).__name__}")


def _read_batch(batch: pa.RecordBatch, columns: Sequence[Column]) -> Given:
    known = {fold_name(column.name) for column in columns}
    for name in _frames.range_indexes(batch.schema):
        if fold_name(name) in known - set(map(fold_name, batch.schema.names)):
            raise _frames.refuse_range_index(name)
    given = batch.drop_columns([n for n in batch.schema.names if _frames.UNNAMED_INDEX.fullmatch(n) and n not in known])
    matches = match_names(columns, given.schema.names)
    return {index: fit_array(given[at], columns[index]) for index, at in matches.items()}, len(batch)


def read_given(data: Data, columns: Sequence[Column]) -> Iterator[Given]:
    for piece in read_pieces(data):
        if isinstance(piece, pa.RecordBatch):
            yield _read_batch(piece, columns)
            continue
        if isinstance(piece, Frame):
            matches = match_names(columns, piece.names)
            yield {index: fit_column(piece.columns[at], columns[index]) for index, at in matches.items()}, len(piece)
            continue
        # Rows that name the same columns go together, since a column that is left out is not a NULL.
        layouts: dict[frozenset[str], list[Mapping[str, Any]]] = {}
        for row in piece:
            layouts.setdefault(frozenset(row), []).append(row)
        for names, rows in layouts.items():
            values = transpose(rows, columns, None)
            yield (
                {index: fit_values(values[index], columns[index]) for index in match_names(columns, [*names])},
                len(rows),
            )
