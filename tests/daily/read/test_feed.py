"""After a restore, a publish or a revert, the change feed gives the table, and no row that did not change."""

import itertools
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tarn import Client
from tarn._reading import change_pages
from tarn._reading.unchanged_rows import same_rows

from tests.blackbox.support import create, insert
from tests.blackbox.values import NESTINGS, VALUES, select_values

GOING = ("delete", "update_preimage")
UNDOING = ["restore", "restore", "publish", "revert"]
STEPS = ["insert", "insert", "delete", "delete", "update", *UNDOING]


def restore(lake, table, target):
    return lake.tarn.commit({"op": "restore_table", "table": table, "to_snapshot": target}).ok()["snapshot"]["id"]


def changes(lake, table, after, through=None, **options):
    rows = Client(lake.tarn.url).changes(table, after, through, **options).to_arrow().to_pylist()
    return [(row.pop("_snapshot"), row.pop("_change"), row.pop("_row_id"), tuple(row.values())) for row in rows]


def page(lake, table, after):
    return lake.tarn.post("changes", {"table": table, "after_snapshot": after}).ok()


@pytest.fixture(params=["sorted", "streamed"])
def reading(request, monkeypatch):
    """A snapshot of many rows is read in another way."""
    if request.param == "streamed":
        monkeypatch.setattr(change_pages, "SORTED_ROWS", 16)


def forget_new_members(monkeypatch):
    """Makes the client one that knows neither `repeats_rows` nor `replaced_files`."""
    begin = change_pages.ChangePage.__init__

    def begin_without(self, page, *others):
        snapshots = [entry | {"repeats_rows": False} for entry in page["snapshots"]]
        begin(self, page | {"snapshots": snapshots, "replaced_files": []}, *others)

    monkeypatch.setattr(change_pages.ChangePage, "__init__", begin_without)


def test_undoing_deletes_gives_those_rows_and_reads_only_their_row_groups(shared_lake, table):
    lake, deleted = shared_lake, [*range(5000, 5019), 299_999]
    lake.duck(f"CREATE TABLE {table} AS SELECT range x FROM range(300000)")
    target = lake.head()
    lake.duck(f"DELETE FROM {table} WHERE x IN {deleted}")
    restored = restore(lake, table, target)
    for file in page(lake, table, restored - 1)["files"]:
        with Path(file["path"]).open("r+b") as damaged:
            damaged.seek(pq.read_metadata(file["path"]).row_group(1).column(0).data_page_offset)
            damaged.write(bytes(100))
    assert changes(lake, table, restored - 1) == [(restored, "insert", x, (x,)) for x in deleted]
    undone = restore(lake, table, restored - 1)
    assert changes(lake, table, restored) == [(undone, "delete", x, (x,)) for x in deleted]


def test_an_inlined_row_that_ends_and_begins_unchanged_is_not_in_the_page(shared_lake, table):
    lake = shared_lake
    target = lake.tarn.commit(create(table), insert(table, [1], [2], [3])).ok()["snapshot"]["id"]
    lake.duck(f"DELETE FROM {table} WHERE x < 3")
    restore(lake, table, target)
    lake.duck(f"UPDATE {table} SET x = 20 WHERE x = 2")
    before = lake.head()
    first, second = restore(lake, table, target), restore(lake, table, target)
    lake.duck(f"DELETE FROM {table} WHERE x = 1")
    rows = [
        (row["values"], row["begin_snapshot"], row.get("end_snapshot")) for row in page(lake, table, before)["inlined"]
    ]
    assert second > first
    assert sorted(rows) == [(["1"], target + 2, lake.head()), (["2"], first, None), (["20"], before, first)]


def test_rows_are_given_again_with_a_column_that_comes_back(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} AS SELECT range x, -range y FROM range(20)")
    target = lake.head()
    lake.duck(f"ALTER TABLE {table} DROP COLUMN y; DELETE FROM {table} WHERE x = 0")
    restored = restore(lake, table, target)
    coming = [row for _, kind, _, row in changes(lake, table, restored - 1) if kind not in GOING]
    assert coming == [(x, -x) for x in range(20)]


