"""Changes to any number of tables that become one snapshot, or none."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from tarn._inputs.batches import Data, read_batches, read_chunks
from tarn._json import Json
from tarn._progress import ProgressCallback, report_progress
from tarn._storage.staging import StagedFiles
from tarn._tables.definition import TableDefinition
from tarn._tables.names import name_key
from tarn._tables.prediction import predict_definition
from tarn._transactions.pending import DeletedRows, PendingTable
from tarn._transactions.updates import Update, Upsert
from tarn._transport.commit_sender import CommitSender, count_changed_rows
from tarn._values.columns import Column, find_column
from tarn._writing.rows import RowWriter, WrittenRows
from tarn._writing.untyped_rows import untyped_rows
from tarn.commit import CommitResult
from tarn.errors import (
    InvalidRequestError,
    NotFoundError,
    SchemaMismatchError,
    TarnError,
    TooLargeError,
    UnsupportedError,
)
from tarn.expressions import Expression
from tarn.operations import CommitOptions, Operations, as_list, check_commit_options
from tarn.scan import Filter, Progress, RowFilter, Scan, check_filter, filtered_scan_members, row_filter
from tarn.snapshot import Snapshot

if TYPE_CHECKING:
    from tarn.client import Client

_Name = tuple[str, ...]

_KEEP_TABLE = ("set_comment", "set_option")
_KEEP_DEFINITION = ("insert_rows", "append_files", "import_files", "delete_rows", "add_delete_files", "drop_files")
_MAX_READS_PER_TABLE = 100
_MAX_UNTYPED_ROWS = 10


class Transaction(Operations[None]):
    """Made by Client.transaction, for one thread. It commits when its `with` block ends without an error.

    It sees the lake at `base_snapshot`, with its own changes on top. A call that raises has changed nothing.
    """

    def __init__(self, client: "Client", members: CommitOptions):
        self._client = client
        self._members: Json = check_commit_options(members)
        self._lake = client.info()
        base = self._members.get("base_snapshot", Snapshot.from_json(self._lake["head"]))
        self.base_snapshot = base if isinstance(base, Snapshot) else Snapshot(base)
        self._members["base_snapshot"] = self.base_snapshot
        self._staging = StagedFiles(self._lake, client._filesystem)
        self._steps: list[Json | PendingTable] = []
        self._tables: dict[_Name, PendingTable] = {}
        # The operation after which only the server knows a table's columns, or its rows.
        self._unknown_columns: dict[_Name, str] = {}
        self._unknown_rows: dict[_Name, str] = {}
        self._reads: dict[_Name, list[Json]] = {}
        self._requirements: list[Json] = []
        self._rows = 0
        self._is_open = True
        self._result: CommitResult | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._is_open:
            self.commit() if error_type is None else self.rollback()

    @property
    def result(self) -> CommitResult:
        if self._result is None:
            raise InvalidRequestError("the transaction has not committed")
        return self._result

    def require(self, table: str, no_rows_match: Filter) -> None:
        """Refuses the commit with RequirementFailedError if, just before it, a row matches."""
        self._check_open()
        self._requirements.append({"table": table, "no_rows_match": _filter_json(no_rows_match)})

    def scan(
        self,
        table: str,
        filter: Filter | None = None,
        columns: Sequence[str] | None = None,
        *,
        with_row_ids: bool = False,
        wide_integers: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Scan:
        """The commit conflicts if others have added or deleted a row that may match. New rows have negative ids."""
        wanted = None if columns is None else as_list(columns)
        plan, applied = self._plan(table, filter, wanted)
        return Scan(
            plan,
            filter=applied,
            columns=wanted,
            with_row_ids=with_row_ids,
            wide_integers=wide_integers,
            progress=progress,
            filesystem=self._staging.filesystem,
        )

    def append(
        self, table: str, data: Data, *, inline: bool | None = None, progress: ProgressCallback | None = None
    ) -> None:
        """Columns are matched by name and only floats are rounded; missing columns take their defaults."""
        if name_key(table) in self._unknown_columns and inline is not False:
            self._append_untyped(table, data, inline)
        else:
            pending = self._table(table)
            pending.add(self._store(pending, data, inline, progress))

    def overwrite(
        self, table: str, data: Data, *, inline: bool | None = None, progress: ProgressCallback | None = None
    ) -> None:
        """Replaces all rows, those that others add meanwhile included."""
        stored = self._store(self._table(table), data, inline, progress)
        self.truncate_table(table)
        self._table(table).add(stored)

    def delete(
        self, table: str, filter: Filter, *, inline: bool | None = None, progress: ProgressCallback | None = None
    ) -> None:
        check_filter(filter)  # None would match every row
        deleted = DeletedRows()
        with report_progress(f"deleting from {table}", progress) as report:
            for rows in self.scan(table, filter, [], wide_integers=True, progress=report).located_rows():
                deleted.add(rows)
        self._table(table).remove(deleted, inline)
        self._rows += deleted.count

    def update(
        self,
        table: str,
        values: Mapping[str, Any],
        filter: Filter | None = None,
        *,
        inline: bool | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        """A value is a constant, or a function from a batch of the old rows to an array. Rows keep their ids."""
        self._edit(table, Update(self._table(table).definition, values), filter, inline, progress)

    def upsert(
        self,
        table: str,
        data: Data,
        on: Sequence[str],
        *,
        inline: bool | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        """Sets the given columns of the rows whose `on` columns match, which keep their ids, and appends the rest."""
        upsert = Upsert(self._table(table).definition, data, as_list(on))
        if upsert.keys is not None:
            self._edit(table, upsert, upsert.keys.cover(), inline, progress)

    def rollback(self) -> None:
        self._check_open()
        self._is_open = False
        self._staging.discard()

    def commit(self) -> CommitResult:
        self._check_open()
        self._is_open = False
        while self._result is None:
            self._result = self._try_commit()
        return self._result

    def _check_open(self) -> None:
        if not self._is_open:
            raise InvalidRequestError("the transaction has ended")

    def _apply(self, operation: Json, members: CommitOptions) -> None:
        self._check_open()
        if check_commit_options(members):
            raise TypeError(f"give {min(members)} to transaction(), since it holds for the whole commit")
        kind = operation["op"]
        if "table" not in operation or kind in _KEEP_TABLE:
            self._steps.append(operation)
        elif kind == "create_table":
            self._create(operation)
        elif kind == "truncate_table" and name_key(operation["table"]) not in self._unknown_columns:
            self._start_empty(operation, self._table(operation["table"]).definition)
        else:
            self._steps.append(operation)
            name = name_key(operation["table"])
            self._unknown_rows[name] = kind
            if kind not in _KEEP_DEFINITION or operation.get("create"):
                self._unknown_columns[name] = kind
            if kind == "rename_table":
                self._unknown_columns[(*name[:-1], name_key(operation["to"])[-1])] = kind

    def _create(self, operation: Json) -> None:
        name = name_key(operation["table"])
        if operation.get("if_not_exists") and name not in self._unknown_columns:
            try:
                self._table(operation["table"])
                return
            except NotFoundError:
                # If another writer creates it first, our files may not fit its columns, so the commit must fail.
                del operation["if_not_exists"]
        definition = None if operation.get("if_not_exists") else predict_definition(operation, self._lake)
        if definition is None:
            self._steps.append(operation)
            self._unknown_columns[name] = "create_table with types or keys in SQL's spelling"
        else:
            self._start_empty(operation, definition)

    def _start_empty(self, operation: Json, definition: TableDefinition) -> None:
        name = name_key(operation["table"])
        if operation["op"] == "truncate_table":
            self._steps.remove(self._tables[name])
        self._tables[name] = PendingTable(definition, self._staging, self.base_snapshot, starts_empty=True)
        self._steps += [operation, self._tables[name]]
        self._unknown_columns.pop(name, None)
        self._unknown_rows.pop(name, None)

    def _table(self, table: str) -> PendingTable:
        self._check_open()
        name = name_key(table)
        if name in self._unknown_columns:
            raise _unknown_table_error(table, self._unknown_columns[name])
        if name not in self._tables:
            definition = TableDefinition(self._client.table(table, snapshot=self.base_snapshot))
            self._tables[name] = PendingTable(definition, self._staging, self.base_snapshot)
            self._steps.append(self._tables[name])
        return self._tables[name]

    def _plan(self, table: str, filter: Filter | None, names: Sequence[str] | None) -> tuple[Json, RowFilter | None]:
        """Plans the table as this transaction sees it, with the named columns and those that the filter reads."""
        pending, name = self._table(table), name_key(table)
        if name in self._unknown_rows:
            raise _unknown_table_error(table, self._unknown_rows[name])
        members = filtered_scan_members(filter, names)
        if pending.starts_empty:
            applied = row_filter(filter, self._client._parse_filter(filter) if isinstance(filter, str) else {})
            scan = _empty_scan(pending.definition, names, applied)
        else:
            scan = self._client.plan(pending.definition.reference | members, snapshot=self.base_snapshot)["scans"][0]
            applied = row_filter(filter, scan)
            self._record_read(name, pending.definition.reference, filter)
        snapshot = {"id": self.base_snapshot, "time": self.base_snapshot.time}
        return {"snapshot": snapshot, "scans": [pending.overlay(scan)]}, applied

    def _record_read(self, name: _Name, reference: Json, filter: Filter | None) -> None:
        """After too many different filters, the transaction counts as having read the whole table."""
        read = reference | ({} if filter is None else {"filter": _filter_json(filter)})
        reads = self._reads.setdefault(name, [])
        if read not in reads:
            reads.append(read)
        if len(reads) > _MAX_READS_PER_TABLE:
            reads[:] = [reference]

    def _store(
        self, pending: PendingTable, data: Data, inline: bool | None, progress: ProgressCallback | None
    ) -> WrittenRows:
        definition = pending.definition
        with (
            report_progress(f"writing {definition.name}", progress) as report,
            RowWriter(definition, self._staging, inline) as writer,
        ):
            for given in read_batches(data, definition.columns):
                writer.add(definition.complete(given))
                report(Progress(len(writer.stored.files), 0, writer.rows))
        self._rows += writer.rows
        return writer.stored

    def _append_untyped(self, table: str, data: Data, inline: bool | None) -> None:
        """Inlined rows need no field ids, so the server can fit them to columns that only it knows."""
        self._check_open()
        rows: list[Json] = []
        for chunk in read_chunks(data):
            if not inline and len(rows) + len(chunk) > _MAX_UNTYPED_ROWS:
                raise _unknown_table_error(table, self._unknown_columns[name_key(table)])
            rows += untyped_rows(chunk)
        self._steps.append({"op": "insert_rows", "table": table, "rows": rows})

    def _edit(
        self,
        table: str,
        edit: Update | Upsert,
        filter: Filter | None,
        inline: bool | None,
        progress: ProgressCallback | None,
    ) -> None:
        pending, deleted = self._table(table), DeletedRows()
        plan, applied = self._plan(table, filter, None)
        if isinstance(edit, Upsert):
            applied = None  # its filter only prunes, and it finds its rows by their keys
        with (
            report_progress(f"updating {table}", progress) as report,
            RowWriter(pending.definition, self._staging, inline) as writer,
        ):
            scan = Scan(plan, filter=applied, wide_integers=True, progress=report, filesystem=self._staging.filesystem)
            edit.run(scan.located_rows(), deleted, writer)
        pending.remove(deleted, inline)
        pending.add(writer.stored)
        self._rows += writer.rows

    def _try_commit(self) -> CommitResult | None:
        """None if the server would not inline a table's rows, which are now in files."""
        try:
            owned = [
                (op, step) for step in self._steps for op in ([step] if isinstance(step, dict) else step.operations())
            ]
            operations = [operation for operation, _ in owned]
            paths = {
                file["path"] for op, step in owned if op is not step for file in op.get("files", ()) if "path" in file
            }
            self._staging.discard(keep=paths)
            self._staging.sync(paths)
        except BaseException:
            self._staging.discard()
            raise
        if not operations and not self._requirements:
            return CommitResult(self.base_snapshot, [])
        # A commit needs an operation, even to have its requirements checked.
        operations = operations or [{"op": "append_files", "table": self._requirements[0]["table"], "files": []}]
        conditions = {
            "require": self._requirements,
            "reads": [read for reads in self._reads.values() for read in reads],
        }
        body = self._members | {name: items for name, items in conditions.items() if items} | {"operations": operations}
        spilling: list[PendingTable] = []

        def on_refusal(error: TarnError) -> None:
            if not spilling and (tables := _not_inlinable(error, owned)):
                spilling.extend(tables)
            else:
                self._staging.discard()

        def count_rows(results: list[Json]) -> int:
            return self._rows + count_changed_rows(
                [result for (op, step), result in zip(owned, results, strict=False) if op is step]
            )

        try:
            return CommitSender(
                self._client._transport, self._client._commit_path, body, None, count_rows, on_refusal
            ).send()
        except TarnError:
            if not spilling:
                raise
        try:
            for table in spilling:
                table.spill()
        except BaseException:
            self._staging.discard()
            raise
        return None


