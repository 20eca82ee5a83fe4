"""What `explain` shows: for each table, the files that a query reads, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from tarn._json import Json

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
