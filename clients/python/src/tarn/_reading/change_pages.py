"""Turns one page of the change feed into changed rows, by the reader's rules of docs/api/reading.md."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import fs

from tarn._json import Json
from tarn._reading.files import BATCH_ROWS, FileReader, column_positions, locate
from tarn._values.columns import Column
from tarn._values.from_wire import array_from_wire
from tarn.errors import ReadError

SNAPSHOT, ROW_ID, CHANGE = "_snapshot", "_row_id", "_change"
# The changes of several snapshots are sorted in memory, this many at most. A larger snapshot is streamed on its own.
SORTED_ROWS = 1 << 18
_NEVER = 2**63 - 1


@dataclass(frozen=True)
class _ChangedRows:
    """Rows that were all deleted or all inserted, each in a snapshot of its own."""

    deleted: bool
    snapshots: pa.Array
    row_ids: pa.Array
    arrays: list[pa.Array]


@dataclass(frozen=True)
class _SnapshotGroup:
    """Some of a page's snapshots, and the files that may hold their changes."""

    snapshots: list[int]
    files: list[Json]
    row_count: int


class ChangePage:
    """`indexes` picks from the page's columns; `columns` are those, and `schema` that of the changes."""

    def __init__(
        self,
        page: Json,
        indexes: Sequence[int],
        columns: Sequence[Column],
        schema: pa.Schema,
        filesystem: fs.FileSystem | None,
    ):
        self._page = page
        self._indexes = indexes
        self._schema = schema
        self._inserting = {entry["id"] for entry in page["snapshots"] if entry["inserts"]}
        self._deleting = [entry["id"] for entry in page["snapshots"] if entry["deletes"]]
        mappings = {mapping["id"]: mapping["fields"] for mapping in page.get("mappings", ())}
        self._reader = FileReader(columns, page["through_snapshot"], mappings, filesystem, column_positions(page))
        self._id_reader = replace(self._reader, columns=())

    def batches(self) -> Iterator[pa.RecordBatch]:
        """By snapshot, and within one what is removed before what is added."""
        for part in self._parts():
            if part.row_count <= SORTED_ROWS:
                yield from self._sorted(part)
            else:
                yield from self._streamed(part)

    def _parts(self) -> Iterator[_SnapshotGroup]:
        files = self._page["files"]
        snapshots = sorted(self._inserting.union(self._deleting))
        at_most = sum(file["record_count"] for file in files) + len(self._page["inlined"])
        if at_most <= SORTED_ROWS or len(snapshots) == 1:
            yield _SnapshotGroup(snapshots, files, at_most)
            return
        counts = _count(self._read_inlined(self._id_reader, snapshots))
        files_of: dict[int, list[Json]] = {snapshot: [] for snapshot in snapshots}
        for file in files:
            in_file = _count(self._read_file(self._id_reader, file, snapshots))
            counts.update(in_file)
            for snapshot in in_file:
                files_of[snapshot].append(file)
        for run, row_count in _runs(counts):
            yield _SnapshotGroup(
                run, list({file["id"]: file for id in run for file in files_of[id]}.values()), row_count
            )

    def _sorted(self, part: _SnapshotGroup) -> Iterator[pa.RecordBatch]:
        found = list(self._read(self._reader, part))
        if not found:
            return
        keys = pa.table(
            {
                "snapshot": pa.concat_arrays([changed.snapshots for changed in found]),
                "inserted": pa.concat_arrays(
                    [pa.repeat(not changed.deleted, len(changed.row_ids)) for changed in found]
                ),
                "row_id": pa.concat_arrays([changed.row_ids for changed in found]),
            }
        )
        kinds = pc.if_else(
            _paired(keys),
            pc.if_else(keys["inserted"], "update_postimage", "update_preimage"),
            pc.if_else(keys["inserted"], "insert", "delete"),
        )
        values = [pa.chunked_array(chunks) for chunks in zip(*(changed.arrays for changed in found), strict=True)]
        table = pa.table([keys["snapshot"], keys["row_id"], kinds, *values], schema=self._schema)
        order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
        yield from table.take(order).to_batches(BATCH_ROWS)

    def _streamed(self, part: _SnapshotGroup) -> Iterator[pa.RecordBatch]:
        updated = self._updated_ids(part)
        for deleted, alone, paired in (True, "delete", "update_preimage"), (False, "insert", "update_postimage"):
            for changed in self._read(self._reader, part, [deleted]):
                kinds = pc.if_else(_among(changed.row_ids, updated), paired, alone)
                yield pa.record_batch([changed.snapshots, changed.row_ids, kinds, *changed.arrays], schema=self._schema)

    def _updated_ids(self, part: _SnapshotGroup) -> pa.Array:
        """Ascending: the ids that the part's one snapshot both deleted and inserted."""
        if part.snapshots[0] not in self._inserting or part.snapshots[0] not in self._deleting:
            return pa.array([], pa.int64())
        deleted, inserted = (
            pa.chunked_array([changed.row_ids for changed in self._read(self._id_reader, part, [side])], pa.int64())
            for side in (True, False)
        )
        fewer, more = sorted([deleted, inserted], key=len)
        return more.filter(pc.is_in(more, fewer.combine_chunks())).combine_chunks().sort()

    def _read(
        self, reader: FileReader, part: _SnapshotGroup, sides: Sequence[bool] = (True, False)
    ) -> Iterator[_ChangedRows]:
        for file in part.files:
            yield from self._read_file(reader, file, part.snapshots, sides)
        yield from self._read_inlined(reader, part.snapshots, sides)

    def _wanted(self, snapshots: Sequence[int], deleted: bool) -> set[int]:
        return set(snapshots).intersection(self._deleting if deleted else self._inserting)

    def _read_inlined(
        self, reader: FileReader, snapshots: Sequence[int], sides: Sequence[bool] = (True, False)
    ) -> Iterator[_ChangedRows]:
        for deleted in sides:
            key, wanted = "end_snapshot" if deleted else "begin_snapshot", self._wanted(snapshots, deleted)
            chosen = [row for row in self._page["inlined"] if row.get(key) in wanted]
            for start in range(0, len(chosen), BATCH_ROWS):
                rows = chosen[start : start + BATCH_ROWS]
                arrays = [
                    array_from_wire(column, [row["values"][index] for row in rows])
                    for index, column in zip(self._indexes, reader.columns, strict=False)
                ]
                ids = pa.array([row["row_id"] for row in rows], pa.int64())
                yield _ChangedRows(deleted, pa.array([row[key] for row in rows], pa.int64()), ids, arrays)

    def _read_file(
        self, reader: FileReader, file: Json, snapshots: Sequence[int], sides: Sequence[bool] = (True, False)
    ) -> Iterator[_ChangedRows]:
        first: int = file["begin_snapshot"]
        last: int = file.get("partial_max", first)
        wanted = {
            True: [id for id in self._wanted(snapshots, True) if id > first],
            False: [id for id in self._wanted(snapshots, False) if first <= id <= last],
        }
        if not any(wanted[side] for side in sides):
            return
        deletes = self._read_deletes(file)
        wanted[True] = [id for id in wanted[True] if id in deletes.ends]
        for deleted in sides:
            if wanted[deleted]:
                label = _ChangeLabeller(deletes, deleted, pa.array(wanted[deleted], pa.int64()))
                for rows, labels in reader.read_labelled(file, deletes.positions, label, "partial_max" in file):
                    if rows.row_ids.null_count:
                        raise ReadError(f"file {rows.file_id} has rows without a row id")
                    if len(rows):
                        yield _ChangedRows(deleted, labels, rows.row_ids, rows.arrays)

    def _read_deletes(self, file: Json) -> "_FileDeletes":
        inlined = file.get("deletes", ())
        positions = [pa.array([position for position, _ in inlined], pa.int64())]
        snapshot_ids = [pa.array([snapshot for _, snapshot in inlined], pa.int64())]
        for delete_file in file.get("delete_files", ()):
            begin = delete_file["begin_snapshot"]
            snapshots = [begin, *(id for id in [self._page["deletes_after"], *self._deleting] if id > begin)]
            for found, stamped in self._reader.read_deletes(delete_file, snapshots):
                positions.append(found)
                snapshot_ids.append(
                    pa.repeat(begin, len(found)) if stamped is None else pc.max_element_wise(stamped, begin)
                )
        every = pa.table({"position": pa.chunked_array(positions), "stamp": pa.chunked_array(snapshot_ids)})
        earliest = every.group_by("position", use_threads=False).aggregate([("stamp", "min")]).sort_by("position")
        stamp = earliest["stamp_min"].combine_chunks()
        distinct = stamp.unique()
        resolved = [self._deleting_snapshot(value) for value in distinct.to_pylist()]
        committed = pa.array(resolved, pa.int64()).take(pc.index_in(stamp, distinct))
        ends = {*resolved, file.get("end_snapshot", _NEVER)}
        return _FileDeletes(file, earliest["position"].combine_chunks(), stamp, committed, ends)

    def _deleting_snapshot(self, stamp: int) -> int:
        """The snapshot that made a delete with this stamp, as far as this page is concerned."""
        if stamp <= self._page["deletes_after"]:
            return stamp
        index = bisect_left(self._deleting, stamp)
        return self._deleting[index] if index < len(self._deleting) else _NEVER


