"""The compact job."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.blackbox.deleting import assert_holds, commit, delete_by_file, delete_positions
from tests.blackbox.support import (
    add_column_below_the_head,
    append,
    assert_bounds_hold,
    create,
    describe,
    imaginary,
    import_files,
)
from tests.maintenance.watching import add_files, history_kept, snapshots_with


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def option(table, name, value):
    return {"op": "set_option", "table": table, "name": name, "value": value}


def without_inlining(lake, table, columns):
    lake.duck(f"CREATE TABLE {table} ({columns})")
    lake.duck(f"CALL ducklake_set_option($lake, 'data_inlining_row_limit', 0, table_name => '{table}')")


def test_small_files_become_one_that_duckdb_can_update_and_merge_again(lake, table):
    commit(lake, create(table))
    add_files(lake, table, [1, 2], [3], [4, 5, 6])
    with history_kept(lake, table):
        result = lake.job("compact", table)
    assert (result["files_read"], result["files_written"], result["rows"]) == (3, 1, 6)
    assert len(lake.planned(table)) == 1
    assert lake.planned(table, "x > 6") == []
    add_files(lake, table, [7])
    with history_kept(lake, table):
        lake.duck(f"CALL ducklake_merge_adjacent_files($lake, '{table}')")
    lake.duck(f"UPDATE {table} SET x = 40 WHERE x = 4")
    assert lake.duck(f"SELECT rowid FROM {table} WHERE x = 40") == [(3,)]


def test_deleting_by_file_and_inlined_then_rewriting_and_flushing_keeps_each_count(lake, table):
    commit(lake, create(table))
    add_files(lake, table, range(100))
    file = lake.scan(table)["files"][0]
    commit(lake, delete_by_file(lake, table, file, range(20)))
    commit(lake, delete_positions(table, file, 50))
    with history_kept(lake, table):
        assert lake.job("compact", table)["tasks"] == 0
        assert lake.job("compact", table, purge=True)["rows"] == 79
    with history_kept(lake, table):
        assert lake.job("flush", table)["deletes"] == 21
    snapshots = snapshots_with(lake, table)[1:]
    assert [len(lake.read(table, snapshot=snapshot)) for snapshot in snapshots] == [100, 80, 79, 79, 79]
    assert [len(lake.planned(table, snapshot=snapshot)) for snapshot in snapshots] == [1] * 5


@pytest.mark.parametrize(
    ("threshold", "deleted", "tasks"), [(None, 49, 0), (None, 50, 1), (0.1, 10, 1), (None, 100, 1)]
)
def test_a_file_is_rewritten_once_enough_of_it_is_deleted(lake, table, threshold, deleted, tasks):
    commit(lake, create(table), option(table, "rewrite_delete_threshold", threshold))
    add_files(lake, table, range(100))
    commit(lake, delete_positions(table, lake.scan(table)["files"][0], *range(deleted)))
    with history_kept(lake, table):
        assert lake.job("compact", table)["tasks"] == tasks
    assert sum(file["record_count"] for file in lake.scan(table)["files"]) == 100 - deleted * tasks
    assert_holds(lake, table, range(deleted, 100))


def test_files_of_different_layouts_are_joined_by_field_id(lake, table):
    without_inlining(lake, table, "a INT, gone INT, s STRUCT(p INT, q INT), l STRUCT(u INT, v INT)[]")
    lake.duck(f"""
        INSERT INTO {table} VALUES (1, 1, {{p: 1, q: 2}}, [{{u: 1, v: 2}}, NULL]);
        INSERT INTO {table} VALUES (2, 2, NULL, NULL);
        ALTER TABLE {table} DROP gone; ALTER TABLE {table} ADD gone VARCHAR DEFAULT 'it''s';
        INSERT INTO {table} VALUES (3, {{p: 5, q: NULL}}, [], 'c')""")
    commit(
        lake,
        *(
            {"op": "rename_column", "table": table, "column": old, "to": new}
            for old, new in [("s.p", "r"), ("s.q", "p"), ("s.r", "q"), ("l.element.u", "w")]
        ),
        {"op": "drop_column", "table": table, "column": "l.element.v"},
        {"op": "add_column", "table": table, "column": "s.z", "type": "int32"},
        {"op": "alter_column", "table": table, "column": "a", "type": "int64"},
    )
    lake.duck(f"INSERT INTO {table} VALUES (4000000000, {{q: 7, p: 8, z: 9}}, [{{w: 3}}], NULL)")
    with history_kept(lake, table):
        assert lake.job("compact", table)["skipped"] == []
    assert len(lake.planned(table)) == 1
    assert lake.duck(f"SELECT s.p, s.q, gone FROM {table} WHERE a = 1") == [(2, 1, "it's")]
    assert_bounds_hold(lake, table)


def test_files_merge_only_within_a_partition_and_come_out_sorted(lake, table):
    without_inlining(lake, table, "region VARCHAR, x INT")
    lake.duck(f"INSERT INTO {table} VALUES ('a', 0); ALTER TABLE {table} SET PARTITIONED BY (region)")
    for x in (2, 3, 1):
        lake.duck(f"INSERT INTO {table} VALUES ('a', {x}), ('a/b', {x}), (NULL, {x})")
    lake.duck(f"ALTER TABLE {table} SET SORTED BY (x DESC)")
    with history_kept(lake, table):
        result = lake.job("compact", table)
    assert (result["files_read"], result["files_written"]) == (9, 3)
    for test in ("region = 'a/b'", "region IS NULL"):
        (file,) = lake.scan(table, test)["files"]
        assert pq.read_table(file["path"])["x"].to_pylist() == [3, 2, 1]
        assert lake.duck(f"SELECT count(x) FROM {table} WHERE {test}") == [(3,)]


def test_a_sort_key_may_be_an_expression(lake, table):
    without_inlining(lake, table, "x INT")
    lake.duck(f"INSERT INTO {table} VALUES (10), (21); INSERT INTO {table} VALUES (12), (30)")
    lake.duck(f"ALTER TABLE {table} SET SORTED BY (x % 10 DESC, x)")
    with history_kept(lake, table):
        lake.job("compact", table)
    assert pq.read_table(lake.scan(table)["files"][0]["path"])["x"].to_pylist() == [12, 21, 10, 30]


def test_a_sort_key_that_duckdb_might_split_differently_is_not_run(lake, table):
    without_inlining(lake, table, "x INT")
    lake.duck(f"INSERT INTO {table} VALUES (2); INSERT INTO {table} VALUES (1); ALTER TABLE {table} SET SORTED BY (x)")
    key = "length(\u00a0$q$'$q$)) ); SELECT error('ran'); SELECT ((length($q$'$q$)"
    lake.sql("UPDATE ducklake_sort_expression SET expression = %s WHERE table_id = %s", [key, lake.table_id(table)])
    result = lake.job("compact", table)
    assert (result["files_read"], result["skipped"]) == (2, [])


def test_a_purge_fails_while_a_file_with_deleted_rows_is_leased(lake, table):
    commit(lake, create(table))
    add_files(lake, table, [1, 2])
    commit(lake, delete_positions(table, lake.scan(table)["files"][0], 0))
    (task,) = lake.tarn.post("tasks", {"type": "compact", "table": table}).ok()["tasks"]
    lake.job("compact", table, "failed", purge=True)
    lake.tarn.request("DELETE", f"tasks/{task['id']}").ok()
    assert lake.job("compact", table, purge=True)["rows"] == 1


def test_a_file_with_a_column_that_came_later_keeps_it(lake, table):
    commit(lake, create(table))
    add_files(lake, table, [1])
    early = lake.copy(f"{table}.parquet", "SELECT 2::BIGINT AS x, 5 AS y", "FORMAT parquet, FIELD_IDS {x: 1, y: 2}")
    commit(lake, append(table, describe(early)))
    commit(lake, {"op": "add_column", "table": table, "column": "y", "type": "int32"})
    with history_kept(lake, table):
        assert lake.job("compact", table)["files_read"] == 2
    assert lake.read(table) == [(1, None), (2, 5)]


def test_no_output_is_planned_past_the_target_size(lake, table):
    commit(lake, create(table))
    add_files(lake, table, *[range(first, first + 1000) for first in range(0, 9000, 1000)])
    size = max(file["file_size_bytes"] for file in lake.scan(table)["files"]) + 8 * 1000
    commit(lake, option(table, "target_file_size", 3 * size))
    assert lake.job("compact", table, dry_run=True)["files_written"] == 3
    lake.job("compact", table)
    assert all(file["file_size_bytes"] <= 3 * size for file in lake.scan(table)["files"])
    assert 1 < len(lake.planned(table)) <= 3
    assert_holds(lake, table, range(9000))


def test_imported_files_are_merged_with_their_hive_values_and_never_scheduled_for_removal(lake, table):
    paths = [lake.copy(f"{table}/year={year}/a.parquet", f"SELECT {year - 2000} AS X") for year in (2023, 2024)]
    commit(lake, import_files(table, *paths, create=True))
    with history_kept(lake, table):
        assert lake.job("compact", table)["files_read"] == 2
    lake.job("cleanup", table, older_than="0s")
    assert all(Path(path).exists() for path in paths)
    assert lake.read(table) == [(23, 2023), (24, 2024)]
    assert lake.sql("SELECT 1 FROM ducklake_files_scheduled_for_deletion WHERE path LIKE '%%inbox%%'") == []


def test_a_file_that_cannot_be_read_is_skipped_with_the_reason_and_the_rest_merged(lake, table):
    commit(lake, create(table), append(table, imaginary("lost")))
    add_files(lake, table, [1], [2])
    result = lake.job("compact", table)
    assert result["files_read"] == 2
    assert "lost.parquet" in result["skipped"][0]["reason"]
    assert len(lake.planned(table)) == 2


def test_a_table_that_opts_out_is_compacted_only_by_name(new_lake):
    with new_lake() as lake:
        lake.tarn.commit(create("t"), create("u"), option("t", "auto_compact", False)).ok()
        for table in "tu":
            add_files(lake, table, [1], [2])
        assert lake.job("compact")["skipped"] == [{"table": "main.t", "reason": "its option auto_compact is off"}]
        assert [len(lake.planned(table)) for table in "tu"] == [2, 1]
        assert lake.job("compact", "t")["files_read"] == 2


def test_an_encrypted_lake_is_skipped_with_the_reason(new_lake):
    with new_lake() as lake:
        lake.attach(encrypted=1)("CREATE TABLE t AS SELECT 1 AS x")
        for kind in ("flush", "compact"):
            result = lake.job(kind, "t")
            assert result["tasks"] == 0
            assert "encrypted" in result["skipped"][0]["reason"]


def test_a_variant_column_is_skipped_with_the_reason(lake, table):
    without_inlining(lake, table, "v VARIANT")
    lake.duck(f"INSERT INTO {table} VALUES (1); INSERT INTO {table} VALUES ('a')")
    result = lake.job("compact", table)
    assert result["tasks"] == 0
    assert "variant" in result["skipped"][0]["reason"]


def test_duckdb_finds_a_blob_in_a_joined_file(lake, table):
    without_inlining(lake, table, "b BLOB")
    for _ in range(2):
        lake.duck(f"INSERT INTO {table} VALUES ('\\x00a')")
    lake.duck(f"INSERT INTO {table} SELECT '\\x00a' FROM range(98)")
    assert lake.job("compact", table)["files_read"] == 3
    assert lake.duck(f"SELECT count(*) FROM {table} WHERE b = '\\x00a'::BLOB") == [(100,)]


def test_a_column_that_the_cache_has_missed_keeps_its_values(new_lake):
    with new_lake() as lake:
        add_column_below_the_head(lake)
        writer = lake.attach()
        for _ in range(2):
            writer("INSERT INTO t SELECT i, i FROM range(100) r(i)")
        assert lake.job("compact", "t")["files_written"] == 1
        assert lake.attach()("SELECT sum(x), sum(y) FROM t") == [(9900, 9900)]
