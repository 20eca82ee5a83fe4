"""clone_table. What is expected is what DuckDB read of the source."""

import threading

import pytest

from tests.blackbox.support import append, create, imaginary, import_files, insert, ordered, together
from tests.daily.clone.support import (
    assert_sound,
    clone,
    commit,
    drop,
    duckdb_clears,
    duckdb_maintains,
    fill,
    keys,
    make,
    paths,
    refused,
    run,
    state,
    tarn_clears,
)
from tests.iceberg import reading


def test_every_snapshot_is_cloned_as_it_read_although_its_files_were_rewritten(lake, table):
    make(lake, table)
    states = {}
    for statement in [
        fill(table, 0, 300),
        fill(table, 300, 305),
        f"DELETE FROM {table} WHERE x IN (1, 301)",
        f"ALTER TABLE {table} ADD COLUMN y INTEGER DEFAULT 7",
        fill(table, 400, 403),
        fill(table, 500, 700),
        fill(table, 700, 900),
        f"DELETE FROM {table} WHERE x BETWEEN 10 AND 150",
        f"UPDATE {table} SET y = 8 WHERE x BETWEEN 200 AND 220",
        f"ALTER TABLE {table} ALTER y SET TYPE BIGINT; ALTER TABLE {table} DROP COLUMN s",
    ]:
        snapshot = run(lake, statement)
        states[snapshot] = state(lake, table)
    commit(lake, *[clone(f"{table}_a{snapshot}", table, snapshot=snapshot) for snapshot in states])
    lake.job("flush", table)
    lake.job("compact", table)
    commit(lake, *[clone(f"{table}_b{snapshot}", table, snapshot=snapshot) for snapshot in states])
    for snapshot, rows in states.items():
        assert state(lake, f"{table}_a{snapshot}") == state(lake, f"{table}_b{snapshot}") == rows
        assert reading.read(lake.tarn, f"{table}_b{snapshot}") == ordered(row[:-1] for row in rows)
    assert lake.job("check")["findings"] == []


def test_a_clone_has_the_definition_the_options_and_the_statistics(lake, table):
    lake.duck(f"""CREATE SCHEMA {table}; CREATE TABLE {table} (gone INT, x INTEGER NOT NULL, s VARCHAR DEFAULT 'z');
        ALTER TABLE {table} SET PARTITIONED BY (bucket(2, s)); {fill(table, 0, 30)};
        ALTER TABLE {table} SET PARTITIONED BY (s); ALTER TABLE {table} SET SORTED BY (x DESC); {fill(table, 30, 60)};
        ALTER TABLE {table} ADD COLUMN last INT; ALTER TABLE {table} DROP last; ALTER TABLE {table} DROP gone;
        COMMENT ON TABLE {table} IS 'a'; COMMENT ON COLUMN {table}.x IS 'b';
        CALL ducklake_set_option($lake, 'parquet_compression', 'zstd', table_name => '{table}')""")
    copy = f"{table}.copy"
    result = commit(lake, clone(copy, table))
    ours, theirs = (lake.tarn.get(f"tables/{name}").ok() for name in (table, copy))
    for member in ("columns", "comment", "partition_by", "sort_by", "options"):
        assert theirs[member] == ours[member]
    assert (result["table_id"], result["files_added"]) == (theirs["id"], len(paths(lake, table)))
    assert all(path.is_relative_to(theirs["path"]) for path in paths(lake, copy))
    assert [path.stat().st_ino for path in paths(lake, copy)] == [path.stat().st_ino for path in paths(lake, table)]
    for condition in ("x = 45", "s = 'v1'"):
        assert len(lake.planned(copy, condition)) == len(lake.planned(table, condition)) < result["files_added"]
    lake.duck(f"ALTER TABLE {copy} ADD COLUMN y INT; {fill(copy, 60, 90)}")
    assert lake.tarn.get(f"tables/{copy}").ok()["columns"][-1]["id"] == 5
    assert lake.duck(f"SELECT min(x), max(x), count(DISTINCT rowid) FROM {copy}") == [(0, 89, 90)]
    duckdb_maintains(lake, f"merge_adjacent_files($lake, 'copy', schema => '{table}')")
    assert (keys(lake, copy), keys(lake, table)) == (list(range(90)), list(range(60)))
    assert_sound(lake, copy)


