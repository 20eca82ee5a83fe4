"""The operations that remove rows, one writer at a time."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.deleting import (
    assert_holds,
    commit,
    delete_by_file,
    delete_inlined,
    delete_positions,
    drop_files,
    put_back,
    truncate,
)
from tests.blackbox.support import append, create, describe, insert

ALL = {*range(103)}


@pytest.fixture
def lake(shared_lake):
    return shared_lake


def fill(lake, table):
    """Two files and three inlined rows, in which a row's id is its value. Returns the files."""
    files = lake.write(f"{table}a", range(50)), lake.write(f"{table}b", range(50, 100))
    commit(lake, create(table), append(table, *files), insert(table, [100], [101], [102]))
    return lake.scan(table)["files"]


def test_each_kind_of_delete_removes_its_rows_and_leaves_history_alone(lake, table):
    a, b = fill(lake, table)
    steps = [
        (delete_by_file(lake, table, a, range(20)), range(20), {"rows": 20}),
        (delete_by_file(lake, table, a, range(25)), range(20, 25), {"rows": 5}),
        (delete_positions(table, a, 49, 30), [30, 49], {"rows": 2}),
        (delete_inlined(table, 101), [101], {"rows": 1}),
        (drop_files(table, a), range(50), {"files": 1, "rows": 23}),
        (delete_positions(table, b, 0), [50], {"rows": 1}),
        (truncate(table), ALL, {"files": 1, "inlined_rows": 2}),
    ]
    history = {lake.head(): ALL}
    for operation, removed, result in steps:
        before = lake.head()
        reply = lake.tarn.commit(operation, base_snapshot=before).ok()
        assert reply["results"] == [{"table_id": lake.table_id(table)} | result]
        history[reply["snapshot"]["id"]] = history[before] - {*removed}
        assert_holds(lake, table, history[lake.head()])
    for snapshot, values in history.items():
        assert_holds(lake, table, values, snapshot)


def test_duckdb_deletes_flushes_and_rewrites_on_top_of_tarns_deletes(lake, table):
    a, b = fill(lake, table)
    first = commit(
        lake, delete_by_file(lake, table, a, range(20)), delete_positions(table, b, 7), delete_inlined(table, 100)
    )
    after_tarn = ALL - {*range(20), 57, 100}
    for statement in [
        f"DELETE FROM {table} WHERE x BETWEEN 20 AND 39",
        f"CALL ducklake_flush_inlined_data($lake, table_name => '{table}')",
        f"CALL ducklake_rewrite_data_files($lake, '{table}', delete_threshold => 0.01)",
    ]:
        lake.duck(statement)
        assert_holds(lake, table, after_tarn - {*range(20, 40)})
        assert sorted(lake.read(table, snapshot=first)) == sorted(lake.duck.rows(table, first))
        assert {x for (x,) in lake.read(table, snapshot=first)} == after_tarn


def test_a_delete_file_succeeds_a_cumulative_one_of_duckdb(lake, table):
    a, _ = fill(lake, table)
    lake.duck(f"DELETE FROM {table} WHERE x < 15; DELETE FROM {table} WHERE x < 30")
    head = commit(lake, delete_by_file(lake, table, a, range(31)))
    for back, deleted in enumerate([31, 30, 15, 0]):
        assert {x for (x,) in lake.read(table, snapshot=head - back)} == ALL - {*range(deleted)}
        assert sorted(lake.duck.rows(table, head - back)) == [(x,) for x in range(deleted, 103)]
    assert_holds(lake, table, range(31, 103))


def test_a_file_with_deletes_of_both_kinds_takes_a_new_delete_file_only_after_a_flush(lake, table):
    a, _ = fill(lake, table)
    first = commit(lake, delete_positions(table, a, 5))
    second = commit(lake, delete_by_file(lake, table, a, [0, 1]))
    lake.tarn.commit(delete_by_file(lake, table, a, [0, 1, 2]), base_snapshot=second).error(400, "unsupported")
    lake.duck(f"CALL ducklake_flush_inlined_data($lake, table_name => '{table}')")
    commit(lake, delete_by_file(lake, table, a, [0, 1, 2, 5]))
    assert_holds(lake, table, ALL - {0, 1, 2, 5})
    for snapshot, deleted in {first: {5}, second: {0, 1, 5}}.items():
        assert sorted(lake.read(table, snapshot=snapshot)) == sorted(lake.duck.rows(table, snapshot))
        assert {x for (x,) in lake.read(table, snapshot=snapshot)} == ALL - deleted


