"""Rows in wire form for a table whose columns only the server knows, by the types that the data itself has."""

from typing import Any

import pyarrow as pa

from tarn._inputs import frames
from tarn._inputs.batches import Chunk
from tarn._inputs.casts import cast_array
from tarn._inputs.frames import Frame, Values
from tarn._json import Json
from tarn._tables.declarations import describe_columns
from tarn._tables.prediction import predict_definition
from tarn._values.to_wire import array_to_wire, python_to_wire, row_to_wire
from tarn.errors import SchemaMismatchError


def untyped_rows(chunk: Chunk) -> list[Json]:
    if isinstance(chunk, list):
        return list(map(row_to_wire, chunk))
    frame = chunk if isinstance(chunk, Frame) else _batch_frame(chunk)
    if len(set(frame.names)) < len(frame.names):
        raise SchemaMismatchError(f"{max(frame.names, key=frame.names.count)!r} is given twice")
    columns = {name: _wire_values(name, values) for name, values in zip(frame.names, frame.columns, strict=True)}
    return [{name: values[row] for name, values in columns.items()} for row in range(len(frame))]


def _batch_frame(batch: pa.RecordBatch) -> Frame:
    for name in frames.range_indexes(batch.schema):
        raise frames.refuse_range_index(name)
    given = batch.drop_columns(list(filter(frames.UNNAMED_INDEX.fullmatch, batch.schema.names)))
    return Frame(given.schema.names, given.columns, len(batch))


def _wire_values(name: str, values: Values) -> list[Any]:
    if isinstance(values, list):
        return list(map(python_to_wire, values))
    if values.null_count == len(values):
        return [None] * len(values)
    operation = {"table": "t", "columns": describe_columns({name: values.type})}
    definition = predict_definition(operation, {"data_path": "", "effective_options": {}})
    assert definition is not None
    (column,) = definition.columns
    return array_to_wire(cast_array(values, column), column)
