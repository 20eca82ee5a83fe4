"""A consumer that moves in the commit that writes its output."""

import contextlib

import pytest
from tarn import Client, errors

from tests.blackbox.support import create, insert, singles, together


@pytest.fixture
def client(shared_lake, table):
    with Client(shared_lake.tarn.url) as connected:
        for name in (table, f"{table}_out"):
            connected.create_table(name, {"x": "int64"})
        connected.append(table, {"x": [0]})
        yield connected


def copy(client, table, changes, **members):
    with client.transaction(**members) as tx:
        tx.acknowledge(changes)
        tx.append(f"{table}_out", changes.to_arrow().select(["x"]))


def positions(client, table):
    return [consumer["snapshot"] for consumer in client.consumers(table)]


def move(snapshot, expected, **table):
    return {"op": "move_consumer", "consumer": "c", "snapshot": snapshot, "expected_snapshot": expected, **table}


def test_two_copies_cannot_land_the_same_range_of_a_new_or_an_old_consumer(shared_lake, client, table):
    for value in (1, 2):
        first = client.changes(table, consumer="c")
        client.append(table, {"x": [value]})
        longer = client.changes(table, consumer="C")
        copy(client, table, first)
        for changes in (first, longer):
            with shared_lake.unchanged(), pytest.raises(errors.ConflictError, match="is at snapshot"):
                copy(client, table, changes)
        assert positions(client, table) == [first.through_snapshot]
    assert shared_lake.duck.rows(f"{table}_out") == singles([0, 1])


def test_an_empty_output_moves_the_consumer_once_and_makes_no_snapshot(shared_lake, client, table):
    head, ours, theirs = shared_lake.head(), client.changes(table, consumer="c"), client.changes(table, consumer="c")
    with client.transaction() as tx:
        tx.acknowledge(ours)
    assert (positions(client, table), shared_lake.head()) == ([head], head)
    with pytest.raises(errors.ConflictError), client.transaction() as tx:
        tx.acknowledge(theirs)


def test_a_refused_commit_leaves_the_consumer(shared_lake, client, table):
    with shared_lake.unchanged():
        shared_lake.tarn.commit(move(shared_lake.head(), 0, table=table), create(table)).error(409, "already_exists")


def test_follow_goes_on_across_its_own_commits_and_quiet_times(shared_lake, client, table):
    feed = client.follow(table, "c", idle_seconds=0)
    for value in (1, 2, 3):
        copy(client, table, next(feed))
        client.append(table, {"x": [value]})
    copy(client, table, next(feed))
    assert list(feed) == []
    assert positions(client, table) == [shared_lake.head()]
    assert shared_lake.duck.rows(f"{table}_out") == singles(range(4))


def test_follow_goes_on_after_it_has_acknowledged_an_empty_page(shared_lake, client, table, monkeypatch):
    feed = client.follow(table, "c", idle_seconds=60)
    copy(client, table, next(feed))
    request = client._transport.request

    def append_after_a_move(method, path, **options):
        reply = request(method, path, **options)
        if path.endswith("/consumers/c"):
            shared_lake.tarn.commit(insert(table, [1])).ok()
        return reply

    monkeypatch.setattr("tarn.changes._POLL_SECONDS", 0)
    monkeypatch.setattr(client._transport, "request", append_after_a_move)
    copy(client, table, next(feed))
    assert shared_lake.duck.rows(f"{table}_out") == singles([0, 1])


@pytest.mark.parametrize("exists", [False, True])
def test_follow_gives_the_changes_of_a_failed_transaction_again(shared_lake, client, table, exists):
    start = shared_lake.head()
    if exists:
        client.changes(table, consumer="c").acknowledge()
    client.append(table, {"x": [1]})
    feed = client.follow(table, "c", start, idle_seconds=0)
    with contextlib.suppress(KeyError), client.transaction() as tx:
        tx.acknowledge(next(feed))
        raise KeyError
    client.append(table, {"x": [2]})
    for changes in feed:
        copy(client, table, changes)
    assert shared_lake.duck.rows(f"{table}_out") == singles([1, 2])


