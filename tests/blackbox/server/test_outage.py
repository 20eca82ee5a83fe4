"""PostgreSQL goes away and comes back."""

from tests.blackbox.support import create, eventually, insert
from tests.harness import Postgres, free_port, run_tarn


def test_nothing_is_served_from_memory_while_postgres_is_down_and_all_works_afterwards(new_lake):
    with Postgres() as postgres, new_lake(postgres) as lake:
        server = lake.tarn
        server.commit(create("t"), insert("t", [1])).ok()
        assert lake.read("t") == [(1,)]

        postgres.stop()
        try:
            replies = [server.plan({"table": "t"}), server.commit(insert("t", [2]), key="k")]
            replies += [server.get(path) for path in ("tables", "snapshots", "commits/k", "/readyz")]
            assert server.get("/healthz").ok() == {"status": "ok"}
        finally:
            postgres.start()
        for reply in replies:
            assert "PostgreSQL" in reply.error(503, "unavailable")["message"]
            assert int(reply.headers["Retry-After"]) > 0

        eventually(lambda: server.get("/readyz").status == 200)
        assert lake.read("t") == [(1,)]
        server.commit(insert("t", [2]), key="k").ok()
        assert lake.read("t") == [(1,), (2,)]


def test_connections_closed_while_idle_cost_no_request(lake):
    lake.tarn.commit(create("t"), insert("t", [1])).ok()
    assert lake.read("t") == [(1,)]
    lake.sql("""SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
                WHERE datname = current_database() AND pid <> pg_backend_pid()""")
    lake.tarn.commit(insert("t", [2])).ok()
    assert lake.read("t") == [(1,), (2,)]


def test_a_start_without_postgres_names_the_address_and_not_the_password():
    port = free_port()
    result = run_tarn("serve", "--listen", "127.0.0.1:0", "--database", f"postgresql://me:hunter2@127.0.0.1:{port}/x")
    assert result.returncode != 0
    assert str(port) in result.stderr
    assert "hunter2" not in result.stdout + result.stderr
