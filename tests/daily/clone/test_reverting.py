"""revert_snapshot."""

import pyarrow as pa
import pytest
from tarn import Client

from tests.blackbox.support import insert, together
from tests.daily.clone.support import (
    assert_sound,
    clone,
    commit,
    duckdb_maintains,
    feed,
    fill,
    keys,
    make,
    make_sorted,
    publish,
    refused,
    revert,
    run,
    state,
)
from tests.iceberg import reading


def leave(lake, table):
    pass


def compact(lake, table):
    lake.job("flush", table)
    assert lake.job("compact", table, purge=True)["files_read"] > 1


def merge(lake, table):
    duckdb_maintains(
        lake, f"flush_inlined_data($lake, table_name => '{table}')", f"merge_adjacent_files($lake, '{table}')"
    )


def change_and_compact(lake, table):
    lake.duck(f"DELETE FROM {table} WHERE x IN (0, 100, 500); UPDATE {table} SET s = 'new' WHERE x % 2 = 1")
    compact(lake, table)
    lake.duck(f"UPDATE {table} SET s = 'newer' WHERE x IN (2, 102, 502)")


@pytest.mark.parametrize("later", [leave, compact, merge, change_and_compact])
def test_a_load_is_taken_back_wherever_its_rows_have_gone(lake, table, later):
    _, in_file, inlined, _ = make(lake, table, (0, 100), (100, 400), (500, 505), (600, 700))
    later(lake, table)
    rows, before = state(lake, table), lake.head()
    commit(lake, revert(table, in_file))
    assert state(lake, table) == [row for row in rows if not 100 <= row[0] < 400]
    commit(lake, revert(table, inlined), message="mine")
    assert state(lake, table) == [row for row in rows if not 100 <= row[0] < 505]
    assert feed(lake, table, before) == sorted(("delete", row[0]) for row in rows if 100 <= row[0] < 505)
    note = lake.tarn.get(f"snapshots/{lake.head()}").ok()
    assert (note["message"], note["extra_info"]) == ("mine", f"Revert snapshot {inlined} of table main.{table}")
    assert reading.read(lake.tarn, table) == lake.duck.rows(table)
    with lake.unchanged():
        assert commit(lake, revert(table, in_file))["files_removed"] == 0
    assert_sound(lake, table)


@pytest.mark.parametrize("later", [leave, compact])
def test_a_backfill_is_taken_back_with_its_deletes(lake, table, later):
    make(lake, table, (0, 100), (100, 400), (500, 505))
    rows = state(lake, table)
    backfill = run(lake, f"BEGIN; DELETE FROM {table} WHERE x < 150 OR x = 501; {fill(table, 1000, 1050)}; COMMIT")
    lake.duck(f"{fill(table, 2000, 2020)}; DELETE FROM {table} WHERE x = 399; ALTER TABLE {table} ADD y INT DEFAULT 3")
    later(lake, table)
    before, added = lake.head(), [row for row in state(lake, table) if row[0] >= 2000]
    commit(lake, revert(table, backfill))
    assert sorted(state(lake, table)) == sorted([(x, s, 3, row_id) for x, s, row_id in rows if x != 399] + added)
    assert feed(lake, table, before) == [("delete", x) for x in range(1000, 1050)] + [
        ("insert", x) for x in (*range(150), 501)
    ]
    assert lake.duck(f"SELECT count(*) FROM {table} WHERE x < 10") == [(10,)]
    assert_sound(lake, table)
    refused(lake, 409, "conflict", revert(table, backfill))


