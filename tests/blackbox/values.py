"""Awkward values of every scalar type, for tests of writers."""

from tests.blackbox.support import ordered
from tests.harness import sql_literal

# Values as DuckDB reads them from text.
VALUES = {
    "BOOLEAN": ["true", "false"],
    "TINYINT": ["-128", "127"],
    "SMALLINT": ["-32768", "32767"],
    "INTEGER": ["-2147483648", "34"],
    "BIGINT": ["-9223372036854775808", "9223372036854775807"],
    "UTINYINT": ["0", "255"],
    "USMALLINT": ["0", "65535"],
    "UINTEGER": ["1", "4294967295"],
    "UBIGINT": ["1", "18446744073709551615"],
    "HUGEINT": ["-1024", "4503599627370497"],
    "UHUGEINT": ["0", "4503599627370497"],
    "FLOAT": ["0.1", "nan", "-inf", "3.4028235e+38"],
    "DOUBLE": ["5e-324", "nan", "inf", "-0.0"],
    "DECIMAL(4,2)": ["-14.20", "0.01"],
    "DECIMAL(18,3)": ["-999999999999999.999", "0"],
    "DECIMAL(38,10)": ["-1234567890123456789012345678.0123456789", "0.0000000001"],
    "DECIMAL(20,20)": ["-0.5", "0.25"],
    "DATE": ["0044-03-15 (BC)", "2024-02-29", "10000-01-01", "infinity", "-infinity"],
    "TIME": ["00:00:00.000001", "24:00:00"],
    "TIMETZ": ["12:00:00.5+00", "00:00:00+00"],
    "TIMESTAMP": ["1969-12-31 23:59:59.999999", "0001-01-01 (BC) 00:00:00", "infinity"],
    "TIMESTAMP_S": ["1969-12-31 23:59:59", "2024-02-29 01:00:00"],
    "TIMESTAMP_MS": ["1969-12-31 23:59:59.999", "2024-02-29 01:00:00"],
    "TIMESTAMP_NS": ["1969-12-31 23:59:59.999999999", "2024-02-29 01:00:00"],
    "TIMESTAMPTZ": ["2023-01-01 00:30:00+02", "-infinity"],
    "INTERVAL": ["1 year 2 months 3 days 04:05:06.007", "0 seconds"],
    "VARCHAR": ["", "it's a/b 100%", "NULL", "é" * 400, "z" * 400],
    "JSON": ['{"a": [1, null]}', '"x"'],
    "BLOB": ["", "\\x00\\xFF'"],
    "UUID": ["00000000-0000-0000-0000-000000000001", "f79c3e09-677c-4bbd-a479-3f349cb785e7"],
}
NESTINGS = "x, [x, NULL] AS l, {'a b': x, 'l': [{'x': x}]} AS s, MAP {'k': x} AS m"


def select_values(kind, without=()):
    rows = ", ".join(f"({sql_literal(text)}::{kind})" for text in VALUES[kind] if text not in without)
    return f"(VALUES {rows}, (NULL)) AS v(x)"


def as_text(lake, table):
    return ordered(lake.duck(f"SELECT COLUMNS(*)::VARCHAR FROM {table}"))
