"""The Python client's filters keep exactly the rows that DuckDB's keep."""

import random
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import duckdb
import pytest
from tarn import ROW_ID, Scan, col, errors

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
    """The same rows as a plan and as a DuckDB table."""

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
        columns = [{"id": n, "name": name, "type": spec[0]} for n, (name, spec) in enumerate(COLUMNS.items())]
        columns += [
            {"id": 50, "name": "st", "type": "struct", "children": [{"id": 51, "name": "a b", "type": "int32"}]}
        ]
        inlined = {"row_ids": list(range(ROWS)), "rows": [[*row, st] for row, st in zip(rows, structs, strict=True)]}
        self.plan = {"snapshot": {"id": 1}, "scans": [{"columns": columns, "files": [], "inlined": inlined}]}

    def client_keeps(self, condition):
        return Scan(self.plan, filter=condition, columns=[], with_row_ids=True).to_arrow()[ROW_ID].to_pylist()

    def duckdb_keeps(self, sql):
        # As a projection, the filter is evaluated row by row and not against statistics.
        return [n for n, kept in self.duck.execute(f"SELECT n, ({sql}\n) FROM sample ORDER BY n").fetchall() if kept]


@pytest.fixture(scope="module")
def sample():
    return Sample()


@pytest.mark.parametrize("name", COLUMNS)
def test_comparisons_agree_with_duckdb(sample, name):
    constants = [*COLUMNS[name][3], "NULL"]
    for constant, other in zip(constants, [*constants[1:], constants[0]], strict=True):
        filters = [f"{name} {operator} {constant}" for operator in ("=", "<>", "<", "<=", ">", ">=")]
        filters += [f"{constant} < {name}", f"NOT {name} <= {constant}", f"{name} IS DISTINCT FROM {constant}"]
        filters += [f"{name} IN ({constant}, {other})", f"{name} NOT IN ({constant})"]
        filters += [f"{name} NOT BETWEEN {constant} AND {other}"]
        for sql in filters:
            assert sample.client_keeps(sql) == sample.duckdb_keeps(sql), sql


@pytest.mark.parametrize(
    "sql",
    [
        "b",
        "not B",
        "b IS NOT TRUE",
        "b OR i = 1 AND x > 1",
        "NOT (b AND NULL)",
        "NOT (b OR i > 0) OR (s IS NULL AND 1 = 1)",
        "i NOT IN (1, NULL)",
        "i IS NOT DISTINCT FROM 1",
        "i ISNULL OR x NOTNULL",
        "(i) != (1) -- a remark",
        "i == 1 /* a remark */\r\nor i = - 1",
        "s LIKE 'a%'",
        "s NOT LIKE 'a\\%'",
        "s LIKE 'apple'",
        "s LIKE '%'",
        'ST."A b" = 1',
        "st['a b'] IS NULL",
        "st IS NOT NULL",
        "false",
    ],
)
def test_logic_and_syntax_agree_with_duckdb(sample, sql):
    assert sample.client_keeps(sql) == sample.duckdb_keeps(sql)


@pytest.mark.parametrize(
    ("condition", "sql"),
    [
        ((col("i") > 0) & ~(col("x") <= 1), "i > 0 AND NOT x <= 1"),
        (col("b").is_null() | (col("b") == True), "b IS NULL OR b"),  # noqa: E712
        (col("f") == 0.1, "f = 0.1"),
        (col("x") != float("nan"), "x <> 'nan'::DOUBLE"),
        (col("d").between(Decimal("0.3"), 1.24), "d BETWEEN 0.3 AND 1.24"),
        (col("u").isin([0, 2**64 - 1]), "u IN (0, 18446744073709551615)"),
        (~col("u").isin([]), "true"),
        (col("day") >= date(2024, 1, 2), "day >= '2024-01-02'"),
        (col("tz") == datetime(2024, 1, 1, tzinfo=timezone(timedelta(hours=2))), "tz = '2023-12-31 22:00:00'"),
        (col("t") < time(12, 30), "t < '12:30:00'"),
        (col("iv") == timedelta(days=1), "iv = INTERVAL 1 DAY"),
        (col("bl") == b"\x00\xff", "bl = '\\x00\\xFF'"),
        (col("id") > UUID(int=5), f"id > '{UUID(int=5)}'"),
        (col("s").starts_with("a"), "s LIKE 'a%'"),
        (col("st")["a b"].is_not_null(), 'st."a b" IS NOT NULL'),
    ],
)
def test_built_filters_agree_with_duckdb(sample, condition, sql):
    assert sample.client_keeps(condition) == sample.duckdb_keeps(sql) != []


def test_built_filters_are_iceberg_expressions():
    condition = ((col("fare") > 10.5) | col("st", "a").is_null()) & ~col('a."b').isin([1, 2**63, b"\xab"])
    assert condition.to_json() == {
        "type": "and",
        "left": {
            "type": "or",
            "left": {"type": "gt", "term": "fare", "value": 10.5},
            "right": {"type": "is-null", "term": '"st"."a"'},
        },
        "right": {"type": "not", "child": {"type": "in", "term": '"a.""b"', "values": [1, str(2**63), "AB"]}},
    }


def test_a_long_chain_stays_shallow(sample):
    condition = col("i") == 2
    for value in range(3, 2050):
        condition |= col("i") == value
    tree, depth = condition.to_json(), 0
    while "right" in tree:
        tree, depth = tree["right"], depth + 1
    assert depth == 11
    assert sample.client_keeps(condition) == sample.duckdb_keeps("i >= 2")


@pytest.mark.parametrize(
    "sql", ["lower(s) = 'a'", "i + 1 = 2", "i = u", "s LIKE '%a'", "s ILIKE 'a%'", "i::INT = 1", "s = 'a", "i =", ""]
)
def test_other_sql_is_refused_with_a_way_out(sample, sql):
    with pytest.raises(errors.InvalidFilterError, match="apply_filter=False"):
        sample.client_keeps(sql)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("day = '01/02/2024'", "YYYY-MM-DD"),
        ("day = '2023-02-29'", "day"),
        ("i = '1.4'", "more precise"),
        (col("day") < datetime(2024, 1, 1, 5), "more precise"),
        ("ts = '2024-01-01 00:00:00+02'", "ambiguous"),
        ("s = 1", "a number"),
        ("day > 20240101", "a number"),
        ("i LIKE '1%'", "only text"),
        ("st = 1", "struct"),
        ("i.a = 1", "no field"),
        ("(" * 1000 + "b" + ")" * 1000, "limit of 64"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_constant_that_does_not_fit_is_refused(sample, condition, message):
    with pytest.raises(errors.InvalidFilterError, match=message):
        sample.client_keeps(condition)


def test_python_habits_that_would_change_the_meaning_are_refused():
    with pytest.raises(TypeError, match="&"):
        _ = 1 < col("i") < 5
    with pytest.raises(errors.InvalidFilterError, match="is_null"):
        _ = col("i") == None  # noqa: E711
    with pytest.raises(TypeError, match="list"):
        col("s").isin("abc")