@dataclass(frozen=True)
class _FileDeletes:
    """A file's deleted positions, ascending, with the stamp of each and the snapshot that this stands for."""

    file: Json
    positions: pa.Array
    snapshot_ids: pa.Array
    committed: pa.Array
    ends: set[int]


@dataclass(frozen=True)
class _ChangeLabeller:
    """Labels a row with the snapshot that deleted it, or with the one that inserted it, if that is wanted."""

    deletes: _FileDeletes
    deleted: bool
    wanted: pa.Array

    def __call__(self, span: range, snapshot_ids: pa.Array | None) -> pa.Array:
        file = self.deletes.file
        file_end = file.get("end_snapshot", _NEVER)
        begins = pa.repeat(file["begin_snapshot"], len(span))
        if snapshot_ids is not None:
            begins = pc.max_element_wise(
                begins, pc.min_element_wise(snapshot_ids, file["partial_max"], skip_nulls=False)
            )
        indexes = locate(span, self.deletes.positions)
        was_live = pc.less(begins, pc.min_element_wise(self.deletes.snapshot_ids.take(indexes), file_end))
        labels = pc.min_element_wise(self.deletes.committed.take(indexes), file_end) if self.deleted else begins
        return pc.if_else(pc.and_(was_live, pc.is_in(labels, self.wanted)), labels, None)


