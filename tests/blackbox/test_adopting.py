"""What Tarn warns of when it is started on a lake that DuckDB made."""

from dataclasses import replace

from tests.harness import Server


def warnings(database_url, *flags):
    with Server("--database", database_url, *flags) as server:
        return [line for line in server.stderr.splitlines() if "the lake's" in line]


def test_a_role_whose_tables_the_owner_cannot_read_is_warned_of(lake, table):
    lake.duck("CREATE TABLE t (x INT)")
    owner, guest = f"{table}_owner", f"{table}_guest"
    lake.sql(f"CREATE ROLE {owner}; CREATE ROLE {guest} LOGIN IN ROLE {owner}; GRANT ALL ON SCHEMA public TO {owner}")
    for (name,) in lake.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        lake.sql(f"ALTER TABLE {name} OWNER TO {owner}")
    url = replace(lake.database, user=guest).url
    assert warnings(url, "--read-only") == []
    [warning] = warnings(url)
    assert "connect as the role that owns" in warning
    lake.sql(f"REASSIGN OWNED BY {guest} TO {owner}; ALTER ROLE {guest} SET role = {owner}")
    assert warnings(url) == []


def test_a_relative_data_path_is_warned_of_until_it_is_given(lake):
    lake.duck("CREATE TABLE t (x INT)")
    lake.sql("UPDATE ducklake_metadata SET value = 'data/' WHERE key = 'data_path'")
    [warning] = warnings(lake.database.url)
    assert "--data-path" in warning
    assert warnings(lake.database.url, "--data-path", lake.data_path) == []
