"""Loads, clones, jobs, tokens, grants and consumers through the Python client."""

import gzip

import pytest
from tarn import Client, errors

from tests.blackbox.support import singles


@pytest.fixture(scope="module")
def lake(new_lake):
    with new_lake() as created:
        created.serve_guarded()
        yield created


@pytest.fixture
def client(lake):
    with Client(lake.tarn.url, token=lake.secret) as connected:
        yield connected


def test_a_load_takes_only_the_new_files(lake, client, table):
    pattern = lake.inbox / f"{table}-*.csv"
    (lake.inbox / f"{table}-1.csv").write_text("x\n1\n2\n")
    first = client.load(table, pattern, create=True, message="first")
    assert (first.rows, first.files_read, first.snapshot) == (2, 1, lake.head())
    assert client.snapshot(first.snapshot)["message"] == "first"
    (lake.inbox / f"{table}-2.csv").write_text("x\n3\nfour\n")
    with pytest.raises(errors.JobFailedError, match="four") as failure:
        client.load(table, pattern)
    assert failure.value.job["state"] == "failed"
    second = client.load(table, pattern, skip_bad_rows=True)
    assert (second.rows, second.files_skipped, [row["text"] for row in second.bad_rows]) == (1, 1, ["four"])
    third = client.load(table, pattern)
    assert (third.rows, third.files_skipped, third.snapshot) == (0, 2, second.snapshot)
    assert lake.duck.rows(table) == singles([1, 2, 3])


def test_an_uploaded_file_is_remembered_and_bytes_are_not(lake, client, table, tmp_path):
    path = tmp_path / "rows é.csv.gz"
    path.write_bytes(gzip.compress(b"x\n1\n"))
    assert [client.upload(table, path, create=True).rows for _ in range(2)] == [1, 0]
    assert client.upload(table, path, skip_loaded=False).rows == 1
    runs = [client.upload(table, b'{"x": 2}\n', idempotency_key=table) for _ in range(2)]
    assert [(run.rows, run.replayed) for run in runs] == [(1, False), (1, True)]
    with pytest.raises(errors.SchemaMismatchError, match="line 2"):
        client.upload(table, b'{"x": 3}\n{"x": "?"}\n')
    with pytest.raises(FileNotFoundError):
        client.upload(table, tmp_path / "absent.csv")
    assert lake.duck.rows(table) == singles([1, 1, 2])


def test_a_large_upload_without_the_right_is_refused_and_not_in_doubt(lake, client, table):
    client.create_table(table, {"x": "int64"})
    reader = Client(lake.tarn.url, token=client.create_token(table, [{"level": "read", "table": table}]))
    with pytest.raises(errors.ForbiddenError):
        reader.upload(table, b'{"x": 1}\n' * 4_000_000)


def test_a_load_that_is_taken_back_can_be_made_again(lake, client, table):
    path = lake.inbox / f"{table}.csv"
    path.write_text("x\n1\n")
    before = client.create_table(table, {"x": "int64"}).snapshot
    client.revert_snapshot(table, client.load(table, path).snapshot)
    loaded = client.load(table, path)
    assert loaded.rows == 1
    client.restore_table(table, before)
    client.clone_table(f"{table}_empty", table)
    client.restore_table(table, loaded.snapshot)
    assert (client.load(table, path).rows, client.load(f"{table}_empty", path).rows) == (0, 1)


def test_a_clone_is_loaded_checked_and_published(lake, client, table):
    staging, path = f"{table}_staging", lake.inbox / f"{table}.csv"
    path.write_text("x\n2\n")
    client.create_table(table, {"x": "int64"})
    client.append(table, [{"x": 1}])
    clones = [client.clone_table(staging, table, idempotency_key=staging) for _ in range(2)]
    assert [clone.replayed for clone in clones] == [False, True]
    client.load(staging, path)
    assert lake.duck.rows(table) == singles([1])
    with client.transaction() as tx:
        tx.publish_table(table, staging)
        tx.drop_table(staging)
    assert client.load(table, path).files_skipped == 1
    assert lake.duck.rows(table) == singles([1, 2])


def test_a_job_is_started_listed_and_waited_for(client, table):
    client.create_table(table, {"x": "int64"})
    client.append(table, [{"x": 1}])
    job = client.wait_for_job(client.start_job("flush", table)["id"])
    assert job["result"]["rows"] == 1
    assert [listed["id"] for listed in client.jobs(table)] == [job["id"]]
    assert client.cancel_job(job["id"])["state"] == "done"


def test_tokens_and_grants_come_and_go(lake, client, table):
    client.create_table(table, {"x": "int64"})
    name = f"{table}.bot"
    bot = Client(lake.tarn.url, token=client.create_token(name, [{"level": "read", "table": table}], expires="1h"))
    assert name in [token["name"] for token in client.tokens()]
    granted = client.grant("write", token=name, table=table)
    assert granted["id"] in [grant["id"] for grant in client.grants(table=table)]
    assert "write" in [grant["level"] for grant in bot.whoami()["grants"]]
    bot.append(table, [{"x": 1}])
    client.revoke_grant(granted["id"])
    with pytest.raises(errors.ForbiddenError):
        bot.append(table, [{"x": 2}])
    client.revoke_token(name)
    with pytest.raises(errors.UnauthenticatedError):
        bot.whoami()


def test_a_consumer_moves_back_only_when_asked_to(client, table):
    created = client.create_table(table, {"x": "int64"}).snapshot
    client.move_consumer(table, "copier", client.append(table, [{"x": 1}]).snapshot)
    assert client.changes(table, consumer="copier").to_arrow().num_rows == 0
    with pytest.raises(errors.ConflictError):
        client.move_consumer(table, "copier", created)
    client.move_consumer(table, "copier", created, rewind=True)
    assert client.changes(table, consumer="copier").to_arrow().num_rows == 1
