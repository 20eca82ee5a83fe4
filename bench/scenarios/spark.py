"""Spark on Tarn's tables: TPC-H beside the same bare Parquet files, and a selective query beside Iceberg."""

from __future__ import annotations

import os
import random
import re
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.parquet

from bench import rows, tpch
from bench.lakes import Shape
from bench.model import ID, ROWS_PER_FILE
from bench.report import Figure
from bench.run import Run, Scale
from bench.turns import PATIENT, Turn, take_turns
from tests.harness import Server

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

TPCH_QUERIES = (1, 6)
FILES = 10_000
FEWEST_ROUNDS = 9
PHASES_PER_STAGE = 3
TARN, ICEBERG, BARE = "Tarn", "Iceberg", "bare Parquet"


@dataclass(frozen=True)
class Lookup:
    """A query for one row, with the file that holds the row and the row as PyArrow reads it."""

    text: str
    path: Path
    row: dict[str, object]


def lakes(scale: Scale) -> list[Shape]:
    return []


def measure(run: Run) -> None:
    from tests.harness.spark import add_catalog, extra_jars, spark_session  # noqa: PLC0415 (other groups need no Spark)

    with (
        tempfile.TemporaryDirectory(dir=run.cluster.folder) as folder,
        run.cluster.fresh_lake() as lake,
        lake.serve(*PATIENT, "--allow-path", folder) as server,
        spark_session(jars=extra_jars("iceberg")) as spark,
    ):
        run.report.setting["Spark"] = f"{spark.version}, {spark.sparkContext.master}"
        schema = f"{add_catalog(spark, server)}.main"
        _measure_tpch(run, spark, server, schema, Path(folder, "tpch"))
        _measure_lookups(run, spark, server, schema, Path(folder, "small"))


def _measure_tpch(run: Run, spark: SparkSession, server: Server, schema: str, folder: Path) -> None:
    scale_factor = 1 / run.scale.divisor
    paths = tpch.generate(folder, scale_factor, ["lineitem"])
    tpch.import_tables(server, paths)
    spark.read.parquet(str(paths["lineitem"])).createTempView("bare_lineitem")
    os.sync()

    tables = {TARN: f"{schema}.lineitem", BARE: "bare_lineitem"}
    texts = tpch.queries()
    for number in TPCH_QUERIES:
        queries = {side: re.sub(r"\blineitem\b", table, texts[number]) for side, table in tables.items()}
        expected = _collect(spark, queries[BARE])
        times = _take_turns(run, {side: partial(_time_query, spark, text, expected) for side, text in queries.items()})
        work = f"Spark, TPC-H query {number} at scale {scale_factor:g}"
        run.report.compare(work, times[TARN], times[BARE], "at most", 1.15)


def _measure_lookups(run: Run, spark: SparkSession, server: Server, schema: str, folder: Path) -> None:
    folder.mkdir()
    paths = rows.write_files(folder, run.scale.files(FILES).files)
    server.commit({"op": "import_files", "table": "small", "paths": [f"{folder}/*.parquet"], "create": True}).ok()
    spark.read.parquet(str(paths[0])).createTempView("one_file")
    iceberg_table = _import_into_iceberg(spark, folder, len(paths), like="one_file")
    os.sync()

    # Each side draws its own keys: with a shared key, the second would find its generated code in the cache.
    choose = partial(_choose_lookup, random.Random(0))
    tarn = partial(choose, f"{schema}.small", paths)
    iceberg = partial(choose, iceberg_table, paths)
    bare = partial(choose, "one_file", paths[:1])

    plans = _take_turns(
        run,
        {
            TARN: lambda: _time_plan(spark, tarn(), _tarn_files),
            ICEBERG: lambda: _time_plan(spark, iceberg(), _iceberg_files),
            BARE: lambda: _time_bare_plan(spark, bare()),
        },
    )
    work = f"Spark, planning a selective query, {len(paths):,} files"
    run.report.faster(work, plans[TARN], plans[ICEBERG], 5)
    run.report.inform(f"{work}, beside Spark's own cost for one file", plans[TARN], plans[BARE])

    whole = _take_turns(
        run, {TARN: lambda: _time_lookup(spark, tarn()), ICEBERG: lambda: _time_lookup(spark, iceberg())}
    )
    run.report.faster(f"Spark, the whole selective query, {len(paths):,} files", whole[TARN], whole[ICEBERG])


