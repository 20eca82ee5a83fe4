"""Commits of many files write their statistics before they take the writers' lock."""

import contextlib
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.blackbox.support import (
    append,
    await_blocked_writer,
    concurrent_commit,
    create,
    eventually,
    imaginary,
    import_files,
    insert,
    together,
)
from tests.harness.proxy import CommitCutter

FILES = 100
COLUMNS = {"part": "int64"} | {f"c{number}": "int64" for number in range(99)}
GATE = 7
SENDERS = ThreadPoolExecutor(2)
# Sequences count the large inserts, whether or not they are committed. One outside the lock then waits at the gate.
WATCH = f"""
    CREATE SEQUENCE locked; CREATE SEQUENCE ahead; SELECT nextval('locked'), nextval('ahead');
    CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF (SELECT count(*) FROM added) < 1000 THEN
        ELSIF EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND classid = 1415672430) THEN
            PERFORM nextval('locked');
        ELSE
            PERFORM nextval('ahead'), pg_advisory_lock_shared({GATE}), pg_advisory_unlock_shared({GATE});
        END IF;
        RETURN NULL;
    END $$;
    CREATE TRIGGER watch AFTER INSERT ON ducklake_file_column_stats REFERENCING NEW TABLE AS added
        FOR EACH STATEMENT EXECUTE FUNCTION watch()"""
WAITING = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
STRAYS = """
    SELECT count(*) FROM (SELECT table_id, data_file_id FROM ducklake_file_column_stats
                          UNION ALL SELECT table_id, data_file_id FROM ducklake_file_partition_value
                          UNION ALL SELECT table_id, data_file_id FROM ducklake_file_variant_stats
                          UNION ALL SELECT table_id, data_file_id FROM tarn_file_copy) detail
    LEFT JOIN ducklake_data_file f USING (table_id, data_file_id) WHERE f.path IS NULL"""
OPEN = """SELECT FROM pg_locks WHERE relation = 'ducklake_file_column_stats'::regclass AND mode = 'RowExclusiveLock'"""


@pytest.fixture(scope="module")
def watched_lake(shared_lake):
    shared_lake.tarn.commit(create("other"), insert("other", [0])).ok()
    with shared_lake.database.connect() as connection:
        connection.execute(WATCH)
    (shared_lake.inbox / "wide").mkdir()
    for part in range(FILES):
        row = {name: [part + 1000 * position] for position, name in enumerate(COLUMNS)}
        pq.write_table(pa.table(row), shared_lake.inbox / "wide" / f"{part:03}.parquet")
    return shared_lake


@pytest.fixture
def lake(watched_lake):
    watched_lake.sql("SELECT setval('locked', 1), setval('ahead', 1)")
    yield watched_lake
    eventually(lambda: not watched_lake.sql(OPEN))
    assert watched_lake.sql(STRAYS) == [(0,)]


def inserts(lake):
    """How many large ones were made outside the lock, and under it."""
    return lake.sql("SELECT ahead.last_value - 1, locked.last_value - 1 FROM ahead, locked")[0]


def wide(table):
    return create(table, COLUMNS, partition_by=["part"])


def importing(lake, table, **switches):
    folder = lake.inbox / table
    if not folder.exists():
        folder.mkdir()
        for path in (lake.inbox / "wide").iterdir():
            (folder / path.name).hardlink_to(path)
    return import_files(table, folder / "*.parquet", **switches)


def appending(table, prefix=""):
    def described(part):
        stats = {name: dict.fromkeys(["min", "max"], part + 1000 * position) for position, name in enumerate(COLUMNS)}
        return imaginary(f"{prefix}{part:03}", stats=stats, partition_values=[part])

    return append(table, *map(described, range(FILES)))


def assert_complete(lake, table, *, copies=1, partitioned=True):
    """Each live file has its own bounds for every column, and its own partition value."""
    found = lake.sql(
        """SELECT left(right(path, 11), 3)::int,
                  ARRAY(SELECT min_value::int FROM ducklake_file_column_stats s
                        WHERE (s.table_id, s.data_file_id) = (f.table_id, f.data_file_id) ORDER BY column_id),
                  ARRAY(SELECT partition_value::int FROM ducklake_file_partition_value p
                        WHERE (p.table_id, p.data_file_id) = (f.table_id, f.data_file_id))
           FROM ducklake_data_file f WHERE table_id = %s AND end_snapshot IS NULL ORDER BY 1""",
        [lake.table_id(table)],
    )
    assert found == [
        (part, [part + 1000 * position for position in range(len(COLUMNS))], [part] if partitioned else [])
        for part in range(FILES)
        for _ in range(copies)
    ]