def test_a_delete_sees_earlier_operations_of_its_commit(lake, table):
    a, _ = fill(lake, table)
    commit(
        lake,
        insert(table, [103], [104]),
        delete_inlined(table, 103, 100),
        delete_by_file(lake, table, a, [1]),
        delete_by_file(lake, table, a, [1, 2]),
        delete_positions(table, a, 3),
    )
    assert_holds(lake, table, ALL - {100, 1, 2, 3} | {104})
    commit(
        lake, insert(table, [200]), append(table, lake.write(f"{table}c", [201])), truncate(table), insert(table, [202])
    )
    assert_holds(lake, table, [202])


def test_inlined_rows_of_an_older_layout_can_be_deleted(lake, table):
    fill(lake, table)
    lake.duck(f"ALTER TABLE {table} RENAME x TO y; INSERT INTO {table} VALUES (103), (104)")
    commit(lake, delete_inlined(table, 100, 103))
    assert_holds(lake, table, ALL - {100} | {104})


def test_deleting_nothing_makes_no_snapshot(lake, table):
    head = commit(lake, create(table))
    nothing = [
        delete_inlined(table),
        drop_files(table),
        truncate(table),
        {"op": "add_delete_files", "table": table, "files": []},
    ]
    with lake.unchanged():
        assert commit(lake, *nothing) == head


def test_an_inlined_update_keeps_row_ids(lake, table):
    a, _ = fill(lake, table)
    deletes = delete_positions(table, a, 7), delete_inlined(table, 101)
    first = commit(lake, *deletes, put_back(table, {101: [1101], 7: [1007]}))
    commit(lake, delete_inlined(table, 7), put_back(table, {7: [2007]}), insert(table, [3000]))
    for _ in range(2):
        assert lake.duck(f"SELECT rowid, x FROM {table} WHERE x IN (7, 101, 1007, 1101, 2007) ORDER BY 1") == [
            (7, 2007),
            (101, 1101),
        ]
        assert lake.duck(f"SELECT count(DISTINCT rowid), count(*), max(x) FROM {table}") == [(104, 104, 3000)]
        assert_holds(lake, table, ALL - {7, 101} | {2007, 1101, 3000})
        changes = f"ducklake_table_changes($lake, 'main', '{table}', {first}, {first})"
        assert lake.duck(f"SELECT change_type, x FROM {changes} WHERE rowid = 7 ORDER BY x") == [
            ("update_preimage", 7),
            ("update_postimage", 1007),
        ]
        lake.duck(f"CALL ducklake_flush_inlined_data($lake, table_name => '{table}')")


def test_an_update_by_file_keeps_row_ids(lake, table):
    a, _ = fill(lake, table)
    fields = {"x": "1", "_ducklake_internal_row_id": "2147483540"}
    schema = pa.schema([pa.field(name, pa.int64(), metadata={"PARQUET:field_id": id}) for name, id in fields.items()])
    path = Path(lake.data_path, f"{table}new.parquet")
    pq.write_table(pa.table([[1003, 1009], [3, 9]], schema=schema), path)
    commit(lake, delete_by_file(lake, table, a, [3, 9]), append(table, describe(path)))
    assert lake.duck(f"SELECT rowid, x FROM {table} WHERE rowid IN (3, 9) ORDER BY 1") == [(3, 1003), (9, 1009)]
    assert_holds(lake, table, ALL - {3, 9} | {1003, 1009})


@pytest.fixture(scope="module")
def worn(shared_lake):
    """The first file of table `worn`, which has a delete file for positions 0 to 19 and position 30 deleted inlined."""
    a, _ = fill(shared_lake, "worn")
    deletes = delete_by_file(shared_lake, "worn", a, range(20), path="first.parquet"), delete_positions("worn", a, 30)
    commit(shared_lake, *deletes, delete_inlined("worn", 102))
    return a


