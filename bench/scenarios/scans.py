"""The Python client's reader, through `scan` and `scan_polars`, beside stock DuckDB on the same lake."""

import random
import time
from collections.abc import Callable, Mapping
from typing import TypeAlias

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from tarn import Client, col

from bench.lakes import Shape
from bench.report import Figure
from bench.run import Run, Scale
from bench.turns import PATIENT, Turn, take_turns
from tests.harness import duckdb_attach

FILES = 200
ROWS_PER_FILE = 50_000
ROW_GROUP_ROWS = 10_240
WIDTHS = (200, 2000)
WIDE_ROWS = 20
FEWEST_ROUNDS = 6
PEER = "DuckDB"

Result: TypeAlias = pa.Table | pl.DataFrame


def lakes(scale: Scale) -> list[Shape]:
    return []


def measure(run: Run) -> None:
    files = run.scale.files(FILES).files
    with (
        run.cluster.fresh_lake() as lake,
        lake.serve(*PATIENT) as server,
        Client(server.url) as client,
        duckdb_attach(lake.database.url) as duck,
    ):
        _create_trips(duck, files)
        lake.database.sql("VACUUM ANALYZE")
        if lake.live_files("trips") != files:
            raise RuntimeError(f"the table has {lake.live_files('trips')} files instead of {files}")
        _time_trips(run, client, duck, files)
        narrow, wide = (_time_wide(run, client, duck, width) for width in WIDTHS)
        growth = WIDTHS[1] / WIDTHS[0]
        run.report.compare(f"scan, {WIDTHS[1]:,} columns against {WIDTHS[0]:,}", wide, narrow, "at most", 1.5 * growth)


def _create_trips(duck: duckdb.DuckDBPyConnection, files: int) -> None:
    duck.execute("CREATE TABLE trips (id BIGINT, pickup TIMESTAMP, zone VARCHAR, fare DOUBLE)")
    duck.execute(f"CALL ducklake_set_option('lake', 'parquet_row_group_size', {ROW_GROUP_ROWS}, table_name => 'trips')")
    for first in range(0, files * ROWS_PER_FILE, ROWS_PER_FILE):
        duck.execute(
            "INSERT INTO trips SELECT range, TIMESTAMP '2025-01-01' + to_seconds(range), 'zone ' || range % 263,"
            f" range % 1000 / 4 FROM range({first}, {first + ROWS_PER_FILE})"
        )


def _time_trips(run: Run, client: Client, duck: duckdb.DuckDBPyConnection, files: int) -> None:
    rows = files * ROWS_PER_FILE
    size = f"{rows:,} rows in {files} files"

    def look_up(read: Callable[[int], Result]) -> Turn:
        def turn() -> float:
            key = random.randrange(rows)
            return _timed(lambda: read(key), {"id": key, "fare": key % 1000 / 4}, 1)

        return turn

    lookups = {
        "scan": lambda key: client.scan("trips", col("id") == key).to_arrow(),
        "scan_polars": lambda key: client.scan_polars("trips").filter(pl.col("id") == key).collect(),
        PEER: lambda key: duck.execute(f"FROM trips WHERE id = {key}").to_arrow_table(),
    }
    _compare(run, f"point look-up, {size}", {side: look_up(read) for side, read in lookups.items()})
    sums = {"id": rows * (rows - 1) // 2, "fare": rows // 1000 * sum(range(1000)) / 4}
    _compare(run, f"full scan, {size}", _full_scans(client, duck, "trips", sums, rows))


def _time_wide(run: Run, client: Client, duck: duckdb.DuckDBPyConnection, width: int) -> Figure:
    table, data = f"wide_{width}", {f"c{index}": range(index, index + WIDE_ROWS) for index in range(width)}
    client.create_table(table, dict.fromkeys(data, "int64"))
    client.append(table, data)
    sums = {name: sum(values) for name, values in data.items()}
    return _compare(run, f"{WIDE_ROWS} rows of {width:,} columns", _full_scans(client, duck, table, sums, WIDE_ROWS))


def _full_scans(
    client: Client, duck: duckdb.DuckDBPyConnection, table: str, sums: Mapping[str, float], rows: int
) -> dict[str, Turn]:
    return {
        "scan": lambda: _timed(lambda: client.scan(table).to_arrow(), sums, rows),
        "scan_polars": lambda: _timed(lambda: client.scan_polars(table).collect(), sums, rows),
        PEER: lambda: _timed(lambda: duck.execute(f"FROM {table}").to_arrow_table(), sums, rows),
    }


def _timed(read: Callable[[], Result], sums: Mapping[str, float], rows: int) -> float:
    began = time.perf_counter()
    result = read()
    seconds = time.perf_counter() - began
    found = {name: pc.sum(pa.chunked_array(result[name])).as_py() for name in sums}
    if (len(result), found) != (rows, sums):
        raise RuntimeError(f"{len(result)} rows with the sums {found}, instead of {rows} with {sums}")
    return seconds


def _compare(run: Run, work: str, turns: dict[str, Turn]) -> Figure:
    """Returns the figure of `scan`."""
    figures = take_turns(turns, FEWEST_ROUNDS, run.seconds)
    for side in ("scan", "scan_polars"):
        run.report.inform(f"{work}, {side}", figures[side], figures[PEER])
    return figures["scan"]
