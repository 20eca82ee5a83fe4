"""Tarn's Iceberg REST catalog beside Iceberg's own: loading tables, plans, and whole queries in stock clients."""

import os
import random
import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import pyarrow.parquet

from bench import model, peer
from bench.iceberg import NAMESPACE, WAREHOUSE, Catalog, Reference, reference_catalog
from bench.lakes import Lake, Shape
from bench.measure import Timing, all_right, memory_mb, run_load, time_once
from bench.model import COLUMNS, ID, LAST_ROW, ONE_FILE, ROWS_PER_FILE, TEN_FILES, Request, Table
from bench.report import Figure, median, rate
from bench.run import Run, Scale
from bench.turns import PATIENT, take_turns
from tests.harness import Server, duckdb_connect

CONNECTIONS = 16
LISTED_SNAPSHOTS = 20  # the default of --iceberg-snapshots
APPENDS = 41
REAL_FILES = 100
ROUNDS = 3
# These are multiples of --seconds.
LOAD_WARM_UP, PLAN_WARM_UP, SPARK_STAGE = 8, 2, 4

Rows = list[dict[str, object]]
# Returns the rows that meet a condition.
Query = Callable[[str], Rows]
# Takes a catalog, a table, and the client's settings beyond the address.
Connect = Callable[[Catalog, Table, Mapping[str, str]], Query]


def lakes(scale: Scale) -> list[Shape]:
    return [scale.files(1000), scale.files(100_000), scale.million]


def measure(run: Run) -> None:
    small, middle, large = lakes(run.scale)
    _measure_first_loads(run, small, large)

    table = middle.main_table
    with run.cluster.separate_lake(middle) as lake, duckdb_connect() as writer:
        numbers = random.Random(0).sample(range(table.files), min(REAL_FILES, table.files))
        paths = [peer.make_real(writer, lake, table, number) for number in numbers]
        with lake.serve(*PATIENT) as server, reference_catalog(run.cluster) as reference:
            tarn = Catalog.of(server)
            _measure_loads(run, lake, server, reference)
            reference.copy_table(lake, tarn, table)
            os.sync()
            _measure_plans(run, tarn, reference.catalog, table)
            _measure_queries(run, tarn, reference.catalog, table, paths)


def _measure_first_loads(run: Run, small: Shape, large: Shape) -> None:
    with (
        run.cluster.separate_lake(small) as small_lake,
        run.cluster.separate_lake(large) as large_lake,
        small_lake.serve() as small_server,
        large_lake.serve() as large_server,
    ):
        firsts, turns = [], {}
        for shape, lake, server in ((large, large_lake, large_server), (small, small_lake, small_server)):
            label, table = f"Tarn, {shape.files:,} files", shape.main_table
            firsts.append(median(label, time_once(server, Catalog.of(server).load(table, lake.live_files(table.name)))))
            turns[label] = _appender(lake, server, table)
        os.sync()
        at_large, at_small = take_turns(turns, APPENDS, 0).values()
    run.report.inform("Iceberg REST, the very first load of a table", *firsts)
    run.report.compare("Iceberg REST, the first load after an append", at_large, at_small, "at most", 3)


def _appender(lake: Lake, server: Server, table: Table) -> Callable[[], float]:
    """The function appends a file, and times the load that must then show it."""
    files = lake.live_files(table.name)

    def append_and_load() -> float:
        nonlocal files
        all_right(run_load(server, model.commit("file", table.name), requests=1, first=lake.unused_number()))
        files += 1
        return time_once(server, Catalog.of(server).load(table, files)).p50_ms / 1000

    return append_and_load


def _measure_loads(run: Run, lake: Lake, server: Server, reference: Reference) -> None:
    tarn, theirs = Catalog.of(server), reference.catalog
    append = _appender(lake, server, TEN_FILES)
    for _ in range(LISTED_SNAPSHOTS):
        append()
    for table in (TEN_FILES, ONE_FILE):
        reference.copy_table(lake, tarn, table)
    for table, warm_up in ((TEN_FILES, LOAD_WARM_UP), (ONE_FILE, 1)):
        requests = {catalog: catalog.load(table, lake.live_files(table.name)) for catalog in (tarn, theirs)}
        timings = _alternate(run, requests, CONNECTIONS, warm_up)
        listed = len(tarn.totals(table))
        work = f"Iceberg REST, loading a table of {listed} snapshot{'s' * (listed != 1)}, {CONNECTIONS} connections"
        run.report.compare(work, rate(tarn.label, timings[tarn]), rate(theirs.label, timings[theirs]), "at least", 2)
    run.report.compare("Iceberg REST, memory for those loads", _peak(tarn), _peak(theirs), "at most", 0.1)


def _measure_plans(run: Run, tarn: Catalog, theirs: Catalog, table: Table) -> None:
    _check_same_plans(tarn, theirs, table)
    timings = _alternate(run, {catalog: catalog.plan(table) for catalog in (tarn, theirs)}, 1, PLAN_WARM_UP)
    work = f"Iceberg REST, /plan of a point filter, {table.files:,} files"
    run.report.faster(work, median(tarn.label, timings[tarn]), median(theirs.label, timings[theirs]), 100)
    run.report.inform("Iceberg REST, memory after those plans", _peak(tarn), _peak(theirs))


