"""What the server tells its clients, so that they need no rule of their own for it."""

import pyarrow.parquet as pq
import pytest
from tarn import Client, errors

from tests.blackbox.relay import relay
from tests.blackbox.support import append, create, imaginary, insert


def test_the_default_options_are_those_that_duckdb_writes_by(lake):
    lake.duck("CREATE TABLE t (p INT, x INT); ALTER TABLE t SET PARTITIONED BY (p); ALTER TABLE t SET SORTED BY (x)")
    options = lake.tarn.get("tables/t").ok()["effective_options"]
    assert lake.tarn.get("/v1/lakes/default").ok()["effective_options"] == options
    limit, group_rows = int(options["data_inlining_row_limit"]), int(options["parquet_row_group_size"])

    lake.duck(f"INSERT INTO t SELECT 1, range FROM range({limit})")
    assert lake.scan("t")["files"] == []
    lake.duck(f"INSERT INTO t SELECT 1, -range FROM range({limit + 1})")
    (file,) = lake.scan("t")["files"]
    parquet = pq.ParquetFile(file["path"])
    values = parquet.read(["x"])["x"].to_pylist()
    assert options["hive_file_pattern"] == str("/p=1/" in file["path"]).lower()
    assert options["sort_on_insert"] == str(values == sorted(values)).lower()
    assert options["parquet_compression"] == parquet.metadata.row_group(0).column(0).compression.lower()

    lake.duck(f"SET threads = 1; CREATE TABLE u AS FROM range({2 * group_rows})")
    assert pq.read_metadata(lake.scan("u")["files"][0]["path"]).row_group(0).num_rows == group_rows


def test_a_stored_option_replaces_its_default_unless_no_writer_could_use_it(shared_lake, table):
    lake = shared_lake
    lake.tarn.commit(create(table)).ok()
    defaults = lake.tarn.get(f"tables/{table}").ok()["effective_options"]
    usable = {"data_inlining_row_limit": "0", "parquet_compression": "zstd", "parquet_compression_level": "3"}
    unusable = {"target_file_size": "0", "parquet_row_group_size": str(2**40), "parquet_row_group_size_bytes": "0"}
    for name, value in (usable | unusable).items():
        lake.sql("INSERT INTO ducklake_metadata VALUES (%s, %s, 'table', %s)", [name, value, lake.table_id(table)])
    assert lake.tarn.get(f"tables/{table}").ok()["effective_options"] == defaults | usable


def test_a_sort_key_has_a_column_id_if_it_is_just_a_column_and_can_be_sent_back(shared_lake, table):
    shared_lake.duck(f'CREATE TABLE {table} (a INT, "b c" INT); ALTER TABLE {table} SET SORTED BY ("B c", A, a + 1)')
    keys = shared_lake.tarn.get(f"tables/{table}").ok()["sort_by"]
    assert [key.get("column_id") for key in keys] == [2, 1, None]
    shared_lake.tarn.commit({"op": "set_sorting", "table": table, "sort_by": keys[:2]}).ok()


def test_a_refusal_speaks_for_earlier_copies_only_once_the_key_was_looked_up(shared_lake, table):
    lake = shared_lake
    base = lake.tarn.commit(create(table), key=table).ok()["snapshot"]["id"]
    lake.tarn.commit(insert(table, [1])).ok()
    stale = {"base_snapshot": base, "reads": [{"table": table}]}
    replies = [
        lake.tarn.commit(insert(table, [2]), key=table),
        lake.tarn.commit(insert(table, [2]), key=f"{table}-a", **stale),
        lake.tarn.commit(insert(f"{table}_missing", [2]), key=f"{table}-b"),
        lake.tarn.commit(insert(table, [2]), **stale),
        lake.tarn.commit({"op": "no_such_operation"}, key=f"{table}-c"),
    ]
    assert [(reply.json()["error"]["code"], reply.headers["Commit-Outcome"]) for reply in replies] == [
        ("idempotency_key_reused", "refused-permanently"),
        ("conflict", "refused-permanently"),
        ("table_not_found", "refused"),
        ("conflict", None),
        ("invalid_request", None),
    ]


@pytest.mark.parametrize(
    ("change", "undoing"),
    [
        ("ALTER TABLE {t} RENAME TO {t}_away", "ALTER TABLE {t}_away RENAME TO {t}"),
        ("ALTER TABLE {t} RENAME x TO y", "ALTER TABLE {t} RENAME y TO x"),
        ("ALTER TABLE {t} ALTER x SET NOT NULL", "ALTER TABLE {t} ALTER x DROP NOT NULL"),
    ],
)
def test_a_conflict_that_can_be_undone_is_not_permanent(shared_lake, table, change, undoing):
    lake = shared_lake
    base = lake.tarn.commit(create(table), insert(table, [1])).ok()["snapshot"]["id"]

    def send_copy():
        return lake.tarn.commit(append(table, imaginary("b", 1, 2)), key=table, base_snapshot=base)

    lake.duck(change.format(t=table))
    resend = send_copy()
    resend.error(409, "conflict")
    lake.duck(undoing.format(t=table))
    send_copy().ok()  # the first copy, which was held up
    assert resend.headers["Commit-Outcome"] == "refused"


def test_a_conflict_over_deleted_rows_or_an_alteration_is_permanent(shared_lake, table):
    lake = shared_lake
    made = lake.tarn.commit(create(table), append(table, imaginary("a")), insert(table, [1])).ok()
    operations = [
        {"op": "delete_rows", "table": table, "row_ids": [made["results"][2]["first_row_id"]]},
        {"op": "drop_files", "table": table, "file_ids": [made["results"][1]["first_file_id"]]},
        {"op": "set_comment", "table": table, "comment": "changed"},
    ]
    lake.tarn.commit(*operations, base_snapshot=made["snapshot"]["id"]).ok()
    for operation in operations:
        reply = lake.tarn.commit(operation, key=table, base_snapshot=made["snapshot"]["id"])
        assert (reply.status, reply.headers["Commit-Outcome"]) == (409, "refused-permanently")


def test_a_commit_that_landed_is_not_reported_as_refused_when_the_lake_is_migrated_before_its_resend(lake):
    lake.tarn.commit(create("t")).ok()
    with relay(lake.tarn) as proxy, Client(proxy.url, retries=1) as client:
        proxy.faults += [
            "lose reply",
            lambda: lake.sql("UPDATE ducklake_metadata SET value = '9' WHERE key = 'version'"),
        ]
        with pytest.raises(errors.CommitUnknownError):
            client.commit([insert("t", [1])])
