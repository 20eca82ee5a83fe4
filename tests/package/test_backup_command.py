"""`tarn backup` and `tarn restore`."""

import os
import shutil

import pytest

from tests.blackbox.failover import ReplicatedLake
from tests.blackbox.support import Lake, create, insert
from tests.harness import Postgres, Server, run_tarn, tarn_binary
from tests.package.history import ROWS, fill
from tests.package.support import attempt, example, follow, run
from tests.package.test_backup import assert_restored, embedded

# The cluster below has a sixteenth of the usual room for locks. 20000 tries the manual's figure on the usual room.
TABLES = int(os.environ.get("TARN_BACKUP_TABLES", "1200"))
FEW_LOCKS = {"max_connections": "40", "max_locks_per_transaction": "10"}


def places(database, data_path):
    return {"DATABASE": database, "DATA": data_path, "PATH": f"{tarn_binary().parent}:{os.environ['PATH']}"}


def test_the_manuals_commands_restore_a_lake_over_its_later_self(lake, folder):
    first = fill(lake.tarn, lake.duck)
    follow("tarn backup", cwd=folder, env=places(lake.database.url, lake.data_path))
    lake.tarn.commit(insert("events", [-1]), create("later"), insert("later", [1])).ok()
    lake.tarn.stop()
    with lake.unchanged():
        assert "--replace" in lake.command("restore", folder / "catalog").stderr
    shutil.rmtree(lake.data_path)
    follow("tarn restore catalog --replace", cwd=folder, env=places(lake.database.url, lake.data_path))
    assert_restored(lake.serve(), lake.database.url, first)
    assert lake.job("compact")["files_written"] > 0


def test_a_lake_moves_into_a_new_data_folder(lake, folder):
    first = fill(lake.tarn, lake.duck)
    assert lake.command("backup", folder / "catalog").returncode == 0
    assert run_tarn("restore", folder / "catalog", "--data-dir", folder / "new").returncode == 0
    shutil.copytree(lake.data_path, folder / "new" / "data", dirs_exist_ok=True)
    lake.tarn.stop()
    shutil.rmtree(lake.data_path)
    with embedded(folder / "new") as (server, database):
        assert_restored(server, database, first)
        assert server.post("jobs", {"type": "compact", "wait": True}).ok()["state"] == "done"


def test_a_lake_keeps_its_schema_and_leaves_its_neighbours(lake, postgres, folder):
    schema = 'Odd "one".*'
    lake.tarn.commit(create("neighbour")).ok()
    flags = ["--metadata-schema", schema, "--data-path", folder / "data"]
    with Server("--database", lake.database.url, *flags) as server:
        server.commit(create("t"), insert("t", [1])).ok()
    assert run_tarn("backup", folder / "catalog", "--database", lake.database.url, *flags).returncode == 0
    for database in (postgres.create_database(), lake.database):
        assert run_tarn("restore", folder / "catalog", "--replace", "--database", database.url).returncode == 0
        with Server("--database", database.url, *flags) as server:
            assert server.plan({"table": "t"}).ok()["scans"][0]["inlined"]["rows"] == [["1"]]
    assert lake.read("neighbour") == []


@pytest.mark.parametrize("name", ["manifest.json", "catalog.dump", "inlined-1.dump"])
def test_a_damaged_backup_replaces_nothing(lake, folder, name):
    lake.tarn.commit(create("t"), insert("t", [1])).ok()
    lake.tarn.stop()
    assert lake.command("backup", folder / "catalog").returncode == 0
    damaged = folder / "catalog" / name
    damaged.write_bytes(damaged.read_bytes()[:-20])
    with lake.unchanged():
        assert lake.command("restore", folder / "catalog", "--replace").returncode == 1


def test_a_pg_restore_that_the_server_refuses_replaces_nothing(lake, folder, monkeypatch):
    lake.tarn.commit(create("t"), insert("t", [1])).ok()
    lake.tarn.stop()
    assert lake.command("backup", folder / "catalog").returncode == 0
    newer = folder / "pg_restore"
    newer.write_text(f'#!/bin/sh\nPGOPTIONS="-c unknown_setting=0" exec {shutil.which("pg_restore")} "$@"\n')
    newer.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    with lake.unchanged():
        assert "major version" in lake.command("restore", folder / "catalog", "--replace").stderr


