"""import_files, read back by DuckDB and through plans."""

from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.support import assert_bounds_hold, create, describe, import_files, ordered, singles
from tests.harness import sql_literal


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def test_a_glob_creates_a_table_with_the_files_types_and_rows(lake, table):
    query = """SELECT range AS id, 'é' || range AS "Name", (range / 4)::DECIMAL(9, 2) AS price, [range, NULL] AS l,
                      {{a: range, b: ['x']}} AS st, MAP {{'k': range}} AS m, DATE '2024-01-01' + range::INT AS day
               FROM range({0}, {0} + 30)"""
    paths = [lake.copy(f"{table}/{start}.parquet", query.format(start)) for start in (0, 100)]
    (lake.inbox / table / "_SUCCESS").touch()
    [result] = lake.tarn.commit(import_files(table, f"{lake.inbox}/{table}/*.parquet", create=True)).ok()["results"]
    assert (result["files"], result["rows"]) == (2, 60)
    assert lake.duck.rows(table) == lake.duck.rows(f"read_parquet({paths})")
    assert [row[:2] for row in lake.duck(f"DESCRIBE {table}")] == [
        row[:2] for row in lake.duck(f"DESCRIBE '{paths[0]}'")
    ]
    assert lake.duck(f"SELECT count(DISTINCT rowid), min(id), max(id) FROM {table}") == [(60, 0, 129)]
    [file] = lake.scan(table, "st.a > 50")["files"]
    assert file.items() >= describe(paths[1]).items()
    assert_bounds_hold(lake, table)


def test_columns_match_by_name_even_against_the_files_field_ids(lake, table):
    path = lake.copy(f"{table}.parquet", "SELECT 'b' AS B, 1::SMALLINT AS A", "FIELD_IDS {B: 1, A: 2}")
    lake.tarn.commit(create(table, {"a": "int64", "b": "varchar"}), import_files(table, path)).ok()
    assert lake.duck.rows(table) == lake.read(table) == [(1, "b")]


def test_missing_and_extra_columns_each_need_their_switch(lake, table):
    path = lake.copy(f"{table}.parquet", "SELECT 1 AS x, 2 AS surplus")
    lake.tarn.commit(create(table, {"x": "int32", "absent": "int32"})).ok()
    for switch, cause in [("allow_missing", "surplus"), ("ignore_extra_columns", "absent")]:
        error = lake.tarn.commit(import_files(table, path, **{switch: True})).error(400, "schema_mismatch")
        assert cause in error["message"]
    lake.tarn.commit(import_files(table, path, allow_missing=True, ignore_extra_columns=True)).ok()
    assert lake.duck.rows(table) == lake.read(table, filter="absent IS NULL") == [(1, None)]


def test_hive_folders_give_values_byte_for_byte_and_prune(lake, table):
    regions = ["a/b", "100%", "é +#?'", "", None]
    for number, region in enumerate(regions):
        folder = "__HIVE_DEFAULT_PARTITION__" if region is None else quote(region, safe="")
        lake.copy(f"{table}/region={folder}/{number}.parquet", f"SELECT {number} AS x")
    definition = create(table, {"x": "int32", "region": "varchar"}, partition_by=["region"])
    lake.tarn.commit(definition, import_files(table, f"{lake.inbox}/{table}/**/*.parquet")).ok()
    assert lake.duck.rows(table) == lake.read(table) == ordered(enumerate(regions))
    for number, region in enumerate(regions):
        filter = "region IS NULL" if region is None else f"region = {sql_literal(region)}"
        assert lake.planned(table, filter) == [str(number)]
        assert lake.duck(f"SELECT x FROM {table} WHERE {filter}") == [(number,)]


def test_odd_paths_come_back_byte_for_byte(lake, table):
    names = ["a%20b", "a b", "a+#b", 'it\'s "é"', "a?b"]
    paths = [lake.copy(f"{table}/{name}.parquet", f"SELECT {number} AS x") for number, name in enumerate(names)]
    lake.tarn.commit(import_files(table, *paths, create=True)).ok()
    assert sorted(file["path"] for file in lake.scan(table)["files"]) == sorted(paths)
    assert lake.read(table) == lake.duck.rows(table) == singles(range(len(names)))


def test_bounds_span_all_row_groups_and_allow_for_nan(lake, table):
    path = lake.inbox / f"{table}.parquet"
    rows = {"x": [5, None, 1, 9, None, None], "f": [1.0, float("nan"), 2.0, -0.0, 3.0, 1.0], "bare": list("abcdef")}
    pq.write_table(pa.table(rows), path, row_group_size=2, write_statistics=["x", "f"])
    lake.tarn.commit(import_files(table, path, create=True)).ok()
    assert_bounds_hold(lake, table)
    for filter in ["x = 1", "x = 9", "x IS NULL", "f > 100", "bare = 'z'", "bare IS NULL"]:
        assert lake.planned(table, filter) == [table], filter
    for filter in ["x = 0", "x = 10", "f < -1"]:
        assert lake.planned(table, filter) == [], filter
    assert len(lake.read(table, filter="f > 100")) == 1


def test_a_file_is_imported_once_however_its_path_is_spelt(lake, table):
    path = Path(lake.copy(f"{table}/one.parquet", "SELECT 1 AS x"))
    lake.tarn.commit(import_files(table, path, create=True)).ok()
    with lake.unchanged():
        for spelling in [path, f"{path.parent}/./one.parquet", f"{path.parent}/*"]:
            assert (
                "one.parquet" in lake.tarn.commit(import_files(table, spelling)).error(409, "duplicate_file")["message"]
            )
    lake.tarn.commit(import_files(f"{table}_other", path, create=True)).ok()
    assert lake.duck.rows(table) == lake.duck.rows(f"{table}_other") == [(1,)]
