"""`--data-dir`: a private PostgreSQL that lives and dies with the server."""

import re
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.support import Duck, create, eventually, import_files, insert
from tests.harness import Server, run_tarn


def inlined_rows(server):
    return sorted(server.plan({"table": "t"}).ok()["scans"][0]["inlined"]["rows"])


def postmaster_record(data_dir):
    """The process id and the TCP address, from the first and sixth lines of PostgreSQL's lock file."""
    [lock_file] = data_dir.glob("*/postmaster.pid")
    lines = lock_file.read_text().split("\n")
    return int(lines[0]), lines[5]


def is_running(process_id):
    try:
        return "State:\tZ" not in Path(f"/proc/{process_id}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("name", ["lake", "it's a lake/" + "deep" * 30], ids=["plain", "awkward"])
def test_the_printed_attach_line_opens_the_same_lake(tmp_path, name):
    with Server("--data-dir", name, cwd=tmp_path) as server:
        server.commit(create("t"), insert("t", [1])).ok()
        with Duck(re.search(r"ATTACH 'ducklake:postgres:.*' AS lake;", server.stdout)[0], "lake") as duck:
            assert duck("INSERT INTO t FROM range(100); SELECT count(*) FROM t") == [(101,)]
        [file] = server.plan({"table": "t"}).ok()["scans"][0]["files"]
        assert Path(file["path"]).is_relative_to((tmp_path / name).resolve())
        assert Path(file["path"]).is_file()


def test_postgres_has_no_tcp_port_stops_with_tarn_and_keeps_the_lake(tmp_path):
    with Server("--data-dir", tmp_path) as server:
        server.commit(create("t"), insert("t", [1])).ok()
        process_id, tcp_address = postmaster_record(tmp_path)
        assert (is_running(process_id), tcp_address) == (True, "")
    assert not is_running(process_id)
    with Server("--data-dir", tmp_path) as server:
        assert inlined_rows(server) == [["1"]]


def test_an_acknowledged_commit_and_its_key_survive_a_crash(tmp_path):
    with Server("--data-dir", tmp_path) as server:
        first = server.commit(create("t"), insert("t", [1]), key="before the crash").ok()
        orphan, _ = postmaster_record(tmp_path)
        server.kill()
    with Server("--data-dir", tmp_path) as server:
        assert server.commit(create("t"), insert("t", [1]), key="before the crash").ok() == first
        server.commit(insert("t", [2])).ok()
        assert inlined_rows(server) == [["1"], ["2"]]
    eventually(lambda: not is_running(orphan))


def test_a_second_server_on_the_folder_is_refused_and_harms_nothing(tmp_path):
    with Server("--data-dir", tmp_path) as server:
        second = run_tarn("serve", "--data-dir", tmp_path, "--listen", "127.0.0.1:0")
        assert second.returncode != 0
        assert "in use" in second.stderr
        server.commit(create("t"), insert("t", [1])).ok()
        assert inlined_rows(server) == [["1"]]


@pytest.mark.parametrize("how", ["mv", "cp"])
def test_a_moved_or_copied_folder_serves_its_own_files(tmp_path, how):
    old, new = tmp_path.resolve() / "old", tmp_path.resolve() / "new"
    with Server("--data-dir", old) as server:
        pq.write_table(pa.table({"x": [1, 2]}), old / "data" / "outside the table's folder.parquet")
        server.commit(create("t"), import_files("t", old / "data" / "*.parquet"), insert("t", [3])).ok()
        assert server.post("jobs", {"type": "flush", "wait": True}).ok()["state"] == "done"
    subprocess.run([how, *(["-a"] if how == "cp" else []), old, new], check=True)
    assert run_tarn("check", "--data-dir", new).returncode == 0
    with Server("--data-dir", new) as server:
        files = server.plan({"table": "t"}).ok()["scans"][0]["files"]
        assert [Path(file["path"]).is_relative_to(new) for file in files] == [True, True]
        assert server.post("jobs", {"type": "compact", "wait": True}).ok()["result"]["files_read"] == 2
        with Duck(re.search(r"ATTACH 'ducklake:postgres:.*' AS lake;", server.stdout)[0], "lake") as duck:
            assert duck.rows("t") == [(1,), (2,), (3,)]
