"""Earlier snapshots, by id, time and tag, of a table whose files were merged and deleted from since."""

from datetime import UTC, timedelta

import pytest

from tests.iceberg.engines.reads import Read, assert_same

STEPS = {
    "first_file": "INSERT INTO history SELECT i, 'first' FROM range(20) r(i)",
    "second_file": "INSERT INTO history SELECT i, 'second' FROM range(20, 60) r(i)",
    "merged": "CALL ducklake_merge_adjacent_files($lake, 'history')",
    "inlined": "INSERT INTO history VALUES (100, 'inlined'), (101, 'inlined')",
    "deleted": "DELETE FROM history WHERE id % 4 = 0",
    "deleted_again": "DELETE FROM history WHERE id % 4 = 1",
    "renamed": "ALTER TABLE history RENAME name TO label",
}
EARLIER = [step for step in STEPS if step not in ("merged", "renamed")]


@pytest.fixture(scope="session")
def snapshots(bucket_lake):
    """The snapshot of each step. Iceberg's times are in milliseconds, so the steps are a few apart."""
    lake, found = bucket_lake, {}
    lake.duck("CREATE TABLE history (id INT, name VARCHAR)")
    for step, statement in STEPS.items():
        lake.duck("SELECT sleep_ms(5)")
        lake.duck(statement)
        found[step] = lake.head()
    assert len(lake.scan("history", snapshot=found["first_file"])["files"]) == 1
    assert lake.planned("history", snapshot=found["first_file"]) == lake.planned("history")
    lake.tarn.commit({"op": "create_tag", "tag": "audited", "snapshot": found["deleted"]}).ok()
    return found


def history_at(snapshot):
    return f"FROM history AT (VERSION => {snapshot})"


@pytest.mark.parametrize("step", EARLIER)
def test_a_snapshot_has_the_lakes_id(bucket_lake, snapshots, client, step):
    assert_same(client.read(Read("history", snapshot=snapshots[step])), bucket_lake.duck, history_at(snapshots[step]))


@pytest.mark.parametrize("step", ["first_file", "deleted"])
def test_a_time_finds_the_snapshot_before_it(bucket_lake, snapshots, client, step):
    [(committed,)] = bucket_lake.sql(
        "SELECT snapshot_time FROM ducklake_snapshot WHERE snapshot_id = %s", [snapshots[step]]
    )
    moment = committed.astimezone(UTC) + timedelta(milliseconds=2)
    assert_same(client.read(Read("history", moment=moment)), bucket_lake.duck, history_at(snapshots[step]))


@pytest.mark.without("duckdb", "clickhouse", reason="they have no way to name a tag")
def test_a_tag_is_a_reference(bucket_lake, snapshots, client):
    assert_same(client.read(Read("history", tag="audited")), bucket_lake.duck, history_at(snapshots["deleted"]))


def test_a_client_that_stays_connected_sees_each_commit(bucket_lake, client, table):
    for statement in (
        f"CREATE TABLE {table} AS SELECT i AS id FROM range(20) r(i)",
        f"INSERT INTO {table} VALUES (100); DELETE FROM {table} WHERE id = 3",
        f"ALTER TABLE {table} ADD name VARCHAR DEFAULT 'new'",
    ):
        bucket_lake.duck(statement)
        assert_same(client.read(Read(table)), bucket_lake.duck, f"FROM {table}")
