"""Reads anything Arrow-like as batches in a table's types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from typing import Any, TypeAlias

import pyarrow as pa

from tarn._inputs import frames
from tarn._inputs.casts import cast_array, cast_column, cast_values, match_names, transpose
from tarn._inputs.frames import Frame
from tarn._reading.files import BATCH_ROWS
from tarn._values.columns import Column, Columns, fold_name

# A Table, a RecordBatch, an object with __arrow_c_stream__, a dict of columns, or an iterable of dicts or batches.
Data = Any
# The arrays that the caller gave, by the index of their column, and their length.
PartialBatch = tuple[dict[int, pa.Array], int]
Chunk: TypeAlias = pa.RecordBatch | Frame | list[Mapping[str, Any]]


def can_read_again(data: Data) -> bool:
    """A stream may give nothing the second time, and not say so."""
    if isinstance(data, list | tuple):
        return all(isinstance(item, Mapping) or can_read_again(item) for item in data)
    return isinstance(data, pa.Table | pa.RecordBatch | Frame | Mapping) or type(data).__name__ == "DataFrame"


def read_chunks(data: Data) -> Iterator[Chunk]:
    """None is empty, or has more than BATCH_ROWS rows."""
    if isinstance(data, pa.RecordBatch):
        yield from (data.slice(start, BATCH_ROWS) for start in range(0, len(data), BATCH_ROWS))
    elif isinstance(data, Frame):
        yield from data.slices(BATCH_ROWS)
    elif frames.is_instance(data, "pandas", "DataFrame"):
        yield from read_chunks(frames.from_pandas(data))
    elif frames.is_instance(data, "polars", "DataFrame") and "Object" in map(str, data.dtypes):
        yield from read_chunks(data.to_dict())  # as Arrow, the objects would be their addresses
    elif isinstance(data, pa.RecordBatchReader):
        yield from chain.from_iterable(map(read_chunks, data))
    elif hasattr(data, "to_batches"):
        yield from read_chunks(data.to_batches())
    elif hasattr(data, "__arrow_c_stream__"):
        yield from read_chunks(pa.RecordBatchReader.from_stream(data))
    elif isinstance(data, Mapping):
        yield from read_chunks(frames.from_mapping(data))
    elif isinstance(data, Iterable) and not isinstance(data, str | bytes):
        for are_rows, items in groupby(data, key=lambda item: isinstance(item, Mapping)):
            if are_rows:
                while rows := list(islice(items, BATCH_ROWS)):  # noqa: B031
                    yield rows
            else:
                yield from chain.from_iterable(map(read_chunks, items))  # noqa: B031
    else:
        raise TypeError(f"data is an Arrow table or stream, a data frame or a list of dicts, not {type(data).__name__}")


def _read_batch(batch: pa.RecordBatch, columns: Columns) -> PartialBatch:
    known = columns.indexes.keys()
    for name in frames.range_indexes(batch.schema):
        if fold_name(name) in known - set(map(fold_name, batch.schema.names)):
            raise frames.refuse_range_index(name)
    given = batch.drop_columns([n for n in batch.schema.names if frames.UNNAMED_INDEX.fullmatch(n) and n not in known])
    matches = match_names(columns, given.schema.names)
    return {index: cast_array(given[at], columns[index]) for index, at in matches.items()}, len(batch)


def read_batches(data: Data, columns: Sequence[Column]) -> Iterator[PartialBatch]:
    columns = Columns.of(columns)
    for chunk in read_chunks(data):
        if isinstance(chunk, pa.RecordBatch):
            yield _read_batch(chunk, columns)
            continue
        if isinstance(chunk, Frame):
            matches = match_names(columns, chunk.names)
            yield {index: cast_column(chunk.columns[at], columns[index]) for index, at in matches.items()}, len(chunk)
            continue
        # Rows that name the same columns go together, since a column that is left out is not a NULL.
        layouts: dict[frozenset[str], list[Mapping[str, Any]]] = {}
        for row in chunk:
            layouts.setdefault(frozenset(row), []).append(row)
        for names, rows in layouts.items():
            values = transpose(rows, columns, None)
            yield (
                {index: cast_values(values[index], columns[index]) for index in match_names(columns, [*names])},
                len(rows),
            )
