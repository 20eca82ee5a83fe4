"""Which files a pattern of import_files finds."""

import pytest

from tests.blackbox.support import import_files, singles

NAMES = [
    "day=1/part-0.parquet",
    "_key=1/part-0.parquet",
    "_temporary/0/day=1/part-0.parquet",
    "day=1/_part-1.parquet",
    "day=1/.part-2.parquet",
    "day=1/part-3.parquet._COPYING_",
]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("**/*.parquet", [0, 1]),
        ("**", [0, 1]),
        ("*/*", [0, 1]),
        ("day=1/?part*", []),
        ("_temporary/**", [2]),
        ("day=1/_*", [3]),
    ],
)
def test_wildcards_skip_what_hadoop_hides(shared_lake, table, pattern, found):
    lake = shared_lake
    for number, name in enumerate(NAMES):
        lake.copy(f"{table}/{name}", f"SELECT {number} AS x")
    (lake.inbox / table / "_SUCCESS").touch()
    lake.duck(f"CREATE TABLE {table} (x INT)")
    reply = lake.tarn.commit(import_files(table, lake.inbox / table / pattern))
    assert (reply.status == 200) == bool(found)
    assert lake.duck.rows(table) == singles(found)
