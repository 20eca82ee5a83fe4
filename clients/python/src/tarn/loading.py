"""Loading CSV, JSON and Parquet files, which the server reads."""

from collections.abc import Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from tarn._json import Json
from tarn._transport.http import with_query
from tarn._transport.routes import segment
from tarn._transport.upload_sender import UploadSender
from tarn.commit import LoadResult
from tarn.jobs import Jobs
from tarn.operations import as_list
from tarn.snapshot import Snapshot


class LoadOptions(TypedDict, total=False):
    """How to read the files, what may happen to the table, and what the snapshot says."""

    format: Literal["csv", "ndjson", "json", "arrow", "parquet"] | None
    create: bool
    merge_schema: bool
    ignore_extra_columns: bool
    skip_bad_rows: bool
    skip_loaded: bool
    header: bool | None
    skip_lines: int | None
    delimiter: str | None
    null_text: str | None
    date_format: str | None
    timestamp_format: str | None
    decimal_separator: str | None
    encoding: str | None
    message: str | None
    author: str | None


def _check_options(options: LoadOptions) -> Json:
    if unknown := options.keys() - LoadOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return dict(options)


class Loading(Jobs):
    def load(
        self, table: str, paths: str | PathLike[str] | Sequence[str | PathLike[str]], **options: Unpack[LoadOptions]
    ) -> LoadResult:
        """Loads files that the server can read, in one commit. Leaves out those that the table has loaded before."""
        members = _check_options(options) | {"paths": [fspath(path) for path in as_list(paths)]}
        result = self.run_job("load", table, **members)["result"]
        made = result["snapshot"]
        return LoadResult(
            snapshot=Snapshot.from_json(self._get("")["head"] if made is None else self._get(f"/snapshots/{made:d}")),
            results=[],
            rows=result["rows"],
            files_read=result["files_read"],
            files_skipped=result["files_skipped"],
            bad_rows=result["bad_rows"],
        )

    def upload(
        self,
        table: str,
        data: str | PathLike[str] | bytes,
        *,
        idempotency_key: str | None = None,
        **options: Unpack[LoadOptions],
    ) -> LoadResult:
        """Sends a file of this machine, or its contents. A file that the table has loaded before is left out."""
        query = _check_options(options)
        body = data if isinstance(data, bytes) else Path(data).resolve()
        if isinstance(body, Path):
            query = {"source": str(body), "skip_loaded": True} | query
        path = with_query(f"{self._lake_path}/tables/{segment(table)}/rows", query)
        return UploadSender(self._transport, path, body, idempotency_key).send()
