"""Named consumers and long polls."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from tarn import Client, errors

from tests.blackbox.manual.test_openapi import LAKE, described
from tests.blackbox.support import create, eventually, insert, together


@pytest.fixture
def tarn(lake):
    """Snapshots 2, 3 and 4 each insert their own number into t."""
    for operation in create("t"), insert("t", [2]), insert("t", [3]), insert("t", [4]):
        lake.tarn.commit(operation).ok()
    return lake.tarn


def move(tarn, snapshot, name="reader", **members):
    return tarn.post(f"consumers/{name}", {"table": "t", "snapshot": snapshot, **members})


def positions(tarn, **query):
    return [(found["name"], found["snapshot"]) for found in tarn.get("consumers", **query).ok()["consumers"]]


def values(changes):
    return changes.to_arrow()["x"].to_pylist()


def poll(tarn, after):
    return tarn.post("changes", {"table": "t", "after_snapshot": after, "wait_seconds": 50})


def await_watcher(lake):
    """Only the watcher reads the log again and again while nothing else happens."""
    query = """SELECT max(query_start) FROM pg_stat_activity
               WHERE datname = current_database() AND query LIKE 'SELECT snapshot_id, changes_made%'"""
    starts = set()
    eventually(lambda: starts.update(lake.sql(query)) or len(starts) > 4)


def test_a_consumer_moves_only_when_it_acknowledges(lake, tarn):
    client = Client(tarn.url)
    first = client.changes("t", through_snapshot=3, consumer="it's/me")
    assert values(client.changes("t", consumer="it's/me")) == [2, 3, 4]

    first.acknowledge()

    assert values(Client(lake.replica().url).changes("t", consumer="IT'S/ME")) == [4]
    assert values(client.changes("t", 2, consumer="it's/me")) == [3, 4]
    assert (positions(tarn), lake.head()) == ([("it's/me", 3)], 4)


def test_a_consumer_moves_back_only_when_asked_and_never_past_the_head(tarn):
    move(tarn, 3).ok()
    move(tarn, 3).ok()
    assert "rewind" in move(tarn, 2).error(409, "conflict")["hint"]
    move(tarn, 2, expected_snapshot=3).error(409, "conflict")
    move(tarn, 5).error(404, "snapshot_not_found")
    assert positions(tarn) == [("reader", 3)]

    assert move(tarn, 2, rewind=True).ok()["snapshot"] == 2


def test_one_of_many_who_expect_a_position_moves_the_consumer(tarn):
    move(tarn, 4, expected_snapshot=2).error(409, "conflict")
    move(tarn, 2).ok()

    statuses = together(lambda _: move(tarn, 4, expected_snapshot=2).status, range(8))

    assert sorted(statuses) == [200] + [409] * 7


def test_consumers_belong_to_a_table_and_outlive_its_name(lake, tarn):
    tarn.commit(create("u")).ok()
    for name, table in ("a", "t"), ("b", "t"), ("a", "u"):
        move(tarn, 3, name, table=table).ok()
    lake.duck("ALTER TABLE t RENAME TO v; DROP TABLE u")
    first = tarn.get("consumers", table="v", limit=1).ok()

    assert positions(tarn, table="v", page_token=first["next_page_token"]) == [("b", 3)]
    assert values(Client(tarn.url).changes("v", consumer="a")) == [4]
    tarn.request("DELETE", f"consumers/a?table_id={lake.table_id('u')}").ok()
    tarn.request("DELETE", "consumers/B?table=v").ok()
    tarn.request("DELETE", "consumers/b?table=v").error(404, "not_found")
    tarn.request("DELETE", "consumers/a").error(400, "invalid_request")
    assert positions(tarn) == [("a", 3)]


def test_a_read_only_server_reads_for_a_consumer_but_does_not_change_it(lake, tarn):
    move(tarn, 3).ok()
    replica = lake.replica("--read-only")

    assert values(Client(replica.url).changes("t", consumer="reader")) == [4]
    move(replica, 4).error(403, "forbidden")
    replica.request("DELETE", "consumers/reader?table=t").error(403, "forbidden")


def test_a_lake_without_tarns_tables_has_a_feed_and_no_consumers(lake):
    lake.duck("CREATE TABLE t AS SELECT 1 AS x")
    tarn = lake.serve("--read-only")

    assert values(Client(tarn.url).changes("t", consumer="reader")) == [1]
    assert positions(tarn) == []


def test_long_polls_hold_no_worker_and_wake_only_for_a_change_of_their_table(lake, tarn):
    with ThreadPoolExecutor(40) as pool:
        polls = [pool.submit(poll, tarn, 4) for _ in range(40)]
        await_watcher(lake)
        tarn.commit(create("other"), insert("other", [1])).ok()
        assert tarn.get("tables").ok()["tables"]
        await_watcher(lake)
        assert not any(waiting.done() for waiting in polls)

        lake.duck("INSERT INTO t VALUES (6)")

        for waiting in polls:
            assert waiting.result(30).ok()["inlined"] == [{"row_id": 3, "begin_snapshot": 6, "values": ["6"]}]


def test_a_long_poll_that_runs_out_gives_an_empty_page(tarn):
    page = tarn.post("changes", {"table": "t", "after_snapshot": 4, "wait_seconds": 0.1}).ok()

    assert (page["snapshots"], page["through_snapshot"], page["next_page_token"]) == ([], 4, None)


def test_a_server_that_stops_answers_its_long_polls(lake, tarn):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(poll, tarn, 4)
        await_watcher(lake)

        tarn.process.terminate()

        assert waiting.result(30).ok()["snapshots"] == []


def test_follow_resumes_after_the_last_acknowledgement_and_ends_with_a_drop(lake, tarn):
    client = Client(tarn.url)
    following = client.follow("t", "reader")
    first = next(following)
    first.acknowledge()
    lake.duck("ALTER TABLE t RENAME TO u; INSERT INTO u VALUES (5)")

    assert (values(first), values(next(following))) == ([2, 3, 4], [5])
    assert [values(changes) for changes in client.follow("u", "reader", idle_seconds=0)] == [[5]]
    lake.duck("DROP TABLE u")
    with pytest.raises(errors.TableNotFoundError, match="dropped"):
        next(following)


def test_follow_moves_a_consumer_past_other_tables_commits_only_if_it_has_caught_up(tarn):
    client = Client(tarn.url)
    move(tarn, 4, "current").ok()
    move(tarn, 3, "behind").ok()
    behind = client.follow("t", "behind", idle_seconds=0)
    next(behind)
    tarn.commit(create("other")).ok()

    assert [*behind, *client.follow("t", "current", idle_seconds=0)] == []
    assert positions(tarn) == [("current", 5), ("behind", 3)]


def test_replies_are_as_openapi_describes_them(lake, tarn):
    lake.duck(
        "INSERT INTO t FROM range(100, 200); DELETE FROM t WHERE x > 150; CALL ducklake_flush_inlined_data($lake)"
    )
    lake.duck("DELETE FROM t WHERE x = 100; INSERT INTO t VALUES (7); DELETE FROM t WHERE x < 100")

    page = described("POST", f"{LAKE}/changes", tarn.post("changes", {"table": "t"}))

    for member in "delete_files", "deletes", "partial_max", "end_snapshot", "values":
        assert f'"{member}": ' in json.dumps([page["files"], page["inlined"]])
    described("POST", f"{LAKE}/consumers/{{name}}", move(tarn, 3))
    described("GET", f"{LAKE}/consumers", tarn.get("consumers"))
    described("DELETE", f"{LAKE}/consumers/{{name}}", tarn.request("DELETE", "consumers/reader?table=t"))
