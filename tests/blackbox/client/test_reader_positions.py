"""A file with neither field ids nor a name mapping gives DuckDB's values, or is refused."""

import pytest
from tarn import Client, errors

from tests.blackbox.support import append, describe


def register(lake, table, query):
    lake.duck(f"CREATE TABLE {table} AS {query} LIMIT 0")
    lake.tarn.commit(append(table, describe(lake.copy(f"{table}.parquet", query)))).ok()


def test_renamed_and_added_columns_read_as_in_duckdb(shared_lake, table):
    register(shared_lake, table, "SELECT range a, range + 10 b, 'x' c FROM range(3)")
    shared_lake.duck(f"ALTER TABLE {table} RENAME b TO renamed; ALTER TABLE {table} ADD d INT DEFAULT 7")
    rows = shared_lake.duck.rows(table)
    assert rows == [(0, 10, "x", 7), (1, 11, "x", 7), (2, 12, "x", 7)]
    assert shared_lake.read(table) == rows
    assert shared_lake.read(table, columns=["d", "renamed"], filter="renamed = 11") == [(7, 11)]
    with Client(shared_lake.tarn.url) as client:
        assert client.changes(table, columns=["renamed"]).to_arrow()["renamed"].to_pylist() == [10, 11, 12]
        assert client.delete(table, "renamed = 10").rows == 1
        client.update(table, {"c": "y"}, "a = 1")
    assert shared_lake.duck.rows(table) == [(1, 11, "y", 7), (2, 12, "x", 7)]


@pytest.mark.parametrize(
    ("query", "change", "words"),
    [
        ("SELECT 1 a, 2 b, 3 c", "DROP a", "'b' is field 2 of the file, but column 1"),
        ("SELECT 1 a, {'x': 2} b", "RENAME b.x TO y", "'b' is nested"),
    ],
)
def test_it_is_refused_where_duckdb_gives_other_values_than_were_written(shared_lake, table, query, change, words):
    register(shared_lake, table, query)
    shared_lake.duck(f"ALTER TABLE {table} {change}")
    with pytest.raises(errors.ReadError, match=f"{table}.parquet.*{words}.*import_files"):
        shared_lake.read(table)
