"""The load job: what it remembers, who may run it, and what happens meanwhile."""

import contextlib
import os
from pathlib import Path

import pytest

from tests.blackbox.support import await_blocked_writer, concurrent_commit, create, eventually, singles, together
from tests.cloud.support import move_to
from tests.daily.load.support import load, put, refusal, start, stored_files
from tests.harness.minio import Minio
from tests.harness.server import build_folder


def ended(server, job):
    eventually(lambda: server.get(f"jobs/{job['id']}").ok()["finished_at"])
    return server.get(f"jobs/{job['id']}").ok()


class Gate:
    """A DuckDB program whose next run can be held before it starts."""

    def __init__(self, folder):
        self.program, self.closed, self.reached = folder / "duckdb", folder / "closed", folder / "reached"
        self.program.write_text(f"""#!/bin/sh
            if mv {self.closed} {self.reached} 2>/dev/null; then
                while [ -e {self.reached} ]; do sleep 0.02; done
            fi
            exec {build_folder() / "duckdb"} "$@"
        """)
        self.program.chmod(0o755)

    @contextlib.contextmanager
    def holding(self, begin):
        self.closed.touch()
        job = begin().json()
        eventually(self.reached.exists)
        try:
            yield job
        finally:
            self.reached.unlink()


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return Gate(tmp_path_factory.mktemp("gate"))


@pytest.fixture(scope="module")
def guarded(new_lake, gate):
    with new_lake() as lake:
        lake.serve_guarded("--duckdb", gate.program)
        yield lake


@pytest.fixture
def source(guarded, table):
    """A file in the folder of a new table."""
    guarded.tarn.commit(create(table)).ok()
    path = Path(guarded.data_path, "main", table, "in.csv")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("x\n1\n")
    return path


def test_a_pattern_takes_each_file_once(guarded, table):
    lake, pattern = guarded, guarded.inbox / table / "*.csv"
    put(lake, f"{table}/1.csv", "x\n1\n")
    dry = load(lake, table, pattern, create=True, dry_run=True)
    assert (dry["rows"], dry["snapshot"], lake.table_id(table)) == (1, None, None)
    results = together(lambda _: load(lake, table, pattern, pattern, create=True, message="daily"), range(2))
    assert {(result["rows"], result["snapshot"]) for result in results} == {(0, None), (1, lake.head())}
    assert lake.sql("SELECT commit_message FROM ducklake_snapshot_changes ORDER BY snapshot_id")[-1] == ("daily",)
    put(lake, f"{table}/2.csv", "x\n2\n")
    result = load(lake, table, pattern)
    assert (result["files_read"], result["files_skipped"], result["files_written"]) == (1, 1, 1)
    put(lake, f"{table}/2.csv", "x\n2\n3\n")
    assert "has changed since" in refusal(lake, table, pattern)
    assert lake.duck.rows(table) == singles([1, 2])


@pytest.mark.parametrize(
    "members",
    [
        {"paths": []},
        {"format": "xml"},
        {"delimiter": ";;"},
        {"date_format": "dd/mm"},
        {"encoding": "klingon"},
        {"purge": True},
    ],
)
def test_a_request_that_makes_no_sense_is_refused_at_once(guarded, members):
    error = start(guarded.tarn, "t", "x.csv", create=True, **members).error(400, "invalid_request")
    assert error["pointer"] == f"/{next(iter(members))}"


def test_a_writer_loads_only_what_an_import_would_read(guarded, table, source):
    lake, writer = guarded, guarded.caller(f"write table {table}")
    secret = put(lake, f"{table}.csv", "x\nsecret\n")
    os.symlink(secret, source.with_name("link.csv"))
    for path in (secret, source.with_name("link.csv"), f"{source.parent}/../../../inbox/{table}.csv"):
        job = start(writer, table, path, wait=True).ok()
        assert job["state"] == "failed"
        assert "secret" not in str(job)
    outside = lake.folder / "outside.csv"
    outside.write_text("x\n9\n")
    assert "outside" in refusal(lake, table, outside)
    source.with_name("more.csv").write_text("x,y\n1,2\n")
    assert "admin" in start(writer, table, source.with_name("more.csv"), merge_schema=True, wait=True).ok()["error"]
    job = start(writer, table, source, wait=True).ok()
    assert writer.get(f"jobs/{job['id']}").ok()["result"]["rows"] == 1
    lake.caller(f"write table {table}").get(f"jobs/{job['id']}").error(404, "not_found")
    writer.post("jobs", {"type": "flush", "table": table}).error(403, "forbidden")
    start(lake.caller("write"), f"{table}_new", source, create=True).error(404, "table_not_found")


def test_a_load_has_the_rights_that_its_starter_has_when_it_commits(guarded, gate, table, source):
    writer = guarded.caller(f"write table {table}", name=table)
    files = stored_files(guarded)
    with gate.holding(lambda: start(writer, table, source)) as job:
        guarded.tarn.request("DELETE", f"/v1/lakes/default/tokens/{table}").ok()
    assert "who started the load" in ended(guarded.tarn, job)["error"]
    assert (guarded.duck.rows(table), stored_files(guarded)) == ([], files)


