"""Reads the live rows of one planned file, or a plan's inlined rows, along with where each row is stored."""

from bisect import bisect_left
from collections.abc import Callable, Container, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tarn._filters.predicates import Predicate
from tarn._json import Json
from tarn._reading import deletion_vectors
from tarn._reading.fields import FieldMatcher, convert_field
from tarn._reading.row_groups import matching_row_groups
from tarn._storage.access import TableFiles
from tarn._storage.signed_urls import SignedFile
from tarn._values.columns import Column
from tarn._values.from_wire import array_from_wire
from tarn.errors import ReadError, UnsupportedError

BATCH_ROWS = 65_536
# Batches of wide rows are shorter, so that they hold about this much.
_BATCH_BYTES = 32 << 20
_READ_BUFFER_BYTES = 1 << 20
_ROW_ID_FIELD = "_ducklake_internal_row_id"
_SNAPSHOT_FIELD = "_ducklake_internal_snapshot_id"

# Gives each row of a span of positions a label, or NULL. It gets the file's snapshot column if that was asked for.
Labeller = Callable[[range, pa.Array | None], pa.Array]


@dataclass(frozen=True)
class Rows:
    """Rows of one file, or inlined rows. Inlined rows have no `file_id`, and their `positions` are NULL."""

    file_id: int | None
    positions: pa.Array
    row_ids: pa.Array
    arrays: list[pa.Array]

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def buffer_bytes(self) -> int:
        return sum(array.get_total_buffer_size() for array in (self.positions, self.row_ids, *self.arrays))

    def filter(self, keep: pa.Array) -> "Rows":
        if keep.true_count == len(self):
            return self
        arrays = [array.filter(keep) for array in self.arrays]
        return Rows(self.file_id, self.positions.filter(keep), self.row_ids.filter(keep), arrays)


def column_positions(document: Json) -> dict[int, int]:
    """Takes a scan, a page of changes or a table's definition."""
    ids = [column["id"] for column in document["columns"]]
    return dict(zip(ids, document.get("column_positions", range(len(ids))), strict=True))


def read_inlined(inlined: Json, columns: Sequence[Column]) -> Iterator[Rows]:
    for start in range(0, len(inlined["row_ids"]), BATCH_ROWS):
        row_ids = pa.array(inlined["row_ids"][start : start + BATCH_ROWS], pa.int64())
        rows = inlined["rows"][start : start + BATCH_ROWS]
        arrays = [array_from_wire(column, [row[index] for row in rows]) for index, column in enumerate(columns)]
        yield Rows(None, pa.nulls(len(row_ids), pa.int64()), row_ids, arrays)


