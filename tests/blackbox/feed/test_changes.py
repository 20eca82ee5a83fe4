"""The change feed gives each insert, delete and update once, wherever the rows have been moved since."""

import random
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tarn import Client, errors
from tarn._reading import change_pages

from tests.blackbox.support import append, create, describe, imaginary, insert, ordered

FLUSH = "CALL ducklake_flush_inlined_data($lake)"
MERGE = "CALL ducklake_merge_adjacent_files($lake)"
REWRITE = "CALL ducklake_rewrite_data_files($lake, 't', delete_threshold => 0.0)"


def rows_of(batches):
    return [tuple(row.values()) for batch in batches for row in batch.to_pylist()]


def feed(lake, table="t", *bounds, **options):
    with Client(lake.tarn.url) as client:
        return rows_of(client.changes(table, *bounds, **options).to_batches())


def difference(snapshot, before, after):
    """The changes between two states, each a dict from row id to value. Updates always change the value."""
    gone = [(id, x) for id, x in sorted(before.items()) if after.get(id) != x]
    come = [(id, x) for id, x in sorted(after.items()) if before.get(id) != x]
    return [(snapshot, id, "update_preimage" if id in after else "delete", x) for id, x in gone] + [
        (snapshot, id, "update_postimage" if id in before else "insert", x) for id, x in come
    ]


class History:
    """Runs statements in DuckDB, and works out the changes from the table as it reads after each."""

    def __init__(self, lake):
        self.lake, self.state, self.changes = lake, {}, []
        lake.duck("CREATE TABLE t (x BIGINT)")

    def run(self, *statements):
        for statement in statements:
            if statement == MERGE:
                self.protect_row_ids()
            self.lake.duck(statement)
            self.note()

    def protect_row_ids(self):
        """DuckDB's merge renumbers rows that carry their own ids, unless their file has no row_id_start."""
        for id, path in self.lake.sql("SELECT data_file_id, path FROM ducklake_data_file"):
            if "_ducklake_internal_row_id" in pq.read_schema(Path(self.lake.data_path, "main/t", path)).names:
                self.lake.sql("UPDATE ducklake_data_file SET row_id_start = NULL WHERE data_file_id = %s", [id])

    def note(self):
        state = dict(self.lake.duck("SELECT rowid, x FROM t"))
        self.changes += difference(self.lake.head(), self.state, state)
        self.state = state


WRITES = [
    "INSERT INTO t FROM range(3)",
    "INSERT INTO t FROM range(100, 160)",
    "INSERT INTO t FROM range(3, 6)",
    "DELETE FROM t WHERE x = 1",
    "UPDATE t SET x = x + 1000 WHERE x IN (2, 101)",
    "DELETE FROM t WHERE x BETWEEN 110 AND 125",
    "INSERT INTO t FROM range(200, 230)",
    "UPDATE t SET x = x + 1000 WHERE x BETWEEN 130 AND 145",
    "INSERT INTO t FROM range(300, 330)",
    "INSERT INTO t FROM range(400, 430)",
    "DELETE FROM t WHERE x BETWEEN 200 AND 299",
]


def test_the_feed_equals_duckdbs_table_changes(lake):
    history = History(lake)
    history.run(*(write for write in WRITES if "101" not in write), "UPDATE t SET x = 7 WHERE x = 2")

    theirs = lake.duck(f"SELECT snapshot_id, rowid, change_type, x FROM table_changes('t', 1, {lake.head()})")

    assert feed(lake) == history.changes
    assert ordered(theirs) == ordered(history.changes)


def test_flush_and_compaction_change_nothing_in_any_range(lake):
    history = History(lake)
    history.run(*WRITES)
    for upkeep in None, FLUSH, MERGE, REWRITE, MERGE, "DELETE FROM t WHERE x % 7 = 0", REWRITE, "DELETE FROM t":
        history.run(*filter(None, [upkeep]))
        assert feed(lake) == history.changes, upkeep
    for after in range(lake.head()):
        assert feed(lake, "t", after, after + 1) == [change for change in history.changes if change[0] == after + 1]


