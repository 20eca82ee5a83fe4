"""Choosing a snapshot by id or by time."""

import pytest

from tests.blackbox.support import create, insert, singles

# Snapshots 3 and 4 tie, and 5 is older than 2.
TIMES = ["08:00", "09:00", "10:00", "12:00", "12:00", "09:30", "14:00:00.5"]


def write_history(lake):
    """Snapshot 1 creates the table, and each later snapshot inserts its own id."""
    lake.duck("CREATE TABLE t (x INT)")
    for snapshot in range(2, len(TIMES)):
        lake.duck(f"INSERT INTO t VALUES ({snapshot})")
    for snapshot, time in enumerate(TIMES):
        lake.sql(
            "UPDATE ducklake_snapshot SET snapshot_time = %s WHERE snapshot_id = %s", [f"2024-03-01 {time}Z", snapshot]
        )


@pytest.fixture(scope="module")
def history(new_lake):
    with new_lake() as lake:
        write_history(lake)
        yield lake


@pytest.mark.parametrize("snapshot", [6, 1, 4])
def test_an_id_gives_the_rows_of_that_snapshot(history, snapshot):
    assert history.read("t", snapshot=snapshot) == singles(range(2, snapshot + 1))


@pytest.mark.parametrize(
    ("timestamp", "snapshot"),
    [
        ("2024-03-01 09:29:59.999999", 1),
        ("2024-03-01 09:30:00", 5),
        ("2024-03-01 11:00:00", 2),
        ("2024-03-01 12:00:00", 4),
        ("2024-03-01 14:00:00.499999", 4),
        ("2024-03-01T14:00:00.5Z", 6),
        ("2024-03-01T13:00:00+02:00", 2),
        ("2024-03-01 13:00:00+02", 2),
        ("2024-03-01T06:00:00-05:00", 2),
        ("2024-03-02", 6),
        ("2999-01-01T00:00:00Z", 6),
    ],
)
def test_a_time_means_the_latest_snapshot_not_after_it_and_ties_go_to_the_higher_id(history, timestamp, snapshot):
    plan = history.tarn.plan({"table": "t"}, timestamp=timestamp).ok()
    assert plan["snapshot"]["id"] == snapshot
    assert sorted(plan["scans"][0]["inlined"]["rows"]) == [[x] for x in range(2, snapshot + 1)]
    assert history.tarn.get("tables", timestamp=timestamp).ok()["snapshot"] == plan["snapshot"]


def test_a_plus_typed_into_the_query_is_an_offset(history):
    assert history.tarn.get("tables/t?timestamp=2024-03-01T13:00:00+02:00").ok()["snapshot"]["id"] == 2


def test_the_time_in_a_reply_leads_back_to_its_snapshot(history):
    head = history.tarn.plan({"table": "t"}).ok()["snapshot"]
    assert head == {"id": 6, "time": "2024-03-01 14:00:00.5+00"}
    assert history.tarn.plan({"table": "t"}, timestamp=head["time"]).ok()["snapshot"] == head


@pytest.mark.parametrize(
    ("at", "status", "code"),
    [
        ({"snapshot": 7}, 404, "snapshot_not_found"),
        ({"timestamp": "2024-03-01 07:59:59"}, 404, "snapshot_not_found"),
        ({"snapshot": 0}, 404, "table_not_found"),
        ({"timestamp": "01/03/2024"}, 400, "invalid_request"),
        ({"timestamp": "2024-02-30"}, 400, "invalid_request"),
        ({"snapshot": 2, "timestamp": "2024-03-02"}, 400, "invalid_request"),
    ],
)
def test_a_moment_that_is_absent_or_unclear_is_refused(history, at, status, code):
    history.tarn.plan({"table": "t"}, **at).error(status, code)


def test_expiry_is_noticed_although_it_makes_no_snapshot(lake):
    write_history(lake)
    assert lake.read("t", snapshot=3) == singles([2, 3])
    lake.duck("CALL ducklake_expire_snapshots($lake, versions => [0, 1, 3])")

    assert "3" in lake.tarn.plan({"table": "t"}, snapshot=3).error(410, "snapshot_expired")["message"]
    lake.tarn.plan({"table": "t"}, timestamp="2024-03-01 09:10:00").error(410, "snapshot_expired")
    lake.tarn.get("snapshots/3").error(410, "snapshot_expired")
    lake.tarn.get("tables", snapshot=3).error(410, "snapshot_expired")
    assert [snapshot["id"] for snapshot in lake.tarn.get("snapshots").ok()["snapshots"]] == [6, 5, 4, 2]
    assert lake.read("t", snapshot=2) == singles([2])


def test_a_time_whose_snapshot_has_expired_never_means_an_older_one_that_was_kept(lake):
    commit = lake.tarn.commit
    tagged = commit(create("t"), insert("t", [1]), {"op": "create_tag", "tag": "kept"}).ok()["snapshot"]
    commit(insert("t", [2])).ok()
    [(noted,)] = lake.sql("SELECT clock_timestamp()::text")
    newest = commit(insert("t", [3])).ok()["snapshot"]
    assert lake.read("t", timestamp=noted) == singles([1, 2])
    lake.job("expire", older_than="0 seconds")

    lake.tarn.plan({"table": "t"}, timestamp=noted).error(410, "snapshot_expired")
    lake.tarn.get("tables/t", timestamp=noted).error(410, "snapshot_expired")
    lake.tarn.post("changes", {"table": "t", "through_timestamp": noted}).error(410, "snapshot_expired")
    commit({"op": "restore_table", "table": "t", "to_timestamp": noted}).error(410, "snapshot_expired")
    assert lake.read("t", timestamp=tagged["time"]) == singles([1])
    assert lake.read("t", timestamp=newest["time"]) == lake.read("t", timestamp="2999-01-01") == singles([1, 2, 3])