def test_an_update_a_publish_and_a_revert_are_taken_back(lake, table, stage):
    make(lake, table, (0, 100), (100, 103))
    rows = state(lake, table)
    update = run(lake, f"UPDATE {table} SET s = 'wrong' WHERE x > 50")
    wrong = state(lake, table)
    commit(lake, revert(table, update))
    assert state(lake, table) == rows
    commit(lake, revert(table, lake.head()))
    assert state(lake, table) == wrong
    commit(lake, clone(stage, table))
    lake.duck(f"DELETE FROM {stage} WHERE x < 20; {fill(stage, 200, 220)}")
    commit(lake, publish(table, stage))
    commit(lake, revert(table, lake.head()))
    assert state(lake, table) == wrong


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ("UPDATE {0} SET s = 'a' WHERE x = 1", "UPDATE {0} SET s = 'b' WHERE x = 1", "may have been changed again"),
        ("UPDATE {0} SET s = 'a' WHERE x = 1", "DELETE FROM {0} WHERE x = 1", "1 of its own have been deleted"),
        (
            "BEGIN; DELETE FROM {0}; INSERT INTO {0} VALUES (1, 'a'); COMMIT",
            "BEGIN; DELETE FROM {0}; INSERT INTO {0} VALUES (1, 'b'); COMMIT",
            "1 of its own have been deleted",
        ),
        ("DELETE FROM {0} WHERE x = 1", "ALTER TABLE {0} ALTER s SET NOT NULL", "column s has become NOT NULL"),
    ],
)
def test_what_cannot_be_taken_back_exactly_is_refused(lake, table, first, second, reason):
    make(lake, table, (0, 20))
    snapshot = run(lake, first.format(table))
    lake.duck(second.format(table))
    error = refused(lake, 409, "conflict", revert(table, snapshot))
    assert (reason in error["message"], "restore_table" in error["hint"]) == (True, True)


def test_a_load_whose_rows_an_iceberg_client_has_rewritten_is_refused(lake, table):
    (load,) = make(lake, table, (0, 20))
    reading.catalog_of(lake.tarn).load_table(f"main.{table}").delete("x = 3")
    assert "an Iceberg client" in refused(lake, 409, "conflict", revert(table, load))["message"]


def publish_merged(lake, table, stage, maintain):
    """Returns the table's first load."""
    load, _ = make_sorted(lake, table, (0, 20), (20, 40))
    commit(lake, clone(stage, table))
    lake.duck(f"{fill(stage, 40, 60)}; UPDATE {stage} SET s = 'new' WHERE x >= 20 AND x < 40")
    maintain(lake, stage)
    commit(lake, publish(table, stage))
    return load


def test_a_load_whose_ids_duckdb_has_exchanged_in_a_published_clone_is_refused(lake, table, stage):
    load = publish_merged(lake, table, stage, merge)
    assert "other ids" in refused(lake, 409, "conflict", revert(table, load))["message"]
    lake.duck(fill(table, 60, 80))
    compact(lake, table)
    assert "other ids" in refused(lake, 409, "conflict", revert(table, load))["message"]


def test_a_load_is_found_in_a_sorted_clone_that_tarn_has_compacted(lake, table, stage):
    commit(lake, revert(table, publish_merged(lake, table, stage, compact)))
    assert keys(lake, table) == list(range(20, 60))


def test_a_load_is_found_in_a_sorted_table_that_duckdb_has_merged(lake, table):
    load, _ = make_sorted(lake, table, (0, 20), (20, 40))
    merge(lake, table)
    commit(lake, revert(table, run(lake, f"DELETE FROM {table} WHERE x IN (0, 20)")))
    commit(lake, revert(table, load))
    assert keys(lake, table) == list(range(20, 40))


def test_a_snapshot_must_have_changed_the_rows_and_still_exist(lake, table):
    (load,) = make(lake, table, (0, 20))
    delete = run(lake, f"DELETE FROM {table} WHERE x < 15")
    altered = run(lake, f"ALTER TABLE {table} ADD y INT")
    assert refused(lake, 400, "invalid_request", revert(table, altered))["pointer"] == "/operations/0/snapshot"
    refused(lake, 404, "snapshot_not_found", revert(table, altered + 1))
    duckdb_maintains(lake, f"expire_snapshots($lake, versions => [{load}])")
    refused(lake, 410, "snapshot_expired", revert(table, load))
    assert "the snapshot before it" in refused(lake, 410, "snapshot_expired", revert(table, delete))["message"]


def test_reverts_land_among_appends_deletes_and_jobs(lake, table):
    client = Client(lake.tarn.url)
    loads = make(lake, table, *[(100 * number, 100 * number + 20) for number in range(6)])
    kept = pa.table({"x": pa.array(range(5000, 5020), pa.int32()), "s": ["a"] * 20})
    client.append(table, kept, inline=False)
    work = [lambda load=load: commit(lake, revert(table, load)) for load in loads]
    work.append(lambda: [commit(lake, insert(table, [x, "a"])) for x in range(6000, 6030)])
    work.append(lambda: [client.delete(table, f"x = {x}") for x in range(5000, 5010)])
    work.append(lambda: [lake.job(kind, table) for kind in ("compact", "flush") * 2])
    together(lambda step: step(), work)
    assert keys(lake, table) == [*range(5010, 5020), *range(6000, 6030)]
    assert_sound(lake, table)
