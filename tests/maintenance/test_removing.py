"""The cleanup and orphans jobs."""

import os
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.deleting import assert_holds, commit, drop_files
from tests.blackbox.support import append, create, describe, eventually, import_files
from tests.maintenance.watching import add_files, await_end, expire_and_clean_up, start, stored_files


def stray(lake, name, days=9):
    path = Path(lake.data_path, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("stray")
    os.utime(path, (time.time() - days * 86400,) * 2)
    return path


def schedule(lake, path, days=9):
    row = "1000, %s, false, now() - make_interval(days => %s)"
    lake.sql(f"INSERT INTO ducklake_files_scheduled_for_deletion VALUES ({row})", [str(path), days])


def scheduled(lake):
    return lake.sql("SELECT count(*) FROM ducklake_files_scheduled_for_deletion")[0][0]


def fill(lake):
    lake.tarn.commit(create("t")).ok()
    add_files(lake, "t", [1])
    (live,) = stored_files(lake)
    return live


def doom(lake, kind, name, days=9):
    """A file that a job of this kind would take."""
    path = stray(lake, name, days)
    if kind == "cleanup":
        schedule(lake, path, days)
    return path


each_kind = pytest.mark.parametrize("kind", ["cleanup", "orphans"])


@each_kind
def test_a_dead_file_goes_after_its_grace_and_is_logged(lake, kind):
    live = fill(lake)
    old, young = doom(lake, kind, "main/t/old %20+#?'é.parquet"), doom(lake, kind, "young.parquet", days=1)
    with lake.unchanged_but_for_jobs():
        assert lake.job(kind, dry_run=True)["files"] == [{"path": str(old)}]
    assert old.exists()
    assert lake.job(kind)["files"] == [{"path": str(old)}]
    assert stored_files(lake) == {live, young}
    eventually(lambda: [line for line in lake.tarn.stderr.splitlines() if "file removed" in line and "old %20" in line])
    commit(lake, {"op": "set_option", "name": "delete_older_than", "value": "12 hours"})
    lake.job(kind)
    assert (stored_files(lake), scheduled(lake)) == ({live}, 0)


@each_kind
def test_removals_are_capped_and_the_next_run_takes_the_rest(lake, kind):
    live = fill(lake)
    for number in range(5):
        doom(lake, kind, f"{number}.parquet")
    result = lake.job(kind, max_removals=3)
    assert (result["files_removed"], result["files_left"], len(stored_files(lake))) == (3, 2, 3)
    lake.job(kind)
    assert stored_files(lake) == {live}


@each_kind
def test_nothing_outside_the_data_path_is_touched(lake, kind):
    fill(lake)
    outside = [stray(lake, f"../{name}.parquet") for name in ("inbox/a", "data-too/b", "linked/c", "d")]
    Path(lake.data_path, "link").symlink_to(lake.folder / "linked")
    Path(lake.data_path, "d.parquet").symlink_to(outside[3])
    for path in [*outside, *(path.resolve() for path in outside), f"{lake.data_path}link/c.parquet"]:
        schedule(lake, path)
    assert lake.job(kind, older_than="0s")["files_removed"] == 0
    assert all(path.exists() for path in outside)


@each_kind
def test_a_job_for_one_table_keeps_to_its_folder(lake, kind):
    fill(lake)
    own, other = doom(lake, kind, "main/t/a.parquet"), doom(lake, kind, "main/t2/a.parquet")
    lake.job(kind, "t")
    assert (own.exists(), other.exists()) == (False, True)


@pytest.mark.parametrize("spelling", ["{folder}/{name}", "{folder}//./{name}", "{folder}/../t/{name}"])
def test_a_scheduled_file_that_is_in_use_stays_and_leaves_the_schedule(lake, spelling):
    live = fill(lake)
    schedule(lake, spelling.format(folder=live.parent, name=live.name))
    assert lake.job("cleanup")["files_removed"] == 0
    assert (live.exists(), scheduled(lake)) == (True, 0)


def test_a_file_of_two_tables_survives_the_end_of_one(lake):
    lake.tarn.commit(create("a"), create("b")).ok()
    path = lake.write("shared", [1])["path"]
    commit(lake, import_files("a", path), import_files("b", path))
    commit(lake, {"op": "drop_table", "table": "a"})
    expire_and_clean_up(lake)
    lake.job("orphans", older_than="0s")
    assert_holds(lake, "b", [1])
    commit(lake, {"op": "drop_table", "table": "b"})
    expire_and_clean_up(lake)
    assert stored_files(lake) == set()


def test_a_file_registered_again_after_it_was_scheduled_stays(lake):
    live = fill(lake)
    commit(lake, drop_files("t", *lake.scan("t")["files"]))
    assert lake.job("expire", older_than="0s")["files_scheduled"] == 1
    commit(lake, append("t", describe(live)))
    assert lake.job("cleanup", older_than="0s")["files_removed"] == 0
    assert_holds(lake, "t", [1])


def test_a_file_that_cannot_be_removed_fails_the_job_stays_scheduled_and_stops_no_other(lake):
    live = fill(lake)
    stuck = stray(lake, "stuck.parquet/inside")
    for name in ("stuck.parquet", "absent.parquet"):
        schedule(lake, f"{lake.data_path}{name}")
    for number in range(4):
        doom(lake, "cleanup", f"{number}.parquet")
    assert "stuck.parquet" in lake.job("cleanup", state="failed")["failures"][0]["reason"]
    assert (stored_files(lake), scheduled(lake)) == ({live, stuck}, 1)


def test_cleanup_takes_what_duckdb_scheduled_and_duckdb_takes_what_tarn_did(lake):
    fill(lake)
    add_files(lake, "t", [2])
    lake.duck("CALL ducklake_merge_adjacent_files($lake)")
    assert lake.job("cleanup", older_than="0s")["files_removed"] == 2
    add_files(lake, "t", [3])
    lake.job("compact")
    lake.duck("CALL ducklake_cleanup_old_files($lake, cleanup_all => true)")
    assert len(stored_files(lake)) == 1
    assert_holds(lake, "t", [1, 2, 3])


@pytest.mark.parametrize("spelling", ["data//", "./data/", "link/"])
def test_no_live_file_is_an_orphan_however_the_data_path_is_spelled(lake, spelling):
    (lake.folder / "data").mkdir()
    (lake.folder / "link").symlink_to("data")
    lake.data_path = f"{lake.folder}/{spelling}"
    lake.duck("CREATE TABLE t AS SELECT range AS x FROM range(100); DELETE FROM t WHERE x < 50")
    lake.sql("UPDATE ducklake_metadata SET value = %s WHERE key = 'data_path'", [lake.data_path])
    commit(lake, import_files("t", Path(lake.write("absolute", [7])["path"]).resolve()))
    live = stored_files(lake)
    stray(lake, "stray.parquet")
    assert lake.job("orphans", older_than="0s")["files_removed"] == 1
    assert stored_files(lake) == live


def test_orphans_stops_if_the_listing_has_no_known_file(lake):
    fill(lake).unlink()
    path = stray(lake, "someone-elses.parquet")
    assert "none of the 1 files" in await_end(lake.tarn, start(lake, "orphans"))["error"]
    assert path.exists()


def test_orphans_leaves_other_kinds_of_file_ended_files_and_those_in_their_grace(lake):
    fill(lake)
    commit(lake, drop_files("t", *lake.scan("t")["files"]))
    stray(lake, "notes.txt")
    schedule(lake, stray(lake, "scheduled.parquet"), days=0)
    assert lake.job("orphans", older_than="0s")["files_removed"] == 0
    assert len(stored_files(lake)) == 3


def test_a_file_that_the_catalog_knows_through_another_mount_is_no_orphan(lake):
    fill(lake)
    path = stray(lake, "main/t/mounted.parquet")
    lake.sql("""INSERT INTO ducklake_data_file SELECT (jsonb_populate_record(f, '{"data_file_id": 99,
                "path": "/mnt/lake/main/t/mounted.parquet", "path_is_relative": false}')).*
                FROM ducklake_data_file f""")
    assert (lake.job("orphans")["files_removed"], path.exists()) == (0, True)


def test_the_lakes_option_gives_a_writer_an_hour_to_commit_its_file(lake):
    fill(lake)
    commit(lake, {"op": "set_option", "name": "delete_older_than", "value": "0 seconds"})
    stray(lake, "being-committed.parquet", days=0.01)
    stray(lake, os.fsdecode(b"not-utf8-\xff.parquet"))
    assert lake.job("orphans")["files_removed"] == 0


def test_many_files_that_can_never_be_removed_keep_no_other_back(lake):
    fill(lake)
    for number in range(30):
        schedule(lake, stray(lake, f"{number}.parquet/inside").parent)
    doom(lake, "cleanup", "removable.parquet")
    result = lake.job("cleanup", state="failed")
    assert (result["failure_count"], result["files_removed"]) == (30, 1)


def test_a_path_that_climbs_out_of_a_link_removes_neither_file_that_it_could_mean(lake):
    live = fill(lake)
    other = stray(lake, f"a/{live.name}")
    stray(lake, "a/b/any")
    (live.parent / "link").symlink_to(other.parent / "b")
    schedule(lake, f"{live.parent}/link/../{live.name}")
    lake.job("cleanup")
    assert (live.exists(), other.exists()) == (True, True)


def test_new_contents_at_a_scheduled_path_wait_for_their_import(lake):
    same_size, longer, unchanged = paths = [Path(lake.data_path, f"part-{number}.parquet") for number in range(3)]
    same_size.parent.mkdir(exist_ok=True)
    for number, path in enumerate(paths):
        pq.write_table(pa.table({"x": [number]}), path)
    commit(lake, import_files("t", *paths, create=True))
    lake.job("compact")
    size = same_size.stat().st_size
    pq.write_table(pa.table({"x": [3]}), same_size)
    pq.write_table(pa.table({"x": [4, 5]}), longer)
    assert same_size.stat().st_size == size
    result = lake.job("cleanup", older_than="0s")
    assert (result["files"], len(result["skipped"]), scheduled(lake)) == ([{"path": str(unchanged)}], 2, 0)
    commit(lake, import_files("t", same_size, longer))
    assert_holds(lake, "t", list(range(6)))
    lake.job("compact")
    lake.job("cleanup", older_than="0s")
    assert len(stored_files(lake)) == 1


def test_a_path_that_is_scheduled_a_second_time_goes(lake):
    fill(lake)
    path = Path(lake.data_path, "daily.parquet")
    for values in ([2], [3, 4]):
        pq.write_table(pa.table({"x": values}), path)
        commit(lake, import_files("t", path))
        lake.job("compact")
    lake.job("cleanup", older_than="0s")
    assert not path.exists()
