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


def test_a_clone_is_published_only_as_it_was_shown(shared_lake, cli, table):
    clone = f"{table}_staged"

    def write():
        commit(shared_lake, insert(clone, [3, None]))

    commit(shared_lake, create(table), insert(table, [1]))
    cli("clone", table, clone)
    commit(shared_lake, insert(clone, [2]), {"op": "add_column", "table": clone, "column": "y", "type": "date"})
    shown = cli.fails(7, "publish", clone, table)
    assert f"The 1 row of main.{table} will be replaced by the 2 rows of main.{clone}." in shown
    assert "The column y will be added." in shown
    cli.fails(1, "publish", table, clone, "--yes")
    with gateway(shared_lake.tarn, "/commit ", write) as proxy:
        assert proxy.cli.answer("y\n", "publish", clone, table)[0] == 1
    assert shared_lake.read(table) == [(1,)]
    assert cli.answer("y\n", "publish", clone, table, "--drop")[0] == 0
    assert shared_lake.read(table) == [(1, None), (2, None), (3, None)]
    cli.fails(1, "describe", clone)


def test_a_clone_of_an_earlier_snapshot(shared_lake, cli, table):
    first = commit(shared_lake, create(table), insert(table, [1]))
    commit(shared_lake, insert(table, [2]))
    cli("clone", table, f"{table}_then", "--snapshot", first)
    assert shared_lake.read(f"{table}_then") == [(1,)]


def test_a_revert_takes_back_one_load_while_others_arrive(shared_lake, cli, table):
    commit(shared_lake, create(table), insert(table, [1]))
    mistake = commit(shared_lake, insert(table, [2], [3]), message="the wrong day")
    status, screen = cli.answer(
        "y\n", "revert", table, mistake, meanwhile=lambda: commit(shared_lake, insert(table, [4]))
    )
    assert "the wrong day" in screen
    assert "The 2 rows that it added will go" in screen
    assert (status, shared_lake.read(table)) == (0, [(1,), (4,)])
