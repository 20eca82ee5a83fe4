"""PostgreSQL keeps its connections open and says nothing, and other ways in which waiting for it can go wrong."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.blackbox.deleting import commit, truncate
from tests.blackbox.plan.test_large_tables import Table
from tests.blackbox.support import append, concurrent_commit, create, eventually, imaginary, insert, singles, together
from tests.faults.bucket import Bucket
from tests.faults.ledger import Ledger
from tests.harness import Postgres
from tests.harness.postgres import paused
from tests.harness.proxy import RoundTripCutter


def with_settings(database, settings):
    return SimpleNamespace(url=f"{database.url}?{settings}")


@pytest.fixture(scope="module")
def encrypting():
    """A cluster that also speaks TLS. It wants to own its key."""
    with tempfile.TemporaryDirectory() as folder:
        pem = Path(folder, "server.pem")
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        subprocess.run([*command.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
        pem.chmod(0o600)
        for path in (folder, pem) if os.geteuid() == 0 else ():
            shutil.chown(path, "postgres")
        with Postgres(settings={"ssl": "on", "ssl_cert_file": str(pem), "ssl_key_file": str(pem)}) as cluster:
            yield cluster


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


@pytest.mark.parametrize("sslmode", ["disable", "require"])
def test_messages_larger_than_the_socket_takes_pass_both_ways(encrypting, new_lake, sslmode):
    large = "x" * 10_000_000
    with new_lake(encrypting) as lake:
        server = lake.serve(database=with_settings(lake.database, f"sslmode={sslmode}"))
        server.commit(create("t", {"x": "varchar"}), insert("t", [large])).ok()
        assert lake.read("t") == [(large,)]
        files = Table(lake, "files")
        files.add(range(9000))
        files.check(server, "x < 10240")


def test_a_restore_has_no_transaction_open_while_it_copies_files(new_lake):
    with Bucket() as bucket, new_lake() as lake:
        lake.data_path = "s3://bucket/"
        limit = "options=-cidle_in_transaction_session_timeout%3D300"
        server = lake.replica(*bucket.flags, database=with_settings(lake.database, limit))
        target = commit(lake, create("t"), append("t", imaginary("a")))
        head = commit(lake, truncate("t"))
        bucket.objects["main/t/a.parquet"] = b"PAR1"
        bucket.pause_seconds = 0.5
        server.commit({"op": "restore_table", "table": "t", "to_snapshot": target}).ok()
        assert lake.head() == head + 1


def test_a_statement_that_is_only_slow_is_waited_for(lake):
    with RoundTripCutter(lake.database) as proxy, ThreadPoolExecutor(1) as pool:
        server = lake.serve(database=proxy.database)
        server.commit(create("t")).ok()
        waiters = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'"
        with concurrent_commit(lake):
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
