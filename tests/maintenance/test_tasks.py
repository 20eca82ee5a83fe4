"""An outside engine, here PyArrow, that leases tasks and goes by their documents alone."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.deleting import assert_holds, commit, delete_inlined, delete_positions
from tests.blackbox.support import create, insert
from tests.maintenance.watching import add_files, history_kept, inlined_count

X, ROW_ID, SNAPSHOT = (
    ("x", 1),
    ("_ducklake_internal_row_id", 2147483540),
    ("_ducklake_internal_snapshot_id", 2147483539),
)
PATH, POSITION = ("file_path", 2147483546), ("pos", 2147483545)


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def write(path, fields, rows):
    schema = pa.schema(
        pa.field(name, pa.string() if name == "file_path" else pa.int64(), metadata={"PARQUET:field_id": str(number)})
        for name, number in fields
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(list(map(list, zip(*rows, strict=True))), schema=schema), path)


def rows_of(file):
    """For files that have no ids, snapshots or delete file of their own."""
    for position, x in enumerate(pq.read_table(file["path"])["x"].to_pylist()):
        if position not in (file.get("deleted_positions") or []):
            yield x, int(file["row_id_start"]) + position, file.get("begin_snapshot")


def run(task, spoil=lambda rows: rows):
    for output in task["outputs"]:
        if "positions" in output:
            fields, rows = (PATH, POSITION, SNAPSHOT), [(output["data_file_path"], *row) for row in output["positions"]]
        elif task["kind"] == "flush_rows":
            fields, rows = (X, ROW_ID, SNAPSHOT), [tuple(map(int, row)) for row in output["rows"]]
        else:
            fields = (X, ROW_ID, SNAPSHOT) if task["kind"] == "merge" else (X, ROW_ID)
            rows = [row[: len(fields)] for file in task["files"] for row in rows_of(file)]
        write(output["path"], fields, spoil(rows))


def lease(lake, kind, table, **members):
    return lake.tarn.post("tasks", {"type": kind, "table": table, **members}).ok()["tasks"]


def finish(lake, task):
    return lake.tarn.post(f"tasks/{task['id']}/commit", {})


def test_every_kind_of_task_runs_outside(lake, table):
    commit(lake, create(table))
    add_files(lake, table, [1, 2], [3], [4, 5])
    commit(lake, delete_positions(table, lake.scan(table)["files"][2], 0), insert(table, [6], [7]))
    commit(lake, delete_inlined(table, 5))
    kinds = []
    with history_kept(lake, table):
        for kind in ("compact", "flush", "flush"):
            for task in lease(lake, kind, table, limit=10):
                run(task)
                assert finish(lake, task).ok() == finish(lake, task).ok()
                kinds.append(task["kind"])
    assert kinds == ["merge", "replace", "flush_rows", "flush_deletes"]
    assert inlined_count(lake, table) == 0


def test_leased_work_is_not_handed_out_again_until_it_is_released_or_lapses(lake, table):
    commit(lake, create(table), insert(table, [1]))
    (first,) = lease(lake, "flush", table)
    assert (lease(lake, "flush", table), lake.job("flush", table)["tasks"]) == ([], 0)
    assert lake.tarn.post(f"tasks/{first['id']}/renew", {"lease": "2h"}).ok()["expires_at"] > first["expires_at"]
    lake.tarn.request("DELETE", f"tasks/{first['id']}").ok()
    (second,) = lease(lake, "flush", table)
    lake.sql("UPDATE tarn_task SET expires_at = now() - interval '1 second' WHERE task_id = %s", [second["id"]])
    (third,) = lease(lake, "flush", table)
    for task in (first, second, third):
        run(task)
    assert [finish(lake, task).status for task in (first, second, third)] == [404, 404, 200]
    assert_holds(lake, table, [1])


def test_a_lease_request_that_fails_halfway_keeps_no_work_leased(lake, table):
    commit(lake, create(table))
    add_files(lake, table, [1, 2], [3], [4, 5])
    commit(lake, delete_positions(table, lake.scan(table)["files"][2], 0))
    table_id = lake.scan(table)["table_id"]
    # PostgreSQL then refuses the table's second task.
    lake.sql(f"CREATE UNIQUE INDEX one_task ON tarn_task (table_id) WHERE table_id = {table_id}")
    try:
        lake.tarn.post("tasks", {"type": "compact", "table": table, "limit": 10}).error(500, "internal")
    finally:
        lake.sql("DROP INDEX one_task")
    assert [task["kind"] for task in lease(lake, "compact", table, limit=10)] == ["merge", "replace"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda rows: rows[1:],
        lambda rows: [rows[0], rows[0]],
        lambda rows: [(x, row_id + 1, snapshot) for x, row_id, snapshot in rows],
        lambda rows: [(x, row_id, rows[0][2]) for x, row_id, _ in rows],
        lambda rows: [(None, row_id, snapshot) for _, row_id, snapshot in rows],
    ],
    ids=["lost", "doubled", "renumbered", "redated", "emptied"],
)
def test_a_wrong_output_is_refused_and_a_right_one_may_follow(lake, table, spoil):
    commit(lake, create(table))
    add_files(lake, table, [1], [2])
    (task,) = lease(lake, "compact", table)
    with lake.unchanged():
        finish(lake, task).error(400, "invalid_file")
        run(task, spoil)
        finish(lake, task).error(400, "invalid_file")
    with history_kept(lake, table):
        run(task)
        finish(lake, task).ok()


def test_deleted_rows_must_keep_the_order_that_their_delete_file_goes_by(lake, table):
    commit(lake, create(table), insert(table, [1], [2]))
    for row_id in (0, 1):
        commit(lake, delete_inlined(table, row_id))
    (task,) = lease(lake, "flush", table)
    assert task["outputs"][0]["keep_order"]
    run(task, lambda rows: rows if isinstance(rows[0][0], str) else rows[::-1])
    with lake.unchanged():
        assert "order" in finish(lake, task).error(400, "invalid_file")["message"]


def test_orphans_leaves_the_output_of_a_leased_task(lake, table):
    commit(lake, create(table))
    add_files(lake, table, [1], [2])
    (task,) = lease(lake, "compact", table)
    run(task)
    assert lake.job("orphans", table, older_than="0s")["files_removed"] == 0
    lake.tarn.request("DELETE", f"tasks/{task['id']}").ok()
    assert lake.job("orphans", table, older_than="0s")["files"] == [{"path": task["outputs"][0]["path"]}]
