"""Whole queries through Client.sql, beside stock DuckDB on the same lake: a point query, and TPC-H."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
from tarn import Client

from bench import peer, tpch
from bench.lakes import Shape
from bench.model import CLUSTERED, ID
from bench.report import Figure
from bench.run import Run, Scale
from bench.turns import PATIENT, take_turns
from tests.harness import duckdb_attach, sql_literal

TARN, PEER = "Tarn", "DuckDB"
ROUNDS = 4
POINT_ROUNDS = 9
SPEED_UPS = {100_000: 20, 1_000_000: 100}

Rows = list[tuple[Any, ...]]


def lakes(scale: Scale) -> list[Shape]:
    return list(map(scale.files, SPEED_UPS))


def measure(run: Run) -> None:
    for shape, times in zip(lakes(run.scale), SPEED_UPS.values(), strict=True):
        lake = run.cluster.lake(shape)
        with lake.serve() as server, Client(server.url) as client, duckdb_attach(lake.database.url) as duck:
            sides: dict[str, peer.Execute] = {TARN: client.sql, PEER: duck.execute}
            turns = {
                side: partial(peer.point_query(lake, CLUSTERED, ask), shape.main_table) for side, ask in sides.items()
            }
            found = take_turns(turns, POINT_ROUNDS, run.seconds)
        run.report.faster(f"a whole query on one {ID.name}, {shape.files:,} files", found[TARN], found[PEER], times)
    _measure_tpch(run)


def _measure_tpch(run: Run) -> None:
    with (
        tempfile.TemporaryDirectory(dir=run.cluster.folder) as folder,
        run.cluster.fresh_lake() as lake,
        lake.serve(*PATIENT) as server,
        Client(server.url) as client,
        duckdb_attach(lake.database.url) as duck,
    ):
        scale_factor = 1 / run.scale.divisor
        for table, path in tpch.generate(Path(folder), scale_factor).items():
            duck.execute(f"CREATE TABLE {table} AS FROM {sql_literal(path)}")
        sides: dict[str, Callable[[str], Rows]] = {
            TARN: lambda text: client.sql(text).fetchall(),
            PEER: lambda text: duck.execute(text).fetchall(),
        }
        for state in ("", ", 1% of the rows deleted"):
            if state:
                _delete_a_hundredth(duck)
            lake.database.sql("VACUUM ANALYZE")
            os.sync()
            _time_queries(run, sides, f"TPC-H at scale {scale_factor:g}{state}")


def _delete_a_hundredth(duck: duckdb.DuckDBPyConnection) -> None:
    """Scattered over every row group."""
    for table in tpch.TABLES:
        duck.execute(f"DELETE FROM {table} WHERE rowid % 100 = 99")


def _time_queries(run: Run, sides: Mapping[str, Callable[[str], Rows]], work: str) -> None:
    queries, totals = tpch.queries(), dict.fromkeys(sides, 0.0)
    for number, text in queries.items():
        expected = sides[PEER](text)
        times = take_turns({side: partial(_time, ask, text, expected) for side, ask in sides.items()}, ROUNDS, 0)
        run.report.inform(f"{work}, query {number}", times[TARN], times[PEER])
        totals = {side: total + times[side].value for side, total in totals.items()}
    ours, theirs = (Figure(side, totals[side], "ms") for side in (TARN, PEER))
    run.report.compare(f"{work}, all {len(queries)} queries", ours, theirs, "at most", 1.15)


def _time(ask: Callable[[str], Rows], text: str, expected: Rows) -> float:
    began = time.perf_counter()
    found = ask(text)
    seconds = time.perf_counter() - began
    if len(found) != len(expected) or not all(map(_is_same, chain(*found), chain(*expected))):
        raise RuntimeError(f"the answer {found[:3]} is not DuckDB's first one, {expected[:3]}, to: {text}")
    return seconds


def _is_same(found: object, expected: object) -> bool:
    """Threads add floats up in no fixed order."""
    if isinstance(found, float) and isinstance(expected, float):
        return math.isclose(found, expected, rel_tol=1e-12)
    return found == expected
