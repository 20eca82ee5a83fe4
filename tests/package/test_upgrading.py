"""Tarn's own tables, from one version to the next."""

import pytest

from tests.blackbox.support import insert, together
from tests.harness import REPOSITORY, run_tarn

MIGRATIONS = [REPOSITORY / f"sql/tarn_{n + 1}.sql" for n in range(len(list(REPOSITORY.glob("sql/tarn_*.sql"))))]
VERSION = "SELECT value::int FROM tarn_metadata WHERE key = 'version'"


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_replicas_that_start_together_migrate_older_tables_and_keep_their_rows(lake, version):
    lake.duck("CREATE TABLE events AS SELECT 1::BIGINT AS x")
    for script in MIGRATIONS[:version]:
        lake.sql(script.read_text())
    lake.sql("UPDATE tarn_metadata SET value = %s WHERE key = 'version'", [str(version)])
    lake.sql("INSERT INTO tarn_tag (name, snapshot_id) VALUES ('old', 1)")
    for server in together(lambda _: lake.replica(), range(2)):
        server.commit(insert("events", [2])).ok()
        assert [tag["name"] for tag in server.get("tags").ok()["tags"]] == ["old"]
    assert lake.sql(VERSION) == [(len(MIGRATIONS),)]
    assert lake.duck.rows("events") == [(1,), (2,), (2,)]


def test_an_older_tarn_refuses_to_start_on_newer_tables_and_changes_nothing(lake):
    lake.tarn.stop()
    lake.sql("UPDATE tarn_metadata SET value = value::int + 1 WHERE key = 'version'")
    with lake.unchanged():
        result = run_tarn("serve", "--database", lake.database.url, "--listen", "127.0.0.1:0")
    assert result.returncode == 1
    assert f"a newer Tarn has migrated the tarn_* tables to version {len(MIGRATIONS) + 1}" in result.stderr
