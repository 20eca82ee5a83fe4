"""Tarn behind PgBouncer."""

from tests.blackbox.support import create, eventually, insert, ordered, singles, together
from tests.harness import Server, run_tarn
from tests.package.history import ROWS, fill
from tests.package.pgbouncer import pgbouncer, set_mode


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


def test_transaction_pooling_that_was_not_noticed_at_start_never_mixes_two_lakes(lake, folder):
    def serve(schema, database):
        flags = ("--metadata-schema", schema, "--data-path", folder / schema, "--maintenance", "off")
        return Server("--database", database.url, *flags)

    def write(server, values):
        acknowledged = []
        for value in values:
            reply, plan = server.commit(insert("t", [value])), server.plan({"table": "t"})
            if reply.status == 200:
                acknowledged.append(value)
            else:
                assert "shares its sessions" in reply.error(503, "unavailable")["message"]
            assert plan.status == 503 or all(int(x) * value >= 0 for (x,) in plan.ok()["scans"][0]["inlined"]["rows"])
        return acknowledged

    with (
        pgbouncer(lake.database, folder, "session") as pooled,
        serve("plus", pooled) as plus,
        serve("minus", pooled) as minus,
    ):
        for server in (plus, minus):
            server.commit(create("t"), insert("t", [0])).ok()
            server.commit(insert("t", [0])).ok()
        set_mode(pooled, "transaction")
        written = together(lambda work: write(*work), [(plus, range(1, 60)), (minus, range(-1, -60, -1))])
        set_mode(pooled, "session")
        for server, values in zip((plus, minus), written, strict=True):
            eventually(lambda server=server: server.plan({"table": "t"}).status == 200)
            assert sorted(int(x) for (x,) in server.plan({"table": "t"}).ok()["scans"][0]["inlined"]["rows"]) == sorted(
                [0, 0, *values]
            )
        assert sum(map(len, written)) < 118, "the pool never lent another session"
