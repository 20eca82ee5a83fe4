"""etc/remove.sql."""

import contextlib

import duckdb
import pytest

from tests.blackbox.support import create, eventually, singles
from tests.harness import REPOSITORY
from tests.package.history import ROWS, fill
from tests.package.support import attempt, example, run


def remove(lake, *options):
    return attempt(
        "psql", "-X", "-v", "ON_ERROR_STOP=1", *options, "-f", REPOSITORY / "etc/remove.sql", lake.database.url
    )


def stop(lake, *servers):
    for server in servers:
        server.stop()
    connected = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'tarn'"
    eventually(lambda: not lake.sql(connected))


def definitions(lake, *options):
    dump = run("pg_dump", "--schema-only", *options, lake.database.url)
    return [line for line in dump.splitlines() if not line.startswith(("--", "\\"))]


def mentions_of_tarn(lake, *options):
    return [line for line in definitions(lake, *options) if "tarn" in line.lower()]


@pytest.mark.parametrize("creator", ["tarn", "duck"])
def test_nothing_of_tarn_is_left_and_duckdb_goes_on(lake, creator):
    getattr(lake, creator)
    fill(lake.tarn, lake.duck)
    stop(lake, lake.tarn)
    assert any("tarn_inlined_" in line for line in mentions_of_tarn(lake))
    lake_rows = [table for table in lake.contents() if not table[1].startswith("tarn_")]
    for _ in range(2):
        assert remove(lake).returncode == 0
    assert mentions_of_tarn(lake) == []
    assert lake.contents() == lake_rows

    duck = lake.attach()
    assert duck.rows("events") == ROWS
    duck("INSERT INTO events VALUES (7); INSERT INTO events FROM range(200, 300); DELETE FROM events WHERE x >= 1000")
    duck("ALTER TABLE events RENAME x TO y; CHECKPOINT")
    expected = singles([7, *range(50, 100), *range(200, 300)])
    assert lake.attach().rows("events") == expected
    lake.serve()
    assert lake.read("events") == expected


def test_an_adopted_catalog_is_defined_as_it_was_before_tarn(lake):
    lake.duck("CREATE TABLE events AS FROM range(100)")
    before = definitions(lake)
    lake.serve()
    eventually(lambda: lake.sql("SELECT to_regclass('tarn_column_stats_by_table')") != [(None,)])
    stop(lake, lake.tarn)
    assert remove(lake).returncode == 0
    assert definitions(lake) == before


@pytest.mark.parametrize("advised", [False, True])
def test_time_travel_past_duckdbs_first_small_insert_needs_the_advice_of_the_manual(lake, advised):
    for name in ("filled", "younger"):
        lake.tarn.commit(create(name)).ok()
    stop(lake, lake.tarn)
    assert remove(lake).returncode == 0
    if advised:
        advice = example("docs/operators/deploying.md", "data_inlining_row_limit")
        lake.duck(advice.replace("lake.", f"{lake.duck.name}."))
    lake.duck("INSERT INTO filled VALUES (1)")
    then = lake.head()
    lake.duck("CREATE TABLE later (x INT)")
    fresh = lake.attach()
    assert [fresh.rows("filled"), fresh.rows("younger")] == [[(1,)], []]
    with contextlib.nullcontext() if advised else pytest.raises(duckdb.CatalogException, match="does not exist"):
        assert fresh.rows("younger", then) == []


def test_only_the_chosen_lake_is_touched(lake):
    stop(lake, lake.replica("--metadata-schema", "Odd one"), lake.replica("--metadata-schema", "kept"))
    kept = definitions(lake, "--schema=kept")
    assert "there is no lake on the search path" in remove(lake).stderr
    assert remove(lake, "-c", 'SET search_path = "Odd one"').returncode == 0
    assert mentions_of_tarn(lake, "--exclude-schema=kept") == []
    assert definitions(lake, "--schema=kept") == kept


def test_nothing_is_removed_under_a_running_tarn_or_a_dependent_view(lake):
    lake.tarn.commit(create("events")).ok()
    before = definitions(lake)
    assert "Tarn is still connected" in remove(lake).stderr
    stop(lake, lake.tarn)
    lake.sql("CREATE VIEW mine AS SELECT * FROM tarn_tag")
    assert "view mine depends on table tarn_tag" in remove(lake).stderr
    lake.sql("DROP VIEW mine")
    assert definitions(lake) == before
