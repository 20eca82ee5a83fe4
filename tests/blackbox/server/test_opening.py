"""`--database`: creating a lake, adopting one, and serving one read-only."""

from dataclasses import replace

from tests.blackbox.support import concurrent_commit, create, eventually, insert, ordered, singles, together
from tests.harness import Server, run_tarn

LAYOUT = """
    SELECT table_name, column_name, ordinal_position, data_type, is_nullable FROM information_schema.columns
    WHERE table_schema = 'public' AND table_name NOT LIKE 'tarn\\_%' ORDER BY 1, 3"""
FIRST_ROWS = [
    "SELECT snapshot_id, schema_version, next_catalog_id, next_file_id FROM ducklake_snapshot",
    "SELECT snapshot_id, changes_made FROM ducklake_snapshot_changes",
    "SELECT schema_id, begin_snapshot, end_snapshot, schema_name, path, path_is_relative FROM ducklake_schema",
    "SELECT key, value, scope FROM ducklake_metadata WHERE key IN ('version', 'encrypted') ORDER BY 1",
]
INDEXES = """
    SELECT relname, indisvalid FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE relname LIKE 'tarn\\_%' AND indrelid::regclass::text LIKE '%ducklake\\_%' ORDER BY 1"""


def test_an_empty_database_gets_the_lake_that_duckdb_would_make(lake, new_lake):
    lake.serve()
    with new_lake() as reference:
        reference.attach()
        for query in [LAYOUT, *FIRST_ROWS]:
            assert lake.sql(query) == reference.sql(query)
    assert lake.sql("SELECT value FROM ducklake_metadata WHERE key = 'data_path'") == [(lake.data_path,)]
    # PostgreSQL makes internal ones for a foreign key between Tarn's own tables.
    assert lake.sql("SELECT tgname FROM pg_trigger WHERE NOT tgisinternal OR tgrelid::regclass::text !~ '^tarn_'") == []


def test_replicas_that_start_together_create_one_lake(lake):
    servers = together(lambda _: lake.replica(), range(3))
    assert [server.commit(create(f"t{n}")).ok()["snapshot"]["id"] for n, server in enumerate(servers)] == [1, 2, 3]
    assert lake.sql("SELECT count(*) FROM ducklake_metadata WHERE key = 'version'") == [(1,)]


def test_a_lake_needs_no_superuser(lake):
    owner = f"{lake.database.name}_owner"
    lake.sql(f"CREATE ROLE {owner} LOGIN; ALTER DATABASE {lake.database.name} OWNER TO {owner}")
    lake.serve(database=replace(lake.database, user=owner)).commit(create("t"), insert("t", [1]), key="k").ok()
    assert lake.duck.rows("t") == [(1,)]


def test_a_lake_is_created_in_a_schema_with_an_odd_name(lake):
    lake.serve("--metadata-schema", "My lake").commit(create("t"), insert("t", [1])).ok()
    assert lake.attach(metadata_schema="My lake").rows("t") == [(1,)]
    assert lake.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []


def test_a_lake_in_another_schema_is_served_at_once_and_indexed_without_blocking_writers(lake, shared_lake):
    eventually(lambda: shared_lake.sql(INDEXES))
    lake.sql("CREATE SCHEMA other")
    duck = lake.attach(metadata_schema="other")
    duck("CREATE TABLE t AS FROM range(100)")
    touch_files = (
        "DELETE FROM other.ducklake_data_file WHERE false; DELETE FROM other.ducklake_file_column_stats WHERE false"
    )

    with concurrent_commit(lake, "other") as open_writer:
        open_writer.execute(touch_files)
        lake.serve()
        assert lake.read("t") == singles(range(100))
        eventually(lambda: lake.sql("SELECT 1 FROM pg_stat_progress_create_index WHERE datname = current_database()"))
        lake.sql(f"SET lock_timeout = '20s'; {touch_files}")

    eventually(lambda: lake.sql(INDEXES) == [(name, True) for name, _ in shared_lake.sql(INDEXES)])
    lake.tarn.commit(insert("t", [100])).ok()
    assert duck.rows("t") == singles(range(101))


def test_an_index_build_cut_short_by_a_stop_is_finished_at_the_next_start(lake, shared_lake):
    lake.duck("CREATE TABLE t AS FROM range(100)")
    with concurrent_commit(lake) as open_writer:
        open_writer.execute("DELETE FROM ducklake_data_file WHERE false")
        lake.serve()
        eventually(lambda: not all(valid for _, valid in lake.sql(INDEXES)))
        lake.tarn.stop()
    lake.serve()
    eventually(lambda: lake.sql(INDEXES) == [(name, True) for name, _ in shared_lake.sql(INDEXES)])


def test_read_only_needs_only_select_and_changes_nothing(lake):
    lake.duck("CREATE TABLE t AS FROM range(100); INSERT INTO t VALUES (100); DELETE FROM t WHERE range = 0")
    reader = f"{lake.database.name}_reader"
    lake.sql(f"CREATE ROLE {reader} LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {reader}")
    for database in (replace(lake.database, user=reader), lake.database):
        with lake.unchanged(), lake.serve("--read-only", database=database) as server:
            assert lake.read("t") == singles(range(1, 101))
            assert server.get("/v1/lakes").ok()["lakes"] == [{"name": "default", "read_only": True}]
            assert "read-only" in server.commit(insert("t", [7]), key="k").error(403, "forbidden")["message"]
            server.get("commits/k").error(404, "commit_not_found")
    assert lake.sql(INDEXES) == []


def refusal(lake, *flags):
    with lake.unchanged():
        result = run_tarn("serve", "--listen", "127.0.0.1:0", "--database", lake.database.url, *flags)
    assert result.returncode != 0
    return result.stderr


def test_an_empty_database_is_left_alone_when_no_lake_can_be_made(lake):
    assert "--data-path" in refusal(lake)
    assert "read-only" in refusal(lake, "--data-path", lake.data_path, "--read-only")


def test_a_lake_with_another_data_path_or_an_unknown_format_is_refused(lake):
    lake.attach()
    assert lake.data_path in refusal(lake, "--data-path", lake.inbox)
    lake.sql("UPDATE ducklake_metadata SET value = '0.3' WHERE key = 'version'")
    assert "0.3" in refusal(lake)


def test_of_two_lakes_in_a_database_one_must_be_named(lake):
    for schema in ("north", "south"):
        lake.sql(f"CREATE SCHEMA {schema}")
        lake.attach(metadata_schema=schema)(f"CREATE TABLE in_{schema} (x INT)")
    assert "--metadata-schema" in refusal(lake)
    with Server("--database", lake.database.url, "--metadata-schema", "south") as server:
        assert ordered(table["name"] for table in server.get("tables").ok()["tables"]) == ["in_south"]
