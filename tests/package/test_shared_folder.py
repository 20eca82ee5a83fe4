"""A local data path that several users write. Only root can be those users."""

import os
import pwd
import shutil
import stat
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
from tarn import Client

from tests.blackbox.support import create, eventually, insert
from tests.harness import tarn_binary

SERVICE = pwd.getpwnam("nobody")
AS_SERVICE = f"setpriv --reuid={SERVICE.pw_uid} --regid={SERVICE.pw_gid} --clear-groups"
# What the manual's drop-in gives the service.
CAPABILITY = "--inh-caps=+dac_override --ambient-caps=+dac_override"


@pytest.fixture
def data(lake):
    """Set up as the manual says, where any user can reach it."""
    assert os.geteuid() == 0, "only root can change users"
    with tempfile.TemporaryDirectory(prefix="tarn-shared-") as name:
        Path(name).chmod(0o755)
        for program in (tarn_binary(), tarn_binary().with_name("duckdb")):
            shutil.copy(program, name)
        data = Path(name, "data")
        data.mkdir()
        os.chown(data, SERVICE.pw_uid, SERVICE.pw_gid)
        data.chmod(0o2770)
        lake.data_path = f"{data}/"
        yield data


def serve(lake, data, prefix=""):
    script = data.with_name("start")
    script.write_text(f'#!/bin/sh\numask 077\nexec {prefix} {data.with_name(tarn_binary().name)} "$@"\n')
    script.chmod(0o755)
    # LeakSanitizer cannot trace a process that has changed its user.
    return lake.replica(binary=script, cwd=data, env={"ASAN_OPTIONS": "detect_leaks=0"})


def run_job(server, kind, **members):
    return server.post("jobs", {"type": kind, "wait": True, **members}).ok()


def permissions(data):
    found = [path.stat() for path in (data / "main", *(data / "main").rglob("*"))]
    return {(status.st_uid, status.st_gid, stat.filemode(status.st_mode)) for status in found}


SHARED = {(SERVICE.pw_uid, SERVICE.pw_gid, mode) for mode in ("drwxrws---", "-rw-rw----")}


@pytest.mark.parametrize("prefix", ["", AS_SERVICE], ids=["root", "service"])
def test_the_group_can_write_what_tarn_has_made(lake, data, prefix):
    with serve(lake, data, prefix) as server:
        server.commit(create("t", {"x": "int64", "y": "int64"}, partition_by=["x"]), insert("t", [1, 2])).ok()
        assert run_job(server, "flush")["state"] == "done"
    assert permissions(data) == SHARED


def test_tarn_can_write_what_the_python_client_has_made(lake, data):
    with serve(lake, data, AS_SERVICE) as server, Client(server.url) as client:
        server.commit(create("t")).ok()
        umask = os.umask(0o077)
        try:
            client.append("t", pa.table({"x": range(1000)}))
        finally:
            os.umask(umask)
        server.commit(insert("t", [1])).ok()
        assert run_job(server, "flush")["state"] == "done"
    assert permissions(data) == SHARED


def test_the_folder_of_a_new_table_is_shared_before_duckdb_writes_there(lake, data):
    with serve(lake, data, AS_SERVICE) as server:
        server.commit(create("t"), insert("t", [1])).ok()
        lake.duck("INSERT INTO t FROM range(1000)")
        assert run_job(server, "flush")["state"] == "done"


def test_the_service_maintains_a_folder_that_duckdb_has_made(lake, data):
    lake.duck("CREATE TABLE t AS SELECT range AS x FROM range(1000)")
    with serve(lake, data, AS_SERVICE) as server:
        server.commit(insert("t", [1000])).ok()
        assert run_job(server, "flush")["state"] == "failed"
        eventually(lambda: "Permission denied" in server.stderr)
    with serve(lake, data, f"{AS_SERVICE} {CAPABILITY}") as server:
        jobs = [run_job(server, "flush"), run_job(server, "compact"), run_job(server, "cleanup", older_than="0s")]
        assert [job["state"] for job in jobs] == ["done"] * 3
    assert len(list(data.glob("main/t/*.parquet"))) == 1
    assert lake.duck("SELECT count(DISTINCT x) FROM t") == [(1001,)]
