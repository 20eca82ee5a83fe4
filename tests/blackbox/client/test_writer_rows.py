"""Deletes, updates, upserts and transactions of the Python client, read back by DuckDB."""

import random

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from tarn import Client, col, errors
from tarn._transactions import pending

from tests.blackbox.support import ordered, singles


@pytest.fixture
def client(shared_lake):
    with Client(shared_lake.tarn.url) as connected:
        yield connected


@pytest.fixture
def hundred(client, table):
    """A table with one file, in which `id` is 0 to 99 and so equals the row id."""
    client.create_table(table, {"id": "int64", "v": "varchar"})
    client.append(table, {"id": range(100), "v": ["old"] * 100})
    return table


def ids(lake, table, snapshot=None):
    return sorted(row[0] for row in lake.duck.rows(table, snapshot))


def files_on_disk(lake, table):
    return sorted(lake.folder.glob(f"data/main/{table}/**/*.parquet"))


def test_a_few_deletes_are_inlined_and_many_go_to_a_cumulative_file(shared_lake, client, hundred):
    first = client.delete(hundred, "id < 20")
    client.delete(hundred, col("id").between(10, 39))
    assert client.delete(hundred, "id = 99").rows == 1
    (file,) = shared_lake.scan(hundred)["files"]
    assert file["deleted_positions"] == [99]
    assert pq.read_table(file["delete_file"]["path"]).to_pydict() == {
        "file_path": [file["path"]] * 40,
        "pos": [*range(40)],
    }
    assert ids(shared_lake, hundred) == list(range(40, 99))
    assert ids(shared_lake, hundred, first.snapshot) == list(range(20, 100))
    client.delete(hundred, "true")
    assert shared_lake.planned(hundred) == ids(shared_lake, hundred) == []


@pytest.mark.parametrize("most_inlined", [1000, 5])
def test_a_file_with_both_kinds_of_delete_keeps_its_history_through_a_flush(
    shared_lake, client, hundred, monkeypatch, most_inlined
):
    monkeypatch.setattr(pending, "_MAX_INLINED_POSITIONS", most_inlined)
    snapshots = {end: client.delete(hundred, col("id") < end).snapshot for end in (20, 21, 60)}
    shared_lake.duck(f"CALL ducklake_flush_inlined_data($lake, table_name => '{hundred}')")
    for end, snapshot in snapshots.items():
        assert ids(shared_lake, hundred, snapshot) == list(range(end, 100))


def test_a_change_of_no_rows_makes_no_snapshot(shared_lake, client, hundred):
    head = shared_lake.head()
    results = [client.delete(hundred, "id < 0"), client.append(hundred, []), client.upsert(hundred, [], on="id")]
    assert [(result.snapshot, result.rows) for result in results] == [(head, 0)] * 3


@pytest.mark.parametrize("inline", [True, False])
def test_updates_and_upserts_keep_row_ids(shared_lake, client, hundred, inline):
    client.update(hundred, {"V": "new"}, "id < 3", inline=inline)
    client.update(hundred, {"id": lambda rows: pc.add(rows["id"], 1000)}, "id = 2", inline=inline)
    client.upsert(hundred, [{"id": 1, "v": "upserted"}, {"id": 500, "v": "added"}], on=["id"], inline=inline)
    found = shared_lake.duck(f"SELECT rowid, id, v FROM {hundred} WHERE v <> 'old' ORDER BY rowid")
    assert found[:3] == [(0, 0, "new"), (1, 1, "upserted"), (2, 1002, "new")]
    assert [(row_id >= 100, *row) for row_id, *row in found[3:]] == [(True, 500, "added")]
    assert len(shared_lake.duck.rows(hundred)) == 101


