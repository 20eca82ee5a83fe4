"""A failure that is no lost race ends its one commit at once, with its cause."""

import re

import pytest

from tests.blackbox.pending import pending_commit
from tests.blackbox.support import await_blocked_writer, concurrent_commit, create, insert


def retries(server):
    return int(re.search(r"^tarn_commit_retries_total\S* (\d+)", server.get("/metrics").body.decode(), re.MULTILINE)[1])


@pytest.fixture
def server(lake):
    lake.tarn.commit(create("t"), create("u"), insert("t", [1]), insert("u", [1])).ok()
    return lake.tarn


def test_a_missing_inlined_table_fails_only_the_commits_to_its_table(lake, server):
    [(name,)] = lake.sql(
        "SELECT table_name FROM ducklake_inlined_data_tables WHERE table_id = %s", [lake.table_id("t")]
    )
    lake.sql(f"DROP TABLE {name}")
    with concurrent_commit(lake):
        first = pending_commit(server, insert("u", [2]))
        await_blocked_writer(lake)
        broken, *others = [pending_commit(server, insert(table, [3])) for table in "tuu"]
    assert name in broken.reply().error(500, "internal")["message"]
    assert [pending.reply().status for pending in (first, *others)] == [200] * 3
    assert lake.read("u") == [(1,), (2,), (3,), (3,)]
    assert retries(server) < 5


@pytest.mark.parametrize("operation", [insert("t", [2]), create("v")], ids=["in a group", "alone"])
def test_a_stray_row_in_the_log_is_named(lake, server, operation):
    lake.sql("INSERT INTO ducklake_snapshot_changes (snapshot_id) VALUES (2)")
    with lake.unchanged():
        assert "ducklake_snapshot_changes" in server.commit(operation).error(500, "internal")["message"]
    assert retries(server) < 5
    lake.sql("DELETE FROM ducklake_snapshot_changes WHERE snapshot_id = 2")
    server.commit(operation).ok()
