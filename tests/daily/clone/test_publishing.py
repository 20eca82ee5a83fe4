"""publish_table. What is expected is what DuckDB read of the clone."""

import pytest

from tests.blackbox.support import import_files, insert, ordered, together
from tests.daily.clone.support import (
    assert_sound,
    clone,
    commit,
    drop,
    duckdb_clears,
    duckdb_maintains,
    feed,
    fill,
    keys,
    make,
    make_sorted,
    paths,
    publish,
    refused,
    run,
    state,
)
from tests.iceberg import reading


def start(lake, table, stage):
    """Three files, one of them with a delete file, and inlined rows."""
    make(lake, table, (0, 300), (300, 600), (600, 900), (900, 903))
    lake.duck(f"DELETE FROM {table} WHERE x < 20")
    commit(lake, clone(stage, table))


def assert_published(lake, table, stage):
    """Returns the changes in the feed."""
    rows, before, old_rows = state(lake, stage), lake.head(), lake.duck.rows(table)
    commit(lake, publish(table, stage))
    assert state(lake, table) == state(lake, stage) == rows
    assert lake.duck.rows(table, before) == old_rows
    assert_sound(lake, table)
    return feed(lake, table, before)


def test_only_the_difference_is_published_and_again_later(lake, table, stage):
    start(lake, table, stage)
    table_id, kept = lake.table_id(table), paths(lake, table)
    lake.duck(f"DELETE FROM {stage} WHERE x BETWEEN 20 AND 199 OR x IN (300, 900); {fill(stage, 1000, 1020)}")
    deleted = [("delete", x) for x in (*range(20, 200), 300, 900)]
    assert assert_published(lake, table, stage) == deleted + [("insert", x) for x in range(1000, 1020)]
    assert (lake.table_id(table), paths(lake, table)[:3]) == (table_id, kept)
    assert lake.tarn.get(f"snapshots/{lake.head()}").ok()["message"] == f"Publish a clone as table main.{table}"
    assert reading.read(lake.tarn, table) == lake.duck.rows(stage)
    with lake.unchanged():
        assert commit(lake, publish(table, stage))["files_added"] == 0
    lake.duck(f"UPDATE {stage} SET s = 'new' WHERE x = 901; DELETE FROM {stage} WHERE x BETWEEN 301 AND 899")
    changes = assert_published(lake, table, stage)
    assert changes == [("delete", x) for x in range(301, 900)] + [("update_postimage", 901), ("update_preimage", 901)]
    lake.duck(fill(table, 2000, 2020))
    assert lake.duck(f"SELECT count(*) - count(DISTINCT rowid), max(x) FROM {table}") == [(0, 2019)]
    assert 2000 not in keys(lake, stage)


def test_a_file_with_both_kinds_of_deletes_takes_many_more(lake, table, stage):
    make(lake, table, (0, 1000))
    lake.duck(f"DELETE FROM {table} WHERE x < 20; DELETE FROM {table} WHERE x = 999")
    commit(lake, clone(stage, table))
    lake.duck(f"DELETE FROM {stage} WHERE x < 500")
    assert assert_published(lake, table, stage) == [("delete", x) for x in range(20, 500)]


def test_the_columns_come_along_and_no_id_is_used_twice(lake, table, stage):
    start(lake, table, stage)
    lake.duck(f"""ALTER TABLE {stage} ADD COLUMN y INT DEFAULT 7; ALTER TABLE {stage} ADD COLUMN brief INT DEFAULT 5;
        ALTER TABLE {stage} SET PARTITIONED BY (s); {fill(stage, 1000, 1030)}; ALTER TABLE {stage} DROP brief;
        ALTER TABLE {stage} ALTER x SET TYPE BIGINT; ALTER TABLE {stage} RENAME s TO t;
        COMMENT ON TABLE {stage} IS 'a'""")
    assert assert_published(lake, table, stage) == [("insert", x) for x in range(1000, 1030)]
    ours, theirs = (lake.tarn.get(f"tables/{name}").ok() for name in (table, stage))
    assert [ours[member] == theirs[member] for member in ("columns", "partition_by", "comment")] == [True] * 3
    assert len(lake.planned(table, "t = 'v1' AND x >= 1000")) == 1
    lake.duck(f"ALTER TABLE {table} ADD COLUMN z INT; INSERT INTO {table} (x) VALUES (5000000000)")
    assert lake.duck(f"SELECT count(z), min(y), max(x) FROM {table}") == [(0, 7, 5000000000)]


