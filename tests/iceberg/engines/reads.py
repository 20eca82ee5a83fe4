"""What a test asks of an engine, and how its answer is compared with stock DuckLake's."""

import base64
import struct
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import pandas as pd
from duckdb.sqltypes import DuckDBPyType

from tests.blackbox.support import Duck
from tests.harness import sql_literal

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Condition:
    """`operator` is as in SQL, or is `IS NAN`. `IN` and `NOT IN` take a tuple."""

    column: str
    operator: str
    value: Any = None

    def __str__(self) -> str:
        return f"{self.column} {self.operator}" + ("" if self.value is None else f" {literal(self.value)}")


@dataclass(frozen=True)
class Read:
    """Has at most one of `snapshot`, `moment` and `tag`."""

    table: str
    condition: Condition | None = None
    columns: tuple[str, ...] = ("*",)
    snapshot: int | None = None
    moment: datetime | None = None
    tag: str | None = None


def literal(value: Any) -> str:
    """In standard SQL."""
    match value:
        case tuple():
            return f"({', '.join(map(literal, value))})"
        case datetime():
            return f"TIMESTAMP '{value}'"
        case date():
            return f"DATE '{value}'"
        case str():
            return sql_literal(value)
    return str(value)


def canonical(value: Any, kind: DuckDBPyType) -> Any:
    """One form for a value of DuckDB's type `kind`, whichever Python type an engine gives it. Loses no digit."""
    if value is None:
        return None
    match kind.id:
        case "list":
            return [canonical(item, kind.child) for item in value]
        case "map":
            pairs = [pair.values() if isinstance(pair, dict) else pair for pair in _pairs(value)]
            return sorted((canonical(key, kind.key), canonical(item, kind.value)) for key, item in pairs)
        case "struct":
            items = value.values() if isinstance(value, dict) else value
            return tuple(canonical(item, child) for item, (_, child) in zip(items, kind.children, strict=True))
        case "float":
            return repr(struct.unpack("f", struct.pack("f", float(value)))[0])
        case "double":
            return repr(float(value))
        case "boolean":
            return bool(value)
        case "date":
            return str(value)
        case "time":
            return time.fromisoformat(str(value))
        case "varchar":
            return value.decode() if isinstance(value, bytes) else value
        case "blob":
            return base64.b64decode(value) if isinstance(value, str) else bytes(value)
        case "uuid":
            return UUID(bytes=value) if isinstance(value, bytes) else UUID(str(value))
        case name if name.startswith("timestamp"):
            moment = pd.Timestamp(value)
            return (moment if moment.tz is None else moment.tz_convert(None)).isoformat()
    return Decimal(value).as_integer_ratio() if kind.id == "decimal" else int(Decimal(value))


def _pairs(entries: Any) -> Any:
    return entries.items() if isinstance(entries, dict) else entries


def rows_of(table: Any) -> list[Row]:
    """Of an Arrow table."""
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def assert_same(found: list[Row], duck: Duck, query: str) -> None:
    """`query` has stock DuckLake give the right rows."""
    relation = duck.connection.sql(query)

    def comparable(rows: list[Row]) -> list[Row]:
        return sorted(
            (tuple(canonical(*pair) for pair in zip(row, relation.types, strict=True)) for row in rows), key=repr
        )

    assert comparable(found) == comparable(rows_of(relation.to_arrow_table()))