@dataclass(frozen=True)
class FileReader:
    """Reads files as `columns` at `snapshot`. `mappings` holds the fields of each name mapping, by id, and
    `positions` the position in the table of each column, by id.

    Row groups in which no row can match `predicate` are skipped. The rows of the others are not filtered. Without
    `locates_rows`, positions and row ids are left NULL.
    """

    columns: Sequence[Column]
    snapshot: int
    mappings: dict[int, list[Json]]
    files: TableFiles
    positions: Mapping[int, int] = field(default_factory=dict)
    predicate: Predicate | None = None
    locates_rows: bool = True

    def read(self, file: Json) -> Generator[Rows, None, None]:
        deleted, is_partial = self.deleted_positions(file), bool(file.get("partial"))

        def label_live(span: range, snapshot_ids: pa.Array | None) -> pa.Array:
            live = pc.is_null(locate(span, deleted))
            if snapshot_ids is not None:
                live = pc.and_(live, pc.less_equal(snapshot_ids, self.snapshot).fill_null(True))
            return pc.if_else(live, True, None)

        label = label_live if len(deleted) or is_partial else None
        for rows, _ in self.read_labelled(file, deleted, label, is_partial):
            yield rows

    def read_labelled(
        self,
        file: Json,
        deleted: pa.Array,
        label: Labeller | None,
        needs_snapshot_ids: bool,
        only: pa.Array | None = None,
    ) -> Iterator[tuple[Rows, pa.Array]]:
        """The rows whose label is not NULL, with their labels. Without `label`, all rows.

        `label` must leave out deleted rows. `deleted`, ascending, is given only to check that it lies within the file.
        If `label` keeps no row but those at the ascending positions `only`, the other row groups are not read.
        """
        if only is not None and len(only) == 0:
            return
        with self._open(file) as source:
            parquet = _open_parquet(source)
            if parquet.metadata.num_rows != file["record_count"]:
                raise ReadError(f"it has {parquet.metadata.num_rows} rows, but the catalog says {file['record_count']}")
            if len(deleted) and (deleted[0].as_py() < 0 or deleted[-1].as_py() >= file["record_count"]):
                raise ReadError(f"it has {file['record_count']} rows, but deletes from {deleted[0]} to {deleted[-1]}")
            if needs_snapshot_ids and _SNAPSHOT_FIELD not in parquet.schema_arrow.names:
                raise ReadError(f"it holds rows of later snapshots, but no {_SNAPSHOT_FIELD} to tell which")
            yield from self._read_rows(source, parquet, file, label, needs_snapshot_ids, only)

    def deleted_positions(self, file: Json) -> pa.Array:
        """Ascending and distinct."""
        parts = [pa.array(file.get("deleted_positions", ()), pa.int64())]
        for delete_file in filter(None, [file.get("delete_file"), *file.get("more_delete_files", ())]):
            for positions, snapshot_ids in self.read_deletes(delete_file, [self.snapshot]):
                parts.append(
                    positions if snapshot_ids is None else positions.filter(pc.less_equal(snapshot_ids, self.snapshot))
                )
        return pa.chunked_array(parts).unique().sort() if any(map(len, parts)) else parts[0]

    def read_deletes(self, delete_file: Json, snapshots: Sequence[int]) -> Iterator[tuple[pa.Array, pa.Array | None]]:
        """Positions, which may repeat, and the snapshot of each if the file says.

        Deletion vectors are read as they stood at each of `snapshots`.
        """
        file_format = delete_file.get("format", "parquet").lower()
        if file_format not in ("parquet", "puffin"):
            raise UnsupportedError(f"{delete_file['path']} is a delete file of unknown format {file_format!r}")
        with self._open(delete_file) as source:
            if file_format == "parquet":
                yield from _read_parquet_deletes(_open_parquet(source))
                return
            data = source.read()
            known = pa.array([], pa.int64())
            for snapshot in snapshots:
                parts = [known, *deletion_vectors.read_positions(data, snapshot)]
                new = pa.chunked_array(parts).unique()[len(known) :]
                known = pa.concat_arrays([known, new])
                yield new, pa.repeat(snapshot, len(new))

    @contextmanager
    def _open(self, file: Json) -> Iterator[pa.NativeFile]:
        """Whatever goes wrong while the file is open is reported with its path."""
        path = file["path"]
        if file.get("encryption_key"):
            raise UnsupportedError(f"{path} is encrypted, and this client cannot decrypt files", "read it with DuckDB")
        try:
            opened = self.files.open(file)
            with pa.PythonFile(opened, "r") if isinstance(opened, SignedFile) else opened as source:
                yield source
        except ReadError as error:
            raise ReadError(f"cannot read {path}: {error.message}", error.hint) from error
        except (OSError, ValueError, pa.ArrowException) as error:
            raise ReadError(f"cannot read {path}: {error}") from error

    def _read_rows(
        self,
        source: pa.NativeFile,
        parquet: pq.ParquetFile,
        file: Json,
        label: Labeller | None,
        needs_snapshot_ids: bool,
        only: pa.Array | None,
    ) -> Iterator[tuple[Rows, pa.Array]]:
        fields = list(parquet.schema_arrow)
        matcher = self._matcher(file)
        sources = [None if index is None else fields[index].name for index in matcher.locate_all(self.columns, fields)]
        wanted = {name for name in sources if name is not None}
        if self.locates_rows:
            wanted.add(_ROW_ID_FIELD)
        if needs_snapshot_ids:
            wanted.add(_SNAPSHOT_FIELD)
        groups = None
        if self.predicate is not None:
            groups = matching_row_groups(source, parquet, self.columns, matcher, self.predicate)
        for span, batch in _read_fields(parquet, wanted, groups, only):
            positions = row_ids = labels = pa.nulls(len(span))
            if self.locates_rows:
                positions = pa.arange(span.start, span.stop)
                row_ids = pc.add(positions, pa.scalar(file.get("row_id_start"), pa.int64()))
                if _ROW_ID_FIELD in batch:
                    row_ids = pc.coalesce(batch[_ROW_ID_FIELD].cast(pa.int64()), row_ids)
            stored = Rows(file["id"], positions, row_ids, list(batch.values()))
            if label is not None:
                labels = label(span, batch[_SNAPSHOT_FIELD].cast(pa.int64()) if needs_snapshot_ids else None)
                # Dead rows go first, so that a value which no longer exists cannot fail to convert.
                stored, labels = stored.filter(labels.is_valid()), labels.drop_null()
            by_name = dict(zip(batch, stored.arrays, strict=True))
            arrays = [
                matcher.constant(column, len(stored)) if name is None else convert_field(by_name[name], column, matcher)
                for column, name in zip(self.columns, sources, strict=True)
            ]
            yield Rows(stored.file_id, stored.positions, stored.row_ids, arrays), labels

    def _matcher(self, file: Json) -> FieldMatcher:
        mapping_id = file.get("mapping_id")
        if mapping_id is not None and mapping_id not in self.mappings:
            raise ReadError(f"the plan lacks its name mapping {mapping_id}")
        return FieldMatcher(
            positions=self.positions,
            mapping=None if mapping_id is None else self.mappings[mapping_id],
            path_values={entry["column_id"]: entry.get("value") for entry in file.get("path_values", ())},
        )


