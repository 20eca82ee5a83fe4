"""What `explain` shows: for each table, the files that a query reads, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from tarn._json import Json
from tarn._sql.definitions import Table
from tarn._sql.probe import Need
from tarn._sql.sources import files_to_read

_MAX_FILES_SHOWN = 20


@dataclass(frozen=True)
class ExplainedTable:
    """`files` are those that the query reads, as a plan describes them, with the bounds of the filter's columns."""

    table: str
    filter: str | None
    reason: str
    files: list[Json]
    files_total: int
    inlined_rows: int
    warnings: list[str]

    def lines(self) -> Iterator[str]:
        yield f"{self.table}: {len(self.files):,} of {self.files_total:,} files, {self.inlined_rows:,} inlined rows"
        if self.filter is not None:
            yield f"  filter: {self.filter}"
        yield from (f"  {text}" for text in (self.reason, *self.warnings))
        for file in self.files[:_MAX_FILES_SHOWN]:
            yield f"    {file['path']}"
            for name, bounds in file.get("stats", {}).items():
                yield f"      {name}: from {bounds.get('min', 'unknown')} to {bounds.get('max', 'unknown')}"
        if len(self.files) > _MAX_FILES_SHOWN:
            yield f"    and {len(self.files) - _MAX_FILES_SHOWN:,} more"


class Explanation(str):
    """Text to print. `tables` has the same facts, with every file, by the table's name."""

    tables: dict[str, ExplainedTable]

    def __new__(cls, snapshot: int, tables: Sequence[ExplainedTable]) -> Self:
        lines = [f"snapshot {snapshot:d}", *(line for table in tables for line in table.lines())]
        explanation = super().__new__(cls, "\n".join(lines))
        explanation.tables = {table.table: table for table in tables}
        return explanation

    def __repr__(self) -> str:
        return str(self)


def explain_table(table: Table, need: Need, scan: Json) -> ExplainedTable:
    if need.obstacle is not None:
        reason = f"Every file is kept. {need.obstacle}"
    elif need.counts_only:
        reason = "The query only counts rows, so it reads just the files whose count the plan does not give."
    elif need.limit is not None:
        reason = f"The query needs only {need.limit:,} rows, so it reads the first files."
    elif need.filter is None:
        reason = "Every file is kept, because the query scans the table with no filter that can prune."
    else:
        reason = "These files are kept because their bounds and partitions do not rule out a match."
    return ExplainedTable(
        table=table.document["table"],
        filter=need.filter,
        reason=reason,
        files=files_to_read(scan, need),
        files_total=scan["summary"].get("files_total", len(scan["files"])),
        inlined_rows=len(scan["inlined"].get("rows", ())),
        warnings=scan.get("warnings", []),
    )