def _not_inlinable(error: TarnError, owned: Sequence[tuple[Json, Json | PendingTable]]) -> list[PendingTable]:
    """The tables whose rows the server refused to inline, and which should be sent again as files.

    The client has already cast the rows to their columns, so these refusals cannot be about the values themselves.

    PostgreSQL finds a row too wide only as the commit is written, and then the error names no operation.
    """
    match = re.match(r"/operations/(\d+)", error.pointer or "")
    if match and isinstance(error, UnsupportedError | SchemaMismatchError | TooLargeError):
        owned = [owned[int(match[1])]]
    elif not isinstance(error, TooLargeError):
        return []
    owners = [owner for op, owner in owned if op["op"] == "insert_rows" and isinstance(owner, PendingTable)]
    return [owner for owner in dict.fromkeys(owners) if not owner.must_inline]


def _empty_scan(definition: TableDefinition, names: Sequence[str] | None, filter: RowFilter | None) -> Json:
    columns = definition.document["columns"]
    if names is not None:
        # Only the names are looked at, so that a column of a type that the client cannot read can be left out.
        known = [Column(column["id"], column["name"], "", pa.null()) for column in columns]
        needed = [*names, *([] if filter is None else filter.column_names())]
        columns = [columns[index] for index in sorted({find_column(known, name) for name in needed})]
    return {"columns": columns, "files": [], "inlined": {}}


def _filter_json(filter: Filter) -> str | Json:
    return filter.to_json() if isinstance(filter, Expression) else filter


def _unknown_table_error(table: str, cause: str) -> UnsupportedError:
    return UnsupportedError(
        f"after {cause} in the same transaction, only the server knows what {table} holds",
        "change the rows first, or commit and use a second transaction",
    )