def _check_same_plans(tarn: Catalog, theirs: Catalog, table: Table) -> None:
    """Each column's lowest and highest value in a random file must find that file alone, described alike."""

    def planned(catalog: Catalog, column: model.Column, row: int, file: int) -> list[tuple[str, int, int]]:
        request = catalog.plan(table, column, row)
        body = model.fill(request.body, file, table.files)
        if column.type == "timestamp":
            body = re.sub(r"(?<=\d) (?=\d)", "T", body)
        found = [task["data-file"] for task in catalog.call(request.route, body)["file-scan-tasks"]]
        return [(entry["file-path"], entry["record-count"], entry["file-size-in-bytes"]) for entry in found]

    for column in COLUMNS:
        for row in (0, LAST_ROW):
            file = random.randrange(table.files)
            ours, other = (planned(catalog, column, row, file) for catalog in (tarn, theirs))
            if ours != other or len(ours) != 1 or not ours[0][0].endswith(f"{file:012}.parquet"):
                raise RuntimeError(f"for {column.name} in file {file}, Tarn planned {ours[:3]} and Iceberg {other[:3]}")


def _alternate(run: Run, requests: Mapping[Catalog, Request], connections: int, warm_up: int) -> dict[Catalog, Timing]:
    """Each catalog's phase with the median rate. Only the last catalog, on the JVM, needs a warm-up."""

    def phase(catalog: Catalog, seconds: float, connections: int = connections) -> Timing:
        return all_right(run_load(catalog.port, requests[catalog], connections=connections, seconds=seconds))

    # One connection leaves a core to the JIT compiler, which many would starve.
    phase([*requests][-1], run.seconds * warm_up, connections=1)
    phase([*requests][-1], run.seconds)
    rounds = [{catalog: phase(catalog, run.seconds * 2 / ROUNDS) for catalog in requests} for _ in range(ROUNDS)]
    return {
        catalog: sorted((timings[catalog] for timings in rounds), key=lambda timing: timing.rate)[ROUNDS // 2]
        for catalog in requests
    }


def _peak(catalog: Catalog) -> Figure:
    return Figure(catalog.label, memory_mb(catalog.pid), "MB")


def _measure_queries(run: Run, tarn: Catalog, theirs: Catalog, table: Table, paths: Sequence[Path]) -> None:
    # Other groups need neither client.
    from pyiceberg.catalog.rest import RestCatalog  # noqa: PLC0415

    from tests.harness.spark import CATALOG_NUMBERS, extra_jars, spark_session  # noqa: PLC0415

    def compare(client: str, connect: Connect, seconds: float) -> None:
        queries = {
            tarn.label: connect(tarn, table, {}),
            f"{theirs.label}, planned by the server": connect(theirs, table, {"scan-planning-mode": "server"}),
            f"{theirs.label}, planned by the client": connect(theirs, table, {}),
        }
        turns = {side: partial(_time_lookup, query, paths) for side, query in queries.items()}
        ours, *others = take_turns(turns, ROUNDS, seconds).values()
        for other in others:
            run.report.faster(f"Iceberg REST, a whole selective query in {client}, {table.files:,} files", ours, other)

    def connect_pyiceberg(catalog: Catalog, table: Table, settings: Mapping[str, str]) -> Query:
        client = RestCatalog(catalog.label, uri=catalog.uri, warehouse=WAREHOUSE, **settings)
        return lambda condition: list(client.load_table((NAMESPACE, table.name)).scan(condition).to_arrow().to_pylist())

    def connect_spark(catalog: Catalog, table: Table, settings: Mapping[str, str]) -> Query:
        name = f"rest{next(CATALOG_NUMBERS)}"
        spark.conf.set(f"spark.sql.catalog.{name}", "org.apache.iceberg.spark.SparkCatalog")
        for option, value in {"type": "rest", "uri": catalog.uri, "warehouse": WAREHOUSE, **settings}.items():
            spark.conf.set(f"spark.sql.catalog.{name}.{option}", value)
        select = f"SELECT * FROM {name}.{NAMESPACE}.{table.name} WHERE "
        return lambda condition: [row.asDict() for row in spark.sql(select + condition).collect()]

    compare("PyIceberg", connect_pyiceberg, run.seconds)
    with spark_session(jars=extra_jars("iceberg")) as spark:
        run.report.setting["Spark"] = f"{spark.version}, {spark.sparkContext.master}"
        compare("Spark", connect_spark, run.seconds * SPARK_STAGE)


def _time_lookup(query: Query, paths: Sequence[Path]) -> float:
    """Each turn draws its own key: with a shared key, Spark's second side would find its generated code cached."""
    file = pyarrow.parquet.ParquetFile(random.choice(paths))
    [row] = file.read().slice(random.randrange(ROWS_PER_FILE), 1).to_pylist()
    began = time.perf_counter()
    found = query(f"{ID.name} = {row[ID.name]}")
    seconds = time.perf_counter() - began
    if found != [row]:
        raise RuntimeError(f"the answer was {found[:3]} instead of {row}")
    return seconds
