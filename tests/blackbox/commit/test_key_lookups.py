"""What `GET commits/{key}` says is final, a key belongs to its writers, and old keys go."""

import pytest

from tests.blackbox.pending import Pending, pending_commit
from tests.blackbox.support import (
    await_blocked_writer,
    concurrent_commit,
    create,
    eventually,
    insert,
    singles,
    together,
)
from tests.harness.proxy import Holder

KEY = "daily-2026-12-30"


@pytest.fixture
def teams(lake):
    lake.serve_guarded().commit(create("a"), create("b")).ok()
    return lake.caller("write table a", name="first"), lake.caller("write table b", "read")


def test_a_lookup_waits_for_a_commit_that_is_queued(lake):
    server = lake.tarn
    server.commit(create("t")).ok()
    with concurrent_commit(lake):
        first = pending_commit(server, insert("t", [1]))
        await_blocked_writer(lake)
        queued = pending_commit(server, insert("t", [2]), key=KEY)
        lookup = Pending(server, "GET", f"commits/{KEY}")
    first.reply().ok()
    assert lookup.reply().ok() == queued.reply().ok()


@pytest.mark.parametrize(
    ("grant", "lands"), [("write table a", False), ("admin", False), ("write table b", True), ("read", True)]
)
def test_a_commit_on_another_replica_never_lands_after_its_writer_was_told_that_it_has_not(lake, teams, grant, lands):
    asker = lake.caller(grant)
    secret = lake.token("write table a")
    with Holder(lake.database) as proxy, lake.replica("--auth", database=proxy.database) as server:
        other = server.using(secret)
        with proxy.holding(b"pg_advisory_xact_lock") as held:
            first = pending_commit(server, insert("a", [1]), token=secret)
            assert held.wait(60)
            queued = pending_commit(server, insert("a", [2]), key=KEY, token=secret)
            asker.get(f"commits/{KEY}").error(404, "commit_not_found")
        first.reply().ok()
        if lands:
            queued.reply().ok()
        else:
            assert "look-up" in queued.reply().error(409, "conflict")["message"]
            assert lake.duck.rows("a") == [(1,)]
            asker.get(f"commits/{KEY}").error(404, "commit_not_found")
        other.commit(insert("a", [2]), key=KEY).ok()
    assert lake.duck.rows("a") == [(1,), (2,)]


def test_a_key_that_was_just_looked_up_can_be_used(lake):
    servers = [lake.tarn, lake.replica()]
    lake.tarn.commit(create("t")).ok()

    def look_and_commit(number):
        servers[number % 2].get(f"commits/k{number}").error(404, "commit_not_found")
        servers[number // 2 % 2].commit(insert("t", [number]), key=f"k{number}").ok()

    together(lambda first: [look_and_commit(number) for number in range(first, 40, 4)], range(4))
    assert lake.duck.rows("t") == singles(range(40))


def test_a_read_only_server_never_says_that_a_commit_has_not_landed(lake):
    landed = lake.tarn.commit(create("t"), key="k").ok()
    reader = lake.replica("--read-only")
    assert reader.get("commits/k").ok() == landed
    assert "read-only" in reader.get("commits/other").error(403, "forbidden")["message"]


def test_two_teams_use_one_key(lake, teams):
    first, second = teams
    landed = first.commit(insert("a", [1]), key=KEY).ok()
    second.get(f"commits/{KEY}").error(404, "commit_not_found")
    other = second.commit(insert("b", [2]), key=KEY).ok()
    with lake.unchanged():
        assert [team.get(f"commits/{KEY}").ok() for team in teams] == [landed, other]
        assert second.commit(insert("b", [2]), key=KEY).ok() == other
        second.commit(insert("b", [3]), key=KEY).error(409, "idempotency_key_reused")
    assert (lake.duck.rows("a"), lake.duck.rows("b")) == ([(1,)], [(2,)])


@pytest.mark.parametrize("grant", ["write table a", "write schema main"])
def test_a_writer_settles_its_commit_with_a_new_token(lake, teams, grant):
    landed = teams[0].commit(insert("a", [1]), key=KEY).ok()
    lake.tarn.request("DELETE", "tokens/first").ok()
    renewed = lake.caller(grant)
    with lake.unchanged():
        assert renewed.get(f"commits/{KEY}").ok() == landed
        assert renewed.commit(insert("a", [1]), key=KEY).ok() == landed
        renewed.commit(insert("a", [2]), key=KEY).error(409, "idempotency_key_reused")


def test_old_keys_go_by_themselves_but_for_the_last_of_each_stream(lake):
    lake.tarn.commit(create("t")).ok()
    gone = ["load-1", "load-2", "spark-stream-q-9", "stream-r-1", "stream-r-1x-1"]
    kept = ["spark-stream-q-10", "stream-r-1x-2"]
    young = ["young", "stream-r-2"]
    for key in [*gone, *kept, *young]:
        lake.tarn.commit(insert("t", [1]), key=key).ok()
    lake.sql("UPDATE tarn_commit SET committed_at = committed_at - interval '6 days'")
    lake.sql("UPDATE tarn_commit SET committed_at = committed_at - interval '1 year' WHERE key <> ALL (%s)", [young])
    lake.sql("""INSERT INTO tarn_commit (key, request_hash, snapshot_id, reply, committed_at)
                SELECT 'spark-stream-q-0' || n, '', 1, '', now() - interval '2 years' + n * interval '1 second'
                FROM generate_series(1, 12000) n""")
    lake.replica()
    eventually(lambda: sorted(key for (key,) in lake.sql("SELECT key FROM tarn_commit")) == sorted(kept + young))
    assert lake.tarn.commit(insert("t", [1]), key=kept[0]).headers["Idempotent-Replay"] == "true"


def test_lookups_that_wait_hold_up_neither_reads_nor_administration(lake, teams):
    headers = {"Authorization": f"Bearer {lake.token('write table a', name='greedy')}"}
    with lake.database.connect(autocommit=False) as holder:
        holder.execute("SELECT pg_advisory_xact_lock(1415672430, 'ducklake_snapshot'::regclass::oid::int)")
        lookups = [Pending(lake.tarn, "GET", f"commits/{number}", headers=headers) for number in range(16)]
        lake.tarn.get("/readyz").ok()
        teams[1].get("tables").ok()
        teams[1].plan({"table": "b"}).ok()
        lake.tarn.request("DELETE", "tokens/greedy").ok()
    for lookup in lookups:
        lookup.reply().error(404, "commit_not_found")


def test_one_callers_slow_requests_leave_workers_for_the_others(lake, teams):
    headers = {"Authorization": f"Bearer {lake.token('write table a')}"}
    with lake.database.connect(autocommit=False) as holder:
        holder.execute("LOCK TABLE tarn_consumer")
        slow = [Pending(lake.tarn, "GET", "consumers?table=a", headers=headers) for _ in range(16)]
        teams[1].get("tables").ok()
    for request in slow:
        request.reply().ok()
