"""Spark's SQL, for check_lake.py. docs/users/spark-and-trino.md says how it reads the types that it lacks."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyspark.sql import SparkSession

from scripts.check_engines import Engine
from scripts.check_filters import FLOATS, INSTANTS, Constant, Operand, exact_number, float_text
from scripts.check_rows import InexpressibleError, Json
from tests.harness.spark import add_catalog, spark_session

# Spark reads these as text, whose order is that of the values.
ORDERED_TEXT = ("VARCHAR", "JSON", "UUID", "TIME", "TIME_NS", "TIMESTAMP_NS")
INFINITE_DATE, INFINITE_TIMESTAMP = 2**31 - 1, 2**63 - 1


def spark_type(kind: str) -> str | None:
    if kind in INSTANTS and kind != "TIMESTAMP_NS":
        return {"DATE": "DATE", "TIMESTAMP WITH TIME ZONE": "TIMESTAMP"}.get(kind, "TIMESTAMP_NTZ")
    return kind if kind in (*FLOATS, "BOOLEAN") else exact_number(kind)


class Spark(Engine):
    name = "Spark"

    def __init__(self, session: SparkSession, catalog: str) -> None:
        self._session = session
        self._catalog = catalog

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def literal(self, constant: Constant) -> str:
        kind, text = constant.type, constant.text
        if kind in ORDERED_TEXT:
            return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
        if kind == "BLOB":
            return f"X'{constant.data.hex()}'"
        if kind in INSTANTS:
            infinity = (INFINITE_DATE if kind == "DATE" else INFINITE_TIMESTAMP) * (-1 if text[0] == "-" else 1)
            ticks = infinity if constant.ticks is None else constant.ticks
            function = "date_from_unix_date" if kind == "DATE" else "timestamp_micros"
            return f"CAST({function}({ticks}) AS {spark_type(kind)})"
        if spark_type(kind) is None:
            raise InexpressibleError(f"Spark has no type that compares as {kind} does")
        return f"CAST('{float_text(text) if kind in FLOATS else text}' AS {spark_type(kind)})"

    def cast(self, operand: Operand, target: str) -> str:
        """DuckDB rounds where Spark cuts off, and spells values in its own way."""
        is_rounded = operand.type.startswith(("DECIMAL", *FLOATS)) and not target.startswith(("DECIMAL", *FLOATS))
        if is_rounded or spark_type(operand.type) is None or spark_type(target) is None:
            raise InexpressibleError(f"Spark cannot cast {operand.type} to {target} as DuckDB does")
        return f"CAST({operand.sql} AS {spark_type(target)})"

    def starts_with(self, text: str, prefix: str) -> str:
        return f"startswith({text}, {prefix})"

    def is_nan(self, number: str) -> str:
        return f"({number} = CAST('NaN' AS DOUBLE))"

    def source(self, test: Json) -> str:
        return (
            f"{self._catalog}.{self.quote(test['schema'])}.{self.quote(test['table'])} VERSION AS OF {test['snapshot']}"
        )

    def count(self, query: str) -> int:
        return int(self._session.sql(query).collect()[0][0])

    def read(self, columns: list[Json], rest: str) -> pa.Table:
        names = [*(self.quote(column["name"]) for column in columns), "_ducklake_row_id", "_ducklake_file_id"]
        return self._session.sql(f"SELECT {', '.join(names)} {rest}").toArrow()


@contextmanager
def start(url: str) -> Iterator[Engine]:
    # The queries are many and small, so compiling them well would take longer than running them.
    settings = {
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.variable.substitute": "false",
    }
    with spark_session(settings=settings) as session:
        yield Spark(session, add_catalog(session, url))
