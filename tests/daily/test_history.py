"""What each snapshot did and who made it, and a table's growth."""

from dataclasses import replace

import pyarrow as pa
import pytest

from tests.blackbox.support import append, create, import_files, insert, together
from tests.daily.cli.support import Cli, cells
from tests.iceberg.reading import catalog_of
from tests.maintenance import test_tasks as tasks


def history(server, table=None):
    query = {"table": table} if table else {}
    return server.get("snapshots", actions="true", **query).ok()["snapshots"]


def kinds(snapshot):
    return [action["kind"] for action in snapshot["actions"]]


def last(lake, table=None):
    return kinds(history(lake.tarn, table)[0])


def growth(lake, table="t", **query):
    return lake.tarn.get(f"tables/{table}/growth", **query).ok()


def test_tarns_commits_are_told_by_what_was_asked(shared_lake, table):
    lake, twin = shared_lake, f"{table}_twin"

    def did(*operations, of=table):
        lake.tarn.commit(*operations, base_snapshot=lake.head()).ok()
        return last(lake, of)

    assert did(create(table), insert(table, [1], [2])) == ["create", "insert"]
    first = lake.head()
    assert did(append(table, lake.write(f"{table}-a", range(10, 30)))) == ["insert"]
    assert did(import_files(table, lake.write(f"{table}-b", range(30, 50))["path"])) == ["load"]
    loaded = lake.head()
    assert did({"op": "revert_snapshot", "table": table, "snapshot": loaded}) == ["revert"]
    assert history(lake.tarn, table)[0]["actions"][0]["snapshot"] == loaded
    lake.tarn.request("POST", f"tables/{table}/rows?format=csv&source=day.csv", b"x\n7\n8\n").ok()
    assert last(lake, table) == ["load"]
    rows = [{"file_id": lake.scan(table)["files"][0]["id"], "positions": [0]}]
    assert did({"op": "delete_rows", "table": table, "files": rows}) == ["delete"]
    lake.job("flush", table)
    assert [kinds(each) for each in history(lake.tarn, table)[:3]] == [["flush"], ["flush"], ["delete"]]
    before = lake.head()
    lake.job("compact", table)
    assert {tuple(kinds(each)) for each in history(lake.tarn, table) if each["id"] > before} == {("compact",)}
    assert did({"op": "clone_table", "table": twin, "from": table}, of=twin) == ["clone"]
    did(insert(twin, [3]))
    assert did({"op": "publish_table", "table": table, "from": twin}) == ["publish"]
    assert did({"op": "truncate_table", "table": table}, insert(table, [4])) == ["overwrite"]
    assert did({"op": "truncate_table", "table": table}) == ["truncate"]
    assert did({"op": "add_column", "table": table, "column": "y", "type": "date"}) == ["change_columns"]
    assert did({"op": "set_comment", "table": table, "comment": "c"}) == ["alter"]
    assert did({"op": "restore_table", "table": table, "to_snapshot": first}) == ["restore"]
    assert cells(Cli(lake.tarn.url)("history", table, "-n", "1"))[1][3:9] == [
        "2",
        "0",
        "2",
        "restore",
        "to",
        str(first),
    ]


def test_duckdbs_commits_are_told_from_the_log_and_the_catalog(lake):
    steps = {
        "CREATE TABLE t AS SELECT range::INT AS x FROM range(100)": "create main.t, insert main.t",
        "INSERT INTO t VALUES (100), (101)": "insert main.t",
        "DELETE FROM t WHERE x = 100": "delete main.t",
        "CALL ducklake_flush_inlined_data($lake)": "flush main.t",
        "UPDATE t SET x = -x WHERE x < 50": "update main.t",
        "CALL ducklake_rewrite_data_files($lake, 't', delete_threshold => 0.1)": "compact main.t",
        "ALTER TABLE t RENAME x TO y": "change_columns main.t",
        "ALTER TABLE t SET PARTITIONED BY (y)": "alter main.t",
        'ALTER TABLE t RENAME TO "u.v"': 'rename main."u.v"',
        "CREATE SCHEMA s": "create s",
        "CREATE VIEW s.v AS SELECT 1": "create s.v",
        "DROP VIEW s.v": "drop s.v",
        'DROP TABLE "u.v"': 'drop main."u.v"',
    }
    for statement, expected in steps.items():
        lake.duck(statement)
        assert ", ".join(f"{each['kind']} {each['name']}" for each in history(lake.tarn)[0]["actions"]) == expected


def test_a_read_only_lake_without_tarns_tables_has_actions(lake):
    lake.duck("CREATE TABLE t AS FROM range(100)")
    newest = history(lake.replica("--read-only"))[0]
    assert (kinds(newest), newest["caller"], newest["actions"][1]["written"]["rows"]) == (
        ["create", "insert"],
        None,
        100,
    )
    assert lake.sql("SELECT to_regclass('tarn_action')") == [(None,)]