def _import_into_iceberg(spark: SparkSession, folder: Path, files: int, like: str) -> str:
    """Returns the name of a table of the files in `folder`, whose bounds Iceberg takes from their footers."""
    spark.conf.set("spark.sql.catalog.iceberg", "org.apache.iceberg.spark.SparkCatalog")
    spark.conf.set("spark.sql.catalog.iceberg.type", "hadoop")
    spark.conf.set("spark.sql.catalog.iceberg.warehouse", str(folder.with_name("iceberg")))
    table = "iceberg.main.small"
    spark.sql(f"CREATE TABLE {table} ({spark.table(like).schema.toDDL()}) USING iceberg")
    [result] = spark.sql(
        f"CALL iceberg.system.add_files(table => '{table}', source_table => '`parquet`.`{folder}`',"
        f" parallelism => {spark.sparkContext.defaultParallelism})"
    ).collect()
    if result.added_files_count != files:
        raise RuntimeError(f"Iceberg added {result.added_files_count} of {files} files")
    return table


def _take_turns(run: Run, turns: Mapping[str, Turn]) -> dict[str, Figure]:
    return take_turns(turns, FEWEST_ROUNDS, run.seconds * PHASES_PER_STAGE)


def _choose_lookup(generator: random.Random, table: str, paths: list[Path]) -> Lookup:
    path = generator.choice(paths)
    [row] = pyarrow.parquet.ParquetFile(path).read().slice(generator.randrange(ROWS_PER_FILE), 1).to_pylist()
    return Lookup(f"SELECT * FROM {table} WHERE {ID.name} = {row[ID.name]}", path, row)


def _collect(spark: SparkSession, text: str) -> list[dict[str, object]]:
    return [row.asDict() for row in spark.sql(text).collect()]


def _time_query(spark: SparkSession, text: str, expected: list[dict[str, object]]) -> float:
    began = time.perf_counter()
    found = _collect(spark, text)
    seconds = time.perf_counter() - began
    if found != expected:
        raise RuntimeError(f"Spark answered {found} instead of {expected} to: {text}")
    return seconds


def _time_lookup(spark: SparkSession, lookup: Lookup) -> float:
    return _time_query(spark, lookup.text, [lookup.row])


def _planned_scan(spark: SparkSession, text: str) -> Any:
    """The leaf of the physical plan, as a Java object. `SparkSession.sql` would add calls from Python to the JVM."""
    return spark._jsparkSession.sql(text).queryExecution().executedPlan().collectLeaves().head()


def _time_plan(spark: SparkSession, lookup: Lookup, files_of: Callable[[Any], list[str]]) -> float:
    began = time.perf_counter()
    partitions = _planned_scan(spark, lookup.text).inputPartitions()
    seconds = time.perf_counter() - began
    planned = [path for index in range(partitions.size()) for path in files_of(partitions.apply(index))]
    if [Path(path.removeprefix("file:")) for path in planned] != [lookup.path]:
        raise RuntimeError(
            f"Spark planned {len(planned)} files, {planned[:3]}, instead of {lookup.path}: {lookup.text}"
        )
    return seconds


def _time_bare_plan(spark: SparkSession, lookup: Lookup) -> float:
    """Ends with the list of files, since Spark's own scan makes its partitions only along with its reader."""
    began = time.perf_counter()
    _planned_scan(spark, lookup.text).selectedPartitions()
    return time.perf_counter() - began


def _tarn_files(partition: Any) -> list[str]:
    return [part.file().path() for part in partition.slices()]


def _iceberg_files(partition: Any) -> list[str]:
    return [task.file().location() for task in partition.taskGroup().tasks().toArray()]
