"""Turns one page of the change feed into changed rows, by the reader's rules of docs/api/reading.md."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from tarn._json import Json
from tarn._reading.files import BATCH_ROWS, FileReader, column_positions, locate
from tarn._reading.unchanged_rows import find_unchanged_ids, same_rows
from tarn._storage.access import Storage, TableFiles
from tarn._values.columns import Column
from tarn._values.from_wire import array_from_wire
from tarn.errors import ReadError

SNAPSHOT, ROW_ID, CHANGE = "_snapshot", "_row_id", "_change"
# The changes of several snapshots are sorted in memory, this many at most. A larger snapshot is streamed on its own.
SORTED_ROWS = 1 << 18
_NEVER = 2**63 - 1


@dataclass(frozen=True)
class _ChangedRows:
    """Rows that were all deleted or all inserted. `snapshots` says when, for each row."""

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
    """`columns` are those to read, `indexes` their places among the page's, and `schema` that of the batches."""

    def __init__(
        self,
        page: Json,
        indexes: Sequence[int],
        columns: Sequence[Column],
        schema: pa.Schema,
        storage: Storage,
    ):
        self._page = page
        self._indexes = indexes
        self._schema = schema
        self._inserting = {entry["id"] for entry in page["snapshots"] if entry["inserts"]}
        self._deleting = [entry["id"] for entry in page["snapshots"] if entry["deletes"]]
        # A row may have changed in a column that is not read, and then its update is still news.
        reads_all = len(set(indexes)) == len(page["columns"])
        self._repeating = [entry["id"] for entry in page["snapshots"] if reads_all and entry.get("repeats_rows")]
        self._replacements = _find_replacements(page)
        mappings = {mapping["id"]: mapping["fields"] for mapping in page.get("mappings", ())}
        files = TableFiles(storage, page)
        self._reader = FileReader(columns, page["through_snapshot"], mappings, files, column_positions(page))
        self._id_reader = replace(self._reader, columns=())

    def batches(self) -> Iterator[pa.RecordBatch]:
        """By snapshot, and within one what is removed before what is added."""
        for group in self._groups():
            if group.row_count <= SORTED_ROWS:
                yield from self._read_sorted(group)
            else:
                yield from self._read_streamed(group)

    def _groups(self) -> Iterator[_SnapshotGroup]:
        """Splits the page into groups that can be sorted in memory. A large page is first read once to count rows."""
        files = self._page["files"]
        snapshots = sorted(self._inserting.union(self._deleting))
        at_most = sum(file["record_count"] for file in files) + len(self._page["inlined"])
        if at_most <= SORTED_ROWS or len(snapshots) == 1:
            yield _SnapshotGroup(snapshots, files, at_most)
            return
        counts = _count_by_snapshot(self._read_inlined(self._id_reader, snapshots))
        files_of: dict[int, list[Json]] = {snapshot: [] for snapshot in snapshots}
        for file in files:
            in_file = _count_by_snapshot(self._read_file(self._id_reader, file, snapshots))
            counts.update(in_file)
            for snapshot in in_file:
                files_of[snapshot].append(file)
        for run, row_count in _split_by_size(counts):
            yield _SnapshotGroup(
                run, list({file["id"]: file for id in run for file in files_of[id]}.values()), row_count
            )

    def _read_sorted(self, group: _SnapshotGroup) -> Iterator[pa.RecordBatch]:
        found = list(self._read(self._reader, group))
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
            _is_update(keys),
            pc.if_else(keys["inserted"], "update_postimage", "update_preimage"),
            pc.if_else(keys["inserted"], "insert", "delete"),
        )
        values = [pa.chunked_array(chunks) for chunks in zip(*(changed.arrays for changed in found), strict=True)]
        table = pa.table([keys["snapshot"], keys["row_id"], kinds, *values], schema=self._schema)
        order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
        yield from filter(len, self._drop_unchanged(table.take(order)).to_batches(BATCH_ROWS))

    def _drop_unchanged(self, table: pa.Table) -> pa.Table:
        """Leaves out the updates that only repeat a row. The table is sorted, so the two images are in one order."""
        if not self._repeating:
            return table
        is_repeating = pc.is_in(table[SNAPSHOT], pa.array(self._repeating, pa.int64()))
        sides = [
            pc.and_(is_repeating, pc.equal(table[CHANGE], kind)).combine_chunks()
            for kind in ("update_preimage", "update_postimage")
        ]
        before, after = (table.filter(side).drop_columns(CHANGE) for side in sides)
        # DuckDB's merge can give one id to two rows. Those cannot be paired.
        if before.num_rows != after.num_rows:
            return table
        same = same_rows(before, after)
        return table.filter(pc.invert(pc.or_(*(pc.replace_with_mask(side, side, same) for side in sides))))

    def _read_streamed(self, group: _SnapshotGroup) -> Iterator[pa.RecordBatch]:
        """For one snapshot that is too large to sort: reads its files once for deletes, and again for inserts."""
        updated = self._updated_ids(group)
        unchanged = self._unchanged_ids(group, updated)
        for deleted, unpaired, paired in (True, "delete", "update_preimage"), (False, "insert", "update_postimage"):
            for changed in self._read(self._reader, group, [deleted]):
                kinds = pc.if_else(_is_in_sorted(changed.row_ids, updated), paired, unpaired)
                batch = pa.record_batch([changed.snapshots, changed.row_ids, kinds, *changed.arrays], self._schema)
                if len(unchanged):
                    batch = batch.filter(pc.invert(_is_in_sorted(changed.row_ids, unchanged)))
                if batch.num_rows:
                    yield batch

    def _unchanged_ids(self, group: _SnapshotGroup, updated: pa.Array) -> pa.Array:
        """Ascending: those of `updated` that the group's one snapshot only repeats."""
        if len(updated) == 0 or group.snapshots[0] not in self._repeating:
            return updated[:0]
        schema = pa.schema([field for field in self._schema if field.name not in (SNAPSHOT, CHANGE)])
        images = (
            (
                changed.deleted,
                pa.record_batch([changed.row_ids, *changed.arrays], schema).filter(
                    _is_in_sorted(changed.row_ids, updated)
                ),
            )
            for changed in self._read(self._reader, group)
        )
        return find_unchanged_ids(images, schema, updated, SORTED_ROWS // 2)

    def _updated_ids(self, group: _SnapshotGroup) -> pa.Array:
        """Ascending: the ids that the group's one snapshot both deleted and inserted."""
        if group.snapshots[0] not in self._inserting or group.snapshots[0] not in self._deleting:
            return pa.array([], pa.int64())
        deleted, inserted = (
            pa.chunked_array([changed.row_ids for changed in self._read(self._id_reader, group, [side])], pa.int64())
            for side in (True, False)
        )
        fewer, more = sorted([deleted, inserted], key=len)
        return more.filter(pc.is_in(more, fewer.combine_chunks())).combine_chunks().sort()

    def _read(
        self, reader: FileReader, group: _SnapshotGroup, sides: Sequence[bool] = (True, False)
    ) -> Iterator[_ChangedRows]:
        """`sides` holds True to read deleted rows, and False to read inserted ones."""
        for file in group.files:
            yield from self._read_file(reader, file, group.snapshots, sides)
        yield from self._read_inlined(reader, group.snapshots, sides)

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
        wanted[True] = [id for id in wanted[True] if id in deletes.deleting_snapshots]
        for deleted in sides:
            if not wanted[deleted]:
                continue
            difference = self._read_difference(file, deleted, wanted[deleted])
            label = _ChangeLabeller(deletes, deleted, pa.array(wanted[deleted], pa.int64()), difference)
            only = difference.positions if difference and wanted[deleted] == [difference.snapshot] else None
            for rows, labels in reader.read_labelled(file, deletes.positions, label, "partial_max" in file, only):
                if rows.row_ids.null_count:
                    raise ReadError(f"file {rows.file_id} has rows without a row id")
                if len(rows):
                    yield _ChangedRows(deleted, labels, rows.row_ids, rows.arrays)

    def _read_difference(self, file: Json, deleted: bool, wanted: Sequence[int]) -> "_Difference | None":
        """None unless a copy replaced the file, or for its inserts it replaced one, in a wanted snapshot."""
        pair = self._replacements.get((file["id"], deleted))
        if pair is None or (snapshot := pair[1]["begin_snapshot"]) not in wanted:
            return None
        gone, absent = map(self._read_deletes, pair)
        parts = [
            gone.positions.filter(pc.less(gone.recorded, snapshot)),
            absent.positions.filter(pc.less_equal(absent.recorded, snapshot)),
        ]
        return _Difference(snapshot, pa.chunked_array(parts).unique().sort())

    def _read_deletes(self, file: Json) -> "_FileDeletes":
        """Merges the file's inlined deletes and delete files. A position that is deleted twice keeps the earlier id."""
        inlined = file.get("deletes", ())
        positions = [pa.array([position for position, _ in inlined], pa.int64())]
        ids = [pa.array([snapshot for _, snapshot in inlined], pa.int64())]
        for delete_file in file.get("delete_files", ()):
            begin = delete_file["begin_snapshot"]
            snapshots = [begin, *(id for id in [self._page["deletes_after"], *self._deleting] if id > begin)]
            for found, found_ids in self._reader.read_deletes(delete_file, snapshots):
                positions.append(found)
                ids.append(pa.repeat(begin, len(found)) if found_ids is None else pc.max_element_wise(found_ids, begin))
        every = pa.table({"position": pa.chunked_array(positions), "id": pa.chunked_array(ids)})
        earliest = every.group_by("position", use_threads=False).aggregate([("id", "min")]).sort_by("position")
        recorded = earliest["id_min"].combine_chunks()
        distinct = recorded.unique()
        deleting = [self._deleting_snapshot(id) for id in distinct.to_pylist()]
        return _FileDeletes(
            file=file,
            positions=earliest["position"].combine_chunks(),
            recorded=recorded,
            committed=pa.array(deleting, pa.int64()).take(pc.index_in(recorded, distinct)),
            deleting_snapshots={*deleting, file.get("end_snapshot", _NEVER)},
        )

    def _deleting_snapshot(self, recorded: int) -> int:
        """The snapshot that committed a delete. The id that is recorded with the delete may be an earlier one.

        It is the first of the page's deleting snapshots from that id on, unless the delete is older than the page.
        """
        if recorded <= self._page["deletes_after"]:
            return recorded
        index = bisect_left(self._deleting, recorded)
        return self._deleting[index] if index < len(self._deleting) else _NEVER


@dataclass(frozen=True)
class _FileDeletes:
    """A file's deleted positions, ascending.

    For each, `recorded` has the snapshot id that is stored with the delete, and `committed` the snapshot that made it.
    """

    file: Json
    positions: pa.Array
    recorded: pa.Array
    committed: pa.Array
    deleting_snapshots: set[int]


@dataclass(frozen=True)
class _Difference:
    """Where a file and the copy that replaced it in `snapshot` may differ: the positions deleted in either, sorted."""

    snapshot: int
    positions: pa.Array


@dataclass(frozen=True)
class _ChangeLabeller:
    """Labels a row with the snapshot that deleted it, or with the one that inserted it, if that is wanted."""

    deletes: _FileDeletes
    deleted: bool
    wanted: pa.Array
    difference: _Difference | None

    def __call__(self, span: range, snapshot_ids: pa.Array | None) -> pa.Array:
        file = self.deletes.file
        file_end = file.get("end_snapshot", _NEVER)
        begins = pa.repeat(file["begin_snapshot"], len(span))
        if snapshot_ids is not None:
            begins = pc.max_element_wise(
                begins, pc.min_element_wise(snapshot_ids, file["partial_max"], skip_nulls=False)
            )
        indexes = locate(span, self.deletes.positions)
        was_live = pc.less(begins, pc.min_element_wise(self.deletes.recorded.take(indexes), file_end))
        labels = pc.min_element_wise(self.deletes.committed.take(indexes), file_end) if self.deleted else begins
        is_change = pc.and_(was_live, pc.is_in(labels, self.wanted))
        if self.difference is not None:
            may_differ = locate(span, self.difference.positions).is_valid()
            is_change = pc.and_(is_change, pc.or_(may_differ, pc.not_equal(labels, self.difference.snapshot)))
        return pc.if_else(is_change, labels, None)


def _find_replacements(page: Json) -> dict[tuple[int, bool], tuple[Json, Json]]:
    """Each old file and its copy, under the old one's id with True, and under the copy's with False."""
    files = {file["id"]: file for file in page["files"]}
    found = {}
    for entry in page.get("replaced_files", ()):
        old, new = files.get(entry["old_id"]), files.get(entry["new_id"])
        if old is not None and new is not None:
            found[old["id"], True] = found[new["id"], False] = old, new
    return found


def _count_by_snapshot(found: Iterator[_ChangedRows]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for changed in found:
        counts.update({entry["values"]: entry["counts"] for entry in changed.snapshots.value_counts().to_pylist()})
    return counts


def _split_by_size(counts: Counter[int]) -> Iterator[tuple[list[int], int]]:
    """Consecutive snapshots with at most SORTED_ROWS rows together, or a single larger one."""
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


def _is_update(keys: pa.Table) -> pa.Array:
    """Whether each row's id was both deleted and inserted in its snapshot."""
    order = pc.sort_indices(keys, [("snapshot", "ascending"), ("row_id", "ascending"), ("inserted", "ascending")])
    snapshots, inserted, row_ids = (column.combine_chunks() for column in keys.take(order).columns)
    same_row = pc.and_(pc.equal(snapshots[1:], snapshots[:-1]), pc.equal(row_ids[1:], row_ids[:-1]))
    with_next = pc.and_(same_row, pc.not_equal(inserted[1:], inserted[:-1]))
    no = pa.array([False])
    return pc.or_(pa.concat_arrays([with_next, no]), pa.concat_arrays([no, with_next])).take(pc.sort_indices(order))


def _is_in_sorted(ids: pa.Array, ascending: pa.Array) -> pa.Array:
    low, high = pc.min(ids).as_py(), pc.max(ids).as_py()
    first, end = (bisect_left(ascending, bound, key=lambda item: item.as_py()) for bound in (low, high + 1))
    return pc.is_in(ids, ascending[first:end])