@pytest.mark.parametrize("seed", range(4))
def test_upkeep_between_pages_loses_and_repeats_nothing(lake, seed):
    chance, history = random.Random(seed), History(lake)
    for step in range(1, 25):
        modulus = chance.choice([2, 3, 29])
        some = f"rowid % {modulus} = {chance.randrange(modulus)}"
        add = f"INSERT INTO t FROM range({step * 100}, {step * 100 + chance.choice([2, 40])})"
        choices = [add, add, add, f"DELETE FROM t WHERE {some}", f"UPDATE t SET x = x + 10000 WHERE {some}"]
        history.run(chance.choice([*choices, chance.choice([FLUSH, MERGE, REWRITE])]))
    seen = []

    for batch in Client(lake.tarn.url).changes("t", limit=3).to_batches():
        seen += rows_of([batch])
        history.run(chance.choice([FLUSH, MERGE, REWRITE]))

    assert seen == history.changes


@pytest.mark.parametrize("sorted_rows", [1, 40])
def test_pages_too_large_to_sort_come_in_the_same_order_of_snapshots(lake, monkeypatch, sorted_rows):
    history = History(lake)
    history.run(*WRITES, FLUSH, MERGE, "INSERT INTO t VALUES (9)")
    monkeypatch.setattr(change_pages, "SORTED_ROWS", sorted_rows)

    changes = feed(lake)

    assert Counter(changes) == Counter(history.changes)
    order = [(snapshot, kind in ("insert", "update_postimage")) for snapshot, _, kind, _ in changes]
    assert order == sorted(order)


def test_the_feed_rebuilds_the_table_after_duckdb_has_renumbered_rows(lake):
    History(lake).run(*WRITES)
    lake.duck(MERGE)
    changes, rows = feed(lake), Counter()

    for snapshot in range(1, lake.head() + 1):
        for _, id, kind, x in (change for change in changes if change[0] == snapshot):
            rows[id, x] += 1 if kind in ("insert", "update_postimage") else -1
        assert rows == Counter(lake.duck(f"SELECT rowid, x FROM t AT (VERSION => {snapshot})"))


def test_a_deletion_vector_is_read(lake):
    history = History(lake)
    history.run("CALL ducklake_set_option($lake, 'write_deletion_vectors', true)", "INSERT INTO t FROM range(100)")
    history.run("DELETE FROM t WHERE x % 5 = 0", "DELETE FROM t WHERE x = 1")

    assert lake.sql("SELECT DISTINCT format FROM ducklake_delete_file") == [("puffin",)]
    assert feed(lake) == feed(lake, limit=1) == history.changes


def test_rows_inserted_and_deleted_in_one_snapshot_never_appear(lake):
    history = History(lake)
    history.run("BEGIN; INSERT INTO t FROM range(60); DELETE FROM t WHERE x < 20; COMMIT", "DELETE FROM t WHERE x < 40")

    assert {x for *_, x in history.changes} == set(range(20, 60))
    assert feed(lake) == feed(lake, limit=1) == history.changes


def delete_file(lake, file, name, positions):
    path = f"{lake.data_path}{name}.parquet"
    pq.write_table(pa.table({"file_path": [file["path"]] * len(positions), "pos": positions}), path)
    size = {member: describe(path)[member] for member in ("path", "file_size_bytes", "footer_size")}
    files = [{"file_id": file["id"], "delete_count": len(positions), **size}]
    return {"op": "add_delete_files", "table": "t", "files": files}


