"""Keeps filters away from DuckDB 1.5's Parquet reader where it would lose rows by them. DuckDB 2.0.1 does not."""

import re

import duckdb

from tarn._sql.probe import Need
from tarn._values.columns import Column
from tarn.expressions import quote_name

_EQUALS_ZERO = re.compile(r"(?: = |FROM |\(|, )'-?0\.0'::")


def is_duckdb_1() -> bool:
    return duckdb.__version__.startswith("1.")


def shield(value: str, column: Column, need: Need) -> str:
    """The same value, as an expression that DuckDB cannot push a filter through, if that is called for.

    A join's filter can be pushed below a LIMIT, which then counts other rows.
    """
    if is_duckdb_1() and (need.is_limited_below_join or _misleads_bloom_filter(column, need.filter or "")):
        return f"CASE WHEN {value} IS NOT NULL THEN {value} END"
    return value


def _misleads_bloom_filter(column: Column, filter: str) -> bool:
    """A blob is looked up in a Bloom filter wrongly, and 0.0 does not find -0.0 there.

    A float that the query compares with other constants is left alone, so that its row groups can still be skipped.
    """
    if column.type in ("float32", "float64"):
        return quote_name(column.name) not in filter or _EQUALS_ZERO.search(filter) is not None
    fields = column.children if column.type == "struct" else ()
    return column.type == "blob" or any(_misleads_bloom_filter(field, filter) for field in fields)