def _open_parquet(source: pa.NativeFile) -> pq.ParquetFile:
    # In nanoseconds, the default, INT96 timestamps outside 1677 to 2262 wrap around.
    return pq.ParquetFile(source, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us")


def _read_fields(
    parquet: pq.ParquetFile, names: set[str], groups: Container[int] | None = None, only: pa.Array | None = None
) -> Iterator[tuple[range, dict[str, pa.Array]]]:
    """Yields batches of those of the top-level fields that the file has, each with the positions that it spans."""
    # ParquetFile.iter_batches takes dotted paths, and so cannot tell a column "a.b" from the field b of a.
    leaves = [index for index, path in enumerate(parquet.reader.column_paths) if path[0] in names]
    metadata, end = parquet.metadata, 0
    described = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    if (total := sum(group.num_rows for group in described)) != metadata.num_rows:
        raise ReadError(f"its row groups hold {total} rows, but its footer says {metadata.num_rows}")
    for index, group in enumerate(described):
        start, end = end, end + group.num_rows
        if start == end or (groups is not None and index not in groups):
            continue
        if only is not None and not _find_within(range(start, end), only):
            continue
        if not leaves:
            yield from ((range(first, min(first + BATCH_ROWS, end)), {}) for first in range(start, end, BATCH_ROWS))
            continue
        # However well a value is encoded, it takes about eight bytes in memory.
        row_bytes = len(leaves) * max(group.total_byte_size // (group.num_rows * metadata.num_columns), 8)
        batch_rows = min(_BATCH_BYTES // row_bytes + 1, BATCH_ROWS)
        for batch in parquet.reader.iter_batches(batch_rows, [index], column_indices=leaves):
            yield range(start, start + len(batch)), dict(zip(batch.schema.names, batch.columns, strict=True))
            start += len(batch)
        if start != end:
            raise ReadError(f"the pages of a row group end at row {start}, but its footer says {end}")


def _read_parquet_deletes(parquet: pq.ParquetFile) -> Iterator[tuple[pa.Array, pa.Array | None]]:
    schema = parquet.schema_arrow
    if len(schema) < 2 or not pa.types.is_integer(schema[1].type):
        raise ReadError("the second column of a delete file must hold positions")
    position = schema.names[1]
    for _, batch in _read_fields(parquet, {position, _SNAPSHOT_FIELD}):
        if any(array.null_count for array in batch.values()):
            raise ReadError("a delete file must not hold NULL")
        snapshot_ids = batch.get(_SNAPSHOT_FIELD)
        yield batch[position].cast(pa.int64()), None if snapshot_ids is None else snapshot_ids.cast(pa.int64())


def locate(span: range, ascending: pa.Array) -> pa.Array:
    """For each position of the span, its index in `ascending`, or NULL."""
    found = _find_within(span, ascending)
    if not found:
        return pa.nulls(len(span), pa.int64())
    return pc.add(pc.index_in(pa.arange(span.start, span.stop), ascending[found.start : found.stop]), found.start)


def _find_within(span: range, ascending: pa.Array) -> range:
    """The indexes of those positions that lie in the span."""
    return range(*(bisect_left(ascending, bound, key=lambda item: item.as_py()) for bound in (span.start, span.stop)))
