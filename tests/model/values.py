"""Types and their random values, as SQL, as Arrow and as the API spells them."""

import math
import struct
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa

from tests.harness import sql_literal
from tests.model.state import quoted


@dataclass(frozen=True)
class Scalar:
    sql: str
    arrow: pa.DataType
    values: list


def _integers(low, high):
    return [low, high, 0, 1, 7, 42]


def _decimals(*texts):
    return [Decimal(text) for text in texts]


_FLOATS = [0.0, -0.0, 1.5, -2.25, 0.1, 1e21, math.inf, -math.inf, math.nan]
_TIMES = [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(2024, 2, 29), datetime(2025, 12, 31, 23, 30, 0, 120000)]
_TEXTS = ["", "a", "b", "NULL", "it's", 'say "hi"', " a, b ", "x=y/z%", "back\\slash", "[{", "żółć 🦆", "two\nlines"]

SCALARS = {
    "boolean": Scalar("BOOLEAN", pa.bool_(), [False, True]),
    "int8": Scalar("TINYINT", pa.int8(), _integers(-(2**7), 2**7 - 1)),
    "int16": Scalar("SMALLINT", pa.int16(), _integers(-(2**15), 2**15 - 1)),
    "int32": Scalar("INTEGER", pa.int32(), _integers(-(2**31), 2**31 - 1)),
    "int64": Scalar("BIGINT", pa.int64(), _integers(-(2**63), 2**63 - 1)),
    "uint8": Scalar("UTINYINT", pa.uint8(), _integers(0, 2**8 - 1)),
    "uint32": Scalar("UINTEGER", pa.uint32(), _integers(0, 2**32 - 1)),
    "uint64": Scalar("UBIGINT", pa.uint64(), _integers(0, 2**64 - 1)),
    "float32": Scalar("FLOAT", pa.float32(), [struct.unpack("f", struct.pack("f", x))[0] for x in _FLOATS]),
    "float64": Scalar("DOUBLE", pa.float64(), [*_FLOATS, 5e-324]),
    "decimal(9,2)": Scalar("DECIMAL(9,2)", pa.decimal128(9, 2), _decimals("0.00", "-0.01", "14.20", "9999999.99")),
    "decimal(30,4)": Scalar("DECIMAL(30,4)", pa.decimal128(30, 4), _decimals("1.5000", "-" + "9" * 26 + ".9999")),
    "varchar": Scalar("VARCHAR", pa.string(), _TEXTS),
    "blob": Scalar("BLOB", pa.binary(), [b"", b"abc", b"\x00\xff'\\"]),
    "date": Scalar("DATE", pa.date32(), [moment.date() for moment in _TIMES] + [date(1, 1, 1)]),
    "time": Scalar("TIME", pa.time64("us"), [moment.time() for moment in _TIMES]),
    "timestamp": Scalar("TIMESTAMP", pa.timestamp("us"), _TIMES),
    "timestamptz": Scalar("TIMESTAMPTZ", pa.timestamp("us", "UTC"), [moment.replace(tzinfo=UTC) for moment in _TIMES]),
    "uuid": Scalar("UUID", pa.uuid(), [UUID(int=0), UUID(int=2**127 + 5), UUID(int=2**128 - 1)]),
}
WIDER = {
    "int8": ["int16", "int64"],
    "int16": ["int32"],
    "int32": ["int64"],
    "uint8": ["uint32"],
    "uint32": ["uint64"],
    "float32": ["float64"],
}

# DuckDB alone misreads each of these fields when it has inlined it itself:
#   CREATE TABLE t(s STRUCT(d DATE, b BLOB, v VARCHAR, f DOUBLE));
#   INSERT INTO t VALUES (('2024-02-29', '\x00', 'it''s', 'inf')); FROM t
NESTED_LEAVES = ["boolean", "int8", "int32", "int64", "float64", "decimal(9,2)", "varchar"]
_NESTED_VALUES = {"varchar": ["", "a", "b c", "a, b", "żółć 🦆"], "float64": [0.0, 1.5, -2.25, 0.1, 1e21]}


def random_value(rng, column, nested=False):
    """A value as the model stores it."""
    if column.nullable and rng.random() < 0.15:
        return None
    if column.type == "struct":
        return {child.id: random_value(rng, child, True) for child in column.children}
    if column.type == "list":
        return [random_value(rng, column.children[0], True) for _ in range(rng.randrange(3))]
    if column.type == "map":
        keys = rng.sample(["a", "b", "c d"], rng.randrange(3))
        return [(key, random_value(rng, column.children[1], True)) for key in keys]
    return rng.choice((nested and _NESTED_VALUES.get(column.type)) or SCALARS[column.type].values)


def sql_type(column):
    inner = [sql_type(child) for child in column.children]
    if column.type == "struct":
        return (
            f"STRUCT({', '.join(f'{quoted(c.name)} {kind}' for c, kind in zip(column.children, inner, strict=True))})"
        )
    if column.type == "list":
        return f"{inner[0]}[]"
    return f"MAP({inner[0]}, {inner[1]})" if column.type == "map" else SCALARS[column.type].sql


def sql_value(column, value):
    """`value` is as read, with names for fields."""
    if value is None:
        return f"NULL::{sql_type(column)}"
    if column.type == "struct":
        return "{" + ", ".join(f"{sql_literal(c.name)}: {sql_value(c, value[c.name])}" for c in column.children) + "}"
    if column.type == "list":
        return f"[{', '.join(sql_value(column.children[0], item) for item in value)}]::{sql_type(column)}"
    if column.type == "map":
        pairs = (f"{sql_literal(key)}: {sql_value(column.children[1], item)}" for key, item in value)
        return f"MAP {{{', '.join(pairs)}}}::{sql_type(column)}"
    text = "".join(f"\\x{byte:02X}" for byte in value) if column.type == "blob" else value
    return f"{sql_literal(text)}::{sql_type(column)}"


def arrow_type(column):
    inner = [arrow_type(child) for child in column.children]
    if column.type == "struct":
        return pa.struct([(child.name, kind) for child, kind in zip(column.children, inner, strict=True)])
    if column.type == "list":
        return pa.list_(*inner)
    return pa.map_(*inner) if column.type == "map" else SCALARS[column.type].arrow


def arrow_schema(columns):
    return pa.schema([pa.field(column.name, arrow_type(column)) for column in columns])


def arrow_table(columns, rows):
    arrays = [pa.array([_plain(row[column.name]) for row in rows], arrow_type(column)) for column in columns]
    return pa.Table.from_arrays(arrays, schema=arrow_schema(columns))


def _plain(value):
    return value.bytes if isinstance(value, UUID) else value


def canonical(value):
    """Equal exactly when two values are the same: NaN is NaN, and 1 is not 1.0 or true.

    The zeros are one value, because DuckDB can write either for the other.
    """
    match value:
        case float():
            return repr(value + 0.0)
        case dict():
            return [(name, canonical(item)) for name, item in value.items()]
        case list() | tuple():
            return [canonical(item) for item in value]
        case UUID():
            return repr(str(value))
        case date() | time():
            return value.isoformat()
    return repr(value)
