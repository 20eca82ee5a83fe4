"""Tarn behind PgBouncer."""

from tests.blackbox.support import insert, ordered, singles, together
from tests.harness import run_tarn
from tests.package.history import ROWS, fill
from tests.package.pgbouncer import pgbouncer


def test_two_replicas_and_duckdb_share_a_lake_through_session_pooling(lake, folder):
    with (
        pgbouncer(lake.database, folder, "session") as pooled,
        lake.serve(database=pooled) as first,
        lake.replica(database=pooled) as second,
    ):
        fill(first, lake.duck)

        def write(writer):
            here, there = (first, second) if writer % 2 else (second, first)
            for value in range(2000 + writer * 10, 2010 + writer * 10):
                reply = here.commit(insert("events", [value]), key=str(value)).ok()
                assert there.plan({"table": "events"}).ok()["snapshot"]["id"] >= reply["snapshot"]["id"]
                assert there.commit(insert("events", [value]), key=str(value)).ok()["snapshot"] == reply["snapshot"]

        together(write, range(8))
        expected = ordered(ROWS + singles(range(2000, 2080)))
        assert lake.read("events") == lake.duck.rows("events") == expected

        # The next Tarn gets the server connections that these two have used.
        first.stop()
        second.stop()
        with lake.serve(database=pooled):
            assert lake.read("events") == expected


def test_transaction_pooling_is_refused_at_start(lake, folder):
    with pgbouncer(lake.database, folder, "transaction") as pooled:
        result = run_tarn("serve", "--database", pooled.url, "--data-path", lake.data_path, "--listen", "127.0.0.1:0")
    assert result.returncode == 1
    assert "shares its sessions between clients" in result.stderr
