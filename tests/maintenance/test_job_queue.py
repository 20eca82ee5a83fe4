"""How callers share the queue of jobs."""

from tests.blackbox.support import create
from tests.maintenance.watching import await_end, start


def test_a_table_admins_full_queue_neither_locks_out_nor_holds_up_the_lakes_admin(lake):
    lake.serve_guarded()
    lake.tarn.commit(create("t")).ok()
    team = lake.caller("admin table t", name="team")
    # The first job waits for that row, and the others for it.
    with lake.database.connect(autocommit=False) as holder:
        holder.execute("SELECT FROM ducklake_snapshot WHERE snapshot_id = 0 FOR UPDATE")
        start(lake, "expire", older_than="0s")
        lake.sql(
            """INSERT INTO tarn_job (type, table_id, dry_run, purge, scheduled, requested_by)
               SELECT 'check', %s, false, false, false, 'token:team' FROM generate_series(1, 1000)""",
            [lake.table_id("t")],
        )
        team.post("jobs", {"type": "check", "table": "t"}).error(413, "too_large")
        job = start(lake, "check")
    started_at = await_end(lake.tarn, job)["started_at"]
    query = "SELECT count(*) FROM tarn_job WHERE requested_by = 'token:team' AND started_at < %s"
    assert lake.sql(query, [started_at]) == [(1,)]