@contextlib.contextmanager
def staged(lake, send):
    """Holds a commit after it has written its statistics, and gives its future."""
    with lake.database.connect() as gate:
        gate.execute(f"SELECT pg_advisory_lock({GATE})")
        future = SENDERS.submit(send)
        eventually(lambda: future.done() or lake.sql(WAITING))
        assert not future.done(), future.result().body
        yield future


def test_others_commit_while_an_import_writes_its_statistics(lake, table):
    lake.tarn.commit(wide(table)).ok()
    assert lake.planned(table) == lake.duck.rows(table) == []
    with staged(lake, lambda: lake.tarn.commit(importing(lake, table))) as commit:
        lake.tarn.commit(append("other", imaginary(table, 1, 2))).ok()
        lake.duck(f"INSERT INTO {table} (part, c0) VALUES (-1, -1)")
        assert lake.planned(table) == []
    assert commit.result().ok()["results"][0]["files"] == FILES
    assert inserts(lake) == (1, 0)
    assert_complete(lake, table)
    assert lake.planned(table, "c98 = 99007") == ["007"]
    assert lake.duck(f"SELECT count(DISTINCT rowid), min(c0), max(c0) FROM {table}") == [(FILES + 1, -1, 1099)]
    assert lake.duck(f"SELECT part FROM {table} WHERE c3 = 4042") == [(42,)]


def test_a_restore_copies_its_statistics_outside_the_lock(lake, table):
    full = lake.tarn.commit(wide(table), importing(lake, table)).ok()["snapshot"]["id"]
    lake.tarn.commit({"op": "truncate_table", "table": table}).ok()
    with staged(lake, lambda: lake.tarn.commit({"op": "restore_table", "table": table, "to_snapshot": full})) as commit:
        lake.tarn.commit(insert("other", [1])).ok()
    commit.result().ok()
    assert inserts(lake) == (2, 0)
    assert_complete(lake, table)
    assert lake.duck.rows(table) == lake.duck.rows(table, full)
    assert lake.sql(
        """SELECT count(*) FROM tarn_file_copy c JOIN ducklake_data_file new USING (table_id, data_file_id)
           JOIN ducklake_data_file old ON old.data_file_id = first_file_id
           WHERE c.table_id = %s AND right(new.path, 11) = right(old.path, 11) AND old.end_snapshot IS NOT NULL""",
        [lake.table_id(table)],
    ) == [(FILES,)]


def test_a_clone_and_a_publish_copy_their_statistics_outside_the_lock(lake, table):
    draft, copy = f"{table}_draft", f"{table}_copy"
    lake.tarn.commit(wide(table)).ok()
    lake.tarn.commit({"op": "clone_table", "table": draft, "from": table}).ok()
    lake.tarn.commit(importing(lake, draft)).ok()
    for operation, target in (("publish_table", table), ("clone_table", copy)):
        with staged(lake, partial(lake.tarn.commit, {"op": operation, "table": target, "from": draft})) as commit:
            lake.tarn.commit(insert("other", [1])).ok()
        commit.result().ok()
        assert_complete(lake, target)
        assert lake.duck.rows(target) == lake.duck.rows(draft)
    assert inserts(lake) == (3, 0)


def test_a_publish_is_refused_if_the_original_changes_while_it_is_staged(lake, table):
    draft = f"{table}_draft"
    lake.tarn.commit(wide(table)).ok()
    lake.tarn.commit({"op": "clone_table", "table": draft, "from": table}).ok()
    lake.tarn.commit(importing(lake, draft)).ok()
    with staged(lake, lambda: lake.tarn.commit({"op": "publish_table", "table": table, "from": draft})) as commit:
        lake.duck(f"INSERT INTO {table} (part) VALUES (-1)")
    commit.result().error(409, "conflict")
    assert lake.duck(f"SELECT part FROM {table}") == [(-1,)]