def by_file(file, **members):
    entry = {"file_id": file["id"], "path": "d.parquet", "delete_count": 21, "file_size_bytes": 500} | members
    return {"op": "add_delete_files", "table": "worn", "files": [entry]}


INVALID, CONFLICT = (400, "invalid_request"), (409, "conflict")
BAD_DELETES = {
    "position past the end": (lambda a: [delete_positions("worn", a, 50)], INVALID, "no position 50"),
    "negative position": (lambda a: [delete_positions("worn", a, -1)], INVALID, ""),
    "fractional position": (lambda a: [delete_positions("worn", a, 1.5)], INVALID, ""),
    "position twice": (lambda a: [delete_positions("worn", a, 40, 40)], INVALID, "twice"),
    "position in two operations": (lambda a: [delete_positions("worn", a, 40)] * 2, CONFLICT, "earlier operation"),
    "deleted position": (lambda a: [delete_positions("worn", a, 30)], CONFLICT, "position 30"),
    "more positions than rows": (lambda a: [delete_positions("worn", a, *range(30))], CONFLICT, "already"),
    "unknown file": (lambda a: [delete_positions("worn", {"id": 2**62}, 0)], CONFLICT, "not in table"),
    "another table's file": (lambda a: [create("other"), drop_files("other", a)], CONFLICT, "not in table"),
    "file twice": (lambda a: [drop_files("worn", a, a)], INVALID, "twice"),
    "dropped file": (lambda a: [drop_files("worn", a), delete_positions("worn", a, 40)], CONFLICT, "earlier operation"),
    "row twice": (lambda a: [delete_inlined("worn", 100, 100)], INVALID, "twice"),
    "deleted row": (lambda a: [delete_inlined("worn", 102)], CONFLICT, "row 102"),
    "row of a file": (lambda a: [delete_inlined("worn", 40)], CONFLICT, "row 40"),
    "shrinking delete file": (lambda a: [by_file(a, delete_count=19)], INVALID, "all 20"),
    "overfull delete file": (lambda a: [by_file(a, delete_count=50)], INVALID, "50 rows"),
    "same delete file": (lambda a: [by_file(a, path="./first.parquet")], (409, "duplicate_file"), "first.parquet"),
    "delete file elsewhere": (lambda a: [by_file(a, path="/elsewhere/d.parquet")], (403, "forbidden"), "elsewhere"),
    "unknown format": (lambda a: [by_file(a, format="orc")], INVALID, "orc"),
    "footer above size": (lambda a: [by_file(a, footer_size=501)], INVALID, "footer_size"),
    "needless key": (lambda a: [by_file(a, encryption_key="a2V5")], INVALID, "not encrypted"),
    "update without a delete": (lambda a: [put_back("worn", {40: [1]})], INVALID, "deleted"),
    "update to a live id": (lambda a: [delete_inlined("worn", 100), put_back("worn", {101: [1]})], INVALID, "live"),
    "update to a new id": (lambda a: [delete_inlined("worn", 100), put_back("worn", {103: [1]})], INVALID, "never"),
    "id used twice": (
        lambda a: [delete_inlined("worn", 100, 101), *[put_back("worn", {100: [1]})] * 2],
        INVALID,
        "live",
    ),
    "too few ids": (
        lambda a: [delete_inlined("worn", 100), insert("worn", [1], [2]) | {"row_ids": [100]}],
        INVALID,
        "2 rows",
    ),
}


@pytest.mark.parametrize("case", BAD_DELETES)
def test_a_bad_delete_is_refused_with_its_cause_and_writes_nothing(lake, worn, case):
    operations, refusal, cause = BAD_DELETES[case]
    with lake.unchanged():
        error = lake.tarn.commit(*operations(worn), base_snapshot=lake.head()).error(*refusal)
    assert cause in error["message"]
    assert error["pointer"].startswith(f"/operations/{len(operations(worn)) - 1}")


def test_a_delete_needs_a_base_snapshot(lake, worn):
    for operation in [
        delete_positions("worn", worn, 40),
        delete_inlined("worn", 100),
        by_file(worn),
        drop_files("worn", worn),
    ]:
        assert "base_snapshot" in lake.tarn.commit(operation).error(*INVALID)["message"]
