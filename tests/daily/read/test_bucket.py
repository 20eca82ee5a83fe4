"""GET tables/{name}/rows on a bucket, from which it fetches only the row groups that it needs."""

import pytest

from tests.cloud.support import move_to
from tests.harness.minio import Minio

ROWS = 100_000


@pytest.fixture(scope="module")
def bucket_lake(new_lake):
    with Minio() as store, new_lake() as lake:
        move_to(lake, store).serve(*lake.flags)
        lake.duck(f"""CALL {lake.duck.name}.set_option('parquet_row_group_size', 2048);
            CREATE TABLE t AS SELECT range::INT x, md5(range::VARCHAR) s, (range % 5)::VARCHAR k FROM range({ROWS});
            DELETE FROM t WHERE x BETWEEN 2 AND 5000""")
        yield lake


@pytest.mark.parametrize(
    ("filter", "limit", "expected"),
    [
        ("", 3, [0, 1, 5001]),
        ("k <> '9' AND k IN ('0', '1', '2', '3', '4') OR k >= '0'", 3000, [0, 1, *range(5001, 7999)]),
        ("x >= 99998", 10, [99998, 99999]),
        ("x % 40000 = 4000", 10, [44000, 84000]),
    ],
)
def test_rows_come_from_a_bucket(bucket_lake, filter, limit, expected):
    assert [
        row["x"] for row in bucket_lake.tarn.get("tables/t/rows", filter=filter, limit=limit).ok()["rows"]
    ] == expected