@pytest.mark.parametrize("by_duckdb", [False, True])
def test_flush_compaction_expiry_and_a_new_name_are_no_change(lake, table, stage, by_duckdb):
    start(lake, table, stage)
    lake.duck(f"{fill(stage, 1000, 1002)}; {fill(stage, 1002, 1020)}")
    for name in (table, stage):
        if by_duckdb:
            duckdb_maintains(
                lake, f"flush_inlined_data($lake, table_name => '{name}')", f"merge_adjacent_files($lake, '{name}')"
            )
        else:
            lake.job("flush", name)
            assert lake.job("compact", name)["files_read"] > 1
    lake.duck(f"ALTER TABLE {table} RENAME TO {table}_new")
    duckdb_clears(lake)
    changes = assert_published(lake, f"{table}_new", stage)
    assert [change for change in changes if change[0] in ("insert", "delete")] == [
        ("insert", x) for x in range(1000, 1020)
    ]


def test_rows_that_were_only_moved_stay_out_of_the_feed(lake, table, stage):
    make(lake, table, (0, 300), (300, 600), (900, 903))
    commit(
        lake, clone(stage, table), {"op": "set_option", "table": stage, "name": "parquet_compression", "value": "zstd"}
    )
    lake.duck(f"{fill(stage, 1000, 1002)}; {fill(stage, 1002, 1020)}")
    for name in (table, stage):
        lake.job("flush", name)
        assert lake.job("compact", name)["files_read"] > 1
    kept = paths(lake, table)
    assert assert_published(lake, table, stage) == [("insert", x) for x in range(1000, 1020)]
    assert paths(lake, table)[:1] == kept


CHANGES = [
    "INSERT INTO {} VALUES (5000, 'a')",
    "DELETE FROM {} WHERE x = 400",
    "DELETE FROM {} WHERE x = 901",
    "UPDATE {} SET s = 'new' WHERE x = 901",
    "UPDATE {} SET s = 'new' WHERE x > 800",
    "ALTER TABLE {0} ADD COLUMN y INT; ALTER TABLE {0} DROP y",
    "COMMENT ON TABLE {} IS NULL",
]


def test_every_change_of_the_original_is_a_conflict_even_after_expiry(lake, table):
    start(lake, f"{table}_model", f"{table}_source")
    lake.duck(f"COMMENT ON TABLE {table}_source IS 'a'")
    names = [f"{table}_{number}" for number in range(len(CHANGES))]
    commit(lake, *[clone(name, f"{table}_source") for name in names])
    commit(lake, *[clone(f"{name}_stage", name) for name in names])
    snapshots = [run(lake, change.format(name)) for change, name in zip(CHANGES, names, strict=True)]
    errors = [lake.tarn.commit(publish(name, f"{name}_stage")).error(409, "conflict") for name in names]
    assert f"in snapshot {snapshots[0]}," in errors[0]["message"]
    assert "make a new clone" in errors[0]["hint"]
    lake.job("flush")
    lake.job("compact", purge=True)
    commit(lake, insert(f"{table}_model", [1, "the newest snapshot stays"]))
    duckdb_clears(lake)
    with lake.unchanged():
        for name in names:
            lake.tarn.commit(publish(name, f"{name}_stage")).error(409, "conflict")


def test_an_update_is_a_conflict_although_duckdb_has_counted_the_rows_anew(lake, table):
    before, after = f"{table}_before", f"{table}_after"
    for name in (before, after):
        make(lake, name, (0, 20))
    lake.duck(f"DELETE FROM {after} WHERE x = 0")
    commit(lake, clone(f"{before}_stage", before), clone(f"{after}_stage", after))
    lake.duck(f"UPDATE {before} SET s = 'new' WHERE x = 1")
    duckdb_maintains(
        lake, *[f"rewrite_data_files($lake, '{name}', delete_threshold => 0.01)" for name in (before, after)]
    )
    lake.duck(f"UPDATE {after} SET s = 'new' WHERE x = 1; {fill(f'{after}_stage', 20, 21)}")
    duckdb_clears(lake)
    for name in (before, after):
        refused(lake, 409, "conflict", publish(name, f"{name}_stage"))


def test_ids_that_duckdbs_merge_has_exchanged_stay_distinct(lake, table, stage):
    make_sorted(lake, table, (0, 20), (20, 40))
    commit(lake, clone(stage, table))
    lake.duck(fill(stage, 40, 60))
    duckdb_maintains(lake, f"merge_adjacent_files($lake, '{stage}')")
    assert_published(lake, table, stage)


