"""restore, revert, clone and publish."""

from tests.blackbox.support import create, insert
from tests.daily.cli.support import gateway


def commit(lake, *operations, **members):
    return str(lake.tarn.commit(*operations, **members).ok()["snapshot"]["id"])


def test_a_restore_says_what_will_go(shared_lake, cli, table):
    first = commit(shared_lake, create(table), insert(table, [1]))
    commit(shared_lake, insert(table, [2], [3]), {"op": "add_column", "table": table, "column": "y", "type": "date"})
    status, screen = cli.answer("y\n", "restore", table, "--snapshot", first, "-m", "undo")
    assert "It has 3 rows now, and will have 1." in screen
    assert "2 added, 0 removed" in screen
    assert "The column y will be dropped." in screen
    assert (status, shared_lake.read(table), cli.json("history", table)[0]["message"]) == (0, [(1,)], "undo")


def test_a_restore_never_removes_a_row_that_came_after_its_figures(shared_lake, cli, table):
    def write():
        commit(shared_lake, insert(table, [3]))

    first = commit(shared_lake, create(table), insert(table, [1]))
    commit(shared_lake, insert(table, [2]))
    assert cli.answer("y\n", "restore", table, "--snapshot", first, meanwhile=write)[0] == 1
    with gateway(shared_lake.tarn, "/commit ", write) as proxy:
        assert proxy.cli.answer("y\n", "restore", table, "--snapshot", first)[0] == 1
    assert shared_lake.read(table) == [(1,), (2,), (3,), (3,)]


def test_only_a_dropped_table_is_restored_without_a_question(shared_lake, cli, table):
    first = commit(shared_lake, create(table), insert(table, [1]))
    commit(shared_lake, insert(table, [2]), {"op": "rename_table", "table": table, "to": f"{table}_new"})
    with shared_lake.unchanged():
        cli.fails(1, "restore", table, "--snapshot", first)
        cli.fails(7, "restore", f"{table}_new", "--snapshot", first)
    commit(shared_lake, {"op": "drop_table", "table": f"{table}_new"})
    cli("restore", f"{table}_new", "--snapshot", first)
    assert shared_lake.read(f"{table}_new") == [(1,)]
