"""The limits of a load."""

import json

import pyarrow as pa

from tests.daily.load.support import load, put, refusal
from tests.daily.rows.support import MEBIBYTE


def test_a_row_has_a_limit(shared_lake, table):
    lake = shared_lake
    for name, opening in (("csv", "a\n"), ("ndjson", '\n{"a": "')):
        path = put(lake, f"{table}.{name}", opening + "x" * (16 * MEBIBYTE + 1))
        assert "line 2: a row is past the limit of 16 MiB" in refusal(lake, table, path, create=True)
    load(lake, table, put(lake, f"{table}.csv", "a\n" + "x" * (16 * MEBIBYTE - 1) + "\n"), create=True)
    assert lake.duck(f"SELECT strlen(a) FROM {table}") == [(16 * MEBIBYTE - 1,)]


def test_a_file_may_not_grow_without_end(shared_lake, table):
    path = put(shared_lake, f"{table}.csv.zst", pa.compress(b"\n" * MEBIBYTE, "zstd", asbytes=True) * 1025)
    assert "past the limit of 1100 times its size" in refusal(shared_lake, table, path, create=True)


def test_layouts_have_a_limit(shared_lake, table):
    for number in range(501):
        put(shared_lake, f"{table}/{number}.csv", f"c{number}\nx\n")
    assert "limit of 500" in refusal(shared_lake, table, shared_lake.inbox / table / "*", create=True)


def test_keys_have_a_limit(shared_lake, table):
    path = put(shared_lake, f"{table}.json", json.dumps({f"k{number}": 1 for number in range(20_001)}))
    assert "limit of 20000 different keys" in refusal(shared_lake, table, path, create=True)
