"""A writer reaches no file but those of the table that is written."""

from pathlib import Path

import pyarrow as pa
import pytest
from tarn import Client

from tests.blackbox.support import append, create, imaginary, import_files

ROWS = "SELECT range AS x FROM range(50)"


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as lake:
        lake.serve_guarded()
        # `mine` takes the name, and with it the folder, that `former` had.
        lake.duck(f"""
            CREATE TABLE other AS {ROWS}; CREATE TABLE mine_too AS {ROWS};
            CREATE TABLE mine AS {ROWS}; DELETE FROM mine WHERE x < 20; ALTER TABLE mine RENAME TO former;
            CREATE TABLE mine AS {ROWS}""")
        lake.own = Path(lake.data_path, "main", "mine")
        lake.other = Path(lake.scan("other")["files"][0]["path"])
        (lake.own / "link.parquet").symlink_to(lake.other)
        (lake.own / "door").symlink_to(lake.other.parent)
        (lake.own / "dangling.parquet").symlink_to(lake.other.parent / "later.parquet")
        lake.writer = lake.caller("write table mine")
        yield lake


def foreign_paths(lake):
    [former] = lake.scan("former")["files"]
    return [
        lake.other,
        f"{lake.own}/../other/{lake.other.name}",
        lake.scan("mine_too")["files"][0]["path"],
        lake.copy("landed.parquet", ROWS),
        lake.folder / "outside.parquet",
        lake.own / "link.parquet",
        lake.own / "door" / lake.other.name,
        former["path"],
        former["path"].replace("/mine/", "/mine/.//"),
        former["delete_file"]["path"],
    ]


def registrations(lake, path):
    file_id = lake.scan("mine")["files"][0]["id"]
    deletes = {"file_id": file_id, "path": str(path), "delete_count": 1, "file_size_bytes": 99}
    return [
        append("mine", imaginary("a", path=str(path))),
        {"op": "add_delete_files", "table": "mine", "files": [deletes]},
    ]


@pytest.mark.parametrize("grant", ["write table mine", "admin schema main", "write"])
def test_no_operation_registers_a_foreign_path(lake, grant):
    writer = lake.caller(grant)
    paths = foreign_paths(lake)
    unwritten = [f"../other/{lake.other.name}", "dangling.parquet", "door/later.parquet", lake.own]
    operations = [operation for path in paths + unwritten for operation in registrations(lake, path)]
    with lake.unchanged():
        for operation in operations + [import_files("mine", path) for path in paths]:
            writer.commit(operation, base_snapshot=lake.head()).error(403, "forbidden")


@pytest.mark.parametrize(
    "pattern", ["main/other/*", "main/*/*.parquet", "**", "main/mine/door/*", "main/mine/ducklake-*"]
)
def test_a_pattern_lists_no_foreign_file(lake, pattern):
    reply = lake.writer.commit(import_files("mine", pattern))
    reply.error(403, "forbidden")
    assert b"ducklake-0" not in reply.body


def test_a_pattern_finds_no_uncommitted_file_of_a_table_with_the_same_folder(lake):
    lake.copy("../data/main/mine/day=2/ducklake-5ec2e7.parquet", ROWS)
    names = ["*", "*.parquet", "ducklake-5*", "ducklake-6*", "*7.parquet", "*8.parquet"]
    errors = [lake.writer.commit(import_files("mine", f"main/mine/day=2/{name}")) for name in names]
    assert len({reply.error(403, "forbidden")["message"] for reply in errors}) == 1
    lake.copy("../data/main/mine/day=2/part-1.parquet", ROWS)
    lake.writer.commit(import_files("mine", "main/mine/day=2/part-*")).ok()
    lake.caller("write schema main").commit(import_files("mine", "main/mine/day=2/ducklake-*")).ok()


def test_a_foreign_path_that_exists_is_answered_like_one_that_does_not(lake):
    present, absent = (
        lake.writer.commit(import_files("mine", path)).body.replace(bytes(path), b"")
        for path in (lake.other, lake.other.with_name("no"))
    )
    assert present == absent


def test_the_table_s_folder_cannot_itself_be_a_link(lake):
    lake.tarn.commit(create("linked")).ok()
    Path(lake.data_path, "main", "linked").symlink_to(lake.other.parent)
    writer = lake.caller("write table linked")
    writer.commit(append("linked", imaginary(lake.other.stem))).error(403, "forbidden")
    writer.commit(import_files("linked", "main/linked/*")).error(403, "forbidden")


def test_own_files_go_in_and_an_admin_may_use_the_allowed_paths(lake):
    own = Path(lake.copy("../data/main/mine/day=1/own.parquet", ROWS))
    lake.writer.commit(import_files("mine", f"{own.parent}/*"), append("mine", imaginary("new/b"))).ok()
    lake.tarn.commit(import_files("mine", lake.copy("landed.parquet", ROWS))).ok()


def test_an_object_key_has_one_spelling(new_lake):
    with new_lake() as lake:
        lake.data_path = "s3://bucket/lake/"
        lake.serve_guarded().commit(create("mine")).ok()
        writer = lake.caller("write table mine")
        for name in ("../other/a", "%2e%2e/other/a", "./a", "b//a", "a?s3_endpoint=x", "s3://bucket/lake/main/mine2/a"):
            writer.commit(append("mine", imaginary(name))).error(403, "forbidden")
        writer.commit(append("mine", imaginary("day=1%3F/a b"))).ok()


def test_a_restore_does_not_follow_a_link_that_was_made_later(lake):
    lake.tarn.commit(create("late")).ok()
    owner = lake.caller("admin table late")
    target = owner.commit(append("late", imaginary("a"))).ok()["snapshot"]["id"]
    owner.commit({"op": "truncate_table", "table": "late"}).ok()
    folder = Path(lake.data_path, "main", "late")
    folder.mkdir()
    (folder / "a.parquet").symlink_to(lake.other)
    owner.commit({"op": "restore_table", "table": "late", "to_snapshot": target}).error(403, "forbidden")
    assert [path.name for path in folder.iterdir()] == ["a.parquet"]


@pytest.mark.parametrize("name", ["plain", '"odd name"'])
def test_the_python_client_writes_where_a_writer_may(lake, name):
    client = Client(lake.tarn.url, token=lake.token("write schema main"))
    rows = pa.table({"x": range(5000)})
    with client.transaction() as transaction:
        transaction.create_table(name, rows.schema)
        if name != "plain":
            transaction.commit()
            transaction = client
        transaction.append(name, rows)
    client.append(name, rows)
    client.delete(name, "x >= 2")
    assert lake.duck.rows(name) == [(0,), (0,), (1,), (1,)]