def test_an_update_of_a_column_that_is_not_read_is_still_given(shared_lake, table):
    lake = shared_lake
    lake.duck(f"CREATE TABLE {table} AS SELECT range x, 0 v FROM range(20)")
    target = lake.head()
    lake.duck(f"UPDATE {table} SET v = 1 WHERE x = 5")
    restored = restore(lake, table, target)
    found = changes(lake, table, restored - 1, columns=["x"])
    assert found == [(restored, "update_preimage", 5, (5,)), (restored, "update_postimage", 5, (5,))]


def test_two_copies_are_paired_after_their_first_file_has_expired(lake):
    lake.duck("CREATE TABLE t AS SELECT range x FROM range(20); DELETE FROM t WHERE x = 1")
    first = restore(lake, "t", lake.head() - 1)
    lake.duck("DELETE FROM t WHERE x = 2")
    second = restore(lake, "t", first)
    lake.duck(f"CALL ducklake_expire_snapshots($lake, versions => range({second - 1}))")
    assert lake.sql("SELECT count(*) FROM ducklake_data_file") == [(2,)]
    assert len(page(lake, "t", second - 1)["replaced_files"]) == 1
    assert changes(lake, "t", second - 1) == [(second, "insert", 2, (2,))]


def test_a_restore_across_a_compaction_repeats_no_value_of_any_type(shared_lake, table, reading):
    lake = shared_lake
    kinds = [kind for kind in VALUES if kind not in ("DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ")]
    columns = [
        f"(SELECT list(v) FROM (SELECT {NESTINGS} FROM {select_values(kind)}) v)[i] AS c{number}"
        for number, kind in enumerate(kinds)
    ]
    lake.duck(f"CREATE TABLE {table} AS SELECT i, {', '.join(columns)} FROM range(30) r(i)")
    target = lake.head()
    lake.duck(f"DELETE FROM {table} WHERE i > 10")
    lake.duck(f"CALL ducklake_rewrite_data_files($lake, '{table}', delete_threshold => 0)")
    restored = restore(lake, table, target)
    assert "replaced_files" not in page(lake, table, restored - 1)
    found = Client(lake.tarn.url).changes(table, restored - 1).to_arrow()
    assert (found["i"].to_pylist(), set(found["_change"].to_pylist())) == (list(range(11, 30)), {"insert"})


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (pa.float64(), [0.0, -0.0, float("nan"), None]),
        (pa.string(), ["", "a", None]),
        (pa.month_day_nano_interval(), [(1, 0, 0), (0, 30, 0), None]),
        (pa.list_(pa.list_(pa.int8())), [[], [[]], [None], [[None]], [[1], [2]], [[1, 2], []], [[1], [3]], None]),
        (pa.struct({"a": pa.bool_(), "b": pa.null()}), [{"a": None}, {"a": True}, {"a": False}, None]),
        (pa.map_(pa.string(), pa.int8()), [[], [("a", None)], [("a", 1)], [("b", 1)], None]),
    ],
)
def test_a_value_is_the_same_only_as_itself(kind, values):
    pairs = list(itertools.product(range(len(values)), repeat=2))
    before, after = (pa.table({"v": pa.array([values[pair[side]] for pair in pairs], kind)})[1:] for side in (0, 1))
    assert same_rows(before, after).to_pylist() == [old == new for old, new in pairs[1:]]


