"""Trino's SQL, for check_lake.py. docs/users/spark-and-trino.md says how it reads the types that it lacks."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from tarn.expressions import quote_name

from scripts.check_engines import Engine
from scripts.check_filters import FLOATS, INSTANTS, Constant, Operand, exact_number, float_text
from scripts.check_rows import InexpressibleError, Json, shared_duckdb, sql_type
from tests.harness.trino import QUICK_START, Session, trino_cluster

TYPES = {
    "BOOLEAN": "BOOLEAN",
    "FLOAT": "REAL",
    "DOUBLE": "DOUBLE",
    "VARCHAR": "VARCHAR",
    "JSON": "VARCHAR",
    "UUID": "UUID",
    "DATE": "DATE",
    "TIME": "TIME(6)",
    "TIME_NS": "TIME(9)",
    "TIMESTAMP": "TIMESTAMP(6)",
    "TIMESTAMP_S": "TIMESTAMP(0)",
    "TIMESTAMP_MS": "TIMESTAMP(3)",
    "TIMESTAMP_NS": "TIMESTAMP(9)",
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMP(6) WITH TIME ZONE",
}
# Trino's texts for infinity and -infinity, by the lake's type.
INFINITIES = {
    "date": ("+5881580-07-11", "-5877641-06-24"),
    "timestamp": ("+294247-01-10 04:00:54.775807", "-290308-12-21 19:59:05.224193"),
    "timestamp_s": ("+294247-01-10 04:00:54", "-290308-12-21 19:59:06"),
    "timestamp_ms": ("+294247-01-10 04:00:54.775", "-290308-12-21 19:59:05.225"),
    "timestamp_ns": ("2262-04-11 23:47:16.854775807", "1677-09-21 00:12:43.145224193"),
    "timestamptz": ("+73326-09-11 20:14:45.247000 UTC", "-69387-04-22 03:45:14.753000 UTC"),
}
BYTES = ("blob", "geometry")


def trino_type(kind: str) -> str | None:
    return TYPES.get(kind) or exact_number(kind)


def instant_text(constant: Constant) -> str:
    if constant.ticks is None:
        kind = constant.type.lower().replace("timestamp with time zone", "timestamptz")
        return INFINITIES[kind][constant.text.startswith("-")]
    # Trino has a year 0.
    return re.sub(r"(\d+)(-\d\d-\d\d) \(BC\)", lambda day: f"{1 - int(day[1]):+05}{day[2]}", constant.text)


def text_type(column: Json) -> pa.DataType:
    parts = [text_type(child) for child in column.get("children", [])]
    if column["type"] == "struct":
        return pa.struct([(child["name"], part) for child, part in zip(column["children"], parts, strict=True)])
    if parts:
        return pa.list_(*parts) if column["type"] == "list" else pa.map_(*parts)
    return pa.binary() if column["type"] in BYTES else pa.string()


def duckdb_text(column: Json, value: Any) -> Any:
    """From Trino's JSON, with each scalar as DuckDB reads it."""
    kind, children = column["type"].replace("timestamp_us", "timestamp"), column.get("children", [])
    if value is None:
        return None
    if kind == "struct":
        return tuple(map(duckdb_text, children, value))
    if kind == "list":
        return [duckdb_text(children[0], item) for item in value]
    if kind == "map":
        return [tuple(map(duckdb_text, children, entry)) for entry in value]
    if kind in BYTES:
        return base64.b64decode(value)
    if kind in INFINITIES:
        ends = dict(zip((text.lstrip("+") for text in INFINITIES[kind]), ("infinity", "-infinity"), strict=True))
        return ends.get(value.lstrip("+"), value.lstrip("+"))
    return str(value)


