"""What a commit returns."""

from dataclasses import dataclass, field

from tarn._json import Json
from tarn.snapshot import Snapshot


@dataclass(frozen=True)
class CommitResult:
    """`results` has one entry for each operation that was sent. `rows` counts the rows that were appended, imported,
    deleted, updated or upserted. If nothing changed, `snapshot` is one that was there already. `replayed` says that
    this call wrote nothing, and that the result is that of an earlier call with the same idempotency key."""

    snapshot: Snapshot
    results: list[Json]
    rows: int = 0
    idempotency_key: str | None = None
    replayed: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class LoadResult(CommitResult):
    """`rows` counts the rows that landed. `files_skipped` counts the files that the table had loaded before. Each of
    `bad_rows` has the `line`, `column`, `text`, `message` and `row` of a row that `skip_bad_rows` has left out."""

    files_read: int = 0
    files_skipped: int = 0
    bad_rows: list[Json] = field(default_factory=list)
