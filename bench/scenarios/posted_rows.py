"""POST rows: small NDJSON bodies against `insert_rows`, and a large one against PostgreSQL's COPY of the same rows."""

import json
import statistics
import time
from pathlib import Path

import duckdb

from bench import model
from bench.lakes import Lake, Shape
from bench.measure import Timing, memory_mb, restart_peak, run_load
from bench.model import COLUMNS, EVENTS, ROWS_PER_FILE, Request
from bench.report import Figure, rate
from bench.run import WRITERS, Run, Scale
from tests.harness import Server, duckdb_attach, sql_literal

LARGE_ROWS = 1_000_000
ROUNDS = 3
PIECE_BYTES = 1 << 20
PEAK_MB = 500
POSTGRES_TYPES = {"int64": "bigint", "timestamp": "timestamp", "varchar": "text"}
SUMMARY = f"SELECT count(*), sum(hash({', '.join(column.name for column in COLUMNS)}))"


def lakes(scale: Scale) -> list[Shape]:
    return []


def measure(run: Run) -> None:
    for count in (1, 100):
        sides = {"NDJSON": _ndjson(count), "insert_rows": model.insertion(EVENTS, count)}
        rounds = [[rate(name, _time_small(run, sent, count)) for name, sent in sides.items()] for _ in range(ROUNDS)]
        ours, theirs = (
            sorted(side, key=lambda figure: figure.value)[ROUNDS // 2] for side in zip(*rounds, strict=True)
        )
        run.report.compare(f"{WRITERS} writers, bodies of {count} rows", ours, theirs, "at least", 1)
    _measure_large(run, max(LARGE_ROWS // run.scale.divisor, 10 * ROWS_PER_FILE))


def _ndjson(count: int) -> Request:
    commit = model.insertion(EVENTS, count)
    rows = json.loads(commit.body)["operations"][0]["rows"]
    return Request(f"tables/{EVENTS}/rows", "".join(json.dumps(row) + "\n" for row in rows), commit.expected)


def _time_small(run: Run, request: Request, count: int) -> Timing:
    with run.cluster.fresh_lake() as lake, lake.serve() as server:
        head = lake.head()
        timing = run_load(server, request, connections=WRITERS, seconds=run.seconds, key="@u")
        lake.check_commits(head, timing.succeeded, rows=count)
        return timing


def _measure_large(run: Run, count: int) -> None:
    values = ", ".join(
        f"{column.expression(f'(range // {ROWS_PER_FILE})', f'(range % {ROWS_PER_FILE})', count)} AS {column.name}"
        for column in COLUMNS
    )
    rows = f"(SELECT {values} FROM range({count}))"
    ndjson, text = run.cluster.folder / "posted.ndjson", run.cluster.folder / "posted.tsv"
    with duckdb.connect() as writer:
        writer.execute(f"COPY {rows} TO {sql_literal(ndjson)}")
        writer.execute(f"COPY {rows} TO {sql_literal(text)} (DELIMITER '\t', HEADER false)")
        expected = writer.execute(f"{SUMMARY} FROM {rows}").fetchall()
    with run.cluster.fresh_lake() as lake, lake.serve() as server:
        idle = restart_peak(server)
        rounds = [
            (_post(server, f"posted{number}", ndjson), _copy(lake, f"copied{number}", text, count))
            for number in range(ROUNDS)
        ]
        peak = memory_mb(server.process.pid) - idle
        with duckdb_attach(lake.database.url) as reader:
            if (found := reader.execute(f"{SUMMARY} FROM posted0").fetchall()) != expected:
                raise RuntimeError(f"the count and checksum of the posted rows are {found} instead of {expected}")
    ours, theirs = (count / statistics.median(seconds) for seconds in zip(*rounds, strict=True))
    work = f"one body of {count:,} rows"
    run.report.compare(
        work, Figure("NDJSON", ours, "rows a second"), Figure("COPY", theirs, "rows a second"), "at least", 1
    )
    run.report.limit(f"{work}, memory", Figure("Tarn", peak, "MB"), PEAK_MB)
    ndjson.unlink()
    text.unlink()


def _post(server: Server, table: str, path: Path) -> float:
    server.commit(model.create_table(table)).ok()
    headers = {"Idempotency-Key": table, "Content-Length": str(path.stat().st_size)}
    connection, began = server.connect(), time.perf_counter()
    connection.blocksize = PIECE_BYTES
    with path.open("rb") as body:
        connection.request("POST", f"/v1/lakes/default/tables/{table}/rows", body, headers)
    reply = connection.getresponse()
    seconds = time.perf_counter() - began
    if reply.status != 200:
        raise RuntimeError(f"the rows were refused with {reply.status}: {reply.read()[:2000]!r}")
    connection.close()
    return seconds


def _copy(lake: Lake, table: str, path: Path, count: int) -> float:
    """In COPY's own text format, into a table without indexes."""
    columns = ", ".join(f"{column.name} {POSTGRES_TYPES[column.type]}" for column in COLUMNS)
    with lake.database.connect() as connection, path.open("rb") as body:
        connection.execute(f"CREATE TABLE {table} ({columns})")
        began = time.perf_counter()
        with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            while piece := body.read(PIECE_BYTES):
                copy.write(piece)
        seconds = time.perf_counter() - began
    if (copied := lake.number(f"SELECT count(*) FROM {table}")) != count:
        raise RuntimeError(f"COPY has loaded {copied} rows instead of {count}")
    lake.database.sql(f"DROP TABLE {table}")
    return seconds