def test_every_file_of_a_long_list_gets_its_row_and_its_own_row_ids(lake, table):
    files = [imaginary(f"{number:04}", number, number) for number in range(5000)]
    first = lake.tarn.commit(create(table), append(table, *files)).ok()["results"][1]["first_file_id"]
    assert inserts(lake) == (1, 0)
    assert lake.sql(
        """SELECT data_file_id, f.path, f.row_id_start, min_value FROM ducklake_data_file f
           JOIN tarn_registration USING (table_id, data_file_id, row_id_start)
           JOIN ducklake_file_column_stats USING (table_id, data_file_id) WHERE table_id = %s ORDER BY 1""",
        [lake.table_id(table)],
    ) == [(first + number, f"{number:04}.parquet", 10 * number, str(number)) for number in range(5000)]


def test_a_small_commit_takes_the_next_ids(lake, table):
    files = appending(table)["files"][:50]
    [(expected,)] = lake.sql("SELECT max(next_file_id) FROM ducklake_snapshot")
    assert lake.tarn.commit(wide(table), append(table, *files)).ok()["results"][1]["first_file_id"] == expected
    assert inserts(lake) == (0, 1)


def test_a_lost_race_keeps_what_is_staged(lake, table):
    lake.tarn.commit(wide(table)).ok()
    with contextlib.ExitStack() as gate:
        commit = gate.enter_context(staged(lake, lambda: lake.tarn.commit(appending(table))))
        with concurrent_commit(lake):
            gate.close()
            await_blocked_writer(lake)
    commit.result().ok()
    assert inserts(lake) == (1, 0)
    assert_complete(lake, table)


def take_file_ids(lake, count):
    with concurrent_commit(lake) as connection:
        connection.execute(
            "UPDATE ducklake_snapshot SET next_file_id = next_file_id + %s WHERE snapshot_id > %s", [count, lake.head()]
        )
        return connection.execute("SELECT max(next_file_id) FROM ducklake_snapshot").fetchone()[0]


def test_ids_that_others_have_passed_are_not_used(lake, table):
    lake.tarn.commit(wide(table)).ok()
    with staged(lake, lambda: lake.tarn.commit(appending(table))) as commit:
        taken = take_file_ids(lake, 10**6)
    assert commit.result().ok()["results"][0]["first_file_id"] >= taken
    assert inserts(lake) == (2, 0)
    assert_complete(lake, table)


def test_a_commit_that_is_always_overtaken_lands_under_the_lock(lake, table):
    lake.tarn.commit(wide(table)).ok()
    with lake.database.connect() as gate:
        gate.execute(f"SELECT pg_advisory_lock({GATE})")
        commit = SENDERS.submit(lake.tarn.commit, appending(table))
        for round_number in (1, 2, 3):
            eventually(lambda expected=round_number: inserts(lake)[0] == expected and lake.sql(WAITING))
            take_file_ids(lake, 10**8)
            gate.execute(f"SELECT pg_advisory_unlock({GATE}), pg_advisory_lock({GATE})")
        commit.result().ok()
    assert inserts(lake) == (3, 1)
    assert_complete(lake, table)


def test_an_import_follows_an_alteration_by_duckdb(lake, table):
    lake.tarn.commit(wide(table)).ok()
    with staged(lake, lambda: lake.tarn.commit(importing(lake, table))) as commit:
        lake.duck(f"ALTER TABLE {table} RESET PARTITIONED BY")
    commit.result().ok()
    assert inserts(lake) == (2, 0)
    assert_complete(lake, table, partitioned=False)


def test_a_new_table_whose_id_is_taken_meanwhile_gets_its_own_statistics(lake, table):
    with staged(lake, lambda: lake.tarn.commit(importing(lake, table, create=True))) as commit:
        lake.tarn.commit(wide(f"{table}_first")).ok()
    commit.result().ok()
    assert inserts(lake) == (2, 0)
    assert_complete(lake, table, partitioned=False)


def test_a_table_that_is_dropped_meanwhile_refuses_the_commit(lake, table):
    lake.tarn.commit(wide(table)).ok()
    with staged(lake, lambda: lake.tarn.commit(appending(table))) as commit:
        lake.duck(f"DROP TABLE {table}")
    commit.result().error(404, "table_not_found")


