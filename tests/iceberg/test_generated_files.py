"""What a load writes, and how long it is kept."""

import shutil

import pyarrow.parquet as pq
import pytest
from pyiceberg.table import StaticTable
from tarn import Client

from tests.blackbox.deleting import commit, delete_inlined
from tests.blackbox.support import append, create, describe, eventually, imaginary, insert, singles, together
from tests.iceberg.reading import (
    assert_agrees,
    avro_records,
    catalog_of,
    entries_of,
    generated_files,
    load,
    manifests_of,
    metadata_of,
    path_of,
    plan,
    read,
    rows_of,
)
from tests.maintenance.watching import add_files, expire_and_clean_up

MIXED = """CREATE TABLE t AS FROM range(100) t(x); INSERT INTO t VALUES (-1); DELETE FROM t WHERE x BETWEEN 10 AND 60"""


def names_of(metadata):
    return sorted(path_of(entry["file_path"]).stem for entry in entries_of(metadata))


@pytest.mark.parametrize("cache", ["1GB", "1MB"])
def test_an_append_writes_only_small_manifests(lake, cache):
    lake.serve("--cache-size", cache)
    names = [f"tarn-{number:05}" for number in range(20_005)]
    commit(lake, create("t"), append("t", *(imaginary(name, 1, 2) for name in names[:20_000])))
    commit(lake, append("t", imaginary(names[20_000], 1, 2)))
    known = {manifest["manifest_path"] for manifest in manifests_of(metadata_of(lake.tarn, "t"))}
    for name in names[20_001:]:
        commit(lake, append("t", imaginary(name, 1, 2)))
        manifests = manifests_of(metadata_of(lake.tarn, "t"))
        assert sum(m["added_files_count"] for m in manifests if m["manifest_path"] not in known) < 100
        known |= {manifest["manifest_path"] for manifest in manifests}
    commit(lake, {"op": "add_column", "table": "t", "column": "y", "type": "int32"})
    metadata = metadata_of(lake.tarn, "t")
    assert sum(m["added_files_count"] for m in manifests_of(metadata) if m["manifest_path"] not in known) < 100
    assert names_of(metadata) == names
    assert len(plan(lake.tarn, "t").ok()["file-scan-tasks"]) == len(names)


def test_replicas_that_load_at_once_make_the_same_files(lake):
    lake.duck(MIXED)
    servers = [lake.tarn, lake.replica(), lake.replica()]
    head = lake.head()
    assert len({reply.body for reply in together(lambda server: load(server, "t"), servers * 4)}) == 1
    files = generated_files(lake)
    assert_agrees(lake, "t")
    shutil.rmtree(next(iter(files)).parent)
    assert read(lake.replica(), "t") == lake.duck.rows("t")
    assert generated_files(lake) >= files
    assert lake.head() == head


def test_no_search_for_orphans_and_no_clean_up_takes_a_file_that_is_being_read(lake):
    lake.duck(MIXED)
    loaded, expected = catalog_of(lake.tarn, "client").load_table("main.t"), lake.duck.rows("t")
    lake.duck("INSERT INTO t VALUES (-2); CALL ducklake_delete_orphaned_files($lake, cleanup_all => true)")
    load(lake.tarn, "t").ok()
    files = generated_files(lake)
    lake.job("orphans", older_than="0s")
    lake.job("expire", older_than="0s")
    lake.job("cleanup", older_than="1h")
    assert generated_files(lake) == files
    assert rows_of(loaded.scan()) == expected


def test_clean_up_leaves_what_the_newest_metadata_needs(lake):
    lake.serve("--iceberg-snapshots", "2")
    commit(lake, create("t"))
    for number in range(8):
        commit(lake, insert("t", [number]))
        metadata = metadata_of(lake.tarn, "t")
    loaded, before = catalog_of(lake.tarn, "client").load_table("main.t"), generated_files(lake)
    assert lake.job("cleanup", older_than="0s", dry_run=True)["files_removed"] > 0
    assert generated_files(lake) == before
    assert lake.job("cleanup", older_than="0s")["files_removed"] == len(before - generated_files(lake)) > 0
    assert len([path for path in generated_files(lake) if path.name.startswith("snap-")]) == 2
    assert rows_of(loaded.scan()) == singles(range(8))
    assert metadata_of(lake.tarn, "t") == metadata
    assert_agrees(lake, "t")


def test_clean_up_runs_by_itself_on_a_lake_that_duckdb_maintains(lake):
    lake.duck(f"{MIXED}; CALL ducklake_set_option($lake, 'delete_older_than', '1 second')")
    lake.serve("--maintenance", "auto", "--maintenance-interval", "1")
    first = path_of(load(lake.tarn, "t").ok()["metadata-location"])
    lake.duck("INSERT INTO t VALUES (-2)")
    load(lake.tarn, "t").ok()
    eventually(lambda: not first.exists())
    assert_agrees(lake, "t")


