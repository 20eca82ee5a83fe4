"""What a table remembers of its imports."""

import pytest

from tests.blackbox.support import create, import_files, singles, together


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def put(lake, table, name, value):
    return lake.copy(f"{table}/{name}.parquet", f"SELECT {value}::BIGINT AS x")


def import_new(lake, table, into=None):
    return import_files(into or table, f"{lake.inbox}/{table}/*.parquet", create=True, skip_loaded=True)


def files_taken(lake, table, into=None):
    return lake.tarn.commit(import_new(lake, table, into)).ok()["results"][0]["files"]


def test_the_same_pattern_takes_only_new_files(lake, table):
    first = put(lake, table, "a", 1)
    lake.tarn.commit(import_files(table, first, create=True)).ok()
    put(lake, table, "b", 2)
    assert files_taken(lake, table) == 1
    with lake.unchanged():
        assert files_taken(lake, table) == 0
    assert lake.duck.rows(table) == singles([1, 2])


def test_rows_that_were_deleted_do_not_come_back(lake, table):
    put(lake, table, "a", 1), put(lake, table, "b", 2)
    assert files_taken(lake, table) == 2
    lake.duck(f"DELETE FROM {table} WHERE x = 1")
    lake.job("compact", table)
    assert files_taken(lake, table) == 0
    assert lake.duck.rows(table) == singles([2])


def test_a_truncated_table_forgets_even_within_one_commit(lake, table):
    put(lake, table, "a", 1)
    assert files_taken(lake, table) == 1
    lake.tarn.commit({"op": "truncate_table", "table": table}, import_new(lake, table)).ok()
    assert files_taken(lake, table) == 0
    assert lake.duck.rows(table) == singles([1])


def test_a_file_that_has_changed_is_neither_skipped_nor_added(lake, table):
    path = put(lake, table, "a", 1)
    snapshot = lake.tarn.commit(import_new(lake, table)).ok()["snapshot"]["id"]
    lake.duck(f"DELETE FROM {table}")
    put(lake, table, "a", 2)
    error = lake.tarn.commit(import_new(lake, table)).error(409, "duplicate_file")
    assert error["message"] == f"{path} has changed since snapshot {snapshot} loaded it"
    lake.tarn.commit(import_files(table, path)).ok()
    assert files_taken(lake, table) == 0
    assert lake.duck.rows(table) == singles([2])


def test_a_file_that_duckdb_has_added_is_skipped(lake, table):
    lake.tarn.commit(create(table)).ok()
    lake.duck(f"CALL ducklake_add_data_files($lake, '{table}', '{put(lake, table, 'a', 1)}')")
    put(lake, table, "b", 2)
    assert files_taken(lake, table) == 1
    assert lake.job("load", table, paths=[f"{lake.inbox}/{table}/*"])["files_skipped"] == 2
    assert lake.duck.rows(table) == singles([1, 2])


def test_a_file_that_two_patterns_match_is_taken_once(lake, table):
    path = put(lake, table, "a", 1)
    lake.tarn.commit(import_files(table, path, f"{lake.inbox}/{table}/*", create=True, skip_loaded=True)).ok()
    assert lake.duck.rows(table) == singles([1])


def test_imports_at_the_same_time_take_each_file_once(lake, table):
    lake.tarn.commit(create(table)).ok()
    for value in range(3):
        put(lake, table, value, value)
    assert sum(together(lambda _: files_taken(lake, table), range(6))) == 3
    assert lake.duck.rows(table) == singles(range(3))
