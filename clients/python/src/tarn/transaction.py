"""Changes to any number of tables that become one snapshot, or none."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from tarn._inputs.batches import Data, read_batches, read_chunks
from tarn._json import Json
from tarn._progress import ProgressCallback, report_progress
from tarn._storage.access import Plan
from tarn._storage.staging import StagedFiles
from tarn._tables.definition import TableDefinition
from tarn._tables.names import name_key, renamed_key
from tarn._tables.prediction import predict_definition, with_own_folder
from tarn._transactions.commit_builder import CommitBuilder, Step
from tarn._transactions.pending import DeletedRows, PendingTable
from tarn._transactions.runs import Run, Target, target_of
from tarn._transactions.updates import Update, Upsert
from tarn._values.columns import Column, Columns, find_column
from tarn._values.to_wire import array_to_wire
from tarn._writing.rows import RowWriter, WrittenRows
from tarn._writing.untyped_rows import untyped_rows
from tarn.changes import Changes, ConsumerPosition
from tarn.commit import CommitResult
from tarn.errors import (
    ColumnNotFoundError,
    ConflictError,
    IdempotencyKeyReusedError,
    InvalidRequestError,
    NotFoundError,
    SchemaMismatchError,
    UnsupportedError,
)
from tarn.expressions import Expression
from tarn.operations import CommitOptions, Operations, as_list, check_commit_options
from tarn.result import QueryResult
from tarn.scan import Filter, Progress, RowFilter, Scan, check_filter, filtered_scan_members, row_filter
from tarn.snapshot import Snapshot

if TYPE_CHECKING:
    import duckdb

    from tarn.client import Client

_Name = tuple[str, ...]

_KEEP_TABLE = ("set_comment", "set_option")
_KEEP_DEFINITION = (
    "insert_rows",
    "append_files",
    "import_files",
    "delete_rows",
    "add_delete_files",
    "drop_files",
    "revert_snapshot",
)
_MAX_READS_PER_TABLE = 100
_MAX_UNTYPED_ROWS = 10
# What a second run may meet because the first one dropped, renamed or altered a table.
_DEFINITION_ERRORS = (NotFoundError, ColumnNotFoundError, SchemaMismatchError)


class Transaction(Operations[None]):
    """Made by Client.transaction, for one thread. It commits when its `with` block ends without an error.

    It sees the lake at `base_snapshot`, with its own changes on top. A call that raises has changed nothing.

    Once it has deleted, updated or upserted, plain appends by others do not conflict with it: it takes its place before
    them. With `isolation="serializable"` they do.

    If a transaction with the same `idempotency_key` has written its tables before, it writes nothing, and `result` is
    that of the first.
    """

    def __init__(self, client: "Client", members: CommitOptions):
        self._client = client
        self._members: Json = check_commit_options(members)
        key = self._members.pop("idempotency_key", None)
        self._run = None if key is None else Run(client._transport, client._lake_path, key, "transaction")
        self._lake = client.info()
        base = self._members.get("base_snapshot", Snapshot.from_json(self._lake["head"]))
        self.base_snapshot = base if isinstance(base, Snapshot) else Snapshot(base)
        self._members["base_snapshot"] = self.base_snapshot
        self._staging = StagedFiles(self._lake, client._storage)
        self._steps: list[Step] = []
        self._tables: dict[_Name, PendingTable] = {}
        # The operation after which only the server knows a table's columns, or its rows.
        self._unknown_columns: dict[_Name, str] = {}
        self._unknown_rows: dict[_Name, str] = {}
        self._reads: dict[_Name, list[Json]] = {}
        self._requirements: list[Json] = []
        self._moves: dict[ConsumerPosition, Json] = {}
        # Where the earliest range that each move was given begins.
        self._first_acknowledged: dict[ConsumerPosition, int] = {}
        self._last_table: str | None = None
        self._rows = 0
        self._is_open = True
        self._result: CommitResult | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, error: object, _: object) -> bool | None:
        if not self._is_open:
            return None
        if error_type is None:
            self.commit()
            return None
        self.rollback()
        if isinstance(error, _DEFINITION_ERRORS):
            self._result = self._find_first_after_error()
            self._update_positions()
        return self._result is not None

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
        )

    def sql(
        self,
        query: str,
        params: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        connection: "duckdb.DuckDBPyConnection | None" = None,
        with_row_ids: bool = False,
    ) -> QueryResult:
        """Client.sql, with the changes made so far. Fetch the result before the transaction ends.

        The commit conflicts if others have added or deleted a row that the query may have read.
        """
        from tarn._sql.query import start_query
        from tarn._sql.states import TransactionState

        self._check_open()
        engine = self._client._sql_engine()
        return start_query(engine, TransactionState(self), query, params, connection, None, with_row_ids)

    def append(
        self, table: str, data: Data, *, inline: bool | None = None, progress: ProgressCallback | None = None
    ) -> None:
        """Columns are matched by name and only floats are rounded; missing columns take their defaults."""
        if name_key(table) in self._unknown_columns and inline is not False:
            self._append_untyped(table, data, inline)
        else:
            pending = self._table_to_write(table)
            pending.add(self._store(pending, data, inline, progress))

    def overwrite(
        self,
        table: str,
        data: Data,
        filter: Filter | None = None,
        *,
        inline: bool | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        """Replaces all rows, those that others add meanwhile included, or else the rows that match `filter`.

        Every row of the data must match the filter. The commit conflicts if others add a row that may match it.
        """
        pending = self._table_to_write(table)
        if filter is None:
            stored = self._store(pending, data, inline, progress)
            self.truncate_table(table)
        else:
            deleted = self._find_rows(table, filter, progress)
            stored = self._store(pending, data, inline, progress, within=self._row_filter(filter))
            pending.remove(deleted, inline)
            self._rows += deleted.count
        self._table(table).add(stored)

    def delete(
        self, table: str, filter: Filter, *, inline: bool | None = None, progress: ProgressCallback | None = None
    ) -> None:
        check_filter(filter)  # None would match every row
        pending = self._table_to_write(table)
        deleted = self._find_rows(table, filter, progress)
        pending.remove(deleted, inline)
        self._rows += deleted.count
        self._precede_appends()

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
        self._edit(table, Update(self._table_to_write(table).definition, values), filter, inline, progress)

    def upsert(
        self,
        table: str,
        data: Data,
        on: Sequence[str],
        *,
        delete_when: Filter | None = None,
        last_wins: bool = False,
        ignore_columns: Sequence[str] = (),
        inline: bool | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        """Sets the given columns of the rows whose `on` columns match, which keep their ids, and appends the rest.

        A row of the data that matches `delete_when` deletes the rows with its key instead. That filter may name columns
        that only the data has. `ignore_columns` names further columns of the data that are not to be stored. Two rows
        with one key are refused, unless `last_wins`.
        """
        upsert = Upsert(
            self._table_to_write(table).definition,
            data,
            as_list(on),
            delete_when=None if delete_when is None else self._row_filter(check_filter(delete_when)),
            last_wins=last_wins,
            ignore_columns=as_list(ignore_columns),
        )
        if upsert.keys is not None:
            self._edit(table, upsert, upsert.keys.cover(), inline, progress, read=upsert.keys.match())
            self._rows += upsert.removed

    def acknowledge(self, changes: Changes) -> None:
        """Moves the consumer of `changes` past them, in this commit.

        The commit raises ConflictError if the consumer has moved since, as it has if another copy of the job was first.
        """
        self._check_open()
        if not isinstance(changes, Changes):
            raise TypeError(f"acknowledge takes what changes() or follow() gave, not {type(changes).__name__}")
        operation = changes._move_operation(self._client._lake_path)
        position = changes._position
        first = min(changes.after_snapshot, self._first_acknowledged.get(position, changes.after_snapshot))
        if position.unwritten_after is not None and position.unwritten_after < first:
            raise ConflictError(
                f"the transaction for the changes after snapshot {position.unwritten_after:d} did not land, and"
                " acknowledging these later ones would skip them",
                "write and acknowledge those first, or go on with follow(), which gives them again",
            )
        self._first_acknowledged[position] = first
        move = self._moves.setdefault(position, operation)
        if move is operation:
            self._steps.append(move)
        move["snapshot"] = max(move["snapshot"], operation["snapshot"])

    def rollback(self) -> None:
        self._check_open()
        self._is_open = False
        self._staging.discard()
        self._update_positions()

    def commit(self) -> CommitResult:
        self._check_open()
        self._is_open = False
        builder = CommitBuilder(
            members=self._members,
            steps=self._steps,
            requirements=self._requirements,
            reads=[read for reads in self._reads.values() for read in reads],
            tables=[target_of(table.definition.reference) for table in self._tables.values()],
            rows=self._rows,
            run=self._run,
            staging=self._staging,
        )
        try:
            self._result = builder.send(self._client._transport, self._client._commit_path)
        finally:
            self._update_positions()
        return self._result

    def _update_positions(self) -> None:
        for position, move in self._moves.items():
            if self._result is not None and not self._result.replayed:
                position.snapshot, position.replayed_key, position.unwritten_after = move["snapshot"], None, None
            else:
                position.is_stale, position.unwritten_after = True, self._first_acknowledged[position]
                position.replayed_key = None if self._result is None else self._result.idempotency_key

    def _replay_call(self, kind: str, table: str) -> bool:
        """For a transaction of one call: if that call has run before, ends with its result, and reads no data."""
        if self._run is not None:
            self._run.kind = kind
            with contextlib.suppress(NotFoundError):
                self._table(table)
            self._result = self._run.find_first([self._target(table)])
            self._is_open = self._result is None
        return not self._is_open

    def _find_first_after_error(self) -> CommitResult | None:
        """An earlier run explains the error only if it wrote the table in use, and all that this one has written."""
        if self._run is None or self._last_table is None:
            return None
        steps = [
            step if isinstance(step, dict) else step.definition.reference
            for step in self._steps
            if isinstance(step, dict) or step.is_written
        ]
        with contextlib.suppress(IdempotencyKeyReusedError):
            return self._run.find_first([self._target(self._last_table), *map(target_of, steps)])
        return None

    def _target(self, table: str) -> Target:
        pending = self._tables.get(name_key(table))
        return target_of({"table": table} if pending is None else pending.definition.reference)

    def _check_open(self) -> None:
        if not self._is_open:
            raise InvalidRequestError("the transaction has ended")

    def _apply(self, operation: Json, members: CommitOptions) -> None:
        self._check_open()
        if check_commit_options(members):
            raise TypeError(f"give {min(members)} to transaction(), since it holds for the whole commit")
        kind = operation["op"]
        if self._run is not None and "table" in operation and self._is_as_at_base(operation["table"]):
            operation = self._run.pin_table(operation, self.base_snapshot)
        if "table" not in operation or kind in _KEEP_TABLE:
            self._steps.append(operation)
        elif kind == "create_table":
            self._create(with_own_folder(operation, self._lake))
        elif kind == "truncate_table" and name_key(operation["table"]) not in self._unknown_columns:
            self._start_empty(operation, self._table(operation["table"]).definition)
        else:
            self._steps.append(operation)
            name = name_key(operation["table"])
            self._unknown_rows[name] = kind
            if kind not in _KEEP_DEFINITION or operation.get("create"):
                self._unknown_columns[name] = kind
            if kind == "rename_table":
                self._unknown_columns[renamed_key(operation["table"], operation["to"])] = kind
            # Rows that are added to the source from now on would be sent with its earlier ones, before this operation.
            if "from" in operation and name_key(operation["from"]) in self._tables:
                self._unknown_columns[name_key(operation["from"])] = kind

    def _is_as_at_base(self, table: str) -> bool:
        """Whether the name is known to mean the table that it meant at the base snapshot."""
        name = name_key(table)
        return name not in self._unknown_columns and (
            name not in self._tables or "table_id" in self._tables[name].definition.reference
        )

    def _create(self, operation: Json) -> None:
        name = name_key(operation["table"])
        if operation.get("if_not_exists") and name not in self._unknown_columns:
            try:
                self._table(operation["table"])
                return
            except NotFoundError:
                # If another writer creates it first, our files may not fit its columns, so the commit must fail.
                del operation["if_not_exists"]
        schemas = self._client.schemas(snapshot=self.base_snapshot)
        definition = None if operation.get("if_not_exists") else predict_definition(operation, self._lake, schemas)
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
        self._last_table = table
        name = name_key(table)
        if name in self._unknown_columns:
            raise _unknown_table_error(table, self._unknown_columns[name])
        if name not in self._tables:
            definition = TableDefinition(self._client.table(table, snapshot=self.base_snapshot))
            self._tables[name] = PendingTable(definition, self._staging, self.base_snapshot)
            self._steps.append(self._tables[name])
        return self._tables[name]

    def _table_to_write(self, table: str) -> PendingTable:
        pending = self._table(table)
        pending.is_written = True
        return pending

    def _row_filter(self, filter: Filter | None) -> RowFilter | None:
        """For rows that Tarn cannot plan."""
        return row_filter(filter, self._client._parse_filter(filter) if isinstance(filter, str) else {})

    def _find_rows(self, table: str, filter: Filter, progress: ProgressCallback | None) -> DeletedRows:
        found = DeletedRows()
        with report_progress(f"deleting from {table}", progress) as report:
            for rows in self.scan(table, filter, [], wide_integers=True, progress=report).located_rows():
                found.add(rows)
        return found

    def _precede_appends(self) -> None:
        self._members.setdefault("isolation", "write_serializable")

    def _plan(
        self, table: str, filter: Filter | None, names: Sequence[str] | None, read: Filter | None = None
    ) -> tuple[Json, RowFilter | None]:
        """Plans the table as this transaction sees it, with the named columns and those that the filter reads.

        `read` is a narrower filter, if the transaction depends only on the rows that match that.
        """
        pending, name = self._table(table), name_key(table)
        if name in self._unknown_rows:
            raise _unknown_table_error(table, self._unknown_rows[name])
        members = filtered_scan_members(filter, names)
        if pending.starts_empty:
            applied = self._row_filter(filter)
            scan = _empty_scan(pending.definition, names, applied)
        else:
            scan = self._client.plan(pending.definition.reference | members, snapshot=self.base_snapshot)["scans"][0]
            applied = row_filter(filter, scan)
            self._record_read(name, pending.definition.reference, filter if read is None else read)
        snapshot = {"id": self.base_snapshot, "time": self.base_snapshot.time}
        return Plan({"snapshot": snapshot, "scans": [pending.overlay(scan)]}, self._client._storage), applied

    def _unknown_tables(self) -> dict[_Name, UnsupportedError]:
        """Those whose rows the client cannot tell, and why."""
        causes = self._unknown_rows | self._unknown_columns
        return {name: _unknown_table_error(".".join(name), cause) for name, cause in causes.items()}

    def _record_read(self, name: _Name, reference: Json, filter: Filter | None) -> None:
        """After too many different filters, the transaction counts as having read the whole table."""
        read = reference | ({} if filter is None else {"filter": _filter_json(filter)})
        reads = self._reads.setdefault(name, [])
        if read not in reads:
            reads.append(read)
        if len(reads) > _MAX_READS_PER_TABLE:
            reads[:] = [reference]

    def _store(
        self,
        pending: PendingTable,
        data: Data,
        inline: bool | None,
        progress: ProgressCallback | None,
        within: RowFilter | None = None,
    ) -> WrittenRows:
        definition = pending.definition
        matches = None if within is None else within.bind(definition.columns)
        with (
            report_progress(f"writing {definition.name}", progress) as report,
            RowWriter(definition, self._staging, inline) as writer,
        ):
            for given in read_batches(data, definition.columns):
                arrays = definition.complete(given)
                if within is not None and matches is not None:
                    _check_all_match(matches(arrays, given[1]), within, definition.columns, arrays)
                writer.add(arrays)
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
        read: Filter | None = None,
    ) -> None:
        pending, deleted = self._table(table), DeletedRows()
        plan, applied = self._plan(table, filter, None, read)
        with (
            report_progress(f"updating {table}", progress) as report,
            RowWriter(pending.definition, self._staging, inline) as writer,
        ):
            # An upsert's filter only prunes, because it finds its rows by their keys.
            scan = Scan(
                plan,
                filter=applied,
                apply_filter=isinstance(edit, Update),
                wide_integers=True,
                progress=report,
            )
            edit.run(scan.located_rows(), deleted, writer)
        pending.remove(deleted, inline)
        pending.add(writer.stored)
        self._rows += writer.rows
        self._precede_appends()


def _check_all_match(
    matches: pa.Array, filter: RowFilter, columns: Sequence[Column], arrays: Sequence[pa.Array]
) -> None:
    if matches.true_count == len(matches):
        return
    row = matches.fill_null(False).index(False).as_py()
    indexes = sorted({find_column(columns, name) for name in filter.column_names()})
    values = ", ".join(f"{columns[i].name} = {array_to_wire(arrays[i].slice(row, 1), columns[i])[0]}" for i in indexes)
    raise InvalidRequestError(
        "a row of the data does not match the filter of the overwrite" + (f": {values}" if values else ""),
        "a second run would not replace that row, and would add it again; filter the data, or widen the filter",
    )


def _empty_scan(definition: TableDefinition, names: Sequence[str] | None, filter: RowFilter | None) -> Json:
    columns = definition.document["columns"]
    if names is not None:
        # Only the names are looked at, so that a column of a type that the client cannot read can be left out.
        known = Columns(Column(column["id"], column["name"], "", pa.null()) for column in columns)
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
