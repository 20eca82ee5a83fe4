"""DuckDB's side. Each measurement runs in a process of its own, so that the peak memory is its own."""

import itertools
import multiprocessing
import random
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, ParamSpec, TypeVar

import duckdb
from tarn import QueryResult

from bench.lakes import Lake
from bench.measure import Timing, memory_mb
from bench.model import COLUMNS, EVENTS, ID, ONE_FILE, ROWS_PER_FILE, Filter, Table, fill, filter_template
from tests.harness import duckdb_attach, duckdb_connect, sql_literal

FEWEST_SAMPLES = 3
# An inlined row; a row written to a new Parquet file; a Parquet file that exists already.
Manner = Literal["inline", "write", "add"]
Execute = Callable[[str], duckdb.DuckDBPyConnection | QueryResult]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class PeerPlan:
    whole: Timing
    one_file: Timing

    @property
    def net(self) -> Timing:
        """Without the time that DuckDB takes on a table of one file."""
        fixed = self.one_file.p50_ms
        return replace(self.whole, p50_ms=self.whole.p50_ms - fixed, p99_ms=self.whole.p99_ms - fixed)


@contextmanager
def started(
    function: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs
) -> Iterator[Future[Result]]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool.submit(function, *arguments, **named)


def apart(function: Callable[Arguments, Result], *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
    with started(function, *arguments, **named) as future:
        return future.result()


def sample(measure: Callable[[], float], seconds: float) -> list[float]:
    """Repeats `measure` for about `seconds`, after a call that warms the caches."""
    measure()
    samples: list[float] = []
    deadline = time.monotonic() + seconds
    while len(samples) < FEWEST_SAMPLES or time.monotonic() < deadline:
        samples.append(measure())
    return samples


def time_plans(lake: Lake, table: Table, columns: Filter, seconds: float) -> PeerPlan:
    return _with_one_file(point_query(lake, columns, duckdb_attach(lake.database.url).execute), table, seconds)


def point_query(lake: Lake, columns: Filter, execute: Execute) -> Callable[[Table], float]:
    """The function times a query for a random row."""
    writer = duckdb_connect()
    real_files: set[tuple[Table, int]] = set()

    def query(target: Table) -> float:
        file, row = random.randrange(target.files), random.randrange(1, ROWS_PER_FILE)
        if (target, file) not in real_files:
            make_real(writer, lake, target, file)
            real_files.add((target, file))
        condition = fill(filter_template(columns, row), file, target.files)
        expected = int(fill(ID.template("r", row), file))
        return _timed(execute, f"SELECT id FROM {target.name} WHERE {condition}", expected)

    return query


def time_listing(lake: Lake, table: Table, seconds: float) -> PeerPlan:
    connection = duckdb_attach(lake.database.url)

    def query(target: Table) -> float:
        statement = f"SELECT count(data_file) FROM ducklake_list_files('lake', '{target.name}')"
        return _timed(connection.execute, statement, lake.live_files(target.name))

    return _with_one_file(query, table, seconds)


def time_commits(lake: Lake, manner: Manner, writers: int, seconds: float) -> Timing:
    """Each writer is a DuckDB instance with default retries.

    The rate counts the commits that succeeded within `seconds`, so that the last writers' back-off does not lower it.
    """
    options = {"data_inlining_row_limit": 0} if manner == "write" else {}
    statements = _CommitStatements(lake, manner)
    finished: list[tuple[float, float]] = []
    failures: list[duckdb.Error] = []

    def attach() -> duckdb.DuckDBPyConnection:
        connection = duckdb_attach(lake.database.url, None, **options)
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"DESCRIBE {EVENTS}").fetchall()
        return connection

    def write(connection: duckdb.DuckDBPyConnection) -> None:
        while time.perf_counter() < deadline:
            statement = statements.take()
            began = time.perf_counter()
            try:
                connection.execute(statement)
            except duckdb.Error as error:
                failures.append(error)
            else:
                finished.append((began, time.perf_counter()))

    connections = [attach() for _ in range(writers)]
    with ThreadPoolExecutor(writers) as pool:
        deadline = time.perf_counter() + seconds
        list(pool.map(write, connections))
    if not finished:
        raise RuntimeError(f"all {len(failures)} of DuckDB's commits failed, the first with: {failures[0]}")
    timing = Timing.of([end - began for began, end in finished], memory_mb("self"))
    return replace(timing, failed=len(failures), rate=sum(end <= deadline for _, end in finished) / seconds)


