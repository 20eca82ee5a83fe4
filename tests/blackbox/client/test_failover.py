"""The Python client names a snapshot by its id and its time, so it notices when a failover has lost one."""

import pickle
from types import SimpleNamespace

import pytest
from tarn import Client, Snapshot, errors

from tests.blackbox.failover import ReplicatedLake
from tests.blackbox.support import eventually, singles


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """One append is lost, and DuckDB's takes its snapshot id and its file id."""
    with ReplicatedLake(tmp_path_factory.mktemp("lake")) as lake, Client(lake.tarn.url) as client:
        client.create_table("t", {"x": "int64"})
        client.create_table("other", {"x": "int64"})
        lake.fall_behind()
        lost = client.append("t", {"x": range(100)}).snapshot
        scan, following = client.scan("t"), client.follow("t", "mirror", idle_seconds=0)
        changes = next(following)
        deleting, reading = client.transaction(), client.transaction()
        deleting.delete("t", "x < 5")
        lake.promote()
        lake.duck("INSERT INTO t FROM range(1000, 1100)")
        assert lake.head() == lost
        lake.switch()
        eventually(lambda: lake.tarn.get("tables").status == 200)
        yield SimpleNamespace(**locals())


def acknowledge_in_a_commit(story):
    with story.client.transaction() as tx:
        tx.acknowledge(story.changes)


USES = {
    "a commit": lambda story: story.deleting.commit(),
    "a transaction's read": lambda story: story.reading.scan("t"),
    "a pinned scan": lambda story: story.client.scan("t", snapshot=story.scan.snapshot),
    "a pinned definition": lambda story: story.client.table("t", snapshot=pickle.loads(pickle.dumps(story.lost))),
    "a base": lambda story: story.client.delete("t", "x > 0", base_snapshot=story.lost),
    "a follower": lambda story: next(story.following),
    "an acknowledgement": lambda story: story.changes.acknowledge(),
    "an acknowledgement in a commit": acknowledge_in_a_commit,
    "a range's start": lambda story: story.client.changes("t", story.changes.through_snapshot),
    "a range's end": lambda story: story.client.changes("t", through_snapshot=story.lost),
    "a tag": lambda story: story.client.create_tag("lost", story.lost),
    "a restore": lambda story: story.client.restore_table("t", story.lost),
}


@pytest.mark.parametrize("use", USES)
def test_a_lost_snapshot_is_a_conflict(story, use):
    with pytest.raises(errors.ConflictError, match="failover"):
        USES[use](story)
    assert story.lake.duck.rows("t") == singles(range(1000, 1100))


def test_the_snapshot_that_took_the_id_can_be_used(story):
    taker = Snapshot.from_json(story.client.snapshot(story.lost))
    assert story.client.scan("t", snapshot=taker).to_arrow()["x"].to_pylist() == list(range(1000, 1100))
    assert story.client.append("other", {"x": [1]}, base_snapshot=taker).rows == 1
    assert len(story.client.changes("t", taker).to_arrow()) == 0
