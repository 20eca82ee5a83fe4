"""Limits on what a table's files add up to, and on delete files."""

import pytest

from tests.blackbox.deleting import commit, delete_by_file
from tests.blackbox.support import append, imaginary
from tests.limits.page import tries
from tests.limits.trying import nothing_written, try_both, try_past


@tries("records or bytes ever added to a table")
@pytest.mark.parametrize("member", ["record_count", "file_size_bytes"])
@pytest.mark.parametrize("operations", [1, 2])
def test_totals(lake, limit, member, operations):
    commit(lake, append("t", imaginary("a")))
    lake.sql(f"UPDATE ducklake_table_stats SET {member} = %s", [limit.value - 2000])
    server = lake.replica()

    def send(total):
        files = imaginary("b", **{member: 1000}), imaginary("c", **{member: total - limit.value + 1000})
        return server.commit(*([append("t", *files)] if operations == 1 else [append("t", file) for file in files]))

    try_both(lake, limit, send)
    assert lake.sql(f"SELECT {member} FROM ducklake_table_stats") == [(limit.value,)]


@tries("position in a new delete file")
def test_position(lake, limit):
    lake.write("makes the folder", [0])
    head = commit(lake, append("t", imaginary("a", record_count=2 * limit.value)))
    [file] = lake.scan("t")["files"]
    deletes = {position: delete_by_file(lake, "t", file, [position]) for position in (limit.value, limit.value + 1)}
    try_both(lake, limit, lambda position: lake.tarn.commit(deletes[position], base_snapshot=head))


@tries("size of an appended file")
def test_delete_file_size(lake, limit):
    head = commit(lake, append("t", lake.write("a", [0, 1])))
    delete = delete_by_file(lake, "t", lake.scan("t")["files"][0], [0])

    def send(size):
        delete["files"][0]["file_size_bytes"] = size
        return lake.tarn.commit(delete, base_snapshot=head)

    try_past(lake, limit, send)


@tries("size of a deletion vector's file")
def test_deletion_vector(lake, limit):
    head = commit(lake, append("t", lake.write("a", [0, 1])))
    delete = delete_by_file(lake, "t", lake.scan("t")["files"][0], [0], format="puffin")
    with open(delete["files"][0]["path"], "wb") as file:
        file.truncate(limit.value + 1)
    with nothing_written(lake):
        limit.refuses(lake.tarn.commit(delete, base_snapshot=head))
