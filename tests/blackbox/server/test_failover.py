"""A failover to a standby that lags loses commits, and DuckDB then uses their ids again."""

from types import SimpleNamespace

import pytest

from tests.blackbox.failover import ReplicatedLake
from tests.blackbox.support import append, create, eventually, insert, singles


def named(snapshot, prefix=""):
    return {f"{prefix}snapshot": snapshot["id"], f"{prefix}snapshot_time": snapshot["time"]}


def snapshot_of(lake, number):
    return lake.tarn.get(f"snapshots/{number}").ok()


@pytest.fixture
def replicated(tmp_path):
    with ReplicatedLake(tmp_path) as lake:
        yield lake


@pytest.fixture(scope="module", params=["running", "restarted"])
def story(request, tmp_path_factory):
    """Four snapshots are lost. DuckDB makes five before Tarn, which may have been restarted, finds the new primary."""
    with ReplicatedLake(tmp_path_factory.mktemp("lake")) as lake:
        commit = lake.tarn.commit
        commit(create("t"), create("wide"), create("third"), insert("wide", [0])).ok()
        kept = commit(insert("t", [-1])).ok()["snapshot"]
        lake.fall_behind()
        lost = commit(append("t", lake.write("lost", range(10)))).ok()["snapshot"]
        [lost_file] = lake.scan("t")["files"]
        commit(create("orders"), insert("orders", [1])).ok()
        commit({"op": "add_column", "table": "wide", "column": "lost", "type": "int64"}).ok()
        last = commit(insert("wide", [1, 2]), insert("orders", [2]), insert("t", [-2]), key="k").ok()["snapshot"]
        list_token = lake.tarn.get("snapshots", limit=1).ok()["next_page_token"]
        feed_token = lake.tarn.post("changes", {"table": "t", "limit": 1}).ok()["next_page_token"]
        if request.param == "restarted":
            lake.tarn.stop()
        lake.promote()
        lake.duck("INSERT INTO t FROM range(1000, 1100)")
        lake.duck("CREATE TABLE salaries (x BIGINT)")
        lake.duck("ALTER TABLE wide ADD COLUMN other BIGINT")
        lake.duck("INSERT INTO salaries VALUES (100)")
        lake.duck("INSERT INTO t VALUES (2000)")
        assert lake.sql("SELECT data_file_id FROM ducklake_data_file") == [(lost_file["id"],)]
        assert lake.head() > last["id"]
        lake.switch()
        if request.param == "restarted":
            lake.serve()
        yield SimpleNamespace(**locals())


T_ROWS = singles([-1, *range(1000, 1100), 2000])


def test_rows_go_to_no_table_or_column_that_has_taken_a_lost_id(story):
    lake = story.lake
    lake.tarn.commit(insert("orders", [3])).error(404, "table_not_found")
    assert lake.tarn.commit(insert("wide", {"x": 5, "lost": 6})).status in (400, 404)
    assert lake.duck.rows("salaries") == lake.read("salaries") == [(100,)]
    assert lake.duck.rows("wide") == lake.read("wide") == [(0, None)]


@pytest.mark.parametrize("has_time", [False, True])
def test_a_commit_on_a_lost_base_is_a_conflict(story, has_time):
    lake = story.lake
    base = named(story.lost, "base_") if has_time else {"base_snapshot": story.lost["id"]}
    delete = {"op": "delete_rows", "table": "t", "files": [{"file_id": story.lost_file["id"], "positions": [0, 1]}]}
    for operation in (delete, insert("t", [7]), insert("t", [7])):
        lake.tarn.commit(insert("third", [0])).ok()
        assert lake.tarn.commit(operation, **base).error(409, "conflict")["pointer"] == "/base_snapshot"
    assert lake.duck.rows("t") == lake.read("t") == T_ROWS


def test_a_base_that_survived_or_is_named_by_its_time_still_works(story):
    lake = story.lake
    reads = [{"table": "t", "filter": "x = -5"}]
    lake.tarn.commit(insert("third", [1]), base_snapshot=story.kept["id"], reads=reads).ok()
    lake.tarn.commit(insert("third", [2]), **named(snapshot_of(lake, story.lost["id"]), "base_"), reads=reads).ok()
    reads = [{"table": "t", "filter": "x = 2000"}]
    lake.tarn.commit(insert("third", [3]), base_snapshot=story.kept["id"], reads=reads).error(409, "conflict")


@pytest.mark.parametrize("has_time", [False, True])
def test_a_feed_position_that_was_lost_is_a_conflict(story, has_time):
    server = story.lake.tarn

    def position(prefix):
        return named(story.last, prefix) if has_time else {f"{prefix}snapshot": story.last["id"]}

    assert (
        server.post("changes", {"table": "t", **position("after_")}).error(409, "conflict")["pointer"]
        == "/after_snapshot"
    )
    server.post("consumers/c", {"table": "t", **position("")}).error(409, "conflict")
    server.commit({"op": "restore_table", "table": "t", **position("to_")}).error(409, "conflict")


