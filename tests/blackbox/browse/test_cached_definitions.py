"""The GET routes take a table's definition from the cache, and still see every change that came before the request."""

import re

import pytest

from tests.blackbox.support import Lake, create, insert
from tests.harness import Postgres

REPEATS = 25


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    with (
        Postgres(settings={"shared_preload_libraries": "pg_stat_statements"}) as postgres,
        Lake(postgres, tmp_path_factory.mktemp("lake")) as created,
    ):
        created.serve()
        created.sql("CREATE EXTENSION pg_stat_statements")
        yield created


def described(lake, name, **query):
    """Asks twice, so that the second answer comes from the cache."""
    first, second = (lake.tarn.get(f"tables/{name}", **query).ok() for _ in range(2))
    assert first == second
    return first


def columns(table):
    return [(column["name"], column["type"]) for column in table["columns"]]


def test_a_cached_table_shows_each_change_that_duckdb_makes(lake):
    lake.duck("CREATE TABLE t (x INT NOT NULL)")
    original = described(lake, "t")

    def after(statement):
        lake.duck(statement)
        return described(lake, "t")

    assert columns(after("ALTER TABLE t ADD COLUMN y VARCHAR")) == [("x", "int32"), ("y", "varchar")]
    assert columns(after("ALTER TABLE t ALTER x TYPE BIGINT")) == [("x", "int64"), ("y", "varchar")]
    assert columns(after("ALTER TABLE t RENAME y TO z")) == [("x", "int64"), ("z", "varchar")]
    assert after("ALTER TABLE t ALTER x SET DEFAULT 7")["columns"][0]["default"] == "7"
    assert after("ALTER TABLE t ALTER x DROP NOT NULL")["columns"][0]["nullable"] is True
    assert after("COMMENT ON TABLE t IS 'trips'")["comment"] == "trips"
    assert after("COMMENT ON COLUMN t.x IS 'the key'")["columns"][0]["comment"] == "the key"
    assert [key["column"] for key in after("ALTER TABLE t SET PARTITIONED BY (x)")["partition_by"]] == ["x"]
    assert after("ALTER TABLE t RESET PARTITIONED BY")["partition_by"] == []
    assert [key["expression"] for key in after("ALTER TABLE t SET SORTED BY (x)")["sort_by"]] == ["x"]
    assert after("ALTER TABLE t RESET SORTED BY")["sort_by"] == []
    assert columns(after("ALTER TABLE t DROP COLUMN z")) == [("x", "int64")]
    assert described(lake, "t", snapshot=original["snapshot"]["id"]) == original


def test_a_cached_table_shows_each_change_that_tarn_makes(lake):
    lake.tarn.commit(create("own")).ok()
    described(lake, "own")

    def after(op, **members):
        lake.tarn.commit({"op": op, "table": "own", **members}).ok()
        return described(lake, "own")

    assert after("set_comment", comment="trips")["comment"] == "trips"
    assert after("set_comment", column="x", comment="the key")["columns"][0]["comment"] == "the key"
    assert len(after("set_partitioning", partition_by=["x"])["partition_by"]) == 1
    assert len(after("set_sorting", sort_by=["x"])["sort_by"]) == 1
    assert columns(after("add_column", column="y", type="int32"))[1] == ("y", "int32")


def test_a_name_follows_renames_and_drops(lake):
    lake.duck("CREATE TABLE a (x INT); CREATE TABLE b (y INT)")
    a, b = described(lake, "a"), described(lake, "b")
    lake.duck("ALTER TABLE a RENAME TO c")
    lake.tarn.get("tables/a").error(404, "table_not_found")
    lake.duck("ALTER TABLE b RENAME TO a")
    assert [described(lake, name)["id"] for name in "ac"] == [b["id"], a["id"]]
    assert described(lake, "a", snapshot=a["snapshot"]["id"]) == a
    lake.tarn.get("tables/c", snapshot=a["snapshot"]["id"]).error(404, "table_not_found")
    lake.duck("DROP TABLE c")
    lake.tarn.get("tables/c").error(404, "table_not_found")


def test_options_are_fresh_although_duckdb_sets_them_without_a_snapshot(lake):
    lake.duck("CREATE TABLE tuned (x INT)")
    before = described(lake, "tuned")
    lake.duck("CALL ducklake_set_option($lake, 'parquet_compression', 'zstd', table_name => 'tuned')")
    after = described(lake, "tuned")
    assert after["snapshot"] == before["snapshot"]
    assert after["options"] == before["options"] | {"parquet_compression": "zstd"}


def test_a_dropped_table_is_gone_once_it_has_expired(new_lake):
    with new_lake() as lake:
        lake.duck("CREATE TABLE gone (x INT); CREATE TABLE kept (x INT)")
        table_id = described(lake, "gone")["id"]
        lake.duck("DROP TABLE gone")
        lake.tarn.get("counts", table_ids=table_id).ok()
        lake.duck("CALL ducklake_expire_snapshots($lake, older_than => now() + INTERVAL 1 DAY)")
        lake.tarn.get("counts", table_ids=table_id).error(404, "table_not_found")


def tables_read_by_each(lake, request):
    """The catalog tables in the statements that ran for every repeat, which leaves out the server's own work."""
    lake.sql("SELECT pg_stat_statements_reset()")
    for _ in range(REPEATS):
        request().ok()
    queries = lake.sql("SELECT query FROM pg_stat_statements WHERE calls >= %s", [REPEATS])
    return {name for (query,) in queries for name in re.findall(r"ducklake_\w+", query)}


def test_a_cached_table_costs_only_the_head_and_its_options(lake):
    lake.tarn.commit(create("warm"), insert("warm", [1])).ok()
    described(lake, "warm")
    read = tables_read_by_each(lake, lambda: lake.tarn.get("tables/warm"))
    assert read == {"ducklake_snapshot", "ducklake_snapshot_changes", "ducklake_metadata"}
    for request in (
        lambda: lake.tarn.get("snapshots", table="warm"),
        lambda: lake.tarn.get("counts", table="warm"),
        lambda: lake.tarn.get("consumers", table="warm"),
        lambda: lake.tarn.post("changes", {"table": "warm"}),
    ):
        read = tables_read_by_each(lake, request)
        assert "ducklake_snapshot" in read
        assert not read & {"ducklake_column", "ducklake_table", "ducklake_schema"}
