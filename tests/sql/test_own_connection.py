"""A query on the user's connection sees what is local to it, and leaves it as it was."""

import duckdb
import pyarrow as pa
import pytest
from tarn import errors


@pytest.fixture(scope="module", autouse=True)
def tables(client):
    client.create_schema("sales")
    for name in ("t", "sales.u"):
        client.create_table(name, {"x": "int64"})
        client.append(name, {"x": range(30)})
        client.delete(name, "x = 3")


def state(connection):
    return connection.execute(
        """SELECT current_setting('search_path'), txid_current() <> ?,
        (SELECT list(database_name) FROM duckdb_databases()),
        (SELECT list(name) FROM duckdb_variables()), (SELECT list(view_name) FROM duckdb_views() WHERE NOT internal)""",
        connection.execute("SELECT txid_current()").fetchone(),
    ).fetchall()


def test_local_tables_frames_and_functions_join_the_lakes(client, connection):
    connection.execute("""
        CREATE TABLE kept AS SELECT range x FROM range(9); CREATE TEMP TABLE passing AS SELECT range x FROM range(1, 9);
        CREATE SCHEMA mine; CREATE TABLE mine.t AS SELECT range x FROM range(8); CREATE MACRO odd(n) AS n % 2 = 1""")
    connection.register("registered", pa.table({"x": range(6)}))
    connection.create_function("tenfold", lambda n: n * 10, ["BIGINT"], "BIGINT")
    variable = pa.table({"x": range(20)})
    before = state(connection)
    joined = " ".join(f"JOIN {name} USING (x)" for name in "sales.u kept passing mine.t registered variable".split())
    result = client.sql(f"SELECT tenfold(x) FROM t lake {joined} WHERE odd(x) ORDER BY x", connection=connection)
    del variable
    assert result.fetchall() == [(10,), (50,)]
    assert state(connection) == before


@pytest.mark.parametrize("query", ["SELECT nope FROM t", "SELECT error(x::VARCHAR) FROM sales.u", "FROM t, missing"])
def test_a_failed_query_leaves_nothing_behind(client, connection, query):
    connection.execute("CREATE SCHEMA mine; USE mine")
    before = state(connection)
    with pytest.raises((duckdb.Error, errors.TableNotFoundError)):
        client.sql(query, connection=connection).fetchall()
    assert state(connection) == before


@pytest.mark.parametrize("kind", ["TABLE", "TEMP VIEW"])
def test_a_name_that_both_have_is_refused(client, connection, kind):
    connection.execute(f"CREATE {kind} T AS SELECT 1 x")
    for query in ("FROM t", "FROM main.t"):
        with pytest.raises(errors.InvalidRequestError, match="both the lake and your connection have"):
            client.sql(query, connection=connection).fetchall()


def test_the_connection_is_free_while_a_result_is_read(client, connection):
    result = client.sql("FROM t ORDER BY x", connection=connection)
    assert result.fetchone() == (0,)
    reader = result.to_arrow_reader()
    connection.execute("CREATE TABLE copied AS FROM reader")
    del reader
    assert result.fetchone() == (1,)
    assert connection.cursor().execute("SELECT count(*) FROM memory.copied").fetchall() == [(29,)]


def test_the_users_open_transaction_is_seen_and_stays_open(client, connection):
    connection.execute("BEGIN; CREATE TABLE kept AS SELECT 5 x")
    for _ in range(2):
        assert client.sql("FROM t JOIN kept USING (x)", connection=connection).fetchall() == [(5,)]
    with pytest.raises(duckdb.Error, match="stop"):
        client.sql("SELECT error('stop') FROM t", connection=connection).fetchall()
    connection.execute("ROLLBACK; CREATE TABLE later AS SELECT 6 x")
    assert connection.execute("FROM later").fetchall() == [(6,)]
    assert client.sql("FROM t JOIN later USING (x)", connection=connection).fetchall() == [(6,)]
    assert connection.execute("SHOW TABLES").fetchall() == [("later",)]
    assert connection.execute("SHOW DATABASES").fetchall() == [("memory",)]


def test_a_read_only_database_can_be_joined(client, tmp_path):
    duckdb.connect(tmp_path / "local.db").execute("CREATE TABLE kept AS SELECT 5 x").close()
    with duckdb.connect(tmp_path / "local.db", read_only=True) as connection:
        assert client.sql("FROM t JOIN kept USING (x)", connection=connection).fetchall() == [(5,)]
