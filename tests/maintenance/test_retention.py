"""How long snapshots and files are kept: ages, and the options that give them."""

from datetime import datetime, timedelta

import pytest

from tests.blackbox.deleting import assert_holds, commit
from tests.blackbox.support import create, insert
from tests.maintenance.watching import add_files, expire_and_clean_up, stored_files


def option(name, value, **scope):
    return {"op": "set_option", "name": name, "value": value, **scope}


def store_option(lake, name, value, scope, scope_id):
    """As an earlier Tarn or DuckDB did."""
    lake.sql("INSERT INTO ducklake_metadata VALUES (%s, %s, %s, %s)", [name, value, scope, scope_id])


def test_an_age_is_counted_by_the_calendar_as_in_postgresql(lake):
    for age in ("7 years", "10 months", "1 month 3 days 4 hours", "P1Y2M", "PT6M", "6m", "6 Months", "1.5 years"):
        job = lake.tarn.post("jobs", {"type": "cleanup", "older_than": age, "dry_run": True, "wait": True}).ok()
        query = "SELECT (%s::timestamptz AT TIME ZONE 'UTC' - %s::interval) AT TIME ZONE 'UTC'"
        [(expected,)] = lake.sql(query, [job["created_at"], age])
        assert abs(datetime.fromisoformat(job["older_than"]) - expected) < timedelta(minutes=1), age


def test_an_ambiguous_or_negative_age_is_refused(lake):
    refused = {"ambiguous": ("6M", "6 M", "1y6m", "2d 6M"), "negative": ("-1 day", "1 day ago", "1 month -29 days")}
    for cause, ages in refused.items():
        for age in ages:
            reply = lake.tarn.post("jobs", {"type": "expire", "older_than": age, "dry_run": True})
            assert cause in reply.error(400, "invalid_request")["message"]
            reply = lake.tarn.commit(option("delete_older_than", age))
            assert cause in reply.error(400, "invalid_request")["message"]


def test_an_ambiguous_age_that_duckdb_stored_expires_nothing(lake):
    lake.duck("CALL ducklake_set_option($lake, 'expire_older_than', '6M')")
    message = lake.tarn.post("jobs", {"type": "expire"}).error(400, "invalid_request")["message"]
    assert "expire_older_than" in message


@pytest.mark.parametrize(("scope", "name"), [("table", "t"), ("schema", "main")])
def test_a_stored_age_of_a_table_or_schema_keeps_its_history_until_it_is_reset(lake, scope, name):
    commit(lake, create("t"))
    add_files(lake, "t", [1])
    full = lake.head()
    commit(lake, {"op": "truncate_table", "table": "t"}, option("expire_older_than", "0s"))
    store_option(lake, "expire_older_than", "3650 days", scope, lake.table_id("t") if scope == "table" else 0)
    [note] = lake.job("expire")["skipped"]
    assert f"'3650 days' of the {scope} main" in note["reason"]
    lake.job("cleanup", older_than="0s")
    assert_holds(lake, "t", [1], full)
    lake.tarn.commit(option("expire_older_than", "3650 days", **{scope: name})).error(400, "unsupported")
    lake.tarn.commit(option("expire_older_than", None, **{scope: name})).ok()
    assert expire_and_clean_up(lake)[0]["skipped"] == []
    assert stored_files(lake) == set()


def test_a_dropped_tables_age_keeps_only_the_snapshots_that_have_it(lake):
    commit(lake, create("other"))
    first = commit(lake, create("t"), insert("t", [1]))
    commit(lake, {"op": "drop_table", "table": "t"})
    last = commit(lake, insert("other", [1]))
    store_option(lake, "expire_older_than", "1 year", "table", lake.table_id("t"))
    assert "dropped table" in lake.job("expire", older_than="0s")["skipped"][0]["reason"]
    assert lake.sql("SELECT snapshot_id FROM ducklake_snapshot ORDER BY 1") == [(first,), (last,)]


def test_a_shorter_age_of_a_table_is_reported(lake):
    commit(lake, create("t"))
    store_option(lake, "expire_older_than", "1 hour", "table", lake.table_id("t"))
    assert "no effect" in lake.job("expire", older_than="7d")["skipped"][0]["reason"]


def test_a_stored_grace_period_of_a_table_keeps_its_files(lake):
    commit(lake, create("t"))
    add_files(lake, "t", [1], [2])
    store_option(lake, "delete_older_than", "30 days", "table", lake.table_id("t"))
    lake.job("compact")
    result = lake.job("cleanup", older_than="0s")
    assert len(stored_files(lake)) == 3
    assert [note["table"] for note in result["skipped"]] == ["main.t"]
    lake.sql("UPDATE ducklake_files_scheduled_for_deletion SET schedule_start = now() - interval '31 days'")
    assert lake.job("cleanup")["files_removed"] == 2


def test_a_dropped_tables_grace_period_lasts_until_its_files_are_gone(lake):
    commit(lake, create("t"))
    add_files(lake, "t", [1])
    store_option(lake, "delete_older_than", "30 days", "table", lake.table_id("t"))
    commit(lake, {"op": "drop_table", "table": "t"})
    assert expire_and_clean_up(lake)[1]["files_removed"] == 0
    assert lake.job("check")["findings"] == []
    lake.sql("UPDATE ducklake_files_scheduled_for_deletion SET schedule_start = now() - interval '31 days'")
    assert lake.job("cleanup")["files_removed"] == 1
    expired, cleaned = expire_and_clean_up(lake)
    assert (expired["tables_expired"], cleaned["skipped"]) == (1, [])
