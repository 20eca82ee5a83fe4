"""What the released Tarn stored opens whole, and its Python client works. `make test-package` builds that Tarn."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from tarn import Client

from tests.blackbox.server.test_format_1_1 import migrate
from tests.blackbox.support import Duck, eventually, insert, ordered, singles
from tests.harness import Server
from tests.package.history import KEYED, ROWS, fill

GROWN = ordered(ROWS + singles([2000]))
LISTS = ("tables", "snapshots", "tags", "consumers", "tokens", "grants", "jobs")


def run_released_client(released, server, token=""):
    result = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("released_client.py"), server.url, token],
        env=os.environ | {"PYTHONPATH": str(released / "clients/python/src")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    assert Path(result.stdout.strip()).is_relative_to(released)


def observe(server, token=None):
    """Every list, and the rows of every table at every snapshot."""
    seen = {name: server.get(name).ok()[name] for name in LISTS}
    with Client(server.url, token=token) as client:
        for snapshot in seen["snapshots"]:
            for table in client.tables(snapshot=snapshot["id"]):
                rows = client.scan(table["name"], snapshot=snapshot["id"], with_row_ids=True).to_arrow().to_pylist()
                seen[table["name"], snapshot["id"]] = ordered(rows)
    return seen


def narrowed(new, old):
    """`new` without the members that `old` lacks."""
    if isinstance(old, dict):
        return {key: narrowed(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [narrowed(*pair) for pair in zip(new, old, strict=True)]
    return new


def store_everything(released, server, duck, token=""):
    first = fill(server, duck)
    run_released_client(released, server, token)
    for job in ({"type": "flush", "table": "archive"}, {"type": "compact", "table": "fares"}):
        assert server.post("jobs", {**job, "wait": True}).ok()["state"] == "done"
    return first


def check_usable(server, first, token=None):
    assert server.get("commits/once").ok() == server.commit(KEYED, key="once").ok() == first
    server.commit(insert("events", [0]), key="once").error(409, "idempotency_key_reused")
    server.commit(insert("events", [2000])).ok()
    assert (
        server.post("changes", {"table": "events", "consumer": "mirror"}).ok()["after_snapshot"]
        == first["snapshot"]["id"]
    )
    for job in ({"type": "flush", "table": "events"}, {"type": "compact", "table": "events"}, {"type": "check"}):
        done = server.post("jobs", {**job, "wait": True}).ok()
        assert (done["state"], done["result"].get("finding_count", 0)) == ("done", 0)
    with Client(server.url, token=token) as client:
        assert singles(client.scan("events").to_arrow()["x"].to_pylist()) == GROWN


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_released_lake_opens_whole(lake, released, version):
    binary = released / "build/tarn"
    place = ("--database", lake.database.url, "--data-path", lake.data_path)
    secret = subprocess.check_output([binary, "token", "create", "root", "--grant", "admin", *place], text=True).strip()
    with lake.replica("--auth", binary=binary) as server:
        old = server.using(secret)
        first = store_everything(released, old, lake.duck, secret)
        if version == "1.1":
            migrate(lake)
            old.commit(insert("archive", {"id": 1})).ok()
        writer = old.post("tokens", {"name": "etl", "grants": [{"level": "write", "table": "events"}]}).ok()["token"]
        before = observe(old, secret)
    assert lake.sql("SELECT value FROM tarn_metadata WHERE key = 'version'") == [("3",)]

    for flags in (["--read-only"], []):
        new = lake.replica("--auth", *flags).using(secret)
        assert narrowed(observe(new, secret), before) == before
        assert new.using(writer).get("commits/once").ok() == first
    check_usable(new, first, secret)
    assert version == "1.1" or lake.attach().rows("events") == GROWN


def test_the_migration_does_not_deadlock_with_a_commit_of_a_released_replica(lake, released):
    lake.replica(binary=released / "build/tarn").stop()
    reply = {"snapshot": {"id": 0, "time": "2025-03-04 05:06:07+00"}, "results": []}
    with ThreadPoolExecutor() as pool, lake.database.connect(autocommit=False) as older:
        older.execute("SELECT pg_advisory_xact_lock(1415672430, 'ducklake_snapshot'::regclass::oid::int)")
        older.execute("TABLE tarn_commit")
        starting = pool.submit(lake.replica)
        eventually(lambda: lake.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        older.execute(
            "INSERT INTO tarn_commit (key, request_hash, snapshot_id, reply) VALUES ('k', '', 0, %s)",
            [json.dumps(reply)],
        )
    assert starting.result().get("commits/k").ok() == reply


def test_a_released_data_folder_opens_whole(folder, released):
    def attach(server):
        return Duck(re.search(r"ATTACH 'ducklake:postgres:.*' AS lake;", server.stdout)[0], "lake")

    flags = ("--data-dir", folder / "lake", "--maintenance", "off")
    with Server(*flags, binary=released / "build/tarn") as old, attach(old) as duck:
        first = store_everything(released, old, duck)
        before = observe(old)
    with Server(*flags) as new, attach(new) as duck:
        assert narrowed(observe(new), before) == before
        check_usable(new, first)
        assert duck.rows("events") == GROWN


def test_the_released_client_works_against_this_server(lake, released):
    run_released_client(released, lake.serve_guarded(), lake.secret)
    assert lake.duck("SELECT count(*), sum(fare) FROM fares") == [(100, 250.0)]
