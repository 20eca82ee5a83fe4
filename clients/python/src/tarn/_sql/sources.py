"""The query that gives a table's rows from a planned scan. It follows "Reading a plan's rows" in the manual."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import groupby

from tarn._json import Json
from tarn._reading.fields import FieldMatcher
from tarn._sql.definitions import Table
from tarn._sql.deletes import SNAPSHOT_FIELD, delete_files, has_deletes
from tarn._sql.fields import select_columns
from tarn._sql.footers import Footers, Layout
from tarn._sql.pieces import item_per_file, number_per_file
from tarn._sql.probe import Need
from tarn._sql.quirks import shield
from tarn._sql.sessions import Session
from tarn._sql.text import constant_list, sql_type, union_all
from tarn.errors import ReadError
from tarn.expressions import quote_name

_ROW_ID_FIELD = "_ducklake_internal_row_id"
# Up to this many runs of like files are read in the plan's order. Beyond it, all like files are read together.
_MAX_RUNS = 32
# DuckDB guesses that a filter keeps a fifth of the rows. Dropping deleted rows must not change the order of its joins.
_ROWS_PER_FILTERED_ROW = 5


def no_rows(table: Table) -> str:
    return _null_rows(table, 0)


def _null_rows(table: Table, count: int) -> str:
    columns = ", ".join(f"NULL::{sql_type(column)} AS {quote_name(column.name)}" for column in table.output)
    return f"SELECT {columns} FROM range({count})"


def files_to_read(scan: Json, need: Need) -> list[Json]:
    files: list[Json] = scan["files"]
    if need.counts_only:
        return [file for file in files if _live_rows(file) is None]
    if need.limit is not None:
        found = 0
        for index, file in enumerate(files):
            if found >= need.limit:
                return files[:index]
            found += _fewest_rows(file)
    return files


def _live_rows(file: Json) -> int | None:
    """Their number, if the plan alone tells it."""
    return None if file.get("partial") or has_deletes(file) else file["record_count"]


def _fewest_rows(file: Json) -> int:
    rows: int = 0 if file.get("partial") else file["record_count"]
    counts: list[int] = [each.get("delete_count", rows) for each in delete_files(file)]
    return max(rows - sum(counts) - len(file.get("deleted_positions", ())), 0)


class SourceWriter:
    """For one run of a query."""

    def __init__(self, session: Session, footers: Footers, snapshot: int):
        self._session = session
        self._footers = footers
        self._snapshot = snapshot

    def source(self, table: Table, scan: Json, need: Need) -> str:
        mappings = {mapping["id"]: mapping["fields"] for mapping in scan.get("mappings", ())}
        groups = self._group(files_to_read(scan, need))
        queries = [self._read_files(table, need, layout, files, mappings) for layout, files in groups]
        if need.counts_only:
            queries.append(_null_rows(table, sum(_live_rows(file) or 0 for file in scan["files"])))
        if scan["inlined"].get("rows"):
            queries.append(_inlined_rows(table, scan["inlined"]))
        return union_all(queries) if queries else no_rows(table)

    def _group(self, files: list[Json]) -> Iterator[tuple[Layout, list[Json]]]:
        """The files that one call of read_parquet can read."""

        def kind(entry: tuple[Json, Layout]) -> Hashable:
            file, layout = entry
            return layout, file.get("mapping_id"), bool(file.get("partial")), has_deletes(file)

        entries = zip(files, self._footers.layouts(self._session.connection, files), strict=True)
        runs = [list(run) for _, run in groupby(entries, kind)]
        if len(runs) > _MAX_RUNS:
            merged: dict[Hashable, list[tuple[Json, Layout]]] = defaultdict(list)
            for run in runs:
                merged[kind(run[0])] += run
            runs = list(merged.values())
        for run in runs:
            yield run[0][1], [file for file, _ in run]

    def _read_files(
        self, table: Table, need: Need, layout: Layout, files: list[Json], mappings: dict[int, list[Json]]
    ) -> str:
        first = files[0]
        try:
            values = _columns(table, layout, files, mappings)
            conditions = [self._not_later(layout)] if first.get("partial") else []
        except ReadError as error:
            raise ReadError(f"cannot read {first['path']}: {error.message}", error.hint) from error
        rows = sum(file["record_count"] for file in files)
        if has_deletes(first):
            conditions.append(self._session.deleted_rows.live_condition(self._footers, files, self._snapshot))
        if conditions and not need.is_filtered:
            rows *= _ROWS_PER_FILTERED_ROW
        # DuckDB would otherwise estimate the rows of all files from the first one.
        estimate = f", explicit_cardinality := {rows}" if len(files) > 1 or conditions else ""
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        values = [shield(value, column, need) for value, column in zip(values, table.output, strict=True)]
        return f"SELECT {_named(table, values)} FROM {layout.scan(files, estimate)}{where}"

    def _not_later(self, layout: Layout) -> str:
        if (field := layout.alias(SNAPSHOT_FIELD)) is None:
            raise ReadError(f"it holds rows of later snapshots, but no {SNAPSHOT_FIELD} to tell which")
        return f"({field} IS NULL OR {field} <= {self._snapshot:d})"


def _columns(table: Table, layout: Layout, files: list[Json], mappings: dict[int, list[Json]]) -> list[str]:
    mapping_id = files[0].get("mapping_id")
    if mapping_id is not None and mapping_id not in mappings:
        raise ReadError(f"the plan lacks its name mapping {mapping_id}")
    positions = {column.id: position for position, column in enumerate(table.columns)}
    from_paths = defaultdict(list)
    for file in files:
        for entry in file.get("path_values", ()):
            from_paths[entry["column_id"]].append(entry.get("value"))
    known = {column_id: values for column_id, values in from_paths.items() if len(values) == len(files)}
    matcher = FieldMatcher(positions, None if mapping_id is None else mappings[mapping_id], known)
    values = [
        item_per_file(known[column.id], partial(constant_list, column)) if column.id in known else value
        for column, value in zip(table.columns, select_columns(table.columns, layout.root, matcher), strict=True)
    ]
    if table.with_row_ids:
        counted = f"{number_per_file([file.get('row_id_start') for file in files])} + file_row_number"
        values.append(f"coalesce({layout.alias(_ROW_ID_FIELD) or 'NULL'}::BIGINT, {counted})")
    return values


def _inlined_rows(table: Table, inlined: Json) -> str:
    columns = [*zip(*inlined["rows"], strict=True), inlined["row_ids"]]
    values = [f"unnest({constant_list(column, columns[index])})" for index, column in enumerate(table.output)]
    return f"SELECT {_named(table, values)}"


def _named(table: Table, values: Sequence[str]) -> str:
    return ", ".join(f"{value} AS {quote_name(c.name)}" for value, c in zip(values, table.output, strict=True))