def test_tarns_own_deletes_are_reported_once_each(lake):
    history = History(lake)

    def commit(*operations):
        lake.tarn.commit(*operations, base_snapshot=lake.head()).ok()
        history.note()

    commit(append("t", lake.write("a", range(10)), lake.write("b", range(10, 20))), insert("t", [20], [21]))
    first, second = lake.scan("t")["files"]
    commit(delete_file(lake, first, "d1", [0, 1]))
    commit(delete_file(lake, first, "d2", [0, 1, 2]), delete_file(lake, second, "d3", [9]))
    positions = [{"file_id": first["id"], "positions": [5, 6]}]
    commit({"op": "delete_rows", "table": "t", "files": positions}, insert("t", [55]) | {"row_ids": [5]})
    commit({"op": "drop_files", "table": "t", "file_ids": [first["id"]]})
    commit({"op": "truncate_table", "table": "t"}, insert("t", [99]))

    assert list(history.state.values()) == [99]
    assert feed(lake) == feed(lake, limit=1) == history.changes
    lake.duck(FLUSH)
    assert feed(lake) == feed(lake, limit=1) == history.changes


def test_a_delete_that_lost_a_race_reaches_a_reader_who_is_past_its_first_try(lake):
    history = History(lake)
    history.run("CREATE TABLE other (x INT)", "INSERT INTO t FROM range(100)", "DELETE FROM t WHERE x < 20")
    lake.duck("BEGIN; DELETE FROM t WHERE x < 40")
    position = lake.tarn.commit(insert("other", [1])).ok()["snapshot"]["id"]
    read = feed(lake)
    history.run("COMMIT")

    assert read + feed(lake, "t", position) == feed(lake) == history.changes


def test_old_rows_come_in_the_columns_of_the_ranges_end(lake):
    lake.duck("CREATE TABLE t (x INT, gone INT); INSERT INTO t VALUES (1, 1)")
    lake.duck("INSERT INTO t SELECT range, 0 FROM range(2, 20); ALTER TABLE t ADD y VARCHAR DEFAULT 'old'")
    lake.duck("ALTER TABLE t DROP gone; ALTER TABLE t ALTER x TYPE BIGINT; ALTER TABLE t RENAME x TO z")
    lake.duck("INSERT INTO t VALUES (20, 'new')")
    client = Client(lake.tarn.url)

    changes = client.changes("t", limit=1).to_arrow()

    assert changes.schema.names == ["_snapshot", "_row_id", "_change", "z", "y"]
    assert changes.select(["z", "y"]).to_pydict() == {"z": list(range(1, 21)), "y": ["old"] * 19 + ["new"]}
    assert feed(lake, "t", 0, 2) == [(2, 0, "insert", 1, 1)]
    assert feed(lake, "t", 3, columns=["Y"]) == [(lake.head(), 19, "insert", "new")]


def test_a_renamed_table_is_found_by_either_name_and_by_id(lake):
    lake.duck("CREATE TABLE t (x INT); INSERT INTO t VALUES (1); ALTER TABLE t RENAME TO u; INSERT INTO u VALUES (2)")

    for table in "t", "u", lake.table_id("u"):
        assert feed(lake, table, 1, limit=1) == [(2, 0, "insert", 1), (4, 1, "insert", 2)]


def test_the_feed_of_a_dropped_table_ends_before_the_drop(lake):
    lake.duck("CREATE TABLE t (x INT); INSERT INTO t VALUES (1); DROP TABLE t")

    assert feed(lake, "t", 1) == [(2, 0, "insert", 1)]
    with pytest.raises(errors.TableNotFoundError, match="dropped in snapshot 3"):
        feed(lake, "t", 2)


def test_a_range_over_a_replaced_table_must_say_which_table_it_means(lake):
    lake.duck("CREATE TABLE t (x INT); INSERT INTO t VALUES (1); CREATE OR REPLACE TABLE t AS SELECT 2 AS x")

    with pytest.raises(errors.ConflictError, match="table_id"):
        feed(lake, "t", 1)
    assert feed(lake, "t") == feed(lake, lake.table_id("t"), 1) == [(3, 0, "insert", 2)]


