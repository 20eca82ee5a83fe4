"""A path that comes again: refused while its rows are in the table, and safe from clean-up once it is accepted."""

from pathlib import Path

import pytest

from tests.blackbox.deleting import assert_holds, commit, delete_by_file, delete_positions, drop_files, truncate
from tests.blackbox.support import append, create, describe, import_files, insert

MERGE = "CALL ducklake_merge_adjacent_files($lake, '{}')"
REWRITE = "CALL ducklake_rewrite_data_files($lake, '{}', delete_threshold => 0.01)"
FLUSH = "CALL ducklake_flush_inlined_data($lake, table_name => '{}')"
EXPIRE = "CALL ducklake_expire_snapshots($lake, older_than => now())"
CLEAN_UP = "CALL ducklake_cleanup_old_files($lake, cleanup_all => true)"


@pytest.fixture
def lake(shared_lake):
    return shared_lake


@pytest.fixture(params=["import", "append"])
def load(request):
    """Makes the operation that registers a described file."""
    return append if request.param == "append" else lambda table, file: import_files(table, file["path"])


def fill(lake, table, load):
    """Three files of a hundred values each."""
    files = [lake.write(f"{table}-{n}", range(100 * n, 100 * n + 100)) for n in range(3)]
    commit(lake, create(table), *(load(table, file) for file in files))
    return files


def compact(lake, table, by):
    lake.job("compact", table) if by == "tarn" else lake.duck(MERGE.format(table))
    assert len(lake.scan(table)["files"]) == 1


def clean_up(lake, by):
    if by == "duckdb":
        lake.duck(f"{EXPIRE}; {CLEAN_UP}")
    else:
        lake.job("expire", older_than="0s")
        lake.job("cleanup", older_than="0s")


def assert_refused(lake, operation, file):
    head = lake.head()
    assert file["path"] in lake.tarn.commit(operation).error(409, "duplicate_file")["message"]
    assert lake.head() == head


@pytest.mark.parametrize("by", ["tarn", "duckdb"])
def test_a_compacted_file_is_refused_until_its_last_row_is_deleted(lake, table, load, by):
    files = fill(lake, table, load)
    compact(lake, table, by)
    for statement in ["SELECT 1", "DELETE FROM {} WHERE x BETWEEN 100 AND 198", REWRITE, EXPIRE]:
        lake.duck(statement.format(table))
        assert_refused(lake, load(table, files[1]), files[1])
    lake.duck(f"DELETE FROM {table} WHERE x = 199")
    assert_refused(lake, load(table, files[2]), files[2])
    commit(lake, load(table, files[1]))
    assert_refused(lake, load(table, files[1]), files[1])
    clean_up(lake, by)
    assert_holds(lake, table, range(300))


def test_a_file_is_refused_while_an_update_of_one_of_its_rows_lives(lake, table):
    files = fill(lake, table, append)
    lake.duck(f"UPDATE {table} SET x = 1000 WHERE x = 150; DELETE FROM {table} WHERE x BETWEEN 100 AND 199")
    for statement in ["SELECT 1", FLUSH, REWRITE]:
        lake.duck(statement.format(table))
        assert_refused(lake, append(table, files[1]), files[1])
    lake.duck(f"DELETE FROM {table} WHERE x = 1000")
    commit(lake, append(table, files[1]))
    assert_holds(lake, table, range(300))


@pytest.mark.parametrize("by", ["tarn", "duckdb"])
def test_a_sorted_compaction_does_not_hide_a_files_rows(lake, table, by):
    files = [lake.write(f"{table}-{n}", range(n, 300, 3)) for n in range(3)]
    commit(lake, create(table, sort_by=["x DESC"]), import_files(table, *(file["path"] for file in files)))
    compact(lake, table, by)
    lake.duck(f"DELETE FROM {table} WHERE x % 3 = 1")
    operation = import_files(table, files[1]["path"], files[2]["path"])
    assert lake.tarn.commit(operation).error(409, "duplicate_file")["pointer"] == "/operations/0/paths/1"
    commit(lake, import_files(table, files[1]["path"]))
    assert_holds(lake, table, range(300))


def test_a_restore_decides_which_files_are_in_the_table(lake, table, load):
    files = fill(lake, table, load)
    loaded = lake.head()
    empty = commit(lake, truncate(table))
    commit(lake, load(table, files[0]))
    commit(lake, {"op": "restore_table", "table": table, "to_snapshot": loaded})
    for file in files:
        assert_refused(lake, load(table, file), file)
    commit(lake, {"op": "restore_table", "table": table, "to_snapshot": empty})
    both = lake.tarn.commit({"op": "restore_table", "table": table, "to_snapshot": loaded}, load(table, files[1]))
    both.error(409, "duplicate_file")
    commit(lake, load(table, files[1]))
    assert_holds(lake, table, range(100, 200))


@pytest.mark.parametrize("way", ["positions", "delete file", "truncate"])
@pytest.mark.parametrize("compacted", [False, True])
def test_one_commit_deletes_a_files_rows_and_loads_it_again(lake, table, way, compacted):
    files = fill(lake, table, append)
    if compacted:
        compact(lake, table, "tarn")
    first = lake.scan(table)["files"][0]
    delete = {
        "positions": delete_positions(table, first, *range(100)),
        "delete file": delete_by_file(lake, table, first, range(100)),
        "truncate": truncate(table),
    }[way]
    before = lake.head()
    commit(lake, delete, append(table, files[0]))
    assert_holds(lake, table, range(300), before)
    clean_up(lake, "duckdb")
    assert_holds(lake, table, range(100 if way == "truncate" else 300))