def test_a_restore_goes_to_the_primary_of_a_list_of_servers(folder):
    with ReplicatedLake(folder) as lake:
        lake.tarn.commit(create("t"), insert("t", [1])).ok()
        assert lake.command("backup", folder / "catalog").returncode == 0
        lake.tarn.commit(insert("t", [2])).ok()
        lake.tarn.stop()
        both = lake.database.url.replace("@", f"@127.0.0.1:{lake.standby.port},")
        assert run_tarn("restore", folder / "catalog", "--replace", "--database", both).returncode == 0
        lake.serve()
        assert lake.read("t") == [(1,)]


def test_privileges_are_restored_unless_the_cluster_lacks_their_role(lake, folder):
    reader = f"reader_of_{lake.database.name}"
    lake.tarn.commit(create("t"), insert("t", [1])).ok()
    lake.tarn.stop()
    lake.sql(f"CREATE ROLE {reader}; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {reader}")
    assert lake.command("backup", folder / "catalog").returncode == 0
    assert lake.command("restore", folder / "catalog", "--replace").returncode == 0
    assert lake.sql("SELECT has_table_privilege(%s, 'ducklake_table', 'SELECT')", [reader]) == [(True,)]
    lake.sql(f"DROP OWNED BY {reader}; DROP ROLE {reader}")
    restored = lake.command("restore", folder / "catalog", "--replace")
    assert (restored.returncode, "grant other roles" in restored.stderr) == (0, True)
    lake.serve()
    assert lake.read("t") == [(1,)]


def test_a_command_that_sees_a_served_data_folder_under_another_name_leaves_its_data_path(folder):
    with embedded(folder / "inside") as (server, database):
        server.commit(create("t"), insert("t", [1])).ok()
        (folder / "inside").rename(folder / "outside")
        saved = run_tarn("backup", folder / "catalog", "--data-dir", folder / "outside")
        (folder / "outside").rename(folder / "inside")
        assert saved.returncode == 0
        query = "SELECT value FROM ducklake_metadata WHERE key = 'data_path'"
        assert run("psql", "-Atc", query, database).strip() == f"{folder}/inside/data/"


def test_more_tables_than_postgres_can_lock_at_once(folder):
    settings = FEW_LOCKS if TABLES < 20000 else {"max_connections": "100"}
    with Postgres(settings=settings) as cluster, Lake(cluster, folder) as lake:
        for start in range(0, TABLES, 50):
            pairs = [(create(f"t{n}", {"x": "varchar"}), insert(f"t{n}", [f"{n}"])) for n in range(start, start + 50)]
            lake.tarn.commit(*(operation for pair in pairs for operation in pair)).ok()
        lake.tarn.stop()
        at_once = f"pg_dump -Fc {lake.database.url} | pg_restore -1 -d {cluster.create_database().url}"
        assert "out of shared memory" in attempt("sh", "-c", at_once).stderr
        follow("tarn backup", cwd=folder, env=places(lake.database.url, lake.data_path))
        follow("tarn restore catalog --replace", cwd=folder, env=places(lake.database.url, lake.data_path))
        lake.serve()
        for number in [*range(0, TABLES, 97), TABLES - 1]:
            assert lake.read(f"t{number}") == [(f"{number}",)]
        assert lake.sql(r"SELECT count(*) FROM pg_tables WHERE tablename ~ '^ducklake_inlined_data_\d'") == [(TABLES,)]


def test_the_manuals_copy_has_files_of_its_own(lake, postgres, folder):
    first = fill(lake.tarn, lake.duck)
    follow("tarn backup", cwd=folder, env=places(lake.database.url, lake.data_path))
    copy = postgres.create_database().url
    names = places("", "") | {"COPY": copy, "COPY_DATA": f"{folder}/copy"}
    run("bash", "-euc", example("docs/operators/recovery.md", "tarn claim --moved-to"), cwd=folder, env=names)
    with Server("--database", copy) as server:
        assert_restored(server, copy, first)
        for job in ({"type": "compact"}, {"type": "cleanup", "older_than": "0s"}):
            assert server.post("jobs", job | {"wait": True}).ok()["state"] == "done"
    assert lake.read("events") == ROWS
