"""PostgreSQL keeps its connections open and says nothing."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from tests.blackbox.deleting import commit, truncate
from tests.blackbox.support import append, create, eventually, imaginary, insert, rival_commit, singles, together
from tests.faults.bucket import Bucket
from tests.faults.ledger import Ledger
from tests.harness import Postgres
from tests.harness.postgres import paused
from tests.harness.proxy import RoundTripCutter


def with_settings(database, settings):
    return SimpleNamespace(url=f"{database.url}?{settings}")


def test_a_frozen_server_gets_every_queued_request_a_503_and_service_returns(new_lake, report):
    """There are too many for each to wait out a time-out of its own within the client's patience."""
    with Postgres() as postgres, new_lake(postgres) as lake:
        database = with_settings(lake.database, "connect_timeout=2")
        server = lake.serve("--workers", "2", database=database)
        ledger = Ledger(lake, [server, lake.replica(database=database)])
        calls = [
            lambda: server.get("tables"),
            lambda: server.get("/readyz"),
            lambda: server.plan({"table": "a"}),
            lambda: server.post("changes", {"table": "a"}),
            lambda: server.commit(create("never")),
        ]
        with ledger.writing():
            ledger.await_service()
            with postgres.frozen():
                replies = together(lambda call: call(), calls * 40)
                assert server.get("/healthz").ok() == {"status": "ok"}
            ledger.await_service()
        for reply in replies:
            reply.error(503, "unavailable")
        ledger.audit()
        report(ledger.counts())


def test_a_stuck_backend_is_given_up_on(lake):
    server = lake.serve(database=with_settings(lake.database, "tcp_user_timeout=300"))
    server.commit(create("t"), insert("t", [1])).ok()
    assert lake.read("t") == [(1,)]
    query = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'tarn'"
    with paused([pid for (pid,) in lake.sql(query)]):
        assert "stopped answering" in server.get("tables").error(503, "unavailable")["message"]
        eventually(lambda: server.plan({"table": "t"}).status == 200)
    eventually(lambda: server.commit(insert("t", [2]), key="k").status == 200)
    assert lake.read("t") == singles([1, 2])


def test_a_commit_larger_than_the_socket_takes_is_sent_whole(lake):
    large = "x" * 20_000_000
    lake.tarn.commit(create("t", {"x": "varchar"}), insert("t", [large])).ok()
    assert lake.read("t") == [(large,)]


def test_a_session_that_postgres_ends_for_idling_is_a_503(new_lake):
    """A restore is idle in its transaction while it copies files."""
    with Bucket() as bucket, new_lake() as lake:
        lake.data_path = "s3://bucket/"
        limit = "options=-cidle_in_transaction_session_timeout%3D300"
        server = lake.replica(*bucket.flags, database=with_settings(lake.database, limit))
        target = commit(lake, create("t"), append("t", imaginary("a")))
        head = commit(lake, truncate("t"))
        bucket.objects["main/t/a.parquet"] = b"PAR1"
        bucket.pause_seconds = 0.5
        server.commit({"op": "restore_table", "table": "t", "to_snapshot": target}).error(503, "unavailable")
        assert lake.head() == head


def test_a_statement_that_is_only_slow_is_waited_for(lake):
    with RoundTripCutter(lake.database) as proxy, ThreadPoolExecutor(1) as pool:
        server = lake.serve(database=proxy.database)
        server.commit(create("t")).ok()
        waiters = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'"
        with rival_commit(lake):
            pending = pool.submit(server.commit, insert("t", [1]))
            eventually(lambda: lake.sql(waiters))
            waiting, connections = lake.sql(waiters), proxy.connections
            eventually(lambda: proxy.connections >= connections + 2)
            assert (lake.sql(waiters), pending.done()) == (waiting, False)
        pending.result().ok()
        assert lake.duck.rows("t") == [(1,)]


def test_postgres_is_told_to_notice_a_replica_that_has_vanished(lake):
    """Otherwise its lock would keep all other writers out for two hours."""
    lake.tarn.commit(create("t")).ok()
    lake.sql("""ALTER TABLE ducklake_snapshot_changes ADD seconds int DEFAULT
                current_setting('tcp_keepalives_idle')::int
                + current_setting('tcp_keepalives_interval')::int * current_setting('tcp_keepalives_count')::int""")
    lake.tarn.commit(insert("t", [1])).ok()
    assert lake.sql("SELECT seconds FROM ducklake_snapshot_changes WHERE snapshot_id = 2") == [(30,)]