def test_a_reader_that_sends_only_ids_goes_on_from_a_snapshot_that_survived(story):
    lake, after, inserting = story.lake, story.kept["id"], []
    while (page := lake.tarn.post("changes", {"table": "t", "after_snapshot": after, "limit": 1}).ok())["snapshots"]:
        inserting += [snapshot["id"] for snapshot in page["snapshots"]]
        after = page["through_snapshot"]
        assert page["through_snapshot_time"] == snapshot_of(lake, after)["time"]
    assert inserting == [story.lost["id"], story.last["id"] + 1]
    assert sorted(row[-1] for row in lake.changes("t", story.kept["id"])) == [*range(1000, 1100), 2000]


def test_reads_that_are_pinned_to_a_lost_snapshot_are_conflicts(story):
    server = story.lake.tarn
    server.plan({"table": "t"}, **named(story.lost)).error(409, "conflict")
    server.get("tables", **named(story.lost)).error(409, "conflict")
    server.get("snapshots", limit=1, page_token=story.list_token).error(409, "conflict")
    server.post("changes", {"page_token": story.feed_token}).error(409, "conflict")
    server.commit({"op": "create_tag", "tag": "v", **named(story.lost)}).error(409, "conflict")
    assert server.plan({"table": "t"}, **named(story.kept)).ok()["snapshot"] == story.kept


def test_the_key_of_a_lost_commit_is_free(story):
    story.lake.tarn.get("commits/k").error(404, "commit_not_found")


def test_tarn_uses_no_lost_id_again_and_duckdb_goes_on(replicated):
    lake = replicated
    lake.tarn.commit(create("t"), insert("t", [1])).ok()
    other = lake.replica()
    lake.fall_behind()
    lost = other.commit(create("gone"), append("t", lake.write("lost", [2]))).ok()
    [lost_file] = lake.scan("t")["files"]
    lake.promote()
    lake.duck("BEGIN; INSERT INTO t VALUES (3)")
    lake.switch()
    made = lake.tarn.commit(create("new"), append("t", lake.write("new", [4]))).ok()
    lake.duck("COMMIT")
    assert made["snapshot"]["id"] > lost["snapshot"]["id"]
    assert made["results"][0]["table_id"] > lost["results"][0]["table_id"]
    assert [file["id"] > lost_file["id"] for file in other.plan({"table": "t"}).ok()["scans"][0]["files"]] == [True]
    assert lake.head() == made["snapshot"]["id"] + 1
    assert lake.sql("SELECT count(*) FROM ducklake_snapshot_changes WHERE author = 'Tarn'") == [(2,)]
    assert lake.duck.rows("t") == lake.read("t") == singles([1, 3, 4])
    assert lake.duck("SELECT max(snapshot_id) FROM ducklake_snapshots($lake)") == [(lake.head(),)]
    lake.job("flush", "t")
    lake.job("compact", "t")
    lake.job("expire", older_than="0 seconds")
    assert lake.attach().rows("t") == lake.read("t") == singles([1, 3, 4])


@pytest.mark.parametrize("flags", [(), ("--read-only",)], ids=["writing", "read-only"])
def test_a_server_that_is_pointed_at_a_standby_is_not_ready_and_finds_the_primary_again(replicated, flags):
    lake = replicated
    writer = lake.replica(database=lake.database)
    writer.commit(create("t")).ok()
    server = lake.serve(*flags)
    lake.fall_behind()
    writer.commit(insert("t", [1])).ok()
    lake.alias.point_at(lake.standby.port)
    assert "standby" in server.get("/readyz").error(503, "unavailable")["message"]
    server.plan({"table": "t"}).error(503, "unavailable")
    lake.alias.point_at(lake.primary.port, cut=False)
    server.get("/readyz").ok()
    assert lake.read("t") == [(1,)]
    assert flags or server.commit(insert("t", [2])).ok()["snapshot"]["id"] == 3


def test_a_former_primary_that_still_runs_is_left_and_not_used_again(replicated):
    lake = replicated
    lake.tarn.commit(create("t")).ok()
    lake.fall_behind()
    lake.standby.promote()
    lake.alias.point_at(lake.standby.port, cut=False)
    lake.sql("SELECT pg_terminate_backend(min(pid)) FROM pg_stat_activity WHERE application_name = 'tarn'")
    lake.tarn.get("/readyz")
    eventually(
        lambda: (
            lake.tarn.commit(insert("t", [1])).status == 200
            and lake.read("t")
            and lake.tarn.get("snapshots", limit=1).ok()["snapshots"][0]["id"] > 1000
        )
    )
    before = lake.head()
    lake.tarn.commit(insert("t", [2])).ok()
    lake.alias.point_at(lake.primary.port)
    assert "former primary" in lake.tarn.commit(insert("t", [3])).error(503, "unavailable")["message"]
    assert lake.head() == before
