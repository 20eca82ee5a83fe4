"""What runs without being asked for."""

from tests.blackbox.deleting import assert_holds, commit
from tests.blackbox.support import create, eventually, insert
from tests.maintenance.watching import add_files, inlined_count, stored_files

EAGER = ("--maintenance-interval", "1", "--flush-rows", "10")
TEN_ROWS = [[x] for x in range(10)]


def ran(lake):
    return {(job["type"], job["table"]) for job in lake.tarn.get("jobs").ok()["jobs"] if job["scheduled"]}


def test_an_own_lake_is_flushed_and_compacted_and_nothing_expires(lake):
    lake.serve("--maintenance", "auto", *EAGER)
    opt_out = {"op": "set_option", "table": "opted_out", "name": "auto_compact", "value": False}
    commit(lake, create("quiet"), insert("quiet", [1]), create("opted_out"), opt_out, insert("opted_out", *TEN_ROWS))
    commit(lake, create("rows"), insert("rows", *TEN_ROWS), create("files"))
    add_files(lake, "files", *TEN_ROWS[:8])
    eventually(lambda: inlined_count(lake, "rows") == 0 and len(lake.planned("files")) == 1)
    assert ran(lake) == {("flush", "main.rows"), ("compact", "main.files")}
    assert lake.sql("SELECT min(snapshot_id) FROM ducklake_snapshot") == [(0,)]
    assert_holds(lake, "rows", range(10))
    assert_holds(lake, "files", range(8))


def test_an_adopted_lake_is_left_alone_until_the_operator_says_so(lake, new_lake):
    lake.duck("CREATE TABLE t AS FROM range(10); CALL ducklake_set_option($lake, 'expire_older_than', '1 second')")
    lake.serve("--maintenance", "auto", *EAGER)
    # A lake of Tarn's own shows when the scheduler has had two rounds.
    with new_lake() as clock:
        clock.serve("--maintenance", "auto", *EAGER)
        for table in ("a", "b"):
            commit(clock, create(table), insert(table, *TEN_ROWS))
            eventually(lambda table=table: inlined_count(clock, table) == 0)
    assert ran(lake) == set()
    lake.tarn.stop()
    lake.serve("--maintenance", "on", *EAGER)
    eventually(lambda: ran(lake) == {("flush", "main.t"), ("expire", None), ("cleanup", None)})


def test_the_lakes_options_start_expiry_and_cleanup(lake):
    lake.serve("--maintenance", "auto", *EAGER)
    commit(lake, create("t"))
    add_files(lake, "t", [1])
    commit(lake, {"op": "truncate_table", "table": "t"})
    for name in ("expire_older_than", "delete_older_than"):
        commit(lake, {"op": "set_option", "name": name, "value": "1 second"})
    eventually(lambda: stored_files(lake) == set())
    assert lake.sql("SELECT count(*) FROM ducklake_snapshot") == [(1,)]
