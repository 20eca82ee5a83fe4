"""A warm server stays right while DuckDB changes the lake underneath it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.blackbox.support import singles

FLUSH = "CALL ducklake_flush_inlined_data($lake)"
MERGE = "CALL ducklake_merge_adjacent_files($lake)"
REWRITE = "CALL ducklake_rewrite_data_files($lake, 't', delete_threshold => 0.01)"
EXPIRE = "CALL ducklake_expire_snapshots($lake, older_than => now() + INTERVAL 1 DAY)"
CLEAN_UP = "CALL ducklake_cleanup_old_files($lake, cleanup_all => true)"

# A step is a statement, the values that it adds and those that it removes.
HISTORIES = {
    "deletes, rewrite and flush": [
        ("INSERT INTO t FROM range(100)", range(100), []),
        ("DELETE FROM t WHERE x < 20", [], range(20)),
        ("DELETE FROM t WHERE x = 50", [], [50]),
        (REWRITE, [], []),
        # This leaves the old file with two delete files at the snapshot of the inlined delete.
        (FLUSH, [], []),
    ],
    "deletes that pile up": [
        ("INSERT INTO t FROM range(100)", range(100), []),
        ("INSERT INTO t FROM range(100, 150)", range(100, 150), []),
        ("DELETE FROM t WHERE x < 20", [], range(20)),
        ("DELETE FROM t WHERE x < 40", [], range(40)),
        ("DELETE FROM t WHERE x = 60", [], [60]),
        (FLUSH, [], []),
        ("DELETE FROM t WHERE x >= 100", [], range(100, 150)),
        ("UPDATE t SET x = x + 1000 WHERE x >= 80", range(1080, 1100), range(80, 100)),
    ],
    "inlined rows, flush and merge": [
        ("INSERT INTO t VALUES (1), (2), (3)", [1, 2, 3], []),
        ("INSERT INTO t VALUES (60)", [60], []),
        ("DELETE FROM t WHERE x = 2", [], [2]),
        ("UPDATE t SET x = 70 WHERE x = 3", [70], [3]),
        (FLUSH, [], []),
        ("INSERT INTO t FROM range(100, 120)", range(100, 120), []),
        ("INSERT INTO t FROM range(20, 40)", range(20, 40), []),
        (MERGE, [], []),
        ("INSERT INTO t FROM range(200, 220)", range(200, 220), []),
        (MERGE, [], []),
        (f"CALL ducklake_expire_snapshots($lake, versions => [2, 5]); {CLEAN_UP}", [], []),
    ],
    "a flush that drops an inlined table": [
        ("INSERT INTO t VALUES (1)", [1], []),
        ("ALTER TABLE t ADD COLUMN y INT", [], []),
        ("INSERT INTO t (x) VALUES (60)", [60], []),
        (FLUSH, [], []),
        ("INSERT INTO t (x) VALUES (3)", [3], []),
    ],
    "changes hidden by expiry": [
        ("INSERT INTO t FROM range(100)", range(100), []),
        (f"DELETE FROM t WHERE x < 20; CREATE TABLE u (x INT); {EXPIRE}; {CLEAN_UP}", [], range(20)),
        (f"TRUNCATE t; INSERT INTO t FROM range(500, 520); {EXPIRE}; {CLEAN_UP}", range(500, 520), range(100)),
    ],
}


def assert_table_reads(lake, snapshot, values):
    assert lake.read("t", columns=["x"], snapshot=snapshot) == singles(values), f"at snapshot {snapshot}"
    high = lake.read("t", columns=["x"], filter="x >= 50", snapshot=snapshot)
    assert high == singles(value for value in values if value >= 50), f"at snapshot {snapshot}"
    paths = lake.planned("t", snapshot=snapshot)
    assert len(paths) == len(set(paths))


@pytest.mark.parametrize("name", HISTORIES)
def test_every_retained_snapshot_keeps_its_rows_after_each_step(lake, name):
    lake.serve()
    lake.duck("CREATE TABLE t (x BIGINT)")
    values, history = set(), {}
    for statement, added, removed in HISTORIES[name]:
        lake.duck(statement)
        values = values - set(removed) | set(added)
        assert lake.duck("SELECT x FROM t ORDER BY x") == [(value,) for value in sorted(values)]
        history[lake.head()] = values
        retained = {snapshot for (snapshot,) in lake.sql("SELECT snapshot_id FROM ducklake_snapshot")}
        assert_table_reads(lake, None, values)
        for snapshot, then in history.items():
            if snapshot in retained:
                assert_table_reads(lake, snapshot, then)
            else:
                lake.tarn.plan({"table": "t"}, snapshot=snapshot).error(410, "snapshot_expired")

    lake.serve()
    for snapshot in retained & history.keys():
        assert_table_reads(lake, snapshot, history[snapshot])


def test_rows_follow_a_rename_and_survive_expiry_and_clean_up(lake):
    lake.duck("CREATE TABLE t AS FROM range(20)")
    before = lake.head()
    assert lake.read("t") == singles(range(20))
    lake.duck("ALTER TABLE t RENAME TO u; INSERT INTO u FROM range(20, 40); CREATE TABLE t AS SELECT -1")
    assert (lake.read("u"), lake.read("t")) == (singles(range(40)), [(-1,)])
    assert lake.read("t", snapshot=before) == singles(range(20))
    lake.duck(f"DROP TABLE t; {EXPIRE}; {CLEAN_UP}")
    assert lake.read("u") == singles(range(40))
    lake.tarn.plan({"table": "t"}).error(404, "table_not_found")


def test_an_unknown_kind_of_change_is_not_taken_for_no_change(lake):
    lake.duck("CREATE TABLE t AS FROM range(100)")
    assert lake.read("t") == singles(range(100))
    lake.duck("DELETE FROM t WHERE range >= 50")
    lake.sql("UPDATE ducklake_snapshot_changes SET changes_made = 'shuffled:1' WHERE snapshot_id = %s", [lake.head()])
    assert lake.read("t") == singles(range(50))


def test_an_option_is_fresh_although_it_makes_no_snapshot(lake):
    assert "parquet_compression" not in lake.tarn.get("/v1/lakes/default").ok()["options"]
    lake.duck("CALL ducklake_set_option($lake, 'parquet_compression', 'zstd')")
    assert lake.tarn.get("/v1/lakes/default").ok()["options"]["parquet_compression"] == "zstd"


def test_a_lake_migrated_to_an_unknown_format_is_refused(lake):
    lake.duck("CREATE TABLE t AS FROM range(100)")
    assert len(lake.planned("t")) == 1
    lake.sql("UPDATE ducklake_metadata SET value = '9.0' WHERE key = 'version'")
    assert "9.0" in lake.tarn.plan({"table": "t"}).error(400, "unsupported")["message"]


def test_plans_are_whole_and_fresh_while_duckdb_commits_flushes_merges_and_expires(lake):
    """Each commit adds the next values to both tables, so any snapshot holds 0 to n - 1 in each."""
    lake.duck("CREATE TABLE t (x BIGINT); CREATE TABLE twin (x BIGINT)")
    lake.serve()
    committed = 0
    finished = threading.Event()

    def count_rows(scan):
        return len(scan["inlined"]["rows"]) + sum(file["record_count"] for file in scan["files"])

    def read_until_finished():
        while True:
            last, at_least = finished.is_set(), committed
            rows = lake.read("t")
            assert rows == singles(range(max(len(rows), at_least)))
            first, second = lake.tarn.plan({"table": "t"}, {"table": "twin"}).ok()["scans"]
            assert count_rows(first) == count_rows(second) >= at_least
            if last:
                return len(rows)

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(read_until_finished) for _ in range(2)]
        try:
            for maintenance in [FLUSH, MERGE, FLUSH, EXPIRE, MERGE] * 2:
                for size in (2, 15, 1):
                    rows = f"FROM range({committed}, {committed + size})"
                    lake.duck(f"BEGIN; INSERT INTO t {rows}; INSERT INTO twin {rows}; COMMIT")
                    committed += size
                lake.duck(maintenance)
        finally:
            finished.set()
        assert [reader.result() for reader in readers] == [committed] * 2
