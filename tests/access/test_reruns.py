"""Keyed writes and consumer moves of callers with different rights."""

import pytest
from tarn import Client, errors

from tests.blackbox.support import create


@pytest.fixture(scope="module")
def guarded(new_lake):
    with new_lake() as lake:
        lake.serve_guarded().commit(create("a"), create("b")).ok()
        yield lake


def connect(lake, *grants):
    return Client(lake.tarn.url, token=lake.token(*grants))


def test_a_job_with_a_new_token_finds_its_first_run(guarded, table):
    first, second = (connect(guarded, "write table a").append("a", {"x": [1]}, idempotency_key=table) for _ in "12")
    assert (second, second.replayed) == (first, True)


def test_a_caller_cannot_use_up_or_see_the_key_of_another_table(guarded, table):
    other = connect(guarded, "write table b", "read table a")
    other.append("b", {"x": [1]}, idempotency_key=table)
    with other.transaction(idempotency_key=f"{table} idle") as tx:
        tx.scan("a")
    for key in (table, f"{table} idle"):
        assert guarded.caller("write table a").get(f"commits/{key.replace(' ', '%20')}/runs").ok() == {"runs": []}
        assert not connect(guarded, "write").append("a", {"x": [1]}, idempotency_key=key).replayed


def test_a_move_by_table_id_needs_the_right_to_write_that_table(guarded):
    changes = connect(guarded, "read").changes("a", consumer="c")

    def acknowledge(*grants):
        with connect(guarded, "write table b", *grants).transaction() as tx:
            tx.acknowledge(changes)

    with pytest.raises(errors.TableNotFoundError):
        acknowledge()
    with pytest.raises(errors.ForbiddenError):
        acknowledge("read table a")
    acknowledge("write table a")