def test_a_dropped_table_leaves_nothing(lake):
    lake.duck(MIXED)
    load(lake.tarn, "t").ok()
    lake.duck("DROP TABLE t")
    expire_and_clean_up(lake)
    assert generated_files(lake) == set()
    assert [lake.sql(f"SELECT count(*) FROM tarn_iceberg_{name}") for name in ("table", "part", "snapshot")] == [
        [(0,)]
    ] * 3


def test_erasure_reaches_generated_files(lake):
    person = "zz-erased-person"

    def holders():
        texts = {path: str(pq.read_table(path).to_pylist()) for path in generated_files(lake) if path.suffix == ".pq"}
        texts |= {path: str(avro_records(str(path))) for path in generated_files(lake) if path.suffix == ".avro"}
        kinds = {path.name.split("-")[0] for path, text in texts.items() if person in text}
        return kinds | {name for _, name, text in lake.contents() if name.startswith("tarn_iceberg") and person in text}

    lake.duck(f"""
        CREATE TABLE t AS SELECT if(range = 7, '{person}', 'other') AS name, range::UTINYINT AS n FROM range(100);
        INSERT INTO t VALUES ('{person}', 1), ('other', 2)""")
    assert_agrees(lake, "t")
    assert holders() == {"copy", "rows", "manifest"}
    lake.duck(f"DELETE FROM t WHERE name = '{person}'")
    assert_agrees(lake, "t")
    lake.job("compact", "t", purge=True)
    expire_and_clean_up(lake)
    assert holders() == set()
    assert len(assert_agrees(lake, "t")) == 1


def test_an_export_lasts_as_long_as_its_tag(lake):
    lake.tarn.commit(create("t"), insert("t", [-1], [-2])).ok()
    add_files(lake, "t", range(10), range(10, 20))
    tagged = commit(lake, delete_inlined("t", 0))
    lake.tarn.commit({"op": "create_tag", "tag": "v1", "snapshot": tagged}).ok()
    add_files(lake, "t", range(20, 30), range(30, 40))
    export = Client(lake.tarn.url).export_iceberg("t", tag="v1")
    assert (export["table"], export["snapshot"]["id"]) == ("main.t", tagged)
    for job in ("flush", "compact"):
        lake.job(job, "t")
    expire_and_clean_up(lake)
    lake.job("orphans", older_than="0s")
    assert rows_of(StaticTable.from_metadata(export["metadata_location"]).scan()) == singles([-2, *range(20)])

    lake.tarn.commit({"op": "drop_tag", "tag": "v1"}).ok()
    lake.job("cleanup", older_than="0s")
    assert generated_files(lake) == set()
    lake.tarn.post("iceberg-exports", {"table": "t", "tag": "v1"}).error(404, "snapshot_not_found")


def test_a_generated_file_cannot_be_added_to_a_table(lake):
    lake.duck(MIXED)
    load(lake.tarn, "t").ok()
    (rows,) = [path for path in generated_files(lake) if path.name.startswith("rows-")]
    reply = lake.tarn.commit(append("t", describe(rows)))
    assert "Tarn generates" in reply.error(400, "invalid_request")["message"]


def test_rows_of_snapshots_that_duckdb_expires_are_removed(lake):
    lake.duck(f"{MIXED}; CALL ducklake_set_option($lake, 'delete_older_than', '1 second')")
    lake.serve("--maintenance", "auto", "--maintenance-interval", "1")
    load(lake.tarn, "t").ok()
    lake.job("cleanup", older_than="0s")
    lake.duck("DROP TABLE t; CALL ducklake_expire_snapshots($lake, older_than => now())")
    eventually(lambda: generated_files(lake) == set())


def test_file_ids_that_are_used_again_after_a_restore_get_new_manifests(lake):
    lake.duck("CREATE TABLE t AS SELECT 1 AS x FROM range(20)")
    load(lake.tarn, "t").ok()
    names = [name for (name,) in lake.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")]
    lake.sql("CREATE SCHEMA saved;" + "".join(f"CREATE TABLE saved.{name} AS TABLE {name};" for name in names))
    lake.duck("INSERT INTO t SELECT 2 FROM range(20)")
    load(lake.tarn, "t").ok()
    lake.sql(
        "".join(f"DELETE FROM {name}; INSERT INTO {name} OVERRIDING SYSTEM VALUE TABLE saved.{name};" for name in names)
        + "DROP SCHEMA saved CASCADE"
    )
    lake.attach()("INSERT INTO t SELECT 3 FROM range(20)")
    assert set(read(lake.tarn, "t")) == {(1,), (3,)}
