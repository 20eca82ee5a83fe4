"""Starting Tarn on a lake or a database that someone else made."""

from dataclasses import replace

import pytest

from tests.blackbox.deleting import commit, delete_positions
from tests.blackbox.support import Duck, create, insert, singles
from tests.harness import Database, Server, attach_statement, run_tarn


def warnings(database_url, *flags):
    with Server("--database", database_url, *flags) as server:
        return [line for line in server.stderr.splitlines() if "the lake's" in line]


@pytest.mark.parametrize(
    "rights",
    ["GRANT {owner} TO {guest}", "GRANT ALL ON ALL TABLES IN SCHEMA public TO {guest}", "ALTER ROLE {guest} SUPERUSER"],
    ids=["member", "grants", "superuser"],
)
def test_duckdb_can_use_what_tarn_inlines_under_another_role(lake, table, rights):
    owner, guest = f"{table}_owner", f"{table}_guest"
    lake.sql(f"CREATE ROLE {owner} LOGIN; CREATE ROLE {guest} LOGIN; GRANT ALL ON SCHEMA public TO {owner}, {guest}")
    as_owner, as_guest = replace(lake.database, user=owner), replace(lake.database, user=guest)
    with Duck(attach_statement(as_owner.url, lake.data_path, owner), owner) as duck:
        duck("CREATE TABLE filed AS SELECT range AS x FROM range(20)")
    lake.sql(rights.format(owner=owner, guest=guest))
    server = lake.serve(database=as_guest)
    server.commit(create("old"), insert("old", [1])).ok()
    server.stop()
    # As a release left it that did not share its tables.
    [(old,)] = lake.sql("SELECT table_name FROM ducklake_inlined_data_tables ORDER BY table_id DESC LIMIT 1")
    lake.sql(f"ALTER TABLE {old} OWNER TO {guest}; REVOKE ALL ON {old} FROM {owner}")

    lake.serve(database=as_guest).commit(create("new"), insert("new", [2])).ok()
    commit(lake, delete_positions("filed", lake.scan("filed")["files"][0], 0))
    query = "SELECT bool_and(has_table_privilege(%s, tablename, 'SELECT')) FROM pg_tables WHERE tablename ~ '^ducklake'"
    assert lake.sql(query, [owner]) == [(True,)]
    with Duck(attach_statement(as_owner.url, name=owner), owner) as duck:
        duck("INSERT INTO new VALUES (3)")
        assert [duck.rows("old"), duck.rows("new"), duck.rows("filed")] == [[(1,)], [(2,), (3,)], singles(range(1, 20))]
    assert lake.read("new") == [(2,), (3,)]


@pytest.mark.parametrize("encoding", ["LATIN1", "EUC_JP", "SQL_ASCII"])
def test_a_database_is_served_only_if_it_can_hold_every_character(postgres, tmp_path, table, encoding):
    postgres.sql(f"CREATE DATABASE {table} ENCODING {encoding} TEMPLATE template0")
    flags = ["--database", Database(table, postgres.port).url, "--data-path", tmp_path]
    if encoding == "SQL_ASCII":
        with Server(*flags) as server:
            server.commit(create("表", {"ü": "varchar"}), insert("表", ["Ω"])).ok()
            assert server.plan({"table": "表"}).ok()["scans"][0]["inlined"]["rows"] == [["Ω"]]
    else:
        assert run_tarn("token", "list", *flags).returncode == 1
        with pytest.raises(RuntimeError, match=f"encoding {encoding}"):
            Server(*flags).stop()


def test_a_relative_data_path_is_warned_of_until_it_is_given(lake):
    lake.duck("CREATE TABLE t (x INT)")
    lake.sql("UPDATE ducklake_metadata SET value = 'data/' WHERE key = 'data_path'")
    [warning] = warnings(lake.database.url)
    assert "--data-path" in warning
    assert warnings(lake.database.url, "--data-path", lake.data_path) == []
