"""Reads a table from a plan."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pyarrow import fs

from tarn._filters.parsed import ParsedFilter
from tarn._json import Json
from tarn._reading.files import FileReader, Rows, column_positions, read_inlined
from tarn._values.columns import Column, find_column, fold_name
from tarn.errors import InvalidRequestError, ReadError
from tarn.expressions import Expression
from tarn.snapshot import Snapshot

ROW_ID = "_row_id"

Filter = Expression | str
# A filter in a form that the client can evaluate.
RowFilter = Expression | ParsedFilter


@dataclass(frozen=True)
class Progress:
    """`rows` counts those returned so far."""

    files_done: int
    files_total: int
    rows: int


def check_filter(filter: Filter) -> Filter:
    if not isinstance(filter, Filter):
        raise TypeError(f"a filter is SQL text or a condition such as col('fare') > 10, not {filter!r}")
    return filter


def filtered_scan_members(filter: Filter | None, columns: Sequence[str] | None) -> Json:
    """What to ask of a plan whose rows the client will filter. The planned columns include those that the filter reads.

    For SQL text only Tarn knows which those are, so it adds them itself.
    """
    if filter is not None:
        check_filter(filter)
    if columns is not None:
        names = [*columns, *(filter.column_names() if isinstance(filter, Expression) else [])]
        columns = list({fold_name(name): name for name in names}.values())
    return {"filter": filter, "columns": columns} | ({"parse_filter": True} if isinstance(filter, str) else {})


def row_filter(filter: Filter | None, reply: Json) -> RowFilter | None:
    """`reply` is the scan that was planned with filtered_scan_members, or whatever else holds its `parsed_filter`."""
    return ParsedFilter(reply["parsed_filter"]) if isinstance(filter, str) else filter


class Scan:
    """The rows of one table at one snapshot. It can be read any number of times, and never asks Tarn again.

    `plan` is a reply of Client.plan, and `index` picks one of its scans. `filter`, which is built with `col`, is
    applied to the rows, and `columns` picks from the planned ones.
    """

    def __init__(
        self,
        plan: Json,
        index: int = 0,
        *,
        filter: RowFilter | None = None,
        columns: Sequence[str] | None = None,
        with_row_ids: bool = False,
        wide_integers: bool = False,
        progress: Callable[[Progress], object] | None = None,
        filesystem: fs.FileSystem | None = None,
    ):
        if not isinstance(filter, RowFilter | None):
            raise TypeError("a Scan takes a condition such as col('fare') > 10; give SQL text to Client.scan")
        self.snapshot = Snapshot.from_json(plan["snapshot"])
        self.plan: Json = plan["scans"][index]
        summary = self.plan.get("summary", {})
        if summary.get("files_planned", 0) > len(self.plan["files"]) or (
            summary.get("inlined_rows") and not self.plan["inlined"].get("row_ids")
        ):
            raise InvalidRequestError("the plan does not list what its summary counts", "plan without summary_only")
        self._columns = [Column.from_json(column, wide_integers) for column in self.plan["columns"]]
        self._predicate = None if filter is None else filter.bind(self._columns)
        self._output = [
            find_column(self._columns, name)
            for name in ([c.name for c in self._columns] if columns is None else columns)
        ]
        self._with_row_ids = with_row_ids
        self._progress = progress
        mappings = {mapping["id"]: mapping["fields"] for mapping in self.plan.get("mappings", ())}
        self._reader = FileReader(self._columns, self.snapshot, mappings, filesystem, column_positions(self.plan))
        self.schema: pa.Schema = pa.schema([self._columns[index].field for index in self._output])
        if with_row_ids:
            if ROW_ID in self.schema.names:
                raise InvalidRequestError(f"the table has a column {ROW_ID} of its own", "leave it out of `columns`")
            self.schema = self.schema.append(pa.field(ROW_ID, pa.int64()))

    def to_batches(self) -> Iterator[pa.RecordBatch]:
        """Streams the rows, one file at a time and then the inlined ones. No batch is empty."""
        for rows in self.located_rows():
            arrays = [rows.arrays[index] for index in self._output]
            if self._with_row_ids:
                if rows.row_ids.null_count:
                    raise ReadError(f"file {rows.file_id} has rows without a row id")
                arrays.append(rows.row_ids)
            if arrays:
                yield pa.RecordBatch.from_arrays(arrays, schema=self.schema)
            else:
                yield pa.record_batch([rows.positions], names=[""]).select([])

    def to_reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self.to_batches())

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_batches(self.to_batches(), self.schema)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def located_rows(self) -> Iterator[Rows]:
        """The matching rows, in all planned columns, with the file, position and row id that a delete needs."""
        files = self.plan["files"]
        count = 0
        for done, file in enumerate(files):
            for rows in self._matching(self._reader.read(file)):
                yield rows
                count += len(rows)
                self._report(done, count)
            self._report(done + 1, count)
        for rows in self._matching(read_inlined(self.plan["inlined"], self._columns)):
            yield rows
            count += len(rows)
            self._report(len(files), count)

    def _matching(self, source: Iterator[Rows]) -> Iterator[Rows]:
        for rows in source:
            matches = rows if self._predicate is None else rows.filter(self._predicate(rows.arrays, len(rows)))
            if len(matches):
                yield matches

    def _report(self, files_done: int, rows: int) -> None:
        if self._progress is not None:
            self._progress(Progress(files_done, len(self.plan["files"]), rows))
