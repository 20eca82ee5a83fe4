"""A real Spark, through PySpark, with the plugin loaded as a user loads it."""

import itertools
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import SparkSession

from tests.harness.server import Server, build_folder

CATALOG_NUMBERS = itertools.count(1)


def extra_jars(name: str) -> list[Path]:
    """Those that the Makefile fetched for a purpose: `s3a` or `iceberg`."""
    jars = sorted((build_folder() / "java" / name).glob("*.jar"))
    assert jars, f"the jars for {name} are missing: run this through make"
    return jars


@contextmanager
def spark_session(
    master: str = "local[2]", jars: Sequence[Path] = (), settings: Mapping[str, str] | None = None
) -> Iterator[SparkSession]:
    """A process has one JVM, so the first session's jars and driver settings hold for all that follow."""
    plugin = build_folder() / "tarn-spark.jar"
    assert plugin.is_file(), f"{plugin} is missing: run make plugins"
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, LC_ALL="C.UTF-8", AWS_EC2_METADATA_DISABLED="true"
    )
    with tempfile.TemporaryDirectory(prefix="tarn-spark-") as folder:
        defaults = {
            "spark.jars": ",".join(map(str, [plugin, *jars])),
            "spark.driver.memory": "3g",
            "spark.driver.host": "127.0.0.1",
            "spark.local.dir": folder,
            "spark.log.level": "OFF",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": f"{folder}/warehouse",
        }
        session = SparkSession.builder.master(master).config(map={**defaults, **(settings or {})}).getOrCreate()
        try:
            yield session
        finally:
            session.stop()


def add_catalog(spark: SparkSession, server: Server | str, **options: object) -> str:
    """Returns the name of a new catalog for the lake at this server or URL."""
    name = f"lake{next(CATALOG_NUMBERS)}"
    spark.conf.set(f"spark.sql.catalog.{name}", "io.tarn.spark.TarnCatalog")
    for option, value in {"uri": server if isinstance(server, str) else server.url, **options}.items():
        spark.conf.set(f"spark.sql.catalog.{name}.{option}", str(value))
    return name
