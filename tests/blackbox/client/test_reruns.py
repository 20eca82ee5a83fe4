"""Writes with an idempotency key, which land once however often their job runs."""

import pytest
from tarn import Client, errors

from tests.blackbox.relay import relay
from tests.blackbox.support import singles, together

ROWS = {"x": range(100, 120)}


@pytest.fixture
def client(shared_lake, table):
    with Client(shared_lake.tarn.url) as connected:
        connected.create_table(table, {"x": "int64"})
        connected.append(table, {"x": range(30)})
        yield connected


def files(lake, table):
    return set(lake.folder.glob(f"data/main/{table}/*"))


def transact(client, table, **members):
    with client.transaction(**members) as tx:
        tx.create_table(f"{table}_archive", {"x": "int64"})
        tx.append(f"{table}_archive", tx.scan(table, "x < 15"))
        tx.delete(table, "x < 15")
    return tx.result


WRITES = {
    "append": lambda c, t, **key: c.append(t, ROWS, **key),
    "inlined append": lambda c, t, **key: c.append(t, {"x": [1]}, **key),
    "overwrite": lambda c, t, **key: c.overwrite(t, ROWS, **key),
    "overwrite by filter": lambda c, t, **key: c.overwrite(t, ROWS, "x > 10", **key),
    "delete": lambda c, t, **key: c.delete(t, "x < 15", **key),
    "delete of nothing": lambda c, t, **key: c.delete(t, "x = 1000", **key),
    "update": lambda c, t, **key: c.update(t, {"x": 7}, "x > 10", **key),
    "upsert": lambda c, t, **key: c.upsert(t, {"x": range(990, 1010)}, ["x"], **key),
    "upsert of nothing": lambda c, t, **key: c.upsert(t, [], ["x"], **key),
    "truncate": lambda c, t, **key: c.truncate_table(t, **key),
    "create": lambda c, t, **key: c.create_table(f'"{t}.Ø"', {"y": "int32"}, **key),
    "replace": lambda c, t, **key: c.create_table(t, {"x": "int64"}, replace=True, **key),
    "comment": lambda c, t, **key: c.set_comment(t, "a", **key),
    "tag": lambda c, t, **key: c.create_tag(t.upper(), **key),
    "schema": lambda c, t, **key: c.create_schema(f"S{t}", **key),
    "view": lambda c, t, **key: c.create_view(f"v{t}", "SELECT 1", **key),
    "option of the lake": lambda c, t, **key: c.set_option("auto_compact", True, **key),
    "transaction": transact,
}


@pytest.mark.parametrize("write", WRITES)
def test_a_second_run_returns_the_first_result_and_changes_nothing(shared_lake, client, table, write):
    first = WRITES[write](client, table, idempotency_key=table)
    client.append(table, {"x": [*range(15), 1000]})
    before = files(shared_lake, table), files(shared_lake, f"{table}_archive")
    with shared_lake.unchanged():
        second = WRITES[write](client, table, idempotency_key=table, message="again")
    assert (second, first.replayed, second.replayed) == (first, False, True)
    assert second.snapshot.time == first.snapshot.time
    assert (files(shared_lake, table), files(shared_lake, f"{table}_archive")) == before


@pytest.mark.parametrize("write", ["append", "update", "replace", "tag", "transaction"])
def test_of_two_runs_at_once_the_slower_removes_its_files(shared_lake, client, table, write):
    winner = []

    def overtake():
        ours = files(shared_lake, table)
        winner.extend([WRITES[write](client, table, idempotency_key=table), files(shared_lake, table) - ours])

    before = files(shared_lake, table)
    with relay(shared_lake.tarn) as proxy, Client(proxy.url) as slow:
        proxy.faults += [overtake]
        loser = WRITES[write](slow, table, idempotency_key=table)
    assert (loser, loser.replayed, shared_lake.head()) == (winner[0], True, loser.snapshot)
    assert files(shared_lake, table) == before | winner[1]


def test_many_runs_at_once_land_once(shared_lake, client, table):
    results = together(lambda _: client.append(table, ROWS, idempotency_key=table), range(8))
    assert sorted(result.replayed for result in results) == [False] + [True] * 7
    assert shared_lake.duck.rows(table) == singles([*range(30), *ROWS["x"]])
    assert len(files(shared_lake, table)) == 2


def test_an_unknown_outcome_is_settled_by_the_run_that_landed(shared_lake, client, table):
    with relay(shared_lake.tarn) as proxy, Client(proxy.url, retries=0) as unlucky:
        proxy.faults += ["lose request"]
        with pytest.raises(errors.CommitUnknownError) as caught:
            unlucky.append(table, ROWS, idempotency_key=table)
        landed = client.append(table, ROWS, idempotency_key=table)
        assert caught.value.settle() == landed
    assert len(files(shared_lake, table)) == 2


def test_a_lost_reply_is_no_replay_and_keeps_its_files(shared_lake, client, table):
    with relay(shared_lake.tarn) as proxy, Client(proxy.url) as unlucky:
        proxy.faults += ["lose reply"]
        assert not unlucky.append(table, ROWS, idempotency_key=table).replayed
    assert shared_lake.duck.rows(table) == singles([*range(30), *ROWS["x"]])


def test_a_second_run_reads_no_data(client, table):
    client.append(table, ROWS, idempotency_key=table)
    stream = iter([{"x": 1}])
    assert client.append(table.upper(), stream, idempotency_key=table).rows == 20
    assert list(stream) == [{"x": 1}]


