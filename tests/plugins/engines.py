"""The engines behind one face. A catalog runs SQL, with its `main` as the default schema, and returns tuples."""

import contextlib
from pathlib import Path

import pytest

from tests.blackbox.support import ordered
from tests.harness.seaweed import KEY_ID, SECRET


class Catalog:
    def rows(self, table, snapshot=None):
        at = "" if snapshot is None else f" FOR VERSION AS OF {snapshot}"
        return ordered(self(f"SELECT * FROM {table}{at}"))

    def refuses(self, statement, message):
        with pytest.raises(self.errors, match=message) as caught:
            self(statement)
        return caught.value


class SparkCatalog(Catalog):
    def __init__(self, session, name):
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        self.session, self.name, self.errors = session, name, (Py4JJavaError, PySparkException)

    def frame(self, statement):
        self.session.catalog.setCurrentCatalog(self.name)
        return self.session.sql(statement)

    def __call__(self, statement):
        return [tuple(row) for row in self.frame(statement).collect()]

    def numbers(self, first, end):
        """A relation whose one column is `id`."""
        return f"range({first}, {end})"


class Spark:
    name = "spark"

    def __init__(self, session):
        self.session = session

    def connect(self, url, seaweed=None, **options):
        from tests.harness.spark import add_catalog

        if seaweed is not None:
            self.session.conf.set("fs.s3a.endpoint", seaweed.endpoint)
        return SparkCatalog(self.session, add_catalog(self.session, url, **options))


@contextlib.contextmanager
def start_spark():
    from tests.harness.spark import extra_jars, spark_session

    settings = {
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.sql.ansi.doubleQuotedIdentifiers": "true",
        "spark.hadoop.fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "spark.hadoop.fs.s3a.access.key": KEY_ID,
        "spark.hadoop.fs.s3a.secret.key": SECRET,
        "spark.hadoop.fs.s3a.endpoint": "http://127.0.0.1:1",
        "spark.hadoop.fs.s3a.endpoint.region": "us-east-1",
        "spark.hadoop.fs.s3a.path.style.access": "true",
    }
    with spark_session(jars=extra_jars("s3a"), settings=settings) as session:
        yield Spark(session)


ENGINES = {"spark": start_spark}


def stored_files(lake, table):
    """Every file in the table's folder, whether or not the catalog has it."""
    return sorted(path for path in Path(lake.data_path, "main", table).rglob("*") if path.is_file())


def described(lake, table):
    return lake.tarn.get(f"tables/{table}").ok()
