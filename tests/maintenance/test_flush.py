"""The flush job."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.blackbox.data.test_inserting import VALUES, wire_rows
from tests.blackbox.deleting import assert_holds, commit, delete_by_file, delete_inlined, delete_positions, put_back
from tests.blackbox.support import assert_bounds_hold, create, insert
from tests.maintenance.watching import add_files, history_kept, inlined_count


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def test_rows_move_into_one_file_and_every_snapshot_keeps_its_own(lake, table):
    commit(lake, create(table), insert(table, [1], [2]))
    lake.duck(f"INSERT INTO {table} VALUES (3), (4)")
    commit(lake, delete_inlined(table, 0))
    commit(lake, delete_inlined(table, 1), put_back(table, {1: [20]}))
    lake.duck(f"UPDATE {table} SET x = 30 WHERE x = 3")
    with history_kept(lake, table):
        result = lake.job("flush", table)
    assert (result["rows"], result["deletes"], result["files_written"], result["skipped"]) == (6, 3, 3, [])
    assert inlined_count(lake, table) == 0
    assert_holds(lake, table, [4, 20, 30])
    with lake.unchanged_but_for_jobs():
        assert lake.job("flush", table)["tasks"] == 0


def test_both_writers_go_on_after_a_flush_with_fresh_row_ids(lake, table):
    commit(lake, create(table), insert(table, [1], [2]))
    lake.duck.rows(table)
    lake.job("flush", table)
    lake.duck(f"INSERT INTO {table} VALUES (3); DELETE FROM {table} WHERE x = 1")
    commit(lake, insert(table, [4]))
    assert lake.duck(f"SELECT rowid, x FROM {table} ORDER BY 1") == [(1, 2), (2, 3), (3, 4)]


def test_inlined_deletes_join_a_delete_file(lake, table):
    commit(lake, create(table))
    add_files(lake, table, range(100))
    file = lake.scan(table)["files"][0]
    commit(lake, delete_positions(table, file, 50))
    commit(lake, delete_by_file(lake, table, file, range(20)))
    lake.duck(f"DELETE FROM {table} WHERE x IN (70, 71)")
    with history_kept(lake, table):
        assert lake.job("flush", table)["deletes"] == 23
    assert inlined_count(lake, table) == 0
    lake.duck(f"DELETE FROM {table} WHERE x >= 80")
    assert_holds(lake, table, set(range(20, 80)) - {50, 70, 71})


LOSSY = {"TIMETZ"}


@pytest.mark.parametrize(("kind", "values"), VALUES, ids=[kind for kind, _ in VALUES])
def test_each_value_survives_a_flush_and_a_merge_and_is_found(lake, table, kind, values):
    commit(lake, create(table, {"id": "int32", "x": kind}))
    for _ in range(2):
        commit(lake, insert(table, *wire_rows(values)))
        before = lake.duck(f"SELECT rowid, id, x::VARCHAR FROM {table} ORDER BY 1")
        assert len(lake.job("flush", table)["skipped"]) == (kind in LOSSY)
    assert lake.job("compact", table)["files_read"] == 2
    assert inlined_count(lake, table) == 2 * len(values) * (kind in LOSSY)
    assert lake.duck(f"SELECT rowid, id, x::VARCHAR FROM {table} ORDER BY 1") == before
    assert lake.duck(f"SELECT id FROM {table} WHERE x IS NULL") == [(len(values),)] * 2
    for number, (text, _) in enumerate(values):
        if "chr(0)" not in text:
            assert lake.duck(f"SELECT id FROM {table} WHERE x = ({text})::{kind}") == [(number,)] * 2
    assert lake.job("check", table)["findings"] == []


@pytest.mark.parametrize(
    ("kind", "lossy", "exact", "reason"),
    [
        ("int128", str(10**38 + 1), "7", "128-bit integer"),
        ("uint128", str(2**128 - 1), "7", "128-bit integer"),
        ("timetz", "24:00:00+00", "01:00:00+00", "24:00"),
        ("timestamp_s", "infinity", "2024-01-01 00:00:00", "microseconds"),
        ("interval", "-1 day", "1 day", "interval"),
        ("interval", "00:00:00.000001", "1 day", "interval"),
    ],
)
def test_a_row_that_parquet_would_change_stays_inlined(lake, table, kind, lossy, exact, reason):
    commit(lake, create(table, {"x": kind}), insert(table, [exact], [lossy], [exact]))
    before = lake.duck(f"SELECT rowid, x::VARCHAR FROM {table} ORDER BY 1")
    result = lake.job("flush", table)
    assert (result["rows"], inlined_count(lake, table)) == (2, 1)
    assert reason in result["skipped"][0]["reason"]
    assert lake.duck(f"SELECT rowid, x::VARCHAR FROM {table} ORDER BY 1") == before


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("STRUCT(a INT)[]", "[{a: 1}]; [NULL]; [NULL, NULL, {a: NULL}]; NULL; []"),
        ("MAP(INT, STRUCT(a INT[]))", "MAP {1: {a: [1, NULL]}}; MAP {1: NULL, 2: NULL}; MAP {1: {a: NULL}}; NULL"),
        ("STRUCT(s STRUCT(a INT), l INT[])", "{s: {a: 1}, l: [1]}; {s: NULL, l: NULL}; NULL; NULL"),
    ],
)
def test_nulls_at_each_depth_survive_a_flush_and_a_merge(lake, table, kind, values):
    commit(lake, create(table, {"x": kind}))
    for _ in range(2):
        lake.duck("".join(f"INSERT INTO {table} VALUES ({value});" for value in values.split(";")))
        with history_kept(lake, table):
            lake.job("flush", table)
            lake.job("compact", table)
    assert len(lake.planned(table)) == 1


def test_rows_of_each_layout_keep_their_meaning(lake, table):
    lake.duck(f"""
        CREATE TABLE {table} (a INT, b VARCHAR, s STRUCT(p INT, q INT));
        INSERT INTO {table} VALUES (1, 'one', {{p: 1, q: 2}});
        ALTER TABLE {table} DROP b; ALTER TABLE {table} ADD b INT DEFAULT 5;
        INSERT INTO {table} VALUES (2, {{p: 3, q: 4}}, 6);
        ALTER TABLE {table} ALTER a TYPE BIGINT; ALTER TABLE {table} RENAME a TO "it's ""a""\";
        INSERT INTO {table} VALUES (3, NULL, NULL);
        DELETE FROM {table} WHERE b = 6""")
    with history_kept(lake, table):
        assert lake.job("flush", table)["rows"] == 3
    assert inlined_count(lake, table) == 0


def test_each_partition_gets_a_file_that_its_filter_finds(lake, table):
    names = ["a/b", "100%", "", None, "it's é +#?", "NULL"]
    columns = {"name": "varchar", "day": "date"}
    commit(lake, create(table, columns, partition_by=["name", "year(day)"]))
    commit(lake, insert(table, *[[name, f"{year}-05-01"] for name in names for year in (2023, 2024)]))
    with history_kept(lake, table):
        assert lake.job("flush", table)["files_written"] == 12
    for name in names:
        test = "name IS NULL" if name is None else "name = '" + name.replace("'", "''") + "'"
        assert len(lake.planned(table, f"{test} AND day < '2024-01-01'")) == 1
        assert lake.duck(f"SELECT name FROM {table} WHERE {test}") == [(name,)] * 2
    assert_bounds_hold(lake, table)


@pytest.mark.parametrize("keys", ["name", "year(day), bucket(2, name), year(again)"])
def test_duckdb_merges_its_own_files_with_flushed_ones(lake, table, keys):
    rows = "SELECT name, DATE '2024-01-01', DATE '2023-01-01' FROM (VALUES ('a/ é'), (NULL)) v(name)"
    lake.duck(f"""
        CREATE TABLE {table} (name VARCHAR, day DATE, again DATE); ALTER TABLE {table} SET PARTITIONED BY ({keys});
        INSERT INTO {table} {rows}, range(20); INSERT INTO {table} {rows}""")
    lake.job("flush", table)
    assert len({Path(file["path"]).parent for file in lake.scan(table)["files"]}) == 2
    with history_kept(lake, table):
        lake.duck(f"CALL ducklake_merge_adjacent_files($lake, '{table}')")


@pytest.mark.parametrize(("kind", "form"), [("DOUBLE", "{}"), ("FLOAT[]", "[{}]")])
def test_the_sign_of_zero_survives_a_flush_and_a_merge(lake, table, kind, form):
    commit(lake, create(table, {"x": kind}))
    for zeros in (["0.0", "-0.0"], ["0.0"]):
        commit(lake, insert(table, *[[json.loads(form.format(zero))] for zero in zeros * 100]))
        lake.job("flush", table)
    assert lake.job("compact", table)["files_read"] == 2
    assert lake.duck(f"SELECT count(*) FROM {table} WHERE contains(x::VARCHAR, '-')") == [(100,)]


def test_the_file_follows_the_sort_order_and_the_compression(lake, table):
    commit(lake, create(table, sort_by=["x DESC NULLS FIRST"]), insert(table, [2], [None], [3]))
    commit(
        lake,
        insert(table, [1], [5]),
        {"op": "set_option", "table": table, "name": "parquet_compression", "value": "zstd"},
    )
    commit(lake, delete_inlined(table, 0))
    with history_kept(lake, table):
        lake.job("flush", table)
    (path,) = (file["path"] for file in lake.scan(table)["files"] if file["record_count"] > 1)
    assert pq.read_table(path)["x"].to_pylist() == [None, 5, 3, 1]
    assert pq.read_metadata(path).row_group(0).column(0).compression == "ZSTD"


def test_a_backlog_larger_than_one_task_is_flushed_whole(lake, table):
    commit(lake, create(table))
    for first in range(0, 60_000, 10_000):
        commit(lake, insert(table, *[[x] for x in range(first, first + 10_000)]))
    result = lake.job("flush", table)
    assert (result["rows"], result["tasks"], inlined_count(lake, table)) == (60_000, 3, 0)
    assert lake.duck(f"SELECT count(DISTINCT x), count(*) FILTER (x = rowid) FROM {table}") == [(60_000, 60_000)]


def test_the_change_feed_is_the_same_after_a_flush_and_a_merge(lake, table):
    first = commit(lake, create(table))
    commit(lake, insert(table, [1], [2]))
    lake.job("flush", table)
    commit(lake, insert(table, [3], [4]))
    lake.job("flush", table)
    commit(lake, insert(table, [5], [6]))
    commit(lake, delete_inlined(table, 4))
    query = f"FROM ducklake_table_changes($lake, 'main', '{table}', {first}, {lake.head()}) ORDER BY ALL"
    before = lake.duck(query), lake.changes(table, first)
    lake.job("flush", table)
    lake.job("compact", table)
    assert (lake.duck(query), lake.changes(table, first)) == before
    assert len(before[1]) == 7
