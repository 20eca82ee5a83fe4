"""Rows of every type that a filter can test, and which of them DuckDB keeps."""

import random
from uuid import UUID

import duckdb

ROWS = 60
# name: DuckLake type, SQL type, values in wire form, SQL constants to compare with
COLUMNS = {
    "b": ("boolean", "BOOLEAN", [True, False], ["true", "'t'", "FALSE", "1"]),
    "i": ("int8", "TINYINT", [-128, -1, 0, 1, 2, 127], ["1", "1.5", "-0.5", "300", "-300", "'2'", "1e0", "2::BIGINT"]),
    "u": ("uint64", "UBIGINT", ["0", "9007199254740993", str(2**64 - 1)], ["-1", str(2**64 - 1), "9007199254740992e0"]),
    "h": ("int128", "HUGEINT", [str(10**37 + 1), "-5"], [str(10**37), str(10**37 + 1), "-5"]),
    "f": (
        "float32",
        "FLOAT",
        [0.1, 0.0, -0.0, 16777216.0, "nan", "inf", "-inf"],
        ["0.1", "1e-1", "0.1::FLOAT", "0.1::DOUBLE", "0", "16777217", "'nan'::FLOAT", "'inf'::DOUBLE"],
    ),
    "x": ("float64", "DOUBLE", [0.1, -0.0, 5.0, "nan", "inf"], ["0.1", "0.1::FLOAT", "0.0", "5", "'NaN'::DOUBLE"]),
    "d": ("decimal(4,1)", "DECIMAL(4,1)", ["0.3", "-999.9", "1.2"], ["0.3", "1.24", "3e-1", "100000", "'1.2'", "-.5"]),
    "day": (
        "date",
        "DATE",
        ["2024-01-01", "2024-01-02", "0044-03-15 (BC)", "infinity", "-infinity"],
        ["'2024-01-01'", "DATE '2024-1-2'", "TIMESTAMP '2024-01-01 05:00:00'", "'infinity'::TIMESTAMP"],
    ),
    "ts": (
        "timestamp",
        "TIMESTAMP",
        ["2024-01-01 00:00:00", "2024-01-01 00:00:00.5", "12000-01-01 00:00:00", "-infinity"],
        ["DATE '2024-01-01'", "'2024-01-01T00:00:00.5Z'", "CAST('10000-01-01' AS TIMESTAMP)", "DATE '-infinity'"],
    ),
    "tz": (
        "timestamptz",
        "TIMESTAMPTZ",
        ["2024-01-01 00:00:00+00", "2023-12-31 22:00:00+00", "infinity"],
        ["'2024-01-01 00:00:00+02'", "TIMESTAMP WITH TIME ZONE '2024-01-01 05:30:00+05:30'", "DATE '2024-01-01'"],
    ),
    "ns": (
        "timestamp_ns",
        "TIMESTAMP_NS",
        ["2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00"],
        ["TIMESTAMP '2024-01-01'", "TIMESTAMP_NS '2024-01-01 00:00:00.000000001'"],
    ),
    "t": ("time", "TIME", ["00:00:00", "12:30:00", "24:00:00"], ["'12:30'", "TIME '24:00:00'"]),
    "tt": (
        "timetz",
        "TIMETZ",
        ["01:00:00+01", "00:00:00+00", "03:00:00-02"],
        ["'01:00:00+01'", "TIMETZ '04:00:00+00'"],
    ),
    "iv": (
        "interval",
        "INTERVAL",
        ["1 month", "30 days", "1 month -1 day", "24:00:00", "-1 day"],
        ["INTERVAL '30 days'", "INTERVAL 1 DAY", "INTERVAL '29 days'", "'-24 hours'::INTERVAL"],
    ),
    "s": ("varchar", "VARCHAR", ["", "Zebra", "apple", "é", "it's", "a\\b"], ["''", "'apple'", "'it''s'", "'z'"]),
    "bl": ("blob", "BLOB", ["00FF", "61", "80"], ["'\\x00\\xFF'::BLOB", "'a'"]),
    "id": (
        "uuid",
        "UUID",
        [str(UUID(int=1)), str(UUID(int=2**127))],
        [f"'{UUID(int=2**127)}'", f"UUID '{UUID(int=5)}'"],
    ),
}


class Sample:
    """The same rows in the API's wire form and as a DuckDB table."""

    def __init__(self):
        choose = random.Random(1).choice
        rows = [[choose([*spec[2], None]) for spec in COLUMNS.values()] for _ in range(ROWS)]
        structs = [choose([None, {"a b": None}, {"a b": 1}, {"a b": 2}]) for _ in rows]
        self.duck = duckdb.connect()
        definitions = ", ".join(f"{name} {spec[1]}" for name, spec in COLUMNS.items())
        self.duck.execute(f"""SET TimeZone = 'UTC'; CREATE TABLE sample (n INT, {definitions}, st STRUCT("a b" INT))""")
        slots = ", ".join("unhex(?::VARCHAR)" if name == "bl" else "?::VARCHAR" for name in COLUMNS)
        for number, (row, struct) in enumerate(zip(rows, structs, strict=True)):
            texts = [None if value is None else str(value) for value in row]
            self.duck.execute(f"INSERT INTO sample VALUES (?, {slots}, ?)", [number, *texts, struct])
        self.columns = [{"name": name, "type": spec[0]} for name, spec in COLUMNS.items()]
        self.columns += [{"name": "st", "type": "struct", "children": [{"name": "a b", "type": "int32"}]}]
        self.rows = [[*row, struct] for row, struct in zip(rows, structs, strict=True)]

    def duckdb_keeps(self, sql):
        # As a projection, the filter is evaluated row by row and not against statistics.
        return [n for n, kept in self.duck.execute(f"SELECT n, ({sql}\n) FROM sample ORDER BY n").fetchall() if kept]
