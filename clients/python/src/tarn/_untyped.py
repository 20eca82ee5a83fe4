"""Rows in wire form for a table whose columns only the server knows, by the types that the data itself has."""

from typing import Any

import pyarrow as pa

from tarn import _frames
from tarn._definition import describe_columns, foresee
from tarn._fit import fit_array
from tarn._frames import Frame, Values
from tarn._sources import Piece
from tarn._transport import Json
from tarn._wire import array_to_wire, python_to_wire, row_to_wire
from tarn.errors import SchemaMismatchError


def untyped_rows(piece: Piece) -> list[Json]:
    if isinstance(piece, list):
        return list(map(row_to_wire, piece))
    frame = piece if isinstance(piece, Frame) else _batch_frame(piece)
    if len(set(frame.names)) < len(frame.names):
        raise SchemaMismatchError(f"{max(frame.names, key=frame.names.count)!r} is given twice")
    columns = {name: _wire_values(name, values) for name, values in zip(frame.names, frame.columns, strict=True)}
    return [{name: values[row] for name, values in columns.items()} for row in range(len(frame))]


def _batch_frame(batch: pa.RecordBatch) -> Frame:
    for name in _frames.range_indexes(batch.schema):
        raise _frames.refuse_range_index(name)
    given = batch.drop_columns(list(filter(_frames.UNNAMED_INDEX.fullmatch, batch.schema.names)))
    return Frame(given.schema.names, given.columns, len(batch))


def _wire_values(name: str, values: Values) -> list[Any]:
    if isinstance(values, list):
        return list(map(python_to_wire, values))
    if values.null_count == len(values):
        return [None] * len(values)
    operation = {"table": "t", "columns": describe_columns({name: values.type})}
    definition = foresee(operation, {"data_path": "", "options": {}})
    assert definition is not None
    (column,) = definition.columns
    return array_to_wire(fit_array(values, column), column)
