"""Works out what an update or an upsert removes and stores."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tarn._inputs.batches import Data
from tarn._inputs.casts import cast_array, cast_column, cast_values, match_names, repeat
from tarn._inputs.frames import column_values
from tarn._reading.files import Rows
from tarn._tables.definition import TableDefinition
from tarn._transactions.pending import DeletedRows
from tarn._transactions.upsert_keys import UpsertKeys
from tarn._transactions.upsert_rows import read_upsert_rows
from tarn._values.columns import Column
from tarn._writing.rows import RowWriter
from tarn.errors import InvalidRequestError, SchemaMismatchError
from tarn.scan import RowFilter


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
    """Holds the data in memory. `keys` is None if there is none. `removed` counts the rows that it has deleted."""

    def __init__(
        self,
        definition: TableDefinition,
        data: Data,
        on: Sequence[str],
        *,
        delete_when: RowFilter | None,
        last_wins: bool,
        ignore_columns: Sequence[str],
    ):
        self._definition = definition
        self._on = list(match_names(definition.columns, on))
        if not self._on:
            raise InvalidRequestError("an upsert needs at least one key column in `on`")
        self.removed = 0
        self.keys: UpsertKeys | None = None
        if given := read_upsert_rows(data, definition.columns, self._on, delete_when, ignore_columns):
            self._slots, self._given = given.slots, given.values
            self.keys = UpsertKeys([definition.columns[index] for index in self._on], given.keys, last_wins)

    def run(self, candidates: Iterable[Rows], deleted: DeletedRows, writer: RowWriter) -> None:
        assert self.keys is not None
        used = [pa.array([], pa.int64())]
        for rows, sources in self._match(self.keys, candidates):
            if sources.null_count == len(sources):
                continue
            rows, slots = rows.filter(sources.is_valid()), self._slots.take(sources.drop_null())
            deleted.add(rows)
            self.removed += slots.null_count
            if slots.null_count == len(slots):
                continue
            rows, slots = rows.filter(slots.is_valid()), slots.drop_null()
            used.append(slots)
            arrays = [self._given[i].take(slots) if i in self._given else old for i, old in enumerate(rows.arrays)]
            writer.add(arrays, rows.row_ids)
        winners = self._slots.take(self.keys.winners).drop_null()
        new = winners.filter(pc.invert(pc.is_in(winners, pa.concat_arrays(used))))
        if len(new):
            values = {index: array.take(new) for index, array in self._given.items()}
            writer.add(self._definition.complete((values, len(new))))

    def _match(self, keys: UpsertKeys, candidates: Iterable[Rows]) -> Iterator[tuple[Rows, pa.Array]]:
        """Arrow hashes all the keys again for each search, so one search takes as many rows as there are keys."""
        for group in _groups(candidates, len(keys.winners)):
            sources = keys.find([pa.concat_arrays([rows.arrays[index] for rows in group]) for index in self._on])
            for rows in group:
                yield rows, sources[: len(rows)]
                sources = sources[len(rows) :]


def _groups(batches: Iterable[Rows], least_rows: int) -> Iterator[list[Rows]]:
    group: list[Rows] = []
    count = 0
    for rows in batches:
        group.append(rows)
        count += len(rows)
        if count >= least_rows:
            yield group
            group, count = [], 0
    if group:
        yield group