class Trino(Engine):
    name = "Trino"

    def __init__(self, session: Session) -> None:
        self._session = session

    def quote(self, name: str) -> str:
        return quote_name(name)

    def literal(self, constant: Constant) -> str:
        kind, text = constant.type, constant.text
        if kind == "BLOB":
            return f"X'{constant.data.hex()}'"
        if trino_type(kind) is None or (kind.startswith("TIME") and text.startswith("24:")):
            raise InexpressibleError(f"Trino has no value that compares as the {kind} {text} does")
        text = instant_text(constant) if kind in INSTANTS else float_text(text) if kind in FLOATS else text
        quoted = "'" + text.replace("'", "''") + "'"
        return quoted if trino_type(kind) == "VARCHAR" else f"CAST({quoted} AS {trino_type(kind)})"

    def cast(self, operand: Operand, target: str) -> str:
        """DuckDB rounds halves, and spells values, in its own way."""
        is_rounded = operand.type in FLOATS and target not in FLOATS
        if is_rounded or "VARCHAR" in (operand.type, target) or None in (trino_type(operand.type), trino_type(target)):
            raise InexpressibleError(f"Trino cannot cast {operand.type} to {target} as DuckDB does")
        return f"CAST({operand.sql} AS {trino_type(target)})"

    def compare(self, left: Operand, operator: str, right: Operand) -> str:
        """In DuckDB, NaN equals itself and is above every number."""
        if left.type not in FLOATS or "DISTINCT" in operator:
            return super().compare(left, operator, right)
        if operator in ("<", "<=") and not right.is_nan and right.sql.startswith("CAST('"):
            return super().compare(left, operator, right)
        one, other = self.is_nan(left.sql), self.is_nan(right.sql)
        return f"IF({one} OR {other}, {one} {operator} {other}, {left.sql} {operator} {right.sql})"

    def starts_with(self, text: str, prefix: str) -> str:
        return f"starts_with({text}, {prefix})"

    def is_nan(self, number: str) -> str:
        return f"is_nan({number})"

    def source(self, test: Json) -> str:
        return f"{self.quote(test['schema'])}.{self.quote(test['table'])} FOR VERSION AS OF {test['snapshot']}"

    def count(self, query: str) -> int:
        return int(self._session(query)[0][0])

    def lacks(self, column: Json, values: pa.ChunkedArray) -> str | None:
        if re.search(r"\btime(_ns|tz)?\b", sql_type(column)):
            with shared_duckdb().cursor() as duck:
                duck.register("times", pa.table({"x": values}))
                if duck.execute("SELECT bool_or(contains(x::VARCHAR, '24:00:00')) FROM times").fetchall()[0][0]:
                    return "the time 24:00"
        return super().lacks(column, values)

    def read(self, columns: list[Json], rest: str) -> pa.Table:
        selected = [self._listed(column, self.quote(column["name"])) for column in columns]
        rows = self._session(f"""SELECT {", ".join([*selected, '"$row_id"', '"$file_id"'])} {rest}""")
        arrays = [
            pa.array([duckdb_text(column, row[index]) for row in rows], text_type(column))
            for index, column in enumerate(columns)
        ]
        arrays += [pa.array([row[index] for row in rows], pa.int64()) for index in (-2, -1)]
        return pa.table(arrays, names=[*(column["name"] for column in columns), "row", "file"])

    def _listed(self, column: Json, value: str) -> str:
        """With each map as a list of its entries, since JSON would make text of the keys."""
        children, item = column.get("children", []), f"item{column['id']}"
        if "MAP(" not in sql_type(column):
            return value
        if column["type"] == "list":
            return f"transform({value}, {item} -> {self._listed(children[0], item)})"
        whole = item if column["type"] == "map" else value
        fields = ", ".join(self._listed(child, f"{whole}[{index}]") for index, child in enumerate(children, 1))
        if column["type"] == "map":
            return f"transform(map_entries({value}), {item} -> ROW({fields}))"
        return f"IF({value} IS NOT NULL, ROW({fields}))"


@contextmanager
def start(url: str) -> Iterator[Engine]:
    with trino_cluster(QUICK_START) as cluster:
        yield Trino(Session(cluster.url, cluster.add_catalog("tarn", {"tarn.uri": url}), as_text=True))
