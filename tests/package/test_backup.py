"""The backups of docs/operators/recovery.md, restored after the lake and its files are lost."""

import contextlib
import re
import shutil

import pytest
from tarn import Client

from tests.blackbox.support import Duck, insert, ordered, singles
from tests.harness import Server, attach_statement, run_tarn
from tests.package.history import KEYED, ROWS, TAGGED, fill
from tests.package.support import follow, run


def read(server, **options):
    return singles(Client(server.url).scan("events", **options).to_arrow()["x"].to_pylist())


def assert_restored(server, database, first):
    assert read(server) == ROWS
    assert read(server, tag="full") == TAGGED
    assert [consumer["name"] for consumer in server.get("consumers").ok()["consumers"]] == ["mirror"]
    assert server.commit(KEYED, key="once").ok()["snapshot"] == first["snapshot"]
    server.commit(insert("events", [2000])).ok()
    with Duck(attach_statement(database, name="restored"), "restored") as duck:
        duck("INSERT INTO events FROM range(3000, 3100)")
        assert duck.rows("events") == read(server) == ordered(ROWS + singles([2000, *range(3000, 3100)]))


@contextlib.contextmanager
def embedded(data_dir):
    with Server("--data-dir", data_dir) as server:
        yield server, re.search(r"'ducklake:postgres:(.*)'", server.stdout)[1]


@pytest.mark.parametrize("moved", [False, True])
def test_a_dump_and_the_files_restore_a_lake(new_lake, postgres, folder, moved):
    with new_lake() as lost:
        first = fill(lost.tarn, lost.duck)
        secret = run_tarn("token", "create", "etl", "--grant", "read", "--database", lost.database.url).stdout.strip()
        follow("pg_dump --format", cwd=folder, env={"DATABASE": lost.database.url, "DATA": lost.data_path})
        lost.tarn.commit(insert("events", [-1])).ok()
    shutil.rmtree(lost.data_path)

    database = postgres.create_database().url
    places = {"DATABASE": database, "DATA": f"{folder}/moved/" if moved else lost.data_path}
    follow("pg_restore --single", cwd=folder, env=places)
    if moved:
        assert run_tarn("claim", "--moved-to", places["DATA"], "--database", database).returncode == 0
    with Server("--database", database) as server:
        assert_restored(server, database, first)
    with Server("--database", database, "--auth") as server:
        assert server.get("tables/events").status == 401
        assert server.request("GET", "tables/events", headers={"Authorization": f"Bearer {secret}"}).status == 200


def test_a_copy_of_a_stopped_data_folder_restores_its_lake(folder):
    data_dir = folder / "lake"
    with embedded(data_dir) as (server, database), Duck(attach_statement(database, name="lost"), "lost") as duck:
        first = fill(server, duck)
    run("cp", "-a", data_dir, folder / "copy")
    shutil.rmtree(data_dir)
    run("cp", "-a", folder / "copy", data_dir)
    with embedded(data_dir) as (server, database):
        assert_restored(server, database, first)


def test_a_dump_of_the_embedded_database_goes_into_a_new_cluster(folder):
    data_dir = folder / "lake"
    with embedded(data_dir) as (server, database), Duck(attach_statement(database, name="lost"), "lost") as duck:
        first = fill(server, duck)
        places = {"DATABASE": database, "DATA": f"{data_dir}/data/"}
        follow("pg_dump --format", cwd=folder, env=places)
    shutil.rmtree(data_dir)
    with embedded(data_dir):
        follow("pg_restore --single", cwd=folder, env=places)
    with embedded(data_dir) as (server, database):
        assert_restored(server, database, first)