def test_a_file_that_duckdb_imported_is_known_after_tarns_compaction(lake, table):
    paths = [lake.copy(f"{table}-{n}.parquet", f"SELECT {n}::BIGINT AS x") for n in range(3)]
    commit(lake, create(table))
    lake.duck(f"CALL ducklake_add_data_files($lake, '{table}', {paths})")
    compact(lake, table, "tarn")
    lake.tarn.commit(import_files(table, paths[1])).error(409, "duplicate_file")


@pytest.mark.parametrize("by", ["tarn", "duckdb"])
@pytest.mark.parametrize("leaving", ["drop_files", "drop_table", "scheduled"])
def test_a_path_that_is_registered_again_survives_clean_up(lake, table, load, by, leaving):
    file = lake.write(table, range(20))
    first = commit(lake, create(table), load(table, file))
    planned = lake.scan(table)["files"]
    if leaving == "drop_table":
        commit(lake, {"op": "drop_table", "table": table}, create(table))
    else:
        commit(lake, drop_files(table, *planned))
    if leaving == "scheduled":
        lake.duck(EXPIRE)
    commit(lake, load(table, file))
    if leaving != "scheduled":
        assert_holds(lake, table, range(20), first)
    clean_up(lake, by)
    assert Path(file["path"]).exists()
    assert_holds(lake, table, range(20))


def test_a_refused_commit_makes_no_second_path(lake, table, load):
    file = lake.write(table, range(20))
    commit(lake, create(table), load(table, file))
    commit(lake, truncate(table))
    before = Path(file["path"]).stat()
    lake.tarn.commit(load(table, file), insert("absent", [1])).error(404, "table_not_found")
    after = Path(file["path"]).stat()
    assert (after.st_nlink, after.st_mtime_ns) == (before.st_nlink, before.st_mtime_ns)


def test_a_compacted_file_is_refused_after_its_floats_have_been_widened(lake, table):
    bounds = {"stats": {"x": {"min": 0.10000000149011612, "max": 0.10000000149011612}}}
    query, options = "SELECT 0.1::FLOAT AS x FROM range(20)", "FORMAT parquet, FIELD_IDS {x: 1}"
    files = [describe(lake.copy(f"{table}-{n}.parquet", query, options)) | bounds for n in range(2)]
    commit(lake, create(table, {"x": "float32"}), append(table, *files))
    compact(lake, table, "tarn")
    lake.duck(f"ALTER TABLE {table} ALTER x TYPE DOUBLE")
    assert_refused(lake, append(table, files[0]), files[0])


def test_an_old_snapshot_outlives_the_path_that_it_gave_up(lake, table):
    file = lake.write(table, range(20))
    first = commit(lake, create(table), append(table, file))
    commit(lake, truncate(table))
    assert_holds(lake, table, range(20), first)
    commit(lake, append(table, file))
    commit(lake, append(table, lake.write(f"{table}-other", [20])))
    compact(lake, table, "tarn")
    lake.job("cleanup", older_than="0s")
    assert not Path(file["path"]).exists()
    assert_holds(lake, table, range(20), first)


@pytest.mark.parametrize("by", ["tarn", "duckdb"])
def test_new_contents_at_a_scheduled_path_are_loaded_and_survive(lake, table, load, by):
    old = fill(lake, table, load)[1]
    compact(lake, table, by)
    new = lake.write(f"{table}-1", range(101, 201))
    assert new["file_size_bytes"] == old["file_size_bytes"]
    commit(lake, load(table, new))
    clean_up(lake, by)
    assert_holds(lake, table, [*range(300), *range(101, 201)])


def test_an_old_snapshot_does_not_read_the_contents_that_replaced_its_file(lake, table):
    first = commit(lake, create(table), import_files(table, lake.write(table, range(20))["path"]))
    commit(lake, truncate(table), import_files(table, lake.write(table, range(20, 40))["path"]))
    assert not Path(lake.scan(table, snapshot=first)["files"][0]["path"]).exists()
    restore = {"op": "restore_table", "table": table, "to_snapshot": first}
    assert f"{table}.parquet" in lake.tarn.commit(restore).error(400, "invalid_file")["message"]
    clean_up(lake, "duckdb")
    assert_holds(lake, table, range(20, 40))


def test_a_file_of_two_tables_survives_duckdbs_clean_up_of_one(lake, table, load):
    file, other = lake.write(table, range(20)), f"{table}_other"
    commit(lake, create(table), create(other))
    commit(lake, load(table, file), load(other, file))
    assert_refused(lake, load(other, file), file)
    lake.duck(f"DROP TABLE {table}")
    clean_up(lake, "duckdb")
    assert_holds(lake, other, range(20))


def test_a_file_that_clean_up_has_removed_or_is_removing_is_refused(lake, table):
    file = lake.write(table, range(20))
    commit(lake, create(table), append(table, file))
    commit(lake, truncate(table))
    lake.job("expire", older_than="0s")
    with lake.database.connect(autocommit=False) as cleaner:
        cleaner.execute("DELETE FROM ducklake_files_scheduled_for_deletion")
        lake.tarn.commit(append(table, file)).error(409, "conflict")
        cleaner.rollback()
    lake.job("cleanup", older_than="0s")
    assert file["path"] in lake.tarn.commit(append(table, file)).error(400, "invalid_file")["message"]


def test_a_writer_with_one_grant_is_told_that_its_compacted_file_is_a_duplicate(new_lake):
    with new_lake() as lake:
        lake.serve_guarded()
        commit(lake, create("t"))
        writer = lake.caller("write table t")
        paths = [lake.write(f"main/t/{n}", [n])["path"] for n in range(3)]
        writer.commit(import_files("t", *paths)).ok()
        lake.job("compact", "t")
        writer.commit(import_files("t", paths[0])).error(409, "duplicate_file")