@pytest.mark.parametrize("exists", [False, True])
def test_a_range_that_was_read_ahead_does_not_cover_one_whose_transaction_failed(shared_lake, client, table, exists):
    start = shared_lake.head()
    if exists:
        client.changes(table, consumer="c").acknowledge()
    feed, ranges = client.follow(table, "c", start, idle_seconds=0), []
    for value in (1, 2):
        client.append(table, {"x": [value]})
        ranges.append(next(feed))
    with contextlib.suppress(KeyError), client.transaction() as tx:
        tx.acknowledge(ranges[0])
        raise KeyError
    with pytest.raises(errors.ConflictError, match="would skip"):
        copy(client, table, ranges[1])
    for changes in ranges if exists else feed:
        copy(client, table, changes)
    assert shared_lake.duck.rows(f"{table}_out") == singles([1, 2])


def test_one_transaction_acknowledges_several_ranges_and_those_before_them(client, table):
    client.changes(table, consumer="c").acknowledge()
    feed, ranges = client.follow(table, "c", idle_seconds=0), []
    for value in range(3):
        client.append(table, {"x": [value]})
        ranges.append(next(feed))
    with client.transaction() as tx:
        tx.acknowledge(ranges[1])
        tx.acknowledge(ranges[2])
    assert positions(client, table) == [ranges[2].through_snapshot]


def test_racing_copies_of_a_job_write_each_change_once(shared_lake, client, table):
    def job(number):
        for value in range(1 + number, 25, 3):
            client.append(table, {"x": [value]})
            for changes in client.follow(table, "c", idle_seconds=0):
                with contextlib.suppress(errors.ConflictError):
                    copy(client, table, changes)

    together(job, range(3))
    assert shared_lake.duck.rows(f"{table}_out") == singles(range(25))


def test_a_key_that_is_used_for_every_range_stops_follow_and_skips_nothing(client, table):
    feed = client.follow(table, "c", idle_seconds=0)
    copy(client, table, next(feed), idempotency_key=table)
    client.append(table, {"x": [1]})
    copy(client, table, next(feed), idempotency_key=table)
    with pytest.raises(errors.IdempotencyKeyReusedError):
        next(feed)
    assert client.changes(table, consumer="c").to_arrow()["x"].to_pylist() == [1]


def test_a_consumer_from_before_the_tables_creation_can_move(shared_lake, client, table):
    shared_lake.tarn.post("consumers/c", {"table": f"{table}_out", "snapshot": 0}).ok()
    with client.transaction() as tx:
        tx.acknowledge(client.changes(f"{table}_out", consumer="c"))
    assert positions(client, f"{table}_out") == [shared_lake.head()]


def test_the_consumer_stays_with_a_table_that_was_replaced(shared_lake, client, table):
    changes = client.changes(table, consumer="c")
    client.create_table(table, {"x": "int64"}, replace=True)
    named = move(changes.through_snapshot, 0, table=table, table_id=changes.table_id)
    shared_lake.tarn.commit(named).error(409, "conflict")
    copy(client, table, changes)
    assert positions(client, changes.table_id) == [changes.through_snapshot]
    with pytest.raises(errors.ConflictError, match="replaced"):
        client.changes(table, consumer="c")


def test_a_move_that_cannot_be_made_is_refused(shared_lake, client, table):
    head, commit = shared_lake.head(), shared_lake.tarn.commit
    with shared_lake.unchanged():
        commit(move(head + 1, 0, table=table)).error(404, "snapshot_not_found")
        commit(move(head, 0, table_id=10**6)).error(404, "table_not_found")
        commit(move(head, 0)).error(400, "invalid_request")
        commit(move(head - 1, head, table=table)).error(400, "invalid_request")
        with pytest.raises(errors.InvalidRequestError, match="no consumer"):
            copy(client, table, client.changes(table))


def test_a_move_holds_back_expiry_and_cannot_go_to_an_expired_snapshot(lake):
    for operation in (create("t"), insert("t", [1]), insert("t", [2]), insert("t", [3])):
        lake.tarn.commit(operation).ok()
    lake.tarn.commit(move(3, 0, table="t")).ok()
    lake.job("expire", older_than="0s")
    assert [snapshot["id"] for snapshot in lake.tarn.get("snapshots").ok()["snapshots"]] == [4, 3]
    lake.tarn.commit(move(2, 0, table="t") | {"consumer": "late"}).error(410, "snapshot_expired")
