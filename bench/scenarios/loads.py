"""A load job, against DuckDB's own insert from the same files into the same lake."""

import tempfile
import time
from pathlib import Path

from bench import peer
from bench.lakes import Lake, Shape
from bench.measure import Timing
from bench.report import median
from bench.run import Run, Scale
from tests.harness import Server, duckdb_attach, duckdb_connect, sql_literal

ROWS = 4_000_000
FILES = 4
ROUNDS = 3
ORDERS = """
    SELECT n AS id, (hash(n) % 100000)::INT AS customer, TIMESTAMP '2024-01-01' + to_seconds(n * 3) AS ordered_at,
           DATE '2024-01-01' + (n % 365)::INT AS due, (hash(n + 1) % 100000) / 100 AS amount,
           ((hash(n + 2) % 10000) / 100)::DECIMAL(10,2) AS tax, ['north', 'south', 'east', 'west'][1 + n % 4] AS region,
           'Order note, number ' || hash(n + 3) % 1000000 AS note, n % 3 = 0 AS is_paid
    FROM range({first}, {end}) numbers(n)"""
CHECKSUM = "SELECT count(*), bit_xor(hash(id, customer::INT, ordered_at, due, amount, region, note, is_paid)) FROM {}"


def lakes(scale: Scale) -> list[Shape]:
    return []


def measure(run: Run) -> None:
    rows = ROWS // run.scale.divisor // FILES
    with tempfile.TemporaryDirectory(dir=run.cluster.folder) as folder, run.cluster.fresh_lake() as lake:
        with lake.serve("--allow-path", folder) as server:
            for kind, create in (("csv", False), ("csv", True), ("parquet", False)):
                pattern = _write_files(Path(folder), kind, rows)
                ours, theirs = _compare(lake, server, f"{kind}_{create}", pattern, create)
                work = f"loading {rows * FILES:,} rows of {kind} into {'a new' if create else 'an existing'} table"
                run.report.compare(work, median("Tarn", ours), median("DuckDB", theirs), "at most", 1.25)


def _write_files(folder: Path, kind: str, rows: int) -> Path:
    with duckdb_connect() as duck:
        for number in range(FILES):
            path = folder / f"{number}.{kind}"
            if not path.exists():
                duck.execute(
                    f"COPY ({ORDERS.format(first=number * rows, end=(number + 1) * rows)}) TO {sql_literal(path)}"
                )
    return folder / f"*.{kind}"


def _compare(lake: Lake, server: Server, name: str, pattern: Path, create: bool) -> tuple[Timing, Timing]:
    ours, theirs = [], []
    with duckdb_attach(lake.database.url) as duck:
        for number in range(ROUNDS):
            loaded, inserted = f"loaded_{name}_{number}", f"inserted_{name}_{number}"
            for table in () if create else (loaded, inserted):
                duck.execute(f"CREATE TABLE {table} AS {ORDERS.format(first=0, end=0)}")
            ours.append(_time_load(server, loaded, pattern, create))
            statement = f"CREATE TABLE {inserted} AS" if create else f"INSERT INTO {inserted}"
            theirs.append(peer.apart(time_statement, lake, f"{statement} FROM {sql_literal(pattern)}"))
        if len({duck.execute(CHECKSUM.format(table)).fetchone() for table in (loaded, inserted)}) != 1:
            raise RuntimeError(f"{loaded} and {inserted} have different rows")
    return Timing.of(ours), Timing.of(theirs)


def _time_load(server: Server, table: str, pattern: Path, create: bool) -> float:
    request = {"type": "load", "table": table, "paths": [str(pattern)], "create": create, "wait": True}
    began = time.perf_counter()
    job = server.post("jobs", request).ok()
    if job["state"] != "done":
        raise RuntimeError(f"the job did not succeed: {job}")
    return time.perf_counter() - began


def time_statement(lake: Lake, statement: str) -> float:
    """In a DuckDB that has started, and has read the lake's catalog."""
    with duckdb_attach(lake.database.url) as duck:
        duck.execute("SHOW TABLES").fetchall()
        began = time.perf_counter()
        duck.execute(statement)
        return time.perf_counter() - began
