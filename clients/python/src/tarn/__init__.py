"""Python client for Tarn, a catalog server for DuckLake."""

from tarn import errors
from tarn.changes import Changes
from tarn.client import Client
from tarn.commit import CommitResult, LoadResult
from tarn.errors import TarnError
from tarn.expressions import Expression, col
from tarn.result import QueryResult
from tarn.scan import ROW_ID, Progress, Scan
from tarn.snapshot import Snapshot
from tarn.transaction import Transaction

__all__ = [
    "ROW_ID",
    "Changes",
    "Client",
    "CommitResult",
    "Expression",
    "LoadResult",
    "Progress",
    "QueryResult",
    "Scan",
    "Snapshot",
    "TarnError",
    "Transaction",
    "col",
    "errors",
]
