"""The rights that a clone and a publish need on each of their two tables."""

import pytest

from tests.blackbox.support import append, create, insert
from tests.daily.clone.support import clone, commit, publish


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as created:
        created.serve_guarded().commit({"op": "create_schema", "schema": "work"}).ok()
        yield created


def test_a_hidden_source_is_refused_like_a_missing_one(lake, table):
    commit(lake, create(table), insert(table, [1]))
    snapshot, stranger = lake.head(), lake.caller("write schema work")
    for at in ({}, {"snapshot": snapshot}):
        hidden, missing = (
            stranger.commit(clone(f"work.{table}", name, **at)).error(404, "table_not_found")
            for name in (table, "none")
        )
        assert repr(hidden).replace(table, "none") == repr(missing)
    commit(lake, {"op": "drop_table", "table": table})
    stranger.commit(clone(f"work.{table}", table, snapshot=snapshot)).error(404, "table_not_found")


def test_a_writer_publishes_rows_and_only_an_admin_columns(lake, table):
    stage = f"work.{table}"
    commit(lake, create(table), append(table, lake.write(f"main/{table}/a", [1])))
    writer, reader = lake.caller(f"write table {table}", "admin schema work"), lake.caller(f"read table {table}")
    writer.commit(clone(stage, table), insert(stage, [2])).ok()
    error = lake.caller(f"admin table {table}").commit(publish(table, stage)).error(404, "table_not_found")
    assert error["pointer"] == "/operations/0/from"
    writer.commit(publish(table, stage)).ok()
    assert reader.plan({"table": table}).ok()["scans"][0]["inlined"]["rows"] == [["2"]]
    reader.plan({"table": stage}).error(404, "table_not_found")
    writer.commit({"op": "add_column", "table": stage, "column": "y", "type": "int32"}).ok()
    with lake.unchanged():
        assert "another definition" in writer.commit(publish(table, stage)).error(403, "forbidden")["message"]
    lake.caller(f"admin table {table}", f"read table {stage}").commit(publish(table, stage)).ok()


def test_a_link_to_another_tables_file_is_not_followed(lake, table):
    secret = lake.write(f"main/{table}_secret/a", [1])
    own = lake.write(f"work/{table}/a", [2])
    commit(lake, create(f"work.{table}"), append(f"work.{table}", own))
    path = lake.folder / f"data/work/{table}/a.parquet"
    path.unlink()
    path.symlink_to(secret["path"])
    lake.caller("write schema work").commit(clone(f"work.{table}_copy", f"work.{table}")).error(403, "forbidden")
    assert list(lake.folder.glob(f"data/work/{table}_copy/*")) == []
