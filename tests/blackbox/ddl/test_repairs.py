"""What Tarn repairs after DuckDB has overtaken another writer."""

import pytest

from tests.blackbox.deleting import commit, truncate
from tests.blackbox.server.test_format_1_1 import MIGRATION
from tests.blackbox.support import create, eventually, insert

CHANGES = {
    "add": ({"op": "add_column", "column": "z", "type": "int64"}, (1, 2, None), (3, 4, 5)),
    "drop": ({"op": "drop_column", "column": "x"}, (2,), (4,)),
    "rename": ({"op": "rename_column", "column": "y", "to": "z"}, (1, 2), (3, 4)),
    "widen": ({"op": "alter_column", "column": "y", "type": "int64"}, (1, 2), (3, 2**40)),
}


def overtake(lake, operation):
    """DuckDB's rename of `t` to `u` begins before the operation, and commits after it."""
    lake.tarn.commit(create("t", {"x": "int64", "y": "int32"}), insert("t", [1, 2]), create("bystander")).ok()
    lake.duck("BEGIN; ALTER TABLE t RENAME TO u")
    lake.tarn.commit(operation | {"table": "t"}).ok()
    lake.tarn.stop()
    lake.duck("COMMIT")


def await_repair(lake):
    head = lake.head()
    lake.serve()
    eventually(lambda: lake.head() > head)


@pytest.mark.parametrize("change", CHANGES)
def test_a_rename_that_overtook_a_change_of_columns_keeps_both(lake, change):
    operation, old, new = CHANGES[change]
    overtake(lake, operation)
    lake.serve().commit(insert("u", new)).ok()
    lake.duck(f"INSERT INTO u VALUES ({', '.join(map(str, new))})")
    assert lake.read("u") == lake.duck.rows("u") == lake.attach().rows("u") == [old, new, new]
    assert lake.job("check")["findings"] == []


@pytest.mark.parametrize("change", ["drop", "rename"])
def test_rows_that_were_inserted_before_the_repair_stay(lake, change):
    operation, old, new = CHANGES[change]
    overtake(lake, operation)
    lake.duck(f"INSERT INTO u VALUES ({', '.join(map(str, new))})")
    await_repair(lake)
    assert lake.read("u") == lake.attach().rows("u") == [old, new]


def test_a_rename_that_overtook_a_drop_is_undone(lake):
    overtake(lake, {"op": "drop_table"})
    renamed = lake.head()
    await_repair(lake)
    lake.tarn.plan({"table": "u"}).error(404, "table_not_found")
    assert lake.duck("SHOW TABLES") == [("bystander",)]
    assert lake.attach().rows("bystander", renamed) == []
    assert lake.attach().rows("t", 1) == lake.read("t", snapshot=1) == [(1, 2)]
    assert lake.job("check")["findings"] == []


def test_a_sound_rename_is_left_alone(lake):
    lake.duck("CREATE TABLE t (x INT, s VARCHAR, d DECIMAL(9, 2), at_ TIMESTAMPTZ, l INT[]); ALTER TABLE t ADD y DATE")
    lake.duck("ALTER TABLE t RENAME TO u; INSERT INTO u (x) VALUES (1); ALTER TABLE u RENAME TO v")
    head = lake.head()
    assert lake.tarn.commit(create("other")).ok()["snapshot"]["id"] == head + 1 == lake.head()


def test_an_inlined_table_that_a_migration_missed_is_migrated(lake):
    lake.tarn.commit(create("t")).ok()
    with lake.database.connect(autocommit=False) as migration:
        assert migration.execute("TABLE ducklake_inlined_data_tables").fetchall() == []
        lake.tarn.commit(insert("t", [1])).ok()
        migration.execute(MIGRATION)
    before = lake.head()
    commit(lake, truncate("t"), insert("t", [2]))
    assert lake.job("flush")["rows"] == 2
    assert [lake.read("t", snapshot=before), lake.read("t")] == [[(1,)], [(2,)]]
