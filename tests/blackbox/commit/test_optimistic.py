"""A commit that closely follows another assumes an unchanged lake. Each guard must catch what it is there for."""

from itertools import count

import pytest

from tests.blackbox.support import append, create, eventually, imaginary, insert, singles
from tests.harness import CommitCutter

RIVAL_ROW = """
    INSERT INTO ducklake_snapshot SELECT snapshot_id + 1, now(), schema_version, next_catalog_id, next_file_id + 1
    FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1;
    INSERT INTO ducklake_snapshot_changes SELECT max(snapshot_id), 'inlined_insert:1' FROM ducklake_snapshot;
    UPDATE ducklake_table_stats SET next_row_id = next_row_id + 1"""
REQUIRE_MESSAGE = "INSERT INTO ducklake_metadata (key, value) VALUES ('require_commit_message', 'true')"


def resend(lake, _, number):
    first = lake.tarn.commit(insert("t", [1]), key=f"key{number}").ok()
    assert lake.tarn.commit(insert("t", [1]), key=f"key{number}").ok() == first


def resend_that_would_now_be_refused(lake, _, number):
    lake.tarn.commit(insert("t", [1]), key=f"key{number}").ok()
    lake.tarn.commit(insert("t", ["text"]), key=f"key{number}").error(409, "idempotency_key_reused")


def add_a_file_twice(lake, _, number):
    lake.tarn.commit(append("t", imaginary(f"f{number}"))).ok()
    lake.tarn.commit(append("t", imaginary(f"f{number}"))).error(409, "duplicate_file")


def follow_a_rival(lake, catalog, _):
    before = lake.tarn.commit(insert("t", [1])).ok()
    catalog.execute(RIVAL_ROW)
    after = lake.tarn.commit(insert("t", [1]), base_snapshot=before["snapshot"]["id"] + 1).ok()
    assert after["results"][0]["first_row_id"] == before["results"][0]["first_row_id"] + 2


def meet_a_new_rule(lake, catalog, _):
    lake.tarn.commit(insert("t", [1])).ok()
    catalog.execute(REQUIRE_MESSAGE)
    assert "message" in lake.tarn.commit(insert("t", [1])).error(400, "invalid_request")["message"]
    catalog.execute("DELETE FROM ducklake_metadata WHERE key = 'require_commit_message'")


@pytest.mark.parametrize(
    "episode", [resend, resend_that_would_now_be_refused, add_a_file_twice, follow_a_rival, meet_a_new_rule]
)
def test_a_wrong_assumption_changes_no_outcome(postgres, lake, episode):
    lake.tarn.commit(create("t"), insert("t", [0])).ok()
    numbers, failed_guards = count(), postgres.log.count("division by zero")

    def a_guard_has_failed():
        for _ in range(5):
            episode(lake, catalog, next(numbers))
        return postgres.log.count("division by zero") > failed_guards

    with lake.database.connect() as catalog:
        eventually(a_guard_has_failed)
    times = [time for (time,) in lake.sql("SELECT snapshot_time FROM ducklake_snapshot ORDER BY snapshot_id")]
    assert times == sorted(set(times))
    assert times[-1] <= lake.sql("SELECT now()")[0][0]


def test_a_group_that_is_still_on_its_way_is_neither_refused_nor_written_again(lake):
    with CommitCutter(lake.database) as proxy, lake.serve(database=proxy.database) as server:
        server.commit(create("t"), insert("t", [0])).ok()
        proxy.delay_whole_transaction("the late one")
        replies = []

        def has_been_cut():
            for _ in range(10):
                if not proxy.cuts:
                    replies.append(server.commit(insert("t", [len(replies) + 1]), message="the late one"))
            return proxy.cuts

        eventually(has_been_cut)
        replies[-1].error(503, "commit_unknown")
        eventually(lambda: lake.head() == 1 + len(replies))
        assert lake.read("t") == singles(range(len(replies) + 1))
