"""Transaction.sql sees the transaction's changes, and what it reads counts for conflicts."""

import pytest
from tarn import errors


@pytest.fixture
def table(client, table):
    client.create_table(table, {"x": "int64"})
    for start in (0, 100):
        client.append(table, {"x": range(start, start + 20)})
    client.append(table, [{"x": 500}])
    return table


def values(result):
    return sorted(x for (x,) in result.fetchall())


def test_a_query_sees_the_base_snapshot_and_the_changes_made_before_it(client, table):
    with client.transaction() as tx:
        client.append(table, [{"x": -5}])
        before = tx.sql(f"FROM {table} WHERE x >= 0")
        tx.append(table, {"x": range(200, 220)})
        tx.append(table, [{"x": 600}])
        tx.delete(table, "x BETWEEN 1 AND 118 OR x BETWEEN 201 AND 219 OR x = 500")
        tx.update(table, {"x": 7}, "x = 0")
        assert values(tx.sql(f"FROM {table} WHERE x >= 0")) == [7, 119, 200, 600]
        assert tx.sql(f"SELECT count(*) FROM {table}").fetchall() == [(4,)]
        assert values(before) == [*range(20), *range(100, 120), 500]
        tx.rollback()
    with pytest.raises(errors.InvalidRequestError, match="ended"):
        before.fetchall()


def test_a_new_table_is_filled_from_a_query_and_read_again(client, table):
    with client.transaction() as tx:
        old = tx.sql(f"FROM {table} WHERE x < 100")
        tx.delete(table, "x < 100")
        tx.create_table(f"{table}b", {"x": "int64"})
        tx.append(f"{table}b", old)
        tx.overwrite(table, tx.sql(f"SELECT x + 1 AS x FROM {table} WHERE x > 118"))
        both = f"FROM {table} UNION ALL FROM {table}b"
        assert values(tx.sql(both)) == [*range(20), 120, 501]
        with pytest.raises(errors.TableNotFoundError):
            client.sql(both).fetchall()
    assert values(client.sql(both)) == [*range(20), 120, 501]


@pytest.mark.parametrize(("added", "conflicts"), [(5, True), (105, False)])
def test_the_commit_conflicts_only_over_rows_that_the_query_may_have_read(client, table, added, conflicts):
    client.create_table(f"{table}b", {"x": "int64"})
    tx = client.transaction()
    tx.append(f"{table}b", tx.sql(f"SELECT sum(x) AS x FROM {table} WHERE x < ?", [50]))
    client.append(table, [{"x": added}])
    if conflicts:
        with pytest.raises(errors.ConflictError):
            tx.commit()
    else:
        tx.commit()
    assert values(client.sql(f"FROM {table}b")) == ([] if conflicts else [190])


def test_what_only_the_server_can_know_is_refused(client, table):
    client.create_view(f"{table}v", "SELECT 1")
    client.create_macro(f"{table}m", [{"sql": "1"}])
    queries = [f"FROM {table}", f"FROM {table}v", f"SELECT {table}m()", f"FROM query_table('{table}')"]
    with client.transaction() as tx:
        assert all(tx.sql(query).fetchall() for query in queries)
        tx.add_column(table, "y", "int32")
        tx.create_view(f"{table}v", "SELECT 2", replace=True)
        tx.drop_macro(f"{table}m")
        for query in queries:
            with pytest.raises(errors.UnsupportedError, match="in the same transaction"):
                tx.sql(query)
