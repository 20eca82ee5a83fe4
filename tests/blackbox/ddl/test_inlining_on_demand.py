"""Inlined tables that DuckDB makes for tables that Tarn created without one."""

import pytest

from tests.blackbox.support import create, eventually, insert
from tests.harness import Server


@pytest.mark.parametrize("busy", [False, True])
def test_inlined_tables_that_duckdb_makes_on_demand_stay_readable_to_it(lake, busy):
    for name in ("a", "b"):
        lake.tarn.commit(create(name)).ok()
    lake.duck("BEGIN; INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); COMMIT")
    both = lake.head()
    if busy:
        lake.tarn.commit(create("later")).ok()
    else:
        lake.duck("CREATE TABLE later (x INT)")
        eventually(
            lambda: len(lake.sql("SELECT 1 FROM ducklake_schema_versions WHERE begin_snapshot = %s", [both])) == 2
        )
    fresh = lake.attach()
    assert [fresh.rows("a"), fresh.rows("b"), fresh.rows("b", both)] == [[(1,)], [(2,)], [(2,)]]
    assert lake.read("b") == [(2,)]


@pytest.mark.parametrize("flags", [[], ["--read-only"]])
def test_an_inlined_table_under_a_schema_version_that_duckdb_skipped_has_the_right_layout(lake, flags):
    with Server("--database", lake.database.url, "--data-path", lake.data_path) as creator:
        creator.commit(create("a"), create("b")).ok()
    lake.duck("BEGIN; ALTER TABLE a ADD COLUMN y INT; INSERT INTO b VALUES (1); COMMIT; INSERT INTO a VALUES (2, 3)")
    lake.duck("CREATE TABLE later (x INT)")
    lake.serve(*flags)
    assert [lake.read("a"), lake.read("b")] == [[(2, 3)], [(1,)]]
    if not flags:
        lake.tarn.commit(insert("a", [4, 5])).ok()
        assert lake.attach().rows("a") == [(2, 3), (4, 5)]
