"""How far a consumer is behind its own table."""

from tests.blackbox.manual.test_openapi import LAKE, described
from tests.blackbox.support import create, insert


def place(lake, name, table, snapshot):
    lake.tarn.post(f"consumers/{name}", {"table": table, "snapshot": snapshot}).ok()


def listed(lake, **query):
    reply = described("GET", f"{LAKE}/consumers", lake.tarn.get("consumers", lag="true", **query))
    return {consumer["name"]: consumer for consumer in reply["consumers"]}


def test_the_lag_counts_what_the_feed_has_and_not_other_tables_or_maintenance(lake):
    lake.tarn.commit(create("quiet"), create("busy")).ok()
    times = [lake.tarn.commit(insert("busy", [x]), insert("busy", [x])).ok()["snapshot"]["time"] for x in range(3)]
    lake.job("flush", "busy")
    lake.duck("UPDATE busy SET x = 9 WHERE x = 0")
    lake.job("compact", "busy")
    for name, table, snapshot in (("idle", "quiet", 1), ("slow", "busy", 2), ("done", "busy", lake.head())):
        place(lake, name, table, snapshot)
    feed = lake.tarn.post("changes", {"table": "busy", "consumer": "slow"}).ok()["snapshots"]
    assert {name: consumer["lag"] for name, consumer in listed(lake).items()} == {
        "idle": {"snapshots": 0, "exact": True},
        "slow": {"snapshots": len(feed), "since": times[1], "exact": True},
        "done": {"snapshots": 0, "exact": True},
    }
    assert len(feed) == 3 and list(listed(lake, table="quiet")) == ["idle"]


def test_expired_positions_and_dropped_tables_are_marked(lake):
    for table in ("t", "gone"):
        lake.tarn.commit(create(table), insert(table, [1])).ok()
    for x in range(3):
        lake.tarn.commit(insert("t", [x])).ok()
    lake.tarn.commit({"op": "drop_table", "table": "gone"}, create("young")).ok()
    lake.sql(
        "INSERT INTO tarn_consumer (table_id, name, snapshot_id) VALUES (%s, 'orphan', 5)", [lake.table_id("gone")]
    )
    for name, table, snapshot in (("lost", "t", 3), ("gap", "t", 2), ("after", "t", 4), ("new", "young", 0)):
        place(lake, name, table, snapshot)
    lake.duck("CALL ducklake_expire_snapshots($lake, versions => [3])")
    assert {
        name: (found["table"], found["dropped"], found["expired"], found["lag"]["snapshots"], found["lag"]["exact"])
        for name, found in listed(lake).items()
    } == {
        "orphan": ("main.gone", True, False, 1, True),
        "lost": ("main.t", False, True, 2, True),
        "gap": ("main.t", False, False, 2, False),
        "after": ("main.t", False, False, 1, True),
        "new": ("main.young", False, False, 0, True),
    }


def test_a_very_long_lag_is_a_lower_bound(lake):
    lake.tarn.commit(create("t")).ok()
    place(lake, "forgotten", "t", 1)
    lake.sql("""
        INSERT INTO ducklake_snapshot SELECT id, now(), schema_version, next_catalog_id, next_file_id
        FROM ducklake_snapshot, generate_series(2, 100100) id WHERE snapshot_id = 1""")
    lake.sql(
        "INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made) SELECT generate_series(2, 100100), %s",
        [f"inlined_insert:{lake.table_id('t')}"],
    )
    place(lake, "recent", "t", 97_000)
    lags = [(found["lag"]["snapshots"], found["lag"]["exact"]) for found in listed(lake).values()]
    assert lags == [(100_000, False), (3100, True)]
