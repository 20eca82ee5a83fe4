"""A commit with a key lands once, whatever happens to its reply."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tests.blackbox.support import await_blocked_writer, concurrent_commit, create, import_files, insert, together
from tests.harness import CommitCutter


def test_a_resend_gets_the_first_reply_on_any_replica_and_after_a_crash(lake):
    operations = [create("t"), insert("t", [1])]
    key = "load/24 it's 100%"
    other = lake.replica()
    first = lake.tarn.commit(*operations, key=key)
    assert first.headers["Idempotent-Replay"] is None
    lake.tarn.commit(insert("t", [2])).ok()
    lake.tarn.kill()

    for server in (other, lake.serve()):
        with lake.unchanged():
            again = server.commit(*operations, key=key)
            assert (again.ok(), again.headers["Idempotent-Replay"]) == (first.ok(), "true")
            assert server.get("commits/load%2F24%20it's%20100%25").ok() == first.ok()
            server.commit(insert("t", [3]), key=key).error(409, "idempotency_key_reused")
    assert lake.duck.rows("t") == [(1,), (2,)]


def test_a_resend_needs_neither_the_imported_file_nor_the_snapshot(lake):
    operation = import_files("t", lake.copy("a.parquet", "SELECT 1 AS x"), create=True)
    first = lake.tarn.commit(operation, key="k").ok()
    lake.duck("DROP TABLE t; CALL ducklake_expire_snapshots($lake, versions => [1])")
    (lake.inbox / "a.parquet").unlink()
    assert lake.tarn.commit(operation, key="k").ok() == first


def test_a_refused_commit_does_not_use_up_its_key(shared_lake, table):
    server = shared_lake.tarn
    server.commit(insert(table, [1]), key=table).error(404, "table_not_found")
    server.get(f"commits/{table}").error(404, "commit_not_found")
    server.commit(create(table)).ok()
    server.commit(insert(table, [1]), key=table).ok()
    assert shared_lake.duck.rows(table) == [(1,)]


def test_resends_that_race_on_two_replicas_land_once(lake):
    servers = [lake.tarn, lake.replica()]
    lake.tarn.commit(create("t")).ok()

    def send_all(server):
        return [server.commit(insert("t", [x]), key=f"k{x}").ok() for x in range(10)]

    replies = together(send_all, servers * 4)
    assert replies == [replies[0]] * 8
    assert lake.duck.rows("t") == [(x,) for x in range(10)]


@pytest.mark.parametrize("deliver", [False, True], ids=["before COMMIT", "after COMMIT"])
@pytest.mark.parametrize("key", ["k", None])
def test_a_connection_lost_at_commit_gives_a_truthful_answer_and_no_second_copy(lake, deliver, key):
    with CommitCutter(lake.database) as proxy, lake.serve(database=proxy.database) as server:
        server.commit(create("t")).ok()
        proxy.cut_commit("the doomed one", deliver=deliver)
        reply = server.commit(insert("t", [1]), key=key, message="the doomed one")
        assert proxy.cuts == 1
        outcome = "committed" if reply.status == 200 else reply.json()["error"]["code"]
        allowed = {"committed": [[(1,)]], "unavailable": [[]], "commit_unknown": [[], [(1,)]]}
        assert lake.duck.rows("t") in allowed[outcome]
        if key:
            assert (
                lake.replica().commit(insert("t", [1]), key=key, message="the doomed one").ok()["snapshot"]["id"] == 2
            )
            assert lake.duck.rows("t") == [(1,)]
        server.commit(insert("t", [2])).ok()
        assert lake.read("t") == lake.duck.rows("t")


def test_a_commit_outlives_a_client_that_left(lake):
    lake.tarn.commit(create("t")).ok()
    body = b'{"operations": [{"op": "insert_rows", "table": "t", "rows": [[1]]}]}'
    with concurrent_commit(lake), closing(HTTPConnection(lake.tarn.host, lake.tarn.port)) as client:
        client.request("POST", "/v1/lakes/default/commit", body, {"Idempotency-Key": "k"})
        await_blocked_writer(lake)
    assert lake.tarn.post("commit", body, {"Idempotency-Key": "k"}).headers["Idempotent-Replay"] == "true"
    assert lake.duck.rows("t") == [(1,)]


def test_a_commit_in_progress_is_answered_before_the_server_stops(lake):
    lake.tarn.commit(create("t")).ok()
    with ThreadPoolExecutor(1) as pool:
        with concurrent_commit(lake):
            pending = pool.submit(lake.tarn.commit, insert("t", [1]))
            await_blocked_writer(lake)
            lake.tarn.process.terminate()
        assert pending.result().ok()["snapshot"]["id"] == 3
    assert lake.tarn.process.wait(60) == 0
    assert lake.duck.rows("t") == [(1,)]
