"""Who owns a data path: docs/operators/recovery.md."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from tests.blackbox.dumping import dump, restore
from tests.blackbox.failover import ReplicatedLake
from tests.blackbox.support import append, create, eventually, imaginary, insert, singles
from tests.harness import run_tarn

OWNER_FILE = ".tarn-owner"
SCHEDULED = ["--maintenance", "on", "--maintenance-interval", "1"]


def fill(lake, count=2):
    lake.tarn.commit(create("t")).ok()
    for number in range(count):
        lake.tarn.commit(append("t", lake.write(f"main/t/{lake.database.name}-{number}", [number]))).ok()


def files(lake):
    return {path: path.read_bytes() for path in Path(lake.data_path).rglob("*") if path.is_file()}


def owns(server):
    return server.get("/v1/lakes/default").ok().get("owns_data_path")


def run_job(server, kind, **members):
    age = {"older_than": "0s"} if kind in ("cleanup", "orphans") else {}
    return server.post("jobs", {"type": kind, "wait": True, **age, **members}).ok()


def compact_and_clean_up(lake):
    assert lake.job("compact")["files_read"] == lake.job("cleanup", older_than="0s")["files_removed"] > 0


@pytest.fixture
def other(new_lake):
    with new_lake() as created:
        yield created


def copy_catalog(lake, copy):
    restore(dump(lake.database.url, lake.folder / "dump"), copy.database.url)
    copy.data_path = lake.data_path


def test_a_copy_of_the_catalog_neither_adds_nor_removes_files(lake, other):
    fill(lake, 9)
    lake.tarn.commit({"op": "set_option", "name": "delete_older_than", "value": "0 seconds"}, insert("t", [9])).ok()
    copy_catalog(lake, other)
    lake.tarn.commit(append("t", lake.write("main/t/later", [10]))).ok()
    before = files(lake)
    copy = other.serve(*SCHEDULED)
    ended = [run_job(copy, kind) for kind in ("flush", "compact", "cleanup", "orphans")]
    assert files(lake) == before
    assert all(lake.database.name in job["error"] and "tarn claim" in job["error"] for job in ended)
    copy.commit(append("t", imaginary("new"))).error(403, "forbidden")
    copy.commit({"op": "restore_table", "table": "t", "to_snapshot": 2}).error(403, "forbidden")
    copy.post("tasks", {"type": "flush", "table": "t"}).error(403, "forbidden")
    copy.commit(insert("t", [-1])).ok()
    assert other.read("t") == singles(range(-1, 10))
    assert lake.read("t") == singles(range(11))
    assert [job for job in copy.get("jobs").ok()["jobs"] if job["scheduled"]] == []
    assert [owns(lake.tarn), owns(copy)] == [True, False]


def test_a_claim_hands_the_path_from_one_running_lake_to_another(lake, other):
    fill(lake)
    copy_catalog(lake, other)
    other.serve()
    assert lake.database.name in other.command("claim").stdout
    assert run_job(lake.tarn, "compact")["state"] == "failed"
    compact_and_clean_up(other)
    assert other.read("t") == singles(range(2))


def test_a_claim_for_a_database_without_a_lake_takes_nothing(lake, other):
    fill(lake)
    other.data_path = lake.data_path
    assert "holds no lake" in other.command("claim").stderr
    compact_and_clean_up(lake)


def test_a_lost_owner_file_is_written_again_by_the_owner_alone(lake, other):
    fill(lake)
    copy_catalog(lake, other)
    other.serve()
    Path(lake.data_path, OWNER_FILE).unlink()
    assert run_job(other.tarn, "compact")["state"] == "failed"
    compact_and_clean_up(lake)


@pytest.mark.parametrize("maker", ["tarn", "duckdb"])
def test_a_copy_that_is_served_before_its_original_removes_nothing(lake, other, maker):
    if maker == "tarn":
        lake.serve().stop()
        Path(lake.data_path, OWNER_FILE).unlink()
    lake.duck("CREATE TABLE t AS SELECT range AS x FROM range(100); INSERT INTO t FROM range(100, 200)")
    lake.duck("INSERT INTO t FROM range(200, 300)")
    lake.sql("REINDEX TABLE CONCURRENTLY ducklake_snapshot")
    copy_catalog(lake, other)
    assert other.job("compact")["files_read"] > 1
    assert "tarn claim" in run_job(other.tarn, "cleanup")["error"]
    assert lake.duck.rows("t") == singles(range(300))
    if maker == "tarn":
        assert owns(lake.serve())
    else:
        assert other.command("claim").returncode == 0
        assert other.job("cleanup", older_than="0s")["files_removed"] > 1


@pytest.mark.parametrize("how", ["another path", "a new folder"])
def test_a_restored_lake_with_files_of_its_own_needs_no_claim(lake, other, how):
    lake.duck("CREATE TABLE t AS SELECT range AS x FROM range(100); INSERT INTO t FROM range(100, 200)")
    if how == "another path":
        restore(dump(lake.database.url, lake.folder / "dump"), other.database.url)
        shutil.copytree(lake.data_path, other.data_path)
        other.sql("UPDATE ducklake_metadata SET value = %s WHERE key = 'data_path'", [other.data_path])
    else:
        lake.sql("UPDATE ducklake_snapshot SET snapshot_time = snapshot_time - interval '1 hour'")
        copy_catalog(lake, other)
        shutil.copytree(Path(lake.data_path).rename(lake.folder / "backup"), lake.data_path)
    compact_and_clean_up(other)
    assert other.duck.rows("t") == singles(range(200))


@pytest.mark.parametrize("place", ["", "main/", "inner/", "../link/"])
def test_two_lakes_in_one_place_remove_none_of_each_others_files(lake, other, place):
    fill(lake)
    (lake.folder / "link").symlink_to("data")
    other.data_path = lake.data_path + place
    other.duck("CREATE TABLE u AS SELECT range AS x FROM range(100)")
    before = files(lake)
    assert run_job(other.tarn, "orphans")["state"] == "failed"
    assert len(lake.job("orphans", older_than="0s")["skipped"]) == 1
    assert files(lake) == before


def test_a_lake_keeps_its_folder_when_another_comes_around_it(lake, other):
    other.data_path = f"{lake.data_path}main/t/inner/"
    fill(other)
    fill(lake)
    assert lake.job("orphans", older_than="0s")["files_removed"] == 0
    compact_and_clean_up(other)


@pytest.mark.parametrize("how", ["by hand", "claim"])
def test_a_copy_with_files_of_its_own_owns_them(lake, other, how):
    fill(lake)
    lake.tarn.commit(append("t", lake.write("outside the table's folder", [2]))).ok()
    copy_catalog(lake, other)
    other.data_path = f"{other.folder}/data/"
    shutil.copytree(lake.data_path, other.data_path)
    before = files(lake)
    if how == "claim":
        assert other.command("claim", "--moved-to", other.data_path).returncode == 0
    else:
        other.sql("UPDATE ducklake_metadata SET value = %s WHERE key = 'data_path'", [other.data_path])
    assert other.job("compact")["files_read"] == (3 if how == "claim" else 2)
    assert other.job("cleanup", older_than="0s")["files_removed"] > 0
    assert (files(lake), other.read("t")) == (before, singles(range(3)))


@pytest.mark.parametrize("how", ["restored over", "dropped and restored", "renamed"])
def test_the_lakes_own_database_is_no_copy(lake, postgres, how):
    fill(lake)
    lake.tarn.stop()
    saved, name = dump(lake.database.url, lake.folder / "dump"), lake.database.name
    if how == "renamed":
        lake.sql("ALTER SCHEMA public RENAME TO renamed")
    else:
        if how == "dropped and restored":
            postgres.drop_database(lake.database)
            postgres.sql(f"CREATE DATABASE {name}")
        restore(saved, lake.database.url)
    lake.serve()
    compact_and_clean_up(lake)


def test_a_database_that_took_the_name_of_one_that_lives_on_is_a_copy(lake, postgres):
    fill(lake)
    lake.tarn.stop()
    saved, name = dump(lake.database.url, lake.folder / "dump"), lake.database.name
    postgres.sql(f"ALTER DATABASE {name} RENAME TO {name}_kept")
    postgres.sql(f"CREATE DATABASE {name}")
    restore(saved, lake.database.url)
    assert run_job(lake.serve(), "compact")["state"] == "failed"


def test_readers_take_no_path_and_duckdb_leaves_the_owner_file(lake):
    lake.duck("CREATE TABLE t AS SELECT range AS x FROM range(100)")
    before = files(lake)
    assert owns(lake.serve("--read-only")) is None
    assert lake.command("check").returncode == 0
    assert files(lake) == before
    lake.serve().stop()
    lake.duck("CALL ducklake_delete_orphaned_files($lake, cleanup_all => true)")
    assert set(files(lake)) == {*before, Path(lake.data_path, OWNER_FILE)}


def test_a_promoted_standby_is_no_copy(tmp_path):
    with ReplicatedLake(tmp_path.resolve()) as lake:
        fill(lake)
        lake.fall_behind()
        lake.promote()
        lake.switch()
        eventually(lambda: lake.tarn.get("/readyz").status == 200)
        compact_and_clean_up(lake)


def test_a_clone_that_runs_beside_the_original_removes_nothing_until_it_is_given_the_path(tmp_path):
    with ReplicatedLake(tmp_path.resolve()) as lake:
        fill(lake)
        lake.fall_behind()
        lake.standby.promote()
        cloned = replace(lake.database, port=lake.standby.port)
        clone = lake.replica(database=cloned)
        assert run_job(clone, "compact")["result"]["files_read"] == 2
        assert "two physical copies" in run_job(clone, "cleanup")["error"]
        assert lake.read("t") == singles(range(2))
        assert run_tarn("claim", "--database", cloned.url).returncode == 0
        assert run_job(clone, "cleanup")["result"]["files_removed"] == 2
        eventually(lambda: lake.tarn.commit(append("t", imaginary(f"{lake.head()}"))).status == 403)