def test_iceberg_clients_see_the_sources_schema_and_write_to_the_clone_alone(lake, table, stage):
    commit(lake, import_files(table, lake.copy(f"{table}.parquet", "SELECT 1 AS old"), create=True))
    renaming = {"op": "rename_column", "table": table, "column": "old", "to": "x"}
    commit(lake, renaming, {"op": "alter_column", "table": table, "column": "x", "nullable": False})
    commit(lake, clone(stage, table))
    ours, theirs = (reading.catalog_of(lake.tarn).load_table(f"main.{name}") for name in (table, stage))
    assert theirs.schema() == ours.schema()
    theirs.append(theirs.scan().to_arrow())
    assert (keys(lake, stage), keys(lake, table)) == ([1, 1], [1])


def test_imported_files_keep_their_mappings_and_folder_values_and_are_not_loaded_twice(lake, table, stage):
    files = [lake.copy(f"{table}/day={day}/part.parquet", f"SELECT {day * 10} AS X") for day in (1, 2)]
    commit(lake, import_files(table, files[0], create=True))
    lake.duck(f"CALL ducklake_add_data_files($lake, '{table}', '{files[1]}')")
    commit(lake, clone(stage, table))
    assert state(lake, stage) == state(lake, table) != []
    for file in files:
        refused(lake, 409, "duplicate_file", import_files(stage, file))


@pytest.mark.parametrize("clear", [duckdb_clears, tarn_clears])
def test_dropping_and_clearing_one_table_never_harms_the_other(lake, table, clear):
    make(lake, table, (0, 100), (100, 200), (200, 203))
    lake.duck(f"DELETE FROM {table} WHERE x < 50")
    rows = state(lake, table)
    commit(lake, clone(f"{table}_a", table), clone(f"{table}_b", table))
    commit(lake, drop(table), drop(f"{table}_a"))
    clear(lake)
    assert list(lake.folder.glob(f"data/main/{table}/*")) == []
    assert state(lake, f"{table}_b") == rows
    lake.job("expire", older_than="0s")
    gone = "SELECT count(*) FROM {} WHERE table_id NOT IN (SELECT table_id FROM ducklake_table)"
    assert [lake.sql(gone.format(name)) for name in ("tarn_clone", "tarn_file_copy")] == [[(0,)]] * 2


def test_a_dropped_or_renamed_table_is_cloned_by_either_name(lake, table):
    (snapshot,) = make(lake, table, (0, 20))
    commit(lake, {"op": "create_tag", "tag": table}, {"op": "rename_table", "table": table, "to": f"{table}_new"})
    commit(lake, clone(f"{table}_a", table, snapshot=snapshot), clone(f"{table}_b", f"{table}_new", snapshot=snapshot))
    commit(lake, drop(f"{table}_new"), clone(f'"{table} é"', f"{table}_new", tag=table))
    commit(lake, {"op": "drop_tag", "tag": table})
    assert [keys(lake, name) for name in (f"{table}_a", f"{table}_b", f'"{table} é"')] == [list(range(20))] * 3
    assert refused(lake, 404, "table_not_found", clone(table, f"{table}_new"))["pointer"] == "/operations/0/from"


