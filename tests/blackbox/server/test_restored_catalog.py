"""`pg_restore --clean` into the lake's own database, which leaves the tables that are younger than the dump."""

import pytest

from tests.blackbox.deleting import commit, delete_positions
from tests.blackbox.dumping import dump, restore
from tests.blackbox.support import append, create, insert, singles


def lose_history(lake):
    """Afterwards `t` has 20 rows in a file, and `empty` has none."""
    lake.tarn.commit(create("t"), append("t", lake.write("a", range(20))), create("empty")).ok()
    saved = dump(lake.database.url, lake.folder / "dump")
    commit(lake, delete_positions("t", lake.scan("t")["files"][0], 0, 1, 2), insert("empty", [-1]))
    lake.tarn.stop()
    restore(saved, lake.database.url)


def test_inlined_deletes_and_rows_from_after_the_dump_do_not_come_back(lake):
    lose_history(lake)
    lake.serve().commit(create("other")).ok()
    assert lake.read("t") == lake.duck.rows("t") == singles(range(20))
    lake.tarn.commit(insert("empty", [1])).ok()
    assert lake.read("empty") == lake.duck.rows("empty") == [(1,)]
    assert lake.job("check")["finding_count"] == 0


def test_what_duckdb_writes_between_the_restore_and_tarns_start_stays(lake):
    lose_history(lake)
    lake.duck("INSERT INTO empty VALUES (1); DELETE FROM t WHERE x = 19")
    for _ in range(2):
        lake.serve()
        assert lake.read("t") == lake.attach().rows("t") == singles(range(19))
        assert lake.read("empty") == [(1,)]


def test_a_reader_that_cannot_remove_them_does_not_start(lake):
    lose_history(lake)
    with pytest.raises(RuntimeError, match="restored from a dump"):
        lake.replica("--read-only")
    assert "restored from a dump" in lake.command("check").stderr
    lake.serve().stop()
    lake.serve("--read-only")
    assert lake.read("t") == singles(range(20))


def test_a_dump_from_before_tarn_undoes_the_keys_and_tags_of_the_lost_history(lake):
    lake.duck("CREATE TABLE t (x BIGINT)")
    saved = dump(lake.database.url, lake.folder / "dump")
    lake.tarn.commit({"op": "create_tag", "tag": "kept"}).ok()
    lake.tarn.commit(insert("t", [1]), key="load").ok()
    lake.tarn.commit({"op": "create_tag", "tag": "lost"}).ok()
    lake.tarn.stop()
    restore(saved, lake.database.url)
    lake.serve().commit(insert("t", [1]), key="load").ok()
    assert lake.read("t") == [(1,)]
    assert [tag["name"] for tag in lake.tarn.get("tags").ok()["tags"]] == ["kept"]


def test_a_dump_from_before_tarn_gets_a_gap_of_its_own_each_time(lake):
    lake.duck("CREATE TABLE t (x BIGINT)")
    lake.sql("UPDATE ducklake_snapshot SET snapshot_time = snapshot_time - interval '1 year'")
    saved = dump(lake.database.url, lake.folder / "dump")
    for _ in range(2):
        lost = lake.serve().commit(insert("t", [1])).ok()["snapshot"]["id"]
        lake.tarn.stop()
        restore(saved, lake.database.url)
        lake.serve().commit(insert("t", [2]), create("u"), insert("u", [3])).ok()
        lake.tarn.commit(insert("t", [4]), base_snapshot=lake.head()).ok()
        assert lake.head() > max(lost, 2**32)
        lake.tarn.stop()
    lake.serve().commit(append("u", lake.write("a", range(10, 20)))).ok()
    commit(lake, delete_positions("u", lake.scan("u")["files"][0], 0))
    lake.job("flush")
    lake.job("compact")
    assert lake.read("u") == lake.attach().rows("u") == singles([3, *range(11, 20)])
    assert lake.job("check")["finding_count"] == 0


def test_a_catalog_whose_tables_were_copied_in_another_order_loses_nothing(lake):
    lake.duck("CREATE TABLE t AS SELECT range AS x FROM range(20); DELETE FROM t WHERE x = 0")
    lake.duck("INSERT INTO t VALUES (20)")
    for name in ("ducklake_snapshot", "ducklake_metadata", "ducklake_column"):
        lake.sql(f"CREATE TABLE copy (LIKE {name} INCLUDING ALL); INSERT INTO copy TABLE {name}")
        lake.sql(f"DROP TABLE {name}; ALTER TABLE copy RENAME TO {name}")
    assert lake.read("t") == singles(range(1, 21))