def test_files_that_are_loaded_meanwhile_are_skipped(lake, table):
    lake.tarn.commit(wide(table)).ok()
    operation = importing(lake, table, skip_loaded=True)
    with staged(lake, lambda: lake.tarn.commit(operation)) as commit:
        lake.tarn.commit(import_files(table, lake.inbox / table / "0[0-4]*.parquet")).ok()
    assert commit.result().ok()["results"][0]["files"] == FILES // 2
    assert_complete(lake, table)


@pytest.mark.parametrize("is_compacted", [False, True])
def test_a_path_that_is_added_meanwhile_is_a_duplicate(lake, table, is_compacted):
    lake.tarn.commit(create(table, COLUMNS)).ok()
    with staged(lake, lambda: lake.tarn.commit(importing(lake, table))) as commit:
        lake.tarn.commit(import_files(table, lake.inbox / table / "04[23].parquet")).ok()
        if is_compacted:
            lake.job("compact", table)
    assert "04" in commit.result().error(409, "duplicate_file")["message"]
    assert lake.duck(f"SELECT part FROM {table} ORDER BY 1") == [(42,), (43,)]


def test_a_path_that_another_table_takes_meanwhile_is_not_shared(lake, table):
    lake.tarn.commit(wide(table), wide(f"{table}_first")).ok()
    taken = lake.inbox / table / "042.parquet"
    with staged(lake, lambda: lake.tarn.commit(importing(lake, table))) as commit:
        lake.tarn.commit(import_files(f"{table}_first", taken)).ok()
    commit.result().ok()
    assert lake.sql("SELECT count(*) FROM ducklake_data_file WHERE path = %s", [str(taken)]) == [(1,)]
    assert inserts(lake)[1] == 0
    assert_complete(lake, table)


def test_a_path_that_one_commit_gives_two_tables_is_not_shared(lake, table):
    first = importing(lake, table)
    lake.tarn.commit(wide(table), wide(f"{table}_too"), first, first | {"table": f"{table}_too"}).ok()
    assert lake.sql(
        "SELECT count(*) FROM ducklake_data_file WHERE starts_with(path, %s)", [f"{lake.inbox}/{table}/"]
    ) == [(FILES,)]
    assert_complete(lake, table)
    assert_complete(lake, f"{table}_too")


def test_a_repeated_import_is_refused_before_it_writes(lake, table):
    lake.tarn.commit(wide(table), importing(lake, table)).ok()
    lake.tarn.commit(importing(lake, table)).error(409, "duplicate_file")
    assert inserts(lake) == (1, 0)
    lake.tarn.commit({"op": "truncate_table", "table": table}, importing(lake, table)).ok()
    assert inserts(lake) == (2, 0)
    assert_complete(lake, table)


def test_earlier_operations_do_not_see_what_is_staged_for_later_ones(lake, table):
    *first, last = COLUMNS
    lake.tarn.commit(create(table, dict.fromkeys(first, "int64"), partition_by=["part"])).ok()
    adding = {"op": "add_column", "table": table, "column": last, "type": "int64"}
    full = lake.tarn.commit(adding, importing(lake, table)).ok()["snapshot"]["id"]
    assert inserts(lake) == (1, 0)
    assert lake.sql("SELECT max(column_id) FROM ducklake_column WHERE table_id = %s", [lake.table_id(table)]) == [
        (100,)
    ]
    lake.tarn.commit({"op": "truncate_table", "table": table}).ok()
    lake.tarn.commit(
        {"op": "drop_table", "table": table}, {"op": "restore_table", "table": table, "to_snapshot": full}
    ).ok()
    assert_complete(lake, table)


def test_later_operations_see_what_is_staged(lake, table):
    lake.tarn.commit(wide(table), appending(table), {"op": "drop_table", "table": table}).ok()
    lake.tarn.commit(wide(table), appending(table), insert(table, {"part": "wrong"})).error(400, "schema_mismatch")
    lake.tarn.commit(wide(table), appending(table, "a"), appending(table, "b")).ok()
    assert inserts(lake)[1] == 0
    assert_complete(lake, table, copies=2)


