"""Reads anything Arrow-like as batches in a table's types."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from typing import Any

import pyarrow as pa

from tarn._fit import fit_array, fit_values, match_names, transpose
from tarn._reader import BATCH_ROWS
from tarn._schema import Column
from tarn.errors import SchemaMismatchError

# A Table, a RecordBatch, an object with __arrow_c_stream__, a dict of columns, or an iterable of dicts or batches.
Data = Any
# The arrays that the caller gave, by the index of their column, and their length.
Given = tuple[dict[int, pa.Array], int]
Piece = pa.RecordBatch | list[Mapping[str, Any]]

_UNNAMED_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def can_read_again(data: Data) -> bool:
    """A stream may give nothing the second time, and not say so."""
    if isinstance(data, list | tuple):
        return all(isinstance(item, Mapping) or can_read_again(item) for item in data)
    return isinstance(data, pa.Table | pa.RecordBatch | Mapping) or type(data).__name__ == "DataFrame"


def read_pieces(data: Data) -> Iterator[Piece]:
    """None is empty, or has more than BATCH_ROWS rows."""
    if isinstance(data, pa.RecordBatch):
        yield from (data.slice(start, BATCH_ROWS) for start in range(0, len(data), BATCH_ROWS))
    elif isinstance(data, pa.RecordBatchReader):
        yield from chain.from_iterable(map(read_pieces, data))
    elif hasattr(data, "to_batches"):
        yield from read_pieces(data.to_batches())
    elif hasattr(data, "__arrow_c_stream__"):
        yield from read_pieces(pa.RecordBatchReader.from_stream(data))
    elif isinstance(data, Mapping):
        yield from read_pieces(_from_columns(data))
    elif isinstance(data, Iterable) and not isinstance(data, str | bytes):
        for are_rows, items in groupby(data, key=lambda item: isinstance(item, Mapping)):
            if are_rows:
                while rows := list(islice(items, BATCH_ROWS)):  # noqa: B031
                    yield rows
            else:
                yield from chain.from_iterable(map(read_pieces, items))  # noqa: B031
    else:
        raise TypeError(f"data is an Arrow table or stream, a data frame or a list of dicts, not {type(data).__name__}")


def _from_columns(columns: Mapping[str, Any]) -> Data:
    if any(isinstance(values, str | bytes) or not hasattr(values, "__len__") for values in columns.values()):
        raise TypeError("a dict holds a list of values for each column; put a single row in a list")
    if len({len(values) for values in columns.values()}) > 1:
        raise SchemaMismatchError("the columns of the data differ in length")
    if not all(isinstance(values, Sequence) for values in columns.values()):
        return pa.table(dict(columns))
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def read_given(data: Data, columns: Sequence[Column]) -> Iterator[Given]:
    for piece in read_pieces(data):
        if isinstance(piece, pa.RecordBatch):
            batch = piece.drop_columns([name for name in piece.schema.names if _UNNAMED_PANDAS_INDEX.fullmatch(name)])
            matches = match_names(columns, batch.schema.names)
            yield {index: fit_array(batch[at], columns[index]) for index, at in matches.items()}, len(piece)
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
