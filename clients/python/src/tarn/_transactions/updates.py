"""Works out what an update or an upsert removes and stores."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tarn._inputs.batches import Data, read_batches
from tarn._inputs.casts import cast_array, cast_column, cast_values, match_names, repeat
from tarn._inputs.frames import column_values
from tarn._reading.files import Rows
from tarn._tables.definition import TableDefinition
from tarn._transactions.pending import DeletedRows
from tarn._transactions.upsert_keys import UpsertKeys
from tarn._values.columns import Column
from tarn._writing.rows import RowWriter
from tarn.errors import InvalidRequestError, SchemaMismatchError


class Update:
    def __init__(self, definition: TableDefinition, values: Mapping[str, Any]):
        if not values:
            raise InvalidRequestError("an update needs at least one column")
        self._columns = definition.columns
        given = list(values.values())
        matches = match_names(self._columns, list(values))
        self._setters = {index: _setter(given[at], self._columns[index]) for index, at in matches.items()}

    def run(self, found: Iterable[Rows], deleted: DeletedRows, writer: RowWriter) -> None:
        for rows in found:
            old = pa.record_batch(rows.arrays, names=[column.name for column in self._columns])
            deleted.add(rows)
            writer.add(
                [self._setters[i](old) if i in self._setters else old[i] for i in range(old.num_columns)], rows.row_ids
            )


def _setter(value: Any, column: Column) -> Callable[[pa.RecordBatch], pa.Array]:
    if not callable(value):
        one = cast_array(pa.repeat(value, 1), column) if isinstance(value, pa.Scalar) else cast_values([value], column)
        return lambda old: repeat(one, len(old))

    def compute(old: pa.RecordBatch) -> pa.Array:
        new = value(old)
        if len(new) != len(old):
            raise SchemaMismatchError(f"the function for {column.name!r} gave {len(new)} values for {len(old)} rows")
        return cast_column(column_values(column.name, new), column)

    return compute


class Upsert:
    """Holds the data in memory. `keys` is None if there is none."""

    def __init__(self, definition: TableDefinition, data: Data, on: Sequence[str]):
        self._definition = definition
        self._on = list(match_names(definition.columns, on))
        if not self._on:
            raise InvalidRequestError("an upsert needs at least one key column in `on`")
        chunks = [arrays for arrays, _ in read_batches(data, definition.columns)]
        self.keys: UpsertKeys | None = None
        if not chunks:
            return
        if any(chunk.keys() != chunks[0].keys() for chunk in chunks):
            raise SchemaMismatchError("all rows of an upsert must have the same columns")
        for index in set(self._on) - chunks[0].keys():
            raise SchemaMismatchError(f"the data lacks key column {definition.columns[index].name!r}")
        self._given = {index: pa.concat_arrays([chunk[index] for chunk in chunks]) for index in chunks[0]}
        self.keys = UpsertKeys(
            [definition.columns[index] for index in self._on], [self._given[index] for index in self._on]
        )

    def run(self, candidates: Iterable[Rows], deleted: DeletedRows, writer: RowWriter) -> None:
        assert self.keys is not None
        used = [pa.array([], pa.int64())]
        for rows in candidates:
            sources = self.keys.find([rows.arrays[index] for index in self._on])
            if sources.null_count == len(sources):
                continue
            rows, sources = rows.filter(sources.is_valid()), sources.drop_null()
            used.append(sources)
            deleted.add(rows)
            arrays = [self._given[i].take(sources) if i in self._given else old for i, old in enumerate(rows.arrays)]
            writer.add(arrays, rows.row_ids)
        is_new = pc.invert(pc.is_in(pa.arange(0, len(self._given[self._on[0]])), pa.concat_arrays(used)))
        if is_new.true_count:
            new = {index: array.filter(is_new) for index, array in self._given.items()}
            writer.add(self._definition.complete((new, is_new.true_count)))
