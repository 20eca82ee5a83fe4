"""One exception class for each error code of the API, and for what can go wrong in the client itself."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from tarn.commit import CommitResult


class TarnError(Exception):
    """`status` is the HTTP status, or None if the client found the fault. `pointer` points into the request."""

    code: str = "unknown"
    # The reply's headers Retry-After and Commit-Outcome, or empty.
    retry_after = ""
    commit_outcome = ""
    _by_code: ClassVar[dict[str, type["TarnError"]]] = {}

    def __init__(self, message: str, hint: str | None = None, pointer: str | None = None, status: int | None = None):
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.pointer = pointer
        self.status = status

    def __init_subclass__(cls) -> None:
        TarnError._by_code.setdefault(cls.code, cls)

    def __str__(self) -> str:
        return f"{self.message} (hint: {self.hint})" if self.hint else self.message

    @staticmethod
    def from_code(code: str, message: str, hint: str | None, pointer: str | None, status: int) -> "TarnError":
        """A code that only a newer server knows gives a plain TarnError that carries it."""
        error = TarnError._by_code.get(code, TarnError)(message, hint, pointer, status)
        error.code = code
        return error


class TransportError(TarnError):
    """No complete reply came from Tarn. `may_have_arrived` is false only if no connection was made."""

    code = "transport"
    may_have_arrived = True


class ReadError(TarnError):
    """A planned file or value is missing, damaged, or does not fit its column."""

    code = "unreadable"


class WriteError(TarnError):
    """The store did not take a file. Nothing was committed."""

    code = "unwritable"


class JobFailedError(TarnError):
    """The job failed or was cancelled. `job` is its document, with the `error` and the `result` so far."""

    code = "job_failed"
    job: dict[str, Any]


class InvalidRequestError(TarnError):
    code = "invalid_request"


class InvalidFilterError(TarnError):
    code = "invalid_filter"


class ColumnNotFoundError(TarnError):
    code = "column_not_found"


class SchemaMismatchError(TarnError):
    code = "schema_mismatch"


class InvalidFileError(TarnError):
    code = "invalid_file"


class UnsupportedError(TarnError):
    code = "unsupported"


class UnauthenticatedError(TarnError):
    code = "unauthenticated"


class ForbiddenError(TarnError):
    code = "forbidden"


class NotFoundError(TarnError):
    code = "not_found"


class LakeNotFoundError(NotFoundError):
    code = "lake_not_found"


class SchemaNotFoundError(NotFoundError):
    code = "schema_not_found"


class TableNotFoundError(NotFoundError):
    code = "table_not_found"


class SnapshotNotFoundError(NotFoundError):
    code = "snapshot_not_found"


class CommitNotFoundError(NotFoundError):
    code = "commit_not_found"


class MethodNotAllowedError(TarnError):
    code = "method_not_allowed"


class ConflictError(TarnError):
    code = "conflict"


class AlreadyExistsError(TarnError):
    code = "already_exists"


class DuplicateFileError(TarnError):
    code = "duplicate_file"


class RequirementFailedError(TarnError):
    code = "requirement_failed"


class RequirementUndecidedError(TarnError):
    """Tarn could not read the rows that a requirement is about. Nothing was written."""

    code = "requirement_undecided"


class IdempotencyKeyReusedError(TarnError):
    code = "idempotency_key_reused"


class SnapshotExpiredError(TarnError):
    code = "snapshot_expired"


class TooLargeError(TarnError):
    code = "too_large"


class InternalError(TarnError):
    code = "internal"


class UnavailableError(TarnError):
    """Nothing was written."""

    code = "unavailable"


class CommitUnknownError(TarnError):
    """The commit may have landed, so its files are kept.

    `settle()` sends it again under the same key: it returns the result, whether the commit lands now or did before,
    or raises the refusal, or raises this error again. Client.find_commit takes `idempotency_key`.
    """

    code = "commit_unknown"
    idempotency_key: str
    settle: Callable[[], "CommitResult"]