def _count(found: Iterator[_ChangedRows]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for changed in found:
        counts.update({entry["values"]: entry["counts"] for entry in changed.snapshots.value_counts().to_pylist()})
    return counts


def _runs(counts: Counter[int]) -> Iterator[tuple[list[int], int]]:
    """Consecutive snapshots with at most SORTED_ROWS rows together, or else one alone."""
    run: list[int] = []
    total = 0
    for snapshot, count in sorted(counts.items()):
        if run and total + count > SORTED_ROWS:
            yield run, total
            run, total = [], 0
        run.append(snapshot)
        total += count
    if run:
        yield run, total


def _paired(keys: pa.Table) -> pa.Array:
    """Whether each row's id was both deleted and inserted in its snapshot."""
    order = pc.sort_indices(keys, [("snapshot", "ascending"), ("row_id", "ascending"), ("inserted", "ascending")])
    snapshots, inserted, row_ids = (column.combine_chunks() for column in keys.take(order).columns)
    same_row = pc.and_(pc.equal(snapshots[1:], snapshots[:-1]), pc.equal(row_ids[1:], row_ids[:-1]))
    with_next = pc.and_(same_row, pc.not_equal(inserted[1:], inserted[:-1]))
    no = pa.array([False])
    return pc.or_(pa.concat_arrays([with_next, no]), pa.concat_arrays([no, with_next])).take(pc.sort_indices(order))


def _among(ids: pa.Array, ascending: pa.Array) -> pa.Array:
    low, high = pc.min(ids).as_py(), pc.max(ids).as_py()
    first, end = (bisect_left(ascending, bound, key=lambda item: item.as_py()) for bound in (low, high + 1))
    return pc.is_in(ids, ascending[first:end])
