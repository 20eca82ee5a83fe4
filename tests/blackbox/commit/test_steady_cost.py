"""Statements that were prepared on an empty lake read no more pages than they must once it has grown."""

import pytest

from tests.blackbox.deleting import commit, delete_inlined, delete_positions, drop_files, truncate
from tests.blackbox.support import Lake, append, create, imaginary, insert
from tests.harness import Postgres

ROWS = 60_000
# Walking the narrowest index of that many rows takes about 165 pages.
PAGE_LIMIT = 120
# The other rows of each catalog table belong to tables that were dropped long ago.
GROW = f"""
    CREATE TABLE grown AS
    SELECT n, snapshot_id + n AS snapshot, next_catalog_id + n AS id, next_file_id + n AS file, schema_version
    FROM (SELECT * FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1) head, generate_series(1, {ROWS}) n;
    INSERT INTO ducklake_snapshot SELECT snapshot, now(), schema_version + n, id + 1, file + 1 FROM grown;
    INSERT INTO ducklake_snapshot_changes SELECT snapshot, 'dropped_table:' || id FROM grown;
    INSERT INTO ducklake_table SELECT id, NULL, snapshot - 1, snapshot, 0, 'old' || n, 'old/', true FROM grown;
    INSERT INTO ducklake_view SELECT id + {ROWS} * 2, NULL, snapshot - 1, snapshot, 0, 'view' || n FROM grown;
    INSERT INTO ducklake_column SELECT 1, snapshot - 1, snapshot, id, 1, 'x', 'int64' FROM grown;
    INSERT INTO ducklake_schema_versions SELECT snapshot, schema_version + n, id FROM grown;
    INSERT INTO ducklake_inlined_data_tables SELECT id, 'old' || n, schema_version + n FROM grown;
    INSERT INTO ducklake_table_stats SELECT id, 1, 1, 1 FROM grown;
    INSERT INTO ducklake_table_column_stats SELECT id, 1 FROM grown;
    INSERT INTO ducklake_data_file SELECT file, id, snapshot - 1, snapshot, NULL, n FROM grown;
    INSERT INTO ducklake_delete_file SELECT file, id, snapshot - 1, snapshot, file, n FROM grown;
    INSERT INTO ducklake_file_column_stats SELECT file, id, 1 FROM grown;
    INSERT INTO ducklake_file_partition_value SELECT file, id, 0, n FROM grown;
    INSERT INTO ducklake_partition_info SELECT id, id, snapshot - 1, snapshot FROM grown;
    INSERT INTO ducklake_partition_column SELECT id, id, 0, 1, 'identity' FROM grown;
    INSERT INTO ducklake_sort_info SELECT id, id, snapshot - 1, snapshot FROM grown;
    INSERT INTO ducklake_sort_expression SELECT id, id, 0, 'x' FROM grown;
    INSERT INTO ducklake_tag SELECT id, snapshot - 1, snapshot, 'comment', n FROM grown;
    INSERT INTO ducklake_column_tag SELECT id, 1, snapshot - 1, snapshot, 'comment', n FROM grown;
    INSERT INTO tarn_commit SELECT n, n, snapshot, n FROM grown"""


@pytest.fixture(scope="module")
def counting_postgres():
    with Postgres(settings={"shared_preload_libraries": "pg_stat_statements", "autovacuum": "off"}) as postgres:
        yield postgres


def work(lake, name):
    """Most of what clients do to one small table and one view."""
    tarn, view = lake.tarn, f"{name}_view"
    first = commit(lake, create(name, partition_by=["x"], sort_by=["x"], comment="new"), insert(name, [1], [2]))
    for number in range(3):
        file = imaginary(f"{name}{number}", number, number, partition_values=[number])
        tarn.commit(append(name, file), insert(name, [3]), key=file["path"]).ok()
        files = lake.scan(name, "x >= 0")["files"]
    commit(lake, delete_positions(name, files[0], 1), delete_inlined(name, 0), reads=[{"table": name}])
    lake.scan(name, "x = 1")
    deletes = {"file_id": files[1]["id"], "path": "d.parquet", "delete_count": 1, "file_size_bytes": 9}
    commit(lake, {"op": "add_delete_files", "table": name, "files": [deletes]}, drop_files(name, files[2]))
    commit(lake, {"op": "add_column", "table": name, "column": "y", "type": "int32"})
    commit(lake, {"op": "alter_column", "table": name, "column": "y", "type": "int64"})
    commit(lake, {"op": "set_comment", "table": name, "column": "y", "comment": "why"})
    commit(lake, {"op": "set_partitioning", "table": name, "partition_by": ["y"]})
    commit(lake, {"op": "create_view", "view": view, "sql": "SELECT 1"}, {"op": "create_tag", "tag": name})
    commit(lake, {"op": "set_comment", "view": view, "comment": "one"})
    commit(lake, insert(name, [9, 9]), require=[{"table": name, "no_rows_match": "x = 9"}])
    base = tarn.get(f"snapshots/{first}").ok()
    for _ in range(3):
        tarn.commit(insert(name, [4, 4]), base_snapshot=first, base_snapshot_time=base["time"]).ok()
    for choice in ({"snapshot": first}, {"tag": name}, {"timestamp": "2999-01-01"}):
        tarn.plan({"table": name, "stats": ["x"]}, **choice).ok()
    tarn.plan({"table": name}, snapshot=10**9).error(404, "snapshot_not_found")
    tarn.post("changes", {"table": name}).ok()
    for path in (f"tables/{name}", f"views/{view}", f"snapshots/{first}", f"commits/{name}0.parquet"):
        tarn.get(path).ok()
    tarn.get("snapshots", limit=3).ok()
    commit(lake, truncate(name), {"op": "restore_table", "table": name, "to_snapshot": first})
    commit(lake, {"op": "rename_table", "table": name, "to": "last"}, {"op": "rename_view", "view": view, "to": "v"})
    commit(lake, {"op": "drop_table", "table": "last"}, {"op": "drop_view", "view": "v"})


@pytest.mark.parametrize("analyzed", ["never", "while small", "once grown"])
def test_no_statement_walks_a_grown_table(counting_postgres, tmp_path, analyzed):
    with Lake(counting_postgres, tmp_path) as lake:
        lake.serve()
        lake.sql("CREATE EXTENSION pg_stat_statements" + "; ANALYZE" * (analyzed == "while small"))
        work(lake, "early")
        lake.sql(GROW + "; ANALYZE" * (analyzed == "once grown"))
        if analyzed == "while small":
            # A new schema has every statement planned again, here with the old statistics.
            lake.sql("CREATE SCHEMA other")
        work(lake, "catching_up")
        lake.sql("SELECT pg_stat_statements_reset()")
        work(lake, "late")
        pages = lake.sql("""
            SELECT (shared_blks_hit + shared_blks_read) / calls, query FROM pg_stat_statements
            WHERE query !~ '^(CREATE|SELECT pg_stat_statements_reset)' ORDER BY 1 DESC""")
        assert len(pages) > 50
        assert "".join(f"{count}: {query}\n" for count, query in pages if count > PAGE_LIMIT) == ""