class History:
    """A table (x, v) under random steps. `states` has its rows, by row id, after each snapshot that changed them."""

    def __init__(self, lake, table, seed, steps):
        self.lake, self.table, self.random = lake, table, random.Random(seed)
        self.steps = steps
        self.numbers = itertools.count(0, 100)
        lake.duck(f"CREATE TABLE {table} (x INT, v INT)")
        self.states, self.done = {lake.head(): {}}, set()

    def step(self):
        self.change(self.table, self.random.choice(self.steps))
        rows = self.lake.duck(f"SELECT rowid, x, v FROM {self.table}")
        self.states[self.lake.head()] = {row[0]: row[1:] for row in rows}

    def change(self, table, kind):
        lake, pick = self.lake, self.random.choice
        some = f"x % {pick([2, 7, 31])} = {pick([0, 1])}"
        first = next(self.numbers)
        match kind:
            case "insert":
                lake.duck(f"INSERT INTO {table} SELECT range, 0 FROM range({first}, {first + pick([3, 40])})")
            case "delete":
                lake.duck(f"DELETE FROM {table} WHERE {some}")
            case "update":
                lake.duck(f"UPDATE {table} SET v = {first + 1} WHERE {some}")
            case "restore":
                restore(lake, table, pick(list(self.states)[-6:]))
            case "publish":
                self.publish(f"{table}_{first}")
            case "revert":
                reply = lake.tarn.commit(
                    {"op": "revert_snapshot", "table": table, "snapshot": pick(list(self.states)[-3:])}
                )
                assert reply.status in (200, 400, 409), reply.body
                if reply.status != 200:
                    return
            case job:
                lake.job(job, table)
        self.done.add(kind)

    def publish(self, clone):
        self.lake.tarn.commit({"op": "clone_table", "table": clone, "from": self.table}).ok()
        for kind in self.random.choices([step for step in self.steps if step not in UNDOING], k=3):
            self.change(clone, kind)
        self.lake.tarn.commit({"op": "publish_table", "table": self.table, "from": clone}).ok()

    def expected(self, after):
        """The differences between consecutive states."""
        found = []
        for (_, old), (snapshot, new) in itertools.pairwise(self.states.items()):
            for rows, others, alone, paired in (old, new, *GOING), (new, old, "insert", "update_postimage"):
                differing = [(id, row) for id, row in rows.items() if others.get(id) != row and snapshot > after]
                found += [(snapshot, paired if id in others else alone, id, row) for id, row in differing]
        return sorted(found)


def replay(rows, feed):
    rows = dict(rows)
    for _, kind, row_id, row in feed:
        assert rows.pop(row_id, None) == (row if kind in GOING else None)
        rows |= {} if kind in GOING else {row_id: row}
    return rows


@pytest.mark.parametrize("seed", range(3))
def test_the_feed_of_a_random_history_is_exactly_its_differences(shared_lake, table, seed, monkeypatch):
    lake, history = shared_lake, History(shared_lake, table, seed, [*STEPS, "flush", "compact"])
    for _ in range(30):
        before = lake.head()
        history.step()
        assert sorted(changes(lake, table, before)) == history.expected(before)
    start, *_, last = history.states
    assert history.done >= set(UNDOING)
    # By now, flushes and merges have moved the rows of the earlier snapshots.
    assert sorted(changes(lake, table, start)) == history.expected(start)
    assert sorted(changes(lake, table, start, limit=2)) == history.expected(start)
    monkeypatch.setattr(change_pages, "SORTED_ROWS", 16)
    feed = changes(lake, table, start)
    assert (sorted(feed), replay({}, feed)) == (history.expected(start), history.states[last])
    forget_new_members(monkeypatch)
    assert replay({}, changes(lake, table, start)) == history.states[last]


@pytest.mark.parametrize("seed", range(2))
def test_restores_and_publishes_alone_need_no_values_compared(shared_lake, table, seed, monkeypatch):
    """A revert can leave two live copies of one file, and a later copy is paired with only one of them."""
    monkeypatch.setattr(change_pages.ChangePage, "_drop_unchanged", lambda _, rows: rows)
    history = History(shared_lake, table, seed, [step for step in STEPS if step != "revert"])
    for _ in range(25):
        history.step()
    start = min(history.states)
    assert page(shared_lake, table, start)["replaced_files"]
    assert sorted(changes(shared_lake, table, start)) == history.expected(start)
