"""The three operations on a bucket, in an encrypted lake, and in format 1.1."""

import pytest
from tarn import Client

from tests.blackbox.support import create, insert
from tests.cloud.support import move_to
from tests.daily.clone.support import clone, commit, drop, duckdb_clears, fill, make, publish, revert
from tests.harness.minio import Minio


@pytest.fixture
def lake(new_lake):
    with new_lake() as created:
        yield created


def stage_publish_and_revert(lake):
    _, load = make(lake, "t", (0, 500), (500, 600))
    lake.duck("DELETE FROM t WHERE x < 20")
    commit(lake, clone("stage", "t"))
    lake.duck(f"DELETE FROM stage WHERE x < 300; {fill('stage', 1000, 1020)}")
    commit(lake, publish("t", "stage"), drop("stage"))
    assert lake.duck("SELECT x FROM t ORDER BY x") == [(x,) for x in (*range(300, 600), *range(1000, 1020))]
    return load


def test_a_bucket_gets_copies(lake):
    with Minio() as store:
        move_to(lake, store).serve(*lake.flags)
        commit(lake, revert("t", stage_publish_and_revert(lake)))
        for kind in ("expire", "cleanup"):
            lake.job(kind, older_than="0s")
        rows = Client(lake.tarn.url, filesystem=store.filesystem).scan("t").to_arrow()
        assert sorted(rows["x"].to_pylist()) == [*range(300, 500), *range(1000, 1020)]
        assert lake.job("check")["findings"] == []


def test_encrypted_files_keep_their_keys(lake):
    lake.duck = lake.attach(encrypted=True)
    # Without the httpfs extension DuckDB writes encrypted files only with this setting.
    lake.duck("SET force_mbedtls_unsafe = true")
    stage_publish_and_revert(lake)
    lake.duck(fill("t", 2000, 2020))
    commit(lake, revert("t", lake.head()))
    duckdb_clears(lake)
    assert lake.duck("SELECT count(*), max(x) FROM t") == [(320, 1019)]


def test_format_1_1(lake):
    lake.serve("--format-version", "1.1")
    commit(lake, create("t"), insert("t", [1], [2]))
    load = lake.head()
    lake.job("flush")
    commit(lake, insert("t", [3]))
    commit(lake, clone("stage", "t"), insert("stage", [4]))
    lake.job("flush", "stage")
    commit(lake, publish("t", "stage"))
    commit(lake, revert("t", load))
    assert (lake.read("t"), lake.read("stage")) == ([(3,), (4,)], [(1,), (2,), (3,), (4,)])
    assert lake.job("check")["findings"] == []