def test_its_starter_can_cancel_a_load(guarded, gate, table, source):
    writer = guarded.caller(f"write table {table}")
    with gate.holding(lambda: start(writer, table, source)) as job:
        eventually(lambda: (writer.get(f"jobs/{job['id']}").ok()["progress"] or {}).get("phase") == "writing")
        writer.request("DELETE", f"/v1/lakes/default/jobs/{job['id']}").ok()
        assert ended(writer, job)["state"] == "cancelled"
    assert guarded.duck.rows(table) == []


def test_a_load_stays_with_its_table(guarded, gate, table, source):
    lake = guarded
    with gate.holding(lambda: start(lake.tarn, table, source)) as job:
        lake.tarn.commit({"op": "rename_table", "table": table, "to": f"{table}_old"}, create(table)).ok()
    assert ended(lake.tarn, job)["state"] == "done"
    assert (lake.duck.rows(table), lake.duck.rows(f"{table}_old")) == ([], [(1,)])
    files = stored_files(lake)
    with gate.holding(lambda: start(lake.tarn, table, source, create=True)) as job:
        lake.tarn.commit(create(table, replace=True)).ok()
    assert "dropped or replaced" in ended(lake.tarn, job)["error"]
    assert (lake.duck.rows(table), stored_files(lake)) == ([], files)


def test_a_load_starts_again_if_the_columns_or_the_file_change(guarded, gate, table, source):
    lake = guarded
    with gate.holding(lambda: start(lake.tarn, table, source)) as job:
        lake.duck(f"ALTER TABLE {table} RENAME x TO y; ALTER TABLE {table} ADD x VARCHAR")
    assert ended(lake.tarn, job)["state"] == "done"
    path = put(lake, f"{table}.csv", "y\n2\n")
    with gate.holding(lambda: start(lake.tarn, table, path)) as job:
        put(lake, f"{table}.csv", "y\n3\n")
    assert ended(lake.tarn, job)["state"] == "done"
    assert load(lake, table, path)["files_skipped"] == 1
    assert lake.duck.rows(table) == [(3, None), (None, "1")]


def test_loads_and_other_jobs_do_not_wait_for_each_other(guarded, gate, table, source):
    lake = guarded
    with gate.holding(lambda: start(lake.tarn, table, source)) as job:
        lake.job("flush", table)
    ended(lake.tarn, job)
    load(lake, table, source, skip_loaded=False)
    with gate.holding(lambda: lake.tarn.post("jobs", {"type": "compact", "table": table})) as job:
        assert load(lake, table, source, skip_loaded=False)["rows"] == 1
    assert ended(lake.tarn, job)["state"] == "done"


def test_a_load_lands_once_whenever_its_server_dies(lake):
    lake.tarn.commit(create("t")).ok()
    path = put(lake, "a.csv", "x\n1\n")
    with concurrent_commit(lake):
        job = start(lake.tarn, "t", path, skip_loaded=False).json()
        await_blocked_writer(lake)
        lake.tarn.kill()
    result = ended(lake.serve(), job)["result"]
    assert (result["rows"], result["snapshot"]) == (1, lake.head())
    # As if it had died after the commit, and had been cancelled then.
    lake.sql("UPDATE tarn_job SET state = 'running', finished_at = NULL, cancel_requested = true")
    again = ended(lake.tarn, job)
    assert (again["state"], again["result"], lake.duck.rows("t")) == ("done", result, [(1,)])


def test_a_load_that_resumes_after_a_long_outage_finds_its_commit(lake, gate):
    lake.tarn.kill()
    lake.serve("--duckdb", gate.program)
    lake.tarn.commit(create("t"), create("other"), key="old").ok()
    path = put(lake, "a.csv", "x\n1\n")
    job = start(lake.tarn, "t", path, skip_loaded=False, wait=True).ok()
    with gate.holding(lambda: start(lake.tarn, "other", path)):
        lake.sql("UPDATE tarn_job SET state = 'running', finished_at = NULL WHERE job_id = %s", [job["id"]])
        lake.sql("UPDATE tarn_commit SET committed_at = committed_at - interval '1 year'")
        lake.replica()
        eventually(lambda: lake.sql("SELECT key FROM tarn_commit WHERE key = 'old'") == [])
    assert (ended(lake.tarn, job)["state"], lake.duck.rows("t")) == ("done", [(1,)])


def test_a_load_reads_and_writes_a_bucket(lake):
    with Minio() as store:
        move_to(lake, store).serve(*lake.flags)
        lake.duck(f"COPY (SELECT range x FROM range(3)) TO '{lake.data_path}in/day=2024-01-02/a.csv.gz'")
        assert load(lake, "t", "in/*/*.gz", create=True)["rows"] == 3
        assert lake.duck("SELECT sum(x), max(day)::VARCHAR FROM t") == [(3, "2024-01-02")]
