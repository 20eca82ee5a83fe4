"""What a plan holds, and that a reader gets the table's rows from it."""

import base64
import gzip
import json
from pathlib import Path

import pytest

from tests.blackbox.support import append, create, describe, imaginary, ordered, singles


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def test_a_file_is_described_as_it_lies_on_disk(lake, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT range::INT AS x, nullif(range % 4, 0) / 2 AS y FROM range(100)")
    [path] = Path(lake.data_path, "main", table).iterdir()
    [(file_id,)] = lake.sql("SELECT data_file_id FROM ducklake_data_file WHERE path = %s", [path.name])
    stats = {"y": {"min": 0.5, "max": 1.5, "null_count": 25, "value_count": 75, "contains_nan": False}}
    assert lake.scan(table, columns=["Y", "x"], stats=["y"]) == {
        "table": f"main.{table}",
        "table_id": lake.table_id(table),
        "columns": [
            {"id": 2, "name": "y", "type": "float64", "nullable": True},
            {"id": 1, "name": "x", "type": "int32", "nullable": True},
        ],
        "column_positions": [1, 0],
        "files": [{"id": file_id, "row_id_start": 0, "stats": stats} | describe(path)],
        "inlined": {"row_ids": [], "rows": []},
        "summary": {
            "files_total": 1,
            "files_planned": 1,
            "records_planned": 100,
            "bytes_planned": path.stat().st_size,
            "inlined_rows": 0,
        },
        "warnings": [],
    }


def test_scans_are_answered_in_order_each_with_its_own_filter(lake, table):
    lake.duck(f"CREATE TABLE {table} AS FROM range(100); CREATE TABLE {table}b AS SELECT 7 AS x")
    scans = [{"table": f"{table}b"}, {"table": table, "filter": "range > 500"}, {"table": table}]
    plan = lake.tarn.plan(*scans).ok()
    assert plan["snapshot"]["id"] == lake.head()
    assert [(len(scan["files"]), scan["inlined"]["rows"]) for scan in plan["scans"]] == [(0, [[7]]), (0, []), (1, [])]


def test_summary_only_counts_without_listing(lake, table):
    lake.duck(f"CREATE TABLE {table} AS FROM range(100); INSERT INTO {table} FROM range(100, 150)")
    lake.duck(f"INSERT INTO {table} VALUES (5), (500)")
    scan = lake.scan(table, "range >= 100", summary_only=True)
    assert (scan["files"], scan["inlined"]["rows"]) == ([], [])
    counts = {"files_total": 2, "files_planned": 1, "records_planned": 50, "inlined_rows": 1}
    assert scan["summary"].items() >= counts.items()


def test_inlined_rows_follow_the_requested_columns_and_the_filter(lake, table):
    lake.duck(f"""
        CREATE TABLE {table} (x INT, s VARCHAR, hidden INT);
        INSERT INTO {table} VALUES (1, 'a', 0), (2, 'b', 1), (3, 'c', 1);
        DELETE FROM {table} WHERE x = 3""")
    assert lake.scan(table, "hidden = 1", columns=["s", "x"])["inlined"] == {"row_ids": [1], "rows": [["b", 2]]}


def test_both_kinds_of_delete_are_listed_on_their_file(lake, table):
    lake.duck(f"""
        CREATE TABLE {table} AS SELECT range AS x FROM range(100);
        DELETE FROM {table} WHERE x < 20;
        DELETE FROM {table} WHERE x IN (77, 33)""")
    [file] = lake.scan(table)["files"]
    [path] = Path(lake.data_path, "main", table).glob("*-delete.parquet")
    expected = {"path": str(path), "format": "parquet", "delete_count": 20, "file_size_bytes": path.stat().st_size}
    assert file["delete_file"].items() >= expected.items()
    assert file["deleted_positions"] == [33, 77]
    assert lake.read(table) == singles(set(range(20, 100)) - {33, 77})


def test_a_position_deleted_in_both_ways_is_dropped_once(lake, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT range AS x FROM range(100)")
    rival = lake.attach()
    rival(f"BEGIN; DELETE FROM {table} WHERE x BETWEEN 50 AND 79")
    lake.duck(f"DELETE FROM {table} WHERE x = 50")
    rival("COMMIT")
    assert lake.read(table) == singles([*range(50), *range(80, 100)])


def test_a_merged_file_is_partial_only_before_its_last_source(lake, table):
    lake.duck(f"CREATE TABLE {table} AS FROM range(20)")
    first = lake.head()
    lake.duck(f"INSERT INTO {table} FROM range(20, 40); CALL ducklake_merge_adjacent_files($lake, '{table}')")
    [then], [now] = lake.scan(table, snapshot=first)["files"], lake.scan(table)["files"]
    assert (then["path"], then["partial"], now.get("partial")) == (now["path"], True, None)
    assert lake.read(table, snapshot=first) == singles(range(20))


def test_partition_values_come_in_key_order(lake, table):
    lake.duck(f"""
        CREATE TABLE {table} (x INT, region VARCHAR, day DATE);
        ALTER TABLE {table} SET PARTITIONED BY (year(day), region);
        INSERT INTO {table} SELECT range, if(range < 20, 'a/b', NULL), '2024-05-06' FROM range(40)""")
    files = lake.scan(table)["files"]
    assert ordered(file["partition_values"] for file in files) == [["2024", "a/b"], ["2024", None]]
    assert {file["partition_id"] for file in files} == {lake.tarn.get(f"tables/{table}").ok()["partition_id"]}


@pytest.mark.parametrize("rows", [3, 30], ids=["inlined", "in files"])
def test_old_rows_read_at_every_later_schema(lake, table, rows):
    lake.duck(f"CREATE TABLE {table} (a INT, b VARCHAR, f FLOAT, st STRUCT(p INT, q VARCHAR))")
    lake.duck(f"INSERT INTO {table} SELECT range, 'b' || range, 0.1, {{p: range, q: 'a, b'}} FROM range({rows})")
    expected = {}
    for change in [
        "ADD COLUMN c INT DEFAULT 42",
        "ALTER c SET DEFAULT 7",
        "RENAME b TO renamed",
        "ADD COLUMN b VARCHAR",
        "ALTER a TYPE BIGINT",
        "ALTER f TYPE DOUBLE",
        "DROP COLUMN c",
        "ADD COLUMN c INT",
        "ADD COLUMN st.r INT",
        "DROP COLUMN st.q",
    ]:
        lake.duck(f"ALTER TABLE {table} {change}; INSERT INTO {table} (a) FROM range({rows})")
        expected[lake.head()] = lake.duck.rows(table)
    assert {snapshot: lake.read(table, snapshot=snapshot) for snapshot in expected} == expected


def test_files_that_duckdb_added_are_read_through_their_mapping(lake, table):
    path = lake.copy("region=north/a.parquet", "SELECT [1, 2] AS l, {'P': 3} AS st, 5 AS X, 'unused' AS extra")
    lake.duck(f"""
        CREATE TABLE {table} (x INT, st STRUCT(p INT), l INT[], region VARCHAR, absent INT);
        CALL ducklake_add_data_files($lake, '{table}', '{path}', allow_missing => true, ignore_extra_columns => true);
        ALTER TABLE {table} RENAME x TO y""")
    scan = lake.scan(table)
    [file], [mapping] = scan["files"], scan["mappings"]
    assert (file["path"], file["mapping_id"]) == (path, mapping["id"])
    assert file["path_values"] == [{"column_id": 6, "value": "north"}]
    assert {field["name"]: field["column_id"] for field in mapping["fields"]} == {"X": 1, "st": 2, "l": 4, "region": 6}
    assert lake.read(table) == [(5, {"p": 3}, [1, 2], "north", None)]
    assert lake.planned(table, "absent IS NULL AND region = 'north'") == ["a"]
    assert lake.planned(table, "region = 'south'") == []


def test_blob_bounds_that_duckdb_took_from_an_added_file_lose_no_row(lake, table):
    """These it stores as text, which may look like the hexadecimal that it stores for its own files."""
    path = lake.copy(f"{table}.parquet", "SELECT '12'::BLOB AS x")
    lake.duck(f"CREATE TABLE {table} (x BLOB); CALL ducklake_add_data_files($lake, '{table}', '{path}')")
    assert lake.planned(table, "x = '12'::BLOB") == [table]


def test_an_encrypted_lake_gives_keys_that_open_its_files(new_lake):
    with new_lake() as lake:
        duck = lake.attach(encrypted=True)
        # Without the httpfs extension DuckDB writes encrypted files only with this setting.
        duck("SET force_mbedtls_unsafe = true; CREATE TABLE t AS FROM range(100); DELETE FROM t WHERE range < 30")
        assert lake.tarn.get("/v1/lakes/default").ok()["encrypted"] is True
        [file] = lake.scan("t")["files"]
        for part, rows in [(file, 100), (file["delete_file"], 30)]:
            key = base64.b64decode(part["encryption_key"], validate=True)
            query = "SELECT count(*) FROM read_parquet(?, encryption_config = {footer_key_value: ?})"
            assert duck.connection.execute(query, [part["path"], key]).fetchall() == [(rows,)]


def test_a_table_id_insists_on_the_table_that_was_seen(lake, table):
    lake.duck(f"CREATE TABLE {table} (x INT)")
    seen = lake.table_id(table)
    assert lake.scan(table, table_id=seen)["table_id"] == seen
    lake.duck(f"CREATE OR REPLACE TABLE {table} (x INT)")
    lake.tarn.plan({"table": table, "table_id": seen}).error(409, "conflict")


def test_a_body_is_json_whatever_its_content_type(lake, table):
    lake.duck(f"CREATE TABLE {table} AS SELECT 'a+b&c=%20' AS s")
    request = {"scans": [{"table": table, "filter": "s = 'a+b&c=%20'"}]}
    reply = lake.tarn.post("plan", request, {"Content-Type": "application/x-www-form-urlencoded"})
    assert reply.ok()["scans"][0]["inlined"]["rows"] == [["a+b&c=%20"]]


def test_a_large_plan_is_streamed_whole_and_pruned_across_segments(lake, table):
    count = 20_000
    names = [f"{number:05}" for number in range(count)]
    lake.tarn.commit(create(table)).ok()
    for start in range(0, count, 5000):
        lake.tarn.commit(append(table, *(imaginary(names[n], n, n + 1) for n in range(start, start + 5000)))).ok()
        assert lake.planned(table, f"x = {start}") == names[max(start - 1, 0) : start + 1]

    reply = lake.tarn.plan({"table": table})
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert sorted(Path(file["path"]).stem for file in reply.ok()["scans"][0]["files"]) == names
    compressed = lake.tarn.post("plan", {"scans": [{"table": table}]}, {"Accept-Encoding": "gzip"})
    assert json.loads(gzip.decompress(compressed.body)) == reply.json()
    assert lake.planned(table, "x BETWEEN 4000 AND 9000") == names[3999:9001]
