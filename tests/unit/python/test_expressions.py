"""Filters that are built with `col` keep exactly the rows that DuckDB's keep."""

from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest
from tarn import ROW_ID, Scan, col, errors

from tests.blackbox.filter_sample import Sample


def numbered(columns):
    return [column | {"id": 0, "children": numbered(column.get("children", ()))} for column in columns]


class PlannedSample(Sample):
    def client_keeps(self, condition):
        inlined = {"row_ids": list(range(len(self.rows))), "rows": self.rows}
        plan = {"snapshot": {"id": 1}, "scans": [{"columns": numbered(self.columns), "files": [], "inlined": inlined}]}
        return Scan(plan, filter=condition, columns=[], with_row_ids=True).to_arrow()[ROW_ID].to_pylist()


@pytest.fixture(scope="module")
def sample():
    return PlannedSample()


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


def test_a_constant_that_is_finer_than_its_column_is_refused(sample):
    with pytest.raises(errors.InvalidFilterError, match="more precise"):
        sample.client_keeps(col("day") < datetime(2024, 1, 1, 5))


def test_sql_text_that_tarn_has_not_parsed_is_refused(sample):
    with pytest.raises(TypeError, match="Client.scan"):
        sample.client_keeps("i = 1")


def test_python_habits_that_would_change_the_meaning_are_refused():
    with pytest.raises(TypeError, match="&"):
        _ = 1 < col("i") < 5
    with pytest.raises(errors.InvalidFilterError, match="is_null"):
        _ = col("i") == None  # noqa: E711
    with pytest.raises(TypeError, match="list"):
        col("s").isin("abc")