def time_call(lake: Lake, call: str) -> Timing:
    """One maintenance function, with DuckDB's default threads and memory."""
    connection = duckdb_attach(lake.database.url)
    connection.execute(f"DESCRIBE {EVENTS}").fetchall()
    began = time.perf_counter()
    connection.execute(f"SELECT count(*) FROM {call}").fetchall()
    return Timing.of([time.perf_counter() - began], memory_mb("self"))


class _CommitStatements:
    def __init__(self, lake: Lake, manner: Manner) -> None:
        self._numbers = itertools.count(lake.unused_number())
        self._insert = f"INSERT INTO {EVENTS} VALUES ({', '.join(column.literal('n', 1) for column in COLUMNS)})"
        self._original = lake.data_path / f"{uuid.uuid4()}.parquet" if manner == "add" else None
        if self._original:
            _write_file(duckdb_connect(), self._original, 0, 1)

    def take(self) -> str:
        if self._original is None:
            return fill(self._insert, next(self._numbers))
        path = self._original.with_name(f"ducklake-{uuid.uuid4()}.parquet")
        path.hardlink_to(self._original)
        return f"CALL ducklake_add_data_files('lake', '{EVENTS}', {sql_literal(path)})"


def _with_one_file(query: Callable[[Table], float], table: Table, seconds: float) -> PeerPlan:
    one_file = Timing.of(sample(lambda: query(ONE_FILE), seconds / 2), memory_mb("self"))
    return PeerPlan(Timing.of(sample(lambda: query(table), seconds), memory_mb("self")), one_file)


def _timed(execute: Execute, statement: str, expected: int) -> float:
    began = time.perf_counter()
    rows = execute(statement).fetchall()
    seconds = time.perf_counter() - began
    if rows != [(expected,)]:
        raise RuntimeError(f"DuckDB answered {rows} instead of {expected} to {statement}")
    return seconds


def _write_file(writer: duckdb.DuckDBPyConnection, path: Path, file: int, files: int) -> None:
    values = ", ".join(f"{column.expression(str(file), 'range', files)} AS {column.name}" for column in COLUMNS)
    field_ids = ", ".join(f"{column.name}: {column.id}" for column in COLUMNS)
    path.parent.mkdir(parents=True, exist_ok=True)
    writer.execute(
        f"COPY (SELECT {values} FROM range({ROWS_PER_FILE})) TO {sql_literal(path)} (FIELD_IDS {{{field_ids}}})"
    )


def make_real(writer: duckdb.DuckDBPyConnection, lake: Lake, table: Table, file: int) -> Path:
    """Writes the Parquet file that a catalog row describes. Opening any other fails, which proves the pruning."""
    [(file_id, name)] = lake.database.sql(
        "SELECT data_file_id, path FROM ducklake_data_file"
        " WHERE data_file_id = (SELECT min(data_file_id) + %s FROM ducklake_data_file WHERE table_id = %s)",
        [file, lake.table_id(table.name)],
    )
    path: Path = lake.data_path / "main" / table.name / name
    _write_file(writer, path, file, table.files)
    content = path.read_bytes()
    lake.database.sql(
        "UPDATE ducklake_data_file SET file_size_bytes = %s, footer_size = %s WHERE data_file_id = %s",
        [len(content), int.from_bytes(content[-8:-4], "little"), file_id],
    )
    return path