def test_a_later_alteration_respells_the_staged_bounds(lake, table):
    lake.tarn.commit(create(table, {"x": "float32"})).ok()
    files = [imaginary(f"{number:04}", stats={"x": {"min": 0.1, "max": 0.1}}) for number in range(5000)]
    lake.tarn.commit(
        append(table, *files), {"op": "alter_column", "table": table, "column": "x", "type": "float64"}
    ).ok()
    assert inserts(lake) == (1, 0)
    assert lake.sql(
        "SELECT min_value, max_value, count(*) FROM ducklake_file_column_stats WHERE table_id = %s GROUP BY 1, 2",
        [lake.table_id(table)],
    ) == [("0.10000000149011612", "0.10000000149011612", 5000)]


def test_copies_that_their_own_commit_drops_leave_no_details(lake, table):
    full = lake.tarn.commit(wide(table), importing(lake, table)).ok()["snapshot"]["id"]
    lake.sql(
        """INSERT INTO ducklake_file_variant_stats (table_id, data_file_id)
           SELECT table_id, data_file_id FROM ducklake_data_file WHERE table_id = %s""",
        [lake.table_id(table)],
    )
    copy = f"{table}_copy"
    lake.tarn.commit({"op": "clone_table", "table": copy, "from": table}, {"op": "drop_table", "table": copy}).ok()
    assert lake.sql(STRAYS) == [(0,)]
    lake.tarn.commit({"op": "truncate_table", "table": table}).ok()
    lake.tarn.commit(
        {"op": "restore_table", "table": table, "to_snapshot": full}, {"op": "drop_table", "table": table}
    ).ok()
    assert lake.sql(STRAYS) == [(0,)]


def test_large_commits_of_two_replicas_land_and_a_resend_lands_once(lake, table):
    lake.tarn.commit(wide(table)).ok()
    with lake.replica() as second:
        sends = [(server, prefix) for server in (lake.tarn, second) for prefix in "abc"]
        replies = together(lambda send: send[0].commit(appending(table, send[1]), key=table + send[1]).ok(), sends)
    assert [reply["snapshot"] for reply in replies[:3]] == [reply["snapshot"] for reply in replies[3:]]
    assert inserts(lake)[1] == 0
    assert_complete(lake, table, copies=3)


def test_a_server_that_is_killed_leaves_nothing(lake, table):
    lake.tarn.commit(wide(table)).ok()
    doomed = lake.replica()
    with staged(lake, lambda: doomed.commit(appending(table), key=table)):
        doomed.kill()
    lake.tarn.commit(appending(table), key=table).ok()
    assert_complete(lake, table)


def is_closed(server):
    with socket.socket() as probe:
        return probe.connect_ex((server.host, server.port)) != 0


def test_a_server_that_is_stopped_finishes_its_staged_commit(lake, table):
    lake.tarn.commit(wide(table)).ok()
    with lake.replica() as server:
        with staged(lake, lambda: server.commit(appending(table))) as commit:
            server.process.terminate()
            eventually(lambda: is_closed(server))
        commit.result().ok()
        assert server.process.wait(60) == 0
    assert inserts(lake) == (1, 0)
    assert_complete(lake, table)


def test_a_connection_that_is_lost_in_the_queue_is_not_taken_for_staged(lake, table):
    lake.tarn.commit(wide(table)).ok()
    with contextlib.ExitStack() as gate:
        commit = gate.enter_context(staged(lake, lambda: lake.tarn.commit(appending(table))))
        [(pid,)] = lake.sql(WAITING)
        with concurrent_commit(lake):
            ahead = SENDERS.submit(lake.tarn.commit, insert("other", [2]))
            await_blocked_writer(lake)
            gate.close()
            eventually(lambda: lake.sql("SELECT FROM pg_stat_activity WHERE pid = %s AND query ~ 'SAVEPOINT'", [pid]))
            lake.sql("SELECT pg_terminate_backend(%s, 10000)", [pid])
    ahead.result().ok(), commit.result().ok()
    assert_complete(lake, table)


@pytest.mark.parametrize("deliver", [False, True])
def test_the_outcome_is_learned_after_a_cut_during_commit(lake, table, deliver):
    lake.tarn.commit(wide(table)).ok()
    with CommitCutter(lake.database) as proxy, lake.replica(database=proxy.database) as server:
        proxy.cut_commit("the marker", deliver=deliver)
        server.commit(appending(table), message="the marker").ok()
    assert inserts(lake) == (1 if deliver else 2, 0)
    assert_complete(lake, table)
