"""What an import decides before it takes the writers' lock."""

from tests.blackbox.support import Lake, create, import_files, singles


def test_a_loaded_file_that_no_longer_fits_is_skipped(shared_lake, table):
    lake, pattern = shared_lake, shared_lake.inbox / table / "*.parquet"
    lake.copy(f"{table}/a.parquet", "SELECT 1::BIGINT AS x")
    lake.tarn.commit(create(table), import_files(table, pattern)).ok()
    lake.duck(f"ALTER TABLE {table} RENAME x TO y")
    lake.copy(f"{table}/b.parquet", "SELECT 2::BIGINT AS y")
    assert "a.parquet" in lake.tarn.commit(import_files(table, pattern)).error(400, "schema_mismatch")["message"]
    lake.tarn.commit(import_files(table, pattern, skip_loaded=True)).ok()
    assert lake.duck.rows(table) == singles([1, 2])


def test_a_writer_cannot_import_from_a_lake_inside_its_tables_folder(lake, postgres):
    lake.serve_guarded().commit(create("t")).ok()
    own = lake.write("main/t/own", [1])["path"]
    folder = lake.folder / "data" / "main" / "t" / "inner"
    folder.mkdir()
    with Lake(postgres, folder) as inner:
        secret = inner.write("secret", [2])["path"]
        inner.serve()
        assert inner.command("claim").returncode == 0
        writer = lake.caller("write table t")
        assert "another lake" in writer.commit(import_files("t", secret)).error(403, "forbidden")["message"]
        writer.commit(import_files("t", own)).ok()
    assert lake.duck.rows("t") == singles([1])