def test_a_clone_shares_a_commit_and_a_key(lake, table, stage):
    make(lake, table, (0, 20), (20, 22))
    operations = [{"op": "create_schema", "schema": f'"{table} ?"'}, clone(f'"{table} ?".t', table)]
    operations += [
        clone(stage, table),
        insert(stage, [99, "new"]),
        clone(f"{table}_brief", table),
        drop(f"{table}_brief"),
    ]
    replies = together(lambda _: lake.tarn.commit(*operations, key=table).ok(), range(2))
    assert replies[0] == replies[1]
    assert state(lake, stage) == ordered([*state(lake, f'"{table} ?".t'), (99, "new", 22)])
    assert f"as table main.{stage}" in lake.tarn.get(f"snapshots/{replies[0]['snapshot']['id']}").ok()["message"]
    error = refused(lake, 400, "invalid_request", insert(table, [1, "a"]), clone(f"{table}_late", table))
    assert "an earlier operation" in error["message"]
    refused(lake, 409, "already_exists", clone(stage, table))
    assert lake.job("check")["findings"] == []


def test_clones_are_whole_while_the_source_is_merged_and_cleaned_up(lake, table):
    commit(lake, create(table, {"x": "int64", "s": "varchar"}, partition_by=["s"]))
    is_done = threading.Event()

    def maintain():
        for x in range(8):
            commit(lake, insert(table, [x, "a"], [x, "b"]))
            lake.job("flush", table)
            lake.job("compact", table)
            lake.job("cleanup", older_than="0s")
        is_done.set()

    def make_clones():
        names = []
        while not is_done.is_set() and len(names) < 40:
            names.append(f"{table}_{len(names)}")
            commit(lake, clone(names[-1], table))
        return names

    _, names = together(lambda work: work(), [maintain, make_clones])
    for name in names:
        rows = lake.read(name)
        assert rows == [(x, s) for x in range(len(rows) // 2) for s in "ab"]
        assert all(file["partition_values"] for file in lake.scan(name)["files"])
        assert len(list(lake.folder.glob(f"data/main/{name}/**/*.parquet"))) == len(paths(lake, name))
    commit(lake, *map(drop, names))


def test_a_clone_before_a_truncation_misses_no_row(lake, table):
    commit(lake, create(table))
    names = [f"{table}_{number}" for number in range(8)]
    work = [
        lambda: [commit(lake, insert(table, [x])) for x in range(100)],
        lambda: [commit(lake, clone(name, table), {"op": "truncate_table", "table": table}) for name in names],
    ]
    together(lambda step: step(), work)
    assert sorted(x for name in (table, *names) for (x,) in lake.read(name)) == list(range(100))


def test_rows_that_can_no_longer_be_inlined_are_cloned_after_a_flush(lake, table, stage):
    make(lake, table, (0, 2))
    lake.duck(f"ALTER TABLE {table} ADD v VARIANT")
    assert f"flush job on table main.{table} " in refused(lake, 400, "unsupported", clone(stage, table))["hint"]
    lake.job("flush", table)
    commit(lake, clone(stage, table))
    assert lake.duck(f"SELECT x FROM {stage} ORDER BY x") == [(0,), (1,)]


def test_a_missing_file_is_named_and_no_link_is_left(lake, table, stage):
    make(lake, table, (0, 20))
    commit(lake, append(table, imaginary("lost")))
    assert "lost.parquet does not exist" in refused(lake, 400, "invalid_file", clone(stage, table))["message"]
    assert list(lake.folder.glob(f"data/main/{stage}/*")) == []
    commit(lake, drop(table))
    lake.job("expire", older_than="0s")


def test_a_clone_of_many_files_has_all_their_statistics(lake, table, stage):
    file = lake.write(f"main/{table}/0", [0])
    for number in range(1, 5200):
        (lake.folder / f"data/main/{table}/{number}.parquet").hardlink_to(file["path"])
    bounds = ({"x": {"min": 0, "max": number}} for number in range(5200))
    files = [file | {"path": f"{number}.parquet", "stats": stats} for number, stats in enumerate(bounds)]
    commit(lake, create(table), append(table, *files))
    assert commit(lake, clone(stage, table))["files_added"] == 5200
    assert len(lake.planned(stage, "x >= 5190")) == 10
    commit(lake, drop(table), drop(stage))
    tarn_clears(lake)