def test_an_import_of_new_file_names_lands_once(shared_lake, client, table):
    paths = [shared_lake.copy(f"{table}{run}.parquet", "FROM range(5)") for run in range(2)]
    results = [client.import_files(f"{table}_new", path, create=True, idempotency_key=table) for path in paths]
    assert [(result.rows, result.replayed) for result in results] == [(5, False), (5, True)]
    assert shared_lake.duck.rows(f"{table}_new") == singles(range(5))


def test_a_job_whose_first_run_dropped_its_input_can_run_again(shared_lake, client, table):
    def job():
        client.append(table, ROWS, idempotency_key=f"{table} fill")
        with client.transaction(idempotency_key=table) as tx:
            tx.create_table(f"{table}_new", {"x": "int64"}, if_not_exists=True)
            tx.append(f"{table}_new", tx.scan(table))
            tx.drop_table(table)
        return tx.result

    assert job() == job()
    assert len(shared_lake.duck.rows(f"{table}_new")) == 50
    with pytest.raises(errors.TableNotFoundError), client.transaction(idempotency_key=table) as tx:
        tx.append("misspelt", ROWS)


@pytest.mark.parametrize("write", ["append", "comment", "truncate"])
def test_a_key_serves_other_tables_and_a_new_table_of_the_same_name(client, table, write):
    client.create_table(f"{table}_other", {"x": "int64"})
    results = [WRITES[write](client, name, idempotency_key=table) for name in (table, f"{table}_other")]
    assert WRITES[write](client, f"{table}_other", idempotency_key=table) == results[1]
    client.create_table(table, {"x": "int64"}, replace=True)
    results.append(WRITES[write](client, table, idempotency_key=table))
    assert not any(result.replayed for result in results)


@pytest.mark.parametrize("write", ["delete", "overwrite", "comment", "transaction"])
def test_a_key_is_refused_for_another_kind_of_write(shared_lake, client, table, write):
    client.append(table, ROWS, idempotency_key=table)
    with (
        shared_lake.unchanged(),
        pytest.raises(errors.IdempotencyKeyReusedError, match=f"append on table main.{table}"),
    ):
        WRITES[write](client, table, idempotency_key=table)
    assert len(files(shared_lake, table)) == 2


def test_a_key_is_refused_for_another_column(client, table):
    client.add_column(table, "y", "int32", idempotency_key=table)
    assert client.add_column(table, "y", "int32", idempotency_key=table).replayed
    with pytest.raises(errors.IdempotencyKeyReusedError, match="add_column y"):
        client.add_column(table, "z", "int32", idempotency_key=table)


def test_a_transaction_may_write_fewer_tables_than_its_first_run_but_not_more(client, table):
    names = [table, f"{table}_b", f"{table}_c"]
    for name in names[1:]:
        client.create_table(name, {"x": "int64"})

    def job(count):
        with client.transaction(idempotency_key=table) as tx:
            for name in names[:count]:
                tx.append(name, ROWS)
        return tx.result

    assert job(2) == job(1) == job(0)
    with pytest.raises(errors.IdempotencyKeyReusedError):
        job(3)


def test_a_transaction_that_found_nothing_to_do_uses_up_its_key(shared_lake, client, table):
    def job():
        with client.transaction(idempotency_key=table) as tx:
            if len(tx.scan(table, "x >= 100").to_arrow()):
                tx.delete(table, "x >= 100")
        return tx.result

    first = job()
    client.append(table, ROWS)
    assert job() == first
    assert len(shared_lake.duck.rows(table)) == 50
    with pytest.raises(errors.IdempotencyKeyReusedError, match="no table"):
        client.create_table(f"{table}_other", {"x": "int64"}, idempotency_key=table)


def test_a_keyed_transaction_without_writes_checks_its_requirements(client, table):
    with pytest.raises(errors.RequirementFailedError), client.transaction(idempotency_key=table) as tx:
        tx.require(table, "x < 100")


def test_a_refused_run_does_not_use_up_its_key(client, table):
    with pytest.raises(errors.SchemaMismatchError):
        client.append(table, {"x": ["many"]}, idempotency_key=table)
    assert not client.append(table, ROWS, idempotency_key=table).replayed


@pytest.mark.parametrize("key", ["Bodø 日本", "a/b?c=%41+d", "..", "é" * 127])
def test_a_key_may_be_any_printable_text(client, table, key):
    first = client.append(table, ROWS, idempotency_key=key)
    assert client.append(table, ROWS, idempotency_key=key).replayed
    assert client.find_commit(key)["snapshot"]["id"] == first.snapshot


@pytest.mark.parametrize("key", ["", " a", "a\nb", "é" * 128])
def test_a_key_that_a_header_cannot_carry_is_refused(client, table, key):
    with pytest.raises((errors.InvalidRequestError, errors.TooLargeError), match="idempotency key"):
        client.append(table, ROWS, idempotency_key=key)


def test_a_raw_commit_replays_only_the_same_body(client, table):
    def commit(value):
        return client.commit([{"op": "insert_rows", "table": table, "rows": [[value]]}], idempotency_key=table)

    assert [commit(1).replayed, commit(1).replayed] == [False, True]
    with pytest.raises(errors.IdempotencyKeyReusedError):
        commit(2)
    with pytest.raises(errors.IdempotencyKeyReusedError):
        client.append(table, ROWS, idempotency_key=table)