def test_expired_history_is_refused_also_between_pages(lake):
    lake.duck("CREATE TABLE early (x INT)")
    history = History(lake)
    history.run(*WRITES[:5])
    lake.duck("CALL ducklake_expire_snapshots($lake, versions => [0, 1])")
    batches = Client(lake.tarn.url).changes("t", 0, limit=2).to_batches()
    assert feed(lake, "t", 0) == history.changes

    lake.duck("CALL ducklake_expire_snapshots($lake, versions => [5])")

    with pytest.raises(errors.SnapshotExpiredError):
        list(batches)
    for after in None, 4, 5:
        assert lake.tarn.post("changes", {"table": "t", "after_snapshot": after}).status == 410
    assert feed(lake, "t", 6) == [change for change in history.changes if change[0] > 6]


def test_any_replica_continues_a_range_that_later_commits_do_not_extend(lake):
    for operation in create("t"), insert("t", [1]), insert("t", [2]):
        lake.tarn.commit(operation).ok()
    first = lake.tarn.post("changes", {"table": "t", "after_snapshot": 1, "limit": 1}).ok()
    lake.tarn.commit(insert("t", [3])).ok()

    second = lake.replica().post("changes", {"table": "t", "page_token": first["next_page_token"]}).ok()

    assert [row["values"] for page in (first, second) for row in page["inlined"]] == [["1"], ["2"]]
    assert (second["after_snapshot"], second["through_snapshot"], second["next_page_token"]) == (2, 3, None)


@pytest.mark.parametrize("flags", [(), ("--cache-size", "1MB")])
def test_a_large_snapshot_is_one_page(lake, flags):
    lake.serve(*flags).commit(create("t")).ok()
    for batch in "old", "new":
        lake.tarn.commit(append("t", *(imaginary(f"{batch}{n:0200}") for n in range(3000)))).ok()

    page = lake.tarn.post("changes", {"table": "t", "after_snapshot": 2}).ok()

    assert [file["path"].rsplit("/")[-1] for file in page["files"]] == [f"new{n:0200}.parquet" for n in range(3000)]


def test_times_bound_a_range(lake):
    made = [lake.tarn.commit(op).ok()["snapshot"] for op in (create("t"), *(insert("t", [x]) for x in range(3)))]

    request = {"table": "t", "after_timestamp": made[1]["time"], "through_timestamp": made[2]["time"]}

    assert [row["values"] for row in lake.tarn.post("changes", request).ok()["inlined"]] == [["1"]]


def test_bad_requests_name_their_fault(lake):
    lake.tarn.commit(create("t")).ok()
    for members, code, pointer in [
        ({"table": None}, "invalid_request", None),
        ({"table": "nope"}, "table_not_found", "/table"),
        ({"table_id": 77}, "conflict", "/table_id"),
        ({"table": None, "table_id": 77}, "table_not_found", "/table_id"),
        ({"after_snapshot": 9}, "snapshot_not_found", "/after_snapshot"),
        ({"through_tag": "nope"}, "snapshot_not_found", "/through_tag"),
        ({"after_snapshot": 1, "through_snapshot": 0}, "invalid_request", None),
        ({"after_snapshot": 1, "after_tag": "a"}, "invalid_request", None),
        ({"after_timestamp": "01/02/2024"}, "invalid_request", "/after_timestamp"),
        ({"limit": 0}, "invalid_request", "/limit"),
        ({"wait_seconds": 61}, "invalid_request", "/wait_seconds"),
        ({"consumer": ""}, "invalid_request", "/consumer"),
        ({"page_token": "1-0-1-00000000"}, "invalid_request", "/page_token"),
    ]:
        error = lake.tarn.post("changes", {"table": "t", **members}).json()["error"]
        assert (error["code"], error["pointer"]) == (code, pointer), members


def test_a_file_that_one_commit_added_and_dropped_is_not_listed(lake):
    base = lake.tarn.commit(create("t")).ok()["snapshot"]["id"]
    brief, kept = append("t", lake.write("brief", [1])), append("t", lake.write("kept", [2]))
    lake.tarn.commit(brief, {"op": "truncate_table", "table": "t"}, kept).ok()
    files = lake.tarn.post("changes", {"table": "t", "after_snapshot": base}).ok()["files"]
    assert [file["path"].rpartition("/")[2] for file in files] == ["kept.parquet"]
