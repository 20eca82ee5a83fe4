"""The headers that scope an idempotency key to its tables, and tie it to a stream's batch."""

import pytest

from tests.blackbox.support import create, eventually, insert


def commit(tarn, operation, key, **options):
    headers = {f"Idempotency-{name.title()}": value for name, value in {"key": key, **options}.items()}
    return tarn.post("commit", {"operations": [operation]}, headers)


def test_a_key_scoped_to_tables_lands_once_in_each_whoever_repeats_it(lake):
    lake.serve_guarded().commit(create("a"), create("b")).ok()
    first, second = lake.caller("write"), lake.caller("write")
    commit(first, insert("a", [1]), "k").ok()
    commit(first, insert("b", [1]), "k").error(409, "idempotency_key_reused")
    reply = commit(first, insert("b", [1]), "k", scope="table").ok()
    assert commit(first, insert("b", [1]), "k", scope="table").ok() == reply
    for caller in (first, second):
        for name in "ab":
            commit(caller, insert(name, [2]), "k", scope="table").error(409, "idempotency_key_reused")
    assert lake.duck.rows("a") == lake.duck.rows("b") == [(1,)]


def test_the_keys_of_each_streams_last_batch_stay(lake):
    lake.tarn.commit(create("t")).ok()
    batches = {"old": "q-9", "one": "q-10", "other": "q-10", "alone": "r-1", "similar": "r-1-2"}
    for key, batch in batches.items():
        commit(lake.tarn, insert("t", [1]), key, batch=batch).ok()
    lake.sql("UPDATE tarn_commit SET committed_at = committed_at - interval '1 year'")
    lake.replica()
    eventually(lambda: {key for (key,) in lake.sql("SELECT key FROM tarn_commit")} == batches.keys() - {"old"})


@pytest.mark.parametrize("options", [{"scope": "lake"}, {"batch": "7"}, {"batch": "q-"}, {"batch": "q" * 254 + "-1"}])
def test_a_malformed_header_is_named(shared_lake, table, options):
    reply = commit(shared_lake.tarn, create(table), table, **options)
    assert f"Idempotency-{next(iter(options)).title()}" in reply.error(400, "invalid_request")["message"]
