"""The result of a SQL query."""

import contextlib
import tempfile
from collections.abc import Callable, Generator, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pyarrow as pa

from tarn._optional import require
from tarn.snapshot import Snapshot

if TYPE_CHECKING:
    from tarn._sql.explanation import Explanation
    from tarn._sql.query import Query

Row = tuple[Any, ...]
Fetched = TypeVar("Fetched")

_BATCH_ROWS = 65_536
_ROWS_PER_FETCH = 2048


class QueryResult:
    """Made by Client.sql, for one thread. Like a relation in DuckDB, it runs each time that it is fetched.

    It always reads the lake at `snapshot`. The ways to fetch are DuckDB's, and so are the errors of a wrong query.
    """

    def __init__(self, query: "Query"):
        self._query = query
        self._rows: Generator[Row, None, None] | None = None
        self.snapshot: Snapshot = query.lake.snapshot

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        with self._query.prepared() as connection:
            return str(self._query.relation(connection))

    def show(self) -> None:
        print(self)

    def explain(self) -> "Explanation":
        """Plans without reading: which files of each table are kept, and why."""
        return self._query.explain()

    @property
    def description(self) -> list[Row]:
        return self._query.describe()

    @property
    def columns(self) -> list[str]:
        return [column[0] for column in self.description]

    @property
    def types(self) -> list[Any]:
        return [column[1] for column in self.description]

    def fetchall(self) -> list[Row]:
        """After fetchone or fetchmany, the rows that are left."""
        if self._rows is None:
            return self._fetch(lambda result: list(result.fetchall()))
        rows, self._rows = self._rows, None
        return list(rows)

    def fetchmany(self, size: int = 1) -> list[Row]:
        self._rows = self._rows or _stream_rows(self._query)
        return list(islice(self._rows, size))

    def fetchone(self) -> Row | None:
        return next(iter(self.fetchmany()), None)

    def close(self) -> None:
        """Ends a run that fetchone or fetchmany began."""
        rows, self._rows = self._rows, None
        if rows is not None:
            rows.close()

    def df(self, **options: Any) -> Any:
        return self._fetch(lambda result: result.df(**options))

    def fetchnumpy(self) -> Any:
        return self._fetch(lambda result: result.fetchnumpy())

    def pl(self) -> Any:
        return require("polars", "pl").from_arrow(self.to_arrow_table())

    def to_arrow_table(self, batch_size: int = _BATCH_ROWS) -> pa.Table:
        with self._query.arrow_reader(batch_size) as reader:
            return reader.read_all()

    def to_arrow_reader(self, batch_size: int = _BATCH_ROWS) -> pa.RecordBatchReader:
        """Streams the rows, in bounded memory."""
        stream = _stream_batches(self._query, batch_size)
        return pa.RecordBatchReader.from_batches(next(stream), stream)

    def to_batches(self) -> Iterator[pa.RecordBatch]:
        return islice(_stream_batches(self._query, _BATCH_ROWS), 1, None)

    fetchdf = to_df = to_pandas = df
    fetch_arrow_table = to_arrow = to_arrow_table
    fetch_arrow_reader = fetch_record_batch = arrow = to_arrow_reader

    def _fetch(self, fetch: Callable[[Any], Fetched]) -> Fetched:
        with self._query.prepared() as connection:
            return fetch(self._query.execute(connection))


class StreamableResult(QueryResult):
    """A result that does not run on the user's connection. If one that does were an Arrow stream, that connection could
    be asked to read it, and would wait for itself."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.to_arrow_reader().__arrow_c_stream__(requested_schema)


def _stream_rows(query: "Query") -> Generator[Row, None, None]:
    """The user's connection is free again before the first row is given out, here and in _stream_batches."""
    with query.prepared() as connection:
        result = query.execute(connection)
        while query.options.connection is None and (rows := result.fetchmany(_ROWS_PER_FETCH)):
            yield from rows
        rest = [] if query.options.connection is None else result.fetchall()
    yield from rest


def _stream_batches(query: "Query", batch_size: int) -> Iterator[Any]:
    """Yields the schema first."""
    with contextlib.ExitStack() as stack:
        with query.arrow_reader(batch_size) as reader:
            if query.options.connection is None:
                yield reader.schema
                yield from reader
                return
            spool = stack.enter_context(tempfile.TemporaryFile())
            with pa.ipc.new_stream(spool, reader.schema) as writer:
                for batch in reader:
                    writer.write(batch)
        spool.seek(0)
        reader = pa.ipc.open_stream(spool)
        yield reader.schema
        yield from reader
