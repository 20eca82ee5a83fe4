"""An Iceberg reader gets DuckLake's rows, however they are stored."""

from datetime import datetime
from decimal import Decimal

import pytest

from tests.blackbox.support import create, import_files, insert, singles
from tests.iceberg.reading import assert_agrees, entries_of, load, metadata_of, plan, read, refusal


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def copies_in(lake, table):
    return [entry for entry in entries_of(metadata_of(lake.tarn, table)) if "/copy-" in entry["file_path"]]


def test_inlined_rows_and_both_kinds_of_delete(lake, table):
    steps = [
        "CREATE TABLE {t} (x BIGINT, s VARCHAR)",
        "INSERT INTO {t} VALUES (1, 'a'), (2, NULL), (3, 'c')",
        "INSERT INTO {t} SELECT range, 'f' || range FROM range(100, 400)",
        "DELETE FROM {t} WHERE x IN (2, 105)",
        "DELETE FROM {t} WHERE x BETWEEN 200 AND 260",
        "UPDATE {t} SET s = 'new' WHERE x IN (1, 101)",
        "DELETE FROM {t} WHERE x BETWEEN 300 AND 330",
    ]
    for step in steps:
        lake.duck(step.format(t=table))
        assert read(lake.tarn, table) == lake.duck.rows(table)
    assert len(assert_agrees(lake, table)) == len(steps)


@pytest.mark.parametrize("maintainer", ["tarn", "duckdb"])
def test_earlier_snapshots_of_flushed_and_merged_files(new_lake, maintainer):
    with new_lake() as lake:
        lake.serve()
        lake.duck("CREATE TABLE t (x BIGINT)")
        for first in (0, 100, 200):
            lake.duck(f"INSERT INTO t VALUES ({first - 1}); INSERT INTO t FROM range({first}, {first + 50})")
        before = assert_agrees(lake, "t")
        if maintainer == "tarn":
            lake.job("flush", "t")
            lake.job("compact", "t")
            lake.job("cleanup", older_than="0s")
        else:
            lake.duck("""CALL ducklake_flush_inlined_data($lake); CALL ducklake_merge_adjacent_files($lake);
                         CALL ducklake_cleanup_old_files($lake, cleanup_all => true)""")
        lake.attach()("DELETE FROM t WHERE x BETWEEN 30 AND 120")
        assert len(lake.scan("t")["files"]) == 1
        assert assert_agrees(lake, "t")[: len(before)] == before


def test_renamed_widened_dropped_and_added_columns(lake, table):
    lake.duck(f"""
        CREATE TABLE {table} (a INT, b FLOAT, gone VARCHAR, s STRUCT(p INT, q VARCHAR));
        INSERT INTO {table} SELECT range, range / 4, 'g', {{p: range, q: 'q'}} FROM range(50);
        INSERT INTO {table} VALUES (-1, 0.5, 'i', NULL);
        ALTER TABLE {table} RENAME a TO first; ALTER TABLE {table} ALTER first TYPE BIGINT;
        ALTER TABLE {table} ALTER b TYPE DOUBLE; ALTER TABLE {table} DROP gone;
        ALTER TABLE {table} ADD gone VARCHAR; ALTER TABLE {table} ADD d INT DEFAULT 7;
        INSERT INTO {table} SELECT range, 1, NULL, 'back', NULL FROM range(50, 80);
        DELETE FROM {table} WHERE first < 20 AND first > 0""")
    assert_agrees(lake, table)
    assert metadata_of(lake.tarn, table)["format-version"] == 2
    assert read(lake.tarn, table, row_filter="d = 7 AND first = 25", selected_fields=("first",)) == [(25,)]


def test_a_default_needs_format_3_where_copies_are_not_cheap(lake, table):
    lake.duck(f"CREATE TABLE {table} AS FROM range(50) t(x); ALTER TABLE {table} ADD d INT DEFAULT 7")
    server = lake.replica("--iceberg-copy-limit", "1")
    metadata = metadata_of(server, table)
    assert metadata["format-version"] == 3
    assert read(server, table) == lake.duck.rows(table)
    message = refusal(load(server, table, {"User-Agent": "ClickHouse/26.1"}), 400, "BadRequestException")
    assert "column d has a default" in message


def test_types_that_iceberg_lacks_are_copied_into_wider_ones(lake, table):
    values = "4294967295, 18446744073709551615, TIMESTAMP '2024-01-02 03:04:05.678', TIMESTAMP '2024-01-02', '[1]'"
    lake.duck(f"""
        CREATE TABLE {table} (a UINTEGER, b UBIGINT, c TIMESTAMP_MS, d TIMESTAMP_S, j JSON);
        INSERT INTO {table} SELECT {values} FROM range(20); INSERT INTO {table} VALUES ({values})""")
    row = (2**32 - 1, Decimal(2**64 - 1), datetime(2024, 1, 2, 3, 4, 5, 678000), datetime(2024, 1, 2), "[1]")
    assert read(lake.tarn, table) == [row] * 21
    assert len(copies_in(lake, table)) == 1