def test_an_upsert_matches_whole_keys_and_leaves_other_columns(shared_lake, client, table):
    shared_lake.duck(f"CREATE TABLE {table} (a TEXT, b DOUBLE, v INT, kept INT DEFAULT 9)")
    shared_lake.duck(f"INSERT INTO {table} VALUES ('x', 0, 1, 1), ('y', 'nan', 2, 2), ('x', 1, 3, 3), (NULL, 0, 4, 4)")
    client.upsert(table, {"a": ["y", "x", "y"], "b": [float("nan"), -0.0, 1], "v": [20, 10, 50]}, on=["a", "b"])
    assert shared_lake.duck(f"SELECT v, kept FROM {table} ORDER BY kept") == [(10, 1), (20, 2), (3, 3), (4, 4), (50, 9)]


def test_a_large_upsert_finds_its_rows(shared_lake, client, hundred):
    client.upsert(hundred, pa.table({"id": range(2050, 49, -1), "v": ["new"] * 2001}).to_reader(), on=["id"])
    assert shared_lake.duck.rows(hundred) == ordered((i, "old" if i < 50 else "new") for i in range(2051))


@pytest.mark.parametrize(("rows", "words"), [([{"id": 1}, {"id": 1}], "same key"), ([{"id": None}], "NULL")])
def test_ambiguous_keys_are_refused(client, hundred, rows, words):
    with pytest.raises(errors.InvalidRequestError, match=words):
        client.upsert(hundred, rows, on=["id"])


def test_an_upsert_that_found_nothing_conflicts_with_an_insert_of_its_key(shared_lake, client, hundred):
    before = files_on_disk(shared_lake, hundred)
    with pytest.raises(errors.ConflictError), client.transaction() as tx:
        tx.upsert(hundred, [{"id": 500, "v": "mine"}], on=["id"], inline=False)
        shared_lake.duck(f"INSERT INTO {hundred} VALUES (500, 'theirs')")
    assert files_on_disk(shared_lake, hundred) == before
    with client.transaction() as tx:
        tx.upsert(hundred, [{"id": 600, "v": "mine"}], on=["id"])
        shared_lake.duck(f"INSERT INTO {hundred} VALUES (700, 'theirs')")
    assert ids(shared_lake, hundred)[100:] == [500, 600, 700]


def test_a_single_call_starts_again_after_a_conflict(shared_lake, client, hundred):
    rivals = [f"UPDATE {hundred} SET v = 'theirs' WHERE id = 1"]

    def exclaim(rows):
        if rivals:
            shared_lake.duck(rivals.pop())
        return [text + "!" for text in rows["v"].to_pylist()]

    client.update(hundred, {"v": exclaim}, "id = 1")
    assert shared_lake.duck(f"SELECT v FROM {hundred} WHERE id = 1") == [("theirs!",)]


def test_a_used_up_stream_is_not_appended_again_as_empty(shared_lake, client, hundred):
    def batches():
        yield pa.record_batch({"id": [1], "v": ["x"]})
        shared_lake.duck(f"ALTER TABLE {hundred} DROP v")

    with pytest.raises(errors.ConflictError):
        client.append(hundred, batches())


@pytest.mark.parametrize("seed", range(6))
def test_later_calls_of_a_transaction_see_earlier_ones(shared_lake, client, hundred, seed):
    chance, model = random.Random(seed), dict.fromkeys(range(100), "old")
    for _ in range(3):
        with client.transaction() as tx:
            for step in range(8):
                low, inline = chance.randrange(150), chance.choice([None, True, False])
                span = range(low, low + chance.choice([1, 5, 40]))
                within = col("id").between(span[0], span[-1])
                action = chance.choices(["delete", "update", "upsert", "append", "overwrite"], [4, 4, 4, 4, 1])[0]
                keys = [key for key in span if action != "append" or key not in model]
                rows = [{"id": key, "v": str(step)} for key in keys]
                if action == "delete":
                    tx.delete(hundred, within, inline=inline)
                    model = {key: value for key, value in model.items() if key not in span}
                elif action == "update":
                    tx.update(hundred, {"v": str(step)}, within, inline=inline)
                    model |= {key: str(step) for key in span if key in model}
                else:
                    getattr(tx, action)(hundred, rows, inline=inline, **({"on": ["id"]} if action == "upsert" else {}))
                    model = ({} if action == "overwrite" else model) | dict.fromkeys(keys, str(step))
            assert ordered(tuple(row.values()) for row in tx.scan(hundred).to_arrow().to_pylist()) == ordered(
                model.items()
            )
        assert shared_lake.duck.rows(hundred) == shared_lake.read(hundred) == ordered(model.items())
        assert shared_lake.duck(f"SELECT count(*), count(DISTINCT rowid) FROM {hundred}") == [(len(model),) * 2]