def test_a_role_that_was_given_the_lake_before_tarns_tables_came_reads_the_history(lake):
    lake.duck("CREATE TABLE t AS FROM range(100)")
    role = f"{lake.database.name}_reader"
    lake.sql(f"CREATE ROLE {role} LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
    lake.serve().commit(create("u")).ok()
    read_only = lake.replica("--read-only", database=replace(lake.database, user=role))
    assert [kinds(snapshot) for snapshot in history(read_only)[:2]] == [["create"], ["create", "insert"]]


def test_an_iceberg_clients_commits_are_told_too(shared_lake, table):
    shared_lake.tarn.commit(create(table)).ok()
    theirs = catalog_of(shared_lake.tarn).load_table(f"main.{table}")
    rows = pa.table({"x": [1, 2, 3]}, theirs.schema().as_arrow())
    theirs.append(rows)
    theirs.overwrite(rows)
    theirs.delete()
    assert [kinds(each) for each in history(shared_lake.tarn, table)] == [
        ["delete"],
        ["overwrite"],
        ["insert"],
        ["create"],
    ]


def test_the_caller_is_recorded_beside_the_author_and_hidden_with_it(lake):
    admin = lake.serve_guarded()
    admin.commit(create("t"), create("secret")).ok()
    writers = {f"token:w{number}": lake.caller("admin table t", name=f"w{number}") for number in range(4)}
    one, other = writers["token:w0"], writers["token:w1"]

    def write(name):
        return writers[name].commit(insert("t", [1])).ok()["snapshot"]["id"], name

    written = dict(together(write, list(writers) * 4))
    assert {each["id"]: each["caller"] for each in history(one, "t")[:-1]} == written
    assert {each["author"] for each in history(one, "t")} == {None}

    for sender in (one, other):
        sender.commit(insert("t", [2]), author="etl", key="once").ok()
    assert [(each["author"], each["caller"]) for each in history(admin)[:1]] == [("etl", "token:w0")]
    other.post("jobs", {"type": "flush", "table": "t", "wait": True}).ok()
    assert cells(Cli(admin.url, TARN_TOKEN=lake.token("read"))("history", "-n", "1"))[1][3:] == [
        *("flush", "main.t", "tarn", "(token:w1)", "flush")
    ]

    one.commit(insert("t", [4])).ok()
    (task,) = tasks.lease(lake, "flush", "t")
    tasks.run(task)
    replies = [sender.post(f"tasks/{task['id']}/commit", {}).ok() for sender in (one, other)]
    assert (replies[0]["snapshot"], history(admin)[0]["caller"]) == (replies[1]["snapshot"], "token:w0")

    for hidden in (insert("secret", [1]), {"op": "create_tag", "tag": "v1"}):
        admin.commit(insert("t", [3]), hidden).ok()
        seen = history(one)[0]
        assert (seen["caller"], [action["name"] for action in seen["actions"]]) == (None, ["main.t"])
        assert admin.get(f"snapshots/{seen['id']}").ok()["caller"] is not None


def test_a_gap_is_marked_and_the_history_ends_on_the_present(lake):
    lake.tarn.commit(create("t"), create("other")).ok()
    lake.tarn.commit(insert("t", [1]), {"op": "create_tag", "tag": "kept"}).ok()
    lake.tarn.commit(insert("t", [2], [3])).ok()
    lake.tarn.commit(insert("other", [1]), message="about the other").ok()
    lake.job("expire", older_than="0s")
    listed = [(each["id"], kinds(each), each["follows_gap"], each["message"]) for each in history(lake.tarn, "t")]
    assert listed == [(4, [], True, None), (2, ["insert"], True, None)]
    assert [each["id"] for each in lake.tarn.get("snapshots", table="t").ok()["snapshots"]] == [2]
    assert [(each["rows"], each["follows_gap"]) for each in growth(lake)["points"]] == [(1, True), (3, True)]
    assert cells(Cli(lake.tarn.url)("history", "t"))[1][3:] == ["2", "0", "3", "(expired", "snapshots)"]


def add_loads(lake, count):
    """Each snapshot adds a file of 100 rows and 1,000 bytes, which no one reads."""
    lake.sql(f"""
        INSERT INTO ducklake_snapshot
        SELECT snapshot_id + n, snapshot_time + n * interval '1 microsecond', schema_version, next_catalog_id, n + 10
        FROM ducklake_snapshot, generate_series(1, {count}) n WHERE snapshot_id = 1;
        INSERT INTO ducklake_snapshot_changes (snapshot_id, changes_made)
        SELECT 1 + n, 'inserted_into_table:1' FROM generate_series(1, {count}) n;
        INSERT INTO ducklake_data_file (data_file_id, table_id, begin_snapshot, path, path_is_relative, file_format,
            record_count, file_size_bytes, row_id_start)
        SELECT n, 1, 1 + n, n || '.parquet', true, 'parquet', 100, 1000, n * 100 FROM generate_series(1, {count}) n""")


@pytest.mark.parametrize(("loads", "is_complete"), [(12_000, True), (100_010, False)])
def test_a_long_history_is_thinned_around_its_peaks_and_troughs(lake, loads, is_complete):
    lake.tarn.commit(create("t")).ok()
    add_loads(lake, loads)
    lake.sql("""
        UPDATE ducklake_data_file SET record_count = 50000000, end_snapshot = 7002 WHERE begin_snapshot = 7001;
        UPDATE ducklake_data_file SET end_snapshot = 9003 WHERE begin_snapshot < 9003 AND end_snapshot IS NULL""")
    traced = growth(lake)
    rows = {each["snapshot"]["id"]: each["rows"] for each in traced["points"]}
    assert (rows[7001], rows[9003], rows[loads + 1]) == (50_000_000 + 6999 * 100, 100, (loads + 1 - 9002) * 100)
    assert (traced["complete"], traced["snapshots"]) == (is_complete, min(loads + 1, 100_000))
    assert len(rows) < 2000
