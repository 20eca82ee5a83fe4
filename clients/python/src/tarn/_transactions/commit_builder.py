"""Turns the steps of a transaction that has ended into one commit, and sends it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tarn._json import Json
from tarn._storage.staging import StagedFiles
from tarn._transactions.pending import PendingTable
from tarn._transactions.runs import Run, Target, target_of
from tarn._transport.commit_sender import CommitSender, count_changed_rows
from tarn._transport.http import Transport
from tarn.commit import CommitResult
from tarn.errors import SchemaMismatchError, TarnError, TooLargeError, UnsupportedError

# An operation as the caller gave it, or the changes to one table's rows.
Step = Json | PendingTable
# An operation, and the step that it comes from.
_Owned = tuple[Json, Step]


@dataclass(frozen=True, kw_only=True)
class CommitBuilder:
    """`members` go into the body as they are. `tables` are all that the transaction has looked at. `rows` counts those
    that the client has written or deleted, to which the server adds its count for the other steps."""

    members: Json
    steps: Sequence[Step]
    requirements: Sequence[Json]
    reads: Sequence[Json]
    tables: Sequence[Target]
    rows: int
    run: Run | None
    staging: StagedFiles

    def send(self, transport: Transport, path: str) -> CommitResult:
        """The staged files are removed once it is certain that no commit will use them."""
        result = None
        while result is None:
            result = self._try_commit(transport, path)
        return result

    def _try_commit(self, transport: Transport, path: str) -> CommitResult | None:
        """None if the server would not inline a table's rows, which are now in files."""
        owned, run = self._prepare(), self.run
        if not owned and run is None and not self.requirements:
            return CommitResult(self.members["base_snapshot"], [])
        counted = [index for index, (op, step) in enumerate(owned) if op is step]
        body = self._body([operation for operation, _ in owned], counted)
        spilling: list[PendingTable] = []

        def on_refusal(error: TarnError) -> None:
            if not spilling and (tables := _not_inlinable(error, owned)):
                spilling.extend(tables)
            else:
                self.staging.discard()

        def count_rows(results: list[Json]) -> int:
            return self.rows + count_changed_rows([results[index] for index in counted])

        def find_first() -> CommitResult | None:
            return None if run is None else run.find_first(set(map(target_of, body["operations"])))

        key = None if run is None else run.key
        try:
            return CommitSender(transport, path, body, key, count_rows, on_refusal, find_first=find_first).send()
        except TarnError:
            if not spilling:
                raise
        try:
            for table in spilling:
                table.spill()
        except BaseException:
            self.staging.discard()
            raise
        return None

    def _prepare(self) -> list[_Owned]:
        """Makes the files of the operations durable, and removes the other staged files."""
        try:
            owned = [(op, step) for step in self.steps for op in self._operations(step)]
            paths = {
                file["path"] for op, step in owned if op is not step for file in op.get("files", ()) if "path" in file
            }
            self.staging.discard(keep=paths)
            self.staging.sync(paths)
        except BaseException:
            self.staging.discard()
            raise
        return owned

    def _operations(self, step: Step) -> list[Json]:
        if isinstance(step, dict):
            return [step]
        operations = step.operations()
        if operations or self.run is None or not step.is_written or step.starts_empty:
            return operations
        # A write that changes no row still uses up its key for this table.
        return [{"op": "append_files", **step.definition.reference, "files": []}]

    def _body(self, operations: list[Json], counted: list[int]) -> Json:
        if not operations and self.run is None:
            # A commit without a receipt needs an operation, even to have its requirements checked.
            operations = [{"op": "append_files", "table": self.requirements[0]["table"], "files": []}]
        conditions = {"require": self.requirements, "reads": self.reads if operations else []}
        body = self.members | {name: items for name, items in conditions.items() if items} | {"operations": operations}
        if self.run is not None:
            body["receipt"] = self.run.receipt(self.rows, counted, [] if operations else self.tables)
        return body


def _not_inlinable(error: TarnError, owned: Sequence[_Owned]) -> list[PendingTable]:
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
