"""The routes of one lake."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from pyarrow import fs

from tarn._filters.literals import timestamp_text
from tarn._json import Json
from tarn._optional import require
from tarn._storage.access import Plan, Storage
from tarn._transactions.autocommit import Autocommit
from tarn._transport.http import Transport
from tarn._transport.routes import segment
from tarn.access import AccessControl
from tarn.changes import ChangeFeed, Changes, table_member
from tarn.errors import InvalidFilterError, NotFoundError, UnsupportedError
from tarn.expressions import Expression
from tarn.loading import Loading
from tarn.operations import CommitOptions
from tarn.result import QueryResult
from tarn.scan import Filter, Progress, Scan, filtered_scan_members, row_filter
from tarn.snapshot import Snapshot, with_times
from tarn.transaction import Transaction

if TYPE_CHECKING:
    import duckdb
    import polars

    from tarn._sql.engine import Engine

Timestamp = datetime | str

_OTHER_SQL_HINT = "for SQL that the client cannot evaluate, pass apply_filter=False and filter the rows yourself"


class Client(Autocommit, Loading, AccessControl):
    """A connection to one lake, safe to share between threads.

    A table is named as in SQL: `trips`, `sales.orders`, `"odd.name"."t"`. Reads take at most one of `snapshot`,
    `timestamp` (UTC unless it has a zone) and `tag`; with none they see the newest snapshot. `timeout` is the longest
    silence in seconds. `filesystem` opens the paths that have a scheme, such as `s3://`.

    With `presign=True` the files in a bucket are read and written through URLs that Tarn signs, and with False through
    the user's own credentials. Otherwise those are used if there is a `filesystem`, or keys in the environment, or if
    Tarn cannot sign.
    """

    def __init__(
        self,
        url: str,
        lake: str = "default",
        token: str | None = None,
        *,
        timeout: float = 300.0,
        retries: int = 4,
        filesystem: fs.FileSystem | None = None,
        presign: bool | None = None,
    ):
        self._transport = Transport(url, token, timeout, retries)
        self._lake_path = f"/v1/lakes/{segment(lake)}"
        self._commit_path = f"{self._lake_path}/commit"
        self._storage = Storage(filesystem, presign, partial(_request_urls, self._transport, self._lake_path))
        self._engines: dict[int, Engine] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()
        self._engines.pop(os.getpid(), None)

    def transaction(self, **members: Unpack[CommitOptions]) -> Transaction:
        """Starts from the newest snapshot, or from `base_snapshot`. Use it in a `with` statement."""
        return Transaction(self, members)

    def lakes(self) -> Iterator[Json]:
        return self._pages("/v1/lakes", "lakes", {})

    def info(self) -> Json:
        """The lake's format, data path, options and newest snapshot."""
        return self._get("")

    def snapshots(self, table: str | None = None) -> Iterator[Json]:
        """Newest first."""
        return self._list("snapshots", {"table": table})

    def snapshot(self, snapshot_id: int) -> Json:
        return self._get(f"/snapshots/{snapshot_id:d}")

    def tags(self) -> Iterator[Json]:
        return self._list("tags", {})

    def schemas(
        self, *, snapshot: int | None = None, timestamp: Timestamp | None = None, tag: str | None = None
    ) -> Iterator[Json]:
        return self._list("schemas", _as_of(snapshot, timestamp, tag))

    def tables(
        self,
        schema: str | None = None,
        *,
        snapshot: int | None = None,
        timestamp: Timestamp | None = None,
        tag: str | None = None,
    ) -> Iterator[Json]:
        return self._list("tables", {"schema": schema, **_as_of(snapshot, timestamp, tag)})

    def views(
        self,
        schema: str | None = None,
        *,
        snapshot: int | None = None,
        timestamp: Timestamp | None = None,
        tag: str | None = None,
    ) -> Iterator[Json]:
        return self._list("views", {"schema": schema, **_as_of(snapshot, timestamp, tag)})

    def macros(
        self,
        schema: str | None = None,
        *,
        snapshot: int | None = None,
        timestamp: Timestamp | None = None,
        tag: str | None = None,
    ) -> Iterator[Json]:
        return self._list("macros", {"schema": schema, **_as_of(snapshot, timestamp, tag)})

    def table(
        self, name: str, *, snapshot: int | None = None, timestamp: Timestamp | None = None, tag: str | None = None
    ) -> Json:
        return self._get(f"/tables/{segment(name)}", _as_of(snapshot, timestamp, tag))

    def view(
        self, name: str, *, snapshot: int | None = None, timestamp: Timestamp | None = None, tag: str | None = None
    ) -> Json:
        return self._get(f"/views/{segment(name)}", _as_of(snapshot, timestamp, tag))

    def find_commit(self, idempotency_key: str) -> Json:
        """The first reply to the commit that was sent with this key."""
        return self._get(f"/commits/{segment(idempotency_key)}")

    def plan(
        self,
        *scans: str | Mapping[str, Any],
        snapshot: int | None = None,
        timestamp: Timestamp | None = None,
        tag: str | None = None,
    ) -> Json:
        """Plans several tables at one snapshot. A scan is a table's name, or a scan as the API describes it."""
        requests = [
            {
                name: value.to_json() if isinstance(value, Expression) else value
                for name, value in members.items()
                if value is not None
            }
            for members in ({"table": scan} if isinstance(scan, str) else scan for scan in scans)
        ]
        body = {**_as_of(snapshot, timestamp, tag), "scans": requests}
        return Plan(self._transport.request("POST", f"{self._lake_path}/plan", body=body), self._storage)

    def scan(
        self,
        table: str,
        filter: Filter | None = None,
        columns: Sequence[str] | None = None,
        snapshot: int | None = None,
        timestamp: Timestamp | None = None,
        tag: str | None = None,
        apply_filter: bool = True,
        with_row_ids: bool = False,
        progress: Callable[[Progress], object] | None = None,
        *,
        wide_integers: bool = False,
        presign: bool | None = None,
    ) -> Scan:
        """Plans now, and reads files as the result is consumed.

        With `apply_filter` off, the filter may be any SQL and only prunes: rows that do not match may be returned.
        `wide_integers` reads 128-bit integers as decimal256, which holds them all but which few tools accept.
        `presign` overrides the client's.
        """
        if isinstance(columns, str):
            raise TypeError(f"columns is a list of names, such as [{columns!r}]")
        applied = filter if apply_filter else None
        request = {"table": table} | filtered_scan_members(applied, columns) | {"filter": filter}
        try:
            plan = self.plan(request | {"presign": presign or None}, snapshot=snapshot, timestamp=timestamp, tag=tag)
        except InvalidFilterError as error:
            if isinstance(applied, str):
                error.hint = f"{error.hint}; {_OTHER_SQL_HINT}" if error.hint else _OTHER_SQL_HINT
            raise
        return Scan(
            Plan(plan, self._storage.choosing(presign)),
            filter=row_filter(applied, plan["scans"][0]),
            columns=columns,
            with_row_ids=with_row_ids,
            wide_integers=wide_integers,
            progress=progress,
        )

    def scan_polars(
        self,
        table: str,
        *,
        snapshot: int | None = None,
        timestamp: Timestamp | None = None,
        tag: str | None = None,
        presign: bool | None = None,
    ) -> "polars.LazyFrame":
        """Picks the snapshot now. Each collect plans at that snapshot, with the query's filter and columns."""
        require("polars", "scan_polars")
        from tarn._polars.source import TableSource

        request = {"table": table, "filter": False, "summary_only": True}
        described = self.plan(request, snapshot=snapshot, timestamp=timestamp, tag=tag)
        pinned = Snapshot.from_json(described["snapshot"])

        def plan(members: Json) -> Json:
            reply = self.plan({"table": table, "presign": presign or None, **members}, snapshot=pinned)
            return Plan(reply, self._storage.choosing(presign))

        return TableSource(described["scans"][0]["columns"], plan).lazy_frame()

    def sql(
        self,
        query: str,
        params: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        snapshot: int | None = None,
        timestamp: Timestamp | None = None,
        tag: str | None = None,
        connection: "duckdb.DuckDBPyConnection | None" = None,
        presign: bool | None = None,
        with_row_ids: bool = False,
    ) -> QueryResult:
        """A query in DuckDB's SQL on the lake's tables, views and macros, and on the caller's data frames.

        With `connection`, it runs on that DuckDB connection, and sees its tables, settings and secrets too.
        """
        from tarn._sql.query import start_query
        from tarn._sql.states import CommittedState

        lake = CommittedState(self, _as_of(snapshot, timestamp, tag))
        return start_query(self._sql_engine(), lake, query, params, connection, presign, with_row_ids)

    def _sql_engine(self) -> "Engine":
        """DuckDB is optional, so it is imported only here. Its threads do not survive a fork."""
        from tarn._sql.engine import Engine

        engine = self._engines.get(os.getpid())
        return engine or self._engines.setdefault(os.getpid(), Engine(self._storage))

    def changes(
        self,
        table: str | int,
        after_snapshot: int | None = None,
        through_snapshot: int | None = None,
        consumer: str | None = None,
        *,
        columns: Sequence[str] | None = None,
        limit: int | None = None,
        wide_integers: bool = False,
    ) -> Changes:
        """What happened to the rows of a table, given by name or by id, after one snapshot and through another.

        Without `after_snapshot` it starts where `consumer` has got to, or else at the table's creation. `limit` is the
        number of snapshots that are fetched at a time.
        """
        feed = ChangeFeed(self._transport, self._lake_path, self._storage, consumer, columns, limit, wide_integers)
        return feed.changes(table, after_snapshot, through_snapshot)

    def follow(
        self,
        table: str | int,
        consumer: str | None = None,
        after_snapshot: int | None = None,
        *,
        idle_seconds: float | None = None,
        columns: Sequence[str] | None = None,
        limit: int | None = None,
        wide_integers: bool = False,
    ) -> Iterator[Changes]:
        """Yields one range of changes after another as they happen, until there has been none for `idle_seconds`.

        Acknowledge each once it is dealt with: the next run for `consumer` starts after the last that was. If the
        name comes to mean another table, that is an error, in this run or in the next.
        """
        feed = ChangeFeed(self._transport, self._lake_path, self._storage, consumer, columns, limit, wide_integers)
        return feed.follow(table, after_snapshot, idle_seconds)

    def consumers(self, table: str | int | None = None) -> Iterator[Json]:
        """Those of one table, given by name or by id, or of every table."""
        return self._list("consumers", table_member(table))

    def move_consumer(self, table: str | int, consumer: str, snapshot: int, *, rewind: bool = False) -> Json:
        """Creates the consumer at `snapshot`, or moves it there. Moving it back needs `rewind`."""
        body = with_times(table_member(table) | {"snapshot": snapshot, "rewind": rewind})
        return self._transport.request("POST", f"{self._lake_path}/consumers/{segment(consumer)}", body=body)

    def drop_consumer(self, table: str | int, consumer: str) -> None:
        """A name also reaches the consumer of a table that had the name before, such as one that was replaced."""
        path = f"{self._lake_path}/consumers/{segment(consumer)}"
        self._transport.request("DELETE", path, query=table_member(table))

    def export_iceberg(self, table: str, *, tag: str) -> Json:
        """Writes the tagged snapshot as a plain Iceberg table, whose `metadata_location` lasts as long as the tag."""
        return self._transport.request("POST", f"{self._lake_path}/iceberg-exports", body={"table": table, "tag": tag})

    def _parse_filter(self, sql: str) -> Json:
        """For a table that Tarn cannot plan, since it exists only in a transaction."""
        return self._transport.request("POST", f"{self._lake_path}/parse-filter", body={"filter": sql})


def _request_urls(transport: Transport, lake_path: str, body: Json) -> Json:
    try:
        return transport.request("POST", f"{lake_path}/urls", body=body)
    except NotFoundError as error:
        if error.code == NotFoundError.code:
            raise UnsupportedError("this version of Tarn signs only the files of a plan", "upgrade it") from error
        raise


def _as_of(snapshot: int | None, timestamp: Timestamp | None, tag: str | None) -> Json:
    time = timestamp_text(timestamp) if isinstance(timestamp, datetime) else timestamp
    members = {"snapshot": snapshot, "timestamp": time, "tag": tag}
    return with_times({name: value for name, value in members.items() if value is not None})
