"""An overwrite of the rows that match a filter, and an upsert that deletes or lets the last row of a key win."""

import random

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tarn import Client, col, errors

from tests.blackbox.relay import relay
from tests.blackbox.support import ordered

COLUMNS = {"id": "int64", "day": "int32"}


def day_rows(day, start, count=20):
    return [{"id": start + number, "day": day} for number in range(count)]


def tuples(rows):
    return ordered((row["id"], row["day"]) for row in rows)


@pytest.fixture
def client(shared_lake, table):
    with Client(shared_lake.tarn.url) as connected:
        connected.create_table(table, COLUMNS)
        yield connected


@pytest.mark.parametrize("filter", ["day = 1", col("day") == 1], ids=["text", "built"])
def test_an_overwrite_drops_whole_files_and_deletes_from_mixed_ones(shared_lake, client, table, filter):
    kept = [*day_rows(2, 100), *day_rows(None, 200, 1)]
    for rows in (day_rows(1, 0), day_rows(1, 20) + kept, day_rows(1, 40, 2)):
        client.append(table, rows)
    head = shared_lake.head()
    result = client.overwrite(table, day_rows(1, 500), filter=filter)
    assert (result.snapshot, result.rows) == (head + 1, 42 + 20)
    assert shared_lake.duck.rows(table) == tuples(kept + day_rows(1, 500))
    planned = shared_lake.scan(table)["files"]
    assert [(file["record_count"], bool(file.get("delete_file"))) for file in planned] == [(41, True), (20, False)]


@pytest.mark.parametrize("stray", [{"id": 9, "day": 2}, {"id": 9, "day": None}, {"id": 9}])
def test_an_overwrite_refuses_a_row_outside_its_filter(shared_lake, client, table, stray):
    client.append(table, day_rows(1, 0, 2))
    with shared_lake.unchanged(), client.transaction() as tx:
        with pytest.raises(errors.InvalidRequestError, match=f"day = {stray.get('day')}"):
            tx.overwrite(table, [*day_rows(1, 100), stray], "day = 1")
        assert len(tx.scan(table).to_arrow()) == 2
    assert not list(shared_lake.folder.glob(f"data/main/{table}/*"))


@pytest.mark.parametrize("count", [2, 20])
def test_two_overwrites_of_an_empty_range_leave_one_set(shared_lake, client, table, count):
    with relay(shared_lake.tarn) as proxy, Client(proxy.url) as slow:
        proxy.faults += [lambda: client.overwrite(table, day_rows(1, 0, count), "day = 1")]
        slow.overwrite(table, day_rows(1, 100, count), "day = 1")
    assert shared_lake.duck.rows(table) == tuples(day_rows(1, 100, count))


def test_an_overwrite_sees_its_transaction_and_lets_other_ranges_be_written(shared_lake, client, table):
    with client.transaction() as tx:
        tx.append(table, day_rows(1, 0) + day_rows(3, 20))
        tx.overwrite(table, day_rows(1, 100), "day = 1")
        tx.overwrite(table, [], "day = 3")
        client.overwrite(table, day_rows(2, 200), "day = 2")
    assert shared_lake.duck.rows(table) == tuples(day_rows(1, 100) + day_rows(2, 200))


FORMS = {
    "dicts": lambda events: [{k: v for k, v in event.items() if v is not None} for event in events],
    "arrow": lambda events: pa.Table.from_pylist(events).to_batches(7),
    "pandas": lambda events: pd.DataFrame(events).astype({"op": "category"}),
    "polars": pl.DataFrame,
}


@pytest.mark.parametrize("form", FORMS)
def test_batches_of_events_give_what_applying_each_in_turn_gives(shared_lake, client, table, form):
    chance, model = random.Random(form), {}
    for size in (60, 5, 1, 60):
        events = []
        for lsn in range(size):
            key, op = chance.randrange(30), chance.choice("cud")
            events.append({"id": key, "day": None if op == "d" else chance.randrange(99), "op": op, "lsn": lsn})
            model[key] = events[-1]["day"]
        client.upsert(table, FORMS[form](events), "id", delete_when="op = 'd'", last_wins=True, ignore_columns="lsn")
        assert shared_lake.duck.rows(table) == ordered(row for row in model.items() if row[1] is not None)


def test_a_boolean_marker_deletes_and_the_other_rows_keep_their_ids(client, table):
    client.append(table, day_rows(1, 0))
    rows = [{"id": 1, "gone": True}, {"id": 99, "gone": True}, {"id": 2, "day": 5, "gone": None}, {"id": 50, "day": 5}]
    assert client.upsert(table, rows, ["id"], delete_when="gone").rows == 3
    found = client.scan(table, "id IN (1, 2, 50, 99)", with_row_ids=True).to_arrow().sort_by("id").to_pylist()
    assert [(row["id"], row["day"]) for row in found] == [(2, 5), (50, 5)]
    assert found[0]["_row_id"] == 2


@pytest.mark.parametrize("delete_when", ["op = 'd'", "op", "op > 1", col("op").isin(["d"]), col("op") == 1, "day < 0"])
def test_a_marker_that_is_null_throughout_deletes_nothing(shared_lake, client, table, delete_when):
    client.upsert(table, [{"id": 1, "day": 1, "op": None}], ["id"], delete_when=delete_when, ignore_columns=["op"])
    assert shared_lake.duck.rows(table) == [(1, 1)]


def test_a_marker_may_be_a_column_of_the_table_and_a_key_may_have_two_columns(shared_lake, client, table):
    client.append(table, [{"id": 1, "day": -1}, {"id": 1, "day": 2}])
    rows = {"id": [3, 1, 3, 1], "day": [1, -1, 1, 3]}
    client.upsert(table, rows, ["id", "day"], delete_when=col("day") < 0, last_wins=True)
    assert shared_lake.duck.rows(table) == [(1, 2), (1, 3), (3, 1)]


@pytest.mark.parametrize(
    ("data", "error", "text"),
    [
        ({"id": [1, 1], "gone": [True, False]}, errors.InvalidRequestError, "last_wins"),
        ({"id": [1]}, errors.ColumnNotFoundError, "gone"),
        ({"id": [1], "gone": [True], "lsn": [1]}, errors.ColumnNotFoundError, "lsn"),
        ([{"gone": True}], errors.SchemaMismatchError, "key column"),
        ({"id": [1, 2], "gone": [True, "no"]}, errors.SchemaMismatchError, "gone"),
        ({"id": [1], "gone": ["yes"]}, errors.InvalidFilterError, "gone"),
    ],
)
def test_an_upsert_names_what_is_wrong_with_its_data(client, table, data, error, text):
    with pytest.raises(error, match=text):
        client.upsert(table, data, ["id"], delete_when="gone")


def test_one_call_applies_a_change_feed_to_a_copy(shared_lake, client, table):
    copy, after = f"{table}_copy", None
    client.create_table(copy, COLUMNS)
    for statements in (
        "INSERT INTO T SELECT range, 1 FROM range(40); DELETE FROM T WHERE id < 5",
        "UPDATE T SET id = id + 1; DELETE FROM T WHERE id = 9; INSERT INTO T VALUES (9, 9), (1, 1)",
    ):
        shared_lake.duck(statements.replace(" T ", f" {table} "))
        changes = client.changes(table, after)
        marker, ignored = col("_change").isin(["delete", "update_preimage"]), ["_snapshot", "_row_id"]
        client.upsert(copy, changes, ["id"], delete_when=marker, last_wins=True, ignore_columns=ignored)
        assert shared_lake.duck.rows(copy) == shared_lake.duck.rows(table)
        after = changes.through_snapshot