def test_rounds_of_staging_keep_one_record_of_each_import(lake, table, stage):
    commit(lake, import_files(table, lake.copy(f"{table}.parquet", "SELECT 0 AS x"), create=True))
    commit(lake, import_files(table, lake.copy(f"../data/main/{table}/own.parquet", "SELECT 1 AS x")))
    for x in (2, 3):
        commit(lake, clone(stage, table), import_files(stage, lake.copy(f"{table}_{x}.parquet", f"SELECT {x} AS x")))
        commit(lake, publish(table, stage), drop(stage))
    assert lake.sql(f"SELECT count(*) FROM tarn_registration WHERE table_id = {lake.table_id(table)}") == [(4,)]


def test_a_clone_of_an_earlier_state_and_a_stranger_are_refused(lake, table, stage):
    first, _ = make(lake, table, (0, 20), (20, 40))
    commit(lake, clone(stage, table, snapshot=first), clone(f"{table}_b", table))
    refused(lake, 409, "conflict", publish(table, stage))
    assert "other way round" in refused(lake, 400, "invalid_request", publish(stage, table))["hint"]
    error = refused(lake, 400, "invalid_request", publish(stage, f"{table}_b"))
    assert ("is not a clone of" in error["message"], error["pointer"]) == (True, "/operations/0/from")
    assert refused(lake, 404, "table_not_found", publish(table, "absent"))["pointer"] == "/operations/0/from"


def test_of_several_clones_at_once_one_is_published(lake, table):
    make(lake, table, (0, 20))
    names = [f"{table}_{number}" for number in range(4)]
    commit(lake, *[clone(name, table) for name in names])
    commit(lake, *[insert(name, [100 + number, "a"]) for number, name in enumerate(names)])
    statuses = together(lambda name: lake.tarn.commit(publish(table, name)).status, names)
    assert sorted(statuses) == [200, 409, 409, 409]
    assert keys(lake, table) == [*range(20), 100 + statuses.index(200)]


def test_two_tables_are_published_and_their_clones_dropped_in_one_commit(lake, table):
    names = [f"{table}_a", f"{table}_b"]
    file = lake.copy(f"{table}.parquet", "SELECT 77 AS x, 'a' AS s")
    for name in names:
        make(lake, name, (0, 20))
        commit(lake, clone(f"{name}_stage", name), import_files(f"{name}_stage", file))
    operations = [publish(name, f"{name}_stage") for name in names] + [drop(f"{name}_stage") for name in names]
    before = lake.head()
    assert lake.tarn.commit(*operations, key=table).ok() == lake.tarn.commit(*operations, key=table).ok()
    assert lake.head() == before + 1
    refused(lake, 409, "duplicate_file", import_files(names[0], file))
    duckdb_clears(lake)
    assert [keys(lake, name) for name in names] == [[*range(20), 77]] * 2


def test_what_shares_a_snapshot_with_a_clone_or_a_publish_is_not_overlooked(lake, table, stage):
    make(lake, table, (0, 2))
    delete = {"op": "delete_rows", "table": stage, "row_ids": [0]}
    commit(lake, clone(stage, table), delete, insert(stage, [5, "new"]), base_snapshot=lake.head())
    lake.job("flush", stage)
    refused(lake, 400, "invalid_request", insert(stage, [6, "late"]), publish(table, stage))
    commit(lake, publish(table, stage), insert(table, [7, "after"]))
    assert state(lake, table) == ordered([(1, "v1", 1), (5, "new", 2), (7, "after", 3)])
    refused(lake, 409, "conflict", publish(table, stage))


def test_widened_floats_are_found_by_their_new_bounds(lake, table, stage):
    lake.duck(f"CREATE TABLE {table} AS SELECT 0.1::FLOAT AS f FROM range(20)")
    commit(lake, clone(stage, table))
    lake.duck(f"ALTER TABLE {stage} ALTER f SET TYPE DOUBLE")
    commit(lake, publish(table, stage), clone(f"{table}_copy", stage))
    stored = lake.duck(f"SELECT min(f) FROM {table}")[0][0]
    assert stored > 0.1
    assert [len(lake.read(name, filter=f"f = {stored!r}")) for name in (table, f"{table}_copy")] == [20, 20]
    assert lake.duck(f"SELECT count(*) FROM {table} WHERE f = {stored!r}::DOUBLE") == [(20,)]