def test_a_transaction_creates_and_fills_tables_in_one_snapshot(shared_lake, client, hundred):
    head, copy = shared_lake.head(), f"{hundred}_copy"
    with client.transaction(author="me", message="move") as tx:
        tx.create_table(copy, {"id": "BIGINT", "v": pa.string()}, partition_by=["bucket(2, id)"], sort_by="id DESC")
        tx.append(copy, tx.scan(hundred, "id < 50"))
        tx.delete(copy.upper(), "id = 0")
        tx.delete(f"main.{hundred}", "id < 50")
    assert tx.result.snapshot == head + 1
    assert (client.snapshot(head + 1)["author"], client.snapshot(head + 1)["message"]) == ("me", "move")
    assert (ids(shared_lake, copy), ids(shared_lake, hundred)) == ([*range(1, 50)], [*range(50, 100)])
    assert len(files_on_disk(shared_lake, copy)) == len(shared_lake.planned(copy)) == 2


def test_an_error_in_the_block_leaves_nothing_behind(shared_lake, client, hundred):
    before = files_on_disk(shared_lake, hundred)
    with shared_lake.unchanged(), pytest.raises(ZeroDivisionError), client.transaction() as tx:
        tx.append(hundred, {"id": range(50)})
        raise ZeroDivisionError
    assert files_on_disk(shared_lake, hundred) == before
    with pytest.raises(errors.InvalidRequestError, match="ended"):
        tx.append(hundred, [])


def test_a_call_that_fails_leaves_its_transaction_as_it_was(shared_lake, client, hundred):
    with client.transaction() as tx:
        tx.delete(hundred, "id = 0")
        with pytest.raises(errors.SchemaMismatchError):
            tx.update(hundred, {"id": lambda rows: rows["v"]})
    assert ids(shared_lake, hundred) == list(range(1, 100))


def test_a_requirement_is_checked_even_without_changes(client, hundred):
    with pytest.raises(errors.RequirementFailedError), client.transaction() as tx:
        tx.require(hundred, col("id") == 5)


def test_rows_of_a_table_that_cannot_be_inlined_go_to_a_file(shared_lake, client, table):
    client.create_table(table, {"row_id": "int32"})
    client.append(table, [{"row_id": 1}])
    client.update(table, {"row_id": 2})
    assert shared_lake.duck.rows(table) == singles([2])
    with pytest.raises(errors.UnsupportedError, match="cannot be inlined"):
        client.append(table, [{"row_id": 3}], inline=True)


def test_after_an_alteration_a_transaction_can_only_inline(shared_lake, client, hundred):
    with client.transaction() as tx:
        tx.delete(hundred, "id > 0")
        tx.add_column(hundred, "n", pa.int32(), default=7)
        tx.append(hundred, pa.table({"id": [1], "n": [8], "v": [None]}))
        with pytest.raises(errors.UnsupportedError, match="after add_column"):
            tx.delete(hundred, "n = 7")
        with pytest.raises(errors.UnsupportedError, match="after add_column"):
            tx.append(hundred, {"id": range(50)})
    assert shared_lake.duck.rows(hundred) == [(0, "old", 7), (1, None, 8)]