def test_imported_files_by_name_by_old_name_and_with_folder_values(lake, table):
    plain = lake.copy(f"{table}/plain.parquet", "SELECT range AS x, 'p' AS city FROM range(30)")
    hive = lake.copy(f"{table}/city=Oslo/f.parquet", "SELECT range AS x FROM range(30, 60)")
    lake.tarn.commit(create(table, {"x": "int64", "city": "varchar"}), import_files(table, plain)).ok()
    assert_agrees(lake, table)
    assert copies_in(lake, table) == []
    lake.attach()(f"""CALL ducklake_add_data_files($lake, '{table}', '{hive}', hive_partitioning => true);
                      ALTER TABLE {table} RENAME x TO y; DELETE FROM {table} WHERE y % 2 = 0""")
    assert_agrees(lake, table)
    assert len(copies_in(lake, table)) == 2


def test_a_file_that_was_added_twice_has_its_own_deletes(lake, table):
    path = lake.copy(f"{table}.parquet", "FROM range(40) t(x)")
    add = f"CALL ducklake_add_data_files($lake, '{table}', '{path}');"
    lake.duck(f"CREATE TABLE {table} (x BIGINT); {add}{add} DELETE FROM {table} WHERE rowid BETWEEN 50 AND 70")
    assert len(read(lake.tarn, table)) == 59
    assert_agrees(lake, table)


@pytest.mark.parametrize(
    ("key", "transforms"),
    [("x", ["identity"]), ("bucket(4, x), s", ["bucket[4]", "identity"]), ("year(d), month(d)", [])],
)
def test_partitions_prune_without_losing_rows(lake, table, key, transforms):
    lake.duck(f"""
        CREATE TABLE {table} (x INT, s VARCHAR, d DATE); ALTER TABLE {table} SET PARTITIONED BY ({key});
        INSERT INTO {table} SELECT nullif(i % 5, 0), 's' || i % 2, DATE '2023-11-01' + i::INT FROM range(120) r(i);
        DELETE FROM {table} WHERE d < '2023-12-20'""")
    metadata = metadata_of(lake.tarn, table)
    spec = metadata["partition-specs"][metadata["default-spec-id"]]
    assert [field["transform"] for field in spec["fields"]] == transforms
    for condition in ("x = 3", "x IS NULL", "s = 's1' AND x > 2", "d >= '2024-01-15'"):
        expected = sorted(lake.duck(f"FROM {table} WHERE {condition}"), key=repr)
        assert read(lake.tarn, table, row_filter=condition) == expected != []


@pytest.mark.parametrize(
    ("kind", "remedy"),
    [("INTERVAL", "seconds"), ("TIMETZ", "as time"), ("STRUCT(deep INTERVAL[])", "column odd.deep.element")],
)
def test_a_type_that_iceberg_cannot_say_is_refused_beforehand_and_when_read(lake, table, kind, remedy):
    lake.duck(f"CREATE TABLE {table} (x INT, odd {kind}); INSERT INTO {table} VALUES (1, NULL)")
    verdict = lake.tarn.get(f"tables/{table}").ok()["iceberg"]
    (checked,) = lake.job("check", table)["iceberg_refusals"]
    assert not verdict["servable"]
    for reply in (load(lake.tarn, table), plan(lake.tarn, table)):
        assert verdict["refusal"] in refusal(reply, 400, "BadRequestException")
    assert "column odd" in checked["reason"]
    assert remedy in verdict["refusal"]
    assert remedy in lake.command("check", "--table", table).stdout

    lake.duck(f"ALTER TABLE {table} DROP odd")
    assert assert_agrees(lake, table) == [lake.head()]


def test_copies_past_the_limit_are_refused_beforehand_and_when_read(lake, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT (2 ** 31 + range)::UINTEGER AS big FROM range(50)")
    server = lake.replica("--iceberg-copy-limit", "100")
    assert lake.tarn.get(f"tables/{table}", check_iceberg="true").ok()["iceberg"]["copied_bytes"] > 100
    assert read(lake.tarn, table) == lake.duck.rows(table)
    verdict = server.get(f"tables/{table}", check_iceberg="true").ok()["iceberg"]
    assert "column big is stored as uint32" in verdict["refusal"]
    assert verdict["refusal"] in refusal(load(server, table), 400, "BadRequestException")


def test_a_number_past_38_digits_is_refused(lake, table):
    lake.tarn.commit(create(table, {"x": "int128"}), insert(table, [str(10**38 - 1)])).ok()
    assert read(lake.tarn, table) == singles([Decimal(10**38 - 1)])
    lake.tarn.commit(insert(table, [str(10**38)])).ok()
    assert "column x has a value" in refusal(load(lake.tarn, table), 400, "BadRequestException")


def test_an_earlier_snapshot_of_an_imported_file_whose_name_goes_to_a_new_column(lake, table):
    path = lake.copy(f"{table}.parquet", "SELECT 1 AS a, 2 AS z")
    lake.duck(f"CREATE TABLE {table} (a INT, z INT); CALL ducklake_add_data_files($lake, '{table}', '{path}')")
    for step in ("RENAME a TO b", "ADD a INT", "DROP z"):
        assert_agrees(lake, table)
        lake.duck(f"ALTER TABLE {table} {step}")
